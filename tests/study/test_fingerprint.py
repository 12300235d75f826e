"""Fingerprints cover constraints and neighbourhoods, and keep the values that studies store."""

import numpy as np
import pytest

import pyela
from pyela.study.design.fingerprint import find_difference, is_noisy, record_fingerprint


def make_box(space=None, scale=1, **options):
    def evaluate(x):
        return scale * float(x[0] + 2 * x[1]), len(x), *[x[0]] * ("output_limits" in options)

    return pyela.BlackBox(evaluate, space or pyela.BitStrings(20), [True, False], **options)


def rotate_by(shift):
    return lambda x: [np.roll(x, shift)]


@pytest.mark.parametrize(
    ("space", "expected_definition", "expected_objectives"),
    [
        (pyela.BitStrings(20), "c0e41264d2b62d67", [0, 2, 2, 1, 2, 0, 1, 0]),
        (pyela.Permutations(9), "4c36d92ee2b374e3", [11, 7, 15, 10, 5, 9, 16, 16]),
        (pyela.Permutations(9, "2-opt"), "258b5f35fe7c1471", [11, 7, 15, 10, 5, 9, 16, 16]),
        (
            pyela.Integers([300, range(3, 90, 2), [0.5, "é", None, (1,)]]),
            "8fb524b760c27f96",
            [386, 22, 188, 266, 227, 393, 250, 230],
        ),
    ],
)
def test_fingerprint_equals_that_of_stored_studies(space, expected_definition, expected_objectives):
    definition, objectives = record_fingerprint(make_box(space))
    assert definition == expected_definition
    assert objectives[0, :, 0].tolist() == expected_objectives


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"constraints": lambda x: -1}),
        ({"constraints": lambda x: x.sum() - 5}, {"constraints": lambda x: x.sum() - 6}),
        ({"constraints": lambda x: x[3] - x[4]}, {"constraints": lambda x: x[3] - x[5]}),
        ({"constraints": lambda x: 1}, {"constraints": lambda x: 2}),
        ({"output_limits": {"size": (0, 5)}}, {"output_limits": {"size": (0, 6)}}),
        ({"space": pyela.Subsets(30, 4)}, {"space": pyela.Subsets(31, 4)}),
        ({"space": pyela.Permutations(6)}, {"space": pyela.Permutations(6, "insertion")}),
        ({"space": pyela.Integers([5, 5])}, {"space": pyela.Integers([5, 5], "step")}),
        ({}, {"space": pyela.BitStrings(20, rotate_by(1))}),
        (
            {"space": pyela.Permutations(6, rotate_by(1))},
            {"space": pyela.Permutations(6, rotate_by(2))},
        ),
    ],
)
def test_changed_definition_is_detected(old, new):
    stored = record_fingerprint(make_box(**old))
    assert find_difference(make_box(**old), stored) is None
    assert "constraints" in find_difference(make_box(**new), stored)


@pytest.mark.parametrize(
    ("space", "constraints"),
    [
        (pyela.BitStrings(60), lambda x: abs(x.sum() - 11)),
        (pyela.Subsets(50, 5), lambda x: x.sum() - 30),
        (pyela.Permutations(12), lambda x: x[:4].sum() - 7),
        (pyela.Integers([100] * 6), lambda x: x.sum() - 60),
    ],
)
def test_probes_are_feasible_where_random_solutions_are_not(space, constraints):
    violations = []

    def make_problem(scale):
        def evaluate(x):
            violations.append(max(0, constraints(x)))
            return scale * (1 + x[0]), x[1]

        return pyela.BlackBox(evaluate, space, [True, True], constraints=constraints)

    assert np.mean([constraints(x) <= 0 for x in space.sample_solutions(500, rng=1)]) < 0.02
    stored = record_fingerprint(make_problem(1))
    assert len(violations) >= 8
    assert find_difference(make_problem(1), stored) is None
    assert "objective 0" in find_difference(make_problem(2), stored)
    assert not any(violations)


def test_problem_without_feasible_solution_is_never_called():
    calls = []
    problem = pyela.BlackBox(calls.append, pyela.BitStrings(9), [True], constraints=lambda x: 1)
    stored = record_fingerprint(problem)
    assert (find_difference(problem, stored), is_noisy(stored), calls) == (None, False, [])


def test_changed_limited_output_is_detected_even_if_it_violates_its_limit():
    def make_problem(size):
        outputs = {"time": 1, "size": size}
        limits = {"size": (None, 0)}
        return pyela.BlackBox(
            lambda x: outputs, pyela.BitStrings(9), minimise="time", output_limits=limits
        )

    difference = find_difference(make_problem(3), record_fingerprint(make_problem(2)))
    assert difference == "'size' of a fixed solution was 2 and is now 3"
