"""Standard errors of walk features, compared with numpy and with repeated walks."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from error_coverage import compute_coverage, get_group, spread

import pyela
from pyela import AdaptiveWalk, RandomWalk
from pyela.study.specification.features_parser import parse_features, serialise_sampling

from .walk_reference import RecordingBlackBox, compute_statistics

LANDSCAPE = pyela.RMNK.generate(rho=-0.3, m=2, n=12, k=3, rng=1)


def compute_jackknife_error(replicates, has_blocks):
    deviations = np.array(replicates) - np.mean(replicates)
    count, square_sum = len(deviations), deviations @ deviations
    correlation = deviations[1:] @ deviations[:-1] / square_sum
    correlation = np.clip(correlation + (1 + 4 * correlation) / count, 0, 0.9) * has_blocks
    return np.sqrt((count - 1) / count * square_sum * (1 + correlation) / (1 - correlation))


@pytest.mark.parametrize("walk_count", [2, 100])
def test_error_of_several_walks_is_standard_error_of_their_mean(walk_count):
    sampling = RandomWalk(9, walks=walk_count, measures="hv", standard_errors=True)
    walks = pyela.walk(LANDSCAPE, sampling, rng=1).groupby("walk")["hv"]
    expected = pd.DataFrame([compute_statistics(each.to_numpy()) for _, each in walks]).sem()
    actual = pyela.features(LANDSCAPE, sampling, rng=1)
    np.testing.assert_allclose(actual[[f"hv_{name}_rws_se" for name in expected.index]], expected)


@pytest.mark.parametrize("walk_count", [7, 230])
def test_error_of_several_walks_includes_variation_of_scale(walk_count):
    problem = pyela.MUBQP.generate(n=20, m=1, rng=1)
    sampling = RandomWalk(3, walks=walk_count, measures="hv", standard_errors=True)
    walk = pyela.sample_walk(problem, sampling, rng=1)
    values, groups = walk.objectives[:, 0], walk.walk_indices % 100

    def scale_mean(sample, reference):
        return (sample.mean() - reference.min()) / np.ptp(reference)

    subsamples = [values[groups != group] for group in np.unique(groups)]
    replicates = [scale_mean(each, values) + scale_mean(values, each) for each in subsamples]
    actual = pyela.features(problem, sampling, rng=1)["hv_avg_rws_se"]
    assert actual == pytest.approx(compute_jackknife_error(replicates, has_blocks=False))


def test_error_of_decomposition_allows_for_points_beyond_ideal_point():
    # With one objective, `in` is `sup` and `fd` is `hvd`, wherever the ideal point is.
    problem = pyela.RMNK.generate(rho=0, m=1, n=17, k=8, rng=1)
    actual = pyela.features(problem, AdaptiveWalk(10, standard_errors=True), rng=1)
    assert actual["in_avg_avg_aws_se"] == pytest.approx(actual["sup_avg_aws_se"])
    assert actual["fd_avg_avg_aws_se"] == pytest.approx(actual["hvd_avg_aws_se"])


def test_error_of_high_autocorrelation_is_near_its_standard_deviation():
    problem = pyela.RMNK.generate(rho=0, m=2, n=40, k=1, rng=1)
    sampling = RandomWalk(150, measures="hv_r1", standard_errors=True)
    table = pd.DataFrame([pyela.features(problem, sampling, rng=seed) for seed in range(100)])
    ratio = np.sqrt((table["hv_r1_rws_se"] ** 2).mean()) / table["hv_r1_rws"].std()
    assert 0.7 < ratio < 1.4


@pytest.mark.parametrize("constraints", [None, lambda x: x.sum() - 6])
def test_error_of_single_walk_matches_block_jackknife(constraints):
    problem = pyela.BlackBox(
        LANDSCAPE.evaluate, LANDSCAPE.space, [True, True], constraints=constraints
    )
    sampling = RandomWalk(
        evaluations=500, neighbours=4, measures=["inc", "f_cor", spread], standard_errors=True
    )
    table = pyela.walk(problem, sampling, rng=1)
    blocks = table["step"] * 20 // len(table)

    def compute_features(points):
        return {"f_cor": points[["f1", "f2"]].corr("spearman").iloc[0, 1]} | {
            f"{name}_{statistic}": value
            for name in ("inc", "spread")
            for statistic, value in (
                compute_statistics(points[name].to_numpy())
                | {"r1": 1 - (points[name].diff() ** 2).mean() / (2 * points[name].var(ddof=0))}
            ).items()
        }

    replicates = pd.DataFrame([compute_features(table.mask(blocks == i)) for i in range(20)])
    expected = replicates.apply(compute_jackknife_error, has_blocks=True).add_suffix("_rws_se")
    np.testing.assert_allclose(pyela.features(problem, sampling, rng=1)[expected.index], expected)


@pytest.mark.parametrize(
    "problem", [LANDSCAPE, pyela.MUBQP.generate(n=12, m=2, rng=1)], ids=["bounds", "no_bounds"]
)
@pytest.mark.parametrize(
    "build_sampling",
    [partial(RandomWalk, 300), partial(RandomWalk, 5, walks=40), partial(AdaptiveWalk, 40)],
    ids=["single", "several", "adaptive"],
)
def test_intervals_cover_mean_of_repeated_walks(problem, build_sampling):
    def change(objectives, neighbour_objectives):
        return neighbour_objectives[0, 0] - objectives[0]

    sampling = build_sampling(neighbours=8, measures=["all", change], standard_errors=True)
    coverage = compute_coverage(problem, sampling, seed_count=50)
    families = dict(pyela.catalogue()[["name", "family"]].to_numpy())
    by_group = coverage.groupby(partial(get_group, families=families)).mean()
    assert len(by_group) >= 8 and (by_group >= 0.8).all(), by_group
    assert 0.9 < coverage.mean() < 0.97


@pytest.mark.parametrize(
    "build_sampling",
    [partial(RandomWalk, 120), partial(RandomWalk, 9, walks=3), partial(AdaptiveWalk, 5)],
)
def test_errors_change_no_feature_and_cost_no_evaluation(build_sampling):
    recorder = RecordingBlackBox(pyela.BitStrings(20), 3)
    actual = pyela.features(recorder.problem, build_sampling(standard_errors=True), rng=1)
    assert actual["evaluations"] == sum(map(len, recorder.batches))
    expected = pyela.features(recorder.problem, build_sampling(), rng=1)
    np.testing.assert_array_equal(actual[expected.index], expected)
    assert list(actual.index[3:]) == [
        name + suffix for name in expected.index[3:] for suffix in ("", "_se")
    ]


@pytest.mark.parametrize("walk_count", [1, 8])
def test_errors_are_independent_of_thread_count(walk_count):
    sampling = RandomWalk(2400 // walk_count, walks=walk_count, standard_errors=True)
    serial, parallel = (pyela.features(LANDSCAPE, sampling, rng=1, n_jobs=jobs) for jobs in (1, 2))
    np.testing.assert_array_equal(serial, parallel)


def test_constant_has_error_zero_and_undefined_feature_has_nan():
    sampling = RandomWalk(100, measures={"constant": lambda x, y: 0.1}, standard_errors=True)
    actual = pyela.features(LANDSCAPE, sampling, rng=1)
    assert actual["constant_avg_rws_se"] == 0 and np.isnan(actual["constant_r1_rws_se"])


@pytest.mark.parametrize(("length", "message"), [(8, "9 points are NaN"), (98, "too small")])
def test_short_single_walk_warns(length, message):
    with pytest.warns(pyela.FeatureWarning, match=message):
        actual = pyela.features(LANDSCAPE, RandomWalk(length, standard_errors=True), rng=1)
    assert np.isnan(actual["hv_avg_rws_se"]) == (length == 8)


def test_single_adaptive_walk_is_rejected():
    with pytest.raises(pyela.InputError, match="at least 2 adaptive walks"):
        AdaptiveWalk(1, standard_errors=True)


@pytest.mark.parametrize("options", [{}, {"standard_errors": False}])
def test_disabled_errors_are_absent_from_label_and_stored_specification(options, tmp_path):
    [(label, sampling)] = parse_features(RandomWalk(5, **options), tmp_path)[0].items()
    assert serialise_sampling(label, sampling) == {
        "label": "random_walk length=5",
        "sampling": "random_walk",
        "length": 5,
        "walks": 1,
    }
