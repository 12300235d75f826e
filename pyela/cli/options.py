"""Options and argument types that several subcommands share."""

import argparse
import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from pyela import _core
from pyela._core import InputError
from pyela._io.control_characters import replace_control_characters
from pyela._io.csv_files import has_table_suffix, is_plain_text_path
from pyela._validation.arguments import validate_integer
lazy from pyela.problems import Problem, Table, load


def parse_integer(text: str) -> int:
    """Parse a non-negative decimal integer: 010 is ten, and 1e4 is ten thousand."""
    try:
        if text.isdigit():
            return int(text)
        return validate_integer("value", float(text), maximum=2**53)
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be a non-negative integer, got {text!r}") from None


def _parse_job_count(text: str) -> int:
    count = -parse_integer(text[1:]) if text.startswith("-") else parse_integer(text)
    if count == 0:
        raise argparse.ArgumentTypeError("must not be 0; -1 means all cores")
    return count


def add_seed_and_jobs_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=parse_integer, default=0, metavar="N", help="random seed (default 0)"
    )
    add_jobs_option(parser)


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=_parse_job_count,
        metavar="N",
        help="number of cores; -1 is all, -2 all but one (default: all, but one call at a time "
        "of a program or a Python function)",
    )


def parse_output_path(text: str) -> Path:
    """Parse the path of an output, which is plain text and must not be named as anything else."""
    if not is_plain_text_path(text):
        raise argparse.ArgumentTypeError(
            f"{text}: the output is saved as plain text; remove the suffix {Path(text).suffix}, "
            "and compress or convert the file afterwards"
        )
    return Path(text)


def add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=parse_output_path,
        metavar="FILE",
        help="output file (default: standard output)",
    )


def reject_log_as_output(arguments: argparse.Namespace) -> None:
    """Raise if `--out` and `--log` are the same file."""
    if arguments.out and arguments.log and arguments.out.resolve() == arguments.log.resolve():
        raise InputError(f"--out and --log are both {arguments.out}")


def write_output(content: bytes, path: Path | None) -> None:
    """Write `content` to `path`, or to standard output if that is None."""
    if path is None:
        sys.stdout.buffer.write(content)
    else:
        _core.write_file(os.fsencode(path), content)


def parse_names(text: str) -> list[str]:
    """Split `text` at commas, and drop surrounding spaces and empty names."""
    return [name.strip() for name in text.split(",") if name.strip()]


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that name the columns of a table of solutions; `load_problem` reads them."""
    for option, description in (
        ("--maximise", "for a table: its columns to maximise (default: names ending in +)"),
        ("--minimise", "its columns to minimise (default: names ending in -)"),
        ("--variables", "its variables (default: the other columns)"),
    ):
        parser.add_argument(
            option,
            type=parse_names,
            action="extend",
            default=[],
            metavar="NAMES",
            help=f"{description}, comma-separated",
        )


def load_problem(paths: Sequence[str], arguments: argparse.Namespace) -> Problem:
    """Load `paths` as a table of solutions or as an instance.

    Unless the table options name a column, both are tried, and the file's suffix selects the error.
    """

    def open_table() -> Table:
        return Table(
            paths[0],
            maximise=arguments.maximise,
            minimise=arguments.minimise,
            variables=arguments.variables or None,
        )

    if arguments.maximise or arguments.minimise or arguments.variables:
        if len(paths) > 1:
            raise InputError(f"{','.join(paths)}: a table is one file, got {len(paths)}")
        return open_table()
    path = Path(paths[0])
    if len(paths) > 1 or not path.is_file():  # A pipe can be read only once.
        return load(paths)
    loaders: list[Callable[[], Problem]] = [partial(load, paths), open_table]
    if has_table_suffix(path):
        loaders.reverse()
    try:
        return loaders[0]()
    except InputError:
        with contextlib.suppress(InputError):
            return loaders[1]()
        raise


def print_notes(notes: Iterable[str], prefix: str = "note") -> None:
    """Print `notes`, which may quote a table's cells, on standard error."""
    for note in notes:
        print(replace_control_characters(f"{prefix}: {note}"), file=sys.stderr)


def add_instance_argument(parser: argparse.ArgumentParser) -> None:
    """Add the positional files of a single instance; `get_instance_paths` reads them."""
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="the instance (TSP: a file per objective)"
    )


def reject_problem_references(paths: Iterable[str]) -> None:
    """Raise if one of `paths` has the form model.py:problem."""
    for path in paths:
        if ".py:" in path and not Path(path).is_file():
            raise InputError(f"{path}: only `pyela solve` takes a problem from a Python file")


def get_instance_paths(arguments: argparse.Namespace) -> list[str]:
    """Return the paths of the instance's files, which spaces or commas may separate."""
    reject_problem_references(arguments.files)
    return _core.flatten_instance_paths([os.fsencode(path) for path in arguments.files])
