"""`recommend` and `solve` with the bundled training table."""

import copy
import pickle

import moocore
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.evaluation.search_session import SessionOptions, open_search_session
from pyela.selection.planning import plan_search
from pyela.selection.portfolio import PORTFOLIO_NAMES, configure_portfolio
from pyela.selection.training_data.bundled import list_decision_counts
from pyela.selection.training_data.bundled_models import TABLE_PATH
from solver_suite.families.classical import generate_inverse_traps
from solver_suite.runner import build_black_box
from solver_suite.training.builtin_families import BUILTIN_FAMILIES

ENGINE_NAMES = list(PORTFOLIO_NAMES[1:])
RMNK_PROBLEM = pyela.RMNK.generate(rho=-0.2, m=3, n=40, k=2, rng=1)
MQAP_PROBLEM = pyela.MQAP.generate(n=15, m=2, rho=0, rng=1)


def make_logged_black_box(problem, scale=1.0, offset=0.0):
    """Return `problem` as a black box in other units, and the log of its objective vectors."""
    log = []

    def evaluate_objectives(x):
        log.extend(values := problem.evaluate(x, n_jobs=1) * scale + offset)
        return values

    maximise = list(np.array(problem.maximise) ^ (np.asarray(scale) < 0))
    return pyela.BlackBox(evaluate_objectives, problem.space, maximise, vectorized=True), log


def compute_front(points, maximise):
    return np.unique(moocore.filter_dominated(np.array(points), maximise=list(maximise)), axis=0)


def make_linear_problem(space, m=2, **options):
    weights = np.random.default_rng(0).normal(size=(space.n, m))
    return pyela.BlackBox(lambda x: x @ weights, space, [True] * m, vectorized=True, **options)


@pytest.mark.parametrize("algorithms", [None, ENGINE_NAMES, *ENGINE_NAMES], ids=str)
@pytest.mark.parametrize(
    "problem", [RMNK_PROBLEM, MQAP_PROBLEM], ids=["bit_strings", "permutations"]
)
def test_solve_fronts_are_nondominated_sets_of_evaluated_solutions(problem, algorithms):
    black_box, log = make_logged_black_box(problem)
    checkpoints = [5, 16, 17, 50, 51, 90]
    result = pyela.solve(
        black_box, budget=100, algorithms=algorithms, checkpoints=checkpoints, rng=1
    )
    assert len(log) == result.evaluations == 100
    for checkpoint, front in result.fronts.items():
        assert np.array_equal(
            np.unique(front, axis=0), compute_front(log[:checkpoint], black_box.maximise)
        )
    assert np.array_equal(problem.evaluate(result.solutions), result.objectives)


@pytest.mark.parametrize("family", BUILTIN_FAMILIES)
@pytest.mark.parametrize("algorithm", ["gsemo", "ipls", "nsga2", "moead", "annealing", "linkage"])
def test_solve_incremental_evaluation_from_earlier_solutions_is_exact(family, algorithm):
    problem = BUILTIN_FAMILIES[family].generate(20, 3, 0.0, np.random.default_rng(5))
    initial = problem.space.sample_solutions(20, rng=1)
    result = pyela.solve(problem, budget=600, algorithms=algorithm, initial=initial, rng=1)
    assert np.array_equal(problem.evaluate(result.solutions), result.objectives)


@pytest.mark.parametrize(("budget", "has_history"), [(30_000, True), (30_001, False)])
def test_solve_records_builtin_problem_up_to_limit(budget, has_history):
    result = pyela.solve(
        MQAP_PROBLEM, budget=budget, algorithms=["ibea", "ipls"], checkpoints=[500], rng=1
    )
    assert (result.evaluations, result.history is not None) == (budget, has_history)
    assert np.array_equal(MQAP_PROBLEM.evaluate(result.solutions), result.objectives)
    # The first checkpoint is inside the sample, which both paths must count and score.
    black_box, log = make_logged_black_box(MQAP_PROBLEM)
    pyela.solve(black_box, budget=budget, algorithms=["ibea", "ipls"], noisy=False, rng=1)
    expected = compute_front(log[:500], black_box.maximise)
    assert np.array_equal(np.unique(result.front(500), axis=0), expected)


@pytest.mark.parametrize("algorithm", ["ipls", "nsga2", "ibea", "moead"])
def test_solve_starts_algorithm_from_earlier_front_at_any_budget(algorithm):
    problem = make_linear_problem(pyela.BitStrings(60))
    history = pyela.solve(problem, budget=500, algorithms="annealing", rng=1).history
    label = algorithm if algorithm == "ipls" else f"{algorithm}(population=4)"
    result = pyela.solve(
        problem, budget=5000, algorithms=label, initial=history, noisy=False, rng=1
    )
    earlier, later = np.split(result.history.iloc[:520, :60].to_numpy(), [500])
    assert (later[:, None] != earlier).sum(axis=2).min(axis=1).max() <= 15  # Random: about 22.


@pytest.mark.parametrize(
    "problem",
    [
        make_linear_problem(pyela.BitStrings(30)),
        make_linear_problem(pyela.Integers([range(9)] * 8)),
        make_linear_problem(pyela.Permutations(12)),
        make_linear_problem(pyela.Subsets(50, 5)),
        make_linear_problem(pyela.BitStrings(20), constraints=lambda x: x.sum(axis=1) - 9),
    ],
    ids=["bit_strings", "integers", "permutations", "subsets", "constraints"],
)
def test_solve_selects_surrogate_for_small_budget_on_every_space(problem):
    result = pyela.solve(problem, budget=50, rng=1)
    assert (result.algorithm, result.evaluations) == ("surrogate", 50)
    assert (result.recommendation.covered, result.recommendation.evaluations) == (True, 25)


def test_solve_finds_exact_front_of_linear_problem_with_few_evaluations():
    problem = make_linear_problem(pyela.BitStrings(16))
    result = pyela.solve(problem, budget=200, rng=1)
    expected = np.unique(pyela.pareto_set(problem).objectives, axis=0)
    np.testing.assert_allclose(np.unique(result.objectives, axis=0), expected)


def test_solve_keeps_surrogate_where_all_predicted_deviations_are_near_zero(shared_data_directory):
    result = pyela.solve(pyela.Table(shared_data_directory / "moot/SS-H.csv"), budget=60, rng=1)
    assert (result.algorithm, result.evaluations) == ("surrogate", 60)
    assert "absent" in result.notes[0]


def test_solve_selects_linkage_learning_for_traps():
    instance = generate_inverse_traps(60, np.random.default_rng(1))
    result = pyela.solve(build_black_box(instance), budget=8000, algorithms=ENGINE_NAMES, rng=1)
    assert result.algorithm == "linkage"
    assert np.array_equal(np.unique(result.objectives, axis=0), instance.known_front)


def test_solve_uses_no_surrogate_for_large_budget():
    result = pyela.solve(RMNK_PROBLEM, budget=30_001, rng=1)
    labels = [algorithm.label for algorithm in configure_portfolio(30_001).values()]
    assert sorted(result.recommendation.predictions.index) == sorted(labels[1:])
    assert result.recommendation.evaluations == list_decision_counts("annealing", 30_001)[0]
    named = pyela.recommend(RMNK_PROBLEM, budget=30_001, algorithms=["surrogate", "ipls"], rng=1)
    assert named.algorithm == "ipls"
    assert named.notes[-1].startswith("surrogate was left out")


def test_solve_engine_keyword_selects_among_configured_portfolio_without_surrogate():
    result = pyela.solve(RMNK_PROBLEM, budget=1000, algorithms="engine", rng=1)
    portfolio = list(configure_portfolio(1000).values())[1:]
    expected = pyela.solve(RMNK_PROBLEM, budget=1000, algorithms=portfolio, rng=1)
    assert str(result.recommendation) == str(expected.recommendation)
    assert np.array_equal(result.solutions, expected.solutions)
    assert result.notes == result.recommendation.notes == ()
    with pytest.raises(pyela.InputError, match="name each candidate"):
        pyela.solve(RMNK_PROBLEM, budget=1000, algorithms=["engine", "random"])


def test_solve_suggests_engine_only_after_slow_default_search_of_builtin_problem(monkeypatch):
    monkeypatch.setattr("pyela.selection.search._MIN_SLOW_SURROGATE_BUDGET", 20)
    assert 'algorithms="engine"' in pyela.solve(RMNK_PROBLEM, budget=20, rng=1).notes[-1]
    assert pyela.solve(RMNK_PROBLEM, budget=19, rng=1).notes == ()
    assert pyela.solve(RMNK_PROBLEM, budget=20, algorithms="surrogate", rng=1).notes == ()
    assert pyela.solve(make_logged_black_box(RMNK_PROBLEM)[0], budget=20, rng=1).notes == ()


def test_recommendation_pickles_its_tables_without_training_data():
    recommendation = pyela.recommend(RMNK_PROBLEM, budget=1000, algorithms="engine", rng=1)
    payload = pickle.dumps(recommendation)
    restored = copy.replace(pickle.loads(payload))
    assert len(payload) < 20_000
    assert str(restored) == str(recommendation)
    pd.testing.assert_frame_equal(restored.predictions, recommendation.predictions)
    pd.testing.assert_frame_equal(restored.reasons, recommendation.reasons)


def test_recommend_makes_first_part_of_search_of_solve():
    black_box, log = make_logged_black_box(RMNK_PROBLEM)
    recommendation = pyela.recommend(black_box, budget=120, rng=3)
    assert len(log) == recommendation.evaluations == 18
    solved = pyela.solve(black_box, budget=120, noisy=False, rng=3)
    columns = solved.history.columns.drop("seconds")
    pd.testing.assert_frame_equal(recommendation.history[columns], solved.history[columns][:18])
    assert recommendation.algorithm == recommendation.predictions.index[0]
    assert len(recommendation.predictions) == len(PORTFOLIO_NAMES)
    assert recommendation.predictions["chance"].sum() == pytest.approx(1)
    assert recommendation.predictions["expected"].is_monotonic_increasing
    assert f"Run {recommendation.algorithm}." in str(recommendation)
    assert f"- {recommendation.reasons['explanation'].iloc[0]}" in str(recommendation)


def test_recommend_evaluates_nothing_given_enough_earlier_evaluations():
    black_box, log = make_logged_black_box(RMNK_PROBLEM)
    history = pyela.solve(black_box, budget=100, algorithms="annealing", rng=1).history
    recommendation = pyela.recommend(black_box, budget=300, initial=history, rng=1)
    assert (len(log), recommendation.evaluations, recommendation.covered) == (100, 0, True)


@pytest.mark.parametrize("scale", [(1e6, -1e-6, 3.0), (-1e150, 1e-150, 1.0)])
def test_recommend_is_invariant_to_units_and_directions(scale):
    history = pyela.solve(RMNK_PROBLEM, budget=200, algorithms="annealing", rng=1).history
    expected = pyela.recommend(RMNK_PROBLEM, budget=1000, initial=history, rng=2)
    scale = np.array(scale)
    history[["f1", "f2", "f3"]] = history[["f1", "f2", "f3"]] * scale + 17 * scale
    black_box = make_logged_black_box(RMNK_PROBLEM, scale, 17 * scale)[0]
    actual = pyela.recommend(black_box, budget=1000, initial=history, rng=2)
    pd.testing.assert_frame_equal(expected.predictions, actual.predictions, atol=1e-4)


@pytest.mark.parametrize(
    ("space", "m", "budget", "cause"),
    [
        (pyela.BitStrings(50), 8, 1000, "m is 8"),
        (pyela.BitStrings(50), 1, 1000, "m is 1"),
        (pyela.BitStrings(5000), 2, 1000, "n is 5,000"),
        (pyela.Permutations(600), 2, 1000, "n is 600"),
        (pyela.BitStrings(50), 2, 1, "budget is 1,"),
    ],
)
def test_solve_runs_single_best_with_full_budget_for_uncovered_problem(space, m, budget, cause):
    problem = make_linear_problem(space, m)
    result = pyela.solve(problem, budget=budget, algorithms=ENGINE_NAMES, noisy=False, rng=1)
    recommendation = result.recommendation
    assert not recommendation.covered
    assert (recommendation.evaluations, result.evaluations) == (1, budget)
    assert cause in str(recommendation)
    assert np.isnan(recommendation.confidence)
    table = pd.read_csv(TABLE_PATH).query("lead == 'annealing'")
    nearest = max(budget, table["budget"].min())
    comparable = table[table["budget"].between(nearest / 2, nearest * 2)]
    assert result.algorithm == comparable[ENGINE_NAMES].mean().idxmin()


def test_recommend_reports_undefined_feature():
    problem = pyela.BlackBox(lambda x: (1.0, 2.0), pyela.BitStrings(60), [True, True])
    recommendation = pyela.recommend(problem, budget=300, rng=1)
    assert not recommendation.covered
    assert "undefined" in recommendation.notes[0]


@pytest.mark.parametrize("algorithm", ["nsga2(population=7)", "surrogate", "random"])
@pytest.mark.parametrize("is_builtin", [False, True])
def test_solve_runs_only_candidate_without_sample(algorithm, is_builtin):
    problem = RMNK_PROBLEM if is_builtin else make_logged_black_box(RMNK_PROBLEM)[0]
    result = pyela.solve(problem, budget=50, algorithms=algorithm, rng=1)
    assert (result.algorithm, len(result.history)) == (algorithm, 50)
    assert result.recommendation.evaluations == 0


def ibea(problem, budget, seed):
    """A random search that has the name of a built-in algorithm."""
    problem.evaluate(problem.space.sample_solutions(budget, rng=seed))


@pytest.mark.parametrize(
    ("algorithms", "expected"),
    [
        (["random", "gsemo"], "gsemo"),
        ([ibea, "gsemo"], "gsemo"),
        (["nsga2(population=500)", "nsga2(population=10)"], "nsga2(population=10)"),
        (["random", "moead_cc(population=5)"], "moead_cc(population=5)"),
    ],
)
@pytest.mark.parametrize("function", [pyela.recommend, pyela.solve])
def test_trial_selects_among_candidates_that_table_cannot_rank(function, algorithms, expected):
    problem = make_linear_problem(pyela.BitStrings(200))
    result = function(problem, budget=2000, algorithms=algorithms, rng=1)
    recommendation = getattr(result, "recommendation", result)
    assert result.algorithm == expected
    assert "trial" in recommendation.notes[0]
    assert 490 < recommendation.evaluations < 700


def test_configured_candidate_gets_prediction_of_its_algorithm():
    algorithms = ["nsga2(population=7)", "ipls"]
    recommendation = pyela.recommend(RMNK_PROBLEM, budget=1000, algorithms=algorithms, rng=1)
    assert (sorted(recommendation.predictions.index), recommendation.covered) == (
        sorted(algorithms),
        True,
    )


@pytest.mark.parametrize(
    ("budget", "batch_size", "expected"),
    [
        (100, 4, ["annealing", "linkage(batch=4)", "nsga2(population=10)", "ibea(population=10)"]),
        (10**6, 200, ["annealing(chains=200)", "nsga2(population=200)", "ibea(population=200)"]),
    ],
)
def test_portfolio_for_workers_has_only_algorithms_with_batches(budget, batch_size, expected):
    labels = [each.label for each in configure_portfolio(budget, batch_size).values()]
    assert labels == ["surrogate", *expected, "ipls"]


@pytest.mark.parametrize(
    ("call_seconds", "budget", "max_seconds", "has_surrogate"),
    [(60.0, 10**9, 6000, True), (1e-6, 10**9, 6000, False), (1e-6, 20_000, 5, False)],
)
def test_plan_follows_calls_that_max_seconds_allow(
    call_seconds, budget, max_seconds, has_surrogate
):
    problem = make_linear_problem(pyela.BitStrings(60))
    history = pyela.solve(problem, budget=5, algorithms="random", rng=1).history
    options = SessionOptions(
        budget, 1, initial=history.assign(seconds=call_seconds), max_seconds=max_seconds
    )
    with open_search_session(problem, options) as session:
        plan = plan_search(session, budget, allows_surrogate=True)
    assert plan.uses_surrogate == has_surrogate
    assert plan.call_count == (100 if has_surrogate else budget)


def test_recommend_notes_budget_that_covers_search_space():
    problem = pyela.RMNK.generate(rho=0, m=2, n=14, k=1, rng=1)
    options = {"algorithms": ENGINE_NAMES, "rng": 1}
    assert "pareto_set" in pyela.recommend(problem, budget=2**14, **options).notes[-1]
    assert not pyela.recommend(problem, budget=2**14 - 1, **options).notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 0}, "budget must be at least 1"),
        ({"algorithms": []}, "at least one"),
        ({"algorithms": ["nsga3", "ipls"]}, "nsga3"),
        ({"algorithms": [ibea, "ibea"]}, "two different algorithms have the label 'ibea'"),
        ({"algorithms": [np.array(["ibea", "ipls"])]}, "got ndarray"),
        ({"algorithms": ["Engine", "ipls"]}, "name each candidate"),
        ({"algorithms": "surrogate", "budget": 10**7}, "surrogate takes a budget of at most"),
        ({"study": 3}, "study must be"),
        ({"study": "nowhere"}, "not a study"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
@pytest.mark.parametrize("function", [pyela.recommend, pyela.solve])
def test_invalid_argument_raises_before_any_evaluation(function, arguments, message):
    black_box, log = make_logged_black_box(RMNK_PROBLEM)
    with pytest.raises(pyela.InputError, match=message):
        function(black_box, **{"budget": 1000} | arguments)
    assert not log
