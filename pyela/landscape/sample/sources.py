"""Reading of a `Sample` from a result, a `Table`, or the file or DataFrame of a table or a log."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyela._core import MAX_VARIABLE_COUNT, InputError
from pyela._io.log_statuses import STATUSES
from pyela.landscape.sample.histories import History, convert_history, find_rejected_values
from pyela.landscape.sample.rows import Sample
from pyela.problems import Solutions, Table
from pyela.problems.base import list_default_names
from pyela.problems.solutions import get_space_summary
from pyela.problems.table.contents import read_contents
from pyela.problems.table.layout import Layout, Status, resolve_layout
from pyela.problems.table.notes import describe_failure
from pyela.problems.table.outcomes import read_outcomes
from pyela.problems.table.reader import Columns, TableReader
from pyela.spaces import Integers, Permutations, Space, Subsets


def read_sample(
    source: object, maximise: Columns = (), minimise: Columns = (), variables: Columns | None = None
) -> Sample:
    """Return the sample of ``source``. The other arguments are for a path or a DataFrame."""
    if isinstance(source, str | os.PathLike | pd.DataFrame):
        reader = TableReader(source)
        layout = resolve_layout(reader, maximise, minimise, variables)
        return _read_rows(reader, layout, has_variables=variables is not None)
    if not isinstance(source, Table | Solutions):
        raise InputError(
            "source must be a Table, a result, a DataFrame or the path of a table or a log, got "
            f"{type(source).__name__}"
        )
    reject_column_names(source, maximise, minimise, variables)
    return _convert_table(source) if isinstance(source, Table) else _convert_result(source)


def reject_column_names(source: Table | Solutions, *arguments: Columns | None) -> None:
    """Raise if any of ``arguments`` names a column, since ``source`` has its own."""
    if any(names is not None and np.size(np.array(names, object)) for names in arguments):
        raise InputError(
            "maximise, minimise and variables are for a path or a DataFrame; a "
            f"{type(source).__name__} has its own"
        )


def get_history(result: Solutions) -> pd.DataFrame | None:
    """Return the table of all evaluations behind ``result``, if it has one."""
    return getattr(result, "history", None)


def _convert_result(result: Solutions) -> Sample:
    if (frame := get_history(result)) is None:
        raise InputError(
            "the result has no history, and its front alone is no sample of the problem; use the "
            "result of solve, with log= for a built-in problem and a budget above 30,000"
        )
    # Columns are taken by position, since the name of the status depends on the other names.
    n, m = len(result.variable_names), len(result.objective_names)
    column = frame.iloc[:, n + m + len(result.outputs or ())]
    statuses = pd.Index(STATUSES).get_indexer(pd.Index(column))
    if (statuses < 0).any():
        frame, statuses = frame[statuses >= 0], statuses[statuses >= 0]
    history = History(frame.iloc[:, :n], frame.iloc[:, n : n + m].to_numpy(float), statuses)
    space_size, item_space = get_space_summary(result)
    sample = convert_history(history, result.objective_names, result.maximise, item_space)
    # The attributes are those of `Solved`, which is in a higher layer.
    search = getattr(result, "algorithm", None), getattr(result, "evaluations", None)
    return replace(
        sample,
        kind="result",
        space_size=space_size,
        is_uniform=search == ("random", len(frame)),
        notes=getattr(result, "notes", ()),
    )


def _convert_table(table: Table) -> Sample:
    codes, objectives = table.export_evaluations()
    failed_count, infeasible_count = int(table.counts["failed"]), int(table.counts["infeasible"])
    return Sample(
        kind="table",
        space=table.space,
        space_size=table.space.size,
        values=_list_values(table.space),
        variable_names=table.variable_names,
        objective_names=table.objective_names,
        maximise=table.maximise,
        codes=codes,
        objectives=objectives,
        failed_count=failed_count,
        infeasible_count=infeasible_count,
        evaluation_count=len(codes) + failed_count + infeasible_count,
        notes=table.notes,
    )


def _read_rows(reader: TableReader, layout: Layout, *, has_variables: bool) -> Sample:
    """Read what ``Table`` does, with the order and the rejected rows, which it does not keep."""
    objectives, statuses = read_outcomes(reader, layout)
    is_finished = statuses != Status.PENDING
    frame = reader.frame.loc[is_finished, list(layout.candidates)]
    history = History(frame, objectives[is_finished], statuses[is_finished])
    names, is_log = tuple(map(str, layout.objectives)), layout.kind != "plain"
    has_feasible_row = (statuses == Status.FEASIBLE).any()
    if layout.candidates and not (has_feasible_row and _has_varying_column(reader, layout)):
        # These rows are no problem to search, so `Table` refuses them.
        sample = convert_history(history, names, layout.maximise)
        if not has_feasible_row:
            cause = describe_failure(reader, layout, objectives, 0)
            note = f"No row is feasible; in {reader.format_rows(0)}, {cause}."
            sample = replace(sample, notes=(note,))
        return sample if is_log else replace(sample, kind="table", evaluation_numbers=None)

    contents = read_contents(reader, layout, has_variables=has_variables, counts_absent=not is_log)
    order = np.argsort(contents.first_rows)
    sample = Sample(
        kind="log" if is_log else "table",
        space=contents.space,
        space_size=contents.space.size,
        values=_list_values(contents.space),
        variable_names=contents.variable_names,
        objective_names=names,
        maximise=layout.maximise,
        codes=contents.codes[order].astype(np.int64),
        objectives=contents.objectives[order],
        failed_count=int(contents.counts["failed"]),
        infeasible_count=int(contents.counts["infeasible"]),
        evaluation_numbers=np.cumsum(is_finished)[contents.first_rows[order]] if is_log else None,
        evaluation_count=len(frame),
        notes=contents.notes,
    )
    if is_log:
        sample = _detect_subsets(sample, frame)
    if sample.evaluated_count > len(sample):
        history = history._replace(variables=frame[list(contents.variable_columns)])
        subsets = sample.space if isinstance(sample.space, Subsets) else None
        sample = replace(sample, rejected_values=find_rejected_values(history, subsets))
    return sample


def _has_varying_column(reader: TableReader, layout: Layout) -> bool:
    return any(len(reader.encode_column(name).values) > 1 for name in layout.candidates)


def _detect_subsets(sample: Sample, frame: pd.DataFrame) -> Sample:
    """Return a log of subsets as such: its columns x1, x2, ... overlap, and ascend in each row."""
    k = sample.space.n
    if not (
        isinstance(sample.space, Integers)
        and tuple(frame.columns) == sample.variable_names == list_default_names(0, k)
        and all(map(pd.api.types.is_integer_dtype, frame.dtypes))
        and any(set(a) & set(b) for a, b in itertools.pairwise(sample.values))
    ):
        return sample
    members = frame.to_numpy(np.int64)
    if (np.diff(members, prepend=-1) <= 0).any() or members.max() >= MAX_VARIABLE_COUNT:
        return sample
    space = Subsets(int(members.max()) + 1, k)
    codes, values = sample.space.decode(sample.codes), [range(space.item_count)] * k
    return replace(sample, space=space, space_size=space.size, values=values, codes=codes)


def _list_values(space: Space) -> Sequence[Sequence[Any]]:
    """Return each variable's values by code, for the space of a table."""
    if isinstance(space, Integers):
        return space.values
    if isinstance(space, Permutations):
        return [space.decode(np.arange(space.n)).tolist()] * space.n
    return [range(2)] * space.n
