"""The result type for a set of solutions."""

import math
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyela import _core
from pyela._core import InputError
from pyela._validation.arrays import Floats, Series
from pyela.problems.base import Problem
from pyela.spaces import Permutations, Space, Subsets
lazy from pyela.analysis.output.plot_style import Size
lazy from pyela.problems.fronts import plots, tables
lazy from pyela.problems.fronts.knee import find_knee_index

# The one import from a higher layer. It is resolved when `write_report` is first called.
lazy from pyela.report import write_sample_report


class SpaceSummary(NamedTuple):
    """What a result keeps of its space. It holds none of the user's objects.

    ``item_space`` is the space of permutations or subsets, and None for one of vectors.
    """

    size: float
    item_space: Permutations | Subsets | None = None


_UNKNOWN_SPACE = SpaceSummary(math.inf)


@dataclass(frozen=True, eq=False, repr=False)
class Solutions:
    """Solutions and their objectives. ``len`` gives the number of rows.

    Attributes
    ----------
    solutions : ndarray of shape (rows, n)
        The variables' values, a row per solution.
    objectives : ndarray of shape (rows, m)
        The objectives of each solution. Minimised ones are not negated.
    variable_names : tuple of str
        The name of each variable; by default ``x1``, ``x2``, ...
    objective_names : tuple of str
        The name of each objective; by default ``f1``, ``f2``, ...
    maximise : tuple of bool
        Whether each objective is maximised; empty if the directions were not given.
    least_violation : float
        0 unless no feasible solution was found. Then it is the smallest sum of positive constraint
        values, or infinity if every evaluation failed.
    counts : ndarray of shape (rows,) or None
        For a noisy function, the number of measurements of which each row is the mean.
    outputs : mapping of str to ndarray of shape (rows,), or None
        The function's further outputs, by name.
    """

    solutions: NDArray[Any]
    objectives: Floats
    _: KW_ONLY
    variable_names: tuple[str, ...] = ()
    objective_names: tuple[str, ...] = ()
    maximise: tuple[bool, ...] = ()
    least_violation: float = 0.0
    counts: NDArray[np.integer] | None = None
    outputs: Mapping[str, Floats] | None = None
    # The dtype of each variable, if `solutions` has dtype object.
    _variable_dtypes: tuple[np.dtype[Any], ...] = ()
    _space_summary: SpaceSummary = _UNKNOWN_SPACE

    def __post_init__(self) -> None:
        if not self.variable_names:
            names = _core.list_front_columns(0, self.solutions.shape[1])
            object.__setattr__(self, "variable_names", tuple(names))
        if not self.objective_names:
            names = _core.list_front_columns(self.objectives.shape[1], 0)
            object.__setattr__(self, "objective_names", tuple(names))

    def __len__(self) -> int:
        return len(self.objectives)

    def to_frame(self) -> pd.DataFrame:
        """Tabulate the solutions.

        Returns
        -------
        pandas.DataFrame
            A row per solution. The columns are the variables, each with its own dtype, the
            objectives, any further outputs, and for a noisy function ``count``.
        """
        return tables.build_frame(self._list_columns())

    def select_knee(self) -> Series:
        """Select the solution with the best trade-off between the objectives.

        Returns
        -------
        pandas.Series
            A row of ``to_frame()``, named by its index. Each value keeps its type.

        Raises
        ------
        InputError
            If there is no solution.

        Notes
        -----
        Each objective is scaled from 0, its worst value among these solutions, to 1, its best. The
        knee has the largest sum, if that is at least 0.1 above the sum of every solution that has
        a 0. Otherwise, as on a linear or concave front, it has the largest minimum. A tie is broken
        by the other of these two criteria, and then by the objectives in order.
        """
        if not len(self):
            raise InputError(f"there is no knee to select: {self._describe_infeasibility()}")
        row = find_knee_index(self.objectives, self._get_directions())
        columns = self._list_columns(slice(row, row + 1))
        return pd.Series(
            [column.values.item() for column in columns],
            index=[column.name for column in columns],
            dtype=object,
            name=row,
        )

    def plot_front(self, ax: Axes | None = None, *, size: Size | None = None) -> Axes:
        """Plot the objectives, and mark the knee.

        One or two objectives give a scatter plot. More give parallel coordinates, with each
        objective's best value at the top, and a sample of 500 lines for a larger front.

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
        """
        maximise = self._get_directions()
        ax = plots.resolve_axes(ax, size)
        plots.draw_front(ax, self.objectives, self.objective_names, maximise)
        if not len(self):
            plots.draw_message(ax, self._describe_infeasibility())
        return ax

    def write_report(self, out: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write an HTML report on this result. It evaluates nothing.

        Parameters
        ----------
        out : str or path
            The output directory. It must be new, empty or an earlier report, which is replaced.
        title : str, optional
            The name of the result in the heading.

        Returns
        -------
        pathlib.Path
            The page, ``index.html`` in ``out``.

        Notes
        -----
        Every report has the front and its knee, and that of a run its convergence. With a
        ``history``, it also says which variables matter and interact, why the problem is hard, and
        what to run next.
        """
        self._get_directions()  # Raises if they are unknown.
        return write_sample_report(self, out, title=title)

    def __repr__(self) -> str:
        return f"<{self._format_headline()}>"

    def _repr_html_(self) -> str:
        return tables.render_preview_html(self._list_summary_lines(), self._list_columns())

    def _format_summary(self) -> str:
        """Return the summary lines and the first rows: the ``repr`` of a detailed subclass."""
        return tables.render_preview_text(self._list_summary_lines(), self._list_columns())

    def _list_summary_lines(self) -> list[str]:
        """Return the unescaped lines above the table of rows. A subclass can add its notes."""
        return [self._format_headline()]

    def _format_headline(self) -> str:
        n, m = self.solutions.shape[1], self.objectives.shape[1]
        sizes = f"{len(self)} solutions of {n} variables and {m} objectives"
        return sizes if len(self) else f"{sizes}; {self._describe_infeasibility()}"

    def _describe_infeasibility(self) -> str:
        text = "no feasible solution was found"
        if self.least_violation > 0:
            text += f", and the least violation is {self.least_violation:.6g}"
        return text + " (every evaluation failed)" * math.isinf(self.least_violation)

    def _get_directions(self) -> tuple[bool, ...]:
        if not self.maximise:
            raise InputError(
                "the objectives' directions are unknown; pass maximise=(True, False, ...) to "
                "Solutions"
            )
        return self.maximise

    def _list_columns(self, rows: slice = slice(None)) -> list[tables.Column]:
        """Return the columns of ``to_frame``, restricted to ``rows``."""
        variables = list(self.solutions[rows].T)
        for i, dtype in enumerate(self._variable_dtypes):
            variables[i] = variables[i].astype(dtype, copy=False)
        outputs = self.outputs or {}
        # Each group's names, values, and rank in a preview.
        groups = [
            (self.variable_names, variables, 1),
            (self.objective_names, list(self.objectives[rows].T), 0),
            (tuple(outputs), [values[rows] for values in outputs.values()], 2),
        ]
        columns = [
            tables.Column(name, values, rank)
            for names, arrays, rank in groups
            for name, values in zip(names, arrays, strict=True)
        ]
        if self.counts is not None:
            name = tables.make_unique_name("count", {column.name for column in columns})
            columns.append(tables.Column(name, self.counts[rows]))
        return columns


def build_solutions(
    problem: Problem,
    codes: NDArray[np.integer],
    objectives: Floats,
    *,
    least_violation: float = 0.0,
    counts: NDArray[np.integer] | None = None,
    outputs: Mapping[str, Floats] | None = None,
) -> Solutions:
    """Decode ``codes``, and return them with the problem's names and directions.

    Every result is built here; a subclass takes ``**vars(build_solutions(...))``. The result refers
    to neither the problem nor its space, since both can hold a user's function.
    """
    solutions = problem.space.decode(codes)
    columns = problem.space.decode_columns(codes[:0]) if solutions.dtype == object else []
    return Solutions(
        solutions,
        objectives,
        variable_names=problem.variable_names,
        objective_names=problem.objective_names,
        maximise=problem.maximise,
        least_violation=least_violation,
        counts=counts,
        outputs=outputs,
        _variable_dtypes=tuple(column.dtype for column in columns),
        _space_summary=_summarise_space(problem.space),
    )


def get_space_summary(result: Solutions) -> SpaceSummary:
    """Return the summary of the space that ``result`` was built with."""
    return result._space_summary


def _summarise_space(space: Space) -> SpaceSummary:
    if isinstance(space, Subsets):
        return SpaceSummary(space.size, Subsets(space.item_count, space.k))
    if isinstance(space, Permutations):
        neighbourhood = "swap" if callable(space.neighbourhood) else space.neighbourhood
        return SpaceSummary(space.size, Permutations(space.n, neighbourhood))
    return SpaceSummary(space.size)
