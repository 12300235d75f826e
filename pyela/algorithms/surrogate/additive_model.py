"""An additive model, fitted to any number of rows by ridge regression in feature space."""

from dataclasses import dataclass

import numpy as np

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.encoding import Distance, EncodedRows, Float32s

_MAX_STALLED_ITERATIONS = 6


@dataclass(frozen=True)
class AdditiveModel:
    """Predicts ``intercept`` plus the entries of ``table`` at a solution's features."""

    table: Float32s
    intercept: float

    def predict_values(self, rows: EncodedRows) -> Floats:
        """Return the prediction for each of ``rows``."""
        return np.asarray(rows.feature_matrix @ self.table + self.intercept, float)


def fit_additive_model(
    rows: EncodedRows,
    targets: Floats,
    distance: Distance,
    noise: float,
    max_iteration_count: int,
    held_out_rows: slice = slice(0),
) -> AdditiveModel:
    """Return the posterior mean under the covariance ``-distance``, by conjugate gradients.

    The prior covariance of the table is the preconditioner, so it is never inverted. An iteration
    takes time linear in the rows' features. The ``held_out_rows`` are not fitted: the result is
    the iterate that predicts them best, which regularises where the targets are not additive.
    """
    matrix, encoding = rows.feature_matrix, rows.encoding
    transposed = matrix.T
    is_fitted = np.ones(len(rows), np.float32)
    is_fitted[held_out_rows] = 0
    mean_weights = is_fitted / is_fitted.sum()
    scale = float(targets.std()) or 1.0
    errors = ((targets - np.average(targets, weights=is_fitted)) / scale).astype(np.float32)
    residual: Float32s = transposed @ (errors * is_fitted)
    # `direction` is the prior covariance times `dual_direction`.
    table, direction, dual_direction = np.zeros((3, encoding.feature_count), np.float32)
    best_table, best_loss, best_iteration = table, np.inf, 0
    previous_norm, tolerance = np.inf, 0.0
    for iteration in range(max_iteration_count):
        preconditioned = -encoding.build_tables(residual[:, None], distance)[:, 0]
        norm = float(residual @ preconditioned)
        if norm <= tolerance or iteration > best_iteration + _MAX_STALLED_ITERATIONS:
            break
        tolerance = max(tolerance, 1e-11 * norm)
        direction = preconditioned + norm / previous_norm * direction
        dual_direction = residual + norm / previous_norm * dual_direction
        predictions = matrix @ direction
        predictions -= mean_weights @ predictions
        product = transposed @ (predictions * is_fitted) + noise * dual_direction
        if (curvature := float(direction @ product)) <= 0:
            break
        table = table + norm / curvature * direction
        residual -= norm / curvature * product
        errors -= norm / curvature * predictions
        previous_norm = norm
        if (loss := float(np.square(errors[held_out_rows]).sum())) <= best_loss:
            best_table, best_loss, best_iteration = table, loss, iteration
    table = best_table * scale
    return AdditiveModel(table, float(np.mean(targets - matrix @ table)))
