"""Adapters that give any scikit-learn estimator scaled inputs, several outputs and groups."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.model_selection import check_cv
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from pyela.analysis.data.arrays import Floats, Indices, compute_nanmean
from pyela.analysis.data.splits import count_groups, split_groups

# A scikit-learn estimator; that library has no type annotations.
type Model = Any


class FeatureScaler(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Scale features to mean 0 and standard deviation 1. With ``impute``, NaN becomes the mean.

    Even trees need it: they work in single precision and treat a range below 1e-7 as constant.
    Unlike scikit-learn's scaler and imputer, it keeps all-NaN columns and does not warn.
    """

    def __init__(self, impute: bool = False) -> None:
        self.impute = impute

    def fit(self, X: Floats, y: object = None) -> Self:
        values = np.asarray(X, float)
        self.mean_ = np.nan_to_num(compute_nanmean(values, axis=0))
        deviation = np.sqrt(compute_nanmean((values - self.mean_) ** 2, axis=0))
        # An infinite scale maps a constant column to 0.
        self.scale_ = np.where(deviation > 1e-12 * np.abs(self.mean_), deviation, np.inf)
        return self

    def transform(self, X: Floats) -> Floats:
        values = np.clip((np.asarray(X, float) - self.mean_) / self.scale_, -1e30, 1e30)
        return np.asarray(np.nan_to_num(values) if self.impute else values)


def fit_pipeline(model: Model, X: Floats, y: NDArray[Any], groups: Indices) -> Pipeline:
    """Fit a scaler and a clone of ``model``, adapted to NaN and several outputs if necessary.

    The final estimator gets ``groups`` if its ``fit`` accepts them. If it has a ``cv`` parameter
    and some rows share a group, its inner cross-validation gets folds that keep groups together.
    """
    tags = get_tags(model)
    cloned = final = clone(model)
    prefix = "model__"
    while isinstance(final, Pipeline):
        name, final = final.steps[-1]
        prefix += f"{name}__"
    if "cv" in final.get_params(deep=False) and 1 < count_groups(groups) < len(groups):
        fold_count = check_cv(final.cv).get_n_splits(X, y, groups)
        final.set_params(cv=split_groups(groups, max(2, fold_count)))
    arguments = {f"{prefix}groups": groups} if has_fit_parameter(final, "groups") else {}
    if y.ndim > 1 and not tags.target_tags.multi_output:
        cloned = MultiOutputRegressor(cloned)
    scaler = FeatureScaler(impute=not tags.input_tags.allow_nan)
    return Pipeline([("standardise", scaler), ("model", cloned)]).fit(X, y, **arguments)


class ScaledTargetRegressor(BaseEstimator):  # type: ignore[misc]
    """Fits ``estimator`` to a matrix of targets, each centred, and all divided by one scale."""

    def __init__(self, estimator: Model) -> None:
        self.estimator = estimator

    def fit(self, X: Floats, y: Floats, groups: Indices) -> Self:
        self.mean_ = y.mean(axis=0)
        self.scale_ = float((y - self.mean_).std()) or 1.0
        targets = (y - self.mean_) / self.scale_
        targets = targets if y.shape[1] > 1 else targets[:, 0]
        self.model_ = fit_pipeline(self.estimator, X, targets, groups)
        return self

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.model_.predict(X).reshape(len(X), -1) * self.scale_ + self.mean_)


def adapt_regressor(model: Model) -> Model:
    """Return ``model`` in a ``ScaledTargetRegressor``, unless it has ``needs_original_targets``."""
    return (
        model if getattr(model, "needs_original_targets", False) else ScaledTargetRegressor(model)
    )


def get_fitted_attribute(fitted: Model, name: str) -> Any:
    """Return an attribute of the estimator inside any selector, adapter or pipeline, or None."""
    while hasattr(fitted, "model_"):
        fitted = fitted.model_
    return getattr(fitted[-1] if isinstance(fitted, Pipeline) else fitted, name, None)
