"""The peers' operators, how their calls are charged, and the resumable schedule."""

from types import SimpleNamespace

import numpy as np
import pytest

from solver_suite.curves import Curve, list_counts
from solver_suite.families import load_instance
from solver_suite.instance import BitStrings, Instance, Integers, Permutations, Subsets
from solver_suite.peers import SEEDS, schedule
from solver_suite.peers.optuna_peer import cache_trial_splits, run_optuna
from solver_suite.peers.pymoo_operators import CycleCrossover, MoveMutation
from solver_suite.peers.pymoo_peer import run_pymoo
from solver_suite.recording import Recorder

SPACES = [
    BitStrings(9),
    Integers((5, 3, 2, 9), (True, False, True, True)),
    Subsets(9, 4),
    *(Permutations(6, each) for each in ("swap", "insertion", "2-opt")),
]


def make_instance(space, calls):
    """Return an instance whose cheap constraint is x[0] <= x[1], and that appends to `calls`."""

    def compute_outputs(x):
        calls.extend(x.tolist())
        return np.column_stack([x[:, 1] + x[:, 2], x[:, 1] - x[:, 3]]).astype(float)

    return Instance(space, (True, False), compute_outputs, lambda x: x[:, :1] - x[:, 1:2])


def is_member(space, x):
    match space:
        case BitStrings():
            return set(x) <= {0, 1}
        case Integers():
            return all(0 <= value < size for value, size in zip(x, space.sizes, strict=True))
        case Subsets():
            return x == sorted(set(x) & set(range(space.n))) and len(x) == space.k
        case Permutations():
            return sorted(x) == list(range(space.n))


@pytest.mark.parametrize("space", SPACES, ids=str)
@pytest.mark.parametrize("peer", ["nsga2", "smsemoa", "optuna"])
def test_peer_stays_in_space_and_is_not_charged_for_cheap_violators(space, peer):
    calls = []
    recorder = Recorder(make_instance(space, calls))
    if peer == "optuna":
        run_optuna(recorder, 12, 1)
    else:
        run_pymoo(peer, 20, recorder, 100, 1)
    assert all(is_member(space, x) for x in calls)
    assert recorder.call_count == sum(x[0] <= x[1] for x in calls) >= 12
    assert np.isfinite(recorder.collect_costs()).all()


def test_cache_trial_splits_keeps_the_trials():
    plain, cached = (Recorder(make_instance(SPACES[1], [])) for _ in range(2))
    run_optuna(plain, 30, 1)
    with cache_trial_splits():
        run_optuna(cached, 30, 1)
    np.testing.assert_array_equal(cached.collect_costs(), plain.collect_costs())


def test_longer_pymoo_run_extends_shorter_one():
    short, long = (Recorder(load_instance("sphere")) for _ in range(2))
    run_pymoo("smsemoa", 20, short, 60, 1)
    run_pymoo("smsemoa", 20, long, 100, 1)
    np.testing.assert_array_equal(long.collect_costs()[:60], short.collect_costs())


def test_cycle_crossover_keeps_positions():
    rng = np.random.default_rng(1)
    parents = rng.random((2, 50, 9)).argsort(axis=2)
    children = CycleCrossover()._do(SimpleNamespace(n_var=9), parents, random_state=rng)
    np.testing.assert_array_equal(np.sort(children, axis=0), np.sort(parents, axis=0))
    assert (children[0] != parents).any(axis=2).all(axis=0).any()


def test_insertion_mutation_reaches_exactly_the_insertion_neighbours():
    expected = set()
    for source, target in np.ndindex(5, 5):
        items = list(range(5))
        items.insert(target, items.pop(source))
        expected.add(tuple(items))
    parents, rng = np.tile(np.arange(5), (300, 1)), np.random.default_rng(1)
    children = MoveMutation(is_insertion=True)._do(None, parents, random_state=rng)
    assert set(map(tuple, children.tolist())) == expected - {(0, 1, 2, 3, 4)}


def test_compute_peer_curves_resumes_and_continues_selected_peers(tmp_path, monkeypatch):
    hypervolumes = {"nsga2-20": 0.4, "smsemoa-20": 0.3, "smsemoa-100": 0.2}
    runs = []

    def measure_peer(name, peer, seed, budget):
        if (peer, seed, budget) == ("nsga2-20", 3, 20_000) and "interrupt" not in runs:
            runs.append("interrupt")
            raise KeyboardInterrupt
        runs.append((peer, seed, budget))
        values = (hypervolumes.get(peer, 0.1),) * len(list_counts(budget))
        return Curve(name, peer, "1.0", seed, budget, budget, 0.0, values)

    monkeypatch.setattr(schedule, "_measure_peer", measure_peer)
    with pytest.raises(KeyboardInterrupt):
        schedule.compute_peer_curves(["flow_shop"], tmp_path / "curves.csv", False)
    schedule.compute_peer_curves(["flow_shop"], tmp_path / "curves.csv", False)
    runs.remove("interrupt")
    assert len(runs) == len(set(runs)) == (4 + 4 + 1 + 2) * len(SEEDS)
    assert {peer for peer, _, budget in runs if budget == 200_000} == {"nsga2-20", "smsemoa-100"}
