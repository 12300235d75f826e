"""Conversion of objective vectors to the engine's form: finite float64 rows, all maximised.

In each function, ``name`` is what an error message calls the argument, and ``m`` is the required
number of objectives, or 0 to accept any.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import validate_float
from pyela._validation.arrays import Floats, get_labels, to_float_array

# One direction for all objectives, or one per objective.
type Maximise = bool | np.bool_ | Sequence[bool] | NDArray[np.bool_]


def to_maximised_points(
    values: ArrayLike, maximise: Maximise, name: str = "points", m: int = 0
) -> Floats:
    """Return a matrix with the minimised columns negated. It may alias ``values``."""
    array = to_point_matrix(values, maximise, name, m)
    return _core.negate_minimised(array, build_minimise_mask(maximise, array.shape[1]), name)


def to_maximised_point(values: ArrayLike, maximise: Maximise, name: str, m: int = 0) -> Floats:
    """Return one vector with the minimised objectives negated."""
    array = to_float_array(values, name)
    if array.ndim != 1 or (m and array.size != m):
        expected = f"{m} values, one" if m else "one value"
        raise InputError(f"{name} must have {expected} per objective, got shape {array.shape}")
    return _core.negate_minimised(
        array[None], build_minimise_mask(maximise, array.size), name
    ).ravel()


def to_point_matrix(values: ArrayLike, maximise: Maximise, name: str, m: int = 0) -> Floats:
    """Return a matrix with a row per point, for a kernel that checks and negates values itself.

    ``maximise`` only gives the number of columns of an empty list.
    """
    array = to_float_array(values, name)
    if array.ndim != 2:
        if array.shape != (0,):
            hint = "; write one point as [[...]]" if array.ndim == 1 else ""
            raise InputError(
                f"{name} must have a row per point and a column per objective, "
                f"got shape {array.shape}{hint}"
            )
        array = array.reshape(0, m or np.size(maximise))
    if m and array.shape[1] != m:
        raise InputError(f"{name} must have {m} objectives (columns), got {array.shape[1]}")
    return array


def validate_time_limit(max_seconds: float) -> float:
    """Return ``max_seconds`` as a positive float, which may be infinite."""
    is_float = type(max_seconds) is float
    limit = max_seconds if is_float else validate_float("max_seconds", max_seconds)
    if not limit > 0:
        raise InputError(f"max_seconds must be positive, got {max_seconds!r}")
    return limit


def build_minimise_mask(maximise: Maximise, m: int) -> int:
    """Return a 64-bit mask whose bit j is set if objective j is minimised."""
    if maximise is True:
        return 0
    if maximise is False:
        return 2**64 - 1
    # Fast path for a list of Python bools, without numpy's overhead.
    if isinstance(maximise, (list, tuple)) and len(maximise) == m <= 64:
        mask = 0
        for j, flag in enumerate(maximise):
            if flag is False:
                mask |= 1 << j
            elif flag is not True:
                break
        else:
            return mask
    if any(isinstance(label, str) for label in get_labels(maximise) or ()):
        raise InputError("maximise is read by position, not by name; list it in the columns' order")
    flags = np.asarray(maximise, dtype=object)
    if flags.ndim > 1 or not all(isinstance(flag, bool | np.bool_) for flag in flags.flat):
        raise InputError(f"maximise must be True, False or one per objective, got {maximise!r}")
    if flags.ndim == 0:
        return build_minimise_mask(bool(flags), m)
    if flags.size != m:
        raise InputError(f"maximise has {flags.size} entries for {m} objectives")
    return sum(1 << j for j, flag in enumerate(flags[:64]) if not flag)
