"""Recognition and validation of the columns of input tables.

``rename_known_columns`` is the first step for every table. It stores the table's file name or
argument name in ``table.attrs["source"]``, which the other functions quote in error messages.
"""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyela._io.label_variants import find_label_variants
from pyela._io.number_parsing import MISSING_TOKENS, is_numeric_text
from pyela._io.table_layout import SUMMARY_LABELS
from pyela.analysis.data.arrays import Floats, Indices

# The accepted names of each key column, by priority. R writes row names under an empty name.
KEY_COLUMN_ALIASES = frozendict(
    instance=("instance", "instance_id", "instance_name", "id", "name", "file", ""),
    algorithm=("algorithm", "algorithm_name", "algo", "solver"),
    run=("run", "repetition", "rep", "repeat", "trial", "seed"),
    evaluations=("evaluations", "evals"),
    checkpoint=("checkpoint",),
    budget=("budget",),
    sampling=("sampling",),
)
# The numbers of variables and objectives, which are known even for a black box.
SIZE_COLUMNS = ("n", "m")
# Generator parameters: the objectives' correlation, the epistasis, and k/n.
PARAMETER_COLUMNS = ("rho", "k", "k_n")
# Columns that are neither features nor results.
METADATA_COLUMNS = ("replicate", "seed", "file", "notes", "id", "name", "", "unnamed:_0", "index")


class NotSupported(ValueError):
    """The data is valid, but lacks what an analysis needs, such as runs or enough instances."""


def to_snake_case(name: object) -> str:
    return "_".join(str(name).lower().split())


def normalise_column_name(name: object) -> str:
    """Return a size, parameter or metadata name in snake case, and any other name unchanged."""
    is_reserved = to_snake_case(name) in SIZE_COLUMNS + PARAMETER_COLUMNS + METADATA_COLUMNS
    return to_snake_case(name) if is_reserved else str(name)


def rename_known_columns(table: pd.DataFrame, source: str, keys: Iterable[str]) -> pd.DataFrame:
    """Return ``table`` with canonical names for the key columns ``keys``, sizes and parameters.

    The result has a column "instance". ``source`` names a table that was not read from a file.
    """
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"{source} must be a DataFrame, got {type(table).__name__}")
    source = table.attrs.get("source", source)
    if table.columns.has_duplicates:
        duplicate = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{source}: two columns are named {duplicate!r}")
    # Reversed, so that the first of two matching columns is used.
    original_names = {to_snake_case(name): name for name in table.columns[::-1]}
    new_names = {
        name: name if normalise_column_name(name) in table else normalise_column_name(name)
        for name in table.columns
    }
    for key in keys:
        if aliases := [alias for alias in KEY_COLUMN_ALIASES[key] if alias in original_names]:
            new_names[original_names[aliases[0]]] = key
    table = table.set_axis(list(new_names.values()), axis="columns")
    if table.columns.has_duplicates:
        duplicate = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{source}: two columns are named {duplicate!r}, ignoring letter case")
    if "instance" not in table and table.index.name in KEY_COLUMN_ALIASES["instance"]:
        table = table.rename_axis("instance").reset_index()
    if "instance" not in table:
        raise ValueError(
            f"{source}: no column is named 'instance'; found {format_names(table.columns)}"
        )
    table.attrs = {"source": source}
    if len(table) and str(last_id := table["instance"].iloc[-1]).lower() in SUMMARY_LABELS:
        raise ValueError(f"{format_location(table, -1)}: remove the summary row {last_id!r}")
    return table


def format_location(table: pd.DataFrame, row_index: int | np.integer[Any]) -> str:
    """Return "FILE, line N" or "TABLE, row LABEL" for an error message."""
    unit = "line" if table.index.name == "line" else "row"
    return f"{table.attrs['source']}, {unit} {table.index[int(row_index)]}"


def format_names(names: Iterable[object], max_count: int = 6) -> str:
    """Return the first ``max_count`` names, quoted and comma-separated."""
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:max_count] + ["…"] * (len(quoted) > max_count)) or "none"


def encode_column(table: pd.DataFrame, name: str) -> tuple[Indices, pd.Index]:
    """Return each row's code, and the distinct values as text, in order of first appearance."""
    codes, values = pd.factorize(table[name])
    if len(codes) and codes.min() < 0:
        raise ValueError(f"{format_location(table, codes.argmin())}: the {name} is missing")
    check_label_variants(table, name)
    return codes, pd.Index([str(value) for value in values], name=name, dtype=str)


def check_label_variants(table: pd.DataFrame, name: str) -> None:
    """Reject a rare variant of a label, such as "Gsemo" among "gsemo", in a table from a file."""
    if table.index.name != "line":
        return
    frequencies = table[name].value_counts()
    labels, counts = frequencies.index.astype(str).tolist(), frequencies.tolist()
    for variant, original in find_label_variants(labels, counts):
        if counts[variant] < counts[0]:
            row_index = (table[name] == frequencies.index[variant]).argmax()
            raise ValueError(
                f"{format_location(table, row_index)}: is the {name} {labels[variant]!r} the same "
                f"as {labels[original]!r}? Make the labels identical or clearly distinct"
            )


def parse_floats(table: pd.DataFrame, name: str) -> Floats:
    """Return a column as floats, or raise a ValueError for its first non-numeric cell."""
    column = table[name]
    if column.dtype.kind not in "biuf":
        cells = column.astype(str)
        is_present = column.notna() & ~cells.str.lower().isin(MISSING_TOKENS)
        column = pd.to_numeric(cells.where(is_present), errors="coerce")
        is_unparsed = is_present & column.isna()
        # One non-numeric cell keeps a file's column as text, so its decimal commas are unparsed
        # too. Report the non-numeric cell first.
        for is_invalid in (is_unparsed & ~is_numeric_text(cells), is_unparsed):
            if is_invalid.any():
                row_index = is_invalid.to_numpy().argmax()
                raise ValueError(
                    f"{format_location(table, row_index)}: {cells.iloc[row_index]!r} in column "
                    f"{name!r} is not a number"
                )
    return column.to_numpy(float, na_value=np.nan)


def is_categorical(column: pd.Series) -> bool:
    """Return whether no cell starts like a number. "5 %" is a malformed number; "2-opt" is not."""
    if column.dtype.kind in "biuf":
        return False
    cells = pd.Series(column.dropna().unique()).astype(str)
    is_numeric = cells.str.match(r"[^\w]{0,3}\d") & ~cells.str.match(r"\d+-[A-Za-z]")
    return len(cells) > 0 and not is_numeric.any()


def validate_names(names: Iterable[str], valid_names: Sequence[str] | pd.Index, kind: str) -> None:
    """Raise "unknown <kind> ..." for the first name that is not valid, with the closest match."""
    for name in names:
        if name not in valid_names:
            closest = difflib.get_close_matches(str(name), list(valid_names), n=1)
            choices = f"the choices are {format_names(valid_names)}"
            hint = f"did you mean {closest[0]!r}?" if closest else choices
            raise ValueError(f"unknown {kind} {name!r}; {hint}")
