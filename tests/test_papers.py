"""The code behind docs/papers.md and its detailed pages, and the summaries that it reads."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyela

PAPERS = Path(__file__).parents[1] / "papers"


@pytest.fixture
def import_script(monkeypatch):
    monkeypatch.syspath_prepend(PAPERS)
    return importlib.import_module


def test_summary_has_one_path_per_instance():
    columns = ["instance", "sampling", "hv_r1_rws"]
    features = pd.read_parquet(PAPERS / "summaries/sampling/features.parquet", columns=columns)
    rows = features[features["sampling"].str.startswith("random_walk length=100 ")]
    assert len(rows) == 5000
    assert (rows.groupby("instance")["hv_r1_rws"].nunique() == 1).all()


def test_default_reading_equals_engine(import_script):
    readings = import_script("cosson2022.readings")
    # With conflicting objectives, spd is below its maximum.
    problem = pyela.RMNK.generate(rho=-0.9, m=2, n=12, k=2, rng=1)
    actual = readings.measure_readings(problem, 3, 8).loc[readings.DEFAULT_READING]
    expected = pyela.features(problem, pyela.RandomWalk(8), rng=3)
    assert actual["spd_avg_avg"] < 0.94
    np.testing.assert_allclose(actual, expected[actual.index + "_rws"])


def test_deviations_skip_reference_that_is_zero_by_rounding(import_script):
    compute_deviations = import_script("cosson2022.feature_values").compute_deviations
    actual = compute_deviations(pd.Series([3, -1, 0.5]), pd.Series([2, -4, 1e-17]))
    expected = {"relative": 62.5, "relative, median": 62.5, "of the means": 225, "absolute": 150}
    assert actual == pytest.approx(expected)


def test_summary_runs_need_all_their_instances(import_script):
    with pytest.raises(pyela.InputError, match="lacks instances of the summary sampling"):
        import_script("summary").read_summary_runs("sampling", pd.Series(["other"]))


def test_summary_keeps_both_epsilons(import_script, monkeypatch, tmp_path):
    summary = import_script("summary")
    monkeypatch.setattr(summary, "SUMMARY_DIRECTORY", tmp_path / "summaries")
    specification = {
        "instances": {"problem": "rmnk", "n": 12, "k": [1, 2, 3], "m": 2, "rho": 0},
        "features": [{"sampling": "random_walk", "length": 5, "measures": "liefooghe2020"}],
        "runs": {
            "algorithms": ["gsemo", "ipls"],
            "budget": 40,
            "repeats": 3,
            "checkpoints": 2,
            "indicator": ["epsilon", "hv_deviation", "epsilon_additive"],
        },
    }
    study = pyela.Study.run(specification, tmp_path / "study", n_jobs=1, progress=False)
    summary.write_summary(study, "example")
    datasets = summary.read_datasets("example")
    assert list(datasets) == ["epsilon", "epsilon_additive"]
    assert summary.read_summary("example").performance.indicator == "epsilon"
    for indicator, data in datasets.items():
        expected = pyela.analysis.Dataset.of(study, indicator=indicator).performance.curves
        np.testing.assert_allclose(data.performance.curves, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("preset", "expected"), [("small", [18, 8, 20]), ("large", [12, 5, 13])], ids=["small", "large"]
)
def test_published_cluster_sizes(import_script, preset, expected):
    # In Section V-D, I-PLS's mean ranks of 23.67, 18 and 7 sum to 1 + … + 30 with these sizes.
    design = import_script("liefooghe2020.design")
    features = design.select_paper_columns(import_script("summary").read_summary(preset))
    clusters = [design.get_published_cluster(preset, name) for name in features]
    assert [clusters.count(name) for name in design.CLUSTERS] == expected


def test_reduction_interval_is_paired(import_script):
    baseline_errors = np.random.default_rng(0).exponential(size=20)
    estimate_reduction = import_script("liefooghe2020.gains").estimate_reduction
    assert estimate_reduction(0.75 * baseline_errors, baseline_errors) == pytest.approx([25] * 3)


def test_default_margin_gives_the_stored_hypervolumes(import_script, tmp_path):
    specification = {
        "instances": {"problem": "mqap", "n": 12, "m": [2, 3], "rho": 0},
        "features": [{"sampling": "random_walk", "length": 5, "measures": "liefooghe2020"}],
        "runs": {
            "algorithms": ["nsga2", "ibea"],
            "budget": 300,
            "repeats": 2,
            "checkpoints": 1,
            "indicator": "hypervolume",
            "reference": "best_known",
        },
    }
    study = pyela.Study.run(specification, tmp_path, n_jobs=1, progress=False)
    default, distant = import_script("reference_points").rescore_study(study, [0.1, 1])
    expected = pyela.analysis.Dataset.of(study).performance.runs
    np.testing.assert_allclose(default.performance.runs, expected, rtol=1e-6)
    assert (distant.performance.runs > expected).all()
