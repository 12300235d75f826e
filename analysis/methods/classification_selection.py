"""Algorithm selection as classification, scored by two error rates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyela.analysis.data.arrays import compute_best_mask
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import FeatureSets, build_predictors
from pyela.analysis.methods.portfolio import (
    compute_losses,
    compute_outperformed_mask,
    find_single_best,
)
from pyela.analysis.methods.significance_ranking import rank_if_testable
from pyela.analysis.models.adapters import Model
from pyela.analysis.models.cross_validation import FitTask, Validation
from pyela.analysis.models.selectors import ClassificationSelector
from pyela.analysis.output import selection_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import format_column, format_mean_and_sd

_BASELINE_TITLE = "single best solver"
_ERROR_TITLES = frozendict(error_average="best on average", error_rank="best statistical rank")


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Result):
    """The result of ``select_by_classification``.

    Attributes
    ----------
    scores : DataFrame
        ``error_average`` and ``error_rank`` for each ``set`` and ``split``. The last set is the
        baseline, the single best solver of each training part.
    instances : int
        The number of instances.
    splits : str
        A description of the splits.
    """

    scores: pd.DataFrame
    instances: int
    splits: str

    @property
    def caption(self) -> str:
        return f"Held-out error rates ({self.instances:,} instances, {self.splits}; mean ± sd)"

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A row per ``set``. Each error rate has its mean over the splits, ``*_sd`` and
            ``*_rank``.
        """
        by_set = self.scores.groupby("set", sort=False)
        table = pd.DataFrame(index=pd.Index(self.scores["set"].unique(), name="set"))
        for error in _ERROR_TITLES:
            table[error], table[f"{error}_sd"] = by_set[error].mean(), by_set[error].std()
            without_baseline = self.scores[error].to_numpy().reshape(len(table), -1)[:-1]
            ranks = pd.Series([*rank_if_testable(without_baseline), np.nan], table.index)
            table[f"{error}_rank"] = ranks.where(table[error].notna())
        return table.reset_index()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each set's error rates and ranks.
        """
        table = self.to_frame()
        columns, headers = [table["set"].tolist()], ["Feature set"]
        for error in self._list_defined_errors():
            columns.append(format_mean_and_sd(table[error], table[f"{error}_sd"], 3))
            columns.append(format_column(table[f"{error}_rank"], 0))
            headers += [f"Error, {_ERROR_TITLES[error]}", "Rank"]
        return pd.DataFrame(zip(*columns, strict=True), columns=headers)

    def plot(self, *, ax: Axes | None = None, size: Size | None = None) -> Figure:
        """Draw both error rates of each feature set.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            Bars of the mean and standard deviation over the splits.
        """
        titles = {error: _ERROR_TITLES[error] for error in self._list_defined_errors()}
        return selection_plots.plot_error_rates(self.to_frame(), titles, ax, size)

    def _list_defined_errors(self) -> list[str]:
        return [error for error in _ERROR_TITLES if self.scores[error].notna().any()]


def select_by_classification(
    data: Dataset,
    sets: FeatureSets | None = None,
    *,
    model: Model = None,
    validation: Validation | None = None,
) -> Classification:
    """Cross-validate a classifier of the best algorithm on each feature set.

    ``error_average`` is the fraction of the instances on which another algorithm than the selected
    one has a better mean. ``error_rank`` is the fraction on which another is significantly better;
    it is NaN if there are too few runs for the test.

    Parameters
    ----------
    data : Dataset
        The features, and the runs of at least two algorithms.
    sets : dict of str to list of str, optional
        Columns of ``data.table`` by title; by default ``standard_sets(data)``.
    model : classifier, optional
        Any scikit-learn classifier; by default the forest of ``validation``.
    validation : Validation, optional
        The splits and default models; by default ``Validation()``.

    Returns
    -------
    Classification
        Both error rates of each set, and of the single best solver.

    Notes
    -----
    The method is that of Liefooghe et al. (2020), Tables IV and V. It costs one fit per set and
    split.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": range(20), "x": [0, 1] * 10})
    >>> runs = pd.DataFrame({"instance": range(20), "a": [0, 1] * 10, "b": 0.5})
    >>> data = Dataset(table, runs, maximise=True)
    >>> result = select_by_classification(data, validation=Validation(trees=5, n_jobs=1))
    >>> result.to_frame()["error_average"].iloc[0].item()
    0.0
    """
    validation = validation or Validation()
    losses, predictors_by_set = compute_losses(data.performance), build_predictors(data, sets)
    tasks = []
    for predictors in predictors_by_set.values():
        X = predictors.values.to_numpy(float)
        models = validation.models(model, X, classify=True)
        tasks.append(FitTask([ClassificationSelector(each) for each in models], X, losses))
    fits_by_set = validation.run(data, tasks, "Classification")
    splits = fits_by_set[0]  # all sets have the same splits
    # The selected algorithm indices, by set, split and test instance.
    selections = [[fit.output.argmax(axis=1) for fit in fits] for fits in fits_by_set]
    selections.append(
        [np.full(len(split.test), find_single_best(losses, split.train)) for split in splits]
    )
    error_masks = ~compute_best_mask(losses), compute_outperformed_mask(data.performance)
    rows = [
        (title, number, *(mask[split.test, selected].mean() for mask in error_masks))
        for title, by_split in zip([*predictors_by_set, _BASELINE_TITLE], selections, strict=True)
        for number, (split, selected) in enumerate(zip(splits, by_split, strict=True), 1)
    ]
    scores = pd.DataFrame(rows, columns=["set", "split", *_ERROR_TITLES])
    return Classification(scores, len(data), validation.describe(data))
