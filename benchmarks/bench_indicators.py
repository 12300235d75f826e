"""IGD+, hypervolume contributions and attainment functions against moocore, on one thread."""

from collections.abc import Callable, Iterator
from functools import partial

import moocore
import numpy as np
from bench_hypervolume import Front, sample_front
from harness import Row, measure_best_time

from pyela import indicators

SHAPES = ("concave", "convex", "cliff", "cloud", "ties")
TARGET = "2x, no case slower"
# By m. Above three objectives, moocore computes a hypervolume for each point.
CONTRIBUTION_COUNTS = {
    2: (10, 100, 1000, 100_000),
    3: (10, 100, 1000, 100_000),
    4: (10, 100, 500),
    5: (10, 150),
    6: (10, 60),
    8: (10, 25),
}


def sample_points(shape: str, count: int, m: int) -> Front:
    """Return negated points: minimising is moocore's native direction, so it copies nothing."""
    rng = np.random.default_rng([count, m])
    if shape == "ties":
        return -rng.integers(1, 11, (count, m)).astype(float)
    return -(rng.random((count, m)) if shape == "cloud" else sample_front(shape, count, m))


def time_pair(
    call_pyela: Callable[[], object], call_baseline: Callable[[], object]
) -> tuple[float, float]:
    return measure_best_time(call_pyela, 0.02), measure_best_time(call_baseline, 0.02)


def time_igd_plus() -> Row:
    cases = {}
    sizes = [(10, 10), (100, 1000), (3000, 3000), (10, 100_000), (100_000, 10), (100_000, 500)]
    for m in (2, 3, 5, 8):
        for shape in SHAPES:
            for count, reference_count in sizes:
                both = sample_points(shape, count + reference_count, m)
                points, reference = both[:count], both[count:]
                call_pyela = partial(
                    indicators.compute_igd_plus, points, reference, maximise=False, n_jobs=1
                )
                call_baseline = partial(moocore.igd_plus, points, reference)
                np.testing.assert_allclose(call_pyela(), call_baseline(), rtol=1e-9)
                name = f"m = {m}, {shape}, {count} points, {reference_count} reference points"
                cases[name] = time_pair(call_pyela, call_baseline)
    return Row("IGD+ of 10 to 100,000 points, m = 2..8", "moocore", cases, TARGET)


def time_contributions(ignore_dominated: bool) -> Row:
    cases = {}
    for m, counts in CONTRIBUTION_COUNTS.items():
        for shape in SHAPES:
            for count in counts if ignore_dominated or m != 3 else counts[:-1]:
                arguments = sample_points(shape, count, m), np.zeros(m)
                options = {"maximise": False, "ignore_dominated": ignore_dominated}
                call_pyela = partial(
                    indicators.compute_hypervolume_contributions, *arguments, n_jobs=1, **options
                )
                call_baseline = partial(moocore.hv_contributions, *arguments, **options)
                # moocore rounds small differences of hypervolumes to zero.
                np.testing.assert_allclose(call_pyela(), call_baseline(), rtol=1e-7, atol=2e-8)
                cases[f"m = {m}, {shape}, {count} points"] = time_pair(call_pyela, call_baseline)
    suffix = "" if ignore_dominated else ", `ignore_dominated=False`"
    work = f"Hypervolume contributions of 10 to 100,000 points, m = 2..8{suffix}"
    return Row(work, "moocore", cases, TARGET)


def generate_runs(sizes: list[tuple[int, int]]) -> Iterator[tuple[str, list[Front], Front]]:
    """Yield a name, and the runs as pyela's list and as moocore's table, for each shape."""
    for shape in ("concave", "convex", "cloud", "ties"):
        for run_count, count in sizes:
            points = sample_points("concave" if shape == "ties" else shape, run_count * count, 2)
            runs = np.repeat(np.arange(run_count), count)
            points *= np.random.default_rng(1).uniform(0.95, 1, run_count)[runs, None]
            points = points.round(2) if shape == "ties" else points
            name = f"{shape}, {run_count} runs of {count} points"
            yield name, np.split(points, run_count), np.c_[points, runs]


def time_surfaces() -> Row:
    cases = {}
    sizes = [(2, 5), (10, 10), (30, 100), (3, 33_000), (100, 1000), (1000, 10), (3000, 3)]
    for name, fronts, table in generate_runs(sizes):
        points, runs = table[:, :2].copy(), table[:, 2].astype(int)
        for percentiles in ([50], np.linspace(0, 100, min(len(fronts), 21))):
            call_pyela = partial(
                indicators.compute_attainment_surfaces, fronts, percentiles, maximise=False
            )
            call_baseline = partial(moocore.eaf, points, runs, percentiles=percentiles)
            np.testing.assert_array_equal(np.concatenate(call_pyela()), call_baseline()[:, :2])
            cases[f"{name}, {len(percentiles)} surfaces"] = time_pair(call_pyela, call_baseline)
    return Row("Attainment surfaces of 2 to 3,000 runs", "moocore", cases, TARGET)


def time_differences() -> Row:
    cases = {}
    sizes = [(2, 5), (10, 10), (30, 100), (4, 2500), (100, 30), (300, 4)]
    for name, fronts, table in generate_runs(sizes):
        half = len(fronts) // 2
        cases[name] = time_pair(
            partial(
                indicators.compute_attainment_differences,
                fronts[:half],
                fronts[half:],
                maximise=False,
            ),
            partial(moocore.eafdiff, *np.split(table, 2), rectangles=True),
        )
    return Row("Attainment differences of 2 to 300 runs", "moocore", cases, TARGET)


def generate_rows() -> Iterator[Row]:
    yield time_igd_plus()
    yield time_contributions(ignore_dominated=True)
    yield time_contributions(ignore_dominated=False)
    yield time_surfaces()
    yield time_differences()
