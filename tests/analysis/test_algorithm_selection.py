"""The selectors, their error rates and merits, and the decision tree."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyela.analysis import (
    ClassificationSelector,
    Dataset,
    RegressionSelector,
    compare_algorithms,
    decision_tree,
    select_by_classification,
    select_by_regression,
)
from pyela.analysis.methods.regression_selection import estimate_unbiased_vbs
from pyela.analysis.models.forests import make_forest


@parametrize_with_checks(
    [
        ClassificationSelector(make_forest(1, classify=True, tree_count=3)),
        RegressionSelector(make_forest(1, tree_count=3)),
    ]
)
def test_selectors_pass_sklearn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "selector",
    [
        ClassificationSelector(),
        ClassificationSelector(RidgeClassifier()),
        RegressionSelector(),
        RegressionSelector(LinearRegression()),
    ],
    ids=repr,
)
def test_selectors_respect_maximise(selector):
    X = [[0, np.nan], [1, 5], [8, 5], [9, np.nan]]
    y = pd.DataFrame({"a": [1, 1, 5, 5], "b": [2, 2, 3, 3]})
    assert selector.set_params(maximise=True).fit(X, y).predict(X).tolist() == list("bbaa")
    assert selector.score(X, y[["b", "a"]]) == 0
    assert selector.score(X, -y) == -1.5
    assert selector.fit(X, y.to_numpy()).score(X, y) == 0


def make_worked_example(maximise=False):
    """Two identical folds of five instances; the feature separates the first two from the others.

    The means are 1 1 5 5 5 for a, and 3 3 4 4 6 for b. The difference is significant except on the
    last instance, whose runs are 3 apart instead of 0.1.
    At half the budget every result is worse by 1, so a cost of 10 in 100 evaluations adds 0.2.
    """
    means = {"a": [1, 1, 5, 5, 5], "b": [3, 3, 4, 4, 6]}
    rows = [
        (
            i,
            name,
            run,
            evaluations,
            mean[i % 5] + (run - 2) * (3 if i % 5 == 4 else 0.1) + (evaluations == 50),
        )
        for i in range(10)
        for name, mean in means.items()
        for run in range(5)
        for evaluations in (50, 100)
    ]
    runs = pd.DataFrame(rows, columns=["instance", "algorithm", "run", "evaluations", "value"])
    runs["value"] *= -1 if maximise else 1
    features = pd.DataFrame({"instance": range(10), "evaluations": 10, "x": [0, 0, 1, 1, 1] * 2})
    data = Dataset(features, runs, maximise=maximise)
    data.folds = pd.Series([1] * 5 + [2] * 5, data.instances)
    return data


@pytest.fixture
def predefined_folds(fast_validation):
    fast_validation.folds = None
    return fast_validation


@pytest.mark.parametrize("maximise", [False, True])
def test_select_by_regression_matches_worked_example(predefined_folds, maximise):
    result = select_by_regression(
        make_worked_example(maximise), model=DecisionTreeRegressor(), validation=predefined_folds
    )
    # Virtual best 15/5, single best (a) 17/5, selected (a a b b b) 16/5, and 17/5 with cost.
    sign = -1 if maximise else 1
    expected = {"virtual_best": 3 * sign, "single_best": 3.4 * sign, "selected": 3.2 * sign}
    expected |= {"merit": 0.5, "merit_by_split": 0.5, "merit_cost": 1.0, "cost": 10}
    assert result.to_frame().iloc[0][list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("maximise", [False, True])
def test_select_by_classification_matches_worked_example(predefined_folds, maximise):
    result = select_by_classification(
        make_worked_example(maximise), model=DecisionTreeClassifier(), validation=predefined_folds
    )
    # The selector is wrong on the last instance, insignificantly; a alone is significantly on two.
    assert result.to_frame()[["error_average", "error_rank"]].to_numpy().tolist() == [
        [0.2, 0],
        [0.4, 0.4],
    ]


def test_compare_algorithms_matches_worked_example():
    table = compare_algorithms(make_worked_example()).to_frame()
    np.testing.assert_allclose(
        table[["mean", "best", "not_outperformed"]], [[3.4, 0.6, 0.6], [4, 0.4, 0.6]]
    )


def test_single_best_solver_is_chosen_on_training_part(predefined_folds):
    runs = pd.DataFrame({"instance": range(10), "a": [0] * 5 + [9] * 5, "b": 4})
    data = Dataset(runs[["instance"]].assign(x=1), runs, maximise=False)
    data.folds = pd.Series([1] * 5 + [2] * 5, data.instances)
    assert select_by_regression(data, validation=predefined_folds).single_best == 6.5
    errors = select_by_classification(data, validation=predefined_folds).to_frame()
    assert errors["error_average"].tolist() == [1, 1]
    assert errors["error_rank"].isna().all()  # no test is significant with one run


def test_select_by_regression_matches_cross_val_predict(dataset, fast_validation):
    X, y, model = dataset.table[["noise_rws"]], dataset.performance.means, DecisionTreeRegressor()
    selected = cross_val_predict(
        RegressionSelector(model), X, y.to_numpy(), cv=fast_validation.splits(dataset)
    )
    result = select_by_regression(
        dataset, {"x": ["noise_rws"]}, model=model, validation=fast_validation
    )
    assert result.to_frame()["selected"].item() == pytest.approx(
        y.to_numpy()[range(120), selected].mean()
    )


def test_select_by_regression_beats_single_best_unless_targets_are_shuffled(
    dataset, shuffled_dataset, fast_validation
):
    assert (
        select_by_regression(dataset, validation=fast_validation).to_frame()["merit_high"].iloc[0]
        < 0.05
    )
    assert (
        select_by_regression(shuffled_dataset, validation=fast_validation).to_frame()["merit_high"]
        >= 1
    ).all()


def test_estimate_unbiased_vbs_matches_worked_example():
    runs = np.array([[[1, 4], [2, 2]], [[1, 1], [5, np.nan]]])
    # Without the first run b leads with 2 and scores 2; without the second a, with 1, scores 4.
    # So the jackknife gives 2 · 2 − (2 + 1) / 2, and the held-out runs (2 + 4) / 2.
    np.testing.assert_array_equal(estimate_unbiased_vbs(runs), [[2.5, np.nan], [3, np.nan]])


@pytest.mark.parametrize("signal", [0, 0.3, 3])
def test_noise_floor_brackets_oracle_merit(fast_validation, signal):
    rng = np.random.default_rng(0)
    true_means = rng.normal(0, signal, (2000, 3))
    keys = {"instance": range(2000), "algorithm": list("abc"), "run": range(5)}
    runs = pd.MultiIndex.from_product(keys.values(), names=keys).to_frame(index=False)
    runs["error"] = np.repeat(true_means, 5) + rng.normal(size=len(runs))
    data = Dataset(pd.DataFrame({"instance": range(2000), "x": 1}), runs)
    result = select_by_regression(data, model=LinearRegression(), validation=fast_validation)
    gap = result.single_best - result.virtual_best
    means = runs["error"].to_numpy().reshape(2000, 3, 5).mean(axis=2)
    oracle_merit = (
        means[range(2000), true_means.argmin(axis=1)].mean() - result.virtual_best
    ) / gap
    low, high = result.noise_floor
    assert 0.4 * oracle_merit - 0.01 < low < oracle_merit + 0.01
    assert oracle_merit - 0.05 < high < 2.5 * oracle_merit + 0.01


def test_decision_tree_reports_thresholds_in_original_units(fast_validation):
    x = [1e-9, 2e-9, 4e-9, np.nan] * 5
    runs = pd.DataFrame({"instance": range(20), "a": [0, 0, 1, 1] * 5, "b": 0.5})
    result = decision_tree(
        Dataset(runs[["instance"]].assign(x=x), runs, maximise=False), validation=fast_validation
    )
    assert result.to_frame().to_numpy().tolist() == [
        ["x ≤ 3e-09", "a", 10, 10],
        ["x > 3e-09 or missing", "b", 10, 10],
    ]
    assert result.error == 0


def test_noise_floor_is_at_most_one(fast_validation):
    # Whichever run is held out, the other one selects the algorithm that is worse on it.
    errors = {"a": [0, 4], "b": [3, 0]}
    rows = [
        (i, a, errors[a][run] + i % 2 * 2 * (a == "b"))
        for i in range(20)
        for a in "ab"
        for run in (0, 1)
    ]
    runs = pd.DataFrame(rows, columns=["instance", "algorithm", "error"])
    data = Dataset(pd.DataFrame({"instance": range(20), "x": 1}), runs)
    assert select_by_regression(data, validation=fast_validation).noise_floor == (1, 1)


def test_decision_tree_parenthesises_disjunctions(fast_validation):
    table = pd.DataFrame({"instance": range(60), "x": [0, 1, np.nan] * 20, "y": [0, 1] * 30})
    wins = (table["x"] != 0) & (table["y"] == 1)
    data = Dataset(table, table[["instance"]].assign(a=1.0 * wins, b=0.5), maximise=True)
    rules = (
        decision_tree(data, validation=fast_validation).to_frame().set_index("algorithm")["rule"]
    )
    assert set(rules["a"].split(" and ")) == {"(x > 0.5 or missing)", "y > 0.5"}
