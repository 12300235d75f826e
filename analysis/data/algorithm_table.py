"""The base name and the parameters of each algorithm of a table of runs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from pyela.analysis.data.column_validation import format_names

_LABEL_PATTERN = re.compile(r"([^(]+?) ?\((\w+ *=.*)\)", re.S)
# A comma that precedes the next "name=".
_SEPARATOR_PATTERN = re.compile(r", *(?=\w+ *=)")


def build_configurations(labels: Sequence[str], table: pd.DataFrame | None) -> pd.DataFrame:
    """Return, by label, the column "name" and a column per parameter.

    They come from ``table``, which has the labels in its column "algorithm", or else from the
    labels themselves.
    """
    if table is None:
        rows = [_parse_label(label) for label in labels]
        return pd.DataFrame(rows or {"name": []}, pd.Index(labels, name="algorithm"), dtype=object)
    if not isinstance(table, pd.DataFrame) or not {"algorithm", "name"} <= set(table.columns):
        raise ValueError("algorithms must be a DataFrame with the columns 'algorithm' and 'name'")
    table = table.astype({"algorithm": str}).set_index("algorithm")
    if len(duplicates := table.index[table.index.duplicated()]):
        raise ValueError(f"algorithms has several rows for {format_names(duplicates)}")
    if missing := [label for label in labels if label not in table.index]:
        raise ValueError(f"algorithms has no row for {format_names(missing)}")
    return table.loc[list(labels)]


def _parse_label(label: str) -> dict[str, Any]:
    """Return the base name and the parameters.

    >>> _parse_label("ibea(kappa=0.1, indicator=epsilon)")
    {'name': 'ibea', 'kappa': 0.1, 'indicator': 'epsilon'}
    """
    if not (match := _LABEL_PATTERN.fullmatch(label)):
        return {"name": label}
    items = (item.partition("=") for item in _SEPARATOR_PATTERN.split(match[2]))
    parameters = {key.strip(): _parse_value(value.strip()) for key, _, value in items}
    if "name" in parameters:
        parameters["parameter_name"] = parameters.pop("name")
    return {"name": match[1]} | parameters


def _parse_value(text: str) -> float | str:
    for number_type in int, float:
        with suppress(ValueError):
            return number_type(text)
    return text.strip("'\"")
