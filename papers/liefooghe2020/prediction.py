"""Tables II and III: the errors of predicting each epsilon, and the variance that they imply."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markdown_tables import PUBLISHED, format_comparison, format_frame
from summary import EPSILONS

from liefooghe2020.design import (
    ALGORITHMS,
    Datasets,
    create_validation,
    list_paper_sets,
    select_last_checkpoint,
)
from pyela import analysis

# The title, factor and number of decimals of each score, as in published.toml.
SCORES = frozendict(
    mae=("MAE × 1,000", 1e3, 1),
    mse=("MSE × 1,000,000", 1e6, 0),
    r2=("R²", 1, 3),
    adjusted_r2=("adjusted R²", 1, 3),
    rank=("Rank", 1, 1),
)


def generate_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    targets = {EPSILONS[indicator]: data for indicator, data in datasets.items()}
    if preset == "large":
        # Unlike Section IV, Section V does not mention checkpoints.
        targets |= {
            f"{kind}, last checkpoint": select_last_checkpoint(data)
            for kind, data in targets.items()
        }
    for target, data in targets.items():
        sets, validation = list_paper_sets(data), create_validation(preset, folds=10)
        prediction = analysis.predict_performance(data, sets, validation=validation)
        yield prediction.caption
        scores = prediction.to_frame().pivot(index="set", columns="algorithm").loc[list(sets)]
        for score, (title, factor, decimals) in SCORES.items():
            table = factor * scores[score][list(ALGORITHMS)].rename(columns=ALGORITHMS)
            section = preset if score == "r2" else f"{preset}-{score}"
            yield format_comparison(section, f"{title}, {target}", table, decimals)


def compute_published_variances(preset: str) -> np.ndarray:
    """Return each algorithm's MSE / (1 − R²) × 1,000,000, from the row with the most digits."""
    return np.divide(
        PUBLISHED[f"{preset}-mse"]["m and n"], 1 - np.array(PUBLISHED[preset]["m and n"])
    )


def generate_variance_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    """Yield the variance between instances, which needs no model."""
    rows = {"the paper": compute_published_variances(preset)}
    for indicator, data in datasets.items():
        variances = 1e6 * data.with_algorithms(list(ALGORITHMS)).performance.curves.var(axis=0)
        rows[f"{EPSILONS[indicator]}, mean over the checkpoints"] = variances.mean(axis=1)
        rows[f"{EPSILONS[indicator]}, last checkpoint"] = variances[:, -1]
    table = pd.DataFrame(rows, list(ALGORITHMS.values())).T
    yield format_frame("Variance × 1,000,000", table, decimals=0)
