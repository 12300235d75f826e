"""The training data bundled with pyela, prepared for a problem and a budget."""

import bisect
from collections.abc import Iterator
from typing import override

import numpy as np

from pyela.algorithms import Algorithm, Custom, Surrogate
from pyela.problems import Problem
from pyela.selection import selection_features
from pyela.selection.feature_descriptions import FEATURE_MEANINGS
from pyela.selection.planning import SearchPlan
from pyela.selection.portfolio import configure_portfolio
from pyela.selection.runner import Runner
from pyela.selection.training_data.base import MAX_BUDGET_RATIO, TrainingData
from pyela.selection.training_data.bundled_models import (
    list_successor_names,
    load_model,
    select_model_name,
)

_SURROGATE_FRACTIONS = 0.15, 0.5
_MIN_DECISION_COUNT, _MAX_WARM_UP_COUNT = 16, 12_000


def list_decision_counts(lead_name: str, budget: int) -> list[int]:
    """Return the numbers of evaluations after which another algorithm may replace the lead."""
    if lead_name == "surrogate":
        counts = [round(fraction * budget) for fraction in _SURROGATE_FRACTIONS]
    else:  # 12 % of 10^3, 7 % of 10^4 and 4 % of 10^5.
        counts = [min(round(120 * (budget / 1000) ** 0.75), _MAX_WARM_UP_COUNT)]
    return [max(count, _MIN_DECISION_COUNT) for count in counts]


class BundledTrainingData(TrainingData):
    """The bundled table, prepared for `problem` and a `budget` that includes any earlier rows.

    The search is led by the surrogate if `plan` uses it, and otherwise by annealing.
    """

    indicator = "hv_deviation"
    meanings = FEATURE_MEANINGS
    lead_algorithm: str

    def __init__(self, problem: Problem, budget: int, plan: SearchPlan) -> None:
        self._budget, self._plan = budget, plan
        self.lead_algorithm = "surrogate" if plan.uses_surrogate else "annealing"
        self.algorithms = list_successor_names(self.lead_algorithm)
        self.model = load_model(select_model_name(self.lead_algorithm, budget))
        self.static_features = static = selection_features.compute_static_features(problem, budget)
        columns = dict(zip(self.model.feature_names, self.model.features.T, strict=True))
        has_same_space = np.all(
            [columns[name] == static[name] for name in selection_features.SPACE_FEATURES], axis=0
        )
        budgets = columns["budget"]
        nearest_budget = np.clip(budget, budgets.min(), budgets.max())
        self.is_comparable = np.abs(np.log(budgets / nearest_budget)) <= np.log(MAX_BUDGET_RATIO)
        self.uncovered_reason = self.model.describe_outlier(
            {"m": problem.m, "budget": budget}
        ) or self.model.describe_outlier({"n": problem.n}, has_same_space)

    @override
    def configure_candidates(
        self, algorithms: dict[str, Algorithm]
    ) -> tuple[dict[str, Algorithm], tuple[str, ...]]:
        is_default = not algorithms
        if is_default:
            portfolio = configure_portfolio(self._budget, self._plan.batch_size)
            algorithms = {algorithm.label: algorithm for algorithm in portfolio.values()}
        others = {label: each for label, each in algorithms.items() if each != Surrogate()}
        if self._plan.uses_surrogate or not others or others == algorithms:
            return algorithms, ()
        note = "surrogate was left out, since its own time would be too long"
        return others, () if is_default else (note,)

    @override
    def find_column(self, label: str, algorithm: Algorithm | None) -> int | None:
        if isinstance(algorithm, Custom):  # It may have the name of a built-in algorithm.
            return None
        return super().find_column(label.partition("(")[0], algorithm)

    @override
    def generate_features(self, runner: Runner) -> Iterator[dict[str, float]]:
        session = runner.session
        lead = configure_portfolio(self._budget, session.worker_count)[self.lead_algorithm]
        counts = list_decision_counts(self.lead_algorithm, self._budget)
        # A resumed search starts with the latest decision that it has reached.
        reached_count = bisect.bisect(counts, session.recorder.store.row_count)
        for count in counts[max(reached_count - 1, 0) :]:
            initial_row_count = session.initial_row_count
            runner.run_until_decision(
                lead, count - initial_row_count, self._budget - initial_row_count
            )
            rows = session.export_evaluations()
            yield selection_features.compute_search_features(
                session.problem, rows, self._budget, self.model.feature_names
            )
