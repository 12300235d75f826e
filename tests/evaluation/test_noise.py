"""`solve` on a noisy function."""

import moocore
import numpy as np
import pytest

import pyela


@pytest.mark.parametrize("noisy", [None, True])
def test_solve_reports_mean_and_count_of_noisy_function(make_problem, noisy):
    problem = make_problem(noise=0.5)
    result = pyela.solve(problem, budget=400, noisy=noisy, rng=1)
    assert (len(problem.f.calls), problem.f.repeat_count) == (400, 40)
    assert "noisy" in result.notes[0]
    variables = list(result.variable_names)
    groups = result.history.groupby(variables)
    expected = groups[["f1", "f2"]].mean().assign(count=groups.size())
    expected = expected[moocore.is_nondominated(expected[["f1", "f2"]], maximise=[True, False])]
    actual = result.to_frame().set_index(variables).sort_index()
    assert actual.index.equals(expected.index)
    np.testing.assert_allclose(actual, expected)
    assert np.median(result.counts) > 1


def test_repeated_calls_reduce_optimistic_bias_of_front(make_problem):
    def measure_bias(noisy, seed):
        problem = make_problem(noise=1.0)
        result = pyela.solve(problem, budget=1000, noisy=noisy, algorithms="gsemo", rng=seed)
        return np.mean((result.objectives - problem.f.compute_exact(result.solutions)) * [1, -1])

    with_repeats, without = (np.mean([measure_bias(x, i) for i in range(3)]) for x in (None, False))
    assert with_repeats < 0.7 * without


def test_solve_makes_no_repeated_call_if_noisy_is_false(make_problem):
    problem = make_problem(noise=0.5)
    assert pyela.solve(problem, budget=40, noisy=False, rng=1).counts is None
    assert problem.f.repeat_count == 0


def test_solve_ignores_rounding_errors(make_problem):
    problem = make_problem(noise=1e-15)
    assert pyela.solve(problem, budget=40, rng=1).counts is None
    assert problem.f.repeat_count == 1


def test_solve_measures_enumerated_noisy_space_again(make_problem):
    problem = make_problem(pyela.BitStrings(4), noise=0.1)
    result = pyela.solve(problem, budget=500, rng=1)
    assert (result.evaluations, problem.f.repeat_count) == (16 + 50, 50)
    assert "exact" not in " ".join(result.notes)


def test_noise_check_avoids_constant_penalty(make_problem):
    for seed in range(6):
        problem = make_problem(noise=0.5, after_call=lambda x, y, count: (-1e9, 1e9) if x[0] else y)
        assert pyela.solve(problem, budget=60, rng=seed).counts is not None
