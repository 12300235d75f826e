"""`indicators.ranks` and `nondominated`, compared with brute force and moocore."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pyela
from pyela.indicators import nondominated, ranks, supported

EDGE_CASE_VALUES = st.sampled_from([0.0, -0.0, 1.0, 1 + 2**-52, -1.0, 5e-324, 1.7e308, -1.7e308])
POINT_SETS = arrays(
    float, st.tuples(st.integers(1, 70), st.integers(1, 7)), elements=EDGE_CASE_VALUES
)


def rank_by_brute_force(points):
    """Return the ranks of maximised points, by repeatedly removing the non-dominated ones."""
    a, b = points[:, None], points[None]
    dominates = (a >= b).all(axis=2) & (a > b).any(axis=2)
    rank, is_unranked = np.zeros(len(points), int), np.ones(len(points), bool)
    while is_unranked.any():
        is_unranked = dominates[is_unranked].any(axis=0)
        rank += is_unranked
    return rank


def evaluate_all_solutions(problem):
    return problem.evaluate(np.arange(2**problem.n)[:, None] >> np.arange(problem.n) & 1)


@given(POINT_SETS, st.lists(st.booleans(), min_size=7, max_size=7))
def test_ranks_match_brute_force_for_mixed_directions(points, flags):
    maximise = flags[: points.shape[1]]
    expected = rank_by_brute_force(np.where(maximise, points, -points))
    assert ranks(points, maximise=maximise).tolist() == expected.tolist()
    assert nondominated(points, maximise=maximise).tolist() == (expected == 0).tolist()


@pytest.mark.parametrize("repeat_count", [1, 32, 33, 1000, 5000])
def test_ranks_of_repeated_dominated_point_are_one(repeat_count):
    counts = [1, repeat_count, repeat_count + 16]
    points = np.repeat([[3, 2, 0], [2, 2, 0], [2, 1, 1]], counts, axis=0)
    expected = np.repeat([0, 1, 0], counts)
    assert np.array_equal(ranks(points, maximise=True), expected)
    assert np.array_equal(nondominated(points, maximise=True), expected == 0)


@pytest.mark.parametrize("m", [1, 2, 3, 4, 6])
def test_repeating_rows_preserves_ranks_and_supported_flags(m):
    rng = np.random.default_rng(m)
    for _ in range(30):
        distinct = rng.integers(6, size=(rng.integers(2, 60), m))
        repeat_counts = np.rint(1000 ** rng.random(len(distinct))).astype(int)
        indices = rng.permutation(np.repeat(np.arange(len(distinct)), repeat_counts))
        points, expected = distinct[indices], rank_by_brute_force(distinct)[indices]
        assert np.array_equal(ranks(points, maximise=True), expected)
        assert np.array_equal(nondominated(points, maximise=True), expected == 0)
        expected_flags = supported(distinct, maximise=True)[indices]
        assert np.array_equal(supported(points, maximise=True), expected_flags)


def test_ranks_treat_signed_zeros_as_equal():
    assert ranks([[0.0, 1], [-0.0, 1], [0.0, 0.5]], maximise=True).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("m", "n", "rho"), [(2, 18, -0.5), (3, 18, -0.4), (3, 15, 0.9), (5, 15, -0.2), (8, 13, 0)]
)
def test_ranks_of_enumeration_match_moocore_for_any_thread_count(m, n, rho):
    points = evaluate_all_solutions(pyela.RMNK.generate(rho=rho, m=m, n=n, k=2, rng=1))
    expected = moocore.pareto_rank(points, maximise=True)
    for n_jobs in (1, 3):
        assert np.array_equal(ranks(points, maximise=True, n_jobs=n_jobs), expected)
        assert np.array_equal(nondominated(points, maximise=True, n_jobs=n_jobs), expected == 0)


def test_ranks_of_chain_give_one_front_per_distinct_point():
    levels = np.random.default_rng(1).permutation(200_000) // 2
    assert np.array_equal(ranks(np.tile(levels, (4, 1)).T, maximise=False), levels)


def test_ranks_of_grid_equal_coordinate_sums():
    points = np.random.default_rng(1).integers(4, size=(150_000, 5))
    assert np.array_equal(ranks(points, maximise=False), points.sum(axis=1))


@pytest.mark.parametrize(
    ("name", "size"), [("2_16_1", 11), ("2_16_4", 16), ("3_16_1", 86), ("10_16_1", 33_667)]
)
def test_nondominated_matches_published_front_sizes(shared_data_directory, name, size):
    points = evaluate_all_solutions(
        pyela.load(shared_data_directory / f"rmnk/rmnk_0.0_{name}_0.dat")
    )
    assert nondominated(points, maximise=True).sum() == size
    assert (ranks(points, maximise=True) == 0).sum() == size


def test_ranks_rejects_input_above_max_seconds():
    with pytest.raises(pyela.InputError, match=r"1000 points in 3 objectives.*max_seconds"):
        ranks(np.ones((1000, 3)), maximise=True, max_seconds=1e-9)


@pytest.mark.parametrize("m", [1, 2, 5])
@pytest.mark.parametrize("count", [40, 2000, 20_000])
def test_nondominated_keeps_equal_points_unless_one_is_better(m, count):
    points = np.ones((count, m))
    assert nondominated(points, maximise=True).all()
    points[-1, -1] += 2**-52
    assert np.flatnonzero(nondominated(points, maximise=True)).tolist() == [count - 1]
    assert nondominated(points, maximise=False).sum() == count - 1
