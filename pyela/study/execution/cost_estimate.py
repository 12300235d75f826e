"""The dry run of a study: counts the pending evaluations, and estimates time and disk space."""

import functools
from pathlib import Path

from pyela._validation.arguments import resolve_thread_count
from pyela.landscape import Enumeration, Sampling
from pyela.problems import BuiltinProblem, Problem
from pyela.study.design.fingerprint import RECORDING_EVALUATIONS, is_black_box
from pyela.study.design.instance_sources import GeneratorSource, ParameterValue
from pyela.study.design.probes import PROBE_COUNT
from pyela.study.estimate import Estimate
from pyela.study.execution.cost_calibration import CostCalibration
from pyela.study.execution.planner import PendingWork
from pyela.study.execution.run_scoring import requires_rescoring
from pyela.study.execution.tasks import Task, format_exception
from pyela.study.specification.parser import Specification
from pyela.study.storage.manifest import find_manifest
from pyela.study.storage.records import EXACT_FRONT_KEY
from pyela.study.storage.result_store import ResultStore


class _Example:
    """A ``problem`` of an instance's size, which caches the cost of each sampling."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._costs: dict[Sampling, int] = {}

    def count_evaluations(self, sampling: Sampling) -> int:
        if (cost := self._costs.get(sampling)) is None:
            cost = self._costs[sampling] = sampling.expected_evaluations(self.problem)
        return cost


def _build_example(source: GeneratorSource, n: ParameterValue, m: ParameterValue) -> _Example:
    return _Example(source.build_example(n, m))


def estimate_cost(
    specification: Specification, directory: Path | None, n_jobs: int | None
) -> Estimate:
    """Estimate the work that ``directory`` lacks, or all work if that is None. Write nothing."""
    stored_manifest = find_manifest(directory) if directory else None
    store = (
        ResultStore(directory, stored_manifest.study_id) if stored_manifest else ResultStore(None)
    )
    work = PendingWork(specification, store, stored_manifest, accept_new_code=True)
    core_count = resolve_thread_count(n_jobs, maximum=2**31)  # It may be a cluster's.
    estimate = Estimate(
        work.instance_count, specification.invalid_count, work.task_count, core_count
    )
    calibration = CostCalibration(work.specification.settings.runs)
    # The counts depend only on a generated problem's size, so one example per size is enough.
    get_example = functools.lru_cache(maxsize=4096)(_build_example)
    for task in work.iter_tasks():
        source, parameters = task.instance.source, task.instance.parameters
        try:
            if isinstance(source, GeneratorSource):
                example = get_example(source, parameters["n"], parameters["m"])
            else:
                example = _Example(task.instance.build_problem(1))
            _add_task_cost(estimate, calibration, work, task, example)
        except (Exception, SystemExit) as error:
            estimate.errors.append(task.format_error(format_exception(error)))
    for task in work.verification_tasks:
        if task.fingerprint and task.fingerprint.objectives.size and not task.is_rescoring:
            estimate.black_box_evaluations += PROBE_COUNT
    estimate.seconds = calibration.estimate_seconds() / core_count
    estimate.bytes = calibration.estimate_bytes()
    return estimate


def _add_task_cost(
    estimate: Estimate,
    calibration: CostCalibration,
    work: PendingWork,
    task: Task,
    example: _Example,
) -> None:
    settings, problem = work.specification.settings, example.problem
    samplings, runs = [settings.samplings[label] for label in task.sampling_labels], settings.runs
    new_run_count = repeated_run_count = budget = 0
    if runs and task.scored_run_counts is not None:
        budget = runs.budget.compute_checkpoints(problem.space)[-1]
        if runs.deduplicate:
            budget = int(min(budget, problem.solution_count))
        front_keys = work.store.read_fronts(task.instance.id).keys()
        scored_counts = task.scored_run_counts
        scored_count = sum(scored_counts.get(label, 0) for label in runs.algorithms)
        # For each run with stored fronts, whether it has scores too.
        is_scored = [
            number < scored_counts.get(label, 0) for label, number in front_keys - {EXACT_FRONT_KEY}
        ]
        new_run_count = len(runs.algorithms) * runs.repeats - scored_count - is_scored.count(False)
        if task.is_rescoring or requires_rescoring(runs, problem):
            repeated_run_count = scored_count - is_scored.count(True)
        has_exact_front = EXACT_FRONT_KEY in front_keys or Enumeration in map(type, samplings)
        if runs.uses_exact_front and not has_exact_front:
            samplings.append(Enumeration(measures="po"))  # Has the cost of `pareto_set`.
    run_count = new_run_count + repeated_run_count
    costs = {sampling: example.count_evaluations(sampling) for sampling in samplings}
    estimate.sampling_evaluations += sum(costs.values())
    estimate.runs += run_count
    estimate.repeated_runs += repeated_run_count
    estimate.run_evaluations += run_count * budget
    if not isinstance(problem, BuiltinProblem):
        estimate.black_box_evaluations += sum(costs.values()) + run_count * budget
    if task.is_new and is_black_box(problem):
        estimate.black_box_evaluations += RECORDING_EVALUATIONS
    calibration.add_instance(task.instance, problem, costs, run_count, new_run_count, budget)
