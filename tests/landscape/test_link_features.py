"""The link features, compared with their definitions in numpy."""

import numpy as np
import pytest

import pyela
from pyela import AdaptiveWalk, RandomWalk

from .walk_reference import RecordingBlackBox


@pytest.mark.parametrize("sampling", [RandomWalk(12), RandomWalk(40, share=0.4), AdaptiveWalk(1)])
def test_link_features_match_definitions(sampling):
    recorder = RecordingBlackBox(pyela.BitStrings(30), 3)
    actual = pyela.features(recorder.problem, sampling, rng=2).rename(lambda name: name[:-4])
    neighbourhoods = recorder.batches[1:]
    # Each neighbour differs from the point in one bit, so their median is the point.
    path = [np.median(batch, axis=0) for batch in neighbourhoods]
    effects = [
        dict(
            zip(
                (batch != x).argmax(axis=1),
                recorder.compute_objectives(batch) - recorder.compute_objectives(x[None]),
                strict=True,
            )
        )
        for x, batch in zip(path, neighbourhoods, strict=True)
    ]
    pairs = [
        (effects[t][move], effects[t + 1][move])
        for t in range(len(path) - 1)
        for move in effects[t].keys() & effects[t + 1].keys()
        if path[t][move] == path[t + 1][move]
    ]
    before, after = np.array(pairs).transpose(1, 0, 2) * recorder.signs
    effect_changes = after - before
    cosines = (
        effect_changes.T @ effect_changes / np.outer(*[np.linalg.norm(effect_changes, axis=0)] * 2)
    )
    drifts = (effect_changes**2).sum(axis=0) / (before**2 + after**2).sum(axis=0)
    assert actual["link_count"] == pytest.approx(effect_changes.any(axis=1).mean() * 29)
    assert actual["link_drift"] == pytest.approx(drifts.mean() * 30)
    assert actual["link_cor"] == pytest.approx(cosines[np.triu_indices(3, 1)].mean())


def test_link_features_are_zero_for_linear_function():
    weights = np.random.default_rng(1).random((50, 2))
    problem = pyela.BlackBox(
        lambda x: x @ weights + 1e3, pyela.BitStrings(50), maximise=[True, True]
    )
    actual = pyela.features(problem, RandomWalk(30, measures="link"), rng=1)
    assert actual["link_count_rws"] == actual["link_drift_rws"] == 0
    assert np.isnan(actual["link_cor_rws"])
