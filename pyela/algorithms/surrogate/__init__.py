"""Surrogate-assisted search: Gaussian processes of the outputs choose what to evaluate next.

A code is the zero-based index of a variable's value among that variable's values.
"""

from pyela.algorithms.surrogate.constraints import build_constraint_check
from pyela.algorithms.surrogate.restarts import RestartingSearch
from pyela.algorithms.surrogate.search import SurrogateSearch

__all__ = ["RestartingSearch", "SurrogateSearch", "build_constraint_check"]
