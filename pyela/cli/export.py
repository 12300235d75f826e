"""Write a study's tables as CSV files."""

import argparse
from pathlib import Path

lazy from pyela.study import Study
lazy from pyela.study.storage.csv_export import export_tables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="DIR", help="the study's directory")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="output directory (default: DIR/csv)"
    )


def run_command(arguments: argparse.Namespace) -> None:
    output_directory = arguments.out or arguments.study / "csv"
    omissions = export_tables(Study.open(arguments.study), output_directory)
    print(f"wrote the tables to {output_directory}", *omissions, sep="\n")
