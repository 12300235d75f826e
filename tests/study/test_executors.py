"""The dispatcher, worker processes and a Dask cluster on this machine."""

import os
import shutil
import signal
import threading
import time
from concurrent.futures import Future
from types import SimpleNamespace

import cloudpickle
import pytest

import pyela
from pyela import InputError
from pyela.study.execution.dispatcher import Dispatcher
from pyela.study.execution.planner import PendingWork
from pyela.study.execution.task_execution import execute_batch
from pyela.study.execution.tasks import Task
from pyela.study.specification.parser import read_specification
from pyela.study.storage.result_store import ResultStore

from ..polling import wait_until


@pytest.mark.parametrize("replicates", [1, 40])
def test_worker_processes_give_same_tables_as_sequential_run(
    make_spec, run_study, assert_same_tables, replicates
):
    instances = {"problem": "rmnk", "n": 8, "m": 2, "k": 1, "rho": 0, "replicates": replicates}
    specification = make_spec(instances=instances, runs__budget=3000)
    assert_same_tables(run_study(specification, n_jobs=2), run_study(specification, "sequential"))


@pytest.mark.parametrize(
    ("count", "expected_thread_counts"),
    [(1, [8]), (3, [3, 3, 3]), (10, [1] * 3 + [2] * 4 + [3, 4, 8])],
)
def test_dispatcher_distributes_idle_cores_over_last_tasks(
    make_spec, count, expected_thread_counts
):
    thread_counts = []

    class EightCoreExecutor:
        crash_errors = (OSError,)

        def count_cores(self):
            return 8, 8

        def submit_call(self, function, payload, timeout):
            thread_counts.append(cloudpickle.loads(payload)[2])
            future = Future()
            future.set_result(function(payload))
            return future

    specification = read_specification(make_spec(instances__replicates=3))
    instances = list(specification.iter_instances())[:count]
    tasks = (Task(instance, True, (), None, {}) for instance in instances)
    batches = Dispatcher(specification.settings, tasks, count, EightCoreExecutor())
    assert sum(map(len, batches)) == count
    assert thread_counts == expected_thread_counts


@pytest.mark.parametrize(
    "abort_future", [Future.cancel, lambda future: future.set_exception(ValueError())]
)
def test_dispatcher_raises_connection_error_for_lost_future(make_spec, abort_future):
    def submit_call(function, payload, timeout):
        abort_future(future := Future())
        if future.cancelled():
            future.set_running_or_notify_cancel()
        return future

    executor = SimpleNamespace(
        crash_errors=(OSError,), count_cores=lambda: (1, 1), submit_call=submit_call
    )
    specification = read_specification(make_spec())
    tasks = (Task(instance, True, (), None, {}) for instance in specification.iter_instances())
    with pytest.raises(ConnectionError, match="run again to resume"):
        list(Dispatcher(specification.settings, tasks, 4, executor))


def test_unpicklable_factory_error_suggests_one_job(make_spec, run_study):
    lock = threading.Lock()
    with pytest.raises(InputError, match="n_jobs=1"):
        run_study(make_spec(instances={"factory": lambda: lock}), n_jobs=2)


def test_task_with_attached_inputs_needs_no_local_files(tmp_path, make_spec):
    pyela.MQAP.generate(n=6, m=2, rng=1).save(tmp_path / "q.dat")
    (tmp_path / "user_code.py").write_text(
        "def run_search(problem, budget, seed): problem.evaluate(range(6))"
    )
    algorithm = {"function": f"{tmp_path}/user_code.py:run_search"}
    specification = read_specification(
        make_spec(instances={"files": tmp_path / "q.dat"}, runs__algorithms=algorithm)
    )
    work = PendingWork(specification, ResultStore(None), None, accept_new_code=False)
    payload = cloudpickle.dumps(
        (specification.settings, list(map(work.attach_inputs, work.iter_tasks())), 1)
    )
    shutil.rmtree(tmp_path)
    (result,), _ = execute_batch(payload)
    assert result.error is None
    assert len(result.scores.run_keys) == 2


def test_dask_survives_a_killed_worker(tmp_path, make_spec, run_study, assert_same_tables, client):
    pyela.MQAP.generate(n=6, m=2, rng=1).save(tmp_path / "q.dat")
    kill_marker, main_pid = tmp_path / "kill_marker", os.getpid()

    def make_problem(k, rng):
        if k == 4 and os.getpid() != main_pid and not kill_marker.exists():
            kill_marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return pyela.RMNK.generate(rho=0, m=2, n=8, k=k, rng=rng)

    grid = make_spec(instances__replicates=10)["instances"]
    designs = [
        grid,
        {"factory": make_problem, "k": range(6), "replicates": 5},
        {"files": tmp_path / "q.dat"},
    ]
    run_study(make_spec(instances=designs), client=client)
    assert kill_marker.exists()
    extended_spec = make_spec(instances=designs, runs__repeats=3)
    extended_spec["features"][0]["measures"].append({"best": lambda x, y: y.max()})
    assert_same_tables(
        run_study(extended_spec, client=client.scheduler.address),
        run_study(extended_spec, "sequential"),
    )


def test_dask_timeout_fails_hung_instance(make_spec, run_study, client):
    def make_problem(k, rng):
        time.sleep(600 * (k == 1))
        return pyela.RMNK.generate(rho=0, m=2, n=8, k=k, rng=rng)

    with pytest.warns(RuntimeWarning, match=r"make_problem\(k=1\): it exceeded the timeout"):
        study = run_study(
            make_spec(instances={"factory": make_problem, "k": range(4)}), client=client, timeout=3
        )
    assert study.instances.k.tolist() == [0, 2, 3]


def test_dask_without_workers_is_reported(make_spec, run_study, client, capsys):
    client.cluster.scale(0)
    wait_until(lambda: not client.nthreads())
    threading.Timer(1, client.cluster.scale, [1]).start()
    assert run_study(make_spec(), client=client).finished
    assert "has no workers; the study waits" in capsys.readouterr().err
