"""Algorithm selectors, as scikit-learn estimators.

``losses`` has a row per instance and a column per algorithm, and smaller is better.
"""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import check_is_fitted, validate_data

from pyela.analysis.data.arrays import Floats, Indices
from pyela.analysis.data.instance_groups import resolve_groups
from pyela.analysis.models.adapters import Model, ScaledTargetRegressor, fit_pipeline
from pyela.analysis.models.blended_selection import BlendedSelection
from pyela.analysis.models.feature_alignment import align_features, find_missing_patterns
from pyela.analysis.models.forests import make_forest
from pyela.analysis.models.target_transform import DEFAULT_LEVEL, scale_row_means


def find_best_algorithms(losses: Floats) -> Indices:
    """Return each row's argmin. A tie goes to the column with the smaller mean."""
    order = np.argsort(losses.mean(axis=0), kind="stable")
    return np.asarray(order[losses[:, order].argmin(axis=1)])


class Selector(BaseEstimator, ABC):  # type: ignore[misc]
    """The interface of the selectors. A subclass fits a model and computes scores with it."""

    maximise: bool

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the selector.

        Parameters
        ----------
        X : array-like of shape (instance_count, feature_count)
            The features, which may have NaN.
        y : array-like of shape (instance_count, algorithm_count)
            The performance. A DataFrame's column names become the algorithms' names.
        groups : array-like of shape (instance_count,), optional
            Labels of rows that the model's tuning never separates; by default, repeated rows.

        Returns
        -------
        Selector
            This estimator.
        """
        features, performance = validate_data(
            self, X, y, multi_output=True, y_numeric=True, ensure_all_finite="allow-nan"
        )
        losses = self._to_losses(performance)
        self.missing_patterns_ = find_missing_patterns(X)
        self.algorithms_ = np.asarray(getattr(y, "columns", range(losses.shape[1])))
        self._has_algorithm_names = hasattr(y, "columns")
        codes = resolve_groups(features, groups)
        self.model_ = self._fit_model(np.asarray(features, float), losses, codes)
        return self

    def preferences(self, X: ArrayLike) -> Floats:
        """Score each algorithm on each instance.

        Parameters
        ----------
        X : array-like of shape (instance_count, feature_count)
            The features, as for ``predict``.

        Returns
        -------
        ndarray of shape (instance_count, algorithm_count)
            The scores. The algorithm with the greatest is selected.
        """
        return self._compute_scores(self._validate_features(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Select an algorithm for each instance.

        Parameters
        ----------
        X : array-like of shape (instance_count, feature_count)
            The features. A Series, as ``pyela.features`` returns, is one instance. If the selector
            was fitted to a DataFrame, columns are matched by name, and others are ignored.

        Returns
        -------
        ndarray of shape (instance_count,)
            The algorithms' names, or their column indices if ``y`` had no names.
        """
        selected = self.preferences(X).argmax(axis=1)
        return np.asarray(self.algorithms_[selected])

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Compute the negative mean regret of the selected algorithms.

        Parameters
        ----------
        X : array-like of shape (instance_count, feature_count)
            The features.
        y : array-like of shape (instance_count, algorithm_count)
            The observed performance.

        Returns
        -------
        float
            0 if the best algorithm is always selected, and otherwise negative.
        """
        selected = self.preferences(X).argmax(axis=1)
        losses = self._to_losses(
            y[self.algorithms_] if self._has_algorithm_names and isinstance(y, pd.DataFrame) else y
        )
        return float((losses.min(axis=1) - losses[np.arange(len(losses)), selected]).mean())

    def _validate_features(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        X = align_features(X, getattr(self, "feature_names_in_", None), self.missing_patterns_)
        return np.asarray(validate_data(self, X, reset=False, ensure_all_finite="allow-nan"), float)

    def _to_losses(self, performance: ArrayLike) -> Floats:
        values = np.asarray(performance, float)
        return (-values if self.maximise else values).reshape(len(values), -1)

    @abstractmethod
    def _fit_model(self, features: Floats, losses: Floats, groups: Indices) -> Model: ...

    @abstractmethod
    def _compute_scores(self, features: Floats) -> Floats: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


class ClassificationSelector(Selector):
    """A selector that classifies instances by the algorithm with the best mean.

    Parameters
    ----------
    estimator : classifier, optional
        Any scikit-learn classifier; by default 100 extremely randomised trees.
    maximise : bool, default False
        Whether a larger performance is better.
    random_state : int, optional
        The seed of the default classifier.

    Attributes
    ----------
    algorithms_ : ndarray of shape (algorithm_count,)
        The algorithms' names, after ``fit``.

    Notes
    -----
    This is the selection method of Liefooghe et al. (2020). It costs one fit of the classifier.

    Examples
    --------
    >>> performance = pd.DataFrame({"greedy": [1, 1, 5, 5], "anneal": [2, 2, 3, 3]})
    >>> selector = ClassificationSelector(random_state=0).fit([[0], [1], [8], [9]], performance)
    >>> selector.predict([[0.5], [8.5]]).tolist()
    ['greedy', 'anneal']
    """

    def __init__(
        self, estimator: Model = None, *, maximise: bool = False, random_state: int | None = None
    ) -> None:
        self.estimator = estimator
        self.maximise = maximise
        self.random_state = random_state

    def _fit_model(self, features: Floats, losses: Floats, groups: Indices) -> Model:
        labels = find_best_algorithms(losses)
        model = self.estimator
        if len(np.unique(labels)) == 1:
            model = DummyClassifier()  # many classifiers raise for a single class
        elif model is None:
            model = make_forest(features.shape[1], classify=True, seed=self.random_state)
        return fit_pipeline(model, features, labels, groups)

    def _compute_scores(self, features: Floats) -> Floats:
        scores = np.zeros((len(features), len(self.algorithms_)))
        if hasattr(self.model_, "predict_proba"):
            scores[:, self.model_.classes_] = self.model_.predict_proba(features)
        else:
            scores[np.arange(len(features)), self.model_.predict(features)] = 1
        return scores


class RegressionSelector(Selector):
    """A selector that predicts each algorithm's performance and selects the best.

    Parameters
    ----------
    estimator : regressor, optional
        Any scikit-learn regressor. By default, the selector blends the scores of kernel regression,
        extra trees on the performance and on its ranks, and cost-sensitive pairwise trees. It falls
        back on the single best solver if the features do not help on held-out training instances.
    maximise : bool, default False
        Whether a larger performance is better.
    level : float in (0, 1], default 0.1
        The factor on each instance's mean over the algorithms in the regression target. That mean
        does not affect the selection, so a small factor makes the model fit the differences.
    random_state : int or None, default 0
        The seed of the default blend.

    Attributes
    ----------
    algorithms_ : ndarray of shape (algorithm_count,)
        The algorithms' names, after ``fit``.
    candidate_weights_ : dict of str to float
        The weight of each candidate of the default blend, by name; empty with an ``estimator``.

    Notes
    -----
    With a forest and ``level=1`` this is the selection method of Cosson et al. (2022). It costs one
    fit of the regressor, or one per algorithm if the regressor has a single output.

    Examples
    --------
    >>> performance = pd.DataFrame({"greedy": [1, 1, 5, 5], "anneal": [2, 2, 3, 3]})
    >>> selector = RegressionSelector().fit([[0], [1], [8], [9]], performance)
    >>> selector.predict_performance([[9]]).round().to_dict("records")
    [{'greedy': 5.0, 'anneal': 3.0}]
    """

    def __init__(
        self,
        estimator: Model = None,
        *,
        maximise: bool = False,
        level: float = DEFAULT_LEVEL,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.maximise = maximise
        self.level = level
        self.random_state = random_state

    def predict_performance(self, X: ArrayLike) -> pd.DataFrame:
        """Predict each algorithm's performance.

        Parameters
        ----------
        X : array-like of shape (instance_count, feature_count)
            The features, as for ``predict``.

        Returns
        -------
        DataFrame of shape (instance_count, algorithm_count)
            The predictions, on the scale of ``y``. The default blend's selection also depends on
            its other candidates, so in a close case it can differ from the best prediction.
        """
        losses = self.model_.predict_losses(self._validate_features(X))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(-losses if self.maximise else losses, index, self.algorithms_)

    def _fit_model(self, features: Floats, losses: Floats, groups: Indices) -> Model:
        if not 0 < self.level <= 1:
            raise ValueError(f"level must be above 0 and at most 1, got {self.level!r}")
        model = (
            BlendedSelection(features, losses, groups, self.level, self.random_state)
            if self.estimator is None
            else _EstimatorSelection(self.estimator, features, losses, groups, self.level)
        )
        self.candidate_weights_ = model.candidate_weights_
        return model

    def _compute_scores(self, features: Floats) -> Floats:
        return np.asarray(-self.model_.compute_scores(features))


class _EstimatorSelection:
    """The interface of ``BlendedSelection`` for one ``estimator``, whose scores are its losses."""

    def __init__(
        self, estimator: Model, X: Floats, losses: Floats, groups: Indices, level: float
    ) -> None:
        self._level = level
        self.candidate_weights_: dict[str, float] = {}
        targets = scale_row_means(losses, level)
        self.model_ = ScaledTargetRegressor(estimator).fit(X, targets, groups)

    def predict_losses(self, X: Floats) -> Floats:
        return scale_row_means(self.model_.predict(X), 1 / self._level)

    compute_scores = predict_losses
