"""A pyela problem as pymoo's timed runs need it."""

from collections.abc import Callable

import numpy as np
from pymoo.core.problem import Problem

import pyela


class MinimisedProblem(Problem):
    """`problem` with its maximised objectives negated. `evaluate` maps rows to their objectives."""

    def __init__(
        self, problem: pyela.Problem, evaluate: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        super().__init__(n_var=problem.n, n_obj=problem.m)
        self.signs, self.evaluate_rows = np.where(problem.maximise, -1, 1), evaluate

    def _evaluate(self, x: np.ndarray, out: dict[str, object], **_: object) -> None:
        out["F"] = self.signs * self.evaluate_rows(x)
