"""The models that are stored with the bundled training table."""

import numpy as np
import pytest

import pyela
from pyela.selection.training_data import bundled_models


@pytest.mark.parametrize("model_name", bundled_models.MODEL_INPUTS)
def test_stored_model_equals_fit_to_table(model_name):
    """If this fails, run `python -m solver_suite fit` in benchmarks."""
    stored, fitted = bundled_models.load_model(model_name), bundled_models.build_model(model_name)
    np.testing.assert_array_equal(stored.features, fitted.features)
    np.testing.assert_array_equal(stored.losses, fitted.losses)
    # Scaling moves the rows between the normaliser's knots, and beyond both ends.
    queries = fitted.features[::10] * np.random.default_rng(0).uniform(0, 2, (2, 1, 1))
    queries = np.concatenate(queries)
    queries[0, -1] = np.nan
    np.testing.assert_allclose(
        stored.predict_losses(queries), fitted.predict_losses(queries), atol=1e-6
    )
    np.testing.assert_allclose(
        stored.find_nearest_residuals(queries[1]),
        fitted.find_nearest_residuals(queries[1]),
        atol=1e-6,
    )
    assert stored.list_important_features() == fitted.list_important_features()


@pytest.mark.parametrize(("budget", "has_fit_features"), [(30_000, False), (30_001, True)])
def test_engine_selection_uses_fit_features_above_short_budget(budget, has_fit_features):
    problem = pyela.RMNK.generate(rho=0, m=2, n=40, k=2, rng=1)
    recommendation = pyela.recommend(problem, budget=budget, algorithms="engine", rng=1)
    assert recommendation.covered
    assert recommendation.reasons["value"].notna().all()
    assert ("linear_r2" in recommendation.reasons.index) == has_fit_features
