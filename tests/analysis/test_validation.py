"""The splits, the cache and the workers of `Validation`."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from pyela.analysis import Validation, predict_performance
from pyela.analysis.models import cross_validation
from pyela.analysis.models.adapters import ScaledTargetRegressor


@pytest.mark.parametrize(
    ("options", "count", "test_size"),
    [({}, 10, 24), ({"folds": 4}, 4, 30), ({"holdouts": 7}, 7, 12)],
)
def test_splits_partition_instances(dataset, options, count, test_size):
    splits = Validation(**options).splits(dataset)
    assert [len(test) for _, test in splits] == [test_size] * count
    assert all(sorted([*train, *test]) == list(range(120)) for train, test in splits)


def test_validation_caches_fits(dataset, fast_validation, monkeypatch):
    calls, fit = [], cross_validation._fit_split
    monkeypatch.setattr(cross_validation, "_fit_split", lambda *task: calls.append(1) or fit(*task))
    predict_performance(dataset, {"x": ["x_rws"], "same": ["x_rws"]}, validation=fast_validation)
    predict_performance(dataset, {"again": ["x_rws"], "other": ["n"]}, validation=fast_validation)
    assert len(calls) == 2 * 2 * 5  # sets, algorithms, folds


def test_validation_cache_does_not_drop_importances(dataset):
    X = np.column_stack([np.arange(len(dataset)), np.zeros(len(dataset))])
    models = [ScaledTargetRegressor(DecisionTreeRegressor())]
    plain, full = (cross_validation.FitTask(models, X, X[:, :1], flag) for flag in (False, True))
    validation = Validation(folds=2, n_jobs=1)
    validation.run(dataset, [plain], "")
    (fits,) = validation.run(dataset, [full], "")
    assert [fit.importances.tolist() for fit in fits] == [[1, 0], [1, 0]]
    assert validation.run(dataset, [plain], "")[0] is fits


def create_closure_model(column):
    return make_pipeline(FunctionTransformer(lambda X: X[:, [column]]), LinearRegression())


def create_redefined_model(column):
    class Transformer(FunctionTransformer):
        def transform(self, X):
            return X[:, [column]]

    return make_pipeline(Transformer(), LinearRegression())


@pytest.mark.parametrize("create_model", [create_closure_model, create_redefined_model])
def test_validation_cache_distinguishes_models_with_equal_repr(dataset, create_model):
    validation, data = Validation(folds=2, n_jobs=1), dataset.with_algorithms(["low"])
    for column in 0, 1, 1, 0, 1, 0:
        scores = predict_performance(
            data, {"both": ["x_rws", "n"]}, model=create_model(column), validation=validation
        ).scores
        assert (scores["r2"].mean() > 0.9) == (column == 0)


def test_validation_models_splits_large_forest_into_parts():
    parts = Validation(trees=500).models(None, np.zeros((60_000, 1)))
    assert sum(part.n_estimators for part in parts) == 500
    assert max(part.n_estimators for part in parts) < 20
    assert len({part.random_state for part in parts}) == len(parts)


def test_model_with_deferred_annotations_is_sent_to_workers():
    namespace = {"__name__": "user_script"}
    exec("def double(value: Undefined) -> Undefined: return 2 * value", namespace)
    assert Validation(n_jobs=2).map(namespace["double"], [(1,), (2,)], "") == [2, 4]
