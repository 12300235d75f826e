"""The instances of a ``Dataset``: their parameters and families, and which are complete."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pyela.analysis.data.column_validation import format_names, rename_known_columns, to_snake_case
from pyela.analysis.data.feature_table import SampledFeatures, encode_parameters
from pyela.analysis.data.performance import Performance

# The names of the column that holds each instance's family, by priority.
_FAMILY_COLUMNS = ("family", "problem")


def merge_parameters(tables: list[pd.DataFrame]) -> tuple[pd.DataFrame, list[str]]:
    """Join the tables' numerically encoded columns, and return notes on the excluded ones.

    Of two columns with one name, the first is used.
    """
    parts, notes = [pd.DataFrame()], []
    for encoded, high_cardinality_columns in map(encode_parameters, tables):
        parts.append(encoded)
        if high_cardinality_columns:
            names = format_names(high_cardinality_columns)
            notes.append(f"Excluded for having too many categories: {names}.")
    table = pd.concat(parts, axis="columns")
    return table.loc[:, ~table.columns.duplicated()].dropna(axis=1, how="all"), notes


def read_families(tables: list[pd.DataFrame]) -> pd.Series | None:
    """Return the first column "family" or "problem" of ``tables`` by instance id, if any.

    A study's table has the column "replicate"; its "family" would be a factory's parameter.
    """
    for table in tables:
        table = rename_known_columns(table, "instances", ["instance"])
        columns = {to_snake_case(name): name for name in table.columns}
        is_study = {"problem", "replicate"} <= columns.keys()
        for name in ("problem",) if is_study else _FAMILY_COLUMNS:
            if name in columns:
                families = table[columns[name]].astype(str).astype("category")
                families = families.set_axis(table["instance"].astype(str)).rename("family")
                return families[~families.index.duplicated()]
    return None


def find_complete_instances(
    known_ids: pd.Index, samplings: Collection[SampledFeatures], performance: Performance | None
) -> tuple[pd.Index, list[str]]:
    """Return the sorted ids that have features and finite results, and notes on the others."""
    ids_by_requirement, notes = {}, []
    if sampled_ids := [sampling.values.index for sampling in samplings]:
        ids_by_requirement["features"] = sampled_ids[0].append(sampled_ids[1:]).unique()
    run_ids = []
    if performance is not None:
        finite = np.flatnonzero(np.isfinite(performance.curves).all(axis=(1, 2)))
        ids_by_requirement["a finite result of every algorithm"] = performance.instances[finite]
        run_ids.append(performance.instances)
    if not ids_by_requirement:
        raise ValueError("there are neither features nor runs to analyse")
    complete = known_ids.append(run_ids).unique()
    for requirement, ids in ids_by_requirement.items():
        incomplete = complete.difference(ids)
        if len(incomplete) == len(complete):
            raise ValueError(
                f"no instance has {' and '.join(ids_by_requirement)}: "
                f"{format_names(complete, 3)} lack {requirement}"
                + (f", which {format_names(ids, 3)} have" if len(ids) else "")
            )
        if len(incomplete):
            notes.append(
                f"Excluded for lack of {requirement}: {len(incomplete):,} of "
                f"{len(complete):,} instances ({format_names(incomplete, 3)})."
            )
        complete = complete.difference(incomplete)
    # Sorted, so that the order of a table's rows does not change the splits.
    return complete.sort_values().rename("instance"), notes
