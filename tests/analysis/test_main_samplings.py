"""The choice of main samplings, also where instances have different samplings."""

import numpy as np
import pandas as pd
import pytest

from pyela.analysis import Dataset, compare_samplings
from pyela.analysis.data.feature_sets import build_predictors


def make_features(ids, sampling, evaluations, **values):
    keys = {"instance": list(ids), "sampling": sampling, "evaluations": evaluations}
    return pd.DataFrame(keys | values)


def test_concatenated_samplings_keep_every_feature_and_its_cost():
    long = make_features("ab", "long", 100, x=[1, np.nan], y=[2, 3])
    short = make_features("bc", "short", 10, x=[4, 5], y=[6, 7], z=[8, 9])
    data = Dataset(pd.concat([long, short]))
    np.testing.assert_array_equal(data.table, [[1, 2, np.nan], [np.nan, 3, 8], [5, 7, 9]])
    predictors = build_predictors(data, {"x": ["x"], "all": ["x", "z"]})
    assert predictors["x"].cost.tolist() == [100, 100, 10]
    assert predictors["all"].cost.tolist() == [100, 110, 10]
    assert "1 of 3 instances lack the sampling 'long' and use 'short'" in data.notes[0]
    assert "'short' is missing for 1 of 3 instances ('a')" in data.notes[1]


def test_compare_samplings_uses_only_shared_instances(tables, fast_validation):
    features = tables["features"].query("sampling != 'long' or instance < 'i060'")
    data = Dataset(features, instances=tables["instances"])
    table = (
        compare_samplings(data, ["rho"], validation=fast_validation)
        .to_frame()
        .set_index("sampling")
    )
    assert table.loc["long", "r2_rho"] > 0.9
    disjoint = Dataset(features.query("sampling == 'long' or instance >= 'i060'"))
    with pytest.raises(ValueError, match="instances that have every sampling"):
        compare_samplings(disjoint, validation=fast_validation)


def test_concatenated_samplings_keep_parameters_that_only_a_later_one_has():
    first = make_features("ab", "first", 1, x=[1, 2])
    second = make_features("ba", "second", 1, y=[3, 4], n=[5, 6], move=["swap", "flip"])
    parameters = Dataset(pd.concat([first, second])).parameters
    assert parameters.to_dict("list") == {"n": [6, 5], "move=swap": [0, 1]}


@pytest.mark.parametrize(("length", "expected"), [(5.0, "ℓ = 5"), ("2n", "ℓ = 2n")])
def test_compare_samplings_accepts_blank_kind_and_text_length(length, expected):
    tables = [make_features("abcdefghij", str(cost), cost, x=range(10)) for cost in (1, 2)]
    settings = pd.DataFrame({"sampling": ["1", "2"], "kind": None, "length": length})
    result = compare_samplings(Dataset(pd.concat(tables), samplings=settings))
    assert result.table["series"].tolist() == [expected] * 2


def test_main_samplings_selects_most_expensive(dataset):
    assert [sampling.label for sampling in dataset.main_samplings] == ["long"]
