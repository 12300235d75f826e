"""`compute_anytime_curves`, against pandas and scipy."""

import numpy as np
import pytest
from scipy import stats

import pyela
from pyela.analysis import Dataset, NotSupported, compute_anytime_curves


def test_bands_over_instances_match_pandas_and_scipy(dataset, tables):
    means = tables["runs"].groupby(["algorithm", "checkpoint", "instance"])["epsilon"].mean()
    for row in compute_anytime_curves(dataset).to_frame().itertuples():
        values = means[row.algorithm, row.checkpoint]
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        assert (row.low, row.value, row.high) == pytest.approx((low, values.mean(), high))
        assert (row.evaluations, row.budget_percent) == (500 * row.checkpoint, 50 * row.checkpoint)
    for row in compute_anytime_curves(dataset, band="quartiles").to_frame().itertuples():
        expected = means[row.algorithm, row.checkpoint].quantile([0.25, 0.5, 0.75]).tolist()
        assert [row.low, row.value, row.high] == pytest.approx(expected)


def test_table_of_compare_gives_band_over_runs():
    problem = pyela.RMNK.generate(rho=0, m=2, n=12, k=1, rng=1)
    runs = pyela.compare(problem, ["gsemo", "ipls"], budget=100, repeats=4, rng=1)
    result = compute_anytime_curves(runs, indicator="epsilon")
    expected = runs.groupby(["algorithm", "checkpoint"])["epsilon"].agg(["mean", "sem"])
    np.testing.assert_allclose(result.table["value"], expected["mean"])
    half_widths = result.table["high"] - result.table["value"]
    np.testing.assert_allclose(half_widths, 3.182446 * expected["sem"], rtol=1e-6, atol=1e-12)
    assert "over 4 runs" in repr(result)


def test_one_instance_and_algorithm_give_curve_without_band(tables):
    runs = tables["runs"].query("instance == 'i000' and algorithm == 'low'")
    result = compute_anytime_curves(Dataset(runs=runs))
    assert result.table["value"].notna().all() and result.table["low"].isna().all()
    assert [text.get_text() for text in result.plot().legends[0].texts] == ["low"]


def test_plot_uses_percentages_if_budgets_differ(tables):
    runs = tables["runs"].drop(columns="budget")
    runs = runs.assign(evaluations=runs["evaluations"] * (1 + (runs["instance"] == "i000")))
    (panel,) = compute_anytime_curves(runs).plot(["high"]).axes
    assert panel.get_xlabel() == "budget, %"
    assert [list(line.get_xdata()) for line in panel.lines] == [[50, 100]]


def test_invalid_input_is_rejected(dataset, tables):
    with pytest.raises(NotSupported, match="two checkpoints"):
        compute_anytime_curves(tables["runs"].query("checkpoint == 2"))
    with pytest.raises(ValueError, match="apply to a table"):
        compute_anytime_curves(dataset, indicator="epsilon")
    with pytest.raises(ValueError, match="did you mean 'high'"):
        compute_anytime_curves(dataset).plot(["hig"])


@pytest.mark.parametrize("is_index", [False, True])
def test_table_may_identify_instances_by_alias_or_index(tables, is_index):
    runs = tables["runs"].rename(columns={"instance": "instance_id"})
    runs = runs.set_index("instance_id") if is_index else runs
    assert compute_anytime_curves(runs).band_title.endswith("over 120 instances")
