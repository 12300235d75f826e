"""Check every function of pyela.indicators against brute force and moocore on random sets.

A case depends only on its number, so `differential_testing.py 1234 1` repeats case 1234.
"""

import argparse
import math
import sys
import traceback
from fractions import Fraction

import moocore
import numpy as np
from differential_cases import MAX_BRUTE_FORCE_ROWS, Case, ensure_two_objectives
from scipy.optimize import nnls

import pyela
from pyela import indicators

# By m, the largest set whose hypervolume moocore computes quickly.
MAX_HYPERVOLUME_ROWS = {5: 4400, 6: 1025, 7: 300, 8: 30, 9: 20, 10: 16, 11: 15, 12: 14, 64: 13}
# The largest set with more than four objectives that moocore gets in one call.
MAX_UNSLICED_ROWS = 150
# By m, the largest set for contributions, for which moocore mostly computes a hypervolume per row.
MAX_CONTRIBUTION_ROWS = {2: 8193, 3: 129, 4: 33, 5: 25, 6: 17, 7: 12}
# The estimate takes samples × rows steps, and has no method that depends on the size.
MAX_ESTIMATE_ROWS = 400
# moocore's epsilon is quadratic, so the product of the two sizes is bounded.
MAX_EPSILON_PAIRS = 20_000_000


def check_ranks(case):
    ranks = case.call_indicator(indicators.ranks, case.points)
    assert (ranks == case.ranks[case.source_indices]).all()
    expected = (case.dominates * (ranks[case.first_rows, None] + 1)).max(axis=0)
    assert (ranks[case.rows] == expected).all()


def check_nondominated(case):
    flags = case.call_indicator(indicators.nondominated, case.points)
    assert (flags == (case.ranks[case.source_indices] == 0)).all()
    assert (flags[case.rows] != case.dominates.any(axis=0)).all()


def check_archive(case):
    keep = case.rng.random() < 0.5
    archive = indicators.Archive(case.m, maximise=case.maximise, ties="keep" if keep else "replace")
    accepted = np.append(archive.extend(case.points[:-1]), archive.insert(case.points[-1]))
    earlier = case.first_rows[:, None] < case.rows
    is_rejected = ((case.weakly_dominates if keep else case.dominates) & earlier).any(axis=0)
    assert (accepted[case.rows] != is_rejected).all()
    front = np.flatnonzero(case.ranks[case.source_indices] == 0)[:: -1 if keep else 1]
    members = dict(zip(map(tuple, case.points[front].tolist()), front.tolist(), strict=True))
    assert archive.indices.tolist() == sorted(members.values())
    assert (archive.points == case.points[archive.indices]).all()


def draw_epsilon_sets(case):
    """Return two (points, source_indices): two parts of the case, or it and a second set."""
    row_count, base_count = len(case.points), len(case.base_points)
    if base_count**2 < 4 * MAX_EPSILON_PAIRS and (
        case.has_mixed_magnitudes or case.rng.random() < 0.4
    ):
        cut = int(case.rng.integers(row_count))
        parts = slice(cut + 1), slice(cut + (cut + 1 < row_count), None)
        return [(case.points[part], case.source_indices[part]) for part in parts]
    second = case.draw_second_set(min(2 * base_count, MAX_EPSILON_PAIRS // base_count))
    sets = [(case.points, case.source_indices), (second, np.arange(len(second)))]
    return sets if case.rng.random() < 0.5 else sets[::-1]


def check_epsilon(case):
    additive = case.rng.random() < 0.5
    kind = "additive" if additive else "multiplicative"
    sets, source_indices = zip(*draw_epsilon_sets(case), strict=True)
    points, reference = (values if additive else np.maximum(abs(values), 5e-324) for values in sets)
    actual = indicators.epsilon(points, reference, maximise=case.maximise, kind=kind)
    prepared = indicators.EpsilonReference(reference, maximise=case.maximise, kind=kind)
    assert prepared(points) == actual
    points = points[np.unique(source_indices[0], return_index=True)[1]]
    reference = reference[np.unique(source_indices[1], return_index=True)[1]]
    if len(points) * len(reference) <= MAX_BRUTE_FORCE_ROWS**2:
        a, r = points[None], reference[:, None]
        gaps = (r - a) * case.signs if additive else np.where(case.maximise, r / a, a / r)
        assert actual == gaps.max(axis=2).min(axis=1).max()
    moocore_epsilon = moocore.epsilon_additive if additive else moocore.epsilon_mult
    directions = ensure_two_objectives(case.maximise)
    assert actual == moocore_epsilon(
        ensure_two_objectives(points), ensure_two_objectives(reference), maximise=directions
    )


def check_igd_plus(case):
    points = case.base_points[:1025]
    max_count = 1025 if len(points) > 512 and case.m <= 5 else 12  # Two large sets use a tree.
    reference = points[::-1] / 2 if case.has_mixed_magnitudes else case.draw_second_set(max_count)
    actual = case.call_indicator(indicators.compute_igd_plus, points * case.signs, reference)
    gaps = np.maximum((reference * case.signs)[:, None] - points, 0)
    expected = np.hypot.reduce(gaps, axis=2).min(axis=1).mean()
    assert math.isclose(actual, expected, rel_tol=1e-12, abs_tol=1e-322 * case.m)


def check_contributions(case):
    if case.has_mixed_magnitudes or case.m > 12:
        return
    count = MAX_CONTRIBUTION_ROWS.get(case.m, 8)
    sources = case.source_indices[:count]
    sides = np.maximum(case.levels[sources] - case.reference_levels, 0).astype(float)
    ignore_dominated = case.rng.random() < 0.5
    # A constant second objective of 1 keeps the volumes, since moocore needs two.
    padded = sides if case.m > 1 else np.c_[sides, np.ones(len(sides))]
    expected = moocore.hv_contributions(-padded, 0, ignore_dominated=ignore_dominated)
    # moocore subtracts volumes that are sums of up to 4,096 rounded terms.
    tolerance = 1e-11 * sides.prod(axis=1).max()
    low, high = np.ldexp([expected - tolerance, expected + tolerance], case.exponents.sum())
    try:
        actual = case.call_indicator(
            indicators.compute_hypervolume_contributions,
            case.base_points[sources] * case.signs,
            case.reference_point * case.signs,
            ignore_dominated=ignore_dominated,
        )
    except pyela.InputError:
        assert np.isinf(high).any()
    else:
        # Each term of a subnormal sum is rounded.
        assert ((low - 1e-320 <= actual) & (actual <= high + 1e-320)).all()


def check_attainment_surfaces(case):
    if case.m != 2:
        return
    points = case.points[:8193]
    fronts = np.array_split(points, case.rng.integers(1, min(len(points), 40) + 1))
    runs = np.repeat(np.arange(len(fronts)), [len(front) for front in fronts])
    percentile = case.rng.uniform(0, 100)
    [actual] = indicators.compute_attainment_surfaces(fronts, percentile, maximise=case.maximise)
    expected = moocore.eaf(-points * case.signs, runs, percentiles=[percentile])
    assert np.array_equal(actual, -expected[:, :2] * case.signs)


def check_attainment_differences(case):
    if case.m != 2 or len(case.points) < 2:
        return
    points = case.points[:1025]
    fronts = np.array_split(points, case.rng.integers(2, min(len(points), 12) + 1))
    cut = case.rng.integers(1, len(fronts))
    rectangles = indicators.compute_attainment_differences(
        fronts[:cut], fronts[cut:], maximise=case.maximise
    )
    # Each target combines the coordinates of two points, so it can lie on the rectangles' edges.
    targets = points[case.rng.integers(len(points), size=(20, 1, 2)), [0, 1]]
    attains = [(each * case.signs >= targets * case.signs).all(2).any(1) for each in fronts]
    expected = np.mean(attains[:cut], axis=0) - np.mean(attains[cut:], axis=0)
    low, high = rectangles[:, :2], rectangles[:, 2:4]
    contains = np.where(
        case.maximise, (low < targets) & (targets <= high), (low <= targets) & (targets < high)
    ).all(axis=2)
    assert np.allclose(contains @ rectangles[:, 4], expected, rtol=0, atol=1e-15)


def compute_union_volume(sides):
    """Return the volume of a union of boxes at the origin, by inclusion and exclusion."""
    corners, signs = sides[:1], np.ones(1, int)
    for box in sides[1:]:
        corners = np.concatenate([corners, [box], np.minimum(corners, box)])
        signs = np.concatenate([signs, [1], -signs])
    return (corners.prod(axis=1) * signs).sum()


def compute_moocore_volume(sides):
    """Return the volume of a union of boxes at the origin, from moocore.

    moocore takes seconds on a large set with more than four objectives. From such a set, constant
    columns are factored out; without any, each box adds the volume that no higher box covers.
    """
    row_count, m = sides.shape
    if m <= 4 or row_count <= MAX_UNSLICED_ROWS:
        return moocore.hypervolume(sides, ref=np.zeros(m), maximise=True)
    if len(constant_columns := np.flatnonzero(np.ptp(sides, axis=0) == 0)):
        column = constant_columns[0]
        return sides[0, column] * compute_moocore_volume(np.delete(sides, column, axis=1))
    sides = sides[np.argsort(-sides[:, -1])]
    bases, heights = sides[:, :-1], sides[:, -1]
    areas = bases.prod(axis=1, dtype=float)
    for row in range(1, row_count):
        overlaps = moocore.filter_dominated(np.minimum(bases[:row], bases[row]), maximise=True)
        areas[row] -= moocore.hypervolume(overlaps, ref=np.zeros(m - 1), maximise=True)
    return areas @ heights


def compute_expected_volume(case, count):
    """Return the hypervolume of the first `count` base points, and whether it may be rejected.

    It is a Fraction, since it may be outside the range of a float. The documentation allows an
    error if every box is extremely thin relative to the bounding box.
    """
    if case.has_mixed_magnitudes:
        exact = np.frompyfunc(lambda value: int(Fraction(value) * 2**1074), 1, 1)
        sides = exact(case.base_points) - exact(case.reference_point)
        too_thin = sides.prod(axis=1).max() * 2 ** (900 - case.m) <= sides.max(axis=0).prod()
        return Fraction(compute_union_volume(sides), 2 ** (1074 * case.m)), too_thin
    sides = np.maximum(case.levels[:count] - case.reference_levels, 0)
    if case.m > 12:  # beyond moocore's limit; exact, since the sides are integers
        volume = compute_union_volume(sides.astype(int).astype(object))
        return volume * Fraction(2) ** int(case.exponents.sum()), False
    volume = compute_moocore_volume(sides)
    if len(sides) <= 8:
        assert math.isclose(volume, compute_union_volume(sides), rel_tol=1e-11)
    return Fraction(volume) * Fraction(2) ** int(case.exponents.sum()), False


def check_hypervolumes(case):
    count = min(len(case.base_points), MAX_HYPERVOLUME_ROWS.get(case.m, math.inf))
    points = case.points[case.source_indices < count]
    expected, too_thin = compute_expected_volume(case, count)
    methods = [(indicators.hypervolume, {}, 1e-10)]
    if count <= MAX_ESTIMATE_ROWS:
        methods.append((indicators.estimate_hypervolume, {"samples": 2048, "rng": case.rng}, 0.1))
    for function, options, tolerance in methods:
        try:
            actual = case.call_indicator(
                function, points, case.reference_point * case.signs, **options
            )
        except pyela.InputError:
            assert too_thin or expected > sys.float_info.max * (1 - tolerance)
        else:
            underflow = Fraction(1e-290 if too_thin else 1e-323)
            assert abs(Fraction(actual) - expected) <= expected * Fraction(tolerance) + underflow


def has_dominating_combination(front, point):
    """Return whether a convex combination of `front` exceeds `point` in every objective.

    If one does, non-negative least squares finds it. The residual that `nnls` reports can be wrong,
    so it is not used.
    """
    differences, m = (front - point).T, len(point)
    weights = nnls(np.hstack([differences, -np.eye(m)]), np.ones(m), maxiter=10_000)[0]
    return (differences @ weights[:-m] > 0.5).all()


def check_supported(case):
    flags = case.call_indicator(indicators.supported, case.points)
    assert (flags == flags[case.first_rows][case.source_indices]).all()
    flags = flags[case.first_rows]
    assert not flags[case.ranks > 0].any()
    flags, front = flags[case.ranks == 0], case.base_points[case.ranks == 0]
    low, high = front.min(axis=0), front.max(axis=0)
    if (low == high).any():
        assert flags.all()
        return
    normalised = (front - low) / (high - low)
    magnitude = np.maximum(abs(front).max(axis=0), sys.float_info.min)
    # The documented rounding tolerance of `supported`.
    tolerance = 2.0**-52 * (magnitude / (high - low) * 4 + case.m + 4)
    for row in case.rng.permutation(len(front))[: 4 + len(front) // 20][:30]:
        if flags[row]:
            assert not has_dominating_combination(normalised, normalised[row] + tolerance + 1e-9)
        elif case.has_mixed_magnitudes or not has_dominating_combination(
            normalised, normalised[row] + 1e-11
        ):
            # Only with such values can the margin be below the accuracy of the least squares.
            assert case.has_mixed_magnitudes or np.ptp(case.levels, axis=0).max() > 2**36
            assert has_dominating_combination(
                np.delete(normalised, row, axis=0), normalised[row] - 1e-9
            )


CHECKS = [
    check_ranks,
    check_nondominated,
    check_archive,
    check_epsilon,
    check_hypervolumes,
    check_supported,
    check_igd_plus,
    check_contributions,
    check_attainment_surfaces,
    check_attainment_differences,
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the number of the first case")
    parser.add_argument("count", type=int, help="how many cases to check")
    arguments = parser.parse_args()
    np.seterr(over="ignore")
    disagreements = 0
    for number in range(arguments.first, arguments.first + arguments.count):
        case = Case(number)
        for check in CHECKS:
            try:
                check(case)
            except AssertionError as error:
                disagreements += 1
                line = traceback.extract_tb(error.__traceback__)[-1].line
                kind = "mixed-magnitude set" if case.has_mixed_magnitudes else "set"
                print(f"case {number}, a {kind} of {case.points.shape}, {check.__name__}: {line}")
    print(f"{arguments.count} cases on {pyela.instruction_set()}: {disagreements} disagreements")
    return disagreements > 0


if __name__ == "__main__":
    sys.exit(main())
