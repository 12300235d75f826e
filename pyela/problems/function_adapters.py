"""Adapters between the engine's codes and a user's function: its argument, and its result.

A code is the zero-based index of a variable's value among that variable's values. The engine calls
a scalar function itself and reads the common results; the others come to ``convert_row``.
"""

import functools
import reprlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from pyela import _core
from pyela._core import InputError
from pyela._io.frozen_exceptions import unfreeze_exception
from pyela._validation.arrays import (
    INEXACT_INTEGER_MESSAGE,
    MAX_EXACT_INTEGER,
    Floats,
    find_inexact_integers,
    to_object_array,
)
from pyela.problems.output_schema import OutputSchema
from pyela.spaces import Integers, Space

type UserFunction = Callable[[Any], Any]
type CodeRows = NDArray[np.integer]
type BatchFunction = Callable[[CodeRows], Floats]


class OutputError(InputError):
    """A function returned an invalid result, as opposed to raising an exception of its own."""


class FatalCallError(OutputError):
    """A function cannot work for any solution. It ends a search, and is not a failed evaluation."""


@dataclass(frozen=True)
class ObjectiveAdapter:
    """Calls a black box's ``f``. An invalid result raises an error that shows the solution.

    With ``allows_failures``, None and values that are not finite are valid; None becomes NaN.
    """

    f: UserFunction
    space: Space
    schema: OutputSchema
    vectorized: bool
    allows_failures: bool

    def build_native_function(
        self, handle_exception: Callable[[Exception], None] | None
    ) -> _core.ScalarFunction | BatchFunction:
        """Return the engine's callback. ``handle_exception`` gets those of a scalar ``f``."""
        if self.vectorized:
            return self.evaluate_batch
        schema = self.schema
        return _core.ScalarFunction(
            self.f,
            _make_argument_builder(self.space),
            schema.names if schema.accepts_mapping else (),
            schema.accepts_sequence,
            schema.output_bounds,
            self.convert_row,
            functools.partial(_dispatch_exception, handle_exception),
        )

    def evaluate_batch(self, codes: CodeRows) -> Floats:
        """Call a vectorised ``f``, and return outputs of shape (rows, output count)."""
        width = len(self.schema.names)
        if len(codes) == width > 1 and self.schema.accepts_sequence:
            # A square output has the expected shape even if it is transposed, so the batch is
            # split. The first result is copied because `f` may reuse its output array.
            first_row = self.evaluate_batch(codes[:1]).copy()
            return np.concatenate([first_row, self.evaluate_batch(codes[1:])])
        result = _call_function(self.f, _build_batch_argument(self.space, codes))
        values = self._order_by_name(result, codes[0])
        outputs = _to_floats(values)
        if outputs is not None and values is not result:
            outputs = outputs.T
        shape = len(codes), width
        if outputs is None or outputs.shape not in (shape, shape[:1] if width == 1 else None):
            expected = f"an array of shape {shape}, a row per solution"
            if values is not result:
                expected = f"{len(codes)} numbers for each name"
            elif outputs is not None and outputs.shape == shape[::-1]:
                expected += ", as from np.column_stack([f1, f2])"
            self._reject_result(result, expected, codes[0])
        outputs = outputs.reshape(shape)
        if self.schema.bounds or not _core.is_all_below(outputs, MAX_EXACT_INTEGER):
            self._check_values(values, outputs, codes, is_transposed=values is not result)
        return outputs

    def convert_row(self, result: object, codes: CodeRows) -> list[float]:
        """Return the outputs in the ``result`` of a scalar ``f`` for the solution ``codes``."""
        width = len(self.schema.names)
        if result is None and self.allows_failures:
            return [np.nan] * width
        outputs = _to_floats(result)
        if self.allows_failures and _is_one_non_finite_number(outputs):
            return [np.nan] * width
        values = self._order_by_name(result, codes)
        outputs = _to_floats(values)
        if outputs is None or outputs.size != width or width not in (1, *outputs.shape):
            self._reject_result(result, f"{width} number{'s' * (width > 1)}", codes)
        self._check_values(values, outputs.reshape(1, width), codes[None], is_transposed=False)
        return list(outputs.ravel())

    def _order_by_name(self, result: Any, codes: CodeRows) -> Any:
        """Return the list of a mapping's outputs, and a valid sequence unchanged."""
        schema = self.schema
        if not schema.accepts_mapping:
            return result
        mapping = result._asdict() if hasattr(type(result), "_asdict") else result
        if hasattr(mapping, "keys"):
            if all(name in mapping for name in schema.names):
                return [mapping[name] for name in schema.names]
        elif schema.accepts_sequence:
            return result
        keys = ", ".join(map(repr, schema.names))
        self._reject_result(result, f"a mapping with the keys {keys}", codes)

    def _check_values(
        self, values: Any, outputs: Floats, codes: CodeRows, *, is_transposed: bool
    ) -> None:
        """Raise if an output is an inexact integer, outside its bounds, or an unallowed failure."""
        is_inexact = find_inexact_integers(values, np.asarray(values))
        if is_inexact.any():
            originals = to_object_array(values)
            if is_transposed:
                is_inexact, originals = is_inexact.T, originals.T
            row, j = np.argwhere(is_inexact.reshape(outputs.shape))[0].tolist()
            raise OutputError(
                f"{self.schema.format_output(j)} is {originals.reshape(outputs.shape)[row, j]} for "
                f"the solution {format_solution(self.space, codes[row])}: {INEXACT_INTEGER_MESSAGE}"
            )
        minima, maxima = zip(*self.schema.output_bounds, strict=True)
        is_finite = np.isfinite(outputs)
        is_valid = np.where(
            is_finite, (outputs >= minima) & (outputs <= maxima), self.allows_failures
        )
        for row, j in np.argwhere(~is_valid)[:1].tolist():
            message = f"{self.schema.format_output(j)} is {outputs[row, j]}"
            if is_finite[row, j]:
                message += f", outside its bounds {self.schema.output_bounds[j]},"
            raise OutputError(
                f"{message} for the solution {format_solution(self.space, codes[row])}"
            )

    def _reject_result(self, result: object, expected: str, codes: CodeRows) -> NoReturn:
        _raise_invalid_result("f", result, expected, self.space, codes, self.vectorized)


@dataclass(frozen=True)
class ConstraintAdapter:
    """Calls a black box's ``constraints``, and sums the positive values of each solution."""

    function: UserFunction
    space: Space
    vectorized: bool

    def build_native_function(self) -> _core.ScalarConstraints | BatchFunction:
        """Return the engine's callback."""
        if self.vectorized:
            return self.evaluate_batch
        arguments = _make_argument_builder(self.space)
        function = functools.partial(_call_function, self.function)
        return _core.ScalarConstraints(function, arguments, self.convert_row)

    def evaluate_batch(self, codes: CodeRows) -> Floats:
        """Call vectorised constraints, and return a violation per row of ``codes``."""
        result = _call_function(self.function, _build_batch_argument(self.space, codes))
        values = self._convert_result(result, codes[0])
        if values.ndim == 2 and values.shape[0] == values.shape[1] == len(codes) > 1:
            # A square result could be transposed, which batches of another size reveal.
            return np.concatenate([self.evaluate_batch(codes[:1]), self.evaluate_batch(codes[1:])])
        if values.ndim > 2 or values.shape[:1] != (len(codes),):
            expected = f"an array with {len(codes)} rows, one per solution, since vectorized=True"
            _raise_invalid_result("constraints", result, expected, self.space, codes[0], True)
        return self._sum_violations(values.reshape(len(codes), -1), codes)

    def convert_row(self, result: object, codes: CodeRows) -> float:
        """Return the violation in the ``result`` of scalar constraints."""
        values = self._convert_result(result, codes).reshape(1, -1)
        return float(self._sum_violations(values, codes[None])[0])

    def _convert_result(self, result: Any, codes: CodeRows) -> Floats:
        values = _to_floats(result)
        if values is not None and id(values) == id(result):  # It was an array of floats already.
            return values
        # True usually means "satisfied", but as the number 1 it would mean "violated".
        parts = result if isinstance(result, list | tuple) else [result]
        if values is None or any(np.asarray(part).dtype == bool for part in parts):
            expected = "numbers that are at most 0 if feasible, such as `cost - limit`, not bools"
            _raise_invalid_result(
                "constraints", result, expected, self.space, codes, self.vectorized
            )
        return values

    def _sum_violations(self, values: Floats, codes: CodeRows) -> Floats:
        violations: Floats = np.maximum(values, 0.0)
        violations = violations.sum(axis=1) if values.shape[1] != 1 else violations.ravel()
        if not _core.is_all_below(violations, np.inf):
            for row in np.flatnonzero(np.isnan(violations))[:1]:
                solution = format_solution(self.space, codes[row])
                raise OutputError(f"constraints returned nan for the solution {solution}")
        return violations


def format_solution(space: Space, codes: NDArray[np.integer]) -> str:
    """Return one solution as its function gets it, for messages."""
    values = space.decode(codes).tolist()
    if space.passes_mappings and space.names:
        return str(dict(zip(space.names, values, strict=True)))
    return str(values)


def _call_function(function: UserFunction, argument: object) -> Any:
    try:
        return function(argument)
    except Exception as error:
        unfreeze_exception(error)
        raise


def _dispatch_exception(handler: Callable[[Exception], None] | None, error: Exception) -> None:
    """Pass an exception of a scalar function to ``handler``, or else raise it."""
    unfreeze_exception(error)
    if handler is None or isinstance(error, FatalCallError):
        raise error
    handler(error)


def _make_argument_builder(space: Space) -> _core.ArgumentBuilder:
    n = len(space.names) if space.names else space.build_native_space().n
    if not isinstance(space, Integers):
        return _core.ArgumentBuilder(n, None, [])
    if space.passes_mappings and space.names:
        return _core.ArgumentBuilder(n, None, list(zip(space.names, space.values, strict=True)))
    is_identity = all(values == range(len(values)) for values in space.values)
    return _core.ArgumentBuilder(n, None if is_identity else space.decode, [])


def _build_batch_argument(space: Space, codes: CodeRows) -> Any:
    if space.passes_mappings and space.names:
        return pd.DataFrame(dict(zip(space.names, space.decode_columns(codes), strict=True)))
    return space.decode(codes)


def _is_one_non_finite_number(values: Floats | None) -> bool:
    return values is not None and values.ndim == 0 and not np.isfinite(values)


def _to_floats(result: object) -> Floats | None:
    """Return ``result`` as float64, with NaN for masked entries; None if it is not real numbers."""
    try:
        values = np.asarray(result)
        if values is not result and isinstance(result, np.ndarray) and np.ma.is_masked(result):
            values = np.where(np.ma.getmaskarray(result), np.nan, values)
        if values.dtype.kind in "fiub":
            return values.astype(np.float64, copy=False)
        if values.dtype.kind == "O" and result is not None:
            if "pandas" in sys.modules:  # Unlike None, `pd.NA` does not convert to a float.
                values = np.where(pd.isna(values), np.nan, values)
            return values.astype(np.float64)
    except TypeError, ValueError, OverflowError:
        pass
    return None


def _raise_invalid_result(
    name: str, result: object, expected: str, space: Space, codes: CodeRows, is_batch: bool
) -> NoReturn:
    values = _to_floats(result)
    actual = reprlib.repr(result)
    if values is not None and (name == "f" or is_batch):
        actual = f"shape {values.shape}"
    subject = "batch that starts with" if is_batch else "solution"
    raise OutputError(
        f"{name} must return {expected}; got {' '.join(actual.split())} for the "
        f"{subject} {format_solution(space, codes)}"
    )
