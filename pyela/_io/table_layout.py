"""The location of a table among the rows of a text file or a sheet: its header, rows and columns.

An error starts with "line N: ".
"""

import re
from collections.abc import Sequence
from statistics import median_high

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

lazy from pyela._io.number_parsing import MISSING_TOKENS, list_arrow_chunks

# The number of the line on which a row starts, and its cells.
type Row = tuple[int, list[str]]

# The delimiter and the header are detected from this many leading rows that are not empty.
DETECTION_ROW_COUNT = 200
# Labels of a spreadsheet's summary row or column.
SUMMARY_LABELS = ("total", "grand total", "sum", "mean", "average")
_NUMBER_PATTERN = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")


def has_number(cells: Sequence[str]) -> bool:
    """Return whether some cell is a number."""
    return any(map(_NUMBER_PATTERN.fullmatch, cells))


def _count_filled_cells(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def find_header_index(rows: Sequence[Row], *, is_space_separated: bool = False) -> int:
    """Return the index of the header among the leading non-empty ``rows``; titles precede it.

    It is the first row with the median number of filled cells, unless that is a title.
    """
    if not rows:
        raise ValueError("line 1: the file is empty")
    counts = [_count_filled_cells(cells) for _, cells in rows]
    median_count = median_high(counts)
    has_numeric_body = median_high(has_number(cells) for _, cells in rows)
    candidates = [
        index
        for index, count in enumerate(counts)
        # pandas and R write no name for the column of row names.
        if count + (not rows[index][1][0].strip()) >= median_count
    ]
    index = candidates[0]
    for next_index in candidates[1:] if has_numeric_body else ():
        (line, cells), (next_line, next_cells) = rows[index], rows[next_index]
        # A title can be as wide as the table, in particular if each of its words is a cell.
        is_set_apart = next_line > line + 1 or cells[0].startswith("#")
        has_other_width = is_space_separated and counts[index] != counts[next_index]
        if not (is_set_apart or has_other_width) or not _is_list_of_names(next_cells):
            break
        index = next_index
    # Below a header that lacks a name, the first row with enough cells already holds values.
    is_below_names = index > 0 and counts[index - 1] > 1 and _is_list_of_names(rows[index - 1][1])
    is_adjacent = rows[index - 1][0] + 1 == rows[index][0]
    return index - (is_below_names and is_adjacent and has_number(rows[index][1]))


def _is_list_of_names(cells: Sequence[str]) -> bool:
    names = [cell.strip().lower() for cell in cells if cell.strip()]
    return not has_number(names) and len(set(names) - set(MISSING_TOKENS)) == len(names)


def build_named_table(body: pd.DataFrame, header: Row) -> pd.DataFrame:
    """Name the columns of ``body``: the rows below the header, as text, indexed by line.

    Removes the spaces around cells, empty rows, repeated headers, and unnamed empty columns.
    """
    line, names = header[0], [name.strip() for name in header[1]]
    names += [""] * (body.shape[1] - len(names))
    body = pd.DataFrame({index: _strip_cells(column) for index, column in body.items()})
    body = _drop_rows(_drop_rows(body, [""] * len(names)), names)
    if body.empty:
        raise ValueError(f"line {line}: there are no rows below the header")
    columns: dict[str, pd.Series[str]] = {}
    for index, name in enumerate(names):
        column = body[index]
        if not name and (column == "").all():
            continue
        if not name and columns:
            value_line, value = next(iter(column[column != ""].items()))
            raise ValueError(
                f"line {line}: column {index + 1} has no name, but has the value "
                f"{value[:40]!r} on line {value_line}"
            )
        if name in columns:
            raise ValueError(f"line {line}: two columns are named {name!r}")
        columns[name] = column
    if all(map(_NUMBER_PATTERN.fullmatch, columns)):
        raise ValueError(f"line {line}: expected column names, got {next(iter(columns))!r}")
    return pd.DataFrame(columns).rename_axis("line")


def may_have_padding(cells: pd.Series[str]) -> bool:
    """Return False only if no cell has a space or an apostrophe; this takes one pass over bytes."""
    buffers = (chunk.buffers()[2] for chunk in list_arrow_chunks(cells))
    # As signed bytes, white space and all non-ASCII text precede the apostrophe.
    return any(np.frombuffer(x, np.int8).min(initial=127) <= ord("'") for x in buffers)


def _strip_cells(cells: pd.Series[str]) -> pd.Series[str]:
    return cells.str.strip() if may_have_padding(cells) else cells


def _drop_rows(body: pd.DataFrame, cells: Sequence[str]) -> pd.DataFrame:
    """Return ``body`` without the rows that equal ``cells``; with several, in any letter case."""
    is_match = np.ones(len(body), dtype=bool)
    for index, cell in enumerate(cells[: body.shape[1]]):
        column = pa.chunked_array(list_arrow_chunks(body[index]))
        if cell and len(cells) > 1:
            column, cell = pc.ascii_lower(column), cell.encode().lower().decode()
        is_match &= np.asarray(pc.equal(column, cell))
        if not is_match.any():
            return body
    return body[~is_match]
