"""Generating, storing and evaluating problems, against numpy."""

import pickle
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import pyela
from sweep.case import OBJECTIVE_COUNTS, SCALING_BASELINE, Case
from sweep.families import (
    BUILT_IN,
    Instance,
    get_problem,
    iter_instances,
    make_numpy_evaluator,
    sample_solutions,
)

# numpy's text files take linear time, so it is timed on this many numbers at most.
MAX_TEXT_VALUES = 10_000


def list_instance_paths(instance: Instance, directory: str) -> list[Path]:
    count = instance.m if instance.family == "tsp" else 1
    return [
        Path(directory, f"{instance.family}-{instance.n}-{instance.m}.{k}") for k in range(count)
    ]


def generate_evaluation_cases(instance: Instance) -> Iterator[Case]:
    problem = get_problem(instance)
    x = sample_solutions(problem, 30)
    call_pyela = partial(problem.evaluate, x, n_jobs=1)
    call_baseline = partial(make_numpy_evaluator(problem), x)
    np.testing.assert_allclose(call_pyela(), call_baseline(), rtol=1e-9)
    if instance.family != "black box":
        yield Case("evaluate, 30 solutions", "numpy", str(instance), call_pyela, call_baseline)


def generate_storage_cases(instance: Instance, directory: str) -> Iterator[Case]:
    problem, name = get_problem(instance), str(instance)
    files = list_instance_paths(instance, directory)
    arrays, _ = problem.__getstate__()
    numbers = np.concatenate(list(arrays.values()), axis=None)
    text_path = Path(directory, "numbers")
    write = partial(np.savetxt, text_path, numbers[None, :MAX_TEXT_VALUES], "%.17g")
    write()
    problem.save(files)
    read = partial(np.loadtxt, text_path)
    baseline_call_count = max(
        len(files), sum(file.stat().st_size for file in files) / text_path.stat().st_size
    )
    yield Case(
        "save",
        "numpy.savetxt, as many files or bytes",
        name,
        partial(problem.save, files),
        write,
        baseline_call_count,
    )
    yield Case(
        "load",
        "numpy.loadtxt, as many files or bytes",
        name,
        partial(pyela.load, files),
        read,
        baseline_call_count,
    )
    baseline = "numpy.loadtxt of its numbers"
    baseline_call_count = max(1, numbers.size / MAX_TEXT_VALUES)
    yield Case("generate", baseline, name, instance.generate, read, baseline_call_count)
    copy = partial(pickle.loads, pickle.dumps(problem))
    yield Case("A problem from arrays", baseline, name, copy, read, baseline_call_count)


def make_table(level_count: int, m: int) -> pd.DataFrame:
    codes = np.indices((level_count, 10, 10)).reshape(3, -1).T
    return pd.DataFrame(np.c_[codes, np.random.default_rng(1).random((len(codes), m))])


def generate_cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as directory:
        for instance in iter_instances():
            yield from generate_evaluation_cases(instance)
            if instance.family in BUILT_IN:
                yield from generate_storage_cases(instance, directory)
    for m in OBJECTIVE_COUNTS:
        objectives = range(3, 3 + m)
        large, small = (
            partial(pyela.Table, make_table(n, m), maximise=objectives) for n in (500, 50)
        )
        yield Case(
            "Table",
            SCALING_BASELINE,
            f"50,000 rows, m = {m}",
            large,
            small,
            10,
            is_scaling_check=True,
        )
