"""Parses the ``measures`` of a ``[[features]]`` table, and serialises them for ``study.json``."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyela._validation.fields import ensure_list, find_value, prefix_errors
from pyela.landscape import Sampling
from pyela.landscape.measures import ALL_MEASURES, list_builtin_names, validate_measures
from pyela.study.design.function_loader import get_wrapped_function
from pyela.study.specification.function_tables import parse_function_table
from pyela.study.specification.source_hash import hash_source

# A built-in name, or the `label` and the source hash `code` of a custom measure.
type StoredMeasure = str | dict[str, str]


def parse_measures(value: object, base_directory: Path) -> list[Any] | None:
    """An item is one that a sampling accepts, or a table with ``function`` and ``label``."""
    if value is None:
        return None
    return [_parse_item(item, base_directory) for item in ensure_list("measures", value)]


def serialise_measures(sampling: Sampling) -> list[StoredMeasure] | None:
    """Return the measures in a canonical order, or None if they are the default."""
    names = list_builtin_names(vars(sampling)["measures"] or [ALL_MEASURES])
    custom = [
        {"label": name, "code": hash_source(function)}
        for name, function in sorted(sampling.custom_measures.items())
    ]
    if names is None:
        return [ALL_MEASURES, *custom] if custom else None
    return [*sorted({name.lower() for name in names}), *custom]


def restore_measures(stored: list[StoredMeasure] | None) -> list[Any] | None:
    """Return measures that give the stored walk and columns; a custom one is NaN everywhere."""
    return stored and [
        item if isinstance(item, str) else {item["label"]: _return_nan} for item in stored
    ]


def get_measure_hashes(table: Mapping[str, Any]) -> dict[str, str]:
    """Return the source hash of each custom measure of a stored sampling, by name."""
    items = table.get("measures", ())
    return {item["label"]: item["code"] for item in items if not isinstance(item, str)}


def _parse_item(item: object, base_directory: Path) -> object:
    if not isinstance(item, Mapping):
        return item
    if find_value(item, "function") is None and all(map(callable, item.values())):
        return item  # Functions by name.
    with prefix_errors("measures"):
        label, function, _ = parse_function_table(item, base_directory)
        # A `NamedFunction` accepts any arguments, so the signature is checked without it.
        validate_measures("measures", {label: get_wrapped_function(function)})
    return {label: function}


def _return_nan(objectives: object, neighbour_objectives: object) -> float:
    return math.nan
