"""Conversion of a table's objective columns to floats, with NaN for a failed measurement."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
lazy import pandas as pd

from pyela._validation.arrays import (
    INEXACT_INTEGER_MESSAGE,
    MAX_EXACT_INTEGER,
    Floats,
    is_inexact_integer,
)
from pyela.problems.table.reader import TableReader
lazy from pyela._io.number_parsing import is_numeric_text

# Text in place of a measurement: it has no digit ("timeout"), or starts with a word ("error 137"),
# a "#" (a spreadsheet's error) or a ">" (a limit). Other text, as "1,2.3", is a mistyped number.
_FAILURE_PATTERN = re.compile(r"\D*|\s*(?:[^\W\d_]{3}|[#>]).*", re.DOTALL)
# A duration as pandas or Python writes it.
_DURATION_PATTERN = r"(?:[0-9]+ days?,? )?[0-9]+:[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?|[0-9]+ days?"
# An integer, with or without thousands separators.
_INTEGER_PATTERN = re.compile(r"[-+−]?(?:[0-9]+|[0-9]{1,3}(?:[^0-9][0-9]{3}){2,})")


def read_objective(reader: TableReader, name: Hashable) -> Floats:
    """Return the column ``name`` as floats, which are not finite where a measurement has failed.

    Durations are converted to seconds.
    """
    column = reader.frame[name]
    if column.dtype.kind in "Mc":  # Dates or complex numbers.
        raise reader.make_error(f"objective {name!r} needs real numbers, found {column.dtype}")
    if column.dtype.kind == "m":
        # `to_numeric` would convert a missing duration to the minimum integer.
        column = column.dt.total_seconds()
    values = _parse_cells(reader, column) if column.dtype.kind == "O" else _to_floats(column)
    is_large = (np.abs(values) >= MAX_EXACT_INTEGER) & np.isfinite(values)
    if large_rows := np.flatnonzero(is_large).tolist():
        _check_integers_are_exact(reader, name, large_rows)
    return values


def _to_floats(column: pd.Series[Any]) -> Floats:
    return np.asarray(pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan))


def _is_failure_text(cell: str) -> bool:
    return _FAILURE_PATTERN.fullmatch(cell) is not None


def _parse_cells(reader: TableReader, column: pd.Series[Any]) -> Floats:
    """Convert a column of text or objects. Raise for a cell that is no number and no failure."""
    if reader.file and isinstance(column.dtype, pd.StringDtype):
        numbers = reader.file.parse_numbers(column.name, _is_failure_text)
        if numbers is not None:
            return _to_floats(numbers)
    values = _to_floats(column).copy()
    rows = np.flatnonzero(np.isnan(values) & column.notna().to_numpy())
    cells = column.iloc[rows].astype(str)
    is_failure = cells.isin(list(filter(_is_failure_text, cells.unique()))).to_numpy()
    rows, cells = rows[~is_failure], cells[~is_failure]
    is_duration = cells.str.fullmatch(_DURATION_PATTERN).to_numpy()
    if is_duration.all():
        values[rows] = pd.to_timedelta(cells).dt.total_seconds()
        return values
    # One mistyped cell leaves the entire column as text, so that numbers with decimal commas are
    # invalid too. Report that cell, which is the cause.
    is_cause = ~is_duration & ~is_numeric_text(cells).to_numpy()
    index = np.argmax(is_cause if is_cause.any() else ~is_duration)
    raise reader.make_error(
        f"objective {column.name!r} needs a number, or for a failure an empty cell or a word; "
        f"found {cells.iloc[index]!r}",
        int(rows[index]),
    )


def _check_integers_are_exact(reader: TableReader, name: Hashable, rows: list[int]) -> None:
    """Raise if column ``name`` has, in one of ``rows``, an integer that no float64 equals."""
    # A file's column that also holds floats has been rounded, so its text is checked.
    column = reader.file.get_cells(name) if reader.file else reader.frame[name]
    cells = column.tolist()
    for row in rows:
        cell = cells[row]
        if isinstance(cell, str) and _INTEGER_PATTERN.fullmatch(cell.strip()):
            cell = int(re.sub("[^0-9]", "", cell))
        if is_inexact_integer(cell):
            message = f"objective {name!r} is {cells[row]}: {INEXACT_INTEGER_MESSAGE}"
            raise reader.make_error(message, row)
