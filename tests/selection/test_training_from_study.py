"""`recommend` and `solve` with a study as the training data."""

from dataclasses import replace

import numpy as np
import pytest

import pyela
from pyela.selection.training_data.from_study import SCALE_DEPENDENT_PATTERN, StudyTrainingData


def evaluate_prefixes(problem, budget, seed):
    problem.evaluate(np.tri(problem.n, dtype=int))


def generate_rmnk(rho, **overrides):
    return pyela.RMNK.generate(**{"rho": rho, "m": 2, "n": 60, "k": 0, "rng": 99} | overrides)


def run_study(directory, measures="step", **runs):
    """G-SEMO wins where the objectives agree, and a small MOEA/D where they conflict."""
    specification = {
        "instances": {
            "problem": "rmnk",
            "design": "latin",
            "count": 60,
            "n": {"low": 50, "high": 70},
            "m": 2,
            "k": 0,
            "rho": {"low": -0.95, "high": 0.99},
        },
        "features": [
            {"sampling": "random_walk", "length": [3, 200], "neighbours": 8, "measures": measures}
        ],
        "runs": {
            "algorithms": ["gsemo", {"name": "moead", "population": 10, "label": "small"}, "ipls"],
            "budget": 1000,
            "repeats": 4,
        }
        | runs,
    }
    return pyela.Study.run(specification, directory, n_jobs=1, progress=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("study"), archive=False)


def test_recommend_omits_custom_measures_of_study(tmp_path):
    def compute_spread(objectives, neighbour_objectives):
        return neighbour_objectives.std()

    study = run_study(tmp_path, ["step", compute_spread], repeats=1)
    recommendation = pyela.recommend(generate_rmnk(0), budget=1000, study=study.folder, rng=1)
    assert recommendation.covered
    assert set(recommendation.reasons.index) == {"n", "m", "step_cor_rws", "step_rms_rws"}


def test_solve_uses_affordable_sampling_and_algorithms_of_study(study):
    conflicting = pyela.solve(generate_rmnk(-0.8), budget=1000, study=study.folder, rng=1)
    recommendation = conflicting.recommendation
    assert recommendation.evaluations == 1 + 4 * 8
    assert set(recommendation.predictions.index) == {"gsemo", "moead(population=10)", "ipls"}
    assert (conflicting.algorithm, conflicting.evaluations) == ("moead(population=10)", 1000)
    assert recommendation.covered
    assert recommendation.confidence > 0.5
    assert set(recommendation.reasons.index) == {"n", "m", "step_cor_rws", "step_rms_rws"}


def test_recommend_attributes_prediction_to_decisive_feature(study):
    def recommend_for_rho(rho):
        return pyela.recommend(
            generate_rmnk(rho), budget=1000, study=study, algorithms=["gsemo", "ipls"], rng=1
        )

    correlated, conflicting = recommend_for_rho(0.9), recommend_for_rho(-0.9)
    assert (
        correlated.predictions["expected"]["gsemo"] < conflicting.predictions["expected"]["gsemo"]
    )
    assert conflicting.reasons["effect"].abs().idxmax() == "step_cor_rws"


def test_recommend_preserves_sign_of_maximised_indicator(tmp_path):
    study = run_study(tmp_path, indicator="hypervolume", algorithms=["random", "gsemo"])
    recommendation = pyela.recommend(generate_rmnk(0), budget=1000, study=study, rng=1)
    assert recommendation.algorithm == "gsemo"
    table = recommendation.predictions
    assert (table["low"] <= table["high"]).all()
    assert 0.2 < table["expected"]["random"] < table["expected"]["gsemo"] < 0.6


@pytest.mark.parametrize(
    ("problem", "budget", "cause"),
    [
        (generate_rmnk(0, m=3), 1000, "m is 3, and the training data has 2"),
        (generate_rmnk(0, n=200), 1000, "n is 200"),
        (generate_rmnk(0, k=8), 1000, "step_rms_rws is"),
        (generate_rmnk(0), 100_000, "scored at 100 to 1,000"),
        (generate_rmnk(0), 60, "over half the budget"),
        (pyela.MQAP.generate(n=60, m=2, rho=0, rng=1), 1000, "another kind of solution"),
    ],
)
def test_solve_notes_why_study_does_not_cover_problem(study, problem, budget, cause):
    result = pyela.solve(problem, budget=budget, study=study, rng=1)
    assert not result.recommendation.covered
    assert cause in result.recommendation.notes[0]
    assert result.evaluations == budget


def test_solve_requires_function_of_custom_algorithm(tmp_path):
    study = run_study(tmp_path, algorithms=[evaluate_prefixes, "gsemo"])
    problem = generate_rmnk(0)
    assert (
        "evaluate_prefixes" in pyela.recommend(problem, budget=1000, study=study).predictions.index
    )
    with pytest.raises(pyela.InputError, match="'evaluate_prefixes' cannot be run"):
        pyela.solve(problem, budget=1000, study=study)
    result = pyela.solve(problem, budget=1000, study=study, algorithms=[evaluate_prefixes], rng=1)
    assert (result.algorithm, result.evaluations) == ("evaluate_prefixes", 1 + 60)


def test_recommend_rejects_study_without_runs(tmp_path):
    instances = {"problem": "rmnk", "n": 10, "m": 2, "k": 0, "rho": 0}
    specification = {"instances": instances, "features": [pyela.RandomWalk(5)]}
    study = pyela.Study.run(specification, tmp_path, n_jobs=1, progress=False)
    with pytest.raises(pyela.InputError, match="both features and runs"):
        pyela.recommend(generate_rmnk(0), budget=1000, study=study)


def test_recommend_accepts_study_labels_as_algorithms(study):
    recommendation = pyela.recommend(
        generate_rmnk(0), budget=1000, study=study, algorithms=["small", "IPLS"]
    )
    assert set(recommendation.predictions.index) == {"moead(population=10)", "ipls"}
    assert "final populations" in recommendation.notes[-1]


def test_recommend_drops_scale_dependent_features_for_unbounded_problem(study):
    rmnk = generate_rmnk(-0.8)
    black_box = pyela.BlackBox(lambda x: 50 * rmnk.evaluate(x), rmnk.space, [True, True])
    recommendation = pyela.recommend(black_box, budget=1000, study=study, rng=1)
    assert (recommendation.covered, recommendation.algorithm) == (True, "moead(population=10)")
    assert set(recommendation.reasons.index) == {"n", "m", "step_cor_rws"}


def test_scale_dependent_pattern_matches_all_features_that_depend_on_bounds():
    rmnk = generate_rmnk(-0.3, n=10, k=2)
    black_box = pyela.BlackBox(rmnk.evaluate, rmnk.space, [True, True], vectorized=True)
    samplings = pyela.Enumeration(), pyela.RandomWalk(30, walks=3), pyela.AdaptiveWalk(5)
    bounded, unbounded = (
        pyela.features(problem, *samplings, rng=1) for problem in (rmnk, black_box)
    )
    differing = bounded.index[~np.isclose(bounded, unbounded, equal_nan=True)]
    assert len(differing) > 100
    assert list(differing[~differing.str.match(SCALE_DEPENDENT_PATTERN)]) == []


def run_small_study(directory, instances, features):
    runs = {"algorithms": ["gsemo", "ipls"], "budget": 1000, "repeats": 1}
    specification = {"instances": instances, "features": features, "runs": runs}
    return pyela.Study.run(specification, directory, n_jobs=1, progress=False)


def test_recommend_reports_other_neighbourhood_as_uncovered(tmp_path):
    instances = {"problem": "mqap", "n": 12, "m": 2, "rho": 0, "replicates": 10}
    study = run_small_study(tmp_path, instances, [pyela.RandomWalk(evaluations=50)])
    recommendation = pyela.recommend(pyela.TSP.generate(n=12, m=2, rng=1), budget=1000, study=study)
    assert (recommendation.covered, recommendation.evaluations) == (False, 1)


def test_solve_stops_adaptive_walks_at_half_of_budget(tmp_path):
    instances = {"problem": "rmnk", "n": 32, "m": 2, "k": 0, "rho": 0.9, "replicates": 10}
    walks = pyela.AdaptiveWalk(3)
    study, problem = run_small_study(tmp_path, instances, [walks]), generate_rmnk(0.9, n=32)
    budget = 2 * walks.expected_evaluations(problem) + 2
    result = pyela.solve(problem, budget=budget, study=study, rng=0)
    # Repeats count towards the walks' limit, but are not calls.
    assert 0.4 * budget < result.recommendation.evaluations <= budget // 2 + 1
    assert result.evaluations == budget
    assert "within half the budget" in result.recommendation.notes[0]


def test_recommend_distinguishes_label_from_equal_algorithm_name(tmp_path):
    tuned = {"name": "ipls", "perturbation": 5, "label": "gsemo"}
    study = run_study(tmp_path, algorithms=[tuned, {"name": "gsemo", "label": "plain"}], repeats=1)
    recommendation = pyela.recommend(generate_rmnk(0), budget=1000, study=study, rng=1)
    assert sorted(recommendation.predictions.index) == ["gsemo", "ipls(perturbation=5)"]


def make_unseeded_problem(index):
    return generate_rmnk(0, n=8, k=2, rng=index)


def run_replicated_study(directory, problem_count):
    instances = {"factory": make_unseeded_problem, "index": list(range(problem_count))}
    specification = {
        "instances": instances | {"replicates": 5},
        "features": [pyela.Enumeration()],
        "runs": {"algorithms": ["gsemo", "random"], "budget": 20, "repeats": 1},
    }
    return pyela.Study.run(specification, directory, n_jobs=1, progress=False)


def test_residuals_are_held_out_by_group(tmp_path):
    study = run_replicated_study(tmp_path, 12)
    model = StudyTrainingData(make_unseeded_problem(99), 1000, study).model
    # Random losses per problem are predictable only from a copy of that problem.
    _, problems = np.unique(np.nan_to_num(model.features), axis=0, return_inverse=True)
    model = replace(model, losses=np.random.default_rng(0).random((12, 2))[problems])
    residuals = model.find_nearest_residuals(model.features[0])
    assert np.diff(residuals).std() > 0.8 * np.diff(model.losses).std()


def test_copies_do_not_count_towards_the_minimum_instance_count(tmp_path):
    study = run_replicated_study(tmp_path, 3)
    recommendation = pyela.recommend(make_unseeded_problem(99), budget=20, study=study, rng=1)
    assert "10 distinct instances, not 3" in recommendation.notes[0]
