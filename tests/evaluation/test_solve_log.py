"""`solve` with a log: resuming after a kill, and refusing the log of another function."""

import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import BitStrings, InputError

WEIGHTS = np.random.default_rng(0).normal(size=(20, 2))
KILLED_SCRIPT = """
import os, signal, sys, time, warnings
import numpy as np
import pyela

worker_count, kill_count = map(int, sys.argv[1:])
algorithms = None if worker_count == 1 else ["gsemo", "ibea"]
weights = np.random.default_rng(0).normal(size=(24, 2))

def f(x):
    time.sleep(0.002)
    with open("calls.txt", "a") as file:
        file.write("".join(map(str, x)) + "\\n")
    return None if x[:3].all() else x @ weights

def run_search():
    problem = pyela.BlackBox(f, pyela.BitStrings(24), [True, False])
    pyela.solve(problem, budget=1000, log="log.csv", n_jobs=worker_count, algorithms=algorithms)

def count_calls():
    return os.path.getsize("calls.txt") // 25 if os.path.exists("calls.txt") else 0

warnings.simplefilter("ignore")
# A child of a process that has fitted the selector starts without that delay.
pyela.solve(pyela.RMNK.generate(rho=0, m=2, n=24, k=1, rng=1), budget=60, log="warm-up.csv")
rng = np.random.default_rng(1)
for _ in range(kill_count):
    target = count_calls() + rng.integers(0, 60)
    if (child := os.fork()) == 0:
        try:
            run_search()
        finally:
            os._exit(1)
    while count_calls() < target:
        assert os.waitpid(child, os.WNOHANG)[0] == 0
        time.sleep(0.001)
    time.sleep(rng.uniform(0, 0.004))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    print(count_calls(), len(open("log.csv").readlines()) - 1 if os.path.exists("log.csv") else 0)
run_search()
"""


@pytest.mark.parametrize(("worker_count", "kill_count"), [(1, 20), (3, 3)])
def test_solve_resumes_after_sigkill(tmp_path, worker_count, kill_count):
    (tmp_path / "script.py").write_text(KILLED_SCRIPT)
    command = [sys.executable, "script.py", str(worker_count), str(kill_count)]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    log = pd.read_csv(tmp_path / "log.csv")
    logged = Counter("".join(map(str, row)) for row in log.iloc[:, :24].to_numpy())
    called = Counter((tmp_path / "calls.txt").read_text().split())
    assert len(log) == 1000
    assert len(logged) >= 1000 - 2
    assert not logged - called
    # Each kill loses at most the calls that were in flight.
    assert (called - logged).total() <= worker_count * kill_count
    if worker_count == 1:
        counts = np.loadtxt(process.stdout.splitlines())
        assert np.diff(counts[:, 0] - np.maximum(counts[:, 1], 0), prepend=0).max() <= 1


def build_problem(calls, scale=1.0, noise=0.0):
    rng = np.random.default_rng()

    def f(x):
        calls.append(tuple(x))
        return scale * x @ WEIGHTS + noise * rng.normal(size=2)

    return pyela.BlackBox(f, BitStrings(20), [True, False])


def test_log_holds_history_and_continues_with_larger_budget(tmp_path):
    log, calls, later_calls = tmp_path / "log.csv", [], []
    first = pyela.solve(build_problem(calls), budget=100, log=log)
    table = pd.read_csv(log)
    assert table.iloc[:, :23].to_numpy().tolist() == first.history.iloc[:, :23].to_numpy().tolist()
    second = pyela.solve(build_problem(later_calls), budget=250, log=log)
    assert (len(later_calls), len(second.history), len(pd.read_csv(log))) == (150, 250, 250)
    assert len(set(calls + later_calls)) == 248
    for budget in (250, 30):
        unused_calls = []
        third = pyela.solve(build_problem(unused_calls), budget=budget, log=log)
        assert (unused_calls, third.evaluations) == ([], 250)
        assert np.array_equal(third.objectives, second.objectives)


@pytest.mark.parametrize("budget", [50, 100])
@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_log_of_changed_function_is_refused_and_unchanged(tmp_path, budget, noise):
    log, calls = tmp_path / "log.csv", []
    pyela.solve(build_problem([], noise=noise), budget=50, log=log, rng=1)
    content = log.read_bytes()
    with pytest.raises(InputError, match=r"log\.csv is the log of another function"):
        pyela.solve(build_problem(calls, scale=2.0, noise=noise), budget=budget, log=log)
    assert (log.read_bytes(), len(calls)) == (content, 2)


def test_log_is_refused_after_change_outside_program(tmp_path, monkeypatch):
    problem = pyela.BlackBox(
        lambda x: x @ WEIGHTS + float(os.environ["OFFSET"]),
        BitStrings(20),
        [True] * 2,
    )
    monkeypatch.setenv("OFFSET", "0")
    pyela.solve(problem, budget=50, log=tmp_path / "log.csv")
    monkeypatch.setenv("OFFSET", "1")
    with pytest.raises(InputError, match="another function"):
        pyela.solve(problem, budget=60, log=tmp_path / "log.csv")


def test_log_of_other_builtin_instance_is_refused(tmp_path):
    first, second = (pyela.RMNK.generate(rho=0, m=2, n=20, k=1, rng=seed) for seed in (1, 2))
    pyela.solve(first, budget=50, log=tmp_path / "log.csv")
    assert len(pyela.solve(first, budget=70, log=tmp_path / "log.csv").history) == 70
    with pytest.raises(InputError, match="another function"):
        pyela.solve(second, budget=90, log=tmp_path / "log.csv")


@pytest.mark.parametrize("first_budget", [5, 100])
def test_log_of_noisy_function_resumes(tmp_path, first_budget):
    log, calls = tmp_path / "log.csv", []
    pyela.solve(build_problem(calls, noise=0.1), budget=first_budget, log=log, rng=1)
    result = pyela.solve(build_problem(calls, noise=0.1), budget=300, log=log, rng=1)
    assert (len(calls), len(set(calls)), len(pd.read_csv(log))) == (300, 270, 300)
    assert result.counts.max() > 1


def test_failed_solutions_are_retried_after_function_is_fixed(tmp_path):
    log, space = tmp_path / "log.csv", BitStrings(4)
    with pytest.raises(IndexError):
        pyela.solve(pyela.BlackBox(lambda x: (x[4], x[0]), space, [True] * 2), budget=50, log=log)
    problem = pyela.BlackBox(lambda x: (x.sum(), -x.sum()), space, [True] * 2)
    with pytest.warns(pyela.EvaluationWarning, match="10 of 27"):
        result = pyela.solve(problem, budget=50, log=log)
    assert len(result) == 5
    assert result.history["status"].value_counts().to_dict() == {"ok": 17, "failed": 10}


def test_resumed_search_raises_after_ten_initial_failures(tmp_path):
    def f(x):
        if (tmp_path / "offline").exists():
            raise ConnectionError
        return x @ WEIGHTS

    problem, log = pyela.BlackBox(f, BitStrings(20), [True, False]), tmp_path / "log.csv"
    for budget in (20, 30):
        pyela.solve(problem, budget=budget, log=log)
    (tmp_path / "offline").touch()
    with pytest.raises(ConnectionError):
        pyela.solve(problem, budget=500, log=log)
    assert len(pd.read_csv(log)) == 40


def test_second_writer_is_refused(tmp_path):
    def f(x):
        with pytest.raises(InputError, match="another"):
            pyela.solve(build_problem([]), budget=5, log=tmp_path / "log.csv")
        return x @ WEIGHTS

    problem = pyela.BlackBox(f, BitStrings(20), [True, False])
    pyela.solve(problem, budget=2, log=tmp_path / "log.csv", on_error="raise")
    assert len(pd.read_csv(tmp_path / "log.csv")) == 2


def test_initial_rows_that_log_holds_are_not_counted_twice(tmp_path):
    log = tmp_path / "log.csv"
    history = pyela.solve(build_problem([]), budget=40, log=log).history
    result = pyela.solve(build_problem([]), budget=60, log=log, initial=history)
    assert (len(result.history), result.evaluations) == (60, 60)


def test_failures_before_first_success_are_retried_with_unchanged_function(tmp_path):
    def f(x):
        return x * len((tmp_path / "data").read_text())

    problem = pyela.BlackBox(f, pyela.Integers([4, 4]), [True, True])
    options = {"budget": 100, "log": tmp_path / "log.csv", "initial": [[3, 3]]}
    with pytest.raises(FileNotFoundError):
        pyela.solve(problem, **options)
    (tmp_path / "data").write_text("x")
    with pytest.warns(pyela.EvaluationWarning):
        assert pyela.solve(problem, **options).objectives.tolist() == [[3, 3]]


def test_resumed_enumeration_repeats_no_call_if_budget_equals_space_size(tmp_path):
    problem = pyela.BlackBox(lambda x: x[:2], BitStrings(5), [True, False])
    pyela.solve(problem, budget=9, log=tmp_path / "log.csv")
    result = pyela.solve(problem, budget=32, log=tmp_path / "log.csv")
    assert (result.algorithm, len(result.history.iloc[:, :5].drop_duplicates())) == (
        "enumeration",
        32,
    )
