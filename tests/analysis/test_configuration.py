"""``compare_configurations`` on tables whose best settings are known."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pyela
from pyela.analysis import Dataset, NotSupported, Validation, compare_configurations
from pyela.report import write_report

IDS = pd.DataFrame({"instance": [f"i{index:02}" for index in range(40)]})
X = np.repeat([0.0, 1.0], [30, 10])


@pytest.fixture
def validation():
    return Validation(folds=4, trees=3, n_jobs=1)


def build_dataset(sign=1, *, with_features=True):
    """Size 5 is better by 1 where x = 0, and size 100 by 1 elsewhere; mode b always loses 0.25."""
    losses = {
        f"ga(size={size}, mode={mode})": sign * (loss + extra)
        for size, loss in {100: 2 - X, 5: 1 + X}.items()
        for mode, extra in {"a": 0, "b": 0.25}.items()
    }
    features = IDS.assign(x=X) if with_features else None
    return Dataset(features, IDS.assign(other=0, **losses), maximise=sign < 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_compare_configurations_finds_values_rules_and_gains(sign, validation):
    result = compare_configurations(build_dataset(sign), validation=validation)
    assert result.to_frame().drop(columns="algorithm").to_numpy().tolist() == [
        ["size", "5", 0.75, sign * 1.25, "x ≤ 0.5"],
        ["size", "100", 0.25, sign * 1.75, "x > 0.5"],
        ["mode", "a", 1, sign * 1.25, "always"],
        ["mode", "b", 0, sign * 1.5, ""],
    ]
    gains = result.gains.set_index("parameter")
    assert gains["gain"].to_dict() == {"size": 0.25, "mode": 0, "all parameters": 0.25}
    assert gains.loc["size", ["single_best", "selected"]].tolist() == [sign * 1.25, sign]
    # The 2.5 % and 97.5 % quantiles of Binomial(40, 0.25) are 5 and 16.
    interval = gains.loc["size", ["gain_low", "gain_high"]].tolist()
    assert interval == pytest.approx([5 / 40, 16 / 40], abs=0.03)
    assert "0.25 [0.1" in repr(result)


def test_compare_configurations_describes_weights_of_default_selector():
    result = compare_configurations(build_dataset(), validation=Validation(folds=2, n_jobs=1))
    sums = result.weights.groupby(["algorithm", "split"])["weight"].sum()
    assert sums.to_dict() == pytest.approx({("ga", 1): 1, ("ga", 2): 1})
    assert repr(result).splitlines()[-1].startswith("Model for ")


def test_compare_configurations_finds_no_gain_in_noise(validation):
    rng = np.random.default_rng(0)
    runs = IDS.assign(**{f"ga(size={size})": rng.random(40) for size in (1, 2, 3)})
    data = Dataset(IDS.assign(x=rng.random(40)), runs, maximise=False)
    gains = compare_configurations(data, validation=validation).gains.iloc[0]
    assert gains["gain_low"] < 0 < gains["single_best"] - gains["virtual_best"]


def test_compare_configurations_without_features_shares_ties():
    runs = IDS.assign(**{"ga": 0.0, "ga(size=5)": X})
    result = compare_configurations(Dataset(runs=runs, maximise=False))
    assert result.values[["value", "best_fraction"]].to_numpy().tolist() == [
        ["5", 0.375],
        ["default", 0.625],
    ]
    assert result.gains.empty
    assert "no rules or gains, since this analysis needs features" in repr(result)
    assert [bar.get_width() for bar in result.plot().axes[0].patches] == [37.5, 62.5]


def test_compare_configurations_needs_a_grid(dataset):
    with pytest.raises(NotSupported, match="several values of a parameter"):
        compare_configurations(dataset)


def test_plot_draws_regrets_against_the_rule_feature(validation):
    result = compare_configurations(build_dataset(), validation=validation)
    panel = Figure().subplots()
    assert result.plot("ga", "size", ax=panel) is panel.figure
    lines = [container.lines[0].get_xydata().tolist() for container in panel.containers]
    assert (panel.get_xlabel(), lines) == ("x", [[[0, 0], [1, 1]], [[0, 1], [1, 0]]])
    with pytest.raises(ValueError, match="unknown parameter 'sise'"):
        result.plot(parameter="sise")


def test_report_shows_grid_of_a_study(tmp_path, validation):
    specification = {
        "instances": {"problem": "rmnk", "n": 10, "m": 2, "k": [0, 4], "rho": 0, "replicates": 5},
        "runs": {
            "algorithms": [{"name": "nsga2", "population": [100, 6], "label": "mine"}, "gsemo"],
            "budget": 200,
            "repeats": 2,
        },
    }
    data = Dataset.of(pyela.Study.run(specification, tmp_path / "s", n_jobs=1, progress=False))
    report = write_report(data, tmp_path / "r", sections=["configuration"], validation=validation)
    result = report.results["configuration"]
    assert result.values["value"].tolist() == ["6", "100"]
    assert result.gains[["algorithm", "set"]].to_numpy().tolist() == [["nsga2", "{k/n, m, n}"]]
    assert {"configuration-gains.csv", "configuration-1.pdf"} < {
        path.name for path in (tmp_path / "r").iterdir()
    }


def test_rule_and_its_baseline_both_count_ties_as_correct(validation):
    runs = IDS.assign(**{"ga(size=1)": 0.0, "ga(size=2)": X})
    data = Dataset(IDS.assign(x=np.arange(40) % 2), runs, maximise=False)
    summary = compare_configurations(data, validation=validation).summary()
    assert summary["Best, %"].tolist()[:4] == ["62", "38", "100", "100"]
