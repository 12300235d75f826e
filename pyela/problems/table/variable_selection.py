"""Which columns of a table are its variables, and which rows describe a solution."""

import math
import re
from collections.abc import Hashable, Sequence
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from pyela.problems.table.digit_strings import is_digit_string
from pyela.problems.table.layout import Layout
from pyela.problems.table.reader import EncodedColumn, TableReader
from pyela.problems.table.row_grouping import count_distinct_rows

type EncodedColumns = dict[Hashable, EncodedColumn]

_ID_PATTERN = re.compile(
    r"(.*[\W_])?id|index|idx|no\.?|nr\.?|#|number|row|run|trial|unnamed: 0|timestamp|date",
    re.IGNORECASE,
)
# A column with mostly distinct values is a measurement if the other columns have at least this
# many combinations per row, and those are at least this fraction of their grid.
_MIN_DISTINCT_FRACTION = 0.8
_MIN_GRID_FRACTION = 0.75


def select_variables(
    reader: TableReader, layout: Layout, is_feasible: NDArray[np.bool_], *, is_explicit: bool
) -> tuple[EncodedColumns, NDArray[np.bool_], list[Hashable]]:
    """Return the variables, whether each row has them all, and the ignored ids and measurements.

    The variables' codes are those of the complete rows. With ``is_explicit``, every candidate of
    ``layout`` is a variable.
    """
    columns = {name: reader.encode_column(name) for name in layout.candidates}
    ignored: list[Hashable] = []
    if not is_explicit:
        columns = {
            name: column
            for name, column in columns.items()
            if _can_be_variable(column, layout, is_feasible)
        }
        if layout.kind != "optuna":
            ignored = _find_other_columns(reader, layout, columns)
            columns = {name: column for name, column in columns.items() if name not in ignored}
    is_complete = np.ones(len(is_feasible), bool)
    for name, column in columns.items():
        if (is_empty := column.flag_empty_cells()) is None:
            continue
        if not (is_empty & is_feasible).any():
            is_complete &= ~is_empty
        elif layout.kind == "plain":
            raise reader.make_error(
                f"variable {name!r} has no value; write one, such as None where it does not apply, "
                "or name the variables without it",
                int(np.argmax(is_empty & is_feasible)),
            )
    if not is_complete.all():
        columns = {name: reader.encode_column(name, is_complete) for name in columns}
    return columns, is_complete, ignored


def _can_be_variable(column: EncodedColumn, layout: Layout, is_feasible: NDArray[np.bool_]) -> bool:
    is_empty = column.flag_empty_cells()
    if is_empty is None:
        # A program's record keeps a constant variable, as a part of its solutions.
        return len(column.values) > 1 or layout.kind != "plain"
    if layout.kind == "log":
        # An output has numbers, and is empty only in rows that are not feasible.
        is_numeric = all(isinstance(value, Real) for value in column.values[:-1])
        return not is_numeric or bool((is_empty & is_feasible).any())
    if layout.kind == "plain" and len(column.values) == 2 and not (is_empty & is_feasible).any():
        return False  # It is constant where it has a value.
    return not is_empty[is_feasible].all()


def _find_other_columns(
    reader: TableReader, layout: Layout, columns: EncodedColumns
) -> list[Hashable]:
    """Return the columns with mostly distinct values that are ids, labels or measurements."""
    row_count = len(reader.frame)
    wide = [
        name
        for name, column in columns.items()
        if len(column.values) > max(2, row_count / 2) and not _has_digit_strings(name, column)
    ]
    ignored: list[Hashable] = []

    def list_remaining(excluded: Sequence[Hashable]) -> list[EncodedColumn]:
        return [column for name, column in columns.items() if name not in [*ignored, *excluded]]

    if layout.kind == "plain":
        ids = [name for name in wide if _ID_PATTERN.fullmatch(str(name).strip())]
        if list_remaining(ids):
            ignored += ids
        labels = [name for name in wide if name not in ignored and _has_labels(columns[name])]
        if labels and count_distinct_rows(list_remaining(labels)) == row_count:
            ignored += labels
    wide = [name for name in wide if name not in ignored]
    if wide and (narrow := list_remaining(wide)):
        distinct_count = count_distinct_rows(narrow)
        if distinct_count >= _MIN_DISTINCT_FRACTION * row_count:
            grid_size = math.prod(len(column.values) for column in narrow)
            get_index = list(reader.frame).index
            last_index = max(get_index(name) for name in columns if name not in ignored + wide)
            ignored += [
                name
                for name in wide
                if distinct_count / grid_size >= _MIN_GRID_FRACTION
                or last_index < get_index(layout.objectives[0]) < get_index(name)
            ]
    return ignored


def _has_digit_strings(name: Hashable, column: EncodedColumn) -> bool:
    return all(map(is_digit_string, column.values)) and not _ID_PATTERN.fullmatch(str(name))


def _has_labels(column: EncodedColumn) -> bool:
    """Return whether ``column`` holds no numbers, or numbers the rows from 0 or 1."""
    values, row_count = column.values, len(column.codes)
    if not any(isinstance(value, Real) for value in values):
        return True
    is_sorted = np.array_equal(column.codes, np.arange(row_count))
    return is_sorted and values in (list(range(row_count)), list(range(1, row_count + 1)))
