"""By default a result is the non-dominated set of all evaluated solutions."""

import moocore
import numpy as np
import pytest

import pyela
from pyela.algorithms import ALGORITHM_NAMES
from pyela.algorithms.portfolio import run_many

from .helpers import wrap_in_black_box

PROBLEM = pyela.RMNK.generate(rho=-0.2, m=3, n=40, k=2, rng=1)


@pytest.mark.parametrize("algorithm", ALGORITHM_NAMES)
def test_run_returns_nondominated_set_of_evaluated_points(algorithm):
    problem, batches = wrap_in_black_box(PROBLEM)
    result = pyela.run(problem, algorithm, budget=3000, rng=1)
    expected = moocore.filter_dominated(PROBLEM.evaluate(np.vstack(batches)), maximise=True)
    assert sorted(result.objectives.tolist()) == sorted(expected.tolist())
    union = run_many(PROBLEM, [(algorithm, 0)], budget=3000, rng=1).front
    assert sorted(union.tolist()) == sorted(expected.tolist())


def test_compare_scores_wrapped_nsga2_like_builtin_nsga2():
    run_numbers = iter(range(3))

    def run_nsga2(problem, budget, seed):
        pyela.run(problem, "nsga2", budget=budget, number=next(run_numbers), rng=1)

    table = pyela.compare(PROBLEM, ["nsga2", run_nsga2], budget=5000, repeats=3, rng=1)
    builtin_scores, wrapped_scores = table[["hv_deviation", "epsilon"]].to_numpy().reshape(2, -1)
    assert builtin_scores.min() > 0
    assert wrapped_scores == pytest.approx(builtin_scores, rel=1e-12)
