"""Conversion of the tables of features and instances to one numeric row per instance."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pyela._io.number_parsing import is_numeric_text
from pyela.analysis.data.column_validation import (
    METADATA_COLUMNS,
    PARAMETER_COLUMNS,
    SIZE_COLUMNS,
    check_label_variants,
    encode_column,
    format_location,
    is_categorical,
    normalise_column_name,
    parse_floats,
    rename_known_columns,
)

_KEY_COLUMNS = ("instance", "sampling", "evaluations", "run")
_KIND_BY_SUFFIX = frozendict(_rws="random_walk", _aws="adaptive_walk")
_GLOBAL_FEATURES = frozenset(
    {"po", "supp", "hv", "podist_avg", "podist_max", "po_ent", "fdc", "cc", "sing", "lcc"}
    | {"lcc_dist", "lcc_hv", "fronts", "front_ent", "plo", "slo_avg"}
)
NETWORK_PREFIXES = ("plon_", "cplon_")
STANDARD_ERROR_SUFFIX = "_se"
_MAX_CATEGORIES = 20


@dataclass(frozen=True, eq=False, repr=False)
class SampledFeatures:
    """The feature values of one sampling, and their cost.

    Attributes
    ----------
    label : str
        The value in the column ``sampling``, or "features" without that column.
    kind : str
        "enumeration", "random_walk", "adaptive_walk", or "" if unknown.
    values : DataFrame of shape (instance_count, feature_count)
        NaN marks a missing value.
    cost : Series of shape (instance_count,)
        The number of evaluations, or for an ASlib scenario the time. NaN if unknown.
    standard_errors : DataFrame
        The columns ``{feature}_se`` of the table, named after their features. No model uses them.
    """

    label: str
    kind: str
    values: pd.DataFrame
    cost: pd.Series
    standard_errors: pd.DataFrame = field(default_factory=pd.DataFrame)

    def reindex(self, ids: pd.Index) -> SampledFeatures:
        """Select instances by id.

        Parameters
        ----------
        ids : Index
            The instances. One that the sampling lacks gets NaN.

        Returns
        -------
        SampledFeatures
            A row per id.
        """
        return replace(
            self,
            values=self.values.reindex(ids),
            cost=self.cost.reindex(ids),
            standard_errors=self.standard_errors.reindex(ids),
        )

    def select_features(self, names: Collection[str]) -> SampledFeatures:
        """Select features by name.

        Parameters
        ----------
        names : collection of str
            The features. Unknown names are ignored.

        Returns
        -------
        SampledFeatures
            These features and their standard errors, in their original order.
        """
        values, errors = self.values, self.standard_errors
        return replace(
            self,
            values=values.loc[:, values.columns.isin(names)],
            standard_errors=errors.loc[:, errors.columns.isin(names)],
        )

    def __repr__(self) -> str:
        return f"<sampling {self.label!r}: {self.values.shape[1]} features>"


def infer_sampling_kind(feature_name: str) -> str:
    """Return the kind of sampling that gives a feature of this name, or "" if it is unknown."""
    is_global = feature_name in _GLOBAL_FEATURES or feature_name.startswith(NETWORK_PREFIXES)
    return _KIND_BY_SUFFIX.get(feature_name[-4:].lower(), "enumeration" if is_global else "")


def split_feature_table(
    table: pd.DataFrame, kind_by_label: dict[str, str], parameters: Collection[str] | None
) -> tuple[dict[str, SampledFeatures], pd.DataFrame]:
    """Return the features by sampling label, and a table of the sizes and parameters.

    Categorical columns count as parameters. Repeated measurements of an instance are averaged.
    """
    table = rename_known_columns(table, "features", _KEY_COLUMNS)
    instance_codes, ids = encode_column(table, "instance")
    sampling_codes, labels = (
        encode_column(table, "sampling")
        if "sampling" in table
        else (np.zeros(len(table), np.intp), pd.Index(["features"]))
    )
    is_duplicate = pd.Index(instance_codes * len(labels) + sampling_codes).duplicated()
    if is_duplicate.any() and "run" not in table:
        row_index = is_duplicate.argmax()
        raise ValueError(
            f"{format_location(table, row_index)}: duplicate instance "
            f"{ids[instance_codes[row_index]]!r}; for repeated measurements of its features, add a "
            "column 'repetition'"
        )
    names = [name for name in table.columns if name not in _KEY_COLUMNS + METADATA_COLUMNS]
    declared = {
        *SIZE_COLUMNS,
        *(PARAMETER_COLUMNS if parameters is None else map(normalise_column_name, parameters)),
    }
    parameter_names = [name for name in names if name in declared or is_categorical(table[name])]
    values = _parse_finite_floats(table, [name for name in names if name not in parameter_names])
    feature_by_error = {
        error: name for name in values if (error := f"{name}{STANDARD_ERROR_SUFFIX}") in values
    }
    errors = values[list(feature_by_error)].rename(columns=feature_by_error)
    values = values.drop(columns=list(feature_by_error))
    evaluations = parse_floats(table, "evaluations") if "evaluations" in table else np.nan
    cost = pd.Series(evaluations, values.index, float)
    samplings = {}
    for code, label in enumerate(labels):
        rows = sampling_codes == code
        row_ids = ids[instance_codes[rows]]
        means = values[rows].dropna(axis="columns", how="all").groupby(row_ids, sort=False).mean()
        suffix_kinds = {infer_sampling_kind(name) for name in means.columns}
        kind = kind_by_label.get(label, suffix_kinds.pop() if len(suffix_kinds) == 1 else "")
        mean_cost = cost[rows].groupby(row_ids, sort=False).mean()
        variances = (errors[rows].dropna(axis="columns", how="all") ** 2).groupby(
            row_ids, sort=False
        )
        mean_errors = (variances.mean() / variances.count()).pow(0.5)
        samplings[label] = SampledFeatures(label, kind, means, mean_cost, mean_errors)
    _validate_sizes(table, instance_codes)
    # In concatenated tables, an instance's first row can lack a parameter that a later one has.
    columns = {name: table[name].groupby(instance_codes).bfill().array for name in parameter_names}
    return samplings, table[["instance"]].assign(**columns).drop_duplicates("instance")


def _validate_sizes(table: pd.DataFrame, instance_codes: np.ndarray) -> None:
    """Reject rows of one id that differ in a size, and so describe different instances."""
    for name in table.columns.intersection(list(SIZE_COLUMNS)):
        sizes = table[name]
        is_conflict = sizes.notna() & (sizes != sizes.groupby(instance_codes).transform("first"))
        if is_conflict.any():
            row_index = int(is_conflict.argmax())
            raise ValueError(
                f"{format_location(table, row_index)}: the instance "
                f"{table['instance'].iloc[row_index]!r} has another {name} in an earlier row; "
                "give each instance its own id"
            )


def parse_sampling_settings(table: pd.DataFrame) -> pd.DataFrame:
    """Return the settings of each sampling, such as its kind and length, indexed by label."""
    table = table.rename(columns=str.lower).drop_duplicates()
    if "sampling" not in table or table["sampling"].duplicated().any():
        source = table.attrs.get("source", "samplings")
        raise ValueError(f"{source}: expected a column 'sampling' with unique labels")
    return table.astype({"sampling": str}).set_index("sampling")


def encode_parameters(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the sizes and parameters as floats, and the columns with too many categories.

    A categorical column is one-hot encoded as "name=value". With up to two categories, the first
    is redundant and is dropped.
    """
    table = rename_known_columns(table, "instances", ["instance"])
    instance_codes, ids = encode_column(table, "instance")
    if len(ids) < len(table):
        row_index = pd.Index(instance_codes).duplicated().argmax()
        raise ValueError(
            f"{format_location(table, row_index)}: duplicate instance "
            f"{ids[instance_codes[row_index]]!r}"
        )
    parts, high_cardinality_columns = [], []
    for name in table.columns.drop(["instance", *METADATA_COLUMNS], errors="ignore"):
        column = table[name]
        if column.dtype.kind in "biuf" or is_numeric_text(column.dropna().astype(str)).mean() > 0.5:
            parts.append(_parse_finite_floats(table, [name]).set_axis(ids))
        elif column.nunique() <= _MAX_CATEGORIES:
            check_label_variants(table, name)
            categories = column.astype(object).set_axis(ids)
            one_hot = pd.get_dummies(categories, prefix=name, prefix_sep="=", dtype=float)
            one_hot.loc[categories.isna()] = np.nan
            parts.append(one_hot.iloc[:, 1:] if one_hot.shape[1] <= 2 else one_hot)
        else:
            high_cardinality_columns.append(name)
    return pd.concat([pd.DataFrame(index=ids), *parts], axis="columns"), high_cardinality_columns


def _parse_finite_floats(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the columns ``names`` as floats, with NaN for infinite values."""
    values = pd.DataFrame({name: parse_floats(table, name) for name in names}, range(len(table)))
    return values.where(np.isfinite(values.to_numpy()))
