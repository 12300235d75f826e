"""Run an algorithm and write its front."""

import argparse
import os
import sys

import numpy as np

from pyela import _core
from pyela._io.csv_files import escape_formula
from pyela._validation.arguments import resolve_seed, resolve_thread_count
from pyela.cli import options
lazy from pyela.algorithms.base import (
    ALGORITHM_NAMES,
    PythonAlgorithm,
    Surrogate,
    resolve_algorithm,
)
lazy from pyela.algorithms.histories import record_histories
lazy from pyela.problems import Problem, Table
lazy from pyela.spaces import Integers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Numbers stay strings: `_core.RunCommand` parses them, for both `pyela` and `ela`.
    options.add_instance_argument(parser)
    add = parser.add_argument
    names = ", ".join([*ALGORITHM_NAMES, Surrogate().label])
    add("--algorithm", required=True, metavar="NAME", help=f"{names}, or as 'nsga2(population=50)'")
    add("--budget", required=True, metavar="N", help="evaluations per run, such as 1e6")
    add("--repeats", default="1", metavar="N", help="independent runs (default 1)")
    add(
        "--checkpoints",
        default="1",
        metavar="N",
        help="number of fronts per run (default 1), or their evaluation counts, as 100,1000",
    )
    add(
        "--archive",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="the front of all evaluated solutions (default), or of the last population",
    )
    add(
        "--deduplicate",
        action="store_true",
        help="count distinct solutions: a repeat costs no budget",
    )
    add("--format", default="csv", help="csv (default) or moocore")
    add(
        "--solutions",
        type=options.parse_output_path,
        metavar="FILE",
        help="with --format moocore, the output file for the solutions",
    )
    options.add_table_options(parser)
    options.add_seed_and_jobs_options(parser)
    options.add_output_option(parser)


def run_command(arguments: argparse.Namespace) -> None:
    paths = options.get_instance_paths(arguments)
    problem = options.load_problem(paths, arguments)
    command = _core.RunCommand(
        os.fsencode(arguments.algorithm),
        os.fsencode(arguments.budget),
        os.fsencode(arguments.repeats),
        os.fsencode(arguments.checkpoints),
        os.fsencode(arguments.format),
        os.fsencode(arguments.out or ""),
        os.fsencode(arguments.solutions or ""),
        [os.fsencode(path) for path in paths],
        arguments.archive,
        resolve_seed(arguments.seed),
        arguments.deduplicate,
        *_list_table_labels(problem),
    )
    thread_count = resolve_thread_count(arguments.jobs)
    options.print_notes(problem.notes)
    native_problem = problem.get_native_problem(arguments.jobs)
    if isinstance(algorithm := resolve_algorithm(command.label), PythonAlgorithm):
        run_numbers = range(command.run_count)
        histories = record_histories(problem, algorithm, run_numbers, command.config, thread_count)
        output = command.write_histories(native_problem, histories)
    else:
        output = command.run_command(native_problem, thread_count)
    sys.stdout.buffer.write(output)


def _list_table_labels(problem: Problem) -> tuple[list[str], list[list[str]]]:
    """Return a table's column names and the text of each variable's values; otherwise nothing."""
    if not isinstance(problem, Table):
        return [], []
    space = problem.space
    if isinstance(space, Integers):
        domains = list(space.values)
    else:
        codes = np.arange(space.describe_variables()["values"])
        domains = [tuple(space.decode(codes).tolist())] * space.n
    names = [*problem.objective_names, *problem.variable_names]
    texts = [[str(escape_formula(item)) for item in items] for items in (names, *domains)]
    return texts[0], texts[1:]
