"""The models of all outputs of a problem, as utilities and as constraints.

A utility is an objective's gap to the reference point, scaled so that the best feasible value so
far is 1. A constraint is satisfied at or below 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import log_ndtr

from pyela import _core
from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.constraints import unwrap_problem
from pyela.algorithms.surrogate.encoding import EncodedRows, Encoding, Float32s, Indices
from pyela.algorithms.surrogate.observations import Observations
from pyela.algorithms.surrogate.output_model import OutputModel
from pyela.problems import BlackBox, Problem

# The rows of the Gaussian processes (the window), and of the trends. Both shrink for many
# attributes. The work for a window is its number of pairs, times the terms and overhead of each.
_MIN_WINDOW_ROWS, _MAX_WINDOW_ROWS = 50, 700
_WINDOW_WORK = 3e8
_PAIR_OVERHEAD = 250
_MAX_TREND_ROWS = 10_000
_MAX_TREND_ATTRIBUTES = 2**20
_MAX_WINDOW_CENTRES = 32
# The reference point is beyond the front and the median of the first rows by this fraction.
_REFERENCE_MARGIN = 0.4
_REFERENCE_ROW_COUNT = 30
_MAX_UTILITY = 1e6


@dataclass(frozen=True)
class _AffineOutput:
    """The quantity ``factor * (output - origin)`` of the model with the index ``model``."""

    model: int
    origin: float
    factor: float

    def convert_values(self, values: Floats) -> Floats:
        return np.clip(self.factor * (values - self.origin), -_MAX_UTILITY, _MAX_UTILITY)


class Posterior:
    """A model of each output that matters, and one of the risk of failure once there is any.

    Attributes
    ----------
    front_rows : ndarray
        The feasible, non-dominated rows of the observations, as of ``update_front``.
    window_size : int
        The largest number of rows in a Gaussian process.
    """

    def __init__(self, problem: Problem, encoding: Encoding, observations: Observations) -> None:
        self._encoding, self._observations = encoding, observations
        self._signs = np.where(problem.maximise, 1.0, -1.0)
        self._limits = [
            (problem.output_names.index(name), limit, sign)
            for name, limits in _get_output_limits(problem).items()
            for limit, sign in zip(limits, (-1, 1), strict=True)
            if math.isfinite(limit)
        ]
        self._risk_index = len(problem.output_names)
        indices = sorted({*range(problem.m), *(index for index, _, _ in self._limits)})
        self._models = {index: OutputModel(encoding, len(indices)) for index in indices}
        self._outputs = observations.outputs
        self._objectives: list[_AffineOutput] = []
        self._constraints: list[_AffineOutput] = []
        self.front_rows: Indices = np.empty(0, np.intp)
        attribute_count = encoding.attribute_count
        pair_work = len(indices) * (attribute_count * len(encoding.metrics) + _PAIR_OVERHEAD)
        window_size = int(math.sqrt(_WINDOW_WORK / pair_work))
        self.window_size = min(max(window_size, _MIN_WINDOW_ROWS), _MAX_WINDOW_ROWS)
        trend_size = min(_MAX_TREND_ROWS, _MAX_TREND_ATTRIBUTES // attribute_count)
        self._trend_size = max(trend_size, self.window_size)

    @property
    def objective_count(self) -> int:
        """The number of utilities."""
        return len(self._signs)

    @property
    def model_count(self) -> int:
        """The number of Gaussian processes."""
        return len(self._models)

    def flag_used_metrics(self) -> NDArray[np.bool_]:
        """Return, for each model (row), whether it uses each metric."""
        return np.array([model.kernel.distance.shares > 0 for model in self._models.values()])

    def find_front(self, row_count: int) -> Indices:
        """Return the feasible, non-dominated rows among the first ``row_count``."""
        observations = self._observations
        rows = np.flatnonzero(observations.flag_feasible()[:row_count])
        gains = observations.outputs[rows, : self.objective_count] * self._signs
        return rows[_core.flag_nondominated(gains, 1)] if len(rows) else rows

    def update_front(self) -> None:
        """Find the front, and scale the utilities and the constraints. Some rows must succeed."""
        observations, m = self._observations, self.objective_count
        successes = np.flatnonzero(observations.success_counts)
        self._outputs = observations.clip_outputs()
        outputs = self._outputs[successes]
        gains = outputs[:, :m] * self._signs
        self.front_rows = self.find_front(len(observations))
        front = gains[successes.searchsorted(self.front_rows)] if len(self.front_rows) else gains
        best = front.max(axis=0)
        is_clipped = outputs[:, :m] != observations.outputs[successes, :m]
        first_gains = np.where(is_clipped, best, gains)[:_REFERENCE_ROW_COUNT]
        worst = np.minimum(front.min(axis=0), np.median(first_gains, axis=0))
        spreads = np.ptp(outputs, axis=0)
        spreads[spreads == 0] = 1
        ranges = (1 + _REFERENCE_MARGIN) * np.where(best > worst, best - worst, spreads[:m])
        self._objectives = [
            _AffineOutput(k, sign * (best[k] - ranges[k]), sign / ranges[k])
            for k, sign in enumerate(self._signs)
        ]
        self._constraints = [
            _AffineOutput(k, limit, sign / spreads[k]) for k, limit, sign in self._limits
        ]
        if self._compute_risks().any():
            self._constraints.append(_AffineOutput(self._risk_index, 0.5, 1.0))
            if self._risk_index not in self._models:
                self._models[self._risk_index] = OutputModel(
                    self._encoding, self.model_count, is_warped=False
                )

    def compute_utilities(self, rows: Indices) -> Floats:
        """Return the observed utilities, with a row for each of the successful ``rows``."""
        outputs = self._outputs[rows]
        return np.column_stack(
            [each.convert_values(outputs[:, each.model]) for each in self._objectives]
        )

    def update_models(self, centres: EncodedRows, rng: Generator) -> None:
        """Fit the models, with the Gaussian processes on the rows nearest to ``centres``."""
        observations = self._observations
        is_success = observations.success_counts > 0
        rows, encoded, window = self._select_rows(np.flatnonzero(is_success), centres)
        for index, model in self._models.items():
            if index == self._risk_index:
                rows, encoded, window = self._select_rows(np.arange(len(observations)), centres)
                values = self._compute_risks()[rows]
            else:
                values = self._outputs[rows, index]
            model.update_posterior(encoded, values, window, len(observations), rng)

    def predict_upper_bounds(self, queries: EncodedRows, z_score: float) -> tuple[Floats, Floats]:
        """Return the utilities ``z_score`` deviations above the mean, and log P(feasible)."""
        scores = np.array([-z_score, 0, z_score])
        quantiles = {k: each.predict_quantiles(queries, scores) for k, each in self._models.items()}
        utilities = [
            each.convert_values(quantiles[each.model][:, 2 if each.factor > 0 else 0])
            for each in self._objectives
        ]
        log_probabilities = np.zeros(len(queries))
        for each in self._constraints:
            low, median, high = each.convert_values(quantiles[each.model]).T
            log_probabilities += log_ndtr(-2 * z_score * median / (np.abs(high - low) + 1e-9))
        return np.column_stack(utilities), log_probabilities

    def sample_utilities(self, queries: EncodedRows, normals: Float32s) -> Floats:
        """Return joint samples of shape (m, queries, samples); 0 where they are infeasible.

        ``normals`` has the shape (model_count, queries, samples).
        """
        samples = {
            k: model.draw_samples(queries, block, has_noise=k == self._risk_index)
            for (k, model), block in zip(self._models.items(), normals, strict=True)
        }
        utilities = np.array(
            [each.convert_values(samples[each.model]) for each in self._objectives]
        )
        for each in self._constraints:
            utilities[0] *= each.convert_values(samples[each.model]) <= 0
        return utilities

    def linearise_outputs(self, starts: EncodedRows) -> list[tuple[Floats, Float32s]]:
        """Return the values at ``starts`` and a table per start, of each cost and constraint.

        A cost is a negated utility.
        """
        linearised = {k: model.linearise_mean(starts) for k, model in self._models.items()}
        costs = [_AffineOutput(each.model, each.origin, -each.factor) for each in self._objectives]
        outputs = []
        for each in [*costs, *self._constraints]:
            values, tables, slopes = linearised[each.model]
            factors = np.clip(each.factor * slopes, -_MAX_UTILITY, _MAX_UTILITY).astype(np.float32)
            outputs.append((each.convert_values(values), tables * factors[:, None]))
        return outputs

    def _compute_risks(self) -> Floats:
        """Return 1 for a failure and 0 otherwise, for each row.

        Without known output limits, a violation counts too: from 0.75 to 1.5, by its size.
        """
        violations = self._observations.violations
        risks = (self._observations.success_counts == 0).astype(float)
        if not self._limits and (is_violator := violations > 0).any():
            sizes = violations[is_violator]
            risks[is_violator] = 0.75 + 0.75 * sizes / (sizes + np.median(sizes))
        return risks

    def _select_rows(
        self, rows: Indices, centres: EncodedRows
    ) -> tuple[Indices, EncodedRows, Indices]:
        """Return the trend's part of ``rows``, its solutions, and the window's indices in it."""
        if len(rows) > self._trend_size:
            front_rows = self.front_rows[-self._trend_size // 2 :]
            rows = np.union1d(front_rows, rows[len(front_rows) - self._trend_size :])
        encoded = EncodedRows(self._encoding, self._observations.codes[rows])
        if len(rows) <= self.window_size:
            return rows, encoded, np.arange(len(rows))
        centres = centres.select_rows(np.arange(len(centres))[:_MAX_WINDOW_CENTRES])
        distances = centres.compute_distances(encoded, self._models[0].kernel.distance)
        window = np.argsort(distances.min(axis=0), kind="stable")[: self.window_size]
        return rows, encoded, np.sort(window)


def _get_output_limits(problem: Problem) -> dict[str, tuple[float, float]]:
    source = unwrap_problem(problem)
    return source.output_limits if isinstance(source, BlackBox) else {}
