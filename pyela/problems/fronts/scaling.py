"""Scaling of objectives that removes their units and directions."""

from collections.abc import Sequence

import numpy as np

from pyela._validation.arrays import Floats


def normalise_objectives(points: Floats, maximise: Sequence[bool]) -> Floats:
    """Map each column of non-empty ``points`` linearly to [0, 1], from worst to best.

    A constant column becomes 1.
    """
    # Dividing by a power of two is exact, and keeps the differences below from overflowing.
    _, exponents = np.frexp(np.abs(points).max(axis=0))
    values = np.ldexp(points * np.where(maximise, 1.0, -1.0), -exponents)
    worst, ranges = values.min(axis=0), np.ptp(values, axis=0)
    return np.asarray(np.divide(values - worst, ranges, out=np.ones_like(values), where=ranges > 0))
