"""Parses the ``[runs]`` table of a specification, and serialises it for ``study.json``."""

from pathlib import Path
from typing import Any

from pyela._validation.arguments import validate_choice, validate_integer
from pyela._validation.fields import (
    get_required,
    prefix_errors,
    validate_boolean,
    validate_table,
)
from pyela.algorithms.budgeted_problem import make_run_config
from pyela.algorithms.custom_indicators import CustomIndicator, uses_reference_point
from pyela.landscape import Enumeration, Sampling
from pyela.study.specification.algorithms_parser import parse_algorithms, serialise_algorithm
from pyela.study.specification.budget import Budget, parse_budget
from pyela.study.specification.indicators_parser import parse_indicators, parse_reference_point
from pyela.study.specification.settings import RunSettings
from pyela.study.specification.source_hash import hash_source

_KEYS = (
    "algorithms",
    "budget",
    "repeats",
    "checkpoints",
    "indicator",
    "reference",
    "reference_point",
    "archive",
    "keep_fronts",
    "deduplicate",
)
MAX_REPEATS = 100_000

# By indicator name, what determines its scores: the `reference_point` if it uses one that is set,
# and for a custom indicator its source hash `code` and its direction `maximise`.
type Scoring = dict[str, dict[str, Any]]


def parse_runs(table: object, base_directory: Path, samplings: dict[str, Sampling]) -> RunSettings:
    """Parse the table. If ``samplings`` has an enumeration, the default reference is exact."""
    entries = validate_table(table, _KEYS)
    algorithms = parse_algorithms(get_required(entries, "algorithms"), base_directory)
    has_enumeration = any(isinstance(sampling, Enumeration) for sampling in samplings.values())
    reference = entries.get("reference", "exact" if has_enumeration else "best_known")
    indicators = entries.get("indicator", ["hv_deviation", "epsilon"])
    repeats = validate_integer("repeats", entries.get("repeats", 10), 1, MAX_REPEATS)
    budget = parse_budget(get_required(entries, "budget"), entries.get("checkpoints", 10))
    _check_run_count(len(algorithms) * repeats, budget)
    return RunSettings(
        algorithms,
        repeats,
        budget,
        parse_indicators(indicators, base_directory),
        validate_choice("reference", reference, ["exact", "best_known"]) == "exact",
        archive=validate_boolean("archive", entries.get("archive", True)),
        keep_fronts=validate_boolean("keep_fronts", entries.get("keep_fronts", False)),
        deduplicate=validate_boolean("deduplicate", entries.get("deduplicate", False)),
        reference_point=parse_reference_point(entries.get("reference_point")),
    )


def serialise_runs(runs: RunSettings) -> dict[str, Any]:
    """Return the ``runs`` table of the stored specification."""
    return {
        "algorithms": [serialise_algorithm(*item) for item in runs.algorithms.items()],
        "repeats": runs.repeats,
        **runs.budget.to_json(),
        "indicator": runs.indicator_names,
        **_serialise_reference_point(runs),
        "reference": "exact" if runs.uses_exact_front else "best_known",
        "archive": runs.archive,
        "keep_fronts": runs.keep_fronts,
        "deduplicate": runs.deduplicate,
    }


def describe_scoring(runs: RunSettings) -> Scoring:
    """Return the definition of each indicator's scores, as the manifest stores it."""
    scoring: Scoring = {}
    for name, indicator in zip(runs.indicator_names, runs.indicators, strict=True):
        scoring[name] = _serialise_reference_point(runs) if uses_reference_point(indicator) else {}
        if isinstance(indicator, CustomIndicator):
            scoring[name]["code"] = hash_source(indicator.function)
            scoring[name]["maximise"] = indicator.maximise
    return scoring


def _check_run_count(run_count: int, budget: Budget) -> None:
    """Apply the engine's limits on the runs and scores of one instance, before they are listed."""
    checkpoints = budget.checkpoints
    count = checkpoints if isinstance(checkpoints, int) else len(checkpoints) + 1
    with prefix_errors("on one instance"):
        make_run_config(count, count, False, 0, solutions=False).validate_run_count(run_count)


def _serialise_reference_point(runs: RunSettings) -> dict[str, Any]:
    if (point := runs.reference_point) is None:
        return {}
    return {"reference_point": list(point) if isinstance(point, tuple) else point}
