"""The history that a `KeyboardInterrupt` carries, and resuming from it."""

import numpy as np
import pandas as pd
import pytest

import pyela

from .counting_function import assert_front_of_calls


def build_interrupter(call_number):
    def raise_interrupt(x, objectives, count):
        if count == call_number:
            raise KeyboardInterrupt
        return objectives

    return raise_interrupt


def test_solve_continues_from_history_of_interrupt(make_problem):
    problem = make_problem(after_call=build_interrupter(991))
    with pytest.raises(KeyboardInterrupt) as caught:
        pyela.solve(problem, budget=1200, algorithms="gsemo", rng=1)
    assert "`initial=` that table and budget=210" in caught.value.__notes__[-1]
    del problem.f.calls[-1]
    problem.f.after_call = None
    result = pyela.solve(
        problem, budget=210, initial=caught.value.history, algorithms="gsemo", rng=1
    )
    assert (result.evaluations, len(result.history), problem.f.repeat_count) == (210, 1200, 1)
    assert_front_of_calls(result, problem.f)
    # The search continues from the front, and does not restart from random solutions.
    earlier, later = np.split(np.array(problem.f.calls), [990])
    assert np.median((later[:, None] != earlier).sum(axis=2).min(axis=1)) <= 2


@pytest.mark.parametrize(
    "call",
    [
        lambda problem, **options: pyela.run(problem, "nsga2", budget=400, **options).objectives,
        lambda problem, **options: pyela.features(problem, pyela.RandomWalk(20), **options),
        lambda problem, **options: pyela.compare(
            problem, ["gsemo", "ipls"], budget=100, repeats=2, **options
        ),
    ],
    ids=["run", "features", "compare"],
)
def test_interrupted_call_replays_from_history(make_problem, call):
    problem = make_problem(after_call=build_interrupter(251))
    with pytest.raises(KeyboardInterrupt) as caught:
        call(problem, rng=1)
    history, evaluated = caught.value.history, set(problem.f.calls[:250])
    assert list(history.iloc[:, :30].itertuples(index=False)) == problem.f.calls[:250]
    assert "initial=" in caught.value.__notes__[-1]
    resumed = make_problem()
    actual = call(resumed, rng=1, initial=history)
    assert not evaluated & set(resumed.f.calls)
    assert pd.DataFrame(actual).equals(pd.DataFrame(call(make_problem(), rng=1)))


def test_interrupted_recommend_continues_from_history(make_problem):
    problem = make_problem(after_call=build_interrupter(21))
    with pytest.raises(KeyboardInterrupt) as caught:
        pyela.recommend(problem, budget=200, rng=1)
    resumed = make_problem()
    recommendation = pyela.recommend(resumed, budget=180, initial=caught.value.history, rng=1)
    assert len(recommendation.history) == 20 + len(resumed.f.calls) == 30
    assert not set(problem.f.calls[:20]) & set(resumed.f.calls)


def test_run_history_is_truncated_at_memory_limit(make_problem, monkeypatch):
    monkeypatch.setattr("pyela.evaluation.session.MAX_HISTORY_BYTES", 100 * 8 * 35)
    with pytest.raises(KeyboardInterrupt) as caught:
        pyela.run(make_problem(after_call=build_interrupter(251)), "gsemo", budget=300)
    assert len(caught.value.history) == 100
    assert "The first 100 of 250 evaluations" in caught.value.__notes__[-1]
