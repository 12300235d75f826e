"""Groups of instances: copies of one problem must not leak across a split."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, RepeatedKFold, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor

import pyela
from pyela import analysis
from pyela.analysis import Dataset, KernelRegressor, Validation
from pyela.analysis.data.instance_groups import SEEDED_GENERATORS
from pyela.analysis.models.adapters import get_fitted_attribute
from pyela.cli import main
from pyela.problems import FAMILY_CLASSES


def make_tables(copy_count, jitter=0.0, problem_count=40):
    """Features and results are independent, so only leakage makes the results predictable."""
    rng = np.random.default_rng(0)
    problems = np.tile(np.arange(problem_count), copy_count)
    ids = pd.DataFrame({"instance": [f"i{index:03}" for index in range(len(problems))]})
    values, results = rng.random((problem_count, 4))[problems], rng.random((problem_count, 2))
    values += jitter * rng.normal(size=values.shape)
    features = ids.join(pd.DataFrame(values, columns=list("wxyz")))
    runs = ids.join(pd.DataFrame(results[problems], columns=["a", "b"]))
    return features, runs, pd.Series(problems, ids["instance"])


def compute_r2(data, **options):
    validation = Validation(n_jobs=1, **{"folds": 5} | options)
    first_set = dict(list(analysis.standard_sets(data).items())[:1])
    result = analysis.predict_performance(data, first_set, validation=validation)
    return result.to_frame()["r2"].iloc[0]


def assert_groups_not_split(data, problems, **options):
    problems = problems[data.instances].to_numpy()
    for train, test in Validation(**options).splits(data):
        assert not set(problems[train]) & set(problems[test])
        assert sorted([*train, *test]) == list(range(len(data)))


@pytest.mark.parametrize("options", [{}, {"folds": 3}, {"holdouts": 4}])
def test_splits_keep_repeated_feature_rows_together(options):
    features, runs, problems = make_tables(5)
    data = Dataset(features, runs, maximise=False)
    assert_groups_not_split(data, problems, **options)
    assert_groups_not_split(data.sample(120, rng=0), problems, **options)


@pytest.mark.parametrize("options", [{"folds": 2}, {"trees": 10}])
def test_copies_do_not_make_noise_predictable(options):
    features, runs, _ = make_tables(5)
    assert compute_r2(Dataset(features, runs, maximise=False), **options) < 0.1


def test_selection_and_tree_do_not_memorise_copies(fast_validation):
    data = Dataset(*make_tables(5)[:2], maximise=False)
    merit = (
        analysis.select_by_regression(data, validation=fast_validation).to_frame()["merit"].item()
    )
    assert merit > 0.3
    assert analysis.decision_tree(data, depth=10, validation=fast_validation).error > 0.3


def test_splits_without_copies_equal_scikit_learn(dataset):
    validation = Validation(holdouts=3)
    for splits, splitter in (
        (validation.splits(dataset), ShuffleSplit(3, test_size=12, random_state=validation.seed)),
        (
            Validation().splits(dataset),
            RepeatedKFold(n_splits=5, n_repeats=2, random_state=validation.seed),
        ),
    ):
        for split, expected in zip(splits, splitter.split(dataset.instances), strict=True):
            np.testing.assert_array_equal(np.hstack(split), np.hstack(expected))


def test_coarse_or_missing_features_are_not_copies():
    values = np.random.default_rng(0).integers(0, 8, (200, 2)) / 10
    values[:20] = np.nan
    data = Dataset(pd.DataFrame(values, columns=["x", "y"]).assign(instance=range(200)))
    assert data.groups.is_unique


def test_many_equal_integer_features_are_copies():
    values = np.tile(np.random.default_rng(0).integers(0, 50, (30, 4)), (3, 1))
    data = Dataset(pd.DataFrame(values, columns=list("wxyz")).assign(instance=range(90)))
    assert data.groups.value_counts().tolist() == [3] * 30


@pytest.mark.parametrize("source", ["series", "dict", "features", "runs", "instances"])
def test_explicit_groups_are_not_split_and_are_not_features(source):
    features, runs, problems = make_tables(3, jitter=0.01)
    tables = {"features": features, "runs": runs, "instances": features[["instance"]]}
    groups = {"series": problems, "dict": problems.to_dict()}.get(source, "family")
    if source in tables:
        tables[source] = tables[source].assign(family=problems.to_numpy())
    data = Dataset(**tables, maximise=False, groups=groups)
    assert_groups_not_split(data, problems)
    assert (list(data.table), data.algorithms) == (list("wxyz"), ["a", "b"])


@pytest.mark.parametrize(
    ("groups", "message"),
    [("family", "unknown groups column"), ({"i000": 1}, "no entry .* 'i001'"), ([1], "got list")],
)
def test_dataset_rejects_invalid_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        Dataset(make_tables(1)[0], groups=groups)


def test_splits_reject_too_few_groups_unless_instances_are_distinct():
    features = make_tables(10, problem_count=4)[0]
    with pytest.raises(ValueError, match="there are 4 if each group counts once"):
        Validation().splits(Dataset(features))
    assert len(Validation().splits(Dataset(features, groups="instance"))) == 10


def test_report_command_applies_groups_option(tmp_path, capsys):
    features, runs, problems = make_tables(2, jitter=0.01)
    features.assign(family=problems.to_numpy()).to_csv(tmp_path / "features.csv", index=False)
    runs.to_csv(tmp_path / "runs.csv", index=False)
    options = ["--minimise", "--groups=family", "--only=merit", "--out", str(tmp_path / "out")]
    assert main(["report", str(tmp_path), *options, "--folds=2", "--trees=2", "--jobs=1"]) == 0
    assert "over 40 groups" in " ".join(capsys.readouterr().out.split())


def test_aslib_folds_keep_groups_together(tmp_path):
    features, runs, problems = make_tables(3, jitter=0.01)
    analysis.write_aslib(Dataset(features, runs, maximise=False, groups=problems), tmp_path)
    data = analysis.read_aslib(tmp_path)
    assert (data.folds.groupby(problems).nunique() == 1).all()
    assert_groups_not_split(data, problems, folds=3)
    data.folds[:] = np.arange(len(data)) % 7
    assert_groups_not_split(data, problems)


def test_kernel_tuning_does_not_interpolate_copies():
    features, runs, _ = make_tables(5)
    model = KernelRegressor().fit(features[list("wxyz")].to_numpy(), runs["a"])
    predicted = model.predict(np.random.default_rng(1).random((200, 4)))
    assert predicted.std() < 0.5 * runs["a"].std()


def test_inner_cross_validation_of_a_model_keeps_groups_together():
    features, runs, _ = make_tables(5)
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 100]}, cv=5)
    selector = analysis.RegressionSelector(search).fit(features[list("wxyz")], runs[["a"]])
    assert get_fitted_attribute(selector, "best_params_") == {"n_neighbors": 100}


def test_copies_do_not_narrow_intervals(fast_validation):
    def compute_widths(copy_count):
        data = Dataset(*make_tables(copy_count)[:2], maximise=False)
        effect = analysis.main_effects(data, ["x"]).to_frame().iloc[1]
        merit = analysis.select_by_regression(data, validation=fast_validation).to_frame().iloc[0]
        return np.array([effect["high"] - effect["low"], merit["merit_high"] - merit["merit_low"]])

    assert (compute_widths(9) > 0.7 * compute_widths(1)).all()


def make_unseeded_problem(index):
    return pyela.RMNK.generate(n=12, m=2, k=2, rho=0, rng=index)


def run_study(directory, instances):
    specification = {
        "instances": instances,
        "features": [pyela.RandomWalk(100)],
        "runs": {"algorithms": ["gsemo", "ipls"], "budget": 200, "repeats": 10},
    }
    return pyela.Study.run(specification, directory, n_jobs=1, progress=False)


@pytest.fixture(scope="module")
def replicated_study(tmp_path_factory):
    instances = {"factory": make_unseeded_problem, "index": list(range(20)), "replicates": 5}
    return run_study(tmp_path_factory.mktemp("study"), instances)


def test_replicates_of_unseeded_factory_do_not_raise_r2(replicated_study, tmp_path):
    replicated_study.to_csv(tmp_path)
    exported = Dataset.read_csv(*(tmp_path / f"{n}.csv" for n in ("features", "runs", "instances")))
    for data in Dataset.of(replicated_study), exported:
        assert compute_r2(data) < 0.2
        assert data.groups.value_counts().tolist() == [5] * 20


def test_replicates_of_generators_are_distinct(tmp_path):
    assert set(SEEDED_GENERATORS) == set(FAMILY_CLASSES)
    instances = {"problem": "rmnk", "n": 8, "m": 2, "k": 1, "rho": 0, "replicates": 4}
    study = run_study(tmp_path, instances)
    assert Dataset(study.features, study.runs, study.instances).groups.is_unique
    assert Dataset.of(study).groups.is_unique
