"""``compare`` and ``run_many``: scores, reference points and custom algorithms."""

import runpy
import threading
from pathlib import Path

import moocore
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.algorithms import Custom
from pyela.algorithms.portfolio import INDICATORS, compute_reference_point, run_many

RMNK = pyela.RMNK.generate(rho=-0.2, m=3, n=14, k=2, rng=1)
MIXED_DIRECTIONS = pyela.BlackBox(
    lambda x: RMNK.evaluate(x) * [1, 300, 2], RMNK.space, [True, False, True], vectorized=True
)


def sample_randomly(problem, budget, seed):
    rng = np.random.default_rng(seed)
    while True:
        problem.evaluate(rng.integers(2, size=(7, problem.n)))


@pytest.mark.parametrize("problem", [RMNK, MIXED_DIRECTIONS])
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("archive", [False, True])
def test_compare_scores_equal_moocore_on_fronts_of_single_runs(problem, exact, archive):
    algorithms, maximise = ["ipls", sample_randomly, "nsga2(population=20)"], list(problem.maximise)
    options = {"budget": 400, "checkpoints": 4, "archive": archive, "rng": 2}
    runs = [
        pyela.run(problem, algorithm, number=number, **options)
        for algorithm in algorithms
        for number in (0, 1)
    ]
    final_points = np.vstack([run.objectives for run in runs])
    reference = pyela.pareto_set(problem) if exact else None
    front = (
        reference.objectives if exact else moocore.filter_dominated(final_points, maximise=maximise)
    )
    table = pyela.compare(
        problem, algorithms, repeats=2, indicators=INDICATORS, reference=reference, **options
    )
    maximised_points = np.vstack([front, final_points]) * np.where(maximise, 1, -1)
    point = (maximised_points.min(axis=0) - np.ptp(maximised_points, axis=0) / 10) * np.where(
        maximise, 1, -1
    )
    point = np.zeros(3) if problem.bounds else point
    assert table.attrs["reference_point"] == pytest.approx(point)
    assert compute_reference_point(problem, front, final_points) == pytest.approx(point)
    volume = moocore.Hypervolume(point, maximise=maximise)
    ranges = np.ptp(front, axis=0)
    expected = [
        [
            moocore.epsilon_mult(points, front, maximise=maximise),
            moocore.epsilon_additive(points, front, maximise=maximise),
            volume(points),
            1 - volume(points) / volume(front),
            moocore.igd_plus(points, front, maximise=maximise),
            moocore.igd_plus(points / ranges, front / ranges, maximise=maximise),
        ]
        for run in runs
        for points in run.fronts.values()
    ]
    assert table[list(INDICATORS)].to_numpy() == pytest.approx(np.array(expected))
    keys = [
        [run.algorithm, i % 2, 400, c, 100 * c] for i, run in enumerate(runs) for c in range(1, 5)
    ]
    assert table.iloc[:, :5].to_numpy().tolist() == keys
    assert table.attrs["notes"] == []


def test_score_is_independent_of_other_runs_threads_and_checkpoints():
    options = {"budget": 500, "reference": pyela.pareto_set(RMNK), "rng": 1}
    few = pyela.compare(RMNK, "moead", repeats=2, checkpoints=2, n_jobs=1, **options)
    many = pyela.compare(RMNK, ["gsemo", "moead"], repeats=5, n_jobs=2, **options)
    common_rows = many.query("algorithm == 'moead' and run < 2 and evaluations in (250, 500)")
    assert np.array_equal(
        common_rows[["hv_deviation", "epsilon"]], few[["hv_deviation", "epsilon"]]
    )


def test_run_many_is_independent_of_job_order():
    jobs = [("gsemo", 3), (sample_randomly, 0), ("ibea", 9)]
    forward, backward = (
        run_many(RMNK, ordering, budget=300, rng=1) for ordering in (jobs, jobs[::-1])
    )
    assert np.array_equal(forward.front, backward.front)
    assert len(np.unique(forward.front, axis=0)) == len(forward.front)
    assert np.array_equal(forward.score("epsilon").values, backward.score("epsilon").values[::-1])


def test_run_many_rejects_job_without_run_number():
    with pytest.raises(pyela.InputError, match=r"\(algorithm, run number\), got 'gsemo'"):
        run_many(RMNK, ["gsemo"], budget=10)


def test_compare_calls_black_box_from_one_thread_within_budget():
    thread_ids = []
    black_box = pyela.BlackBox(
        lambda x: (thread_ids.append(threading.get_ident()), RMNK.evaluate(x))[1],
        RMNK.space,
        RMNK.maximise,
        bounds=RMNK.bounds,
    )
    tables = [
        pyela.compare(problem, ["gsemo", "nsga2"], budget=150, repeats=3, rng=1)
        for problem in (black_box, RMNK)
    ]
    assert thread_ids == [threading.get_ident()] * 900
    pd.testing.assert_frame_equal(*tables)


def test_undefined_score_is_nan_with_note():
    black_box = pyela.BlackBox(lambda x: (x.sum() - 9, 5), pyela.BitStrings(3), [True, False])
    table = pyela.compare(black_box, "gsemo", budget=200, repeats=1, checkpoints=1, rng=1)
    assert table.hv_deviation.tolist() == [0]
    assert table.epsilon.isna().all()
    assert "epsilon_additive" in table.attrs["notes"][0]
    table = pyela.compare(RMNK, "gsemo", budget=20, reference_point=[1, 1, 1], rng=1)
    assert table.hv_deviation.isna().all()
    assert "no hypervolume" in table.attrs["notes"][0]


def test_expensive_hypervolume_is_estimated():
    problem = pyela.RMNK.generate(rho=-0.05, m=15, n=40, k=1, rng=1)
    table = pyela.compare(problem, "gsemo", budget=3000, repeats=2, checkpoints=[100], rng=1)
    assert table.attrs["notes"] == ["the hypervolume of large fronts is estimated by sampling"]
    early, late = table.hv_deviation.to_numpy().reshape(2, 2).T
    assert np.all((late > 0) & (late < early) & (early < 1))


def test_custom_algorithm_cannot_exceed_budget():
    calls, budgeted_problems = [], []
    black_box = pyela.BlackBox(lambda x: (calls.append(x), x[:2])[1], RMNK.space, [True, True])

    def exceed_budget(problem, budget, seed):
        budgeted_problems.append(problem)
        for _ in range(3):
            with pytest.raises(pyela.BudgetExhausted, match="budget of 25 "):
                problem.evaluate(np.ones((budget + 1, problem.n)))

    assert pyela.run(black_box, exceed_budget, budget=25).evaluations == 25
    with pytest.raises(pyela.BudgetExhausted):
        budgeted_problems[0].evaluate(np.ones(black_box.n))
    assert len(calls) == 25


def test_custom_algorithm_can_stop_early_and_call_builtin_algorithms():
    def use_half_budget(problem, budget, seed):
        pyela.run(problem, "ipls", budget=budget // 4, rng=1)
        pyela.run(problem, "nsga2", budget=budget // 4, rng=1)

    result = pyela.run(RMNK, use_half_budget, budget=1000)
    parts = [pyela.run(RMNK, name, budget=250, rng=1) for name in ("ipls", "nsga2")]
    union = moocore.filter_dominated(np.vstack([part.objectives for part in parts]), maximise=True)
    assert result.evaluations == 500
    assert sorted(result.front(500).tolist()) == sorted(result.objectives.tolist())
    assert result.objectives.tolist() == sorted(union.tolist(), reverse=True)


def test_custom_algorithm_errors_propagate():
    with pytest.raises(ZeroDivisionError):
        pyela.run(RMNK, lambda problem, budget, seed: 1 / 0, budget=5)
    with pytest.raises(pyela.InputError, match="idle evaluated nothing"):
        pyela.run(RMNK, Custom(lambda problem, budget, seed: None, "idle"), budget=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithms": []}, "nothing to run"),
        ({"algorithms": ["nsga2", pyela.NSGA2()]}, "2 algorithms have the label 'nsga2'"),
        ({"indicators": "epsilom"}, "did you mean 'epsilon'"),
        ({"reference": [[1, 2]]}, "reference must have 3 objectives"),
        ({"reference": [[1, 2, np.nan]]}, "reference"),
        ({"reference_point": [0]}, "reference_point must have 3 values"),
        ({"repeats": 10**9}, "at most 1000000 runs"),
    ],
)
def test_compare_rejects_invalid_arguments_before_any_run(options, message):
    with pytest.raises(pyela.InputError, match=message):
        pyela.compare(RMNK, **{"algorithms": "gsemo", "budget": 10**12} | options)


def test_pymoo_example_beats_random_search(capsys):
    example = Path(__file__).parents[2] / "examples" / "pymoo_algorithm.py"
    table = runpy.run_path(str(example), run_name="__main__")["table"]
    last = table[table.evaluations == table.budget].groupby("algorithm").hv_deviation
    assert last.max()["spea2"] < last.min()["random"]
    assert "spea2" in capsys.readouterr().out


@pytest.mark.parametrize("algorithm", ["gsemo", "nsga2(population=1500)"])
def test_estimated_hypervolumes_are_close_to_exact(algorithm):
    problem = pyela.RMNK.generate(rho=-0.13, m=7, n=40, k=2, rng=1)
    options = {"budget": 3600, "checkpoints": 3, "archive": False, "rng": 1}
    runs = run_many(problem, [(algorithm, number) for number in range(4)], **options)
    scores = runs.score(["hv_deviation", "hypervolume"])
    assert "estimated" in scores.notes[0]
    reference_volume, *run_volumes = (
        pyela.indicators.hypervolume(front, np.zeros(7), maximise=True)
        for front in [runs.front, *pyela.run(problem, algorithm, **options).fronts.values()]
    )
    assert scores.values[0, :, 0] == pytest.approx(
        1 - np.array(run_volumes) / reference_volume, abs=0.01
    )
    assert scores.values[0, :, 1] == pytest.approx(run_volumes, rel=0.05)
