"""The parameter grids among a dataset's algorithms, and the held-out gain of selecting from one.

A setting is one algorithm of the dataset, such as ``nsga2(population=20)``. A loss is a result with
the sign for which smaller is better.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyela.analysis.data.arrays import Floats, Indices
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.splits import encode_groups
from pyela.analysis.methods.portfolio import find_single_best
from pyela.analysis.models.cross_validation import SplitFit, average_by_instance

_DEFAULT_VALUE = "default"
_BOOTSTRAP_SAMPLE_COUNT = 1000


@dataclass(frozen=True, eq=False)
class Grid:
    """The settings of the algorithm ``name``.

    ``values`` has a row per label, and an ordered categorical of text per parameter that varies.
    """

    name: str
    values: pd.DataFrame

    def get_codes(self, parameter: str) -> Indices:
        """Return, for each setting, the index of its value among the parameter's values."""
        return np.asarray(self.values[parameter].cat.codes, np.intp)

    def find_alternatives(self, setting_index: int, parameter: str | None) -> Indices:
        """Return the settings that differ from one in at most ``parameter``; for None, all."""
        if parameter is None:
            return np.arange(len(self.values))
        others = self.values.drop(columns=parameter)
        return np.flatnonzero((others == others.iloc[setting_index]).all(axis="columns"))


def find_grids(data: Dataset) -> Iterator[Grid]:
    """Yield a grid for each base algorithm whose settings differ in a parameter."""
    for name, rows in data.configurations.groupby("name", sort=False):
        columns = {key: _encode_values(rows[key]) for key in rows.columns.drop("name")}
        if varying := {key: each for key, each in columns.items() if each.nunique() > 1}:
            yield Grid(str(name), pd.DataFrame(varying))


def _encode_values(values: pd.Series) -> pd.Series:
    """Return ``values`` as text, ordered with the numbers first."""
    ordered = sorted(values, key=lambda x: (0, x) if _is_number(x) else (1, _format_value(x)))
    categories = list(dict.fromkeys(map(_format_value, ordered)))
    text = [_format_value(value) for value in values]
    return pd.Series(pd.Categorical(text, categories, ordered=True), values.index)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not math.isnan(value)


def _format_value(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return _DEFAULT_VALUE
    return str(value).removesuffix(".0") if _is_number(value) else str(value)


def estimate_gain(
    data: Dataset, grid: Grid, parameter: str | None, fits: list[SplitFit], seed: int
) -> dict[str, float]:
    """Compare the held-out selections of ``fits`` with each training part's single best setting.

    ``data`` has the grid's settings as its algorithms. The selector changes only ``parameter``, or
    for None all parameters. The interval is a bootstrap over the groups of test instances.
    """
    sign = data.performance.sign
    losses = sign * data.performance.means.to_numpy()
    # By split: the losses of the single best, the selected and the virtual best setting.
    by_split: list[tuple[Floats, Floats, Floats]] = []
    for fit in fits:
        single_best = find_single_best(losses, fit.train)
        candidates = grid.find_alternatives(single_best, parameter)
        selected = candidates[fit.output[:, candidates].argmax(axis=1)]
        virtual_best = losses[np.ix_(fit.test, candidates)].min(axis=1)
        by_split.append((losses[fit.test, single_best], losses[fit.test, selected], virtual_best))
    pooled = np.array(
        [average_by_instance(fits, list(each), len(data)) for each in zip(*by_split, strict=True)]
    )
    is_tested = ~np.isnan(pooled[0])
    single, chosen, virtual = pooled[:, is_tested]
    groups = encode_groups(data.groups[is_tested])
    sums, sizes = np.bincount(groups, single - chosen), np.bincount(groups)
    rng = np.random.default_rng(seed)
    samples = (rng.integers(len(sums), size=len(sums)) for _ in range(_BOOTSTRAP_SAMPLE_COUNT))
    low, high = np.quantile(
        [sums[rows].sum() / sizes[rows].sum() for rows in samples], [0.025, 0.975]
    )
    return {
        "single_best": sign * single.mean(),
        "selected": sign * chosen.mean(),
        "virtual_best": sign * virtual.mean(),
        "gain": (single - chosen).mean(),
        "gain_low": low if len(sums) > 1 else np.nan,
        "gain_high": high if len(sums) > 1 else np.nan,
    }
