"""Print the tables of docs/papers.md and of its two detailed pages, with the published values.

The name of a study preset selects the tables, and its section in published.toml.
"""

import argparse
from pathlib import Path

import cosson2022
import liefooghe2020
from summary import read_datasets

from pyela import InputError, Study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*liefooghe2020.SECTIONS, cosson2022.PRESET])
    parser.add_argument("--study", type=Path, metavar="DIR", help="default: the stored summary")
    parser.add_argument("--only", nargs="+", metavar="SECTION", help="default: all of the preset")
    arguments = parser.parse_args()
    preset, directory = arguments.name, arguments.study
    is_sampling = preset == cosson2022.PRESET
    available = list(cosson2022.SECTIONS if is_sampling else liefooghe2020.SECTIONS[preset])
    sections = arguments.only or available
    if not set(sections) <= set(available):
        parser.error(f"--only must be among {available} for the preset {preset}, got {sections}")
    try:
        datasets = read_datasets(preset, Study.open(directory) if directory else None)
    except InputError as error:
        parser.error(str(error))
    if is_sampling:
        tables = cosson2022.generate_tables(next(iter(datasets.values())), sections)
    else:
        tables = liefooghe2020.generate_tables(preset, datasets, sections)
    for table in tables:
        print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
