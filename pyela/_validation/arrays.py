"""Conversion of arrays, lists and DataFrames to numpy arrays, without silently changing a value.

An *inexact integer* is one that no float64 equals, such as 2**53 + 1. ``name`` is what an error
message calls the argument.
"""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd

from pyela._core import InputError

type Floats = NDArray[np.float64]
# pandas' class cannot be subscripted at run time, which `inspect.signature` would do.
type Series = pd.Series[Any]

MAX_EXACT_INTEGER = 2**53
INEXACT_INTEGER_MESSAGE = (
    "an integer beyond 2^53, which a float would round "
    "(subtract an offset, or convert it to float to accept the rounding)"
)
_FLOAT64 = np.dtype(np.float64)


def to_numeric_array(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return an array of real numbers in their original dtype, which may be ``object``."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have rows of equal length") from None
    reject_masked_entries(values, name)
    if array.dtype.kind == "O":
        if array.ndim == 0 and hasattr(values, "objectives"):
            raise InputError(
                f"{name} must be an array; pass the result's .objectives or .solutions"
            )
        if array.ndim == 0 and not _is_real_number(values):
            raise InputError(f"{name} must be an array or a list, got {type(values).__name__}")
        is_number = np.asarray(np.frompyfunc(_is_real_number, 1, 1)(array), dtype=bool)
        _reject_entries(~is_number, name, "is missing or not a number")
    elif array.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold real numbers, got dtype {array.dtype}")
    return array


def to_float_array(values: ArrayLike, name: str) -> Floats:
    """Return a C-contiguous float64 array, which may be ``values``. Reject inexact integers."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.carray:
        return values
    array = to_numeric_array(values, name)
    reject_inexact_integers(find_inexact_integers(values, array), name)
    return round_to_float64(array, name)


def to_object_array(values: Any) -> NDArray[np.object_]:
    """Return an object array in which each entry keeps its type."""
    # Without `astype`, a DataFrame converts its columns to a common dtype.
    return np.asarray(values.astype(object) if hasattr(values, "iloc") else values, dtype=object)


def round_to_float64(array: NDArray[Any], name: str) -> Floats:
    """Return a numeric array as C-contiguous, aligned float64, rounding inexact integers."""
    try:
        with np.errstate(over="raise"):
            floats = np.asarray(array, dtype=np.float64, order="C")
    except OverflowError, FloatingPointError:
        raise InputError(f"{name} holds a number that is too large for a float") from None
    return floats if floats.flags.aligned else floats.copy()


def find_inexact_integers(values: object, array: NDArray[Any]) -> NDArray[np.bool_]:
    """Return a mask of the inexact integers in ``values``. ``array`` is ``np.asarray(values)``.

    ``array`` alone is not enough: numpy has already rounded integers that were mixed with floats.
    """
    mask = np.zeros(array.shape, dtype=bool)
    if array.dtype.kind == "b" or (array is values and array.dtype.kind == "f"):
        return mask
    if array.dtype.kind == "O":
        candidates = ~mask
    else:
        limit = np.float64(MAX_EXACT_INTEGER)
        candidates = (array >= limit) | (array <= -limit)
    if candidates.any():
        originals = to_object_array(values)[candidates]
        mask[candidates] = [is_inexact_integer(value) for value in originals]
    return mask


def is_inexact_integer(value: Any) -> bool:
    """Return whether ``value`` is an integer, of any non-float type, that no float64 equals."""
    if isinstance(value, np.ndarray):  # An entry of an object array can be a 0-d array.
        value = value[()]
    if isinstance(value, float | np.floating) or not _is_real_number(value):
        return False
    try:
        rounded = float(value)
    except OverflowError:
        return True
    if not MAX_EXACT_INTEGER <= abs(rounded) < math.inf:
        return False
    return bool(int(value) == value and int(value) != int(rounded))


def reject_inexact_integers(mask: NDArray[np.bool_], name: str) -> None:
    """Raise for the first true entry of a ``mask`` from ``find_inexact_integers``."""
    _reject_entries(mask, name, f"is {INEXACT_INTEGER_MESSAGE}")


def reject_masked_entries(values: object, name: str) -> None:
    """Raise for the first masked entry, since ``np.asarray`` would drop the mask."""
    if type(values) is not np.ndarray and isinstance(values, np.ndarray):
        _reject_entries(np.ma.getmaskarray(values), name, "is masked")


def get_labels(values: object) -> list[Any] | None:
    """Return the columns of a DataFrame or the index of a Series, and None for other types."""
    axes = getattr(values, "axes", None)
    return None if axes is None else list(axes[-1])


def reorder_by_labels(labels: list[Any] | None, values: Any) -> Any:
    """Return ``values[labels]`` if it has those labels in another order, else ``values`` itself."""
    if labels is None:
        return values
    current_labels = get_labels(values)
    if current_labels is None or current_labels == labels or set(current_labels) != set(labels):
        return values
    return values[labels]


def _is_real_number(value: object) -> bool:
    if isinstance(value, numbers.Complex):
        return isinstance(value, numbers.Real)
    return isinstance(value, numbers.Number | np.bool_)  # Decimal is a Number, but not Complex.


def _reject_entries(is_invalid: NDArray[Any], name: str, reason: str) -> None:
    if is_invalid.any():
        index = np.argwhere(np.atleast_2d(is_invalid))[0].tolist()
        location = f"row {index[0]}, column {index[1]}" if len(index) == 2 else f"entry {index}"
        raise InputError(f"{name}: {location} {reason}")
