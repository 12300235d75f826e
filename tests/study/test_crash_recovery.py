"""Failures, kills, Ctrl-C and full disks lose nothing that was saved."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

import pyela
from pyela import InputError, Study

from ..io.processes import has_exited
from ..polling import wait_until

# Runs each specification ten times in a child process, and kills the child. It forks after the
# imports, so that a child starts immediately. Each result is flushed, so some kills hit a save.
KILL_SCRIPT = """
import itertools, json, os, random, signal, sys, time
import pandas, pyarrow.acero, pyarrow.dataset
from pyela import Study
from pyela.study.execution import runner
from pyela.study.storage import background_writer, partitioned_table
from pyela.study.storage.result_store import ResultStore
background_writer.FLUSH_BYTES, partitioned_table.MAX_PART_INSTANCES = 1, 7
directory, specifications = sys.argv[1], json.loads(sys.argv[2])
random.seed(1)
save_results, save_counter = ResultStore.save_results, itertools.count()
def notify_and_save(*arguments, **keywords):
    os.write(write_end, b".")
    if next(save_counter) == 8:
        time.sleep(60)  # Some work must remain, however late the kill comes.
    save_results(*arguments, **keywords)
ResultStore.save_results = notify_and_save
for specification in specifications:
    for attempt in range(10):
        read_end, write_end = os.pipe()
        if (child := os.fork()) == 0:
            Study.run(specification, directory, n_jobs=1, progress=False)
            os._exit(0)
        os.close(write_end)
        for _ in range(1 + (attempt == 9)):  # One save completes, however slow the machine is.
            os.read(read_end, 1)
        time.sleep(random.uniform(0, 0.015))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "the child ended before the kill"
"""

# Runs the command with a file size limit, which simulates a full disk.
FULL_DISK_SCRIPT = """
import resource, sys
from pyela.cli import main
from pyela.study.storage import background_writer
background_writer.FLUSH_BYTES = 20_000
resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))
sys.exit(main(sys.argv[1:]))
"""

# The first three instances finish quickly; the others have a budget of 2**36 evaluations.
ENDLESS_SPECIFICATION = """
[[instances]]
problem = "rmnk"
n = 4
m = 2
k = [0, 1, 2]
rho = 0
[[instances]]
problem = "rmnk"
n = 36
m = 2
k = [0, 1, 2]
rho = 0
[runs]
algorithms = "gsemo"
budget = { share = 1 }
"""


def test_study_killed_twenty_times_equals_uninterrupted_study(
    tmp_path, make_spec, run_study, assert_same_tables
):
    first = make_spec(instances__replicates=30, runs__keep_fronts=True)
    extended_walk = first["features"][0] | {"measures": ["inf", "hv", "sup"]}
    samplings = [extended_walk, {"sampling": "adaptive_walk", "walks": 2, "measures": "inf"}]
    second = make_spec(instances__replicates=30, runs__repeats=3, features=samplings)
    specifications = json.dumps([first, second])
    subprocess.run(
        [sys.executable, "-P", "-c", KILL_SCRIPT, tmp_path / "study", specifications], check=True
    )
    killed = Study.open(tmp_path / "study")
    assert not killed.finished
    assert len(killed.instances) > 0
    assert_same_tables(run_study(second), run_study(second, "single_run"))


@pytest.fixture
def start_endless_study(tmp_path):
    """Starts the command on a study that never ends, and waits for its quick instances."""
    (tmp_path / "endless.toml").write_text(ENDLESS_SPECIFICATION)
    with contextlib.ExitStack() as stack:

        def start_command(jobs):
            command = ["study", "endless.toml", "--out", "study", "--quiet", "--jobs", str(jobs)]
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "pyela", *command],
                cwd=tmp_path,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            wait_until(lambda: list(tmp_path.glob("study/runs/part-*")))
            return process, psutil.Process(process.pid).children(recursive=True)

        yield start_command


@pytest.mark.parametrize("jobs", [1, 2])
def test_sigint_stops_running_instance_and_keeps_finished_ones(tmp_path, start_endless_study, jobs):
    process, workers = start_endless_study(jobs)
    wait_until(lambda: len(Study.open(tmp_path / "study").instances) == 3)
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (130, "stopped; the same command resumes the study\n")
    assert Study.open(tmp_path / "study").runs.instance.nunique() == 3
    wait_until(lambda: all(has_exited(worker.pid) for worker in workers))


def test_directory_is_locked_and_workers_exit_with_main_process(
    tmp_path, start_endless_study, run_study
):
    process, workers = start_endless_study(2)
    with pytest.raises(InputError, match="another process is running"):
        run_study(tmp_path / "endless.toml")
    process.kill()
    assert len(workers) >= 2
    wait_until(lambda: all(has_exited(worker.pid) for worker in workers))


def test_keyboard_interrupt_saves_buffered_results(tmp_path, make_spec, run_study):
    seeds = []

    def make_problem(rng):
        seeds.append(rng)
        if len(seeds) == 6:
            raise KeyboardInterrupt
        return pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=rng)

    with pytest.raises(KeyboardInterrupt):
        run_study(make_spec(instances={"factory": make_problem, "replicates": 9}))
    assert Study.open(tmp_path / "study").runs.instance.nunique() == 5


def test_full_disk_gives_one_line_error_and_keeps_saved_results(
    tmp_path, run_study, assert_same_tables
):
    path = tmp_path / "many.toml"
    path.write_text(
        'instances = { problem = "rmnk", n = 8, m = 2, k = 1, rho = 0, replicates = 100 }\n'
        'runs = { algorithms = "gsemo", budget = 40 }'
    )
    command = ["study", path, "--out", tmp_path / "study", "--jobs", "1", "--quiet"]
    result = subprocess.run(
        [sys.executable, "-P", "-B", "-c", FULL_DISK_SCRIPT, *command],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "free disk space and run again" in result.stderr
    assert 0 < Study.open(tmp_path / "study").runs.instance.nunique() < 100
    assert not list(tmp_path.rglob(".unfinished"))
    assert_same_tables(run_study(path), run_study(path, "single_run"))


@pytest.mark.parametrize(
    ("fault", "message"), [("raise", "OSError: no licence"), ("crash", "died")]
)
def test_failed_instance_is_isolated_and_retried(
    tmp_path, make_spec, run_study, assert_same_tables, fault, message
):
    fault_marker = tmp_path / "fault_marker"

    def make_problem(k, rng):
        if k == 3 and fault_marker.exists():
            if fault == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError("no licence")
        return pyela.RMNK.generate(rho=0, m=2, n=8, k=k, rng=rng)

    specification = make_spec(instances={"factory": make_problem, "k": range(6)})
    fault_marker.touch()
    with pytest.warns(RuntimeWarning, match="1 of 6 instances failed"):
        study = run_study(specification, n_jobs=2)
    assert study.instances.k.tolist() == [0, 1, 2, 4, 5]
    assert study.failures.error.str.match(rf"make_problem\(k=3\): .*{message}").tolist() == [True]
    fault_marker.unlink()
    assert_same_tables(run_study(specification), run_study(specification, "single_run"))
