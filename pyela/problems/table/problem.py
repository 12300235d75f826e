"""A table of measured solutions as a problem."""

from collections.abc import Mapping
from typing import Any, override

import numpy as np
from numpy.typing import ArrayLike

from pyela import _core
from pyela._validation.arrays import Floats, get_labels
from pyela.problems.base import Problem
from pyela.spaces import Codes, Permutations
from pyela.spaces.names import arrange_by_names
lazy from pyela.problems.table.contents import read_contents
lazy from pyela.problems.table.layout import resolve_layout
lazy from pyela.problems.table.reader import Columns, TableReader, TableSource
lazy from pyela.problems.table.variable_groups import find_variable_groups


class Table(Problem):
    """A problem whose objectives are looked up in a table of measured solutions.

    A solution without a row, or whose measurement has failed, is infeasible; searches and walks
    stay among the others. The rows of a repeated solution are averaged.

    The space is ``BitStrings`` if the variables hold only 0 and 1, and ``Permutations`` if each row
    is a permutation of the same values. Otherwise it is ``Integers``, with the sorted values of
    each column. A column of digit strings is a variable per digit.

    Parameters
    ----------
    data : pandas.DataFrame or path
        The table or its file. It may be a pyela log or history, or Optuna's ``trials_dataframe()``.
        An index of several named levels, as from ``groupby``, counts as columns.
    maximise : str or list of str, optional
        The objective columns to maximise. If no objective is named, those that end in "+".
    minimise : str or list of str, optional
        The objective columns to minimise. If no objective is named, those that end in "-".
    variables : str or list of str, optional
        The variable columns. The default is every other column that is not constant, an id, a
        status or a further measurement.

    Attributes
    ----------
    objectives : tuple
        The names of the objective columns, in the table's order.
    variables : tuple
        The names of the variable columns.

    Examples
    --------
    >>> import pandas as pd
    >>> import pyela
    >>> rows = [(1, "a", 9, 2), (1, "b", 7, 3), (4, "a", 5, 8), (4, "b", 6, 7)]
    >>> frame = pd.DataFrame(rows, columns=["cores", "codec", "time", "quality"])
    >>> pyela.Table(frame, minimise="time", maximise="quality").evaluate([4, "a"])
    array([5., 8.])
    """

    def __init__(
        self,
        data: TableSource,
        *,
        maximise: Columns = (),
        minimise: Columns = (),
        variables: Columns | None = None,
    ) -> None:
        reader = TableReader(data)
        layout = resolve_layout(reader, maximise, minimise, variables)
        self._contents = read_contents(reader, layout, has_variables=variables is not None)
        self.objectives, self._maximise = layout.objectives, layout.maximise
        self.variables, self.space = self._contents.variable_columns, self._contents.space
        self._is_complete = len(self._contents.codes) == self.space.size
        self._create_native_problem()

    @property
    def variable_names(self) -> tuple[str, ...]:
        """The names of the variable columns, or of each digit of a column of digit strings."""
        return self._contents.variable_names

    @property
    def objective_names(self) -> tuple[str, ...]:
        """The names of the objective columns."""
        return tuple(map(str, self.objectives))

    @property
    def counts(self) -> Mapping[str, float]:
        """The number of solutions that are feasible, infeasible, failed, pending and absent.

        The key "repeated" gives the number of those with several feasible rows.
        """
        return frozendict(self._contents.counts)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on the absent, failed and repeated solutions, and on ignored columns."""
        return self._contents.notes

    @property
    def is_constrained(self) -> bool:
        """Whether a solution of the space lacks a feasible row."""
        return not self._is_complete

    @property
    def listed_codes(self) -> Codes | None:
        """The encoded feasible solutions, or None if all solutions of the space are feasible."""
        return None if self._is_complete else self._contents.codes.astype(np.int64)

    @property
    def solution_count(self) -> float:
        """The number of feasible solutions."""
        return len(self._contents.codes)

    def evaluate(self, x: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Look up the objectives of solutions.

        Parameters
        ----------
        x : array_like of shape (rows, n) or (n,)
            Solutions, or one solution. A mapping, a list of these, and a DataFrame or Series with
            strings as labels are read by the variables' names.
        n_jobs : int, optional
            Number of threads; by default, all cores.

        Returns
        -------
        ndarray of shape (rows, m) or (m,)
            The objectives, in the order of ``objectives``; NaN for an infeasible solution.
        """
        solutions: Any = x
        names = self.variables if len(self.variables) == self.n else self.variable_names
        if set(names) <= set(get_labels(x) or ()):
            solutions = solutions[list(names)]
        elif (arranged := arrange_by_names(x, self.variable_names)) is not None:
            solutions = arranged
        return super().evaluate(solutions, n_jobs=n_jobs)

    def export_evaluations(self) -> tuple[Codes, Floats]:
        """Return the distinct feasible solutions, in the order of their first rows.

        Returns
        -------
        codes : ndarray of shape (rows, n)
            For each variable, the zero-based index of its value. ``space.decode`` gives the values.
        objectives : ndarray of shape (rows, m)
            The objectives, averaged over a solution's rows.
        """
        contents = self._contents
        order = np.argsort(contents.first_rows)
        return contents.codes[order].astype(np.int64), contents.objectives[order]

    @override
    def get_data_arrays(self) -> list[Floats]:
        contents = self._contents
        return [contents.objectives, *([] if self._is_complete else [contents.codes.astype(float)])]

    def _create_native_problem(self) -> None:
        codes, space = self._contents.codes, self.space
        # Rows that satisfy a linear equation are at most half of the grid.
        can_have_groups = 2 * len(codes) <= space.size and not isinstance(space, Permutations)
        self._native_problem = _core.make_table_problem(
            space.build_native_space(),
            self._maximise,
            codes,
            self._contents.objectives,
            find_variable_groups(codes) if can_have_groups else [],
        )

    def __repr__(self) -> str:
        counts = self._contents.counts
        if self._is_complete and not counts["repeated"]:
            return super().__repr__()
        items = [f"{name}={count:.7g}" for name, count in counts.items() if count]
        return f"{super().__repr__().removesuffix(')')}, {', '.join(items)})"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native_problem": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._create_native_problem()
