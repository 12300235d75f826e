"""A black box's instance is saved sampling by sampling and run by run."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from types import SimpleNamespace

import numpy as np
import pytest

import pyela
from pyela import InputError, Study
from pyela.study.execution import dispatcher, runner

BUDGET = 20
# The calls of the fingerprint, when it is recorded and when it is verified.
RECORDING_CALLS, VERIFYING_CALLS = 16, 8

# The instance has 16 probes and 4 runs. The 70th call is the 14th of the third run.
KILL_SCRIPT = """
import os, pathlib, sys, time, pyarrow.parquet, pyela
def make_problem():
    def evaluate(x):
        with open("calls", "ab", buffering=0) as file:
            file.write(b".")
        time.sleep(0.015)
        if os.path.getsize("calls") == 70:
            deadline = time.monotonic() + 30
            path = pathlib.Path("study/fronts/part-000000.parquet")
            while not path.exists() or pyarrow.parquet.read_metadata(path).num_rows < 2:
                assert time.monotonic() < deadline
                time.sleep(0.01)
            os.killpg(0, int(sys.argv[1]))
            time.sleep(30)
        return 1 + x.sum(), 1 + x[:4].sum()
    return pyela.BlackBox(evaluate, pyela.BitStrings(12), [True, False])
from pyela.study.storage import background_writer
background_writer.FLUSH_SECONDS = 600
runs = dict(algorithms=["gsemo", "random"], budget=20, repeats=2)
pyela.Study.run(dict(instances=dict(factory=make_problem), runs=runs), "study", n_jobs=1)
"""


def make_factory(log_path, handle_call=lambda call_count: None, noise=0.0, bounds=None):
    """Return a factory whose black box appends a line with its process id for each call."""

    def make_problem(rng):
        generator = np.random.default_rng(rng)

        def evaluate(x):
            with log_path.open("a") as file:
                file.write(f"{os.getpid():09}\n")
            handle_call(log_path.stat().st_size // 10)
            return 1 + x.sum() + noise * generator.random(), 1 + x[:4].sum()

        return pyela.BlackBox(evaluate, pyela.BitStrings(6), [True, False], bounds=bounds)

    return make_problem


def pop_calls(log_path):
    """Return the process id of each logged call, and delete the log."""
    process_ids = log_path.read_text().split()
    log_path.unlink()
    return process_ids


@pytest.fixture
def log_path(tmp_path):
    return tmp_path / "calls"


@pytest.fixture
def make_black_box_spec(make_spec, log_path):
    """One instance with two random walks of 10 and 4 steps, and 4 runs."""

    def make_specification(changes=(), **options):
        walks = {"sampling": "random_walk", "length": [10, 4], "measures": "inf"}
        instances = {"factory": make_factory(log_path, **options)}
        settings = {"instances": instances, "features": walks, "runs__budget": BUDGET}
        return make_spec(**settings | dict(changes))

    return make_specification


@pytest.fixture
def save_every_step(monkeypatch):
    monkeypatch.setattr(dispatcher, "MAX_SAVE_SECONDS", 0)


@pytest.fixture
def reverse_executor(monkeypatch, save_every_step):
    """Simulates three workers in this process, which finish the latest task first."""
    calls = []

    def submit_call(function, payload, timeout):
        calls.append((future := Future(), function, payload))
        return future

    def finish_latest_call(*arguments, **options):
        future, function, payload = calls.pop()
        future.set_result(function(payload))
        return [future], None

    executor = SimpleNamespace(
        crash_errors=(), count_cores=lambda: (3, 1), submit_call=submit_call, close=lambda: None
    )
    monkeypatch.setattr(runner, "LocalExecutor", lambda *arguments: executor)
    monkeypatch.setattr(dispatcher, "wait", finish_latest_call)


def raise_at(call_number, error_class=OSError):
    def handle_call(call_count):
        if call_count == call_number:
            raise error_class

    return handle_call


@pytest.mark.parametrize("error_class", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize(
    ("reference", "bounds"), [("best_known", None), ("exact", [(0, 9), (0, 9)])]
)
def test_resumed_instance_repeats_only_interrupted_step(
    make_black_box_spec, run_study, assert_same_tables, log_path, error_class, reference, bounds
):
    changes = {"runs__reference": reference}
    specification = make_black_box_spec(changes, bounds=bounds)
    expected = run_study(specification, "uninterrupted")
    total_count = len(pop_calls(log_path))
    sampling_counts = expected.features.evaluations.tolist()
    # Within the second sampling, and within the first, third and last run.
    for finished_count in (
        RECORDING_CALLS + sampling_counts[0],
        *(total_count - run_count * BUDGET for run_count in (4, 2, 1)),
    ):
        handle_call, name = raise_at(finished_count + 3, error_class), str(finished_count)
        with pytest.warns(RuntimeWarning) if error_class is OSError else pytest.raises(error_class):
            run_study(make_black_box_spec(changes, bounds=bounds, handle_call=handle_call), name)
        pop_calls(log_path)
        unfinished = Study.open(log_path.with_name(name))
        assert (unfinished.finished, len(unfinished.runs)) == (False, 0)
        estimate = Study.estimate(specification, unfinished.folder)
        assert_same_tables(run_study(specification, name), expected)
        expected_count = total_count - finished_count + VERIFYING_CALLS
        assert len(pop_calls(log_path)) == expected_count
        if finished_count > RECORDING_CALLS + sampling_counts[0]:
            assert estimate.black_box_evaluations == expected_count


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
def test_killed_instance_keeps_finished_runs(
    tmp_path, run_study, assert_same_tables, signal_number
):
    command = [sys.executable, "-P", "-c", KILL_SCRIPT, str(signal_number)]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, start_new_session=True)
    assert result.returncode in (-signal_number, 128 + signal_number)
    (tmp_path / "study/.running").unlink(missing_ok=True)  # Keeps the calls in this process.
    calls = []

    def make_problem():
        def evaluate(x):
            calls.append(x)
            return 1 + x.sum(), 1 + x[:4].sum()

        return pyela.BlackBox(evaluate, pyela.BitStrings(12), [True, False])

    runs = {"algorithms": ["gsemo", "random"], "budget": BUDGET, "repeats": 2}
    specification = {"instances": {"factory": make_problem}, "runs": runs}
    resumed = run_study(specification)
    assert len(calls) == VERIFYING_CALLS + 2 * BUDGET
    assert_same_tables(resumed, run_study(specification, "uninterrupted"))


def test_timeout_limits_sum_of_steps_and_keeps_finished_ones(
    make_black_box_spec, run_study, assert_same_tables, log_path
):
    # Each run takes 0.4 s, so only their sum exceeds the timeout.
    changes = {"features": None, "runs__repeats": 10}
    slow = make_black_box_spec(changes, handle_call=lambda call_count: time.sleep(0.02))
    with pytest.warns(RuntimeWarning, match="it exceeded the timeout of 4 s"):
        assert run_study(slow, timeout=4).runs.empty
    finished_run_count = (len(pop_calls(log_path)) - RECORDING_CALLS) // BUDGET
    resumed = run_study(make_black_box_spec(changes))
    saved_run_count = 20 - (len(pop_calls(log_path)) - VERIFYING_CALLS) // BUDGET
    # The timeout can also expire between the last call of a run and the arrival of its result.
    assert max(1, finished_run_count - 1) <= saved_run_count <= finished_run_count
    assert_same_tables(resumed, run_study(make_black_box_spec(changes), "uninterrupted"))


@pytest.mark.usefixtures("reverse_executor")
@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("replicates", [1, 7])
def test_steps_in_any_order_give_same_tables_and_calls(
    make_black_box_spec, run_study, assert_same_tables, log_path, noise, replicates
):
    changes = {"runs__reference": "exact", "instances__replicates": replicates}
    specification = make_black_box_spec(changes, noise=noise)
    expected = run_study(specification, "sequential")
    expected_count = len(pop_calls(log_path))
    study = run_study(specification, n_jobs=3)
    assert_same_tables(study, expected)
    assert len(pop_calls(log_path)) == expected_count
    assert len(list(study.folder.rglob("*.parquet"))) <= 6


@pytest.mark.usefixtures("reverse_executor")
def test_runs_with_gaps_are_resumed(make_black_box_spec, run_study, assert_same_tables, log_path):
    changes = {"features": None, "runs__repeats": 6}
    handle_call = raise_at(RECORDING_CALLS + 3 * BUDGET + 1)
    with pytest.warns(RuntimeWarning, match="1 of 1 instances failed"):
        study = run_study(make_black_box_spec(changes, handle_call=handle_call), n_jobs=3)
    saved_run_count = (len(pop_calls(log_path)) - RECORDING_CALLS) // BUDGET
    assert 3 <= saved_run_count < 12
    specification = make_black_box_spec(changes)
    assert Study.estimate(specification, study.folder).runs == 12 - saved_run_count
    with pytest.raises(InputError, match=r"runs\.budget was 20, now 21"):
        run_study(make_black_box_spec(changes | {"runs__budget": 21}))
    resumed = run_study(specification)
    assert len(pop_calls(log_path)) == VERIFYING_CALLS + (12 - saved_run_count) * BUDGET
    assert_same_tables(resumed, run_study(specification, "uninterrupted"))


@pytest.mark.usefixtures("reverse_executor")
def test_split_instance_without_finished_step_stores_nothing(make_black_box_spec, run_study):
    def handle_call(call_count):
        time.sleep(0.02)
        if call_count > RECORDING_CALLS:
            raise OSError

    with pytest.warns(RuntimeWarning, match="1 of 1 instances failed"):
        study = run_study(make_black_box_spec(handle_call=handle_call), n_jobs=3)
    assert study.instances.empty


@pytest.mark.usefixtures("reverse_executor")
def test_worker_builds_problem_once_for_all_steps(make_spec, run_study, log_path):
    def make_problem():
        with log_path.open("a") as file:
            file.write("built\n")
        return pyela.BlackBox(lambda x: (1 + x.sum(), 1 + x[0]), pyela.BitStrings(6), [True, False])

    assert run_study(make_spec(instances={"factory": make_problem}), n_jobs=3).finished
    assert len(pop_calls(log_path)) == 2  # For the fingerprint, and for the steps.


def test_single_sampling_of_slow_black_box_is_evaluated_in_other_processes(
    make_black_box_spec, run_study, assert_same_tables, log_path
):
    changes = {"features": {"sampling": "random_walk", "length": 10}, "runs": None}
    slow = make_black_box_spec(changes, handle_call=lambda call_count: time.sleep(0.002))
    study = run_study(slow, n_jobs=2)
    process_ids = pop_calls(log_path)
    assert process_ids[0] not in process_ids[RECORDING_CALLS:]
    assert_same_tables(study, run_study(make_black_box_spec(changes), "sequential"))


@pytest.mark.usefixtures("save_every_step")
@pytest.mark.parametrize("executor", ["local", "dask"])
def test_runs_of_one_instance_occupy_two_workers_and_survive_crash(
    request, make_black_box_spec, run_study, assert_same_tables, log_path, executor
):
    crash_marker, first_run_end = log_path.with_name("crashed"), RECORDING_CALLS + BUDGET

    def handle_call(call_count):
        # After the first run, a call returns only if a second process has made one too.
        deadline = time.monotonic() + 60
        while call_count > first_run_end and len(set(log_path.read_text().split())) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        if call_count > first_run_end + 5 * BUDGET:
            try:
                crash_marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

    changes = {"features": None, "runs__repeats": 4}
    options = {"client": request.getfixturevalue("client")} if executor == "dask" else {}
    study = run_study(make_black_box_spec(changes, handle_call=handle_call), n_jobs=2, **options)
    assert crash_marker.exists()
    # Dask also recomputes the results that it has not yet released when their worker dies.
    max_repeated_count = BUDGET * (4 if executor == "dask" else 1)
    assert 0 < len(pop_calls(log_path)) - (RECORDING_CALLS + 8 * BUDGET) <= max_repeated_count
    assert_same_tables(study, run_study(make_black_box_spec(changes), "sequential"))
