"""The options of walks: budgets, evaluation counts, selection of features and validation."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import AdaptiveWalk, RandomWalk

from .walk_reference import RecordingBlackBox


@pytest.mark.parametrize(
    "space",
    [pyela.BitStrings(20), pyela.Permutations(9), pyela.Integers([3] * 8)],
)
@pytest.mark.parametrize(
    "sampling",
    [
        RandomWalk(),
        RandomWalk(length=7, walks=5),
        RandomWalk(length=7, share=0.01),
        RandomWalk(length=7, neighbours=10**6),
        RandomWalk(length=7, measures=["hv", "fv"]),
        RandomWalk(evaluations=300, walks=2),
        AdaptiveWalk(walks=6),
        AdaptiveWalk(walks=6, share=0.3),
        AdaptiveWalk(walks=6, neighbours=1, measures="length"),
    ],
    ids=repr,
)
def test_features_report_black_box_evaluation_count(space, sampling):
    recorder = RecordingBlackBox(space, 2)
    actual = pyela.features(recorder.problem, sampling, rng=1)
    assert actual["evaluations"] == sum(map(len, recorder.batches))
    if sampling.kind == "random_walk":
        assert actual["evaluations"] == sampling.expected_evaluations(recorder.problem)


@pytest.mark.parametrize("budget", [3, 4, 10, 41, 2000, 99_999])
@pytest.mark.parametrize("options", [{}, {"neighbours": 1}, {"length": 1}, {"measures": "hv"}])
def test_random_walk_never_exceeds_budget(budget, options):
    problem = pyela.RMNK.generate(rho=0, m=2, n=60, k=1, rng=1)
    evaluation_count = pyela.features(problem, RandomWalk(evaluations=budget, **options), rng=1)[
        "evaluations"
    ]
    assert evaluation_count <= budget
    assert "length" in options or evaluation_count > 0.7 * budget


def test_random_walk_path_is_independent_of_neighbour_sampling():
    problem = pyela.RMNK.generate(rho=0, m=2, n=60, k=1, rng=1)
    options = [{}, {"share": 0.1}, {"measures": "hv"}]
    paths = [pyela.walk(problem, RandomWalk(50, **each), rng=1)["hv"] for each in options]
    assert paths[0].equals(paths[1]) and paths[0].equals(paths[2])


def test_measure_subsets_have_expected_sizes_and_match_full_result():
    problem = pyela.RMNK.generate(rho=0, m=2, n=30, k=2, rng=1)

    def compute_subset(random, adaptive):
        samplings = RandomWalk(30, measures=random), AdaptiveWalk(5, measures=adaptive)
        return pyela.features(problem, *samplings, rng=1).iloc[3:]

    all_features = compute_subset(None, None)
    for subset, size in (
        (compute_subset("liefooghe2020", "Liefooghe2020"), 26),
        (compute_subset("cosson2022", "length"), 121),
    ):
        assert len(subset) == size
        np.testing.assert_array_equal(subset, all_features[subset.index])
    for measure in ("inc", "lsupp", "hvd", "spd", "in_r1_p2", "step_rms", "indicator"):
        subset = compute_subset(measure, measure)
        np.testing.assert_array_equal(subset, all_features[subset.index])


def test_all_adds_default_features_to_other_names():
    problem = pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)
    default, added, actual = (
        pyela.features(problem, RandomWalk(5, measures=measures), rng=1)
        for measures in (None, "feasibility", ["feasibility", "ALL"])
    )
    assert len(actual) > len(default)
    pd.testing.assert_series_equal(actual.sort_index(), default.combine_first(added).sort_index())


def test_catalogue_lists_exactly_the_computed_features():
    landscape = pyela.RMNK.generate(rho=0, m=2, n=8, k=2, rng=1)
    problem = pyela.BlackBox(
        landscape.evaluate, landscape.space, landscape.maximise, constraints=lambda x: -1
    )
    enumeration = pyela.Enumeration(measures=["global", "feasibility", "network"])
    samplings = enumeration, RandomWalk(5, walks=2), AdaptiveWalk(2)
    actual = pyela.features(problem, *samplings, rng=1)
    catalogue = pyela.catalogue()
    assert list(catalogue["name"]) == list(actual.index[3:])
    assert catalogue["source"].str.contains("liefooghe2020").sum() == 16 + 26


def test_features_are_independent_of_thread_count_and_batching():
    problems = [pyela.RMNK.generate(rho=0, m=m, n=13, k=3, rng=m) for m in (4, 2, 3, 2, 5, 3)]
    samplings = pyela.Enumeration(), RandomWalk(2000), AdaptiveWalk(300, neighbours=5)
    batch = pyela.features(problems, *samplings, rng=1, n_jobs=2)
    for n_jobs in (1, 3):
        for problem, (_, row) in zip(problems, batch.iterrows(), strict=True):
            single = pyela.features(problem, *samplings, rng=1, n_jobs=n_jobs)
            np.testing.assert_array_equal(single, row[single.index])


@pytest.mark.parametrize(
    ("problem", "sampling"),
    [
        # The scale is known, so the walk is not stored and a block needs the point before it.
        (pyela.RMNK.generate(rho=0, m=2, n=300, k=2, rng=1), RandomWalk(900, measures="link")),
        # Sparse and dense samples of the moves, and a block per point.
        (pyela.MQAP.generate(n=200, m=2, rng=1), RandomWalk(900, neighbours=30, measures="link")),
        (pyela.MQAP.generate(n=50, m=3, rng=1), RandomWalk(20, neighbours=900)),
        (pyela.MUBQP.generate(n=30, m=3, rng=1), RandomWalk(20_000, measures=["hv", "fv"])),
        # Points on both sides of the size of a block.
        (pyela.MQAP.generate(n=128, m=2, rng=1), RandomWalk(9, measures="step")),
        (pyela.MQAP.generate(n=129, m=2, rng=1), RandomWalk(9, measures="step")),
        (pyela.RMNK.generate(rho=0.9, m=2, n=900, k=2, rng=1), AdaptiveWalk(1)),
    ],
)
def test_single_walk_is_independent_of_thread_count(problem, sampling):
    expected = pyela.features(problem, sampling, rng=1, n_jobs=1)
    np.testing.assert_array_equal(pyela.features(problem, sampling, rng=1, n_jobs=3), expected)


def test_samplings_are_comparable_hashable_and_picklable():
    sampling = RandomWalk(length=1e3, share=0.5, measures=["inf"])
    assert pickle.loads(pickle.dumps(sampling)) == RandomWalk(1000, share=0.5, measures="inf")
    assert len({sampling, RandomWalk(1000, share=0.5, measures="inf"), AdaptiveWalk()}) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length": 0}, "length must be between 1 and"),
        ({"length": 10**12}, "length must be between 1 and"),
        ({"length": 2.5}, "length must be an integer"),
        ({"walks": None}, "walks must be an integer"),
        ({"share": 25}, "share must be above 0 and at most 1"),
        ({"share": float("nan")}, "share must be above 0 and at most 1"),
        ({"share": 0.5, "neighbours": 3}, "not both"),
        ({"measures": "ifn"}, "unknown measure 'ifn'.* inf, sup"),
        ({"measures": []}, "measures must be a name"),
        ({"measures": np.array(3)}, "measures must be a name"),
        ({"standard_errors": 1}, "standard_errors must be true or false"),
        ({"measures": "fv_avg_p1"}, "two objectives only"),
        ({"evaluations": 2}, "evaluations must be at least 3"),
        ({"evaluations": 50, "length": 10, "neighbours": 5}, "evaluations must be at least 56"),
    ],
)
def test_random_walk_rejects_invalid_parameter(options, message):
    problem = pyela.RMNK.generate(rho=0, m=3, n=10, k=1, rng=1)
    with pytest.raises(pyela.InputError, match=message):
        pyela.features(problem, RandomWalk(**options))


def test_sampling_base_class_names_its_subclasses():
    with pytest.raises(pyela.InputError, match="use Enumeration, RandomWalk or AdaptiveWalk"):
        pyela.Sampling()


def test_invalid_sampling_is_rejected_before_any_evaluation():
    recorder = RecordingBlackBox(pyela.BitStrings(64), 2)
    for second in (pyela.Enumeration(), RandomWalk(9), "random"):
        with pytest.raises(pyela.InputError):
            pyela.features(recorder.problem, RandomWalk(5), second)
    with pytest.raises(pyela.InputError, match="take fewer points"):
        pyela.walk(recorder.problem, RandomWalk(10**4, walks=10**4))
    assert not recorder.batches


@pytest.mark.parametrize(("n", "max_evaluations"), [(3, 100), (10, 1024), (100, 5000)])
def test_default_budget_depends_on_space_size_and_walk_count(n, max_evaluations):
    problem = pyela.RMNK.generate(rho=0, m=2, n=n, k=1, rng=1)
    evaluation_count = pyela.features(problem, rng=1)["evaluations"]
    assert 0.9 * max_evaluations < evaluation_count <= max_evaluations
    assert RandomWalk(walks=3000).expected_evaluations(problem) == 3000 * evaluation_count
