"""The overhead of algorithm selection, and the time that `solve` needs for pymoo's front."""

import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import PYELA_COMMAND, Row, measure_best_time, measure_time, run_command, run_script
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo_adapter import MinimisedProblem

import pyela
from pyela.indicators import hypervolume, nondominated
from solver_suite import instance
from solver_suite.peers.pymoo_operators import UniformSampling, build_operators

COMMAND_TIME_LIMIT = 2.0  # seconds
PROBLEMS = {
    "ρmnk": pyela.RMNK.generate(rho=0, m=3, n=160, k=4, rng=1),
    "mQAP": pyela.MQAP.generate(n=60, m=2, rho=0, rng=1),
    "knapsack": pyela.Knapsack.generate(n=250, m=5, rng=1),
}
SMALL_PROBLEMS = {
    "ρmnk": pyela.RMNK.generate(rho=0, m=2, n=30, k=2, rng=1),
    "mQAP": pyela.MQAP.generate(n=20, m=3, rho=0, rng=1),
    "knapsack": pyela.Knapsack.generate(n=50, m=2, rng=1),
}
FRONT_PROBLEMS = {
    "ρmnk, n=60, m=2": pyela.RMNK.generate(rho=0, m=2, n=60, k=2, rng=2),
    "ρmnk, n=200, m=3": pyela.RMNK.generate(rho=0, m=3, n=200, k=4, rng=2),
    "mUBQP, n=100, m=5": pyela.MUBQP.generate(n=100, m=5, rng=2),
    "mUBQP, n=500, m=2": pyela.MUBQP.generate(n=500, m=2, rng=2),
    "knapsack, n=100, m=3": pyela.Knapsack.generate(n=100, m=3, rng=2),
    "knapsack, n=500, m=2": pyela.Knapsack.generate(n=500, m=2, rng=2),
    "mQAP, n=30, m=2": pyela.MQAP.generate(n=30, m=2, rho=0, rng=2),
    "mQAP, n=60, m=5": pyela.MQAP.generate(n=60, m=5, rho=0, rng=2),
    "TSP, n=50, m=3": pyela.TSP.generate(n=50, m=3, rng=2),
    "TSP, n=200, m=2": pyela.TSP.generate(n=200, m=2, rng=2),
}
PYMOO_BUDGET = 100_000
SEEDS = 1, 2, 3
BUDGET_LADDER = [round(500 * 2 ** (step / 2)) for step in range(25)]
# The timed call includes the modules that `solve` imports on first use.
FIRST_CALL_CODE = """
import time, pyela
problem = pyela.load(sys.argv[3:])
start = time.perf_counter()
pyela.solve(problem, budget=int(sys.argv[1]), algorithms="engine", rng=int(sys.argv[2]))
print(time.perf_counter() - start)
"""


class FrontTimes(NamedTuple):
    """The least budget at which `solve` has pymoo's hypervolume, and the median seconds."""

    budget: int
    first_call: float
    later_call: float
    pymoo: float


def run_pymoo(problem: pyela.Problem, seed: int) -> tuple[float, np.ndarray]:
    """Return NSGA-II's seconds, and the front of all its evaluations, which is not timed."""
    space: instance.Space = instance.BitStrings(problem.n)
    if isinstance(problem.space, pyela.Permutations):
        space = instance.Permutations(problem.n, problem.space.neighbourhood_name)
    batches = []

    def evaluate_batch(x: np.ndarray) -> np.ndarray:
        batches.append(problem.evaluate(x, n_jobs=1))
        return batches[-1]

    crossover, mutation = build_operators(space)
    # Twice the default population gives better fronts at this budget, and duplicate elimination
    # would add a third to the time.
    algorithm = NSGA2(
        pop_size=200,
        sampling=UniformSampling(space),
        crossover=crossover,
        mutation=mutation,
        eliminate_duplicates=False,
    )
    minimised = MinimisedProblem(problem, evaluate_batch)
    seconds = measure_time(
        partial(minimize, minimised, algorithm, ("n_eval", PYMOO_BUDGET), seed=seed)
    )
    costs = minimised.signs * np.concatenate(batches)
    return seconds, costs[nondominated(costs, maximise=False)]


def find_least_budget(problem: pyela.Problem, pymoo_fronts: list[np.ndarray]) -> int:
    """Return the first of `BUDGET_LADDER` with at least the median hypervolume of those fronts.

    The reference point is the worse of their worst cost and the median of random solutions, moved
    outward by a tenth of the range.
    """
    signs, union = np.where(problem.maximise, -1, 1), np.concatenate(pymoo_fronts)
    random_costs = signs * problem.evaluate(problem.space.sample_solutions(1000, rng=1))
    worst = np.maximum(union.max(axis=0), np.median(random_costs, axis=0))
    reference = worst + 0.1 * (worst - union.min(axis=0))

    def compute_median_volume(fronts: list[np.ndarray]) -> float:
        return statistics.median(hypervolume(each, reference, maximise=False) for each in fronts)

    target = compute_median_volume(pymoo_fronts)
    for budget in BUDGET_LADDER:
        results = [pyela.solve(problem, budget=budget, algorithms="engine", rng=s) for s in SEEDS]
        if compute_median_volume([signs * result.objectives for result in results]) >= target:
            return budget
    raise RuntimeError(f"no budget up to {budget:,} reaches pymoo's hypervolume on {problem}")


def measure_front_times(problem: pyela.Problem) -> FrontTimes:
    pymoo_times, pymoo_fronts = zip(*(run_pymoo(problem, seed) for seed in SEEDS), strict=True)
    budget = find_least_budget(problem, list(pymoo_fronts))
    solve = partial(pyela.solve, problem, budget=budget, algorithms="engine")
    later_times = [measure_best_time(partial(solve, rng=seed), 0.1) for seed in SEEDS]
    with tempfile.TemporaryDirectory() as directory:
        file_count = problem.m if isinstance(problem, pyela.TSP) else 1
        paths = [Path(directory, f"instance{index}") for index in range(file_count)]
        problem.save(paths)
        first_times = [float(run_script(FIRST_CALL_CODE, budget, seed, *paths)) for seed in SEEDS]
    return FrontTimes(budget, *map(statistics.median, (first_times, later_times, pymoo_times)))


def generate_front_rows() -> Iterator[Row]:
    times = {name: measure_front_times(problem) for name, problem in FRONT_PROBLEMS.items()}
    labelled = {f"{name}, budget {each.budget:,}": each for name, each in times.items()}
    baseline = "pymoo, 10^5 evaluations"
    cases = {name: (each.first_call, each.pymoo) for name, each in labelled.items()}
    yield Row("`solve` to pymoo's front, first call", baseline, cases, "20x")
    cases = {name: (each.later_call, each.pymoo) for name, each in labelled.items()}
    yield Row("`solve` to pymoo's front, later calls", baseline, cases, "500x")


def time_command(*arguments: object) -> float:
    """Return the least wall time of `pyela` on one thread, whose output is discarded."""
    command = [*PYELA_COMMAND, *map(str, arguments), "--jobs", "1"]
    return measure_best_time(partial(subprocess.run, command, capture_output=True, check=True), 0.6)


def measure_solve_command(algorithms: str) -> Row:
    cases = {}
    with tempfile.TemporaryDirectory() as directory:
        for name, problem in SMALL_PROBLEMS.items():
            problem.save(path := Path(directory, "instance"))
            seconds = time_command("solve", path, "--budget", 1e4, "--algorithms", algorithms)
            cases[name] = seconds, time_command("features", path)
    work = f"`pyela solve --algorithms {algorithms}`, budget 10^4, from start to exit"
    return Row(work, "`pyela features`", cases, "0.333x")


def measure_recommend_command() -> Row:
    """Time a new process, which includes the imports and loading the model."""
    cases = {}
    with tempfile.TemporaryDirectory() as directory:
        for name, problem in PROBLEMS.items():
            problem.save(path := Path(directory, "instance"))
            seconds = min(run_command("recommend", path, "--budget", 1e5)[0] for _ in range(2))
            cases[name] = seconds, COMMAND_TIME_LIMIT
    return Row("`pyela recommend`, budget 10^5, from start to exit", "the limit", cases, "1x")


def measure_solve(budget: int) -> Row:
    """Time `solve` with the model already loaded."""
    cases = {}
    for name, problem in PROBLEMS.items():
        selected = pyela.recommend(problem, budget=budget, rng=1).algorithm
        solve = partial(pyela.solve, problem, budget=budget, rng=1)
        run = partial(pyela.run, problem, selected, budget=budget, archive=True, rng=1)
        cases[name] = measure_best_time(solve), measure_best_time(run)
    return Row(f"`solve` after the first call, budget {budget:,}", "`run` of its choice", cases)


def generate_rows() -> Iterator[Row]:
    yield measure_recommend_command()
    yield measure_solve(100_000)
    yield measure_solve(1_000_000)
    yield measure_solve_command("nsga2")
    yield measure_solve_command("engine")
    yield from generate_front_rows()
