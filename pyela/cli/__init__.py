"""The `pyela` command: argument parsing, and the translation of exceptions to exit statuses.

Each subcommand is a module of the same name. Its docstring is the help text, and it defines
`add_arguments(parser)` and `run_command(arguments)`, which returns an exit status or None. All
subcommands are imported for their help texts, so they import the rest of pyela lazily.
"""

import argparse
import sys
from collections.abc import Sequence
from types import ModuleType

from pyela import __version__
from pyela._io.stdout import buffer_stdout
from pyela.cli import ask, export, features, generate, recommend, report, run, solve, study, tell

COMMANDS: list[ModuleType] = [
    generate,
    features,
    run,
    recommend,
    solve,
    ask,
    tell,
    study,
    report,
    export,
]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return its exit status: 2 for invalid input, 130 after Ctrl-C."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="pyela", description="Landscape analysis for multi-objective combinatorial problems."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        if name in argv:  # The options of other subcommands would import their modules.
            module.add_arguments(subparser)
        subparser.set_defaults(handler=module.run_command)
    try:
        with buffer_stdout():
            arguments = parser.parse_args(argv)
            status: int = arguments.handler(arguments) or 0
    except BrokenPipeError:
        return 141  # 128 + SIGPIPE: the reader has closed the pipe, as `head` does.
    except OSError as error:
        return _report_error(f"{error.filename}: {error.strerror}" if error.filename else error)
    except ValueError as error:
        return _report_error(error)
    except MemoryError:
        return _report_error("out of memory")
    except KeyboardInterrupt:
        return 130
    return status


def _report_error(message: object) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 2
