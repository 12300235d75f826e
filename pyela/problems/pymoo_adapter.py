"""Conversion of a pymoo problem to a black box.

pymoo is not a dependency: its names are resolved only when a pymoo problem is passed.
"""

import functools
import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from pymoo.constraints.as_penalty import ConstraintsAsPenalty
lazy from pymoo.core.individual import calc_cv
lazy from pymoo.core.problem import LoopedElementwiseEvaluation
lazy from pymoo.core.problem import Problem as PymooProblem
lazy from pymoo.core.variable import Binary, Choice, Integer

from pyela._core import InputError
from pyela._validation.arrays import INEXACT_INTEGER_MESSAGE, find_inexact_integers, to_object_array
from pyela.problems.black_box import BlackBox
from pyela.spaces import BitStrings, Integers, Permutations, Space

# These classes of pymoo do not declare their type of variable, so they are recognised by name.
_PERMUTATION_PROBLEMS = {"TravelingSalesman", "FlowshopScheduling"}
_BINARY_PROBLEMS = {"ZDT5"}
_EQUALITY_LIMITS = (-1e-4, 1e-4)  # pymoo's default tolerance
_SPACE_HINT = "pass pyela.from_pymoo(problem, space) with BitStrings, Permutations or Integers"


def is_pymoo_problem(problem: object) -> bool:
    """Return whether ``problem`` is a pymoo problem, without importing pymoo."""
    module = sys.modules.get("pymoo.core.problem")
    return module is not None and isinstance(problem, module.Problem)


def from_pymoo(problem: Any, space: Space | None = None) -> BlackBox:
    """Convert a pymoo problem to a black box.

    Every function that takes a problem does this automatically. Call it to give the ``space`` where
    the declaration is ambiguous: n integers from 0 to n - 1 may or may not be a permutation.

    Parameters
    ----------
    problem : pymoo.core.problem.Problem
        A problem whose variables are binary, integer, categorical or a permutation.
    space : BitStrings, Permutations or Integers, optional
        The search space. By default, it is inferred from ``vtype``, ``xl``, ``xu`` or ``vars``.

    Returns
    -------
    BlackBox
        A problem that minimises every objective. ``G`` and ``H`` become the further
        outputs ``g1``, ... (at most 0) and ``h1``, ... (within 0.0001 of 0, as in pymoo).

    Examples
    --------
    >>> import pyela
    >>> from pymoo.problems.single.traveling_salesman import create_random_tsp_problem
    >>> pyela.from_pymoo(create_random_tsp_problem(8), pyela.Permutations(8, "2-opt"))
    BlackBox(n=8, m=1)
    """
    name = type(problem).__name__
    if not is_pymoo_problem(problem):
        raise InputError(f"expected a pymoo problem, got {name}")
    variables = getattr(problem, "vars", None)
    if space is None:
        space = _infer_mixed_space(name, variables) if variables else _infer_space(name, problem)
    elif isinstance(space, Space) and space.n != problem.n_var:
        raise InputError(f"{name} has {problem.n_var} variables, but the space has {space.n}")
    expects_bools = isinstance(space, BitStrings) and _get_dtype_kind(problem) not in "iu"
    function = _PymooFunction(problem, list(variables or ()), expects_bools)
    limits: dict[str, tuple[float | None, float]] = {}
    limits |= {f"g{i + 1}": (None, 0) for i in range(problem.n_ieq_constr)}
    limits |= {f"h{i + 1}": _EQUALITY_LIMITS for i in range(problem.n_eq_constr)}
    # Solutions that pymoo would evaluate in a loop are passed one by one, so that each is recorded.
    is_looped = (
        problem.elementwise and type(problem.elementwise_runner) is LoopedElementwiseEvaluation
    )
    return BlackBox(
        function.evaluate_solution if is_looped else function,
        space,
        [False] * problem.n_obj,
        vectorized=not is_looped,
        output_limits=limits,
    )


@dataclass(frozen=True)
class _PymooFunction:
    """The black box's function. It passes solutions in the form that pymoo's operators produce.

    That is a dict per solution if the problem has ``variable_names``, and otherwise an array.
    """

    problem: Any
    variable_names: list[str]
    expects_bools: bool

    def evaluate_solution(self, solution: NDArray[Any]) -> Any:
        return self(solution[None])[0]

    def __call__(self, solutions: NDArray[Any]) -> Any:
        if self.expects_bools:
            solutions = solutions.astype(bool)
        if names := self.variable_names:
            rows = [dict(zip(names, row, strict=True)) for row in solutions.tolist()]
            solutions = np.array(rows, dtype=object)
        # pymoo's wrappers of constrained problems fail unless G and H are requested too.
        out = _instrument_problem(self.problem).evaluate(
            solutions, return_values_of=["F", "G", "H"], return_as_dictionary=True
        )
        counts = {"G": self.problem.n_ieq_constr, "H": self.problem.n_eq_constr}
        constraints = [out[key] for key, count in counts.items() if count]
        return np.column_stack([out["F"], *constraints]) if constraints else out["F"]


def _instrument_problem(problem: Any) -> Any:
    """Return a shallow copy that checks ``out["F"]`` before pymoo reshapes it and casts it.

    The user's ``_evaluate`` still runs on the original object, so any state stays there.
    """
    if type(problem).evaluate is not PymooProblem.evaluate:
        return problem  # An overridden `evaluate` would store its state in the copy.
    copy = object.__new__(type(problem))
    vars(copy).update(vars(problem), _evaluate=functools.partial(_evaluate_checked, problem))
    if hasattr(problem, "__object__"):  # The inner problem of one of pymoo's wrappers.
        copy.__object__ = _instrument_problem(problem.__object__)
    if type(problem).do is ConstraintsAsPenalty.do:
        copy.do = functools.partial(_evaluate_penalised, copy.__object__, problem.penalty)
    return copy


def _evaluate_penalised(
    problem: Any, penalty: Any, *arguments: Any, **options: Any
) -> dict[str, Any]:
    """Replace ``ConstraintsAsPenalty.do``, which raises a ValueError for several objectives."""
    out: dict[str, Any] = problem.do(*arguments, **options)
    violations = calc_cv(G=out.pop("G"), H=out.pop("H"))
    return out | {"F": out["F"] + penalty * violations[:, None]}


def _evaluate_checked(
    problem: Any, x: Any, out: dict[str, Any], *arguments: Any, **options: Any
) -> None:
    """Call ``problem._evaluate``, and reject a transposed ``out["F"]`` or an inexact integer."""
    problem._evaluate(x, out, *arguments, **options)
    objectives = out.get("F")
    name = type(problem).__name__
    # pymoo stacks a list's entries as columns, but reshapes a transposed array into wrong rows.
    if not problem.elementwise and isinstance(objectives, np.ndarray):
        shape = len(x), problem.n_obj
        if objectives.shape == shape[::-1] != shape and problem.n_obj > 1:
            raise InputError(
                f"{name}: out['F'] must have shape {shape}, a row per solution, as from "
                f"np.column_stack([f1, f2]); got shape {objectives.shape}"
            )
    for values in objectives if isinstance(objectives, list) else [objectives]:
        array = np.asarray(values)
        if array.dtype.kind in "iufO" and (mask := find_inexact_integers(values, array)).any():
            raise InputError(
                f"{name}: out['F'] holds {to_object_array(values)[mask][0]}: "
                f"{INEXACT_INTEGER_MESSAGE}"
            )


def _get_dtype_kind(problem: Any) -> str:
    """Return the numpy kind of ``problem.vtype``: "b", "i", "u", or "f" if it is not declared."""
    return "f" if problem.vtype is None else str(np.dtype(problem.vtype).kind)


def _infer_space(name: str, problem: Any) -> Space:
    """Return the space that ``vtype``, ``xl`` and ``xu`` declare. Messages start with ``name``."""
    n = problem.n_var
    class_names = {base.__name__ for base in type(problem).__mro__}
    if _PERMUTATION_PROBLEMS & class_names:
        return Permutations(n)
    if _get_dtype_kind(problem) == "b" or _BINARY_PROBLEMS & class_names:
        return BitStrings(n)
    if _get_dtype_kind(problem) not in "iu":
        raise InputError(
            f"{name} does not declare vtype=bool or vtype=int, and real variables are not "
            f"supported; if they are discrete, {_SPACE_HINT}"
        )
    if problem.xl is None or problem.xu is None:
        raise InputError(f"{name} does not declare xl and xu; {_SPACE_HINT}")
    ranges = [_build_range(name, *bounds) for bounds in zip(problem.xl, problem.xu, strict=True)]
    if set(ranges) == {range(2)}:
        return BitStrings(n)
    if set(ranges) in ({range(n)}, {range(n + 1)}):
        raise InputError(
            f"{name} has {n} integers from 0 to {ranges[0][-1]}, as pymoo also declares a "
            f"permutation; pass pyela.from_pymoo(problem, space) with pyela.Permutations({n}) "
            f"or pyela.Integers([{len(ranges[0])}] * {n})"
        )
    return Integers(ranges)


def _build_range(name: str, low: float | None, high: float | None) -> range:
    if low is None or high is None or not math.isfinite(high - low):
        raise InputError(f"{name}: an integer variable needs finite bounds, got {low} and {high}")
    return range(math.ceil(low), math.floor(high) + 1)


def _infer_mixed_space(name: str, variables: dict[str, Any]) -> Space:
    """Return the space of a problem's ``vars``. Messages start with ``name``."""
    if all(isinstance(variable, Binary) for variable in variables.values()):
        return BitStrings(len(variables))
    values: list[Any] = []
    for variable_name, variable in variables.items():
        if isinstance(variable, Binary):
            values.append([False, True])
        elif isinstance(variable, Choice):
            values.append(list(variable.options))
        elif isinstance(variable, Integer):
            values.append(_build_range(name, *variable.bounds))
        else:
            raise InputError(
                f"{name}: variable {variable_name!r} is {type(variable).__name__}, "
                "not Binary, Integer or Choice"
            )
    return Integers(values)
