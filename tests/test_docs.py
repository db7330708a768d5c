"""Every example in the manual and in the docstrings runs."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

import fitline
from tests.support import command

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
            continue
        for line, shown in re.findall(
            r"^\$ fitline (.*)\n((?:(?!\$ ).*\n)*)", text.replace("\\\n", ""), re.M
        ):
            run = command(*shlex.split(line, comments=True))
            assert run.returncode == shown.startswith("Error"), run.stderr
            printed = " ".join((run.stdout + run.stderr).split())
            for expected in shown.splitlines():
                assert " ".join(expected.split()).strip(".") in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", fitline.__all__)
def test_public_names_have_docstrings_that_run(name):
    public = getattr(fitline, name)
    assert public.__doc__
    assert f"`{name}" in (ROOT / "docs" / "reference.md").read_text("utf-8")
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(public, name, globs={}):
        assert runner.run(example).failed == 0
