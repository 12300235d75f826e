"""The sentences that tell how a table's rows and columns were read."""

import math
import reprlib
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._validation.arrays import Floats
from pyela.problems.table.layout import Layout
from pyela.problems.table.reader import EncodedColumn, TableReader


def format_count(count: float) -> str:
    """Return a number of solutions, which may be huge or infinite."""
    return f"{count:,.0f}" if count < 1e12 else f"{count:.2g}".replace("inf", "over 1e+308")


def describe_counts(counts: Mapping[str, float], first_failure: str) -> list[str]:
    """Return the sentence for ``Table.counts``; none for a table with each solution once."""
    parts = [
        f"{format_count(counts[name])} {name}" + f" (first {first_failure})" * (name == "failed")
        for name in ("absent", "failed", "infeasible", "pending")
        if counts[name]
    ]
    clauses = [f"{', '.join(parts)}, treated as infeasible"] if parts else []
    if counts["repeated"]:
        clauses.append(f"{counts['repeated']:,} repeated, with the mean of the successful rows")
    if not clauses:
        return []
    return [f"The table's solutions: {counts['feasible']:,} feasible; {'; '.join(clauses)}."]


def describe_failure(reader: TableReader, layout: Layout, objectives: Floats, row: int) -> str:
    """Return why ``row`` is not feasible, as in "time is 'timeout'"."""
    is_invalid = ~np.isfinite(objectives[row])
    name = layout.objectives[is_invalid.argmax()] if is_invalid.any() else layout.status_column
    cell = reader.frame[name].iloc[row : row + 1].tolist()[0]
    return f"{name} is {'empty' if pd.isna(cell) is True else reprlib.repr(cell)}"


def describe_ignored_columns(names: Sequence[Hashable]) -> list[str]:
    """Return the sentence that lists the ids and measurements ``names``, if there are any."""
    if not names:
        return []
    return [
        f"Not used as variables, since they look like ids or measurements: "
        f"{', '.join(map(repr, names))}. Name the variables to include them."
    ]


def describe_rare_value(
    reader: TableReader,
    names: Sequence[str],
    columns: Sequence[EncodedColumn],
    rows: NDArray[np.intp],
) -> list[str]:
    """Return a hint at a value in only one of ``rows``, a typo if the grid is otherwise full."""
    grid_size = math.prod(len(column.values) for column in columns)
    for name, (codes, values) in zip(names, columns, strict=True):
        if len(values) > 2 and grid_size // len(values) * (len(values) - 1) == len(codes):
            counts = np.bincount(codes, minlength=len(values))
            if counts.min() == 1 and counts.max() > 2:
                rare_code = int(counts.argmin())
                location = reader.format_rows(rows[int(np.argmax(codes == rare_code))])
                return [f"Only {location} has {name}={values[rare_code]!r}; is it mistyped?"]
    return []
