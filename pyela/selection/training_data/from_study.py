"""A user's study as training data.

The features are n, m and those of the study's samplings that fit into the budget. The losses are
the runs' scores at the budget that remains after those samplings.
"""

from collections.abc import Iterator
from typing import override

import numpy as np

from pyela._core import InputError
from pyela.algorithms import BudgetExhausted
from pyela.algorithms.base import AlgorithmLike
from pyela.algorithms.budgeted_problem import BudgetedProblem, make_run_config
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.splits import count_groups
from pyela.evaluation.stages import compute_search_limit
from pyela.landscape import Sampling, catalogue, measure_landscape
from pyela.problems import FAMILY_CLASSES, Problem
from pyela.selection.feature_descriptions import FEATURE_MEANINGS
from pyela.selection.formatting import format_range
from pyela.selection.runner import Runner
from pyela.selection.training_data.base import MAX_BUDGET_RATIO, SampleError, TrainingData
from pyela.selection.training_data.loss_model import LossModel
from pyela.study import Study
from pyela.study.design.instance_sources import GeneratorSource
from pyela.study.specification.features_parser import restore_sampling

_MIN_INSTANCE_COUNT = 10
_MAX_INSTANCE_COUNT = 5000
# Prefixes of the features that depend on whether objectives are scaled by bounds or by the sample.
SCALE_DEPENDENT_PATTERN = "hv|nhv|lcc_hv|fdc|fv_|fd_|in_|spd_|step_rms"
# The algorithms whose result does not depend on the study's `archive` setting.
_ALGORITHMS_WITHOUT_POPULATION = "gsemo", "ipls", "annealing", "linkage", "surrogate", "random"


class StudyTrainingData(TrainingData):
    """The instances of `study`, prepared for `problem` and `budget`.

    Attributes
    ----------
    custom_algorithms : frozenset of str
        Those of `algorithms` that are user-defined functions.
    """

    def __init__(self, problem: Problem, budget: int, study: Study) -> None:
        self._budget = budget
        dataset, has_same_space, has_same_scale = _select_instances(study, problem)
        self._read_algorithms(study, dataset)
        features = catalogue()
        names = features["name"]
        self.meanings = FEATURE_MEANINGS | dict(zip(names, features["meaning"], strict=True))
        if not has_same_scale:
            names = names[~names.str.match(SCALE_DEPENDENT_PATTERN)]
        # A study stores no code, so its custom measures cannot be computed for `problem`.
        dataset = dataset.with_features(names)

        samplings = {
            table["label"]: restore_sampling(table) for table in study.specification["features"]
        }
        costs = {
            label: _estimate_cost(samplings[label], problem)
            for label, sampled in dataset.samplings.items()
            if not sampled.values.empty
        }
        labels = _select_samplings(costs, {label: samplings[label].kind for label in costs}, budget)
        self._samplings = [samplings[label] for label in labels]
        run_budget = budget - sum(costs[label] for label in labels)

        # Per instance: the evaluation counts of the first and the last checkpoint.
        performance = dataset.performance
        first, last = performance.evaluations[:, 0, 0], performance.evaluations[:, 0, -1]
        is_in_range = (first <= run_budget * MAX_BUDGET_RATIO) & (
            run_budget <= last * MAX_BUDGET_RATIO
        )
        scores = performance.deduct_feature_cost(last - np.clip(run_budget, first, last))
        groups = dataset.groups.to_numpy()
        group_count = count_groups(groups)
        covers_budget = count_groups(groups[is_in_range]) >= min(_MIN_INSTANCE_COUNT, group_count)
        rows = is_in_range if covers_budget else slice(None)

        self.static_features = {"n": problem.n, "m": problem.m}
        table = dataset.parameters[list(self.static_features)].join(
            [dataset.samplings[label].values for label in labels]
        )
        self.model = LossModel(
            feature_names=list(table.columns),
            features=table.to_numpy(float)[rows],
            losses=(performance.sign * scores)[rows],
            log_scale_features=frozenset({"n"}),
            groups=groups[rows],
        )
        self.is_comparable = np.ones(len(self.model.features), bool)

        reason: str | None
        if not has_same_space:
            reason = "the study's problems have another kind of solution or move"
        elif problem.is_constrained:
            reason = "the training data has no constraints"
        elif group_count < _MIN_INSTANCE_COUNT:
            reason = f"a model needs {_MIN_INSTANCE_COUNT} distinct instances, not {group_count}"
        elif not covers_budget:
            checkpoints = format_range(first.min(), last.max())
            reason = f"the budget is {budget:,}, and the study's runs are scored at {checkpoints}"
        elif not costs:
            reason = (
                "the study's features are custom, or need objectives with the same kind of bounds"
            )
        elif not labels:
            reason = "each of the study's samplings would take over half the budget"
        else:
            reason = self.model.describe_outlier(self.static_features)
        self.uncovered_reason = reason

    def resolve_alias(self, algorithm: AlgorithmLike) -> AlgorithmLike:
        """Return the name in `algorithms` for one of the study's labels, and else `algorithm`."""
        return self._aliases.get(algorithm, algorithm) if isinstance(algorithm, str) else algorithm

    @override
    def generate_features(self, runner: Runner) -> Iterator[dict[str, float]]:
        session, seed, measurement = runner.session, runner.session.options.seed, None
        # An adaptive walk's cost is only an estimate, so enforce the limit of half the budget.
        config = make_run_config(self._budget // 2, 1, True, seed, solutions=False)
        # The features are defined on the papers' counting, so the sample is told of no free repeat.
        with session.open_stage(
            compute_search_limit(session), charges_repeats=True, stops_on_convergence=False
        ) as problem:
            limited_problem = BudgetedProblem(problem, problem.get_native_problem(), config)
            try:
                measurement = measure_landscape(limited_problem, self._samplings, seed, 1)
            except BudgetExhausted:
                raise SampleError("the sample did not end within half the budget") from None
        if measurement is None:
            raise SampleError("the search ended before the sample did")
        values = dict(zip(measurement.names, measurement.values.tolist(), strict=True))
        sampled_names = self.model.feature_names[len(self.static_features) :]
        yield {name: values.get(name, np.nan) for name in sampled_names}

    def _read_algorithms(self, study: Study, dataset: Dataset) -> None:
        """Set the attributes that describe the algorithms and the indicator."""
        runs = study.specification["runs"]
        self.indicator, self.maximise = dataset.performance.indicator, dataset.performance.maximise
        self._aliases = {
            entry["label"]: entry.get("name", entry["label"]) for entry in runs["algorithms"]
        }
        self.algorithms = [self._aliases[label] for label in dataset.algorithms]
        self.custom_algorithms = frozenset(
            entry["label"] for entry in runs["algorithms"] if "function" in entry
        )
        has_population = any(
            not name.startswith(_ALGORITHMS_WITHOUT_POPULATION)
            for name in set(self.algorithms) - self.custom_algorithms
        )
        if has_population and not runs["archive"]:
            self.notes = (
                "the study scored final populations, while solve returns the front of all "
                "evaluated solutions; a study with archive = true predicts that",
            )


def _select_instances(study: Study, problem: Problem) -> tuple[Dataset, bool, bool]:
    """Return `(dataset, has_same_space, has_same_scale)` for up to 5,000 instances of `study`.

    The instances are those with the problem's type of solution and move; if there are none, they
    are all instances and `has_same_space` is false. `has_same_scale` is whether they have bounds
    exactly if `problem` has. A factory's instances are assumed to match in both respects.
    """
    if study.features.empty or study.runs.empty:
        hint = "" if study.finished else "; the study is unfinished"
        raise InputError(f"{study.folder}: a recommendation needs both features and runs{hint}")
    dataset = Dataset.of(study)
    families = study.instances.set_index("instance")["problem"].reindex(dataset.instances)
    other_families, has_same_scale = [], True
    for family in set(families) & set(FAMILY_CLASSES):
        example = GeneratorSource(family).build_example(8, 2)
        if _get_space_type(example) != _get_space_type(problem):
            other_families.append(family)
        elif (example.bounds is None) != (problem.bounds is None):
            has_same_scale = False
    is_matching = ~families.isin(other_families)
    has_same_space = bool(is_matching.any())
    dataset = dataset.subset(is_matching) if has_same_space else dataset
    return dataset.sample(_MAX_INSTANCE_COUNT, rng=0), has_same_space, has_same_scale


def _get_space_type(problem: Problem) -> object:
    return type(problem.space), problem.space.neighbourhood_name


def _estimate_cost(sampling: Sampling, problem: Problem) -> float:
    """Return the expected number of evaluations, or infinity if `sampling` cannot be used."""
    try:
        return sampling.expected_evaluations(problem)
    except InputError:  # It exceeds a size limit, or has measures that `problem` does not support.
        return np.inf


def _select_samplings(costs: dict[str, float], kinds: dict[str, str], budget: int) -> list[str]:
    """Return the labels of the samplings to use, given each label's cost and kind.

    Of each kind, take the most expensive within a tenth of `budget`, or else the cheapest. Then
    drop the most expensive of those until their total cost is at most half of `budget`.
    """
    label_by_kind: dict[str, str] = {}
    for label in sorted(costs, key=costs.__getitem__):
        if kinds[label] not in label_by_kind or costs[label] <= budget / 10:
            label_by_kind[kinds[label]] = label
    labels = sorted(label_by_kind.values(), key=costs.__getitem__)
    totals = np.cumsum([costs[label] for label in labels])
    return [label for label, total in zip(labels, totals, strict=True) if total <= budget / 2]
