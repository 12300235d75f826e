"""Performance prediction, its scores, and feature importance."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVC, SVR

from pyela.analysis import Dataset, Validation, feature_importance, predict_performance
from pyela.analysis.methods.performance_prediction import Prediction, compute_regression_scores


def test_regression_scores_match_worked_example():
    observed = np.arange(1.0, 6).reshape(-1, 1)
    predicted = observed + np.array([[1], [0], [0], [0], [-1]])
    # Residual 2 of a total 10; adjusted: 1 − 0.2 · 4 / 2.
    expected = {"mae": 0.4, "mse": 0.4, "r2": 0.8, "adjusted_r2": 0.6}
    assert compute_regression_scores(observed, predicted, 2) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("row_count", "feature_count", "factor"),
    [(76, 70, np.nan), (20, 10, np.nan), (21, 10, 2), (100, 30, 99 / 69), (1, 0, np.nan)],
)
def test_adjusted_r2_needs_over_two_rows_per_feature(row_count, feature_count, factor):
    observed, predicted = np.random.default_rng(0).random((2, row_count, 1))
    scores = compute_regression_scores(observed, predicted, feature_count)
    expected = 1 - factor * (1 - scores["r2"])
    assert scores["adjusted_r2"] == pytest.approx(expected, nan_ok=True)


def test_prediction_omits_adjusted_r2_if_any_test_part_is_too_small():
    table = pd.DataFrame(np.random.default_rng(0).random((13, 3)), columns=["x", "y", "z"])
    table["instance"] = range(13)
    data = Dataset(table, table[["instance"]].assign(algorithm="a", error=table["x"]))
    result = predict_performance(
        data,
        {"two": ["x", "y"], "three": ["x", "y", "z"]},
        model=LinearRegression(),
        validation=Validation(folds=2, n_jobs=1),  # test parts of 7 and 6 instances
    )
    assert result.summary()["adj. R²"].tolist() == ["1.000", "–"]


def test_regression_scores_ignore_constant_outputs():
    observed, predicted = np.random.default_rng(0).random((2, 30, 3)) * [1, 10, 100]
    expected = metrics.r2_score(observed, predicted)
    with_constant = (np.column_stack([values, np.ones(30)]) for values in (observed, predicted))
    assert compute_regression_scores(*with_constant, 1)["r2"] == pytest.approx(expected)


def test_prediction_rank_averages_mae_and_mse_ranks(dataset):
    scores = pd.DataFrame(
        {"algorithm": "a", "set": np.repeat(["x", "y"], 4), "features": 1, "mae": range(8)}
    )
    scores = scores.assign(mse=[0, 2, 4, 6, 1, 3, 5, 7], r2=0, adjusted_r2=0)
    assert Prediction(dataset.performance, scores, pd.DataFrame(), "", pd.DataFrame()).to_frame()[
        "rank"
    ].tolist() == [1, 1.5]


def test_predict_performance_ranks_informative_features_above_sizes(dataset, fast_validation):
    table = predict_performance(dataset, validation=fast_validation).to_frame().set_index("set")
    assert (table.loc["local features (random walk)", "r2"] > 0.95).all()
    assert table.loc["{m, n}", "rank"].tolist() == [3, 3]


def test_predict_performance_has_no_rank_with_too_few_splits(dataset):
    result = predict_performance(dataset, validation=Validation(folds=2, trees=1, n_jobs=1))
    assert result.to_frame()["rank"].isna().all()


def test_predict_performance_has_no_positive_r2_on_shuffled_targets(
    shuffled_dataset, fast_validation
):
    assert (
        predict_performance(shuffled_dataset, validation=fast_validation).to_frame()["r2"] <= 0
    ).all()


@pytest.mark.parametrize("model", [LinearRegression(), SVR(kernel="linear")], ids=repr)
def test_predict_performance_adapts_models_without_nan_or_multioutput_support(
    dataset, fast_validation, model
):
    result = predict_performance(
        dataset,
        {"x": ["x_rws", "sparse_rws", "constant_rws"]},
        model=model,
        validation=fast_validation,
    )
    assert (result.to_frame()["r2"] > 0.98).all()


@pytest.mark.parametrize("scale", [1e-12, 1e60])
def test_predict_performance_is_scale_invariant(fast_validation, scale):
    table = pd.DataFrame({"instance": range(50), "x": scale * np.arange(50)})
    data = Dataset(table, table.rename(columns={"x": "error"}).assign(algorithm="a"))
    assert predict_performance(data, validation=fast_validation).to_frame()["r2"].item() > 0.98


def test_predict_performance_is_independent_of_n_jobs(dataset):
    serial, parallel = (
        predict_performance(dataset, validation=Validation(folds=2, trees=3, n_jobs=n))
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(serial.scores, parallel.scores, check_exact=True)


def test_predict_performance_suggests_closest_feature_name(dataset):
    with pytest.raises(ValueError, match="did you mean 'x_rws'"):
        predict_performance(dataset, {"mine": ["x_rw"]})


def test_feature_importance_is_equal_for_copies_and_low_for_noise(dataset, fast_validation):
    features = ["x_rws", "rho", "noise_rws", "constant_rws"]
    importances = feature_importance(
        dataset, features, trees=200, validation=fast_validation
    ).shares["low"]
    assert importances.sum() == pytest.approx(1)
    assert importances[["x_rws", "rho"]].tolist() == pytest.approx([0.48, 0.48], abs=0.08)
    assert importances["noise_rws"] < 0.06 and importances["constant_rws"] == 0


@pytest.mark.parametrize("model", ["forest", SVR, SVC()], ids=repr)
def test_predict_performance_rejects_model_that_is_no_regressor(dataset, model):
    with pytest.raises(ValueError, match="model must be an instance of a scikit-learn regressor"):
        predict_performance(dataset, model=model)


def test_predict_performance_rejects_sets_without_titles(dataset):
    with pytest.raises(ValueError, match="sets must be a dict"):
        predict_performance(dataset, ["x_rws"])
