"""What the network features add to the held-out prediction, on a slice of the preset `small`.

Prints the table of docs/networks.md. The study in DIRECTORY is resumed if it exists.
"""

import argparse
import tomllib

import numpy as np
import pandas as pd
from scipy import stats

import pyela
from pyela import analysis
from pyela.study.specification.parser import PRESETS

FOLD_COUNT = 10


def run_slice(directory: str, replicates: int, n_jobs: int | None) -> pyela.Study:
    """Run `replicates` instances of each of the preset's 2,016 combinations."""
    specification = tomllib.loads(PRESETS["small"].read_text(encoding="utf-8"))
    specification["instances"]["replicates"] = replicates
    specification["features"][0]["measures"] = ["global", "network"]
    return pyela.Study.run(specification, directory, n_jobs=n_jobs, progress=False)


def compare_feature_sets(data: analysis.Dataset, validation: analysis.Validation) -> pd.DataFrame:
    """Return the mean R² over folds without and with the network features, and its change.

    The 95 % interval is a paired t interval. Training sets overlap, so the variance of the mean is
    multiplied by 1 + folds · (test size / training size), Nadeau and Bengio's correction.
    """
    network = set(pyela.catalogue().query("family == 'network'")["name"])
    titles = ["global features", "all features"]
    sets = {title: analysis.standard_sets(data)[title] for title in titles}
    for title in titles:
        sets[f"{title} without"] = [name for name in sets[title] if name not in network]
    model = None if validation.trees else analysis.KernelRegressor()
    scores = analysis.predict_performance(data, sets, model=model, validation=validation).scores
    rows = []
    for algorithm, group in scores.groupby("algorithm"):
        r2 = group.pivot_table(index="split", columns="set", values="r2")
        for title in titles:
            changes = r2[title] - r2[f"{title} without"]
            error = changes.std() * np.sqrt(1 / FOLD_COUNT + 1 / (FOLD_COUNT - 1))
            low, high = stats.t.interval(0.95, FOLD_COUNT - 1, changes.mean(), error)
            means = r2[f"{title} without"].mean(), r2[title].mean(), changes.mean()
            rows.append((algorithm, title, *means, low, high))
    return pd.DataFrame(
        rows, columns=["algorithm", "set", "without", "with", "change", "low", "high"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory")
    parser.add_argument("--replicates", type=int, default=1)
    parser.add_argument("--trees", type=int, help="use a forest instead of kernel regression")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    data = analysis.Dataset.of(run_slice(arguments.directory, arguments.replicates, arguments.jobs))
    validation = analysis.Validation(folds=FOLD_COUNT, trees=arguments.trees, n_jobs=arguments.jobs)
    print(f"{len(data)} instances")
    print(compare_feature_sets(data, validation).round(4).to_string(index=False))


if __name__ == "__main__":
    main()
