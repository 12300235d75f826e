"""The mQAP kernels against naive loops, and the overhead of calling a black box."""

import subprocess
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Row, compile_program, measure_best_time
from numpy.typing import NDArray

import pyela


def generate_mqap_rows() -> Iterator[Row]:
    sizes = {
        "n = 100": [(100, 2), (100, 3), (100, 5)],
        "n = 30 to 200": [(30, 2), (60, 4), (200, 3)],
        "n = 300": [(300, 3)],
    }
    with compile_program("mqap_kernels.cpp") as program:
        for label, shapes in sizes.items():
            times = {
                f"{kind}, n = {n}, m = {m}": [
                    float(token)
                    for token in subprocess.check_output([program, kind, str(n), str(m)]).split()
                ]
                for kind in ("uniform", "real-like")
                for n, m in shapes
            }
            columns = [
                (1, "full evaluation", "5x"),
                (2, "swap", "20x"),
                (4, "offspring with n/10 changes", ""),
            ]
            for column, work, target in columns:
                cases = {case: (each[column], each[0]) for case, each in times.items()}
                yield Row(
                    f"mQAP {work}, {label}",
                    "naive -O3 double loop",
                    cases,
                    target * (label == "n = 100"),
                )


def time_vectorised_walk(m: int, k: int) -> tuple[float, float]:
    """Return a walk's total time, and the part of it spent in a numpy ρmnk-landscape."""
    landscape = pyela.RMNK.generate(rho=0, m=m, n=160, k=k, rng=1)
    links, tables = landscape.links, landscape.tables.reshape(-1, m) / 160
    powers, offsets = 2 ** np.arange(k + 1), np.arange(160) * 2 ** (k + 1)
    function_seconds = 0.0

    def evaluate_batch(x: NDArray[np.int64]) -> Any:
        nonlocal function_seconds
        start = time.perf_counter()
        objectives = tables.take(x[:, links] @ powers + offsets, axis=0).sum(axis=1)
        function_seconds += time.perf_counter() - start
        return objectives

    problem = pyela.BlackBox(evaluate_batch, landscape.space, landscape.maximise, vectorized=True)
    trials = []
    for _ in range(4):
        function_seconds, start = 0.0, time.perf_counter()
        pyela.features(problem, pyela.RandomWalk(100), rng=1, n_jobs=1)
        trials.append((time.perf_counter() - start, function_seconds))
    return min(trials)


def time_scalar_call(space: pyela.spaces.Space, return_value: Any) -> tuple[float, float]:
    """Return the time per call of a walk on a function that does nothing, and the 2 µs allowed."""
    problem = pyela.BlackBox(lambda _: return_value, space, [True, False])
    walk = pyela.RandomWalk(100, neighbours=100, measures="inf")
    seconds = measure_best_time(lambda: pyela.features(problem, walk, rng=1, n_jobs=1))
    return seconds / walk.expected_evaluations(problem), 2e-6


def generate_rows() -> Iterator[Row]:
    yield from generate_mqap_rows()
    cases = {f"m = {m}, k = {k}": time_vectorised_walk(m, k) for m in (2, 3, 5) for k in (1, 4)}
    yield Row(
        "100-step walk on a vectorised numpy ρmnk, n = 160", "time in the function", cases, "0.8x"
    )
    spaces = pyela.BitStrings(160), pyela.Permutations(100), pyela.Integers([5] * 30)
    return_values = {"tuple": (1.0, 2), "array": np.array([1.0, 2.0])}
    cases = {
        f"{type(space).__name__}, {name}": time_scalar_call(space, return_value)
        for space in spaces
        for name, return_value in return_values.items()
    }
    yield Row("Scalar black box, per call", "the limit of 2 µs", cases, "1x")
