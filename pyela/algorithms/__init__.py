"""Search algorithms: ``run`` makes one run, and ``compare`` makes many and scores them."""

from pyela._core import BudgetExhausted
lazy from pyela.algorithms.base import (
    ALGORITHM_NAMES,
    Algorithm,
    AlgorithmLike,
    Custom,
    Surrogate,
    resolve_algorithm,
)
lazy from pyela.algorithms.builtin import (
    GSEMO,
    IBEA,
    IPLS,
    MOEAD,
    NSGA2,
    Annealing,
    Linkage,
    RandomSearch,
)
lazy from pyela.algorithms.comparison import compare
lazy from pyela.algorithms.custom_indicators import CustomIndicator
lazy from pyela.algorithms.run_result import Run
lazy from pyela.algorithms.single_run import run

__all__ = [
    "ALGORITHM_NAMES",
    "GSEMO",
    "IBEA",
    "IPLS",
    "MOEAD",
    "NSGA2",
    "Algorithm",
    "AlgorithmLike",
    "Annealing",
    "BudgetExhausted",
    "Custom",
    "CustomIndicator",
    "Linkage",
    "RandomSearch",
    "Run",
    "Surrogate",
    "compare",
    "resolve_algorithm",
    "run",
]
