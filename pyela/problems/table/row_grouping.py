"""Grouping of a table's rows by solution.

A code is the zero-based index of a variable's value among that variable's values.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyela._validation.arrays import Floats
from pyela.problems.table.layout import Status
from pyela.problems.table.reader import EncodedColumn


@dataclass(frozen=True)
class GroupedRows:
    """The distinct solutions of a table, in the lexicographic order of their codes.

    Attributes
    ----------
    first_rows : ndarray of shape (solutions,)
        The first feasible row of each feasible solution.
    objectives : ndarray of shape (solutions, m)
        Their means over the feasible rows.
    repeated_count : int
        The number of solutions with several feasible rows.
    other_rows : ndarray
        For each solution without a feasible row, its first row of the lowest status.
    """

    first_rows: NDArray[np.intp]
    objectives: Floats
    repeated_count: int
    other_rows: NDArray[np.intp]


def compute_row_keys(columns: Sequence[EncodedColumn]) -> NDArray[np.int64]:
    """Return an integer for each row, whose order is the lexicographic order of the codes."""
    keys, key_count = np.zeros(len(columns[0].codes), np.int64), 1
    for codes, values in columns:
        if key_count * len(values) >= 2**63:
            distinct_keys, keys = np.unique(keys, return_inverse=True)
            key_count = len(distinct_keys)
        keys *= len(values)
        keys += codes
        key_count *= len(values)
    return keys


def count_distinct_rows(columns: Sequence[EncodedColumn]) -> int:
    """Return the number of distinct combinations of ``columns``; 1 if there is no column."""
    if not columns:
        return 1
    return 1 + int(np.count_nonzero(np.diff(np.sort(compute_row_keys(columns)))))


def group_rows(
    columns: Sequence[EncodedColumn], objectives: Floats, statuses: NDArray[np.int8]
) -> GroupedRows:
    """Group the rows of ``columns``, of which at least one is feasible, and average repeats."""
    keys = compute_row_keys(columns)
    order = np.argsort(keys)
    is_first = np.r_[True, np.diff(keys[order]) != 0]
    if not is_first.all():  # A stable sort is several times slower.
        order = np.lexsort((statuses, keys))
    is_feasible = statuses[order] == Status.FEASIBLE
    other_rows = order[is_first & ~is_feasible]
    order, starts = order[is_feasible], np.flatnonzero(is_first[is_feasible])
    values, counts = objectives.take(order, axis=0), np.diff(starts, append=len(order))
    if len(starts) < len(order):
        # Scaling by a power of two is exact, and keeps sums of penalties such as 1e308 finite.
        scale = 2.0**64 if np.abs(values).max() > 1e280 else 1.0
        values = values / scale
        # The mean of the deviations from the first row is exact for equal rows.
        deviations = values - values[starts].repeat(counts, axis=0)
        values = (values[starts] + np.add.reduceat(deviations, starts) / counts[:, None]) * scale
    return GroupedRows(order[starts], values, int(np.count_nonzero(counts > 1)), other_rows)
