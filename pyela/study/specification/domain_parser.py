"""Parses the values of one instance parameter: a scalar, a list or a ``{low, high}`` range."""

import math
from collections.abc import Mapping
from typing import Any

from pyela._core import InputError
from pyela._validation.arguments import validate_float, validate_integer
from pyela._validation.fields import (
    ensure_list,
    get_required,
    prefix_errors,
    validate_string,
    validate_table,
)
from pyela.study.design.parameter_domains import DiscreteDomain, Domain, RangeDomain


def parse_domain(name: str, raw_value: object, value_type: type | None) -> Domain:
    """Return the domain of the parameter ``name``. If ``value_type`` is None, it is inferred."""
    if not isinstance(raw_value, Mapping):
        values = ensure_list(name, raw_value)
        common_type = value_type or _infer_type(values)
        # With an inferred type, the integers of a list such as [1, 2, 0.5] stay integers.
        levels = {
            _cast_value(name, value, value_type or (int if type(value) is int else common_type))
            for value in values
        }
        return DiscreteDomain(tuple(sorted(levels)))
    with prefix_errors(name):
        entries = validate_table(raw_value, ["low", "high"])
        ends = [get_required(entries, "low"), get_required(entries, "high")]
        end_type = int if (value_type or _infer_type(ends)) is int else float
        low, high = _cast_value("low", ends[0], end_type), _cast_value("high", ends[1], end_type)
        if low > high:
            raise InputError(f"low is {low}, which is above high, {high}")
    return RangeDomain(low, high)


def _infer_type(values: list[Any]) -> type:
    for candidate in (str, bool, int):
        if all(type(value) is candidate for value in values):
            return candidate
    return float


def _cast_value(name: str, value: Any, value_type: type) -> Any:
    if value_type is int:
        return validate_integer(name, value, minimum=-(2**63))
    if value_type is float:
        if not math.isfinite(number := validate_float(name, value)):
            raise InputError(f"{name} must be finite, got {number}")
        return number + 0.0  # Converts -0.0 to 0.0, so that both give the same instance id.
    return validate_string(name, value) if value_type is str else value
