"""Global features and `pareto_set`, compared with published fronts and brute force."""

import lzma

import moocore
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist

import pyela


def test_enumeration_matches_reference_table(shared_data_directory):
    expected = pd.read_csv(shared_data_directory / "expected/global.csv", index_col=0)
    for name, values in expected.items():
        problem = pyela.load(next(shared_data_directory.glob(f"*/{name}")))
        actual = pyela.features(problem, pyela.Enumeration())
        assert list(actual.index[3:]) == list(values.index)
        assert actual["evaluations"] == 2**problem.n
        for feature, value in values.items():
            tolerance = 1e-4 if feature == "front_ent" else 1e-8
            assert actual[feature] == pytest.approx(value, abs=tolerance, nan_ok=True), feature


def assert_same_points(actual, published):
    assert actual.shape == published.shape
    assert moocore.epsilon_additive(actual, ref=published, maximise=True) < 1e-6
    assert moocore.epsilon_additive(published, ref=actual, maximise=True) < 1e-6


@pytest.mark.parametrize(("m", "k", "size"), [(2, 1, 11), (2, 4, 16), (3, 1, 86), (3, 4, 71)])
def test_pareto_set_matches_published_fronts(shared_data_directory, m, k, size):
    problem = pyela.load(shared_data_directory / f"rmnk/rmnk_0.0_{m}_16_{k}_0.dat")
    optima = pyela.pareto_set(problem)
    assert len(optima) == size
    assert_same_points(
        optima.objectives, np.loadtxt(shared_data_directory / f"rmnk/rmnk_0.0_{m}_16_{k}_0_ref.txt")
    )
    np.testing.assert_array_equal(problem.evaluate(optima.solutions), optima.objectives)


@pytest.mark.parametrize(
    ("name", "front_size"), [("3D_20_1_-0.450000", 159), ("4D_20_1_-0.300000", 1418)]
)
def test_knapsack_enumeration_matches_published_front(shared_data_directory, name, front_size):
    lines = (shared_data_directory / f"mobkp/negative_{name}.in").read_text().splitlines()
    item_count = int(lines[0].split()[0])
    items = np.loadtxt(lines[2 : 2 + item_count])
    expected = np.unique(np.loadtxt(lines[3 + item_count :]), axis=0)
    assert len(expected) == front_size
    problem = pyela.Knapsack(items[:, 1:].T, weights=items[:, 0], capacities=int(lines[1]))
    np.testing.assert_array_equal(np.unique(pyela.pareto_set(problem).objectives, axis=0), expected)


def test_knapsack_enumeration_with_repeated_objectives_matches_moocore():
    # The repair maps many bit strings to one objective vector.
    problem = pyela.Knapsack.generate(n=18, m=3, rng=1)
    values = problem.evaluate(np.arange(2**18)[:, None] >> np.arange(18) & 1)
    distinct, indices = np.unique(values, axis=0, return_inverse=True)
    ranks = moocore.pareto_rank(distinct, maximise=True)
    actual = pyela.features(problem, pyela.Enumeration(measures=["po", "fronts"]))
    assert actual["po"] * 2**18 == (ranks[indices] == 0).sum() == 1058
    assert actual["fronts"] * 2**18 == ranks.max() + 1 == 219
    optima = pyela.pareto_set(problem)
    assert len(optima) == 49
    np.testing.assert_array_equal(np.unique(optima.objectives, axis=0), distinct[ranks == 0])


def test_enumeration_of_ten_objectives_omits_only_hypervolume(shared_data_directory):
    problem = pyela.load(shared_data_directory / "rmnk/rmnk_0.0_10_16_1_0.dat")
    with lzma.open(shared_data_directory / "rmnk/rmnk_0.0_10_16_1_0_ref.txt.xz") as file:
        published = np.loadtxt(file)
    front = pyela.pareto_set(problem).objectives
    assert len(front) == 33667
    np.testing.assert_allclose(np.sort(front, axis=0), np.sort(published, axis=0), atol=1e-6)
    with pytest.warns(pyela.landscape.FeatureWarning, match="hv is missing: .* 33667 points in 10"):
        actual = pyela.features(problem, pyela.Enumeration(measures=["hv", "po", "plo"]))
    assert list(actual.index[actual.isna()]) == ["hv"]
    assert actual["po"] == 33667 / 2**16
    assert "hv is missing" in actual.attrs["notes"][0]


def compute_features_by_brute_force(small_space, values, violations):
    """Return the Pareto set's indices and the features except `supp`. `values` are maximised."""
    solutions, adjacent, is_feasible = small_space.solutions, small_space.adjacent, violations == 0
    distance_unit = 1
    if isinstance(small_space.space, pyela.Subsets):
        solutions, distance_unit = np.eye(solutions.max() + 1)[solutions].sum(axis=1), 2
    worst, span = values[is_feasible].min(axis=0), np.ptp(values[is_feasible], axis=0)
    scaled = np.where(span > 0, (values - worst) / np.where(span > 0, span, 1), 1)
    # Every objective of an infeasible solution is below all feasible values, by its violation.
    values = np.where(is_feasible[:, None], values, worst - violations[:, None])
    better = values[None] > values[:, None]
    dominated_by = better.any(axis=2) & (values[None] >= values[:, None]).all(axis=2)
    ranks = moocore.pareto_rank(-values[is_feasible])
    optimal = np.flatnonzero(~dominated_by.any(axis=1))
    count, labels = connected_components(adjacent[np.ix_(optimal, optimal)], connection="weak")
    components = [optimal[labels == label] for label in range(count)]

    def compute_volume(rows):
        return moocore.hypervolume(scaled[rows], ref=np.zeros(values.shape[1]), maximise=True)

    def compute_distances(rows):
        distances = pdist(solutions[rows], "hamming") * solutions.shape[1] / distance_unit
        return distances.round() if len(rows) > 1 else [0]

    def compute_entropy(column):
        return stats.entropy(np.unique(column, return_counts=True)[1], base=2)

    largest = max(components, key=lambda rows: (len(rows), round(compute_volume(rows), 12)))
    distances = compute_distances(optimal), pdist(scaled[optimal], "cityblock")
    varies = len(optimal) > 2 and all(np.ptp(each) > 1e-9 for each in distances)
    return optimal, {
        "po": len(optimal) / len(values),
        "hv": compute_volume(optimal),
        "podist_avg": np.mean(distances[0]),
        "podist_max": np.max(distances[0]),
        "po_ent": np.mean([compute_entropy(column) for column in solutions[optimal].T]),
        "fdc": np.corrcoef(distances)[0, 1] if varies else np.nan,
        "cc": count / len(optimal),
        "sing": sum(len(rows) == 1 for rows in components) / len(optimal),
        "lcc": len(largest) / len(optimal),
        "lcc_dist": np.mean(compute_distances(largest)),
        "lcc_hv": compute_volume(largest) / compute_volume(optimal) if count > 1 else 1,
        "fronts": len(set(ranks)) / len(values),
        "front_ent": compute_entropy(ranks),
        "plo": np.mean(~(dominated_by & adjacent).any(axis=1)),
        "slo_avg": np.mean(~(better & adjacent[..., None]).any(axis=1)),
    }


@pytest.mark.parametrize(
    ("m", "levels", "feasible_fraction"),
    [(2, 5, 1), (3, 1000, 1), (4, 4, 1), (6, 1000, 1), (2, 5, 0.6), (3, 1000, 0.5), (3, 6, 0.1)],
)
def test_enumeration_matches_brute_force(make_problem, m, levels, feasible_fraction):
    case = make_problem(m, feasible_fraction, levels)
    problem = case.unconstrained if feasible_fraction == 1 else case.problem
    optimal, expected = compute_features_by_brute_force(
        case.small_space, case.values, case.violations
    )
    actual = pyela.features(problem, pyela.Enumeration())
    assert sorted(case.calls) == list(np.flatnonzero(~case.is_rejected))
    expected["evaluations"] = len(case.calls)
    assert ("feasible" in actual) == problem.is_constrained
    if problem.is_constrained:
        expected["feasible"] = np.mean(case.violations == 0)
        front = case.values[optimal]
        # A point is supported unless a convex combination of the front is better in all objectives.
        margins = [
            optimize.linprog(
                [-1, *np.zeros(len(front))],
                A_ub=np.column_stack([np.ones(m), -front.T]),
                b_ub=-point,
                A_eq=[[0, *np.ones(len(front))]],
                b_eq=[1],
            ).fun
            for point in front
        ]
        expected["supp"] = np.mean(np.abs(margins) < 1e-9)
    for feature, value in expected.items():
        assert actual[feature] == pytest.approx(value, abs=1e-9, nan_ok=True), feature

    optima = pyela.pareto_set(problem)
    indices = [case.small_space.indices[tuple(x)] for x in optima.solutions]
    assert sorted(indices) == list(optimal) and optima.least_violation == 0
    np.testing.assert_array_equal(optima.objectives, case.values[indices] * case.signs)


def test_enumeration_without_feasible_solution_is_empty(make_problem):
    case = make_problem(2, 0)
    optima = pyela.pareto_set(case.problem)
    assert optima.solutions.shape == (0, case.problem.n) and optima.objectives.shape == (0, 2)
    assert optima.least_violation == 1
    with pytest.warns(pyela.landscape.FeatureWarning, match="no solution is feasible .* is 1"):
        actual = pyela.features(case.problem, pyela.Enumeration())
    assert actual.iloc[3:].dropna().to_dict() == {"feasible": 0}
    # The caller must not take a missing front as a reason to enumerate again.
    measurement = pyela.landscape.measure_landscape(case.problem, [pyela.Enumeration()], 1)
    assert measurement.front.shape == (0, 2)


def test_enumeration_of_one_measure_matches_full_result():
    problem = pyela.RMNK.generate(rho=-0.3, m=3, n=11, k=3, rng=5)
    all_features = pyela.features(problem, pyela.Enumeration())
    for name in all_features.index[3:]:
        assert pyela.features(problem, pyela.Enumeration(measures=name))[name] == all_features[name]


def test_enumeration_of_one_objective_finds_one_optimum():
    actual = pyela.features(pyela.RMNK.generate(rho=0, m=1, n=8, k=0, rng=1), pyela.Enumeration())
    assert actual["po"] == actual["plo"] == actual["slo_avg"] == 1 / 256
    assert actual["supp"] == actual["lcc_hv"] == 1


@pytest.mark.parametrize(("n", "m"), [(27, 2), (100, 2), (5000, 2), (24, 20)])
def test_enumeration_rejects_too_large_space(n, m):
    problem = pyela.RMNK.generate(rho=0, m=m, n=n, k=0, rng=1)
    for call in (pyela.pareto_set, lambda each: pyela.features(each, pyela.Enumeration())):
        with pytest.raises(pyela.InputError, match=f"cannot enumerate .* length {n} .* walks"):
            call(problem)
