"""Conversion of a table to its space, its feasible solutions and their objectives.

A code is the zero-based index of a variable's value among that variable's values.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyela._validation.arrays import Floats
from pyela.problems.table import notes
from pyela.problems.table.layout import Layout, Status
from pyela.problems.table.outcomes import read_outcomes
from pyela.problems.table.reader import TableReader
from pyela.problems.table.row_grouping import group_rows
from pyela.problems.table.space_inference import expand_variables, infer_space
from pyela.problems.table.typo_checks import (
    check_label_variants,
    reject_summary_rows,
    reject_unit_row,
)
from pyela.problems.table.variable_selection import select_variables
from pyela.spaces import Space


@dataclass(frozen=True)
class TableContents:
    """What a ``Table`` keeps of its data.

    Attributes
    ----------
    space : Space
        All combinations of the variables' values.
    variable_columns : tuple
        The columns that hold the variables.
    variable_names : tuple of str
        The name of each variable.
    codes : ndarray of shape (solutions, n)
        The feasible solutions, in lexicographic order.
    objectives : ndarray of shape (solutions, m)
        Their objectives.
    first_rows : ndarray of shape (solutions,)
        The position in the table of each one's first feasible row.
    counts, notes
        As the attributes of ``Table``.
    """

    space: Space
    variable_columns: tuple[Hashable, ...]
    variable_names: tuple[str, ...]
    codes: NDArray[np.uint16]
    objectives: Floats
    first_rows: NDArray[np.intp]
    counts: dict[str, float]
    notes: tuple[str, ...]


def read_contents(
    reader: TableReader, layout: Layout, *, has_variables: bool, counts_absent: bool = True
) -> TableContents:
    """Read the table. ``has_variables`` is whether the user has named the variables.

    ``counts_absent`` is whether solutions without a row are counted, and described as infeasible.
    """
    objectives, statuses = read_outcomes(reader, layout)
    is_feasible = statuses == Status.FEASIBLE
    if not is_feasible.any():
        cause = notes.describe_failure(reader, layout, objectives, 0)
        raise reader.make_error(f"{cause}, and no other row is feasible either", 0)

    if not is_feasible[0]:
        reject_unit_row(reader, layout)
    reject_summary_rows(reader, layout, objectives)
    columns, is_complete, ignored = select_variables(
        reader, layout, is_feasible, is_explicit=has_variables
    )
    rows = np.flatnonzero(is_complete)
    is_strict = layout.kind == "plain" and not has_variables
    variant_notes = check_label_variants(reader, columns, rows, is_strict=is_strict)
    names, variables = expand_variables(reader, layout, columns)
    space, variables = infer_space(variables)
    grouped = group_rows(variables, objectives.take(rows, axis=0), statuses[rows])
    codes = np.array([column.codes for column in variables], np.uint16).T

    # A row that lacks a variable counts as a solution of its own.
    other_rows = np.concatenate([rows[grouped.other_rows], np.flatnonzero(~is_complete)])
    status_counts = np.bincount(statuses[other_rows], minlength=len(Status)).tolist()
    status_counts[Status.FEASIBLE] = len(grouped.first_rows)
    counts: dict[str, float] = {each.name.lower(): status_counts[each] for each in Status}
    counts["absent"] = max(0, space.size - sum(status_counts)) if counts_absent else 0
    counts["repeated"] = grouped.repeated_count
    first_failure = ""
    if counts["failed"]:
        row = int(other_rows[statuses[other_rows] == Status.FAILED].min())
        cause = notes.describe_failure(reader, layout, objectives, row)
        first_failure = f"in {reader.format_rows(row)}, where {cause}"
    return TableContents(
        space,
        tuple(columns),
        tuple(names),
        np.ascontiguousarray(codes).take(grouped.first_rows, axis=0),
        grouped.objectives,
        rows[grouped.first_rows],
        counts,
        (
            *(reader.file.notes if reader.file else ()),
            *notes.describe_ignored_columns(ignored),
            *notes.describe_counts(counts, first_failure),
            *(variant_notes or notes.describe_rare_value(reader, names, variables, rows)),
        ),
    )
