"""New solutions that need no algorithm's state: mutants of the front, and the rest of a space.

A code is the zero-based index of a variable's value among that variable's values.
"""

import itertools
import math
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from pyela import _core
from pyela.evaluation.recorder import Recorder
from pyela.evaluation.records import Evaluations, to_key
from pyela.problems import BlackBox
from pyela.problems.function_adapters import CodeRows

# The number of consecutive violators of `constraints` after which a search stops.
MAX_CONSTRAINT_CHECKS = 100_000
# Each round of candidates has a number of mutations, where 0 draws uniformly at random, and whether
# a parent is any evaluated solution rather than one of the front.
_FIRST_ROUNDS = [(count, False) for count in (1, 1, 1, 2, 2, 4)]
_RANDOM_ROUND = (0, False)
_LATER_ROUNDS = [(1, True), (2, True), _RANDOM_ROUND]
_ATTEMPTS_PER_CANDIDATE = 20
_MAX_CHUNK_VALUES = 2**18


class Proposer:
    """Supplies solutions that satisfy a problem's ``constraints`` and that ``recorder`` lacks."""

    def __init__(self, recorder: Recorder, seed: int) -> None:
        problem = recorder.problem
        self._store, self._space_size = recorder.store, problem.solution_count
        self._native_space = problem.space.build_native_space()
        self._native_proposer = _core.MutationProposer(
            problem.get_native_problem(1), recorder.store, seed
        )
        self._listed_codes = problem.listed_codes
        # A table's lookups cost nothing, and tell which solutions it has.
        self._table = None if self._listed_codes is None else problem.get_native_problem(1)
        self._checker = None
        if isinstance(problem, BlackBox) and problem.constraints is not None:
            self._checker = problem.build_native_problem()
        self._chunk_size = max(1, _MAX_CHUNK_VALUES // problem.n)

    def propose_solutions(
        self,
        count: int,
        excluded: Collection[bytes] = (),
        *,
        is_random: bool = False,
        max_check_count: int = MAX_CONSTRAINT_CHECKS,
    ) -> CodeRows:
        """Return up to ``count`` mutants of the front, or random solutions, as codes.

        None has its key in ``excluded``. The result is empty only if the space is exhausted, or
        if about ``max_check_count`` candidates were rejected.
        """
        rounds = itertools.chain(_FIRST_ROUNDS, itertools.cycle(_LATER_ROUNDS))
        candidate_count, check_count = count, 0
        while True:
            mutation_count, uses_any_row = _RANDOM_ROUND if is_random else next(rounds)
            attempt_count = float(_ATTEMPTS_PER_CANDIDATE * candidate_count)
            if mutation_count == 0 and self._space_size < 2 * self._store.row_count:
                attempt_count = max(attempt_count, _ATTEMPTS_PER_CANDIDATE * self._space_size)
            candidates = self._native_proposer.draw_codes(
                candidate_count, mutation_count, uses_any_row, int(attempt_count)
            )
            check_count += candidate_count
            codes = self.select_allowed(candidates)
            if excluded:
                codes = codes[np.array([to_key(row) not in excluded for row in codes], bool)]
            has_seen_all = mutation_count == 0 and len(candidates) < candidate_count
            if len(codes) > 0 or has_seen_all or check_count >= max_check_count:
                return codes[:count]
            candidate_count = min(2 * candidate_count, max(count, self._chunk_size))

    def count_unseen_solutions(self, limit: int) -> float:
        """Return how many solutions ``list_unseen_solutions`` has; infinity if above ``limit``."""
        max_size = self._store.row_count + limit
        if self._checker is not None:
            max_size = max(max_size, MAX_CONSTRAINT_CHECKS)
        if self._space_size > max_size:
            return math.inf
        count = 0
        for codes in self.list_unseen_solutions():
            if (count := count + len(codes)) > limit:
                return math.inf
        return count

    def list_unseen_solutions(self) -> Iterator[CodeRows]:
        """Yield the codes of all remaining solutions, in chunks. The space has fewer than 2^32."""
        size = int(self._space_size)
        for first in range(0, size, self._chunk_size):
            count = min(self._chunk_size, size - first)
            if self._listed_codes is None:
                codes: CodeRows = _core.list_solutions(self._native_space, first, count)
            else:
                codes = self._listed_codes[first : first + count]
            yield self.select_allowed(codes[self._store.find_rows(codes) < 0])

    def export_parents(self) -> Evaluations:
        """Return the rows of the front, or the least-violating row if none is feasible."""
        return Evaluations(*self._store.export_rows(self._native_proposer.list_parent_rows()), {})

    def find_allowed(self, codes: CodeRows) -> NDArray[np.bool_]:
        """Return whether each row of ``codes`` satisfies ``constraints``, or is in a table."""
        if self._table is not None:
            return np.asarray(~np.isnan(self._table.evaluate(codes, 1)[:, 0]))
        if self._checker is None:
            return np.ones(len(codes), bool)
        return np.asarray(self._checker.check_constraints(codes) == 0)

    def select_allowed(self, codes: CodeRows) -> CodeRows:
        """Return the rows of ``codes`` that satisfy the problem's ``constraints``."""
        return codes[self.find_allowed(codes)]
