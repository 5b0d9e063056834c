import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickbait.boxes import parse_box, read_boxes, write_boxes
from clickbait.errors import ClickbaitError
from clickbait.records import Box

BOXES = [Box.from_corner(10.5, 20, 30, 40), None, Box.from_corner(-3, 2, 5, 6)]


def read(tmp_path, text, *arguments, **options):
    path = tmp_path / "boxes.txt"
    path.write_bytes(text.encode())
    return read_boxes(path, *arguments, **options)


@pytest.mark.parametrize(
    "text",
    [
        "10.5,20,30,40\nNaN,NaN,NaN,NaN\n-3,2,5,6",
        "\ufeff10.5, 20, 30, 40\r\nnan, nan, nan, nan\r\n-3, 2, 5, 6\r\n\r\n",
        "10.5\t20\t30\t40\n0,0,0,0\n  -3  2  5  6\n",
        "10,5;20;30;40\n#N/A;#N/A;#N/A;#N/A\n-3;2;5;6\n;;;\n",
        "10,5\t20\t30\t40\nNaN\tNaN\tNaN\tNaN\n-3\t2\t5\t6\n",
        'Flight 7\n\n"10,5","20","30","40",\nNaN,NaN,NaN,NaN,\n\n-3,2,5,6,\n',
        "Frame,W,H,X,Y\n1,30,40,10.5,20\n2,NaN,NaN,NaN,NaN\n3,5,6,-3,2\n",
        "left,top,width,height\n1.05e1,20,30,40\nNaN,NaN,NaN,NaN\n-3,2,5,6\n",
    ],
)
def test_reads_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text, 3) == BOXES


@pytest.mark.parametrize(
    ("text", "rows", "cause"),
    [
        ("", None, "holds no boxes"),
        ("1,2,3,4\n1,2,3\n", None, "line 2: a row is four values"),
        ("1,2,3\n1,2,3,4\n", None, "line 1: a row is four values"),
        ("1,2,3,4\n1,2,three,4\n", None, "line 2: w must be a number"),
        ("1,2,NaN,4\n", None, "line 1: w must be a number"),
        ("1,2,-3,4\n", None, "line 1: .* negative"),
        ("x1,y1,x2,y2\n1,2,3,4\n", None, "line 1: x must be a number"),
        ("frame,x,y,w,h\n0,1,2,3,4\n2,1,2,3,4\n", None, "line 3: frame '2' follows frame 0"),
        ("1,2,3,4\n,,,\n1,2,3,4\n", None, "line 2: an empty row"),
        ("1,2,3,4\n1,2,3,4\n", 1, "line 2: an extra row"),
        ("1,2,3,4\n1,2,3,4\n", 3, "line 2: rows are missing"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, text, rows, cause):
    with pytest.raises(ClickbaitError, match=f"boxes.txt.*{cause}"):
        read(tmp_path, text, rows)


def test_a_polygon_gives_the_box_around_it_only_when_asked(tmp_path):
    assert read(tmp_path, "5,0,10,4,5,8,0,4\n", polygons=True) == [Box(5, 4, 10, 8)]
    with pytest.raises(ClickbaitError, match="this has 8"):
        read(tmp_path, "5,0,10,4,5,8,0,4\n")


places, sides = st.floats(-1e4, 1e4), st.floats(0.1, 1e4)


@given(st.lists(st.none() | st.builds(Box, places, places, sides, sides), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, boxes):
    path = tmp_path_factory.getbasetemp() / "written.txt"
    write_boxes(path, boxes)
    for box, again in zip(boxes, read_boxes(path, len(boxes))):
        assert again is None if box is None else again.corner_form == pytest.approx(box.corner_form, abs=0.006)


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,4,5", "a,b,c,d", "1,2,0,4", "nan,2,3,4", "1,2,inf,4"])
def test_a_typed_box_must_be_four_sound_numbers(text):
    with pytest.raises(ClickbaitError, match="a box"):
        parse_box(text)
