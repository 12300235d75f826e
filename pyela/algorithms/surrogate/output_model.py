"""The model of one output: a warping, an additive trend of all rows, and a local process."""

import math

import numpy as np
from numpy.random import Generator
from scipy.linalg import lapack

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.additive_model import AdditiveModel, fit_additive_model
from pyela.algorithms.surrogate.encoding import Distance, EncodedRows, Encoding, Float32s, Indices
from pyela.algorithms.surrogate.gaussian_process import Covariance, GaussianProcess, Kernel
from pyela.algorithms.surrogate.kernel_learning import KernelLearner
from pyela.algorithms.surrogate.warping import Warping, list_warpings, select_warping

# The number of rows in one step of the kernel's parameters.
_MAX_LEARNING_ROWS = 160
# The steps of all outputs' kernel parameters when the data grow by a factor of e, the most outputs
# that share them, and the steps of one kernel in one update.
_STEPS_PER_GROWTH, _MAX_SHARING_OUTPUTS = 60.0, 6
_MAX_STEP_COUNT = 20
# The warping and the trend are kept until the data have grown by this factor.
_TREND_GROWTH = 1.1
_TREND_ITERATIONS = 80
# The rows that are held out to stop the trend's iterations: at most these, and one in eight.
_HELD_OUT_COUNT = 100
_MIN_HELD_OUT_STRIDE = 8


class OutputModel:
    """Predicts one of ``output_count`` outputs. ``update_posterior`` must be called first.

    Attributes
    ----------
    kernel : Kernel
        The kernel of the last update.
    """

    kernel: Kernel
    _process: GaussianProcess

    def __init__(
        self, encoding: Encoding, output_count: int = 1, *, is_warped: bool = True
    ) -> None:
        self._steps_per_growth = _STEPS_PER_GROWTH / min(max(output_count, 2), _MAX_SHARING_OUTPUTS)
        self._learner = KernelLearner(encoding)
        self._is_warped = is_warped
        self.kernel = self._learner.build_kernel()
        self._warping = Warping(0, 0.0, 1.0)
        self._trend: AdditiveModel | None = None
        self._learnt_count = self._trend_count = 1

    def update_posterior(
        self, rows: EncodedRows, values: Floats, window: Indices, total_count: int, rng: Generator
    ) -> None:
        """Fit the trend to ``values`` at all ``rows``, and the process to those at ``window``.

        ``total_count`` is the number of evaluations so far, which sets how much is learnt anew.
        """
        local_rows = rows.select_rows(window)
        is_stale = total_count >= _TREND_GROWTH * self._trend_count
        is_stale = is_stale or not self._warping.is_defined_on(values)
        warpings = list_warpings(values) if is_stale and self._is_warped else []
        self._learn_kernel(local_rows, values[window], warpings, total_count, rng)
        targets = self._warping.warp_values(values)
        if is_stale:
            self._trend_count = total_count
            self._trend = self._fit_trend(rows, targets) if len(window) < len(rows) else None
        covariance = Covariance(self.kernel, local_rows)
        self._process = GaussianProcess(
            covariance, targets[window] - self._predict_trend(local_rows)
        )
        if self._trend is not None:
            # The trend's residuals understate the errors, and the targets overstate them.
            _, variance = covariance.solve_targets(targets[window])
            self._process.signal_variance = math.sqrt(self._process.signal_variance * variance)

    def predict_quantiles(self, queries: EncodedRows, scores: Floats) -> Floats:
        """Return a row per query: its quantiles at the standard normal ``scores``."""
        means, deviations = self._process.predict_marginals(queries)
        means += self._predict_trend(queries)
        return self._warping.restore_values(means[:, None] + deviations[:, None] * scores)

    def draw_samples(
        self, queries: EncodedRows, normals: Float32s, *, has_noise: bool = False
    ) -> Floats:
        """Turn the standard ``normals``, with a row per query, into joint posterior samples."""
        process = self._process
        means, covariance = process.predict_jointly(queries)
        jitter = process.signal_variance * (1e-5 + has_noise * process.noise)
        while True:
            factor, status = lapack.dpotrf(covariance + jitter * np.eye(len(means)), lower=True)
            if status == 0:
                break
            jitter *= 10
        samples = factor.astype(np.float32) @ normals
        return self._warping.restore_values(
            samples + (means + self._predict_trend(queries))[:, None]
        )

    def linearise_mean(self, starts: EncodedRows) -> tuple[Floats, Float32s, Floats]:
        """Return the prediction at ``starts``, a table for each, and the factor of that table."""
        targets = self._process.predict_marginals(starts)[0] + self._predict_trend(starts)
        tables = self._process.linearise_mean(starts)
        if self._trend is not None:
            tables += self._trend.table[:, None]
        warping = self._warping
        return warping.restore_values(targets), tables.T, warping.compute_slopes(targets)

    def _predict_trend(self, rows: EncodedRows) -> Floats | float:
        return 0.0 if self._trend is None else self._trend.predict_values(rows)

    def _learn_kernel(
        self,
        rows: EncodedRows,
        values: Floats,
        warpings: list[Warping],
        total_count: int,
        rng: Generator,
    ) -> None:
        """Take steps of the kernel's parameters, and select among ``warpings`` at each."""
        growth = math.log(total_count / self._learnt_count)
        step_count = min(_MAX_STEP_COUNT, max(bool(warpings), int(self._steps_per_growth * growth)))
        if step_count > 0:
            self._learnt_count = total_count
        for _ in range(step_count):
            sample = np.sort(rng.permutation(len(rows))[:_MAX_LEARNING_ROWS])
            covariance = Covariance(self._learner.build_kernel(), rows.select_rows(sample))
            if warpings:
                self._warping = select_warping(warpings, covariance, values[sample])
            if np.ptp(targets := self._warping.warp_values(values[sample])) > 0:
                self._learner.update_parameters(covariance, targets)
        self.kernel = self._learner.build_kernel(is_pruned=True)

    def _fit_trend(self, rows: EncodedRows, targets: Floats) -> AdditiveModel:
        kernel = self.kernel
        # Steps at the edges of bins would be errors that the process cannot fit.
        relevances = np.sqrt(kernel.distance.relevances) * rows.encoding.is_exact
        distance = Distance(kernel.distance.shares, relevances)
        held_out_rows = slice(None, None, len(rows) // _HELD_OUT_COUNT + _MIN_HELD_OUT_STRIDE)
        return fit_additive_model(
            rows, targets, distance, kernel.noise, _TREND_ITERATIONS, held_out_rows
        )
