"""The default regressor and selector, and their candidates."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import ttest_1samp
from sklearn.metrics import r2_score

from pyela.analysis import BlendedRegressor, Dataset, RegressionSelector, Validation
from pyela.analysis.methods.model_weights import describe_weights
from pyela.analysis.models import blended_selection
from pyela.analysis.models.bagged_trees import BaggedTrees, TreeEncoder
from pyela.analysis.models.blended_regression import minimise_on_simplex
from pyela.report import write_report


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(blended_selection, "_MAX_TREE_COUNT", 25)


def test_minimise_on_simplex_matches_constrained_optimiser(rng):
    for _ in range(10):
        errors = rng.normal(size=(6, 4)) + rng.normal(size=(6, 1))
        gram = errors.T @ errors
        expected = minimize(
            lambda weights, gram=gram: weights @ gram @ weights,
            np.full(4, 0.25),
            bounds=[(0, 1)] * 4,
            constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
            tol=1e-12,
        )
        np.testing.assert_allclose(minimise_on_simplex(gram), expected.x, atol=1e-4)


def test_t_statistic_matches_scipy_on_group_sums(rng):
    values = rng.normal(0.3, 1, (2, 20))
    actual = blended_selection.compute_t_statistic(values.ravel(), np.arange(40) % 20)
    assert actual == pytest.approx(ttest_1samp(values.sum(axis=0), 0).statistic)


def test_out_of_bag_predictions_omit_copies(rng):
    table = np.tile(rng.normal(size=(60, 4)), (3, 1))
    X, y = table[:, :3], table[:, 3:]
    assert r2_score(y, BaggedTrees(X, y, np.arange(180) % 60, 20, rng).held_out) < 0.1
    assert r2_score(y, BaggedTrees(X, y, np.arange(180), 20, rng).held_out) > 0.8


def test_trees_predict_mean_and_deviation_of_their_members(rng):
    X, y = rng.random((2, 40, 2)) * 10
    forest = BaggedTrees(X, y, np.arange(40), 10, rng)
    scaled = np.array([tree.predict(X.astype(np.float32))[:, :, 0] for tree in forest._trees])
    members = scaled * np.ptp(y, axis=0).max() + y.mean(axis=0)
    expected = members.mean(axis=0), members.std(axis=0)
    np.testing.assert_allclose(forest.predict_with_deviation(X), expected, atol=1e-12)


def test_trees_separate_missing_values_from_the_median(rng):
    X = rng.choice([-1, 0, 1, np.nan], (80, 1))
    y, encoded = np.isnan(X) * 1.0, TreeEncoder(X).transform(X)
    np.testing.assert_allclose(
        BaggedTrees(encoded, y, np.arange(80), 10, rng).held_out, y, atol=1e-9
    )


@pytest.mark.parametrize(
    ("compute_target", "expected_candidate"),
    [
        (lambda X: X[:, :4].sum(axis=1), "kernel regression"),
        (lambda X: (X[:, 0] > 0.3) * (X[:, 1] < 0.7) * 1.0, "extra trees"),
        (lambda X: np.exp(3 * X[:, :4].sum(axis=1)), "kernel regression on logarithms"),
    ],
)
def test_regressor_weights_the_suitable_candidate(rng, compute_target, expected_candidate):
    X, X_test = rng.random((2, 150, 6))
    model = BlendedRegressor().fit(X, compute_target(X))
    assert model.candidate_weights_[expected_candidate] > 0.5
    assert sum(model.candidate_weights_.values()) == pytest.approx(1)
    assert model.score(X_test, compute_target(X_test)) > 0.75
    assert model.feature_importances_[4:].sum() < 0.1


def test_regressor_shrinks_noise_to_the_mean_despite_copies(rng):
    table = np.tile(rng.normal(size=(60, 5)), (3, 1))
    model = BlendedRegressor().fit(table[:, :4], table[:, 4])
    assert model.predict(rng.normal(size=(100, 4))).std() < 0.25


def test_regressor_is_scale_equivariant_and_picklable(rng):
    X = rng.random((30, 3))
    y, X[:5, 2] = X[:, :2] + 1, np.nan
    expected = BlendedRegressor().fit(X, y).predict(X)
    model = pickle.loads(pickle.dumps(BlendedRegressor().fit(X * 2.0**-500, y * 2.0**600)))
    np.testing.assert_allclose(model.predict(X * 2.0**-500) / 2.0**600, expected)


@pytest.mark.parametrize("row_count", [1, 3, 12])
def test_blends_fit_constant_targets_and_few_rows(row_count):
    X, y = np.arange(row_count)[:, None], np.tile([2.0, 0.0, 0.0], (row_count, 1))
    np.testing.assert_allclose(BlendedRegressor().fit(X, y).predict([[0.5]]), y[:1])
    selector = RegressionSelector().fit(X, y)
    assert selector.predict([[0.5]]).tolist() == [1]
    np.testing.assert_allclose(selector.predict_performance([[0.5]]), y[:1], atol=1e-9)
    assert RegressionSelector().fit(X, y[:, 1]).predict([[0.5]]).tolist() == [0]


def test_selector_falls_back_on_single_best_for_noise_with_copies(rng):
    table = np.tile(rng.normal(size=(60, 7)), (2, 1))
    X, losses = table[:, :4], table[:, 4:]
    selector = RegressionSelector().fit(X, losses)
    assert selector.candidate_weights_["single best solver"] == 1
    assert set(selector.predict(X)) == {losses.mean(axis=0).argmin()}


def test_selector_avoids_the_usually_fastest_algorithm_where_it_times_out(rng):
    """Algorithm 0 is the fastest on most instances, but where x > 0.5 it often times out."""
    X = rng.random((200, 3))
    times = rng.lognormal(0, 0.2, (200, 2)) * [1, 60]
    times[(X[:, 0] > 0.5) & (rng.random(200) < 0.45), 0] = 1000
    selector = RegressionSelector().fit(X, times)
    X_test = rng.random((200, 3)) * [0.3, 1, 1]
    assert selector.predict(X_test).mean() < 0.05
    assert selector.predict(X_test + np.array([0.7, 0, 0])).mean() > 0.8
    assert "kernel regression on logarithms" in selector.candidate_weights_


def test_selector_uses_all_of_many_algorithms_and_pairs_only_five(rng):
    X, optima = rng.random((150, 1)), np.linspace(0, 1, 12)
    selector = RegressionSelector().fit(X, np.abs(X - optima))
    assert selector.predict(optima[:, None]).tolist() == list(range(12))
    assert len(selector.model_._pairwise._forests) == 10


def test_describe_weights_counts_fallbacks():
    weights = pd.DataFrame(
        {"candidate": ["extra trees", "single best solver"] * 2, "weight": [0.8, 0.2, 0, 1]}
    )
    assert describe_weights(weights) == (
        "single best solver 60 %, extra trees 40 %; "
        "it fell back on the single best solver in 1 of 2 fits"
    )


@pytest.mark.usefixtures("skip_figures")
def test_report_states_the_weights(rng, tmp_path):
    table = pd.DataFrame({"instance": range(30), "x": rng.random(30)})
    runs = pd.DataFrame({"instance": range(30), "a": table["x"], "b": 1 - table["x"]})
    report = write_report(
        Dataset(table, runs, maximise=True),
        tmp_path,
        sections=["prediction", "merit"],
        validation=Validation(folds=2, n_jobs=1),
    )
    for name, fit_count in {"prediction": 4, "merit": 2}.items():
        (sentence,) = report.results[name].describe_models()
        assert "kernel regression" in sentence and sentence in repr(report.results[name])
        assert sentence in report.path.read_text("utf-8")
        weights = pd.read_csv(tmp_path / f"{name}-weights.csv")
        assert weights["weight"].sum() == pytest.approx(fit_count)


def test_single_best_solver_is_weighted_on_all_rows(rng, monkeypatch):
    """The kernel model's held-out fifth is too small to show the gain, and all rows are not."""
    monkeypatch.setattr(blended_selection, "_HELD_OUT_COUNT", 0)
    X = rng.normal(size=(400, 2))
    losses = np.column_stack([X[:, 0] + rng.normal(0, 0.5, 400), np.full(400, 0.5)])
    assert RegressionSelector().fit(X, losses).candidate_weights_["single best solver"] < 0.02
