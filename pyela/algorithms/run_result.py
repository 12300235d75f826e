"""The result of a run."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, override

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyela._core import InputError
from pyela._validation.arguments import validate_integer
from pyela._validation.arrays import Floats, Series
from pyela.algorithms.budgeted_problem import History, RunConfig
from pyela.problems import Problem, Solutions, build_solutions
lazy from pyela.analysis.output.plot_style import Size
lazy from pyela.problems.fronts import plots
lazy from pyela.problems.fronts.convergence import choose_front_count, compute_convergence


@dataclass(frozen=True, eq=False, repr=False)
class Run(Solutions):
    """The final front of a run, with one solution per objective vector, and its earlier fronts.

    Attributes
    ----------
    solutions : ndarray of shape (point_count, n)
        The solutions of the final front.
    objectives : ndarray of shape (point_count, m)
        Their objective vectors.
    algorithm : str
        The label of the algorithm.
    evaluations : int
        The number of evaluations: the budget, unless the run ended early.
    checkpoints : tuple of int
        The evaluation counts at which the front was recorded.
    fronts : dict of int to ndarray
        The front at each checkpoint. For large archives, call ``front`` for one at a time.
    """

    algorithm: str
    evaluations: int
    checkpoints: tuple[int, ...]
    # (points, first, last): point i is in the fronts of the checkpoint indices first[i]..last[i].
    # `first` is ascending.
    _history: tuple[NDArray[Any], ...]

    def front(self, evaluations: int) -> Floats:
        """Return the front at a checkpoint, which is the result of a run with that budget.

        The exceptions are ``annealing`` and ``surrogate``, whose schedules depend on the budget.

        Parameters
        ----------
        evaluations : int
            One of ``checkpoints``.

        Returns
        -------
        ndarray of shape (point_count, m)
            The objective vectors of the front.
        """
        evaluations = validate_integer("evaluations", evaluations)
        index = bisect_left(self.checkpoints, evaluations)
        if self.checkpoints[index : index + 1] != (evaluations,):
            nearest = min(self.checkpoints, key=lambda count: abs(count - evaluations))
            raise InputError(f"no checkpoint at {evaluations}; the nearest is at {nearest}")
        points, first, last = self._history
        front: Floats = points[(first <= index) & (index <= last)]
        return front

    @property
    def fronts(self) -> dict[int, Floats]:
        """The front at each checkpoint, by evaluation count."""
        points, first, last = self._history
        ends = np.searchsorted(first, np.arange(len(self.checkpoints)), "right").tolist()
        fronts, rows, start = {}, np.arange(0), 0
        for index, (count, end) in enumerate(zip(self.checkpoints, ends, strict=True)):
            rows = np.concatenate([rows[last[rows] >= index], np.arange(start, end)])
            fronts[count], start = points[rows], end
        return fronts

    def compute_convergence(self) -> Series:
        """Compute the curve that ``plot_convergence`` draws.

        Returns
        -------
        pandas.Series
            The normalised hypervolume of the front, by the number of evaluations.
            ``attrs["is_exact"]`` is false if the values are estimated.
        """
        fronts = self._sample_fronts(choose_front_count(self.objectives.size))
        volumes, is_exact = compute_convergence(list(fronts.values()), self._get_directions())
        curve = pd.Series(volumes, pd.Index(list(fronts), name="evaluations"), name="hypervolume")
        curve.attrs["is_exact"] = is_exact
        return curve

    def plot_convergence(self, ax: Axes | None = None, *, size: Size | None = None) -> Axes:
        """Plot the normalised hypervolume of the front against the number of evaluations.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default those of a new pyplot figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.axes.Axes
            The axes. If there is no solution, they show the least violation.

        Notes
        -----
        Each objective is scaled from 0, its worst value in any plotted front, to 1, its best. The
        reference point is -0.1. Hypervolumes are divided by the largest, so the curves of different
        runs are not comparable; ``compare`` scores runs on one scale. At most 100 fronts are
        plotted. Large fronts of four or more objectives are estimated, as the axis then says.
        """
        ax = plots.resolve_axes(ax, size)
        curve = self.compute_convergence()
        volumes = np.asarray(curve, np.float64)
        plots.draw_convergence(ax, curve.index.tolist(), volumes, curve.attrs["is_exact"])
        if not volumes.any():
            plots.draw_message(ax, self._describe_infeasibility())
        return ax

    def _sample_fronts(self, max_count: int) -> dict[int, Floats]:
        """Return up to ``max_count`` fronts for ``plot_convergence``, by ascending evaluations.

        A subclass that keeps every evaluation can override this for a finer curve.
        """
        indices = np.unique(np.linspace(0, len(self.checkpoints) - 1, max_count).round())
        counts = [self.checkpoints[int(index)] for index in indices]
        # The checkpoints after an early stop all hold the final front.
        return {min(count, self.evaluations): self.front(count) for count in counts}

    @override
    def _format_headline(self) -> str:
        return f"{self.algorithm}, {self.evaluations} evaluations: {super()._format_headline()}"


def read_history(history: History, problem: Problem, label: str, config: RunConfig) -> Run:
    """Convert a history that was recorded with ``solutions=True`` to a ``Run``."""
    arrays = history.to_arrays(problem.get_native_problem(1))
    encoded_solutions, objectives, front_arrays = arrays[0], arrays[1], arrays[2:]
    violation = history.least_violation
    return Run(
        **vars(build_solutions(problem, encoded_solutions, objectives, least_violation=violation)),
        algorithm=label,
        evaluations=history.evaluations,
        checkpoints=tuple(config.checkpoints),
        _history=front_arrays,
    )
