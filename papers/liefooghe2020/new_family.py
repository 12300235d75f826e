"""The selection of Section VI on a family and a portfolio that the paper does not cover."""

from collections.abc import Iterator

import pandas as pd
from markdown_tables import format_frame

from liefooghe2020 import selection
from liefooghe2020.design import Datasets, get_first_dataset
from pyela.analysis import Dataset

PAPER_ALGORITHMS = ["nsga2", "ibea", "moead"]


def iter_portfolios(datasets: Datasets) -> Iterator[Dataset]:
    """Yield the study with the paper's algorithms only, and then with all."""
    data = get_first_dataset(datasets)
    yield data.with_algorithms(PAPER_ALGORITHMS)
    yield data


def generate_algorithm_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    for data in iter_portfolios(datasets):
        yield selection.format_constant_errors(data)
    means = pd.DataFrame({"mean": get_first_dataset(datasets).performance.means.mean()})
    yield format_frame("Hypervolume deviation", means)


def generate_error_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    for data in iter_portfolios(datasets):
        errors, ranks = selection.tabulate_errors(data)
        yield format_frame(f"Error rate among {', '.join(data.algorithms)}", errors)
        yield format_frame("Rank", ranks, decimals=0)


def generate_tree_tables(preset: str, datasets: Datasets) -> Iterator[str]:
    for data in iter_portfolios(datasets):
        yield selection.format_tree(selection.fit_tree(data))
