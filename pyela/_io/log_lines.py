"""The lines of an evaluation log: its header, its complete rows, and a truncated last line.

This needs no problem, so ``Table`` shares it. An error in a row starts with "line N: ".
"""

import codecs
import io
import re
import zlib
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from pyela._io.delimited_text import parse_rows
from pyela._io.log_statuses import LOG_STATUSES
from pyela._io.table_layout import Row
from pyela._io.text_decoding import decode_text

# The closing parenthesis shows that a row is complete.
SIGNATURE_PATTERN = (
    r"v(?P<version>[0-9]+)\((?P<problem>[0-9a-f]{8})(?P<objectives>(?:[-+][0-9a-f]{6})*)"
    r"/(?P<function>[\w.-]*)\)"
)
# The function's signature in a row that no call by pyela has produced.
TOLD_SIGNATURE = "told"
_MAX_TITLE_ROWS = 20
_INCOMPLETE_UTF8_PATTERN = rb"([\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class MissingHeaderError(ValueError):
    """The content has no header of a log."""


class ColumnIndices(NamedTuple):
    """Indices in the header. ``last_value`` is that of the last variable or output.

    ``last`` is the highest index of a column that pyela writes.
    """

    status: int
    signature: int
    last_value: int
    last: int


def format_objective_tag(name: Hashable, maximise: bool) -> str:
    """Return an objective's part of a signature: its direction, and a hash of its name."""
    checksum = zlib.crc32(str(name).strip().lower().encode(errors="replace"))
    return f"{'+' if maximise else '-'}{checksum % 2**24:06x}"


def find_objectives(signature: str, columns: Iterable[Hashable]) -> dict[Hashable, bool]:
    """Map the objectives among `columns` to whether `signature` maximises them.

    The result is empty unless each objective of `signature` is exactly one column.
    """
    match = re.fullmatch(SIGNATURE_PATTERN, signature.strip())
    tags = sorted(re.findall(r"[-+]\w+", match["objectives"] if match else ""))
    found = [
        (tag, name, maximise)
        for name in columns
        for maximise in (False, True)
        if (tag := format_objective_tag(name, maximise)) in tags
    ]
    is_unambiguous = sorted(tag for tag, _, _ in found) == tags
    return {name: maximise for _, name, maximise in found} if is_unambiguous else {}


def find_log_lines(content: bytes) -> LogLines | None:
    """Return the lines of ``content``, or None unless it has a signature and a log's header."""
    ascii_content = content.replace(b"\0", b"") if content.startswith(_UTF16_MARKS) else content
    if not re.search(SIGNATURE_PATTERN.encode(), ascii_content):
        return None
    try:
        return LogLines(content)
    except ValueError:
        return None


class LogLines:
    """Finds the header when it is constructed, and then yields the rows below it, once.

    Attributes
    ----------
    header : list of str
        The cells of the header, which is on line ``header_line``.
    delimiter, line_ending, encoding, byte_order_mark
        How the file is written.
    separator : str
        After the iteration: what must follow the complete rows before a further row.
    truncated_line : int or None
        After the iteration: the number of the last line, if it was skipped as incomplete.
    """

    def __init__(self, content: bytes) -> None:
        # After a power failure, a file can end in zeros.
        content = _align_to_character(content.rstrip(b"\0"))
        text, self.encoding = decode_text(content)
        mark = "\ufeff".encode(self.encoding, "ignore")
        self.byte_order_mark = mark if content.startswith(mark) else b""
        self._file_size, self._content = len(content), text.encode()
        self.delimiter, (self.header_line, self.header), self._rows = self._find_header()
        self._last_line_start = max(self._content.rfind(b"\n"), self._content.rfind(b"\r")) + 1
        self._end, self.separator = len(self._content), ""
        self.truncated_line: int | None = None
        ending = re.search(rb"\r\n?|\n", self._content)
        self.line_ending = ending[0].decode() if ending else "\n"

    def get_complete_content(self) -> bytes:
        """Return the text in UTF-8, without a byte-order mark and an incomplete last line."""
        return self._content[: self._end]

    def count_complete_bytes(self) -> int:
        """Return the length in the file of what ``get_complete_content`` returns."""
        return self._file_size - len(self._content[self._end :].decode().encode(self.encoding))

    def iter_complete_rows(
        self, indices: ColumnIndices, *, requires_signatures: bool, expects_typed_rows: bool
    ) -> Iterator[Row]:
        """Yield the rows, with empty cells after those of a short typed row.

        Without ``requires_signatures``, a last line is complete once it reaches its signature's
        column. With ``expects_typed_rows``, a last line that may be typed or truncated raises.
        """
        content, width = self._content, len(self.header)
        last_line = 1 + content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
        if self._last_line_start < len(content):
            self.separator = self.line_ending
            if not content[self._last_line_start :].strip(b' \t,;"'):
                self._end, self.separator = self._last_line_start, ""
        elif content.endswith(b"\r"):
            self.separator = self.line_ending.removeprefix("\r")
        previous_cells = self.header
        for line, cells in self._rows:
            if line == last_line:
                # `ask` and `tell` replace the file atomically, so they leave no truncated line.
                is_typed = self._is_possibly_typed(cells, indices)
                if not (is_typed and _is_told(previous_cells, indices)):
                    if is_typed and expects_typed_rows:
                        raise _build_unterminated_error(line, "no signature")
                    if not _is_complete((line, cells), indices, requires_signatures):
                        self._end, self.separator = self._last_line_start, ""
                        self.truncated_line = line
                        return
                self.separator = self.delimiter * (width - len(cells)) + self.line_ending
            if indices.last_value < len(cells) <= indices.last and not _has_signature(cells):
                cells += [""] * (width - len(cells))
            if len(cells) <= indices.last or "".join(cells[width:]).strip():
                raise ValueError(
                    f"line {line}: {len(cells)} cells, but the header has {width}; "
                    "repair or delete the line"
                )
            if cells != self.header:
                yield line, cells
                previous_cells = cells

    def _find_header(self) -> tuple[str, Row, Iterator[Row]]:
        for delimiter in ",;\t":
            lines = io.TextIOWrapper(io.BytesIO(self._content), "utf-8", newline="")
            rows = parse_rows(lines, delimiter)
            for line, cells in islice(rows, _MAX_TITLE_ROWS):
                names = {cell.strip().lower().replace("call_", "") for cell in cells}
                if {"status", "signature"} <= names:
                    return delimiter, (line, cells), rows
        raise MissingHeaderError("it has no header with the columns 'status' and 'signature'")

    def _is_possibly_typed(self, cells: list[str], indices: ColumnIndices) -> bool:
        """Return whether a user may have typed the last line, which has no line ending."""
        if len(cells) <= indices.last_value:
            return len(cells) == 1 and len(re.split(r"[,;\s]+", cells[0])) > indices.last_value
        status = _get_cell(cells, indices.status)
        return not (
            _get_cell(cells, indices.signature)
            or self._content.count(b'"', self._last_line_start) % 2
            or (status and any(each[:-1].startswith(status) for each in LOG_STATUSES))
        )


def _align_to_character(content: bytes) -> bytes:
    """Return ``content``, whose trailing zeros were stripped, with a whole last character."""
    if content.startswith(_UTF16_MARKS):
        return content + bytes(len(content) % 2)
    match = re.search(_INCOMPLETE_UTF8_PATTERN, content[-3:])
    return content.removesuffix(match[0]) if match else content


def _get_cell(cells: list[str], index: int) -> str:
    return cells[index].strip() if index < len(cells) else ""


def _is_told(cells: list[str], indices: ColumnIndices) -> bool:
    signature = _get_cell(cells, indices.signature)
    return not signature or signature.endswith(f"/{TOLD_SIGNATURE})")


def _is_complete(row: Row, indices: ColumnIndices, requires_signatures: bool) -> bool:
    """Return whether the last line, which has no line ending, holds a whole evaluation."""
    line, cells = row
    if len(cells) <= indices.last:
        return _has_signature(cells) and indices.signature == indices.last
    if indices.signature < indices.last:
        if _is_told(cells, indices):
            return True
        raise _build_unterminated_error(line, "'signature' is not the last column")
    return not requires_signatures or cells[indices.last].rstrip().endswith(")")


def _has_signature(cells: list[str]) -> bool:
    return any(re.fullmatch(SIGNATURE_PATTERN, cell.strip()) for cell in cells)


def _build_unterminated_error(line: int, reason: str) -> ValueError:
    return ValueError(
        f"line {line}: it has no line ending and {reason}, so it may be incomplete; delete the "
        "line, or add a line ending"
    )
