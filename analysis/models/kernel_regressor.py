"""The kernel ridge regression of ``kernel_ridge`` as a scikit-learn regressor."""

from typing import Self

from numpy.typing import ArrayLike

from pyela.analysis.data.arrays import Floats
from pyela.analysis.data.instance_groups import resolve_groups
from pyela.analysis.models.kernel_ridge import DEFAULT_CENTRE_COUNT, AdaptiveMetricKernelRidge
from pyela.analysis.models.matrix_regressor import MatrixRegressor


class KernelRegressor(MatrixRegressor):
    """Kernel ridge regression that learns its distance metric and its penalty.

    A scikit-learn regressor that accepts NaN in the features, and several outputs.

    Parameters
    ----------
    centres : int, default 1000
        The maximum number of training rows on which a kernel is centred.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (feature_count,)
        Each feature's fraction of the fitted function's squared gradients.

    Notes
    -----
    The kernel is Matérn 3/2. The metric comes from the mean outer product of the gradients of an
    earlier fit. For N rows, p features and c = min(N, ``centres``), a fit takes
    O(N c (c + p) + N p² + p³) time. Above 256 features the metric has low rank, and the last two
    terms vanish.

    Examples
    --------
    >>> KernelRegressor().fit([[0], [1], [2], [3]], [0, 2, 4, 6]).predict([[1.5]]).round(1).item()
    3.0
    """

    def __init__(self, centres: int = DEFAULT_CENTRE_COUNT) -> None:
        self.centres = centres

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the model.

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
        KernelRegressor
            This estimator.
        """
        features, targets = self._validate_training_data(X, y)
        self.regression_ = AdaptiveMetricKernelRidge(
            features, targets, centres=self.centres, groups=resolve_groups(features, groups)
        )
        self.feature_importances_ = self.regression_.importances
        return self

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
        return self.regression_.predict(features).reshape(len(features), *self.output_shape_)
