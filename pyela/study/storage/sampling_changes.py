"""Decides whether a stored sampling can get other measures by repeating the same walk."""

import dataclasses
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from pyela.landscape import RandomWalk, Sampling, measure_sampling
from pyela.problems import BlackBox, Problem
from pyela.spaces import BitStrings
from pyela.study.specification.features_parser import restore_sampling

NEW_TABLE_REMEDY = "put the new measures in a further [[features]] table with its own label"


def iter_selection_differences(
    old: dict[str, Any], new: dict[str, Any], stored_columns: Collection[str]
) -> Iterator[str]:
    """Yield each reason why the table ``new`` would not reproduce the stored rows of ``old``."""
    old_sampling, new_sampling = (_shorten_sampling(restore_sampling(each)) for each in (old, new))
    removed: set[str] = set()
    # The default measures depend on whether a problem is constrained.
    for problem in map(_build_example, (False, True)):
        before, after = (
            measure_sampling(problem, each, 0, 1) for each in (old_sampling, new_sampling)
        )
        removed |= set(before.names).intersection(stored_columns) - set(after.names)
    if removed:
        others = f" and {len(removed) - 1} more" if len(removed) > 1 else ""
        yield (
            f"no longer selects the stored column {min(removed)}{others} (keep its measures and "
            'standard_errors; "all" stands for the default measures)'
        )
    elif isinstance(old_sampling, RandomWalk) and before.evaluations != after.evaluations:
        yield (
            "evaluated no neighbours, and the new measures need them, which would change its "
            f"stored features ({NEW_TABLE_REMEDY})"
        )


def _shorten_sampling(sampling: Sampling) -> Sampling:
    """Return a sampling with the same columns, which fits the example problem."""
    settings = vars(sampling)
    sizes: dict[str, Any] = dict.fromkeys(["share", "neighbours", "evaluations"])
    sizes |= {"length": 2, "walks": min(2, settings.get("walks", 1))}
    changes: dict[str, Any] = {key: sizes[key] for key in sizes if key in settings}
    return dataclasses.replace(sampling, **changes)


def _build_example(is_constrained: bool) -> Problem:
    """Return a tiny problem with two objectives, for which every column is defined."""
    return BlackBox(
        lambda x: (np.sum(x), x[0]),
        BitStrings(3),
        [True, False],
        constraints=(lambda x: 0) if is_constrained else None,
    )
