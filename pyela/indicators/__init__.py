"""Dominance and quality indicators, on arrays with a row per point and a column per objective."""

lazy from pyela.indicators._archive import Archive
lazy from pyela.indicators._attainment import (
    compute_attainment_differences,
    compute_attainment_surfaces,
)
lazy from pyela.indicators._attainment_plots import (
    plot_attainment_differences,
    plot_attainment_surfaces,
)
lazy from pyela.indicators._dominance import nondominated, ranks, supported
lazy from pyela.indicators._epsilon import EpsilonReference, epsilon
lazy from pyela.indicators._hypervolume import (
    compute_hypervolume_contributions,
    estimate_hypervolume,
    hypervolume,
)
lazy from pyela.indicators._igd_plus import compute_igd_plus

__all__ = [
    "Archive",
    "EpsilonReference",
    "compute_attainment_differences",
    "compute_attainment_surfaces",
    "compute_hypervolume_contributions",
    "compute_igd_plus",
    "epsilon",
    "estimate_hypervolume",
    "hypervolume",
    "nondominated",
    "plot_attainment_differences",
    "plot_attainment_surfaces",
    "ranks",
    "supported",
]
