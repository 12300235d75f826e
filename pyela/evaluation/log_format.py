"""The format of an evaluation log, which docs/log.md specifies, and its parser."""

import hashlib
import json
import re
import reprlib
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._core import InputError
from pyela._io.csv_files import escape_formula
from pyela._io.log_lines import ColumnIndices, LogLines, MissingHeaderError
from pyela._io.log_statuses import PENDING_STATUS, is_failure_marker, resolve_status
from pyela.evaluation.table_columns import (
    CellTable,
    get_call_columns,
    list_log_columns,
    match_columns,
)
from pyela.evaluation.value_labels import escape_text
from pyela.problems.base import Problem
lazy from pyela._io.number_parsing import convert_numeric_columns

FORMAT_VERSION = 1
CELLS_PER_BATCH = 100_000
# A comma that cannot separate thousands.
_DECIMAL_COMMA_PATTERN = r"\d,(?!\d{3}\b)\d|(?<![\d.,])(0|\d{4,}|\d+(\.\d{3})+),\d"


def hash_problem(problem: Problem) -> str:
    """Hash the set of solutions, the names and the directions. The neighbourhood does not count."""
    space = problem.space.describe_variables()
    parts = [space["kind"], space["values"], problem.variable_names, problem.output_names]
    text = json.dumps([*parts, problem.maximise], sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=4).hexdigest()


@dataclass(frozen=True)
class LogLayout:
    """How a log's rows are written. A program that saves the file again can change it.

    Attributes
    ----------
    column_indices : tuple of int
        For each column of the file, its index in ``list_log_columns``, or -1 for an added one.
    """

    column_indices: tuple[int, ...]
    delimiter: str = ","
    line_ending: str = "\n"
    decimal_separator: str = "."
    encoding: str = "utf-8"
    byte_order_mark: bytes = b""


def quote_cell(text: str) -> str:
    """Return ``text`` with the quotes that CSV needs, for any delimiter."""
    needs_quotes = re.search(r'[,;"\t\r\n]|^ | $', text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def format_text(text: str) -> str:
    """Return printable ``text`` as a cell that a spreadsheet does not evaluate."""
    return quote_cell(str(escape_formula(text)))


def format_header(names: list[str]) -> bytes:
    """Return the first line of a new file with the columns ``names``."""
    return f"{','.join(format_text(escape_text(name)) for name in names)}\n".encode()


@dataclass(frozen=True)
class ParsedLog:
    """The content of a log.

    Attributes
    ----------
    all_rows : CellTable
        The complete rows, including pending ones. Statuses are as ``resolve_status`` returns them.
    line_numbers : list of int
        The line on which each row starts.
    is_pending, is_typed : ndarray of bool
        Whether each row waits for a result, and whether its status cell lags behind its outputs.
    layout : LogLayout
        The layout for further rows.
    content : bytes
        The text in UTF-8, without a byte-order mark and an incomplete last line.
    byte_count : int
        The length of that text in the file.
    separator : bytes
        What must follow ``content`` before a further row: the end of the last line, or the header.
    """

    all_rows: CellTable
    line_numbers: list[int]
    is_pending: NDArray[np.bool_]
    is_typed: NDArray[np.bool_]
    layout: LogLayout
    content: bytes
    byte_count: int
    separator: bytes

    @property
    def table(self) -> CellTable:
        """The rows that have a result."""
        if not self.is_pending.any():
            return self.all_rows
        return self.all_rows.select_rows(np.flatnonzero(~self.is_pending).tolist())


def parse_log(
    problem: Problem, content: bytes, source: str, *, expects_typed_rows: bool = False
) -> ParsedLog:
    """Split a log, which may be empty, into cells, as ``parse_log_lines`` does."""
    names = list_log_columns(problem)
    header = format_header(names)
    if header.startswith(content.rstrip(b"\0")):
        table = CellTable({name: [] for name in names}, str, is_log=True)
        layout, flags = LogLayout(tuple(range(len(names)))), np.empty(0, bool)
        return ParsedLog(table, [], flags, flags, layout, b"", 0, header)
    try:
        lines = LogLines(content)
    except MissingHeaderError as error:
        raise InputError(f"{source} is not a log: {error}") from None
    except ValueError as error:
        raise InputError(f"{source}, {error}") from None
    return parse_log_lines(problem, lines, source, expects_typed_rows=expects_typed_rows)


def parse_log_lines(
    problem: Problem,
    lines: LogLines,
    source: str,
    *,
    requires_signatures: bool = True,
    expects_typed_rows: bool = False,
) -> ParsedLog:
    """Split the ``lines`` of a log into cells; ``source`` is its name in error messages.

    Without ``requires_signatures``, a last line is complete once it reaches its signature's column.
    With ``expects_typed_rows``, a last line that may be either typed or truncated raises.
    """
    try:
        parser = _LogParser(problem, lines, source)
        return parser.parse_rows(requires_signatures, expects_typed_rows)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{source}, {error}") from None


class _LogParser:
    """Matches the header when it is constructed, and then converts the rows below it."""

    def __init__(self, problem: Problem, lines: LogLines, source: str) -> None:
        self._problem, self._lines, self._source = problem, lines, source
        self._names, self._call_names = list_log_columns(problem), get_call_columns(problem)
        self._header = self._lines.header
        self._indices = match_columns(self._names, self._header, source)
        if missing := [name for name in self._names if name not in self._indices]:
            raise InputError(
                f"{source} is the log of another problem: it has no column {missing[0]!r}, "
                f"but {reprlib.repr(self._header)}"
            )

    def _locate_columns(self) -> ColumnIndices:
        indices, value_names = self._indices, self._names[: -len(self._call_names)]
        return ColumnIndices(
            status=indices[self._call_names.status],
            signature=indices[self._call_names.signature],
            last_value=max(map(indices.__getitem__, value_names)),
            last=max(indices.values()),
        )

    def parse_rows(self, requires_signatures: bool, expects_typed_rows: bool) -> ParsedLog:
        columns: dict[str, Any] = {name: [] for name in self._names}
        lines: list[int] = []
        rows = self._lines.iter_complete_rows(
            self._locate_columns(),
            requires_signatures=requires_signatures,
            expects_typed_rows=expects_typed_rows,
        )
        for batch in batched(rows, 1 + CELLS_PER_BATCH // len(self._header), strict=False):
            lines += (line for line, _ in batch)
            cells = list(zip(*(cells for _, cells in batch), strict=False))
            for name, index in self._indices.items():
                columns[name] += cells[index]
        outputs = zip(*(columns[name] for name in self._problem.output_names), strict=True)
        status_cells = columns[self._call_names.status]
        statuses = list(map(resolve_status, status_cells, outputs, strict=True))
        columns[self._call_names.status] = statuses
        layout = self._build_layout(columns)
        if lines:
            columns |= self._convert_numbers(columns, lines, layout)
        source = self._source
        return ParsedLog(
            CellTable(columns, lambda row: f"{source}, line {lines[row]}", is_log=True),
            lines,
            np.array([status == PENDING_STATUS for status in statuses], bool),
            np.array([not x or x != y for x, y in zip(statuses, status_cells, strict=True)], bool),
            layout,
            self._lines.get_complete_content(),
            self._lines.count_complete_bytes(),
            self._lines.separator.encode(),
        )

    def _list_numeric_names(self) -> list[str]:
        return [*self._problem.output_names, self._call_names.seconds]

    def _build_layout(self, columns: dict[str, list[str]]) -> LogLayout:
        numbers = " ".join(" ".join(columns[name]) for name in self._list_numeric_names())
        # Spreadsheets write semicolons where the comma is the decimal separator.
        has_decimal_commas = (self._lines.delimiter == ";" and "." not in numbers) or (
            "," in numbers and bool(re.search(_DECIMAL_COMMA_PATTERN, numbers))
        )
        positions = {self._indices[name]: index for index, name in enumerate(self._names)}
        return LogLayout(
            tuple(positions.get(index, -1) for index in range(len(self._header))),
            self._lines.delimiter,
            self._lines.line_ending,
            "," if has_decimal_commas else ".",
            self._lines.encoding,
            self._lines.byte_order_mark,
        )

    def _convert_numbers(
        self, columns: dict[str, list[str]], lines: list[int], layout: LogLayout
    ) -> dict[str, Any]:
        """Return those columns of outputs and seconds that hold only numbers, as arrays."""
        names = self._list_numeric_names()
        cells = {name: list(map(str.strip, columns[name])) for name in names}
        if layout.decimal_separator == ",":
            # The conversion refuses "1,125" as ambiguous, and accepts "1,1250".
            cells = {
                name: [x + "0" * (x[-4:-3] == "," and x[-3:].isdigit()) for x in column]
                for name, column in cells.items()
            }
        # A spreadsheet turns the -inf of a failed evaluation into "#NAME?".
        numbers = convert_numeric_columns(
            pd.DataFrame(cells, lines, dtype=str),
            self._lines.delimiter,
            set(),
            lambda _, cell: cell == "#NAME?" or is_failure_marker(cell),
        )
        return {x: numbers[x].to_numpy() for x in names if numbers[x].dtype.kind in "if"}
