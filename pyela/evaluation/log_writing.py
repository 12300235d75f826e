"""The lines of an evaluation log: new rows, and edits of pending ones. All text is UTF-8."""

import csv
import operator
import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pyela._io.log_lines import SIGNATURE_PATTERN, TOLD_SIGNATURE, format_objective_tag
from pyela.evaluation.log_format import (
    CELLS_PER_BATCH,
    FORMAT_VERSION,
    LogLayout,
    ParsedLog,
    format_header,
    format_text,
    hash_problem,
    quote_cell,
)
from pyela.evaluation.pending_rows import build_pending_rows, flag_pending, format_status
from pyela.evaluation.records import Evaluations
from pyela.evaluation.table_columns import get_call_columns, list_log_columns
from pyela.evaluation.value_labels import VariableCodec, build_codecs, escape_text
from pyela.problems.base import Problem

# Escaped, a message of this length fits the 32,767 characters of a spreadsheet's cell.
_MAX_MESSAGE_LENGTH = 3000


class RowFormatter:
    """Formats the evaluations of ``problem`` as lines with the given ``layout``."""

    def __init__(self, problem: Problem, function_signature: str, layout: LogLayout) -> None:
        tags = map(format_objective_tag, problem.objective_names, problem.maximise, strict=True)
        problem_signature = hash_problem(problem) + "".join(tags)
        self._signature = f"v{FORMAT_VERSION}({problem_signature}/{function_signature})"
        if not re.fullmatch(SIGNATURE_PATTERN, self._signature):
            raise ValueError(f"invalid function_signature {function_signature!r}")
        self.problem, self.layout = problem, layout
        self._select_cells = operator.itemgetter(*layout.column_indices)
        self._value_cells = [self._format_values(codec) for codec in build_codecs(problem.space)]

    def iter_chunks(self, evaluations: Evaluations) -> Iterator[bytes]:
        """Yield the lines of ``evaluations``, in chunks of limited size."""
        for rows in self.iter_cell_batches(evaluations):
            yield "".join(map(self.join_cells, rows)).encode()

    def join_cells(self, cells: Sequence[str]) -> str:
        """Return the line of quoted ``cells``."""
        return self.layout.delimiter.join(cells) + self.layout.line_ending

    def iter_cell_batches(self, evaluations: Evaluations) -> Iterator[list[Sequence[str]]]:
        """Yield the quoted cells of each row in the file's order, in batches of limited size."""
        step = 1 + CELLS_PER_BATCH // len(self._value_cells)
        arrays = evaluations.get_arrays()
        for start in range(0, len(evaluations), step):
            batch = []
            rows = zip(*(array[start : start + step].tolist() for array in arrays), strict=True)
            for row, (codes, outputs, violation, seconds) in enumerate(rows, start):
                message = evaluations.messages.get(row)
                cells = [
                    *map(str, map(operator.getitem, self._value_cells, codes, strict=True)),
                    *map(self._format_float, outputs),
                    format_status(violation),
                    self._format_float(seconds),
                    format_text(escape_text(message[:_MAX_MESSAGE_LENGTH])) if message else "",
                    self._signature,
                    "",  # Index -1: an added column.
                ]
                batch.append(self._select_cells(cells))
            yield batch

    def _format_float(self, value: float) -> str:
        return self._format_decimal(repr(value)) if value == value else ""

    def _format_decimal(self, text: str) -> str:
        layout = self.layout
        if layout.decimal_separator == ".":
            return text
        text = text.replace(".", layout.decimal_separator)
        return quote_cell(text) if layout.delimiter == layout.decimal_separator else text

    def _format_values(self, codec: VariableCodec) -> Sequence[object]:
        """Return, for each code, an object whose ``str`` is the cell."""
        if isinstance(codec.values, range):
            return codec.values
        return [
            self._format_decimal(label) if type(value) in (int, float) else format_text(label)
            for value, label in zip(codec.values, codec.labels, strict=True)
        ]


def format_solutions(problem: Problem, codes: NDArray[np.integer]) -> bytes:
    """Return a CSV file with the variables as in a log, and an empty column for each output."""
    names = [*problem.variable_names, *problem.output_names]
    formatter = RowFormatter(problem, TOLD_SIGNATURE, LogLayout(tuple(range(len(names)))))
    rows = build_pending_rows(codes, len(problem.output_names))
    return b"".join([format_header(names), *formatter.iter_chunks(rows)])


def edit_rows(
    log: ParsedLog,
    formatter: RowFormatter,
    old_rows: Evaluations,
    new_rows: Evaluations,
    is_deleted: NDArray[np.bool_],
) -> bytes:
    """Return the text of ``log``, in which the first of ``new_rows`` replace its ``old_rows``.

    A row is rewritten if it gets a result, or if a user has typed its result. It keeps its added
    columns, and its other cells for which there is no new text. All other lines are copied.
    """
    count, names = len(old_rows), get_call_columns(formatter.problem)
    outputs = new_rows.outputs[:count]
    is_changed = np.zeros(len(new_rows), bool)
    is_changed[:count] = ((outputs != old_rows.outputs) & ~np.isnan(outputs)).any(axis=1)
    is_changed[:count] |= flag_pending(old_rows) | log.is_typed
    is_changed &= ~flag_pending(new_rows) & ~is_deleted

    lines = (log.content + log.separator).splitlines(keepends=True)
    for row in np.flatnonzero(is_deleted[:count]).tolist():
        _pop_row(lines, log.line_numbers[row] - 1, log.layout)
    message_column = list_log_columns(formatter.problem).index(names.message)
    batches = formatter.iter_cell_batches(new_rows.select_rows(is_changed))
    changed_rows = np.flatnonzero(is_changed).tolist()
    for row, cells in zip(changed_rows, (x for batch in batches for x in batch), strict=True):
        line_index = log.line_numbers[row] - 1
        old_cells = _pop_row(lines, line_index, log.layout) + [""] * len(cells)
        if row in old_rows.messages and row not in new_rows.messages:
            old_cells[log.layout.column_indices.index(message_column)] = ""
        merged = [new or quote_cell(old) for new, old in zip(cells, old_cells, strict=False)]
        lines[line_index] = formatter.join_cells(merged).encode()
    return b"".join(lines)


def _pop_row(lines: list[bytes], start: int, layout: LogLayout) -> list[str]:
    """Return the cells of the row that begins at the index ``start``, and empty its lines."""
    texts = (lines[index].decode() for index in range(start, len(lines)))
    reader = csv.reader(texts, delimiter=layout.delimiter, skipinitialspace=True)
    cells = next(reader)
    lines[start : start + reader.line_num] = [b""] * reader.line_num
    return cells
