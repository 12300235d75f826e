"""A kernel's parameters, learnt by ascending their posterior density a few steps at a time."""

import numpy as np
from scipy.special import expit, softmax

from pyela import _core
from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.encoding import Distance, Encoding
from pyela.algorithms.surrogate.gaussian_process import Covariance, Kernel

# The normal priors and the bounds of logit(additive_share), log(rate) and log(noise).
_SHAPE_MEANS = (1.0, -0.3, -6.0)
_SHAPE_DEVIATIONS = (3.0, 1.2, 3.0)
_SHAPE_LOWER_BOUNDS = (-7.0, -2.5, -10.5)
_SHAPE_UPPER_BOUNDS = (9.0, 3.0, 0.0)
# The standard deviations of the logarithms of a metric's share and of an attribute's relevance.
_SHARE_DEVIATION = 3.0
_RELEVANCE_DEVIATION = 1.0
# Predictions skip a metric whose share is below this fraction of the largest.
_NEGLIGIBLE_SHARE = 0.02
_MIN_STEP, _INITIAL_STEP, _MAX_STEP = 0.05, 0.3, 0.8


class KernelLearner:
    """The parameters of one output's kernel, and the state of their optimiser (Rprop).

    Attributes
    ----------
    parameters : ndarray
        The three shape parameters, the logits of the metrics' shares, and those of the attributes'
        relevances.
    """

    def __init__(self, encoding: Encoding) -> None:
        metric_count, attribute_count = len(encoding.metrics), encoding.attribute_count
        self._splits = [3, 3 + metric_count]
        self._prior_means = np.r_[_SHAPE_MEANS, encoding.initial_logits, np.zeros(attribute_count)]
        self._prior_deviations = np.r_[
            _SHAPE_DEVIATIONS,
            np.full(metric_count, _SHARE_DEVIATION),
            np.full(attribute_count, _RELEVANCE_DEVIATION),
        ]
        self.parameters = self._prior_means.copy()
        self._steps = np.full(len(self.parameters), _INITIAL_STEP)
        self._signs = np.zeros(len(self.parameters))

    def build_kernel(self, *, is_pruned: bool = False) -> Kernel:
        """Return the current kernel; if ``is_pruned``, without its negligible metrics."""
        shape, share_logits, relevance_logits = np.split(self.parameters, self._splits)
        shares = softmax(share_logits)
        if is_pruned:
            shares[shares < _NEGLIGIBLE_SHARE * shares.max()] = 0
        distance = Distance(shares, len(relevance_logits) * softmax(relevance_logits))
        return Kernel(distance, float(expit(shape[0])), *np.exp(shape[1:]).tolist())

    def update_parameters(self, covariance: Covariance, targets: Floats) -> None:
        """Improve the parameters, given the ``covariance`` under ``build_kernel()``."""
        gradient = compute_likelihood_gradient(covariance, targets)
        gradient -= (self.parameters - self._prior_means) / self._prior_deviations**2
        signs = np.sign(gradient)
        agreements = signs * self._signs
        self._steps *= np.where(agreements < 0, 0.5, np.where(agreements > 0, 1.3, 1))
        np.clip(self._steps, _MIN_STEP, _MAX_STEP, out=self._steps)
        self._signs = np.where(agreements < 0, 0, signs)
        self.parameters += self._signs * self._steps
        self.parameters[:3] = np.clip(self.parameters[:3], _SHAPE_LOWER_BOUNDS, _SHAPE_UPPER_BOUNDS)


def compute_likelihood_gradient(covariance: Covariance, targets: Floats) -> Floats:
    """Return the restricted log-likelihood's gradient by ``KernelLearner.parameters``."""
    kernel, rows, distances = covariance.kernel, covariance.rows, covariance.distances
    weights, signal_variance = covariance.solve_targets(targets)
    # The derivative by each entry of the variogram.
    adjoint = (covariance.precision - np.outer(weights, weights / signal_variance)) / 2
    slopes = kernel.compute_slopes(distances)
    variogram_sum = np.vdot(adjoint, covariance.variogram)
    pair_weights = adjoint.astype(np.float32) * slopes
    # The derivative by the logarithm of each metric's weight for each attribute.
    terms = np.outer(kernel.distance.shares, kernel.distance.relevances)
    for row, metric in zip(terms, rows.encoding.metrics, strict=True):
        columns = rows.get_columns(metric.view)
        row *= metric.norms * _core.sum_pair_terms(
            metric.term, columns, metric.scales, pair_weights
        )
    total = terms.sum()
    return np.concatenate(
        [
            [
                kernel.additive_share * (np.vdot(adjoint, distances) - variogram_sum),
                total - variogram_sum,
                -covariance.noise * np.trace(adjoint),
            ],
            terms.sum(axis=1) - total * kernel.distance.shares,
            terms.sum(axis=0) - total * kernel.distance.relevances / terms.shape[1],
        ]
    )
