"""A small study from start to figures, with its own problem, neighbourhood, measure and algorithm.

Which algorithm should schedule the jobs of two customers on one machine, and do landscape features
predict it? docs/research.md explains each part.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import pyela
from pyela import analysis, indicators

type Order = NDArray[np.int64]
type Floats = NDArray[np.float64]


def list_adjacent_swaps(order: Order) -> Iterator[Order]:
    """The neighbourhood: a job trades positions with the next one."""
    for index in range(len(order) - 1):
        neighbour = order.copy()
        neighbour[index], neighbour[index + 1] = order[index + 1], order[index]
        yield neighbour


def make_schedule(n: int, setup: float, rng: int) -> pyela.BlackBox:
    """The problem: two customers share `n` jobs, and minimise their weighted completion times."""
    random = np.random.default_rng(rng)
    durations, weights = random.uniform(1, 2, n), random.dirichlet([1, 1], n)
    setup_times = setup * random.random((n, n))

    def evaluate_orders(orders: Order) -> Floats:
        times = durations[orders]
        times[:, 1:] += setup_times[orders[:, :-1], orders[:, 1:]]
        return np.sum(times.cumsum(axis=1)[..., np.newaxis] * weights[orders], axis=1)

    space = pyela.Permutations(n, neighbourhood=list_adjacent_swaps)
    return pyela.BlackBox(evaluate_orders, space, [False, False], vectorized=True)


def spread(objectives: Floats, neighbour_objectives: Floats) -> float:
    """The measure: how much the neighbours' objectives vary, relative to the point's."""
    return float(np.mean(neighbour_objectives.std(axis=0) / objectives))


def descend(problem: pyela.Problem, budget: int, seed: int, offspring: int = 10) -> None:
    """The algorithm: move to the best of `offspring` random swaps, under random weights."""
    random = np.random.default_rng(seed)
    order, rows = random.permutation(problem.n), np.arange(offspring)
    while True:  # `evaluate` ends the run when the budget is spent.
        first, second = random.integers(problem.n, size=(2, offspring))
        orders = np.tile(order, (offspring, 1))
        orders[rows, first], orders[rows, second] = order[second], order[first]
        order = orders[np.argmin(problem.evaluate(orders) @ random.random(2))]


def main(output_directory: Path) -> None:
    """Run or resume the study in `output_directory`, and save its figures there."""
    sampling = pyela.RandomWalk(30, measures=["sup", "inc", spread])
    grid = {"function": descend, "offspring": [5, 20]}
    specification = {
        "instances": {
            "factory": make_schedule,
            "design": "latin",
            "count": 20,
            "n": {"low": 6, "high": 24},
            "setup": {"low": 0, "high": 10},
        },
        "features": sampling,
        "runs": {
            "algorithms": ["ipls", "nsga2(population=10)", grid],
            "budget": 300,
            "repeats": 5,
        },
    }
    study = pyela.Study.run(specification, output_directory / "study", n_jobs=1)
    data = analysis.Dataset.of(study)

    analysis.compute_critical_difference(data).plot().savefig(output_directory / "ranks.pdf")
    analysis.compute_anytime_curves(data).plot().savefig(output_directory / "anytime.pdf")
    analysis.project_instances(data).plot().savefig(output_directory / "instances.pdf")

    largest, smallest = study.instances.instance.iloc[[-1, 0]]
    fronts = study.fronts[study.fronts.instance == largest]
    ax = indicators.plot_attainment_surfaces(fronts, maximise=False)
    ax.figure.savefig(output_directory / "attainment.pdf")
    network = pyela.build_optima_network(study.load_problem(smallest))
    network.plot().figure.savefig(output_directory / "network.pdf")

    columns = ["n", "sup_avg_rws", "inc_avg_rws", "spread_avg_rws"]
    selector = analysis.RegressionSelector().fit(data.table[columns], data.performance.means)
    for n in (7, 22):
        features = pyela.features(make_schedule(n, setup=5, rng=1), sampling, rng=1)
        print(f"{n} jobs: use {selector.predict(features)[0]}")


if __name__ == "__main__":
    main(Path("new_study"))
