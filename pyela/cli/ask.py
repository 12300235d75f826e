"""Propose solutions to evaluate, as a CSV file to fill in and pass to `pyela tell`."""

import argparse
import os
import sys
from pathlib import Path

from pyela import _core
from pyela._core import InputError
from pyela.cli import options
lazy from pyela.problems.space_file import read_space_file
lazy from pyela.selection.csv_optimiser import CsvOptimiser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser)
    add = parser.add_argument
    add("--count", type=options.parse_integer, metavar="N", help="number of solutions (default 1)")
    add("--seed", type=options.parse_integer, default=0, metavar="N", help="seed (default 0)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--pending", action="store_true", help="list the pending solutions, and propose none")
    add("--release", action="store_true", help="release all pending solutions first")
    options.add_output_option(parser)


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `open_optimiser` reads."""
    parser.add_argument("space", type=Path, metavar="SPACE", help="the space file, in TOML")
    parser.add_argument(
        "--log", type=Path, required=True, metavar="FILE", help="the CSV log that holds all state"
    )


def open_optimiser(arguments: argparse.Namespace, seed: int = 0) -> CsvOptimiser:
    """Return the optimiser of the space file and the log."""
    space_file = read_space_file(arguments.space)
    return CsvOptimiser(
        space_file.space,
        minimise=space_file.minimise,
        maximise=space_file.maximise,
        output_limits=space_file.output_limits,
        log=arguments.log,
        rng=seed,
    )


def run_command(arguments: argparse.Namespace) -> None:
    if arguments.pending and arguments.count is not None:
        raise InputError("--pending lists all pending solutions, so it takes no --count")
    optimiser = open_optimiser(arguments, arguments.seed)
    if arguments.out:
        _validate_output_path(optimiser, arguments)
    if arguments.release:
        print(f"Released solutions: {optimiser.release_solutions():,}", file=sys.stderr)
    if arguments.pending:
        content = optimiser.format_pending_csv()
    else:
        count = int(not arguments.release) if arguments.count is None else arguments.count
        content, row_count = optimiser.ask_csv(count)
        if row_count < count:
            print(
                f"Note: {row_count:,} of {count:,} solutions; all others have a result or are "
                "pending",
                file=sys.stderr,
            )
    options.write_output(content, arguments.out)


def _validate_output_path(optimiser: CsvOptimiser, arguments: argparse.Namespace) -> None:
    """Raise unless `--out` is new, or an earlier output whose results are all in the log."""
    path: Path = arguments.out
    options.reject_log_as_output(arguments)

    def is_earlier_output(_: bytes) -> bool:
        try:
            has_untold_results = optimiser.has_untold_results(path)
        except InputError:
            return False
        if has_untold_results:
            raise InputError(
                f"{path} has results that are not in the log; pass it to `pyela tell` first, or "
                "choose another --out"
            )
        return True

    input_paths = [os.fsencode(each) for each in (arguments.space, arguments.log)]
    _core.validate_output_paths(input_paths, [os.fsencode(path)], is_earlier_output)
