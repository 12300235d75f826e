"""The arguments of ``tell_results``, and files of results, as rows of evaluations."""

import os
import re
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._core import InputError
from pyela._io.csv_files import parse_table, read_table_content
from pyela._io.log_statuses import is_failure_marker, resolve_status
from pyela.evaluation.pending_rows import convert_rows
from pyela.evaluation.records import Evaluations
from pyela.evaluation.table_columns import (
    CellTable,
    convert_table,
    get_call_columns,
    list_log_columns,
    list_text_variables,
    match_columns,
    require_columns,
)
from pyela.evaluation.tables import to_cell_table
from pyela.evaluation.value_labels import escape_text
from pyela.problems.base import Problem


def read_solutions(problem: Problem, solutions: object) -> NDArray[np.integer]:
    """Return the codes of ``solutions``, which has any form that ``initial`` can have."""
    return convert_table(problem, _to_variable_table(problem, solutions))[0].codes


def read_results(
    problem: Problem, solutions: object, objectives: object, accepts_sequence: bool
) -> Evaluations:
    """Return a row per solution. A row of a file that is not filled in yet is pending.

    Without ``objectives``, ``solutions`` has the outputs too. ``accepts_sequence`` is whether a
    row of ``objectives`` may list the outputs without their names.
    """
    if objectives is not None:
        table = _to_variable_table(problem, solutions)
        _validate_row_order(solutions, objectives)
        row_count = len(table.columns[problem.variable_names[0]])
        rows = _list_objective_rows(problem, objectives, row_count)
        columns = {**table.columns, **_to_output_columns(problem, rows, accepts_sequence)}
        return convert_rows(problem, CellTable(columns, table.describe_row, table.is_log))
    if isinstance(solutions, str | os.PathLike):
        return convert_rows(problem, _read_file(problem, Path(solutions)))
    table = _to_solution_table(problem, solutions)
    if problem.output_names[0] not in table.columns:
        raise InputError(
            f"pass `objectives`, or give `solutions` the columns {list(problem.output_names)}; "
            "NaN marks a failure"
        )
    return convert_rows(problem, table)


def _to_solution_table(problem: Problem, solutions: object) -> CellTable:
    try:
        table = to_cell_table(problem, solutions)
    except InputError as error:
        raise InputError(re.sub(r"^initial\b", "solutions", str(error))) from None
    return CellTable(table.columns, "row {}".format, table.is_log)


def _to_variable_table(problem: Problem, solutions: object) -> CellTable:
    if isinstance(solutions, str | os.PathLike):
        table = _read_file(problem, Path(solutions), requires_outputs=False)
    else:
        table = _to_solution_table(problem, solutions)
    columns = {name: table.columns[name] for name in problem.variable_names}
    return CellTable(columns, table.describe_row, table.is_log)


def _validate_row_order(solutions: object, objectives: object) -> None:
    """Raise if the index of ``objectives`` shows that pairing rows by position is wrong."""
    if isinstance(solutions, pd.DataFrame) and isinstance(objectives, pd.DataFrame | pd.Series):
        labels, expected = objectives.index.tolist(), solutions.index.tolist()
        if labels not in (expected, list(range(len(labels)))) and set(labels) == set(expected):
            raise InputError(
                "the index of `objectives` has another order than that of `solutions`, and rows "
                "are paired by position; pass `objectives.loc[solutions.index]`"
            )


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | bytes) or not np.iterable(value)


def _list_objective_rows(problem: Problem, objectives: Any, row_count: int) -> list[Any]:
    """Return an entry per solution: a mapping, a sequence of outputs, or a scalar."""
    if isinstance(objectives, pd.Series) and problem.output_names[0] in objectives.index:
        objectives = objectives.to_dict()
    if isinstance(objectives, pd.DataFrame):
        has_names = not objectives.columns.equals(pd.RangeIndex(objectives.shape[1]))
        # It raises for a repeated name, of which `to_dict` would keep one column.
        match_columns(problem.output_names, list(objectives.columns), "objectives")
        rows = objectives.to_dict("records") if has_names else objectives.to_numpy().tolist()
    elif isinstance(objectives, Mapping) and not any(map(_is_scalar, objectives.values())):
        columns = list(map(list, objectives.values()))
        if len(set(map(len, columns))) > 1:
            raise InputError("objectives: the columns must have equal lengths")
        rows = [dict(zip(objectives, row, strict=True)) for row in zip(*columns, strict=True)]
    elif isinstance(objectives, Mapping) or _is_scalar(objectives):
        rows = [objectives]
    else:
        rows = list(objectives)
        if row_count == 1 and len(rows) > 1 and all(map(_is_scalar, rows)):
            rows = [rows]
    if len(rows) != row_count:
        raise InputError(f"objectives has {len(rows):,} rows, but solutions has {row_count:,}")
    return rows


def _to_output_columns(
    problem: Problem, rows: list[Any], accepts_sequence: bool
) -> dict[str, list[Any]]:
    """Return the cells of each output, and of the optional columns that describe a call."""
    names = list_log_columns(problem)[problem.n : -1]
    columns: dict[str, list[Any]] = {name: [None] * len(rows) for name in names}
    for row, entry in enumerate(rows):
        source = f"objectives, row {row}"
        if _is_scalar(entry) and pd.isna(entry):
            continue
        if isinstance(entry, Mapping | pd.Series):
            header = list(entry.keys())
            values = [entry[key] for key in header]
        else:
            header, values = list(problem.output_names), [entry] if _is_scalar(entry) else [*entry]
            if not accepts_sequence:
                raise InputError(
                    f"{source}: `minimise` and `maximise` give no order to a sequence; pass a "
                    f"DataFrame or mappings with the names {header}"
                )
            if len(values) != len(header) or isinstance(entry, set | frozenset):
                raise InputError(
                    f"{source}: expected values of {header}, got {reprlib.repr(entry)}"
                )
        indices = match_columns(names, header, source)
        require_columns(indices, problem.output_names, header, source)
        for name, index in indices.items():
            columns[name][row] = None if values[index] is pd.NA else values[index]
    return columns


def _read_file(problem: Problem, path: Path, *, requires_outputs: bool = True) -> CellTable:
    call_names, output_names = get_call_columns(problem), problem.output_names * requires_outputs
    text_names = [*list_text_variables(problem), call_names.status, call_names.message]
    try:
        frame, texts = parse_table(
            read_table_content(path),
            path,
            text=text_names,
            is_missing=lambda _, cell: is_failure_marker(cell),
        )
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    indices = match_columns(list_log_columns(problem), list(frame), str(path))
    require_columns(indices, problem.variable_names + output_names, list(frame), str(path))
    columns = {name: frame.iloc[:, index].tolist() for name, index in indices.items()}
    cells = {name: [""] * len(frame) for name in call_names}
    cells |= {
        name: texts.iloc[:, index].astype(str).fillna("").tolist()
        for name, index in indices.items()
    }
    if requires_outputs:
        outputs = zip(*(cells[name] for name in output_names), strict=True)
        statuses = map(resolve_status, cells[call_names.status], outputs, strict=True)
        columns[call_names.status] = list(statuses)
    if call_names.signature not in indices:  # Only a log's messages are escaped already.
        columns[call_names.message] = list(map(escape_text, cells[call_names.message]))
    # Values are written as in a log, so that a spreadsheet does not convert them.
    return CellTable(columns, lambda row: f"{path}, line {frame.index[row]}", is_log=True)
