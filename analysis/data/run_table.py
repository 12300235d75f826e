"""Conversion of a table of runs to the dense arrays of ``Performance``.

Two integer arrays address the output for each row of the table:

- ``pair_indices``: ``instance_index * algorithm_count + algorithm_index``;
- ``checkpoint_indices``: the row's position on its convergence curve, from 0.

The table can have tens of millions of rows, so the working memory is a fraction of its size.
"""

import math

import numpy as np
import pandas as pd

from pyela.analysis.data import run_columns, run_status
from pyela.analysis.data.arrays import Floats, Indices, Mask
from pyela.analysis.data.column_validation import (
    encode_column,
    format_location,
    parse_floats,
    rename_known_columns,
)
from pyela.analysis.data.failed_runs import (
    align_failed_runs,
    compute_infeasible_loss,
    compute_penalties,
    validate_penalty,
)
from pyela.analysis.data.performance import Performance
from pyela.analysis.data.run_status import OK, OTHER, Statuses

_ROWS_PER_CHUNK = 2_000_000
MAX_ARRAY_SIZE = 200_000_000


def build_performance(
    runs: pd.DataFrame, indicator: str | None, maximise: bool | None, penalty: float | None = None
) -> Performance:
    """Convert a row per run and checkpoint, or a row per instance with a column per algorithm.

    A failed run counts as ``penalty``, or by default as worse than every result on its instance.
    """
    validate_penalty(penalty)
    runs = rename_known_columns(runs, "runs", run_columns.KEY_COLUMNS)
    if "algorithm" not in runs:
        indicator = indicator or "performance"
        runs = run_columns.melt_wide_table(runs, indicator)
    indicator = run_columns.resolve_indicator(runs, indicator, maximise)
    if maximise is None:
        maximise = run_columns.is_maximised(indicator, runs.attrs["source"])
    sign = -1 if maximise else 1
    runs, statuses = _extract_statuses(runs, indicator, sign)

    # The instance indices become the pair indices in place, to save memory.
    pair_indices, instances = encode_column(runs, "instance")
    algorithm_indices, algorithms = encode_column(runs, "algorithm")
    pair_indices *= len(algorithms)
    pair_indices += algorithm_indices
    del algorithm_indices
    checkpoint_indices = _compute_checkpoint_indices(runs, pair_indices)
    shape = (len(instances), len(algorithms), int(checkpoint_indices.max()) + 1)
    _check_array_size(runs, shape, "checkpoints")
    last_checkpoints = np.zeros(math.prod(shape[:2]), checkpoint_indices.dtype)
    np.maximum.at(last_checkpoints, pair_indices, checkpoint_indices)
    is_final = checkpoint_indices == last_checkpoints[pair_indices]

    if (is_failed := statuses != OK).any():
        values = parse_floats(runs, indicator).copy()
        if penalty is None:
            instance_indices = pair_indices // len(algorithms)
            values[is_failed] = sign * compute_penalties(
                sign * values, is_failed, instance_indices, checkpoint_indices, is_final
            )
            is_unsolved = np.isnan(values) & run_columns.find_infeasible_rows(runs)
            successful_losses = sign * values[is_final & ~is_failed]
            values[is_unsolved] = sign * compute_infeasible_loss(indicator, successful_losses)
        else:
            values[is_failed] = penalty
        runs = runs.assign(**{indicator: values})

    curves, evaluations = _compute_curves(runs, indicator, pair_indices, checkpoint_indices, shape)
    final_indices = np.flatnonzero(is_final)
    final_rows, pair_indices = runs.iloc[final_indices], pair_indices[final_indices]
    _check_equal_settings(final_rows, indicator, pair_indices)
    final_values, final_statuses = _collect_final_values(
        final_rows, indicator, pair_indices, statuses[final_indices], shape[:2]
    )
    _restore_ties(curves[:, :, -1], run_count=final_values.shape[2])
    return Performance(
        indicator,
        maximise,
        instances,
        algorithms,
        curves,
        evaluations,
        final_values,
        final_statuses,
        penalty=None if penalty is None else float(penalty),
    )


def _extract_statuses(
    runs: pd.DataFrame, indicator: str, sign: int
) -> tuple[pd.DataFrame, Statuses]:
    """Return ``runs`` without status columns and failure markers, and each row's status code.

    A result that is blank, or infinite in the worse direction, is a failure too.
    """

    def find_blanks(table: pd.DataFrame) -> Mask:
        values = parse_floats(table, indicator)
        return np.asarray(np.isnan(values) | (values == sign * np.inf))

    statuses = run_status.read_statuses(runs, indicator)
    runs = runs.drop(columns=run_status.find_status_columns(runs, indicator))
    runs = runs.assign(**{indicator: run_status.split_markers(runs[indicator])[0]})
    is_blank = find_blanks(runs)
    if (is_blank | (statuses != OK)).all():
        raise ValueError(
            f"{runs.attrs['source']}: every run has a failure status or no finite {indicator!r}"
        )
    if is_blank.any() or statuses.any():
        runs, statuses = align_failed_runs(runs, statuses, is_blank)
        statuses = np.where(find_blanks(runs) & (statuses == OK), OTHER, statuses)
    return runs, statuses


def _check_array_size(runs: pd.DataFrame, shape: tuple[int, int, int], last_axis: str) -> None:
    if math.prod(shape) > MAX_ARRAY_SIZE:
        raise ValueError(
            f"{runs.attrs['source']}: {shape[0]} instances × {shape[1]} algorithms × {shape[2]} "
            f"{last_axis} exceeds the limit of {MAX_ARRAY_SIZE:,} values"
        )


def _compute_checkpoint_indices(runs: pd.DataFrame, pair_indices: Indices) -> Indices:
    """Rank the column "checkpoint", or else "evaluations", within each pair."""
    name = "checkpoint" if "checkpoint" in runs else "evaluations"
    if name not in runs:
        return np.zeros(len(runs), np.intp)
    if name == "checkpoint" and _is_numbered_from_one(runs[name]):
        return np.asarray(runs[name].to_numpy() - 1)
    positions = pd.Series(parse_floats(runs, name))
    if positions.isna().any():
        raise ValueError(f"{format_location(runs, positions.isna().argmax())}: {name!r} is missing")
    if name == "evaluations" and "run" in runs:
        # With one row per run, the column is each run's total and defines no curve.
        keys = pd.DataFrame({"pair": pair_indices, "run": runs["run"].to_numpy()})
        if not keys.duplicated().any():
            return np.zeros(len(runs), np.intp)
    elif name == "evaluations":
        _check_evaluation_range(runs, positions, pair_indices)
    return np.asarray(positions.groupby(pair_indices).rank(method="dense") - 1, np.intp)


def _is_numbered_from_one(column: pd.Series) -> bool:
    """Return whether the values are the integers from 1 without a gap, and so their own ranks."""
    if column.dtype.kind not in "iu" or column.hasnans:
        return False
    return bool(column.min() == 1 and column.max() == column.nunique())


def _check_evaluation_range(
    runs: pd.DataFrame, evaluations: pd.Series, pair_indices: Indices
) -> None:
    """Reject curves that start above 80 % of their budget: their rows are probably repeats."""
    first, last = (evaluations.groupby(pair_indices).transform(end) for end in ("min", "max"))
    has_range = first < last
    if has_range.any() and (first > 0.8 * last)[has_range].mean() > 0.5:
        raise ValueError(
            f"{format_location(runs, has_range.argmax())}: the rows of this algorithm on this "
            "instance have nearly the same evaluations. If they are repeats, number them in a "
            "column 'run'; if they are one curve, in a column 'checkpoint'"
        )


def _compute_curves(
    runs: pd.DataFrame,
    indicator: str,
    pair_indices: Indices,
    checkpoint_indices: Indices,
    shape: tuple[int, int, int],
) -> tuple[Floats, Floats]:
    """Return the mean value and the mean evaluations, by instance, algorithm and checkpoint."""
    checkpoint_count = shape[2]
    row_counts, value_counts, value_sums, evaluation_sums = np.zeros((4, math.prod(shape)))
    for start in range(0, len(runs), _ROWS_PER_CHUNK):
        rows = slice(start, start + _ROWS_PER_CHUNK)
        chunk = runs.iloc[rows]
        flat_indices = pair_indices[rows] * checkpoint_count + checkpoint_indices[rows]
        values = parse_floats(chunk, indicator)
        np.add.at(row_counts, flat_indices, 1.0)
        np.add.at(value_counts, flat_indices, 1.0 - np.isnan(values))
        np.add.at(value_sums, flat_indices, np.where(np.isnan(values), 0, values))
        chunk_evaluations = parse_floats(chunk, "evaluations") if "evaluations" in runs else np.nan
        np.add.at(evaluation_sums, flat_indices, chunk_evaluations)
    counts = row_counts.reshape(-1, checkpoint_count)
    is_ragged = ((counts > 0) & (counts < counts.max(axis=1, keepdims=True))).any(axis=1)
    if is_ragged.any():
        raise ValueError(
            f"{format_location(runs, is_ragged[pair_indices].argmax())}: the runs of this "
            "algorithm on this instance have different checkpoints"
        )
    # Move each pair's non-empty checkpoints to the front, and pad with the last of them.
    order = np.argsort(counts == 0, axis=1, kind="stable")
    last = np.maximum(np.count_nonzero(counts, axis=1, keepdims=True) - 1, 0)
    order = np.take_along_axis(order, np.minimum(np.arange(checkpoint_count), last), axis=1)
    with np.errstate(invalid="ignore"):
        curves, evaluations = (
            np.take_along_axis(means.reshape(-1, checkpoint_count), order, axis=1).reshape(shape)
            for means in (value_sums / value_counts, evaluation_sums / row_counts)
        )
    return curves, evaluations


def _restore_ties(means: Floats, run_count: int) -> None:
    """Equalise, in place, the means in each row that differ only by the rounding of their sums.

    The computed mean of thirty runs of 0.1 is not 0.1, and would lose to a single run of 0.1.
    """
    order = means.argsort(axis=1)
    ascending = np.take_along_axis(means, order, axis=1)
    tolerance = 2 * (run_count - 1) * np.finfo(float).eps
    for column in range(1, means.shape[1]):
        is_tied = np.isclose(ascending[:, column], ascending[:, column - 1], tolerance, atol=0)
        ascending[is_tied, column] = ascending[is_tied, column - 1]
    np.put_along_axis(means, order, ascending, axis=1)


def _check_equal_settings(final_rows: pd.DataFrame, indicator: str, pair_indices: Indices) -> None:
    """Reject rows of one pair that differ in a budget or setting, and so are not repeats."""
    settings = ["budget"] if "budget" in final_rows else []
    if "run" not in final_rows:
        # A setting takes the same few values on each instance; a second result column does not.
        max_rows_per_pair = np.bincount(pair_indices).max()
        settings += [
            name
            for name in final_rows.columns
            if name not in (*run_columns.NON_RESULT_COLUMNS, indicator)
            and final_rows[name].nunique() <= max_rows_per_pair
        ]
    for name in settings:
        codes = pd.Series(pd.factorize(final_rows[name])[0])
        differs = codes != codes.groupby(pair_indices).transform("first")
        if differs.any():
            hint = "; if they are repeats, number them in a column 'run'" * (name != "budget")
            raise ValueError(
                f"{format_location(final_rows, differs.argmax())}: the rows of this algorithm on "
                f"this instance differ in {name!r}. Keep one value, or for a curve name that "
                f"column 'evaluations' or 'checkpoint'{hint}"
            )


def _collect_final_values(
    final_rows: pd.DataFrame,
    indicator: str,
    pair_indices: Indices,
    statuses: Statuses,
    shape: tuple[int, int],
) -> tuple[Floats, Statuses]:
    """Return the final values and status codes, by instance, algorithm and run."""
    if "run" in final_rows:
        run_codes, run_labels = encode_column(final_rows, "run")
        is_duplicate = pd.Index(pair_indices * len(run_labels) + run_codes).duplicated()
        if is_duplicate.any():
            raise ValueError(f"{format_location(final_rows, is_duplicate.argmax())}: duplicate run")
    values = parse_floats(final_rows, indicator)
    run_indices = np.asarray(pd.Series(pair_indices).groupby(pair_indices).cumcount(), np.intp)
    run_count = int(run_indices.max(initial=0)) + 1
    _check_array_size(final_rows, (*shape, run_count), "runs")
    dense_values = np.full((math.prod(shape), run_count), np.nan)
    dense_values[pair_indices, run_indices] = values
    dense_statuses = np.full(dense_values.shape, OK, np.int8)
    dense_statuses[pair_indices, run_indices] = statuses
    return dense_values.reshape(*shape, run_count), dense_statuses.reshape(*shape, run_count)
