"""The surrogate-assisted search's own time, against its limit of 3 ms for each evaluation."""

import time
from collections.abc import Iterator

import numpy as np
from harness import Row, measure_time

import pyela
from pyela.algorithms.surrogate import SurrogateSearch
from pyela.evaluation.records import Evaluations

SECONDS_PER_EVALUATION = 0.003
MAX_SECONDS = 20
HISTORY_ROW_COUNT = 2000
PROBLEMS = {
    "rmnk, n = 100, m = 2": pyela.RMNK.generate(rho=0, m=2, n=100, k=2, rng=1),
    "rmnk, n = 100, m = 5": pyela.RMNK.generate(rho=0, m=5, n=100, k=2, rng=1),
    "mqap, n = 30, m = 3": pyela.MQAP.generate(n=30, m=3, rng=1),
}


def time_run(problem: pyela.Problem, budget: int) -> tuple[float, float]:
    seconds = measure_time(lambda: pyela.run(problem, "surrogate", budget=budget, rng=1))
    return seconds, min(MAX_SECONDS, SECONDS_PER_EVALUATION * budget)


def time_first_proposal(problem: pyela.Problem) -> tuple[float, float]:
    codes = problem.space.encode(problem.space.sample_solutions(HISTORY_ROW_COUNT, rng=1))
    zeros = np.zeros(len(codes))
    history = Evaluations(codes, problem.evaluate(codes), zeros, zeros, {})
    start = time.perf_counter()
    search = SurrogateSearch(problem, 1)
    search.add_evaluations(history)
    search.propose_solutions(1)
    return time.perf_counter() - start, 1.0


def generate_rows() -> Iterator[Row]:
    for budget in 300, 10_000:
        cases = {name: time_run(problem, budget) for name, problem in PROBLEMS.items()}
        yield Row(f"run, surrogate, {budget:,} evaluations", "3 ms each, 20 s in all", cases)
    cases = {name: time_first_proposal(problem) for name, problem in PROBLEMS.items()}
    yield Row(f"First proposal of surrogate from {HISTORY_ROW_COUNT:,} rows", "one second", cases)
