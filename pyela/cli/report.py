"""Analyse a log, a table, an instance, studies or an ASlib scenario, as an HTML page."""

import argparse
import functools
import sys
from pathlib import Path

from pyela._core import InputError
from pyela._io.compressed_files import strip_compression_suffix
from pyela._io.csv_files import has_table_suffix
from pyela._validation.arguments import resolve_seed, resolve_thread_count
from pyela.cli import options
lazy from pyela.analysis.data.dataset import Dataset
lazy from pyela.analysis.models.cross_validation import Validation
lazy from pyela.analysis.models.family_splits import EACH_FAMILY
lazy from pyela.analysis.models.forests import DEFAULT_CANDIDATES
lazy from pyela.landscape.sample.rows import Sample
lazy from pyela.landscape.sample.sources import read_sample
lazy from pyela.problems import Table
lazy from pyela.problems.loading import group_instance_paths
lazy from pyela.report import write_portrait, write_report
lazy from pyela.report.rows.report import write_sample_page
lazy from pyela.report.study.data_sources import read_dataset
lazy from pyela.report.study.report import DEFAULT_SAMPLE_SIZE, PAPER_TREE_COUNT

# The options that are keyword arguments of `Dataset.read_csv` and `read_dataset`.
_DATASET_OPTIONS = ("parameters", "indicator", "penalty", "groups")
_ANALYSIS_OPTIONS = (
    "only",
    "paper",
    "trees",
    "forest",
    "folds",
    "holdouts",
    "test_families",
    "sample",
)
# Without --only, the first of these sections that the report has is also printed.
_PRINTED_SECTIONS = ("prediction", "algorithms", "sampling", "association")
_PAPER_HOLDOUT_COUNT = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        type=Path,
        metavar="DIR|FILE",
        help="a log or a table of solutions, an instance, one or several studies, an ASlib "
        "scenario, or a directory with features.csv or runs.csv",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="output directory (default: DIR/report for one study, otherwise ./NAME-report)",
    )
    parser.add_argument(
        "--budget",
        type=options.parse_integer,
        metavar="N",
        help="for an instance: the most solutions to evaluate, at least 100 (default: no limit)",
    )
    options.add_seed_and_jobs_options(parser)

    solutions = parser.add_argument_group("logs and tables of solutions")
    for option, sign, better in (("maximise", "+", "larger"), ("minimise", "-", "smaller")):
        solutions.add_argument(
            f"--{option}",
            nargs="?",
            action="append",
            const="",
            default=[],
            metavar="NAMES",
            help=f"the columns to {option}, comma-separated (default: names ending in {sign}); "
            f"for tables of runs, without NAMES: {better} is better",
        )
    solutions.add_argument(
        "--variables",
        type=options.parse_names,
        action="extend",
        default=[],
        metavar="NAMES",
        help="the variables, comma-separated (default: the other columns)",
    )

    tables = parser.add_argument_group("tables of features and runs")
    tables.add_argument("--features", type=Path, metavar="CSV", help="a row per instance")
    tables.add_argument(
        "--runs", type=Path, metavar="CSV", help="a row per run, or a column per algorithm"
    )
    tables.add_argument("--instances", type=Path, metavar="CSV", help="sizes and parameters")
    tables.add_argument(
        "--parameters",
        type=options.parse_names,
        metavar="A,B",
        help="features that are generator parameters (default rho,k)",
    )
    tables.add_argument("--indicator", metavar="NAME", help="the column of the runs to analyse")

    analyses = parser.add_argument_group("analyses")
    analyses.add_argument(
        "--only", type=options.parse_names, metavar="A,B", help="sections, such as prediction,merit"
    )
    analyses.add_argument(
        "--penalty",
        type=float,
        metavar="VALUE",
        help="the result of a failed run (default: worse than every result on its instance)",
    )
    analyses.add_argument(
        "--groups",
        metavar="COLUMN",
        help="keep instances with equal values on one side of each split (default: copies)",
    )
    analyses.add_argument(
        "--paper",
        action="store_true",
        default=None,
        help="the papers' settings: their features, 500 trees, 50 splits, all instances",
    )
    analyses.add_argument(
        "--trees",
        type=options.parse_integer,
        metavar="N",
        help="use forests of this size, not the default blend",
    )
    analyses.add_argument("--forest", choices=["extra", "random"], help="use forests of this kind")
    splits = analyses.add_mutually_exclusive_group()
    splits.add_argument(
        "--folds", type=options.parse_integer, metavar="K", help="k-fold cross-validation"
    )
    splits.add_argument(
        "--holdouts", type=options.parse_integer, metavar="N", help="random 90/10 splits"
    )
    splits.add_argument(
        "--test-families",
        type=options.parse_names,
        metavar="A,B|each",
        help="test on these problem families and train on the others; each: hold out each in turn",
    )
    analyses.add_argument(
        "--sample",
        type=_parse_sample_size,
        metavar="N|all",
        help="number of instances that models use (default 3000)",
    )


def run_command(arguments: argparse.Namespace) -> None:
    table_path = arguments.runs or arguments.features
    if not (arguments.sources or table_path):
        _recover_directory(arguments)
    if bool(arguments.sources) == bool(table_path or arguments.instances):
        raise InputError("give either a directory or a file, or else --features and --runs")
    sources = _validate_sources(arguments.sources)
    name = _derive_report_name(sources or [table_path or Path()])
    default_output = Path(f"{name}-report")
    if sources and not sources[0].is_dir():
        page_path = _report_files(sources, arguments.out or default_output, arguments)
    else:
        page_path = _report_dataset(sources, name, default_output, arguments)
    print(f"Report: {page_path}")


def _recover_directory(arguments: argparse.Namespace) -> None:
    """In `pyela report --maximise DIR`, the option has no value, and DIR is the source."""
    for values in (arguments.maximise, arguments.minimise):
        if values and values[-1] and Path(values[-1]).is_dir():
            arguments.sources, values[-1] = [Path(values[-1])], ""


def _validate_sources(sources: list[Path]) -> list[Path]:
    """Split comma-separated paths, and check that they are all files or all directories."""
    options.reject_problem_references(map(str, sources))
    paths = [
        Path(path) for group in group_instance_paths(list(map(str, sources))) for path in group
    ]
    for path in paths:
        path.stat()  # Raises if the path does not exist.
        if path.is_dir() != paths[0].is_dir():
            raise InputError(f"{path}: give either files or directories, not both")
    return paths


def _derive_report_name(paths: list[Path]) -> str:
    """Join up to five file names without their extensions."""
    paths = [path.resolve() if len(paths) == 1 or path.is_dir() else path for path in paths[:5]]
    return "-".join(path.name if path.is_dir() else _strip_extensions(path) for path in paths)


def _strip_extensions(path: Path) -> str:
    """Return "a" for "a.tsp.gz". The 2 of knapsack.100.2 is not an extension."""
    name = strip_compression_suffix(path)
    return name.stem if name.suffix[1:].isalpha() else name.name


def _report_files(paths: list[Path], output_directory: Path, arguments: argparse.Namespace) -> Path:
    """Report on an instance, or on a table or a log. A complete table is also an instance."""
    for name in _DATASET_OPTIONS + _ANALYSIS_OPTIONS:
        if getattr(arguments, name) is not None:
            raise InputError(
                f"--{name.replace('_', '-')} is for studies and tables that are given with "
                "--features or --runs; a report on a file takes only --out, --budget, --seed, "
                "--jobs and columns' names"
            )
    columns = argparse.Namespace(variables=arguments.variables)
    for name in ("maximise", "minimise"):
        if "" in (values := getattr(arguments, name)):
            raise InputError(
                f"--{name} is for studies and tables of runs, unless it names a table's columns, "
                f"as in --{name} size,time"
            )
        setattr(columns, name, options.parse_names(",".join(values)))
    title = ", ".join(path.name for path in paths)
    load_problem = functools.cache(lambda: options.load_problem(list(map(str, paths)), columns))
    if len(paths) == 1 and (
        any(vars(columns).values())
        or has_table_suffix(paths[0])
        or isinstance(load_problem(), Table)
    ):
        sample = _read_table_sample(paths[0], columns)
        # A pipe cannot be read again.
        if not (
            sample.kind == "table" and 1 < len(sample) == sample.space_size and paths[0].is_file()
        ):
            if arguments.budget is not None:
                raise InputError(
                    "--budget is for an instance or a complete table; this report evaluates nothing"
                )
            return write_sample_page(sample, output_directory, title)
    return write_portrait(
        load_problem(),
        output_directory,
        budget=arguments.budget,
        title=title,
        rng=arguments.seed,
        n_jobs=arguments.jobs,
    )


def _read_table_sample(path: Path, columns: argparse.Namespace) -> Sample:
    """Read the table of solutions at `path`, and print its notes."""
    try:
        sample = read_sample(path, columns.maximise, columns.minimise, columns.variables or None)
    except InputError as error:
        if any(vars(columns).values()):
            raise
        raise InputError(f"{error} (give a table of instances with --features or --runs)") from None
    options.print_notes(sample.notes)
    return sample


def _report_dataset(
    directories: list[Path], name: str, default_output: Path, arguments: argparse.Namespace
) -> Path:
    if arguments.budget is not None:
        raise InputError(
            "--budget is for an instance; a report on studies or tables evaluates nothing"
        )
    if any([*arguments.maximise, *arguments.minimise, *arguments.variables]):
        raise InputError(
            "--variables, and names after --maximise or --minimise, are for a table of solutions; "
            "select a column of runs with --indicator"
        )
    if arguments.maximise and arguments.minimise:
        raise InputError("give either --maximise or --minimise")
    validation = _build_validation(arguments)
    dataset_options = {option: getattr(arguments, option) for option in _DATASET_OPTIONS}
    has_direction = arguments.maximise or arguments.minimise
    dataset_options["maximise"] = bool(arguments.maximise) if has_direction else None
    if directories:
        dataset, is_study = read_dataset(*directories, **dataset_options)
        if is_study and len(directories) == 1:
            default_output = directories[0] / "report"
    else:
        paths = arguments.features, arguments.runs, arguments.instances
        dataset = Dataset.read_csv(*paths, **dataset_options)
    options.print_notes(dataset.notes)
    default_sample_size = sys.maxsize if arguments.paper else DEFAULT_SAMPLE_SIZE
    report = write_report(
        dataset,
        arguments.out or default_output,
        title=f"Landscape analysis of {name}",
        sections=arguments.only,
        sample=default_sample_size if arguments.sample is None else arguments.sample,
        paper=bool(arguments.paper),
        validation=validation,
    )
    default_printed = [section for section in _PRINTED_SECTIONS if section in report.results][:1]
    for section in report.results if arguments.only else default_printed:
        print(report.results[section], end="\n\n")
    if arguments.only:
        omitted = report.omitted.items()
        options.print_notes(f"no section {section!r}: {reason}" for section, reason in omitted)
    return report.path


def _build_validation(arguments: argparse.Namespace) -> Validation:
    """Return the model settings; --paper changes the defaults of the other options."""
    families = arguments.test_families
    split_options = arguments.folds, arguments.holdouts, families
    use_paper_splits = arguments.paper and all(option is None for option in split_options)
    return Validation(
        folds=arguments.folds,
        holdouts=_PAPER_HOLDOUT_COUNT if use_paper_splits else arguments.holdouts,
        test_families=EACH_FAMILY if families == [EACH_FAMILY] else families,
        trees=PAPER_TREE_COUNT if arguments.paper and arguments.trees is None else arguments.trees,
        forest=arguments.forest,
        candidates=None if arguments.paper else DEFAULT_CANDIDATES,
        rng=resolve_seed(arguments.seed),
        n_jobs=resolve_thread_count(arguments.jobs),
        progress=True,
    )


def _parse_sample_size(text: str) -> int:
    return sys.maxsize if text == "all" else options.parse_integer(text)
