"""Rows that wait for a result.

Among ``Evaluations``, a pending row has NaN as its violation.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._io.log_statuses import PENDING_STATUS, resolve_status
from pyela.evaluation.records import Evaluations
from pyela.evaluation.table_columns import CellTable, convert_table, get_call_columns
from pyela.problems.base import Problem


def format_status(violation: float) -> str:
    """Return the status of a row with that ``violation``."""
    if violation < math.inf:
        return "ok" if violation == 0 else "infeasible"
    return "failed" if violation == math.inf else PENDING_STATUS


def flag_pending(rows: Evaluations) -> NDArray[np.bool_]:
    """Return whether each row is pending."""
    return np.isnan(rows.violations)


def build_pending_rows(codes: NDArray[np.integer], output_count: int) -> Evaluations:
    """Return a pending row for each row of ``codes``."""
    violations, seconds = np.full((2, len(codes)), np.nan)
    return Evaluations(codes, np.full((len(codes), output_count), np.nan), violations, seconds, {})


def convert_rows(problem: Problem, table: CellTable) -> Evaluations:
    """Convert all rows. One that lacks an output has failed, unless its status is "pending"."""
    rows, is_unevaluated = convert_table(problem, table)
    cells = table.columns.get(get_call_columns(problem).status, [""] * len(rows))
    violations, messages = np.where(is_unevaluated, np.inf, rows.violations), dict(rows.messages)
    for row in np.flatnonzero(np.isnan(rows.outputs).any(axis=1)).tolist():
        status = str(cells[row]).strip().lower()
        if status == PENDING_STATUS:
            violations[row] = np.nan
            messages.pop(row, None)
        elif status in ("ok", "infeasible"):
            raise table.build_error(row, problem.output_names[0], "expected a number")
    return replace(rows, violations=violations, messages=messages)


def drop_pending_rows(problem: Problem, log: CellTable, texts: Mapping[str, Any]) -> CellTable:
    """Return the rows of ``log`` that have a result, with the statuses of ``resolve_status``.

    ``texts`` has the cells of the status and the outputs; a missing value is an empty cell.
    """
    names = [get_call_columns(problem).status, *problem.output_names]
    if not all(name in texts for name in names):
        return log
    columns = (["" if pd.isna(cell) else str(cell) for cell in texts[name]] for name in names)
    statuses = [resolve_status(status, outputs) for status, *outputs in zip(*columns, strict=True)]
    log = replace(log, columns={**log.columns, names[0]: statuses})
    return log.select_rows([row for row, status in enumerate(statuses) if status != PENDING_STATUS])
