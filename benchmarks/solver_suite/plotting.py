"""Anytime curves of solvers and peers, with a panel per instance."""

import math
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from solver_suite.curves import Curve, compute_mean_curve
from solver_suite.scoring import Baseline, group_curves

_PEER_STYLES = frozendict(
    {
        "nsga2-20": "C0--",
        "nsga2-100": "C0-",
        "smsemoa-20": "C2--",
        "smsemoa-100": "C2-",
        "optuna": "C1-",
    }
)
_DEVIATION_TICKS = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.5, 1)
_SOLVER_COLOURS = ("black", "C3", "C4", "C5", "C6")


def plot_curves(curves: list[Curve], baselines: Mapping[str, Baseline], path: Path) -> None:
    """Save the mean deviation by number of calls. A dot ends each budget's curve of a solver."""
    groups = group_curves(curves, "instance")
    solvers = list(dict.fromkeys(each.solver for each in curves))
    column_count = min(4, len(groups))
    row_count = math.ceil(len(groups) / column_count)
    figure = Figure((max(7, 3.4 * column_count), 2.6 * row_count + 0.8), layout="constrained")
    legend_lines = {}
    for index, ((name,), instance_curves) in enumerate(groups.items(), start=1):
        axes = figure.add_subplot(row_count, column_count, index, title=name, xscale="log")
        best, peer_curves = baselines[name]
        for peer, (counts, values) in peer_curves.items():
            [legend_lines[peer]] = axes.plot(counts, 1 - values / best, _PEER_STYLES[peer], lw=1)
        for (solver, _), runs in group_curves(instance_curves, "solver", "budget").items():
            counts, values = compute_mean_curve(runs)
            colour = _SOLVER_COLOURS[solvers.index(solver) % len(_SOLVER_COLOURS)]
            [legend_lines[solver]] = axes.plot(
                counts, 1 - values / best, "o-", color=colour, markevery=[-1], markersize=4
            )
        axes.set_yscale("symlog", linthresh=1e-3, linscale=0.3)
        axes.set_yticks(_DEVIATION_TICKS, map(str, _DEVIATION_TICKS))
        lowest = axes.dataLim.y0
        axes.set(xlim=(10, None), ylim=(lowest - 0.2 * abs(lowest) - 2e-4, 1))
    figure.supxlabel("Calls of the function")
    figure.supylabel("Mean hypervolume deviation")
    figure.legend(legend_lines.values(), legend_lines.keys(), loc="outside upper center", ncols=6)
    figure.savefig(path, dpi=120)
