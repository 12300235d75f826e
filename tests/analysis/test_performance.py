"""The means and curves of `Dataset.performance`."""

import numpy as np
import pandas as pd
import pytest

from pyela.analysis import Dataset


def test_performance_equals_pandas_groupby(tables):
    runs = tables["runs"].sample(frac=1, random_state=0).query("run < 7 or algorithm == 'low'")
    performance = Dataset(runs=runs).performance
    means = runs.groupby(["instance", "algorithm", "checkpoint"])["epsilon"].mean()
    for index, name in enumerate(performance.algorithms):
        np.testing.assert_allclose(performance.curves[:, index], means[:, name].unstack())
    np.testing.assert_allclose(np.nanmean(performance.runs, axis=2), performance.means)


@pytest.mark.parametrize(
    ("first", "second", "is_tied"),
    [
        ([0.1], [0.1] * 30, True),
        ([0.1, 0.2, 0.3], [0.3, 0.2, 0.1], True),
        ([0.1], [0.1 + 1e-13] * 30, False),
        ([0.1], [np.nextafter(0.1, 1)], False),
    ],
)
def test_means_that_differ_only_by_rounding_are_tied(first, second, is_tied):
    algorithms = ["first"] * len(first) + ["worst"] + ["second"] * len(second)
    runs = pd.DataFrame({"instance": "a", "algorithm": algorithms, "error": [*first, 9, *second]})
    means = Dataset(runs=runs).performance.means.loc["a"]
    assert (means["first"] == means["second"]) == is_tied
    assert means.tolist() == pytest.approx([np.mean(first), 9, np.mean(second)], rel=1e-14)


def make_curves(*lengths):
    """An instance per length, with the error 100 - c after 10 c evaluations, for c = 1, 2, …"""
    rows = [
        (f"i{i}", "a", 1, 10 * c, 100.0 - c) for i, n in enumerate(lengths) for c in range(1, n + 1)
    ]
    return Dataset(
        runs=pd.DataFrame(rows, columns=["instance", "algorithm", "run", "evaluations", "error"])
    )


def test_resample_curves_uses_budget_of_each_instance():
    tenths = 100 - make_curves(20, 40).performance.resample_curves()[:, 0]
    assert tenths.tolist() == [list(range(2, 21, 2)), list(range(4, 41, 4))]


def test_deduct_feature_cost_interpolates_between_checkpoints():
    with_cost = make_curves(4, 4, 2, 2).performance.deduct_feature_cost(np.array([0.0, 15, 10, 11]))
    np.testing.assert_array_equal(with_cost[:, 0], [96, 97.5, 99, np.nan])


def make_checkpoint_runs(checkpoints):
    runs = pd.DataFrame({"instance": "a", "algorithm": "mine", "checkpoint": checkpoints})
    return runs.assign(error=range(len(runs), 0, -1))


def test_resample_curves_without_evaluations_spaces_checkpoints_evenly():
    performance = Dataset(runs=make_checkpoint_runs(range(1, 21))).performance
    assert performance.resample_curves().ravel().tolist() == list(range(19, 0, -2))


def test_dataset_ranks_checkpoints_with_gaps_and_rejects_missing_ones():
    performance = Dataset(runs=make_checkpoint_runs([1, 1000, 10**9])).performance
    assert performance.curves.tolist() == [[[3, 2, 1]]]
    with pytest.raises(ValueError, match="row 2: 'checkpoint' is missing"):
        Dataset(runs=make_checkpoint_runs(pd.array([1, 2, None])))
