"""The features of the bundled training table, from the evaluations that a search has made.

No feature depends on the objectives' units, offsets, directions or bounds.
"""

import functools
from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray

from pyela import _core
from pyela._validation.arrays import Floats
from pyela.evaluation.records import Evaluations
from pyela.indicators import estimate_hypervolume, hypervolume
from pyela.landscape.sample.model_fit import (
    average_defined,
    compute_fit_scores,
    standardise_columns,
)
from pyela.problems import Problem
from pyela.selection.feature_descriptions import FEATURE_DESCRIPTIONS
from pyela.spaces import Integers, Permutations, Subsets

# The columns of the bundled table, in the order of the model's inputs.
FEATURE_NAMES = tuple(FEATURE_DESCRIPTIONS)
# The features that identify the type of search space.
SPACE_FEATURES = "permutations", "subsets"
# The features that need regressions on the solutions, which take 5 to 25 ms.
FIT_FEATURES = "linear_r2", "quadratic_r2"
LOG_SCALE_FEATURES = frozenset({"budget", "n", "neighbourhoods", "front_size"})

_MAX_FIT_ROW_COUNT = 128
# The search is still nearly random in this many rows, whose median bounds the hypervolume.
EARLY_ROW_COUNT = 20
_MIN_ROW_COUNT = 4
# With more objectives, a hypervolume is estimated from this many rays.
_MAX_EXACT_OBJECTIVE_COUNT, _RAY_COUNT = 5, 20_000


def compute_static_features(problem: Problem, budget: int) -> dict[str, float]:
    """Return the features that need no evaluation."""
    space, ordered_fraction = problem.space, 0.0
    if isinstance(space, Integers):
        sizes = np.array(list(map(len, space.values)))
        ordered_fraction = float(np.mean((sizes > 2) & space.is_ordered))
    return {
        "budget": budget,
        "n": problem.n,
        "m": problem.m,
        "neighbourhoods": budget / max(space.neighbourhood_size, 1),
        "permutations": int(isinstance(space, Permutations)),
        "subsets": int(isinstance(space, Subsets)),
        "ordered": ordered_fraction,
        "constrained": int(problem.is_constrained),
    }


def compute_search_features(
    problem: Problem, rows: Evaluations, budget: int, names: Collection[str] = FEATURE_NAMES
) -> dict[str, float]:
    """Return the features of `rows`, in order of evaluation; fewer if too few are feasible.

    `FIT_FEATURES` are omitted unless they are among `names`.
    """
    features = {"spent": len(rows) / budget}
    feasible_rows, gains = select_feasible_gains(problem, rows)
    if len(feasible_rows) < _MIN_ROW_COUNT:
        return features
    gains = standardise_columns(gains)
    half_count = len(gains) // 2
    front_rows = _find_front(gains)
    # The latest half describes the region in which the search will go on.
    recent = np.unique(np.linspace(half_count, len(gains) - 1, _MAX_FIT_ROW_COUNT).astype(int))
    recent_gains = gains[recent]
    if any(name in names for name in FIT_FEATURES):
        recent_codes = rows.codes[feasible_rows[recent]]
        fit_scores = compute_fit_scores(problem.space, recent_codes, recent_gains)
        features |= zip(FIT_FEATURES, map(average_defined, fit_scores), strict=True)
    scores = standardise_columns(recent_gains)
    correlations = (scores.T @ scores / len(recent))[np.triu_indices(problem.m, 1)]
    earlier_front = gains[_find_front(gains[:half_count])]
    volumes = compute_hypervolumes([earlier_front, gains[front_rows]], gains[:EARLY_ROW_COUNT])
    return features | {
        "late_gain": 1 - volumes[0] / volumes[1],
        "front_size": len(front_rows),
        "front_fresh": float(np.mean(front_rows >= half_count)),
        "correlation": average_defined(correlations),
        "ties": float(np.mean(np.diff(np.sort(recent_gains, axis=0), axis=0) == 0)),
    }


def select_feasible_gains(problem: Problem, rows: Evaluations) -> tuple[NDArray[np.intp], Floats]:
    """Return the indices of the feasible `rows`, and their objectives, all maximised."""
    indices = np.flatnonzero(rows.violations == 0)
    return indices, rows.outputs[indices, : problem.m] * np.where(problem.maximise, 1.0, -1.0)


def compute_hypervolumes(fronts: list[Floats], random_points: Floats) -> Floats:
    """Return the normalised hypervolume of each of `fronts`, of maximised objectives.

    The reference point is the worse of their joint front's worst value and the median of
    `random_points`, moved outward by a tenth of the range.
    """
    union = np.concatenate(fronts)
    union = union[_core.flag_nondominated(union, 1)]
    worst = np.minimum(union.min(axis=0), np.median(random_points, axis=0))
    ranges = union.max(axis=0) - worst
    ranges[ranges == 0] = 1
    measure: Callable[..., float] = hypervolume
    if len(worst) > _MAX_EXACT_OBJECTIVE_COUNT:
        measure = functools.partial(estimate_hypervolume, samples=_RAY_COUNT, rng=0)
    return np.array(
        [measure((front - worst) / ranges, -0.1, maximise=True, n_jobs=1) for front in fronts]
    )


def _find_front(gains: Floats) -> NDArray[np.intp]:
    """Return the first row of each distinct non-dominated point, in lexicographic order."""
    rows = np.flatnonzero(_core.flag_nondominated(gains, 1))
    rows = rows[np.lexsort(gains[rows].T[::-1])]
    return rows[np.r_[True, (gains[rows[1:]] != gains[rows[:-1]]).any(axis=1)]]
