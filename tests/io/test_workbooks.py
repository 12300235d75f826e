"""Reading of tables from Excel workbooks."""

import datetime
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pyela._io import workbooks
from pyela._io.csv_files import read_table

ROWS = [["id", "depth", "value"], ["007", 2, 1.234], ["None", 3, 0.125]]
EXPECTED = {"id": ["007", "None"], "depth": [2, 3], "value": [1.234, 0.125]}


def write_workbook(directory, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(directory / "table.xlsx")
    return directory / "table.xlsx"


def replace_in_archive(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    # openpyxl writes an empty element in this short form unless lxml is installed.
    members = {name: content.replace(b"<v />", b"<v></v>") for name, content in members.items()}
    assert any(old in content for content in members.values())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))


def test_read_table_finds_table_below_title_and_reports_sheet_rows(tmp_path):
    rows = [["Results"], [], *([None, *row] for row in [*ROWS[:2], [], ROWS[2]])]
    notes = [["Author", "A. Name"], ["Machine", "laptop"]]
    table = read_table(write_workbook(tmp_path, notes=notes, empty=[], data=rows, hidden=ROWS))
    assert table.to_dict("list") == EXPECTED
    assert table.index.tolist() == [4, 6]
    assert table["depth"].dtype == np.int64


def test_read_table_reads_numbers_stored_as_text_beside_numbers(tmp_path):
    rows = [["a", "b", "c"], ["1,5", "2,5", 1.125], [1.234, "3", 2.125], [1e20, 1e-7, 3.125]]
    expected = {"a": [1.5, 1.234, 1e20], "b": [2.5, 3, 1e-7], "c": [1.125, 2.125, 3.125]}
    assert read_table(write_workbook(tmp_path, data=rows)).to_dict("list") == expected
    with pytest.raises(ValueError, match=r"table\.xlsx, line 2: '1,234' in column 'a'"):
        read_table(write_workbook(tmp_path, data=[["a", "b"], ["1,234", 1], [0.5, 0.5]]))


def test_read_table_rejects_text_with_point_beside_column_with_decimal_comma(tmp_path):
    with pytest.raises(ValueError, match=r"line 3: the text '8\.000' in column 'b'"):
        read_table(write_workbook(tmp_path, data=[["a", "b"], ["1.900,5", "60"], ["7", "8.000"]]))
    table = read_table(write_workbook(tmp_path, data=[["a", "b"], ["7,5", 1], ["8.000", 2]]))
    assert table["a"].tolist() == [7.5, 8000]


def test_read_table_reads_integers_beside_text_with_decimal_comma(tmp_path):
    rows = [["a", "b"], ["1840,5", 1], [1200, 2], [7, 3], [0, 4]]
    assert read_table(write_workbook(tmp_path, data=rows))["a"].tolist() == [1840.5, 1200, 7, 0]


def test_read_table_keeps_all_digits_of_floats(tmp_path):
    path = write_workbook(tmp_path, data=ROWS)
    replace_in_archive(path, b"0.125", b"0.30000000000000004")
    assert read_table(path)["value"].tolist() == [1.234, 0.1 + 0.2]


def test_read_table_formats_durations_truth_values_and_errors(tmp_path):
    rows = [list("abcd"), [datetime.timedelta(seconds=90.5), datetime.time(0, 1), True, "#DIV/0!"]]
    cells = read_table(write_workbook(tmp_path, data=rows)).iloc[0].tolist()
    assert cells == ["0 days 00:01:30.500000", "0 days 00:01:00", "True", "#DIV/0!"]


def test_read_table_fills_merged_cells(tmp_path):
    frame = pd.DataFrame({"a": [1, 1, 2, 2], "b": list("xyxy"), "c": [5, 6, 7, 8]})
    frame.set_index(["a", "b"]).to_excel(tmp_path / "table.xlsx", engine="openpyxl")
    assert read_table(tmp_path / "table.xlsx").to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize(
    ("result", "expected"),
    [(b"><f>A2</f><v>4</v>", 4), (b' t="str"><f>A2</f><v></v>', np.nan)],
)
def test_read_table_reads_stored_result_of_formula(tmp_path, result, expected):
    path = write_workbook(tmp_path, data=[["a", "b"], [4, "=A2"], [1, 2]])
    replace_in_archive(path, b"><f>A2</f><v></v>", result)
    replace_in_archive(path, b'fullCalcOnLoad="1"', b"")
    np.testing.assert_equal(read_table(path)["b"].tolist(), [expected, 2])


@pytest.mark.parametrize("result", [b"", b"<v></v>", b"<v>0</v>"])
def test_read_table_rejects_formula_without_result(tmp_path, result):
    path = write_workbook(tmp_path, data=[["a", "b"], [1, 2], [4, "=A2"]])
    replace_in_archive(path, b"<v></v>", result)
    with pytest.raises(ValueError, match=r"xlsx, line 3: the formula in B3 has no stored result"):
        read_table(path)


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"old": ROWS, "new": ROWS}, r"the sheets \['old', 'new'\] each hold a table"),
        ({"empty": [], "hidden": ROWS}, "no visible sheet with values"),
        ({"data": ROWS[:1]}, "line 1: there are no rows below the header"),
    ],
)
def test_read_table_rejects_workbook_without_single_table(tmp_path, sheets, message):
    with pytest.raises(ValueError, match=f"table.xlsx.*{message}"):
        read_table(write_workbook(tmp_path, **sheets))


def test_read_table_rejects_corrupt_workbook(tmp_path):
    path = write_workbook(tmp_path, data=ROWS)
    replace_in_archive(path, b"</sheetData>", b"<row")
    for content in path.read_bytes(), path.read_bytes()[:-100], b"", b"a,b\n1,2\n":
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"table\.xlsx: not a valid workbook"):
            read_table(path)


@pytest.mark.parametrize("is_merged", [False, True])
def test_read_table_counts_copies_of_string_towards_size_limit(tmp_path, monkeypatch, is_merged):
    rows = [["note", "value"], *(["x", index] for index in range(40))]
    path = write_workbook(tmp_path, data=rows)
    if is_merged:
        workbook = openpyxl.load_workbook(path)
        workbook.active.merge_cells("A2:A41")
        workbook.save(path)
    replace_in_archive(path, b't="inlineStr"><is><t>x</t></is>', b't="s"><v>1</v>')
    with zipfile.ZipFile(path, "a") as archive:
        strings = "".join(f"<si><t>{text}</t></si>" for text in ("y", "x" * 30_000))
        archive.writestr("xl/sharedStrings.xml", f"<sst>{strings}</sst>")
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 1_300_000)
    assert read_table(path)["note"].str.len().sum() == 1_200_000
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 10**6)
    with pytest.raises(ValueError, match="exceeds the limit of 1,000,000 bytes"):
        read_table(path)


def test_read_table_rejects_workbook_past_size_limit(tmp_path, monkeypatch):
    path = write_workbook(tmp_path, data=ROWS)
    replace_in_archive(path, b"</sheetData>", b" " * 10**6 + b"</sheetData>")
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 10**6)
    with pytest.raises(ValueError, match="exceeds the limit of 1,000,000 bytes"):
        read_table(path)
