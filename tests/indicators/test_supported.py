"""`indicators.supported`, compared with linear programming."""

import itertools

import moocore
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import milp

from pyela.indicators import nondominated, supported

from .point_sets import generate_edge_case_sets, sample_sphere


def find_supported_by_linprog(points):
    """A row is supported if no convex combination of rows exceeds it in every objective."""
    flags = moocore.is_nondominated(points, maximise=True, keep_weakly=True)
    front = points[flags]
    count, m = front.shape
    # A row's variables are the weights and the margin. A call of the solver costs more than one
    # such program, so it gets several as the blocks of one program.
    block = sparse.coo_array(np.block([[front.T, -np.ones((m, 1))], [np.ones(count), 0]]))
    for rows in map(list, itertools.batched(np.flatnonzero(flags), 40, strict=False)):
        result = milp(
            np.tile(np.r_[np.zeros(count), -1], len(rows)),
            constraints=(
                sparse.block_diag([block] * len(rows)),
                np.c_[points[rows], np.ones(len(rows))].ravel(),
                np.tile(np.r_[np.full(m, np.inf), 1], len(rows)),
            ),
            options={"presolve": False},
        )
        flags[rows] = result.x[count :: count + 1] < 1e-9
    return flags


@pytest.mark.parametrize("m", [1, 2, 3, 4, 5, 6, 10])
def test_supported_matches_linear_programming(m):
    for points in itertools.chain(generate_edge_case_sets(6, m), generate_edge_case_sets(40, m)):
        np.testing.assert_array_equal(
            supported(points, maximise=True), find_supported_by_linprog(points)
        )


def test_supported_matches_linear_programming_for_large_set():
    points = np.round(200 * (1 - sample_sphere(600, 4) ** 1.8))
    assert nondominated(points, maximise=True).sum() > 512
    np.testing.assert_array_equal(
        supported(points, maximise=True), find_supported_by_linprog(points)
    )


@pytest.mark.parametrize(("m", "total"), [(2, 200), (3, 12), (3, 90), (5, 6), (8, 5)])
def test_supported_accepts_flat_front_and_rejects_point_just_below_it(m, total):
    rng = np.random.default_rng(m)
    parts = itertools.combinations_with_replacement(range(m), total)
    flat = np.array([np.bincount(part, minlength=m) for part in parts], dtype=float)
    point_below = np.full(m, total / m) + np.r_[0.25, -0.25 - 1e-6, np.zeros(m - 2)]
    for shift in (0, 1 / 3, -1e3 / 7, 1e6):
        signs = rng.choice([-1, 1], m)
        scales = signs * 10 ** rng.uniform(-100, 100, m)
        flags = supported((np.r_[flat, [point_below]] + shift) * scales, maximise=signs > 0)
        assert flags[:-1].all()
        assert not flags[-1]


def test_supported_accepts_all_nondominated_rows_if_objective_is_constant():
    points = [[0, 4, 7], [1, 1, 7], [4, 0, 7], [0, 0, 7]]
    assert supported(points, maximise=True).tolist() == [True, True, True, False]
    assert supported([], maximise=True).shape == (0,)


def test_supported_is_independent_of_thread_count_for_ten_objectives(ten_objective_front):
    flags = supported(ten_objective_front, maximise=True, n_jobs=1)
    np.testing.assert_array_equal(flags, supported(ten_objective_front, maximise=True, n_jobs=2))
    weights = np.random.default_rng(0).dirichlet(np.full(10, 0.5), 300)
    assert flags[(ten_objective_front @ weights.T).argmax(axis=0)].all()
    # Removing the unsupported rows leaves every other row supported.
    assert 0 < flags.sum() < len(flags)
    assert supported(ten_objective_front[flags], maximise=True).all()


def test_supported_matches_reference_table(reference_fronts):
    for front, expected in reference_fronts:
        assert supported(front, maximise=True).mean() == pytest.approx(expected["supp"], abs=1e-8)
