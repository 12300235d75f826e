"""A Python function as the problem: order jobs to minimise lateness and set-up time."""

import numpy as np
from numpy.typing import NDArray

import pyela

JOB_COUNT = 12
rng = np.random.default_rng(1)
durations = rng.integers(1, 20, JOB_COUNT)
due_dates = rng.integers(10, durations.sum(), JOB_COUNT)
setup_times = rng.integers(0, 10, (JOB_COUNT, JOB_COUNT))


def compute_costs(order: NDArray[np.int64]) -> tuple[int, int]:
    """Return the total lateness and the total set-up time of the jobs in this order."""
    lateness = np.maximum(durations[order].cumsum() - due_dates[order], 0).sum()
    return lateness, setup_times[order[:-1], order[1:]].sum()


if __name__ == "__main__":
    problem = pyela.BlackBox(compute_costs, pyela.Permutations(JOB_COUNT), maximise=[False, False])
    features = pyela.features(problem, pyela.RandomWalk(evaluations=2000), rng=1)
    print(features[["evaluations", "inc_avg_rws", "f_cor_rws"]].to_string())

    result = pyela.run(problem, "gsemo", budget=5000, rng=1)
    for row in np.argsort(result.objectives[:, 0]):
        lateness, setup_time = result.objectives[row]
        print(f"lateness {lateness:.0f}, set-up {setup_time:.0f}: {result.solutions[row]}")
