"""Solve an instance, a table, model.py:problem or a program, and write the front as CSV."""

import argparse
import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from pyela._core import InputError
from pyela.cli import options, recommend
lazy from pyela._io.workers.errors import format_error
lazy from pyela._io.workers.interruption import exit_on_termination
lazy from pyela.evaluation.failures import EvaluationWarning
lazy from pyela.problems import Command, Problem
lazy from pyela.problems.command_function import CommandError
lazy from pyela.problems.space_file import is_space_file
lazy from pyela.selection import Solved, problem_reference, solve
lazy from pyela.selection.front_file import check_front_path, format_front


def add_arguments(parser: argparse.ArgumentParser) -> None:
    recommend.add_arguments(parser)
    parser.epilog = (
        "A program or a Python function gets one call at a time, unless --jobs is given."
    )
    add = parser.add_argument
    add(
        "--command",
        metavar="TEMPLATE",
        help="FILE is a space file: the program to run, as in './bench {level} {strategy}'",
    )
    add(
        "--log",
        type=Path,
        metavar="FILE",
        help="the CSV log to write and resume (default: space.log.csv for space.toml, and "
        "model.problem.log.csv for model.py:problem)",
    )
    add("--initial", type=Path, metavar="FILE", help="a table of earlier or first solutions")
    add("--timeout", type=float, metavar="SECONDS", help="the limit on one call of a black box")
    add("--max-seconds", type=float, metavar="SECONDS", help="start no evaluation after this")
    add(
        "--noisy",
        action=argparse.BooleanOptionalAction,
        help="whether two calls of one solution may differ (default: one repeated call decides)",
    )
    options.add_output_option(parser)


def run_command(arguments: argparse.Namespace) -> None:
    output_path = os.fsencode(arguments.out or "")
    is_printed_by_model = not output_path and _is_problem_reference(arguments)
    with _redirect_stdout_to_stderr() if is_printed_by_model else contextlib.nullcontext():
        problem, input_paths = _load_problem(arguments)
        options.reject_log_as_output(arguments)
        input_paths += [str(path) for path in (arguments.log, arguments.initial) if path]
        check_front_path(output_path, problem, input_paths)
        result = _solve_problem(problem, arguments)
    options.write_output(format_front(problem, result), arguments.out)


def _is_problem_reference(arguments: argparse.Namespace) -> bool:
    return problem_reference.is_problem_reference(arguments.files[0])


def _load_problem(arguments: argparse.Namespace) -> tuple[Problem, list[str]]:
    """Return the problem and the paths of its files, and fill in the options that depend on it."""
    source, has_command = arguments.files[0], arguments.command is not None
    if not (has_command or is_space_file(source) or _is_problem_reference(arguments)):
        return recommend.load_problem(arguments), options.get_instance_paths(arguments)
    if len(arguments.files) > 1:
        hint = "; put the whole --command in quotes" if has_command else ""
        raise InputError(f"expected one file, got {' '.join(arguments.files)}{hint}")
    if has_command and not is_space_file(source):
        raise InputError(f"--command needs a space file, such as space.toml; got {source}")
    if arguments.maximise or arguments.minimise or arguments.variables:
        raise InputError(f"{source} defines its own objectives and variables")
    if _is_problem_reference(arguments):
        problem = problem_reference.load_problem_reference(source)
        path = source.rpartition(":")[0]
        default_log = problem_reference.get_default_log_path(source)
    elif has_command:
        problem = Command(arguments.command, source)
        path, default_log = source, Path(f"{Path(source).stem}.log.csv")
    else:
        raise InputError(f"{source} needs the program to run, as in --command './bench {{level}}'")
    arguments.log = arguments.log or default_log
    return problem, [path]


def _solve_problem(problem: Problem, arguments: argparse.Namespace) -> Solved:
    """Call `solve`, and print its recommendation and notes on standard error."""
    if arguments.log:
        print(f"The log is {arguments.log}; the same command resumes it.", file=sys.stderr)
    try:
        with (
            warnings.catch_warnings(action="ignore", category=EvaluationWarning),
            exit_on_termination(),
        ):
            result = solve(
                problem,
                checkpoints=1,
                log=arguments.log,
                initial=arguments.initial,
                timeout=arguments.timeout,
                max_seconds=arguments.max_seconds,
                noisy=arguments.noisy,
                **recommend.get_selection_options(arguments),
            )
    except KeyboardInterrupt:
        if arguments.log:
            print(f"Interrupted. The finished evaluations are in {arguments.log}.", file=sys.stderr)
        raise
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(_describe_error(error, arguments)) from None
    if result.algorithm == result.recommendation.algorithm:
        print(result.recommendation, file=sys.stderr)
    options.print_notes(result.notes, "Note")
    if arguments.log and any("evaluations failed" in note for note in result.notes):
        print(f"{arguments.log} has the message of each failure.", file=sys.stderr)
    return result


def _describe_error(error: Exception, arguments: argparse.Namespace) -> str:
    """Return the message for an exception of `solve`, with the command or the line at fault."""
    if isinstance(error, CommandError):
        return f"every run of the program failed. The first: {error}\n{error.__notes__[0]}"
    if _is_problem_reference(arguments):
        return format_error(error) + problem_reference.format_location(error, arguments.files[0])
    return format_error(error)


@contextlib.contextmanager
def _redirect_stdout_to_stderr() -> Iterator[None]:
    """Keep what a user's code and its child processes print out of the CSV on standard output."""
    original_descriptor = os.dup(1)
    try:
        os.dup2(2, 1)
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(original_descriptor, 1)
        os.close(original_descriptor)
