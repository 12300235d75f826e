"""Samplings with one ``stream`` share their path, and stored samplings keep their streams."""

import tomllib

import numpy as np
import pandas as pd
import pytest

import pyela
from pyela import InputError
from pyela.analysis import Dataset
from pyela.study.execution.cost_estimate import estimate_cost
from pyela.study.specification.parser import PRESETS, read_specification

WALKS = {
    "sampling": "random_walk",
    "length": [4, 12],
    "share": [0.25, 1.0],
    "measures": ["inf", "hv"],
}


@pytest.mark.parametrize(
    "space",
    [
        pyela.BitStrings(12),
        pyela.Permutations(6),
        pyela.Integers([range(3)] * 5, neighbourhood="step"),
    ],
    ids=["bits", "permutations", "irregular"],
)
@pytest.mark.parametrize("constraints", [None, lambda x: x[0] - x[1]], ids=["free", "constrained"])
def test_path_depends_on_neither_share_nor_length(space, constraints):
    problem = pyela.BlackBox(lambda x: (x[0], x[1]), space, [True, False], constraints=constraints)
    full = pyela.sample_walk(problem, pyela.RandomWalk(12, walks=2, share=1), rng=5)
    for length, settings in [(12, {"share": 0.2}), (5, {"neighbours": 3}), (7, {"measures": "hv"})]:
        walk = pyela.sample_walk(problem, pyela.RandomWalk(length, walks=2, **settings), rng=5)
        np.testing.assert_array_equal(walk.solutions, full.solutions[full.steps <= length])


def test_samplings_of_one_stream_share_their_path(make_spec, run_study):
    other_walks = WALKS | {"label": "other", "stream": "b"}
    study = run_study(make_spec(features=[WALKS | {"stream": "a"}, other_walks], runs=None))
    rows = study.features.merge(study.samplings).merge(study.instances[["instance", "n"]])
    for row in rows.itertuples():
        prefix = row.sampling.split()[0]
        full = study.replay_walk(row.instance, f"{prefix} length=12 share=1.0")
        points = full.objectives[: int(row.length) + 1]
        np.testing.assert_array_equal(
            study.replay_walk(row.instance, row.sampling).objectives, points
        )
        assert row.hv_avg_rws == pytest.approx(points.prod(axis=1).mean())
        assert row.evaluations == 1 + len(points) * round(row.share * row.n)
    # Two streams, each with two lengths.
    assert (rows.groupby("instance")["hv_avg_rws"].nunique() == 4).all()


def test_samplings_without_stream_have_separate_paths(make_spec, run_study):
    study = run_study(make_spec(features=WALKS, runs=None))
    assert study.features["hv_avg_rws"].is_unique
    assert not any("stream" in table for table in study.specification["features"])


def test_label_as_stream_joins_path_of_stored_sampling(make_spec, run_study):
    expected = run_study(make_spec(runs=None)).features["hv_r1_rws"]
    walk = make_spec()["features"][0]
    truncated = walk | {"share": 0.25, "stream": "random_walk length=10"}
    features = run_study(make_spec(features=[walk, truncated], runs=None)).features
    assert features["sampling"].nunique() == 2
    for _, rows in features.groupby("sampling"):
        np.testing.assert_array_equal(rows["hv_r1_rws"], expected)


def test_stream_of_stored_sampling_cannot_change(make_spec, run_study):
    run_study(make_spec(features=WALKS, runs=None))
    with pytest.raises(InputError, match='stream was not set, now "a"'):
        run_study(make_spec(features=WALKS | {"stream": "a"}, runs=None))
    walk = WALKS | {"length": 4, "share": 1.0, "stream": "random_walk length=4 share=1.0"}
    assert run_study(make_spec(features=[WALKS, walk], runs=None)).finished


def test_preset_keeps_streams_of_stored_study():
    table = tomllib.loads(PRESETS["sampling"].read_text(encoding="utf-8"))
    del table["features"][0]["stream"]
    earlier = read_specification(table).to_json()
    preset = read_specification("sampling")
    streams = [each.get("stream") for each in preset.to_json()["features"]]
    assert streams == ["path"] * 25 + [None] * 5
    for stored in (earlier, preset.to_json()):
        assert preset.with_stored_defaults(stored).to_json() == stored
    overridden = read_specification("sampling", {"features.stream": "a"})
    assert set(overridden.with_stored_defaults(earlier).settings.streams.values()) == {"a"}


def test_preset_keeps_streams_of_study_without_runs(run_study):
    table = tomllib.loads(PRESETS["sampling"].read_text(encoding="utf-8"))
    walk = {"length": 5, "share": 0.05, "stream": None}
    instances = table["instances"] | {"count": 1}
    study = run_study({"seed": 1, "instances": instances, "features": table["features"][0] | walk})
    preset = read_specification(
        "sampling", {"instances.count": 1, "runs.budget": 30_000, "runs.repeats": 1}
    )
    assert estimate_cost(preset, study.folder, 1).pending == 1


def test_dataset_separates_samplings_of_other_streams(make_spec, run_study):
    walk = make_spec()["features"][0]
    studies = [
        run_study(make_spec(features=walk | settings, runs=None), name)
        for name, settings in {"a": {}, "b": {"stream": "path"}, "c": {"stream": "path"}}.items()
    ]
    samplings = Dataset.of(studies).samplings
    assert list(samplings) == ["random_walk length=10", "random_walk length=10@b"]
    for study, sampling in zip(studies[:2], samplings.values(), strict=True):
        expected = study.features.set_index("instance")["hv_avg_rws"]
        pd.testing.assert_series_equal(sampling.values["hv_avg_rws"], expected, check_like=True)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (WALKS | {"stream": ["a", "b"]}, "stream must be a non-empty string"),
        (WALKS | {"stream": " "}, "stream must be a non-empty string"),
        ({"sampling": "enumeration", "stream": "a"}, "unknown key 'stream'"),
        ([WALKS, WALKS | {"stream": "a"}], "two samplings are labelled"),
    ],
)
def test_invalid_stream_is_rejected(make_spec, features, message):
    with pytest.raises(InputError, match=message):
        read_specification(make_spec(features=features))
