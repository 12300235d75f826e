"""The default candidates of `solve`, configured for a budget and a number of workers."""

import math
from collections.abc import Mapping
from functools import lru_cache

from pyela.algorithms import Algorithm, Surrogate, resolve_algorithm
from pyela.algorithms.base import format_label

# These are the loss columns of the bundled table. Registering an algorithm does not change them.
PORTFOLIO_NAMES = ("surrogate", "annealing", "linkage", "nsga2", "ibea", "moead", "gsemo", "ipls")
# The surrogate's own time is 1 to 4 ms per evaluation within these limits.
MAX_SURROGATE_BUDGET = 30_000
MAX_SURROGATE_VARIABLE_COUNT = 1000

_MIN_POPULATION, _MAX_POPULATION = 10, 100
_DEFAULT_CHAIN_COUNT, _MAX_CHAIN_COUNT = 8, 1000
# Linkage learning needs twice the evaluations with batches of this size.
_MAX_LINKAGE_BATCH = 32


@lru_cache
def configure_portfolio(budget: int, batch_size: int = 1) -> Mapping[str, Algorithm]:
    """Return, by name, the algorithms that can request `batch_size` evaluations at a time."""
    population = min(max(round(0.45 * math.sqrt(budget)), _MIN_POPULATION), _MAX_POPULATION)
    batch_size = min(batch_size, _MAX_CHAIN_COUNT)
    settings: dict[str, dict[str, object]] = {
        "annealing": {"chains": max(batch_size, _DEFAULT_CHAIN_COUNT)},
        "nsga2": {"population": max(population, batch_size)},
        "ibea": {"population": max(population, batch_size)},
        "ipls": {},
    }
    if batch_size <= _MAX_LINKAGE_BATCH:
        settings["linkage"] = {"batch": batch_size}
    if batch_size == 1:
        settings |= {"moead": {"population": population}, "gsemo": {}}
    algorithms = {
        name: resolve_algorithm(format_label(name, settings[name]))
        for name in PORTFOLIO_NAMES
        if name in settings
    }
    return frozendict({"surrogate": Surrogate(), **algorithms})
