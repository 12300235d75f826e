"""The algorithms' time per evaluation, on one thread with a population of 100.

pagmo (Debian's libpagmo-dev) gets a non-incremental evaluator in C++. Its operators differ: NSGA-II
has two-point crossover on integers, and MOEA/D has differential evolution on reals, which the
evaluator rounds. pymoo has pyela's operators, and either pyela's evaluator or one in numpy.
The peers keep no archive, so pyela runs with archive=False, unless a row says otherwise.
"""

import functools
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from harness import Row, measure_best_time
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.operators.crossover.pntx import SinglePointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from pymoo_adapter import MinimisedProblem
from walk_baseline import NumpyLandscape

import pyela
from pyela.algorithms.portfolio import run_many

BENCHMARK_DIRECTORY = Path(__file__).parent
# Pairs of n and k.
SIZES = [(160, 4), (160, 8), (1000, 4)]
OBJECTIVE_COUNTS = [2, 3, 5]
# The peers' time per evaluation does not depend on the budget, so their budget is smaller.
BUDGET = 200_000
PAGMO_GENERATIONS = "200"
PYMOO_BUDGET = 3000
LARGE_SIZES = [1000, 2000, 3000]
LARGE_BUDGET = 100_000


@functools.cache
def make_landscape(m: int, n: int, k: int) -> pyela.RMNK:
    return pyela.RMNK.generate(rho=0, m=m, n=n, k=k, rng=1)


@functools.cache
def time_evaluation(problem: pyela.Problem, algorithm: str, archive: bool = False) -> float:
    run = functools.partial(pyela.run, problem, algorithm, budget=BUDGET, archive=archive, rng=1)
    return measure_best_time(run) / BUDGET


def compile_pagmo(directory: str) -> Callable[..., float] | None:
    program = Path(directory, "pagmo_baseline")
    compiler = [os.environ.get("CXX", "c++"), "-std=c++17", "-O3", "-DNDEBUG"]
    files = [
        str(BENCHMARK_DIRECTORY / "pagmo_baseline.cpp"),
        "-o",
        str(program),
        "-lpagmo",
        "-lboost_serialization",
    ]
    if subprocess.run(compiler + files, capture_output=True).returncode != 0:
        print("skipping the pagmo rows: they need libpagmo-dev", file=sys.stderr)
        return None

    def time_run(*arguments: object) -> float:
        command = [str(program), *map(str, arguments), PAGMO_GENERATIONS]
        return min(float(subprocess.check_output(command)) for _ in range(2))

    return time_run


def time_pymoo_evaluation(
    problem: pyela.Problem, evaluate: Callable[[np.ndarray], np.ndarray]
) -> float:
    algorithm = NSGA2(
        sampling=BinaryRandomSampling(),
        crossover=SinglePointCrossover(prob=0.9),
        mutation=BitflipMutation(prob_var=1 / problem.n),
        eliminate_duplicates=False,
    )
    minimised, limit = MinimisedProblem(problem, evaluate), ("n_eval", PYMOO_BUDGET)
    return measure_best_time(lambda: minimize(minimised, algorithm, limit, seed=1)) / PYMOO_BUDGET


def generate_population_rows(time_pagmo: Callable[..., float] | None) -> Iterator[Row]:
    for n, k in SIZES:
        problems = {m: make_landscape(m, n, k) for m in OBJECTIVE_COUNTS}
        baselines: list[tuple[str, str, str, dict[int, float], str]] = []
        if time_pagmo:
            for title, name, target in ("NSGA-II", "nsga2", "20x"), ("MOEA/D", "moead", "40x"):
                baselines += [
                    (title, name, "pagmo", {m: time_pagmo(name, m, n, k) for m in problems}, target)
                ]
        pymoo_times = {
            m: time_pymoo_evaluation(problem, functools.partial(problem.evaluate, n_jobs=1))
            for m, problem in problems.items()
        }
        pymoo_numpy_times = {
            m: time_pymoo_evaluation(problem, NumpyLandscape(problem).evaluate)
            for m, problem in problems.items()
        }
        nsga2_times = {m: time_evaluation(problem, "nsga2") for m, problem in problems.items()}
        baselines += [("NSGA-II", "nsga2", "pymoo, pyela's evaluator", pymoo_times, "150x")]
        baselines += [("NSGA-II", "nsga2", "pymoo, numpy evaluator", pymoo_numpy_times, "")]
        baselines += [("IBEA", "ibea", "pyela's NSGA-II", nsga2_times, "0.333x")]
        for title, name, baseline, times, target in baselines:
            cases = {f"m={m}": (time_evaluation(problems[m], name), times[m]) for m in problems}
            yield Row(f"{title}, n={n}, k={k}", baseline, cases, target * ((n, k) == SIZES[0]))
    if time_pagmo:
        mqap = pyela.MQAP.generate(n=100, m=3, rho=0, kind="uniform", rng=1)
        case = time_evaluation(mqap, "nsga2"), time_pagmo("mqap", 3, 100, 0)
        yield Row("NSGA-II, mQAP, n=100, m=3", "pagmo", {"uniform": case}, "10x")


def generate_large_landscape_rows() -> Iterator[Row]:
    """Time `run` with its defaults: with the archive, and with the front's solutions."""
    cases = {}
    for n, m in itertools.product(LARGE_SIZES, range(2, 6)):
        problem = make_landscape(m, n, 4)
        run = functools.partial(pyela.run, problem, "nsga2", budget=LARGE_BUDGET, rng=1)
        cases[f"n={n}, m={m}"] = (
            measure_best_time(run) / LARGE_BUDGET,
            time_pymoo_evaluation(problem, functools.partial(problem.evaluate, n_jobs=1)),
        )
    work = "NSGA-II, n=1000 to 3000, k=4, archive=True"
    yield Row(work, "pymoo, pyela's evaluator", cases, "100x, none under 50x")


def generate_archive_rows() -> Iterator[Row]:
    for title, name in ("NSGA-II", "nsga2"), ("MOEA/D", "moead"):
        problems = {f"m={m}": make_landscape(m, *SIZES[0]) for m in OBJECTIVE_COUNTS}
        cases = {
            case: (time_evaluation(problem, name, True), time_evaluation(problem, name))
            for case, problem in problems.items()
        }
        yield Row(f"{title}, n=160, k=4, archive=True", "archive=False", cases)


def generate_growth_rows(algorithm: str) -> Iterator[Row]:
    """Time the last half of the evaluations before the archive first reaches each size."""
    problem = pyela.RMNK.generate(rho=-0.2, m=5, n=160, k=4, rng=1)
    counts = np.geomspace(1e3, 4e6, 80).astype(int).tolist()
    trace = pyela.run(problem, algorithm, budget=counts[-1], checkpoints=counts, rng=1)
    sizes = np.array([len(trace.front(count)) for count in counts])

    def time_run(budget: int) -> float:
        job = [(algorithm, 0)]
        return measure_best_time(
            lambda: run_many(problem, job, budget=budget, checkpoints=1, rng=1), 0.1
        )

    def time_marginal_evaluation(size: int) -> float:
        budget: int = counts[np.flatnonzero(sizes >= size)[0]]
        return (time_run(budget) - time_run(budget // 2)) / (budget - budget // 2)

    costs = {size: time_marginal_evaluation(size) for size in (2_000, 20_000, 200_000)}
    for size in 20_000, 200_000:
        yield Row(
            f"{algorithm}, m=5, archive of {size:,}",
            f"an archive of {size // 10:,}",
            {"rho=-0.2": (costs[size], costs[size // 10])},
            "0.333x",
        )


def generate_scoring_rows() -> Iterator[Row]:
    """Score 10 runs at 10 checkpoints against their union, which is part of the time."""
    for algorithms, budget in (("gsemo", "ipls"), 100_000), (("nsga2", "moead"), 1_000_000):
        jobs = [(algorithm, number) for algorithm in algorithms for number in range(5)]
        problem = pyela.RMNK.generate(rho=-0.2, m=5, n=160, k=4, rng=1)
        for indicator in "epsilon", "hv_deviation":
            start = time.perf_counter()
            runs = run_many(problem, jobs, budget=budget, archive=False, rng=1, n_jobs=1)
            runs_end = time.perf_counter()
            runs.score(indicator)
            case = time.perf_counter() - runs_end, runs_end - start
            work = f"{indicator} of {' and '.join(algorithms)}, {len(runs.front):,} in the union"
            yield Row(work, "the runs that are scored", {"m=5": case}, "1x")


def generate_rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        yield from generate_population_rows(compile_pagmo(directory))
    yield from generate_large_landscape_rows()
    yield from generate_archive_rows()
    for algorithm in "gsemo", "ipls":
        yield from generate_growth_rows(algorithm)
    yield from generate_scoring_rows()
