"""Another indicator or reference point rescores a stored study, without calling a black box."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError, Study
from pyela.analysis import Dataset
from pyela.study.execution import task_execution

STORED = Path(__file__).with_name("stored")
CALLS = []


def make_counting_problem(n):
    def evaluate_bits(x):
        CALLS.append(1)
        return 1 + x.mean(), 0.1 + x @ np.arange(n) / n**2

    return pyela.BlackBox(evaluate_bits, pyela.BitStrings(n), [True, False])


def count_points(front, reference):
    return len(front)


BLACK_BOX = {"factory": make_counting_problem, "n": 6}
ADDED = ["hv_deviation", "igd_plus", count_points, "epsilon"]


@pytest.mark.parametrize("reference", ["exact", "best_known"])
def test_rescored_study_equals_fresh_one(make_spec, run_study, assert_same_tables, reference):
    common = {"instances": [BLACK_BOX, make_spec()["instances"]], "runs__reference": reference}
    directory = run_study(make_spec(**common)).folder
    final = make_spec(**common, runs__indicator=ADDED, runs__reference_point=[0.1, 0.9])
    estimate = Study.estimate(final, directory)
    assert (estimate.black_box_evaluations, estimate.repeated_runs) == (0, 16)
    CALLS.clear()
    rescored = run_study(final)
    assert not CALLS
    assert rescored.finished
    assert_same_tables(rescored, run_study(final, "fresh"))
    assert Study.estimate(final, directory).runs == 0


@pytest.mark.parametrize("sample", ["format1", "format2"])
def test_stored_study_is_rescored(
    copy_stored_study, monkeypatch, run_study, assert_same_tables, sample
):
    monkeypatch.chdir(STORED)
    copy_stored_study(sample)
    specification = tomllib.loads(Path("initial.toml").read_text())
    specification["runs"]["indicator"] += ["igd_plus_normalised", count_points]
    specification["runs"] |= {"reference_point": 0.25, "archive": False}
    with monkeypatch.context() as patch:
        patch.setattr(pyela.RMNK, "evaluate", lambda *_: CALLS.append(1))  # The black box.
        CALLS.clear()
        rescored = run_study(specification)
    assert not CALLS
    assert_same_tables(rescored, run_study(specification, "fresh"))


def test_interrupted_rescoring_mixes_no_scores(
    tmp_path, make_spec, run_study, assert_same_tables, monkeypatch
):
    before = run_study(make_spec()).runs
    final = make_spec(runs__indicator=ADDED, runs__reference_point=0.2)
    score_runs, remaining_count = task_execution.score_runs, iter([2, 1, 0])

    def score_until_interrupt(*arguments):
        if next(remaining_count) == 0:
            raise KeyboardInterrupt
        score_runs(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(task_execution, "score_runs", score_until_interrupt)
        with pytest.raises(KeyboardInterrupt):
            run_study(final)
    partial, fresh = Study.open(tmp_path / "study"), run_study(final, "fresh")
    assert not partial.finished
    assert partial.runs.epsilon.equals(before.epsilon)
    is_done = partial.runs.igd_plus.notna()
    assert is_done.mean() == 0.5
    assert partial.runs.hv_deviation.notna().equals(is_done)
    pd.testing.assert_frame_equal(partial.runs[is_done], fresh.runs[is_done])
    assert Study.estimate(final, partial.folder).runs == 8
    assert_same_tables(run_study(final), fresh)


def test_reordered_indicators_compute_nothing(make_spec, run_study, monkeypatch):
    run_study(make_spec())
    monkeypatch.setattr(task_execution, "score_runs", None)
    study = run_study(make_spec(runs__indicator=["epsilon", "hv_deviation"]))
    assert list(study.runs)[-2:] == list(study.indicators) == ["epsilon", "hv_deviation"]


def test_failing_indicator_loses_no_run_and_changed_one_rescores(make_spec, run_study):
    def make_version(function):
        indicator = {"function": function, "label": "mine", "maximise": True}
        return make_spec(instances=BLACK_BOX, runs__indicator=indicator)

    with pytest.warns(RuntimeWarning, match="division by zero in the indicator mine"):
        run_study(make_version(lambda front, reference: 1 / 0))
    CALLS.clear()
    study = run_study(make_version(lambda front, reference: 1))
    assert sum(CALLS) == 8  # The probes of the fingerprint.
    assert study.indicators == {"mine": True}
    changed = make_version(lambda front, reference: 2)
    with pytest.raises(InputError, match="the indicator mine has changed"):
        run_study(changed)
    assert set(run_study(changed, accept_new_code=True).runs.mine) == {2}


def test_dataset_has_direction_of_each_indicator(make_spec, run_study):
    size = {"function": count_points, "label": "size", "maximise": True}
    study = run_study(make_spec(runs__indicator=[size, "igd_plus_normalised", count_points]))
    assert Dataset.of(study).performance.indicator == "size"
    for name, sign in {"size": -1, "igd_plus_normalised": 1, "count_points": 1}.items():
        assert Dataset.of(study, indicator=name).performance.sign == sign


def test_black_box_without_stored_fronts_is_repeated_only_on_request(make_spec, run_study):
    directory = run_study(make_spec(instances=BLACK_BOX)).folder
    shutil.rmtree(directory / "fronts")
    added = {"instances": BLACK_BOX, "runs__indicator": ADDED}
    CALLS.clear()
    with pytest.raises(InputError, match="would call the black box; set keep_fronts"):
        run_study(make_spec(**added))
    assert not CALLS
    assert np.isfinite(run_study(make_spec(**added, runs__keep_fronts=True)).runs.igd_plus).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"runs__reference_point": [0, 0, 0]}, "reference_point has 3 values for 2 objectives"),
        ({"runs__reference_point": [0, np.inf]}, "reference_point must be finite"),
        ({"runs__indicator": {"function": count_points, "label": "k"}}, "column of the instances"),
        ({"runs__indicator": {"function": count_points, "maximize": True}}, "mean 'maximise'"),
    ],
)
def test_invalid_scoring_is_rejected(make_spec, run_study, change, message):
    with pytest.raises(InputError, match=message):
        run_study(make_spec(**change))
