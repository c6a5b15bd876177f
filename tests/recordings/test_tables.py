import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from railsense.core.errors import InputError
from railsense.recordings.tables import reader as tables
from railsense.recordings.tables.reader import Table


def read(path, fast):
    try:
        table = Table(path, "abc")
        blocks = table.number_blocks([0, 2]) if fast else table.blocks()
        return [str(row) for b in blocks for row in zip(b.lines, b.numbers(0), b.texts(1), b.numbers(2), strict=True)]
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("cell", ["#DIV/0!", "#VALUE!", "#NAME?", "#WERT!", "######"])
def test_a_spreadsheet_error_is_not_a_comment(tmp_path, cell, fast):
    path = tmp_path / "t.csv"
    path.write_text(f"a,b,c\n# a remark, with commas,\n#######\n#0.5,x,1\n0.5,x,1\n{cell},x,2\n")
    assert f"line 6, column a: '{cell}' is not a number" in read(path, fast)


def test_not_available_is_a_missing_value_in_the_first_column_too(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\n#N/A,x,2.5\n")
    (block,) = Table(tmp_path / "t.csv", "abc").blocks()
    assert np.isnan(block.numbers(0)[0])
    assert block.numbers(2)[0] == 2.5


PLAIN = ["0.5,x,1", "-2e3,,7.25", ",y,3", '"1.5","q",2', " 4, z, 5", "nan,x,inf"]
ODD = ["", ",,", "# note", "a,b,c", "1,x", "1,x,2,", '1,"two\nlines",2', "NA,x,1", '1,5 in",2', "+1.,x,.5", "1 ,x,2 "]
BAD = ["1,x,2,3", "one,x,2", "#REF!,x,1", "0x10,x,1"]


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(PLAIN * 4 + ODD), max_size=12),
    st.sampled_from([None, None, *BAD]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.sampled_from([8, 30, 1000]),
)
def test_the_fast_reader_gives_the_same_rows_and_messages(tmp_path_factory, rows, bad, newline, european, chunk):
    text = newline.join(["\ufeffTitle é", "a,b,c", "0.25,x,1", *rows, *([bad] if bad else []), "9,x,9", "1,x"])
    path = tmp_path_factory.getbasetemp() / "same.csv"
    path.write_bytes((text.replace(",", ";").replace(".", ",") if european else text).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "CHUNK_BYTES", chunk)
        assert read(path, True) == read(path, False)


@pytest.mark.parametrize("text", ["a,b,c\n0.5,x,1\n1.5,y,\n", "a;b;c\r\n0,5;x;1\r\n1,5;y;\r\n"])
def test_plain_rows_are_never_split_into_cells(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    (block,) = Table(tmp_path / "t.csv", "abc").number_blocks([0, 2])
    assert block.stamps(0) == [500_000_000, 1_500_000_000]
    assert "_columns" not in vars(block)


@pytest.mark.parametrize(("above", "cut"), [("true", "fal"), ("2.5e-3", "1e-"), ("2024-03-01T10:00:00", "2024-03-0")])
def test_a_last_line_that_stops_within_a_cell_is_dropped(tmp_path, above, cut):
    (tmp_path / "t.csv").write_text(f"a,b\n0.5,{above}\n1.5,{cut}")
    table = Table(tmp_path / "t.csv", "ab")
    for (block,) in (table.blocks(), table.number_blocks([0])):
        assert block.numbers(0).tolist() == [0.5]


def test_a_row_of_units_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\ns,,V\n0.5,x,1\n")
    assert "row of units" in read(tmp_path / "t.csv", True)


@pytest.mark.parametrize("time", ["T10:00:00.25", " 10:00:00.250", "T10:00:00.25Z", "T12:00:00.25+02:00"])
def test_iso_times_take_the_fast_way(tmp_path, time):
    (tmp_path / "t.csv").write_text(f"a,b\n2024-03-01{time},0.5\n")
    (block,) = Table(tmp_path / "t.csv", "ab").number_blocks([0, 1])
    assert block.seconds(0).tolist() == [1_709_287_200.25]
    assert "_columns" not in vars(block)


def column(tmp_path, text, fast, number=1):
    (tmp_path / "t.csv").write_text(text)
    table = Table(tmp_path / "t.csv", "abc")
    blocks = table.number_blocks([number]) if fast else table.blocks()
    return [value for block in blocks for value in block.numbers(number).tolist()]


COMMENTS = "# note\n# a note, with, commas\n#note, with, commas\n# 2 pumps,,\n#pump 2,,\n"
COMMENTS += "#see note 1, page 2, top\n# A9,0.9,both\n"
READABLE = {
    "names with #": (f"a,b,c\n#1,0.2,both\n{COMMENTS}A2,0.3,both\n#3,0.35\n#B,0.4,left\n", [0.2, 0.3, 0.35]),
    "only names with #": ("a,b,c\n#1,0.2,both\n#2,0.3,both\n", [0.2, 0.3]),
    "numbers commented out": ("a,b,c\n" + "#1,0.2,3\n" * 200 + f"2,0.3,3\n{COMMENTS}#2.5,0.4,3\n", [0.3]),
    "dates commented out": ("a,b,c\n#2024-03-01T10:00:00Z,0.2,3\n2024-03-01T10:00:01Z,0.3,3\n", [0.3]),
    "short last row": ("a,b,c\n1,0.2,new\n2,0.3\n", [0.2, 0.3]),
    "short row before a comment": ("a,b,c\n1,0.2,new\n2,0.3\n# end", [0.2, 0.3]),
    "footer": ("a,b,c\n1,0.2,3\nEnd of log\n", [0.2]),
    "footer with a count": ("a,b,c\n1,0.2,3\nRows,1\n", [0.2]),
    "footer under names": ("a,b,c\nA1,0.2,3\nExported by GIS\n", [0.2]),
    "three decimals between tabs": ("a\tb\n1\t24.049\n", [24.049]),
    "cut between cells": ("a,b,c\n1,0.2,3\n2,0.3", [0.2]),
    "cut within quotes": ('"a","b","c"\n"1","0.2","3"\n\n"2","0.3","4', [0.2]),
    "zeros after a row": ("a,b,c\n1,0.2,3\n" + "\0" * 200_000, [0.2]),
    "zeros within a row": ("a,b,c\n1,0.2,3\n2,0.3,4" + "\0" * 4_000_000, [0.2]),
    "few zeros": ("a,b\n1,0.2\n2,0.3\0\0\0", [0.2]),
    "three decimals": ("a;b\n1;1.020\n2;0.125\n", [1.02, 0.125]),
    "three decimals between commas": ("a,b\n1,1.020\n", [1.02]),
    "settled by another column": ("a;b;c\n1;1.020;0,5\n", [1020]),
    "thousands set off by spaces": ("a;b\n1;200\n2;1\u00a0020,5\n", [200, 1020.5]),
    "settled much later": ("a;b;c\n" + "1;1.020;1\n" * 5000 + "1;2;0.5\n", [1.02] * 5000 + [2]),
    "a version in an unknown column": ("fw;b;c\n2.1;1,020;0,5\n", [1.02]),
    "100 title lines": ("title\n" * 100 + "a,b,c\n1,0.2,3\n", [0.2]),
}


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("case", READABLE)
def test_every_whole_row_is_read_and_no_other(tmp_path, case, fast):
    text, expected = READABLE[case]
    assert column(tmp_path, text, fast) == expected


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,b,c\n1,0.2,"x\n2,0.3,y\n3,0.4,z', "unexpected end of data"),
        ('a,b,c\n1,0.2,"x\n2,0.3,y\n\0\0', "unexpected end of data"),
        ('a,b,c\n1,0.2,x\n2,0.3,"y\n', "unexpected end of data"),
        ("a;b\n1;200\n2;1.020\n", "line 3, column b: '1.020' could have a decimal or a thousands point"),
        ("fw;b\n2.1;1.020\n", "thousands point"),
        ("a;b\n1;1,020\n", "thousands comma"),
    ],
)
def test_an_open_quote_and_a_number_that_reads_two_ways_are_refused(tmp_path, text, cause, fast):
    with pytest.raises(InputError, match=cause):
        column(tmp_path, text, fast)
