"""Studies of constrained problems: empty fronts, violations and infeasible runs."""

import itertools

import moocore
import numpy as np
import pandas as pd
import pytest

import pyela
from pyela.analysis import Dataset
from pyela.cli import main

WALK = {"sampling": "random_walk", "length": 10}
ENUMERATION = {"sampling": "enumeration"}


def count_ones(x):
    return 1 + x.sum(), 9 - x[:4].sum()


def make_limited_problem(limit):
    """At most ``limit`` of 8 bits are ones: -1 is infeasible, and 8 has no constraints."""

    def evaluate(x):
        assert x.sum() <= limit
        return count_ones(x)

    constraints = None if limit == 8 else lambda x: x.sum() - limit
    return pyela.BlackBox(evaluate, pyela.BitStrings(8), [True, True], constraints=constraints)


def make_output_limited_problem(limit, rng):
    """The same feasible sets through an output limit, so that a short run can miss them."""
    weights = np.random.default_rng(rng).random((2, 8))

    def evaluate(x):
        gain, loss = 1 + weights @ x
        return {"gain": gain, "loss": loss, "ones": x.sum()}

    space, limits = pyela.BitStrings(8), {"ones": (None, limit)}
    return pyela.BlackBox(evaluate, space, maximise="gain", minimise="loss", output_limits=limits)


def remove_ones(problem, budget, seed):
    """Evaluates solutions with 5, 4, 3, ... ones."""
    for count in range(5, 5 - budget, -1):
        problem.evaluate(np.arange(8) < count)


def evaluate_all_ones(problem, budget, seed):
    problem.evaluate([1] * 8)


@pytest.mark.parametrize("reference", ["exact", "best_known"])
def test_empty_fronts_are_stored_and_rescored(make_spec, run_study, assert_same_tables, reference):
    instances = {"factory": make_output_limited_problem, "limit": [-1, 1, 3]}
    runs = {"budget": 4, "checkpoints": 4, "repeats": 1, "reference": reference}
    runs["indicator"] = ["hv_deviation", "epsilon", "hypervolume"]
    first = make_spec(instances=instances, runs=runs | {"algorithms": evaluate_all_ones})
    assert run_study(first).finished
    algorithms = [evaluate_all_ones, remove_ones]
    second = make_spec(instances=instances, runs=runs | {"algorithms": algorithms})
    study = run_study(second)
    assert study.finished
    assert_same_tables(study, run_study(second, "single_run"))
    table = study.runs.merge(study.instances).set_index(["algorithm", "limit", "checkpoint"])
    for limit in (-1, 1, 3):
        assert (table.least_violation["evaluate_all_ones"][limit] == 8 - limit).all()
        assert (table.least_violation["remove_ones"][limit] == max(0, 2 - limit)).all()
    late_run = table.sort_index().loc["remove_ones", 3]
    assert np.isinf(late_run.epsilon).tolist() == [True, True, False, False]
    assert (late_run.hv_deviation == 1).tolist() == [True, True, False, False]
    assert (table.hypervolume["evaluate_all_ones"] == 0).all()
    assert table.hv_deviation.xs(-1, level="limit").isna().all()


def test_constrained_and_unconstrained_instances_share_tables(
    make_spec, run_study, assert_same_tables, monkeypatch
):
    monkeypatch.setattr("pyela.study.storage.partitioned_table.MAX_PART_INSTANCES", 1)

    def make_limit_spec(limits, **changes):
        instances = {"factory": make_limited_problem, "limit": limits}
        return make_spec(instances=instances, features=[WALK, ENUMERATION], **changes)

    unconstrained = run_study(make_limit_spec([8]))
    assert "least_violation" not in unconstrained.runs
    run_study(make_limit_spec([8, 2, -1]))
    specification = make_limit_spec([8, 2, -1], runs__repeats=3)
    study = run_study(specification)
    assert study.finished
    assert_same_tables(study, run_study(specification, "single_run"))
    violations = study.runs.merge(study.instances).groupby("limit").least_violation.max()
    assert violations[[2, 8]].tolist() == [0, 0]
    assert violations[-1] >= 1
    features = study.features.merge(study.instances).groupby("limit").first()
    for column in ("feasible_avg_rws", "crossing_avg_rws"):
        assert features[column].notna().to_dict() == {-1: True, 2: True, 8: False}
    solutions = [x for x in map(np.array, itertools.product([0, 1], repeat=8)) if x.sum() <= 2]
    front = moocore.filter_dominated(np.array(list(map(count_ones, solutions))), maximise=True)
    fronts = pd.read_parquet(study.folder / "fronts").merge(study.instances)
    (stored,) = fronts.query("algorithm == '' and limit == 2").objectives
    assert set(map(tuple, stored.reshape(-1, 2))) == set(map(tuple, front))
    assert len(pd.read_parquet(study.folder / "runs")) == len(study.runs)


@pytest.mark.parametrize(
    "indicator", ["hv_deviation", "epsilon", "epsilon_additive", "hypervolume"]
)
def test_infeasible_runs_count_as_worst(tmp_path, make_spec, run_study, indicator):
    instances = {"factory": make_output_limited_problem, "limit": [-1, 3, 4], "replicates": 2}
    runs = {"algorithms": [evaluate_all_ones, remove_ones], "budget": 4, "repeats": 2}
    study = run_study(make_spec(instances=instances, runs=runs | {"indicator": indicator}))
    study.to_csv(tmp_path / "csv")
    for data in Dataset.of(study), Dataset.read_csv(runs=tmp_path / "csv/runs.csv"):
        losses = data.performance.sign * data.performance.means
        limits = study.instances.set_index("instance").limit[losses.index]
        assert len(losses) == 6
        assert np.isfinite(data.performance.curves).all()
        assert (losses.evaluate_all_ones > losses.remove_ones)[limits > 0].all()
        assert (losses[limits < 0] == losses.max(axis=None)).all(axis=None)
        assert any("found no feasible solution: 16." in note for note in data.notes)


def test_report_of_constrained_study(tmp_path, make_spec, run_study):
    limited = {"factory": make_output_limited_problem, "limit": [-1, 1, 2, 4], "replicates": 5}
    instances = [limited, make_spec()["instances"]]
    runs = {"algorithms": ["gsemo", "random"], "budget": 20, "repeats": 3, "indicator": "epsilon"}
    walk = WALK | {"measures": ["inf", "hv", "feasible"]}
    study = run_study(make_spec(instances=instances, runs=runs, features=walk))
    arguments = [study.folder, "--out", tmp_path / "report", "--only", "algorithms,association"]
    assert main(["report", *map(str, arguments), "--jobs", "1"]) == 0
    page = (tmp_path / "report/index.html").read_text()
    assert "Runs that found no feasible solution" in page
    assert "Excluded for lack" not in page


def test_mobkp_file_is_scored_against_its_front(tmp_path, make_spec, run_study):
    # Two of the three items fit, which gives the profits (6, 4), (7, 3) and (3, 5).
    (tmp_path / "items.in").write_text("3 2\n4\n2 5 1\n2 1 3\n2 2 2\n3\n6 4\n7 3\n3 5\n")
    runs = {"algorithms": "random", "budget": 200, "indicator": "epsilon_additive"}
    instances = {"files": tmp_path / "items.in"}
    study = run_study(make_spec(instances=instances, features=ENUMERATION, runs=runs))
    assert study.instances[["problem", "n", "m"]].to_numpy().tolist() == [["knapsack", 3, 2]]
    assert (study.runs.query("evaluations == budget").epsilon_additive == 0).all()
