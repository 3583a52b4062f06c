import numpy as np
import pytest

from lockon.errors import SourceError
from lockon.media.tables import read_table


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "table.txt").write_bytes(text.encode())
        return read_table(tmp_path / "table.txt", (4, 8))

    return read


@pytest.mark.parametrize("separator", [",", "\t", " ", "   ", ";", ", ", ",\t"])
@pytest.mark.parametrize(
    "layout",
    ["1|2|3|4.5\n5|6|7|8", "\ufeff1|2|3|4.5\r\n5|6|7|8\r\n\r\n \r\n", "x|y|w|h\n1|2|3|4.5|\n 5|6|7|8|\n"],
)
def test_dialects_read_alike(read, separator, layout):
    assert read(layout.replace("|", separator)).tolist() == [[1, 2, 3, 4.5], [5, 6, 7, 8]]


@pytest.mark.parametrize("row", [",,,", "NaN,nan,NaN,NaN", "\t\t\t"])
def test_missing_values_keep_their_row(read, row):
    assert np.isnan(read(f"{row}\n1,2,3,4\n")).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("row", ["1,5;2,5;3,5;4,5", "1,5\t2,5\t3,5\t4,5", "1,5 2,5 3,5 4,5", '"1,5","2,5","3,5","4,5"'])
def test_decimal_commas_are_not_taken_for_a_polygon(read, row):
    with pytest.raises(SourceError, match="line 1: write decimals with a point"):
        read(row)


@pytest.mark.parametrize("header", ["h,w,y,x", "xmin,ymin,xmax,ymax"])
def test_a_header_in_another_form_is_refused(read, header):
    with pytest.raises(SourceError, match="line 1: the columns must be x, y, w, h"):
        read(f"{header}\n1,2,3,4")


def test_quoted_numbers(read):
    assert read('x,y,w,h,\n"1","2","3","4.5"').tolist() == [[1, 2, 3, 4.5]]


def test_a_mask_gives_its_box(read):
    assert read("m10,20,3,2,1,4,1\n").tolist() == [[10, 20, 3, 2]]


@pytest.mark.parametrize("bad", ["1,2,3", "1,2,x,4", "", "1,2,inf,4", "1,2,3,4,5,6,7,8", "x,y,w,h"])
def test_a_bad_line_is_named(read, bad):
    with pytest.raises(SourceError, match=r"table\.txt, line 2: expected 4 numbers"):
        read(f"1,2,3,4\n{bad}\n1,2,3,4\n")


def test_a_damaged_first_row_is_not_taken_for_a_header(read):
    with pytest.raises(SourceError, match="line 1"):
        read("l,2,3,4\n1,2,3,4\n")
