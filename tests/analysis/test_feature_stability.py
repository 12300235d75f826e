"""`compute_feature_stability`, on features whose noise is known."""

import numpy as np
import pandas as pd
import pytest

from pyela.analysis import Dataset, NotSupported, compute_feature_stability


def test_squared_ratio_is_fraction_of_variance_that_is_noise():
    rng = np.random.default_rng(0)
    signal, errors = rng.normal(size=4000), rng.choice([0.2, 1.4], 4000)  # The mean square is 1.
    tables = [
        pd.DataFrame({"x": signal + rng.normal(0, factor * errors), "x_se": factor * errors})
        .assign(noise=rng.normal(0, errors), noise_se=errors, exact=signal)
        .assign(instance=range(4000), sampling=label)
        for label, factor in {"short": 1, "long": 0.5}.items()
    ]
    table = compute_feature_stability(Dataset(pd.concat(tables))).to_frame()
    assert table["feature"].tolist() == ["x", "noise"] * 2
    fractions = (table.set_index(["sampling", "feature"])["ratio"] ** 2).to_dict()
    expected = {
        ("short", "x"): 0.5,
        ("long", "x"): 0.2,
        ("short", "noise"): 1,
        ("long", "noise"): 1,
    }
    assert fractions == pytest.approx(expected, rel=0.1)


def test_statistics_use_only_instances_with_value_and_error():
    table = pd.DataFrame({"instance": range(4), "x": [0, 2, 4, 100], "x_se": [1, 1, 1, np.nan]})
    result = compute_feature_stability(Dataset(table.assign(flat=0.1, flat_se=0.0)))
    assert result.summary().to_numpy().tolist() == [
        ["x", "3", "1", "2", "0.50"],
        ["flat", "4", "0", "0", "–"],
    ]
    with pytest.raises(ValueError, match="unknown feature 'y'"):
        result.plot(["y"])
    with pytest.raises(NotSupported, match="on 3 instances"):
        compute_feature_stability(Dataset(table[1:]))
    with pytest.raises(NotSupported, match="standard_errors = true"):
        compute_feature_stability(Dataset(table.drop(columns="x_se")))


def test_plot_of_many_features_spans_most_to_least_stable():
    columns = {f"x{i}": [0, 1, 2] for i in range(59)} | {f"x{i}_se": i for i in range(59)}
    data = Dataset(pd.DataFrame(columns | {"instance": range(3)}))
    (panel,) = compute_feature_stability(data).plot().axes
    assert panel.lines[0].get_xdata().tolist() == list(range(0, 59, 2))
    assert "30 of 59 features" in panel.get_xlabel()
