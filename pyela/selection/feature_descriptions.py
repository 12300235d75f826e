"""What each feature of the bundled table means, and what its value implies for the user."""

import math
from typing import NamedTuple

from pyela.selection.formatting import format_number


class FeatureDescription(NamedTuple):
    """A feature's meaning, and a sentence for values up to `threshold` and one for those above."""

    meaning: str
    threshold: float
    below: str
    above: str


FEATURE_DESCRIPTIONS = frozendict(
    budget=FeatureDescription(
        "total number of evaluations",
        3000,
        "The budget is small, so it pays to choose each evaluation with a model",
        "The budget is large enough to search several regions",
    ),
    spent=FeatureDescription(
        "fraction of the budget that is spent",
        0.3,
        "Most of the budget is left, so its use matters more than the front so far",
        "Much of the budget is spent, so the rest should refine the front",
    ),
    n=FeatureDescription(
        "number of variables",
        30,
        "With this few variables, the search soon reaches local optima",
        "The variables are many; fixing those that matter least would speed up any search",
    ),
    m=FeatureDescription(
        "number of objectives",
        3,
        "With this few objectives, the search can aim at every part of the front",
        "Many objectives make the front large; turning one into a constraint would shrink it",
    ),
    neighbourhoods=FeatureDescription(
        "budget divided by the neighbourhood size",
        30,
        "The budget can try each move only a few times; a larger one should still pay",
        "The budget can try each move many times, so leaving local optima matters most",
    ),
    permutations=FeatureDescription(
        "1 for permutations",
        0.5,
        "A move changes one or two variables, which a model learns quickly",
        "Solutions are permutations; naming a neighbourhood that suits them guides the search",
    ),
    subsets=FeatureDescription(
        "1 for subsets",
        0.5,
        "Solutions have no fixed size; if they should, a Subsets space would be far smaller",
        "Solutions are subsets of a fixed size",
    ),
    ordered=FeatureDescription(
        "fraction of the variables that are numbers with over two values",
        0.5,
        "Few variables have an order; give values as numbers wherever they have one",
        "The variables are ordered, so small steps can refine a solution",
    ),
    constrained=FeatureDescription(
        "1 with constraints", 0.5, "There are no constraints", "Constraints rule out many moves"
    ),
    linear_r2=FeatureDescription(
        "held-out R² of an additive model",
        0.9,
        "The variables interact, so changing one at a time will not find the best solutions",
        "The objectives are nearly additive, so each variable can be tuned by itself",
    ),
    quadratic_r2=FeatureDescription(
        "held-out R² of a model with pairwise interactions",
        0.8,
        "The objectives are rugged or noisy; other seeds may find other parts of the front",
        "The objectives are predictable, so a model can screen solutions before they are evaluated",
    ),
    late_gain=FeatureDescription(
        "fraction of the hypervolume gained in the latest half of the evaluations",
        0.05,
        "The search has stalled, so more of the same would gain little",
        "The front is still improving fast; a larger budget should pay",
    ),
    front_size=FeatureDescription(
        "number of points on the front",
        100,
        "The front is small, so the effort can go into improving a few solutions",
        "The front is large, so filling it takes much of the budget",
    ),
    front_fresh=FeatureDescription(
        "fraction of the front found in the latest half of the evaluations",
        0.5,
        "Most of the front was found early, and has not changed since",
        "The front is still being replaced; a larger budget should pay",
    ),
    correlation=FeatureDescription(
        "mean correlation between the objectives",
        0.3,
        "Near the front the objectives conflict, so the trade-offs are wide",
        "The objectives mostly agree, so there is little to trade off",
    ),
    ties=FeatureDescription(
        "fraction of the objective values that repeat an earlier one",
        0.3,
        "Solutions seldom tie, so each evaluation shows a direction",
        "Many solutions tie; a finer measure of the objectives would guide the search better",
    ),
)
FEATURE_MEANINGS = frozendict({name: each.meaning for name, each in FEATURE_DESCRIPTIONS.items()})


def explain_feature(name: str, value: float, median: float, meaning: str) -> str:
    """Return a sentence on the `value` of a feature, given its `median` in the training data."""
    figures = f"{name} is {format_number(value)}, median {format_number(median)}"
    if name not in FEATURE_DESCRIPTIONS or math.isnan(value):
        return f"{meaning[:1].upper()}{meaning[1:]}: {figures}."
    description = FEATURE_DESCRIPTIONS[name]
    sentence = description.above if value > description.threshold else description.below
    return f"{sentence} ({figures})."
