"""`Table` on misspelt values and on rows of units or totals."""

import itertools

import pandas as pd
import pytest

from pyela import InputError, Table, pareto_set


def make_frame(labels):
    rows = zip(labels, itertools.cycle(range(5)), strict=False)
    return pd.DataFrame(rows, columns=["kind", "level"]).assign(cost=range(len(labels)))


@pytest.mark.parametrize("variant", ["Alpha", "alpha ", " alpha", "ALPHA"])
def test_variant_of_value_is_rejected_unless_variables_are_named(variant):
    frame = make_frame(["alpha"] * 4 + [variant] + ["beta"] * 4)
    question = f"is kind={variant!r} the same as 'alpha'"
    with pytest.raises(InputError, match=f"row 4: {question}"):
        Table(frame, minimise="cost")
    table = Table(frame, minimise="cost", variables=["kind", "level"])
    assert len(table.space.values[0]) == 3
    assert question in table.notes[-1]


def test_spaces_around_value_in_file_are_removed(tmp_path):
    make_frame(["alpha", "alpha ", " beta", "beta"] * 2).to_csv(tmp_path / "table.csv")
    assert Table(tmp_path / "table.csv", minimise="cost").space.values[0] == ("alpha", "beta")


@pytest.mark.parametrize(
    "labels",
    [["-o"] * 4 + ["-O"] + ["-g"] * 4, ["mW"] * 5 + ["MW"] * 5, ["mW"] * 5 + ["MW"] * 4],
)
def test_options_and_values_of_grid_may_differ_only_in_case(labels):
    table = Table(make_frame(labels), minimise="cost")
    assert set(table.space.values[0]) == set(labels)
    assert not any("same as" in note for note in table.notes)


@pytest.mark.parametrize("summary", [("Total", None, 3), ("mean", 1, 1)])
def test_summary_row_of_frame_is_rejected(summary):
    frame = pd.DataFrame([("a", 0, 0), ("b", 1, 1), ("c", 2, 2), summary], columns=list("xyz"))
    with pytest.raises(InputError, match="row 3: remove the summary row"):
        Table(frame, minimise="z")


def test_small_objective_of_value_named_mean_is_no_summary(tmp_path):
    (tmp_path / "table.csv").write_text("pool,seconds\nmax,3e-9\nmin,4e-9\nmean,1e-9\n")
    assert Table(tmp_path / "table.csv", minimise="seconds").solution_count == 3


def test_unit_row_is_rejected_but_failure_in_first_row_is_not(tmp_path):
    path, rows = tmp_path / "table.csv", "64,a,9.5\n128,b,7\n256,a,8\n"
    path.write_text("cache,codec,time\nKiB,-,ms\n" + rows)
    with pytest.raises(InputError, match="line 2: remove the row of units"):
        Table(path, minimise="time")
    for first_row in "auto,a,timeout", "32,a,OOM", "auto,a,":
        path.write_text(f"cache,codec,time\n{first_row}\n{rows}")
        assert Table(path, minimise="time").counts["failed"] == 1


def test_table_rejects_summary_row_but_not_value_named_mean(tmp_path):
    path, rows = tmp_path / "table.csv", "pool,size,score\nmax,1,3\nmin,2,4\nlast,2,6\n"
    for summary in "Total,5,13", "Average,1.67,4.33", "Sum,,13":
        path.write_text(rows + summary)
        with pytest.raises(InputError, match="line 5: remove the summary row"):
            Table(path, maximise="score")
    path.write_text(rows + "mean,1,13")
    assert pareto_set(Table(path, maximise="score")).objectives.tolist() == [[13]]


def test_table_reports_likely_typo():
    frame = pd.DataFrame(itertools.product("xy", range(4)), columns=["a", "b"]).assign(cost=1)
    frame.loc[5, "a"] = "z"
    assert Table(frame, minimise="cost").notes[-1].startswith("Only row 5 has a='z'")
