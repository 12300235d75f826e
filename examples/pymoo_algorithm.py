"""Compare a pymoo algorithm with built-in ones: wrap it as function(problem, budget, seed)."""

import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import SinglePointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize

import pyela


def to_pymoo_problem(problem: pyela.Problem) -> Problem:
    """Return `problem` as a pymoo problem, with every objective minimised."""
    signs = np.where(problem.maximise, -1, 1)

    class MinimisedProblem(Problem):  # type: ignore[misc]
        def _evaluate(self, x: NDArray[np.integer], out: dict[str, object], **_: object) -> None:
            out["F"] = signs * problem.evaluate(x)

    return MinimisedProblem(n_var=problem.n, n_obj=problem.m)


def spea2(problem: pyela.Problem, budget: int, seed: int) -> None:
    """Run SPEA2. pyela records each evaluation, and ends the run if pymoo exceeds `budget`.

    The function's name is the algorithm's label in the results.
    """
    algorithm = SPEA2(
        pop_size=40,
        sampling=BinaryRandomSampling(),
        crossover=SinglePointCrossover(),
        mutation=BitflipMutation(),
    )
    minimize(to_pymoo_problem(problem), algorithm, ("n_eval", budget), seed=seed)


if __name__ == "__main__":
    landscape = pyela.RMNK.generate(rho=0, m=2, n=48, k=2, rng=1)
    table = pyela.compare(landscape, [spea2, "nsga2", "random"], budget=1500, repeats=3, rng=1)
    print(table.pivot_table("hv_deviation", "evaluations", "algorithm").round(3))
