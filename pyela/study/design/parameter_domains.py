"""The set of values that one parameter of a design can take.

A grid uses ``list_levels``. A Latin hypercube uses ``select_value``, which maps a ``position`` in
[0, 1) to a value in the open interval (``lower``, ``upper``), or to None if there is none.
``to_json`` returns the domain's entry in the stored specification.
"""

from dataclasses import dataclass
from typing import Any

from pyela._core import InputError
from pyela.study.design.instance_sources import ParameterValue

type Domain = DiscreteDomain | RangeDomain


@dataclass(frozen=True)
class DiscreteDomain:
    """A list of values, sorted so that their order in the specification does not matter."""

    values: tuple[ParameterValue, ...]

    def list_levels(self) -> tuple[ParameterValue, ...]:
        return self.values

    def select_value(self, position: float, lower: float, upper: float) -> ParameterValue | None:
        valid_values = [value for value in self.values if is_between(value, lower, upper)]
        return valid_values[int(position * len(valid_values))] if valid_values else None

    def to_json(self) -> Any:
        return self.values[0] if len(self.values) == 1 else list(self.values)


@dataclass(frozen=True)
class RangeDomain:
    """All integers (if the ends are ``int``) or all reals from ``low`` to ``high``, inclusive."""

    low: float
    high: float

    def list_levels(self) -> range:
        if not (isinstance(self.low, int) and isinstance(self.high, int)):
            raise InputError('a grid needs a list of values here; or set design = "latin"')
        return range(self.low, self.high + 1)

    def select_value(self, position: float, lower: float, upper: float) -> ParameterValue | None:
        if isinstance(self.low, int):
            low, high = max(self.low, lower + 1), min(self.high, upper - 1)
            value: float = low + int(position * (high - low + 1))
        else:
            low, high = max(self.low, lower), min(self.high, upper)
            value = high - position * (high - low)
        return value if low <= high and lower < value < upper else None

    def to_json(self) -> Any:
        return {"low": self.low, "high": self.high}


def is_between(value: ParameterValue, lower: float, upper: float) -> bool:
    """Return whether ``lower < value < upper``; a string has no limits."""
    return isinstance(value, str) or lower < value < upper


def serialise_for_seed(domain: Domain) -> Any:
    """Return what is hashed into a hypercube's seed: a mix of int and float counts as float."""
    values = domain.to_json()
    has_float = isinstance(values, list) and any(type(value) is float for value in values)
    return list(map(float, values)) if has_float else values
