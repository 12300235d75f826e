"""Prediction of each algorithm's convergence curve from sets of features."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyela.analysis.data.arrays import Floats, compute_nanmean
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import FeatureSets, build_predictors
from pyela.analysis.data.performance import Performance
from pyela.analysis.methods.model_weights import BlendResult, tabulate_weights
from pyela.analysis.methods.portfolio import MAX_LISTED_ALGORITHMS, select_top_algorithms
from pyela.analysis.methods.significance_ranking import rank_if_testable
from pyela.analysis.models.adapters import Model, adapt_regressor
from pyela.analysis.models.cross_validation import FitTask, Validation, average_by_instance
from pyela.analysis.output import model_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.table_formatting import (
    MISSING_CELL,
    choose_decimals,
    format_column,
    format_mean_and_sd,
)

_SCORE_NAMES = ["mae", "mse", "r2", "adjusted_r2"]


def compute_regression_scores(
    observed: Floats, predicted: Floats, feature_count: int
) -> dict[str, float]:
    """Return MAE, MSE, R² and adjusted R² of one test part, each a mean over the columns.

    The adjustment is 1 − (1 − R²)(N − 1)/(N − p − 1) for N rows and p features. An undefined score
    is NaN: R² of a constant column, and adjusted R² unless N > 2p. In a smaller test part, the
    adjustment would more than double 1 − R², and reflect N more than the predictions.
    """
    errors = predicted - observed
    mse = np.mean(errors**2, axis=0)
    variance = np.where(np.ptp(observed, axis=0) > 0, observed.var(axis=0), np.nan)
    r2 = float(compute_nanmean(1 - mse / variance, axis=0))
    row_count, adjusted_r2 = len(observed), np.nan
    if row_count > max(2 * feature_count, 1):
        adjusted_r2 = 1 - (1 - r2) * (row_count - 1) / (row_count - feature_count - 1)
    scores = np.abs(errors).mean(), mse.mean(), r2, adjusted_r2
    return dict(zip(_SCORE_NAMES, scores, strict=True))


def make_regression_task(
    validation: Validation, model: Model, features: pd.DataFrame, y: Floats
) -> FitTask:
    X = features.to_numpy(float)
    return FitTask(list(map(adapt_regressor, validation.models(model, X))), X, y)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(BlendResult):
    """The result of ``predict_performance``.

    Attributes
    ----------
    performance : Performance
        The observed results.
    scores : DataFrame
        ``mae``, ``mse``, ``r2`` and ``adjusted_r2`` for each ``algorithm``, ``set`` and ``split``.
        The column ``features`` is the size of the set.
    predicted : DataFrame
        The held-out predictions at the full budget, with a row per instance and a column per
        algorithm and set.
    splits : str
        A description of the splits.
    weights : DataFrame
        The default model's ``weight`` for each ``algorithm``, ``set``, ``split`` and ``candidate``;
        empty for another model.
    """

    performance: Performance
    scores: pd.DataFrame
    predicted: pd.DataFrame
    splits: str
    weights: pd.DataFrame

    @property
    def caption(self) -> str:
        return (
            f"Predicting {self.performance.indicator} on held-out instances "
            f"({len(self.predicted):,} instances, {self.splits}; mean ± sd)"
        )

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A row per ``algorithm`` and ``set``, with each score's mean over the splits and
            ``*_sd``, and the set's ``rank``. ``adjusted_r2`` is NaN unless every test part has
            more than twice as many instances as the set has features.
        """
        groups = self.scores.groupby(["algorithm", "set", "features"], sort=False)[_SCORE_NAMES]
        table, counts = groups.mean().join(groups.std().add_suffix("_sd")), groups.count()
        # A mean over the larger test parts alone would not be comparable with that of R².
        table.loc[counts["adjusted_r2"] < counts["r2"], ["adjusted_r2", "adjusted_r2_sd"]] = np.nan
        table = table.reset_index()
        shape = (self.scores["algorithm"].nunique(), self.scores["set"].nunique(), -1)
        ranks = [
            rank_if_testable(self.scores[name].to_numpy().reshape(shape)) for name in ("mae", "mse")
        ]
        return table.assign(rank=np.mean(ranks, axis=0).ravel())

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            The scores and rank of each set, by algorithm.
        """
        table = self.to_frame()
        mse_decimals = choose_decimals(table["mse"], 2)
        cells = {
            "Feature set": table["set"].tolist(),
            "p": format_column(table["features"], 0),
            "MAE": format_mean_and_sd(table["mae"], table["mae_sd"]),
            "MSE": format_mean_and_sd(table["mse"], table["mse_sd"], mse_decimals),
            "R²": format_mean_and_sd(table["r2"], table["r2_sd"], 3),
            "adj. R²": format_column(table["adjusted_r2"], 3),
            "Rank": [f"{rank:g}".replace("nan", MISSING_CELL) for rank in table["rank"]],
        }
        summary = pd.DataFrame(cells, pd.Index(table["algorithm"], name="Algorithm"))
        if table["set"].nunique() == 1:
            return summary.reset_index().drop(columns=["Feature set", "Rank"])
        return summary

    def plot(self, *, ax: Axes | None = None, size: Size | None = None) -> Figure:
        """Draw R² for each feature set and each of the best eight algorithms.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The mean and standard deviation over the splits. With one set, it has 30 algorithms.
        """
        table = self.to_frame()
        names = select_top_algorithms(self.performance)
        if table["set"].nunique() == 1:
            names = select_top_algorithms(self.performance, MAX_LISTED_ALGORITHMS)
        return model_plots.plot_r2(table[table["algorithm"].isin(names)], ax, size)

    def plot_predictions(self, *, size: Size | None = None) -> Figure:
        """Draw the predicted against the observed performance, for the first feature set.

        Parameters
        ----------
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            A scatter plot of up to 2,000 instances for each of the best eight algorithms.
        """
        names, first_set = select_top_algorithms(self.performance), self.scores["set"].iloc[0]
        predicted = pd.DataFrame({name: self.predicted[name, first_set] for name in names})
        return model_plots.plot_predictions(self.performance, predicted, first_set, size)


def predict_performance(
    data: Dataset,
    sets: FeatureSets | None = None,
    *,
    model: Model = None,
    validation: Validation | None = None,
) -> Prediction:
    """Cross-validate a multi-output regression of each algorithm's curve on each feature set.

    The outputs are the mean over runs at each tenth of the budget. A set's rank is 1 + the number
    of sets that are significantly better, averaged over MAE and MSE.

    Parameters
    ----------
    data : Dataset
        The features and runs.
    sets : dict of str to list of str, optional
        Columns of ``data.table`` by title; by default ``standard_sets(data)``.
    model : regressor, optional
        Any scikit-learn regressor; by default that of ``validation``.
    validation : Validation, optional
        The splits and default models; by default ``Validation()``.

    Returns
    -------
    Prediction
        MAE, MSE, R², adjusted R² and rank, for each algorithm and set.

    Notes
    -----
    The method is that of Liefooghe et al. (2020), Tables II and III. It costs one fit per
    algorithm, set and split.

    Examples
    --------
    >>> x = np.linspace(0, 1, 40)
    >>> table = pd.DataFrame({"instance": range(40), "x": x})
    >>> data = Dataset(table, table.assign(algorithm="mine", error=x**2), indicator="error")
    >>> result = predict_performance(data, validation=Validation(trees=5, n_jobs=1))
    >>> bool(result.to_frame()["r2"].item() > 0.95)
    True
    """
    validation = validation or Validation()
    performance, predictors = data.performance, build_predictors(data, sets)
    curves = zip(performance.algorithms, performance.resample_curves().swapaxes(0, 1), strict=True)
    tasks = {
        (algorithm, title): make_regression_task(validation, model, predictors[title].values, y)
        for (algorithm, y), title in product(curves, predictors)
    }
    fits_by_task = validation.run(data, list(tasks.values()), "Prediction")
    rows, predicted = [], {}
    for ((algorithm, title), task), fits in zip(tasks.items(), fits_by_task, strict=True):
        feature_count = task.X.shape[1]
        keys = {"algorithm": algorithm, "set": title, "features": feature_count}
        for number, fit in enumerate(fits, 1):
            scores = compute_regression_scores(task.y[fit.test], fit.output, feature_count)
            rows.append({**keys, "split": number, **scores})
        final_outputs = [fit.output[:, -1] for fit in fits]
        predicted[algorithm, title] = average_by_instance(fits, final_outputs, len(data))
    return Prediction(
        performance,
        pd.DataFrame(rows),
        pd.DataFrame(predicted, data.instances),
        validation.describe(data),
        tabulate_weights(dict(zip(tasks, fits_by_task, strict=True)), ["algorithm", "set"]),
    )
