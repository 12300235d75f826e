"""Splits that train on some problem families and test on another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyela.analysis.data.column_validation import NotSupported, format_names, validate_names
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.splits import Split, count_groups

EACH_FAMILY = "each"


def split_families(
    data: Dataset, test_families: str | Sequence[str], min_group_count: int
) -> dict[str, Split]:
    """Return a split per test family, by its name.

    The training part has neither a named family nor a copy of one of its instances. It must have
    ``min_group_count`` groups.
    """
    families = _get_families(data)
    present = sorted(families.unique())
    is_each = isinstance(test_families, str) and test_families == EACH_FAMILY
    names = present
    if not is_each:
        names = [test_families] if isinstance(test_families, str) else list(map(str, test_families))
        # The categories include the families that a subset has lost.
        validate_names(names, list(families.cat.categories), "family")
    if absent := [name for name in names if name not in present]:
        raise NotSupported(
            f"the test family {absent[0]!r} has no instance with the data that this analysis needs"
        )
    splits, groups = {}, data.groups.to_numpy()
    for name in names:
        held_out = [name] if is_each else names
        train = np.flatnonzero(~np.isin(groups, groups[families.isin(held_out)]))
        if (group_count := count_groups(groups[train])) < min_group_count:
            raise NotSupported(
                f"training needs {min_group_count} distinct instances outside the test families "
                f"({format_names(held_out)}), and there are {group_count}; the families with the "
                f"necessary data are {format_names(present)}"
            )
        splits[name] = train, np.flatnonzero(families == name)
    return splits


def describe_family_splits(data: Dataset, splits: dict[str, Split]) -> str:
    """Return a phrase for a caption, which names the test families in the order of ``splits``."""
    families = _get_families(data)
    tested = format_names(splits)
    if len(splits) == families.nunique():
        return f"each family held out in turn: {tested}"
    train, _ = next(iter(splits.values()))
    return f"trained on {format_names(sorted(families.iloc[train].unique()))}, tested on {tested}"


def _get_families(data: Dataset) -> pd.Series:
    """Return each instance's family as a categorical of strings."""
    if data.families is None:
        raise ValueError(
            "test_families needs each instance's family: add a column 'family' to the table of "
            "instances or features"
        )
    families = data.families.reindex(data.instances)
    if len(unlabelled := data.instances[families.isna()]):
        raise ValueError(f"the instances {format_names(unlabelled, 3)} have no family")
    return families.astype("category").cat.rename_categories(str)
