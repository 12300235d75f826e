"""How columns are classified by name, and matched by a fitted selector."""

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import analysis
from pyela.analysis import Dataset, standard_sets
from pyela.analysis.data.feature_table import infer_sampling_kind

IDS = pd.DataFrame({"instance": ["a", "b"]})


def test_standard_errors_follow_their_features_and_are_no_predictors():
    columns = ["instance", "sampling", "evaluations", "repetition", "x_rws", "x_rws_se", "y_se"]
    rows = [
        ["a", "long", 100, 1, 1, 3, 0],
        ["a", "long", 100, 2, 2, 4, 0],
        ["a", "short", 10, 1, 5, 9, 0],
        ["b", "short", 10, 1, 6, 8, 0],
    ]
    data = Dataset(pd.DataFrame(rows, columns=columns))
    assert standard_sets(data)["all features"] == list(data.table) == ["x_rws", "y_se"]
    assert data.standard_errors.to_dict() == {"x_rws": {"a": 2.5, "b": 8}}
    assert data.subset([False, True]).standard_errors.to_dict() == {"x_rws": {"b": 8}}
    assert data.with_samplings(["short"]).standard_errors["x_rws"].tolist() == [9, 8]
    assert data.with_features(["y_se"]).standard_errors.shape == (2, 0)


def test_standard_sets_classify_custom_and_network_columns():
    names = ["my_measure_r1_rws", "my_measure_avg_aws", "plo", "plon_reach", "cplon_sinks", "own"]
    assert standard_sets(Dataset(IDS.assign(**dict.fromkeys(names, 1.0)))) == {
        "all features": names,
        "global features": names[2:5],
        "local features": names[:2],
        "local features (random walk)": names[:1],
        "local features (adaptive walk)": names[1:2],
    }


def test_infer_sampling_kind_agrees_with_catalogue():
    catalogue = pyela.catalogue().query("name != 'feasible'")
    for name, needs in zip(catalogue["name"], catalogue["needs"], strict=True):
        assert (infer_sampling_kind(name).replace("_", " ") or "?") in needs, name


def test_igd_plus_is_minimised_and_may_be_the_first_indicator():
    performance = Dataset(runs=IDS.assign(algorithm="x", igd_plus=1, hypervolume=2)).performance
    assert (performance.indicator, performance.maximise) == ("igd_plus", False)


@pytest.mark.parametrize("cls", [analysis.RegressionSelector, analysis.ClassificationSelector])
def test_selector_matches_columns_by_name(cls):
    x = np.tile([0.0, 1.0], 6)
    X = pd.DataFrame({"x": x, "rho": 1 - x, "m": 2 + x, "pair": np.where(x, np.nan, 1)})
    selector = cls().fit(X, pd.DataFrame({"low": x, "high": 0.5}))
    shuffled = X.assign(text="ignored").iloc[:2, ::-1]
    assert selector.predict(shuffled).tolist() == ["low", "high"]
    assert selector.predict(shuffled.iloc[1].drop("pair")).tolist() == ["high"]
    with pytest.raises(ValueError, match=r"lacks 1 of the 4 columns .*'pair'"):
        selector.predict(shuffled.iloc[0].drop("pair"))
    with pytest.raises(ValueError, match=r"'rho'.*generator parameters"):
        selector.predict(shuffled.drop(columns="rho"))
    with pytest.raises(ValueError, match="several columns named 'x'"):
        selector.predict(pd.concat([X, X["x"]], axis="columns"))


def test_standard_sets_include_parameters_only_on_request(dataset):
    features = ["x_rws", "noise_rws", "constant_rws", "sparse_rws"]
    assert standard_sets(dataset) == {
        "local features (random walk)": [*features, "m", "n"],
        "{ρ, k/n, m, n}": ["rho", "k_n", "m", "n"],
        "{m, n}": ["m", "n"],
    }
    assert standard_sets(dataset, parameters=True)["all features"] == [
        *features,
        "rho",
        "k_n",
        "m",
        "n",
    ]


def test_standard_sets_exclude_parameters_and_row_numbers_from_features():
    table = pd.DataFrame(
        {"Unnamed: 0": [0, 1], "Instance": ["a", "b"], "Rho": [0, 1], "kind": ["u", "v"], "x": 1}
    )
    assert standard_sets(Dataset(table)) == {"all features": ["x"], "{ρ, kind}": ["rho", "kind=v"]}
