"""Factories that crash, hang, exit or change the working directory, and termination signals."""

import ctypes
import os
import signal
import subprocess
import sys

import pytest

import pyela
from pyela import InputError, Study

from ..polling import wait_until

FACTORY = """
import ctypes, pathlib, time
import pyela
LIBRARY = ctypes.CDLL(None)  # cannot be pickled
def make_problem(k, rng):
    if k == 3:
        {fault}
    return pyela.RMNK.generate(rho=0, m=2, n=8, k=k, rng=rng)
"""
SEGFAULT = "LIBRARY.strlen(None)"
SPECIFICATION = """
instances = { factory = "factory.py:make_problem", k = [0, 1, 2, 3] }
runs = { algorithms = "gsemo", budget = 40 }
"""
ARGUMENTS = ["study", "study.toml", "--out", "study", "--quiet"]


@pytest.fixture
def write_factory(tmp_path):
    (tmp_path / "study.toml").write_text(SPECIFICATION)
    return lambda fault: (tmp_path / "factory.py").write_text(FACTORY.format(fault=fault))


@pytest.mark.parametrize("jobs", [1, 2])
def test_segfault_fails_one_instance(tmp_path, write_factory, pyela_command, jobs):
    write_factory(SEGFAULT)
    result = pyela_command(*ARGUMENTS, "--jobs", jobs, status=1, cwd=tmp_path)
    assert "make_problem(k=3): its process died" in result.stderr
    assert Study.open(tmp_path / "study").instances.k.tolist() == [0, 1, 2]


def test_script_that_crashed_in_process_completes_on_rerun(tmp_path, run_python):
    script = FACTORY.format(fault="ctypes.string_at(0)") + (
        "pyela.Study.run({'instances': {'factory': make_problem, 'k': [0, 1, 2, 3]},"
        "'features': {'sampling': 'enumeration'}}, 'study', n_jobs=1, progress=False)"
    )
    (tmp_path / "script.py").write_text(script)
    statuses = [run_python(["script.py"], cwd=tmp_path).returncode for _ in range(3)]
    assert statuses == [-signal.SIGSEGV, 0, 0]
    assert Study.open(tmp_path / "study").instances.k.tolist() == [0, 1, 2]


@pytest.mark.parametrize("fault", ["time.sleep(600)", "ctypes.PyDLL(None).sleep(600)"])
def test_timeout_fails_hung_instance(tmp_path, write_factory, pyela_command, fault):
    write_factory(fault)
    result = pyela_command(*ARGUMENTS, "--jobs=1", "--timeout=2", status=1, cwd=tmp_path)
    assert "make_problem(k=3): it exceeded the timeout of 2 s" in result.stderr
    assert Study.open(tmp_path / "study").instances.k.tolist() == [0, 1, 2]


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf"), "1"])
def test_invalid_timeout_is_rejected(make_spec, run_study, timeout):
    with pytest.raises(InputError, match="timeout must be"):
        run_study(make_spec(), timeout=timeout)


@pytest.mark.parametrize("jobs", [1, 2])
def test_slow_instance_is_reported(tmp_path, write_factory, run_study, monkeypatch, capfd, jobs):
    monkeypatch.setattr("pyela.study.execution.watchdog.FIRST_REPORT_SECONDS", 0.2)
    write_factory("time.sleep(1.2)")
    run_study(tmp_path / "study.toml", n_jobs=jobs, progress=True)
    assert "make_problem(k=3) (replicate 1, make_problem-" in capfd.readouterr().err


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_termination_signal_saves_finished_instances(tmp_path, signal_number):
    script = f"""
import itertools, os, signal, pyela
from pyela.study.storage import background_writer
background_writer.FLUSH_SECONDS, counter = 600, itertools.count()
signal.signal({signal_number}, signal.SIG_DFL)
def make_problem(rng):
    if next(counter) == 5:
        os.kill(os.getpid(), {signal_number})
    return pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=rng)
instances = dict(factory=make_problem, replicates=9)
pyela.Study.run(dict(instances=instances, features=dict(sampling="enumeration")), "study", n_jobs=1)
"""
    result = subprocess.run([sys.executable, "-P", "-c", script], cwd=tmp_path, capture_output=True)
    assert len(Study.open(tmp_path / "study").features) == 5
    assert result.returncode == 128 + signal_number


def test_sigterm_to_process_group_stops_command(tmp_path, write_factory):
    write_factory("pathlib.Path('started').touch(); time.sleep(600)")
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "pyela", *ARGUMENTS, "--jobs=2"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        wait_until(lambda: (tmp_path / "started").exists() or process.poll() is not None)
        os.killpg(process.pid, signal.SIGTERM)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (143, "stopped; the same command resumes the study\n")
    assert Study.open(tmp_path / "study").failures.empty


def test_exit_while_loading_factory_is_an_error(tmp_path, write_factory, pyela_command):
    (tmp_path / "factory.py").write_text("import sys\nsys.exit(0)")
    result = pyela_command(*ARGUMENTS, status=2, cwd=tmp_path)
    assert "cannot load factory.py: it called sys.exit(0)" in result.stderr


def test_killed_script_resumes_with_function_that_cannot_be_unpickled(
    tmp_path, make_spec, run_study
):
    library = ctypes.CDLL(None)

    def make_problem(rng):
        return pyela.RMNK.generate(rho=0, m=2, n=library.abs(-8), k=1, rng=rng)

    (tmp_path / "study").mkdir()
    (tmp_path / "study/.running").touch()
    assert run_study(make_spec(instances={"factory": make_problem})).finished


def test_suppressed_sigterm_discards_current_instance_and_stops_study(tmp_path):
    script = """
import contextlib, signal, pyela
def make_problem(rng):
    print("built")
    with contextlib.suppress(BaseException):
        signal.raise_signal(signal.SIGTERM)
    return pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=rng)
instances = dict(factory=make_problem, replicates=3)
pyela.Study.run(dict(instances=instances, features=dict(sampling="enumeration")), "study", n_jobs=1)
"""
    result = subprocess.run([sys.executable, "-P", "-c", script], cwd=tmp_path, capture_output=True)
    assert (result.returncode, result.stdout) == (143, b"built\n")
    assert Study.open(tmp_path / "study").features.empty


def test_factory_may_change_working_directory(tmp_path, make_spec, monkeypatch):
    def make_problem(rng):
        os.chdir(tmp_path / "simulator")
        return pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=rng)

    (tmp_path / "simulator").mkdir()
    monkeypatch.chdir(tmp_path)
    study = Study.run(make_spec(instances={"factory": make_problem}), "study", n_jobs=1)
    assert (study.folder, study.finished) == (tmp_path / "study", True)
