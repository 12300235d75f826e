"""Increasing transformations that make an output closer to a Gaussian process."""

from dataclasses import dataclass

import numpy as np

from pyela._validation.arrays import Floats
from pyela.algorithms.surrogate.gaussian_process import Covariance

# A logarithm's origin lies beyond the extreme value by these multiples of its gap to the median.
_ORIGIN_GAPS = (4.0, 1.0, 0.25, 0.05)
# The gain in log-likelihood that a logarithm needs over the identity.
_MIN_LIKELIHOOD_GAIN = 2.0
_MAX_EXPONENT = 30.0


@dataclass(frozen=True)
class Warping:
    """With u = (y - origin) / scale: u if ``sign`` is 0, and otherwise sign log(sign u)."""

    sign: int
    origin: float
    scale: float

    def is_defined_on(self, values: Floats) -> bool:
        """Return whether all ``values`` can be warped."""
        return self.sign == 0 or bool((self.sign * (values - self.origin) > 0).all())

    def warp_values(self, values: Floats) -> Floats:
        """Return the targets that the model fits."""
        units = (values - self.origin) / self.scale
        return self.sign * np.log(self.sign * units) if self.sign else units

    def restore_values(self, targets: Floats) -> Floats:
        """Invert ``warp_values``."""
        if self.sign == 0:
            return self.origin + self.scale * targets
        return self.origin + self.sign * self.compute_slopes(targets)

    def compute_slopes(self, targets: Floats) -> Floats:
        """Return the derivative of ``restore_values``."""
        return self.scale * np.exp(np.minimum(self.sign * targets, _MAX_EXPONENT))


def list_warpings(values: Floats) -> list[Warping]:
    """Return the identity, followed by the logarithms that are defined on ``values``."""
    median = float(np.median(values))
    warpings = [Warping(0, median, float(np.ptp(values)) or 1.0)]
    for sign, extreme in (1, float(values.min())), (-1, float(values.max())):
        if gap := median - extreme:
            origins = [0.0, *(extreme - factor * gap for factor in _ORIGIN_GAPS)]
            warpings += [Warping(sign, origin, abs(median - origin)) for origin in origins]
    return [each for each in warpings if each.is_defined_on(values)]


def select_warping(warpings: list[Warping], covariance: Covariance, values: Floats) -> Warping:
    """Return the one of ``warpings`` under which ``values`` are most likely."""
    targets = [each.warp_values(values) for each in warpings]
    _, variances = covariance.solve_targets(np.column_stack(targets))
    costs = [
        np.log(variance) / 2
        + np.log(each.compute_slopes(column)).mean()
        + abs(each.sign) * _MIN_LIKELIHOOD_GAIN / len(values)
        for each, column, variance in zip(warpings, targets, variances, strict=True)
    ]
    return warpings[int(np.argmin(costs))]
