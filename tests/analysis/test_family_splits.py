"""Training on some families and testing on the others."""

import numpy as np
import pandas as pd
import pytest

from pyela import analysis
from pyela.analysis import Dataset, NotSupported, Validation

FAMILIES = np.repeat(["a", "b", "c"], [20, 20, 6])


@pytest.fixture(scope="module")
def data():
    """The algorithm `low` is best where x is small, except in the family c."""
    x = np.tile([0.0, 1.0], 23)
    ids = pd.DataFrame({"instance": [f"i{index:02}" for index in range(46)]})
    runs = ids.assign(low=np.where(FAMILIES == "c", 1 - x, x), high=0.4)
    return Dataset(ids.assign(x=x, family=FAMILIES), runs, maximise=False)


def list_families(splits):
    return [tuple("".join(np.unique(FAMILIES[rows])) for rows in split) for split in splits]


def test_splits_hold_out_each_family_or_the_named_ones(data):
    each, named = Validation(test_families="each"), Validation(test_families=["c", "a"])
    assert list_families(each.splits(data)) == [("bc", "a"), ("ac", "b"), ("ab", "c")]
    assert each.describe(data) == "each family held out in turn: 'a', 'b', 'c'"
    assert list_families(named.splits(data)) == [("b", "c"), ("b", "a")]
    assert named.describe(data) == "trained on 'b', tested on 'c', 'a'"


def test_splits_exclude_copies_of_test_instances_from_training(data):
    copied = data.subset(np.ones(len(data), bool))
    copied.groups = data.groups.replace(45, 0)
    ((train, test),) = Validation(test_families="c").splits(copied)
    assert (train.tolist(), test.tolist()) == (list(range(1, 40)), list(range(40, 46)))


def test_methods_score_only_the_test_family(data):
    validation, sets = Validation(test_families=["c"], trees=3, n_jobs=1), {"x": ["x"]}
    prediction = analysis.predict_performance(data, sets, validation=validation)
    assert prediction.predicted["low", "x"].notna().tolist() == (FAMILIES == "c").tolist()
    assert prediction.to_frame()["mae"].tolist() == pytest.approx([1, 0], abs=1e-9)
    classification = analysis.select_by_classification(data, sets, validation=validation)
    assert classification.to_frame()["error_average"].iloc[0] == 1
    selection = analysis.select_by_regression(data, sets, validation=validation)
    assert selection.table["selected"].item() == pytest.approx(0.7)
    assert analysis.decision_tree(data, validation=validation).error == 1
    for result in prediction, classification, selection:
        assert "tested on 'c'" in repr(result)


def test_sample_by_family_keeps_small_families(data):
    sample = data.sample(20, rng=0, by_family=True)
    assert sample.families.value_counts().to_dict() == {"a": 7, "b": 7, "c": 6}


def test_splits_reject_invalid_families(data):
    with pytest.raises(ValueError, match="unknown family 'd'"):
        Validation(test_families=["d"]).splits(data)
    with pytest.raises(NotSupported, match="and there are 6"):
        Validation(test_families=["a", "b"]).splits(data)
    with pytest.raises(NotSupported, match="'c' has no instance"):
        Validation(test_families=["c"]).splits(data.subset(FAMILIES != "c"))
    with pytest.raises(ValueError, match="add a column 'family'"):
        Validation(test_families="each").splits(Dataset(pd.DataFrame({"instance": [1], "x": 1})))
    with pytest.raises(ValueError, match="omit folds"):
        Validation(test_families="each", folds=3)
    for value in [], True:
        with pytest.raises(ValueError, match="or a list of families"):
            Validation(test_families=value)


def test_compare_samplings_omits_only_r2_of_parameter_that_one_family_has():
    table = pd.DataFrame({"instance": range(40), "family": FAMILIES[:40], "x": np.arange(40) % 5})
    table = table.assign(rho=table["x"], k=table["x"].where(table["family"] == "a"))
    tables = [table.assign(sampling=str(cost), evaluations=cost) for cost in (1, 2)]
    validation = Validation(test_families="each", trees=3, n_jobs=1)
    result = analysis.compare_samplings(Dataset(pd.concat(tables)), validation=validation)
    assert result.table["r2_rho"].tolist() == [1, 1] and "r2_k" not in result.table
    assert result.features["spearman_k"].tolist() == [1, 1] and "no R² of k" in repr(result)
