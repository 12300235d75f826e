"""Constraints of a black box: validation, and results against brute force in every space."""

import itertools

import moocore
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import BitStrings, BlackBox, InputError, Integers, Permutations, Subsets
from pyela.algorithms import ALGORITHM_NAMES

INTEGER_SOLUTIONS = list(itertools.product(range(4), range(6), range(5), range(3)))
SPACES = {
    BitStrings(9): list(itertools.product([0, 1], repeat=9)),
    Integers([4, 6, 5, 3]): INTEGER_SOLUTIONS,
    Integers([4, 6, 5, 3], neighbourhood="step"): INTEGER_SOLUTIONS,
    Subsets(12, 4): list(itertools.combinations(range(12), 4)),
} | {
    Permutations(6, move): list(itertools.permutations(range(6)))
    for move in ("swap", "2-opt", "insertion")
}


def make_random_problem(space, seed, vectorized=False):
    """Return a problem with both kinds of constraint, its table of values, and its calls."""
    rng, calls = np.random.default_rng(seed), []
    # Per solution: two objectives, a further output with the limit 0.6, and a constraint value.
    table = {x: rng.random(4) - [0, 0, 0, 0.5] for x in SPACES[space]}

    def f(x):
        calls.append(tuple(x))
        return table[tuple(x)][:3]

    def g(x):
        return table[tuple(x)][3], -1

    def vectorise_function(function):
        return (lambda rows: [function(x) for x in rows]) if vectorized else function

    problem = BlackBox(
        vectorise_function(f),
        space,
        [True, False],
        vectorized=vectorized,
        constraints=vectorise_function(g),
        output_limits={"load": (None, 0.6)},
    )
    return problem, table, calls


def list_optima(table, solutions):
    feasible = [x for x in set(solutions) if table[x][2] <= 0.6 and table[x][3] <= 0]
    is_optimal = moocore.is_nondominated([table[x][:2] for x in feasible], maximise=[True, False])
    return sorted(itertools.compress(feasible, is_optimal))


def sort_solutions(result):
    return sorted(map(tuple, result.solutions.tolist()))


@pytest.mark.parametrize("algorithm", ALGORITHM_NAMES)
@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_run_returns_feasible_front_and_never_passes_violator(space, algorithm):
    seed = ALGORITHM_NAMES.index(algorithm)
    problem, table, calls = make_random_problem(space, seed, vectorized=seed % 2)
    result = pyela.run(problem, algorithm, budget=300, rng=seed)
    assert len(calls) == result.evaluations == 300
    assert all(table[x][3] <= 0 for x in calls)
    assert sort_solutions(result) == list_optima(table, calls)
    population = pyela.run(problem, algorithm, budget=300, archive=False, rng=seed)
    assert not problem.compute_violations(population.solutions).any()


@pytest.mark.parametrize("budget", [100, 400])
@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_solve_returns_feasible_front_and_enumerates_feasible_solutions(space, budget):
    problem, table, calls = make_random_problem(space, budget)
    result = pyela.solve(problem, budget=budget, rng=1)
    assert all(table[x][3] <= 0 for x in calls)
    assert sort_solutions(result) == list_optima(table, calls if budget == 100 else table)
    assert len(calls) == min(budget, 1 + sum(values[3] <= 0 for values in table.values()))
    frame, history = result.to_frame(), result.history
    assert frame["load"].tolist() == [table[tuple(x)][2] for x in result.solutions]
    assert ((history["status"] == "infeasible") == (history["load"] > 0.6)).all()


@pytest.mark.parametrize("kind", ["constraints", "output_limits"])
def test_solve_finds_tiny_feasible_region(kind):
    # 3 in 10^14 solutions have at most three ones.
    options = {"constraints": lambda x: x.sum() - 3, "output_limits": {"f1": (None, 3)}}
    problem = BlackBox(
        lambda x: (x.sum(), x @ np.arange(60)), BitStrings(60), [True] * 2, **{kind: options[kind]}
    )
    result = pyela.solve(problem, budget=400, rng=1)
    assert (result.evaluations, result.objectives[0, 0]) == (400, 3)
    assert result.objectives[0, 1] > 150


@pytest.mark.parametrize("space", [BitStrings(5), BitStrings(20)], ids=repr)
@pytest.mark.parametrize("kind", ["constraints", "output_limits"])
def test_solve_without_feasible_solution_reports_least_violation(kind, space):
    options = {"constraints": lambda x: 2.5 + x.sum(), "output_limits": {"f1": (None, -2.5)}}
    problem = BlackBox(lambda x: (x.sum(), 0), space, [True] * 2, **{kind: options[kind]})
    with pytest.warns(pyela.EvaluationWarning, match="no feasible solution"):
        result = pyela.solve(problem, budget=150, rng=1)
    assert (len(result), len(result.to_frame()), result.least_violation) == (0, 0, 2.5)
    assert "2.5" in repr(result)


def test_evaluate_gives_nan_for_violator_and_compute_violations_sums():
    problem = BlackBox(
        lambda x: {"value": x["a"], "memory": 10 * x["a"]},
        Integers({"a": range(6)}),
        maximise="value",
        constraints=lambda x: [x["a"] - 3, x["a"] - 4],
        output_limits={"memory": (5, 25)},
    )
    solutions = pd.DataFrame({"a": range(6)})
    np.testing.assert_array_equal(problem.evaluate(solutions)[:, 0], [0, 1, 2, 3, np.nan, np.nan])
    assert problem.compute_violations(solutions).tolist() == [5, 0, 0, 5, 1, 3]
    assert problem.compute_violations({"a": 5}) == 3


@pytest.mark.parametrize(
    ("constraints", "vectorized", "message"),
    [
        (lambda x: x.sum() <= 1, False, "not bools"),
        (lambda x: [0.5, True], False, "not bools"),
        (lambda x: x.sum(axis=1) <= 1, True, "not bools"),
        (lambda x: None, False, "constraints must return numbers"),
        (lambda x: np.nan, False, r"constraints returned nan for the solution \[0, 0, 1\]"),
        (lambda x: x.sum() - 1, True, "2 rows, one per solution"),
        (lambda x: [x[:, 0], x[:, 1]], True, "one per solution"),
    ],
)
def test_invalid_result_of_constraints_raises(constraints, vectorized, message):
    problem = BlackBox(
        lambda x: x, BitStrings(3), [True] * 3, vectorized=vectorized, constraints=constraints
    )
    with pytest.raises(InputError, match=message):
        problem.evaluate([[0, 0, 1], [0, 1, 0]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": [abs]}, "constraints must be one function"),
        ({"output_limits": {"memory": 512}}, "output_limits must give"),
        ({"output_limits": {"memory": (2, 1)}}, "no value of 'memory'"),
        ({"output_limits": {"memory": (np.nan, 1)}}, "no value of 'memory'"),
        ({"output_limits": {"x1": (0, 1)}}, "the name 'x1'"),
    ],
)
def test_invalid_constraint_argument_raises(options, message):
    with pytest.raises(InputError, match=message):
        BlackBox(abs, BitStrings(3), [True], **options)
