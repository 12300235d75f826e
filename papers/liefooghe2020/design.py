"""The paper's feature sets, feature clusters and validation."""

import copy
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pyela import analysis
from pyela.analysis import Dataset, Validation
from pyela.report.study.sections import select_paper_features

# One study, by indicator.
type Datasets = Mapping[str, Dataset]

ALGORITHMS = frozendict(gsemo="G-SEMO", ipls="I-PLS")
LOCAL_FEATURES = "local features"
# The clusters of Figures 8 and 10, named after their parameters k/n, m and ρ.
CLUSTERS = "ruggedness", "objectives", "correlation"
_GLOBAL_RUGGEDNESS_FEATURES = frozenset(
    {"slo_avg", "cc", "sing", "lcc", "lcc_dist", "lcc_hv", "podist_avg", "po_ent", "fdc"}
)


def get_published_cluster(preset: str, feature: str) -> str:
    """Return the cluster in which Section IV-B (`small`) or V-B (`large`) puts `feature`."""
    ruggedness, objectives, correlation = CLUSTERS
    measure = feature.partition("_")[0]
    if feature == "k_n" or "_r1_" in feature or feature in _GLOBAL_RUGGEDNESS_FEATURES:
        return ruggedness
    if preset == "large" and measure in {"n", "hvd"}:
        return ruggedness
    return objectives if measure in {"m", "hv", "hvd", "nhv"} else correlation


def get_first_dataset(datasets: Datasets) -> Dataset:
    return next(iter(datasets.values()))


def replace_performance(data: Dataset, **arrays: np.ndarray) -> Dataset:
    """Return a copy of `data` with other `arrays` in its `Performance`."""
    changed = copy.copy(data)
    changed.performance = replace(data.performance, **arrays)
    return changed


def select_last_checkpoint(data: Dataset) -> Dataset:
    curves, evaluations = data.performance.curves, data.performance.evaluations
    return replace_performance(data, curves=curves[:, :, -1:], evaluations=evaluations[:, :, -1:])


def list_paper_sets(data: Dataset) -> dict[str, list[str]]:
    """Return the rows of the paper's tables. The first has all features and the parameters."""
    return analysis.standard_sets(select_paper_features(data), parameters=True)


def select_paper_columns(data: Dataset) -> pd.DataFrame:
    return data.table[next(iter(list_paper_sets(data).values()))]


def create_validation(preset: str, **splits: int) -> Validation:
    """Return a validation with extremely randomised trees; `splits` is `folds` or `holdouts`."""
    tree_count = 50 if preset == "small" else 100
    return Validation(**splits, trees=tree_count, forest="extra", candidates=None, progress=True)
