"""Write a compact, lossy copy of a study to summaries/NAME, for `compare.py`.

A summary is four Parquet tables, with a sample of the instances, rounded values and, for runs with
several checkpoints, only the mean curves. A study without runs, from `compute_features.py`, keeps
the summary's runs.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyela import InputError, Study, catalogue
from pyela.analysis import Dataset

SUMMARY_DIRECTORY = Path(__file__).with_name("summaries")
TABLE_NAMES = "features", "runs", "instances", "samplings"
RUN_KEYS = ["instance", "algorithm", "run", "checkpoint", "evaluations"]
EPSILONS = frozendict(epsilon="multiplicative", epsilon_additive="additive")
MAX_INSTANCES = 3000
# With more samplings than this, the papers' features are quantised to QUANTILE_COUNT values.
MAX_UNQUANTISED_SAMPLINGS = 3
QUANTILE_COUNT = 16
# Figures 1 and 2 of Cosson et al. (2022) show deviations of these that quantising would hide.
PLOTTED_FEATURES = "nhv_sd", "inc_avg", "in_avg_p2", "spd_avg_avg"


def read_summary(name: str) -> Dataset:
    """Return the dataset of the summary's first indicator."""
    return next(iter(read_datasets(name).values()))


def read_datasets(name: str, study: Study | None = None) -> dict[str, Dataset]:
    """Return a dataset per indicator, from `study` or else from the summary `name`.

    If `study` has no runs, they are those of the summary.
    """
    if study is None:
        features, runs, instances, samplings = (
            pd.read_parquet(SUMMARY_DIRECTORY / name / f"{table}.parquet") for table in TABLE_NAMES
        )
    elif "runs" in study.specification:
        return {each: Dataset.of(study, indicator=each) for each in list_indicators(study)}
    else:
        features, instances, samplings = study.features, study.instances, study.samplings
        runs = read_summary_runs(name, instances["instance"])
    return {
        each: Dataset(features, runs, instances, samplings, indicator=each)
        for each in runs.columns.drop(RUN_KEYS, errors="ignore")
    }


def list_indicators(study: Study) -> list[str]:
    """Return the indicators that a summary keeps: the study's first, and both epsilons."""
    first, *others = study.specification["runs"]["indicator"]
    return [first, *(name for name in others if name in EPSILONS)]


def read_summary_runs(name: str, instance_ids: pd.Series) -> pd.DataFrame:
    """Return the runs of the summary `name`, whose instances must all be in `instance_ids`."""
    runs = pd.read_parquet(SUMMARY_DIRECTORY / name / "runs.parquet")
    if not runs["instance"].isin(instance_ids).all():
        raise InputError(f"the study has no runs, and lacks instances of the summary {name}")
    return runs


def summarise_runs(study: Study, instance_ids: pd.Series) -> pd.DataFrame:
    indicators = list_indicators(study)
    runs = study.runs[study.runs["instance"].isin(instance_ids)].astype({"instance": str})
    runs = runs[RUN_KEYS + indicators]
    if runs["checkpoint"].max() > 1:
        keys = [key for key in RUN_KEYS if key != "run"]
        runs = runs.groupby(keys, observed=True)[indicators].mean().reset_index()
    runs[indicators] = runs[indicators].apply(round_mantissa, bits=16)
    return runs


def write_summary(study: Study, name: str) -> None:
    instances = study.instances.drop(columns=["seed", "file"], errors="ignore")
    instances = instances.sample(min(len(instances), MAX_INSTANCES), random_state=0)
    instances = instances.sort_values("instance")
    ids = instances["instance"]
    features = study.features[study.features["instance"].isin(ids)].astype({"instance": str})
    has_runs = "runs" in study.specification
    runs = summarise_runs(study, ids) if has_runs else read_summary_runs(name, ids)

    # The source, a paper or pyela, of each feature column.
    sources = catalogue().set_index("name")["source"].reindex(features.columns).dropna()
    features = features.sort_values(["sampling", "instance"])
    features[sources.index] = features[sources.index].apply(round_mantissa, bits=11)
    quantised = (
        [
            column
            for column in sources.index[sources != "pyela"]
            if column.rpartition("_")[0] not in PLOTTED_FEATURES
        ]
        if len(study.samplings) > MAX_UNQUANTISED_SAMPLINGS
        else []
    )
    for column in quantised:
        features[column] = features.groupby("sampling")[column].transform(quantise_values)

    (SUMMARY_DIRECTORY / name).mkdir(parents=True, exist_ok=True)
    for table, frame in zip(TABLE_NAMES, (features, runs, instances, study.samplings), strict=True):
        continuous = [
            column for column in frame.select_dtypes("float32") if column not in quantised
        ]
        pq.write_table(
            pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata(),
            SUMMARY_DIRECTORY / name / f"{table}.parquet",
            row_group_size=len(instances) if quantised and table == "features" else None,
            compression="zstd",
            compression_level=19,
            use_dictionary=[column for column in frame if column not in continuous],
            use_byte_stream_split=continuous,
            write_statistics=False,
        )


def round_mantissa(values: pd.Series, bits: int) -> pd.Series:
    """Round to `bits` significant bits, so that the column compresses well."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(mantissa * 2**bits), exponent - bits).astype("float32")


def quantise_values(values: pd.Series) -> pd.Series:
    """Replace each value by the median of its quantile, which changes little for trees."""
    return values.groupby(np.ceil(values.rank(pct=True) * QUANTILE_COUNT)).transform("median")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="a study's directory, named after its preset")
    directory = parser.parse_args().study
    try:
        write_summary(Study.open(directory), directory.resolve().name)
    except InputError as error:
        parser.error(str(error))
