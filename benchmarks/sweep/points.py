"""Every function of `pyela.indicators` that computes, against moocore where it has one."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import moocore
import numpy as np
from numpy.typing import NDArray

from pyela import indicators
from pyela.indicators import Archive
from sweep.case import SCALING_BASELINE, Call, Case

type Points = NDArray[np.float64]
SHAPES = ("cloud", "front", "sorted front", "ties", "equal", "chain")
SIZES = (10, 100, 500, 5000)
OBJECTIVE_COUNTS = (2, 3, 5, 10)
# By m, where exact volumes are too slow for every size: the largest set for moocore's hypervolume,
# and for its contributions, which take a hypervolume per point.
MAX_HYPERVOLUME_COUNTS = {6: 200, 7: 80, 8: 40, 9: 30, 10: 25}
MAX_CONTRIBUTION_COUNTS = {3: 1000, 4: 300, 5: 100, 6: 50, 7: 25, 8: 20, 9: 16, 10: 14}
RUN_COUNT = 10


@dataclass(frozen=True)
class Sample:
    """A random set of `count` points. In mixed directions, the odd objectives are maximised."""

    shape: str
    count: int
    m: int
    is_mixed: bool = False
    seed: int = 0

    @property
    def maximise(self) -> bool | list[bool]:
        """Minimising is moocore's native direction, in which it copies nothing."""
        return self.is_mixed and [j % 2 == 1 for j in range(self.m)]

    def draw_points(self, stream: int = 0) -> Points:
        """Return values from 1 to 2. In a chain, of any two points one dominates the other."""
        cloud = np.random.default_rng([self.count, self.m, self.seed, stream]).random(
            (self.count, self.m)
        )
        front = cloud / np.linalg.norm(cloud, axis=1, keepdims=True)
        losses = {
            "cloud": cloud,
            "front": front,
            "sorted front": front[front[:, 0].argsort()],
            "ties": np.floor(4 * cloud) / 4,
            "equal": np.zeros_like(cloud),
            "chain": np.tile(cloud[:, :1], self.m),
        }[self.shape]
        return np.where(self.maximise, 2 - losses, 1 + losses)

    def limit_count(self, max_counts: dict[int, int]) -> Sample:
        return replace(self, count=min(self.count, max_counts.get(self.m, self.count)))

    def create_case(
        self, work: str, call_pyela: Call, call_peer: Call, variant: str = "", peer: str = "moocore"
    ) -> Case:
        parts = variant, self.shape, f"{self.count} × {self.m}", "mixed" * self.is_mixed
        return Case(work, peer, ", ".join(filter(None, parts)), call_pyela, call_peer)


def extend_archive(points: Points, maximise: bool | list[bool]) -> None:
    Archive(points.shape[1], maximise=maximise).extend(points)


def insert_points(points: Points, maximise: bool | list[bool]) -> None:
    archive = Archive(points.shape[1], maximise=maximise)
    for point in points:
        archive.insert(point)


def insert_points_with_numpy(points: Points) -> None:
    members = points[:0]
    for point in points:
        if not (members <= point).all(axis=1).any():
            members = np.vstack([members[(members < point).any(axis=1)], point])


def generate_sorting_cases(sample: Sample) -> Iterator[Case]:
    points, maximise = sample.draw_points(), sample.maximise
    options = {"maximise": maximise, "n_jobs": 1}
    yield sample.create_case(
        "ranks",
        partial(indicators.ranks, points, **options),
        partial(moocore.pareto_rank, points, maximise=maximise),
    )
    call_moocore = partial(moocore.is_nondominated, points, maximise=maximise, keep_weakly=True)
    call_pyela = partial(indicators.nondominated, points, **options)
    yield sample.create_case("nondominated", call_pyela, call_moocore)
    call_pyela = partial(extend_archive, points, maximise)
    yield sample.create_case(
        "Archive.extend", call_pyela, call_moocore, peer="moocore, in one batch"
    )
    if sample.shape == "front":
        # As in a run's history, later rows are better, so many members are evicted.
        stream = points + np.outer(np.linspace(0, 0.15, sample.count), np.where(maximise, 1, -1))
        yield sample.create_case(
            "Archive.extend, improving",
            partial(extend_archive, stream, maximise),
            partial(moocore.is_nondominated, stream, maximise=maximise, keep_weakly=True),
            peer="moocore, in one batch",
        )
    if sample.count < SIZES[-1]:
        call_numpy = partial(insert_points_with_numpy, np.where(maximise, -points, points))
        call_pyela = partial(insert_points, points, maximise)
        yield sample.create_case("Archive.insert", call_pyela, call_numpy, peer="numpy")
    else:
        sets = points, replace(sample, count=sample.count // 10).draw_points()
        large, small = (partial(indicators.supported, each, **options) for each in sets)
        case = sample.create_case("supported", large, small, peer=SCALING_BASELINE)
        yield replace(case, baseline_call_count=10, is_scaling_check=True)


def generate_reference_cases(sample: Sample) -> Iterator[Case]:
    """Score the sample against a set of its size and against ten points, and the reverse."""
    options = {"maximise": sample.maximise}
    for count, reference_count in dict.fromkeys(
        [(sample.count, sample.count), (sample.count, 10), (10, sample.count)]
    ):
        scored = replace(sample, count=count)
        sets = scored.draw_points(), replace(sample, count=reference_count).draw_points(stream=1)
        variant = f"{reference_count} reference points"
        yield scored.create_case(
            "compute_igd_plus",
            partial(indicators.compute_igd_plus, *sets, n_jobs=1, **options),
            partial(moocore.igd_plus, *sets, **options),
            variant,
        )
        peers = {"additive": moocore.epsilon_additive, "multiplicative": moocore.epsilon_mult}
        for kind, peer in peers.items():
            call_moocore = partial(peer, *sets, **options)
            call_pyela = partial(indicators.epsilon, *sets, kind=kind, **options)
            yield scored.create_case("epsilon", call_pyela, call_moocore, f"{kind}, {variant}")
            prepared = indicators.EpsilonReference(sets[1], kind=kind, **options)
            yield scored.create_case(
                "EpsilonReference", partial(prepared, sets[0]), call_moocore, f"{kind}, {variant}"
            )


def generate_hypervolume_cases(sample: Sample) -> Iterator[Case]:
    ref = np.where(sample.maximise, np.zeros(sample.m), 3.0)
    options = {"ref": ref, "maximise": sample.maximise}
    points = sample.draw_points()
    yield sample.create_case(
        "estimate_hypervolume",
        partial(indicators.estimate_hypervolume, points, samples=1000, rng=1, n_jobs=1, **options),
        partial(moocore.hv_approx, points, nsamples=1000, **options),
    )
    limited = sample.limit_count(MAX_HYPERVOLUME_COUNTS)
    points = limited.draw_points()
    yield limited.create_case(
        "hypervolume",
        partial(indicators.hypervolume, points, n_jobs=1, **options),
        partial(moocore.hypervolume, points, **options),
    )
    limited = sample.limit_count(MAX_CONTRIBUTION_COUNTS)
    points = limited.draw_points()
    for ignore_dominated in (True, False):
        options["ignore_dominated"] = ignore_dominated
        yield limited.create_case(
            "compute_hypervolume_contributions",
            partial(indicators.compute_hypervolume_contributions, points, n_jobs=1, **options),
            partial(moocore.hv_contributions, points, **options),
            "" if ignore_dominated else "with dominated points",
        )


def generate_attainment_cases(sample: Sample) -> Iterator[Case]:
    """Split the sample into runs. `moocore.eaf` only minimises, so it gets negated values."""
    points, maximise = sample.draw_points(), sample.maximise
    fronts = np.array_split(points, RUN_COUNT)
    runs = np.repeat(np.arange(RUN_COUNT), [len(front) for front in fronts])
    yield sample.create_case(
        "compute_attainment_surfaces",
        partial(indicators.compute_attainment_surfaces, fronts, [50], maximise=maximise),
        partial(moocore.eaf, np.where(maximise, -points, points), runs, percentiles=[50]),
    )
    half = RUN_COUNT // 2
    tables = np.split(np.c_[points, runs], [runs.searchsorted(half)])
    groups = fronts[:half], fronts[half:]
    call_pyela = partial(indicators.compute_attainment_differences, *groups, maximise=maximise)
    if len(call_pyela()) > 0:  # moocore raises an error if there is no difference.
        call_moocore = partial(moocore.eafdiff, *tables, maximise=maximise, rectangles=True)
        yield sample.create_case("compute_attainment_differences", call_pyela, call_moocore)


def generate_sample_cases(sample: Sample) -> Iterator[Case]:
    yield from generate_sorting_cases(sample)
    yield from generate_reference_cases(sample)
    yield from generate_hypervolume_cases(sample)
    if sample.m == 2:
        yield from generate_attainment_cases(sample)


def generate_cases() -> Iterator[Case]:
    names = set()  # A limited size can repeat a case.
    for m, shape, count in itertools.product(OBJECTIVE_COUNTS, SHAPES, SIZES):
        # Directions alternate, so that each size and each shape has both.
        is_mixed = (SHAPES.index(shape) + SIZES.index(count) + m) % 2 == 1
        for case in generate_sample_cases(Sample(shape, count, m, is_mixed)):
            if (case.work, case.name) not in names:
                names.add((case.work, case.name))
                yield case
