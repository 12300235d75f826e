"""A fitted kernel regression as plain arrays, which numpy alone can store and evaluate.

`kernel_ridge` fits it. A metric is a matrix M: distances are Euclidean between the rows of
``X @ M``, called points. The function is a weighted sum of kernels around some points, the centres.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyela.analysis.data.arrays import Floats
lazy from pyela.analysis.models import kernel_metric

# `dataclass` evaluates annotations, which would import sklearn; an alias is evaluated on demand.
type Metric = kernel_metric.Metric

_QUANTILE_COUNT = 200
# Kernel matrices are computed in blocks of rows with at most this many elements.
_MAX_BLOCK_SIZE = 2**21


class RankNormaliser:
    """Maps a value to the mean of its standardised rank and its clipped z-score, and NaN to 0.

    The map of each column is piecewise linear. Its element of ``knots`` has two rows: quantiles of
    the training values, and their outputs.
    """

    def __init__(self, knots: Sequence[Floats]) -> None:
        self.knots = knots

    @classmethod
    def from_values(cls, X: Floats) -> Self:
        """Return the normaliser of the training values ``X``."""
        return cls([_compute_knots(column[np.isfinite(column)]) for column in X.T])

    def transform(self, X: Floats) -> Floats:
        columns = [np.interp(x, *knots) for x, knots in zip(X.T, self.knots, strict=True)]
        return np.asarray(np.nan_to_num(np.column_stack(columns)))


def _compute_knots(values: Floats) -> Floats:
    """Return the quantiles of ``values`` and their outputs. A constant column maps to 0."""
    if len(values) == 0 or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return np.zeros((2, 1))
    values = np.sort(values)
    indices = np.linspace(0, len(values) - 1, _QUANTILE_COUNT).round().astype(int)
    quantiles = np.unique(values[indices])
    left, right = (np.searchsorted(values, quantiles, side) for side in ("left", "right"))
    # Mid-ranks, divided by the standard deviation of a uniform distribution.
    ranks = ((left + right) / (2 * len(values)) - 0.5) * 12**0.5
    scale = np.abs(values).max()  # prevents overflow in the variance
    z_scores = (quantiles / scale - (values / scale).mean()) / (values / scale).std()
    return np.array([quantiles, (ranks + np.clip(z_scores, -4, 4)) / 2])


def compute_distances(points: Floats, centres: Floats) -> Floats:
    """Return the Euclidean distance from each of ``points`` to each of ``centres``."""
    squares = points @ (-2 * centres.T)
    squares += (points**2).sum(axis=1)[:, None]
    squares += (centres**2).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def compute_kernel(points: Floats, centres: Floats) -> Floats:
    """Return the Matérn 3/2 kernel (1 + d) exp(−d) of each distance d."""
    distances = compute_distances(points, centres)
    kernel = np.exp(-distances)
    distances += 1
    kernel *= distances
    return kernel


def iter_row_blocks(row_count: int, column_count: int) -> Iterator[slice]:
    """Yield slices of the rows that limit the size of a matrix with ``column_count`` columns."""
    step = max(1, _MAX_BLOCK_SIZE // column_count)
    return (slice(start, start + step) for start in range(0, row_count, step))


def sum_kernels(X: Floats, metric: Metric, centres: Floats, weights: Floats) -> Floats:
    """Return the weighted sums of the kernels around ``centres``, at each normalised row of X."""
    return np.concatenate(
        [
            compute_kernel(X[rows] @ metric, centres) @ weights
            for rows in iter_row_blocks(len(X), len(centres))
        ]
    )


@dataclass(frozen=True, eq=False)
class KernelFunction:
    """The function ``target_mean + target_scale * sum_kernels(...)`` of raw features.

    ``importances`` is each feature's fraction of the function's squared gradients.
    """

    normaliser: RankNormaliser
    metric: Metric
    centres: Floats
    weights: Floats
    target_mean: Floats
    target_scale: Floats
    importances: Floats

    def embed(self, X: Floats) -> Floats:
        """Map rows to points in the learned metric; nearby points have similar predictions."""
        return np.asarray(self.normaliser.transform(X) @ self.metric)

    def predict(self, X: Floats) -> Floats:
        scaled = sum_kernels(self.normaliser.transform(X), self.metric, self.centres, self.weights)
        return np.asarray(scaled * self.target_scale + self.target_mean)

    def to_arrays(self) -> dict[str, Floats]:
        """Return the argument of ``from_arrays``. The metric must be dense."""
        arrays = dict(vars(self))
        # Repeating a column's last knot does not change its map.
        knots = [
            np.pad(each, [(0, 0), (0, _QUANTILE_COUNT - each.shape[1])], "edge")
            for each in arrays.pop("normaliser").knots
        ]
        return arrays | {"knots": np.array(knots)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        """Return the function that ``to_arrays`` has exported."""
        others = {name: array for name, array in arrays.items() if name != "knots"}
        return cls(RankNormaliser(list(arrays["knots"])), **others)
