"""The configuration of a run, and the problem wrapper that enforces its budget."""

import contextlib
import itertools
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import Seed, resolve_seed, validate_integer
from pyela.algorithms.base import Algorithm, Custom, PythonAlgorithm
from pyela.evaluation.records import Evaluations
from pyela.problems import Problem
from pyela.problems.base import WrappedProblem
lazy from pyela.algorithms.surrogate.runner import run_surrogate_search

# A number of evenly spaced checkpoints, or their evaluation counts.
type Checkpoints = int | Iterable[int]
# What the runs of one call share: checkpoints (the last is the budget), archive mode and seed.
type RunConfig = _core.RunConfig
# One finished run: its evaluation count and its front at each checkpoint.
type History = _core.History


def resolve_checkpoints(budget: int, checkpoints: Checkpoints = 10) -> list[int]:
    """Return the evaluation counts at which a run is recorded; the last is ``budget``.

    >>> resolve_checkpoints(103, 4), resolve_checkpoints(103, [50, 10])
    ([26, 52, 78, 103], [10, 50, 103])
    """
    budget = validate_integer("budget", budget, minimum=1)
    if isinstance(checkpoints, str) or not np.iterable(checkpoints):
        checkpoint_count = validate_integer("checkpoints", checkpoints, minimum=1)
        return _core.make_even_checkpoints(budget, checkpoint_count)
    # One more than the limit is enough for the engine to reject an endless iterable.
    counts = itertools.islice(checkpoints, _core.MAX_CHECKPOINTS + 1)
    return _core.make_checkpoints(
        budget, [validate_integer("a checkpoint", count, minimum=1) for count in counts]
    )


def make_run_config(
    budget: int,
    checkpoints: Checkpoints,
    archive: bool,
    rng: Seed,
    *,
    solutions: bool,
    deduplicate: bool = False,
) -> RunConfig:
    """Validate the arguments of ``run``. With ``solutions=False``, only objectives are recorded."""
    for name, flag in ("archive", archive), ("deduplicate", deduplicate):
        if flag not in (True, False):
            raise InputError(f"{name} must be True or False, got {flag!r}")
    counts = resolve_checkpoints(budget, checkpoints)
    return _core.RunConfig(counts, bool(archive), solutions, resolve_seed(rng), bool(deduplicate))


class BudgetedProblem(WrappedProblem):
    """A problem that counts and records its evaluations, as one run.

    Evaluating more than ``budget`` solutions raises ``BudgetExhausted``.

    Parameters
    ----------
    problem : Problem
        The wrapped problem.
    native_problem : _core.Problem
        The result of ``problem.get_native_problem``, which performs the evaluations.
    config : RunConfig
        The budget, checkpoints and seed of the run.
    hides_bounds : bool, default False
        Whether to report no objective bounds, even if ``problem`` has them.
    """

    def __init__(
        self,
        problem: Problem,
        native_problem: _core.Problem,
        config: RunConfig,
        *,
        hides_bounds: bool = False,
    ) -> None:
        self._recorder = _core.BudgetedProblem(native_problem, config, hides_bounds)
        super().__init__(problem, self._recorder)
        self._config = config
        self._initial: list[Evaluations] = []

    @property
    def budget(self) -> int:
        return self._config.checkpoints[-1]

    @property
    def evaluation_count(self) -> int:
        return self._recorder.get_evaluation_count()

    def add_initial_solutions(self, evaluations: Evaluations) -> None:
        """Make a built-in algorithm start from ``evaluations``, which are not charged."""
        objectives = evaluations.outputs[:, : self.m]
        self._recorder.add_initial_solutions(evaluations.codes, objectives, evaluations.violations)
        self._initial.append(evaluations)

    def run_algorithm(self, algorithm: Algorithm, run_number: int = 0) -> None:
        """Run ``algorithm`` with the remaining budget; ``run_number`` seeds a Python one."""
        if not isinstance(algorithm, PythonAlgorithm):
            return self._recorder.run_with_remaining_budget(algorithm.label)
        # Every random number library accepts a 32-bit seed.
        seed = _core.derive_run_seed(self._config.seed, algorithm.label, run_number) >> 32
        budget = self.budget - self.evaluation_count
        with contextlib.suppress(_core.BudgetExhausted):
            if isinstance(algorithm, Custom):
                algorithm.function(self, budget, seed)
            else:
                run_surrogate_search(self, budget, seed, self._initial)

    def finish_run(self) -> History:
        """End the run, and return its history."""
        return self._recorder.finish_run()

    def __deepcopy__(self, memo: object) -> Self:
        return self  # A copy must count against the same budget.

    def __reduce__(self) -> Any:
        raise InputError(
            "the `problem` passed to a custom algorithm cannot be pickled; "
            "call `problem.evaluate` in the same process"
        )


def run_python_algorithm(
    problem: Problem,
    native_problem: _core.Problem,
    algorithm: PythonAlgorithm,
    config: RunConfig,
    run_number: int,
) -> History:
    """Run ``algorithm`` on a ``BudgetedProblem``, and return its history."""
    budgeted_problem = BudgetedProblem(problem, native_problem, config)
    budgeted_problem.run_algorithm(algorithm, run_number)
    history = budgeted_problem.finish_run()
    if isinstance(algorithm, Custom) and history.evaluations == 0:
        raise InputError(f"{algorithm.label} evaluated nothing; it must call `problem.evaluate`")
    return history
