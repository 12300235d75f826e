"""Run or resume a study: features and algorithm runs on many instances."""

import argparse
import sys
from pathlib import Path
lazy import logging
lazy import tomllib

from pyela._core import InputError
from pyela.cli.options import add_jobs_option, parse_integer
lazy from pyela.study.execution.cost_estimate import estimate_cost
lazy from pyela.study.execution.runner import run_study
lazy from pyela.study.specification.parser import read_specification

# By option name, the specification key that it overrides and its help text.
_OVERRIDE_OPTIONS = frozendict(
    seed=("seed", "the study's seed"),
    count=("instances.count", "points of a Latin hypercube"),
    replicates=("instances.replicates", "instances per combination of parameters"),
    repeats=("runs.repeats", "runs per instance and algorithm"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "specification",
        metavar="FILE.toml|PRESET",
        help="the presets are quick, small, large, select-rmnk, select-mqap, select-mubqp and "
        "sampling",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="the study directory")
    parser.add_argument(
        "--dry-run", action="store_true", help="only estimate the evaluations, time and disk space"
    )
    add_jobs_option(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="fail an instance that takes longer"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_argument(
        "--accept-new-code",
        action="store_true",
        help="add to results that another version of pyela, or of your functions, computed",
    )
    overrides = parser.add_argument_group("changes to the specification")
    for name, (_, help_text) in _OVERRIDE_OPTIONS.items():
        overrides.add_argument(f"--{name}", type=parse_integer, metavar="N", help=help_text)
    overrides.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="any other key, with a TOML value: --set 'instances.n=[10, 11]'",
    )


def run_command(arguments: argparse.Namespace) -> int:
    """Return the exit status, which is 1 if an instance failed."""
    if arguments.out is None and not arguments.dry_run:
        raise InputError("give the study directory with --out DIR")
    # Reading the specification imports the user's code, which may change the working directory.
    study_directory = arguments.out and arguments.out.absolute()
    specification = read_specification(arguments.specification, _parse_overrides(arguments))
    if arguments.dry_run:
        print(estimate_cost(specification, study_directory, arguments.jobs))
        return 0
    if arguments.scheduler:
        # Dask logs a traceback for a lost connection, which the command reports in one line.
        logging.disable(logging.ERROR)
    try:
        summary = run_study(
            specification,
            study_directory,
            arguments.jobs,
            arguments.scheduler,
            progress=not arguments.quiet,
            accept_new_code=arguments.accept_new_code,
            timeout=arguments.timeout,
        )
    except KeyboardInterrupt, SystemExit:
        print("stopped; the same command resumes the study", file=sys.stderr)
        raise
    counts = f"{summary.instance_count:,} instances, {summary.computed_count:,} computed now"
    if specification.invalid_count:
        counts += f"; {specification.invalid_count:,} with invalid parameters excluded"
    print(f"{arguments.out}: {counts}")
    if summary.failures:
        print(f"error: {summary.format_failure_message()}", file=sys.stderr)
    return 1 if summary.failures else 0


def _parse_overrides(arguments: argparse.Namespace) -> dict[str, object]:
    """Return the values that the options give to dotted keys of the specification."""
    overrides: dict[str, object] = {
        key: value
        for name, (key, _) in _OVERRIDE_OPTIONS.items()
        if (value := getattr(arguments, name)) is not None
    }
    for assignment in arguments.set:
        key, separator, text = assignment.partition("=")
        if not separator:
            raise InputError(f"--set takes KEY=VALUE, got {assignment!r}")
        try:
            overrides[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except ValueError, RecursionError:
            overrides[key.strip()] = text  # A string whose quotes the shell has removed.
    return overrides
