"""The walk features as a researcher would script them with numpy and moocore, without `lsupp`."""

from typing import Any

import moocore
import numpy as np
from numpy.typing import NDArray
from scipy import stats

import pyela

type Array = NDArray[Any]


class NumpyLandscape:
    """A ρmnk-landscape's tables in numpy."""

    def __init__(self, problem: pyela.RMNK) -> None:
        self.m, self.n, self.links = problem.m, problem.n, problem.links
        self.powers = 2 ** np.arange(self.links.shape[1])
        self.tables = problem.tables.reshape(-1, self.m) / self.n
        self.offsets = np.arange(self.n) * 2 ** self.links.shape[1]

    def evaluate(self, x: Array) -> Array:
        return self.tables.take(x[..., self.links] @ self.powers + self.offsets, axis=0).sum(-2)

    def evaluate_neighbours(self, x: Array, incremental: bool) -> Array:
        if not incremental:
            return self.evaluate(x ^ np.eye(self.n, dtype=x.dtype))
        rows = (x[self.links] @ self.powers + self.offsets)[:, None]
        current = self.tables.take(rows, axis=0)
        changes = (self.tables.take(rows ^ self.powers, axis=0) - current).reshape(-1, self.m)
        by_bit = [np.bincount(self.links.ravel(), column, self.n) for column in changes.T]
        return current.sum(axis=(0, 1)) + np.column_stack(by_bit)


def sample_walk(landscape: NumpyLandscape, length: int, incremental: bool) -> tuple[Array, Array]:
    """Return the objectives of each point, and of each point's neighbours."""
    rng = np.random.default_rng(1)
    x = rng.integers(2, size=landscape.n)
    points, neighbours = [landscape.evaluate(x)], []
    for bit in rng.integers(landscape.n, size=length + 1):
        neighbours.append(landscape.evaluate_neighbours(x, incremental))
        points.append(neighbours[-1][bit])
        x[bit] ^= 1
    return np.array(points[:-1]), np.array(neighbours)


def compute_point_measures(points: Array, neighbours: Array) -> Array:
    better, worse = (
        (neighbours > points[:, None]).any(axis=2),
        (neighbours < points[:, None]).any(axis=2),
    )
    inf, sup = (worse & ~better).mean(axis=1), (better & ~worse).mean(axis=1)
    volume = moocore.Hypervolume(ref=np.zeros(points.shape[1]), maximise=True)
    nondominated_masks = [
        moocore.is_nondominated(rows, maximise=True, keep_weakly=True) for rows in neighbours
    ]
    nhv = [volume(rows[front]) for rows, front in zip(neighbours, nondominated_masks, strict=True)]
    hv = points.prod(axis=1)
    hvd = np.abs(neighbours.prod(axis=2) - hv[:, None]).mean(axis=1)
    return np.column_stack(
        [inf, sup, 1 - inf - sup, np.mean(nondominated_masks, axis=1), hv, hvd, nhv]
    )


def compute_statistics(series: Array) -> Array:
    """Return avg, r1, sd, sk and kr of each column."""
    d = series - series.mean(axis=0)
    square = d * d
    m2 = square.mean(axis=0)
    with np.errstate(invalid="ignore"):
        r1 = (d[1:] * d[:-1]).sum(axis=0) / (len(d) * m2)
        shape = (square * d).mean(axis=0) / m2**1.5, (square * square).mean(axis=0) / m2**2 - 3
    return np.array([series.mean(axis=0), r1, series.std(axis=0, ddof=1), *shape])


def compute_features_2020(landscape: NumpyLandscape, length: int, incremental: bool) -> Array:
    """Return the random-walk features of Liefooghe et al. (2020)."""
    points, neighbours = sample_walk(landscape, length, incremental)
    correlations = np.corrcoef(stats.rankdata(points, axis=0).T)[np.triu_indices(landscape.m, 1)]
    return np.append(
        compute_statistics(compute_point_measures(points, neighbours))[:2], correlations.mean()
    )


def measure_adaptive_walk_length(landscape: NumpyLandscape, incremental: bool) -> int:
    rng = np.random.default_rng(1)
    x = rng.integers(2, size=landscape.n)
    current, steps = landscape.evaluate(x), 0
    while True:
        neighbours = landscape.evaluate_neighbours(x, incremental)
        better = np.flatnonzero((neighbours > current).all(axis=1))
        if better.size == 0:
            return steps
        bit = rng.choice(better)
        x[bit] ^= 1
        current, steps = neighbours[bit], steps + 1


def compute_features_2022(landscape: NumpyLandscape, length: int, incremental: bool) -> Array:
    """Return the features of Cosson et al. (2022), with 20 sub-problems in two objectives."""
    points, neighbours = sample_walk(landscape, length, incremental)
    t = np.linspace(0, 1, 20)
    ideal = np.maximum(neighbours.max(axis=(0, 1)), points.max(axis=0))

    def compute_chebyshev(rows: Array) -> Array:
        gaps = ideal - rows
        return np.maximum(gaps[..., :1] * t, gaps[..., 1:] * (1 - t))

    current = compute_chebyshev(points)
    change = compute_chebyshev(neighbours) - current[:, None]
    improves = change < 0
    spans = 19 - improves[..., ::-1].argmax(axis=2) - improves.argmax(axis=2)
    spd = (spans[..., None] * improves).max(axis=1) / 20
    series = np.hstack([current, np.abs(change).mean(axis=1), improves.mean(axis=1), spd])
    rows = compute_statistics(series).reshape(-1, 20)
    parabolas = np.linalg.pinv(np.vander(t, 3))[:2] @ rows.T
    parts = [rows.mean(axis=1), rows.std(axis=1, ddof=1), parabolas]
    parts += [
        compute_statistics(compute_point_measures(points, neighbours)),
        measure_adaptive_walk_length(landscape, incremental),
    ]
    return np.concatenate(parts, axis=None)
