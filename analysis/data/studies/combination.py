"""``combine_studies``: the tables of one or several studies, as arguments of ``Dataset``."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyela.analysis.data.column_validation import format_names, validate_names
from pyela.analysis.data.feature_table import STANDARD_ERROR_SUFFIX
from pyela.analysis.data.studies import identities
from pyela.analysis.data.studies.run_merging import merge_runs
from pyela.analysis.data.studies.source import Source, StudyTables, name_studies, read_source

_FEATURE_KEYS = ["instance", "sampling"]


@dataclass(frozen=True, eq=False)
class CombinedTables:
    """The arguments of ``Dataset`` with these names, and notes on how they were combined."""

    features: pd.DataFrame
    runs: pd.DataFrame
    instances: pd.DataFrame
    samplings: pd.DataFrame
    algorithms: pd.DataFrame
    groups: pd.Series
    indicator: str | None
    maximise: bool | None
    notes: list[str]


def combine_studies(studies: Sequence[StudyTables], indicator: str | None) -> CombinedTables:
    """Return the union of the studies' tables, in which each row is present once."""
    if not studies or not all(hasattr(study, "instance_groups") for study in studies):
        raise ValueError(
            "Dataset.of needs a Study or a non-empty list of them; open a directory with "
            "pyela.Study.open"
        )
    if len(studies) == 1:
        (study,) = studies
        tables = study.features, study.runs, study.instances, study.samplings, study.algorithms
        indicator = indicator or next(iter(study.indicators), None)
        maximise = study.indicators.get(indicator or "")
        return CombinedTables(*tables, study.instance_groups, indicator, maximise, [])

    sources = list(map(read_source, studies, name_studies(studies), strict=True))
    notes = [
        *identities.rename_conflicting_factories(sources),
        *identities.rename_conflicting_labels(sources, "sampling"),
        *identities.rename_conflicting_labels(sources, "measure"),
        *identities.rename_conflicting_labels(sources, "algorithm"),
    ]
    identities.check_shared_instances(sources)
    instances = _merge_instances(sources)
    families = instances.set_index("instance")["problem"]
    notes[:0] = _describe_sources(sources, len(instances))
    features, feature_notes = _merge_features(sources, families)
    notes += feature_notes
    runs, maximise = sources[0].runs, None
    if scored := [source for source in sources if len(source.runs)]:
        indicator = _resolve_indicator(scored, indicator)
        maximise = studies[sources.index(scored[0])].indicators[indicator]
        runs, run_notes = merge_runs(scored, families, indicator)
        notes += run_notes
    return CombinedTables(
        features,
        runs,
        instances,
        _concatenate_unique([source.samplings for source in sources], "sampling"),
        _merge_algorithms(sources),
        identities.group_copies(sources),
        indicator,
        maximise,
        notes,
    )


def _describe_sources(sources: Sequence[Source], instance_count: int) -> Iterator[str]:
    sizes = ", ".join(f"{each.name!r} ({len(each.instances):,})" for each in sources)
    yield f"Combined studies, with their instances: {sizes}; {instance_count:,} distinct ids."
    if len(versions := dict.fromkeys(source.version for source in sources)) > 1:
        yield f"The studies were computed by different versions of pyela: {format_names(versions)}."
    if len({each.seed for each in sources if each.instances["file"].notna().any()}) > 1:
        yield (
            "Studies with different seeds give different ids to one file. Its copies are "
            "recognised only by their file name; declare others with groups=."
        )


def _concatenate_unique(tables: list[pd.DataFrame], key: str) -> pd.DataFrame:
    """Concatenate ``tables``, and keep the first row with each value of the column ``key``."""
    tables = [table for table in tables if len(table)] or tables[:1]
    return pd.concat(tables).drop_duplicates(key, ignore_index=True)


def _merge_instances(sources: Sequence[Source]) -> pd.DataFrame:
    """A parameter that is text in one study and a number in another gets two columns."""
    tables = [source.instances for source in sources]
    numeric = {name for table in tables for name in table.select_dtypes("number")}
    for index, table in enumerate(tables):
        text_names = numeric.intersection(table.select_dtypes(exclude="number"))
        tables[index] = table.rename(columns={name: f"{name}_category" for name in text_names})
    return _concatenate_unique(tables, "instance")


def _merge_algorithms(sources: Sequence[Source]) -> pd.DataFrame:
    """A study has a column only for the parameters that it sets, so rows are merged by cell."""
    tables = [source.algorithms.astype(object) for source in sources]
    return pd.concat(tables).groupby("algorithm", sort=False).first().reset_index()


def _merge_features(
    sources: Sequence[Source], families: pd.Series
) -> tuple[pd.DataFrame, list[str]]:
    """Return a row per instance and sampling, with the first value of each feature, and notes."""
    tables = [source.features for source in sources if len(source.features)]
    if not tables:
        return sources[0].features, []
    by_key = pd.concat(tables, ignore_index=True).groupby(_FEATURE_KEYS, sort=False)
    features, notes = by_key.first(), []
    values = features.drop(columns="evaluations")
    # The union of two studies' measures may cost more evaluations than either.
    features["evaluations"] = by_key["evaluations"].max()
    is_equal = np.isclose(values, by_key.last()[values.columns], 1e-9, 0, equal_nan=True)
    if len(ids := values.index[~is_equal.all(axis=1)].unique("instance")):
        notes.append(
            f"The same sampling has different features in two studies on {len(ids):,} instances "
            f"({format_names(ids, 3)}), as with noise or changed code. The earlier study is used."
        )
    error_names = values.columns.intersection(values.columns + STANDARD_ERROR_SUFFIX)
    is_present = values.drop(columns=error_names).notna().groupby("instance").any()
    is_present = is_present.loc[:, is_present.any()]
    for source in sources:
        rows = is_present[is_present.index.isin(source.instances["instance"])]
        for family, part in rows.groupby(families):
            if len(absent := part.columns[~part.any()]):
                notes.append(
                    f"The {family!r} instances of {source.name!r} lack {len(absent):,} of the "
                    f"{part.shape[1]:,} features ({format_names(absent, 3)}). Models get missing "
                    "values there."
                )
    return features.reset_index(), notes


def _resolve_indicator(sources: Sequence[Source], indicator: str | None) -> str:
    """Validate ``indicator``, or for None return the first one that every study has."""
    names = [source.definitions["indicator"] for source in sources]
    common = [name for name in names[0] if all(name in each for each in names)]
    if indicator is not None:
        validate_names([indicator], [name for each in names for name in each], "indicator")
    if not common or indicator not in (None, *common):
        listing = "; ".join(
            f"{source.name!r} has {format_names(each)}"
            for source, each in zip(sources, names, strict=True)
        )
        problem = "share no indicator" if indicator is None else f"do not all have {indicator!r}"
        raise ValueError(
            f"the studies {problem}: {listing}. Add the indicator to a study's specification, and "
            "run it again"
        )
    indicator = indicator or common[0]
    for source, definitions in zip(sources, names, strict=True):
        if definitions[indicator] != names[0][indicator]:
            raise ValueError(
                f"the indicator {indicator!r} has other code or another direction in "
                f"{source.name!r} than in {sources[0].name!r}; score the studies with one "
                "function, or select another indicator"
            )
    return indicator
