"""The results of each algorithm on each instance, as dense arrays."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyela.analysis.data.arrays import Floats, Indices, compute_nanmean
from pyela.analysis.data.run_status import OK, Statuses

# PAR10, the penalised average runtime, counts a timeout as this multiple of the cutoff.
PAR_FACTOR = 10


@dataclass(frozen=True, eq=False, repr=False)
class Performance:
    """The values of one indicator, as ``Dataset.performance`` holds them.

    Attributes
    ----------
    indicator : str
        The name of the result column.
    maximise : bool
        Whether a larger value is better.
    instances, algorithms : Index
        The labels of the first and second axis of each array.
    curves : ndarray of shape (instance_count, algorithm_count, checkpoint_count)
        The mean over runs at each checkpoint. A shorter curve is padded with its last value.
    evaluations : ndarray of shape (instance_count, algorithm_count, checkpoint_count)
        The number of evaluations at each checkpoint; NaN if unknown.
    runs : ndarray of shape (instance_count, algorithm_count, run_count)
        Each run's final value, padded with NaN. A failed run has its penalty.
    statuses : ndarray of shape (instance_count, algorithm_count, run_count)
        Each run's status code; 0 is success.
    cutoff : float or None
        The time limit if the values are running times, and otherwise None.
    penalty : float or None
        The value of a failed run, if one was specified.
    """

    indicator: str
    maximise: bool
    instances: pd.Index
    algorithms: pd.Index
    curves: Floats
    evaluations: Floats
    runs: Floats
    statuses: Statuses
    cutoff: float | None = None
    penalty: float | None = None

    @property
    def failure_counts(self) -> pd.DataFrame:
        """The number of failed runs, with a row per instance and a column per algorithm."""
        return pd.DataFrame((self.statuses != OK).sum(axis=2), self.instances, self.algorithms)

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that converts a value to a loss, for which smaller is better."""
        return -1 if self.maximise else 1

    @property
    def means(self) -> pd.DataFrame:
        """The mean at the full budget, with a row per instance and a column per algorithm."""
        return pd.DataFrame(self.curves[:, :, -1], self.instances, self.algorithms)

    @property
    def single_best(self) -> str:
        """The algorithm with the best mean over all instances."""
        return str((self.sign * self.means).mean().idxmin())

    @property
    def virtual_best(self) -> float:
        """The mean over instances of the best algorithm's mean."""
        return float(self.sign * (self.sign * self.means).min(axis="columns").mean())

    def take(self, rows: Indices, *, axis: int = 0) -> Performance:
        """Select instances or algorithms by index.

        Parameters
        ----------
        rows : ndarray of int
            Indices into ``instances``, or into ``algorithms``.
        axis : {0, 1}, default 0
            0 to select instances, and 1 to select algorithms.

        Returns
        -------
        Performance
            The selected results, in this order.
        """
        return replace(
            self,
            instances=self.instances if axis else self.instances[rows],
            algorithms=self.algorithms[rows] if axis else self.algorithms,
            curves=self.curves.take(rows, axis),
            evaluations=self.evaluations.take(rows, axis),
            runs=self.runs.take(rows, axis),
            statuses=self.statuses.take(rows, axis),
        )

    def resample_curves(self) -> Floats:
        """Reduce each curve to at most ten points.

        Returns
        -------
        ndarray of shape (instance_count, algorithm_count, min(checkpoint_count, 10))
            The value at each tenth of the budget, or ``curves`` if it has up to ten checkpoints.
            If a curve's evaluations are unknown, its checkpoints count as evenly spaced.
        """
        if (checkpoint_count := self.curves.shape[2]) <= 10:
            return self.curves
        is_unknown = np.isnan(self.evaluations).any(axis=2, keepdims=True)
        positions = np.where(is_unknown, np.arange(1, checkpoint_count + 1), self.evaluations)
        budgets = np.ceil(positions[:, :, -1:] * np.arange(1, 11) / 10)
        reached_counts = (positions[:, :, None, :] <= budgets[..., None]).sum(axis=3)
        return np.take_along_axis(self.curves, np.maximum(reached_counts - 1, 0), axis=2)

    def deduct_feature_cost(self, cost: Floats) -> Floats:
        """Compute the mean results when the features' cost is part of the budget.

        A running time has the cost added. Above the cutoff it counts as ``penalty``, by default
        ten times the cutoff. A curve is interpolated linearly at the budget minus the cost.

        Parameters
        ----------
        cost : ndarray of shape (instance_count,)
            The features' cost, in evaluations or in the unit of the running times.

        Returns
        -------
        ndarray of shape (instance_count, algorithm_count)
            The mean over runs; NaN if the remaining budget is below the first checkpoint.
        """
        if self.cutoff is not None:
            total = self.runs + cost[:, None, None]
            penalty = PAR_FACTOR * self.cutoff if self.penalty is None else self.penalty
            total = np.where(total > self.cutoff, penalty, total)
            return compute_nanmean(np.where(self.statuses == OK, total, self.runs), axis=2)
        remaining = self.evaluations[:, :, -1:] - cost[:, None, None]
        reached_counts = (self.evaluations <= remaining).sum(axis=2, keepdims=True)
        adjacent = np.clip(reached_counts + np.array([-1, 0]), 0, self.curves.shape[2] - 1)
        x0, x1 = np.moveaxis(np.take_along_axis(self.evaluations, adjacent, axis=2), 2, 0)
        y0, y1 = np.moveaxis(np.take_along_axis(self.curves, adjacent, axis=2), 2, 0)
        fraction = (remaining[:, :, 0] - x0) / np.where(x1 > x0, x1 - x0, 1)
        is_reached = reached_counts[:, :, 0] > 0
        values = np.where(is_reached, y0 + fraction * (y1 - y0), np.nan)
        return np.asarray(values)

    def __repr__(self) -> str:
        return (
            f"<{self.indicator} of {len(self.algorithms)} algorithms "
            f"on {len(self.instances)} instances>"
        )
