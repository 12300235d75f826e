"""Array type aliases, and reductions that need only numpy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]


def compute_nanmean(values: NDArray[Any], axis: int) -> Floats:
    """Return ``np.nanmean(values, axis)``, without its warning for an all-NaN slice."""
    is_valid = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(is_valid, values, 0).sum(axis) / is_valid.sum(axis))


def compute_best_mask(losses: Floats) -> Mask:
    """Return for each instance and algorithm whether it has the smallest loss, or ties for it."""
    return np.asarray(losses == losses.min(axis=1, keepdims=True))
