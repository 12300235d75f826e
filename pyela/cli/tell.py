"""Record a table of results in the log from which `pyela ask` proposes solutions."""

import argparse
import sys
from pathlib import Path

from pyela.cli import ask
lazy from pyela.selection.optimiser import EMPTY_ROW_CHOICES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    ask.add_common_arguments(parser)
    add = parser.add_argument
    add("results", type=Path, metavar="RESULTS", help="a table of variables and objectives")
    add(
        "--empty",
        choices=EMPTY_ROW_CHOICES,
        default="pending",
        help="what becomes of a row without any output (default: it stays pending)",
    )
    add(
        "--allow-duplicates",
        action="store_true",
        help="record a result even if the log has the same solution with the same values",
    )


def run_command(arguments: argparse.Namespace) -> None:
    is_new_log = not arguments.log.exists()
    summary = ask.open_optimiser(arguments).tell_results(
        arguments.results, empty=arguments.empty, allow_duplicates=arguments.allow_duplicates
    )
    counts = {
        "  of which failed": summary.failure_count,
        "  of which repeat a solution, whose results are averaged": summary.repeat_count,
        "Skipped, since the log has them already": summary.duplicate_count,
        "Not filled in" + " and released" * (arguments.empty == "released"): summary.empty_count,
    }
    lines = [
        f"Results recorded in {'the new log ' * is_new_log}{arguments.log}: "
        f"{summary.recorded_count:,}",
        *(f"{label}: {count:,}" for label, count in counts.items() if count > 0),
        f"Pending solutions: {summary.pending_count:,}",
    ]
    print(*lines, sep="\n", file=sys.stderr)
