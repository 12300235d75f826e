"""A Python function as a problem.

A code is the zero-based index of a variable's value among that variable's values.
"""

import reprlib
from collections.abc import Callable
from typing import Any, override

from numpy.typing import ArrayLike

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import resolve_thread_count
from pyela._validation.arrays import Floats
from pyela.problems.base import Problem
from pyela.problems.function_adapters import (
    BatchFunction,
    ConstraintAdapter,
    ObjectiveAdapter,
    UserFunction,
)
from pyela.problems.output_schema import (
    BoundsLike,
    Objectives,
    OutputLimits,
    parse_output_schema,
    reject_repeated_names,
)
from pyela.spaces import Space
lazy from pyela.problems.worker_calls import evaluate_in_workers


class BlackBox(Problem):
    """The problem of optimising a Python function over a search space.

    ``f`` is called in this process, unless a function that takes the problem gets ``n_jobs``.

    Parameters
    ----------
    f : callable
        Maps a solution to its objectives, followed by the further values of ``output_limits``. It
        gets an array of shape (n,), or a dict if ``space`` was built from one, and may keep or
        modify it. If the objectives have names, it returns a mapping.
    space : BitStrings, Permutations, Subsets or Integers
        The solutions and their neighbourhood.
    maximise : sequence of bool, or str or sequence of str
        Whether to maximise each objective, or the names of the objectives to maximise.
    minimise : str or sequence of str, optional
        The names of the objectives to minimise. They come first among the objectives.
    vectorized : bool, default=False
        If true, ``f`` and ``constraints`` get many solutions, as an array of shape (rows, n) or a
        DataFrame, and return a row for each, or for named outputs a mapping of columns. A batch
        with as many rows as outputs is split in two, so that a transposed result is detected.
    bounds : sequence of (float, float) or mapping, optional
        Each objective's (minimum, maximum), by which features scale it. By default, features use
        the range of the sampled values.
    constraints : callable, optional
        Maps a solution to one or several numbers; it is feasible if all are at most 0. The check
        should be cheap: it costs no budget, and ``f`` never gets a solution that fails it.
    output_limits : mapping of str to (float or None, float or None), optional
        The feasible (minimum, maximum) of objectives, or of further values that ``f`` returns.

    Examples
    --------
    >>> import pyela
    >>> space = pyela.BitStrings(4)
    >>> problem = pyela.BlackBox(lambda x: (x.sum(), x[0]), space, maximise=[True, False])
    >>> problem.evaluate([1, 0, 1, 1])
    array([3., 1.])
    >>> def compress(x):
    ...     return {"size": 100 / x["level"], "speed": 10 - x["level"]}
    >>> space = pyela.Integers({"level": range(1, 10)})
    >>> pyela.BlackBox(compress, space, minimise="size", maximise="speed").evaluate({"level": 4})
    array([25.,  6.])
    """

    def __init__(
        self,
        f: UserFunction,
        space: Space,
        maximise: Objectives = (),
        *,
        minimise: Objectives = (),
        vectorized: bool = False,
        bounds: BoundsLike | None = None,
        constraints: UserFunction | None = None,
        output_limits: OutputLimits | None = None,
    ) -> None:
        if not callable(f):
            raise InputError(f"f must be a function, got {reprlib.repr(f)}")
        if not isinstance(space, Space):
            raise InputError(
                "space must be BitStrings(n), Permutations(n), Subsets(n, k) or Integers(...), "
                f"got {space!r}"
            )
        if constraints is not None and not callable(constraints):
            raise InputError(
                "constraints must be one function, which may return several numbers; "
                f"got {reprlib.repr(constraints)}"
            )
        self.f, self.constraints, self.space = f, constraints, space
        self.vectorized = bool(vectorized)
        self._schema = parse_output_schema(maximise, minimise, bounds, output_limits)
        super().__init__(self._build_native_description(), space)
        if space.names or self._schema.accepts_mapping or self._schema.limits:
            reject_repeated_names([*self.variable_names, *self.output_names])

    @property
    def objective_names(self) -> tuple[str, ...]:
        """The name of each objective; by default ``f1``, ``f2``, ..."""
        return self._schema.names[: self.m]

    @property
    def output_names(self) -> tuple[str, ...]:
        """The names of the objectives, followed by the further ones of ``output_limits``."""
        return self._schema.names

    @property
    def output_limits(self) -> dict[str, tuple[float, float]]:
        """The feasible (minimum, maximum) of each output; empty if none was given."""
        return dict(zip(self._schema.names, self._schema.limits, strict=False))

    @property
    def is_constrained(self) -> bool:
        """Whether the problem has ``constraints`` or ``output_limits``."""
        return self.constraints is not None or bool(self._schema.limits)

    def evaluate(self, x: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Call ``f`` on solutions. An exception of ``f``, NaN or infinity raises.

        Parameters
        ----------
        x : array_like of shape (rows, n) or (n,)
            Solutions, or one solution.
        n_jobs : int, optional
            The number of worker processes; by default, ``f`` is called in this process.

        Returns
        -------
        ndarray of shape (rows, m) or (m,)
            The objectives; NaN for a solution that violates ``constraints``.
        """
        worker_count = 1 if n_jobs is None else resolve_thread_count(n_jobs)
        if worker_count == 1:
            return super().evaluate(x, n_jobs=1)
        native_problem = self.build_native_problem(
            function=lambda codes: evaluate_in_workers(self, worker_count, codes)
        )
        return Problem(native_problem, self.space).evaluate(x, n_jobs=1)

    def compute_violations(self, x: ArrayLike) -> Floats:
        """Compute how far solutions are from feasible. It calls ``f`` only for ``output_limits``.

        Parameters
        ----------
        x : array_like of shape (rows, n) or (n,)
            Solutions, or one solution.

        Returns
        -------
        ndarray of shape (rows,) or ()
            The sum of each solution's positive constraint values; 0 if it is feasible.
        """
        codes = self.encode_solutions(x)
        rows = codes.reshape(-1, self.n)
        store = _core.CodeStore(self.space.build_native_space(), len(self.output_names))
        store.find_rows(rows)  # Validates the solutions.
        native_problem = self.build_native_problem(store=store)
        violations = native_problem.check_constraints(rows)
        if self._schema.limits:
            native_problem.evaluate(rows[violations == 0], 1)
            violations[violations == 0] = store.export_violations(0)
        return violations.reshape(codes.shape[:-1])

    @override
    def get_native_problem(self, n_jobs: int | None = None) -> _core.Problem:
        return self.build_native_problem()

    def build_native_problem(
        self,
        *,
        function: BatchFunction | None = None,
        store: _core.EvaluationStore | None = None,
        allows_failures: bool = False,
        handle_exception: Callable[[Exception], None] | None = None,
    ) -> _core.BlackBox:
        """Build a C++ object that checks the constraints and calls ``f``. For internal use.

        Parameters
        ----------
        function : callable, optional
            Replaces ``f``. It maps codes of shape (rows, n) to validated outputs.
        store : pyela._core.EvaluationStore, optional
            Gets a row for each call.
        allows_failures : bool, default=False
            Whether None, NaN and infinity are failed evaluations, and not errors.
        handle_exception : callable, optional
            Gets each exception of a scalar ``f``, whose evaluation then counts as failed.

        Returns
        -------
        pyela._core.BlackBox
            The problem.
        """
        schema, space = self._schema, self.space
        adapter = ObjectiveAdapter(self.f, space, schema, self.vectorized, allows_failures)
        constraints = None
        if self.constraints is not None:
            constraint_adapter = ConstraintAdapter(self.constraints, space, self.vectorized)
            constraints = constraint_adapter.build_native_function()
        return _core.BlackBox(
            space.build_native_space(),
            schema.maximise,
            schema.bounds,
            function or adapter.build_native_function(handle_exception),
            constraints,
            schema.limits,
            self.is_constrained or allows_failures,
            store,
        )

    def _build_native_description(self) -> _core.Problem:
        # The stored C++ object has no callback, because the garbage collector cannot see a
        # reference cycle through it. `build_native_problem` builds one with callbacks for each use.
        native_space, schema = self.space._build_base_space(), self._schema
        return _core.BlackBox(native_space, schema.maximise, schema.bounds, None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native_problem": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native_problem = self._build_native_description()
