"""Columns, budgets and notes of walks under constraints and on neighbourhoods of varying size."""

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import AdaptiveWalk, Enumeration, RandomWalk, _core
from pyela.landscape import FeatureWarning, measure_landscape
from pyela.problems import Problem

WEIGHTS = np.random.default_rng(1).integers(1, 50, (40, 2))
ignore_notes = pytest.mark.filterwarnings("ignore::pyela.landscape.FeatureWarning")


def make_knapsack(constraints, m=2):
    return pyela.BlackBox(
        lambda x: (x @ WEIGHTS)[:, np.arange(m) % 2],
        pyela.BitStrings(40),
        [True] * m,
        vectorized=True,
        constraints=constraints,
    )


@ignore_notes
@pytest.mark.parametrize(
    "samplings",
    [
        [Enumeration(), RandomWalk(walks=3), AdaptiveWalk(4)],
        [RandomWalk(evaluations=90, neighbours=2), AdaptiveWalk(4, share=0.5)],
        [RandomWalk(evaluations=40, walks=4, measures=["hv", "relief"])],
    ],
    ids=["entire", "sampled", "path"],
)
def test_constraints_that_always_hold_change_no_value(make_problem, samplings):
    case = make_problem(3, 1)
    expected = pyela.features(case.unconstrained, *samplings, rng=2)
    assert expected["evaluations"] == len(case.calls)
    actual = pyela.features(case.problem, *samplings, rng=2)
    is_added = actual.index.str.match("feasible|crossing")
    pd.testing.assert_series_equal(actual[~is_added], expected, check_exact=True)


@ignore_notes
@pytest.mark.parametrize("feasible_fraction", [1, 0.2])
@pytest.mark.parametrize(
    "options", [{}, {"length": 5}, {"share": 0.5}, {"neighbours": 3}, {"measures": "hv"}], ids=str
)
def test_walk_reports_calls_and_keeps_budget(make_problem, feasible_fraction, options):
    case = make_problem(2, feasible_fraction)
    for budget in (70, 301):
        case.calls.clear()
        actual = pyela.features(case.problem, RandomWalk(evaluations=budget, **options), rng=budget)
        assert actual["evaluations"] == len(case.calls) <= budget


def test_rejected_solutions_extend_walk_until_budget_is_spent():
    problem = make_knapsack(lambda x: x.sum(axis=1) - 13)  # 2 % of the solutions are feasible.
    actual = pyela.features(problem, RandomWalk(evaluations=600), rng=1)
    assert 500 < actual["evaluations"] <= 600
    assert actual[["hv_avg_rws", "hvd_avg_rws", "step_cor_rws", "f_cor_rws"]].notna().all()
    assert actual["link_count_rws"] == 0


def test_walk_on_boundary_of_step_space_spends_budget():
    space = pyela.Integers([3] * 10, neighbourhood="step")  # 13.3 of 20 neighbours on average.
    problem = pyela.BlackBox(lambda x: x @ WEIGHTS[:10], space, [True, True], vectorized=True)
    actual = pyela.features(problem, RandomWalk(evaluations=1000), rng=1)
    assert 950 < actual["evaluations"] <= 1000
    assert actual["link_count_rws"] == 0


def test_adaptive_walks_reach_tiny_feasible_region():
    problem = make_knapsack(lambda x: x.sum(axis=1) - 2)
    sampling = RandomWalk(evaluations=20)
    with pytest.warns(FeatureWarning, match="no point of the random walks is feasible"):
        actual = pyela.features(problem, sampling, AdaptiveWalk(3), rng=1)
        assert len(pyela.walk(problem, sampling, rng=1)) == 2 * 100
    assert np.isnan(actual["hv_avg_rws"]) and actual["feasible_avg_rws"] == 0
    assert 0.3 < actual["sup_avg_rws"] < 0.7
    assert actual["hv_avg_aws"] > 0 and actual["crossing_avg_aws"] > 0


def test_isolated_feasible_solutions_give_note():
    problem = make_knapsack(lambda x: x.sum(axis=1) % 2)
    with pytest.warns(FeatureWarning, match="no feasible point .* has a feasible neighbour"):
        actual = pyela.features(problem, RandomWalk(9), rng=1)
    assert actual["crossing_avg_rws"] == 1 and actual["feasible_avg_rws"] == 0.5
    assert actual["hv_sd_rws"] > 0 and actual[["hv_r1_rws", "step_rms_rws"]].isna().all()


def test_walks_end_at_solution_without_neighbours():
    space = pyela.BitStrings(6, neighbourhood=lambda x: [])
    problem = pyela.BlackBox(lambda x: x @ WEIGHTS[:6], space, [True, True])
    with pytest.warns(FeatureWarning, match="3 of 3 random walks ended before step 9") as notes:
        actual = pyela.features(problem, RandomWalk(9, walks=3), AdaptiveWalk(2), rng=1)
    assert len(notes) == 1
    assert actual["evaluations"] == 5 and actual["length_aws"] == 0
    assert np.isnan(actual["inc_avg_rws"]) and actual["hv_avg_rws"] >= 0


@pytest.mark.parametrize("failure_modulus", [3, 1])
def test_failed_evaluations_are_infeasible_and_charged(failure_modulus):
    def f(x):
        return [*(x @ WEIGHTS[:7]), 0 if x.sum() % failure_modulus else 1]

    space, limits = pyela.BitStrings(7), {"failed": (None, 0)}
    limited = pyela.BlackBox(f, space, [True, False], output_limits=limits)
    failing = pyela.BlackBox(lambda x: None if f(x)[2] else f(x)[:2], space, [True, False])
    failing = Problem(failing.build_native_problem(allows_failures=True), space)
    samplings = Enumeration(), RandomWalk(walks=2), AdaptiveWalk(5)
    actual, expected = (measure_landscape(each, samplings, 1) for each in (failing, limited))
    np.testing.assert_array_equal(actual.values, expected.values)
    assert actual.evaluations == expected.evaluations
    if failure_modulus == 1:
        assert all("every evaluation failed" in note for note in actual.notes) and actual.notes
        assert _core.enumerate_pareto_set(failing.get_native_problem(), 1)[2] == np.inf


def test_feasibility_is_computed_on_request_without_constraints():
    problem = pyela.RMNK.generate(rho=0, m=2, n=8, k=1, rng=1)
    samplings = Enumeration(measures="feasible"), RandomWalk(5, measures="feasibility")
    actual = pyela.features(problem, *samplings, rng=1)
    assert list(actual[["feasible", "feasible_avg_rws", "crossing_avg_rws"]]) == [1, 1, 0]
    assert "feasible" not in pyela.features(problem, Enumeration(measures="global"))


def test_list_of_problems_has_columns_of_each():
    problems = [make_knapsack(None), make_knapsack(lambda x: x.sum(axis=1) - 25, m=3)]
    table = pyela.features(problems, RandomWalk(5), rng=1)
    for problem, (_, row) in zip(problems, table.iterrows(), strict=True):
        expected = pyela.features(problem, RandomWalk(5), rng=1)
        assert row.dropna().to_dict() == expected.dropna().to_dict()
