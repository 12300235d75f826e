"""Grouping of instances that are copies of one problem, so that no split separates them.

A group code is an integer from 0, in order of first appearance. A labelling is a Series of
arbitrary labels by instance id; instances with equal labels belong to one group.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from pyela.analysis.data.arrays import Floats, Indices, Mask
from pyela.analysis.data.column_validation import (
    KEY_COLUMN_ALIASES,
    PARAMETER_COLUMNS,
    SIZE_COLUMNS,
    format_names,
    normalise_column_name,
    rename_known_columns,
    validate_names,
)
from pyela.analysis.data.splits import encode_groups

# A column name, or labels by instance id.
type Groups = str | pd.Series | Mapping[Any, Any]

# A study passes these generators a seed per instance, so their replicates are distinct problems.
SEEDED_GENERATORS = ("rmnk", "mubqp", "mqap", "tsp", "knapsack")
_STUDY_ID_PATTERN = r"^(.+)-[0-9a-f]{16}$"
_MAX_CHANCE_MATCHES = 0.05
_MAX_COARSE_DIGITS = 5


def find_repeated_rows(values: Floats) -> Indices:
    """Return a group code per row; equal rows share one unless they may be equal by chance.

    Chance is excluded if the row has a value of over five significant digits, or if independent
    columns would give under 0.05 matches among the distinct rows. NaN equals NaN.

    >>> find_repeated_rows(np.array([[0.123456], [1], [0.123456], [1]])).tolist()
    [0, 1, 0, 2]
    """
    table = pd.DataFrame(values)
    is_repeat = table.duplicated().to_numpy()
    if not is_repeat.any():
        return np.arange(len(values))
    codes = _encode_rows(table)
    distinct = table[~is_repeat]
    frequencies = distinct.apply(lambda column: column.map(column.value_counts())) / len(distinct)
    is_unlikely = len(distinct) * frequencies.prod(axis="columns") < _MAX_CHANCE_MATCHES
    is_identifying = is_unlikely.to_numpy() | _is_precise(values[~is_repeat]).any(axis=1)
    return encode_groups(np.where(is_identifying[codes], codes, -1 - np.arange(len(values))))


def resolve_groups(X: Floats, groups: ArrayLike | None) -> Indices:
    """Return a group code per row of ``X``: of the labels ``groups``, or else of repeated rows."""
    if groups is None:
        return find_repeated_rows(X)
    if np.shape(groups) != (len(X),):
        raise ValueError(f"groups must have shape ({len(X)},), got {np.shape(groups)}")
    return encode_groups(groups)


def _encode_rows(table: pd.DataFrame) -> Indices:
    """Number the distinct rows in order of first appearance."""
    rows = table.groupby(list(table.columns), dropna=False, sort=False)
    return encode_groups(rows.ngroup().to_numpy())


def _is_precise(values: Floats) -> Mask:
    """Return whether each value has more than ``_MAX_COARSE_DIGITS`` significant digits."""
    with np.errstate(all="ignore"):
        scaled = values * 10 ** (_MAX_COARSE_DIGITS - 1 - np.floor(np.log10(np.abs(values))))
        # The tolerance covers float32 representation error.
        return np.asarray(np.abs(scaled - scaled.round()) > 0.01)


def infer_groups(
    ids: pd.Index,
    features: Iterable[pd.DataFrame],
    sizes: pd.DataFrame,
    instances: pd.DataFrame | None,
) -> Indices:
    """Return a group code per id, from repeated ``features`` rows and from a study's ``instances``.

    A study's tables do not record whether a factory used its seed, so all replicates of a factory
    with equal parameters form a group.
    """
    study_rows = _get_study_rows(instances)
    is_seeded = study_rows["problem"].isin(SEEDED_GENERATORS)
    parameters = study_rows[~is_seeded].drop(columns=["replicate", "seed"], errors="ignore")
    labellings = [pd.Series(_encode_rows(parameters), parameters.index)]
    candidates = ids.difference(study_rows.index[is_seeded])
    for table in features:
        codes = find_repeated_rows(table.loc[candidates].to_numpy(float))
        keys = sizes.loc[candidates].assign(features=codes)
        labellings.append(pd.Series(_encode_rows(keys), candidates))
    return merge_labellings(ids, labellings)


def _get_study_rows(instances: pd.DataFrame | None) -> pd.DataFrame:
    """Return the rows of ``instances`` whose id a study derived from parameters, indexed by id."""
    if instances is None or not {"instance", "problem", "replicate"} <= set(instances.columns):
        return pd.DataFrame({"problem": []})
    table = instances.astype({"instance": str}).set_index("instance")
    return table[table.index.str.extract(_STUDY_ID_PATTERN, expand=False) == table["problem"]]


def read_groups(ids: pd.Index, groups: Groups, tables: Iterable[pd.DataFrame]) -> Indices:
    """Return a group code per id, from labels by id or from the column ``groups`` of ``tables``.

    An instance without a label forms a separate group.
    """
    if isinstance(groups, str):
        groups = _read_group_column(groups, list(tables))
    if not isinstance(groups, pd.Series | Mapping):
        raise ValueError(
            "groups must be a column name, or a Series or dict of labels by instance id, "
            f"got {type(groups).__name__}"
        )
    labels = pd.Series(groups)
    labels = labels.set_axis(labels.index.astype(str))
    if len(missing := ids.difference(labels.index)):
        raise ValueError(f"groups has no entry for the instances {format_names(missing, 3)}")
    return merge_labellings(ids, [labels])


def split_group_column(
    tables: Mapping[str, pd.DataFrame | None], name: str
) -> tuple[list[pd.DataFrame | None], list[pd.DataFrame]]:
    """Return ``tables`` without the column ``name``, and the non-empty ones with all columns.

    The column is removed so that it is neither a feature nor a result. Sizes, parameters and the
    columns that identify a row stay.
    """
    name = normalise_column_name(name)
    reserved = (*KEY_COLUMN_ALIASES, *SIZE_COLUMNS, *PARAMETER_COLUMNS)
    remaining, complete = dict(tables), []
    for source, table in tables.items():
        if table is not None and len(table):
            complete.append(table := rename_known_columns(table, source, ["instance"]))
            if name in table and name not in reserved:
                remaining[source] = table.drop(columns=name)
    return list(remaining.values()), complete


def _read_group_column(name: str, tables: list[pd.DataFrame]) -> pd.Series:
    name = normalise_column_name(name)
    validate_names(
        [name],
        list(dict.fromkeys(each for table in tables for each in table.columns)),
        "groups column",
    )
    parts: list[pd.Series] = [
        table[name].set_axis(table["instance"].astype(str)) for table in tables if name in table
    ]
    labels: pd.Series = pd.concat(parts)
    return labels


def merge_labellings(ids: pd.Index, labellings: list[pd.Series]) -> Indices:
    """Return the connected components of the ids, linked by a shared label in any labelling."""
    edges = [np.empty((2, 0), np.intp)]
    for labels in labellings:
        present = labels[labels.index.isin(ids)].dropna()
        rows = pd.Series(ids.get_indexer(present.index))
        edges.append(np.array([rows, rows.groupby(pd.factorize(present)[0]).transform("first")]))
    starts, ends = np.concatenate(edges, axis=1)
    graph = sparse.coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(ids), len(ids)))
    return encode_groups(sparse.csgraph.connected_components(graph, directed=False)[1])
