"""Repeated measurements: their means, whether they differ, and which solutions to repeat."""

import numpy as np
from numpy.typing import NDArray
lazy from scipy import special

from pyela._validation.arrays import Floats
from pyela.evaluation.records import Evaluations
from pyela.indicators import ranks
from pyela.problems import BlackBox, Problem

# Smaller relative differences come from the order of a sum, or from a spreadsheet's 15 digits.
RELATIVE_TOLERANCE = 1e-11
# The probability that a measurement of an unchanged function exceeds `compute_tolerances`.
_FALSE_ALARM_PROBABILITY = 1e-4
# A solution one rank further from the front is measured this many times less often.
_RANK_FACTOR = 4.0


def is_equal_within_rounding(first: Floats, second: Floats) -> bool:
    """Return whether two arrays of outputs are equal, apart from rounding errors."""
    return bool(np.allclose(first, second, rtol=RELATIVE_TOLERANCE, atol=0))


class Measurements:
    """The successful calls among ``evaluations``, grouped by solution in order of appearance.

    Attributes
    ----------
    codes : ndarray of shape (solution_count, n)
        The distinct solutions.
    means : ndarray of shape (solution_count, output_count)
        The mean outputs of each.
    counts : ndarray of shape (solution_count,)
        The number of calls of each.
    first_rows : ndarray of shape (solution_count,)
        The row of ``evaluations`` at which each appears first.
    repeat_count : int
        The number of calls beyond each solution's first.
    is_noisy : bool
        Whether two calls of one solution differ.
    """

    def __init__(self, evaluations: Evaluations) -> None:
        rows = np.flatnonzero(np.isfinite(evaluations.violations))
        codes, outputs = np.ascontiguousarray(evaluations.codes[rows]), evaluations.outputs[rows]
        keys = codes.view(np.dtype((np.void, codes.itemsize * codes.shape[1]))).ravel()
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first)
        first, groups = first[order], np.argsort(order)[groups]
        self.codes, self.first_rows = codes[first], rows[first]
        self.counts = np.bincount(groups, minlength=len(first))
        self.repeat_count = len(rows) - len(first)
        self.is_noisy = not is_equal_within_rounding(outputs, outputs[first][groups])
        self._first_violations = evaluations.violations[self.first_rows]
        # Summing differences from the first call keeps the mean of equal values exact.
        differences = np.zeros_like(outputs[first])
        np.add.at(differences, groups, outputs - outputs[first][groups])
        self.means: Floats = outputs[first] + differences / self.counts[:, None]
        self._residuals = outputs - self.means[groups]

    def compute_violations(self, problem: Problem) -> Floats:
        """Return each solution's violation, with the output limits applied to its means."""
        if not (isinstance(problem, BlackBox) and problem.output_limits):
            return self._first_violations
        native_problem = problem.build_native_problem()
        return native_problem.check_constraints(self.codes) + native_problem.check_outputs(
            self.means
        )

    def compute_tolerances(self) -> Floats:
        """Return, per output, a difference from a mean that noise alone is unlikely to cause."""
        tolerances = np.full(self.means.shape[1], np.inf)
        if self.repeat_count > 0:
            deviations = np.sqrt(2 * (self._residuals**2).sum(axis=0) / self.repeat_count)
            tolerances = -special.stdtrit(self.repeat_count, _FALSE_ALARM_PROBABILITY) * deviations
        if len(self.means) >= 10:
            # The spread between solutions includes the noise, and so bounds it.
            tolerances = np.minimum(tolerances, 2 * np.ptp(self.means, axis=0))
        return tolerances

    def select_candidates(self, problem: Problem, count: int) -> NDArray[np.integer]:
        """Return the codes of up to ``count`` feasible solutions to measure again.

        These are the solutions on or near the front of the means that have the fewest calls.
        """
        indices = np.flatnonzero(self.compute_violations(problem) == 0)
        if len(indices) == 0:
            return self.codes[:0]
        front_indices = ranks(self.means[indices, : problem.m], maximise=problem.maximise)
        priorities = np.log(self.counts[indices]) + np.log(_RANK_FACTOR) * front_indices
        order = np.argsort(priorities, kind="stable")[:count]
        return np.asarray(self.codes[indices[order]])
