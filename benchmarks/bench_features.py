"""Walk features against a numpy and moocore script, and their scaling with size and threads."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import walk_baseline
from harness import Row, measure_best_time, run_command

import pyela
from pyela import AdaptiveWalk, Enumeration, RandomWalk

BASELINES = {False: "numpy + moocore", True: "the same, incremental"}
LONG_CALL_ROUND_COUNT = 7


def make_landscapes(n: int, k: int, objective_counts: range) -> dict[str, pyela.RMNK]:
    return {
        f"m = {m}, ρ = {rho}": pyela.RMNK.generate(rho=rho, m=m, n=n, k=k, rng=m)
        for m in objective_counts
        for rho in (-0.2, 0.0, 0.4)
    }


def time_features(problem: object, *samplings: pyela.landscape.Sampling) -> float:
    return measure_best_time(partial(pyela.features, problem, *samplings, rng=1, n_jobs=1))


def generate_command_rows() -> Iterator[Row]:
    """Time complete `pyela features` commands, on two threads against one; the best of two each."""
    for work, sizes, options, target in (
        ("Enumeration, n = 24, m = 3", {"n": 24, "m": 3}, "--enumerate", "1.7x, under 2,000 MB"),
        ("10^6 steps, n = 160, m = 2", {"n": 160, "m": 2}, "--length 1e6", "1.7x, under 500 MB"),
        ("The default, n = 200, m = 10", {"n": 200, "m": 10}, "", "seconds"),
    ):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "instance.dat")
            pyela.RMNK.generate(rho=0, k=4, rng=1, **sizes).save(path)
            results = [
                run_command("features", path, *options.split(), "--jobs", jobs)
                for jobs in (2, 1, 2, 1)
            ]
        parallel_seconds, peak_megabytes = min(results[::2])
        yield Row(
            f"{work}, two threads ({peak_megabytes} MB)",
            "one thread",
            {"": (parallel_seconds, min(results[1::2])[0])},
            target,
        )


def generate_thread_rows() -> Iterator[Row]:
    """Time calls on two threads against one."""

    def make_rmnk(n: int, m: int, rho: float = 0) -> pyela.RMNK:
        return pyela.RMNK.generate(rho=rho, m=m, n=n, k=4, rng=1)

    def bind_features(problem: object, *samplings: pyela.landscape.Sampling) -> partial[object]:
        return partial(pyela.features, problem, *samplings, rng=1)

    batch = [problem for k in range(5) for problem in make_landscapes(13, k, range(2, 6)).values()]
    batch_call = bind_features(batch, Enumeration(), RandomWalk(1000), AdaptiveWalk())
    enumerations = {
        "ρmnk, m = 2": bind_features(make_rmnk(22, 2, -0.4), Enumeration()),
        "ρmnk, m = 3": bind_features(make_rmnk(22, 3), Enumeration()),
        "mUBQP, m = 3": bind_features(pyela.MUBQP.generate(n=22, m=3, rng=1), Enumeration()),
        "pareto_set, m = 4": partial(pyela.pareto_set, make_rmnk(22, 4)),
    }
    walks = {
        "ρmnk": bind_features(make_rmnk(300, 3, 0.3), RandomWalk(20_000, measures="liefooghe2020")),
        "mUBQP": bind_features(pyela.MUBQP.generate(n=500, m=4, rng=1), RandomWalk(5000)),
        "mQAP": bind_features(pyela.MQAP.generate(n=60, m=2, rng=1), RandomWalk(2000)),
        "knapsack": bind_features(pyela.Knapsack.generate(n=200, m=3, rng=1), RandomWalk(20_000)),
        "TSP": bind_features(
            pyela.TSP.generate(n=100, m=2, rng=1), RandomWalk(30_000, neighbours=200)
        ),
    }
    adaptive_call = bind_features(make_rmnk(2000, 2, 0.7), AdaptiveWalk(1))
    for work, calls, target in (
        ("60 instances, n = 13", {"": batch_call}, "1.8x"),
        ("one enumeration, n = 22", enumerations, "1.7x"),
        ("one random walk, five families", walks, "1.7x"),
        ("the default walk, n = 200, m = 10", {"": bind_features(make_rmnk(200, 10))}, ""),
        ("one adaptive walk, n = 2,000", {"": adaptive_call}, ""),
    ):
        cases = {
            case: (
                measure_best_time(partial(call, n_jobs=2)),
                measure_best_time(partial(call, n_jobs=1)),
            )
            for case, call in calls.items()
        }
        yield Row(f"Two threads, {work}", "one thread", cases, target)


def generate_long_call_rows() -> Iterator[Row]:
    """Time two threads against one, in alternating rounds, beside the machine's own limit.

    That limit is the gain of two independent one-thread calls at once, which share no work.
    """
    for work, n, m, sampling in (
        ("the enumeration of n = 24, m = 3", 24, 3, Enumeration()),
        ("300,000 steps, n = 160, m = 2", 160, 2, RandomWalk(300_000)),
    ):
        problem = pyela.RMNK.generate(rho=0, m=m, n=n, k=4, rng=1)
        call = partial(pyela.features, problem, sampling, rng=1)
        rounds = [
            (time_calls(call, 1), time_calls(call, 2), time_calls(call, 1, 1) / 2)
            for _ in range(LONG_CALL_ROUND_COUNT)
        ]
        serial, parallel, independent = np.median(rounds, axis=0)
        yield Row(f"Two threads, {work}", "one thread", {"": (parallel, serial)}, "1.7x")
        yield Row("Two such calls at once, per call", "one thread", {"": (independent, serial)})


def time_calls(call: partial[object], *thread_counts: int) -> float:
    """Return the wall time of concurrent calls, one for each of `thread_counts`."""
    start = time.perf_counter()
    with ThreadPoolExecutor(len(thread_counts)) as pool:
        list(pool.map(lambda count: call(n_jobs=count), thread_counts))
    return time.perf_counter() - start


def generate_black_box_rows() -> Iterator[Row]:
    """Time walks of 50,000 evaluations of a vectorised linear function."""
    weights = np.random.default_rng(1).random((30, 2))

    def time_walk(space: pyela.spaces.Space, **options: Any) -> float:
        problem = pyela.BlackBox(
            lambda x: x @ weights, space, [True, True], vectorized=True, **options
        )
        return time_features(problem, RandomWalk(999, neighbours=50))

    swaps = pyela.Permutations(30)
    swap_seconds = time_walk(swaps)
    cases = {
        "half feasible": (time_walk(swaps, constraints=lambda x: x[:, 0] - 14), swap_seconds),
        "all feasible": (time_walk(swaps, constraints=lambda x: x[:, 0] - 30), swap_seconds),
    }
    yield Row("A black box's walk with constraints", "without", cases, "0.67x")
    spaces = {
        "insertion": pyela.Permutations(30, "insertion"),
        "subsets": pyela.Subsets(45, 30),
        "step": pyela.Integers([100] * 30, neighbourhood="step"),
    }
    cases = {name: (time_walk(space), swap_seconds) for name, space in spaces.items()}
    yield Row("A black box's walk with other moves", "swaps", cases)


def generate_rows() -> Iterator[Row]:
    feature_sets = [
        (
            "17 features, ℓ = 1,000, n = 160, k = 4",
            make_landscapes(160, 4, range(2, 6)),
            [RandomWalk(1000, measures="liefooghe2020")],
            partial(walk_baseline.compute_features_2020, length=1000),
        ),
        (
            "121 features, ℓ = 100, n = 125, k = 4, m = 2",
            make_landscapes(125, 4, range(2, 3)),
            [RandomWalk(100, measures="cosson2022"), AdaptiveWalk(1, measures="length")],
            partial(walk_baseline.compute_features_2022, length=100),
        ),
    ]
    for work, problems, samplings, script in feature_sets:
        pyela_times = {
            case: time_features(problem, *samplings) for case, problem in problems.items()
        }
        for incremental, baseline in BASELINES.items():
            times = {
                case: measure_best_time(
                    partial(script, walk_baseline.NumpyLandscape(problem), incremental=incremental)
                )
                for case, problem in problems.items()
            }
            cases = {case: (pyela_times[case], times[case]) for case in problems}
            yield Row(work, baseline, cases, "" if incremental else "50x")

    medium_problem, large_problem = (
        pyela.RMNK.generate(rho=0, m=2, n=n, k=4, rng=1) for n in (125, 1250)
    )
    baseline_seconds = 10 * time_features(medium_problem, RandomWalk(100))
    for work, problem, walk in (
        ("ℓ = 1,000, n = 125", medium_problem, RandomWalk(1000)),
        ("ℓ = 100, n = 1,250", large_problem, RandomWalk(100)),
    ):
        cases = {"m = 2": (time_features(problem, walk), baseline_seconds)}
        yield Row(f"Every walk feature, {work}", "10 walks of ℓ = 100, n = 125", cases, "1x")

    yield from generate_thread_rows()
    yield from generate_long_call_rows()
    yield from generate_black_box_rows()
    yield from generate_command_rows()
