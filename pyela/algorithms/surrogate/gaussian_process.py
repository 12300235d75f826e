"""A Gaussian process with an unknown constant mean, on a distance between solutions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.encoding import Distance, EncodedRows, Float32s


@dataclass(frozen=True)
class Kernel:
    """The covariance -γ(d) at distance d, up to a constant and a factor.

    The variogram γ(d) = a d + (1 - a) (1 - exp(-rate d)) / rate, with a = ``additive_share``,
    blends an additive model with interactions of all orders. At a small ``rate`` these are mostly
    pairwise. ``noise`` is the variance of an observation's error, in the same unit.
    """

    distance: Distance
    additive_share: float
    rate: float
    noise: float

    def compute_variogram(self, distances: Float32s) -> Float32s:
        """Return γ at ``distances``."""
        values = np.exp(distances * -self.rate)
        values -= 1
        values *= (self.additive_share - 1) / self.rate
        values += self.additive_share * distances
        return values

    def compute_slopes(self, distances: Float32s) -> Float32s:
        """Return the derivative of γ at ``distances``."""
        return self.additive_share + (1 - self.additive_share) * np.exp(distances * -self.rate)


class Covariance:
    """The Cholesky factor of the covariance of centred observations at two or more ``rows``."""

    def __init__(self, kernel: Kernel, rows: EncodedRows) -> None:
        self.kernel, self.rows = kernel, rows
        self.distances = rows.compute_distances(rows, kernel.distance)
        self.variogram = kernel.compute_variogram(self.distances)
        self.row_means = self.variogram.mean(axis=1, dtype=np.float64)
        self.noise = kernel.noise
        while (factor := self._factorise()) is None:
            self.noise *= 10  # Rounding in float32 made the matrix indefinite.
        self.factor = factor

    def _factorise(self) -> Floats | None:
        # Centring leaves the constant vector with eigenvalue 0. Here it gets the eigenvalue 1.
        count = len(self.rows)
        offsets = self.row_means + ((1 - self.noise) / count - self.row_means.mean()) / 2
        matrix = offsets - self.variogram
        matrix += offsets[:, None]
        matrix.flat[:: count + 1] += self.noise
        factor, status = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        return None if status else factor

    def solve_targets(self, targets: Floats) -> tuple[Floats, Floats]:
        """Return each row's weight in the posterior mean, and the estimate of the kernel's factor.

        ``targets`` is a vector, or has a column per output.
        """
        centred = targets - targets.mean(axis=0)
        weights, _ = lapack.dpotrs(self.factor, centred, lower=True)
        return weights, np.maximum((weights * centred).sum(axis=0) / (len(centred) - 1), 1e-30)

    @cached_property
    def precision(self) -> Floats:
        """The pseudo-inverse of the covariance."""
        lower, _ = lapack.dpotri(self.factor, lower=True)
        precision: Floats = lower + lower.T - 1 / len(lower)
        precision.flat[:: len(lower) + 1] -= lower.diagonal()
        return precision


class GaussianProcess:
    """The posterior given ``targets`` at the rows of ``covariance``.

    Attributes
    ----------
    signal_variance : float
        The factor of the kernel; at first, its restricted maximum-likelihood estimate.
    """

    def __init__(self, covariance: Covariance, targets: Floats) -> None:
        self._kernel, self._rows = covariance.kernel, covariance.rows
        self._weights, signal_variance = covariance.solve_targets(targets)
        self.signal_variance, self.noise = float(signal_variance), covariance.noise
        self._target_mean = float(targets.mean())
        grand_mean = float(covariance.row_means.mean())
        self._row_offsets = (covariance.row_means - grand_mean).astype(np.float32)
        self._variance_offset = self.noise / len(targets) - grand_mean
        # Multiplying by the inverse is about twice as fast as a triangular solve.
        inverse, _ = lapack.dtrtri(covariance.factor, lower=True)
        self._inverse_factor = inverse.astype(np.float32)

    def predict_marginals(self, queries: EncodedRows) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation, without noise, at each of ``queries``."""
        means, variogram_means, projections = self._condition_queries(queries)
        variances = 2 * variogram_means + self._variance_offset
        variances -= np.vecdot(projections, projections)
        return means, np.sqrt(self.signal_variance * np.maximum(variances, 0))

    def predict_jointly(self, queries: EncodedRows) -> tuple[Floats, Floats]:
        """Return the means at ``queries``, and their covariance matrix without noise."""
        means, variogram_means, projections = self._condition_queries(queries)
        distances = queries.compute_distances(queries, self._kernel.distance)
        covariance = variogram_means[:, None] + (variogram_means + self._variance_offset)
        covariance -= self._kernel.compute_variogram(distances) + projections @ projections.T
        return means, self.signal_variance * covariance

    def linearise_mean(self, starts: EncodedRows) -> Float32s:
        """Return a column per start: the table of the mean, to first order in the distances."""
        kernel = self._kernel
        slopes = kernel.compute_slopes(starts.compute_distances(self._rows, kernel.distance))
        coefficients = np.ascontiguousarray((slopes * -self._weights).T, np.float32)
        histograms = self._rows.feature_matrix.T @ coefficients
        return self._rows.encoding.build_tables(histograms, kernel.distance)

    def _condition_queries(self, queries: EncodedRows) -> tuple[Floats, Floats, Float32s]:
        distances = queries.compute_distances(self._rows, self._kernel.distance)
        variogram = self._kernel.compute_variogram(distances)
        variogram_means = variogram.mean(axis=1)
        covariances = np.subtract(self._row_offsets, variogram, out=variogram)
        covariances += variogram_means[:, None]
        means = self._target_mean + (covariances @ self._weights.astype(np.float32)).astype(float)
        projections = blas.strmm(1, self._inverse_factor, covariances.T, lower=1, overwrite_b=1).T
        return means, variogram_means.astype(float), projections
