import pytest

from fitline import FitlineError

WESTERN = ["£", "°", "Köln", "5€", "µm²", "Größe", "São João", "à la", "€€€€€", "«été»", "±"]
OTHERS = [
    ("температура", "cp1251"),
    ("да", "koi8-r"),
    ("温度", "gbk"),
    ("男", "gbk"),
    ("온도", "euc-kr"),
    ("ύψος", "cp1253"),
    ("きおん", "shift-jis"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", WESTERN)
def test_western_text_needs_no_option(read, word, encoding):
    table = read(f"{word},x\na,1\nb {word},2\n".encode(encoding))
    assert table.columns == {word: ["a", f"b {word}"], "x": [1, 2]}
    assert ("encoding" in table.notes) == (encoding == "cp1252")


@pytest.mark.parametrize(("word", "encoding"), OTHERS)
@pytest.mark.parametrize("rows_above", [0, 70_000])
def test_other_scripts_are_refused_until_their_encoding_is_named(read, word, encoding, rows_above):
    content = ("g,x\n" + "a,1\n" * rows_above + f"{word},2\n").encode(encoding)
    with pytest.raises(FitlineError, match=r"table.csv .*--encoding"):
        read(content)
    assert read(content, encoding=encoding)["g"][-1] == word


def test_a_late_windows_1252_letter_is_noted(read):
    assert "Windows-1252" in read(("g,x\n" + "a,1\n" * 70_000 + "Köln,2\n").encode("cp1252")).notes


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-16-le", "gb18030"])
def test_characters_survive_the_cuts_between_pieces(read, small_pieces, encoding):
    content = ("\ufeffg,x\n" + "温度😀,1\n" * 25_000).encode(encoding or "utf-8")
    assert set(read(content, encoding=encoding)["g"]) == {"温度😀"}


def test_an_encoding_that_is_named_is_not_second_guessed(read):
    assert read("g,x\nþá,1\n".encode("cp1252"), encoding="cp1252")["g"] == ["þá"]
    with pytest.raises(FitlineError, match="not text in utf-8"):
        read("Köln,x\na,1\n".encode("cp1252"), encoding="utf-8")
