"""The columns of a table of evaluations: their names, and their conversion to ``Evaluations``."""

import math
import re
import reprlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._core import InputError
from pyela._io.csv_files import unescape_formula
from pyela._io.log_statuses import FAILURE_WORDS, STATUSES
from pyela._validation.arrays import (
    INEXACT_INTEGER_MESSAGE,
    MAX_EXACT_INTEGER,
    Floats,
    is_inexact_integer,
)
from pyela.evaluation.records import Evaluations
from pyela.evaluation.value_labels import VariableCodec, build_codecs, normalise_text, unescape_text
from pyela.problems.base import Problem
from pyela.spaces import BitStrings, Codes, Integers
lazy from pyela._io.number_parsing import MISSING_TOKENS


class CallColumns(NamedTuple):
    """The names of the columns that describe a call. Only a log has ``signature``."""

    status: str
    seconds: str
    message: str
    signature: str


def get_call_columns(problem: Problem) -> CallColumns:
    """Return the names; one that a variable or an output already has gets the prefix ``call_``."""
    used_names = {*problem.variable_names, *problem.output_names}
    names = []
    for name in CallColumns._fields:
        while name in used_names:
            name = f"call_{name}"
        names.append(name)
    return CallColumns(*names)


def list_log_columns(problem: Problem) -> list[str]:
    """Return the names of a log's columns, in order."""
    return [*problem.variable_names, *problem.output_names, *get_call_columns(problem)]


def match_columns(names: Sequence[str], header: Sequence[object], source: str) -> dict[str, int]:
    """Return the index in ``header`` of each of the ``names`` that it has.

    An exact match comes first; otherwise letter case, surrounding spaces and escaping are ignored.
    """
    texts = [str(cell) for cell in header]
    indices: dict[str, int] = {}
    keys: list[tuple[Callable[[str], str], Callable[[str], str]]] = [
        (str, str),
        (str, lambda text: unescape_text(unescape_formula(text))),
        (normalise_text, normalise_text),
    ]
    for get_name_key, get_header_key in keys:
        candidates = defaultdict(list)
        for index in sorted(set(range(len(texts))) - set(indices.values())):
            candidates[get_header_key(texts[index])].append(index)
        for name in names:
            if name not in indices and (matches := candidates.pop(get_name_key(name), [])):
                if len(matches) > 1:
                    raise InputError(f"{source} has {len(matches)} columns named {name!r}")
                indices[name] = matches[0]
    return indices


def require_columns(
    indices: Mapping[str, int], names: Sequence[str], header: Sequence[object], source: str
) -> None:
    """Raise unless ``indices``, which ``match_columns`` has returned, has each of the ``names``."""
    for name in names:
        if name not in indices:
            raise InputError(f"{source} has no column {name!r}; it has {reprlib.repr(header)}")


def list_text_variables(problem: Problem) -> list[str]:
    """Return the names of the variables whose cells a file's reader must not convert to numbers."""
    variables = zip(problem.variable_names, build_codecs(problem.space), strict=True)
    return [name for name, codec in variables if not codec.is_numeric]


@dataclass(frozen=True)
class CellTable:
    """The unconverted cells of a table of evaluations.

    Attributes
    ----------
    columns : mapping of str to list or numeric ndarray
        The cells, by the name in ``list_log_columns``. Every variable has a column.
    describe_row : callable
        Maps a row's index to its location in an error message, such as "log.csv, line 5".
    is_log : bool
        Whether text is escaped as in a log.
    """

    columns: Mapping[str, Any]
    describe_row: Callable[[int], str]
    is_log: bool = False

    def select_rows(self, rows: list[int]) -> CellTable:
        """Return the rows with the indices ``rows``, which keep their locations."""
        columns = {
            name: cells[rows] if isinstance(cells, np.ndarray) else [cells[row] for row in rows]
            for name, cells in self.columns.items()
        }
        return CellTable(columns, lambda row: self.describe_row(rows[row]), self.is_log)

    def build_error(self, row: int, name: str, expectation: str) -> InputError:
        """Return the error for the cell in ``row`` and the column ``name``."""
        cell = self.columns[name][row]
        text = reprlib.repr(cell.item() if isinstance(cell, np.generic) else cell)
        return InputError(f"{self.describe_row(row)}, column {name!r}: {expectation}, got {text}")


def convert_table(problem: Problem, table: CellTable) -> tuple[Evaluations, NDArray[np.bool_]]:
    """Return all rows as evaluations, and a mask of those that have no result."""
    codes = _convert_variables(problem, table)
    names, row_count = get_call_columns(problem), len(codes)
    statuses = table.columns.get(names.status, [""] * row_count)
    has_failure_status = _match_statuses(statuses, FAILURE_WORDS)
    for name in problem.output_names:
        if isinstance(cells := table.columns.get(name), list):  # An array holds only numbers.
            has_failure_status = has_failure_status | _match_statuses(cells, FAILURE_WORDS)
    outputs = np.column_stack(
        [_convert_numbers(table, name, has_failure_status) for name in problem.output_names]
    )
    is_unevaluated = np.isnan(outputs[:, : problem.m]).all(axis=1) & ~has_failure_status
    is_invalid = ~np.isfinite(outputs) & ~(has_failure_status | is_unevaluated)[:, None]
    contradictions = is_invalid & _match_statuses(statuses, STATUSES[:2])[:, None]
    for row, column in np.argwhere(contradictions)[:1].tolist():
        expectation = "expected a finite number or the status 'failed'"
        raise table.build_error(row, problem.output_names[column], expectation)

    is_failed = has_failure_status | is_invalid.any(axis=1)
    messages = {}
    for row in np.flatnonzero(is_failed).tolist():
        cell = table.columns[names.message][row] if names.message in table.columns else None
        if isinstance(cell, str) and cell:
            messages[row] = unescape_text(unescape_formula(cell)) if table.is_log else cell
        elif is_invalid[row].any():
            column = int(is_invalid[row].argmax())
            messages[row] = f"{problem.output_names[column]} is {outputs[row, column]}"
    seconds = _convert_numbers(table, names.seconds, np.ones(row_count, dtype=bool))
    violations = np.where(is_failed, np.inf, 0.0)
    return Evaluations(codes, outputs, violations, seconds, messages), is_unevaluated


def _convert_variables(problem: Problem, table: CellTable) -> Codes:
    space, names = problem.space, problem.variable_names
    codes = np.empty((len(names), len(table.columns[names[0]])), dtype=np.int64)
    for index, (name, codec) in enumerate(zip(names, build_codecs(space), strict=True)):
        codes[index] = _find_codes(codec, table.columns[name], table.is_log)
        for row in np.flatnonzero(codes[index] < 0)[:1].tolist():
            values = codec.values if isinstance(codec.values, range) else list(codec.values)
            raise table.build_error(row, name, f"expected a value in {reprlib.repr(values)}")
    rows = np.ascontiguousarray(codes.T)
    if isinstance(space, BitStrings | Integers):
        return rows
    # A permutation or a subset holds no item twice.
    for row in np.flatnonzero((np.diff(np.sort(rows)) == 0).any(axis=1))[:1].tolist():
        items = rows[row].tolist()
        first_indices = {item: index for index, item in reversed(list(enumerate(items)))}
        index = next(index for index, item in enumerate(items) if first_indices[item] < index)
        raise table.build_error(row, names[index], "expected an item that no other column has")
    return space.encode(rows)


def _find_codes(codec: VariableCodec, cells: Any, is_log: bool) -> Codes:
    if not isinstance(cells, np.ndarray):
        return codec.find_codes(cells, is_log=is_log)
    indices, distinct_cells = pd.factorize(cells, use_na_sentinel=False)
    return codec.find_codes(distinct_cells.tolist(), is_log=is_log)[indices]


def _match_statuses(cells: Any, statuses: Sequence[str]) -> NDArray[np.bool_]:
    matches = (isinstance(cell, str) and cell.strip().lower() in statuses for cell in cells)
    return np.fromiter(matches, dtype=bool, count=len(cells))


def _convert_numbers(table: CellTable, name: str, is_optional: NDArray[np.bool_]) -> Floats:
    """Return the column ``name`` as floats. Where ``is_optional``, any other cell is NaN."""
    if name not in table.columns:
        return np.full(len(is_optional), np.nan)
    cells = table.columns[name]
    if isinstance(cells, np.ndarray):
        floats = cells.astype(np.float64)
        if cells.dtype.kind == "f" or np.abs(floats).max(initial=0) < MAX_EXACT_INTEGER:
            return floats
    numbers = list(map(_convert_number, cells))
    invalid_rows = [row for row in np.flatnonzero(~is_optional).tolist() if numbers[row] is None]
    if invalid_rows:
        # One invalid cell leaves a whole column with decimal commas as text.
        row = min(invalid_rows, key=lambda row: bool(re.match(r"-?\d+,\d", str(cells[row]))))
        raise table.build_error(row, name, "expected a number or an empty cell")
    floats = np.array(numbers, dtype=np.float64)
    for row in np.flatnonzero((np.abs(floats) >= MAX_EXACT_INTEGER) & ~is_optional).tolist():
        if is_inexact_integer(cells[row]):
            raise table.build_error(row, name, f"the value is {INEXACT_INTEGER_MESSAGE}")
    return floats


def _convert_number(cell: Any) -> float | None:
    if cell is None or (isinstance(cell, str) and cell.strip().lower() in MISSING_TOKENS):
        return math.nan
    try:
        return float(cell)
    except TypeError, ValueError, OverflowError:
        return None
