"""Comparison of algorithms by their mean ranks over instances: Friedman's and a post-hoc test."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats
lazy from statsmodels.stats.multitest import multipletests

from pyela.analysis.data.arrays import Floats
from pyela.analysis.data.column_validation import NotSupported, validate_names
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.methods.portfolio import MAX_LISTED_ALGORITHMS, average_by_group
from pyela.analysis.methods.significance_ranking import SIGNIFICANCE_LEVEL
from pyela.analysis.output import comparison_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import MISSING_CELL, format_column, format_p_value

# With fewer, no outcome of two algorithms has an exact p-value below 0.05.
_MIN_BLOCK_COUNT = 6
_TEST_TITLES = frozendict(nemenyi="Nemenyi", wilcoxon="Wilcoxon–Holm")


@dataclass(frozen=True, eq=False, repr=False)
class CriticalDifference(Result):
    """The result of ``compute_critical_difference``.

    Attributes
    ----------
    mean_ranks : Series
        Each algorithm's mean rank, in ascending order; 1 is the best.
    pairs : DataFrame
        A row per pair of a better-ranked ``algorithm`` and an ``other``: the ``rank_difference``,
        the post-hoc test's adjusted ``p``, and whether the difference is ``significant``.
    statistic, p : float
        Friedman's χ², corrected for ties, and its p-value.
    critical_difference : float
        The smallest significant difference of mean ranks; NaN for Wilcoxon's test, which has none.
    post_hoc : str
        The name of the post-hoc test.
    alpha : float
        The significance level.
    block_count : int
        The number of instances, where each of ``Dataset.groups`` counts once.
    """

    mean_ranks: pd.Series
    pairs: pd.DataFrame
    statistic: float
    p: float
    critical_difference: float
    post_hoc: str
    alpha: float
    block_count: int

    @property
    def caption(self) -> str:
        return (
            f"Mean ranks on {self.block_count:,} independent instances (Friedman's χ² "
            f"{self.statistic:.4g}, p {format_p_value(self.p)}), and {self._test_description}"
        )

    @property
    def cliques(self) -> list[list[str]]:
        """The maximal runs of consecutive algorithms of which no two differ significantly."""
        names = self.mean_ranks.index
        significant = self.pairs[self.pairs["significant"]]
        starts, ends = (
            names.get_indexer(pd.Index(significant[key])) for key in ("algorithm", "other")
        )
        # A run from ``start`` stops at the first algorithm that completes a significant pair.
        stops = [ends[starts >= start].min(initial=len(names)) for start in range(len(names))]
        return [
            names[start:stop].tolist()
            for start, stop in enumerate(stops)
            if stop - start > 1 and (start == 0 or stop > stops[start - 1])
        ]

    @property
    def _test_description(self) -> str:
        return f"{_TEST_TITLES[self.post_hoc]} test, α = {self.alpha:g}"

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A row per ``algorithm``: its ``mean_rank`` and ``p_against_best``, with the
            ``friedman_statistic``, ``friedman_p`` and ``critical_difference``.
        """
        names = self.mean_ranks.index
        against_best = self.pairs[self.pairs["algorithm"] == names[0]].set_index("other")["p"]
        return pd.DataFrame(
            {
                "algorithm": names,
                "mean_rank": self.mean_ranks.to_numpy(),
                "p_against_best": against_best.reindex(names).to_numpy(),
                "friedman_statistic": self.statistic,
                "friedman_p": self.p,
                "critical_difference": self.critical_difference,
            }
        )

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each algorithm's mean rank, and the p-value of its difference from the best.
        """
        table = self.to_frame()
        cells = {
            "Algorithm": table["algorithm"],
            "Mean rank": format_column(table["mean_rank"], 2),
            "p against the best": [MISSING_CELL, *map(format_p_value, table["p_against_best"][1:])],
        }
        return pd.DataFrame(cells)

    def plot(self, *, ax: Axes | None = None, size: Size | None = None) -> Figure:
        """Draw the critical-difference diagram of the best 30 algorithms.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The mean ranks on an axis, with a bar over each of the ``cliques``.
        """
        shown = self.mean_ranks.iloc[:MAX_LISTED_ALGORITHMS]
        spans = [shown[shown.index.isin(clique)] for clique in self.cliques]
        return comparison_plots.plot_critical_difference(
            shown,
            [(span.min(), span.max()) for span in spans if len(span) > 1],
            self.critical_difference,
            f"not significant ({self._test_description})",
            ax,
            size,
        )


def compute_critical_difference(
    data: Dataset, *, post_hoc: str = "nemenyi", alpha: float = SIGNIFICANCE_LEVEL
) -> CriticalDifference:
    """Rank the algorithms on each instance, and test which of their mean ranks differ.

    The ranks are those of the means over runs at the full budget; ties share their average rank.
    The instances of each of ``data.groups`` are averaged first. No pair is significant unless
    Friedman's test is.

    Parameters
    ----------
    data : Dataset
        The runs of at least two algorithms on at least six instances.
    post_hoc : {"nemenyi", "wilcoxon"}, default "nemenyi"
        Nemenyi's test of the mean ranks, or Wilcoxon's signed-rank test of each pair with Holm's
        correction. The latter needs an indicator whose scale is the same on all instances.
    alpha : float in (0, 1), default 0.05
        The significance level, for all pairs together.

    Returns
    -------
    CriticalDifference
        The mean ranks and both tests.

    Notes
    -----
    The p-values of Friedman's and Nemenyi's tests are asymptotic, from scipy's χ² and studentised
    range distributions.

    Examples
    --------
    >>> runs = pd.DataFrame({"instance": range(12), "a": 1, "b": [0, 2] * 6, "c": 3})
    >>> compute_critical_difference(Dataset(runs=runs, maximise=False)).cliques
    [['a', 'b']]
    """
    validate_names([post_hoc], list(_TEST_TITLES), "post_hoc test")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, got {alpha!r}")
    performance = data.performance
    losses = average_by_group(performance.sign * performance.means.to_numpy(), data.groups)
    block_count, algorithm_count = losses.shape
    if algorithm_count < 2 or block_count < _MIN_BLOCK_COUNT:
        raise NotSupported(
            f"Friedman's test needs two algorithms and {_MIN_BLOCK_COUNT} independent instances"
        )
    ranks = np.asarray(stats.rankdata(losses, axis=1), float)
    order = np.argsort(ranks.mean(axis=0), kind="stable")
    losses, names = losses[:, order], performance.algorithms[order]
    mean_ranks = ranks.mean(axis=0)[order]
    statistic = _compute_friedman_statistic(ranks)
    friedman_p = float(stats.chi2.sf(statistic, algorithm_count - 1))
    first, second = np.triu_indices(algorithm_count, 1)
    differences = mean_ranks[second] - mean_ranks[first]
    if post_hoc == "nemenyi":
        scale = math.sqrt(algorithm_count * (algorithm_count + 1) / (12 * block_count))
        p = stats.studentized_range.sf(differences / scale, algorithm_count, np.inf)
        critical = scale * float(stats.studentized_range.isf(alpha, algorithm_count, np.inf))
    else:
        paired = (losses[:, i] - losses[:, j] for i, j in zip(first, second, strict=True))
        unadjusted = [stats.wilcoxon(values).pvalue if values.any() else 1 for values in paired]
        p, critical = multipletests(unadjusted, method="holm")[1], math.nan
    pairs = pd.DataFrame(
        {
            "algorithm": names[first],
            "other": names[second],
            "rank_difference": differences,
            "p": p,
            "significant": (p < alpha) & (friedman_p < alpha),
        }
    )
    ranking = pd.Series(mean_ranks, names)
    return CriticalDifference(
        ranking, pairs, statistic, friedman_p, critical, post_hoc, alpha, block_count
    )


def _compute_friedman_statistic(ranks: Floats) -> float:
    """Return χ² for a row of ranks per block. Unlike scipy's, it accepts two columns."""
    centred = ranks - ranks.mean()
    total = np.sum(centred**2)
    return float((ranks.shape[1] - 1) * np.sum(centred.sum(axis=0) ** 2) / total) if total else 0.0
