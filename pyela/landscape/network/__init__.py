"""Pareto local optima networks."""

from pyela.landscape.network.construction import build_optima_network
from pyela.landscape.network.graph import OptimaNetwork

__all__ = ["OptimaNetwork", "build_optima_network"]
