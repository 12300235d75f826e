"""``RestartingSearch``: independent searches for half of the budget, and then one on all data.

A single search converges in one region, and its late evaluations gain little. Searches that do not
see each other's results converge in different regions, which the final search then combines.
"""

import numpy as np
from numpy.typing import NDArray

from pyela.algorithms.surrogate.search import SurrogateSearch
from pyela.evaluation.records import Evaluations, to_key

# The independent searches share this fraction of the budget.
_RESTART_FRACTION = 0.5
_MAX_SEARCH_COUNT = 6
_MIN_SEARCH_LENGTH = 300
# A search has converged when the latest half of its rows made less than this part of its gain.
_CONVERGED_PROGRESS = 0.1


class RestartingSearch:
    """Proposes solutions with the methods of ``SurrogateSearch``, given the size of the budget.

    Parameters
    ----------
    main_search : SurrogateSearch
        Learns from all evaluations. It is the first of the independent searches, and the final one.
    budget : int
        The expected final number of evaluations, including those of an earlier search.
    """

    def __init__(self, main_search: SurrogateSearch, budget: int) -> None:
        self._main_search = self._search = main_search
        # The evaluations until the final search starts.
        self._remaining_count = int(_RESTART_FRACTION * budget)
        self._min_length = max(self._remaining_count // _MAX_SEARCH_COUNT, _MIN_SEARCH_LENGTH)
        # The proposals of `_search`, and the number of their results.
        self._proposed_keys: set[bytes] = set()
        self._length = 0

    def add_evaluations(self, evaluations: Evaluations) -> None:
        """Learn from ``evaluations``. A restart learns from its own proposals only."""
        self._main_search.add_evaluations(evaluations)
        self._remaining_count -= len(evaluations)
        if self._remaining_count <= 0:
            return self._start_final_search()
        is_own = np.array([to_key(row) in self._proposed_keys for row in evaluations.codes], bool)
        if self._search is not self._main_search:
            self._search.add_evaluations(evaluations.select_rows(is_own))
        previous_length, self._length = self._length, self._length + int(is_own.sum())
        # Workers return single results, which would be too frequent to test.
        interval = self._min_length // 20
        if self._length >= self._min_length and (
            self._length // interval > previous_length // interval
        ):
            self._restart_if_converged()

    def get_batch_size(self) -> int:
        """Return how many solutions one worker should evaluate between two proposals."""
        return self._search.get_batch_size()

    def propose_solutions(
        self, count: int, pending_codes: NDArray[np.integer] | None = None
    ) -> NDArray[np.int64]:
        """Return up to ``count`` solutions; see ``SurrogateSearch.propose_solutions``."""
        codes = self._search.propose_solutions(count, pending_codes)
        if len(codes) < count and self._search is not self._main_search:
            self._start_final_search()
            return self.propose_solutions(count, pending_codes)
        if self._remaining_count > 0:
            self._proposed_keys.update(map(to_key, codes))
        return codes

    def _restart_if_converged(self) -> None:
        progress = self._search.measure_progress(self._length // 2)
        if progress is not None and progress >= _CONVERGED_PROGRESS:
            return
        # Restarts are useless if they find nothing feasible, or are too short to converge.
        if progress is None or 2 * self._remaining_count < self._length:
            return self._start_final_search()
        self._search = self._main_search.create_restart()
        self._proposed_keys, self._length = set(), 0

    def _start_final_search(self) -> None:
        self._search, self._remaining_count = self._main_search, 0
