"""The size, legend, display names and `ax` argument of every plot."""

import inspect
import io
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import pyela
from pyela import analysis
from pyela.analysis.output.plot_labels import format_algorithm_name, wrap_label

ALGORITHMS = {"low": "gsemo", "high": "nsga2(population=20)"}
ALGORITHM_TEXTS = ("G-SEMO", "NSGA-II (population=20)")
# For each plot: whether it takes `ax`, and texts that it shows.
PLOTS = {
    "comparison": (True, (*ALGORITHM_TEXTS, "ε indicator", "quartiles")),
    "ranks": (True, (*ALGORITHM_TEXTS, "critical difference")),
    "anytime": (True, (*ALGORITHM_TEXTS, "ε indicator", "95 % interval")),
    "prediction": (True, ALGORITHM_TEXTS),
    "predictions": (False, (*ALGORITHM_TEXTS, "ε indicator")),
    "association": (False, ("ρ", "cluster 1")),
    "importance": (False, (*ALGORITHM_TEXTS, "cluster 1")),
    "dependence": (False, (*ALGORITHM_TEXTS, "ε indicator")),
    "dependence of one feature": (True, ALGORITHM_TEXTS),
    "effects": (True, ALGORITHM_TEXTS),
    "space": (True, ALGORITHM_TEXTS),
    "classification": (True, ("best on average",)),
    "tree": (True, ALGORITHM_TEXTS),
    "merit": (True, ("single best solver",)),
    "sampling": (False, ("cheapest within 0.5 of best",)),
    "sampling features": (False, ("x_rws",)),
    "sampling importance": (False, ("x_rws",)),
    "stability": (True, ("x_rws", "medium")),
    "front": (True, ("knee",)),
    "convergence": (True, ("hypervolume",)),
}
SINGLE_SERIES_PLOTS = {"sampling importance", "convergence"}


@pytest.fixture(scope="module")
def plots(tables):
    runs = tables["runs"].replace({"algorithm": ALGORITHMS})
    features = tables["features"].assign(x_rws_se=0.1)
    data = analysis.Dataset(**tables | {"runs": runs, "features": features})
    options = {"validation": analysis.Validation(folds=2, trees=2, n_jobs=1)}
    association = analysis.associate(data, n_jobs=1)
    prediction = analysis.predict_performance(data, **options)
    importance = analysis.feature_importance(data, trees=5, **options)
    dependence = analysis.compute_partial_dependence(data, importance=importance, **options)
    sampling = analysis.compare_samplings(data, ["rho"], margin=0.5, **options)
    run = pyela.run(pyela.RMNK.generate(rho=0, m=3, n=10, k=1, rng=1), "gsemo", budget=50, rng=1)
    yield {
        "comparison": analysis.compare_algorithms(data).plot,
        "ranks": analysis.compute_critical_difference(data).plot,
        "anytime": analysis.compute_anytime_curves(data).plot,
        "prediction": prediction.plot,
        "predictions": prediction.plot_predictions,
        "association": association.plot,
        "importance": partial(importance.plot, clusters=association.clusters),
        "dependence": dependence.plot,
        "dependence of one feature": partial(dependence.plot, dependence.predictors[:1]),
        "effects": analysis.main_effects(data).plot,
        "space": analysis.project_instances(data, **options).plot,
        "classification": analysis.select_by_classification(data, **options).plot,
        "tree": analysis.decision_tree(data, **options).plot,
        "merit": analysis.select_by_regression(data, **options).plot,
        "sampling": sampling.plot,
        "sampling features": sampling.plot_features,
        "sampling importance": sampling.plot_importance,
        "stability": analysis.compute_feature_stability(data).plot,
        "front": run.plot_front,
        "convergence": run.plot_convergence,
    }
    plt.close("all")


def list_texts(figure):
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


def assert_fits_column(figure):
    figure.get_layout_engine().execute(figure)
    width, height = figure.get_size_inches()
    box = figure.get_tightbbox()
    assert width == 3.4 and height <= 8.5
    assert min(box.x0, box.y0, width - box.x1, height - box.y1) > -0.01
    assert min(text.get_fontsize() for text in list_texts(figure)) >= 7


@pytest.mark.parametrize("name", PLOTS)
def test_plot_fits_column_and_accepts_size_and_ax(name, plots):
    plot, (accepts_ax, expected_texts) = plots[name], PLOTS[name]
    figure = plot().figure
    assert_fits_column(figure)
    shown = " ".join(text.get_text().replace("\n", " ") for text in list_texts(figure))
    assert [text for text in expected_texts if text not in shown] == [] and "gsemo" not in shown
    has_legend = bool(figure.legends or figure.axes[0].get_legend())
    assert has_legend == (name not in SINGLE_SERIES_PLOTS)
    assert plot(size=(6, 4)).figure.get_size_inches().tolist() == [6, 4]
    if accepts_ax:
        figure = Figure()
        ax = figure.subplots()
        assert plot(ax=ax).figure is figure and figure.axes == [ax] and ax.has_data()
        assert bool(ax.get_legend()) == has_legend and not figure.legends
        assert figure.get_size_inches().tolist() == list(plt.rcParams["figure.figsize"])


def test_every_plot_method_of_a_result_accepts_size():
    methods = [
        method
        for type_name in analysis.__all__
        for name, method in inspect.getmembers(getattr(analysis, type_name), inspect.isfunction)
        if name.startswith("plot")
    ]
    assert methods
    assert [each for each in methods if "size" not in inspect.signature(each).parameters] == []


def test_plots_of_thirty_algorithms_fit_column():
    rng = np.random.default_rng(0)
    names = [f"nsga2(population={size}, crossover=0.5)" for size in range(100, 130)]
    features = pd.DataFrame(rng.random((20, 2)), columns=["x", "y"]).assign(instance=range(20))
    keys = {"instance": range(20), "algorithm": names, "evaluations": [10, 20]}
    runs = pd.MultiIndex.from_product(keys.values(), names=keys).to_frame(index=False)
    data = analysis.Dataset(features, runs.assign(hv_deviation=rng.random(len(runs))))
    validation = analysis.Validation(folds=2, trees=2, n_jobs=1)
    importance = analysis.feature_importance(data, trees=1, validation=validation)
    for result in (
        analysis.compute_critical_difference(data),
        analysis.compute_anytime_curves(data),
        analysis.project_instances(data, validation=validation),
        analysis.compute_partial_dependence(data, importance=importance, validation=validation),
    ):
        assert len(result.summary()) == 30
        assert_fits_column(result.plot())


def test_association_plot_represents_each_feature_once():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.tile(rng.random((12, 3)), 4) + rng.normal(0, 0.01, (12, 12)))
    result = analysis.associate(table.add_prefix("x"), n_jobs=1)
    labels = [text.get_text() for text in result.plot(3).axes[-1].get_yticklabels()]
    assert sorted(int(label[1:].removesuffix(" +3")) % 3 for label in labels) == [0, 1, 2]
    assert len(result.plot().axes[-1].get_yticklabels()) == 12
    assert len(result.plot(size=(3.4, 2)).axes[-1].get_yticklabels()) == 7


def test_saved_pdf_has_truetype_fonts(plots):
    stream = io.BytesIO()
    plots["ranks"]().savefig(stream, format="pdf")
    assert b"/FontFile2" in stream.getvalue() and b"/Type3" not in stream.getvalue()


@pytest.mark.parametrize("size", [3, (3,), (0, 2), (3, np.nan), (None, 2), "ab", (300, 200)])
def test_invalid_size_is_rejected(size, plots):
    with pytest.raises(ValueError, match="size must be"):
        plots["ranks"](size=size)
    with pytest.raises(pyela.InputError, match="size must be"):
        plots["front"](size=size)


def test_invalid_ax_is_rejected(plots):
    with pytest.raises(ValueError, match="either ax or size"):
        plots["ranks"](ax=Figure().subplots(), size=(3, 2))
    with pytest.raises(ValueError, match="ax needs a single feature"):
        plots["dependence"](ax=Figure().subplots())


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("ipls", "I-PLS"),
        ("moead_sc(delta=1)", "MOEA/D-SC (delta=1)"),
        ("my_gsemo(a=1)", "my_gsemo(a=1)"),
        ("$x$", r"\$x\$"),
    ],
)
def test_format_algorithm_name_keeps_user_labels(label, expected):
    assert format_algorithm_name(label) == wrap_label(format_algorithm_name(label), 30) == expected
