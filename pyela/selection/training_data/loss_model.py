"""The regression from an instance's features to each algorithm's loss, and its valid range.

A loss is the value of a quality indicator, negated if that indicator is maximised.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyela.analysis.data.arrays import Floats, Indices
from pyela.analysis.models.kernel_function import KernelFunction
from pyela.analysis.models.target_transform import DEFAULT_LEVEL, scale_row_means
from pyela.selection.formatting import format_number, format_range
lazy from pyela.analysis.data.splits import count_groups, split_groups
lazy from pyela.analysis.models.kernel_ridge import AdaptiveMetricKernelRidge

_KERNEL_CENTRE_COUNT = 300
_NEAREST_INSTANCE_COUNT = 100
_IMPORTANT_FEATURE_COUNT = 20
# A feature is an outlier if it is outside the training range by this fraction of that range.
_RANGE_MARGIN = 0.1
# A NaN feature is an outlier if it is defined for more than this fraction of the instances.
_DEFINED_FRACTION = 0.99


@dataclass(frozen=True, eq=False)
class LossModel:
    """Training instances, and a kernel ridge regression that is fitted to them on first use.

    Parameters
    ----------
    feature_names : list of str
        The name of each column of `features`.
    features : ndarray of shape (instance_count, feature_count)
        Untransformed feature values; NaN where undefined.
    losses : ndarray of shape (instance_count, algorithm_count)
        Each algorithm's loss; lower is better.
    log_scale_features : frozenset of str
        The features that span orders of magnitude, whose logarithm the regression uses.
    groups : ndarray of shape (instance_count,), optional
        Equal for copies of one problem, which cross-validation keeps in one fold. By default all
        instances are distinct.
    fits_square_roots : bool
        Whether the regression fits the square roots of the losses, which must not be negative.
        Differences among the best algorithms then weigh more.
    stored_fit : mapping of str to ndarray, optional
        The result of `export_fit` for the same arguments, which then replaces the fitting.
    """

    feature_names: list[str]
    features: Floats
    losses: Floats
    log_scale_features: frozenset[str] = frozenset()
    groups: Indices | None = None
    fits_square_roots: bool = False
    stored_fit: Mapping[str, Floats] | None = None

    def export_fit(self) -> dict[str, Floats]:
        """Return the fitted regression and its held-out residuals, as arrays."""
        return self._regression.to_arrays() | {"residuals": self._residuals}

    def to_feature_row(self, features: Mapping[str, float]) -> Floats:
        """Return the values in the order of `feature_names`, with NaN for missing ones."""
        return np.array([features.get(name, np.nan) for name in self.feature_names], float)

    def predict_losses(self, features: Floats) -> Floats:
        """Return each algorithm's expected loss for each row of `features`."""
        return self._predict_with(self._regression, features)

    def find_nearest_residuals(self, feature_row: Floats) -> Floats:
        """Return the held-out residuals of the 100 training instances nearest to `feature_row`."""
        embedded = self._regression.embed(self._apply_log_scale(feature_row[None]))
        distances = np.linalg.norm(self._embedded_features - embedded, axis=1)
        nearest = np.argsort(distances, kind="stable")[:_NEAREST_INSTANCE_COUNT]
        return np.asarray(self._residuals[nearest])

    def list_important_features(self) -> list[str]:
        """Return the 20 features with the highest importance in the regression."""
        order = np.argsort(-self._regression.importances, kind="stable")
        return [self.feature_names[index] for index in order[:_IMPORTANT_FEATURE_COUNT]]

    def describe_outlier(
        self,
        features: Mapping[str, float],
        rows: NDArray[np.bool_] | slice = slice(None),
        *,
        is_sampled: bool = False,
    ) -> str | None:
        """Describe the first of `features` outside the range of the training `rows`, if any.

        With `is_sampled` the margin grows by 3/√N for N rows, since few rows understate the range
        of a noisy feature.
        """
        for name, value in features.items():
            column = self.features[:, self.feature_names.index(name)][rows]
            margin = _RANGE_MARGIN + is_sampled * 3 / len(column) ** 0.5
            is_defined = np.isfinite(column)
            if np.isnan(value) and is_defined.mean() > _DEFINED_FRACTION:
                return f"{name} is undefined here, unlike in the training data"
            if not is_defined.any():
                continue
            minimum, maximum = np.nanmin(column), np.nanmax(column)
            raw = np.array([minimum, maximum, value])
            low, high, scaled = _compute_log(raw) if name in self.log_scale_features else raw
            if max(low - scaled, scaled - high) > margin * (high - low) + 1e-9 * abs(scaled):
                return (
                    f"{name} is {format_number(value)}, "
                    f"and the training data has {format_range(minimum, maximum)}"
                )
        return None

    def _apply_log_scale(self, features: Floats) -> Floats:
        is_log_scale = np.array([name in self.log_scale_features for name in self.feature_names])
        return np.where(is_log_scale, _compute_log(features), features)

    def _fit_regression(self, rows: Indices | slice) -> KernelFunction:
        # Shrinking each instance's mean loss makes the fit focus on differences between algorithms.
        losses = np.sqrt(self.losses[rows]) if self.fits_square_roots else self.losses[rows]
        targets = scale_row_means(losses, DEFAULT_LEVEL)
        features = self._apply_log_scale(self.features[rows])
        groups = self._group_codes[rows]
        # More centres than distinct problems would cost time, and add no accuracy.
        centre_count = min(_KERNEL_CENTRE_COUNT, count_groups(groups))
        ridge = AdaptiveMetricKernelRidge(features, targets, centres=centre_count, groups=groups)
        return ridge.function

    def _predict_with(self, regression: KernelFunction, features: Floats) -> Floats:
        targets = regression.predict(self._apply_log_scale(features))
        values = scale_row_means(targets, 1 / DEFAULT_LEVEL)
        return np.maximum(values, 0) ** 2 if self.fits_square_roots else values

    @cached_property
    def _group_codes(self) -> Indices:
        return np.arange(len(self.features)) if self.groups is None else self.groups

    @cached_property
    def _regression(self) -> KernelFunction:
        if self.stored_fit is None:
            return self._fit_regression(slice(None))
        arrays = {name: array for name, array in self.stored_fit.items() if name != "residuals"}
        return KernelFunction.from_arrays(arrays)

    @cached_property
    def _embedded_features(self) -> Floats:
        """The training instances in the coordinates of the regression's learnt metric."""
        return self._regression.embed(self._apply_log_scale(self.features))

    @cached_property
    def _residuals(self) -> Floats:
        """Held-out residuals, from a two-fold cross-validation over the groups."""
        if self.stored_fit is not None:
            return self.stored_fit["residuals"]
        residuals = self.losses.copy()
        for train, test in split_groups(self._group_codes, 2):
            residuals[test] -= self._predict_with(self._fit_regression(train), self.features[test])
        return residuals


def _compute_log(values: Floats) -> Floats:
    return np.log(np.maximum(values, 1e-9))
