import pytest

from clickbait.errors import ClickbaitError
from clickbait.offline.clicks import read_clicks


def read(tmp_path, text):
    (tmp_path / "clicks.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [(each.frame, each.tag.kind, each.tag.x, each.tag.y) for each in read_clicks(tmp_path / "clicks.csv")]


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,kind\n3,10.5,20,\n7,,,absent\n",
        "\ufeffFrame;X;Y;Kind\r\n3;10,5;20;Target\r\n7;;;ABSENT\r\n;;;\r\n",
        "Flight 12\n\nkind\tnote\ty\tx\tframe\nabsent\tgone\t\t\t7\n\n\t\t20\t10.5\t3.0",
        'sep=,\r"frame", "x", "y", "kind",\r3, "10,5", 20\r7, , , absent,',
        "frame\tx\ty\tkind\r\n3\t10.5\t20\r\n7\t\t\tabsent\r\n".encode("utf-16"),
        "frame;x;y;kind;note\n3;10,500;20,0;;près du lac\n7;;;absent".encode("cp1252"),
        'ｆｒａｍｅ,x,y,kind,note\n３,１０．５,20,,"two\nlines"\n7,,,absent\n',
    ],
    ids=["clean", "a European spreadsheet", "a title and other columns", "quoted", "UTF-16", "Latin", "full width"],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == [(3, "target", 10.5, 20), (7, "absent", None, None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3,10,20\n", "no header line"),
        ("frame,x,y\n", "no clicks"),
        ("frame,x,y\n3,10,5,20,5\n", "line 2: 5 values"),
        ("frame,x,y\n\n3,ten,20\n", "line 3: x must be a number"),
        ("frame;x;y\n3;1,234;20\n", "decimal or a thousands comma"),
        ("frame,x,y\n1.5,1,2\n", "whole number"),
        ("frame,x,y,kind\n1,1,2,maybe\n", "kind must be one of"),
        ("frame,x,y,type\n1,1,2,not\n", "must be named kind"),
        ("frame,x,y,x\n1,1,2,3\n", "appears twice"),
        ("frame;x;y\n3;1.234;20,5\n", "decimal or a thousands point"),
        ('frame,x,y,note\n1,1,2,"by the tent\n2,1,2,\n', "line 2: a quotation mark is never closed"),
        ("frame,x,y,target\n1,1,2,Zoë\n".encode("cp1252"), "line 2: .* save the file as UTF-8"),
        (b"PK\x03\x04\0\0 a workbook", "not plain text"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(ClickbaitError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("x", ["1,234.5", "1.234,5", "1 234,5", "1\u202f234,5", "1'234.5"])
def test_thousands_are_read_where_they_are_clear(tmp_path, x):
    assert read(tmp_path, f"frame;x;y\n3;{x};20\n") == [(3, "target", 1234.5, 20)]


def test_a_name_in_another_letter_case_is_the_same_target(tmp_path):
    (tmp_path / "clicks.csv").write_text("frame,x,y,target\n0,1,1,Zoe\u0308\n1,1,1,ZOË\n2,1,1,\n", "utf-8")
    assert [each.tag.target for each in read_clicks(tmp_path / "clicks.csv")] == ["Zoë", "Zoë", "target"]
