"""`sample_walk`, compared with the calls of a black box and with the built-in features."""

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import AdaptiveWalk, RandomWalk

from .walk_reference import RecordingBlackBox, compute_measures, compute_walk_features


@pytest.mark.parametrize("sampling", [RandomWalk(12, walks=2, share=0.3), AdaptiveWalk(2)])
def test_numpy_on_sampled_walk_reproduces_features(sampling):
    problem = pyela.RMNK.generate(rho=0, m=2, n=14, k=2, rng=1)
    walk = pyela.sample_walk(problem, sampling, rng=2)
    np.testing.assert_array_equal(walk.objectives, problem.evaluate(walk.solutions))
    ideal = np.vstack([walk.objectives, *walk.neighbour_objectives]).max(axis=0)
    points = pd.DataFrame(
        [
            compute_measures(*each, ideal)
            for each in zip(walk.objectives, walk.neighbour_objectives, strict=True)
        ]
    )
    walks = [compute_walk_features(each) for _, each in points.groupby(walk.walk_indices)]
    expected = pd.DataFrame(walks).mean()
    actual = pyela.features(problem, sampling, rng=2)
    assert walk.evaluations == actual["evaluations"] and len(expected) == 120
    actual = actual.rename(lambda name: name[:-4])[expected.index]
    np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-9)


@pytest.mark.filterwarnings("ignore::pyela.landscape.FeatureWarning")
@pytest.mark.parametrize(
    "sampling",
    [RandomWalk(9, walks=2), RandomWalk(evaluations=40, share=0.5), AdaptiveWalk(3, neighbours=4)],
    ids=["entire", "budget", "adaptive"],
)
def test_sampled_walk_lists_the_solutions_that_features_evaluates(make_problem, sampling):
    case = make_problem(3, 0.6)
    evaluation_count = pyela.features(case.problem, sampling, rng=1)["evaluations"]
    expected_indices = list(case.checked)
    walk = pyela.sample_walk(case.problem, sampling, rng=1, neighbour_solutions=True)
    assert walk.evaluations == evaluation_count == len(case.calls) / 2

    objectives = np.where(case.violations[:, None] == 0, case.values * case.signs, np.nan)
    indices, candidates = [], []
    for i, count in enumerate(walk.neighbour_counts):
        point, *neighbours = (
            case.small_space.indices[tuple(x)]
            for x in (walk.solutions[i], *walk.neighbour_solutions[i, :count])
        )
        assert walk.steps[i] == 0 or point in candidates
        assert case.small_space.adjacent[point, neighbours].all()
        indices += [point] * int(walk.steps[i] == 0) + (candidates := neighbours)
        np.testing.assert_array_equal(walk.objectives[i], objectives[point])
        np.testing.assert_array_equal(walk.neighbour_objectives[i, :count], objectives[neighbours])
        assert walk.violations[i] == case.violations[point]
        assert list(walk.neighbour_violations[i, :count]) == list(case.violations[neighbours])
        assert np.isnan(walk.neighbour_objectives[i, count:]).all()
        assert np.isnan(walk.neighbour_violations[i, count:]).all()
        assert (walk.neighbour_solutions[i, count:] == walk.solutions[i]).all()
    assert indices == expected_indices
    table = pyela.walk(case.problem, sampling, rng=1)
    np.testing.assert_array_equal(table[["walk", "step"]].T, [walk.walk_indices, walk.steps])


def test_sampled_walk_has_variable_values_and_no_neighbours_unless_measured():
    space = pyela.Integers({"size": [1, 10, 100], "mode": ["a", "bb"]})
    problem = pyela.BlackBox(lambda x: [x["size"], len(x["mode"])], space, [False, True])
    walk = pyela.sample_walk(problem, RandomWalk(6, measures="hv"), rng=1, neighbour_solutions=True)
    assert walk.objectives.tolist() == [[size, len(mode)] for size, mode in walk.solutions]
    assert walk.neighbour_objectives.shape == walk.neighbour_solutions.shape == (7, 0, 2)
    assert walk.evaluations == len(walk) == 7
    assert repr(walk) == "<7 points of 1 walk, with up to 0 neighbours each>"


@pytest.mark.parametrize(
    ("sampling", "options", "message"),
    [
        (RandomWalk(10**6), {}, "limit of 2\\^28 values"),
        (RandomWalk(10**5), {"neighbour_solutions": True}, "limit of 2\\^28 values"),
        (pyela.Enumeration(), {}, "got an enumeration"),
        (RandomWalk(), {"neighbour_solutions": "no"}, "neighbour_solutions must be true or false"),
    ],
)
def test_invalid_sample_is_rejected_before_any_evaluation(sampling, options, message):
    recorder = RecordingBlackBox(pyela.BitStrings(100), 2)
    with pytest.raises(pyela.InputError, match=message):
        pyela.sample_walk(recorder.problem, sampling, **options)
    assert not recorder.batches
