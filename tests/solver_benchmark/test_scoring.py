"""The benchmark's references, curves and evaluation ratios, and its `run` command."""

import math

import numpy as np
import pandas as pd
import pytest

from solver_suite.__main__ import main
from solver_suite.curves import (
    PEER_CURVES_PATH,
    Curve,
    compute_hypervolumes,
    list_counts,
    read_curves,
)
from solver_suite.instance import BitStrings, Instance
from solver_suite.peers import SEEDS
from solver_suite.recording import Recorder
from solver_suite.references import build_reference, raise_hypervolume
from solver_suite.scoring import Baseline, build_baselines, compute_mean_ratio, compute_ratio

COUNTS = np.array([10, 100, 1000, 10_000])


def compute_ratio_at_100(values, **peer_values):
    peers = {name: (COUNTS[: len(each)], np.array(each)) for name, each in peer_values.items()}
    return compute_ratio((COUNTS[:2], np.array(values)), Baseline(1.0, peers))


@pytest.mark.parametrize(
    ("values", "peer_values", "ratio", "mark"),
    [
        ([0.1, 0.4], [0.2, 0.4, 0.6, 0.8], 1, ""),
        ([0.1, 0.7], [0.2, 0.4, 0.6, 0.8], 10**1.5, ""),
        ([0.1, 0.3], [0.2, 0.4, 0.6, 0.8], 10**-0.5, ""),
        ([0.0, 0.0], [0.2, 0.4, 0.6, 0.8], 0.1, ""),
        ([0.1, 0.6], [0.2, 0.6, 0.6, 0.6], 1, ""),
        ([0.1, 0.9], [0.2, 0.4, 0.6, 0.8], 100, ">"),
        ([1.0, 1.0], [0.2, 0.4, 1.0, 1.0], 10, ""),
        ([1.0, 1.0], [0.2, 1.0, 1.0, 1.0], 1, "="),
        ([0.1, 1.0], [1.0, 1.0, 1.0, 1.0], 0.1, "="),
    ],
)
def test_compute_ratio_interpolates_peer_curve_and_marks_bounds(values, peer_values, ratio, mark):
    assert compute_ratio_at_100(values, a=peer_values) == (pytest.approx(ratio, 1e-3), mark, "a")


def test_compute_ratio_uses_peer_that_needs_fewest_evaluations():
    ratio = compute_ratio_at_100([0, 0.7], a=[0, 0.6, 0.6, 0.7], b=[0, 0.1, 0.7, 1], c=[0.6, 0.69])
    assert ratio == (pytest.approx(10), "", "b")


def test_compute_mean_ratio_weights_families_equally():
    scores = pd.DataFrame({"family": list("aabc"), "ratio": [1, 4, 50, math.nan]})
    assert compute_mean_ratio(scores) == pytest.approx(10)
    assert compute_mean_ratio(scores, cap=8) == pytest.approx(4)


def test_build_baselines_uses_only_counts_that_all_seeds_have():
    curves = [
        Curve("sphere", peer, "", seed, budget, budget, 0, (seed / 100,) * budget)
        for peer, budgets in {"complete": [4, 4, 3, 3, 3], "partial": [4, 4]}.items()
        for seed, budget in enumerate(budgets)
    ]
    [(peer, (counts, values))] = build_baselines(curves)["sphere"].peer_curves.items()
    assert (peer, counts.tolist(), values) == ("complete", [1, 2, 3], pytest.approx([0.02] * 3))


def test_list_counts_has_twelve_per_decade_and_the_budgets():
    counts = list_counts(200_000)
    assert ((counts >= 1000) & (counts < 10_000)).sum() == 12
    assert {300, 3000, 20_000, 30_000, 200_000} <= set(counts.tolist())


def test_reference_point_is_fixed_beyond_front_and_random_mean():
    reference = build_reference(np.array([[0.0, 20], [10, 0]]), np.array([5.0, 30]))
    assert reference.reference_point == [11, 33]
    assert reference.hypervolume == pytest.approx((11 * 33 - 10 * 20) / (11 * 33), abs=1e-7)
    improved = raise_hypervolume(reference, np.array([[-11.0, 0]]))
    assert (improved.reference_point, improved.hypervolume) == ([11, 33], 2)


def test_curve_charges_repeats_and_violators_and_ignores_calls_past_the_budget():
    instance = Instance(
        BitStrings(4),
        (True, True),
        lambda x: np.column_stack([1.0 + x[:, :2], 2 * x[:, 2]]),
        lambda x: x[:, 3:],
        output_limits=(1.0,),
    )
    recorder = Recorder(instance)
    for row in ("0000", "0000", "1110", "1101", "1000", "1100"):
        recorder.compute_outputs(np.array([list(row)], dtype=object))
    reference = build_reference(np.array([[-1.0, -1]]), np.full(2, -1 / 11))
    hypervolumes = compute_hypervolumes(recorder.collect_costs(), reference, 5)
    assert (recorder.call_count, hypervolumes) == (6, (1, 1, 1, 1, 2))


def test_run_command_scores_and_saves_runs(tmp_path, capsys):
    names = ["redundancy", "task_allocation", "facilities", "tardiness"]
    options = ["--solver", "gsemo", "--budgets", "300", "--seeds", "1"]
    main(["run", *names, *options, "--output", str(tmp_path / "runs.csv")])
    printed = capsys.readouterr().out
    assert "4 of 4 instances have peer curves" in printed
    assert [each.call_count for each in read_curves(tmp_path / "runs.csv")] == [300] * 4
    main(["score", str(tmp_path / "runs.csv")])
    assert capsys.readouterr().out == printed


def test_run_command_rejects_test_family_without_flag(capsys):
    with pytest.raises(SystemExit):
        main(["run", "flow_shop"])
    assert "--test-families" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["solve", "portfolio"])
def test_stored_curves_have_every_seed(name):
    runs = pd.read_csv(PEER_CURVES_PATH.with_name(f"{name}_curves.csv"))
    seeds = runs.groupby(["instance", "solver", "budget"])["seed"].agg(sorted)
    assert seeds.tolist() == [list(SEEDS)] * len(seeds)
