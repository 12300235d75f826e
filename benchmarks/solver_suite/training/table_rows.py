"""The rows of the training table. Those of an instance depend on its lead and its index alone.

The lead searches the instance. At each of its decision counts, a row has the features so far, and
the final hypervolume deviation of each algorithm that takes over from there.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.random import Generator
from tqdm import tqdm

import pyela
from pyela import _core
from pyela.algorithms import Algorithm
from pyela.algorithms.budgeted_problem import make_run_config
from pyela.evaluation.records import Evaluations
from pyela.evaluation.search_session import SessionOptions, open_search_session
from pyela.selection import selection_features
from pyela.selection.portfolio import MAX_SURROGATE_BUDGET, configure_portfolio
from pyela.selection.runner import Runner, continue_in_engine
from pyela.selection.training_data.bundled import list_decision_counts
from pyela.selection.training_data.bundled_models import list_successor_names
from solver_suite.families import TRAINING_FAMILIES
from solver_suite.instance import Floats
from solver_suite.runner import build_black_box
from solver_suite.training.builtin_families import BUILTIN_FAMILIES

INSTANCE_COUNTS = frozendict(surrogate=133, annealing=750)

_SEEDS = frozendict(surrogate=1, annealing=2)
# The built-in families that have no counterpart among the black boxes.
_DISTINCT_BUILTIN_NAMES = "plateaus", "blocks", "uneven", "ordering", "arrangement"
_MIN_BUDGET = 50
# The surrogate searches each instance with several budgets, each a quarter of the one before.
_SURROGATE_BUDGET_RANGE, _BUDGET_DIVISOR = (6000, MAX_SURROGATE_BUDGET), 4
_BLACK_BOX_BUDGET_RANGE, _BUILTIN_BUDGET_RANGE = (_MIN_BUDGET, 300_000), (3000, 1_200_000)

type Row = dict[str, object]


class TrainingInstance(NamedTuple):
    """A generated problem, its largest budget, and the seed of its searches."""

    family: str
    problem: pyela.Problem
    budget: int
    seed: int


def draw_instance(lead_name: str, index: int) -> TrainingInstance:
    """Return an instance whose budget is at most half of its feasible solutions."""
    rng = np.random.default_rng([_SEEDS[lead_name], index])
    builtin_names = _DISTINCT_BUILTIN_NAMES if lead_name == "surrogate" else BUILTIN_FAMILIES
    family_index = index % (len(TRAINING_FAMILIES) + len(builtin_names))
    family = [*TRAINING_FAMILIES, *builtin_names][family_index]
    if family_index < len(TRAINING_FAMILIES):
        instance = TRAINING_FAMILIES[family].draw_instance(rng)
        problem, budget_range = build_black_box(instance), _BLACK_BOX_BUDGET_RANGE
        size = min(instance.feasible_count, problem.space.size)
    else:
        problem, budget_range = BUILTIN_FAMILIES[family].draw_instance(rng), _BUILTIN_BUDGET_RANGE
        size = problem.space.size
    budget = _draw_budget(
        _SURROGATE_BUDGET_RANGE if lead_name == "surrogate" else budget_range, rng
    )
    return TrainingInstance(family, problem, int(min(budget, size / 2)), index)


def generate_table(job_count: int) -> pd.DataFrame:
    """Return the rows of all instances."""
    tasks = [
        delayed(compute_rows)(lead_name, index)
        for lead_name, count in INSTANCE_COUNTS.items()
        for index in range(count)
    ]
    results = tqdm(
        Parallel(job_count, return_as="generator")(tasks), total=len(tasks), disable=None
    )
    return pd.DataFrame(itertools.chain.from_iterable(results))


def compute_rows(lead_name: str, index: int) -> list[Row]:
    """Return the rows of one instance, with their cells by column name."""
    instance = draw_instance(lead_name, index)
    budget_count = 5 if lead_name == "surrogate" else 1
    budgets = [instance.budget // _BUDGET_DIVISOR**exponent for exponent in range(budget_count)]
    return [
        {"instance": index, "family": instance.family, "lead": lead_name, **row}
        for budget in budgets
        if budget >= _MIN_BUDGET
        for row in _generate_rows(instance._replace(budget=budget), lead_name)
    ]


def run_lead(instance: TrainingInstance, lead_name: str, call_count: int) -> Evaluations:
    """Return the first `call_count` evaluations of a search by the algorithm `lead_name`."""
    options = SessionOptions(call_count, instance.seed, progress=False)
    with open_search_session(instance.problem, options) as session:
        lead = configure_portfolio(instance.budget)[lead_name]
        Runner(session, hides_bounds=True).run_algorithm(lead, call_count)
        return session.export_evaluations()


def _draw_budget(budget_range: tuple[int, int], rng: Generator) -> int:
    return round(math.exp(rng.uniform(*np.log(budget_range))))


def _generate_rows(instance: TrainingInstance, lead_name: str) -> Iterator[Row]:
    problem, budget = instance.problem, instance.budget
    decision_counts = list_decision_counts(lead_name, budget)
    search = run_lead(
        instance, lead_name, budget if lead_name == "surrogate" else decision_counts[0]
    )
    portfolio, names = configure_portfolio(budget), list_successor_names(lead_name)
    starts = [_select_first_rows(search, count) for count in decision_counts]
    early_points = _to_gains(problem, search)[: selection_features.EARLY_ROW_COUNT]
    if len(early_points) == 0:
        return
    fronts = [
        _filter_nondominated(_to_gains(problem, search))
        if name == "surrogate"
        else _finish_search(instance, portfolio[name], start)
        for start in starts
        for name in names
    ]
    union = _filter_nondominated(np.concatenate(fronts))
    if len(union) == 0:
        return
    *volumes, best_volume = selection_features.compute_hypervolumes([*fronts, union], early_points)
    deviations = (1 - np.reshape(volumes, (len(starts), -1)) / best_volume).round(4) + 0.0
    if lead_name == "surrogate":  # If it goes on, it can still be replaced at the next decision.
        deviations[0, 0] = deviations[1].min()
    for start, losses in zip(starts, deviations.tolist(), strict=True):
        yield {
            **selection_features.compute_static_features(problem, budget),
            **selection_features.compute_search_features(problem, start, budget),
            **dict(zip(names, losses, strict=True)),
        }


def _finish_search(instance: TrainingInstance, algorithm: Algorithm, start: Evaluations) -> Floats:
    """Return the final front if `algorithm` follows the evaluations `start`, as in `solve`."""
    problem, budget = instance.problem, instance.budget
    if not isinstance(problem, pyela.BlackBox) and budget > MAX_SURROGATE_BUDGET:
        config = make_run_config(budget, 1, True, instance.seed, solutions=True)
        run = continue_in_engine(problem, start, algorithm, config, hides_bounds=True)
        return run.objectives * np.where(problem.maximise, 1.0, -1.0)
    options = SessionOptions(budget, instance.seed, progress=False)
    with open_search_session(problem, options) as session:
        session.recorder.add_evaluations(start)
        Runner(session, hides_bounds=True).finish_search(algorithm, budget)
        return _to_gains(problem, session.proposer.export_parents())


def _select_first_rows(rows: Evaluations, count: int) -> Evaluations:
    return rows.select_rows(np.arange(len(rows)) < count)


def _to_gains(problem: pyela.Problem, rows: Evaluations) -> Floats:
    return selection_features.select_feasible_gains(problem, rows)[1]


def _filter_nondominated(gains: Floats) -> Floats:
    return gains[_core.flag_nondominated(gains, 1)] if len(gains) else gains
