"""Read the dataset of a report from directories: an ASlib scenario, tables, or studies."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from pyela._core import InputError
from pyela._io.compressed_files import strip_compression_suffix
from pyela._io.csv_files import has_table_suffix
from pyela.analysis.data.aslib import read_aslib
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.studies.source import name_studies
from pyela.study import Study
from pyela.study.storage.manifest import MANIFEST_NAME
from pyela.study.storage.records import RUNS_NOTE_SUBJECT

# The stems of the table files, in the order of the arguments of `Dataset.read_csv`.
_TABLE_NAMES = ("features", "runs", "instances", "samplings")
_MAX_RUN_NOTES = 3


def read_dataset(
    directory: Path,
    *other_directories: Path,
    indicator: str | None,
    maximise: bool | None,
    parameters: list[str] | None,
    penalty: float | None,
    groups: str | None,
) -> tuple[Dataset, bool]:
    """Return the dataset in `directory`, and whether the directory is a study.

    The keyword arguments are those of `Dataset.read_csv`. A study and a scenario define `maximise`
    and `parameters` themselves, and a scenario also `indicator`, so setting those is an error.
    With `other_directories`, all must be studies, which are combined.
    """
    directories = directory, *other_directories
    for path in directories if other_directories else ():
        if not (path / MANIFEST_NAME).exists():
            raise InputError(f"{path} is not a study; only studies can be combined in one report")
    is_aslib = (directory / "algorithm_runs.arff").exists()
    has_tables = not is_aslib and not (directory / MANIFEST_NAME).exists()
    tables = [_find_table(directory, name) for name in _TABLE_NAMES if has_tables]
    if any(tables):
        dataset = Dataset.read_csv(
            *tables,
            indicator=indicator,
            maximise=maximise,
            parameters=parameters,
            penalty=penalty,
            groups=groups,
        )
        return dataset, False
    if maximise is not None or parameters or (is_aslib and indicator):
        raise InputError(f"{directory} describes its own columns; those options are for CSV tables")
    if is_aslib:
        return read_aslib(directory, penalty=penalty, groups=groups), False
    return _read_studies(list(map(Study.open, directories)), indicator, penalty, groups), True


def _read_studies(
    studies: Sequence[Study], indicator: str | None, penalty: float | None, groups: str | None
) -> Dataset:
    """Return the studies' dataset, with notes on their failures and most frequent run notes."""
    notes = pd.concat(study.notes for study in studies).drop_duplicates()
    is_about_runs = notes["about"] == RUNS_NOTE_SUBJECT
    run_notes = notes["note"][is_about_runs].value_counts().index[:_MAX_RUN_NOTES]
    try:
        dataset = Dataset.of(studies, indicator=indicator, penalty=penalty, groups=groups)
    except ValueError as error:
        raise InputError("; the study notes: ".join([str(error), *run_notes[:1]])) from None
    dataset.notes += [f"In the runs of some instances: {note}" for note in run_notes]
    dataset.notes[:0] = [
        f"{name}: {note}" if len(studies) > 1 else note
        for study, name in zip(studies, name_studies(studies), strict=True)
        for note in _describe_missing_results(study)
    ]
    return dataset


def _describe_missing_results(study: Study) -> Iterator[str]:
    if failure_count := len(study.failures):
        first_error = study.failures["error"].iloc[0]
        yield f"Failed instances: {failure_count:,}, the first with: {first_error}"
    elif not study.finished:
        yield "The study is unfinished; the report covers its stored results."


def _find_table(directory: Path, name: str) -> Path | None:
    """Return the file of the table `name` in any format, such as "runs.csv" or "Runs.xlsx"."""
    paths = sorted(
        path
        for path in directory.glob(f"{name}.*", case_sensitive=False)
        if strip_compression_suffix(path).stem.lower() == name
        and has_table_suffix(path)
        and path.is_file()
        and _has_data_rows(path)
    )
    if len(paths) > 1:
        raise InputError(
            f"{directory} has both {paths[0].name} and {paths[1].name}; remove one, or name the "
            "files with --features, --runs and --instances"
        )
    return paths[0] if paths else None


def _has_data_rows(path: Path) -> bool:
    """Return False for a CSV file with only a header, which is the export of an empty table."""
    if path.suffix.lower() != ".csv":
        return True
    with path.open("rb") as file:
        return len(file.read(2**20).splitlines()) > 1
