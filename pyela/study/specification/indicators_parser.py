"""Parses the keys ``indicator`` and ``reference_point`` of the ``[runs]`` table."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyela._core import InputError
from pyela._validation.arguments import validate_float
from pyela._validation.fields import ensure_list, is_list, prefix_errors
from pyela.algorithms.custom_indicators import CustomIndicator, Indicator, validate_indicators
from pyela.study.specification.function_tables import parse_function_table


def parse_indicators(value: object, base_directory: Path) -> list[Indicator]:
    """An item is a name, a function, or a table with ``function``, ``label`` and ``maximise``."""
    items = ensure_list("indicator", value)
    return validate_indicators([_parse_item(item, base_directory) for item in items])


def parse_reference_point(value: object) -> float | tuple[float, ...] | None:
    """Return one value for all objectives, a value per objective, or None for the default."""
    if value is None:
        return None
    items = ensure_list("reference_point", value)
    point = tuple(validate_float("reference_point", item) for item in items)
    if not all(map(math.isfinite, point)):
        raise InputError(f"reference_point must be finite, got {value!r}")
    return point if is_list(value) else point[0]


def _parse_item(item: Any, base_directory: Path) -> Any:
    if not isinstance(item, Mapping):
        return item
    with prefix_errors("indicator"):
        label, function, options = parse_function_table(item, base_directory, "maximise")
        return CustomIndicator(function, label, **options)
