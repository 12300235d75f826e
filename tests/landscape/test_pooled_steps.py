"""The `relief` features, which pool the steps of several random walks."""

import numpy as np
import pytest

import pyela
from pyela import RandomWalk


@pytest.mark.parametrize(("length", "limit"), [(1, None), (4, None), (1, 7), (4, 6)])
def test_relief_features_match_definitions(length, limit):
    rng, evaluated = np.random.default_rng(0), []
    linear, adjacent = rng.integers(-2, 3, (2, 12, 3))

    def f(x):
        values = x @ linear + (x * np.roll(x, 1)) @ adjacent
        evaluated.append(values * np.nan if limit and x.sum() > limit else values)
        return [*(values * [1e5, -1e-3, 1] + 1000), *([x.sum()] if limit else [])]

    limits = {"size": (None, limit)} if limit else None
    problem = pyela.BlackBox(f, pyela.BitStrings(12), [True, False, True], output_limits=limits)
    actual = pyela.features(problem, RandomWalk(length, walks=40, measures="relief"), rng=1)
    assert actual["evaluations"] == len(evaluated) == 40 * (length + 1)
    paths = np.reshape(evaluated, (40, length + 1, 3))
    starts, steps = (
        each[~np.isnan(each[:, 0])] for each in (paths[:, 0], np.diff(paths, axis=1).reshape(-1, 3))
    )
    squares, pairs = (steps**2).mean(axis=0), np.triu_indices(3, 1)
    step_cor = steps.T @ steps / len(steps) / np.sqrt(np.outer(squares, squares))
    nonzero_fraction = (steps != 0).mean(axis=0)
    expected = [
        (step_cor[pairs].mean() + np.corrcoef(starts.T)[pairs].mean()) / 2,
        np.exp(np.log(12 * squares / (4 * starts.var(axis=0, ddof=1))).mean()),
        1 - nonzero_fraction.mean(),
        (np.abs(steps).mean(axis=0) / np.sqrt(squares * nonzero_fraction)).mean(),
    ]
    assert np.allclose(actual.iloc[3:], expected)


@pytest.mark.parametrize(("rho", "k"), [(-0.6, 0), (0.0, 3), (0.7, 7)])
def test_relief_features_estimate_rho_and_k(rho, k):
    problem = pyela.RMNK.generate(rho=rho, m=2, n=400, k=k, rng=1)
    actual = pyela.features(problem, RandomWalk(1, walks=5000, measures="relief"), rng=1)
    assert actual["relief_cor_rws"] == pytest.approx(rho, abs=0.12)
    # A random function of k + 1 bits spreads its variance evenly over their non-empty subsets.
    assert actual["relief_order_rws"] == pytest.approx((k + 1) / (2 - 2.0**-k), rel=0.1)


@pytest.mark.parametrize(
    "space", [pyela.Subsets(40, 25), pyela.Integers([9, 2, 30] * 4, neighbourhood="step")], ids=repr
)
def test_relief_order_is_one_for_linear_function(space):
    def f(x):
        return x.sum(axis=1, keepdims=True)

    problem = pyela.BlackBox(f, space, [True], vectorized=True)
    actual = pyela.features(problem, RandomWalk(1, walks=1500, measures="relief_order"), rng=1)
    assert actual["relief_order_rws"] == pytest.approx(1, rel=0.12)
