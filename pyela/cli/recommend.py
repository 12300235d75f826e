"""Recommend an algorithm for an instance, with its confidence and reasons."""

import argparse
import re
from pathlib import Path
from typing import Any

from pyela.cli import options
lazy from pyela.problems import Problem
lazy from pyela.selection import recommend


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_instance_argument(parser)
    add = parser.add_argument
    add(
        "--budget",
        required=True,
        type=options.parse_integer,
        metavar="N",
        help="number of evaluations, such as 1e5",
    )
    add("--study", type=Path, metavar="DIR", help="train on this study, not the bundled table")
    add(
        "--algorithms",
        type=_parse_algorithms,
        metavar="A,B",
        help="select among these only; engine is all but the surrogate, for cheap evaluations",
    )
    options.add_table_options(parser)
    options.add_seed_and_jobs_options(parser)


def run_command(arguments: argparse.Namespace) -> None:
    problem = load_problem(arguments)
    options.print_notes(problem.notes)
    print(recommend(problem, **get_selection_options(arguments)))


def load_problem(arguments: argparse.Namespace) -> Problem:
    """Load the positional files as a table of solutions or as an instance."""
    return options.load_problem(options.get_instance_paths(arguments), arguments)


def get_selection_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keyword arguments that `pyela.recommend` and `pyela.solve` share."""
    return {
        "budget": arguments.budget,
        "study": arguments.study,
        "algorithms": arguments.algorithms,
        "rng": arguments.seed,
        "n_jobs": arguments.jobs,
    }


def _parse_algorithms(text: str) -> list[str]:
    """Split `text` at the commas outside parentheses, as in "gsemo,moead(population=5,delta=1)"."""
    return [name for name in re.split(r",(?![^(]*\))", text) if name.strip()]
