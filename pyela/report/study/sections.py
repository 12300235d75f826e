"""The sections of a study report: the analysis, settings, description and figures of each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd

from pyela import analysis
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.methods.model_weights import BlendResult, describe_weights, format_weights
from pyela.analysis.models.cross_validation import Validation
from pyela.analysis.output.result import Result
from pyela.landscape import catalogue
from pyela.report.html_writer import FigureSpec

# Values of the catalogue's `source` column.
_PAPER_SOURCES = "liefooghe2020", "cosson2022"
_MAX_CONFIGURATION_FIGURE_COUNT = 12
_RANK_DESCRIPTION = (
    "Rank is 1 + the number of sets that are significantly better (Mann–Whitney, Bonferroni). "
    "Sets of equal rank can still differ."
)


@dataclass(frozen=True)
class SectionContent:
    """An analysis result, how to read it, its figures, and further CSV tables by file stem.

    `findings` are sentences on what the default model chose.
    """

    result: Result
    description: str
    figures: list[FigureSpec]
    extra_tables: Mapping[str, pd.DataFrame] = frozendict()
    findings: Sequence[str] = ()

    def add_model_weights(
        self,
        name: str,
        result: BlendResult | None,
        describe: Callable[[BlendResult], list[str]] = BlendResult.describe_models,
    ) -> SectionContent:
        """Return a copy with the default model's weights in `result`, as sentences and a table."""
        if result is None or result.weights.empty:
            return self
        tables = {**self.extra_tables, f"{name}-weights": result.weights}
        return replace(self, extra_tables=tables, findings=describe(result))


@dataclass
class SectionBuilder:
    """Runs each section's analysis. A method raises `NotSupported` if the data is insufficient.

    Attributes
    ----------
    data : Dataset
        All instances, for the analyses that are cheap.
    model_data : Dataset
        The random subset of `data` that models are trained and tested on.
    validation : Validation
        The models and splits.
    paper : bool
        Whether to use the papers' settings.
    clusters : Series or None
        Each feature's cluster: set by the association section, used by the importance section.
    """

    data: Dataset
    model_data: Dataset
    validation: Validation
    paper: bool
    clusters: pd.Series | None = None

    @property
    def _feature_sets(self) -> dict[str, list[str]]:
        return analysis.standard_sets(self.model_data, parameters=self.paper)

    @property
    def _largest_feature_set(self) -> list[str] | None:
        return next(iter(self._feature_sets.values()), None)

    @property
    def _level(self) -> float:
        """The weight of an instance's mean performance in the selector's regression targets."""
        return 1.0 if self.paper else analysis.RegressionSelector().level

    @cached_property
    def _importance(self) -> analysis.Importance:
        trees = 50_000 if self.paper else max(500, 6000 // max(3, len(self.data.algorithms)))
        return analysis.feature_importance(
            self.model_data, self._largest_feature_set, trees=trees, validation=self.validation
        )

    @property
    def _truncation_note(self) -> str:
        return " Only the best algorithms are shown." if len(self.data.algorithms) > 6 else ""

    def build_algorithms(self) -> SectionContent:
        result = analysis.compare_algorithms(self.data)
        description = (
            "An algorithm is outperformed on an instance if another algorithm's runs are "
            "significantly better; with few runs, a worse algorithm is often not outperformed. "
            "The virtual best solver uses the best algorithm for each "
            "instance: the larger its gap to the best mean, the more selection can gain."
        )
        caption = "Each algorithm's mean over runs, across the instances."
        return SectionContent(result, description, [FigureSpec("algorithms", result.plot, caption)])

    def build_ranks(self) -> SectionContent:
        result = analysis.compute_critical_difference(self.data)
        description = (
            "The algorithms are ranked on each instance, from 1 for the best. Friedman's test asks "
            "whether any mean ranks differ. If so, two algorithms differ significantly where their "
            "mean ranks are further apart than the critical difference."
        )
        caption = "A thick bar joins algorithms that are not shown to differ, nor to be equal."
        figures = [FigureSpec("ranks", result.plot, caption)]
        return SectionContent(result, description, figures, {"ranks-pairs": result.pairs})

    def build_anytime(self) -> SectionContent:
        result = analysis.compute_anytime_curves(self.data)
        description = (
            "The results that smaller budgets would have given. Where two curves cross, the better "
            "algorithm depends on the budget. The bands include the variation between instances, "
            "so they can overlap although one algorithm is better on every instance."
        )
        caption = "Each algorithm's mean at each checkpoint." + self._truncation_note
        return SectionContent(result, description, [FigureSpec("anytime", result.plot, caption)])

    def build_prediction(self) -> SectionContent:
        result = analysis.predict_performance(
            self.model_data, self._feature_sets, validation=self.validation
        )
        description = (
            "A model predicts each algorithm's convergence curve on held-out instances. R² is the "
            "fraction of the variance that it explains: 1 is perfect, and 0 is no better than the "
            "mean. Adjusted R² corrects for the p predictors, and is omitted unless each test set "
            f"has more than 2p instances. {_RANK_DESCRIPTION}"
        )
        scatter_caption = "Each point is a held-out instance; exact predictions lie on the line."
        figures = [
            FigureSpec("prediction", result.plot, "R² by feature set, ± one standard deviation."),
            FigureSpec(
                "predicted", result.plot_predictions, scatter_caption + self._truncation_note
            ),
        ]
        content = SectionContent(result, description, figures, {"prediction-splits": result.scores})
        return content.add_model_weights("prediction", result)

    def build_association(self) -> SectionContent:
        result = analysis.associate(self.data, n_jobs=self.validation.n_jobs)
        self.clusters = result.clusters
        description = (
            "Features with a strong positive (red) or negative (blue) rank correlation carry the "
            "same information. They are clustered by Ward's method on 1 − |τ|. A parameter, in "
            "bold, shows what the features of its cluster respond to."
        )
        caption = (
            "The further right two features merge, the more similar; grey is undefined. A feature "
            "with “+3” represents three similar ones that only association.csv has."
        )
        figures = [FigureSpec("association", result.plot, caption)]
        return SectionContent(result, description, figures)

    def build_importance(self) -> SectionContent:
        result = self._importance
        description = (
            "A longer bar marks a feature that is more informative about the algorithm's "
            "performance. The trees split at random, so that correlated features do not mask one "
            "another."
        )
        draw = partial(result.plot, clusters=self.clusters)
        caption = "The most important features, coloured by cluster." + self._truncation_note
        return SectionContent(result, description, [FigureSpec("importance", draw, caption)])

    def build_dependence(self) -> SectionContent:
        result = analysis.compute_partial_dependence(
            self.model_data, importance=self._importance, validation=self.validation
        )
        description = (
            "A model predicts the final performance from the most important features, without "
            "near-copies. Each curve is its mean prediction as one feature varies and the others "
            "are fixed. The curves describe the model: trust them as far as its R² is high."
        )
        caption = "Partial dependence on the most important features." + self._truncation_note
        figures = [FigureSpec("dependence", result.plot, caption)]
        findings = [] if result.weights.empty else [f"Model: {format_weights(result.weights)}."]
        return SectionContent(result, description, figures, findings=findings)

    def build_effects(self) -> SectionContent:
        result = analysis.main_effects(self.data)
        description = (
            "A linear model of each algorithm's final performance in the instances' sizes and "
            "parameters. If an interval excludes 0, the term is significant with the others fixed. "
            "If it includes 0, the effect can still be as large as its ends."
        )
        caption = f"The change in {self.data.performance.indicator} for one standard deviation."
        return SectionContent(result, description, [FigureSpec("effects", result.plot, caption)])

    def build_space(self) -> SectionContent:
        result = analysis.project_instances(
            self.model_data, self._largest_feature_set, validation=self.validation
        )
        description = (
            "The features are projected onto a plane, along the directions that covary most with "
            "the algorithms' ranks. An algorithm's region is where it is most often best. The "
            "regions are meaningful if they beat the most frequent winner on held-out instances."
        )
        caption = "Each point is an instance, marked by its best algorithm; regions are shaded."
        figures = [FigureSpec("space", result.plot, caption)]
        return SectionContent(result, description, figures, {"space-axes": result.correlations})

    def build_classification(self) -> SectionContent:
        result = analysis.select_by_classification(
            self.model_data, self._feature_sets, validation=self.validation
        )
        description = (
            "A forest selects the algorithm for held-out instances. The first error rate counts "
            "instances where another algorithm has a better mean; the second, which needs repeated "
            f"runs, those where another is significantly better, so it is low with few runs. "
            f"{_RANK_DESCRIPTION}"
        )
        caption = "Lower is better. The single best solver is that of the training instances."
        figures = [FigureSpec("classification", result.plot, caption)]
        extra_tables = {"classification-splits": result.scores}
        return SectionContent(result, description, figures, extra_tables)

    def build_tree(self) -> SectionContent:
        result = analysis.decision_tree(
            self.model_data, self._largest_feature_set, validation=self.validation
        )
        description = "Follow the conditions from the root at the top to the algorithm, in bold."
        caption = "A node's bar shows how often each algorithm has the best mean there."
        return SectionContent(result, description, [FigureSpec("tree", result.plot, caption)])

    def build_merit(self) -> SectionContent:
        result = analysis.select_by_regression(
            self.model_data, self._feature_sets, level=self._level, validation=self.validation
        )
        description = (
            "A model scores each algorithm on the instance, and the best is selected. Merit is 0 "
            "for the virtual best solver and 1 for the single best, so selection helps below 1. "
            "With cost, the features' evaluations are deducted from the budget; that is undefined "
            "if they exceed the range of the checkpoints. The virtual best solver benefits from "
            "run-to-run noise, so even a perfect selector scores above 0, within the noise floor."
        )
        figures = [FigureSpec("merit", result.plot, "Lower is better.")]
        return SectionContent(result, description, figures).add_model_weights("merit", result)

    def build_sampling(self) -> SectionContent:
        result = analysis.compare_samplings(
            self.model_data, level=self._level, validation=self.validation
        )
        description = (
            "Deviation is a typical feature's distance from its value under the most expensive "
            "sampling of the same kind. R² is how well the features predict a generator parameter, "
            "and a lower merit is a better selector. A sampling is marked only if it is shown "
            "to be near the best; sampling.csv has every sampling's bound, as *_excess."
        )
        figures = [FigureSpec("sampling", result.plot, "Accuracy against the mean cost.")]
        kinds = result.table["kind"]
        for suffix, kind in zip("abc", kinds[kinds.duplicated()].unique(), strict=False):
            variable = kind.replace("_", " ") or "cost"
            caption = f"Convergence of the most important features as the {variable} grows."
            draw = partial(result.plot_features, kind=kind)
            figures.append(FigureSpec(f"sampling-features-{suffix}", draw, caption))
        if result.selection:
            caption = "The selector's most important features."
            figures.append(FigureSpec("sampling-importance", result.plot_importance, caption))
        content = SectionContent(
            result, description, figures, {"sampling-features": result.features}
        )
        return content.add_model_weights(
            "sampling",
            result.selection,
            lambda each: [f"Selector, over all samplings: {describe_weights(each.weights)}."],
        )

    def build_stability(self) -> SectionContent:
        result = analysis.compute_feature_stability(self.data)
        description = (
            "A feature's error is how much it would vary with another seed, and its spread how "
            "much it varies between these instances. At a ratio near 1, the differences between "
            "instances are sampling noise, and the feature needs longer or more walks. Below 0.3, "
            "noise is under a tenth of its variance. A short walk's errors are rough: often too "
            "small for means, and too large for autocorrelations, whose ratio can then exceed 1."
        )
        caption = "Each feature's standard error relative to its spread; lower is more stable."
        return SectionContent(result, description, [FigureSpec("stability", result.plot, caption)])

    def build_configuration(self) -> SectionContent:
        result = analysis.compare_configurations(self.model_data, validation=self.validation)
        description = (
            "For each parameter that has several values: how often each value has the best mean, "
            "and a rule for choosing it. Trust a rule only if it is right on more held-out "
            "instances than the most frequent value. The gain is the improvement on the single "
            "best setting when a model chooses the value for each held-out instance; choosing "
            "helps if its interval is above 0."
        )
        keys = list(result.regrets)[:_MAX_CONFIGURATION_FIGURE_COUNT]
        figures = [
            FigureSpec(
                f"configuration-{number}",
                partial(result.plot, algorithm, parameter),
                f"Which value of {parameter} suits which instances, for {algorithm}.",
            )
            for number, (algorithm, parameter) in enumerate(keys, 1)
        ]
        tables = {"configuration-gains": result.gains}
        content = SectionContent(result, description, figures, tables)
        return content.add_model_weights("configuration", result)


# Each section's title and builder method, in page order. The keys are values of `--only`.
SECTIONS = frozendict(
    algorithms=("Algorithm comparison", SectionBuilder.build_algorithms),
    ranks=("Mean ranks", SectionBuilder.build_ranks),
    anytime=("Anytime performance", SectionBuilder.build_anytime),
    prediction=("Performance prediction", SectionBuilder.build_prediction),
    association=("Association between features", SectionBuilder.build_association),
    importance=("Feature importance", SectionBuilder.build_importance),
    dependence=("Partial dependence", SectionBuilder.build_dependence),
    effects=("Effect sizes", SectionBuilder.build_effects),
    space=("Instance space", SectionBuilder.build_space),
    classification=("Selection by classification", SectionBuilder.build_classification),
    tree=("Decision tree", SectionBuilder.build_tree),
    merit=("Selection by regression", SectionBuilder.build_merit),
    sampling=("Sampling cost and accuracy", SectionBuilder.build_sampling),
    stability=("Stability of the features", SectionBuilder.build_stability),
    configuration=("Configuration by features", SectionBuilder.build_configuration),
)


def select_paper_features(data: Dataset) -> Dataset:
    """Restrict each sampling to the features of the papers whose complete set it has.

    A sampling that has no paper's complete set is not restricted.
    """
    features = catalogue()
    selected: set[str] = set()
    for sampling in data.samplings.values():
        available = set(sampling.values.columns)
        of_kind = features[features["needs"].str.startswith(sampling.kind.replace("_", " "))]
        paper_sets = [
            set(of_kind["name"][of_kind["source"].str.contains(source)])
            for source in _PAPER_SOURCES
        ]
        selected |= set().union(*(names for names in paper_sets if names <= available)) or available
    return data.with_features(selected)
