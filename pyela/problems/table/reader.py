"""Reading and validation of a table's columns."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela._core import InputError
from pyela._io.label_variants import normalise_label
lazy from pyela.problems.table.file_reading import TableFile

type TableSource = pd.DataFrame | str | os.PathLike[str]
type Columns = str | Iterable[Hashable]


class EncodedColumn(NamedTuple):
    """A column as its sorted distinct ``values``, and each row's index among them."""

    codes: NDArray[np.integer]
    values: list[Any]

    def flag_empty_cells(self) -> NDArray[np.bool_] | None:
        """Return whether each cell is empty, or None if none is."""
        return np.asarray(self.codes == len(self.values) - 1) if self.values[-1] is None else None


class TableReader:
    """A DataFrame or a file, with error messages that name the file and the row.

    ``frame`` is the table. For a file, its index holds the line numbers, and ``path`` and
    ``file`` are set.
    """

    def __init__(self, data: TableSource) -> None:
        self.path: str | None = None
        self.file: TableFile | None = None
        if isinstance(data, pd.DataFrame):
            self.frame = _move_index_to_columns(data)
        elif isinstance(data, str | os.PathLike):
            self.path = os.fspath(data)
            try:
                self.file = TableFile(data)
            except OSError as error:
                raise self.make_error(str(error.strerror)) from None
            except ValueError as error:
                raise InputError(str(error)) from None
            self.frame = self.file.frame
        else:
            raise InputError(f"expected a DataFrame or a CSV file, got {type(data).__name__}")
        if self.frame.empty:
            raise self.make_error("has no rows")
        if self.frame.columns.nlevels == 2 and ("number", "") in self.frame.columns:
            # Optuna's export with `multi_index=True`.
            names = [
                "_".join(str(part) for part in name if part != "") for name in self.frame.columns
            ]
            self.frame = self.frame.set_axis(names, axis="columns")
        if self.frame.columns.has_duplicates:
            name = self.frame.columns[self.frame.columns.duplicated()][0]
            raise self.make_error(f"two columns are named {name!r}")
        # pandas cannot factorise the big-endian columns of FITS and HDF5 files.
        native_dtypes = {
            name: dtype.newbyteorder()
            for name, dtype in self.frame.dtypes.items()
            if isinstance(dtype, np.dtype) and not dtype.isnative
        }
        if native_dtypes:
            self.frame = self.frame.astype(native_dtypes)

    def format_rows(self, *rows: int) -> str:
        """Return the labels of the rows at these positions, as in "row 5" or "lines 3 and 6"."""
        noun = "row" if self.path is None else "line"
        labels = " and ".join(str(self.frame.index[row]) for row in rows)
        return f"{noun}{'s' * (len(rows) > 1)} {labels}"

    def make_error(self, message: str, *rows: int) -> InputError:
        """Return an error that names the table, and the rows at these positions."""
        source = "table" if self.path is None else self.path
        location = f"{source}, {self.format_rows(*rows)}" if rows else source
        return InputError(f"{location}: {message}")

    def resolve_columns(self, names: Columns) -> list[Hashable]:
        """Return the columns with these names.

        Case, spacing, a leading # and a final + or - are ignored if that is unambiguous.
        """
        columns_by_key = defaultdict(list)
        for column in self.frame:
            columns_by_key[_normalise_name(column)].append(column)
        columns: list[Hashable] = []
        for name in [names] if isinstance(names, str) or not isinstance(names, Iterable) else names:
            if isinstance(name, bool):
                raise self.make_error(f"maximise and minimise take columns' names, got {name}")
            key = _normalise_name(name)
            matches = columns_by_key[key] or columns_by_key[f"{key}+"] + columns_by_key[f"{key}-"]
            if name not in matches and len(matches) != 1:
                raise self.make_error(f"no column {name!r} among {list(self.frame)}")
            columns.append(name if name in matches else matches[0])
        return columns

    def encode_column(
        self, name: Hashable, is_selected: NDArray[np.bool_] | None = None
    ) -> EncodedColumn:
        """Return the column ``name``. An empty cell has the value None, which comes last.

        With ``is_selected``, the other rows have no effect on the values or on their type.
        """
        column = self.frame[name]
        if is_selected is not None:
            column = self.file.parse_rows(name, is_selected) if self.file else column[is_selected]
        try:
            codes, index = pd.factorize(column, sort=True)
        except TypeError as error:
            raise self.make_error(f"column {name!r} cannot be a variable: {error}") from None
        values = index.tolist()
        if codes.min() < 0:
            codes[codes < 0] = len(values)
            values.append(None)
        return EncodedColumn(codes, values)


def _move_index_to_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Make columns of an index of several named levels, as ``groupby`` returns it."""
    index = frame.index
    if index.nlevels == 1 or None in index.names:
        return frame
    names = [name for name in index.names if name not in frame.columns]
    return frame.reset_index(names).set_axis(index.to_flat_index()) if names else frame


def _normalise_name(name: Hashable) -> str:
    # NumPy and gnuplot write the header as a comment.
    return " ".join(normalise_label(name).removeprefix("#").split())
