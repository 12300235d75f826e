"""Effect sizes with confidence intervals, from linear and mixed-effects models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy import statsmodels.formula.api as smf
lazy from statsmodels.regression.linear_model import OLS

from pyela.analysis.data.column_validation import NotSupported, validate_names
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import (
    format_symbol,
    list_generator_parameters,
    list_size_columns,
)
from pyela.analysis.data.splits import count_groups, encode_groups
from pyela.analysis.methods.portfolio import select_top_algorithms
from pyela.analysis.output import model_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import choose_decimals, format_intervals, format_p_value


@dataclass(frozen=True, eq=False, repr=False)
class Effects(Result):
    """The result of ``fit_effects`` and ``main_effects``.

    Attributes
    ----------
    table : DataFrame
        A row per ``response`` and ``term``: the ``estimate``, its 95 % interval from ``low`` to
        ``high``, and the p-value ``p``.
    models : dict
        The statsmodels result of each response.
    description : str
        A description of the model.
    """

    table: pd.DataFrame
    models: dict[str, Any]
    description: str

    @property
    def caption(self) -> str:
        return f"{self.description}, with 95 % intervals"

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A copy of ``table``, with a row per response and term.
        """
        return self.table.copy()

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each term's effect, interval and p-value, indexed by response.
        """
        table = self.table
        decimals = choose_decimals(table["estimate"], 2)
        cells = {
            "Term": [format_symbol(term) for term in table["term"]],
            "Effect": format_intervals(table["estimate"], table["low"], table["high"], decimals),
            "p": [format_p_value(p) for p in table["p"]],
        }
        return pd.DataFrame(cells, pd.Index(table["response"]))

    def plot(self, *, ax: Axes | None = None, size: Size | None = None) -> Figure:
        """Draw each effect except the intercept.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            The estimates with their intervals, in a colour per response.
        """
        return model_plots.plot_effects(self.table, ax, size)


def fit_effects(formula: str, table: pd.DataFrame, *, groups: str | None = None) -> Effects:
    """Fit a linear model by least squares, or a mixed model with a random intercept per group.

    Parameters
    ----------
    formula : str
        A statsmodels formula. It is evaluated as code; write ``Q("odd name")`` for a column whose
        name is not an identifier.
    table : DataFrame
        The observations, such as ``Dataset.tidy()``.
    groups : str, optional
        The column whose values each get a random intercept. The runs on one instance are not
        independent, so give "instance" with ``Dataset.tidy()``.

    Returns
    -------
    Effects
        The fixed effects with their 95 % intervals.

    Examples
    --------
    >>> table = pd.DataFrame({"k": [0, 1, 2, 3], "error": [1.0, 3.1, 4.9, 7.0]})
    >>> fit_effects("error ~ k", table).to_frame()["estimate"].round(2).tolist()
    [1.03, 1.98]
    """
    if groups is None:
        fitted = smf.ols(formula, table).fit()
    else:
        validate_names([groups], table.columns, "column")
        fitted = smf.mixedlm(formula, table, groups=groups, missing="drop").fit()
    response = fitted.model.endog_names
    fixed_terms = fitted.model.exog_names[: fitted.model.exog.shape[1]]
    kind = "Least squares" if groups is None else f"Random intercept per {groups}"
    return Effects(
        _tabulate_coefficients(fitted, response, fixed_terms),
        {response: fitted},
        f"{kind}: {formula}, {int(fitted.nobs):,} rows",
    )


def main_effects(data: Dataset, terms: Sequence[str] | None = None) -> Effects:
    """Regress the mean performance of each of the best eight algorithms on standardised terms.

    A missing value counts as the term's mean. A term that is a linear combination of earlier ones
    is omitted. The intervals are robust to unequal variances (HC3), or are clustered by
    ``data.groups`` if instances share a group.

    Parameters
    ----------
    data : Dataset
        The runs, with at least two groups of instances per term.
    terms : sequence of str, optional
        Columns of ``data.table``; by default the generator parameters and sizes.

    Returns
    -------
    Effects
        The change in performance for one standard deviation of each term, by algorithm.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": range(8), "k": [0, 2] * 4})
    >>> runs = table.assign(algorithm="mine", error=3 * table["k"] + table.index // 2)
    >>> main_effects(Dataset(table, runs)).to_frame()["estimate"].round(6).tolist()
    [4.5, 3.0]
    """
    performance = data.performance
    terms = list_generator_parameters(data) + list_size_columns(data) if terms is None else terms
    validate_names(terms, data.table.columns, "term")
    values = data.table[list(terms)]
    scaled = ((values - values.mean()) / values.std(ddof=0)).fillna(0).loc[:, values.nunique() > 1]
    names, X = ["Intercept"], np.ones((len(data), 1))
    for name, column in scaled.items():
        extended = np.column_stack([X, column])
        if np.linalg.matrix_rank(extended, rtol=1e-9) == extended.shape[1]:
            names, X = [*names, str(name)], extended
    group_count = count_groups(data.groups)
    if len(names) == 1 or group_count < 2 * len(names):
        raise NotSupported(
            "effects need a size or parameter that varies, and two instances per term"
        )
    covariance: dict[str, Any] = {"cov_type": "HC3"}
    if group_count < len(data):
        covariance = {"cov_type": "cluster", "cov_kwds": {"groups": encode_groups(data.groups)}}
    with np.errstate(divide="ignore", invalid="ignore"):
        models = {
            name: OLS(performance.means[name].to_numpy(), X).fit(use_t=True, **covariance)
            for name in select_top_algorithms(performance)
        }
        tables = [_tabulate_coefficients(fitted, name, names) for name, fitted in models.items()]
    description = f"Change in {performance.indicator} for one standard deviation of each term"
    return Effects(pd.concat(tables, ignore_index=True), models, description)


def _tabulate_coefficients(fitted: Any, response: str, terms: list[str]) -> pd.DataFrame:
    """Return a row per term. A mixed model's further parameters are variances, and are omitted."""
    values = np.column_stack([fitted.params, fitted.conf_int(), fitted.pvalues])[: len(terms)]
    keys = pd.DataFrame({"response": response, "term": terms})
    return keys.join(pd.DataFrame(values, columns=["estimate", "low", "high", "p"]))
