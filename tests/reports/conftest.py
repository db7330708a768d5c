import shutil
import subprocess

import pytest

from fitline.design.transforms import TRANSFORMS
from tests.formula.hinges import Hinges

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module", autouse=True)
def new_transform():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(TRANSFORMS, "hinges", Hinges())
        yield


@pytest.fixture(scope="module")
def browser(unavailable):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        unavailable("chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("Playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page asks for anything else, or logs anything."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda ask: ask.is_navigation_request() or trouble.append(ask.url))

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert not trouble


@pytest.fixture
def page_of(visit, tmp_path):
    def write_and_open(analysis, **options):
        analysis.report(tmp_path / "report.html", **options)
        return visit(tmp_path / "report.html")

    return write_and_open


@pytest.fixture(scope="session")
def recalculate(unavailable, tmp_path_factory):
    """Has LibreOffice work out workbooks that hold no values; returns the folder of results."""
    program = shutil.which("soffice")
    if program is None:
        unavailable("LibreOffice's soffice is not on PATH")
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}"

    def convert(paths):
        folder = tmp_path_factory.mktemp("recalculated")
        line = [program, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder, *paths]
        subprocess.run(line, check=True, capture_output=True, timeout=300)
        return folder

    return convert
