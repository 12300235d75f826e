"""Compute landscape features; by default from a random walk of up to 5000 evaluations."""

import argparse
import os
import sys
from functools import partial

from pyela import _core
from pyela._validation.arguments import resolve_seed, resolve_thread_count, validate_integer
from pyela.cli import options
lazy from pyela.problems.loading import group_instance_paths

# Help texts by option. Most names are also attributes of `_core.FeaturesCommand`, which implements
# this subcommand for both `pyela` and `ela`.
_FLAG_OPTIONS = frozendict(
    enumerate="global features, from every solution",
    random_walk="a random walk, in addition to other samplings",
    standard_errors="add a standard error for each walk feature",
    points="list the walk's points and their measures",
    list="list the catalogue of features",
)
_INTEGER_OPTIONS = frozendict(
    length="steps of the random walk",
    walks="number of random walks (default 1)",
    evaluations="budget of the random walks",
    adaptive_walks="number of adaptive walks",
    neighbours="neighbours to evaluate at each point",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files", nargs="*", metavar="FILE", help="instance files; commas join those of one instance"
    )
    for name, description in _FLAG_OPTIONS.items():
        add("--" + name.replace("_", "-"), action="store_true", help=description)
    for name, description in _INTEGER_OPTIONS.items():
        add(
            "--" + name.replace("_", "-"), type=options.parse_integer, metavar="N", help=description
        )
    add("--share", type=float, help="fraction of each neighbourhood to evaluate")
    add(
        "--measures",
        type=lambda names: names.split(","),
        action="extend",
        default=[],
        metavar="NAMES",
        help="measures, columns, families or sources, comma-separated",
    )
    options.add_table_options(parser)
    options.add_seed_and_jobs_options(parser)
    options.add_output_option(parser)


def run_command(arguments: argparse.Namespace) -> None:
    command = _core.FeaturesCommand()
    command.lists_points, command.lists_catalogue = arguments.points, arguments.list
    for name in (
        "enumerate",
        "random_walk",
        "standard_errors",
        *_INTEGER_OPTIONS,
        "share",
        "measures",
    ):
        value = getattr(arguments, name)
        if name in _INTEGER_OPTIONS and value:
            value = validate_integer(name, value)
        setattr(command, name, value)
    command.seed = resolve_seed(arguments.seed)
    command.output_path = os.fsencode(arguments.out or "")
    command.is_terminal = arguments.out is None and sys.stdout.isatty()
    options.reject_problem_references(arguments.files)
    instance_paths = group_instance_paths(arguments.files)
    preloaded = None
    if arguments.points and len(instance_paths) == 1:
        preloaded = options.load_problem(instance_paths[0], arguments)
        command.objective_names = preloaded.objective_names
    notes_by_index: dict[int, list[str]] = {}

    def load_native_problem(index: int) -> _core.Problem:
        """Load an instance when the command needs it, possibly on another thread."""
        problem = preloaded or options.load_problem(instance_paths[index], arguments)
        prefix = f"{instance_paths[index][0]}: " * (len(instance_paths) > 1)
        notes_by_index[index] = [prefix + note for note in problem.notes]
        return problem.get_native_problem()

    output, notes = command.run_command(
        [list(map(os.fsencode, paths)) for paths in instance_paths],
        [partial(load_native_problem, index) for index in range(len(instance_paths))],
        resolve_thread_count(arguments.jobs),
    )
    sys.stdout.buffer.write(output)
    for index in sorted(notes_by_index):
        options.print_notes(notes_by_index[index])
    options.print_notes(map(os.fsdecode, notes))
