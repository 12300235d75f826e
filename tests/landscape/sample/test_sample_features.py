"""`compute_sample_features`: its definitions and its sources."""

import itertools
import pickle
from unittest import mock

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

import pyela
from pyela.landscape.sample import correlations
from pyela.landscape.sample.analysis import analyse_sample
from pyela.landscape.sample.distances import compute_distances
from pyela.landscape.sample.sources import read_sample

pytestmark = pytest.mark.filterwarnings("ignore::pyela.EvaluationWarning")


def solve_randomly(problem, budget, **options):
    return pyela.solve(problem, budget=budget, algorithms="random", rng=1, **options)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_compute_sample_features_matches_pyxla(monkeypatch):
    with mpl.rc_context():  # Importing pyxla changes the style.
        import pyxla

    # Each function also draws figures, which take most of its time.
    monkeypatch.setattr(pyxla, "sns", mock.MagicMock(scatterplot=lambda ax, **_: ax))
    monkeypatch.setattr(pyxla, "util", mock.Mock(wraps=pyxla.util, equalize_axes_=mock.Mock()))
    problem = pyela.RMNK.generate(rho=-0.3, m=2, n=9, k=1, rng=1)
    bits = np.unique(problem.space.sample_solutions(30, rng=1), axis=0)
    variables = pd.DataFrame(bits).add_prefix("x")
    objectives = pd.DataFrame(problem.evaluate(bits), columns=["a", "b"])
    frame = pd.concat([variables, objectives], axis=1)
    features = pyela.compute_sample_features(frame, minimise="a", maximise="b")

    # pyxla takes the neighbours as an input. Of equally near rows, the first in this order counts.
    order = read_sample(frame, "b", "a").shuffled_rows
    distances = cdist(bits, bits[order], "cityblock")
    neighbours = order[np.where(distances > 0, distances, np.inf).argmin(axis=1)]
    sample = {"X": variables, "F": objectives * [1, -1]}  # It minimises.
    pyxla.load_data(sample)
    sample["D"] = pyxla.util.compute_D(sample, metric="cityblock")
    sample["N"] = pd.DataFrame({"id1": range(len(bits)), "id2": neighbours})
    actual = {}
    # `rdc` is defined as `fdc` of the ranks, and raises on a sample without constraints.
    rank_sample = {"F": pd.DataFrame({"rank": sample["R"]["paretoF"]})}
    pyxla.load_data(rank_sample)
    rank_sample["D"] = sample["D"]
    calls = [(name, sample) for name in ("distr_Par", "corr", "fdc", "pdc", "nfc", "nrc")]
    for name, argument in [*calls, ("fdc", rank_sample)]:
        values, figure = getattr(pyxla, name)(argument)
        pyxla.plt.close(figure)
        actual |= values
    first_rank = sample["R"]["paretoF"].min()
    expected = {
        "nondominated_fraction": (sample["R"]["paretoF"] == first_rank).mean(),
        "front_count": actual["paretoF_max"] - first_rank + 1,
        "rank_mean": actual["paretoF_mean"] - first_rank,
        "rank_sd": actual["paretoF_sd"],
        "objective_correlation[a, b]": actual["a_b"],
        "best_distance_correlation[a]": actual["fdc_a"],
        "best_distance_correlation[b]": actual["fdc_b"],
        "pair_distance_correlation[a]": actual["pdc_a"],
        "pair_distance_correlation[b]": actual["pdc_b"],
        "pair_distance_rank_correlation": actual["pdc_paretoF-rank"],
        "neighbour_correlation[a]": actual["nfc_all_X_for_a"],
        "neighbour_correlation[b]": actual["nfc_all_X_for_b"],
        "best_distance_rank_correlation": actual["fdc_rank"],
    }
    assert features[list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)
    expected_correlation = float(actual["NRC_for_paretoF_ranks"])
    assert features["neighbour_rank_correlation"] == pytest.approx(expected_correlation, abs=1e-4)


def list_edges(tour):
    return {frozenset(edge) for edge in zip(tour, np.roll(tour, 1), strict=True)}


@pytest.mark.parametrize(
    ("space", "distance"),
    [
        (pyela.BitStrings(9), lambda x, y: (x != y).sum()),
        (pyela.Integers([8, list("abc"), 1]), lambda x, y: abs(x[0] - y[0]) / 7 + (x[1] != y[1])),
        (pyela.Subsets(9, 4), lambda x, y: len(set(x) - set(y))),
        (pyela.Permutations(7), lambda x, y: (x != y).sum()),
        (pyela.Permutations(7, "2-opt"), lambda x, y: len(list_edges(x) - list_edges(y))),
        (pyela.Permutations(7, "insertion"), lambda x, y: abs(x.argsort() - y.argsort()).sum() / 6),
    ],
    ids=["bits", "mixed", "subsets", "swap", "2-opt", "insertion"],
)
def test_compute_distances_matches_brute_force(space, distance):
    codes = space.encode(space.sample_solutions(12, rng=1))
    expected = [[distance(x, y) for y in codes] for x in codes[:5]]
    np.testing.assert_allclose(compute_distances(space, codes[:5], codes), expected, atol=1e-4)


def test_distance_statistics_of_subsample_use_all_rows_as_neighbours(monkeypatch):
    monkeypatch.setattr(correlations, "MAX_QUERY_ROWS", 100)
    monkeypatch.setattr(correlations, "_MAX_BLOCK_DISTANCES", 256 * 7)
    bits = np.array(list(itertools.product([0, 1], repeat=8)))
    sample = read_sample(pd.DataFrame(bits).assign(ones=bits.sum(axis=1)), maximise="ones")
    statistics = analyse_sample(sample).distances
    assert statistics.neighbour_distance == 1
    assert statistics.best_distance_correlations == pytest.approx([1, 1])
    # A flip of one of n bits gives a correlation of 1 - 2 / n.
    assert statistics.neighbour_correlations[0] == pytest.approx(0.75, abs=0.12)


def test_compute_sample_features_averages_repeats_and_counts_failures():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(0, 3, (25, 2)), columns=["a", "b"])
    frame[["f", "g", "h"]] = rng.normal(size=(25, 3))
    frame.loc[(frame["a"] == 2) | (frame.index == 3), "g"] = np.nan
    means = frame.dropna().groupby(["a", "b"]).mean() * [1, -1, 1]
    solution_count = len(frame.groupby(["a", "b"]))
    columns = {"maximise": ["f", "h"], "minimise": "g"}
    features = pyela.compute_sample_features(frame, **columns)
    assert features["solution_count"] == len(means) < solution_count
    assert features["failed_fraction"] == pytest.approx(1 - len(means) / solution_count)
    expected = spearmanr(means).statistic[np.triu_indices(3, 1)]
    assert features.filter(like="objective_correlation[").tolist() == pytest.approx(expected)
    assert features["objective_correlation"] == pytest.approx(expected.mean())
    pd.testing.assert_series_equal(
        pyela.compute_sample_features(pyela.Table(frame, **columns)), features
    )


def test_compute_sample_features_ignores_order_units_and_directions():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(0, 4, (40, 4))).drop_duplicates()
    frame["f"] = frame[0] * frame[1] + rng.random(len(frame))
    expected = pyela.compute_sample_features(frame, maximise="f")
    shuffled = frame.sample(frac=1, random_state=1)
    pd.testing.assert_series_equal(
        pyela.compute_sample_features(shuffled, maximise="f"), expected, check_exact=True
    )
    for factor in (2.0**1000, 2.0**-1000):
        scaled = pyela.compute_sample_features(frame.assign(f=frame["f"] * factor), maximise="f")
        pd.testing.assert_series_equal(scaled, expected)
    negated = pyela.compute_sample_features(frame.assign(f=-frame["f"]), minimise="f")
    pd.testing.assert_series_equal(negated, expected, atol=0.05)


@pytest.mark.parametrize(
    "space",
    [
        pyela.BitStrings(7),
        pyela.Integers([range(0, 40, 10), [1.5, 2.5, 9.0], 6]),
        pyela.Permutations(5),
        pyela.Subsets(9, 3),
    ],
    ids=repr,
)
def test_compute_sample_features_is_equal_for_result_and_its_log(space, tmp_path):
    calls = []

    def evaluate(x):
        calls.append(x)
        if len(calls) % 10 == 0:
            raise RuntimeError("no licence")
        return {"cost": float(x @ np.arange(1, space.n + 1)), "load": len(calls) % 7}

    problem = pyela.BlackBox(evaluate, space, minimise="cost", output_limits={"load": (None, 5)})
    log = tmp_path / "log.csv"
    result = solve_randomly(problem, 30, log=log, on_error="skip", noisy=False)
    features = pyela.compute_sample_features(result)
    assert len(calls) == 30
    frequencies = result.history["status"].value_counts(normalize=True)
    assert features["feasible_fraction"] == pytest.approx(frequencies["ok"])
    assert features["failed_fraction"] == pytest.approx(0.1)
    assert features.filter(like="importance[").notna().all()
    pd.testing.assert_series_equal(pyela.compute_sample_features(log, minimise="cost"), features)
    restored = pickle.loads(pickle.dumps(result))
    pd.testing.assert_series_equal(pyela.compute_sample_features(restored), features)


@pytest.mark.parametrize("row_count", [1, 2, 5])
def test_compute_sample_features_gives_nan_for_few_rows(row_count):
    frame = pd.DataFrame({"a": [1, 2, 3, 1, 2], "b": list("pqpqp"), "f": range(5), "g": 1.0})
    features = pyela.compute_sample_features(frame[:row_count], minimise=["f", "g"])
    assert features["solution_count"] == row_count == features["front_count"]
    assert features["nondominated_fraction"] == pytest.approx(1 / row_count)
    assert features[["objective_correlation", "additive_r2", "importance[f, a]"]].isna().all()
    assert np.isnan(features["pair_distance_correlation[g]"])
    assert np.isnan(features["pair_distance_correlation"]) == (row_count < 3)


def test_compute_sample_features_without_feasible_row():
    problem = pyela.BlackBox(
        lambda x: {"f": 1.0, "load": 2.0},
        pyela.Permutations(6),
        minimise="f",
        output_limits={"load": (None, 1)},
    )
    features = pyela.compute_sample_features(solve_randomly(problem, 12)).dropna()
    assert features.to_dict() == dict.fromkeys(
        ["solution_count", "feasible_fraction", "failed_fraction", "front_count"], 0
    )


def test_compute_sample_features_rejects_invalid_source():
    problem = pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)
    with pytest.raises(pyela.InputError, match=r"source must be a Table.*got RMNK"):
        pyela.compute_sample_features(problem)
    with pytest.raises(pyela.InputError, match="has no history"):
        pyela.compute_sample_features(pyela.pareto_set(problem))
    with pytest.raises(pyela.InputError, match="are for a path or a DataFrame"):
        pyela.compute_sample_features(solve_randomly(problem, 5), minimise="f1")
