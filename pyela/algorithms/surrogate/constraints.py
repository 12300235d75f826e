"""The cheap constraints: the check of candidates, and a model of the violation."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.additive_model import AdditiveModel, fit_additive_model
from pyela.algorithms.surrogate.encoding import CodeRows, Distance, EncodedRows, Encoding
from pyela.problems import BlackBox, Knapsack, Problem, Table
from pyela.problems.base import WrappedProblem

type ConstraintCheck = Callable[[NDArray[np.integer]], Floats]

_MAX_VIOLATOR_COUNT = 1500
_MAX_VIOLATOR_CODES = 2**19
_MIN_VIOLATOR_COUNT = 20
# The model is kept until the number of checked violators has grown by this factor.
_REFIT_GROWTH = 1.3
_NOISE = 1e-3
_ITERATION_COUNT = 30


def unwrap_problem(problem: Problem) -> Problem:
    """Return the innermost source of a wrapped problem, or ``problem`` itself."""
    return unwrap_problem(problem.source) if isinstance(problem, WrappedProblem) else problem


def build_constraint_check(problem: Problem) -> ConstraintCheck | None:
    """Return the function that tests the constraints of ``problem`` without evaluating it.

    For a ``Knapsack`` these are its capacities, so that no proposal is changed by the repair. For
    a ``Table``, a solution without a feasible row has an infinite violation.
    """
    source = unwrap_problem(problem)
    if isinstance(source, Knapsack):
        weights, capacities = source.weights.T, source.capacities
        return lambda codes: np.maximum(codes @ weights - capacities, 0).sum(axis=1)
    if isinstance(source, BlackBox) and source.constraints is not None:
        return source.build_native_problem().check_constraints
    if isinstance(source, Table) and source.is_constrained:
        native_problem = source.get_native_problem()
        return lambda codes: np.where(np.isnan(native_problem.evaluate(codes, 1)[:, 0]), np.inf, 0)
    return None


class CheapConstraints:
    """Calls ``check``, and fits an additive model to a sample of the violators that it reports.

    Where one linear constraint is violated, the violation is that constraint's value, so the model
    also predicts the slack of feasible solutions. With several, it is a blend of them.
    """

    def __init__(self, check: ConstraintCheck | None, encoding: Encoding, n: int) -> None:
        self._check, self._encoding = check, encoding
        self._capacity = min(_MAX_VIOLATOR_COUNT, _MAX_VIOLATOR_CODES // n + _MIN_VIOLATOR_COUNT)
        self._violators: CodeRows = np.empty((0, n), np.int32)
        self._violations: Floats = np.empty(0)
        self._violator_count = self._fitted_count = 0
        self._model: AdditiveModel | None = None

    def compute_violations(self, codes: CodeRows, rng: Generator) -> Floats:
        """Return the violation of each row of ``codes``; 0 if it is allowed."""
        if self._check is None or len(codes) == 0:
            return np.zeros(len(codes))
        violations = np.asarray(self._check(codes.astype(np.int64)), float)
        is_informative = (violations > 0) & np.isfinite(violations)
        if new_count := int(is_informative.sum()):
            self._violator_count += new_count
            # Each call replaces only a part of the sample, which therefore stays diverse.
            new = rng.permutation(np.flatnonzero(is_informative))[: self._capacity // 8 + 1]
            kept = rng.permutation(len(self._violations))[: self._capacity - len(new)]
            self._violators = np.concatenate([self._violators[kept], codes[new]])
            self._violations = np.concatenate([self._violations[kept], violations[new]])
        return violations

    def update_model(self) -> AdditiveModel | None:
        """Return the model of the violation, unless the violators are too few or all alike."""
        if self._violator_count >= max(_MIN_VIOLATOR_COUNT, _REFIT_GROWTH * self._fitted_count):
            self._fitted_count, self._model = self._violator_count, None
            if spread := np.ptp(self._violations):
                encoding = self._encoding
                shares = np.exp(encoding.initial_logits)
                self._model = fit_additive_model(
                    EncodedRows(encoding, self._violators),
                    self._violations / spread,
                    Distance(shares / shares.sum(), np.ones(encoding.attribute_count)),
                    _NOISE,
                    _ITERATION_COUNT,
                )
        return self._model
