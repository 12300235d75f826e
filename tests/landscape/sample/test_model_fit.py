"""The held-out fit of additive and pairwise models."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import r2_score

import pyela
from pyela.landscape.sample.model_fit import PAIR_WEIGHT, RIDGE_PENALTIES, compute_fit_scores

WEIGHTS = np.random.default_rng(0).random((50, 50))


def sample_codes(space, count=200):
    return np.unique(space.encode(space.sample_solutions(count, rng=1)), axis=0)


def compute_reference_score(terms, values):
    search = RidgeCV(RIDGE_PENALTIES, store_cv_results=True).fit(terms, values)
    return 1 - search.cv_results_.mean(axis=0).min() / values.var(), search.alpha_


@pytest.mark.parametrize("n", [6, 40])
def test_compute_fit_scores_matches_scikit_learn(n):
    space = pyela.BitStrings(n)
    codes = sample_codes(space, 30)
    noise = np.random.default_rng(1).normal(0, 0.3, len(codes))
    values = codes[:, :3].sum(axis=1) + 2 * (codes[:, 0] ^ codes[:, 1]) + noise
    terms = (codes - codes.mean(axis=0)) / np.sqrt(codes.var(axis=0).sum())
    products = np.einsum("ri,rj->rij", terms, terms).reshape(len(terms), -1)
    expected_additive, penalty = compute_reference_score(terms, values)
    expected_pairwise, _ = compute_reference_score(
        np.hstack([terms, PAIR_WEIGHT**0.5 * products]), values
    )
    predictions = [
        Ridge(penalty).fit(np.delete(terms, i, 0), np.delete(values, i)).predict(terms[[i]])[0]
        for i in range(len(terms))
    ]
    additive, pairwise = compute_fit_scores(space, codes, values[:, None])
    assert additive[0] == pytest.approx(r2_score(values, predictions), abs=1e-5)
    assert pairwise[0] == pytest.approx(max(expected_additive, expected_pairwise), abs=1e-5)


@pytest.mark.parametrize(
    ("space", "function"),
    [
        (pyela.BitStrings(50), lambda x: x @ WEIGHTS[0]),
        (pyela.Integers([1000] * 5), lambda x: ((x - 300) ** 2).sum(axis=1)),
        (pyela.Integers([9, list("abcde"), 2, 1]), lambda x: WEIGHTS[range(4), x].sum(axis=1)),
        (pyela.Subsets(50, 5), lambda x: WEIGHTS[0, x].sum(axis=1)),
        (pyela.Permutations(10), lambda x: WEIGHTS[range(10), x].sum(axis=1)),
        (pyela.Permutations(10), lambda x: WEIGHTS[x, np.roll(x, 1, 1)].sum(axis=1)),
        (pyela.Permutations(17), lambda x: (WEIGHTS + WEIGHTS.T)[x, np.roll(x, 1, 1)].sum(axis=1)),
        (pyela.Permutations(30), lambda x: (WEIGHTS[0, x].cumsum(1) * WEIGHTS[1, x]).sum(axis=1)),
    ],
    ids=["bits", "ordered", "mixed", "subset", "assignment", "arcs", "tour", "schedule"],
)
def test_compute_fit_scores_separates_additive_function_from_noise(space, function):
    codes = sample_codes(space)
    noise = np.random.default_rng(1).normal(size=len(codes))
    additive, pairwise = compute_fit_scores(space, codes, np.column_stack([function(codes), noise]))
    assert additive[0] > 0.98
    assert pairwise[1] < 0.1


def test_compute_fit_scores_detects_order_of_interactions():
    space = pyela.BitStrings(10)
    codes = sample_codes(space)
    parities = np.cumsum(codes, axis=1)[:, 1:3] % 2
    additive, pairwise = compute_fit_scores(space, codes, parities)
    assert additive.max() < 0.05
    assert pairwise[0] == pytest.approx(1, abs=1e-4)
    assert pairwise[1] < 0.1


def test_compute_fit_scores_with_hashed_columns_fits_few_varying_items():
    codes = np.tile(np.arange(300), (100, 1))
    codes[:, :6] = sample_codes(pyela.Permutations(6))[:100]
    values = WEIGHTS[range(6), codes[:, :6]].sum(axis=1, keepdims=True)
    assert compute_fit_scores(pyela.Permutations(300), codes, values)[0][0] > 0.95


def test_compute_fit_scores_handles_constant_extreme_and_missing_values():
    space = pyela.BitStrings(8)
    codes = sample_codes(space, 40)
    sums = codes.sum(axis=1)
    values = np.column_stack([np.full(len(codes), 0.1), sums * 1e300, sums * 1e-300])
    values[3, 1] = np.nan
    for scores in compute_fit_scores(space, codes, values):
        np.testing.assert_allclose(scores, [np.nan, 1, 1], atol=1e-5)
    assert np.isnan(compute_fit_scores(space, codes[:8], values[:8])).all()
