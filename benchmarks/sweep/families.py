"""Instances of every family, and their objectives in numpy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from walk_baseline import NumpyLandscape

import pyela
from sweep.case import OBJECTIVE_COUNTS

type Array = NDArray[Any]
type Function = Callable[[Array], Array]
TINY_N = 8


def generate_tied_rmnk(*, n: int, m: int, rng: int, n_jobs: int) -> pyela.RMNK:
    generated = pyela.RMNK.generate(rho=0, n=n, m=m, k=1, rng=rng, n_jobs=n_jobs)
    return pyela.RMNK(generated.links, generated.tables.round(), rho=0)


def generate_flat_knapsack(*, n: int, m: int, rng: int, n_jobs: int) -> pyela.Knapsack:
    return pyela.Knapsack(np.ones((m, n)), np.ones(n), n // 10)


def generate_real_mqap(*, n: int, m: int, rng: int, n_jobs: int) -> pyela.MQAP:
    generated = pyela.MQAP.generate(n=n, m=m, rng=rng, n_jobs=n_jobs)
    return pyela.MQAP(generated.distances / 7, generated.flows / 3)


def generate_black_box(*, n: int, m: int, rng: int, n_jobs: int) -> pyela.BlackBox:
    weights = np.random.default_rng(rng).random((n, m))
    return pyela.BlackBox(
        lambda x: x @ weights, pyela.Integers([3] * n), [True] * m, vectorized=True
    )


# Each family's generator and typical n.
BUILT_IN: dict[str, tuple[Callable[..., Any], int]] = {
    "rmnk": (partial(pyela.RMNK.generate, rho=0, k=4), 100),
    "knapsack": (pyela.Knapsack.generate, 250),
    "mubqp": (pyela.MUBQP.generate, 50),
    "tsp": (pyela.TSP.generate, 100),
    "mqap": (pyela.MQAP.generate, 30),
}
FAMILIES = BUILT_IN | {
    "tied rmnk": (generate_tied_rmnk, 100),
    "flat knapsack": (generate_flat_knapsack, 250),
    "real mqap": (generate_real_mqap, 30),
    "black box": (generate_black_box, 20),
}


@dataclass(frozen=True)
class Instance:
    family: str
    n: int
    m: int

    def __str__(self) -> str:
        return f"{self.family}, n = {self.n}, m = {self.m}"

    def generate(self) -> Any:
        return FAMILIES[self.family][0](n=self.n, m=self.m, rng=1, n_jobs=1)

    @property
    def has_typical_size(self) -> bool:
        return self.n == FAMILIES[self.family][1]


get_problem = cache(Instance.generate)


def iter_instances() -> Iterator[Instance]:
    """Yield a tiny, a typical and a ten times larger instance, for each family and m."""
    for family, (_, typical_n) in FAMILIES.items():
        for n in TINY_N, typical_n, 10 * typical_n:
            yield from (Instance(family, n, m) for m in OBJECTIVE_COUNTS)


def sample_solutions(problem: pyela.Problem, count: int) -> Array:
    rng = np.random.default_rng(1)
    if isinstance(problem.space, pyela.Permutations):
        return rng.random((count, problem.n)).argsort(axis=1)
    return rng.integers(2, size=(count, problem.n))


def _make_knapsack_evaluator(problem: pyela.Knapsack) -> Function:
    order = np.argsort((problem.profits / problem.weights).max(axis=0), kind="stable")[::-1]
    profits, weights = problem.profits[:, order], problem.weights[:, order]
    capacities = problem.capacities[:, None]

    def evaluate(x: Array) -> Array:
        packed = x[:, order]
        fits = ((packed[:, None] * weights).cumsum(axis=2) <= capacities).all(axis=1)
        return (packed & fits) @ profits.T

    return evaluate


def _make_tsp_evaluator(problem: pyela.TSP) -> Function:
    coordinates = problem.coordinates @ np.array([1, 1j])

    def evaluate(x: Array) -> Array:
        tours = coordinates[:, x]
        return np.floor(np.abs(tours - np.roll(tours, 1, axis=2)) + 0.5).sum(axis=2).T

    return evaluate


def make_numpy_evaluator(problem: Any) -> Function:
    """Return the problem's objectives as a function of rows of solutions."""
    match problem:
        case pyela.RMNK():
            return NumpyLandscape(problem).evaluate
        case pyela.Knapsack():
            return _make_knapsack_evaluator(problem)
        case pyela.TSP():
            return _make_tsp_evaluator(problem)
        case pyela.MUBQP():
            matrices = problem.matrices
            return lambda x: ((x.astype(float) @ matrices) * x).sum(axis=2).T
        case pyela.MQAP():
            distances, flows = problem.distances, problem.flows.reshape(problem.m, -1).T
            return lambda x: distances[x[:, :, None], x[:, None]].reshape(len(x), -1) @ flows
    return problem.f
