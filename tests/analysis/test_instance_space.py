"""`project_instances`, against scikit-learn's projections and known regions."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.cross_decomposition import PLSSVD
from sklearn.decomposition import PCA

from pyela.analysis import Dataset, NotSupported, project_instances
from pyela.analysis.methods.instance_space import _standardise_ranks


def create_dataset(X, losses):
    features, runs = (
        pd.DataFrame(values).add_prefix(prefix).assign(instance=range(len(X)))
        for values, prefix in ((X, "x"), (losses, "a"))
    )
    return Dataset(features, runs, maximise=False, groups="instance")


def sample_features(instance_count, feature_count):
    return np.random.default_rng(0).random((instance_count, feature_count))


@pytest.mark.parametrize("projection", ["pls", "pca"])
def test_coordinates_match_scikit_learn(projection, fast_validation):
    X = sample_features(60, 5)
    data = create_dataset(X, X[:, :3])
    result = project_instances(data, projection=projection, validation=fast_validation)
    model = PLSSVD(2, scale=False) if projection == "pls" else PCA(2)
    ranks = rankdata(X, axis=0)
    expected = model.fit(ranks, rankdata(X[:, :3], axis=1)).transform(ranks)
    table = result.table.astype({"instance": int}).sort_values("instance")
    for axis, values in zip(("z1", "z2"), expected.T, strict=True):
        assert abs(np.corrcoef(table[axis], values)[0, 1]) == pytest.approx(1)
        assert result.correlations[axis][0] == pytest.approx(
            np.corrcoef(table[axis], ranks[:, 0])[0, 1]
        )


def test_regions_separate_algorithms_despite_missing_features(dataset, fast_validation):
    result = project_instances(dataset, validation=fast_validation)
    expected = np.where(dataset.table["rho"] < 0, "low", "high")
    assert (result.table["region"] == expected).mean() > 0.9
    assert result.accuracy > 0.9 and result.baseline_accuracy < 0.65


def test_accuracy_reveals_separation_by_chance(fast_validation):
    X = sample_features(60, 202)
    result = project_instances(create_dataset(X[:, 2:], X[:, :2]), validation=fast_validation)
    assert (result.table["region"] == result.table["best"]).mean() > 0.9
    assert result.accuracy < 0.7


def test_ties_and_collinear_features_give_finite_coordinates(fast_validation):
    X = sample_features(12, 1) * [1, 2]
    result = project_instances(create_dataset(X, np.ones((12, 2))), validation=fast_validation)
    assert result.table["best"].isna().all() and result.accuracy == 1
    assert result.table["z1"].std(ddof=0) == pytest.approx(1) and not result.table["z2"].any()
    assert [text.get_text() for text in result.plot().legends[0].texts] == ["a0", "tie"]


@pytest.mark.parametrize(
    ("instance_count", "feature_count", "algorithm_count", "message"),
    [(9, 2, 2, "10 instances"), (20, 1, 2, "two features"), (20, 2, 1, "two algorithms")],
)
def test_too_little_data_is_not_supported(instance_count, feature_count, algorithm_count, message):
    X = sample_features(instance_count, 4)
    with pytest.raises(NotSupported, match=message):
        project_instances(create_dataset(X[:, :feature_count], X[:, -algorithm_count:] ** 2))


def test_ranks_are_standardised_on_the_training_part_alone():
    values = pd.DataFrame({"x": [1, 2, 2, 9, np.nan, -50, 5.5, 70]})
    ranks = np.array([1, 2.5, 2.5, 4, 2.5, 1, 3.25, 4])  # NaN has the mean rank.
    expected = (ranks - 2.5) / ranks[:4].std()
    np.testing.assert_allclose(_standardise_ranks(values, np.arange(5))[:, 0], expected)
