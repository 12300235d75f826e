"""Feature sets: named lists of columns of ``Dataset.table`` that a model uses as predictors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyela.analysis.data.arrays import Floats
from pyela.analysis.data.column_validation import SIZE_COLUMNS, NotSupported, validate_names
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_table import SampledFeatures, infer_sampling_kind
from pyela.analysis.data.main_samplings import compute_cost

# Column names by the title of their set.
type FeatureSets = Mapping[str, Sequence[str]]

_SYMBOLS = frozendict(rho="ρ", k_n="k/n")


@dataclass(frozen=True, eq=False)
class Predictors:
    """A feature set's ``values``, a row per instance, and each row's ``cost`` (NaN if unknown)."""

    values: pd.DataFrame
    cost: Floats


def format_symbol(name: str) -> str:
    """Return the display name of a column, such as "ρ" for "rho"."""
    return _SYMBOLS.get(name, name)


def list_size_columns(data: Dataset) -> list[str]:
    """Return those of m and n that the data has."""
    return [name for name in ("m", "n") if name in data.parameters]


def list_generator_parameters(data: Dataset) -> list[str]:
    """Return the non-constant parameters other than the sizes, with k_n = k/n instead of k."""
    table = data.table
    names = dict.fromkeys(
        "k_n" if name == "k" and "k_n" in table else name for name in data.parameters.columns
    )
    return [name for name in names if name not in SIZE_COLUMNS and table[name].nunique() > 1]


def standard_sets(data: Dataset, *, parameters: bool = False) -> dict[str, list[str]]:
    """List the feature sets of Liefooghe et al. (2020) that the data has.

    Every set includes the sizes n and m. The generator parameters, which are unknown for a black
    box, form a separate set as a baseline.

    Parameters
    ----------
    data : Dataset
        The features.
    parameters : bool, default False
        Whether "all features" includes the generator parameters, as in the paper.

    Returns
    -------
    dict of str to list of str
        Columns of ``data.table`` by the title of their set. The first set has all features.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": ["a", "b"], "n": 8, "rho": [0, 1], "sup_avg_rws": 0.3})
    >>> standard_sets(Dataset(table))
    {'local features (random walk)': ['sup_avg_rws', 'n'], '{ρ, n}': ['rho', 'n'], '{n}': ['n']}
    """
    kind_by_feature = {
        name: infer_sampling_kind(name) or sampling.kind
        for sampling in data.main_samplings
        for name in sampling.values.columns
    }

    def list_features(*kinds: str) -> list[str]:
        return [name for name, kind in kind_by_feature.items() if kind in kinds]

    features, sizes = list(kind_by_feature), list_size_columns(data)
    generator_parameters = list_generator_parameters(data)
    candidates = {
        "all features": features + (generator_parameters if parameters and features else []),
        "global features": list_features("enumeration"),
        "local features": list_features("random_walk", "adaptive_walk"),
        "local features (random walk)": list_features("random_walk"),
        "local features (adaptive walk)": list_features("adaptive_walk"),
    }
    # Equal sets are merged under the last title, which is the most specific.
    titles = {tuple(names): title for title, names in candidates.items() if names}
    sets = {title: [*names, *sizes] for names, title in titles.items()}
    for names in (generator_parameters + sizes, sizes):
        if names:
            # The one-hot columns "name=value" of a categorical parameter appear once, as "name".
            symbols = dict.fromkeys(format_symbol(name.partition("=")[0]) for name in names)
            sets["{" + ", ".join(symbols) + "}"] = names
    return sets


def build_predictors(data: Dataset, sets: FeatureSets | None) -> dict[str, Predictors]:
    """Return each set's values and the cost of their samplings. None selects the standard sets."""
    sets = standard_sets(data) if sets is None else sets
    if not isinstance(sets, Mapping):
        raise ValueError(f"sets must be a dict of lists of columns by title, got {sets!r}")
    if not sets:
        raise NotSupported("this analysis needs features, and the data has none")
    table = data.table
    predictors = {}
    for title, names in sets.items():
        if isinstance(names, str) or not len(names):
            raise ValueError(f"the feature set {title!r} must be a list of columns, got {names!r}")
        validate_names(names, table.columns, "feature")
        cost = compute_cost(data.samplings.values(), names)
        predictors[title] = Predictors(
            table[list(dict.fromkeys(names))],
            np.zeros(len(data)) if cost is None else cost.to_numpy(),
        )
    return predictors


def build_sampling_predictors(data: Dataset, sampling: SampledFeatures) -> Predictors:
    """Return the features of one sampling, with the sizes."""
    sizes = data.parameters[list_size_columns(data)]
    return Predictors(sampling.values.join(sizes), sampling.cost.to_numpy())


def select_feature_values(data: Dataset, features: Sequence[str] | None) -> pd.DataFrame:
    """Return the columns ``features``, or by default those of the first standard set."""
    predictors = build_predictors(data, None if features is None else {"features": features})
    return next(iter(predictors.values())).values
