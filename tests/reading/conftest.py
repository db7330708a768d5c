import pytest

from tests.sources.tables import Reading


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file and read it."""

    def read(content, wanted=None, hint=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Reading(path, wanted, hint, **options)

    return read


@pytest.fixture
def small_pieces(monkeypatch):
    """Make a few kilobytes stream as a large file does."""
    monkeypatch.setattr("fitline.data.reading.delimited.SMALLEST_PIECE", 1024)
    monkeypatch.setattr("fitline.data.reading.delimited.LARGEST_PIECE", 1024)
    monkeypatch.setattr("fitline.data.reading.delimited._HEAD_BYTES", 1024)
    monkeypatch.setattr("fitline.data.sources.passes.KEPT_BYTES", 0)
