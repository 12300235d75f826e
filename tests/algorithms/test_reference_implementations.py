"""G-SEMO and I-PLS against reference implementations, in which a solution is an integer.

``values[solution]`` is the objective vector of a solution, and bit i is its variable i.
"""

import operator
import random

import moocore
import numpy as np
import pytest
from scipy.stats import ttest_ind

import pyela

N, BUDGET = 12, 410


def insert_solution(archive, solution, values):
    def is_weakly_dominating(a, b):
        return all(map(operator.ge, values[a], values[b], strict=False))

    if any(is_weakly_dominating(member, solution) for member in archive):
        return archive
    return [member for member in archive if not is_weakly_dominating(solution, member)] + [solution]


def run_gsemo(values, rng):
    archive = [rng.randrange(2**N)]
    for _ in range(BUDGET - 1):
        flips = sum(1 << i for i in range(N) if rng.random() < 1 / N)
        archive = insert_solution(archive, rng.choice(archive) ^ flips, values)
    return archive


def run_ipls(values, rng):
    archive, evaluation_count, start = [], 0, rng.randrange(2**N)
    while True:
        working_archive, visited, batch = [], set(), [start]
        while batch:
            for solution in batch:
                working_archive = insert_solution(working_archive, solution, values)
                archive = insert_solution(archive, solution, values)
                if (evaluation_count := evaluation_count + 1) == BUDGET:
                    return archive
            unvisited, batch = [member for member in working_archive if member not in visited], []
            if unvisited:
                visited.add(centre := rng.choice(unvisited))
                batch = [centre ^ 1 << i for i in range(N)]
        start = rng.choice(archive) ^ sum(1 << i for i in rng.sample(range(N), 3))


@pytest.mark.parametrize(("algorithm", "run_reference"), [("gsemo", run_gsemo), ("ipls", run_ipls)])
@pytest.mark.parametrize(("rho", "m", "k"), [(-0.6, 2, 6), (0.8, 2, 8), (0, 3, 2), (0.4, 5, 5)])
def test_mean_epsilon_matches_reference_implementation(algorithm, run_reference, rho, m, k):
    problem = pyela.RMNK.generate(rho=rho, m=m, n=N, k=k, rng=1)
    points = problem.evaluate(np.arange(2**N)[:, None] >> np.arange(N) & 1)
    front, values, rng = (
        moocore.filter_dominated(points, maximise=True),
        points.tolist(),
        random.Random(1),
    )
    reference_epsilons = [
        moocore.epsilon_mult(points[run_reference(values, rng)], front, maximise=True)
        for _ in range(80)
    ]
    table = pyela.compare(
        problem,
        algorithm,
        budget=BUDGET,
        repeats=600,
        checkpoints=1,
        reference=front,
        rng=1,
        n_jobs=1,
    )
    assert ttest_ind(table["epsilon"], reference_epsilons).pvalue > 0.002
