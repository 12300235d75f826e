"""Table 2 and Figure 4: each sampling's merit, what changes it, and the gain of pyela's methods."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from added_features import list_step_and_link_features
from markdown_tables import PAPER_METHOD, format_comparison, format_frame, format_markdown_table
from scipy import stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from cosson2022.design import PRESET, WALKS, Walk, arrange_grid, scale_to_sums
from cosson2022.feature_values import correlate_features
from pyela.analysis import Dataset, KernelRegressor, Selection, Validation
from pyela.analysis.data.feature_sets import Predictors
from pyela.analysis.methods.portfolio import compute_losses
from pyela.analysis.methods.regression_selection import evaluate_selectors
from pyela.analysis.models.adapters import Model
from pyela.analysis.output.table_formatting import format_fixed
from pyela.report.study.sections import select_paper_features

# The most expensive sampling, the paper's best, and the cheapest.
MAIN_WALKS = Walk(100, 1.0), Walk(100, 0.25), Walk(5, 0.05)
TOP_FEATURE_COUNT = 10
# The nine of the ten most important features that Section 5.2 names.
PUBLISHED_TOP_FEATURES = (
    *("hvd_sd", "lsupp_sd", "inc_sd", "hv_sd", "fd_avg_p2"),
    *("inf_sd", "hv_r1", "in_sd_avg", "fv_r1_avg"),
)


@dataclass(frozen=True)
class Method:
    """A selector. `transform` maps a sampling's features and n to the model's predictors."""

    data: Dataset
    model: Model
    level: float = 1.0
    transform: Callable[[pd.DataFrame, pd.Series], pd.DataFrame] = lambda features, n: features

    def evaluate_walks(self, walks: Sequence[Walk], validation: Validation) -> Selection:
        """Return a set per walk, which is named by the walk's title."""
        predictors = {
            walk.title: Predictors(
                self.transform(walk.get_features(self.data), self.data.parameters["n"]),
                self.data.samplings[walk.label].cost.to_numpy(),
            )
            for walk in walks
        }
        return evaluate_selectors(self.data, predictors, self.model, self.level, validation)


def add_size(features: pd.DataFrame, n: pd.Series) -> pd.DataFrame:
    return features.assign(n=n)


def estimate_merit(data: Dataset, regrets: pd.Series) -> str:
    """Format the mean of `regrets` in units of merit, with a 95 % bootstrap over the instances."""
    losses = compute_losses(data.performance)
    single_best_regrets = losses[:, losses.mean(axis=0).argmin()] - losses.min(axis=1)

    def compute_ratio(numerators: np.ndarray, denominators: np.ndarray, axis: int) -> np.ndarray:
        return numerators.sum(axis) / denominators.sum(axis)

    samples = regrets.to_numpy(), single_best_regrets
    bootstrap = stats.bootstrap(samples, compute_ratio, paired=True, method="percentile", rng=0)
    value, low, high = map(
        format_fixed, (compute_ratio(*samples, 0), *bootstrap.confidence_interval)
    )
    return f"{value} [{low}, {high}]"


def generate_merit_tables(data: Dataset, selection: Selection) -> Iterator[str]:
    table = selection.to_frame().set_index("set")
    for section, column in {PRESET: "merit_cost", f"{PRESET}-without-cost": "merit"}.items():
        grid = arrange_grid({walk: table.at[walk.title, f"{column}_by_split"] for walk in WALKS})
        yield format_comparison(section, column, grid)
    yield selection.caption
    regrets = selection.regrets["merit_cost"]
    adaptive, long, short = (
        regrets[[walk.title for walk in WALKS if walk.length == length]].mean(axis="columns")
        for length in (None, 100, 5)
    )
    expensive, best, cheapest = (regrets[walk.title] for walk in MAIN_WALKS)
    contrasts = {
        "mean of all samplings": regrets.mean(axis="columns"),
        "adaptive minus ℓ = 100": adaptive - long,
        "ℓ = 5 minus ℓ = 100": short - long,
        "most expensive minus the paper's best": expensive - best,
        "cheapest minus the paper's best": cheapest - best,
    }
    rows = {title: {"with cost": estimate_merit(data, each)} for title, each in contrasts.items()}
    yield format_markdown_table("Merit", rows)


def tabulate_variants(method: Method, validation: Validation) -> str:
    """Return the merit of the most expensive sampling, with one change to `method` per row."""
    data = method.data
    variants = {
        PAPER_METHOD: method,
        "100 trees": replace(method, model=RandomForestRegressor(100, random_state=0)),
        "with n": replace(method, transform=add_size),
        "`fd` times n": replace(method, transform=scale_to_sums),
        "ρ, k and n as the features": replace(
            method, transform=lambda features, n: data.parameters[["rho", "k", "n"]]
        ),
    }
    for pair in itertools.combinations(data.algorithms, 2):
        variants[" and ".join(pair)] = replace(method, data=data.with_algorithms(pair))
    rows = {}
    for title, variant in variants.items():
        selection = variant.evaluate_walks(MAIN_WALKS[:1], validation)
        regrets = selection.regrets["merit_cost"].iloc[:, 0]
        rows[title] = {"with cost": estimate_merit(variant.data, regrets)}
    return format_markdown_table(f"Merit at {MAIN_WALKS[0].title}", rows)


def generate_importance_tables(method: Method, validation: Validation) -> Iterator[str]:
    variants = {
        PAPER_METHOD: (method, MAIN_WALKS[:2]),
        "`fd` times n": (replace(method, transform=scale_to_sums), MAIN_WALKS[:1]),
    }
    ranks, leading_features = {}, set()
    for title, (variant, walks) in variants.items():
        for walk_title, values in variant.evaluate_walks(walks, validation).importances.items():
            top = values.nlargest(TOP_FEATURE_COUNT).round(3).to_dict()
            yield f"Most important, {title}, {walk_title}: {top}"
            ranks[f"{title}, {walk_title}"] = values.rank(ascending=False)
            leading_features.add(values.idxmax())
    yield format_frame("Rank", pd.DataFrame(ranks).loc[list(PUBLISHED_TOP_FEATURES)].T, decimals=0)
    means, k = method.data.performance.means, method.data.parameters["k"]
    explained = r2_score(means, means.groupby(k).transform("mean"))
    yield f"k explains {explained:.2f} of the variance of the selector's targets"
    correlations = {
        walk.title: correlate_features(walk.get_features(method.data)[sorted(leading_features)], k)
        for walk in MAIN_WALKS[:2]
    }
    yield format_frame("Spearman with k", pd.DataFrame(correlations), decimals=2)


def generate_gain_tables(data: Dataset, baseline: Method, validation: Validation) -> Iterator[str]:
    """Yield the merits with cost, and their paired differences from those of `baseline`."""
    kernel = Method(data, KernelRegressor(), level=0.1, transform=add_size)
    step_and_link = data.with_features(list_step_and_link_features(data))
    methods = {
        PAPER_METHOD: (baseline, WALKS),
        "with 100 trees": (
            replace(baseline, model=RandomForestRegressor(100, random_state=0)),
            MAIN_WALKS,
        ),
        "their features, kernel regression": (replace(kernel, data=baseline.data), MAIN_WALKS),
        "all features, kernel regression": (kernel, WALKS),
        "all features, the default blend": (replace(kernel, model=None), MAIN_WALKS),
        "`step` and `link` alone, kernel regression": (replace(kernel, data=step_and_link), WALKS),
    }
    regrets = {}
    for title, (method, walks) in methods.items():
        by_walk = method.evaluate_walks(walks, validation).regrets["merit_cost"]
        regrets[title] = by_walk[[walk.title for walk in MAIN_WALKS]]
        if walks == WALKS:
            regrets[title]["mean of all 30"] = by_walk.mean(axis="columns")
    for header, reference in {"Merit with cost": None, "Gain": regrets[PAPER_METHOD]}.items():
        rows = {
            title: {
                name: estimate_merit(data, each if reference is None else reference[name] - each)
                for name, each in table.items()
            }
            for title, table in regrets.items()
        }
        yield format_markdown_table(header, rows)


def generate_tables(data: Dataset) -> Iterator[str]:
    validation = Validation(folds=10, progress=True)
    method = Method(select_paper_features(data), RandomForestRegressor(30, random_state=0))
    yield from generate_merit_tables(data, method.evaluate_walks(WALKS, validation))
    yield tabulate_variants(method, validation)
    yield from generate_importance_tables(method, validation)
    yield from generate_gain_tables(data, method, validation)
