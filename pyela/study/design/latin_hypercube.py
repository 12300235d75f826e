"""Nested Latin hypercubes, so that a study can add points and keep the existing ones."""

import itertools

import numpy as np
from numpy.typing import NDArray
lazy from scipy.stats.qmc import LatinHypercube


def sample_latin_hypercube(count: int, dimension_count: int, seed: int) -> NDArray[np.float64]:
    """Return the first ``count`` points in [0, 1) of a sequence of nested Latin hypercubes.

    The first 10, 20, 100, 200, 1,000, 2,000, ... points are each an exact Latin hypercube. To get
    from one size to the next, each stratum is split into ``factor`` substrata, and ``factor - 1``
    further hypercubes of the smaller size are shifted into the substrata that are still empty.

    >>> sorted((sample_latin_hypercube(10, 2, seed=1)[:, 0] * 10).astype(int).tolist())
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    rng = np.random.default_rng(seed)
    sampler = LatinHypercube(dimension_count, rng=rng)
    points = sampler.random(1)
    factors = itertools.cycle((2, 5))
    while (size := len(points)) < count:
        factor = next(factors)
        # By stratum and dimension: the substratum that contains the existing point.
        occupied = (np.sort(points, axis=0) * (size * factor)).astype(np.int64) % factor
        shifts = np.tile(np.arange(1, factor, dtype=np.int8), (size, dimension_count, 1))
        hypercubes = [points]
        for shift in np.moveaxis(rng.permuted(shifts, axis=2), 2, 0):
            stratum, offset = np.divmod(sampler.random(size) * size, 1)
            substratum = np.take_along_axis(
                (occupied + shift) % factor, stratum.astype(np.int64), axis=0
            )
            hypercubes.append((stratum + (substratum + offset) / factor) / size)
        points = np.concatenate(hypercubes)
    return points[:count]
