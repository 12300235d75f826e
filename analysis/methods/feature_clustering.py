"""Clustering of features by rank correlation: Kendall's τ and Ward's method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from pyela.analysis.data.arguments import validate_count
from pyela.analysis.data.arrays import Floats, compute_nanmean
from pyela.analysis.data.column_validation import NotSupported, format_names
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import (
    format_symbol,
    list_generator_parameters,
    list_size_columns,
)
from pyela.analysis.methods.rank_correlation import kendall_matrix
from pyela.analysis.output import association_plot
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import format_fixed

MAX_FEATURES = 2000
_MIN_COMPLETE_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Association(Result):
    """The result of ``associate``.

    Attributes
    ----------
    tau : DataFrame of shape (feature_count, feature_count)
        Kendall's τ-b, in the order of the dendrogram's leaves.
    linkage : ndarray of shape (feature_count - 1, 4)
        The dendrogram, as a scipy linkage matrix.
    clusters : Series
        Each feature's cluster number, from 1, in the order of ``tau``.
    parameters : list of str
        The columns that are sizes or generator parameters.
    constant : list of str
        The columns that were excluded for being constant.
    instances : int
        The number of instances.
    """

    tau: pd.DataFrame
    linkage: Floats
    clusters: pd.Series
    parameters: list[str]
    constant: list[str]
    instances: int

    @property
    def caption(self) -> str:
        excluded = f"; excluded as constant: {format_names(self.constant)}" * bool(self.constant)
        return f"Kendall's τ of {len(self.tau)} columns on {self.instances:,} instances{excluded}"

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A row per ``feature``, with its ``cluster`` and its row of ``tau``.
        """
        keys = pd.DataFrame({"feature": self.tau.index, "cluster": self.clusters.to_numpy()})
        return pd.concat([keys, self.tau.reset_index(drop=True)], axis="columns")

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each cluster's size, mean absolute τ, parameters and four most typical features.
        """
        rows = []
        for number, members in self.clusters.groupby(self.clusters):
            absolute_tau = self.tau.loc[members.index, members.index].abs().fillna(0)
            names = self._sort_by_typicality(members.index)
            pair_values = absolute_tau.to_numpy()[np.triu_indices(len(members), 1)]
            parameters = [format_symbol(name) for name in names if name in self.parameters]
            features = names.drop(self.parameters, errors="ignore")
            rows.append(
                {
                    "Cluster": str(number),
                    "Size": str(len(members)),
                    "Mean |τ|": format_fixed(float(compute_nanmean(pair_values, 0)), 2),
                    "Parameters": ", ".join(parameters),
                    "Most typical features": ", ".join(features[:4]),
                }
            )
        table = pd.DataFrame(rows)
        return table if self.parameters else table.drop(columns="Parameters")

    def plot(self, max_features: int | None = None, *, size: Size | None = None) -> Figure:
        """Draw the dendrogram beside a heat map of τ.

        If there are too many features, the dendrogram is cut into groups. The figure then has the
        parameters and each group's most typical feature, with the number of others as "+3".

        Parameters
        ----------
        max_features : int, optional
            The maximum number of rows; by default as many as fit, 32 in one column.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The dendrogram and the heat map.
        """
        if max_features is None:
            max_features = association_plot.count_fitting_rows(size)
        validate_count("max_features", max_features, minimum=2)
        return association_plot.plot_association(
            self.tau,
            self.linkage,
            self.clusters,
            self.parameters,
            self._select_representatives(max_features),
            size,
        )

    def _select_representatives(self, max_count: int) -> dict[str, int]:
        """Return up to ``max_count`` features, each with the number of others in its group."""
        if len(self.tau) <= max_count:
            return dict.fromkeys(self.tau.index, 0)
        counts = dict.fromkeys(self.parameters[: max_count // 2], 0)
        groups = hierarchy.cut_tree(self.linkage, max_count - len(counts))[:, 0]
        by_feature = pd.Series(groups[hierarchy.leaves_list(self.linkage)], self.tau.index)
        others = by_feature.drop(list(counts))
        for _, members in others.groupby(others):
            counts[self._sort_by_typicality(members.index)[0]] = len(members) - 1
        return counts

    def _sort_by_typicality(self, names: pd.Index) -> pd.Index:
        """Sort ``names`` by descending mean absolute τ among themselves."""
        means = self.tau.loc[names, names].abs().fillna(0).mean()
        return means.sort_values(ascending=False, kind="stable").index


def associate(
    data: Dataset | pd.DataFrame, *, clusters: int = 3, n_jobs: int | None = None
) -> Association:
    """Cluster features by Ward's method on the distance 1 − ``abs(τ)``, for Kendall's τ-b.

    Two features that are both present on fewer than ten instances count as unrelated.

    Parameters
    ----------
    data : Dataset or DataFrame
        A dataset's features, sizes and generator parameters, or a table's numeric columns.
        Between 2 and 2,000 of them must vary.
    clusters : int, default 3
        The maximum number of clusters.
    n_jobs : int, optional
        The number of threads; by default one per core.

    Returns
    -------
    Association
        The correlation matrix, the dendrogram and the clusters.

    Notes
    -----
    The method is that of Liefooghe et al. (2020), Figures 8 and 10. Nearly all of the time
    is that of ``kendall_matrix``.

    Examples
    --------
    >>> x = np.arange(9.0)
    >>> table = pd.DataFrame({"up": x, "down": -x, "zigzag": x % 2})
    >>> associate(table, clusters=2).clusters.to_dict()
    {'zigzag': 1, 'up': 2, 'down': 2}
    """
    if isinstance(data, Dataset):
        parameters = list_generator_parameters(data) + list_size_columns(data)
        table = data.table.drop(columns=data.parameters.columns.difference(parameters))
    else:
        parameters, table = [], data.select_dtypes(["number", "bool"]).rename(columns=str)
    varying = table.loc[:, table.nunique() > 1]
    if not 2 <= varying.shape[1] <= MAX_FEATURES:
        raise NotSupported(
            f"association needs 2 to {MAX_FEATURES} features that vary, and has {varying.shape[1]}"
        )
    clusters = min(validate_count("clusters", clusters), varying.shape[1])
    is_present = varying.notna().to_numpy(np.float32)
    has_enough_rows = is_present.T @ is_present >= min(_MIN_COMPLETE_ROWS, len(varying))
    tau = kendall_matrix(varying, n_jobs=n_jobs).where(has_enough_rows)
    distances = np.clip(1 - np.abs(np.nan_to_num(tau.to_numpy())), 0, 1)
    linkage = hierarchy.linkage(squareform(distances, checks=False), "ward")
    order = hierarchy.leaves_list(linkage)
    cluster_codes, _ = pd.factorize(hierarchy.fcluster(linkage, clusters, "maxclust")[order])
    return Association(
        tau.iloc[order, order],
        np.asarray(linkage, float),
        pd.Series(cluster_codes + 1, tau.index[order]),
        [name for name in parameters if name in varying],
        list(table.columns.difference(varying.columns)),
        len(table),
    )
