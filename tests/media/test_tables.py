import numpy as np
import pytest

from lockon.errors import SourceError
from lockon.media.footage import Footage
from lockon.media.marks import read_marks
from lockon.media.row_reader import read_rows
from lockon.media.tables import Table

BODY = "0,10.5,20,30,40\n1,,,,\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    return lambda text, wanted="xywh": Table.read(saved(text)).columns(wanted)


@pytest.mark.parametrize("separator", [",", "\t", " ", "   ", ";", ", ", ",\t"])
@pytest.mark.parametrize(
    "layout",
    [
        "1|2|3|4.5\n\n5|6|7|8",
        "\ufeff1|2|3|4.5\r\n5|6|7|8\r\n\r\n \r\n",
        "x|y|w|h\n1|2|3|4.5|\n 5|6|7|8|\n",
        '"1"|"2"|"3"|"4,5"\n5,6,7,8',
        "# h|w|y|x\n4.5|3|2|1\n8|7|6|5",
        "Walker|||\n|||\n1|2|3|4.5|good\n5|6|7|8|poor",
    ],
)
def test_dialects_read_alike(read, separator, layout):
    assert read(layout.replace("|", separator)).tolist() == [[1, 2, 3, 4.5], [5, 6, 7, 8]]


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "frame,x1,y1,x2,y2\n0,10.5,20,40.5,60\n1,,,,",
        "frame,x0,y0,x1,y1\n0,10.5,20,40.5,60\n1,,,,",
        "frame,cx,cy,w,h\n0,25.5,40,30,40\n1,,,,",
        "frame,y,x,h,w,a;b\n0,20,10.5,40,30,7\n1,,,,",
        "Frame No.;Left (px);Top (px);Width (px);Height (px)\n0;10,5;20;30;40\n1;n/a;n/a;n/a;n/a\n;;;;",
        "frame,bb_left,bb_top,bb_width,bb_height,x,y\n0,10.5,20,30,40,-1,-1\n1,,,,,-1,-1",
        'note,frame,x,y,w,h\n"a, b;\n1,2,3",0,10.5,20,30,40\nleft; gone,1,,,,',
        "frame,x,y,w,h,a,b,c,d,e\n0,10.5,20,30,40,a,b,c,d,e\nframe,x,y,w,h,a,b,c,d,e\n1,,,,,a,b,c,d,e",
        f"sep=,\nClip 7,,,,\nfps,30\n,,,,\nframe,x,y,w,h\n-,px,px,px,px\n{BODY}# the end",
        f",x,y,w,h\n{BODY}",
    ],
)
def test_columns_are_found_by_the_header(read, text):
    np.testing.assert_array_equal(read(text, ("frame", *"xywh")), [[0, 10.5, 20, 30, 40], [1, *[np.nan] * 4]])


@pytest.mark.parametrize("row", [",,,", "NaN,nan,NaN,NaN", "\t\t\t"])
def test_missing_values_keep_their_row(read, row):
    assert np.isnan(read(f"{row}\n1,2,3,4\n")).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("row", ["1,250;1.200,5;3;4,5", "1,250 1200,5 3 4,5", '1.250,"1,200.5",3,4.5'])
def test_other_numbers_tell_decimals_from_thousands(read, row):
    assert read(row).tolist() == [[1.25, 1200.5, 3, 4.5]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2,3,4\n1,2,3", "line 2: expected 4 cells"),
        ("1,2,3,4\n1,2,x,4", "line 2: 'x' is not a number"),
        ("1,2,3,4\n1,2,inf,4", "line 2: 'inf' is not a number"),
        ("1,2,3,4\n1,2,,4", "line 2: expected all four"),
        ("l,2,3,4\n1,2,3,4", "line 1: 'l' is not a number"),
        ("x,y,w,h\n1,5,2,5,3,5,4,5", "line 2: expected 4 cells"),
        ("0,1,2,3,4", "line 1: expected a header that names the columns, or 4 cells"),
        ("1,250;2;3;4", "line 1: '1,250' can be read in two ways; write 1250 or 1.250"),
        ("1.250;2,5;3;4", "line 1: '1.250' can be read in two ways; write 1250 or 1,250"),
        ("oben,links,unten,rechts\n1,2,3,4", "line 1: expected a header with the columns x, y, w, h"),
        ("x,y,w,h,w\n1,2,3,4,5", "line 1: two columns are named w"),
        ("x1,y1,x2,y2\n10,20,3,4", "line 2: expected the top left corner"),
        ('x,y,w,h,note\n1,2,3,4,"open\n5,6,7,8', "line 2: a quote is never closed"),
        ("1\0,\x002\0", "line 1: this is not UTF-8"),
    ],
)
def test_what_cannot_be_read_for_certain_is_named(read, text, words):
    with pytest.raises(SourceError, match=f"table.txt, {words}"):
        read(text)


@pytest.fixture
def footage():
    return Footage([np.zeros((90, 90), np.uint8)], 10)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n1,1,11,21,30,40,1,-1,-1,-1"),
        ("a.txt", "frame\ttime\tstate\tx\ty\tw\th\tconfidence\tid\n0\t0\tTracking\t10\t20\t30\t40\t1\t1"),
        ("a.jsonl", '\ufeff{"Frame": 0, "x1": "10", "y1": 20, "x2": 40, "y2": 60, "note": [1, 2]}\r\n'),
    ],
)
def test_rows_as_other_programs_save_them(saved, footage, name, text):
    rows = read_rows(saved(text, name), footage)
    assert (rows.frames.tolist(), rows.boxes.tolist()) == ([0], [[10, 20, 30, 40]])


def test_a_timestamp_in_place_of_a_frame_is_named(saved, footage):
    path = saved("frame,id,x,y,w,h\n0,1,1,1,9,9\n1700000000000,1,1,1,9,9", "a.csv")
    for read in (read_marks, lambda path: read_rows(path, footage)):
        with pytest.raises(SourceError, match="line 3: bad frame '1700000000000'"):
            read(path)
