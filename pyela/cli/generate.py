"""Generate a random instance and write its file."""

import argparse
import os
import sys

from pyela import _core
from pyela._validation.arguments import resolve_seed, resolve_thread_count, validate_integer
from pyela.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subparsers = parser.add_subparsers(required=True, metavar="FAMILY")
    for family, summary, parameters in _core.describe_families():
        subparser = subparsers.add_parser(family, help=summary, description=summary)
        # A required parameter has a default too, which only gives its type.
        for name, description, default, is_required in parameters:
            subparser.add_argument(
                "--" + name.replace("_", "-"),
                type=options.parse_integer if isinstance(default, int) else type(default),
                required=is_required,
                help=description if is_required else f"{description} (default {default})",
            )
        options.add_seed_and_jobs_options(subparser)
        options.add_output_option(subparser)
        subparser.set_defaults(family=family, parameter_names=[name for name, *_ in parameters])


def run_command(arguments: argparse.Namespace) -> None:
    parameters = [
        (name, validate_integer(name, value) if isinstance(value, int) else value)
        for name in arguments.parameter_names
        if (value := getattr(arguments, name)) is not None
    ]
    seed, thread_count = resolve_seed(arguments.seed), resolve_thread_count(arguments.jobs)
    output_path = os.fsencode(arguments.out or "")
    _core.validate_instance_output_paths(arguments.family, output_path)
    instance = _core.generate_instance(arguments.family, parameters, seed, thread_count)
    sys.stdout.write(instance.save_or_format(output_path))
