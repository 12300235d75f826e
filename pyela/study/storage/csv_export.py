"""Writes a study's tables as CSV files."""

from pathlib import Path
from typing import Protocol

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from pyela._core import InputError
from pyela._io.csv_files import escape_formula
from pyela._io.staging import stage_files
from pyela.study.storage.front_reader import MissingFrontsError

_TABLE_NAMES = (
    "instances",
    "samplings",
    "algorithms",
    "features",
    "notes",
    "runs",
    "fronts",
    "failures",
)


class StudyTables(Protocol):
    """A study, which also has an attribute for each table."""

    def read_fronts(self, *, replay: bool) -> pd.DataFrame: ...


def export_tables(study: StudyTables, directory: Path) -> list[str]:
    """Write the table ``name`` to ``directory/name.csv`` for each table, overwriting no file.

    Return a message for each table that is omitted because the study has not stored it.
    """
    if any(directory.glob("part-*.parquet")):
        raise InputError(
            f"{directory} is a Parquet table, which CSV files would corrupt; use another directory"
        )
    for name in _TABLE_NAMES:
        if (path := directory / f"{name}.csv").exists():
            raise InputError(f"{path} exists already; remove it or use another directory")
    omissions = []
    with stage_files(directory) as staging_directory:
        for name in _TABLE_NAMES:
            try:
                table = (
                    study.read_fronts(replay=False) if name == "fronts" else getattr(study, name)
                )
            except MissingFrontsError as error:
                omissions.append(f"{name}.csv is omitted: {error}")
                continue
            _write_csv(table, staging_directory / f"{name}.csv")
    return omissions


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write the values that ``write_table`` would, with Arrow, which formats numbers far faster."""
    columns = [_convert_column(column) for _, column in table.items()]
    names = [escape_formula(name) for name in table.columns]
    # Writing through a Python file lets Ctrl-C through.
    with path.open("wb") as file:
        pyarrow.csv.write_csv(pa.table(columns, names), file)


def _convert_column(column: pd.Series) -> pa.Array:
    """Return the numbers of a numeric ``column``, and otherwise its cells as escaped text."""
    if column.dtype.kind in "iuf":
        return pa.array(column)
    return pa.array(column.map(lambda cell: str(escape_formula(cell)), na_action="ignore"))
