"""`Optimiser`: asking, telling, and the log that it shares with `solve`."""

import csv
import errno
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import moocore
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError, TellSummary
from pyela.evaluation.log_file import EvaluationLog

SPACE = pyela.Integers({"level": range(1, 21), "mode": ["fast", "é", "-e", "007"]})
NAMES = ["size", "time"]
NAN = np.nan


def evaluate(x):
    return {"size": 100 / x["level"] + len(x["mode"]), "time": x["level"] - len(x["mode"]) / 4}


def evaluate_all(solutions):
    return [evaluate(x) for x in solutions.to_dict("records")]


def make_optimiser(log=None, **options):
    return pyela.Optimiser(SPACE, minimise=NAMES, log=log, rng=1, **options)


def list_rows(frame):
    return list(frame[["level", "mode"]].itertuples(index=False, name=None))


def list_results(optimiser):
    history = optimiser.get_result().history[[*NAMES, "status"]]
    return history.astype(object).fillna("").to_numpy().tolist()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.csv"


@pytest.fixture(params=["memory", "log"])
def optimiser(request, path):
    return make_optimiser(path if request.param == "log" else None)


def test_get_result_equals_front_of_told_results(optimiser):
    solutions = optimiser.ask_solutions(12)
    told = solutions.iloc[[7, 2, 9, 0, 4, 11, 5]]
    objectives = pd.DataFrame(evaluate_all(told))
    objectives.loc[1, "time"] = NAN
    assert optimiser.tell_results(told, objectives) == TellSummary(7, 1, 0, 0, 0, 5)
    result = optimiser.get_result()
    expected = moocore.filter_dominated(objectives.dropna().to_numpy())
    assert sorted(result.objectives.tolist()) == sorted(expected.tolist())
    assert isinstance(result, pyela.Solved)
    assert result.evaluations == len(result.history) == 7
    assert result.notes == ("1 of 7 evaluations failed (1 × time is nan)", "pending solutions: 5")
    assert list_rows(optimiser.get_pending_solutions()) == list_rows(solutions.drop(told.index))


def test_get_result_is_empty_without_results(optimiser, path):
    result = optimiser.get_result()
    assert (len(result), result.evaluations, len(result.history)) == (0, 0, 0)
    assert not path.exists()


def test_ask_solutions_exhausts_allowed_solutions_without_repeats(path):
    asked = []
    for count in (12, 6, 30, 5):
        optimiser = make_optimiser(path, constraints=lambda x: x["level"] - 10)
        solutions = optimiser.ask_solutions(count)
        asked += list_rows(solutions)
        optimiser.tell_results(solutions[1:], evaluate_all(solutions[1:]))
    assert sorted(asked) == sorted((x, y) for x in range(1, 11) for y in SPACE.values[1])


def test_ask_solutions_depends_only_on_seed_and_rows(path):
    in_memory = make_optimiser()
    for _ in range(2):
        solutions = in_memory.ask_solutions(10)
        assert make_optimiser(path).ask_solutions(10).equals(solutions)
        in_memory.tell_results(solutions, evaluate_all(solutions))
        for part in (solutions[:3:-1], solutions[:4]):
            make_optimiser(path).tell_results(part, evaluate_all(part))
        in_memory = pickle.loads(pickle.dumps(in_memory))


def test_ask_solutions_learns_linear_objectives():
    weights = np.random.default_rng(1).normal(size=(20, 1)) * [1, 2]
    optimiser = pyela.Optimiser(pyela.BitStrings(20), maximise=[True, True], rng=1)
    for count in (30, 5, 5):
        solutions = optimiser.ask_solutions(count)
        optimiser.tell_results(solutions, solutions.to_numpy() @ weights)
    np.testing.assert_allclose(optimiser.get_result().objectives, [weights.clip(0).sum(axis=0)])


@pytest.mark.parametrize("space", [pyela.Permutations(5), pyela.Subsets(9, 3)])
def test_tell_results_matches_pending_solutions_of_other_spaces(space, path):
    optimiser = pyela.Optimiser(space, maximise=[True, False], log=path, rng=1)
    solutions = optimiser.ask_solutions(3).to_numpy()
    told = solutions[:, ::-1] if isinstance(space, pyela.Subsets) else solutions
    assert optimiser.tell_results(told, solutions[:, :2]).pending_count == 0


def test_release_solutions_allows_new_proposals_and_late_results(optimiser):
    solutions = optimiser.ask_solutions(80)
    assert optimiser.release_solutions(solutions[:2]) == 2
    assert sorted(list_rows(optimiser.ask_solutions(5))) == sorted(list_rows(solutions[:2]))
    assert optimiser.release_solutions() == 80
    assert optimiser.tell_results(solutions[:1], [1, 2]) == TellSummary(1, 0, 0, 0, 0, 0)


ONE, TWO = {"level": 3, "mode": "007"}, pd.DataFrame({"level": [3, 4], "mode": ["007", "-e"]})


@pytest.mark.parametrize(
    ("solutions", "objectives"),
    [
        (ONE, {"time": 2, "size": 1}),
        (ONE, (1, 2)),
        (TWO.iloc[0], pd.Series({"time": 2, "size": 1})),
        (ONE | {"size": 1, "time": 2}, None),
        (TWO, np.array([[1, 2], [NAN, NAN]])),
        (TWO, [{"size": 1, "time": 2, "other": "x"}, None]),
        (TWO, pd.DataFrame([[1, 2], [NAN, NAN]])),
        (TWO, pd.DataFrame({"time": [2, None], "size": [1, None]}, dtype="Int64")),
        (TWO, {"time": [2, None], "size": [1, None]}),
        (TWO, pd.Series([(1, 2), NAN])),
        ([(3, "007"), (4, "-e")], iter([(1, 2), None])),
        (TWO.assign(time=[2, NAN], size=[1, NAN]), None),
    ],
)
def test_tell_results_accepts_argument_forms(solutions, objectives):
    optimiser = make_optimiser()
    count = optimiser.tell_results(solutions, objectives).recorded_count
    assert count == (2 if isinstance(solutions, pd.DataFrame | list) else 1)
    assert list_results(optimiser) == [[1, 2, "ok"], ["", "", "failed"]][:count]


@pytest.mark.parametrize(
    ("solutions", "objectives", "pattern"),
    [
        (TWO, None, "pass `objectives`"),
        (TWO, [(1, 2)], "1 rows, but solutions has 2"),
        (TWO, [(1, 2), (1, 2, 3)], "row 1: expected values"),
        (TWO, [(1, 2), (1, "slow")], "row 1, column 'time'"),
        (TWO, [{"size": 1, "time": 2}, {"size": 1}], "row 1 has no column 'time'"),
        (TWO, pd.DataFrame([[1, 2], [3, 4]], [1, 0]), "another order"),
        (TWO.assign(level=[3, 21]), [(1, 2), (3, 4)], "row 1, column 'level'"),
        (TWO[["level"]], [(1, 2), (3, 4)], "^solutions has no column 'mode'"),
    ],
)
def test_tell_results_records_nothing_after_invalid_row(solutions, objectives, pattern, path):
    with pytest.raises(InputError, match=pattern):
        make_optimiser(path).tell_results(solutions, objectives)
    assert not path.exists()


def test_tell_results_needs_names_for_mixed_directions():
    optimiser = pyela.Optimiser(SPACE, maximise="speed", minimise="size")
    with pytest.raises(InputError, match="no order"):
        optimiser.tell_results(ONE, [1, 2])


def test_tell_results_skips_duplicates_and_averages_repeats(optimiser):
    rows = [(1 / 3, 2), (1 / 3, 2), None]
    assert optimiser.tell_results([ONE] * 3, rows) == TellSummary(3, 1, 1, 0, 0, 0)
    assert optimiser.tell_results([ONE] * 3, rows[::-1]) == TellSummary(0, 0, 0, 3, 0, 0)
    assert optimiser.tell_results(ONE, (0.333333333, 2)).duplicate_count == 1
    assert optimiser.tell_results(ONE, (1 / 3, 6)) == TellSummary(1, 0, 1, 0, 0, 0)
    assert optimiser.tell_results(ONE, (1 / 3, 6), allow_duplicates=True).recorded_count == 1
    result = optimiser.get_result()
    assert (result.objectives.tolist(), result.counts.tolist()) == ([[1 / 3, 4]], [4])


def test_tell_results_keeps_equal_results_with_different_durations(optimiser):
    for seconds in (1.5, 2.5, 1.5):
        optimiser.tell_results(ONE, {"size": 1, "time": 2, "seconds": seconds})
    assert optimiser.get_result().history["seconds"].tolist() == [1.5, 2.5]


def test_tell_results_completes_partial_result(optimiser):
    for objectives in [(1, NAN), (1, 2), (1, NAN)]:
        optimiser.tell_results(ONE, objectives)
    assert list_results(optimiser) == [[1, 2, "ok"]]
    assert optimiser.get_result().history["message"].isna().all()


def test_tell_results_applies_output_limits(path):
    optimiser = make_optimiser(path, output_limits={"memory": (None, 512)})
    optimiser.tell_results(TWO, [(1, 1, 600), (2, 2, 500)])
    assert pd.read_csv(path)["status"].tolist() == ["infeasible", "ok"]
    assert optimiser.get_result().objectives.tolist() == [[2, 2]]


def test_typed_outputs_of_pending_rows_are_results(path):
    optimiser = make_optimiser(path)
    optimiser.ask_solutions(6)
    frame = pd.read_csv(path, dtype=str).assign(note="a;\nb")
    frame.loc[:3, NAMES] = [["1,5", "2"], ["failed", ""], ["3", ""], ["NaN", "NaN"]]
    frame.loc[4, "status"] = "Failed"
    path.write_text("Runs\r\n" + frame.to_csv(sep=";", index=False), "utf-16")
    expected = [[1.5, 2, "ok"], *[["", "", "failed"]] * 3]
    assert list_results(optimiser) == expected
    assert optimiser.release_solutions() == 1
    optimiser.tell_results(optimiser.get_pending_solutions(), [(3, 0.25)])
    assert list_results(optimiser) == [*expected[:2], [3, 0.25, "ok"], *expected[2:]]
    saved = pd.read_csv(path, sep=";", decimal=",", encoding="utf-16", skiprows=1)
    assert saved["status"].tolist() == ["ok", "failed", "ok", "failed", "failed"]
    assert (saved["time"][2], set(saved["note"])) == (0.25, {"a;\nb"})


@pytest.mark.parametrize("ending", ["", "\n", ",ok", ",,,,\n"])
def test_typed_row_is_kept_by_optimiser_and_solve(path, ending):
    optimiser = make_optimiser(path)
    optimiser.ask_solutions(1)
    path.write_text(path.read_text() + "3, 007, 1, 2.5" + ending)
    with EvaluationLog(path, pyela.BlackBox(evaluate, SPACE, minimise=NAMES), "0.0") as log:
        assert log.evaluations.outputs.tolist() == [[1, 2.5]]
    optimiser.ask_solutions(1)
    assert list_results(optimiser) == [[1, 2.5, "ok"]]
    assert [len(cells) for cells in csv.reader(path.read_text().splitlines())] == [8] * 4


@pytest.mark.parametrize("line", ["3,007,1,2,done", "3;007;1;2", "3,007,1\n", "3,007,1,2 s\n"])
def test_invalid_typed_row_is_reported_and_kept(path, line):
    make_optimiser(path).ask_solutions(1)
    path.write_text(content := path.read_text() + line)
    with pytest.raises(InputError, match="line 3"):
        make_optimiser(path).ask_solutions(1)
    assert path.read_text() == content


def test_solve_and_optimiser_continue_each_others_log(path):
    optimiser = make_optimiser(path)
    solutions = optimiser.ask_solutions(9)
    optimiser.tell_results(solutions[:5], pd.DataFrame(evaluate_all(solutions[:5])).round())
    problem = pyela.BlackBox(evaluate, SPACE, minimise=NAMES)
    options = {"log": path, "noisy": False, "algorithms": "annealing"}
    assert len(pyela.solve(problem, budget=12, **options).history) == 12
    assert pd.read_csv(path)["signature"].str.endswith("/told)").tolist().count(False) == 7
    evaluated = set(list_rows(optimiser.get_result().history))
    assert (
        set(list_rows(optimiser.get_pending_solutions())) == set(list_rows(solutions)) - evaluated
    )

    content = path.read_text()
    path.write_text(content + "3,007,1.0,2")
    with pytest.raises(InputError, match=r"line 18: .*may be incomplete"):
        optimiser.ask_solutions(1)
    path.write_text(content)
    solutions = optimiser.ask_solutions(2)
    assert not evaluated & set(list_rows(solutions))
    optimiser.tell_results(solutions, [(1, 1), (2, 0)])
    assert len(pyela.solve(problem, budget=16, **options).history) == 16
    with pytest.raises(InputError, match="another function"):
        pyela.solve(pyela.BlackBox(lambda x: (0, 0), SPACE, minimise=NAMES), budget=20, **options)


def test_concurrent_calls_lose_and_repeat_nothing(optimiser):
    def ask_and_tell(_):
        solutions = optimiser.ask_solutions(2)
        optimiser.tell_results(solutions, evaluate_all(solutions))
        return list_rows(solutions)

    with ThreadPoolExecutor(4) as pool:
        asked = [row for rows in pool.map(ask_and_tell, range(5)) for row in rows]
    assert len(set(asked)) == 10
    assert sorted(list_rows(optimiser.get_result().history)) == sorted(asked)


def test_writer_waits_for_lock_until_timeout_while_reader_does_not(path, monkeypatch):
    optimiser = make_optimiser(path)
    writer = threading.Thread(target=optimiser.ask_solutions)
    with EvaluationLog(path, pyela.BlackBox(evaluate, SPACE, minimise=NAMES), "0.0"):
        with monkeypatch.context() as patch:
            patch.setattr("pyela.selection.optimiser.LOCK_TIMEOUT_SECONDS", 0.05)
            with pytest.raises(InputError, match="another run is writing"):
                optimiser.ask_solutions()
        writer.start()
        assert len(optimiser.get_pending_solutions()) == 0
    writer.join()
    assert len(optimiser.get_pending_solutions()) == 1


def test_failed_write_leaves_log_unchanged(path, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, "full")

    solutions = make_optimiser(path).ask_solutions(2)
    content = path.read_bytes()
    monkeypatch.setattr(os, "pwrite", raise_disk_full)
    with pytest.raises(OSError, match=r"log\.csv'$"):
        make_optimiser(path).tell_results(solutions, evaluate_all(solutions))
    assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


def test_replaced_log_keeps_mode_and_symbolic_link(path):
    link = path.with_name("link.csv")
    path.touch(0o600)
    link.symlink_to(path)
    make_optimiser(link).ask_solutions(2)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, len(pd.read_csv(path))) == (1, 0o600, 2)
