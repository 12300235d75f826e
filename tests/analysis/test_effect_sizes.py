"""Linear and mixed-effects models."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyela.analysis import Dataset, fit_effects, main_effects


def test_fit_effects_interval_matches_scipy():
    x, noise = np.random.default_rng(0).normal(size=(2, 30))
    row = fit_effects("y ~ x", pd.DataFrame({"x": x, "y": 2 * x + noise})).to_frame().iloc[1]
    regression = stats.linregress(x, 2 * x + noise)
    half_width = stats.t.ppf(0.975, 28) * regression.stderr
    assert row[["low", "high"]].tolist() == pytest.approx(
        [regression.slope - half_width, regression.slope + half_width]
    )


def test_fit_effects_widens_interval_for_grouped_runs():
    rng = np.random.default_rng(0)
    x, instance_effect = np.repeat(rng.normal(size=(2, 30)), 16, axis=1)
    table = pd.DataFrame(
        {
            "instance": np.repeat(range(30), 16),
            "x": x,
            "y": x + instance_effect + rng.normal(0, 0.3, 480),
        }
    )
    table.loc[0, "y"] = np.nan
    ordinary, mixed = (
        fit_effects("y ~ x", table, groups=g).to_frame().iloc[1] for g in (None, "instance")
    )
    assert mixed["low"] < 1 < mixed["high"]
    assert mixed["high"] - mixed["low"] > 3 * (ordinary["high"] - ordinary["low"])


def test_main_effects_are_per_standard_deviation(dataset):
    table = main_effects(dataset).to_frame().set_index(["term", "response"])["estimate"]
    rho_sd = dataset.parameters["rho"].std()
    assert table["rho"].to_dict() == pytest.approx({"low": rho_sd, "high": -rho_sd}, abs=0.02)
    assert "m" not in table  # it is constant


def test_main_effects_accept_any_name_and_omit_collinear_terms():
    table = pd.DataFrame({"instance": range(9), "1/0 + (": range(9), "copy": range(9)})
    runs = pd.DataFrame({"instance": range(9), "a ~ b": np.arange(9) ** 2})
    result = main_effects(Dataset(table, runs, maximise=False), ["1/0 + (", "copy"])
    assert result.to_frame()["term"].tolist() == ["Intercept", "1/0 + ("]
