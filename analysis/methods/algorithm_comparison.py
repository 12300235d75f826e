"""Comparison of the algorithms' results, without features."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyela.analysis.data.arrays import compute_best_mask
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.performance import Performance
from pyela.analysis.methods.portfolio import (
    MAX_LISTED_ALGORITHMS,
    compute_outperformed_mask,
    select_top_algorithms,
)
from pyela.analysis.output import comparison_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import (
    choose_decimals,
    format_column,
    format_mean_and_sd,
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The result of ``compare_algorithms``.

    Attributes
    ----------
    performance : Performance
        The results that were compared.
    table : DataFrame
        A row per ``algorithm``: the ``mean`` and ``sd`` over instances, and the fractions of the
        instances on which it is ``best`` and ``not_outperformed``.
    """

    performance: Performance
    table: pd.DataFrame

    @property
    def caption(self) -> str:
        performance = self.performance
        better = "larger" if performance.maximise else "smaller"
        return (
            f"{performance.indicator} at the full budget ({better} is better) on "
            f"{len(performance.instances):,} instances; the virtual best solver reaches "
            f"{performance.virtual_best:.6g}"
        )

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A copy of ``table``, with a row per algorithm.
        """
        return self.table.copy()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each algorithm's mean, and the percentages of instances where it is best and not
            outperformed.
        """
        table = self.table
        decimals = choose_decimals(table["mean"], 4)
        cells = {
            "Algorithm": table["algorithm"],
            "Mean ± sd": format_mean_and_sd(table["mean"], table["sd"], decimals),
            "Best on average, %": format_column(100 * table["best"], 1),
        }
        if table["not_outperformed"].notna().any():
            cells["Not outperformed, %"] = format_column(100 * table["not_outperformed"], 1)
        return pd.DataFrame(cells)

    def plot(self, *, ax: Axes | None = None, size: Size | None = None) -> Figure:
        """Draw the distribution over instances of the best 30 algorithms.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            A box plot per algorithm.
        """
        names = select_top_algorithms(self.performance, MAX_LISTED_ALGORITHMS)
        return comparison_plots.plot_distributions(self.performance, names, ax, size)


def compare_algorithms(data: Dataset) -> Comparison:
    """Compare the algorithms' results at the full budget.

    An algorithm is best on an instance if no other has a better mean, so a tie counts for all. It
    is outperformed if another is significantly better, by the test of ``significance_ranks``.

    Parameters
    ----------
    data : Dataset
        The runs. Features are not needed.

    Returns
    -------
    Comparison
        Each algorithm's mean, and how often it is best and not outperformed.

    Examples
    --------
    >>> runs = pd.DataFrame({"instance": ["a", "b"], "greedy": [1, 5], "anneal": [2, 3]})
    >>> compare_algorithms(Dataset(runs=runs, maximise=False)).to_frame()["mean"].tolist()
    [3.0, 2.5]
    """
    performance = data.performance
    losses = performance.sign * performance.means.to_numpy()
    table = pd.DataFrame(
        {
            "algorithm": performance.algorithms,
            "mean": performance.means.mean().to_numpy(),
            "sd": performance.means.std().to_numpy(),
            "best": compute_best_mask(losses).mean(axis=0),
            "not_outperformed": 1 - compute_outperformed_mask(performance).mean(axis=0),
        }
    )
    return Comparison(performance, table)
