"""Optuna's default sampler, TPE. Permutations and subsets are encoded as random keys."""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers._tpe import sampler as tpe_module

from solver_suite.instance import BitStrings, Integers, Permutations, Space, Subsets
from solver_suite.recording import Recorder

# Violators of cheap constraints are free, but the sampler's time grows with every trial.
_MAX_TRIALS_PER_CALL = 3


def _list_distributions(space: Space) -> list[BaseDistribution]:
    match space:
        case BitStrings():
            return [CategoricalDistribution((0, 1))] * space.n
        case Integers():
            return [
                IntDistribution(0, size - 1)
                if is_ordered and size > 2
                else CategoricalDistribution(range(size))
                for size, is_ordered in zip(space.sizes, space.is_ordered, strict=True)
            ]
        case Permutations() | Subsets():
            return [FloatDistribution(0, 1)] * space.n


@contextlib.contextmanager
def cache_trial_splits() -> Iterator[None]:
    """Halve the time of one `run_optuna` call without changing its trials.

    TPE splits the same finished trials into good and bad ones again for each parameter. Do not use
    this when timing Optuna.
    """
    split_trials = tpe_module._split_trials
    splits: dict[int, Any] = {}

    def get_split(study: optuna.Study, trials: list[Any], below_count: int) -> Any:
        if len(trials) not in splits:
            splits[len(trials)] = split_trials(study, trials, below_count)
        return splits[len(trials)]

    with mock.patch.object(tpe_module, "_split_trials", get_split):
        yield


def run_optuna(recorder: Recorder, budget: int, seed: int) -> None:
    """Run trials one at a time until `recorder` has `budget` calls."""
    instance, space = recorder.instance, recorder.instance.space
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed)
    study = optuna.create_study(directions=["minimize"] * instance.m, sampler=sampler)
    distributions = {f"x{index}": each for index, each in enumerate(_list_distributions(space))}
    for _ in range(_MAX_TRIALS_PER_CALL * budget):
        trial = study.ask(distributions)
        parameters = trial.params
        solutions = np.array([[parameters[name] for name in distributions]])
        if isinstance(space, Permutations):
            solutions = solutions.argsort(axis=1)
        elif isinstance(space, Subsets):
            solutions = space.select_smallest(solutions)
        costs, violations = recorder.evaluate_with_constraints(solutions)
        for index, violation in enumerate(violations[0]):
            trial.set_constraint(str(index), violation)
        study.tell(trial, costs[0].tolist())
        if recorder.call_count == budget:
            return
