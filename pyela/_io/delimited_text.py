"""Splitting of a text table into cells. An error starts with "line N: "."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import csv as arrow_csv

from pyela._io.table_layout import (
    DETECTION_ROW_COUNT,
    Row,
    build_named_table,
    find_header_index,
    has_number,
)
from pyela._io.text_decoding import decode_text

# Arrow parses a block at a time, and no row may span more than two.
_BLOCK_BYTES = 2**20
# A comma also occurs within numbers, and a vertical bar within text, so they lose a tie.
_PRIORITY_BY_DELIMITER = {"|": 0, ",": 1, ";": 2, "\t": 2}
_MARKDOWN_RULE_PATTERN = re.compile(rb"^[|: ]*---[-|: ]*$", re.MULTILINE)


def parse_rows(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """Yield the non-empty rows."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + first_line
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}; check for an unclosed quote") from None


def split_text_table(content: bytes) -> tuple[pd.DataFrame, str]:
    """Return the named columns of a table, as text and indexed by line, and its delimiter."""
    content = _normalise_content(content)
    if (offset := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, offset) + 1
        raise ValueError(
            f"line {line}: expected text, got a NUL character; the file is binary, damaged, "
            "or UTF-16 without a byte-order mark"
        )
    delimiter = _detect_delimiter(content)
    if delimiter == " ":
        content = content.replace(b"\t", b" ")
    elif delimiter == "|":
        content = _MARKDOWN_RULE_PATTERN.sub(b"", content, count=1)
    rows = _read_leading_rows(content, delimiter)
    header_index = find_header_index(rows, is_space_separated=delimiter == " ")
    (header_line, names), leading_body = rows[header_index], rows[header_index + 1 :]
    # NumPy and gnuplot write the header as a comment.
    if names[0] == "#" and leading_body and len(leading_body[0][1]) == len(names) - 1:
        names = names[1:]
    # R's write.table numbers the rows in a column that the header omits.
    if delimiter != "," and all(
        cells[0] == str(number) and len(cells) == len(names) + 1 and cells[-1]
        for number, (_, cells) in enumerate(leading_body, 1)
    ):
        names = ["", *names]
    body = _BodyReader((header_line, names), delimiter).read_rows(content)
    return build_named_table(body, (header_line, names)), delimiter


def _normalise_content(content: bytes) -> bytes:
    """Return the text as UTF-8, with composed characters and line feeds."""
    if not content.isascii():
        # Concatenated files have a byte-order mark before each copy of the header.
        text = decode_text(content).text.replace("\ufeff", "")
        content = unicodedata.normalize("NFC", text).encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content


def _read_leading_rows(content: bytes, delimiter: str) -> list[Row]:
    lines: Iterable[bytes] = io.BytesIO(content)
    if delimiter == " ":
        lines = (b" ".join(line.split()) for line in lines)
    return list(islice(parse_rows(map(bytes.decode, lines), delimiter), DETECTION_ROW_COUNT))


def _detect_delimiter(content: bytes) -> str:
    """Return the delimiter that gives most leading rows one width; spaces are the last choice."""
    rows = {each: _read_leading_rows(content, each) for each in (*_PRIORITY_BY_DELIMITER, " ")}
    scores = {}
    for delimiter, delimited_rows in rows.items():
        counts = Counter(len(cells) for _, cells in delimited_rows if len(cells) > 1)
        priority = _PRIORITY_BY_DELIMITER.get(delimiter, 0)
        scores[delimiter] = max(
            ((count, priority, width) for width, count in counts.items()),
            default=(0, int(delimiter == ","), 1),
        )
    # If spaces give more rows one width, the vertical bars are within their cells.
    if scores["|"][0] < scores[" "][0]:
        scores["|"] = (0, 0, 1)
    best = max(_PRIORITY_BY_DELIMITER, key=scores.__getitem__)
    count, _, width = scores[best]
    if scores[" "][0] <= max(count, len(rows[" "]) / 2):
        return best
    if count:
        first_cells = next(cells for _, cells in rows[best] if len(cells) == width)
        has_only_decimal_commas = not re.search(r"(?<!\d),|,(?!\d)", ",".join(first_cells))
        # Tabs that align columns give the header and the rows different widths.
        is_padding = best == "\t" and scores[" "][0] == len(rows[" "])
        if 2 * count >= len(rows[best]) and not (has_only_decimal_commas or is_padding):
            return best
    # A single column of text, below a name of one word, also has spaces.
    names = rows[" "][find_header_index(rows[" "], is_space_separated=True)][1]
    has_numbers = any(has_number(cells) for _, cells in rows[" "])
    is_single_column = len(rows[" "][0][1]) == 1 and (has_number(names) or not has_numbers)
    return best if is_single_column else " "


class _BodyReader:
    """Reads the rows below ``header`` with Arrow, which passes on the rows of another width."""

    def __init__(self, header: Row, delimiter: str) -> None:
        (self._header_line, self._names), self._delimiter = header, delimiter
        self._width = len(self._names)
        # The text of the rows of another width, by their index among the rows from the header on.
        self._irregular_rows: dict[int, str] = {}

    def read_rows(self, content: bytes) -> pd.DataFrame:
        """Return the cells as text, indexed by line."""
        start = sum(map(len, islice(io.BytesIO(content), self._header_line - 1)))
        if has_quotes := b'"' in content:
            # The last row is now empty, unless an unclosed quote extends a cell to the end.
            content += b"\n\n"
        table = self._parse_regular_rows(memoryview(content)[start:])
        row_count = len(table) + len(self._irregular_rows)
        is_regular = np.ones(row_count, dtype=bool)
        is_regular[list(self._irregular_rows)] = False

        line_counts = np.ones(row_count, dtype=np.int64)
        if has_quotes and content.count(b"\n", start) != row_count:
            line_counts[is_regular] += sum(table[index].str.count("\n") for index in table)
            line_counts[~is_regular] += np.array(
                [text.count("\n") for text in self._irregular_rows.values()], dtype=np.int64
            )
        lines = self._header_line + np.cumsum(line_counts) - line_counts
        if has_quotes and (not is_regular[-1] or any(table.iloc[-1])):
            raise ValueError(f"line {lines[-1]}: a quote is not closed")

        table.index = pd.Index(lines[is_regular])
        if has_quotes and f'{self._delimiter} "'.encode() in content:
            table = table.apply(_unquote_padded_cells)
        if rows := dict(self._parse_irregular_rows(lines)):
            irregular_table = pd.DataFrame(list(rows.values()), index=list(rows), dtype=str)
            table = pd.concat([table, irregular_table]).sort_index()
        # Slicing off the last empty rows saves a copy of the table when they are filtered.
        empty_row_count = len(content[-100:]) - len(content[-100:].rstrip(b"\n")) - 1
        return table.loc[self._header_line + 1 : lines[-1] - max(empty_row_count, 0)]

    def _parse_regular_rows(self, content: memoryview) -> pd.DataFrame:
        def store_row(row: arrow_csv.InvalidRow) -> str:
            self._irregular_rows[row.number - 1] = row.text
            return "skip"

        names = list(map(str, range(self._width)))
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(content),
                # Arrow numbers the rows only if it uses one thread.
                arrow_csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=_BLOCK_BYTES
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=store_row,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            raise ValueError(
                f"line {self._header_line}: a row below the header is longer than "
                f"{_BLOCK_BYTES:,} bytes; check for an unclosed quote"
            ) from None
        return pd.DataFrame(dict(enumerate(pd.array(x, dtype="str") for x in table.columns)))

    def _parse_irregular_rows(self, lines: NDArray[np.int64]) -> Iterator[Row]:
        """Yield the rows that differ from the header's width by padding only; raise for others."""
        filled_width = self._width
        while not self._names[filled_width - 1].strip():
            filled_width -= 1
        for index, text in self._irregular_rows.items():
            for line, cells in parse_rows([text.strip(" ")], self._delimiter, int(lines[index])):
                if index == 0:  # The header.
                    continue
                if len(cells) < filled_width or "".join(cells[self._width :]).strip():
                    raise ValueError(
                        f"line {line}: {len(cells)} cells, starting with {cells[0][:40]!r}, "
                        f"but the header on line {self._header_line} has {filled_width}"
                    )
                yield line, (cells + [""] * self._width)[: self._width]


def _unquote_padded_cells(cells: pd.Series[str]) -> pd.Series[str]:
    """Remove the quotes that follow a space, as in ``1, "a"``, which Arrow reads as text."""
    is_quoted = cells.str.fullmatch(r' +".*" *')
    return cells.mask(is_quoted, cells.str.strip().str[1:-1].str.replace('""', '"'))
