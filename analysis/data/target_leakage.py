"""Detection of target leakage: a predictor column that is a copy of an algorithm's results."""

import re

import numpy as np
import pandas as pd

from pyela.analysis.data.column_validation import parse_floats, rename_known_columns
from pyela.analysis.data.performance import Performance

# These thresholds allow for a spreadsheet's rounding, and for a few edited cells.
_RELATIVE_TOLERANCE = 5e-3
_MAX_MATCHING_FRACTION = 0.9


def check_target_leakage(table: pd.DataFrame, source: str, performance: Performance) -> None:
    """Reject a column that is named after an algorithm or the indicator and holds its results."""
    table = rename_known_columns(table, source, ["instance"])
    instance_indices = performance.instances.get_indexer(pd.Index(table["instance"].astype(str)))
    indicator, *algorithms = map(_normalise_name, (performance.indicator, *performance.algorithms))
    for name in table.select_dtypes("number").columns.drop("instance", errors="ignore"):
        normalised = _normalise_name(name)
        is_named = np.array([normalised == indicator or each in normalised for each in algorithms])
        values = parse_floats(table, name)
        is_valid = (instance_indices >= 0) & np.isfinite(values)
        if not is_named.any() or len(np.unique(values[is_valid])) < 2:
            continue
        # The column may hold a single run's result or the mean over runs.
        results = np.concatenate([performance.runs, performance.curves[:, :, -1:]], axis=2)
        candidates = results[:, is_named][instance_indices[is_valid]]
        is_close = np.isclose(values[is_valid, None, None], candidates, _RELATIVE_TOLERANCE, 0)
        has_match = pd.Series(is_close.any(axis=(1, 2))).groupby(instance_indices[is_valid]).any()
        if has_match.mean() > _MAX_MATCHING_FRACTION:
            raise ValueError(
                f"{table.attrs['source']}: the column {name!r} is both a feature and a result; "
                "keep features and results in separate tables"
            )


def _normalise_name(name: object) -> str:
    """Return the lower-case tokens between spaces, so that ``in`` matches only entire tokens."""
    return " " + re.sub(r"[\W_]+", " ", str(name).lower()).strip() + " "
