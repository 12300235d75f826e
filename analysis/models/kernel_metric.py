"""The distance metric that follows from a fitted function's gradients.

A metric is a matrix M: distances are Euclidean between the rows of ``X @ M``. For the mean outer
product G of the gradients, M Mᵀ is √G plus a multiple of the identity.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from pyela.analysis.data.arrays import Floats

# With more features than this, G is approximated by its leading directions.
MAX_DENSE_FEATURES = 256
_RANK = 48
# Added to each direction's weight, relative to the mean, so that a later iteration can recover it.
_WEIGHT_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class LowRankMetric:
    """The symmetric matrix ``diagonal`` × I + V diag(``scales``) Vᵀ, for V = ``directions``.

    Its product with N rows of p features takes O(N p r) time, for r directions.
    """

    diagonal: float
    directions: Floats
    scales: Floats

    # Makes numpy delegate ``array @ metric`` to ``__rmatmul__``.
    __array_ufunc__ = None

    def __rmatmul__(self, X: Floats) -> Floats:
        coordinates = X @ self.directions * self.scales
        return np.asarray(self.diagonal * X + coordinates @ self.directions.T)

    def __mul__(self, factor: float) -> LowRankMetric:
        return LowRankMetric(self.diagonal * factor, self.directions, self.scales * factor)

    def __truediv__(self, divisor: float) -> LowRankMetric:
        return self * (1 / divisor)


type Metric = Floats | LowRankMetric


def create_identity_metric(feature_count: int) -> Metric:
    if feature_count <= MAX_DENSE_FEATURES:
        return np.eye(feature_count)
    return LowRankMetric(1.0, np.zeros((feature_count, 0)), np.zeros(0))


def _compute_scales(eigenvalues: Floats) -> Floats:
    weights = np.sqrt(np.maximum(eigenvalues, 0))
    return np.asarray(np.sqrt(weights + _WEIGHT_FLOOR * weights.mean()))


def compute_dense_metric(outer_product: Floats) -> Floats:
    """Return the metric of G = ``outer_product``, in O(p³) time."""
    eigenvalues, eigenvectors = np.linalg.eigh(outer_product)
    return np.asarray(eigenvectors * _compute_scales(eigenvalues))


def compute_low_rank_metric(gradients: Floats) -> LowRankMetric:
    """Return the metric of G = ``gradients.T @ gradients``, in time linear in the feature count.

    The directions after the leading ones share the rest of G's trace equally.
    """
    _, singular_values, directions = randomized_svd(gradients, _RANK, n_iter=1, random_state=0)
    leading, rank = singular_values**2, len(singular_values)
    remaining_count = gradients.shape[1] - rank
    remaining = ((gradients**2).sum() - leading.sum()) / remaining_count
    scales = _compute_scales(np.append(leading, np.full(remaining_count, remaining)))
    return LowRankMetric(float(scales[-1]), directions.T, scales[:rank] - scales[-1])
