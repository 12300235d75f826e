"""Kernel ridge regression with a learned distance metric.

Performance is a smooth function of a few latent parameters, on which many noisy features depend.
A tree splits on one feature at a time, whereas this model averages over them. It alternates between
a ridge regression with a Matérn 3/2 kernel and a new metric, which is derived from the mean outer
product of the fitted function's gradients.

`kernel_function` has the fitted function, and defines a metric, points and centres.
"""

import functools
import itertools
from collections.abc import Iterator

import numpy as np
from threadpoolctl import ThreadpoolController

from pyela.analysis.data.arguments import validate_count
from pyela.analysis.data.arrays import Floats, Indices
from pyela.analysis.data.splits import count_groups, encode_groups, split_groups
from pyela.analysis.models.kernel_function import (
    KernelFunction,
    RankNormaliser,
    compute_distances,
    compute_kernel,
    iter_row_blocks,
    sum_kernels,
)
from pyela.analysis.models.kernel_metric import (
    LowRankMetric,
    Metric,
    compute_dense_metric,
    compute_low_rank_metric,
    create_identity_metric,
)

DEFAULT_CENTRE_COUNT = 1000
# With fewer groups, none is held out.
MIN_TUNING_GROUPS = 10
# The iterations that learn the metric, and the sizes to which each is limited.
_METRIC_ITERATIONS = 3
_METRIC_CENTRE_COUNT = 300
_METRIC_ROW_COUNT = 5000
_GRADIENT_ROW_COUNT = 1000
# The kernel's length scale, in root mean square distances between two points.
_LENGTH_SCALE = 2
_PENALTIES = np.geomspace(1e-4, 1e3, 43)[:, None]
_FOLD_COUNT = 5
# Threads gain little on matrices this small, stall on a busy machine, and change the last digits.
_limit_blas_threads = functools.partial(ThreadpoolController().limit, limits=1, user_api="blas")


def _compute_moments(points: Floats, centres: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return KᵀK and Kᵀy, for the kernel matrix K of ``points`` and ``centres``."""
    gram, moments = np.zeros((len(centres), len(centres))), np.zeros((len(centres), y.shape[1]))
    for rows in iter_row_blocks(len(points), len(centres)):
        kernel = compute_kernel(points[rows], centres)
        gram += kernel.T @ kernel
        moments += kernel.T @ y[rows]
    return gram, moments


def _solve_ridge(points: Floats, centres: Floats, y: Floats, groups: Indices) -> Floats:
    """Return the centres' weights, for the penalty with the greatest marginal likelihood.

    The likelihood assumes independent rows. If rows share a group, the penalty minimises the error
    of a cross-validation over ``groups`` instead.
    """
    gram, moments = _compute_moments(points, centres, y)
    prior = compute_kernel(centres, centres) + 1e-6 * np.eye(len(centres))
    whitening = np.linalg.inv(np.linalg.cholesky(prior))

    def decompose_system(gram: Floats, moments: Floats) -> tuple[Floats, Floats, Floats]:
        """Diagonalise the whitened normal equations, so that each penalty costs one division."""
        eigenvalues, eigenvectors = np.linalg.eigh(whitening @ gram @ whitening.T)
        return np.maximum(eigenvalues, 0), eigenvectors, eigenvectors.T @ (whitening @ moments)

    eigenvalues, eigenvectors, projections = decompose_system(gram, moments)
    if 1 < count_groups(groups) < len(groups):
        losses = np.zeros(len(_PENALTIES))
        for _, test in split_groups(groups, _FOLD_COUNT):
            test_gram, test_moments = _compute_moments(points[test], centres, y[test])
            fold_eigenvalues, fold_eigenvectors, fold_projections = decompose_system(
                gram - test_gram, moments - test_moments
            )
            basis = whitening.T @ fold_eigenvectors
            for rows in iter_row_blocks(len(test), len(centres)):
                design = compute_kernel(points[test[rows]], centres) @ basis
                for index, penalty in enumerate(_PENALTIES):
                    predicted = design @ (fold_projections / (fold_eigenvalues + penalty)[:, None])
                    losses[index] += ((predicted - y[test[rows]]) ** 2).sum()
    else:
        explained = ((projections**2).sum(axis=1) / (eigenvalues + _PENALTIES)).sum(axis=1)
        residual = (y**2).sum() - explained
        complexity = np.log1p(eigenvalues / _PENALTIES).sum(axis=1)
        losses = len(y) * np.log(np.maximum(residual, 1e-12)) + complexity
    penalty = _PENALTIES[losses.argmin()]
    coefficients = projections / (eigenvalues + penalty)[:, None]
    return np.asarray(whitening.T @ (eigenvectors @ coefficients))


class _FixedMetricRidge:
    """A ridge regression in a given metric, with the first ``centre_count`` rows as centres."""

    def __init__(
        self, X: Floats, y: Floats, groups: Indices, metric: Metric, centre_count: int
    ) -> None:
        rms_distance = np.sqrt(2 * (X @ metric).var(axis=0).sum()) or 1.0
        self.metric = metric * 3**0.5 / (_LENGTH_SCALE * rms_distance)
        points = X @ self.metric
        self.centres = points[:centre_count]
        self.weights = _solve_ridge(points, self.centres, y, groups)

    def predict(self, X: Floats) -> Floats:
        return sum_kernels(X, self.metric, self.centres, self.weights)

    def compute_gradient_outer_product(self, X: Floats, metric: Floats) -> Floats:
        """Return the mean outer product of the gradients at the rows of X, with trace 1."""
        points = X @ metric
        # The kernel's gradient at a point is exp(−d) (centre − point).
        decays = np.exp(-compute_distances(points, self.centres))
        total = np.zeros((points.shape[1], points.shape[1]))
        for weights in self.weights.T:
            gradients = decays @ (weights[:, None] * self.centres)
            gradients -= (decays @ weights)[:, None] * points
            total += gradients.T @ gradients
        total = metric @ total @ metric.T
        return total / total.trace() if total.trace() > 0 else np.eye(len(total)) / len(total)

    def sample_gradients(self, X: Floats) -> Floats:
        """Return a gradient per row of X, scaled so that the squares of all elements sum to 1.

        Each is that of a sum of the outputs with random signs. Its expected outer product is the
        sum of the outputs' own, and the time does not grow with their number.
        """
        points = X @ self.metric
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(X), self.weights.shape[1]))
        factors = np.exp(-compute_distances(points, self.centres)) * (signs @ self.weights.T)
        gradients = (factors @ self.centres - factors.sum(axis=1)[:, None] * points) @ self.metric
        if not (norm := np.linalg.norm(gradients)):
            return np.full(X.shape, X.size**-0.5)
        return np.asarray(gradients / norm)


def _iterate_metric(
    X: Floats, y: Floats, groups: Indices, centre_count: int
) -> Iterator[tuple[_FixedMetricRidge, Floats]]:
    """Yield fits with their features' importances, each in the metric from the previous one."""
    metric, sample = create_identity_metric(X.shape[1]), X[:_GRADIENT_ROW_COUNT]
    while True:
        ridge = _FixedMetricRidge(X, y, groups, metric, min(centre_count, _METRIC_CENTRE_COUNT))
        if isinstance(ridge.metric, LowRankMetric):
            gradients = ridge.sample_gradients(sample)
            yield ridge, (gradients**2).sum(axis=0)
            metric = compute_low_rank_metric(gradients)
        else:
            outer_product = ridge.compute_gradient_outer_product(sample, ridge.metric)
            yield ridge, outer_product.diagonal().copy()
            metric = compute_dense_metric(outer_product)


class AdaptiveMetricKernelRidge:
    """Fits ``y`` (rows × outputs) to ``X`` (rows × features, with NaN allowed) on construction.

    At most ``centres`` rows are centres, so beyond that the time is linear in the row count.
    Tuning never separates rows with equal ``groups``; by default each row is a group. The
    attribute ``function`` is the result, and ``importances`` is each feature's fraction of its
    squared gradients.

    The attribute ``held_out`` has the shape of ``y``: predictions by fits to four fifths of the
    groups, and NaN for rows without one. One fifth is free, and further ones are fitted until
    ``held_out_count`` groups have a prediction.

    >>> X = np.random.default_rng(1).random((200, 5))
    >>> model = AdaptiveMetricKernelRidge(X, X[:, [3]] ** 2)
    >>> model.importances.argmax().item(), model.predict(np.full((1, 5), 0.5)).round(2).item()
    (3, 0.25)
    """

    def __init__(
        self,
        X: Floats,
        y: Floats,
        *,
        centres: int = DEFAULT_CENTRE_COUNT,
        groups: Indices | None = None,
        held_out_count: int = 0,
    ) -> None:
        with _limit_blas_threads():
            groups = np.arange(len(X)) if groups is None else groups
            self._fit_model(X, y, groups, validate_count("centres", centres), held_out_count)

    def _fit_model(
        self, X: Floats, y: Floats, groups: Indices, centre_count: int, held_out_count: int
    ) -> None:
        normaliser = RankNormaliser.from_values(X)
        target_mean = y.mean(axis=0)
        target_scale = np.asarray(np.abs(y - target_mean).max() or 1.0)
        # After the shuffle, any prefix of the rows is a random sample.
        order = np.random.default_rng(0).permutation(len(X))
        X = normaliser.transform(X[order])
        y = (y[order] - target_mean) / target_scale
        groups = encode_groups(groups[order])
        sample_groups = groups[:_METRIC_ROW_COUNT]
        group_count = count_groups(sample_groups)

        def fit_fold(
            fold: int, iteration_count: int
        ) -> tuple[Indices, list[tuple[_FixedMetricRidge, Floats]]]:
            """Return the rows of one fifth of the groups, and the iterations on the others."""
            start, stop = (index * group_count // _FOLD_COUNT for index in (fold, fold + 1))
            is_test = (start <= sample_groups) & (sample_groups < stop)
            train = np.flatnonzero(~is_test)
            iterations = _iterate_metric(X[train], y[train], sample_groups[train], centre_count)
            return np.flatnonzero(is_test), list(itertools.islice(iterations, iteration_count))

        # With few rows a metric can fit the noise, so a fifth of the groups selects the iteration.
        can_tune = group_count >= MIN_TUNING_GROUPS
        test, fits = fit_fold(0, _METRIC_ITERATIONS if can_tune else 1)
        best_index, held_out = 0, np.full(y.shape, np.nan)
        if can_tune:
            predictions = [ridge.predict(X[test]) for ridge, _ in fits]
            best_index = int(np.argmin([((each - y[test]) ** 2).sum() for each in predictions]))
            held_out[order[test]] = predictions[best_index]
            for fold in range(1, _FOLD_COUNT):
                if count_groups(groups[~np.isnan(held_out[order, 0])]) >= held_out_count:
                    break
                test, fold_fits = fit_fold(fold, best_index + 1)
                held_out[order[test]] = fold_fits[-1][0].predict(X[test])
        self.held_out: Floats = held_out * target_scale + target_mean
        best_ridge, importances = fits[best_index]
        self.importances: Floats = importances
        ridge = _FixedMetricRidge(X, y, groups, best_ridge.metric, centre_count)
        self.function = KernelFunction(
            normaliser,
            ridge.metric,
            ridge.centres,
            ridge.weights,
            target_mean,
            target_scale,
            importances,
        )

    def predict(self, X: Floats) -> Floats:
        with _limit_blas_threads():
            return self.function.predict(X)
