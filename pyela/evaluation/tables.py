"""Evaluations as users see and supply them: the history table, and the argument ``initial``."""

import os
import re
import reprlib
from collections.abc import Callable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._core import InputError
from pyela._io.csv_files import is_text_format, parse_table, read_table_content
from pyela._io.log_lines import SIGNATURE_PATTERN, find_log_lines
from pyela._io.log_statuses import STATUSES
from pyela._validation.arrays import reject_masked_entries
from pyela.evaluation.log_format import parse_log_lines
from pyela.evaluation.pending_rows import drop_pending_rows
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
from pyela.evaluation.value_labels import build_codecs
from pyela.problems.base import Problem
from pyela.problems.solutions import Solutions
from pyela.spaces import Codes


def to_history_table(problem: Problem, evaluations: Evaluations) -> pd.DataFrame:
    """Return a row per call: the variables, the outputs, ``status``, ``seconds`` and ``message``.

    ``get_call_columns`` gives the names of the last three. ``message`` is missing for a success.
    """
    names, violations = get_call_columns(problem), evaluations.violations
    variables = problem.space.decode_columns(evaluations.codes)
    columns: dict[str, Any] = {}
    for name, column, codec in zip(
        problem.variable_names, variables, build_codecs(problem.space), strict=True
    ):
        columns[name] = column
        if column.dtype == object:
            # An explicit dtype keeps pandas from replacing None with NaN.
            is_text = all(map(_is_unicode_text, codec.values))
            columns[name] = pd.Series(column, dtype="str" if is_text else object)
    columns |= zip(problem.output_names, evaluations.outputs.T, strict=True)
    status_indices = (violations != 0).astype(np.intp) + np.isinf(violations)
    columns[names.status] = pd.array(STATUSES, dtype="str").take(status_indices)
    columns[names.seconds] = evaluations.seconds
    messages = [x.encode(errors="backslashreplace").decode() for x in evaluations.messages.values()]
    message_indices = np.full(len(evaluations), -1)
    message_indices[list(evaluations.messages)] = np.arange(len(messages))
    columns[names.message] = pd.array(messages, dtype="str").take(message_indices, allow_fill=True)
    return pd.DataFrame(columns)


def _is_unicode_text(value: object) -> bool:
    """Return whether the dtype ``str`` stores ``value`` unchanged; it rejects lone surrogates."""
    return type(value) is str and not re.search("[\ud800-\udfff]", value)


def read_initial(problem: Problem, initial: Any) -> tuple[Evaluations, Codes]:
    """Return the rows of ``initial`` that have results, and its unevaluated solutions.

    ``initial`` is a table (a DataFrame, a mapping of columns, or the path of a table or a log),
    a result, one solution, or several. A solution is a sequence of values, or a mapping that may
    also hold outputs. A row without objectives is unevaluated unless its status is "failed"; a
    row with only some finite outputs has failed. ``violations`` is infinite for these, else 0.
    The pending rows of a log are skipped.
    """
    if isinstance(initial, str | os.PathLike):
        table = _read_file(problem, Path(initial))
    elif (table := to_cell_table(problem, initial)).is_log:
        table = drop_pending_rows(problem, table, table.columns)
    rows, is_unevaluated = convert_table(problem, table)
    return rows.select_rows(~is_unevaluated), rows.codes[is_unevaluated].astype(
        np.int64, copy=False
    )


def to_cell_table(problem: Problem, initial: Any) -> CellTable:
    """Return the unconverted cells of ``initial``, in any form of ``read_initial`` but a path."""
    if isinstance(initial, Solutions):
        history = getattr(initial, "history", None)
        if not isinstance(history, pd.DataFrame):
            return _convert_result(problem, initial)
        initial = history
    if isinstance(initial, pd.DataFrame):
        return _convert_frame(problem, initial, "initial", _describe_row)
    if isinstance(initial, pd.Series):
        has_names = any(isinstance(label, str) for label in initial.index)
        initial = initial.to_dict() if has_names else initial.tolist()
    if isinstance(initial, Mapping):
        columns = list(initial.values())
        if columns and all(isinstance(x, list | np.ndarray | pd.Series) for x in columns):
            if len({len(column) for column in columns}) > 1:
                raise InputError("initial: the columns must have equal lengths")
            return _convert_columns(problem, list(initial), columns, "initial", _describe_row)
        initial = [initial]
    initial = _convert_subset(problem, initial)
    if isinstance(initial, bytes | AbstractSet) or not np.iterable(initial):
        raise InputError(
            "initial must be a table, the path of a table, a result, a solution or a list of "
            f"solutions, got {reprlib.repr(initial)}"
        )
    return _convert_solutions(problem, initial)


def _describe_row(row: int) -> str:
    return f"initial, row {row}"


def _read_file(problem: Problem, path: Path) -> CellTable:
    """Return the cells of a table, or of a log without its pending rows."""
    try:
        content = read_table_content(path)
        if is_text_format(content.name) and (lines := find_log_lines(content.data)):
            return parse_log_lines(problem, lines, str(path), requires_signatures=False).table
        frame, texts = parse_table(content, path, text=list_text_variables(problem))
    except OSError as error:
        raise InputError(f"initial: cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"initial: {error}") from None
    table = _convert_frame(
        problem, frame, str(path), lambda row: f"{path}, line {frame.index[row]}"
    )
    if not table.is_log:
        return table
    return drop_pending_rows(problem, table, _convert_frame(problem, texts, str(path), str).columns)


def _convert_result(problem: Problem, result: Solutions) -> CellTable:
    outputs = result.outputs or {}
    header = [*result.variable_names, *result.objective_names, *outputs]
    columns = [*result.solutions.T, *result.objectives.T, *outputs.values()]
    if result.solutions.shape[1] != problem.n:
        raise InputError(f"initial has {result.solutions.shape[1]} variables, expected {problem.n}")
    if not set(problem.output_names) <= set(header):
        # Its objectives are another problem's, or do not tell whether it is feasible.
        header, columns = header[: problem.n], columns[: problem.n]
    return _convert_columns(problem, header, columns, "initial", _describe_row)


def _convert_frame(
    problem: Problem, frame: pd.DataFrame, source: str, describe_row: Callable[[int], str]
) -> CellTable:
    header: list[object] = list(frame.columns)
    columns: list[Any] = [column for _, column in frame.items()]
    if header == list(range(problem.n)):  # `DataFrame(array)` has no names.
        header = list(problem.variable_names)
    for level, name in enumerate(frame.index.names):
        if name in problem.variable_names and name not in header:
            header.append(str(name))
            columns.append(frame.index.get_level_values(level))
    return _convert_columns(problem, header, columns, source, describe_row)


def _convert_columns(
    problem: Problem,
    header: Sequence[object],
    columns: Sequence[Any],
    source: str,
    describe_row: Callable[[int], str],
) -> CellTable:
    indices = _match_required_columns(problem, header, source)
    cells = {name: _to_cells(columns[index]) for name, index in indices.items()}
    signatures = cells.get(get_call_columns(problem).signature, [])
    is_log = any(re.fullmatch(SIGNATURE_PATTERN, str(cell)) for cell in signatures)
    return CellTable(cells, describe_row, is_log)


def _match_required_columns(
    problem: Problem, header: Sequence[object], source: str
) -> dict[str, int]:
    """Match the columns. Every variable needs one, and so does every output if any has one."""
    indices = match_columns(list_log_columns(problem), header, source)
    has_results = any(name in indices for name in problem.output_names)
    require_columns(
        indices, problem.variable_names + problem.output_names * has_results, header, source
    )
    return indices


def _to_cells(column: Any) -> NDArray[Any] | list[Any]:
    """Return a numeric column as an array, and any other as a list, with None for ``pd.NA``."""
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind in "fiub":
        return np.asarray(column)
    missing = pd.NA
    cells = column if isinstance(column, list | tuple) else column.tolist()
    return [None if cell is missing else cell for cell in cells]


def _convert_solutions(problem: Problem, solutions: Any) -> CellTable:
    """Convert one solution, or an iterable of solutions."""
    names = problem.variable_names
    reject_masked_entries(solutions, "initial")
    if isinstance(solutions, np.ndarray) and solutions.shape[1:] == (problem.n,):
        return _convert_columns(
            problem, names, list(np.asarray(solutions).T), "initial", _describe_row
        )
    rows = [_convert_subset(problem, solution) for solution in solutions]
    if _is_one_solution(problem, rows):
        rows = [rows]
    columns: dict[str, list[Any]] = {name: [None] * len(rows) for name in names}
    indices_by_header = {names: {name: index for index, name in enumerate(names)}}
    for row, solution in enumerate(rows):
        header = names
        if isinstance(solution, Mapping | pd.Series):
            header = tuple(solution.keys())
            solution = [solution[key] for key in header]
        elif not _is_sequence(solution) or len(solution) != problem.n:
            raise InputError(
                f"{_describe_row(row)}: expected a solution of {problem.n} values, "
                f"got {reprlib.repr(solution)}"
            )
        if header not in indices_by_header:
            indices_by_header[header] = _match_required_columns(problem, header, _describe_row(row))
        for name, index in indices_by_header[header].items():
            if name not in columns:
                columns[name] = [None] * len(rows)
            columns[name][row] = solution[index]
    return CellTable({name: _to_cells(cells) for name, cells in columns.items()}, _describe_row)


def _convert_subset(problem: Problem, value: Any) -> Any:
    """Return a set as a list if solutions are subsets, and anything else unchanged."""
    is_set = isinstance(value, AbstractSet)
    is_subset = is_set and problem.space.describe_variables()["kind"] == "Subsets"
    return list(value) if is_subset else value


def _is_one_solution(problem: Problem, entries: list[Any]) -> bool:
    """Return whether ``entries`` are values, which can be tuples too, and not solutions."""
    if not any(_is_sequence(entry) or isinstance(entry, Mapping | pd.Series) for entry in entries):
        return len(entries) > 0
    return len(entries) == problem.n and all(
        not isinstance(entry, list | np.ndarray | dict | pd.Series)
        and (not _is_sequence(entry) or entry in codec.values)
        for entry, codec in zip(entries, build_codecs(problem.space), strict=True)
    )


def _is_sequence(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)
