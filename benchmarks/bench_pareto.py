"""Ranks, the non-dominated filter, the archive and epsilon, against moocore.

The sets are generated for maximisation and then reversed, since moocore is faster when minimising.
"""

import copy
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import moocore
import numpy as np
from harness import Row, measure_best_time, measure_time

import pyela
from pyela.indicators import Archive, EpsilonReference, epsilon, nondominated, ranks

RHOS = (-0.2, 0.0, 0.4)
rng = np.random.default_rng(1)


@cache
def enumerate_objectives(m: int, rho: float, n: int = 16) -> np.ndarray:
    problem = pyela.RMNK.generate(rho=rho, m=m, n=n, k=4, rng=m)
    blocks = np.arange(2**n).reshape(-1, 2**16, 1)
    return np.vstack([problem.evaluate(block >> np.arange(n) & 1) for block in blocks])


def enumerate_point_sets(
    objective_counts: Iterable[int], rhos: Iterable[float] = RHOS
) -> dict[str, np.ndarray]:
    return {
        f"m = {m}, ρ = {rho}": enumerate_objectives(m, rho)
        for m in objective_counts
        for rho in rhos
    }


def sample_sphere_front(count: int, m: int) -> np.ndarray:
    values = np.abs(rng.normal(size=(count, m)))
    return 1 + values / np.linalg.norm(values, axis=1, keepdims=True)


def time_both(
    pyela_function: Callable[..., object], baseline: Callable[..., object], *sets: np.ndarray
) -> tuple[float, float]:
    """Check that both functions agree on the minimised `sets`, and return their times."""
    calls = partial(pyela_function, *sets, maximise=False), partial(baseline, *sets)
    assert np.array_equal(calls[0](), calls[1]())
    return measure_best_time(calls[0], 0.05), measure_best_time(calls[1], 0.05)


def generate_dominance_rows() -> Iterator[Row]:
    fronts = {f"m = {m}": sample_sphere_front(2**16, m) for m in range(2, 6)}
    tiny = {f"m = {m}": rng.random((16, m)) for m in (2, 5, 10)}
    extremes = enumerate_point_sets([3, 5], [1.0]) | enumerate_point_sets([10], [0.0])
    extremes["one front, m = 3"] = fronts["m = 3"]
    # moocore's time grows with the square of these.
    extremes = {case: points[::16].copy() for case, points in extremes.items()}
    for work, sets, target in [
        ("Ranks of 2^16 points, m = 2", enumerate_point_sets([2]), "3x"),
        ("Ranks of 2^16 points, m = 3..5", enumerate_point_sets([3, 4, 5]), "10x"),
        ("Ranks of 2^12 points: ρ = 1, one front, m = 10", extremes, ""),
        ("Ranks of 16 points", tiny, ""),
    ]:
        time_case = partial(time_both, partial(ranks, n_jobs=1), moocore.pareto_rank)
        yield Row(work, "moocore", {case: time_case(-each) for case, each in sets.items()}, target)
    baseline = partial(moocore.is_nondominated, keep_weakly=True)
    time_case = partial(time_both, partial(nondominated, n_jobs=1), baseline)
    for work, sets, target in [
        ("Non-dominated among 2^16 points, m = 2..5", enumerate_point_sets(range(2, 6)), "2x"),
        ("Non-dominated among 2^16 points of one front", fronts, "2x"),
        ("Non-dominated among 16 points", tiny, ""),
    ]:
        yield Row(work, "moocore", {case: time_case(-each) for case, each in sets.items()}, target)
    large = partial(ranks, enumerate_objectives(3, 0.0, n=22), maximise=True)
    times = (
        measure_best_time(partial(large, n_jobs=2), 2),
        measure_best_time(partial(large, n_jobs=1), 2),
    )
    yield Row("Ranks of 2^22 points, m = 3, two threads", "one thread", {"ρ = 0": times}, "1.5x")


def generate_epsilon_rows() -> Iterator[Row]:
    pairs = {}
    for m in range(2, 6):
        for scale in (1, 0.99, 0.9):
            pairs[f"m = {m}, fronts × {scale}"] = (
                sample_sphere_front(10_000, m) * scale,
                sample_sphere_front(10_000, m),
            )
        for rho in RHOS:
            pairs[f"m = {m}, clouds, ρ = {rho}"] = rng.choice(
                enumerate_objectives(m, rho), (2, 10_000)
            )
    for kind, baseline, reverse in [
        ("additive", moocore.epsilon_additive, np.negative),
        ("multiplicative", moocore.epsilon_mult, np.reciprocal),
    ]:
        time_case = partial(time_both, partial(epsilon, kind=kind), baseline)
        cases = {case: time_case(*map(reverse, pair)) for case, pair in pairs.items()}
        yield Row(f"Epsilon, {kind}, 10,000 points each, m = 2..5", "moocore", cases, "5x")
    reference = 1 / sample_sphere_front(200_000, 5)
    score = EpsilonReference(reference, maximise=False)
    cases = {
        f"{count} points": time_both(
            lambda points, maximise: score(points),
            partial(moocore.epsilon_mult, ref=reference),
            1 / (sample_sphere_front(count, 5) * 0.99),
        )
        for count in (100, 1000, 10_000)
    }
    yield Row("Epsilon against a prepared 200,000 points, m = 5", "moocore", cases)


def generate_offspring(problem: pyela.RMNK, budget: int) -> tuple[Archive, np.ndarray]:
    """Return G-SEMO's archive after `budget` evaluations, and mutated members' objectives."""
    result = pyela.run(problem, "gsemo", budget=budget, rng=1)
    archive = Archive(problem.m, maximise=True, ties="replace")
    archive.extend(result.objectives)
    parents = result.solutions[rng.integers(len(archive), size=max(len(archive) // 2, 10_000))]
    blocks = np.array_split(parents, 20)
    flips = [rng.random(block.shape) < 1 / problem.n for block in blocks]
    offspring = [
        (block ^ flip)[flip.any(axis=1)] for block, flip in zip(blocks, flips, strict=True)
    ]
    return archive, problem.evaluate(np.vstack(offspring))


def time_insertion(archive: Archive, offspring: np.ndarray) -> float:
    times = [measure_time(partial(copy.deepcopy(archive).extend, offspring)) for _ in range(3)]
    return min(times) / len(offspring)


def generate_archive_rows() -> Iterator[Row]:
    cases = {}
    for m, rho in ((2, 0.0), (3, 0.4), (5, 0.4)):
        problem = pyela.RMNK.generate(rho=rho, m=m, n=160, k=4, rng=1)
        archive, offspring = generate_offspring(problem, 10**6)
        union = -np.vstack([archive.points, offspring])
        batch_seconds = measure_best_time(partial(moocore.is_nondominated, union))
        baseline = batch_seconds / len(offspring)
        cases[f"m = {m}, {len(archive)} members"] = time_insertion(archive, offspring), baseline
    yield Row("Archive: one of G-SEMO's offspring", "moocore, in one batch", cases)
    problem = pyela.RMNK.generate(rho=-0.2, m=5, n=160, k=4, rng=1)
    small, large = generate_offspring(problem, 150_000), generate_offspring(problem, 3_000_000)
    yield Row(
        f"Archive of {len(large[0]):,} points, m = 5, ρ = −0.2: one offspring",
        f"an archive of {len(small[0]):,} points",
        {"growth": (time_insertion(*large), time_insertion(*small))},
        "0.33x for 10x the points",
    )


def generate_rows() -> Iterator[Row]:
    yield from generate_dominance_rows()
    yield from generate_epsilon_rows()
    yield from generate_archive_rows()
