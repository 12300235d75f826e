"""``read_aslib`` on published, exported and corrupt scenarios."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyela.analysis import Dataset, Validation, read_aslib, select_by_regression, write_aslib

SCENARIOS = Path(__file__).parent / "scenarios"


@pytest.mark.parametrize(
    ("name", "single_best", "virtual_best"),
    [("CPMP-2015", 7002.907, 227.605), ("OPENML-WEKA-2017", 0.856, 0.876)],
)
def test_read_aslib_matches_published_baselines(
    shared_data_directory, name, single_best, virtual_best
):
    scenario = read_aslib(shared_data_directory / "aslib" / name)
    performance = scenario.performance
    assert round(performance.means[performance.single_best].mean(), 3) == single_best
    assert round(performance.virtual_best, 3) == virtual_best
    result = select_by_regression(scenario, validation=Validation(trees=2, n_jobs=1))
    assert "the scenario's 10 folds" in result.caption
    assert round(result.virtual_best, 3) == virtual_best


@pytest.fixture
def special_names():
    """A dataset whose ids and names need quoting, escaping or truncation in ARFF."""
    ids = ["?", "{a}", 'it\'s, 100 % \\ "x"', "007", "two\nlines", "é"]
    features = pd.DataFrame(
        {
            "instance": ids,
            "evaluations": 5,
            "n": 4,
            "rho": 0.5,
            "a b,{c}": [1, 2, np.nan, 4, 5, 6.5],
        }
    )
    runs = pd.DataFrame(
        {"instance": ids, "a very long name, first": range(6), "a very long name, second": 2.5}
    )
    return Dataset(features.assign(repetition=1), runs, maximise=True)


def test_deduct_feature_cost_penalises_runtime_above_cutoff(special_names, tmp_path):
    write_aslib(special_names, tmp_path)
    path = tmp_path / "description.txt"
    path.write_text(
        path.read_text()
        .replace("solution_quality", "runtime")
        .replace("time: 5\n", "time: 8\n")
        .replace("- true", "- false")
    )
    scenario = read_aslib(tmp_path)
    with_cost = scenario.performance.deduct_feature_cost(scenario.main_samplings[0].cost.to_numpy())
    assert sorted(with_cost[:, 0]) == [5, 6, 7, 8, 80, 80]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("description.txt", "maximize", "max", "'maximize' is missing"),
        ("description.txt", "- true", "- maybe", "'maximize' must be true or false.*got 'maybe'"),
        ("description.txt", "- true", "", "'maximize' is empty"),
        ("description.txt", "solution_quality", "time", "'performance_type' must be runtime or"),
        ("description.txt", "time: '?'", "time: 5 s", "'features_cutoff_time' must be a number"),
        ("description.txt", "steps:\n- features", "steps:\n- all", "'all' in 'default_steps' is"),
        (
            "description.txt",
            "provides",
            "requires: all\n    provides",
            "'all' in 'requires' is not",
        ),
        ("description.txt", "provides", "gives", "'provides' is missing from the feature step"),
        ("description.txt", "\nfeature_steps:", "\nfeature_steps: 2\nx:", "must be a mapping"),
        ("description.txt", "scenario_id", "[", "not an ASlib description"),
        pytest.param("description.txt", "scenario_id", "[" * 900, "not an ASlib", id="nesting"),
        ("algorithm_runs.arff", ",ok\n", ",fine\n", "line 10"),
        (
            "algorithm_runs.arff",
            "ATTRIBUTE performance",
            "ATTRIBUTE other",
            "'performance' is missing",
        ),
        ("feature_values.arff", "6.5", "six", "line"),
        ("feature_values.arff", "repetition NUMERIC", "repetition {}", "ARFF format"),
        ("cv.arff", "'007',1,", "'5 %s',", "line 8: '5 %s'"),
        ("cv.arff", "\n'", "\n%'", "no rows"),
        ("cv.arff", "'007'", "'008'", "'007' has no fold"),
    ],
)
def test_read_aslib_names_corrupt_file(special_names, tmp_path, file, old, new, message):
    write_aslib(special_names, tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=f"{file}.*{message}"):
        read_aslib(tmp_path)


def test_read_aslib_accepts_tabs_and_numeric_ids(tmp_path):
    ids = pd.DataFrame({"instance": [1, 2, 30]})
    data = Dataset(ids.assign(x=[4, 5, 6]), ids.assign(a=[1, 2, 3], b=2), maximise=False)
    write_aslib(data, tmp_path)
    folds = read_aslib(tmp_path).folds
    for path in tmp_path.glob("*.arff"):
        text = path.read_text().replace("instance_id STRING", "instance_id NUMERIC")
        path.write_text(text.replace("@ATTRIBUTE ", "@attribute\t").replace("'", ""))
    restored = read_aslib(tmp_path)
    pd.testing.assert_frame_equal(restored.table, data.table)
    pd.testing.assert_series_equal(restored.folds, folds)


def edit_scenario(name, directory, file, old, new):
    path = shutil.copytree(SCENARIOS / name, directory, dirs_exist_ok=True) / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("name", "features", "costs"),
    [
        ("algorithm_steps", "p x", [11, 11]),
        ("requires", "x", [11, 11]),
        ("cost_unknown", "p x", [11, 50]),
        ("feature_names", "p x index seed name id", [11, 11]),
        ("feature_sampling", "p x sampling", [11, 11]),
        ("no_cutoff", "p x", [11, 11]),
    ],
)
def test_read_aslib_keeps_features_and_costs(tmp_path, name, features, costs):
    original = read_aslib(SCENARIOS / name)
    write_aslib(original, tmp_path)
    for scenario in original, read_aslib(tmp_path):
        (sampling,) = scenario.main_samplings
        assert list(scenario.table) == features.split()
        assert scenario.table["x"].tolist() == [0.25, 7.25]
        assert sampling.cost.tolist() == costs
        assert scenario.performance.deduct_feature_cost(np.ones(2)).tolist() == [[2, 3], [5, 6]]


def test_read_aslib_notes_unknown_cost_without_cutoff(tmp_path):
    edit_scenario("cost_unknown", tmp_path, "description.txt", "time: 50", "time: '?'")
    scenario = read_aslib(tmp_path)
    np.testing.assert_array_equal(scenario.main_samplings[0].cost, [11, np.nan])
    assert "feature cost of 1 instances is unknown" in scenario.notes[0]


@pytest.mark.parametrize(
    ("name", "penalty", "expected"),
    [("requires", None, 1000), ("requires", 60, 60), ("no_cutoff", None, 4)],
)
def test_aslib_round_trip_preserves_runtime_penalty(tmp_path, name, penalty, expected):
    edit_scenario(name, tmp_path / "in", "algorithm_runs.arff", "a,1,ok", "a,1,timeout")
    original = read_aslib(tmp_path / "in", penalty=penalty)
    write_aslib(original, tmp_path / "out")
    for scenario in original, read_aslib(tmp_path / "out"):
        assert scenario.performance.means.loc["i1"].tolist() == [expected, 2]


def test_read_aslib_ignores_algorithm_features(shared_data_directory):
    scenario = read_aslib(shared_data_directory / "aslib" / "MAXSAT19-UCMS-ALGO")
    assert (len(scenario), scenario.table.shape[1], len(scenario.algorithms)) == (572, 54, 7)
    assert (scenario.performance.runs == 36_000).sum() == 1472
