"""The notes of a ``Dataset`` on its groups, and on infeasible and failed runs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pyela.analysis.data.column_validation import format_names
from pyela.analysis.data.performance import Performance
from pyela.analysis.data.run_columns import find_infeasible_rows
from pyela.analysis.data.run_status import OK


def describe_groups(groups: pd.Series, *, is_inferred: bool) -> Iterator[str]:
    """Yield a note if any group has several instances."""
    grouped = groups[groups.duplicated(keep=False)].sort_values(kind="stable")
    if grouped.empty:
        return
    reason = (
        " They have equal features or are a factory's replicates. If they are distinct problems, "
        "give --groups instance (in Python, groups='instance')."
    )
    yield (
        f"Groups of instances that no split separates: {grouped.nunique():,}, with "
        f"{len(grouped):,} instances ({format_names(grouped.index, 3)}).{reason * is_inferred}"
    )


def describe_infeasible_runs(runs: pd.DataFrame) -> Iterator[str]:
    """Yield a note if any run found no feasible solution."""
    if (is_infeasible := find_infeasible_rows(runs)).any():
        run_count = len(
            runs[is_infeasible].filter(["instance", "algorithm", "run"]).drop_duplicates()
        )
        yield (
            f"Runs that found no feasible solution: {run_count:,}. Each counts as the worst on its "
            "instance; where no run found one, the algorithms tie."
        )


def describe_failures(performance: Performance) -> Iterator[str]:
    """Yield notes on the number of failed runs and their penalty."""
    counts = performance.failure_counts.sum()
    if not counts.any():
        return
    summary = f"Failed runs: {counts.sum():,}, of {format_names(counts.index[counts > 0])}."
    if performance.penalty is None:
        yield (
            f"{summary} Each counts as worse than every result on its instance; "
            "--penalty (in Python, penalty=) sets the value."
        )
        return
    yield f"{summary} Each counts as {performance.penalty:g}."
    is_worse = performance.sign * (performance.runs - performance.penalty) > 0
    if worse_count := np.count_nonzero(is_worse & (performance.statuses == OK)):
        yield f"The penalty is better than the result of {worse_count:,} successful runs."
