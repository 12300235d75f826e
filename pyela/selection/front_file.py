"""The output file of `pyela solve`: its content, and which existing files it may overwrite."""

import os
from collections.abc import Sequence
from functools import partial

import numpy as np

from pyela import _core
from pyela._io.csv_files import escape_formula, read_table
from pyela.indicators import nondominated
from pyela.problems import BuiltinProblem, Problem, Solutions


def get_front_columns(problem: Problem) -> list[str]:
    """Return the names of the outputs and the variables."""
    return [*problem.output_names, *problem.variable_names]


def format_front(problem: Problem, front: Solutions) -> bytes:
    """Return the CSV file with a row per solution: its outputs, its variables, and any count."""
    codes, labels = front.solutions, []
    if not isinstance(problem, BuiltinProblem):
        # The engine writes code i of variable j as labels[j][i].
        codes = np.empty(front.solutions.shape, np.int64)
        for j, values in enumerate(front.solutions.T.tolist()):
            codes_by_value = {value: code for code, value in enumerate(dict.fromkeys(values))}
            codes[:, j] = [codes_by_value[value] for value in values]
            labels.append([str(escape_formula(value)) for value in codes_by_value])
    columns = [str(escape_formula(name)) for name in get_front_columns(problem)]
    if front.counts is not None:
        columns.append(front.to_frame().columns[-1])
        codes = np.column_stack([codes, np.arange(len(front))])
        labels.append(list(map(str, front.counts)))
    outputs = np.column_stack([front.objectives, *(front.outputs or {}).values()])
    return _core.format_front_csv(columns, outputs, codes, labels)


def check_front_path(output_path: bytes, problem: Problem, input_paths: Sequence[str]) -> None:
    """Raise if `output_path` is unwritable, or an existing file other than an earlier output.

    An empty `output_path` means standard output.
    """
    inputs = [os.fsencode(path) for path in input_paths]
    _core.validate_output_paths(inputs, [output_path], partial(_is_earlier_output, problem))


def _is_earlier_output(problem: Problem, path: bytes) -> bool:
    """Return whether `path` holds a result, and not an instance or a table of solutions."""
    if isinstance(problem, BuiltinProblem):
        return _core.is_result_or_front_file(path)
    if _core.is_result_file(path):
        return True
    # The output can have the header of an input table, but has fewer rows and no dominated one.
    try:
        table = read_table(os.fsdecode(path))
        columns, header = get_front_columns(problem), list(map(str, table))
        if header[-1].endswith("count") and len(header) > len(columns):
            del header[-1]
        if header != columns or len(table) >= problem.space.size:
            return False
        objectives = table.iloc[:, : problem.m].to_numpy(float)
        return bool(nondominated(objectives, maximise=problem.maximise).all())
    except ValueError:
        return False
