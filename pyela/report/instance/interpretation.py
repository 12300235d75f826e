"""Classify an instance's main features by heuristic thresholds, and describe them in sentences."""

import bisect
import math
from collections.abc import Iterator

import pandas as pd

from pyela.analysis.output.table_formatting import format_interval
from pyela.problems import Problem
from pyela.report.instance.feature_sections import compute_half_widths
from pyela.report.instance.measurement import InstanceMeasurement
from pyela.report.instance.plan import MAX_NEIGHBOUR_COUNT, SamplingPlan
from pyela.report.rows.formatting import format_percent

# A landscape property, its classification, and the evidence.
type Row = tuple[str, str, str]

# The label of a property whose sample is too small to classify it.
_UNCLASSIFIED = "undetermined"
# At 0.95, the few adaptive walks of the default budget would usually give no classification.
_COVERAGE = 0.8
# A shorter walk underestimates the correlation length by over 20 % at the threshold of "smooth".
_MIN_STEPS_PER_VARIABLE = 5


def interpret_features(problem: Problem, measurement: InstanceMeasurement) -> pd.DataFrame:
    """Return a row per landscape property whose features are defined."""
    features, plan = measurement.features.copy(), measurement.plan
    errors = measurement.standard_errors.copy()
    features["hv_r1_rws"] = measurement.autocorrelation
    errors["hv_r1_rws"] = measurement.autocorrelation_error
    # A feature of a single adaptive walk has no standard error, and gets NaN.
    half_widths = compute_half_widths(errors, plan, _COVERAGE).reindex(features.index)
    values = {str(name): float(value) for name, value in features.dropna().items()}
    if has_isolated_rows(problem, features):
        values = {name: values[name] for name in values.keys() - {"length_aws", "lcc"}}
    rows = [
        *_interpret_feasibility(problem, values, half_widths),
        *_interpret_walks(problem, values, half_widths, plan),
        *_interpret_enumeration(problem, values),
    ]
    return pd.DataFrame(rows, columns=["Property", "Classification", "Evidence"])


def has_isolated_rows(problem: Problem, features: pd.Series[float]) -> bool:
    """Return whether the random walk found no neighbour of any of a table's rows.

    Such rows are local optima and isolated, whatever their objectives.
    """
    return problem.listed_codes is not None and features.get("feasible_avg_rws") == 0


def _interpret_feasibility(
    problem: Problem, features: dict[str, float], half_widths: pd.Series[float]
) -> Iterator[Row]:
    if "feasible_avg_rws" not in features:
        return
    evidence = f"Of a random solution's neighbours, {format_percent(features['feasible_avg_rws'])} "
    if problem.listed_codes is None:
        evidence += (
            f"satisfy the constraints, and {format_percent(features['crossing_avg_rws'])} are on "
            "the other side of their boundary (feasible_avg_rws, crossing_avg_rws)"
        )
    else:
        evidence += "have a feasible row (feasible_avg_rws)"
    fraction, half_width = features["feasible_avg_rws"], half_widths["feasible_avg_rws"]
    if "feasible" in features:
        fraction, half_width = features["feasible"], 0
        evidence += f"; {format_percent(fraction)} of all solutions are feasible (feasible)"
    thresholds = {"rare": 0.05, "fairly common": 0.5, "common": math.inf}
    label = _classify_interval(fraction, half_width, thresholds)
    yield "Feasible solutions", "none" if features.get("feasible") == 0 else label, evidence + "."


def _interpret_walks(
    problem: Problem, features: dict[str, float], half_widths: pd.Series[float], plan: SamplingPlan
) -> Iterator[Row]:
    if (correlation := features.get("step_cor_rws")) is not None:
        # With m objectives the mean correlation cannot fall below −1/(m − 1).
        thresholds = {
            "strongly conflicting": -0.6 / (problem.m - 1),
            "conflicting": -0.15 / (problem.m - 1),
            "uncorrelated": 0.15,
            "correlated": 0.6,
            "strongly correlated": math.inf,
        }
        half_width = half_widths["step_cor_rws"]
        interval = format_interval(
            correlation, correlation - half_width, correlation + half_width, 2
        )
        evidence = f"Their changes in one move have correlation {interval} (step_cor_rws)"
        evidence += ", as a mean over the pairs of objectives." if problem.m > 2 else "."
        yield "Objectives", _classify_interval(correlation, half_width, thresholds), evidence
    if (autocorrelation := features.get("hv_r1_rws")) is not None:
        correlation_length = -1 / math.log(autocorrelation) if 0 < autocorrelation < 1 else 0
        # These are the autocorrelations at correlation lengths of 0.08 n and 0.2 n.
        thresholds = {
            "rugged": math.exp(-1 / (0.08 * problem.n)),
            "moderately rugged": math.exp(-1 / (0.2 * problem.n)),
            "smooth": math.inf,
        }
        evidence = (
            f"The correlation length of a random walk of {plan.long_walk_length:,} steps is "
            f"{correlation_length:.1f} steps, for {problem.n} variables."
        )
        label = _classify_interval(autocorrelation, half_widths["hv_r1_rws"], thresholds)
        if plan.long_walk_length < _MIN_STEPS_PER_VARIABLE * problem.n:
            label, evidence = _UNCLASSIFIED, f"{evidence} The budget allows too few steps."
        yield "Ruggedness", label, evidence
    if (dominating := features.get("sup_avg_rws")) is not None:
        thresholds = {"rare": 0.05, "fairly common": 0.2, "common": math.inf}
        evidence = (
            f"Of a random solution's neighbours, {format_percent(dominating)} dominate it and "
            f"{format_percent(features['inc_avg_rws'])} are incomparable or equal "
            "(sup_avg_rws, inc_avg_rws)."
        )
        label = _classify_interval(dominating, half_widths["sup_avg_rws"], thresholds)
        yield "Improving moves", label, evidence
    if (length := features.get("length_aws")) is not None:
        thresholds = {"very dense": 0.1 * problem.n, "dense": 0.3 * problem.n, "sparse": math.inf}
        evidence = f"An adaptive walk ends after {length:.1f} steps on average (length_aws)"
        neighbour_count = plan.adaptive_neighbour_count
        if neighbour_count < problem.space.neighbourhood_size:
            evidence += f", where none of {neighbour_count} sampled neighbours dominates"
        if "plo" in features:
            evidence += f"; {format_percent(features['plo'])} of all solutions"
            evidence += " are local optima (plo)"
        label = _classify_interval(length, half_widths["length_aws"], thresholds)
        if neighbour_count < min(problem.n, problem.space.neighbourhood_size, MAX_NEIGHBOUR_COUNT):
            label, evidence = _UNCLASSIFIED, f"{evidence}. The budget allows too few neighbours"
        yield "Local optima", label, evidence + "."


def _interpret_enumeration(problem: Problem, features: dict[str, float]) -> Iterator[Row]:
    if "po" not in features:
        return
    count = round(features["po"] * problem.solution_count)
    whole = "search space" if problem.listed_codes is None else "table's feasible solutions"
    evidence = f"That is {format_percent(features['po'])} of the {whole} (po)"
    if "supp" in features:
        evidence += f"; {format_percent(features['supp'])} of the set is supported,"
        evidence += " or optimal for a weighted sum (supp)"
    yield "Pareto set", f"{count:,} solution{'s' * (count > 1)}", evidence + "."
    if count > 1 and "lcc" in features:
        thresholds = {
            "scattered": 0.3,
            "several components": 0.8,
            "mostly connected": 1,
            "connected": math.inf,
        }
        evidence = (
            f"The largest connected component holds {format_percent(features['lcc'])} of the "
            f"Pareto set, and {format_percent(features['sing'])} of it is isolated (lcc, sing)."
        )
        yield "Connectedness", _classify_interval(features["lcc"], 0, thresholds), evidence


def _classify_interval(value: float, half_width: float, thresholds: dict[str, float]) -> str:
    """Return the one or two labels that cover `value` ± `half_width`, or else `_UNCLASSIFIED`.

    `thresholds` has the exclusive upper bound of each label, in ascending order.
    """
    if not math.isfinite(half_width):
        return _UNCLASSIFIED
    bounds = list(thresholds.values())
    first, last = (bisect.bisect(bounds, end) for end in (value - half_width, value + half_width))
    labels = list(thresholds)[first : last + 1]
    return " or ".join(labels) if len(labels) <= 2 else _UNCLASSIFIED
