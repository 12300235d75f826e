"""Searches, walks and enumeration on a table that has only some solutions, against brute force."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components

import pyela
from pyela import Table
from pyela.algorithms.base import ALGORITHM_NAMES
from pyela.report import write_portrait

OBJECTIVES = ["f", "g"]
# The sizes of the variables, or a permutation's length, and the number of drawn rows.
SHAPES = {
    "dense bits": ([2] * 8, 400),
    "rare bits": ([2] * 40, 300),
    "huge grid": ([5] * 70, 200),
    "mixed": ([3, 40, 2, 4], 400),
    "dense permutations": (5, 120),
    "rare permutations": (30, 100),
}


def make_frame(shape, seed=1):
    """Return distinct rows, whose objectives are noisy linear functions with ties."""
    rng = np.random.default_rng(seed)
    sizes, row_count = SHAPES[shape] if isinstance(shape, str) else shape
    if isinstance(sizes, int):
        rows = rng.permuted(np.tile(np.arange(sizes), (row_count, 1)), axis=1)
        rows[1::4] = rows[::4]
        rows[1::4, :2] = rows[1::4, 1::-1].copy()
    else:
        rows = rng.integers(sizes, size=(row_count, len(sizes)))
    rows = rng.permutation(np.unique(rows, axis=0))
    values = rows @ rng.normal(size=(rows.shape[1], 2)) + rng.normal(size=(len(rows), 2))
    return pd.DataFrame(rows).assign(f=values[:, 0].round(1), g=values[:, 1].round(1))


def split_frame(frame):
    return frame.drop(columns=OBJECTIVES).to_numpy(), frame[OBJECTIVES].to_numpy()


def compute_dominance(values):
    """Return whether row j dominates row i, at [i, j]."""
    return (values <= values[:, None]).all(axis=2) & (values < values[:, None]).any(axis=2)


def compute_adjacency(rows, shape):
    return (rows != rows[:, None]).sum(axis=2) == (2 if "permutations" in shape else 1)


def assert_rows_of_frame(result, frame):
    expected = set(map(tuple, frame.to_numpy().tolist()))
    actual = set(map(tuple, np.column_stack([result.solutions, result.objectives]).tolist()))
    assert actual
    assert actual <= expected


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(2))
def test_enumeration_matches_brute_force(shape, seed):
    frame = make_frame(shape, seed)
    table = pickle.loads(pickle.dumps(Table(frame, minimise=OBJECTIVES)))
    rows, values = split_frame(frame)
    is_dominated_by, is_adjacent = compute_dominance(values), compute_adjacency(rows, shape)
    is_optimal = ~is_dominated_by.any(axis=1)
    assert sorted(pyela.pareto_set(table).solutions.tolist()) == sorted(rows[is_optimal].tolist())
    component_count = connected_components(is_adjacent[is_optimal][:, is_optimal])[0]
    expected = {
        "po": is_optimal.mean(),
        "plo": (~(is_dominated_by & is_adjacent).any(axis=1)).mean(),
        "cc": component_count / is_optimal.sum(),
        "feasible": len(rows) / table.space.size,
    }
    features = pyela.features(table, pyela.Enumeration())
    assert features[list(expected)].to_dict() == pytest.approx(expected, abs=0)


@pytest.mark.parametrize("shape", ["dense bits", "mixed", "dense permutations"])
def test_walk_uses_listed_neighbours(shape):
    frame = make_frame(shape)
    frame["f"] += np.arange(len(frame)) * 1e-6
    rows, values = split_frame(frame)
    table = Table(frame, minimise=OBJECTIVES)
    walk = pyela.walk(table, pyela.RandomWalk(200, measures=["sup", "feasible"]), rng=1)
    indices = pd.Index(frame.f).get_indexer(walk.f)
    is_adjacent = compute_adjacency(rows, shape)
    assert len(walk) == 201
    assert is_adjacent[indices[:-1], indices[1:]].all()
    degrees = is_adjacent.sum(axis=1)[indices]
    dominating_counts = (compute_dominance(values) & is_adjacent).sum(axis=1)[indices]
    np.testing.assert_allclose(walk.sup, dominating_counts / degrees)
    np.testing.assert_allclose(walk.feasible, degrees / table.space.neighbourhood_size)


def test_random_walk_starts_at_row_with_neighbour():
    frame = make_frame("rare permutations")
    table = Table(frame, minimise=OBJECTIVES)
    assert len(pyela.walk(table, pyela.RandomWalk(5, walks=20), rng=1)) == 6 * 20


def test_walk_without_neighbours_gives_nan_and_warning():
    table = Table(make_frame("rare bits"), minimise=OBJECTIVES)
    with pytest.warns(pyela.landscape.FeatureWarning, match="without neighbours"):
        features = pyela.features(table, pyela.RandomWalk(), pyela.AdaptiveWalk(5), rng=1)
    assert np.isnan(features["sup_avg_rws"])
    assert features["length_aws"] == 0


@pytest.mark.parametrize("has_level", [False, True])
def test_one_hot_columns_have_local_optima_of_their_categories(has_level):
    levels = [1, 2, 4] if has_level else [1]
    frame = pd.DataFrame(itertools.product("abc", "wxyz", [0, 1], levels), columns=list("pqrs"))
    frame[OBJECTIVES] = np.random.default_rng(1).random((len(frame), 2))
    encoded = pd.get_dummies(frame).assign(is_not_a=frame.p != "a")
    enumeration = pyela.Enumeration(measures=["plo", "slo_avg", "cc"])
    actual = pyela.features(Table(encoded, minimise=OBJECTIVES), enumeration)
    expected = pyela.features(Table(frame, minimise=OBJECTIVES), enumeration)
    assert actual.drop("n").equals(expected.drop("n"))


@pytest.mark.parametrize("shape", ["rare bits", "huge grid", "mixed", "rare permutations"])
@pytest.mark.parametrize("algorithm", [*ALGORITHM_NAMES, "surrogate"])
def test_algorithm_spends_budget_on_listed_rows(shape, algorithm):
    frame = make_frame(shape)
    table = Table(frame, minimise=OBJECTIVES)
    budget = 30 if algorithm == "surrogate" else len(frame) * 3 // 4
    if algorithm in ("nsga2", "ibea") or algorithm.startswith("moead"):
        algorithm += "(population=10)"
    result = pyela.run(table, algorithm, budget=budget, deduplicate=True, rng=1)
    assert result.evaluations == budget
    assert_rows_of_frame(result, frame)


@pytest.mark.parametrize("algorithm", ALGORITHM_NAMES)
def test_long_run_reaches_exact_front_of_rare_rows(algorithm):
    frame = make_frame("rare bits")
    table = Table(frame, minimise=OBJECTIVES)
    result = pyela.run(table, algorithm, budget=4000, rng=1)
    assert result.evaluations == 4000
    assert_rows_of_frame(result, frame)
    expected = np.unique(pyela.pareto_set(table).objectives, axis=0)
    assert np.array_equal(np.unique(result.objectives, axis=0), expected)
    shuffled = Table(frame.sample(frac=1, random_state=1), minimise=OBJECTIVES)
    runs = [pyela.run(each, algorithm, budget=120, rng=2) for each in (table, shuffled)]
    assert np.array_equal(runs[0].solutions, runs[1].solutions)


@pytest.mark.parametrize("shape", [([2] * 30, 2000), ([2] * 14, 5000)])
def test_search_beats_random_sampling_of_rows(shape):
    frame = make_frame(shape)
    table = Table(frame.drop(columns="g"), minimise="f")
    means = [
        np.mean([pyela.run(table, name, budget=150, rng=i).objectives[0, 0] for i in range(20)])
        for name in ("gsemo", "random")
    ]
    assert means[0] < means[1]


def test_custom_algorithm_is_not_charged_for_absent_rows():
    table = Table(make_frame("rare bits"), minimise=OBJECTIVES)

    def evaluate_rows(problem, budget, seed):
        assert np.isnan(problem.evaluate(problem.space.sample_solutions(50, seed))).all()
        problem.evaluate(problem.space.decode(problem.listed_codes[:7]))

    assert pyela.run(table, evaluate_rows, budget=10, rng=1).evaluations == 7


@pytest.mark.parametrize("shape", ["huge grid", "dense bits"])
def test_solve_searches_or_enumerates_rows(shape):
    frame = make_frame(shape)
    table = Table(frame, minimise=OBJECTIVES)
    for options in {"budget": 40}, {"budget": len(frame) - 1, "algorithms": "annealing"}:
        result = pyela.solve(table, rng=1, **options)
        assert result.evaluations == len(result.history) == options["budget"]
        assert set(result.history.status) == {"ok"}
        assert_rows_of_frame(result, frame)
    result = pyela.solve(table, budget=len(frame) + 5, rng=1)
    assert result.evaluations == len(frame)
    assert set(map(tuple, result.objectives)) == set(map(tuple, pyela.pareto_set(table).objectives))


def test_compare_scores_runs_against_exact_front_of_rows():
    table = Table(make_frame("huge grid"), minimise=OBJECTIVES)
    options = {"budget": 2000, "checkpoints": [5], "reference": pyela.pareto_set(table), "rng": 1}
    scores = pyela.compare(table, ["gsemo", "ipls"], repeats=2, **options)
    early, final = scores.hv_deviation.to_numpy().reshape(4, 2).T
    assert (early > 0).all()
    assert (final == 0).all()


@pytest.mark.usefixtures("figures")
def test_report_has_note_and_size_of_pareto_set(tmp_path):
    table = Table(make_frame("rare bits"), minimise=OBJECTIVES)
    page = write_portrait(table, tmp_path, rng=1).read_text()
    assert "300 feasible" in page
    assert "Local optima" not in page
    assert f"{len(pyela.pareto_set(table))} solutions" in page


def test_study_runs_on_rows_and_detects_moved_row(tmp_path):
    frame = make_frame("dense bits")
    specification = {
        "instances": {"factory": lambda: Table(frame, minimise=OBJECTIVES)},
        "features": [{"sampling": "enumeration"}],
        "runs": {"algorithms": ["gsemo", "annealing"], "budget": 50, "repeats": 2},
    }
    study = pyela.Study.run(specification, tmp_path, n_jobs=1, progress=False)
    assert study.failures.empty
    assert study.runs.evaluations.max() == 50
    frame[0] = 1 - frame[0]
    with pytest.raises(pyela.InputError, match="data differ"):
        pyela.Study.run(specification, tmp_path, n_jobs=1, progress=False)


def test_estimate_of_deduplicated_run_is_limited_by_row_count():
    frame = make_frame("rare bits")
    specification = {
        "instances": {"factory": lambda: Table(frame, minimise=OBJECTIVES)},
        "runs": {"algorithms": "random", "budget": 5000, "repeats": 2, "deduplicate": True},
    }
    assert pyela.Study.estimate(specification).run_evaluations == 2 * len(frame)
