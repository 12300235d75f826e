"""Reading and writing of CSV files, including the variants that spreadsheets write."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyela._io import delimited_text
from pyela._io.csv_files import read_table, write_table

CANONICAL_CSV = "id,bits,value,count\n007,0101,1234.5,3\nNA,1100,-0.25,4\nc,1111,,5\n"
SPACED_TEXT = CANONICAL_CSV.replace(",,", ",NaN,").replace(",", " ")
MARKDOWN_TEXT = """| id | bits | value | count |
|:---|---|---|---:|
| 007 | 0101 | 1234.5 | 3 |
| NA | 1100 | -0.25 | 4 |
| c | 1111 | | 5 |
"""


def read_content(directory, content, **options):
    path = directory / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **options)


def test_read_table_keeps_ids_as_text_and_parses_numbers(tmp_path):
    table = read_content(tmp_path, CANONICAL_CSV)
    assert table["id"].tolist() == ["007", "NA", "c"]
    assert table["bits"].tolist() == ["0101", "1100", "1111"]
    np.testing.assert_array_equal(table["value"], [1234.5, -0.25, np.nan])
    assert table["count"].dtype == np.int64
    assert table.index.tolist() == [2, 3, 4]


def test_read_table_normalises_unicode(tmp_path):
    assert read_content(tmp_path, "id,x\ne\u0301,1\n\u00e9,2\n")["id"].tolist() == ["é", "é"]


def test_read_table_keeps_named_columns_as_text(tmp_path):
    assert read_content(tmp_path, "Bits,f\n110,1\n", text=["bits"])["Bits"].tolist() == ["110"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CANONICAL_CSV.replace("\n", "\r\n"),
        CANONICAL_CSV.replace("\n", "\r"),
        CANONICAL_CSV.replace(",", "\t"),
        CANONICAL_CSV.replace(",", "|").replace(".", ","),
        MARKDOWN_TEXT,
        "Results\n\n" + MARKDOWN_TEXT.replace("|---|", "| --- |"),
        CANONICAL_CSV.replace("\nc", '\n\ufeff"id",bits,value,count\nc'),
        CANONICAL_CSV.replace("\nc", "\nID,Bits,Value,Count\nc"),
        CANONICAL_CSV.replace(",", ", "),
        CANONICAL_CSV.replace(",", ";").replace(".", ","),
        "sep=;\n" + CANONICAL_CSV.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CANONICAL_CSV.replace("1234.5", '"1,234.5"').replace("-", "−"),
        "My results, final\n\n" + CANONICAL_CSV.replace("\n", "\n\n"),
        "My results,,,\n,,,\n" + CANONICAL_CSV + ",,,\n",
        CANONICAL_CSV.replace("\n", ",,\n").replace("1111,", "1111,#N/A"),
        CANONICAL_CSV.replace("\nc", "\nid,bits,value,count\nc"),
        CANONICAL_CSV.replace("\nc", "\n  \nc").replace("3\n", "3,,\n").rstrip(),
        CANONICAL_CSV.replace("count", "count,,"),
        CANONICAL_CSV.replace(",", ", ").replace("0101", '"0101"').replace("1234.5", '"1,234.5"'),
        "Results of the run\nDate of the run\n" + CANONICAL_CSV.replace(",", ", "),
        "Time, memory, size, and speed\n\n" + CANONICAL_CSV,
        CANONICAL_CSV.encode("utf-16"),
        CANONICAL_CSV.replace(",", " "),
        SPACED_TEXT,
        SPACED_TEXT.replace(".", ","),
        SPACED_TEXT.replace(" ", "   ").replace("\n", " \n  "),
        SPACED_TEXT.replace(" ", "\t").replace("\nc", "\nc\t"),
        SPACED_TEXT.replace("0101 ", '"0101"\t'),
        "Results\n" + SPACED_TEXT,
        "Results of the last run\n" + SPACED_TEXT,
        "Results of the run\n\n" + SPACED_TEXT,
        "# " + SPACED_TEXT,
        "# on host one\n# " + SPACED_TEXT,
        "# on host one\n" + SPACED_TEXT,
    ],
)
def test_read_table_accepts_spreadsheet_variants(tmp_path, content):
    expected = read_content(tmp_path, CANONICAL_CSV).reset_index(drop=True)
    pd.testing.assert_frame_equal(read_content(tmp_path, content).reset_index(drop=True), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;b\nx;1,234\n", "line 2: '1,234'"),
        ("a;b\nx;1,5\ny;2,5\nz;0.5\n", "line 4: '0.5'"),
        ("a,b\nx,1\ny,2\nz,1,5\n", "line 4: 3 cells"),
        ("a,b,c\nx,1,2\ny,1\n", "line 3: 2 cells"),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("1,2\n3,4\n", "line 1: expected column names"),
        ("a,b\n", "no rows"),
        ("\n", "empty"),
        (b"a,b\n\x81,1\n", "not text in UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "line 1: .* UTF-16 without a byte-order mark"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: a quote is not closed"),
        ('a,b\n1,x\n"2,y\n3,z', "line 3: a quote is not closed"),
        ("a,b\nx,1,5\ny,2,5\n", "line 2: 3 cells"),
        ("a,,c\n1,2,3\n4,5,6\n", "line 1: column 2 has no name, but has the value '2' on line 2"),
        ("a   b   c\n1   2   3\n4       6  \n", "line 3: 2 cells"),
        ("a b c\n1 2 3\n4 5\n", "line 3: 2 cells"),
    ],
)
def test_read_table_reports_line_of_invalid_input(tmp_path, content, message):
    with pytest.raises(ValueError, match=f"table.csv.*{message}"):
        read_content(tmp_path, content)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_read_table_counts_lines_of_titles_empty_rows_and_quoted_cells(tmp_path, ending):
    content = 'Title\n\na,b\n"x\ny",1\n\n \n"z\n\nw",2,\nv,3\n'.replace("\n", ending)
    table = read_content(tmp_path, content)
    assert table["a"].to_dict() == {4: "x\ny", 8: "z\n\nw", 11: "v"}


def test_read_table_counts_lines_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited_text, "_BLOCK_BYTES", 64)
    rows = (f"{line},x{',' * (line % 7 == 0)}" if line % 5 else "" for line in range(2, 300))
    table = read_content(tmp_path, "\n".join(["a,b", *rows]))
    assert table["a"].to_dict() == {line: line for line in range(2, 300) if line % 5}
    with pytest.raises(ValueError, match="check for an unclosed quote"):
        read_content(tmp_path, 'a,b\n1,"x\n' + "2,y\n" * 100)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("mode\nwrite back\nwrite through\n", {"mode": ["write back", "write through"]}),
        ("a\nA\nB\n", {"a": ["A", "B"]}),
        ("a|b,c\nx|y,1\n", {"a|b": ["x|y"], "c": [1]}),
        ("flags c\nx|y 1\nx|z 2\n", {"flags": ["x|y", "x|z"], "c": [1, 2]}),
        ("run time\n1\n2\n", {"run time": [1, 2]}),
        ("name\nmodel 1\nmodel 2\n", {"name": ["model 1", "model 2"]}),
        ("run time,a b\n1,x y\n", {"run time": [1], "a b": ["x y"]}),
        ("run time\ta\n1\t\n2\tx y\n", {"run time": [1, 2], "a": [np.nan, "x y"]}),
        ("a b\n1,5 x\n2,5 y\n", {"a": [1.5, 2.5], "b": ["x", "y"]}),
        ('"a" "b"\n"1" "x y" 5\n"2" "z" 6\n', {"": [1, 2], "a": ["x y", "z"], "b": [5, 6]}),
        ("a,b\n\nx,NA\n\ny,1\nz,2\nw,3\n", {"a": list("xyzw"), "b": [np.nan, 1, 2, 3]}),
    ],
)
def test_read_table_detects_delimiter_and_header(tmp_path, content, expected):
    np.testing.assert_equal(read_content(tmp_path, content).to_dict("list"), expected)


def test_read_table_keeps_large_integers_exact(tmp_path):
    table = read_content(tmp_path, f"a,b,c\n{2**53 + 1},{2**53 + 1},{-(2**64)}\n1,,1\n")
    assert table.iloc[0].tolist() == [2**53 + 1, 2**53 + 1, str(-(2**64))]


def test_write_table_escapes_formulas_reversibly(tmp_path):
    names = ["=1+1", "@x", "-a", "+b", "'=c", "'d", 'e,"f"']
    frame = pd.DataFrame({"=name": names, "kind": pd.Categorical(names), "rho": -0.5})
    write_table(frame, tmp_path / "out.csv")
    assert not pd.read_csv(tmp_path / "out.csv")["'=name"].str.match("[-=+@]").any()
    assert read_table(tmp_path / "out.csv").to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize("cells", [[2**60 + 1, None, 1], [1, 0.5], [1, True, "a"], [[1], [2]]])
def test_write_table_keeps_type_of_each_object(tmp_path, cells):
    write_table(pd.DataFrame({"a": pd.Series(cells, dtype=object), "b": 0}), tmp_path / "out.csv")
    expected = [f"{'' if cell is None else cell},0" for cell in cells]
    assert (tmp_path / "out.csv").read_text().split()[1:] == expected


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_write_table_round_trips_floats_exactly(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    write_table(pd.DataFrame({"name": "a", "x": values}), path)
    assert read_table(path)["x"].tolist() == values
