"""The record of every call of an instance's function, which is all that a run is scored on.

The rules are the same on every side. Each call is charged, also one that repeats a solution or
violates an output limit. A solver that looks up repeats, as `pyela.solve` does, makes no call for
them; pymoo eliminates only duplicates of its current population. Testing the cheap constraints is
free, and a violator that is not passed to the function costs nothing. A run's front is that of all
its feasible calls, whatever the solver returns.
"""

import time

import numpy as np

from solver_suite.instance import Floats, Instance, Ints

_CHUNK_SIZE = 4096


class Recorder:
    """Wraps an instance's functions. Each row passed to `compute_outputs` is one charged call.

    Attributes
    ----------
    call_count : int
        The number of calls, including repeated and infeasible solutions.
    function_seconds : float
        The CPU time spent in the instance's functions and in recording.
    """

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.call_count = 0
        self.function_seconds = 0.0
        self._cost_chunks = [np.empty((0, instance.m))]
        self._pending: list[tuple[Ints, Floats]] = []
        self._processed_count = 0

    def compute_outputs(self, solutions: Ints) -> Floats:
        """Evaluate and record `solutions`, whose entries may also be strings of digits."""
        start = time.process_time()
        solutions = solutions.astype(np.int64)
        outputs = self.instance.compute_outputs(solutions)
        self._pending.append((solutions, outputs.copy()))
        self.call_count += len(solutions)
        if self.call_count >= self._processed_count + _CHUNK_SIZE:
            self._process_pending()
        self.function_seconds += time.process_time() - start
        return outputs

    def compute_constraints(self, solutions: Ints) -> Floats:
        """Evaluate the cheap constraints, free of charge."""
        start = time.process_time()
        violations = self.instance.compute_cheap_violations(solutions.astype(np.int64))
        self.function_seconds += time.process_time() - start
        return violations

    def evaluate_with_constraints(self, solutions: Ints) -> tuple[Floats, Floats]:
        """Return the minimised objectives and the violations of both kinds, as the peers need them.

        A violator of a cheap constraint is neither charged nor recorded. Its outputs are still
        computed, since SMS-EMOA normalises by the objectives of all members.
        """
        instance = self.instance
        cheap_violations = self.compute_constraints(solutions)
        is_free = (cheap_violations > 0).any(axis=1)
        outputs = np.empty((len(solutions), instance.m + len(instance.output_limits)))
        for is_selected, function in ((is_free, instance), (~is_free, self)):
            if is_selected.any():
                outputs[is_selected] = function.compute_outputs(solutions[is_selected])
        violations = np.hstack([cheap_violations, instance.compute_limit_violations(outputs)])
        return instance.to_costs(outputs), violations

    def collect_costs(self) -> Floats:
        """Return each call's minimised objectives, in order; infinite if it was infeasible."""
        self._process_pending()
        return np.concatenate(self._cost_chunks)

    def _process_pending(self) -> None:
        if not self._pending:
            return
        solutions, outputs = map(np.concatenate, zip(*self._pending, strict=True))
        costs = self.instance.to_costs(outputs)
        costs[~self.instance.compute_feasibility(solutions, outputs)] = np.inf
        self._cost_chunks.append(costs)
        self._pending.clear()
        self._processed_count = self.call_count
