"""The decision for an algorithm during a search: by prediction, and by trial where that fails."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from pyela.algorithms import Algorithm
from pyela.selection.candidates import Candidates
from pyela.selection.planning import plan_search
from pyela.selection.results import Recommendation
from pyela.selection.runner import Runner
from pyela.selection.selector import predict_best_algorithm, recommend_only_candidate
from pyela.selection.training_data.base import SampleError, TrainingData
from pyela.selection.training_data.bundled import BundledTrainingData
from pyela.selection.trial import select_by_trial


class Decision(NamedTuple):
    """A recommendation, and its algorithm, which is None if there is no code for it."""

    recommendation: Recommendation
    algorithm: Algorithm | None


def generate_decisions(
    runner: Runner, candidates: Candidates, call_limit: int
) -> Iterator[Decision]:
    """Search, and yield one or more decisions. Each but the last is for the leading algorithm."""
    session = runner.session
    plan = plan_search(session, call_limit, candidates.includes_surrogate)
    budget = max(session.initial_row_count + plan.call_count, 1)
    training_data: TrainingData = candidates.study_data or BundledTrainingData(
        session.problem, budget, plan
    )
    algorithms, notes = training_data.configure_candidates(candidates.algorithms)
    labels = [*algorithms, *candidates.unrunnable_labels]
    columns = {
        label: column
        for label in labels
        if (column := training_data.find_column(label, algorithms.get(label))) is not None
    }
    for recommendation in _generate_predictions(runner, training_data, columns, labels):
        best_column = columns.get(recommendation.algorithm)
        finalists = {
            label: algorithm
            for label, algorithm in algorithms.items()
            if columns.get(label, best_column) == best_column
        }
        if len(finalists) > 1:
            recommendation = select_by_trial(runner, finalists, plan.call_count)
        label = recommendation.algorithm
        yield Decision(
            replace(recommendation, notes=recommendation.notes + notes), algorithms.get(label)
        )
        if len(finalists) > 1 or label != training_data.lead_algorithm:
            return


def _generate_predictions(
    runner: Runner, training_data: TrainingData, columns: Mapping[str, int], labels: list[str]
) -> Iterator[Recommendation]:
    """Yield the best of `columns` for each set of features. Without coverage, evaluate nothing."""
    if not columns:
        note = (
            f"the problem is not covered: the training data has no comparable runs of {labels[0]}"
        )
        yield recommend_only_candidate(labels[0], note)
        return
    session, model, reason = runner.session, training_data.model, training_data.uncovered_reason
    if reason is None:
        try:
            for features in training_data.generate_features(runner):
                important = {
                    name: features.get(name, math.nan)
                    for name in model.list_important_features()
                    if name not in training_data.static_features and name != "spent"
                }
                reason = model.describe_outlier(important, is_sampled=True)
                yield predict_best_algorithm(
                    training_data, columns, features, reason, session.call_count
                )
        except SampleError as error:
            reason = str(error)
        else:
            return
    yield predict_best_algorithm(training_data, columns, {}, reason, session.call_count)
