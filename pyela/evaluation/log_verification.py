"""Decides whether a log's evaluations come from the function that is about to extend it."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from pyela._core import InputError
from pyela.evaluation.noise import RELATIVE_TOLERANCE, Measurements, is_equal_within_rounding
from pyela.evaluation.records import Evaluations
from pyela.problems import BlackBox, Problem
from pyela.problems.function_adapters import format_solution
lazy from pyela._io.log_lines import TOLD_SIGNATURE

# A log whose function looks unchanged is checked by a call only until it holds this many repeats.
MAX_CHECK_COUNT = 2


def has_same_code(first_signature: str, second_signature: str) -> bool:
    """Return whether two results of ``compute_function_signature`` agree in their code part.

    The signature of a told row agrees with any, since the row says nothing about code.
    """
    if TOLD_SIGNATURE in (first_signature, second_signature):
        return True
    return first_signature.partition(".")[0] == second_signature.partition(".")[0]


class LogVerifier:
    """Compares the rows of the log at ``path`` with new calls of the problem's function.

    ``call_function`` evaluates rows of codes, without recording them.
    """

    _measurements: Measurements

    def __init__(
        self,
        path: object,
        problem: Problem,
        logged: Evaluations,
        call_function: Callable[[NDArray[np.integer]], Evaluations],
    ) -> None:
        self._path, self._problem, self._call_function = path, problem, call_function
        self._logged = logged
        self.checks: list[Evaluations] = []  # The calls that were made.

    def verify_all_rows(self) -> None:
        """Raise unless every logged solution has its logged outputs. This is for cheap problems."""
        self._measurements = Measurements(self._logged)
        if len(self._measurements.codes) == 0:
            return
        outputs = self._problem.evaluate(self._problem.space.decode(self._measurements.codes))
        is_equal = np.isclose(outputs, self._measurements.means, rtol=RELATIVE_TOLERANCE, atol=0)
        for index in np.flatnonzero(~is_equal.all(axis=1))[:1].tolist():
            raise self._make_mismatch_error(index, str(outputs[index].tolist()))

    def verify_function(
        self, signature: str, logged_signatures: Sequence[str], noisy: bool | None, has_budget: bool
    ) -> None:
        """Raise if the function has changed, after at most two calls.

        Told rows are not compared, since they may be rounded or from another machine.
        """
        is_called = [each != TOLD_SIGNATURE for each in logged_signatures]
        logged_signatures = list(compress(logged_signatures, is_called))
        measurements = Measurements(self._logged.select_rows(np.array(is_called)))
        self._measurements = measurements
        # A violator of the current constraints must not reach the function.
        indices = self._list_callable_indices()
        if not indices:
            return
        is_unchanged = signature == logged_signatures[-1]
        is_noisy = bool(noisy) or measurements.is_noisy
        if is_unchanged and (
            is_noisy or measurements.repeat_count >= MAX_CHECK_COUNT or not has_budget
        ):
            return
        if is_noisy and not has_same_code(signature, logged_signatures[-1]):
            raise self._make_error("its code was edited, and noise hides whether that matters")
        tolerances = measurements.compute_tolerances() if is_noisy else 0
        first_index, last_index = indices[0], indices[-1]
        first = self._call_solution(last_index)
        if self._is_match(first, last_index, tolerances):
            if not is_unchanged and first_index != last_index:
                second = self._call_solution(first_index)
                if not second.messages and not self._is_match(second, first_index, tolerances):
                    raise self._make_mismatch_error(first_index, _format_result(second))
            return
        # The function may fail intermittently, or have noise that the log has not revealed.
        second = self._call_solution(last_index)
        has_new_noise = (
            not (is_noisy or first.messages or second.messages)
            and not is_equal_within_rounding(first.outputs, second.outputs)
            and has_same_code(signature, logged_signatures[-1])
        )
        if not (has_new_noise or self._is_match(second, last_index, tolerances)):
            raise self._make_mismatch_error(last_index, _format_result(second))

    def _list_callable_indices(self) -> list[int]:
        codes = self._measurements.codes
        assert isinstance(self._problem, BlackBox)
        checker = self._problem.build_native_problem()
        return list(np.flatnonzero(checker.check_constraints(codes) == 0))

    def _call_solution(self, index: int) -> Evaluations:
        self.checks.append(self._call_function(self._measurements.codes[index : index + 1]))
        return self.checks[-1]

    def _is_match(
        self, call: Evaluations, index: int, tolerances: NDArray[np.float64] | int
    ) -> bool:
        outputs, means = call.outputs[0], self._measurements.means[index]
        is_within_noise = np.abs(outputs - means) <= tolerances
        return is_equal_within_rounding(np.where(is_within_noise, means, outputs), means)

    def _make_mismatch_error(self, index: int, actual: str) -> InputError:
        solution = format_solution(self._problem.space, self._measurements.codes[index])
        expected = self._measurements.means[index].tolist()
        return self._make_error(f"it gave {expected} for {solution}, and now gives {actual}")

    def _make_error(self, reason: str) -> InputError:
        return InputError(
            f"{self._path} is the log of another function: {reason}. Choose another `log`; if the "
            "old evaluations still hold, pass this file as `initial`"
        )


def _format_result(call: Evaluations) -> str:
    return call.messages.get(0) or str(call.outputs[0].tolist())
