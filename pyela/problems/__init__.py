"""Problems: the built-in families, Python functions, pymoo problems and tables."""

from pyela.problems.base import Problem
from pyela.problems.families.base import FAMILY_CLASSES, BuiltinProblem, generate_problem
from pyela.problems.families.knapsack import Knapsack
from pyela.problems.families.mqap import MQAP
from pyela.problems.families.mubqp import MUBQP
from pyela.problems.families.rmnk import RMNK
from pyela.problems.families.tsp import TSP
lazy from pyela.problems.black_box import BlackBox
lazy from pyela.problems.command import Command
lazy from pyela.problems.loading import load, to_problem
lazy from pyela.problems.pymoo_adapter import from_pymoo
lazy from pyela.problems.solutions import Solutions, build_solutions
lazy from pyela.problems.table.problem import Table

__all__ = [
    "FAMILY_CLASSES",
    "MQAP",
    "MUBQP",
    "RMNK",
    "TSP",
    "BlackBox",
    "BuiltinProblem",
    "Command",
    "Knapsack",
    "Problem",
    "Solutions",
    "Table",
    "build_solutions",
    "from_pymoo",
    "generate_problem",
    "load",
    "to_problem",
]
