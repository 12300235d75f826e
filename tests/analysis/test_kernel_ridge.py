"""Kernel regression with a learned metric."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyela.analysis import KernelRegressor
from pyela.analysis.models import kernel_function, kernel_metric, kernel_ridge


@parametrize_with_checks([KernelRegressor(centres=50)])
def test_kernel_regressor_passes_sklearn_checks(estimator, check):
    check(estimator)


def test_solve_ridge_matches_gaussian_process_mean(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_PENALTIES", np.array([[0.1]]))
    monkeypatch.setattr(kernel_function, "_MAX_BLOCK_SIZE", 500)
    points, y = np.random.default_rng(0).normal(size=(2, 60, 3))
    process = GaussianProcessRegressor(Matern(3**0.5, nu=1.5), alpha=0.1, optimizer=None)
    weights = kernel_ridge._solve_ridge(points, points, y, np.arange(len(y)))
    assert np.allclose(weights, process.fit(points, y).alpha_, atol=0.01)


def make_latent_data(count, seed):
    """Ten noisy copies of the latent variable that determines y, and twenty random columns."""
    rng = np.random.default_rng(seed)
    latent = rng.uniform(-2, 2, (count, 1))
    X = np.hstack([latent + rng.normal(0, 0.7, (count, 10)), rng.normal(size=(count, 20))])
    return X, np.sin(1.5 * latent[:, 0])


@pytest.mark.parametrize("centres", [60, 1000])
def test_kernel_regressor_outperforms_trees_on_noisy_features(centres):
    (X, y), (X_test, y_test) = make_latent_data(400, 1), make_latent_data(1000, 2)
    model = KernelRegressor(centres).fit(X, y)
    trees = ExtraTreesRegressor(30, random_state=0).fit(X, y)
    assert model.score(X_test, y_test) > trees.score(X_test, y_test) > 0.5
    assert model.feature_importances_[:10].sum() > 0.9


def test_kernel_regressor_is_robust_to_scale_missing_values_and_outliers():
    (X, y), (X_test, y_test) = make_latent_data(200, 1), make_latent_data(500, 2)
    baseline = KernelRegressor().fit(X, y).predict(X_test)
    scales = np.geomspace(1e-200, 1e200, 30)
    scaled = KernelRegressor().fit(X * scales, y * 1e200).predict(X_test * scales)
    assert np.allclose(scaled / 1e200, baseline, atol=1e-6)
    X[::7, 0], X[:, 11], X[:, 12], X[0, 1], X_test[0, 2] = np.nan, np.nan, 5, 1e30, -1e30
    assert (
        r2_score(y_test, KernelRegressor().fit(X, y).predict(X_test))
        > r2_score(y_test, baseline) - 0.05
    )


@pytest.mark.parametrize(("rows", "columns"), [(30, 5), (100, 120), (400, 30)])
def test_kernel_regressor_does_not_fit_noise(rows, columns):
    rng = np.random.default_rng(rows)
    X, X_test, y = *rng.normal(size=(2, rows, columns)), rng.normal(size=(rows, 3))
    assert KernelRegressor().fit(X, y).predict(X_test).std() < 0.4


def test_low_rank_metric_matches_dense_metric_for_low_rank_gradients():
    rng = np.random.default_rng(0)
    gradients, X = rng.normal(size=(100, 5)) @ rng.normal(size=(5, 80)), rng.normal(size=(10, 80))
    dense = kernel_metric.compute_dense_metric(gradients.T @ gradients)
    low_rank = kernel_metric.compute_low_rank_metric(gradients)
    # Like an array, a LowRankMetric can be multiplied and divided by a number.
    np.testing.assert_allclose(pdist(X @ (low_rank * 6 / 3)), 2 * pdist(X @ dense), rtol=1e-4)


def test_low_rank_fit_is_as_accurate_as_dense_fit(monkeypatch):
    tables = [make_latent_data(count, seed) for count, seed in [(150, 1), (500, 2)]]
    rng = np.random.default_rng(3)
    (X, y), (X_test, y_test) = (
        (np.hstack([X, rng.normal(size=(len(X), 60))]), np.column_stack([y, -y])) for X, y in tables
    )
    dense_r2 = KernelRegressor().fit(X, y).score(X_test, y_test)
    monkeypatch.setattr(kernel_metric, "MAX_DENSE_FEATURES", 60)
    model = KernelRegressor().fit(X, y)
    assert isinstance(model.regression_.function.metric, kernel_metric.LowRankMetric)
    assert model.score(X_test, y_test) > dense_r2 - 0.02
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[:10].sum() > 0.5
    assert KernelRegressor().fit(X, np.ones(len(X))).predict(X_test[:1]) == 1


@pytest.mark.parametrize(("held_out_count", "expected_count"), [(0, 20), (15, 40), (1000, 100)])
def test_held_out_predictions_omit_whole_groups(held_out_count, expected_count):
    table = np.tile(np.random.default_rng(0).normal(size=(50, 6)), (2, 1))
    X, y, groups = table[:, :4], table[:, 4:], np.arange(100) % 50
    y[:, 0] = 5 * X[:, 0]
    held_out = kernel_ridge.AdaptiveMetricKernelRidge(
        X, y, groups=groups, held_out_count=held_out_count
    ).held_out
    rows = ~np.isnan(held_out[:, 0])
    assert rows.sum() == expected_count and np.array_equal(rows[:50], rows[50:])
    signal_r2, noise_r2 = r2_score(y[rows], held_out[rows], multioutput="raw_values")
    assert signal_r2 > 0.8 and noise_r2 < 0.2
