"""Choice of the sampling that supplies each feature of each instance.

A feature's main sampling is the most expensive one that has it. An instance without any value in
the main sampling falls back to the most expensive sampling that it has.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyela.analysis.data.column_validation import format_names
from pyela.analysis.data.feature_table import SampledFeatures


@dataclass(frozen=True, eq=False)
class _Source:
    """The cells that ``sampling`` supplies; ``mask`` is instances × the features of ``main``."""

    main: SampledFeatures
    sampling: SampledFeatures
    mask: pd.DataFrame


def _find_sources(samplings: Collection[SampledFeatures]) -> Iterator[list[_Source]]:
    """Yield the sources of each main sampling: first itself, then its fallbacks."""
    by_descending_cost = sorted(samplings, key=lambda each: -np.nan_to_num(each.cost.mean()))
    assigned: set[str] = set()
    for index, main in enumerate(by_descending_cost):
        names = [name for name in main.values.columns if name not in assigned]
        if not names:
            continue
        assigned.update(names)
        pending = np.ones((len(main.values), len(names)), bool)
        sources = []
        for sampling in by_descending_cost[index:]:
            has_row = sampling.values.notna().any(axis="columns")
            mask = pending & np.outer(has_row, pd.Index(names).isin(sampling.values.columns))
            if sampling is main or mask.any():
                sources.append(_Source(main, sampling, pd.DataFrame(mask, has_row.index, names)))
            pending &= ~mask
            if not pending.any():
                break
        yield sources


def merge_samplings(samplings: Collection[SampledFeatures]) -> list[SampledFeatures]:
    """Return the main samplings in their original order, with the fallback values filled in."""
    merged = {}
    for first, *fallbacks in _find_sources(samplings):
        main = first.main
        values = main.values[first.mask.columns]
        errors = main.standard_errors.reindex_like(values)
        for source in fallbacks:
            errors = errors.mask(source.mask, source.sampling.standard_errors.reindex_like(values))
            values = values.mask(source.mask, source.sampling.values.reindex_like(values))
        cost = _sum_costs([first, *fallbacks], values.columns)
        errors = errors.dropna(axis="columns", how="all")
        merged[main.label] = replace(main, values=values, cost=cost, standard_errors=errors)
    return [merged[each.label] for each in samplings if each.label in merged]


def compute_cost(
    samplings: Collection[SampledFeatures], names: Collection[str]
) -> pd.Series | None:
    """Return each instance's cost of the features ``names``, or None if no sampling has any."""
    sources = [
        source
        for each in _find_sources(samplings)
        for source in each
        if source.mask.columns.isin(names).any()
    ]
    return _sum_costs(sources, names) if sources else None


def _sum_costs(sources: list[_Source], names: Collection[str]) -> pd.Series:
    """Sum each instance's cost over the samplings that it uses; NaN if one cost is unknown."""
    rows_by_sampling: dict[SampledFeatures, pd.Series] = {}
    for source in sources:
        rows = source.mask.loc[:, source.mask.columns.isin(names)].any(axis="columns")
        if source.sampling is source.main:
            rows |= source.main.cost.notna()  # a sampling without results still has a cost
        rows_by_sampling[source.sampling] = rows | rows_by_sampling.get(source.sampling, False)
    costs = pd.concat(
        [each.cost.where(rows, 0) for each, rows in rows_by_sampling.items()], axis="columns"
    )
    is_charged = pd.concat(rows_by_sampling.values(), axis="columns").any(axis="columns")
    return costs.sum(axis="columns", skipna=False).where(is_charged)


def describe_missing_samplings(samplings: Collection[SampledFeatures]) -> Iterator[str]:
    """Yield a note for each fallback, and for each main sampling that some instances lack."""
    for sources in _find_sources(samplings):
        label, ids = sources[0].main.label, sources[0].mask.index
        has_source = [source.mask.any(axis="columns") for source in sources]
        for source, rows in zip(sources[1:], has_source[1:], strict=True):
            yield (
                f"{rows.sum():,} of {len(ids):,} instances lack the sampling {label!r} and use "
                f"{source.sampling.label!r} instead; the features' accuracy differs between them."
            )
        if len(missing := ids[~np.any(has_source, axis=0)]):
            yield (
                f"Every feature of the sampling {label!r} is missing for {len(missing):,} of "
                f"{len(ids):,} instances ({format_names(missing, 3)})."
            )
