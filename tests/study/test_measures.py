"""Custom measures and standard errors in a study, and adding them to its stored walks."""

import json
import shutil

import numpy as np
import pytest

import pyela
from pyela import AdaptiveWalk, Enumeration, InputError, RandomWalk, Study
from pyela.study.design.hashing import derive_seed

WALK = {"sampling": "random_walk", "length": 10}
MEASURE_SOURCE = "def compute_gain(x, y):\n    return (y - x).max()\n\ndef unary(x): ...\n"


def compute_gain(objectives, neighbour_objectives):
    return (neighbour_objectives - objectives).max()


def make_black_box(rng, noise=0):
    landscape, random = pyela.RMNK.generate(rho=0, m=2, n=6, k=1, rng=rng), np.random.default_rng()
    return pyela.BlackBox(
        lambda x: landscape.evaluate(x) + noise * random.random(), landscape.space, [True, True]
    )


@pytest.fixture
def make_walk_spec(make_spec):
    return lambda *measures, **changes: make_spec(
        runs=None, features=WALK | {"measures": list(measures)}, **changes
    )


def test_measure_from_toml_equals_function_object(
    tmp_path, make_walk_spec, run_study, assert_same_tables
):
    (tmp_path / "mine.py").write_text(MEASURE_SOURCE)
    (tmp_path / "mine.toml").write_text(
        'seed = 3\ninstances = { problem = "rmnk", n = [8, 9], m = 2, k = [1, 3], rho = -0.3 }\n'
        '[[features]]\nsampling = "random_walk"\nlength = 10\n'
        'measures = ["sup", { function = "mine.py:compute_gain", label = "best" }]\n'
    )
    study = run_study(tmp_path / "mine.toml")
    assert_same_tables(study, run_study(make_walk_spec("sup", {"best": compute_gain}), "objects"))
    assert study.features.best_avg_rws.notna().all()
    assert "mine.py" not in (study.folder / "study.json").read_text()


def test_features_equal_direct_call_with_unchanged_label(make_spec, run_study):
    sampling = RandomWalk(20, measures=["sup", compute_gain], standard_errors=True)
    study = run_study(make_spec(runs=None, features=sampling))
    for _, row in study.features.iterrows():
        assert row.sampling == "random_walk length=20"
        seed = derive_seed(row.instance, "sampling random_walk length=20")
        with pytest.warns(pyela.FeatureWarning):
            expected = pyela.features(study.load_problem(row.instance), sampling, rng=seed)
        assert row.iloc[2:].to_dict() == expected.iloc[2:].to_dict()
    assert list(study.features)[3:5] == ["sup_avg_rws", "sup_avg_rws_se"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (RandomWalk(10), RandomWalk(10, measures=["all", compute_gain], standard_errors=True)),
        (RandomWalk(evaluations=50, measures="sup_avg"), RandomWalk(evaluations=50)),
        (AdaptiveWalk(2, measures="length"), AdaptiveWalk(2, measures=["length", compute_gain])),
        (Enumeration(), Enumeration(measures=["global", "network"])),
    ],
)
def test_added_measures_equal_single_run(
    make_spec, run_study, assert_same_tables, monkeypatch, old, new
):
    monkeypatch.setattr("pyela.study.storage.partitioned_table.MAX_PART_INSTANCES", 1)
    other = RandomWalk(3, measures="inf")

    def make_specification(sampling, replicates):
        instances = [make_spec()["instances"], {"factory": make_black_box}]
        instances[0]["replicates"] = replicates
        return make_spec(instances=instances, features=[sampling, other], runs=None)

    run_study(make_specification(old, 1))
    before = run_study(make_specification(old, 2)).features
    specification = make_specification(new, 3)
    extended = run_study(specification)
    assert extended.finished
    assert_same_tables(extended, run_study(specification, "single_run"))
    assert Study.estimate(specification, extended.folder, n_jobs=1).sampling_evaluations == 0
    kept = extended.features.set_index(["instance", "sampling"])
    before = before.set_index(["instance", "sampling"])
    assert kept.loc[before.index, before.columns].where(before.notna()).equals(before)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ({}, {"measures": compute_gain}, 'no longer selects .*"all" stands for'),
        (
            {"measures": ["sup", compute_gain]},
            {"measures": "sup"},
            "column compute_gain_avg_rws and 4 more",
        ),
        ({"standard_errors": True}, {}, r"stored column \w+_se"),
        (
            {"measures": "hv"},
            {"measures": ["hv", compute_gain]},
            "no neighbours.*with its own label",
        ),
    ],
)
def test_change_of_stored_features_is_rejected(make_spec, run_study, read_files, old, new, message):
    directory = run_study(make_spec(runs=None, features=WALK | old)).folder
    files = read_files(directory)
    with pytest.raises(InputError, match=message):
        run_study(make_spec(runs=None, features=WALK | new))
    assert read_files(directory) == files


def test_failing_measure_loses_nothing(make_walk_spec, run_study, assert_same_tables):
    before = run_study(make_walk_spec("sup")).features
    for corrected in (["sup"], ["sup", {"mine": compute_gain}]):
        with pytest.warns(RuntimeWarning, match="ZeroDivisionError.*the measure 'mine' at step 0"):
            failed = run_study(make_walk_spec("sup", {"mine": lambda x, y: 1 / 0}))
        assert not failed.finished
        assert failed.features.equals(before)
        specification = make_walk_spec(*corrected)
        assert_same_tables(run_study(specification), run_study(specification, str(len(corrected))))


def test_changed_measure_is_computed_again(make_walk_spec, run_study, assert_same_tables):
    run_study(make_walk_spec("sup", {"mine": compute_gain}))
    # It raises on the instances with nine variables.
    partial = make_walk_spec("sup", {"mine": lambda x, y: 1 / (9 - len(y))})
    with pytest.raises(InputError, match="the measure mine has changed"):
        run_study(partial)
    with pytest.warns(RuntimeWarning, match="2 of 4 instances failed"):
        study = run_study(partial, accept_new_code=True)
    np.testing.assert_array_equal(study.features.mine_avg_rws, [1, 1, np.nan, np.nan])
    assert study.features.sup_avg_rws.notna().all()
    final = make_walk_spec("sup", {"mine": compute_gain})
    assert_same_tables(run_study(final, accept_new_code=True), run_study(final, "single_run"))


@pytest.mark.parametrize("has_fingerprints", [True, False])
def test_noisy_features_are_replaced_only_on_request(make_walk_spec, run_study, has_fingerprints):
    instances = {"factory": make_black_box, "noise": 0.1}
    directory = run_study(make_walk_spec("sup", instances=instances)).folder
    if not has_fingerprints:  # As in format 1.
        shutil.rmtree(directory / "fingerprints")
    extended = make_walk_spec("sup", compute_gain, instances=instances)
    with pytest.raises(InputError, match=r"is noisy.*with its own label"):
        run_study(extended)
    assert run_study(extended, accept_new_code=True).features.compute_gain_avg_rws.notna().item()


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (WALK | {"measures": {"function": "mine.py:unary"}}, "must take"),
        (WALK | {"measures": {"fuction": "mine.py:compute_gain"}}, "did you mean.*function"),
        ({"sampling": "enumeration", "measures": compute_gain}, "needs a RandomWalk"),
        (WALK | {"standard_errors": [True, False]}, "standard_errors must be"),
        (
            [
                RandomWalk(2, measures=compute_gain),
                RandomWalk(3, measures={"compute_gain": np.dot}),
            ],
            "two different",
        ),
    ],
)
def test_invalid_measure_is_rejected(
    tmp_path, monkeypatch, make_spec, run_study, features, message
):
    (tmp_path / "mine.py").write_text(MEASURE_SOURCE)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        run_study(make_spec(features=features))


def test_default_measures_have_one_stored_form(make_walk_spec, run_study):
    manifest = json.loads((run_study(make_walk_spec("all")).folder / "study.json").read_text())
    assert "measures" not in manifest["specification"]["features"][0]


def test_dry_run_of_long_adaptive_walks_with_errors(make_spec, monkeypatch):
    monkeypatch.setattr("pyela.study.execution.cost_calibration._MAX_TRIAL_EVALUATIONS", 1)
    specification = make_spec(runs=None, features=AdaptiveWalk(3, standard_errors=True))
    assert Study.estimate(specification, n_jobs=1).errors == []
