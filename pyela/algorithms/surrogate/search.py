"""``SurrogateSearch``: proposes solutions, given nothing but evaluations."""

import functools

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from pyela.algorithms.surrogate.batch import BatchPlanner
from pyela.algorithms.surrogate.constraints import CheapConstraints, ConstraintCheck
from pyela.algorithms.surrogate.encoding import CodeRows, build_encoding
from pyela.algorithms.surrogate.observations import Observations
from pyela.algorithms.surrogate.posterior import Posterior
from pyela.algorithms.surrogate.sampling import Sampler, draw_seed, flag_excluded
from pyela.evaluation.records import Evaluations
from pyela.problems import Problem

# The models need n + 4 distinct solutions, within these limits, and this many successful ones.
_MIN_INITIAL_COUNT, _MAX_INITIAL_COUNT = 10, 20
_MIN_SUCCESS_COUNT = 4
# A batch is this fraction of the evaluations so far, within the limits.
_BATCH_FRACTION = 0.04
# The time for a batch grows with the number of outputs, so the smallest batch does too.
_MIN_BATCH_SIZES = 4, 4, 7, 10, 13
_MAX_BATCH_SIZE = 250


@functools.cache
def _get_thread_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class SurrogateSearch:
    """Proposes the solutions with the largest expected gain in hypervolume.

    It never evaluates ``problem``. The same seed and the same calls give the same proposals on one
    machine.

    Parameters
    ----------
    problem : Problem
        Supplies the space, the objectives' directions and a black box's ``output_limits``.
    seed : int
        The non-negative seed.
    check_constraints : callable, optional
        Maps codes of shape (rows, n) to the violations of the cheap constraints, 0 where they are
        satisfied. It gets up to about 100 rows per proposal, and up to 100,000 in a call that
        finds too few allowed solutions.
    listed_codes : ndarray of shape (rows, n), optional
        All solutions that satisfy ``check_constraints``, such as a table's rows. They are needed
        where they are too sparse for mutation to find them.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int,
        check_constraints: ConstraintCheck | None = None,
        *,
        listed_codes: NDArray[np.integer] | None = None,
    ) -> None:
        encoding, rng = build_encoding(problem.space), np.random.default_rng(seed)
        constraints = CheapConstraints(check_constraints, encoding, problem.n)
        self._n, self._rng = problem.n, rng
        self._create_search = functools.partial(
            SurrogateSearch, problem, check_constraints=check_constraints, listed_codes=listed_codes
        )
        self._min_batch_size = _MIN_BATCH_SIZES[: len(problem.output_names)][-1]
        self._initial_count = min(max(problem.n + 4, _MIN_INITIAL_COUNT), _MAX_INITIAL_COUNT)
        self._observations = Observations(problem.n, len(problem.output_names))
        # The solutions that must not be proposed. Those of a restart include other searches' rows.
        self._evaluated = self._observations
        self._posterior = Posterior(problem, encoding, self._observations)
        listed = None if listed_codes is None else listed_codes.astype(np.int32)
        self._sampler = Sampler(problem.space, encoding, constraints, rng, listed)
        self._planner = BatchPlanner(
            encoding, self._observations, self._posterior, constraints, self._sampler, rng
        )
        # What is left of the last batch, and the number of observations at which it expires.
        self._queue: CodeRows = np.empty((0, problem.n), np.int32)
        self._queue_expiry = 0

    def add_evaluations(self, evaluations: Evaluations) -> None:
        """Learn from ``evaluations``, in any order. Repeats are averaged; failures are avoided."""
        if len(evaluations) > 0:
            hashes = self._sampler.walker.hash_solutions(evaluations.codes)
            self._observations.add_evaluations(evaluations, hashes)

    def get_batch_size(self) -> int:
        """Return how many solutions one worker should evaluate between two proposals."""
        row_count = len(self._observations)
        size = min(_MAX_BATCH_SIZE, max(self._min_batch_size, int(_BATCH_FRACTION * row_count)))
        return max(size, self._initial_count - row_count)

    def propose_solutions(
        self, count: int, pending_codes: NDArray[np.integer] | None = None
    ) -> NDArray[np.int64]:
        """Return distinct solutions that are new, not pending, and satisfy the cheap constraints.

        Parameters
        ----------
        count : int
            The number of solutions. Asking for fewer than ``get_batch_size()`` at a time costs no
            more per solution, since later calls get the rest of the batch.
        pending_codes : ndarray of shape (rows, n), optional
            The solutions that are being evaluated. The proposals complement them. An earlier
            proposal that is neither evaluated nor pending may be proposed again.

        Returns
        -------
        ndarray of shape (rows, n)
            The codes, the most promising first; fewer than ``count`` if no more were found.
        """
        sampler = self._sampler
        pending = np.asarray(() if pending_codes is None else pending_codes, np.int32)
        pending = pending.reshape(-1, self._n)
        sampler.excluded = self._evaluated.sorted_hashes
        sampler.exclude_solutions(pending)
        is_expired = len(self._observations) >= self._queue_expiry
        queue = self._queue[:0] if is_expired else self._queue
        queue = queue[~flag_excluded(sampler.walker.hash_solutions(queue), sampler.excluded)]
        if len(queue) < count:
            sampler.exclude_solutions(queue)
            # Small matrices gain nothing from threads, whose number would also change the results.
            with _get_thread_pools().limit(limits=1):
                queue = self._extend_queue(queue, count, pending)
        self._queue = queue[count:]
        return queue[:count].astype(np.int64)

    def create_restart(self) -> SurrogateSearch:
        """Return a search without data, which proposes no solution that this one learns from."""
        restart = self._create_search(draw_seed(self._rng))
        restart._evaluated = self._observations
        return restart

    def measure_progress(self, row_count: int) -> float | None:
        """Return the part of the gain in hypervolume that the latest ``row_count`` rows made.

        The gain is that over the initial solutions. The result is None if none is feasible.
        """
        if not self._observations.flag_feasible().any():
            return None
        total_count = len(self._observations)
        initial, earlier, current = self._planner.estimate_hypervolumes(
            [self._initial_count, total_count - row_count, total_count]
        )
        return (current - earlier) / (current - initial) if current > initial else 0.0

    def _has_enough_rows(self) -> bool:
        success_count = int(np.count_nonzero(self._observations.success_counts))
        return (
            len(self._observations) >= self._initial_count and success_count >= _MIN_SUCCESS_COUNT
        )

    def _extend_queue(self, queue: CodeRows, count: int, pending: CodeRows) -> CodeRows:
        """Return ``queue`` with at least ``count`` rows, as far as they can be found."""
        observations, batch_size = self._observations, self.get_batch_size()
        self._queue_expiry = len(observations) + batch_size
        while len(queue) < count and self._has_enough_rows():
            size = min(max(batch_size, count - len(queue)), _MAX_BATCH_SIZE)
            batch = self._planner.plan_batch(size, np.concatenate([pending, queue]))
            self._sampler.exclude_solutions(batch)
            queue = np.concatenate([queue, batch])
            if len(batch) < size:
                break
        if len(queue) < count:
            known = observations.codes[observations.flag_feasible()]
            drawn = self._sampler.draw_solutions(count - len(queue), known)
            queue = np.concatenate([queue, drawn])
        return queue
