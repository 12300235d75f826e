"""The base class of pyela's scikit-learn regressors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pyela.analysis.data.arrays import Floats


class MatrixRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The input checks of a regressor that accepts NaN in the features, and several outputs."""

    def _validate_training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """Return the features and the targets as matrices, and set ``output_shape_``."""
        features, targets = validate_data(
            self,
            X,
            y,
            dtype=float,
            multi_output=True,
            y_numeric=True,
            ensure_all_finite="allow-nan",
        )
        self.output_shape_ = targets.shape[1:]
        return features, np.asarray(targets, float).reshape(len(targets), -1)

    def _validate_features(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=float, reset=False, ensure_all_finite="allow-nan")
        return np.asarray(features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.multi_output = True
        return tags
