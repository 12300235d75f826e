"""The gain of pyela's features and kernel regression over the paper's method, with intervals."""

from collections.abc import Iterator

import numpy as np
from added_features import list_step_and_link_features
from markdown_tables import PAPER_METHOD, format_markdown_table
from scipy import stats
from summary import EPSILONS

from liefooghe2020.design import (
    ALGORITHMS,
    LOCAL_FEATURES,
    Datasets,
    create_validation,
    list_paper_sets,
)
from pyela import analysis
from pyela.analysis import Dataset, KernelRegressor, Validation
from pyela.analysis.methods.performance_prediction import make_regression_task
from pyela.analysis.models.adapters import Model
from pyela.analysis.models.cross_validation import average_by_instance

# Above this, two 90/10 splits hold out enough instances for narrow intervals.
MAX_INSTANCES_FOR_FOLDS = 3000


def compute_instance_errors(
    data: Dataset, algorithm: str, features: list[str], model: Model, validation: Validation
) -> np.ndarray:
    """Return each held-out instance's squared error, whose mean is 1 − R².

    It is relative to each checkpoint's variance, and averaged over checkpoints and splits.
    """
    curves = data.performance.resample_curves()[:, data.algorithms.index(algorithm)]
    task = make_regression_task(validation, model, data.table[features], curves)
    (fits,) = validation.run(data, [task], "Gains")
    errors = [
        ((fit.output - curves[fit.test]) ** 2 / curves[fit.test].var(axis=0)).mean(axis=1)
        for fit in fits
    ]
    means = average_by_instance(fits, errors, len(data))
    return means[~np.isnan(means)]


def estimate_reduction(errors: np.ndarray, baseline_errors: np.ndarray) -> tuple[float, ...]:
    """Return the reduction of the mean error in %, and its 95 % paired bootstrap interval."""

    def compute_reduction(values: np.ndarray, baseline: np.ndarray, axis: int) -> np.ndarray:
        return 100 * (1 - values.sum(axis) / baseline.sum(axis))

    samples = errors, baseline_errors
    bootstrap = stats.bootstrap(
        samples, compute_reduction, batch=500, paired=True, method="percentile", rng=0
    )
    return float(compute_reduction(*samples, 0)), *bootstrap.confidence_interval


def generate_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    for indicator, data in datasets.items():
        splits = {"folds": 10} if len(data) <= MAX_INSTANCES_FOR_FOLDS else {"holdouts": 2}
        validation = create_validation(preset, **splits)
        features = list_paper_sets(data)[LOCAL_FEATURES]
        sets = {
            "their features, kernel regression": features,
            "with `step` and `link`": features + list_step_and_link_features(data),
            "with the preset's other features": analysis.standard_sets(data)[LOCAL_FEATURES],
        }
        rows: dict[str, dict[str, str]] = {title: {} for title in (PAPER_METHOD, *sets)}
        for algorithm, column in ALGORITHMS.items():
            # The model None is the forest of `validation`.
            baseline = compute_instance_errors(data, algorithm, features, None, validation)
            rows[PAPER_METHOD][column] = f"{1 - baseline.mean():.3f}"
            for title, names in sets.items():
                errors = compute_instance_errors(
                    data, algorithm, names, KernelRegressor(), validation
                )
                gain, low, high = estimate_reduction(errors, baseline)
                rows[title][column] = (
                    f"{1 - errors.mean():.3f}; {gain:.0f} % [{low:.0f}, {high:.0f}]"
                )
        yield format_markdown_table(f"R²; gain, {EPSILONS[indicator]}", rows)
