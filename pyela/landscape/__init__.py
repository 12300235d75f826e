"""Landscape features, computed by enumeration or from walks."""

lazy from pyela.landscape.computation import (
    Measurement,
    measure_landscape,
    measure_sampling,
    pareto_set,
)
lazy from pyela.landscape.dataframes import FeatureWarning, catalogue, features, walk
lazy from pyela.landscape.network import OptimaNetwork, build_optima_network
lazy from pyela.landscape.sample.features import compute_sample_features
lazy from pyela.landscape.sampled_walk import SampledWalk, sample_walk
lazy from pyela.landscape.samplings import AdaptiveWalk, Enumeration, RandomWalk, Sampling

__all__ = [
    "AdaptiveWalk",
    "Enumeration",
    "FeatureWarning",
    "Measurement",
    "OptimaNetwork",
    "RandomWalk",
    "SampledWalk",
    "Sampling",
    "build_optima_network",
    "catalogue",
    "compute_sample_features",
    "features",
    "measure_landscape",
    "measure_sampling",
    "pareto_set",
    "sample_walk",
    "walk",
]
