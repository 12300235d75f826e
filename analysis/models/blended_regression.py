"""The default regressor: a mean of several models, weighted by their held-out errors."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from pyela.analysis.data.arrays import Floats, Indices
from pyela.analysis.data.instance_groups import resolve_groups
from pyela.analysis.data.splits import encode_groups
from pyela.analysis.models.bagged_trees import BaggedTrees, TreeEncoder
from pyela.analysis.models.kernel_ridge import DEFAULT_CENTRE_COUNT, AdaptiveMetricKernelRidge
from pyela.analysis.models.matrix_regressor import MatrixRegressor
from pyela.analysis.models.target_transform import find_log_offset

KERNEL, LOG_KERNEL, TREES = "kernel regression", "kernel regression on logarithms", "extra trees"
_MEAN = "training mean"
_MIN_CENTRE_COUNT = 400
# The groups on which the candidates are compared, if there are as many.
_HELD_OUT_COUNT = 150
# The trees with out-of-bag predictions, and the further ones that are fitted for a weight of 1.
_BAGGED_TREE_COUNT, _ADDED_TREE_COUNT = 50, 60
# A row has 10 out-of-bag trees, and a prediction about 70, which remove this much of their noise.
_REMOVED_VARIANCE_FRACTION = 0.85
_BOOTSTRAP_SAMPLE_COUNT = 40


def fit_kernel_candidate(
    X: Floats, y: Floats, groups: Indices, held_out_count: int
) -> AdaptiveMetricKernelRidge:
    """Fit the kernel model with a third of the rows as centres, which costs little accuracy."""
    centres = min(max(len(X) // 3, _MIN_CENTRE_COUNT), DEFAULT_CENTRE_COUNT)
    return AdaptiveMetricKernelRidge(
        X, y, centres=centres, groups=groups, held_out_count=held_out_count
    )


class _LogKernelRidge:
    """The kernel model of log(``y`` + ``offset``), with predictions on the scale of ``y``."""

    def __init__(self, X: Floats, y: Floats, groups: Indices, offset: float) -> None:
        logarithms = np.log(y + offset)
        self._offset, self._max_logarithms = offset, logarithms.max(axis=0)
        self._ridge = fit_kernel_candidate(X, logarithms, groups, _HELD_OUT_COUNT)
        self.importances = self._ridge.importances
        # The exponential estimates a geometric mean, so a factor restores the held-out rows' mean.
        self._factors = np.ones(y.shape[1])
        if (rows := ~np.isnan(self._ridge.held_out[:, 0])).any():
            estimates = self._invert_logarithms(self._ridge.held_out[rows]) + offset
            self._factors = (y[rows] + offset).sum(axis=0) / estimates.sum(axis=0)
        self.held_out = self._invert_logarithms(self._ridge.held_out)

    def _invert_logarithms(self, logarithms: Floats) -> Floats:
        corrected = np.minimum(logarithms + np.log(self._factors), self._max_logarithms)
        return np.asarray(np.exp(corrected) - self._offset)

    def predict(self, X: Floats) -> Floats:
        return self._invert_logarithms(self._ridge.predict(X))


def minimise_on_simplex(gram: Floats) -> Floats:
    """Return the weights w ≥ 0 with sum 1 that minimise wᵀ ``gram`` w.

    Negative eigenvalues count as 0.

    >>> minimise_on_simplex(np.diag([1.0, 3.0])).round(3).tolist()
    [0.75, 0.25]
    """
    eigenvalues, eigenvectors = np.linalg.eigh(gram / (np.abs(gram).max() or 1.0))
    root = np.sqrt(np.maximum(eigenvalues, 1e-12))[:, None] * eigenvectors.T
    # The minimiser of ‖root w‖² + (1 − Σw)² is a multiple of the constrained one.
    weights, _ = nnls(np.vstack([root, np.ones(len(gram))]), np.append(np.zeros(len(gram)), 1))
    return np.asarray(weights / weights.sum())


def estimate_weights(
    errors: Floats, noise: Floats, groups: Indices, rng: np.random.Generator
) -> Floats:
    """Return the candidates' least-squares weights, averaged over a Bayesian bootstrap of groups.

    The average stays near equal weights unless the rows show a difference. ``errors`` and ``noise``
    have the shape (candidate_count, row_count, output_count). ``noise`` is the standard deviation
    of a part of the error that the final model will not have.
    """
    products = np.einsum("aro,bro->rab", errors, errors)
    products -= (noise**2).sum(axis=2).T[:, :, None] * np.eye(len(errors))
    codes = encode_groups(groups)
    row_weights = rng.exponential(size=(_BOOTSTRAP_SAMPLE_COUNT, codes.max() + 1))[:, codes]
    grams = np.einsum("sr,rab->sab", row_weights, products)
    return np.asarray(np.mean([minimise_on_simplex(gram) for gram in grams], axis=0))


class BlendedRegressor(MatrixRegressor):
    """A weighted mean of kernel regression, extra trees and the training mean.

    This is the default model of the analyses. It is a scikit-learn regressor that accepts NaN in
    the features, and several outputs. Targets that span two orders of magnitude, as running times
    do, add a kernel regression on their logarithms.

    Parameters
    ----------
    random_state : int or None, default 0
        The seed of the trees and of the bootstrap.

    Attributes
    ----------
    candidate_weights_ : dict of str to float
        Each candidate's weight, by name. They sum to 1.
    feature_importances_ : ndarray of shape (feature_count,)
        The weighted mean of the candidates' importances.

    Notes
    -----
    The weights minimise the squared error on groups that a candidate was not fitted to, and are
    averaged over a bootstrap of those groups. With fewer than ten groups, the models have equal
    weights. The time is about linear in the numbers of rows, features and outputs.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((100, 3))
    >>> weights = BlendedRegressor().fit(X, X[:, 0] - X[:, 1]).candidate_weights_
    >>> max(weights, key=weights.get)
    'kernel regression'
    """

    # The targets' signs and range decide whether their logarithms are modelled.
    needs_original_targets = True

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the candidates and their weights.

        Parameters
        ----------
        X : array-like of shape (row_count, feature_count)
            The features, which may have NaN.
        y : array-like of shape (row_count,) or (row_count, output_count)
            The targets.
        groups : array-like of shape (row_count,), optional
            Labels of rows that the tuning never separates; by default, repeated rows of ``X``.

        Returns
        -------
        BlendedRegressor
            This estimator.
        """
        features, targets = self._validate_training_data(X, y)
        codes = resolve_groups(features, groups)
        rng = np.random.default_rng(self.random_state)
        self.mean_, self.encoder_ = targets.mean(axis=0), TreeEncoder(features)
        self.kernels_: dict[str, AdaptiveMetricKernelRidge | _LogKernelRidge] = {
            KERNEL: fit_kernel_candidate(features, targets, codes, _HELD_OUT_COUNT)
        }
        if (offset := find_log_offset(targets)) is not None:
            self.kernels_[LOG_KERNEL] = _LogKernelRidge(features, targets, codes, offset)
        encoded = self.encoder_.transform(features)
        self.trees_ = BaggedTrees(encoded, targets, codes, _BAGGED_TREE_COUNT, rng)

        weights = self._fit_weights(targets, codes, rng)
        self.candidate_weights_ = dict(
            zip([*self.kernels_, TREES, _MEAN], weights.tolist(), strict=True)
        )
        self.trees_.add_trees(round(_ADDED_TREE_COUNT * self.candidate_weights_[TREES]))
        importances = [kernel.importances for kernel in self.kernels_.values()]
        importances.append(self.trees_.compute_importances())
        self.feature_importances_ = np.average(importances, axis=0, weights=weights[:-1] + 1e-9)
        return self

    def _fit_weights(self, y: Floats, groups: Indices, rng: np.random.Generator) -> Floats:
        """Return the weights of the kernel models, the trees and the mean, in this order."""
        held_out = [model.held_out for model in (*self.kernels_.values(), self.trees_)]
        rows = np.flatnonzero(~np.isnan(held_out[0][:, 0]))
        if not len(rows):
            return np.append(np.full(len(held_out), 1 / len(held_out)), 0)
        scale = np.ptp(y, axis=0).max() or 1.0
        deviations = (self.mean_ - y) / scale
        # The errors of the mean of the other groups.
        sums = np.column_stack([np.bincount(groups, column) for column in deviations.T])
        mean_errors = deviations + sums[groups] / (len(y) - np.bincount(groups))[groups, None]
        errors = np.array([*((each - y) / scale for each in held_out), mean_errors])[:, rows]
        noise = np.zeros_like(errors)
        noise[-2] = self.trees_.held_out_error[rows] / scale * _REMOVED_VARIANCE_FRACTION**0.5
        return estimate_weights(errors, noise, groups[rows], rng)

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the targets.

        Parameters
        ----------
        X : array-like of shape (row_count, feature_count)
            The features, which may have NaN.

        Returns
        -------
        ndarray of shape (row_count,) or (row_count, output_count)
            The predictions, with as many dimensions as ``y`` had.
        """
        features = self._validate_features(X)
        outputs = {name: kernel.predict(features) for name, kernel in self.kernels_.items()}
        outputs[TREES] = self.trees_.predict(self.encoder_.transform(features))
        shifts = sum(
            self.candidate_weights_[name] * (each - self.mean_) for name, each in outputs.items()
        )
        return np.asarray(self.mean_ + shifts).reshape(len(features), *self.output_shape_)
