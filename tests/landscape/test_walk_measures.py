"""The measures along walks and their statistics, compared with the definitions in numpy."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyela
from pyela import AdaptiveWalk, RandomWalk

from .walk_reference import RecordingBlackBox, compute_measures, compute_walk_features


@pytest.mark.parametrize(
    "name", ["rmnk_0_2_10_1_0.dat", "made_-0.2_5_10_3.dat", "made_-0.6_2_10_3.dat"]
)
def test_features_of_long_walks_converge_to_exact_limits(shared_data_directory, name):
    table = pd.read_csv(shared_data_directory / "expected/walk_limits.csv", index_col=0)
    limits = table[name].dropna()
    problem = pyela.load(next(shared_data_directory.glob(f"*/{name}")))
    actual = pyela.features(problem, RandomWalk(200_000), AdaptiveWalk(50_000), rng=0)
    short_walks = RandomWalk(10_000), AdaptiveWalk(2_500)
    standard_deviations = pd.DataFrame(
        [pyela.features(problem, *short_walks, rng=seed) for seed in range(1, 21)]
    ).std()
    errors = ((actual - limits).abs() / (standard_deviations / np.sqrt(20) + 1e-6))[limits.index]
    assert (errors < 5).all(), errors[~(errors < 5)]


@pytest.mark.parametrize(
    ("space", "m", "sampling"),
    [
        (pyela.BitStrings(300), 2, RandomWalk(length=4)),
        (pyela.BitStrings(21), 3, RandomWalk(length=8, share=0.5)),
        (pyela.Permutations(7), 2, AdaptiveWalk(walks=1)),
        (pyela.Permutations(90, "2-opt"), 4, RandomWalk(length=6, neighbours=5)),
        (pyela.Integers([4, 2, 5, 3, 6]), 2, AdaptiveWalk(walks=1, neighbours=9)),
    ],
)
def test_walk_measures_match_definitions(space, m, sampling):
    recorder = RecordingBlackBox(space, m)
    table = pyela.walk(recorder.problem, sampling, rng=3)
    path = table[[f"f{j + 1}" for j in range(m)]].to_numpy() * recorder.signs
    start, *neighbour_values = [
        recorder.compute_objectives(batch) * recorder.signs for batch in recorder.batches
    ]
    assert len(neighbour_values) == len(table) and (start == path[0]).all()
    assert all(len(np.unique(batch, axis=0)) == len(batch) for batch in recorder.batches)
    assert all((neighbour_values[t] == path[t + 1]).all(axis=1).any() for t in range(len(path) - 1))

    sample = np.vstack([start, *neighbour_values])
    path, neighbour_values = (
        (each - sample.min(axis=0)) / np.ptp(sample, axis=0) for each in (path, neighbour_values)
    )
    expected = pd.DataFrame(map(compute_measures, path, neighbour_values, itertools.repeat(1)))
    np.testing.assert_allclose(table[expected.columns], expected, atol=1e-12)

    actual = pyela.features(recorder.problem, sampling, rng=3)
    suffix = "rws" if sampling.kind == "random_walk" else "aws"
    d = (neighbour_values - path[:, None]).reshape(-1, m)
    cosines = d.T @ d / np.outer(*[np.linalg.norm(d, axis=0)] * 2)
    size = recorder.problem.space.neighbourhood_size
    assert actual[f"step_cor_{suffix}"] == pytest.approx(cosines[np.triu_indices(m, 1)].mean())
    assert actual[f"step_rms_{suffix}"] == pytest.approx(np.sqrt((d**2).mean()) * size)


@pytest.mark.parametrize(
    ("sampling", "suffix"), [(RandomWalk(length=700, walks=2), "_rws"), (AdaptiveWalk(7), "_aws")]
)
def test_features_match_statistics_of_walk_table(sampling, suffix):
    problem = pyela.RMNK.generate(rho=-0.5, m=2, n=24, k=3, rng=2)
    actual = pyela.features(problem, sampling, rng=4)
    walks = [points for _, points in pyela.walk(problem, sampling, rng=4).groupby("walk")]
    expected = pd.DataFrame(map(compute_walk_features, walks)).mean().add_suffix(suffix)
    assert len(expected) == 120
    np.testing.assert_allclose(actual[expected.index], expected, rtol=1e-7, atol=1e-9)
    if suffix == "_aws":
        assert actual["length_aws"] == pytest.approx(np.mean([len(each) - 1 for each in walks]))


def test_f_cor_is_mean_spearman_correlation_with_ties():
    problem = RecordingBlackBox(pyela.BitStrings(12), 4).problem
    sampling = RandomWalk(length=200, measures="f_cor")
    matrix = stats.spearmanr(pyela.walk(problem, sampling, rng=1).filter(regex=r"f\d")).statistic
    matrix *= np.outer(*[np.where(problem.maximise, 1, -1)] * 2)
    actual = pyela.features(problem, sampling, rng=1)
    assert actual["f_cor_rws"] == pytest.approx(matrix[np.triu_indices(4, 1)].mean())


def test_adaptive_walk_ends_at_local_optimum():
    problem = pyela.RMNK.generate(rho=0.3, m=3, n=40, k=2, rng=1)
    for _, points in pyela.walk(problem, AdaptiveWalk(walks=10), rng=1).groupby("walk"):
        assert (points[["f1", "f2", "f3"]].diff().dropna() >= 0).all(axis=None)
        assert (points["sup"].iloc[:-1] > 0).all() and points["sup"].iloc[-1] == 0


@pytest.mark.parametrize("m", [1, 3, 20, 30])
def test_decomposition_omits_quadratic_fit_unless_two_objectives(m):
    problem = pyela.RMNK.generate(rho=0, m=m, n=12, k=2, rng=1)
    actual = pyela.features(problem, RandomWalk(30, measures="decomposition"), rng=1).iloc[3:]
    assert len(actual) == 40
    assert 0 < actual["in_avg_avg_rws"] < 1 and 0 <= actual["spd_avg_avg_rws"] <= 19 / 20


def test_nhv_is_estimated_with_warning_for_many_objectives():
    problem = pyela.RMNK.generate(rho=0, m=10, n=200, k=2, rng=1)
    with pytest.warns(pyela.landscape.FeatureWarning, match="nhv is estimated"):
        actual = pyela.features(problem, RandomWalk(length=5), rng=1)
    assert actual["hv_avg_rws"] < actual["nhv_avg_rws"] < 2 * actual["hv_avg_rws"]
