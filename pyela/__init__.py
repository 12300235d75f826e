"""Landscape analysis and performance prediction for multi-objective combinatorial optimisation."""

from pyela import indicators
from pyela._core import InputError, __version__, instruction_set
from pyela.algorithms import (
    GSEMO,
    IBEA,
    IPLS,
    MOEAD,
    NSGA2,
    BudgetExhausted,
    RandomSearch,
    Run,
    compare,
    run,
)
from pyela.landscape import (
    AdaptiveWalk,
    Enumeration,
    RandomWalk,
    catalogue,
    features,
    pareto_set,
    walk,
)
from pyela.problems import (
    MQAP,
    MUBQP,
    RMNK,
    TSP,
    BlackBox,
    Knapsack,
    Problem,
    Solutions,
    Table,
    from_pymoo,
    load,
)
from pyela.selection import Recommendation, recommend, solve
from pyela.spaces import BitStrings, Integers, Permutations
from pyela.study import Study

__all__ = [
    "GSEMO",
    "IBEA",
    "IPLS",
    "MOEAD",
    "MQAP",
    "MUBQP",
    "NSGA2",
    "RMNK",
    "TSP",
    "AdaptiveWalk",
    "BitStrings",
    "BlackBox",
    "BudgetExhausted",
    "Enumeration",
    "InputError",
    "Integers",
    "Knapsack",
    "Permutations",
    "Problem",
    "RandomSearch",
    "RandomWalk",
    "Recommendation",
    "Run",
    "Solutions",
    "Study",
    "Table",
    "__version__",
    "catalogue",
    "compare",
    "features",
    "from_pymoo",
    "indicators",
    "instruction_set",
    "load",
    "pareto_set",
    "recommend",
    "run",
    "solve",
    "walk",
]
