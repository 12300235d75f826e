"""Reading of a table's file."""

import os
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyela._core import InputError
from pyela._io import csv_files
from pyela._io.compressed_files import FileContent
from pyela._io.log_lines import ColumnIndices, LogLines, find_log_lines
from pyela._io.number_parsing import convert_numeric_columns
from pyela._io.table_layout import build_named_table
from pyela.problems.table.log_columns import find_log_columns


class TableFile:
    """The table in the file ``path``, which is read once.

    Attributes
    ----------
    frame : DataFrame
        The table. Its index holds the line numbers.
    notes : tuple of str
        A sentence on a log's incomplete last line, if it has one.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._delimiter = path, ""
        self._cells: pd.DataFrame | None = None  # A Parquet file has no text.
        self._separators: set[str] = set()
        self.notes: tuple[str, ...] = ()
        content = csv_files.read_table_content(path)
        if csv_files.is_parquet_format(content.name):
            frame = _convert_booleans(csv_files.parse_table(content, path).frame)
        else:
            with csv_files.add_path_to_errors(path):
                lines = _find_irregular_log(content)
                log_table = self._split_log(lines) if lines else None
                cells, self._delimiter = log_table or csv_files.split_cells(content)
                self._cells = csv_files.unescape_table(cells)
            frame = self._convert_cells(self._cells)
        # pandas and R write row labels in an unnamed first column.
        self.frame = frame.drop(columns="", errors="ignore")

    def get_cells(self, name: Hashable) -> pd.Series[Any]:
        """Return the cells of the column ``name`` as they are stored, with all their digits."""
        return (self.frame if self._cells is None else self._cells)[name]

    def parse_numbers(
        self, name: Hashable, is_missing: Callable[[str], bool]
    ) -> pd.Series[Any] | None:
        """Return the column ``name`` as numbers, or None unless ``is_missing`` for all other cells.

        The numbers are read as in a column without such cells, so they may have decimal commas.
        """
        if self._cells is None:
            return None
        numbers = self._convert_cells(self._cells[[name]], lambda _, cell: is_missing(cell))[name]
        return None if numbers.dtype.kind == "O" else numbers

    def parse_rows(self, name: Hashable, is_selected: NDArray[np.bool_]) -> pd.Series[Any]:
        """Return the column ``name`` as a file with only the selected rows would give it."""
        if self._cells is None:
            return self.frame[name][is_selected]
        return self._convert_cells(self._cells[[name]][is_selected])[name]

    def _convert_cells(
        self, cells: pd.DataFrame, is_missing: Callable[[str, str], bool] | None = None
    ) -> pd.DataFrame:
        try:
            with csv_files.add_path_to_errors(self._path):
                frame = convert_numeric_columns(
                    cells,
                    self._delimiter,
                    set(),
                    is_missing,
                    # In a variable, "None" can be a category, as in max_depth=None.
                    keep_missing_tokens=is_missing is None,
                    file_separators=self._separators,
                )
        except ValueError as error:
            raise InputError(str(error)) from None
        return _convert_booleans(frame)

    def _split_log(self, lines: LogLines) -> tuple[pd.DataFrame, str] | None:
        """Return the cells of a log's complete rows, and its delimiter; None if it lacks a column.

        Unlike another table, a log can have short typed rows and a truncated last line.
        """
        header = lines.header
        if len(indices := [header.index(name) for name in find_log_columns(header)]) < 4:
            return None
        # The variables and outputs precede the status, unless the columns have been reordered.
        last_value = (indices[0] or len(header)) - 1
        rows = dict(
            lines.iter_complete_rows(
                ColumnIndices(indices[0], indices[-1], last_value, max(*indices, last_value)),
                requires_signatures=True,
                expects_typed_rows=False,
            )
        )
        if lines.truncated_line is not None:
            self.notes = (f"Line {lines.truncated_line} of the log is incomplete, and is ignored.",)
        body = pd.DataFrame(list(rows.values()), index=list(rows), dtype=str)
        body = body.reindex(columns=range(len(header)), fill_value="").fillna("")
        return build_named_table(body, (lines.header_line, header)), lines.delimiter


def _find_irregular_log(content: FileContent) -> LogLines | None:
    """Return the lines of a log, unless all its rows end in a signature and a newline.

    Those rows are complete, and the reader of other tables is several times faster.
    """
    data, endings = content.data, (b")\n", b")\r\n")
    if data.endswith(endings) and sum(map(data.count, endings)) == data.count(b"\n") - 1:
        return None
    return find_log_lines(data) if csv_files.is_text_format(content.name) else None


def _convert_booleans(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert, in place, each column that holds only "true" and "false", in any letter case."""
    for name in frame.select_dtypes(["str", object, "category"]).columns:
        # The first cell excludes most columns.
        if isinstance(cell := frame[name].iloc[0], str) and cell.lower() in ("true", "false"):
            lowercase = frame[name].str.lower()
            if lowercase.isin(["true", "false"]).all():
                frame[name] = lowercase == "true"
    return frame
