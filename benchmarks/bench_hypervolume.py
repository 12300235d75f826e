"""Hypervolume against moocore, and supported points against scipy's linear programming."""

from collections.abc import Iterator
from functools import partial

import moocore
import numpy as np
from harness import Row, measure_best_time
from numpy.typing import NDArray
from scipy.optimize import linprog

import pyela
from pyela.indicators import hypervolume, supported

type Front = NDArray[np.float64]
SHAPES = ("concave", "convex", "linear", "cliff")


def sample_front(shape: str, count: int, m: int) -> Front:
    rng = np.random.default_rng([count, m])
    if shape == "linear":
        return rng.dirichlet(np.ones(m), count)
    if shape == "cliff":
        # Two objectives alone keep every point non-dominated, so a sweep can discard none.
        return np.c_[sample_front("concave", count, 2), rng.uniform(size=(count, m - 2))]
    points = np.abs(rng.normal(size=(count, m)))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points if shape == "concave" else 1 - points


def enumerate_rmnk_fronts() -> dict[str, Front]:
    fronts = {}
    for m in range(2, 6):
        for rho in (-0.9 / (m - 1), 0, 0.4):
            problem = pyela.RMNK.generate(rho=rho, m=m, n=16, k=4, rng=m)
            front = pyela.pareto_set(problem).objectives
            fronts[f"m = {m}, rho = {rho:.2f}, {len(front)} points"] = front
    return fronts


def sample_fronts(counts: dict[int, int]) -> dict[str, Front]:
    """Return a front of each shape for each item (m, point count) of `counts`."""
    return {
        f"m = {m}, {shape}, {count} points": sample_front(shape, count, m)
        for m, count in counts.items()
        for shape in SHAPES
    }


def time_hypervolume(work: str, fronts: dict[str, Front], target: str) -> Row:
    cases = {}
    for name, front in fronts.items():
        # Minimising is moocore's native direction, so it copies nothing.
        points, ref = -front, np.zeros(front.shape[1])
        call_pyela = partial(hypervolume, points, ref, maximise=False, n_jobs=1)
        call_baseline = partial(moocore.hypervolume, points, ref=ref)
        np.testing.assert_allclose(call_pyela(), call_baseline(), rtol=1e-9)
        cases[name] = measure_best_time(call_pyela, 0.1), measure_best_time(call_baseline, 0.1)
    return Row(work, "moocore", cases, target)


def find_supported_by_linprog(front: Front) -> list[bool]:
    """A point is supported if no convex combination of `front` is better in every objective."""
    count, m = front.shape
    maximise_margin = partial(
        linprog,
        np.r_[np.zeros(count), -1],
        A_ub=np.c_[-front.T, np.ones(m)],
        A_eq=[np.r_[np.ones(count), 0]],
        b_eq=[1],
    )
    return [-maximise_margin(b_ub=-point).fun < 1e-9 for point in front]


def time_supported(fronts: dict[str, Front]) -> Row:
    cases = {}
    for name, front in fronts.items():
        call_pyela = partial(supported, front, maximise=True, n_jobs=1)
        call_baseline = partial(find_supported_by_linprog, front)
        np.testing.assert_array_equal(call_pyela(), call_baseline())
        cases[name] = measure_best_time(call_pyela, 0.1), measure_best_time(call_baseline, 0.1)
    return Row("Supported points of up to 500, m = 2..5 and 10", "scipy `linprog` per point", cases)


def generate_rows() -> Iterator[Row]:
    target = "2x, no case slower"
    rmnk_fronts = enumerate_rmnk_fronts()
    yield time_hypervolume("Hypervolume of 16-bit fronts, m = 2..5", rmnk_fronts, target)
    large_fronts = sample_fronts(dict.fromkeys(range(2, 6), 10_000))
    yield time_hypervolume("Hypervolume of 10,000 points, m = 2..5", large_fronts, target)
    many_objective_fronts = sample_fronts({6: 400, 7: 150, 8: 70, 9: 45, 10: 35})
    yield time_hypervolume(
        "Hypervolume of 35 to 400 points, m = 6..10", many_objective_fronts, "no case slower"
    )
    tiny_fronts = sample_fronts({6: 12, 8: 12, 10: 12})
    yield time_hypervolume("Hypervolume of 12 points, m = 6..10", tiny_fronts, "no case slower")
    small_fronts = {name: front for name, front in rmnk_fronts.items() if len(front) <= 500}
    yield time_supported(
        small_fronts | {"m = 10, convex, 200 points": sample_front("convex", 200, 10)}
    )
