"""Merges the runs of several studies, such that all scores on one instance are comparable.

``pairs`` has a row per ``study`` (its index), ``instance`` and ``algorithm`` with runs: their
number, ``run_count``, and the final ``score`` of the first of them.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from pyela.analysis.data.column_validation import format_names
from pyela.analysis.data.indicators import get_indicator
from pyela.analysis.data.run_columns import KEY_COLUMNS, VIOLATION_COLUMN
from pyela.analysis.data.studies.source import Source

_PAIR_COLUMNS = ["instance", "algorithm"]
# The settings that change the meaning of a score.
_SCORE_SETTINGS = ("budget", "reference", "reference_point", "archive", "deduplicate")
# The objectives of these families have bounds, which give the reference point.
BOUNDED_FAMILIES = ("rmnk",)


def merge_runs(
    sources: Sequence[Source], families: pd.Series, indicator: str
) -> tuple[pd.DataFrame, list[str]]:
    """Return the runs of ``sources``, each once, and notes. ``families`` is indexed by id."""
    pairs = pd.concat(
        (_list_pairs(each, indicator).assign(study=index) for index, each in enumerate(sources)),
        ignore_index=True,
    )
    notes = list(_compare_settings(sources, pairs, indicator))
    algorithms = _select_algorithms(sources, pairs, families)
    if excluded := [name for name in pairs["algorithm"].unique() if name not in algorithms]:
        notes.append(
            f"Excluded for lack of runs on the instances of other studies: the algorithms "
            f"{format_names(excluded)}."
        )
    pairs = pairs[pairs["algorithm"].isin(algorithms)]
    is_relative = _find_relative_scores(sources, pairs, families, indicator)
    selected = pd.concat(
        [
            pairs[~is_relative].sort_values("run_count", ascending=False, kind="stable"),
            _select_single_study(sources, pairs[is_relative], len(algorithms), indicator),
        ]
    ).drop_duplicates(_PAIR_COLUMNS)
    notes += _describe_unused_runs(pairs, selected, is_relative)
    strides, checkpoint_notes = _align_checkpoints(sources)
    tables = [
        _select_rows(source.runs, selected[selected["study"] == index], stride, indicator)
        for index, (source, stride) in enumerate(zip(sources, strides, strict=True))
    ]
    if get_indicator(indicator).has_units and families.nunique() > 1:
        notes.append(
            f"{indicator!r} has the units of each family's objectives, so the family with the "
            "largest values dominates every mean; 'hv_deviation' and 'epsilon' have no units."
        )
    return _concatenate_runs(tables), notes + checkpoint_notes


def _list_pairs(source: Source, indicator: str) -> pd.DataFrame:
    runs = source.runs
    final = runs[runs["checkpoint"] == runs["checkpoint"].max()]
    by_pair = final.groupby(_PAIR_COLUMNS, observed=True, sort=False)[indicator]
    pairs = pd.DataFrame({"run_count": by_pair.size(), "score": by_pair.first(skipna=False)})
    return pairs.reset_index().astype(dict.fromkeys(_PAIR_COLUMNS, str))


def _compare_settings(
    sources: Sequence[Source], pairs: pd.DataFrame, indicator: str
) -> Iterator[str]:
    """Yield a note on each setting that differs; raise if it differs on one instance."""
    properties = get_indicator(indicator)
    is_used = {"reference": properties.uses_front, "reference_point": properties.uses_point}
    for key in _SCORE_SETTINGS:
        values = [source.run_settings.get(key) for source in sources]
        codes = np.array([values.index(value) for value in values])
        if not is_used.get(key, True) or not codes.any():
            continue
        listing = ", ".join(
            f"{value!r} in {source.name!r}" for source, value in zip(sources, values, strict=True)
        )
        counts = pairs.assign(code=codes[pairs["study"]]).groupby("instance")["code"].nunique()
        if len(shared := counts.index[counts > 1]):
            raise ValueError(
                f"the studies have runs on the same instances ({format_names(shared, 3)}) that are "
                f"not comparable: runs.{key} is {listing}. Analyse the studies separately"
            )
        yield f"The studies' scores differ in meaning: runs.{key} is {listing}."


def _select_algorithms(
    sources: Sequence[Source], pairs: pd.DataFrame, families: pd.Series
) -> frozenset[str]:
    """Return the algorithms to keep. Only the instances that have all of them are analysed.

    Of the sets that keep instances of every study and family, this one keeps the most results.
    """
    by_instance = pairs.groupby("instance")["algorithm"].agg(frozenset)
    distinct: list[frozenset[str]] = list(dict.fromkeys(by_instance))
    result_counts = {}
    for candidate in [*distinct, frozenset.intersection(*distinct)]:
        ids = by_instance.index[by_instance.map(candidate.issubset)]
        has_all_studies = pairs["study"][pairs["instance"].isin(ids)].nunique() == len(sources)
        has_all_families = families[ids].nunique() == families[by_instance.index].nunique()
        if candidate and has_all_studies and has_all_families:
            result_counts[candidate] = len(ids) * len(candidate), len(candidate)
    if not result_counts:
        listing = "; ".join(
            f"{each.name!r} has {format_names(each.algorithms['algorithm'])}" for each in sources
        )
        raise ValueError(
            f"no algorithm has runs, with the same label, settings and code, on the instances of "
            f"all studies: {listing}"
        )
    return max(result_counts, key=result_counts.__getitem__)


def _find_relative_scores(
    sources: Sequence[Source], pairs: pd.DataFrame, families: pd.Series, indicator: str
) -> pd.Series:
    """Return whether each pair's scores depend on the other runs of its study on the instance."""
    settings = [source.run_settings for source in sources]
    has_exact_front = np.array([each["reference"] == "exact" for each in settings])[pairs["study"]]
    has_point = np.array([each.get("reference_point") is not None for each in settings])
    has_point = has_point[pairs["study"]] | families[pairs["instance"]].isin(BOUNDED_FAMILIES)
    properties = get_indicator(indicator)
    is_relative = (properties.uses_front & ~has_exact_front) | (properties.uses_point & ~has_point)
    return pd.Series(np.asarray(is_relative), pairs.index)


def _select_single_study(
    sources: Sequence[Source], pairs: pd.DataFrame, algorithm_count: int, indicator: str
) -> pd.DataFrame:
    """Return, on each instance, the pairs of the study that has the most algorithms and runs."""
    totals = pairs.groupby(["instance", "study"])["run_count"].agg(["size", "sum"]).reset_index()
    best = totals.sort_values(["size", "sum"], ascending=False).drop_duplicates("instance")
    combined_counts = best["instance"].map(pairs.groupby("instance")["algorithm"].nunique())
    divided = best["instance"][
        (best["size"] < algorithm_count) & (combined_counts == algorithm_count)
    ]
    if len(divided):
        studies = pairs["study"][pairs["instance"].isin(divided)].unique()
        raise ValueError(
            f"{format_names(sources[index].name for index in studies)} ran different algorithms on "
            f"the same instances ({format_names(divided, 3)}), and each study's {indicator!r} is "
            "relative to a reference front or point from its own runs, so the scores are not "
            "comparable. Add the algorithms to one study, which scores all its runs again; or use "
            'reference = "exact" and a fixed reference_point'
        )
    keys = ["instance", "study"]
    return pairs[pd.MultiIndex.from_frame(pairs[keys]).isin(pd.MultiIndex.from_frame(best[keys]))]


def _describe_unused_runs(
    pairs: pd.DataFrame, selected: pd.DataFrame, is_relative: pd.Series
) -> Iterator[str]:
    """Yield notes on the ``pairs`` that are not ``selected``."""
    unused = pairs.assign(is_relative=is_relative).drop(selected.index)
    unused = unused.merge(selected, "left", _PAIR_COLUMNS, suffixes=("", "_used"))
    repeated_counts = np.fmin(unused["run_count"], unused["run_count_used"].fillna(0))
    if repeated_count := int(repeated_counts.sum()):
        yield f"Runs that several studies have count once: {repeated_count:,} copies are excluded."
    if extra_count := int(unused["run_count"].sum()) - repeated_count:
        yield (
            f"Excluded for being scored against another reference than the other runs on their "
            f"instance: {extra_count:,} runs."
        )
    comparable = unused[~unused["is_relative"]]
    is_equal = np.isclose(comparable["score"], comparable["score_used"], 1e-9, 0, equal_nan=True)
    if len(ids := comparable["instance"][~is_equal].unique()):
        yield (
            f"The same run has different scores in two studies on {len(ids):,} instances "
            f"({format_names(ids, 3)}), as with noise or changed code. The study with more runs, "
            "or else the earlier one, is used."
        )


def _align_checkpoints(sources: Sequence[Source]) -> tuple[list[int], list[str]]:
    """Return a stride per study, whose multiples are at the same fractions of each budget."""
    settings = [source.run_settings["checkpoints"] for source in sources]
    if all(each == settings[0] for each in settings):
        return [1] * len(sources), []
    counts = [each if isinstance(each, int) else len(each) + 1 for each in settings]
    common_count = math.gcd(*counts) if counts == settings else 1
    return [count // common_count for count in counts], [
        f"The studies have different checkpoints. Only those at the same fractions of every budget "
        f"are used: {common_count}, with the last."
    ]


def _select_rows(
    runs: pd.DataFrame, pairs: pd.DataFrame, stride: int, indicator: str
) -> pd.DataFrame:
    """Return the rows of ``pairs`` at every ``stride``-th checkpoint, with only ``indicator``."""
    # A lookup by category codes needs less memory than a join of tens of millions of rows.
    keys = [runs[name].astype("category").cat for name in _PAIR_COLUMNS]
    is_selected = np.zeros([len(key.categories) for key in keys], bool)
    indices = (
        key.categories.get_indexer(pd.Index(pairs[name]))
        for key, name in zip(keys, _PAIR_COLUMNS, strict=True)
    )
    is_selected[tuple(indices)] = True
    mask = is_selected[keys[0].codes, keys[1].codes] & (runs["checkpoint"] % stride == 0)
    rows = runs.filter([*KEY_COLUMNS, indicator, VIOLATION_COLUMN])[mask]
    return rows.assign(checkpoint=rows["checkpoint"] // stride)


def _concatenate_runs(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the tables, and keep the instances and algorithms categorical."""
    runs = pd.concat((table.drop(columns=_PAIR_COLUMNS) for table in tables), ignore_index=True)
    for name in _PAIR_COLUMNS:
        runs[name] = union_categoricals([table[name].astype("category") for table in tables])
    return runs
