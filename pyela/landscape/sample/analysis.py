"""All statistics of a sample, and their names as features."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from pyela import indicators
from pyela._validation.arrays import Floats
from pyela.landscape.sample.correlations import (
    DistanceStatistics,
    compute_distance_statistics,
    correlate_objectives,
)
from pyela.landscape.sample.factors import Factors, list_factors
from pyela.landscape.sample.importance import Importance, compute_importance
from pyela.landscape.sample.model_fit import ModelFit, average_defined, fit_models
from pyela.landscape.sample.rows import Sample

MAX_FIT_ROWS = 1500
_MAX_FIT_VALUES = 6_000_000
_FEATURE_DECIMALS = 10


@dataclass(frozen=True, eq=False)
class SampleAnalysis:
    """The statistics of ``sample``.

    ``ranks`` has each solution's front, from 0. ``correlations`` is the matrix between objectives,
    positive where they agree. ``log_fit`` is the fit of the logarithms; NaN unless all are defined.
    """

    sample: Sample
    factors: Factors
    ranks: NDArray[np.int64]
    correlations: Floats
    distances: DistanceStatistics
    fit: ModelFit
    log_fit: ModelFit
    importance: Importance


def analyse_sample(sample: Sample) -> SampleAnalysis:
    """Compute all statistics of ``sample``."""
    ranks = indicators.ranks(sample.objectives, maximise=sample.maximise)
    factors, m = list_factors(sample), len(sample.maximise)
    rows = sample.shuffled_rows[: min(MAX_FIT_ROWS, _MAX_FIT_VALUES // sample.space.n)]
    objectives = sample.objectives[rows]
    logarithms = np.log(np.where((sample.objectives > 0).all(axis=0), objectives, 1))
    # One thread makes the rounding errors independent of the number of cores.
    with threadpool_limits(1, user_api="blas"):
        additive, pairwise, names = fit_models(
            sample.space, sample.codes[rows], np.hstack([objectives, logarithms])
        )
        return SampleAnalysis(
            sample,
            factors,
            ranks,
            correlate_objectives(sample.gains[sample.shuffled_rows]),
            compute_distance_statistics(sample, ranks),
            ModelFit(additive[:m], pairwise[:m], names[:m]),
            ModelFit(additive[m:], pairwise[m:], names[m:]),
            compute_importance(sample, factors),
        )


def tabulate_features(analysis: SampleAnalysis) -> pd.Series[float]:
    """Return the features that docs/samples.md defines, by name."""
    sample, ranks, distances = analysis.sample, analysis.ranks, analysis.distances
    names, evaluated_count = sample.objective_names, sample.evaluated_count or np.nan
    features: list[tuple[str, float]] = [
        ("solution_count", len(sample)),
        ("feasible_fraction", len(sample) / evaluated_count),
        ("failed_fraction", sample.failed_count / evaluated_count),
        ("nondominated_fraction", average_defined(ranks == 0)),
        ("front_count", int(ranks.max(initial=-1)) + 1),
        ("rank_mean", average_defined(ranks)),
        ("rank_sd", ranks.std(ddof=1) if len(ranks) > 1 else np.nan),
        ("neighbour_distance", distances.neighbour_distance),
        ("neighbour_rank_correlation", distances.neighbour_correlations[-1]),
        ("best_distance_rank_correlation", distances.best_distance_correlations[-1]),
        ("pair_distance_rank_correlation", distances.pair_distance_correlations[-1]),
    ]
    pairs = [f"{first}, {second}" for first, second in itertools.combinations(names, 2)]
    groups = [
        ("objective_correlation", pairs, analysis.correlations[np.triu_indices(len(names), 1)]),
        ("neighbour_correlation", names, distances.neighbour_correlations[:-1]),
        ("best_distance_correlation", names, distances.best_distance_correlations[:-1]),
        ("pair_distance_correlation", names, distances.pair_distance_correlations[:-1]),
        ("additive_r2", names, analysis.fit.additive),
        ("pairwise_r2", names, analysis.fit.pairwise),
        ("importance_r2", names, analysis.importance.scores),
    ]
    for feature, keys, values in groups:
        features.append((feature, average_defined(values)))
        features += zip((f"{feature}[{key}]" for key in keys), values, strict=True)
    for name, values in zip(names, analysis.importance.values, strict=True):
        keys = [f"importance[{name}, {factor}]" for factor in analysis.factors.names]
        features += zip(keys, values, strict=True)
    labels, numbers = zip(*features, strict=True)
    return pd.Series(numbers, index=labels, dtype=float).round(_FEATURE_DECIMALS)
