"""Extrapolates a study's time and disk space from short trial runs on its first instances."""

import time
from collections import Counter
from dataclasses import replace
from typing import Any

from pyela.algorithms.base import PythonAlgorithm
from pyela.landscape import Enumeration, Sampling, measure_sampling
from pyela.problems import BuiltinProblem, Problem
from pyela.study.design.instance_sources import Instance
from pyela.study.execution.run_scoring import (
    count_bytes,
    is_small_history,
    requires_rescoring,
    score_runs,
)
from pyela.study.execution.tasks import Task
from pyela.study.specification.budget import Budget
from pyela.study.specification.settings import RunSettings
from pyela.study.storage.records import InstanceResult

# Trials stop at the first of these two limits.
MAX_TRIAL_SECONDS = 3.0
MAX_TRIAL_INSTANCES = 300
# The evaluations of one trial of a sampling or algorithm; fewer if any algorithm is custom.
_MAX_TRIAL_EVALUATIONS = 100_000
_MAX_CUSTOM_TRIAL_EVALUATIONS = 1000
# The values that are assumed for work without a trial.
_DEFAULT_SECONDS_PER_EVALUATION = 2e-6
_DEFAULT_FEATURE_COUNT = 100
_DEFAULT_FRONT_SIZE = 200
# Approximate sizes in the Parquet files.
_BYTES_PER_INSTANCE = 100
_BYTES_PER_SCORE = 6
_BYTES_PER_FLOAT = 8

# A sampling, or "runs" for all algorithms together.
type WorkKind = Sampling | str


class CostCalibration:
    """Accumulates the pending work, and times a part of each kind. It never calls a black box."""

    def __init__(self, runs: RunSettings | None) -> None:
        self._runs = runs
        self._pending_evaluations = Counter[WorkKind]()
        self._trial_evaluations = Counter[WorkKind]()
        self._trial_seconds: dict[WorkKind, float] = {}
        self._trial_instance_count = 0
        self._feature_row_counts = Counter[Sampling]()
        self._feature_counts: dict[Sampling, int] = {}
        # The disk space that needs no trial: instance rows, scores and the fronts of black boxes.
        self._fixed_bytes = 0
        # The pending runs whose fronts may be stored, and the stored bytes of the trial runs.
        self._storable_run_count = self._trial_run_count = self._trial_front_bytes = 0

    def add_instance(
        self,
        instance: Instance,
        example: Problem,
        sampling_costs: dict[Sampling, int],
        run_count: int,
        new_run_count: int,
        budget: int,
    ) -> None:
        """Add the pending work of ``instance``, whose problem has the size of ``example``.

        ``sampling_costs`` holds the evaluations of each sampling. ``run_count`` is the number of
        runs of ``budget`` evaluations to make; all but ``new_run_count`` repeat earlier runs.
        """
        runs = self._runs
        self._feature_row_counts.update(sampling_costs.keys())
        self._fixed_bytes += _BYTES_PER_INSTANCE
        if runs and run_count:
            checkpoint_count = len(runs.budget.compute_checkpoints(example.space))
            score_count = new_run_count * checkpoint_count * len(runs.indicators)
            self._fixed_bytes += _BYTES_PER_SCORE * score_count
        if not isinstance(example, BuiltinProblem):
            point_count = new_run_count * min(budget, _DEFAULT_FRONT_SIZE)
            self._fixed_bytes += _BYTES_PER_FLOAT * point_count * (example.m + 1)
            return
        for sampling, cost in sampling_costs.items():
            self._pending_evaluations[sampling] += cost
        self._pending_evaluations["runs"] += run_count * budget
        if runs and (runs.keep_fronts or requires_rescoring(runs, example)):
            self._storable_run_count += new_run_count
        has_time = sum(self._trial_seconds.values()) < MAX_TRIAL_SECONDS
        if has_time and self._trial_instance_count < MAX_TRIAL_INSTANCES:
            self._trial_instance_count += 1
            self._run_trial(instance, sampling_costs, runs if run_count else None, budget)

    def estimate_seconds(self) -> float:
        """Return the time of all added work on one core."""
        seconds_per_evaluation = {
            kind: seconds / self._trial_evaluations[kind]
            for kind, seconds in self._trial_seconds.items()
        }
        return sum(
            count * seconds_per_evaluation.get(kind, _DEFAULT_SECONDS_PER_EVALUATION)
            for kind, count in self._pending_evaluations.items()
        )

    def estimate_bytes(self) -> float:
        """Return the disk space of all added work."""
        value_count = sum(
            row_count * self._feature_counts.get(sampling, _DEFAULT_FEATURE_COUNT)
            for sampling, row_count in self._feature_row_counts.items()
        )
        front_bytes = (
            self._storable_run_count * self._trial_front_bytes / max(1, self._trial_run_count)
        )
        return self._fixed_bytes + _BYTES_PER_FLOAT * value_count + front_bytes

    def _run_trial(
        self,
        instance: Instance,
        sampling_costs: dict[Sampling, int],
        runs: RunSettings | None,
        budget: int,
    ) -> None:
        problem, exact_front = instance.build_problem(1), None
        for sampling, cost in sampling_costs.items():
            if trial_sampling := _truncate_sampling(sampling, cost):
                start = time.thread_time()
                measurement = measure_sampling(problem, trial_sampling, 0, 1)
                self._record_time(sampling, start, trial_sampling.expected_evaluations(problem))
                self._feature_counts[sampling] = len(measurement.names)
                if measurement.front is not None:
                    exact_front = measurement.front
        if runs is None:
            return
        has_custom = any(
            isinstance(algorithm, PythonAlgorithm) for algorithm in runs.algorithms.values()
        )
        max_evaluations = _MAX_CUSTOM_TRIAL_EVALUATIONS if has_custom else _MAX_TRIAL_EVALUATIONS
        trial_budget = min(budget, max_evaluations)
        trial_runs = replace(
            runs,
            budget=Budget(trial_budget, None, len(runs.budget.compute_checkpoints(problem.space))),
            repeats=max(1, min(runs.repeats, max_evaluations // budget)),
            keep_fronts=runs.keep_fronts or requires_rescoring(runs, problem),
        )
        task, result = Task(instance, False, (), {}, {}), InstanceResult(instance.id)
        start = time.thread_time()
        score_runs(
            result, trial_runs, task, problem, exact_front if runs.uses_exact_front else None, 1
        )
        self._record_time("runs", start, trial_runs.repeats * len(runs.algorithms) * trial_budget)
        for arrays, _ in result.fronts.values():
            self._trial_run_count += 1
            if runs.keep_fronts or is_small_history(arrays, budget):
                self._trial_front_bytes += count_bytes(arrays)

    def _record_time(self, kind: WorkKind, start: float, evaluation_count: int) -> None:
        self._trial_seconds[kind] = self._trial_seconds.get(kind, 0) + time.thread_time() - start
        self._trial_evaluations[kind] += evaluation_count


def _truncate_sampling(sampling: Sampling, cost: int) -> Sampling | None:
    """Scale a sampling of ``cost`` evaluations down for a trial; None for a large enumeration."""
    if cost <= _MAX_TRIAL_EVALUATIONS:
        return sampling
    if isinstance(sampling, Enumeration):
        return None
    settings: dict[str, Any] = vars(sampling)
    name = next((name for name in ("evaluations", "length") if settings.get(name)), "walks")
    # The standard errors of adaptive walks need two walks.
    minimum = 2 if settings["standard_errors"] else 1
    changes: dict[str, Any] = {name: max(minimum, settings[name] * _MAX_TRIAL_EVALUATIONS // cost)}
    return replace(sampling, **changes)
