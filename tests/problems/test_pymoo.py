"""pymoo problems: inference of their space, evaluation, and constraint wrappers."""

import numpy as np
import pytest
from pymoo.constraints.as_obj import ConstraintsAsObjective
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.core.variable import Binary, Choice, Integer, Real
from pymoo.problems import get_problem
from pymoo.problems.single.flowshop_scheduling import create_random_flowshop_problem
from pymoo.problems.single.knapsack import create_random_knapsack_problem
from pymoo.problems.single.traveling_salesman import create_random_tsp_problem

import pyela
from pyela import BitStrings, InputError, Integers, Permutations
from pyela.problems import to_problem


class BinaryProblem(Problem):
    def _evaluate(self, x, out):
        out["F"] = np.column_stack([x.sum(axis=1), (~x[:, :2]).sum(axis=1)])


class IntegerProblem(ElementwiseProblem):
    def _evaluate(self, x, out):
        out["F"] = [x[0] - x[-1], x[-1]]


class MixedProblem(ElementwiseProblem):
    def _evaluate(self, x, out):
        out["F"] = [len(x["name"]) * x["size"], -x["size"] - x["on"]]


def compute_front(problem):
    return sorted(set(map(tuple, pyela.pareto_set(problem).objectives.tolist())))


def test_from_pymoo_passes_booleans_and_minimises():
    problem = BinaryProblem(n_var=5, n_obj=2, vtype=bool)
    assert compute_front(problem) == [(0, 2), (1, 1), (2, 0)]
    assert pyela.features(problem, pyela.RandomWalk(4), rng=1)["evaluations"] == 26
    assert len(pyela.run(problem, "gsemo", budget=300, rng=1)) == 3


def test_from_pymoo_keeps_integer_bounds():
    problem = IntegerProblem(
        n_var=3, n_obj=2, xl=np.array([-2, 0, 1]), xu=np.array([0, 1, 3]), vtype=int
    )
    assert to_problem(problem).space == Integers([range(-2, 1), 2, range(1, 4)])
    assert compute_front(problem) == [(-5, 3), (-4, 2), (-3, 1)]
    assert to_problem(IntegerProblem(n_var=3, n_obj=2, xl=0, xu=1, vtype=int)).space == BitStrings(
        3
    )


def test_from_pymoo_passes_named_variables_as_dicts():
    variables = {
        "name": Choice(options=["ab", "c"]),
        "size": Integer(bounds=(1, 2)),
        "on": Binary(),
    }
    problem = MixedProblem(vars=variables, n_obj=2)
    assert sorted(pyela.pareto_set(problem).solutions.tolist()) == [["c", 1, True], ["c", 2, True]]


@pytest.mark.parametrize(
    "problem", [create_random_tsp_problem(6), create_random_flowshop_problem(3, 6)]
)
def test_from_pymoo_recognises_permutation_problems(problem):
    order = np.array([3, 1, 4, 0, 5, 2])
    assert to_problem(problem).space == Permutations(6)
    assert to_problem(problem).evaluate(order) == problem.evaluate(order)


def test_from_pymoo_requires_space_for_possible_permutation():
    problem = IntegerProblem(n_var=4, n_obj=2, xl=0, xu=3, vtype=int)
    with pytest.raises(
        InputError, match=r"pyela.Permutations\(4\) or pyela.Integers\(\[4\] \* 4\)"
    ):
        to_problem(problem)
    assert compute_front(pyela.from_pymoo(problem, Permutations(4))) == [
        (-3, 3),
        (-2, 2),
        (-1, 1),
        (1, 0),
    ]


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (get_problem("zdt1"), "real variables are not supported"),
        (IntegerProblem(n_var=3, n_obj=2, vtype=int), "does not declare xl and xu"),
        (MixedProblem(vars={"rate": Real(bounds=(0, 1))}, n_obj=2), "variable 'rate' is Real"),
    ],
)
def test_from_pymoo_rejects_unsupported_problem(problem, message):
    with pytest.raises(InputError, match=message):
        pyela.features(problem, pyela.RandomWalk(3))


def test_from_pymoo_accepts_zdt5():
    problem = get_problem("zdt5")
    result = pyela.run(problem, "nsga2", budget=300, rng=1)
    assert to_problem(problem).space == BitStrings(80)
    assert (problem.evaluate(result.solutions) == result.objectives).all()


class ConstrainedProblem(ElementwiseProblem):
    """Has at most one 1 and, with `equality`, a leading 0."""

    def __init__(self, m, equality):
        super().__init__(n_var=3, n_obj=m, n_ieq_constr=1, n_eq_constr=equality, vtype=bool)
        self.call_count = 0

    def _evaluate(self, x, out):
        self.call_count += 1
        out["F"] = [x @ [4, 2, 1], -x.sum()][: self.n_obj]
        out["G"] = [x.sum() - 1]
        if self.n_eq_constr:
            out["H"] = [int(x[0])]


@pytest.mark.parametrize("m", [1, 2])
@pytest.mark.parametrize("equality", [0, 1])
def test_from_pymoo_applies_constraint_wrappers(m, equality):
    x = np.array(list(np.ndindex(2, 2, 2)))
    objectives = np.column_stack([x @ [4, 2, 1], -x.sum(axis=1)])[:, :m]
    # pymoo subtracts a tolerance of 1e-4 from the violation of an equality.
    violations = np.maximum(x.sum(axis=1) - 1, 0) + equality * x[:, 0] * (1 - 1e-4)
    problem = ConstrainedProblem(m, equality)
    penalised = to_problem(ConstraintsAsPenalty(problem, penalty=10))
    np.testing.assert_allclose(penalised.evaluate(x), objectives + 10 * violations[:, None])
    assert problem.call_count == len(x)
    extended = to_problem(ConstraintsAsObjective(problem))
    np.testing.assert_allclose(extended.evaluate(x), np.column_stack([violations, objectives]))


@pytest.mark.parametrize(("equality", "expected"), [(0, [0, 1, 2, 4]), (1, [0, 1, 2])])
def test_from_pymoo_applies_constraints(equality, expected):
    problem = to_problem(ConstrainedProblem(2, equality))
    x = np.array(list(np.ndindex(2, 2, 2)))
    assert np.flatnonzero(problem.compute_violations(x) == 0).tolist() == expected
    assert pyela.solve(problem, budget=20).objectives.tolist() == [[0, 0], [1, -1]]


def test_penalised_problem_matches_pymoo_for_any_worker_count():
    problem = ConstraintsAsPenalty(create_random_knapsack_problem(6), penalty=100)
    x = np.array(list(np.ndindex(*[2] * 6)))
    expected = problem.evaluate(x, return_values_of=["F", "G", "H"], return_as_dictionary=True)
    for n_jobs in (1, 2):
        np.testing.assert_array_equal(to_problem(problem).evaluate(x, n_jobs=n_jobs), expected["F"])


def test_from_pymoo_treats_choice_tuple_as_values_and_keeps_types():
    class TypeReportingProblem(ElementwiseProblem):
        def _evaluate(self, x, out):
            out["F"] = [isinstance(x["a"], int), x["b"]]

    variables = {"a": Choice(options=[1, 0.5]), "b": Choice(options=(0.5, 1.5))}
    problem = to_problem(TypeReportingProblem(vars=variables, n_obj=2))
    assert problem.evaluate([[1, 0.5], [0.5, 1.5]]).tolist() == [[1, 0.5], [0, 1.5]]
    assert to_problem(TypeReportingProblem(vars={"a": Choice(options=(0, 10))})).space == Integers(
        [[0, 10]]
    )


@pytest.mark.parametrize("row_count", [1, 2, 3])
def test_from_pymoo_reads_list_as_columns_and_rejects_transposed_array(row_count):
    class StackingProblem(Problem):
        def _evaluate(self, x, out):
            out["F"] = self.data["stack"]([x[:, 0], x[:, 1]])

    x = np.tri(row_count, 2)
    columns, transposed = (
        to_problem(StackingProblem(n_var=2, n_obj=2, vtype=bool, stack=stack))
        for stack in (list, np.array)
    )
    assert columns.evaluate(x).tolist() == x.tolist()
    with pytest.raises(InputError, match=r"StackingProblem: out\['F'\] must have shape"):
        transposed.evaluate(x)


def test_interrupt_keeps_each_call_of_elementwise_problem():
    class InterruptedProblem(ElementwiseProblem):
        call_count = 0

        def _evaluate(self, x, out):
            self.call_count += 1
            if self.call_count == 100:
                raise KeyboardInterrupt
            out["F"] = [x.sum(), -x[:3].sum()]

    with pytest.raises(KeyboardInterrupt) as caught:
        pyela.solve(InterruptedProblem(n_var=9, n_obj=2, vtype=bool), budget=1000)
    assert len(caught.value.history) == 99
