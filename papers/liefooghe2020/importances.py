"""Figures 9 and 11: the importance of the features, under each reading of the method."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markdown_tables import PUBLISHED, format_frame, format_markdown_table
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.preprocessing import scale
from summary import EPSILONS

from liefooghe2020.design import (
    ALGORITHMS,
    CLUSTERS,
    Datasets,
    get_published_cluster,
    select_paper_columns,
)
from pyela import analysis
from pyela.analysis import Dataset
from pyela.analysis.models.adapters import FeatureScaler

TREE_COUNT = 2000
# The readings use fewer trees and instances than the figures.
READING_TREE_COUNT = 500
READING_INSTANCE_COUNT = 3000
TOP_FEATURE_COUNT = 6
# The ranks that Section IV-D quotes or orders.
QUOTED_FEATURES = ["k_n", "n", "rho", "m", "plo", "podist_max"]


@dataclass(frozen=True)
class Reading:
    """A kind of importance. `transform` maps an algorithm's curves to the trees' targets."""

    transform: Callable[[np.ndarray], np.ndarray] = np.asarray
    depth: int = 4
    candidate_count: int = 1
    normalise_trees: bool = False

    def compute_importances(self, data: Dataset) -> pd.DataFrame:
        """Return a row per feature and a column per algorithm."""
        table, importances = select_paper_columns(data), {}
        X = FeatureScaler().fit_transform(table)
        for algorithm, curves in zip(
            data.algorithms, data.performance.curves.swapaxes(0, 1), strict=True
        ):
            targets = self.transform(curves)
            forest = ExtraTreesRegressor(
                READING_TREE_COUNT,
                max_depth=self.depth,
                max_features=self.candidate_count,
                random_state=0,
            ).fit(X, targets / targets.std())
            importances[algorithm] = sum(
                tree.tree_.compute_feature_importances(self.normalise_trees) for tree in forest
            )
        return pd.DataFrame(importances, table.columns)


READINGS = frozendict(
    {
        "standardised checkpoints": Reading(scale),
        "the last checkpoint only": Reading(lambda curves: curves[:, -1]),
        "depth 2": Reading(depth=2),
        "depth 8": Reading(depth=8),
        "each tree normalised": Reading(normalise_trees=True),
        "the best of 5 features per node": Reading(candidate_count=5),
    }
)


def rank_features(importances: pd.DataFrame) -> pd.DataFrame:
    return importances.rank(ascending=False).rename(columns=ALGORITHMS)


def compute_default_ranks(data: Dataset, tree_count: int = TREE_COUNT) -> pd.DataFrame:
    features = list(select_paper_columns(data))
    return rank_features(analysis.feature_importance(data, features, trees=tree_count).shares)


def format_cluster_ranks(preset: str, ranks: dict[str, pd.DataFrame]) -> str:
    """Format the mean rank of each published cluster's features, with a row per key of `ranks`."""
    means = {
        title: each.groupby(lambda name: get_published_cluster(preset, name)).mean()
        for title, each in ranks.items()
    }
    if published := PUBLISHED.get(f"{preset}-importance"):
        means = {"the paper": pd.DataFrame(published, list(ALGORITHMS.values())).T} | means
    rows = {
        title: {
            algorithm: ", ".join(f"{each.at[cluster, algorithm]:.1f}" for cluster in CLUSTERS)
            for algorithm in each
        }
        for title, each in means.items()
    }
    return format_markdown_table(f"Mean rank of {', '.join(CLUSTERS)}", rows)


def generate_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    ranks = {}
    for indicator, data in datasets.items():
        kind = EPSILONS[indicator]
        ranks[kind] = compute_default_ranks(data)
        sample = data.sample(READING_INSTANCE_COUNT, rng=0)
        for title, reading in READINGS.items():
            ranks[f"{kind}, {title}"] = rank_features(reading.compute_importances(sample))
    yield format_cluster_ranks(preset, ranks)
    by_column = pd.concat(ranks, axis="columns")
    by_column.columns = by_column.columns.map(": ".join)
    leading = {
        title: {"Features": ", ".join(each.nsmallest(TOP_FEATURE_COUNT).index)}
        for title, each in by_column.items()
    }
    yield format_markdown_table("Most important", leading)
    if preset == "small":
        yield format_frame("Rank", by_column.loc[QUOTED_FEATURES].T, decimals=0)
        yield f"The paper: {PUBLISHED['figures']['small-importance']}"
