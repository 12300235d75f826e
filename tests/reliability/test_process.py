"""How the engine interacts with its process: signals, forks, threads and imports."""

import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pyela

SETUP = """
import pyela
wide = pyela.RMNK.generate(rho=-0.2, m=5, n=2000, k=4, rng=1)
small = pyela.RMNK.generate(rho=-0.1, m=6, n=21, k=4, rng=1)
"""


def start_python(code, **options):
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code], stdout=subprocess.PIPE, text=True, **options
    )


@pytest.mark.parametrize(
    "call",
    [
        "pyela.landscape.measure_landscape(wide, [pyela.RandomWalk(10**7)], 1)",
        "pyela.landscape.measure_landscape(wide, [pyela.AdaptiveWalk(10**6, measures='inf')], 1)",
        "pyela.landscape.measure_landscape(small, [pyela.Enumeration()], 1)",
        "pyela.run(wide, 'gsemo', budget=10**11, rng=1)",
    ],
)
def test_signal_interrupts_long_call(call):
    code = f"""{SETUP}
import signal
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.3)
try:
    {call}
except KeyboardInterrupt:
    print("stopped", len(pyela.pareto_set(pyela.RMNK.generate(rho=1, m=2, n=8, k=1, rng=1))))
"""
    with start_python(code) as process:
        try:
            assert process.communicate(timeout=30)[0] == "stopped 1\n"
        finally:
            process.send_signal(signal.SIGKILL)


@functools.cache
def run_workload(isa):
    return subprocess.check_output(
        [sys.executable, Path(__file__).with_name("determinism_workload.py")],
        # As scikit-learn sets it, for Clang's OpenMP.
        env=os.environ | {"ELA_ISA": isa, "KMP_INIT_AT_FORK": "FALSE"},
    ).split()


def test_results_are_identical_across_threads_forks_and_instruction_sets(isa):
    assert run_workload(isa) == [run_workload("baseline")[0]] * 5


@pytest.mark.parametrize(
    ("command", "expected_start"),
    [
        ("--help", "usage: pyela"),
        ("solve {} --budget 1000 --algorithms engine", "f1,f2,"),
        ("recommend {} --budget 1e5", "Run "),
    ],
)
def test_command_loads_no_slow_library(tmp_path, command, expected_start):
    slow_imports = {"pandas", "scipy", "sklearn", "statsmodels", "matplotlib", "pyarrow", "joblib"}
    slow_imports |= {"dask", "distributed", "cloudpickle", "multiprocessing", "threadpoolctl"}
    pyela.RMNK.generate(rho=0, m=2, n=30, k=2, rng=1).save(path := tmp_path / "instance.dat")
    arguments = [word.format(path) for word in command.split()]
    code = f"""
import atexit, sys, pyela.cli
atexit.register(lambda: print(*sys.modules))
pyela.cli.main({arguments})
"""
    with start_python(code) as process:
        lines = process.communicate()[0].splitlines()
    loaded = set(lines[-1].split())
    assert lines[0].startswith(expected_start)
    assert "pyela._core" in loaded and not slow_imports & loaded
