"""The sections of an instance report that list the features and their standard errors."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from pyela import landscape
from pyela.analysis.output.table_formatting import MISSING_CELL, format_fixed, format_significant
from pyela.report.html_writer import Section
from pyela.report.instance.plan import SamplingPlan

# The engine's errors for a single walk with fewer points are rough.
_MIN_RELIABLE_POINT_COUNT = 100
# The inclusive upper bounds of an interval's half-width, relative to the feature's scale.
_PRECISION_THRESHOLDS = frozendict(precise=0.1, approximate=0.5, unreliable=math.inf)
_CORRELATION_PATTERN = r"_(?:r1|cor)_[ra]ws$"


def build_features_section(features: pd.Series[float], listed: pd.Series[float]) -> Section:
    """Return a section that shows `listed`, and whose CSV file has all `features`."""
    return Section(
        "features",
        "Features",
        "A dash marks an undefined feature, such as the autocorrelation of a constant.",
        summary=summarise_features(listed),
        csv_tables={"features": _join_catalogue(features).drop(columns="needs")},
    )


def summarise_features(features: pd.Series[float]) -> pd.DataFrame:
    """Return each feature's name, value and description as text, grouped by sampling."""
    table = _join_catalogue(features)
    values = [format_significant(value, 4) for value in table["value"]]
    summary = pd.DataFrame(
        {"Feature": table["name"], "Value": values, "Description": table["meaning"]}
    )
    return summary.set_axis(_build_headings(table))


def build_stability_section(
    features: pd.Series[float], standard_errors: pd.Series[float], plan: SamplingPlan
) -> Section:
    """Return a section on the walk features in the index of `standard_errors`."""
    table = _join_catalogue(features[standard_errors.index])
    table["standard_error"] = table["name"].map(standard_errors)
    half_widths = table["name"].map(compute_half_widths(standard_errors, plan, 0.95))
    table["low"], table["high"] = table["value"] - half_widths, table["value"] + half_widths
    scales = table["value"].abs().mask(table["name"].str.contains(_CORRELATION_PATTERN), 1)
    table["precision"] = list(map(_classify_precision, half_widths, scales, strict=True))
    columns = ["name", "value", "standard_error", "low", "high", "precision"]
    summary = pd.DataFrame(
        [_format_row(*row) for row in table[columns].itertuples(index=False)],
        _build_headings(table),
        ["Feature", "Value", "Standard error", "95 % interval", "Precision"],
    )
    description = (
        "A standard error estimates how much a feature would vary with another seed. It comes from "
        "the same walks, and excludes the bias of a short walk. A feature is precise if its "
        "interval extends at most 10 % of the value to each side, and unreliable beyond 50 %; for "
        "a correlation, these limits are 0.1 and 0.5. A constant one did not vary in this sample."
    )
    return Section(
        "stability",
        "Stability of the walk features",
        description,
        findings=list(_describe_stability(table["precision"], plan)),
        summary=summary,
        csv_tables={"stability": table[columns]},
    )


def compute_half_widths(
    standard_errors: pd.Series[float], plan: SamplingPlan, coverage: float
) -> pd.Series[float]:
    """Return half the width of each walk feature's confidence interval, by feature name."""
    is_adaptive, tail = standard_errors.index.str.endswith("_aws"), (1 - coverage) / 2
    return standard_errors * np.where(
        is_adaptive, stats.t.isf(tail, plan.adaptive_walk_count - 1), stats.norm.isf(tail)
    )


def _join_catalogue(features: pd.Series[float]) -> pd.DataFrame:
    table = features.rename("value").rename_axis("name").reset_index()
    return table.merge(landscape.catalogue()[["name", "meaning", "needs"]])


def _build_headings(table: pd.DataFrame) -> pd.Index:
    """Return an index that becomes a table's group headings: one per sampling."""
    return pd.Index(table["needs"].str.removesuffix(" with neighbours").str.capitalize())


def _classify_precision(half_width: float, scale: float) -> str:
    if not math.isfinite(half_width):
        return "undetermined"
    if half_width == 0:
        return "constant"
    return next(
        label
        for label, upper_bound in _PRECISION_THRESHOLDS.items()
        if (half_width / scale if scale else math.inf) <= upper_bound
    )


def _format_row(
    name: str, value: float, error: float, low: float, high: float, precision: str
) -> list[str]:
    """Round to two significant digits of `error`, and to at most eight decimals."""
    decimals = min(8, max(0, 1 - math.floor(math.log10(error)))) if 0 < error < math.inf else 3
    cells = [format_fixed(number, decimals) for number in (value, error, low, high)]
    interval = MISSING_CELL if MISSING_CELL in cells else "[{}, {}]".format(*cells[2:])
    return [name, *cells[:2], interval, precision]


def _describe_stability(precisions: pd.Series[str], plan: SamplingPlan) -> Iterator[str]:
    counts = precisions.value_counts()
    labels = [*_PRECISION_THRESHOLDS, "constant", "undetermined"]
    listing = ", ".join(f"{counts[label]} {label}" for label in labels if label in counts)
    yield f"{len(precisions)} features: {listing}."
    if (point_count := plan.walk_length + 1) < _MIN_RELIABLE_POINT_COUNT:
        yield (
            f"The random walk has only {point_count} points, so its errors are rough: often too "
            "small for means, and too large for autocorrelations. A larger budget gives a longer "
            "walk."
        )
    if plan.adaptive_walk_count == 1:
        yield "A single adaptive walk gives no errors. A larger budget gives more walks."
