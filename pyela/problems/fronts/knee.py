"""The knee of a front."""

from collections.abc import Sequence

import numpy as np

from pyela._validation.arrays import Floats
from pyela.problems.fronts.scaling import normalise_objectives

# How much a knee's sum of normalised objectives must exceed that of every extreme point.
_MIN_KNEE_GAIN = 0.1
# Scores that differ by less are tied, so that rounding in a change of units does not decide.
_TOLERANCE = 1e-9


def find_knee_index(points: Floats, maximise: Sequence[bool]) -> int:
    """Return the row of non-empty ``points`` that ``Solutions.select_knee`` specifies."""
    values = normalise_objectives(points, maximise)
    sums, minima = values.sum(axis=1), values.min(axis=1)
    extreme_sum = sums[minima <= _TOLERANCE].max(initial=-np.inf)
    has_knee = sums.max() - extreme_sum >= _MIN_KNEE_GAIN - _TOLERANCE
    rows = np.arange(len(points))
    for scores in (sums, minima) if has_knee else (minima, sums):
        rows = rows[scores[rows] >= scores[rows].max() - _TOLERANCE]
    # `lexsort` is stable, and its last key is the primary one.
    return int(rows[np.lexsort(-values[rows].T[::-1])[0]])
