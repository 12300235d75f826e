"""Matching of new instances' features, by name, to the columns that a model was fitted to."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pyela.analysis.data.column_validation import PARAMETER_COLUMNS, format_names

# Pairs of a number of objectives, or None if unknown, and the features that a row lacks.
type MissingPatterns = set[tuple[float | None, frozenset[str]]]


def find_missing_patterns(X: object) -> MissingPatterns:
    """Return the distinct patterns of missing values of a DataFrame; none for an array."""
    if not isinstance(X, pd.DataFrame):
        return set()
    names = X.columns.to_numpy()
    rows = zip(_list_objective_counts(X), X.isna().to_numpy(), strict=True)
    distinct = {(m, is_missing.tobytes()): is_missing for m, is_missing in rows}
    return {(m, frozenset(names[is_missing])) for (m, _), is_missing in distinct.items()}


def align_features(X: Any, names: Sequence[str] | None, patterns: MissingPatterns) -> Any:
    """Return ``X`` with a row per instance and, unless ``names`` is None, exactly those columns.

    Some features exist only for two objectives, or under constraints. So absent columns become NaN
    if a training instance with as many objectives lacked them all; otherwise they are an error.
    """
    if isinstance(X, pd.Series):
        X = X.to_frame().T.infer_objects()
        X = X.to_numpy() if names is None else X
    if names is None or not isinstance(X, pd.DataFrame):
        return X
    if len(duplicates := X.columns[X.columns.duplicated()].intersection(list(names))):
        raise ValueError(f"X has several columns named {format_names(duplicates)}")
    absent = [name for name in names if name not in X]
    known_counts = {m for m, _ in patterns}
    for m in set(_list_objective_counts(X)) if absent else ():
        comparable = [each for count, each in patterns if count == m or m not in known_counts]
        closest = min((set(absent) - each for each in comparable), key=len)
        if missing := [name for name in absent if name in closest]:
            is_parameter = any(name in PARAMETER_COLUMNS or "=" in name for name in missing)
            raise ValueError(
                f"X lacks {len(missing):,} of the {len(names):,} columns that the selector was "
                f"fitted to: {format_names(missing)}. "
                + (
                    "pyela.features does not return generator parameters; add them to X, or fit "
                    "the selector without them"
                    if is_parameter
                    else "Compute the features with the samplings and measures of the training data"
                )
            )
    return X.reindex(columns=list(names)) if absent else X[list(names)]


def _list_objective_counts(table: pd.DataFrame) -> list[float | None]:
    """Return each row's value in the column "m", or None where it has none."""
    if "m" not in table:
        return [None] * len(table)
    return [None if pd.isna(m) else m for m in table["m"].tolist()]
