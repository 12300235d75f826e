"""Reading of table files in every format, and writing of CSV files.

A text file or a sheet is split into cells of text, and then its numeric columns are converted. An
error in a step starts with "line N: " if it has a line, and later gets the path as a prefix.
"""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator
from os import PathLike, fspath
from typing import Any, NamedTuple, TextIO

lazy import pandas as pd

from pyela._io.compressed_files import (
    FileContent,
    is_compressed,
    read_file_content,
    strip_compression_suffix,
)
lazy from pyela._io.delimited_text import split_text_table
lazy from pyela._io.number_parsing import convert_numeric_columns
lazy from pyela._io.parquet_tables import read_parquet_table
lazy from pyela._io.table_layout import may_have_padding
lazy from pyela._io.workbooks import read_workbook_cells

type FilePath = str | PathLike[str]
# `NamedTuple` evaluates annotations, which would import pandas; an alias is evaluated on demand.
type DataFrame = pd.DataFrame

MAX_FILE_BYTES = 4 * 2**30
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_PARQUET_SUFFIXES = (".parquet", ".pq")
# Text that a spreadsheet would evaluate. Leading apostrophes match, so escaping is reversible.
_FORMULA_PATTERN = r"['\s]*[=+\-@]"


class ParsedTable(NamedTuple):
    """What ``read_table`` returns as ``frame``, and its ``cells`` before numbers are converted.

    Only ``cells`` tells an empty cell from "NaN". For a Parquet file, the two are the same.
    """

    frame: DataFrame
    cells: DataFrame


def read_table(
    path: FilePath,
    *,
    text: Collection[str] = (),
    is_missing: Callable[[str, str], bool] | None = None,
) -> pd.DataFrame:
    """Read a table from a text file, an Excel workbook or a Parquet file.

    Text is UTF-8, UTF-16 or Windows-1252, with commas, semicolons, tabs, vertical bars or spaces
    between cells. Decimal commas, empty rows and columns, and title rows above the header are
    accepted. A column becomes numeric if all its cells are numbers or missing. It stays text if a
    cell has leading zeros or is an integer of over 18 digits, as ids and bit strings are. The
    columns of a Parquet file keep their types.

    Parameters
    ----------
    path : str or path
        A file of at most 4 GiB, uncompressed. The suffix ``.xlsx``, ``.xlsm``, ``.parquet`` or
        ``.pq`` selects the format, and any other means text. A last suffix ``.gz``, ``.bz2``,
        ``.xz``, ``.zst`` or ``.zip`` selects decompression.
    text : collection of str, default ()
        Names of columns that stay text, in any letter case.
    is_missing : callable, optional
        ``is_missing(column_name, cell)`` selects further cells to read as NaN in a numeric column.

    Returns
    -------
    DataFrame
        The table. Its index, named "line", holds each row's line number in the file.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous. The message names the line and the value.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("table.csv").write_text("id;value\\n007;0,5\\n008;1,25\\n")
    >>> read_table("table.csv").to_dict("list")
    {'id': ['007', '008'], 'value': [0.5, 1.25]}
    """
    return parse_table(read_table_content(path), path, text=text, is_missing=is_missing).frame


def read_table_content(path: FilePath) -> FileContent:
    """Return the decompressed content of ``path``, of at most ``MAX_FILE_BYTES``."""
    return read_file_content(path, MAX_FILE_BYTES)


def is_text_format(name: str) -> bool:
    """Return whether a decompressed file of this name is read as text."""
    return not name.lower().endswith(_WORKBOOK_SUFFIXES + _PARQUET_SUFFIXES)


def is_parquet_format(name: str) -> bool:
    """Return whether a decompressed file of this name is read as Parquet."""
    return name.lower().endswith(_PARQUET_SUFFIXES)


def is_plain_text_path(path: FilePath) -> bool:
    """Return whether uncompressed text that is saved at ``path`` can be read back."""
    return not is_compressed(path) and is_text_format(fspath(path))


def has_table_suffix(path: FilePath) -> bool:
    """Return whether ``path``, without any suffix of compression, has a suffix of tables only."""
    name = strip_compression_suffix(path).name
    return name.lower().endswith((".csv", ".tsv")) or not is_text_format(name)


def parse_table(
    content: FileContent,
    path: FilePath,
    *,
    text: Collection[str] = (),
    is_missing: Callable[[str, str], bool] | None = None,
) -> ParsedTable:
    """Parse a file's ``content`` as ``read_table`` does; error messages name ``path``."""
    text_columns = {name.lower() for name in text}
    with add_path_to_errors(path):
        if is_parquet_format(content.name):
            frame = read_parquet_table(content.data, MAX_FILE_BYTES, text_columns)
            return ParsedTable(frame, frame)
        escaped_cells, delimiter = split_cells(content)
        cells = unescape_table(escaped_cells)
        frame = convert_numeric_columns(cells, delimiter, text_columns, is_missing)
        return ParsedTable(frame, cells)


@contextlib.contextmanager
def add_path_to_errors(path: FilePath) -> Iterator[None]:
    """Start the message of a ``ValueError`` with ``path``."""
    try:
        yield
    except ValueError as error:
        separator = "," if str(error).startswith("line ") else ":"
        raise ValueError(f"{path}{separator} {error}") from None


def split_cells(content: FileContent) -> tuple[pd.DataFrame, str]:
    """Return the text of each cell of a text file or a workbook, and any delimiter."""
    if is_text_format(content.name):
        return split_text_table(content.data)
    return read_workbook_cells(content.data), ""


def unescape_table(cells: pd.DataFrame) -> pd.DataFrame:
    """Apply ``unescape_formula`` to the names and the cells of a table of text."""
    columns = {unescape_formula(name): _unescape_cells(cells[name]) for name in cells.columns}
    if len(columns) < cells.shape[1]:
        raise ValueError("two columns have the same name, but for a leading apostrophe")
    return pd.DataFrame(columns)


def write_table(frame: pd.DataFrame, path: FilePath | TextIO) -> None:
    """Write a DataFrame as CSV, without its index.

    Text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe, which
    ``read_table`` removes.

    Parameters
    ----------
    frame : DataFrame
        The table.
    path : str, path or text stream
        The destination.

    Examples
    --------
    >>> import sys
    >>> write_table(pd.DataFrame({"name": ["=1+1"], "rho": [-0.5]}), sys.stdout)
    name,rho
    '=1+1,-0.5
    """
    escaped = frame.set_axis(range(frame.shape[1]), axis="columns")
    for index, column in escaped.items():
        if column.dtype.kind == "O":
            escaped[index] = _escape_cells(column)
    names = [str(escape_formula(name)) for name in frame.columns]
    escaped.to_csv(path, header=names, index=False, lineterminator="\n")


def escape_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA_PATTERN, cell) else cell


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that ``escape_formula`` adds."""
    return cell[1:] if re.match(f"'{_FORMULA_PATTERN}", cell) else cell


def _escape_cells(cells: pd.Series[Any]) -> pd.Series[Any]:
    """Apply ``escape_formula`` to each cell."""
    if cells.dtype != object and all(escape_formula(x) is x for x in cells.unique().tolist()):
        return cells
    # `Series.map` would convert the integers of [1, None] to floats.
    return pd.Series(list(map(escape_formula, cells.tolist())), cells.index, dtype=object)


def _unescape_cells(cells: pd.Series[str]) -> pd.Series[str]:
    """Apply ``unescape_formula`` to each cell."""
    if not may_have_padding(cells):
        return cells
    return cells.mask(cells.str.match(f"'{_FORMULA_PATTERN}"), cells.str[1:])
