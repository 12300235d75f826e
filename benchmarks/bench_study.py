"""The overhead of the study runner over the engine: time, memory, reading and interruption."""

import dataclasses
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import PYELA_COMMAND, Row, measure_best_time, run_command

from pyela import BitStrings, BlackBox, Study, _core
from pyela.study.execution.runner import run_study
from pyela.study.execution.task_execution import execute_tasks
from pyela.study.execution.tasks import Task
from pyela.study.specification.parser import Specification, read_specification
from pyela.study.storage.manifest import Manifest, write_manifest
from pyela.study.storage.result_store import ResultStore


def time_study(specification: Specification, core_count: int) -> float:
    with tempfile.TemporaryDirectory() as directory:
        start = time.perf_counter()
        run_study(specification, Path(directory), core_count, None, False, False)
        return time.perf_counter() - start


def time_engine_calls(specification: Specification) -> float:
    """Return the seconds that direct engine calls take for the same work, storing nothing.

    The instances must be rmnk-landscapes, and the first sampling an enumeration.
    """
    settings, seconds = specification.settings, 0.0
    runs = settings.runs
    assert runs is not None
    samplings = [[sampling.build_native_sampling()] for sampling in settings.samplings.values()]
    jobs = [(name, number) for name in runs.algorithms for number in range(runs.repeats)]
    for instance in specification.iter_instances():
        parameters, seed = list(instance.parameters.items()), instance.seed
        checkpoints = list(runs.budget.compute_checkpoints(instance.build_problem(1).space))
        start = time.perf_counter()
        problem = _core.generate_instance("rmnk", parameters, seed, 1).problem
        features = [
            _core.compute_features([problem], sampling, seed, True, 1) for sampling in samplings
        ]
        exact_front = features[0][0][-1]
        assert exact_front is not None
        portfolio = _core.Portfolio(problem, _core.RunConfig(checkpoints, False, False, seed))
        portfolio.add_runs(jobs, 1)
        portfolio.score_runs(runs.indicator_names, exact_front, np.zeros(problem.m), 1)
        seconds += time.perf_counter() - start
    return seconds


def measure_overhead() -> Iterator[Row]:
    # Three replicates take a few seconds, which shows the fixed costs; the preset itself has 30.
    for replicates, trial_count in (3, 5), (30, 2):
        specification = read_specification(
            "small", {"instances.n": 10, "instances.replicates": replicates}
        )
        trials = [
            (time_study(specification, 1), time_engine_calls(specification))
            for _ in range(trial_count)
        ]
        study_seconds, engine_seconds = map(min, zip(*trials, strict=True))
        work = f"The 10-bit instances of `small`, {replicates} replicates, stored"
        yield Row(work, "the engine's calls alone", {"": (study_seconds, engine_seconds)}, "0.95x")
    specification = read_specification("small", {"instances.n": 12, "instances.replicates": 3})
    seconds = time_study(specification, 2), time_study(specification, 1)
    yield Row("The 12-bit instances of `small`, two cores", "one core", {"": seconds})


def make_sleeping_problem() -> BlackBox:
    def evaluate(x: np.ndarray) -> tuple[float, float]:
        time.sleep(0.01)
        return 1 + x.sum(), 1 + x[:10].sum()

    return BlackBox(evaluate, BitStrings(20), [True, False])


def measure_shared_instance() -> Iterator[Row]:
    runs = {"algorithms": "gsemo", "budget": 100, "repeats": 16}
    specification = read_specification(
        {"instances": {"factory": make_sleeping_problem}, "runs": runs}
    )
    seconds = time_study(specification, 4), time_study(specification, 1)
    yield Row("16 runs on one black box that sleeps 10 ms, four workers", "one", {"": seconds})


def measure_scaling() -> Iterator[Row]:
    parameters = {"n": 6, "k": 1, "m": 2, "rho": 0}
    options = [f"--set=instances.{name}={value}" for name, value in parameters.items()]
    options += ["--set=features=[{sampling='enumeration'}]", "--repeats=5", "--quiet"]
    seconds, peak_megabytes = [], []
    for instance_count in (6000, 60_000):
        with tempfile.TemporaryDirectory() as directory:
            arguments = ["small", "--out", directory, f"--replicates={instance_count}", *options]
            elapsed, peak = run_command("study", *arguments)
            seconds.append(elapsed / instance_count)
            peak_megabytes.append(peak)
    work = f"An instance among 60,000 tiny ones (peak memory {peak_megabytes[1]} MB)"
    yield Row(work, f"among 6,000 ({peak_megabytes[0]} MB)", {"": (seconds[1], seconds[0])}, "flat")


def write_synthetic_study(directory: Path) -> None:
    """Store one instance's results under every id of ``small``, to get tables of the real size."""
    specification = read_specification("small")
    settings, instances = specification.settings, list(specification.iter_instances())
    first = next(instance for instance in instances if instance.parameters["n"] == 10)
    (template,) = execute_tasks(settings, [Task(first, True, tuple(settings.samplings), {}, {})], 1)
    assert template.row is not None
    study_id = "0" * 16
    store = ResultStore(directory, study_id)
    manifest = Manifest([settings.version], specification.to_json(), {}, True, study_id)
    write_manifest(directory, manifest)
    for start in range(0, len(instances), 400):
        results = [
            dataclasses.replace(
                template,
                instance_id=instance.id,
                row=template.row | instance.parameters | {"instance": instance.id},
            )
            for instance in instances[start : start + 400]
        ]
        store.save_results(settings.runs, 0, results)


def measure_reading() -> Iterator[Row]:
    names = ("instances", "features", "runs")
    with tempfile.TemporaryDirectory() as directory:
        write_synthetic_study(path := Path(directory))
        seconds = (
            measure_best_time(lambda: [getattr(Study.open(path), name) for name in names]),
            measure_best_time(
                lambda: [pd.read_parquet(path / name, use_threads=False) for name in names]
            ),
        )
        file_count = sum(entry.is_file() for entry in path.rglob("*"))
    work = f"Open all of `small`, sorted: 36 million rows in {file_count} files"
    yield Row(work, "pandas, unsorted", {"": seconds}, "seconds")


def measure_interruption() -> Iterator[Row]:
    # A shell's background job ignores SIGINT, and the study would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    cases = {}
    for job_count in (1, 2):
        with tempfile.TemporaryDirectory() as directory:
            options = ["--out", directory, "--set=runs.budget=1e9", f"--jobs={job_count}"]
            command = [*PYELA_COMMAND, "study", "large", *options]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                time.sleep(4)
                assert process.poll() is None, f"{command} exited before the interruption"
                start = time.perf_counter()
                process.send_signal(signal.SIGINT)
            cases[f"--jobs {job_count}"] = time.perf_counter() - start, 2.0
    yield Row("From Ctrl-C to exit, inside long runs", "the limit", cases, "1x")


def generate_rows() -> Iterator[Row]:
    yield from measure_scaling()
    yield from measure_overhead()
    yield from measure_shared_instance()
    yield from measure_reading()
    yield from measure_interruption()
