"""Algorithm selection as regression, scored by its merit.

A loss is a result with the sign for which smaller is better. The virtual best solver (VBS) selects
the best algorithm on each instance, and the single best solver selects the best algorithm of the
training part on every instance. The merit scales a selector's loss so that these are 0 and 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyela.analysis.data.arrays import Floats, Indices, compute_nanmean
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import FeatureSets, Predictors, build_predictors
from pyela.analysis.data.splits import encode_groups
from pyela.analysis.methods.model_weights import BlendResult, tabulate_weights
from pyela.analysis.methods.portfolio import compute_losses, find_single_best
from pyela.analysis.models.adapters import Model
from pyela.analysis.models.cross_validation import (
    FitTask,
    SplitFit,
    Validation,
    average_by_instance,
)
from pyela.analysis.models.target_transform import DEFAULT_LEVEL
from pyela.analysis.output import selection_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.table_formatting import (
    MISSING_CELL,
    choose_decimals,
    format_column,
    format_fixed,
    format_intervals,
)

_BOOTSTRAP_SAMPLE_COUNT = 1000
_MERIT_TITLES = frozendict(merit="without cost", merit_cost="with cost")


def compute_merit(selected: Floats, single_best: Floats, virtual_best: Floats) -> float:
    """Return (selected − virtual best) / (single best − virtual best), of the mean losses.

    >>> compute_merit(np.array([1.0, 4.0]), np.array([3.0, 4.0]), np.array([1.0, 2.0]))
    0.5
    """
    gap = np.mean(single_best - virtual_best)
    return float(np.mean(selected - virtual_best) / gap) if gap else np.nan


def estimate_unbiased_vbs(runs: Floats) -> tuple[Floats, Floats]:
    """Return a low and a high estimate of each instance's smallest expected loss.

    ``runs`` holds losses by instance, algorithm and run, padded with NaN. The VBS is scored on the
    runs by which it selects, so it is biased downward. The low estimate subtracts the jackknife's
    estimate of that bias. The high one selects by all runs but one, and is scored on that one. Both
    are NaN if an algorithm has fewer than two runs.
    """
    counts = np.count_nonzero(~np.isnan(runs), axis=2, keepdims=True)
    leave_one_out = (np.nansum(runs, axis=2, keepdims=True) - runs) / np.maximum(counts - 1, 1)
    held_out = np.take_along_axis(runs, leave_one_out.argmin(axis=1, keepdims=True), axis=1)[:, 0]
    min_count = counts.min(axis=1)
    is_valid = (np.arange(runs.shape[2]) < min_count) & (min_count > 1)
    virtual_best = compute_nanmean(runs, 2).min(axis=1, keepdims=True)
    jackknife = min_count * virtual_best - (min_count - 1) * leave_one_out.min(axis=1)
    low = compute_nanmean(np.where(is_valid, jackknife, np.nan), 1)
    high = compute_nanmean(np.where(is_valid, held_out, np.nan), 1)
    return low, high


@dataclass(frozen=True, eq=False, repr=False)
class Selection(BlendResult):
    """The result of ``select_by_regression``.

    Attributes
    ----------
    table : DataFrame
        A row per ``set``: its mean ``cost``, the mean result of the ``selected`` algorithms,
        ``merit`` and ``merit_cost``. Each merit also has the columns ``*_low`` and ``*_high``, its
        95 % interval, and ``*_by_split``.
    regrets : dict of str to DataFrame
        For "merit" and "merit_cost", the held-out loss minus that of the virtual best solver, with
        a row per instance and a column per set.
    importances : dict of str to Series
        The importance of each set's features; empty if the model has no ``feature_importances_``.
    single_best, virtual_best : float
        The mean held-out results of the two baselines.
    noise_floor : tuple of float
        A low and a high estimate of the merit of a selector that knows each algorithm's true mean.
    description : str
        A description of the instances and splits.
    weights : DataFrame
        The default model's ``weight`` for each ``set``, ``split`` and ``candidate``; empty for
        another model. A weight of 1 for the single best solver is a fallback.
    """

    table: pd.DataFrame
    regrets: dict[str, pd.DataFrame]
    importances: dict[str, pd.Series]
    single_best: float
    virtual_best: float
    noise_floor: tuple[float, float]
    description: str
    weights: pd.DataFrame

    @property
    def caption(self) -> str:
        low, high = map(format_fixed, self.noise_floor)
        noise_floor = f", noise floor {low} to {high}" * (low != MISSING_CELL)
        return (
            f"Merit, with its 95 % interval ({self.description}); "
            f"single best {self.single_best:.6g}, virtual best {self.virtual_best:.6g}{noise_floor}"
        )

    @property
    def merits(self) -> list[str]:
        """The column "merit", and "merit_cost" if it is defined for a set with a positive cost."""
        has_cost = self.table["merit_cost"].notna() & (self.table["cost"] > 0)
        return ["merit", "merit_cost"] if has_cost.any() else ["merit"]

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            ``table``, with further columns for both baselines and the noise floor.
        """
        return self.table.assign(
            single_best=self.single_best,
            virtual_best=self.virtual_best,
            noise_floor_low=self.noise_floor[0],
            noise_floor_high=self.noise_floor[1],
        )

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each set's cost, mean selected result, and merits with their intervals.
        """
        table = self.table
        cells = {"Features": table["set"].tolist()}
        if (table["cost"] > 0).any():
            cells["Cost"] = format_column(table["cost"], 0 if table["cost"].max() > 100 else None)
        gap = pd.Series([self.single_best - self.virtual_best])
        cells["Selector"] = format_column(table["selected"], choose_decimals(gap))
        for name in self.merits:
            value, low, high = (table[name + suffix] for suffix in ("", "_low", "_high"))
            cells[f"Merit {_MERIT_TITLES[name]}"] = format_intervals(value, low, high, 3)
        return pd.DataFrame(cells)

    def plot(self, *, ax: Axes | None = None, size: Size | None = None) -> Figure:
        """Draw each set's merit, between the virtual best solver (0) and the single best (1).

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The merits with their intervals, and the noise floor.
        """
        titles = {name: _MERIT_TITLES[name] for name in self.merits}
        return selection_plots.plot_merits(self.table, titles, self.noise_floor, ax, size)


def select_by_regression(
    data: Dataset,
    sets: FeatureSets | None = None,
    *,
    model: Model = None,
    level: float = DEFAULT_LEVEL,
    validation: Validation | None = None,
) -> Selection:
    """Cross-validate a ``RegressionSelector`` on each feature set.

    The merit is 0 for the virtual best solver, and 1 for the single best solver of the training
    part. ``merit`` pools all held-out instances, and its interval is a bootstrap over their groups;
    ``merit_by_split`` is the mean of the splits' merits. For ``merit_cost``, the selected algorithm
    has the budget minus the features' evaluations.

    Parameters
    ----------
    data : Dataset
        The features, and the runs of at least two algorithms.
    sets : dict of str to list of str, optional
        Columns of ``data.table`` by title; by default ``standard_sets(data)``.
    model : regressor, optional
        Any scikit-learn regressor; by default that of ``validation``.
    level : float in (0, 1], default 0.1
        The factor on each instance's mean in the target, as in ``RegressionSelector``.
    validation : Validation, optional
        The splits and default models; by default ``Validation()``.

    Returns
    -------
    Selection
        Each set's merit with and without cost.

    Notes
    -----
    The merit is that of Cosson et al. (2022), Table 2. It costs one fit per set and split.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": range(20), "x": [0, 1] * 10})
    >>> runs = pd.DataFrame({"instance": range(20), "a": [0, 1] * 10, "b": 0.5})
    >>> data = Dataset(table, runs, maximise=True)
    >>> result = select_by_regression(data, validation=Validation(trees=5, n_jobs=1))
    >>> result.to_frame()["merit"].item()
    0.0
    """
    predictors_by_set = build_predictors(data, sets)
    return evaluate_selectors(data, predictors_by_set, model, level, validation or Validation())


def evaluate_selectors(
    data: Dataset,
    predictors_by_set: dict[str, Predictors],
    model: Model,
    level: float,
    validation: Validation,
) -> Selection:
    """Run ``select_by_regression`` on given values, which need not come from ``data.table``."""
    performance, losses = data.performance, compute_losses(data.performance)
    sign = performance.sign
    tasks = []
    for predictors in predictors_by_set.values():
        X = predictors.values.to_numpy(float)
        selectors = validation.create_selectors(model, X, level)
        tasks.append(FitTask(selectors, X, losses, with_importances=True))
    fits_by_set = validation.run(data, tasks, "Selection")
    scorer = _MeritScorer(losses, fits_by_set[0], encode_groups(data.groups), validation.seed)
    rows, importances = [], {}
    regrets = {name: pd.DataFrame(index=data.instances) for name in _MERIT_TITLES}
    for (title, predictors), fits in zip(predictors_by_set.items(), fits_by_set, strict=True):
        mean_cost = compute_nanmean(predictors.cost, axis=0).item()
        row: dict[str, Any] = {"set": title, "cost": mean_cost}
        cost = np.where(np.isnan(predictors.cost), mean_cost, predictors.cost)
        losses_with_cost = sign * performance.deduct_feature_cost(cost) if cost.any() else losses
        for name, merit_losses in {"merit": losses, "merit_cost": losses_with_cost}.items():
            selected = [merit_losses[fit.test, fit.output.argmax(axis=1)] for fit in fits]
            regrets[name][title] = average_by_instance(fits, selected, len(data)) - losses.min(1)
            row |= scorer.compute_columns(name, selected)
            if name == "merit":
                row["selected"] = sign * scorer.compute_mean(selected)
        rows.append(row)
        if by_split := [fit.importances for fit in fits if fit.importances is not None]:
            importances[title] = pd.Series(np.mean(by_split, axis=0), predictors.values.columns)
    low, high = estimate_unbiased_vbs(sign * performance.runs)
    return Selection(
        pd.DataFrame(rows),
        regrets,
        importances,
        sign * scorer.compute_mean(scorer.single_best),
        sign * scorer.compute_mean(scorer.virtual_best),
        (scorer.compute_noise_floor(low), scorer.compute_noise_floor(high)),
        f"{len(data):,} instances, {validation.describe(data)}",
        tabulate_weights(dict(zip(zip(predictors_by_set), fits_by_set, strict=True)), ["set"]),
    )


class _MeritScorer:
    """Computes merits on the test parts of ``fits``.

    A ``list[Floats]`` holds losses by split and test instance, as do the baselines ``single_best``
    and ``virtual_best``.
    """

    def __init__(self, losses: Floats, fits: list[SplitFit], groups: Indices, seed: int) -> None:
        self._fits, self._seed, self._instance_count = fits, seed, len(losses)
        self._test_indices: Indices = np.unique(np.concatenate([fit.test for fit in fits]))
        self._test_groups = encode_groups(groups[self._test_indices])
        self.single_best = [losses[fit.test, find_single_best(losses, fit.train)] for fit in fits]
        self.virtual_best = [losses[fit.test].min(axis=1) for fit in fits]

    def _average_splits(self, losses: list[Floats]) -> Floats:
        """Return the mean loss of each instance that is in some test part."""
        return average_by_instance(self._fits, losses, self._instance_count)[self._test_indices]

    def _average_with_baselines(self, losses: list[Floats]) -> Floats:
        """Return the three arguments of ``compute_merit`` as rows."""
        solvers = losses, self.single_best, self.virtual_best
        return np.array([self._average_splits(each) for each in solvers])

    def compute_mean(self, losses: list[Floats]) -> float:
        return float(self._average_splits(losses).mean())

    def compute_noise_floor(self, oracle_losses: Floats) -> float:
        """Return the merit of ``oracle_losses``, which has a loss or NaN for every instance."""
        pooled = self._average_with_baselines([oracle_losses[fit.test] for fit in self._fits])
        is_valid = ~np.isnan(pooled[0])
        if not is_valid.any():
            return np.nan
        # An oracle cannot be worse than the single best solver, although its estimate can be.
        return float(np.minimum(compute_merit(*pooled[:, is_valid]), 1))

    def compute_columns(self, name: str, selected: list[Floats]) -> dict[str, float]:
        """Return the merit under ``name``, with its interval and its mean over the splits."""
        pooled = self._average_with_baselines(selected)
        # The bootstrap resamples groups; a merit is a ratio, so sums serve as well as means.
        sums = np.array([np.bincount(self._test_groups, losses) for losses in pooled])
        rng, group_count = np.random.default_rng(self._seed), sums.shape[1]
        bootstrap = pd.Series(
            [
                compute_merit(*sums[:, rng.integers(group_count, size=group_count)])
                for _ in range(_BOOTSTRAP_SAMPLE_COUNT)
            ]
        )
        splits = zip(selected, self.single_best, self.virtual_best, strict=True)
        by_split = pd.Series([compute_merit(*split) for split in splits])
        columns: dict[str, Any] = {
            name: compute_merit(*pooled),
            f"{name}_low": bootstrap.quantile(0.025),
            f"{name}_high": bootstrap.quantile(0.975),
            f"{name}_by_split": by_split.mean(),
        }
        return dict.fromkeys(columns, np.nan) if np.isnan(columns[name]) else columns
