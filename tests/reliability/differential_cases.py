"""Random point sets for differential_testing.py, with their brute-force dominance relations.

A point set is generated as integer "levels", which are then scaled and offset per objective.
"""

import moocore
import numpy as np

# Brute force checks at most this many rows of a set, and this many pairs; moocore checks all rows.
MAX_BRUTE_FORCE_ROWS = 200
MAX_BRUTE_FORCE_PAIRS = 2_000_000
MAX_REPEAT_COUNT = 1000

# The sizes at which a kernel changes its method, with the numbers of objectives that are tested.
SIZE_THRESHOLDS = {
    12: (8, 9, 64),  # hypervolume by inclusion and exclusion
    16: (2, 3, 7),  # tree fanout; prepared epsilon; no scores in SmallSetFilter; no volume filter
    24: (1, 2, 3),  # radix sort
    32: (2, 3, 6),  # leaf of the ranks; block of the sorted archive; IGD+ pivot; SIMD bounds
    48: (3, 7),  # ranks by counting, baseline
    64: (3, 4, 7),  # list archive; block of PairwiseDecomposition
    96: (2, 4),  # ranks by counting, AVX2
    100: (2,),  # non-dominated rows by ranks, baseline
    128: (3, 4, 5, 6),  # Sweep3d; filter by the largest box
    160: (2, 4, 7),  # epsilon without a tree of the points
    192: (4,),  # ranks by counting, AVX-512
    200: (2,),  # non-dominated rows by ranks, AVX2
    256: (3,),  # rounds of SmallSetFilter; levels of the epsilon scan, by reference points
    350: (3,),  # non-dominated rows by ranks, baseline
    400: (2,),  # non-dominated rows by ranks, AVX-512
    512: (3, 4, 5),  # prefilter of supported points; BitmapDecomposition for m = 4
    700: (3,),  # non-dominated rows by ranks, AVX2
    768: (5,),  # BitmapDecomposition for m = 5
    1024: (3, 4, 6),  # levels of the epsilon scan; BitmapDecomposition's block size and m = 6
    1400: (3, 12),  # non-dominated rows by ranks, AVX-512
    2048: (4,),  # task of supported points
    4096: (3,),  # several cells of ranks; interrupt check of the epsilon scan
    8192: (2, 3),  # blocks of SmallSetFilter
    2**14: (3,),  # interrupt checks of trees and cells
    2**17: (2,),  # sorted archive; sort in cache
}


def draw_log_uniform(rng, low, high, size=None):
    """Integers from `low` to `high`, both included."""
    return np.asarray(low * ((high + 1) / low) ** rng.random(size)).astype(int)[()]


def draw_levels(rng, count, m, max_level):
    """Integers from 0 to `max_level`, in one of the shapes that fronts and populations have."""
    uniform = rng.random((count, m)) + 1e-9
    sphere = uniform / np.linalg.norm(uniform, axis=1, keepdims=True)
    shape = rng.integers(6)
    if shape == 5:
        levels = rng.multinomial(max_level, np.full(m, 1 / m), count).astype(float)
    else:
        chain = 0.9 * uniform[:, :1] + 0.1 * uniform
        levels = np.rint(max_level * (uniform, sphere, 1 - sphere, sphere**3, chain)[shape])
    if rng.random() < 0.3:
        levels = levels[rng.integers(count, size=count)]
    if rng.random() < 0.15:
        levels[:, rng.integers(m)] = levels[:, rng.integers(m)] if rng.random() < 0.5 else 1
    return levels[np.argsort(levels[:, 0])] if rng.random() < 0.2 else levels


def draw_antichain(rng, count, m, max_level):
    """Distinct positive integer rows; none dominates another if m > 1, so no filter drops any."""
    levels = rng.integers(1, max_level, (count, m))
    levels[:, 0] = 1 + rng.choice(max_level, count, replace=False)
    if m > 1:
        # The last objective decreases strictly in each other one: a flat, concave or convex front.
        others = levels[:, :-1]
        losses = (others * max_level, others**2, -((max_level - others) ** 2))[rng.integers(3)].sum(
            axis=1
        )
        levels[:, -1] = 1 + losses.max() - losses
    return rng.permutation(levels.astype(float), axis=1)


def draw_advancing_fronts(rng, count, m, max_level):
    """Fronts that improve one after another, so that an archive evicts single rows and subtrees."""
    levels = draw_antichain(rng, count, m, max_level)
    stages = np.arange(count)[:, None] * 4 // count
    levels += stages * np.rint(np.ptp(levels, axis=0) * rng.choice([0.001, 0.05, 1.5]))
    # Near-copies of the previous row, which single precision may not distinguish from it.
    rows = np.flatnonzero(rng.random(count - 1) < 0.1)
    levels[rows + 1] = levels[rows] + rng.integers(-1, 2, (len(rows), m))
    if m > 3 and rng.random() < 0.3:
        levels[:, rng.integers(m)] = 1
    return levels


def draw_crossed_staircases(rng, count, m, max_level):
    """Two staircases in separate pairs of objectives; their union has count² / 4 corners."""
    levels = np.full((count, m), float(max_level))
    steps = 1 + np.sort(rng.choice(max_level - 1, count, replace=False))
    staircase = np.c_[steps, steps[::-1]]
    levels[::2, :2], levels[1::2, 2:4] = staircase[::2], staircase[1::2]
    return levels


def draw_repeat_counts(rng, row_count):
    """Repeat counts from 1 to MAX_REPEAT_COUNT, log-uniform, whose sum is `row_count`."""
    counts = draw_log_uniform(rng, 1, min(row_count, MAX_REPEAT_COUNT), row_count)
    ends = np.cumsum(counts)
    return np.diff([0, *ends[ends < row_count], row_count])


# The first cases of each period have these row counts, m and generators. Those of `draw_levels`
# reach their row count by repetition.
FIXED_SHAPE_PERIOD = 25_000
FIXED_SHAPES = [
    (threshold + offset, m, generator)
    for threshold, objective_counts in SIZE_THRESHOLDS.items()
    for m in objective_counts
    for offset in (-1, 0, 1)
    for generator in (draw_antichain, draw_levels)
]
FIXED_SHAPES += [
    (count, m, draw_advancing_fronts) for m in (2, 3, 4, 8) for count in (300, 1000, 5000) * 2
]
FIXED_SHAPES += [
    (300, 7, draw_antichain),  # slices with more than 64 neighbours
    (1100, 5, draw_crossed_staircases),  # several groups of corners, on threads
    (4400, 5, draw_crossed_staircases),  # too many corners for BitmapDecomposition
]


def draw_shape(rng, number):
    """Return m, the repeat count of each point, and the generator of the points."""
    if number % FIXED_SHAPE_PERIOD < len(FIXED_SHAPES):
        count, m, generator = FIXED_SHAPES[number % FIXED_SHAPE_PERIOD]
        counts = draw_repeat_counts(rng, count) if generator is draw_levels else np.ones(count, int)
        return m, counts, generator
    m = int(rng.integers(1, 13))
    low, high = (1, 24) if number % 40 else (25, 399) if number % 1000 else (400, 20_000)
    counts = np.ones(draw_log_uniform(rng, low, high), int)
    if rng.random() < 0.25:
        # In a large set, about 24 of the points are repeated.
        selected = rng.random(len(counts)) < 24 / len(counts)
        counts[selected] = draw_log_uniform(rng, 1, MAX_REPEAT_COUNT, selected.sum())
    generators = [draw_levels, draw_antichain, draw_advancing_fronts]
    return m, counts, generators[rng.choice(3, p=[0.8, 0.1, 0.1])]


def ensure_two_objectives(points):
    """moocore needs two objectives, and a repeated one changes no comparison."""
    return points if points.shape[-1] > 1 else np.repeat(points, 2, axis=-1)


class Case:
    """One test input, determined by its `number`.

    Expected results are computed from the base set, whose points the input may repeat.

    Attributes
    ----------
    levels, base_points, ranks
        The base set: as integers, as scaled values that are all maximised, and its Pareto ranks.
    reference_levels, reference_point
        The hypervolume's reference point, as integers and as scaled, maximised values.
    points, source_indices
        The input. Row i is the base point `source_indices[i]` in the directions of `maximise`.
    first_rows
        For each base point, the index of its first occurrence in `points`.
    rows
        The indices of the rows of `points` that are checked by brute force.
    weakly_dominates, dominates
        Element [a, i] is whether base point a has that relation to `points[rows[i]]`.
    has_mixed_magnitudes
        Whether values differ by many orders of magnitude within an objective; `levels` is unused.
    """

    def __init__(self, number):
        rng = self.rng = np.random.default_rng(number)
        m, repeat_counts, self.generator = draw_shape(rng, number)
        self.m, count = m, len(repeat_counts)
        self.n_jobs = int(rng.integers(1, 4))
        uses_draw_levels = self.generator is draw_levels
        self.max_level = (1, 2, 4, 10, 100, 2**20)[rng.integers(6)] if uses_draw_levels else 2**20
        self.levels = self.generator(rng, count, m, self.max_level)
        self.reference_levels = rng.integers(-2, 1, m)
        if uses_draw_levels and rng.random() < 0.2:
            self.reference_levels += self.max_level // 4
        self.draw_scales()
        self.base_points = self.scale_levels(self.levels)
        self.reference_point = self.scale_levels(self.reference_levels)
        self.has_mixed_magnitudes = count <= 6 and m <= 12 and rng.random() < 0.2
        if self.has_mixed_magnitudes:
            max_exponent = (10, 40, 150, 300)[rng.integers(4)]
            self.base_points = 10 ** rng.uniform(-max_exponent, max_exponent, (count, m))
            self.reference_point = -self.base_points.min(axis=0) * rng.integers(2)
        self.maximise = rng.random(m) < (0, 0.5, 0.5, 1)[rng.integers(4)]
        self.signs = np.where(self.maximise, 1.0, -1.0)

        self.source_indices = np.repeat(np.arange(count), repeat_counts)
        if len(self.source_indices) > count and rng.random() < 0.7:
            rng.shuffle(self.source_indices)
        self.first_rows = np.unique(self.source_indices, return_index=True)[1]
        self.points = (self.base_points * self.signs)[self.source_indices]
        # Copies of one point may differ in the signs of their zeros.
        zeros = self.points == 0
        self.points[zeros] = np.where(rng.random(zeros.sum()) < 0.5, 0.0, -0.0)

        checked_count = min(MAX_BRUTE_FORCE_ROWS, MAX_BRUTE_FORCE_PAIRS // count)
        self.rows = rng.permutation(len(self.points))[:checked_count]
        self.weakly_dominates = np.ones((count, len(self.rows)), bool)
        is_better = ~self.weakly_dominates
        for column in self.base_points.T:
            sampled = column[self.source_indices[self.rows]]
            self.weakly_dominates &= column[:, None] >= sampled
            is_better |= column[:, None] > sampled
        self.dominates = self.weakly_dominates & is_better
        self.ranks = moocore.pareto_rank(ensure_two_objectives(self.base_points), maximise=True)

    def draw_scales(self):
        """Draw each objective's binary exponent and offset."""
        rng, m = self.rng, self.m
        self.exponents = np.zeros(m, int)
        self.offsets = np.zeros(m)
        if rng.random() < 0.6:
            choices = np.array([-1074, -1000, -300, -60, 0, 0, 60, 300, 970])
            self.exponents = choices[rng.integers(len(choices), size=m)]
            if rng.random() < 0.7:  # in pairs that cancel, so that the hypervolume stays in range
                self.exponents = np.minimum(abs(self.exponents[np.arange(m) // 2]), 970)
                self.exponents *= rng.permutation(np.resize([1, -1], 2))[np.arange(m) % 2]
        if rng.random() < 0.5:
            choices = np.array([-(self.max_level // 2), 2.0**30, 2.0**52, -(2.0**52)])
            self.offsets = choices[rng.integers(4, size=m)]

    def scale_levels(self, levels):
        return np.ldexp(levels + self.offsets, self.exponents)

    def draw_second_set(self, max_count):
        """Up to `max_count` more points, in the same units and directions."""
        count = draw_log_uniform(self.rng, 1 + max_count // 30, max_count)
        return (
            self.scale_levels(self.generator(self.rng, count, self.m, self.max_level)) * self.signs
        )

    def call_indicator(self, function, *arguments, **options):
        return function(*arguments, maximise=self.maximise, n_jobs=self.n_jobs, **options)
