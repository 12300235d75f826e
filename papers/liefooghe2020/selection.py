"""Tables IV and V and Figures 12 and 13: the errors of selection, and the decision trees."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markdown_tables import PUBLISHED, format_comparison, format_frame

from liefooghe2020.design import (
    LOCAL_FEATURES,
    Datasets,
    get_first_dataset,
    list_paper_sets,
    replace_performance,
)
from pyela import analysis
from pyela.analysis import Dataset, Validation
from pyela.analysis.data.arrays import compute_best_mask
from pyela.analysis.methods.portfolio import compute_losses, compute_outperformed_mask

ERRORS = frozendict(error_average="by average", error_rank="by rank")
RUN_COUNTS = 3, 6, 10, 15


def create_validation() -> Validation:
    return Validation(holdouts=50, trees=100, forest="extra", candidates=None, progress=True)


def compute_errors(data: Dataset, sets: dict[str, list[str]]) -> pd.DataFrame:
    """Return the rows of `sets` in the table of `select_by_classification`."""
    result = analysis.select_by_classification(data, sets, validation=create_validation())
    return result.to_frame().set_index("set").loc[list(sets)]


def tabulate_errors(data: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the error rates of the paper's sets of features, and their ranks."""
    table = compute_errors(data, list_paper_sets(data))
    errors = table[list(ERRORS)].rename(columns=ERRORS)
    ranks = table[[f"{name}_rank" for name in ERRORS]].set_axis(errors.columns, axis="columns")
    return errors, ranks


def compute_constant_errors(data: Dataset) -> pd.DataFrame:
    """Return the error rates of always selecting the same algorithm."""
    losses = compute_losses(data.performance)
    masks = ~compute_best_mask(losses), compute_outperformed_mask(data.performance)
    return pd.DataFrame(np.mean(masks, axis=1).T, data.algorithms, list(ERRORS.values()))


def format_constant_errors(data: Dataset) -> str:
    return format_frame("Error rate of one algorithm", compute_constant_errors(data))


def generate_error_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    data = get_first_dataset(datasets)
    errors, ranks = tabulate_errors(data)
    yield format_comparison(preset, "Error rate, by features", errors)
    yield format_comparison("select-ranks", "Rank", ranks, decimals=0)
    yield format_constant_errors(data)
    yield f"The paper: {PUBLISHED['figures'][f'{preset}-baseline']}"


def select_first_runs(data: Dataset, run_count: int) -> Dataset:
    """Return `data`, which has one checkpoint, with only its first `run_count` runs."""
    runs = data.performance.runs[:, :, :run_count]
    statuses, curves = data.performance.statuses[:, :, :run_count], runs.mean(2, keepdims=True)
    return replace_performance(data, runs=runs, statuses=statuses, curves=curves)


def generate_label_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    """Yield the local features' errors with fewer runs or instances."""
    data = get_first_dataset(datasets)
    run_count = data.performance.runs.shape[2]
    variants = {f"{len(data)} × {run_count}": data}
    variants[f"{len(data) // 2} × {run_count}"] = data.sample(len(data) // 2, rng=0)
    for count in (count for count in RUN_COUNTS if count < run_count):
        variants[f"{len(data)} × {count}"] = select_first_runs(data, count)
    sets = {LOCAL_FEATURES: list_paper_sets(data)[LOCAL_FEATURES]}
    rows = {title: compute_errors(each, sets).iloc[0] for title, each in variants.items()}
    yield format_frame(
        "Instances × runs", pd.DataFrame(rows).T[list(ERRORS)].rename(columns=ERRORS)
    )


def fit_tree(data: Dataset) -> analysis.DecisionTree:
    features = list_paper_sets(data)[LOCAL_FEATURES]
    return analysis.decision_tree(data, features, validation=create_validation())


def format_tree(tree: analysis.DecisionTree) -> str:
    rows = tree.root.iter_rows("all instances")
    lines = [f"{'  ' * depth}{condition}: {counts}" for depth, condition, counts, _ in rows]
    title = f"{tree.caption}. The instances on which each of {tree.algorithms} is best:"
    return "\n".join([title, "", *lines])


def generate_tree_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    data = get_first_dataset(datasets)
    tree = fit_tree(data)
    yield format_tree(tree)
    yield f"The paper: {PUBLISHED['figures'][f'{preset}-tree']}"
    best = (data.performance.sign * data.performance.means).idxmin(axis="columns")
    yield format_frame(
        "Best, by m", pd.crosstab(data.table["m"].astype(int), best).rename(str), decimals=0
    )
    published_root = {"select-rmnk": "lnd_avg_aws", "select-mqap": "length_aws"}[preset]
    for feature in dict.fromkeys([tree.root.feature, published_root]):
        stump = analysis.decision_tree(data, [feature], depth=1, validation=create_validation())
        leaves = {" ".join(path): leaf.counts.tolist() for path, leaf in stump.root.iter_leaves()}
        yield f"One split on {feature}: {leaves}, error {stump.error:.3f}"
