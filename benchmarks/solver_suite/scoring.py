"""The deviation and the evaluation ratio of a solver's runs, against the stored peers.

The **deviation** is 1 - (mean hypervolume) / (best-known hypervolume). The best known is the larger
of the reference front's and that of the best stored peer run. A negative deviation improves on it.

The **evaluation ratio** at budget B is the count at which a peer's mean hypervolume first equals
the solver's at B, over B. The peer is whichever gets there first, and counts are interpolated on
the log scale. A peer takes part up to the count that all its seeds have reached. Two cases are
marked:

- `>`: no peer gets there. The ratio is the length of the longest peer curve over B, a lower bound,
  and enters the means as such. On training families that is only 1.5 at B = 20,000.
- `=`: saturated. The solver and a peer both have the best-known hypervolume at B in every run, so
  the budget cannot separate them. The ratio is the peer's count over the solver's own count for
  that hypervolume, and at most 1: a tie if the solver was faster, and a loss if it was slower.
  The case stays in the means.

The **geometric mean** gives each family the same weight. Near the end of a peer's progress, a small
lead gives a very large ratio, so the mean is also given with each ratio capped at 10.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from solver_suite.curves import Curve, compute_mean_curve
from solver_suite.families import FAMILY_NAMES
from solver_suite.instance import Floats, Ints
from solver_suite.peers import SEEDS
from solver_suite.references import HYPERVOLUME_DECIMALS, read_references

_TOLERANCE = 10.0**-HYPERVOLUME_DECIMALS / 100
# Published fronts are rounded, so an exact front's deviation is not exactly zero.
_SATURATED_DEVIATION = 2e-5
_MAX_DEFICIT = 0.02
_RATIO_CAP = 10

type MeanCurve = tuple[Ints, Floats]


class Ratio(NamedTuple):
    """An evaluation ratio, its mark (">", "=" or ""), and the peer that determines it."""

    ratio: float
    mark: str
    ratio_peer: str


class Baseline(NamedTuple):
    """An instance's best-known hypervolume, and the mean curve of each peer with all seeds."""

    best_hypervolume: float
    peer_curves: dict[str, MeanCurve]


def find_crossing(curve: MeanCurve, target: float) -> float:
    """Return the count at which `curve` first reaches the hypervolume `target`, or infinity."""
    counts, values = curve
    index = int(np.searchsorted(values, target - _TOLERANCE))
    if index == len(counts):
        return math.inf
    segment = slice(max(index - 1, 0), index + 1)
    return float(np.exp(np.interp(target, values[segment], np.log(counts[segment]))))


def compute_ratio(curve: MeanCurve, baseline: Baseline) -> Ratio:
    """Return the evaluation ratio at the last count of the solver's `curve`."""
    budget, hypervolume = int(curve[0][-1]), float(curve[1][-1])
    target = min(hypervolume, baseline.best_hypervolume * (1 - _SATURATED_DEVIATION))
    peers = baseline.peer_curves
    count, peer = min((find_crossing(each, target), name) for name, each in peers.items())
    if target < hypervolume and count <= budget:
        return Ratio(min(1.0, count / find_crossing(curve, target)), "=", peer)
    if math.isinf(count):
        count, peer = max((int(counts[-1]), name) for name, (counts, _) in peers.items())
        return Ratio(count / budget, ">", peer)
    return Ratio(count / budget, "", peer)


def group_curves(curves: Iterable[Curve], *fields: str) -> dict[tuple, list[Curve]]:
    """Return the `curves` by their values of `fields`, in order of first appearance."""
    groups = defaultdict(list)
    for curve in curves:
        groups[tuple(getattr(curve, field) for field in fields)].append(curve)
    return groups


def build_baselines(peer_curves: Iterable[Curve]) -> dict[str, Baseline]:
    """Return the baseline of each instance that has a reference."""
    groups = group_curves(peer_curves, "instance")
    baselines = {}
    for name, reference in read_references().items():
        curves = groups.get((name,), [])
        means = {
            peer: compute_mean_curve(runs)
            for (peer,), runs in group_curves(curves, "solver").items()
            if len(runs) == len(SEEDS)
        }
        best = max([reference.hypervolume, *(each.hypervolumes[-1] for each in curves)])
        baselines[name] = Baseline(best, means)
    return baselines


def score_curves(curves: Iterable[Curve], baselines: Mapping[str, Baseline]) -> pd.DataFrame:
    """Return a row per solver, instance and budget. `seconds` is the median `solver_seconds`.

    The peers' columns are NaN where no stored curve is as long as the budget.
    """
    rows = []
    for (solver, name, budget), runs in group_curves(
        curves, "solver", "instance", "budget"
    ).items():
        baseline, mean_curve = baselines[name], compute_mean_curve(runs)
        peer_deviations = [
            (
                1 - np.interp(np.log(budget), np.log(counts), values) / baseline.best_hypervolume,
                peer,
            )
            for peer, (counts, values) in baseline.peer_curves.items()
            if counts[-1] >= budget
        ]
        peer_deviation, best_peer = min(peer_deviations, default=(math.nan, ""))
        ratio = compute_ratio(mean_curve, baseline) if best_peer else Ratio(math.nan, "", "")
        rows.append(
            {
                "solver": solver,
                "budget": budget,
                "family": FAMILY_NAMES[name],
                "instance": name,
                "deviation": 1 - mean_curve[1][-1] / baseline.best_hypervolume,
                "peer_deviation": peer_deviation,
                "best_peer": best_peer,
                **ratio._asdict(),
                "seconds": np.median([each.solver_seconds for each in runs]),
            }
        )
    return pd.DataFrame(rows)


def compute_mean_ratio(scores: pd.DataFrame, cap: float = math.inf) -> float:
    """Return the geometric mean of the ratios, each at most `cap`, with equal family weights."""
    return math.exp(np.log(scores["ratio"].clip(upper=cap)).groupby(scores["family"]).mean().mean())


def format_scores(scores: pd.DataFrame) -> str:
    """Return a table and a summary for each solver and budget."""
    sections = []
    for (solver, budget), rows in scores.groupby(["solver", "budget"]):
        table = rows.drop(columns=["solver", "budget", "mark", "ratio_peer"]).assign(
            ratio=rows["mark"] + rows["ratio"].map("{:.2f}".format)
        )
        losses = rows[rows["deviation"] - rows["peer_deviation"] > _MAX_DEFICIT]
        sections.append(
            f"{solver}, budget {budget}\n{table.to_string(index=False, float_format='%.4f')}\n"
            f"Geometric mean ratio: {compute_mean_ratio(rows):.2f}; "
            f"capped at {_RATIO_CAP}: {compute_mean_ratio(rows, _RATIO_CAP):.2f} "
            f"({rows['ratio'].count()} of {len(rows)} instances have peer curves; "
            f"{(rows['mark'] == '>').sum()} lower bounds, "
            f"{(rows['mark'] == '=').sum()} saturated)\n"
            f"Families where a peer's deviation is lower by over {_MAX_DEFICIT} on an instance: "
            f"{', '.join(losses['family'].unique()) or 'none'}\n"
            f"Solver's own seconds per run: median {rows['seconds'].median():.3f}, "
            f"maximum {rows['seconds'].max():.3f}"
        )
    return "\n\n".join(sections)
