"""Walks under constraints in every space, compared with the definitions in numpy."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import AdaptiveWalk, RandomWalk

from .walk_reference import compute_measures, compute_walk_features


def reconstruct_walk(case, table, count_samples):
    """Return (point, sampled neighbours) for each row of `table`, from `case.checked`."""
    adjacent = case.small_space.adjacent
    outputs = np.column_stack([case.values * case.signs, case.violations])
    outputs[case.violations > 0, :-1] = np.nan
    rows = table.iloc[:, 2 : 2 + outputs.shape[1]].to_numpy()

    def parse_log(step, candidates, log):
        if step == len(rows):
            return None if log else []
        for point in candidates:
            count = count_samples(adjacent[point].sum())
            sample = log[:count]
            if (
                np.array_equal(outputs[point], rows[step], equal_nan=True)
                and len(set(sample)) == count
                and adjacent[point, sample].all()
                and (rest := parse_log(step + 1, sample, log[count:])) is not None
            ):
                return [(point, np.array(sample, int)), *rest]
        return None

    return parse_log(0, case.checked[:1], case.checked[1:])


def compute_constrained_measures(point, sample, scaled, violations):
    """Return the measures that are defined at `point`. Solutions are indices of the two arrays."""
    is_feasible = violations == 0
    feasible_neighbours = scaled[sample[is_feasible[sample]]]
    has_changes = is_feasible[point] and len(feasible_neighbours) > 0
    # The measures that read no neighbours, or not the point, do not depend on the substitute.
    measures = compute_measures(
        scaled[point], feasible_neighbours if len(feasible_neighbours) else scaled[[point]], 1
    )
    supported_count = measures["lsupp"] * len(feasible_neighbours)
    is_defined = {
        "hv": is_feasible[point],
        "fv": is_feasible[point],
        "nhv": len(feasible_neighbours),
    }
    measures = {
        name: value
        for name, value in measures.items()
        if is_defined.get(name.split("_")[0], has_changes)
    }
    if len(sample) == 0:
        return measures
    keys = np.where(is_feasible[:, None], scaled, -violations[:, None])[[point, *sample]]
    dominates = (keys[:, None] >= keys).all(axis=2) & (keys[:, None] > keys).any(axis=2)
    return measures | {
        "inf": dominates[0, 1:].mean(),
        "sup": dominates[1:, 0].mean(),
        "inc": np.mean(~dominates[0, 1:] & ~dominates[1:, 0]),
        "lnd": np.mean(~dominates[1:, 1:].any(axis=0)),
        "lsupp": supported_count / len(sample),
        "feasible": is_feasible[sample].mean(),
        "crossing": np.mean(is_feasible[sample] != is_feasible[point]),
    }


def compute_change_features(case, walk, scaled):
    """Return the step and link features of two objectives."""
    space = case.small_space
    size = np.mean([space.adjacent[point].sum() for point, _ in walk])

    def identify_move(a, b):
        return space.identify_move(space.rows[a], space.rows[b])

    def compute_cosine(changes):
        return changes.prod(axis=1).sum() / np.linalg.norm(changes, axis=0).prod()

    effects = [
        {
            identify_move(point, y): scaled[y] - scaled[point]
            for y in sample
            if case.violations[[point, y]].sum() == 0
        }
        for point, sample in walk
    ]
    changes = np.reshape([d for each in effects for d in each.values()], (-1, 2))
    pairs = [
        (effects[t][move], effects[t + 1][move])
        for t in range(len(walk) - 1)
        for move in effects[t].keys() & effects[t + 1].keys()
        if move != identify_move(walk[t][0], walk[t + 1][0])
    ]
    before, after = np.reshape(pairs, (-1, 2, 2)).transpose(1, 0, 2)
    alterations = np.where(np.abs(after - before) > 1e-9, after - before, 0)
    drifts = (alterations**2).sum(axis=0) / (before**2 + after**2).sum(axis=0)
    return {
        "step_cor": compute_cosine(changes),
        "step_rms": np.sqrt((changes**2).mean()) * size,
        "link_count": alterations.any(axis=1).mean() * (size - 1),
        "link_drift": np.nanmean(drifts) * size,
        "link_cor": compute_cosine(alterations),
    }


@pytest.mark.filterwarnings("ignore::pyela.landscape.FeatureWarning")
@pytest.mark.parametrize(
    ("sampling", "feasible_fraction", "count_samples"),
    [
        (RandomWalk(14), 0.7, lambda size: size),
        (RandomWalk(14, share=0.6), 0.35, lambda size: min(size, max(1, round(0.6 * size)))),
        (RandomWalk(8, neighbours=5), 1, lambda size: min(size, 5)),
        (AdaptiveWalk(1), 0.1, lambda size: size),
    ],
    ids=["entire", "share", "neighbours", "adaptive"],
)
def test_constrained_walk_matches_definitions(
    make_problem, sampling, feasible_fraction, count_samples
):
    case = make_problem(2, feasible_fraction)
    table = pyela.walk(case.problem, sampling, rng=5)
    assert table.attrs["evaluations"] == len(case.calls)
    walk = reconstruct_walk(case, table, count_samples)
    if sampling.kind == "adaptive_walk":
        assert (table["sup"].iloc[:-1] > 0).all() and not table["sup"].iloc[-1] > 0
        assert not (table["violation"].diff() > 0).any()
    else:
        assert len(walk) == sampling.length + 1 or len(walk[-1][1]) == 0

    sample = case.values[[i for i in case.checked if case.violations[i] == 0] or [0]]
    span = np.ptp(sample, axis=0)
    scaled = np.where(span > 0, (case.values - sample.min(axis=0)) / np.maximum(span, 1), 1)
    columns = table.columns[5:]
    assert len(columns) == 8 + 4 * 20 + 2
    measures = pd.DataFrame(
        [compute_constrained_measures(*each, scaled, case.violations) for each in walk],
        columns=columns,
        dtype=float,
    )
    np.testing.assert_allclose(table[columns], measures, atol=1e-12)

    actual = pyela.features(case.problem, sampling, rng=5).iloc[3:].rename(lambda name: name[:-4])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        expected = compute_walk_features(measures) | compute_change_features(case, walk, scaled)
        if sampling.kind == "adaptive_walk":
            expected["length"] = len(walk) - 1
        else:
            path = pd.DataFrame(scaled[[x for x, _ in walk if case.violations[x] == 0]])
            expected["f_cor"] = path.corr("spearman").iloc[0, 1]
    pd.testing.assert_series_equal(
        actual, pd.Series(expected)[actual.index], check_index_type=False, rtol=1e-7, atol=1e-9
    )
