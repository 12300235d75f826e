"""The values of one variable of ``Integers``: their validation, dtype and description."""

import itertools
import operator
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from collections.abc import Set as AbstractSet
from numbers import Real
from typing import Any, cast
lazy from decimal import Decimal

import numpy as np

from pyela._core import MAX_VALUE_COUNT, InputError
from pyela._validation.arguments import validate_integer

# A variable's number of values, or the values themselves.
type Variable = int | Iterable[Hashable]
type Values = range | tuple[Any, ...]


def parse_variable(label: int | str, variable: Variable) -> Values:
    """Return the values of the variable whose index or name is ``label``."""
    name = f"variable {label!r}"
    if isinstance(variable, str | bytes | AbstractSet):
        # A set's order differs between processes, which would change seeded results.
        raise InputError(f"{name} must be a size, a range or a list, got {variable!r}")
    if not isinstance(variable, Iterable) or not np.iterable(variable):
        return range(validate_integer(f"the size of {name}", variable, 1, MAX_VALUE_COUNT))
    if isinstance(variable, tuple) and len(variable) == 2 and all(map(_is_integer, variable)):
        first, second = cast("tuple[float, float]", variable)
        low, high = sorted([int(first), int(second)])
        raise InputError(
            f"{name} is ambiguous: ({first}, {second}) may be bounds or two values; write "
            f"range({low}, {high + 1}) for all integers from {low} to {high}, "
            f"or the list [{first}, {second}] for these two"
        )
    # A range is encoded with int64 arithmetic, which must not overflow.
    if isinstance(variable, range) and all(
        abs(x) < 2**61 for x in (variable.start, variable.stop, variable.step)
    ):
        values: Values = variable
    else:
        values = tuple(
            value.item() if isinstance(value, np.number | np.bool_) else value
            for value in itertools.islice(variable, MAX_VALUE_COUNT + 1)
        )
        try:
            duplicates = [value for value, count in Counter(values).items() if count > 1]
        except TypeError as error:
            raise InputError(f"the values of {name} must be hashable: {error}") from None
        if duplicates:
            raise InputError(f"{name} has the value {duplicates[0]!r} twice")
    if not 1 <= len(values) <= MAX_VALUE_COUNT:
        raise InputError(f"{name} must have between 1 and {MAX_VALUE_COUNT} values")
    return values


def _is_integer(value: object) -> bool:
    """Return whether ``value`` is a number without a fractional part, such as 3 or 1e3."""
    if isinstance(value, float | np.floating):
        return float(value).is_integer()
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def infer_dtype(values: Values) -> type:
    """Return the dtype that stores ``values`` unchanged: int64, float64, bool or object."""
    if isinstance(values, range):
        return np.int64
    types = set(map(type, values))
    if types == {int} and max(map(abs, values)) < 2**63:
        return np.int64
    return np.float64 if types == {float} else np.bool_ if types == {bool} else object


def has_order(values: Values, *, must_be_sorted: bool) -> bool:
    """Return whether ``values`` are numbers, and if ``must_be_sorted``, ascend or descend."""
    if isinstance(values, range):
        return True
    types = set(map(type, values))
    if bool in types or not all(issubclass(each, Real | Decimal) for each in types):
        return False
    return not must_be_sorted or any(
        all(itertools.starmap(compare, itertools.pairwise(values)))
        for compare in (operator.lt, operator.gt)
    )


def describe_values(values: Values) -> dict[str, int] | list[str]:
    """Describe ``values`` for JSON. A range and the list of its integers are described alike."""
    if infer_dtype(values) is np.int64:
        first, step = values[0], values[1] - values[0] if len(values) > 1 else 1
        if isinstance(values, range) or all(b - a == step for a, b in itertools.pairwise(values)):
            return {"first": first, "step": step, "count": len(values)}
    return [_describe_value(value) for value in values]


def _describe_value(value: object) -> str:
    """Return ``repr(value)`` without what differs between processes: addresses and set order."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_describe_value, value))})"
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(_describe_value, value)))}}}"
    text = repr(value)
    return text if isinstance(value, str | bytes) else re.sub(r" at 0x[0-9a-fA-F]+", "", text)
