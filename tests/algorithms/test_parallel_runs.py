"""``compare`` on black boxes: runs in workers, the history of an exception, and empty fronts."""

import os
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela._io.workers.pool import WorkerDiedError, WorkerPool
from pyela.algorithms.portfolio import run_many

SPACE = pyela.BitStrings(12)
OPTIONS = {"budget": 60, "repeats": 2, "checkpoints": 3, "rng": 1}


def compute_objectives(x):
    return x @ np.arange(1, 13), x @ np.arange(12, 0, -1)


def make_problem(directory, before_call=None, **options):
    """Return a black box that logs each finished call in a file named after its process.

    Before each call, ``before_call`` gets the number of finished calls of that process.
    """
    directory.mkdir(exist_ok=True)

    def evaluate_solution(x):
        with (directory / str(os.getpid())).open("a") as file:
            if before_call:
                before_call(file.tell() // 13)
            print(*x, sep="", file=file)
        return x @ np.arange(1, 13), x @ np.arange(12, 0, -1)

    return pyela.BlackBox(evaluate_solution, SPACE, [True, False], **options)


def read_calls(directory):
    return sorted(line for path in directory.iterdir() for line in path.read_text().split())


def list_solutions(problem, history):
    rows = history[list(problem.variable_names)].to_numpy(int)
    outputs = history[list(problem.objective_names)].to_numpy()
    assert np.array_equal(outputs, np.column_stack(compute_objectives(rows)))
    return sorted("".join(map(str, row)) for row in rows)


def make_custom_algorithm():
    def sample_with_global_seed(problem, budget, seed):
        np.random.seed(seed)  # noqa: NPY002
        for _ in range(budget - 7):
            problem.evaluate(np.random.randint(2, size=problem.n))  # noqa: NPY002

    return sample_with_global_seed


@pytest.mark.parametrize("deduplicate", [False, True])
def test_runs_in_workers_equal_sequential_runs(tmp_path, deduplicate):
    algorithms = ["gsemo", make_custom_algorithm(), "nsga2(population=10)"]
    tables = [
        pyela.compare(
            make_problem(tmp_path / str(n_jobs)),
            algorithms,
            deduplicate=deduplicate,
            n_jobs=n_jobs,
            **OPTIONS,
        )
        for n_jobs in (1, 2)
    ]
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert tables[0].attrs == tables[1].attrs
    assert read_calls(tmp_path / "1") == read_calls(tmp_path / "2")
    assert not (tmp_path / "2" / str(os.getpid())).exists()


def test_deduplicated_run_repeats_no_call(tmp_path):
    run_many(make_problem(tmp_path), [("gsemo", 0)], budget=60, deduplicate=True, rng=1)
    assert len(set(read_calls(tmp_path))) == len(read_calls(tmp_path)) == 60


def test_fewer_runs_than_workers_share_their_batches(tmp_path):
    process_ids = []

    def evaluate_batch(problem, budget, seed):
        process_ids.append(os.getpid())
        problem.evaluate(np.eye(12, dtype=int))

    runs = run_many(make_problem(tmp_path), [(evaluate_batch, 0)], budget=60, n_jobs=2)
    assert (process_ids, runs.evaluations.tolist()) == ([os.getpid()], [12])
    assert not (tmp_path / str(os.getpid())).exists()


@pytest.mark.parametrize("error_type", [ZeroDivisionError, WorkerDiedError, KeyboardInterrupt])
def test_exception_carries_calls_of_finished_and_unfinished_runs(tmp_path, error_type):
    parent_id, marker = os.getpid(), tmp_path / "marker"

    def stop_in_second_run(call_count):
        if call_count < 70:
            return
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:  # The other worker is blocked in a call.
            if error_type is ZeroDivisionError:
                raise ZeroDivisionError from None
            if error_type is WorkerDiedError:
                os._exit(1)
            os.kill(parent_id, signal.SIGINT)
        time.sleep(600)

    problem, algorithms = make_problem(tmp_path / "first", stop_in_second_run), ["gsemo", "random"]
    with pytest.raises(error_type) as caught:
        pyela.compare(problem, algorithms, n_jobs=2, **OPTIONS)
    history = caught.value.history
    assert len(history) == 140
    assert list_solutions(problem, history) == read_calls(tmp_path / "first")

    problem = make_problem(tmp_path / "second")
    resumed = pyela.compare(problem, algorithms, n_jobs=2, initial=history, **OPTIONS)
    assert set(read_calls(tmp_path / "second")).isdisjoint(read_calls(tmp_path / "first"))
    pd.testing.assert_frame_equal(resumed, pyela.compare(problem, algorithms, **OPTIONS))


def test_sequential_exception_carries_history(tmp_path):
    problem = make_problem(tmp_path, lambda call_count: 1 / (call_count - 70))
    with pytest.raises(ZeroDivisionError) as caught:
        pyela.compare(problem, "gsemo", **OPTIONS)
    assert list_solutions(problem, caught.value.history) == read_calls(tmp_path)
    assert len(caught.value.history) == 70


def test_unpicklable_algorithm_is_named(tmp_path):
    lock = threading.Lock()

    def search_with_lock(problem, budget, seed):
        return lock

    with pytest.raises(pyela.InputError, match="the algorithm search_with_lock cannot be pickled"):
        pyela.compare(make_problem(tmp_path), search_with_lock, n_jobs=2, **OPTIONS)


def test_first_runs_of_workers_draw_different_noise(tmp_path):
    generator = np.random.default_rng(1)

    def draw_noise(call_count):
        with (tmp_path / "noise").open("a") as file:
            print(generator.random(), file=file)
        while len(list((tmp_path / "calls").iterdir())) < 2:
            time.sleep(0.005)

    pyela.compare(make_problem(tmp_path / "calls", draw_noise), "gsemo", n_jobs=2, **OPTIONS)
    assert len(set((tmp_path / "noise").read_text().split())) == 119


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_runs_without_feasible_solution_have_least_violation(tmp_path, n_jobs):
    def evaluate_zeros(problem, budget, seed):
        problem.evaluate([0] * 12)

    def evaluate_ones(problem, budget, seed):
        problem.evaluate([1] * 12)

    problem = make_problem(tmp_path, output_limits={"f1": (70, None)})
    options = OPTIONS | {"indicators": ["hypervolume", "epsilon_additive"], "n_jobs": n_jobs}
    table = pyela.compare(
        problem, [evaluate_zeros, evaluate_ones], reference_point=[0, 80], **options
    )
    scores = table.groupby("algorithm")[["hypervolume", "epsilon_additive", "least_violation"]]
    assert scores.max().to_numpy().tolist() == [[78 * 2, 0, 0], [0, np.inf, 70]]

    problem = make_problem(tmp_path, output_limits={"f1": (80, None)})
    for reference in (None, np.empty((0, 2))):
        table = pyela.compare(problem, evaluate_ones, reference=reference, **options)
        assert table.least_violation.tolist() == [2] * 6
        assert table.epsilon_additive.isna().all()
        assert "no run found a feasible solution" in table.attrs["notes"][0]


def test_dask_workers_that_connect_later_make_runs_and_report_calls(tmp_path):
    import dask
    import distributed

    def fail_when_other_run_is_blocked(call_count):
        if call_count == 5:
            (tmp_path / "marker").touch(exist_ok=False)
            time.sleep(600)

    settings = {"distributed.worker.profile.enabled": False, "temporary-directory": str(tmp_path)}
    cluster_options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=0,
            threads_per_worker=2,
            processes=False,
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address=None,
            **cluster_options,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        with WorkerPool(abs, "abs", client) as pool:
            pool.submit_call("key", -3)
            cluster.scale(1)
            assert pool.collect_results(None)[0][:3] == ("key", 3, None)
        problem = make_problem(tmp_path / "finished")
        table = pyela.compare(problem, "gsemo", client=client, **OPTIONS)
        pd.testing.assert_frame_equal(table, pyela.compare(problem, "gsemo", **OPTIONS))
        problem = make_problem(tmp_path / "failed", fail_when_other_run_is_blocked)
        with pytest.raises(FileExistsError) as caught:
            pyela.compare(problem, "gsemo", client=client, **OPTIONS)
    assert list_solutions(problem, caught.value.history) == read_calls(tmp_path / "failed")
    assert len(caught.value.history) == 10
