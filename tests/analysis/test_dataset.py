"""Construction and validation of a Dataset from DataFrames and CSV files."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.analysis import Dataset, read_table, write_table
from pyela.cli import main


def test_dataset_excludes_and_notes_incomplete_instances(tables):
    runs = tables["runs"].query("instance != 'i003' or algorithm == 'low'")
    data = Dataset(tables["features"].query("instance != 'i007'"), runs, tables["instances"])
    assert len(data) == 118
    assert "'i007'" in data.notes[0] and "'i003'" in data.notes[1]


def test_dataset_retains_instances_with_missing_features(dataset):
    assert len(dataset) == 120 and dataset.table["sparse_rws"].isna().any()


def test_dataset_averages_repeated_measurements():
    features = pd.DataFrame(
        {"instance": list("abab"), "Repetition": [1, 1, 2, 2], "x": [1, 2, 3, np.inf]}
    )
    assert Dataset(features).table["x"].to_dict() == {"a": 2, "b": 2}


def test_read_csv_accepts_spreadsheet_format(tables, dataset, tmp_path):
    for name, table in tables.items():
        write_table(table, tmp_path / name)
        header, body = (
            (tmp_path / name).read_text().replace(",", ";").replace(".", ",").split("\n", 1)
        )
        header = (
            header.replace("instance", "Instance ID")
            .replace("algorithm", "ALGORITHM")
            .replace("kind", "Kind")
        )
        (tmp_path / name).write_bytes(
            f"\ufeffMy {name}\n\n{header}\n{body};;\n".replace("\n", "\r\n").encode()
        )
    data = Dataset.read_csv(*(tmp_path / name for name in tables))
    pd.testing.assert_frame_equal(data.table, dataset.table)
    np.testing.assert_array_equal(data.performance.curves, dataset.performance.curves)


@pytest.mark.parametrize(
    ("features", "runs", "message"),
    [
        ("instance;x\na;0,5\nb;oops\n", None, "features, line 3: 'oops' in column 'x'"),
        ("instance,x\na,5 %\nb,7 %\n", None, "line 2: '5 %'"),
        ("instance,x\na,1\na,2\n", None, "line 3: duplicate instance 'a'"),
        ("instance,x\na,1\n,2\n", None, "line 3: the instance is missing"),
        ("instance,x\na,1\nTotal,1\n", None, "line 3: remove the summary row 'Total'"),
        ("instance,kind\na,real\nb,real\nc,REAL\n", None, "line 4: is the kind 'REAL' the same"),
        (None, "instance,algorithm,error\na,b,1\nA,b,1\na,b,2\n", "line 3: is the instance 'A'"),
        ("y,x\na,1\n", None, "no column is named 'instance'"),
        (None, "instance,algorithm,gap\na,b,1\n", "larger or a smaller 'gap'"),
        (None, "instance,algorithm,gap,size\na,b,1,2\n", "which column"),
        (None, "instance,algorithm,time,score\na,b,1,2\n", "which column"),
        (None, "instance,epsilon,hypervolume\na,1,2\n", "a column named 'algorithm'"),
        (None, "instance,algorithm,budget,error\na,b,1,2\na,b,5,1\n", "line 3: .* in 'budget'"),
        (None, "instance,algorithm,size,error\na,b,big,2\na,b,small,1\n", "differ in 'size'"),
        (
            "instance,x,error\na,1,2\nb,3,4\n",
            "instance,algorithm,error\na,mine,2\nb,mine,4\n",
            "'error' is both a feature and a result",
        ),
        (None, "instance,method,error\na,b,1\n", "a column named 'algorithm'"),
        (
            None,
            "instance,algorithm,run,error\na,b,1,1\na,b,1,2\n",
            "line 3: duplicate run",
        ),
        (
            None,
            "instance,algorithm,run,evals,error\na,b,1,5,1\na,b,1,9,1\na,b,2,9,1\n",
            "different checkpoints",
        ),
        (
            "instance,x\na.dat,1\n",
            "instance,algorithm,error\na,b,1\n",
            "no instance has features and",
        ),
    ],
)
def test_read_csv_reports_cause_of_invalid_table(tmp_path, features, runs, message):
    paths = {
        name: tmp_path / name for name, text in (("features", features), ("runs", runs)) if text
    }
    for name, path in paths.items():
        path.write_text(features if name == "features" else runs)
    with pytest.raises(ValueError, match=message):
        Dataset.read_csv(**paths)


def test_dataset_does_not_modify_inputs(tables):
    copies = {name: table.copy() for name, table in tables.items()}
    Dataset(**copies)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(copies[name], table)
        assert not copies[name].attrs


def test_read_table_loads_neither_sklearn_nor_matplotlib(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("instance,x\na,1\n")
    script = (
        "import sys; from pyela import analysis\n"
        "assert len(analysis.read_table(sys.argv[1])) == 1\n"
        "assert not {'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_dataset_notes_parameter_columns_of_wide_table():
    wide = pd.DataFrame({"instance": ["a", "b"], "x": [1, 2], "K": [3, 4], "rho": [5, 6]})
    data = Dataset(runs=wide, maximise=False)
    assert list(data.performance.algorithms) == ["x"]
    (note,) = data.notes
    assert "'K', 'rho'" in note
    assert not Dataset(runs=wide[["instance", "x"]], maximise=False).notes
    assert not Dataset(runs=wide.assign(algorithm="mine"), maximise=False).notes


def test_dataset_rejects_same_table_as_features_and_runs():
    table = pd.DataFrame({"instance": ["a", "b"], "x": [1, 2], "greedy": [3, 4]})
    with pytest.raises(ValueError, match="both a feature and a result"):
        Dataset(table, table, maximise=False)


def test_dataset_accepts_feature_named_after_indicator():
    features = pd.DataFrame({"instance": ["a", "b"], "hv": [0.9, 0.8]})
    data = Dataset(features, features.assign(algorithm="mine", hv=[0.5, 0.8]))
    assert data.table["hv"].tolist() == [0.9, 0.8]


def test_dataset_rejects_direction_opposite_to_default_indicator(tables):
    runs = tables["runs"].assign(hypervolume=1.0)
    assert Dataset(runs=runs).performance.indicator == "epsilon"
    with pytest.raises(ValueError, match="which column"):
        Dataset(runs=runs, maximise=True)


def test_dataset_averages_unnumbered_repeats_and_penalises_blanks():
    runs = pd.DataFrame({"instance": list("aaabbb"), "algorithm": "mine", "seconds": range(6)})
    data = Dataset(runs=runs.assign(error=[1, 3, np.nan, 4, 5, 6]), indicator="error")
    assert data.performance.means["mine"].tolist() == [(1 + 3 + 6) / 3, 5]
    assert "Failed runs: 1," in data.notes[0]


def test_star_import_provides_public_names():
    names = {}
    exec("from pyela.analysis import *", names)
    assert names["Dataset"] is Dataset


@pytest.fixture
def wide():
    results = np.random.default_rng(1).uniform(1, 2, (30, 2))
    return pd.DataFrame(results, columns=["NSGA2", "MOEAD"]).assign(instance=range(30))


@pytest.mark.parametrize("table", ["features", "instances"])
@pytest.mark.parametrize("name", ["MOEAD", "mean_moead", "error"])
@pytest.mark.parametrize("is_long", [False, True])
def test_dataset_rejects_target_leakage_in_any_layout(wide, table, name, is_long):
    runs = wide.melt("instance", var_name="algorithm", value_name="error") if is_long else wide
    settings = {"runs": runs, "indicator": "error"}
    leaking = wide[["instance"]].assign(**{name: wide["MOEAD"].round(3)})[::-1]
    with pytest.raises(ValueError, match=f"'{name}' is both a feature and a result"):
        Dataset(**{table: leaking}, **settings)
    assert name in Dataset(**{table: leaking.assign(**{name: range(30)})}, **settings).table


def test_dataset_excludes_summary_columns_from_algorithms(wide):
    results = wide[["NSGA2", "MOEAD"]]
    with_summaries = wide.assign(Average=results.mean(axis=1).round(2), Best=results.max(axis=1))
    data = Dataset(runs=with_summaries.reset_index(), maximise=True)
    assert data.algorithms == ["NSGA2", "MOEAD"]
    assert "'Average', 'Best'" in data.notes[0]
    renamed = wide.rename(columns={"NSGA2": "first", "MOEAD": "best"})
    assert Dataset(runs=renamed, maximise=True).algorithms == ["first", "best"]


def test_dataset_rejects_repeats_with_similar_evaluations():
    runs = pd.DataFrame({"instance": "a", "algorithm": "A", "error": [0.9, 0.9, 0.1]})
    with pytest.raises(ValueError, match="If they are repeats, number them"):
        Dataset(runs=runs.assign(evaluations=[1003, 1007, 1011]))
    assert Dataset(runs=runs.assign(evaluations=[100, 500, 1000])).performance.virtual_best == 0.1


def test_dataset_encodes_categories_and_notes_high_cardinality(wide):
    categories = {"move": ["2-opt", "swap", None] * 10, "author": [f"a{i}" for i in range(30)]}
    data = Dataset(wide[["instance"]].assign(slope=range(30), **categories))
    np.testing.assert_array_equal(data.table.loc[["0", "1", "2"], "move=swap"], [0, 1, np.nan])
    assert "'author'" in data.notes[0]


def test_subset_matches_series_by_id_and_rejects_other_masks():
    table = pd.DataFrame({"instance": range(12), "x": range(12)})
    data = Dataset(table)  # The ids are sorted as text: 0, 1, 10, 11, 2, …
    is_small = table["x"] < 4
    assert data.subset(is_small.rename(str)).table["x"].tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="index of keep lacks the instances '0'"):
        data.subset(is_small)
    for keep in np.arange(12), data.instances, [True]:
        with pytest.raises(ValueError, match="keep must be 12 booleans"):
            data.subset(keep)


def test_with_features_accepts_single_name(dataset):
    assert list(dataset.with_features("x_rws").main_samplings[0].values) == ["x_rws"]


def test_dataset_rejects_instance_with_two_sizes():
    features = pd.DataFrame(
        {"instance": ["a", "b", "a"], "sampling": ["x", "x", "y"], "n": [10, 20, 30], "f": 0.5}
    )
    with pytest.raises(ValueError, match="the instance 'a' has another n in an earlier row"):
        Dataset(features)
    assert Dataset(features.assign(n=[None, 20, 30])).parameters["n"].tolist() == [30, 20]


def test_dataset_encodes_sizes_that_are_words():
    features = pd.DataFrame({"instance": ["a", "b"], "n": ["large", "small"], "f": 0.5})
    assert Dataset(features).parameters.to_dict("list") == {"n=small": [0, 1]}


def test_read_csv_reads_output_of_features_command(tmp_path):
    files = [tmp_path / f"{k}.dat" for k in range(4)]
    for k, file in enumerate(files):
        pyela.RMNK.generate(rho=0, m=2, n=8, k=k, rng=1).save(file)
    table = tmp_path / "features.csv"
    assert main(["features", *map(str, files), "--enumerate", "--out", str(table)]) == 0
    assert Dataset.read_csv(table).table["plo"].tolist() == read_table(table)["plo"].tolist()
