"""``Dataset.of`` on several studies, compared with one study that has all their results."""

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.algorithms.portfolio import INDICATORS
from pyela.analysis import Dataset, KernelRegressor, RegressionSelector, standard_sets
from pyela.analysis.data.indicators import BUILTIN_INDICATORS
from pyela.analysis.data.studies.run_merging import BOUNDED_FAMILIES
from pyela.cli import main
from pyela.problems import FAMILY_CLASSES
from pyela.study.design.instance_sources import GeneratorSource

RMNK = {"problem": "rmnk", "n": 8, "m": 2, "k": [0, 2], "rho": 0}
TSP = {"problem": "tsp", "n": [6, 7], "m": 2}
WALK = {"sampling": "random_walk", "length": 10, "measures": ["sup"]}
RUNS = {"algorithms": ["gsemo", "random"], "budget": 40, "repeats": 2, "checkpoints": 4}


@pytest.fixture
def run_study(tmp_path):
    def run(name, instances=RMNK, features=WALK, seed=0, **runs):
        specification = {"seed": seed, "instances": instances, "features": features}
        specification["runs"] = RUNS | runs
        return pyela.Study.run(specification, tmp_path / name, n_jobs=1, progress=False)

    return run


def make_factory(offset, noise=0.0):
    def build(n):
        def evaluate(x):
            value = x @ np.arange(1, n + 1) ** 2 + offset
            return value + noise * np.random.default_rng().normal(), 1 + x[:3].sum()

        return pyela.BlackBox(evaluate, pyela.BitStrings(n), maximise=[True, False])

    return {"factory": build, "n": 8}


def assert_equal_datasets(actual, expected):
    pd.testing.assert_frame_equal(actual.table, expected.table, check_like=True)
    actual = actual.with_algorithms(expected.algorithms)
    for name in "curves", "evaluations", "runs":
        np.testing.assert_allclose(
            getattr(actual.performance, name), getattr(expected.performance, name), rtol=1e-12
        )


def has_note(data, text):
    return any(text in note for note in data.notes)


def test_of_overlapping_instances_equals_one_study(run_study):
    data = Dataset.of([run_study("a"), run_study("b", RMNK | {"k": [2, 4]})])
    assert_equal_datasets(data, Dataset.of(run_study("all", RMNK | {"k": [0, 2, 4]})))
    assert data.groups.is_unique
    assert has_note(data, "4 copies are excluded")
    assert not has_note(data, "different")


def test_of_other_algorithms_samplings_and_measures_equals_one_study(run_study):
    adaptive = {"sampling": "adaptive_walk", "walks": 2, "measures": ["inf"]}
    first = run_study("a", reference="exact")
    features = [WALK | {"measures": ["step"]}, adaptive]
    second = run_study("b", features=features, reference="exact", algorithms=["random", "ipls"])
    features = [WALK | {"measures": ["step", "sup"]}, adaptive]
    algorithms = ["gsemo", "random", "ipls"]
    expected = run_study("all", features=features, reference="exact", algorithms=algorithms)
    assert_equal_datasets(Dataset.of([first, second]), Dataset.of(expected))


def test_of_best_known_scores_come_from_one_study_or_are_rejected(run_study):
    first, larger = run_study("a"), run_study("b", algorithms=["gsemo", "random", "ipls"])
    data = Dataset.of([first, larger])
    assert_equal_datasets(data, Dataset.of(larger))
    assert not has_note(data, "different scores")
    more_runs = run_study("c", algorithms="gsemo", repeats=3)
    data = Dataset.of([more_runs, first])
    assert_equal_datasets(data, Dataset.of(first))
    assert has_note(data, "another reference than the other runs on their instance: 2 runs")
    with pytest.raises(ValueError, match=r"'a', 'd' ran different algorithms.*not comparable"):
        Dataset.of([first, run_study("d", algorithms="ipls")])


def test_of_rejects_hypervolumes_whose_reference_point_depends_on_runs(run_study):
    studies = [
        run_study(name, TSP, algorithms=name, reference="exact") for name in ("gsemo", "random")
    ]
    with pytest.raises(ValueError, match="'hv_deviation' is relative to"):
        Dataset.of(studies)
    assert Dataset.of(studies, indicator="epsilon").algorithms == ["gsemo", "random"]


def test_bounded_families_are_those_whose_problems_have_bounds():
    for family in FAMILY_CLASSES:
        has_bounds = GeneratorSource(family).build_example(8, 2).bounds is not None
        assert has_bounds == (family in BOUNDED_FAMILIES)


def test_of_families_keeps_common_algorithms_and_checkpoints(run_study):
    first = run_study("a", algorithms=["gsemo", "random", "ipls"])
    second = run_study("b", TSP, WALK | {"measures": ["inf"]}, budget=60, checkpoints=6)
    data = Dataset.of([first, second])
    assert data.families.tolist() == ["rmnk", "rmnk", "tsp", "tsp"]
    assert data.algorithms == ["gsemo", "random"]
    assert data.performance.evaluations[:, 0].tolist() == [[20, 40]] * 2 + [[30, 60]] * 2
    np.testing.assert_allclose(
        data.performance.curves[2:], Dataset.of(second).performance.curves[:, :, 2::3]
    )
    assert data.table["k"].isna().tolist() == [False, False, True, True]
    for text in "algorithms 'ipls'", "40 in 'a', 60 in 'b'", "checkpoints", "'tsp' instances":
        assert has_note(data, text)
    listed = run_study("c", TSP, checkpoints=[5], indicator="epsilon")
    data = Dataset.of([first, listed])
    assert (data.performance.indicator, data.performance.curves.shape[2]) == ("epsilon", 1)
    with pytest.raises(ValueError, match="do not all have 'hv_deviation'"):
        Dataset.of([first, listed], indicator="hv_deviation")


def test_of_rejects_incomparable_studies(run_study):
    first = run_study("a")
    with pytest.raises(ValueError, match=r"same instances .* runs\.budget is 40 in 'a', 50 in 'b'"):
        Dataset.of([first, run_study("b", budget=50)])
    with pytest.raises(ValueError, match="no algorithm has runs"):
        Dataset.of([first, run_study("c", TSP, algorithms="ipls")])
    for argument in [], "results", [first, None]:
        with pytest.raises(ValueError, match="needs a Study"):
            Dataset.of(argument)


def test_of_combines_custom_indicator_with_its_direction(run_study):
    def run(name, factor, instances):
        def size(front, reference):
            return factor * len(front)

        return run_study(name, instances, indicator=[{"function": size, "maximise": True}])

    first = run("a", 1, RMNK)
    for studies in first, [first, run("b", 1, TSP)]:
        performance = Dataset.of(studies).performance
        assert (performance.indicator, performance.maximise) == ("size", True)
    with pytest.raises(ValueError, match="'size' has other code"):
        Dataset.of([first, run("c", 2, TSP)])


def test_of_combines_algorithms_with_fixed_reference_point(run_study):
    options = {"indicator": "hypervolume", "reference_point": 1e6}
    studies = [run_study(name, TSP, algorithms=name, **options) for name in ("gsemo", "random")]
    assert_equal_datasets(Dataset.of(studies), Dataset.of(run_study("all", TSP, **options)))


def test_of_renames_label_with_other_settings(run_study):
    studies = [
        run_study(
            name,
            features=WALK | {"label": "walk", "length": size},
            algorithms=[{"name": "nsga2", "population": size, "label": "mine"}],
            reference="exact",
        )
        for name, size in {"a": 6, "b": 10}.items()
    ]
    data = Dataset.of(studies)
    assert data.configurations["population"].to_dict() == {"mine": 6, "mine@b": 10}
    assert data.settings["length"].to_dict() == {"walk": 6, "walk@b": 10}
    assert data.performance.means["mine@b"].equals(Dataset.of(studies[1]).performance.means["mine"])
    assert studies[1].runs["algorithm"].unique().tolist() == ["mine"]


def test_of_renames_function_with_other_code(run_study):
    def make_algorithm(batch_size):
        def sample_batches(problem, budget, seed):
            for index in range(budget // batch_size):
                problem.evaluate(problem.space.sample_solutions(batch_size, rng=index))

        return [{"function": sample_batches}]

    studies = [
        run_study(name, algorithms=make_algorithm(size), reference="exact")
        for name, size in {"a": 4, "b": 5, "c": 5}.items()
    ]
    assert Dataset.of(studies).algorithms == ["sample_batches", "sample_batches@b"]


@pytest.mark.parametrize("noise", [0, 0.1])
def test_of_separates_different_problems_with_equal_ids(run_study, noise):
    offsets = {"a": 10, "b": 20, "c": 20}
    studies = [run_study(name, make_factory(offset, noise)) for name, offset in offsets.items()]
    assert studies[0].instances["instance"].equals(studies[1].instances["instance"])
    data = Dataset.of(studies)
    assert data.families.tolist() == ["build", "build@b"]
    assert data.groups.is_unique
    assert has_note(data, "builds other problems in 'b'")


def test_of_groups_copies_from_studies_with_other_seeds(run_study, tmp_path):
    path = tmp_path / "instance.dat"
    pyela.RMNK.generate(n=8, m=2, k=1, rho=0, rng=1).save(path)
    instances = [make_factory(10), {"files": [path]}, RMNK | {"k": 0}]
    data = Dataset.of([run_study(str(seed), instances, seed=seed) for seed in (1, 2)])
    counts = data.groups.groupby(data.instances.str.partition("-").get_level_values(0)).nunique()
    assert (len(data), counts.to_dict()) == (6, {"build": 1, "file": 1, "rmnk": 2})
    assert data.families.value_counts().to_dict() == {"rmnk": 4, "build": 2}


@pytest.mark.usefixtures("skip_figures")
def test_report_command_combines_studies_and_holds_out_families(run_study, monkeypatch, capsys):
    first = run_study("a", RMNK | {"replicates": 5})
    run_study("b", TSP)
    monkeypatch.chdir(first.folder.parent)
    options = ["--only", "merit", "--trees", "3", "--jobs", "1", "--test-families"]
    assert main(["report", "a", "b", *options, "tsp"]) == 0
    assert "trained on 'rmnk', tested on 'tsp'" in capsys.readouterr().out
    page = (first.folder.parent / "a-b-report/index.html").read_text()
    assert "instances of each split: 10 and 2" in page
    assert "rmnk (10), tsp (2)" in page
    for arguments, message in [
        (["a", "b", *options, "tspp"], "did you mean 'tsp'"),
        (["a", "b", *options, "each"], "and there are 2"),
        (["a", "a-b-report"], "only studies can be combined"),
        (["a", "a/study.json"], "either files or directories"),
    ]:
        assert main(["report", *arguments]) == 2
        assert message in capsys.readouterr().err


def test_selector_from_study_predicts_from_features_function(run_study):
    cheap, costly = (pyela.RandomWalk(length, measures=["sup", "fv"]) for length in (5, 20))
    adaptive = pyela.AdaptiveWalk(walks=2, measures=["inf"])
    instances = RMNK | {"m": [2, 3], "replicates": 3}
    data = Dataset.of(run_study("a", instances, [cheap, costly, adaptive]))
    problems = [pyela.RMNK.generate(n=8, m=m, k=1, rho=0, rng=1) for m in (2, 3)]
    for subset, samplings in [
        (data, [costly, adaptive]),
        (data.with_samplings(["random_walk length=5"]), [cheap]),
    ]:
        names = next(iter(standard_sets(subset).values()))
        selector = RegressionSelector(KernelRegressor()).fit(
            subset.table[names], subset.performance.means
        )
        frame = pyela.features(problems, *samplings, rng=1)
        expected = selector.predict_performance(frame[names])
        for index, problem in enumerate(problems):
            series = pyela.features(problem, *samplings, rng=1)
            assert set(names).issubset(series.index) == (problem.m == 2)
            np.testing.assert_allclose(selector.predict_performance(series), expected.iloc[[index]])
            assert selector.predict(series).tolist() == [expected.iloc[index].idxmin()]
        with pytest.raises(ValueError, match=r"X lacks .*_rws.*samplings and measures"):
            selector.predict(pyela.features(problems[1], adaptive, rng=1))


def test_of_separates_custom_measures_with_one_name_and_other_code(run_study):
    def compute_max(objectives, neighbour_objectives):
        return objectives.max()

    def compute_min(objectives, neighbour_objectives):
        return objectives.min()

    studies = [
        run_study(name, RMNK | {"k": k}, WALK | {"measures": ["sup", {"mine": function}]})
        for name, k, function in [
            ("a", 0, compute_max),
            ("b", 1, compute_min),
            ("c", 2, compute_max),
        ]
    ]
    data = Dataset.of(studies)
    table = data.table.set_index("k").sort_index()
    assert table["mine_avg_rws"].notna().tolist() == [True, False, True]
    assert table["mine@b_avg_rws"].notna().tolist() == [False, True, False]
    assert has_note(data, "The measure 'mine' has other settings or code in 'b'")


def test_of_does_not_count_standard_errors_as_missing_features(run_study):
    with_errors = run_study("a", features=WALK | {"walks": 2, "standard_errors": True})
    data = Dataset.of([with_errors, run_study("b", TSP, WALK | {"walks": 2})])
    assert data.standard_errors["sup_avg_rws"].count() == 2 and not has_note(data, "lack")


def test_builtin_indicators_match_those_of_studies(run_study):
    study = run_study("a", indicator=list(INDICATORS))
    assert study.indicators == {
        name: each.is_maximised for name, each in BUILTIN_INDICATORS.items()
    }
    assert Dataset(runs=study.runs, indicator="igd_plus_normalised").performance.sign == 1
