"""The importance and the interactions of variables, on functions whose structure is known."""

import itertools

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.landscape.sample.factors import list_factors
from pyela.landscape.sample.importance import compute_importance
from pyela.landscape.sample.interactions import compute_interactions
from pyela.landscape.sample.sources import read_sample


def measure_effects(solutions, values):
    """Return the importance, and the interactions by pair, the largest first."""
    frame = pd.DataFrame(solutions).add_prefix("x").assign(f=values)
    sample = read_sample(frame, minimise="f", variables=list(frame)[:-1])
    factors = list_factors(sample)
    importance = compute_importance(sample, factors)
    interactions = compute_interactions(sample, factors, importance)
    return importance, {(each.first, each.second): each for each in interactions}


def test_effects_on_full_grid_match_analysis_of_variance():
    grid = pd.DataFrame(itertools.product(range(3), [7], "ab", range(4)))
    values = pd.Series(np.random.default_rng(1).normal(size=len(grid)))
    importance, interactions = measure_effects(grid, values)

    def explain_variance(*columns):
        return values.groupby([grid[i] for i in columns]).transform("mean").var() / values.var()

    expected = [1 - explain_variance(*{0, 2, 3} - {i}) for i in range(4)]
    np.testing.assert_allclose(importance.values[0], np.where(grid.nunique() > 1, expected, np.nan))
    assert set(interactions) == {(0, 2), (0, 3), (2, 3)}
    for (i, j), interaction in interactions.items():
        expected = explain_variance(i, j) - explain_variance(i) - explain_variance(j)
        assert interaction.value == pytest.approx(expected)


def test_effects_approach_sobol_indices_of_ishigami_function():
    codes = np.random.default_rng(1).integers(0, 50, (2000, 4))
    x = ((codes + 0.5) / 25 - 1).T * np.pi
    values = np.sin(x[0]) + 7 * np.sin(x[1]) ** 2 + 0.1 * x[2] ** 4 * np.sin(x[0])
    importance, interactions = measure_effects(codes, values)
    assert importance.values[0] == pytest.approx([0.558, 0.442, 0.244, 0], abs=0.08)
    assert importance.values[0, 3] < 0.01
    assert interactions.pop((0, 2)).value == pytest.approx(0.244, abs=0.05)
    assert max(each.value for each in interactions.values()) < 0.01


def test_effects_find_pair_without_main_effects_among_many_variables():
    bits = np.random.default_rng(1).integers(0, 2, (200, 60))
    importance, interactions = measure_effects(bits, bits[:, 0] + (bits[:, 17] ^ bits[:, 58]))
    assert importance.values[0, [0, 17, 58]] == pytest.approx([0.5] * 3, abs=0.12)
    assert np.delete(importance.values[0], [0, 17, 58]).max() < 0.01
    assert next(iter(interactions)) == (17, 58)


def test_interactions_are_absent_for_additive_function_of_dependent_variables():
    rng = np.random.default_rng(1)
    codes = rng.integers(0, 4, (150, 1)) + rng.integers(0, 3, (150, 5))
    values = (codes**2).sum(axis=1) + rng.normal(0, 4, 150)
    assert max(each.value for each in measure_effects(codes, values)[1].values()) < 0.01


def test_importance_merges_rare_values_of_large_categories():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(0, 90, (60, 60))).astype(str).radd("v")
    frame["switch"] = rng.integers(0, 2, 60)
    importance, _ = measure_effects(frame, frame["switch"])
    assert importance.values[0].argmax() == 60


@pytest.mark.parametrize(
    ("space", "function"),
    [
        (pyela.Permutations(7), lambda x: (list(x).index(4),)),
        (pyela.Subsets(12, 4), lambda x: (float(4 in x),)),
    ],
    ids=["position", "membership"],
)
def test_importance_is_by_item_for_permutations_and_subsets(space, function):
    problem = pyela.BlackBox(function, space, [True])
    result = pyela.solve(problem, budget=100, algorithms="random", rng=1)
    importance = pyela.compute_sample_features(result).filter(like="importance[")
    assert importance.pop("importance[f1, item 4]") > 0.6
    assert importance.max() < 0.05
