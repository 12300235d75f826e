"""The resumable computation of the peers' curves. The package's docstring lists its stages."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from solver_suite.curves import Curve, compute_mean_curve, measure_curve, read_curves, write_curves
from solver_suite.families import FAMILY_NAMES, TEST_FAMILIES, load_instance
from solver_suite.peers import SEEDS
from solver_suite.peers.optuna_peer import cache_trial_splits, run_optuna
from solver_suite.peers.pymoo_peer import run_pymoo

_PYMOO_PEERS = frozendict(
    {
        f"{name}-{size}": functools.partial(run_pymoo, name, size)
        for name in ("nsga2", "smsemoa")
        for size in (20, 100)
    }
)

type CurveIndex = dict[tuple[str, str, int], Curve]


def select_continued_peers(curves: CurveIndex, name: str, count: int) -> list[str]:
    """Return the leader after `count` calls on `name`, and the best other with population 100."""

    def compute_mean(peer: str) -> float:
        return np.interp(count, *compute_mean_curve(curves[name, peer, seed] for seed in SEEDS))

    leader, *others = sorted(_PYMOO_PEERS, key=compute_mean, reverse=True)
    return [leader, next(peer for peer in others if peer.endswith("-100"))]


def _generate_stages(
    names: Sequence[str], curves: CurveIndex, is_complete: bool
) -> Iterator[tuple[Iterable[str], Iterable[str], int]]:
    """Yield instances, peers and a budget. `curves` must have the runs of all earlier stages."""
    test = [name for name in names if FAMILY_NAMES[name] in TEST_FAMILIES]
    training = [name for name in names if name not in test]
    large_test, large_training = (
        [name for name in group if math.isinf(load_instance(name).feasible_count)]
        for group in (test, training)
    )
    yield training + test, _PYMOO_PEERS, 3000
    yield [name for name in training if load_instance(name).space.n <= 20], ["optuna"], 300
    for name in large_training:
        yield [name], select_continued_peers(curves, name, 3000), 30_000
    yield large_test, _PYMOO_PEERS, 20_000
    yield test, ["optuna"], 300
    for name in large_test:
        yield [name], select_continued_peers(curves, name, 20_000), 200_000
    if is_complete:
        yield large_training, _PYMOO_PEERS, 30_000
        yield large_test, _PYMOO_PEERS, 200_000
        yield training, ["optuna"], 300


def _measure_peer(name: str, peer: str, seed: int, budget: int) -> Curve:
    if peer == "optuna":
        run, package = cache_trial_splits()(run_optuna), "optuna"
    else:
        run, package = _PYMOO_PEERS[peer], "pymoo"
    return measure_curve(run, name, peer, f"{package} {version(package)}", seed, budget)


def compute_peer_curves(names: Sequence[str], path: Path, is_complete: bool) -> None:
    """Add the missing runs on the instances `names` to the file `path`, saving after each run."""
    stored = read_curves(path) if path.exists() else []
    curves = {(each.instance, each.solver, each.seed): each for each in stored}
    for stage_names, peers, budget in _generate_stages(names, curves, is_complete):
        for key in itertools.product(stage_names, peers, SEEDS):
            if key not in curves or curves[key].budget < budget:
                curve = curves[key] = _measure_peer(*key, budget)
                write_curves(path, (curves[each] for each in sorted(curves)))
                print(*key, f"{curve.call_count}/{budget}", f"{curve.solver_seconds}s", flush=True)
