"""Detection of failed runs, and their penalty."""

import numpy as np
import pandas as pd
import pytest

from pyela.analysis import Dataset, compare_algorithms, read_aslib, write_aslib
from pyela.cli import main


def make_runs(**columns):
    """The algorithm `fragile` fails on instance a after 0.01 s."""
    keys = {"instance": list("aabb"), "algorithm": ["fragile", "stable"] * 2}
    return pd.DataFrame(keys | {"runtime": [0.01, 5, 3, 4]} | columns)


def get_means(data):
    return data.performance.means.to_numpy().tolist()


@pytest.mark.parametrize(
    ("column", "success", "failure"),
    [
        ("status", "ok", "crash"),
        ("Status", "SOLVED", "Timed out"),
        ("runstatus", "ok", "not_applicable"),
        ("Run status", "success", "out-of-memory"),
        ("state", "COMPLETE", "FAIL"),
        ("status", None, "segfault"),
        ("result", "UNSAT", "TIMEOUT"),
        ("exit_code", 0, -11),
        ("returncode", 0, 1),
        ("success", True, False),
        ("solved", 1, 0),
        ("failed", "no", "yes"),
        ("timed_out", 0, 1),
        ("error", None, "ValueError: 3 is out of range"),
    ],
)
def test_failed_run_is_worse_than_every_result(tmp_path, column, success, failure):
    runs = make_runs(**{column: [failure, success, success, success]})
    runs.to_csv(tmp_path / "runs.csv", index=False)
    for data in Dataset(runs=runs), Dataset.read_csv(runs=tmp_path / "runs.csv"):
        assert get_means(data) == [[10, 5], [3, 4]]
        assert compare_algorithms(data).to_frame()["best"].tolist() == [0.5, 0.5]
        assert data.performance.single_best == "stable"
        assert "Failed runs: 1, of 'fragile'" in data.notes[0]


@pytest.mark.parametrize("cell", ["", "NA", "inf", "timeout", "DNF", ">3600"])
@pytest.mark.parametrize("is_wide", [False, True])
def test_blank_or_marker_in_result_cell_is_a_failure(tmp_path, cell, is_wide):
    runs = make_runs(runtime=[cell, "5,5", "3,5", "4"])
    if is_wide:
        runs = runs.pivot(index="instance", columns="algorithm", values="runtime").reset_index()
    runs.to_csv(tmp_path / "runs.csv", index=False, sep=";")
    expected = [[11, 5.5], [3.5, 4]]
    assert get_means(Dataset.read_csv(runs=tmp_path / "runs.csv", maximise=False)) == expected
    assert get_means(Dataset(runs=runs.replace(",", ".", regex=True), maximise=False)) == expected


def test_wide_table_has_status_column_per_algorithm():
    runs = pd.DataFrame({"instance": ["a", "b"], "fragile": [0.01, 3], "stable": [5, 4]})
    data = Dataset(runs=runs.assign(fragile_status=["crash", "ok"], broken="crash"), maximise=False)
    assert get_means(data) == [[10, 5, 10], [3, 4, 8]]


@pytest.mark.parametrize(
    ("values", "maximise", "expected"),
    [
        ([3600, 5, 3, 4], False, 3600),
        ([0.99, 0.7, 0.3, 0.4], True, 0),
        ([-9, -5, -3, -4], False, 0),
        ([0, -5, -3, -4], True, -10),
        ([0, 0, 3, 4], False, 4),
        ([0, 0, 0, 0], False, 1),
    ],
)
def test_default_penalty_follows_direction_and_sign(values, maximise, expected):
    runs = make_runs(runtime=values, status=["timeout", "ok", "ok", "ok"])
    assert get_means(Dataset(runs=runs, maximise=maximise))[0] == [expected, values[1]]


def test_explicit_penalty_replaces_every_failed_run():
    runs = make_runs(runtime=[0.01, np.nan, 3, 4], status=["crash", "ok", "ok", "ok"])
    assert get_means(Dataset(runs=runs, penalty=100)) == [[100, 100], [3, 4]]
    assert "better than the result of 2" in Dataset(runs=runs, penalty=1).notes[-1]
    with pytest.raises(ValueError, match="penalty must be a finite number"):
        Dataset(runs=runs, penalty=np.nan)


def test_instance_without_success_is_tied_or_excluded():
    runs = make_runs(runtime=[0.01, 0.5, 3, 4], status=["crash", "crash", "ok", "ok"])
    assert get_means(Dataset(runs=runs))[0] == [4, 4]
    data = Dataset(runs=make_runs(runtime=[np.nan, np.nan, 3, 4]))
    assert data.instances.tolist() == ["b"] and "'a'" in data.notes[0]


@pytest.mark.parametrize("algorithm", ["stable", "fragile"])
@pytest.mark.parametrize("evaluations", [10, 13, np.nan])
def test_run_that_stops_early_fails_at_every_checkpoint(algorithm, evaluations):
    rows = [
        ("a", algorithm, 2, evaluations, 0.0, "crash"),
        ("a", "stable", 1, 10, 8.0, "ok"),
        ("a", "stable", 1, 20, 2.0, "ok"),
    ]
    names = ["instance", "algorithm", "run", "evaluations", "error", "status"]
    performance = Dataset(runs=pd.DataFrame(rows, columns=names)).performance
    expected = [12, 3] if algorithm == "stable" else [16, 4]
    assert performance.curves[0, 0].tolist() == expected
    assert performance.evaluations[0, 0].tolist() == [10, 20]


@pytest.mark.parametrize(
    ("statuses", "message"),
    [
        (["ok", "ok", "maybe", "ok"], "row 2: .* 'status' is 'maybe'"),
        ([1, 0, 0, 0], "row 0: .* 'status' is '1'"),
        (["ok", None, "ok", "ok"], "row 1: .* 'status' is blank"),
        (["crash"] * 4, "every run has a failure status"),
    ],
)
def test_dataset_rejects_ambiguous_status(statuses, message):
    with pytest.raises(ValueError, match=message):
        Dataset(runs=make_runs(status=statuses))


@pytest.mark.parametrize("columns", [{"timeout": 3600}, {"timeout": 1}, {"status": 0}])
def test_settings_are_not_failures(columns):
    assert get_means(Dataset(runs=make_runs(**columns), indicator="runtime"))[0] == [0.01, 5]


def test_success_flag_is_result_only_without_other_indicator():
    runs = make_runs(solved=[0, 1, 1, 0]).rename(columns={"runtime": "error"})
    assert get_means(Dataset(runs=runs)) == [[0.01, 5], [3, 4]]
    assert get_means(Dataset(runs=runs.drop(columns="error"), maximise=True)) == [[0, 1], [1, 0]]


@pytest.fixture
def features():
    return pd.DataFrame({"instance": ["a", "b"], "x": [1, 2]})


@pytest.mark.parametrize("penalty", [None, 6])
@pytest.mark.parametrize("maximise", [False, True])
def test_aslib_round_trip_keeps_failed_runs(tmp_path, features, penalty, maximise):
    runs = make_runs(runtime=[0.01, 5, 3, np.nan], status=["crash", "ok", "ok", "memout"])
    data = Dataset(features, runs, maximise=maximise, penalty=penalty)
    write_aslib(data, tmp_path)
    lines = (tmp_path / "algorithm_runs.arff").read_text().splitlines()[-4:]
    assert [line.split(",")[-1] for line in lines] == ["crash", "ok", "ok", "memout"]
    assert get_means(read_aslib(tmp_path)) == get_means(data)


def test_aslib_quality_scenario_uses_runstatus(tmp_path, features):
    write_aslib(Dataset(features, make_runs()), tmp_path)
    path = tmp_path / "algorithm_runs.arff"
    path.write_text(path.read_text().replace("0.01,ok", "0.01,crash"))
    assert get_means(read_aslib(tmp_path))[0] == [10, 5]
    assert get_means(read_aslib(tmp_path, penalty=70))[0] == [70, 5]


def test_report_command_applies_penalty_option(tmp_path, capsys):
    make_runs(status=["crash", "ok", "ok", "ok"]).to_csv(tmp_path / "runs.csv", index=False)
    assert main(["report", str(tmp_path), "--penalty", "97", "--out", str(tmp_path / "out")]) == 0
    assert pd.read_csv(tmp_path / "out" / "algorithms.csv")["mean"].tolist() == [50, 4.5]
    assert "Each counts as 97" in capsys.readouterr().err
