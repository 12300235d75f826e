"""Kernels against a lower bound: the time that this core needs for one kind of their operations."""

import subprocess
from collections.abc import Iterator
from functools import partial

import numpy as np
from bench_pareto import enumerate_objectives, sample_sphere_front
from harness import Row, compile_program, measure_best_time

import pyela
from pyela.indicators import epsilon, hypervolume, nondominated, ranks

# A radix sort stores a key, two counts and, in each of two passes, an index and the item.
SORT_STORES = 7


def time_evaluation(problem: pyela.Problem, algorithm: str, budget: int) -> float:
    return (
        measure_best_time(partial(pyela.run, problem, algorithm, budget=budget, rng=1), 0.1)
        / budget
    )


def generate_rows() -> Iterator[Row]:
    with compile_program("cpu_throughput.cpp", "-march=native", "-mtune=generic") as program:
        (
            cycle_seconds,
            load_seconds,
            l1_line_seconds,
            l2_line_seconds,
            store_seconds,
            sqrt_seconds,
        ) = map(float, subprocess.check_output(program).split())

    def make_row(work: str, seconds: float, operations: str, min_seconds: float) -> Row:
        pyela_cycles, min_cycles = (
            f"{each / cycle_seconds:.3g}"
            if each < 100 * cycle_seconds
            else f"{each / cycle_seconds:,.0f}"
            for each in (seconds, min_seconds)
        )
        return Row(
            f"{work}: {pyela_cycles} cycles",
            f"{operations}: {min_cycles} cycles",
            {"": (seconds, min_seconds)},
        )

    rmnk = pyela.RMNK.generate(rho=0.4, m=2, n=160, k=4, rng=1)
    seconds = time_evaluation(rmnk, "random", 50_000)
    yield make_row(
        "A random ρmnk solution, n = 160, m = 2", seconds, "160 loads", 160 * load_seconds
    )
    seconds = time_evaluation(rmnk, "ipls", 500_000)
    yield make_row("A neighbour of one in I-PLS, k = 4", seconds, "10 loads", 10 * load_seconds)
    seconds = time_evaluation(pyela.MUBQP.generate(n=200, m=2, rng=1), "random", 5000)
    operations = "100 rows of 800 bytes from L2"
    yield make_row(
        "A random mUBQP solution, n = 200, m = 2",
        seconds,
        operations,
        100 * 800 / 64 * l2_line_seconds,
    )
    seconds = time_evaluation(pyela.TSP.generate(n=500, m=3, rng=1), "random", 3000)
    yield make_row(
        "A random tour, n = 500, m = 3", seconds, "1,500 square roots", 1500 * sqrt_seconds
    )
    seconds = time_evaluation(pyela.MQAP.generate(n=100, m=3, rng=1), "random", 10_000)
    operations = "4 bytes for each of 4,950 pairs"
    yield make_row(
        "A random mQAP solution, n = 100, m = 3",
        seconds,
        operations,
        4950 * 4 / 64 * l1_line_seconds,
    )

    cloud, front_2d, front_3d = (
        enumerate_objectives(3, 0.0),
        sample_sphere_front(10_000, 2),
        sample_sphere_front(10_000, 3),
    )
    options = {"maximise": True, "n_jobs": 1}
    for work, call, count, operations, min_seconds in (
        (
            "Non-dominated, a point of 2^16, m = 3",
            partial(nondominated, cloud, **options),
            2**16,
            "24 bytes from L2",
            24 / 64 * l2_line_seconds,
        ),
        (
            "Ranks, the same",
            partial(ranks, cloud, **options),
            2**16,
            "the stores of 3 radix sorts",
            3 * SORT_STORES * store_seconds,
        ),
        (
            "Hypervolume, a point of 10,000, m = 2",
            partial(hypervolume, front_2d, np.zeros(2), **options),
            10_000,
            "the stores of a radix sort",
            SORT_STORES * store_seconds,
        ),
        (
            "Epsilon, a point of each of two fronts of 10,000, m = 3",
            partial(
                epsilon, sample_sphere_front(10_000, 3), front_3d, maximise=True, kind="additive"
            ),
            10_000,
            "48 bytes from L2",
            48 / 64 * l2_line_seconds,
        ),
    ):
        yield make_row(work, measure_best_time(call, 0.1) / count, operations, min_seconds)
