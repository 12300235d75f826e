"""The sections on which variables matter, and which interact."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from pyela.analysis.output.table_formatting import format_fixed
from pyela.landscape.sample.design_matrices import Indices
from pyela.landscape.sample.factors import encode_factors
from pyela.landscape.sample.interactions import MAX_PAIRED_FACTORS
from pyela.problems.fronts.tables import format_cell
from pyela.report.html_writer import FigureSpec, Section
from pyela.report.rows import plots
from pyela.report.rows.evidence import GOOD_FIT, MIN_EFFECT, NEGLIGIBLE_EFFECT, WEAK_FIT, Evidence
from pyela.report.rows.formatting import format_percent, join_items
from pyela.spaces import Permutations, Subsets

_MAX_LISTED_FACTORS = 15
_MAX_LISTED_PAIRS = 4
_MAX_PLOTTED_OBJECTIVES = 4
_MAX_PLOTTED_ROWS = 3000
_PLOTTED_FACTORS_PER_OBJECTIVE = 3


def build_variables_section(evidence: Evidence) -> Section:
    """Return each objective's most important factors, and their values on the front."""
    sample, importance = evidence.sample, evidence.analysis.importance
    description = (
        "A variable's importance is the share of an objective's variance that involves it, alone "
        "or with others, so the shares can sum to more than 100 %. "
    )
    if evidence.is_exact:
        description += "The rows hold every combination, so the shares are exact for these values."
    else:
        description += "It is estimated from a model's errors on rows that it was not fitted to."
    if isinstance(sample.space, Permutations):
        description += " The variables here are the items' positions, counted from 1."
    elif isinstance(sample.space, Subsets):
        description += " The variables here are whether each item is in the subset."
    findings = [
        text for j in range(len(sample.maximise)) for text in _describe_objective(evidence, j)
    ]
    names = evidence.analysis.factors.names
    if len(negligible := evidence.negligible_factors):
        listed = join_items(names[i] for i in negligible)
        findings.append(
            f"In these rows, little depends on {listed}: under "
            f"{format_percent(NEGLIGIBLE_EFFECT)} of each objective's variance."
        )
    table = pd.DataFrame(
        {
            "objective": np.repeat(sample.objective_names, len(names)),
            "variable": names * len(sample.maximise),
            "importance": importance.values.ravel(),
            "standard_error": importance.errors.ravel(),
        }
    )
    objectives = [j for j in evidence.varying_objectives if importance.scores[j] >= WEAK_FIT]
    summary, figures = None, []
    if objectives:
        largest = importance.values[objectives].max(axis=0)
        factors = np.argsort(-largest, kind="stable")[:_MAX_LISTED_FACTORS]
        factors = factors[np.isfinite(largest[factors])]
        summary = _tabulate_importance(evidence, objectives, factors)
        figures = _list_effect_figures(evidence)
    return Section(
        "variables",
        "Which variables matter",
        description,
        findings=findings,
        summary=summary,
        summary_caption="The most important variables: their share of each objective's variance in "
        "per cent, and the values that they take on the front.",
        figures=figures,
        csv_tables={"importance": table},
    )


def _describe_objective(evidence: Evidence, j: int) -> Iterator[str]:
    name, importance = evidence.sample.objective_names[j], evidence.analysis.importance
    if j not in evidence.varying_objectives:
        yield f"{name} is the same in every row."
        return
    score = importance.scores[j]
    fit = f"held-out R² {format_fixed(score, 2)}"
    if not score >= WEAK_FIT:
        yield f"The rows do not show what matters for {name}: the model predicts it poorly ({fit})."
        return
    names = evidence.analysis.factors.names
    shares = [
        f"{names[i]} ({format_percent(min(importance.values[j, i], 1))})"
        for i in evidence.important_factors[j]
    ]
    text = f"{name} depends most on {join_items(shares)}."
    if not shares:
        text = f"No single variable has a clear share of the variance of {name}."
    if score < GOOD_FIT:
        text += f" The model explains only a part of it ({fit}), so others may matter too."
    yield text
    if count := evidence.outlier_counts[j]:
        yield (
            f"The {count:,} worst rows hold over half of the variance of {name}. Its shares show "
            "what makes those rows bad, and can hide what matters among the good ones."
        )


def _tabulate_importance(
    evidence: Evidence, objectives: list[int], factors: Indices
) -> pd.DataFrame:
    names, values = evidence.analysis.factors.names, evidence.analysis.importance.values
    rows = [
        [
            names[i],
            *(format_fixed(100 * min(value, 1), 1) for value in values[objectives, i]),
            _describe_front_values(evidence, i),
        ]
        for i in factors
    ]
    objective_names = (evidence.sample.objective_names[j] for j in objectives)
    return pd.DataFrame(rows, columns=["Variable", *objective_names, "On the front"])


def _describe_front_values(evidence: Evidence, index: int) -> str:
    factors = evidence.analysis.factors
    codes = np.unique(evidence.front_codes[:, index]).tolist()
    texts = [format_cell(factors.values[index][code]) for code in codes]
    if len(codes) == 1:
        return f"always {texts[0]}" if len(evidence.front_codes) > 1 else texts[0]
    if len(codes) > 3 and factors.is_ordered[index]:
        return f"{texts[0]} to {texts[-1]}"
    return join_items(texts, 4)


def _list_effect_figures(evidence: Evidence) -> list[FigureSpec]:
    sample, factors = evidence.sample, evidence.analysis.factors
    rows = sample.shuffled_rows[: min(_MAX_PLOTTED_ROWS, 10**7 // len(factors.names))]
    codes = encode_factors(sample, rows)
    objectives = [j for j, indices in enumerate(evidence.important_factors) if len(indices)]
    effects = [
        plots.Effect(
            sample.objective_names[j],
            sample.maximise[j],
            sample.objectives[rows, j],
            factors.names[i],
            factors.values[i],
            codes[:, i],
        )
        for j in objectives[:_MAX_PLOTTED_OBJECTIVES]
        for i in evidence.important_factors[j][:_PLOTTED_FACTORS_PER_OBJECTIVE]
    ]
    caption = "Objectives against their most important variables: the rows, and their medians."
    return [FigureSpec("effects", partial(plots.plot_effects, effects), caption)] * bool(effects)


def build_interactions_section(evidence: Evidence) -> Section:
    """Return the pairs of factors whose effects depend on each other."""
    sample, names = evidence.sample, evidence.analysis.factors.names
    description = (
        "Two variables interact if the effect of one depends on the other. The number is the share "
        "of the objective's variance that the pair explains beyond the sum of all variables' "
        f"separate effects; shares under {format_percent(MIN_EFFECT)} are not listed."
    )
    if len(names) > MAX_PAIRED_FACTORS:
        description += (
            f" Only each objective's {MAX_PAIRED_FACTORS} most important variables were paired."
        )
    findings = []
    for j in evidence.varying_objectives:
        name = sample.objective_names[j]
        pairs = [
            f"{names[each.first]} with {names[each.second]} ({format_percent(min(each.value, 1))})"
            for each in evidence.interactions
            if each.objective == j
        ]
        if pairs:
            findings.append(f"In {name}, these interact: {join_items(pairs, _MAX_LISTED_PAIRS)}.")
        elif evidence.excludes_interactions(j):
            findings.append(f"In {name}, no pair has a large interaction.")
        else:
            findings.append(
                f"In {name}, no pair stands out. That does not rule out many small interactions, "
                "larger groups, or pairs that need more rows to show."
            )
    table = pd.DataFrame(
        [
            (sample.objective_names[j], names[first], names[second], value, error)
            for j, first, second, value, error in evidence.tested_interactions
        ],
        columns=["objective", "first", "second", "interaction", "standard_error"],
    )
    return Section(
        "interactions",
        "Which variables interact",
        description,
        findings=findings,
        csv_tables={"interactions": table},
    )
