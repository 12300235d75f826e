"""The merit of `solve` against direct runs of the algorithms that it selects from.

Merit is 0 for the virtual best solver, which uses the best algorithm for each instance and budget,
and 1 for the single best solver, which uses one algorithm throughout. Both are chosen with
hindsight, by the mean deviation over seeds. Each family and each budget has the same weight.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from pyela.analysis.methods.regression_selection import compute_merit
from solver_suite.curves import Curve
from solver_suite.families import FAMILY_NAMES
from solver_suite.scoring import Baseline

SOLVE_LABEL = "pyela:solve"
_BOOTSTRAP_COUNT = 2000


def tabulate_deviations(curves: Iterable[Curve], baselines: Mapping[str, Baseline]) -> pd.DataFrame:
    """Return the mean deviations, with a row per budget and instance and a column per solver."""
    rows = [
        (each.budget, FAMILY_NAMES[each.instance], each.instance, each.solver, deviation)
        for each in curves
        for deviation in [1 - each.hypervolumes[-1] / baselines[each.instance].best_hypervolume]
    ]
    keys = ["budget", "family", "instance"]
    table = pd.DataFrame(rows, columns=[*keys, "solver", "deviation"])
    return table.pivot_table("deviation", keys, "solver").dropna()


def compute_solve_merit(family_means: pd.DataFrame) -> float:
    """Return the merit for equally weighted rows with the columns `solve` and `virtual best`."""
    members = family_means.drop(columns=[SOLVE_LABEL, "virtual best"])
    single_best = members[members.mean().idxmin()]
    return compute_merit(
        *map(np.asarray, (family_means[SOLVE_LABEL], single_best, family_means["virtual best"]))
    )


def format_merit(deviations: pd.DataFrame) -> str:
    """Return each solver's mean deviation, and the merit with a bootstrap over families."""
    virtual_best = deviations.drop(columns=SOLVE_LABEL).min(axis="columns")
    means = deviations.assign(**{"virtual best": virtual_best}).groupby(["family", "budget"]).mean()
    families, rng = means.index.unique("family"), np.random.default_rng(0)
    lines = [(100 * means.groupby("budget").mean().T).to_string(float_format="%.2f")]
    for budget, rows in [*means.groupby("budget"), ("all", means)]:
        if np.isnan(compute_solve_merit(rows)):
            lines.append(f"Merit at {budget}: undefined, since one solver is always the best")
            continue
        present = families.intersection(rows.index.unique("family"))
        by_family = {family: rows.loc[[family]] for family in present}
        samples = [
            compute_solve_merit(pd.concat(map(by_family.get, rng.choice(present, len(present)))))
            for _ in range(_BOOTSTRAP_COUNT)
        ]
        low, high = np.nanquantile(samples, [0.025, 0.975])
        lines.append(f"Merit at {budget}: {compute_solve_merit(rows):.2f} [{low:.2f}, {high:.2f}]")
    return "\n".join(lines)
