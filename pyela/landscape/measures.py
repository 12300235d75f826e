"""Validates a sampling's ``measures``: names of built-in features, and Python functions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pyela._core import InputError
from pyela._validation.arrays import Floats
lazy from pyela._validation.signatures import validate_signature
lazy from pyela.problems.worker_calls import get_function_name

type MeasureFunction = Callable[[Floats, Floats], object]
type MeasureLike = str | MeasureFunction | Mapping[str, MeasureFunction] | CustomMeasure
type Measures = MeasureLike | Sequence[MeasureLike]

# Selects the features that a sampling computes by default.
ALL_MEASURES = "all"


@dataclass(frozen=True, repr=False)
class CustomMeasure:
    """A Python measure, and the name that its columns start with."""

    name: str
    function: MeasureFunction = field(hash=False)  # A callable object need not be hashable.

    def __repr__(self) -> str:
        return repr({self.name: self.function})


def validate_measures(name: str, value: object) -> tuple[str | CustomMeasure, ...]:
    """Return one or several ``MeasureLike`` values as a non-empty tuple."""
    measures: list[str | CustomMeasure] = []
    for item in _list_items(value):
        if isinstance(item, str | CustomMeasure):
            measures.append(str(item) if isinstance(item, str) else item)
        elif isinstance(item, Mapping):
            measures += [_build_custom_measure(*entry) for entry in item.items()]
        elif callable(item):
            measures.append(_build_custom_measure(get_function_name(item), item))
        else:
            measures.clear()
            break
    if not measures:
        raise InputError(f"{name} must be a name, a function or a list of them, got {value!r}")
    custom_names = [each.name for each in measures if isinstance(each, CustomMeasure)]
    for custom_name in custom_names:
        if custom_names.count(custom_name) > 1:
            raise InputError(
                f"two custom measures are named {custom_name!r}; name them with a dict, as in "
                f"{name}=[{{'first': f, 'second': g}}]"
            )
    return tuple(measures)


def list_builtin_names(measures: Iterable[object]) -> list[str] | None:
    """Return the names among validated ``measures``, or None if they select the default."""
    names = [each for each in measures if isinstance(each, str)]
    return None if {name.lower() for name in names} == {ALL_MEASURES} else names


def _list_items(value: object) -> list[object]:
    """Return the items of a collection of measures, or else ``value`` as the only item."""
    if isinstance(value, np.ndarray):  # One without axes is an Iterable that cannot be iterated.
        value = value.tolist()
    if isinstance(value, str | Mapping) or callable(value) or not isinstance(value, Iterable):
        return [value]
    return list(value)


def _build_custom_measure(name: object, function: object) -> CustomMeasure:
    if not isinstance(name, str) or not name.isidentifier() or name == "lambda":
        raise InputError(
            f"the name of a custom measure must be an identifier, got {name!r}; name it with a "
            "dict, as in measures=[{'spread': function}]"
        )
    if not callable(function):
        raise InputError(f"the measure {name!r} must be a function, got {function!r}")
    # A black box is evaluated before the first call, so a wrong signature must fail here.
    validate_signature(function, f"the measure {name!r}", ("objectives", "neighbour_objectives"))
    return CustomMeasure(str(name), function)
