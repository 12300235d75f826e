"""Conversion of text columns to numbers."""

import pandas as pd
import pytest

from pyela._io import number_parsing
from pyela._io.number_parsing import convert_numeric_columns

CELLS = ["", "7", "-0", "+1.5", "1,5", "1.234", "1,234", "1 000", "−2", "1e-3", "1E400", ".5", "5."]
CELLS += ["007", "1" * 19, "0x10", "1d2", "nan", "-nan", "INF", "-inf", "None", "timeout", "1_0"]
CELLS += ["-007", "-0x10", "0X1", "+1", "00", "00.5", "1e3", "-", "9" * 15, "9" * 16, "9" * 18]


def convert_cells(cells, is_missing):
    table = pd.DataFrame({"a": cells, "b": "1.250"}, dtype=str)
    try:
        result = convert_numeric_columns(table, ";", set(), is_missing, keep_missing_tokens=True)
    except ValueError as error:
        return str(error)
    return repr(result.to_dict("list"))


@pytest.mark.parametrize(
    ("first_cells", "is_missing"),
    [
        (["0.5"], None),
        (["0,5", ""], None),
        (["1"], None),
        (["", "-1"], None),
        (["timeout"], lambda _, cell: cell == "timeout"),
    ],
)
def test_convert_numeric_columns_is_independent_of_fast_paths(monkeypatch, first_cells, is_missing):
    def convert_cases():
        return [convert_cells([*first_cells, cell], is_missing) for cell in CELLS]

    with monkeypatch.context() as patch:
        patch.setattr(number_parsing, "_parse_plain_numbers", lambda cells: None)
        expected = convert_cases()
    monkeypatch.setattr(number_parsing, "_SAMPLE_ROW_COUNT", len(first_cells))
    assert convert_cases() == expected


@pytest.mark.parametrize("separator", ".,")
def test_convert_numeric_columns_reads_long_column_exactly(separator):
    values = [(index + 1) / 7 * 10.0 ** (index % 600 - 300) for index in range(2000)]
    table = pd.DataFrame({"a": [repr(value).replace(".", separator) for value in values], "b": "1"})
    result = convert_numeric_columns(table, ";", set())
    assert result["a"].tolist() == values
    result.loc[0] = 0  # The columns are writable.
