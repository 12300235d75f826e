"""The overhead of a Python measure, and the cost of standard errors."""

from collections.abc import Iterator

import numpy as np
from bench_features import time_features
from harness import Row, measure_best_time

import pyela
from pyela import RandomWalk

POINT_COUNT = 5000
TARGET_SECONDS = 3e-6


def constant(objectives: np.ndarray, neighbour_objectives: np.ndarray) -> float:
    return 1.0


def measure_overhead(problem: pyela.Problem, builtin: str) -> float:
    """Return the seconds per point that a Python measure adds, beyond the time of its calls."""
    arguments = [(np.zeros(1), np.zeros(1))] * POINT_COUNT
    own_seconds = measure_best_time(lambda: [constant(x, y) for x, y in arguments], 0.05)
    with_measure, without = (
        time_features(problem, RandomWalk(POINT_COUNT - 1, measures=[builtin, *custom]))
        for custom in ([constant], [])
    )
    # Noise can make the difference negative, which the table's ratios do not allow.
    return max(with_measure - without - own_seconds, own_seconds) / POINT_COUNT


def generate_rows() -> Iterator[Row]:
    problems = {
        "ρmnk, n = 20, m = 2": pyela.RMNK.generate(rho=0, m=2, n=20, k=2, rng=1),
        "ρmnk, n = 160, m = 3": pyela.RMNK.generate(rho=0, m=3, n=160, k=4, rng=1),
        "mQAP, n = 30, m = 2": pyela.MQAP.generate(n=30, m=2, rng=1),
    }
    cases = {
        f"{name}, beside {builtin}": (measure_overhead(problem, builtin), TARGET_SECONDS)
        for name, problem in problems.items()
        # On the larger problems, the noise in the time of all features exceeds the overhead.
        for builtin in (["sup", "all"] if problem.n <= 20 else ["sup"])
    }
    yield Row("A Python measure's overhead per point", "the target", cases, "1x")
    for walk_count in (1, 30):
        samplings = [
            RandomWalk(1500 // walk_count, walks=walk_count, standard_errors=flag)
            for flag in (True, False)
        ]
        cases = {
            name: (time_features(problem, samplings[0]), time_features(problem, samplings[1]))
            for name, problem in problems.items()
        }
        yield Row(f"Standard errors, 1,500 steps in {walk_count} walks", "without", cases)
