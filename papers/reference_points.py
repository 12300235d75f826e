"""Print Table V and Figure 13 of Liefooghe et al. (2020) for several reference points.

The paper does not state the hypervolume's reference point for the mQAP. This script scores the
fronts of a study of the preset `select-mqap` again; a summary has no fronts.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from liefooghe2020 import selection
from liefooghe2020.design import LOCAL_FEATURES, list_paper_sets
from markdown_tables import format_markdown_table

from pyela import InputError, Study
from pyela.analysis import Dataset
from pyela.indicators import hypervolume

# How far the reference point is beyond the worst costs, in ranges. pyela's default is 0.1.
MARGINS = 0, 0.1, 1, 3, 10
FRONT_KEYS = ["instance", "algorithm", "run"]


def compute_hypervolumes(fronts: pd.DataFrame, margins: Sequence[float]) -> pd.DataFrame:
    """Return a row per run and a column per margin, from one instance's minimised `fronts`."""
    costs = fronts.set_index(FRONT_KEYS).dropna(axis="columns")
    best, worst = costs.min().to_numpy(), costs.max().to_numpy()
    references = [worst + margin * (worst - best) for margin in margins]
    volumes = {
        key: [hypervolume(front.to_numpy(), point, maximise=False) for point in references]
        for key, front in costs.groupby(FRONT_KEYS, observed=True)
    }
    return pd.DataFrame(volumes.values(), pd.MultiIndex.from_tuples(volumes, names=FRONT_KEYS))


def rescore_study(study: Study, margins: Sequence[float]) -> list[Dataset]:
    """Return a dataset per margin, whose indicator is the hypervolume."""
    groups = study.fronts.groupby("instance", observed=True)
    volumes = pd.concat(compute_hypervolumes(fronts, margins) for _, fronts in groups)
    runs = study.runs[[*FRONT_KEYS, "checkpoint", "evaluations"]]
    return [
        Dataset(
            study.features,
            runs.join(column.rename("hypervolume"), on=FRONT_KEYS),
            study.instances,
            study.samplings,
            indicator="hypervolume",
        )
        for _, column in volumes.items()
    ]


def describe_selection(data: Dataset) -> dict[str, str]:
    """Return the error rates by average and by rank, and the root of the decision tree."""
    sets = list_paper_sets(data)
    sets = {name: sets[name] for name in (LOCAL_FEATURES, list(sets)[-1])}
    errors = np.vstack(
        [
            selection.compute_errors(data, sets)[list(selection.ERRORS)],
            selection.compute_constant_errors(data),
        ]
    )
    titles = [*sets, *(f"always {algorithm}" for algorithm in data.algorithms)]
    cells = {
        title: "{:.3f}, {:.3f}".format(*row) for title, row in zip(titles, errors, strict=True)
    }
    return cells | {"the tree's root": str(selection.fit_tree(data).root.feature)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, metavar="DIR")
    try:
        datasets = rescore_study(Study.open(parser.parse_args().study), MARGINS)
    except InputError as error:
        parser.error(str(error))
    rows = dict(zip(map(str, MARGINS), map(describe_selection, datasets), strict=True))
    print(format_markdown_table("Margin", rows))


if __name__ == "__main__":
    main()
