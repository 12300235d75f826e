"""Classification of the columns of a table of runs.

A long table has a column "algorithm" and a result column, the indicator. A wide table has a result
column per algorithm instead, and is converted to a long one.
"""

import numpy as np
import pandas as pd

from pyela._io.table_layout import SUMMARY_LABELS
from pyela.analysis.data import run_status
from pyela.analysis.data.arrays import Floats, Mask
from pyela.analysis.data.column_validation import (
    METADATA_COLUMNS,
    PARAMETER_COLUMNS,
    SIZE_COLUMNS,
    format_names,
    is_categorical,
    parse_floats,
    rename_known_columns,
    validate_names,
)
from pyela.analysis.data.indicators import BUILTIN_INDICATORS, IS_MAXIMISED

KEY_COLUMNS = ("instance", "algorithm", "run", "checkpoint", "evaluations", "budget")
# In a study's table, this is positive in all rows of a run that found no feasible solution.
VIOLATION_COLUMN = "least_violation"
NON_RESULT_COLUMNS = (
    *KEY_COLUMNS,
    *SIZE_COLUMNS,
    *PARAMETER_COLUMNS,
    *METADATA_COLUMNS,
    VIOLATION_COLUMN,
)

_STATISTICS = ("min", "max", "mean", "median", "sum", "std")
_SUMMARY_NAMES = (*_STATISTICS, *SUMMARY_LABELS, "avg", "sd", "best", "worst", "vbs", "oracle")


def resolve_indicator(runs: pd.DataFrame, indicator: str | None, maximise: bool | None) -> str:
    """Validate ``indicator``, or find the result column of a long table if it is None."""
    if indicator is not None:
        candidates = [name for name in runs.columns if name not in KEY_COLUMNS]
        validate_names([indicator], candidates, "indicator")
        return indicator
    numeric, status_names = _find_numeric_columns(runs), run_status.find_status_columns(runs, None)
    # A success flag is the result only if the table has no other.
    names = [name for name in numeric if name not in status_names] or numeric
    # A study's table can have several indicators, with the main one first.
    is_study = names and all(name.lower() in BUILTIN_INDICATORS for name in names)
    if len(names) == 1 or (is_study and maximise in (None, IS_MAXIMISED[names[0].lower()])):
        return names[0]
    raise ValueError(
        f"{runs.attrs['source']}: which column is the result? Name it with --indicator "
        f"(in Python, indicator=); the numeric columns are {format_names(names)}"
    )


def is_maximised(indicator: str, source: str) -> bool:
    """Return the direction that the indicator's name implies, or raise a ValueError."""
    if indicator.lower() not in IS_MAXIMISED:
        raise ValueError(
            f"{source}: is a larger or a smaller {indicator!r} better? "
            "Give --maximise or --minimise (in Python, maximise=True or False)"
        )
    return IS_MAXIMISED[indicator.lower()]


def find_infeasible_rows(runs: pd.DataFrame) -> Mask:
    """Return whether each row belongs to a run that found no feasible solution."""
    if VIOLATION_COLUMN not in runs:
        return np.zeros(len(runs), bool)
    return parse_floats(runs, VIOLATION_COLUMN) > 0


def find_non_algorithm_columns(runs: pd.DataFrame) -> list[str]:
    """Return the original names of a wide table's size, parameter and summary columns."""
    renamed = rename_known_columns(runs, "runs", KEY_COLUMNS)
    if "algorithm" in renamed:
        return []
    excluded = {*SIZE_COLUMNS, *PARAMETER_COLUMNS, *_find_summary_columns(renamed)}
    name_pairs = zip(runs.columns, renamed.columns, strict=False)
    return [original for original, name in name_pairs if name in excluded]


def melt_wide_table(wide: pd.DataFrame, indicator: str) -> pd.DataFrame:
    """Return a long table with the key columns, "algorithm", "runstatus" and ``indicator``."""
    status_names = {name: run_status.find_algorithm_status(wide, name) for name in wide.columns}
    excluded = {*NON_RESULT_COLUMNS, *_find_summary_columns(wide), *status_names.values()}
    algorithms = [name for name in wide.columns if name not in excluded]
    indicators = (*IS_MAXIMISED, indicator.lower())
    numeric = _find_numeric_columns(wide)
    if not algorithms or any(
        name.lower() in indicators or name not in numeric or run_status.is_status_name(name)
        for name in algorithms
    ):
        raise ValueError(
            f"{wide.attrs['source']}: expected a column named 'algorithm', or a numeric column "
            f"for each algorithm; found {format_names(wide.columns)}"
        )
    keys = wide[[name for name in KEY_COLUMNS if name in wide]]
    parts = []
    for name in algorithms:
        status_name = status_names[name]
        columns = wide[[name]] if status_name is None else wide[[name, status_name]]
        columns = columns.set_axis([indicator, "runstatus"][: columns.shape[1]], axis="columns")
        statuses = np.take(run_status.STATUSES, run_status.read_statuses(columns, indicator))
        results = {indicator: _parse_results(wide, name)}
        parts.append(keys.assign(algorithm=name, runstatus=statuses, **results))
    return pd.concat(parts)


def _find_numeric_columns(runs: pd.DataFrame) -> list[str]:
    """Return the columns that may hold results: numbers, blanks and failure markers."""
    return [
        name
        for name in runs.columns
        if name not in NON_RESULT_COLUMNS
        and not is_categorical(run_status.split_markers(runs[name])[0])
    ]


def _parse_results(runs: pd.DataFrame, name: str) -> Floats:
    """Return the column ``name`` as floats, with NaN for failure markers."""
    return parse_floats(runs.assign(**{name: run_status.split_markers(runs[name])[0]}), name)


def _find_summary_columns(wide: pd.DataFrame) -> list[str]:
    """Return the columns with a name such as "Best" that equal a row statistic of the others.

    The values must agree within 2 % in over 80 % of the rows.
    """
    names = _find_numeric_columns(wide)
    candidates = [name for name in names if name.lower().rstrip(".") in _SUMMARY_NAMES]
    if not candidates:
        return []
    values = pd.DataFrame({name: _parse_results(wide, name) for name in names})
    others = values.drop(columns=candidates)
    statistics = [getattr(others, statistic)(axis="columns") for statistic in _STATISTICS]
    return [
        name
        for name in candidates
        if any(
            np.isclose(values[name], statistic, rtol=0.02, atol=0, equal_nan=True).mean() > 0.8
            for statistic in statistics
        )
    ]
