"""The normalised hypervolume of a run's successive fronts."""

from collections.abc import Sequence

import numpy as np

from pyela._validation.arrays import Floats
from pyela.indicators import estimate_hypervolume, hypervolume
from pyela.problems.fronts.scaling import normalise_objectives

# In each objective, after normalisation to [0, 1].
_REFERENCE_VALUE = -0.1
# The limit on the fronts' total work, in boxes of the exact method or values read by the estimate.
_MAX_BOX_COUNT = 1e9
_MAX_SAMPLED_VALUE_COUNT = 2e9
_MIN_SAMPLE_COUNT, _MAX_SAMPLE_COUNT = 200, 20_000
# A curve measures fewer fronts if they would have more than _MAX_VALUE_COUNT objective values.
_MIN_FRONT_COUNT, _MAX_FRONT_COUNT = 5, 100
_MAX_VALUE_COUNT = 2_000_000


def choose_front_count(value_count: int) -> int:
    """Return how many fronts to measure, if the last has ``value_count`` objective values."""
    return min(max(_MAX_VALUE_COUNT // max(value_count, 1), _MIN_FRONT_COUNT), _MAX_FRONT_COUNT)


def compute_convergence(fronts: Sequence[Floats], maximise: Sequence[bool]) -> tuple[Floats, bool]:
    """Return each front's hypervolume as a fraction of the largest, and whether these are exact.

    The objectives are normalised over all fronts together. An empty front gives 0.
    """
    sizes = np.array([len(front) for front in fronts])
    if not sizes.any():
        return np.zeros(len(fronts)), True
    points = normalise_objectives(np.concatenate(fronts), maximise)
    normalised_fronts = np.split(points, np.cumsum(sizes)[:-1])
    m = len(maximise)
    is_exact = m <= 3 or float((sizes.astype(float) ** (m / 2)).sum()) <= _MAX_BOX_COUNT
    sample_count = int(
        np.clip(_MAX_SAMPLED_VALUE_COUNT / points.size, _MIN_SAMPLE_COUNT, _MAX_SAMPLE_COUNT)
    )

    def measure_front(front: Floats) -> float:
        if is_exact:
            return hypervolume(front, _REFERENCE_VALUE, maximise=True)
        return estimate_hypervolume(
            front, _REFERENCE_VALUE, maximise=True, samples=sample_count, rng=0
        )

    volumes = np.array([measure_front(front) for front in normalised_fronts])
    return volumes / volumes.max(), is_exact
