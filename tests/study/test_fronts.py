"""The table of fronts equals the fronts of single runs."""

import pandas as pd
import pytest

import pyela
from pyela import InputError
from pyela.study.design.hashing import derive_seed


def make_named_problem(limit):
    def evaluate_bits(x):
        return {"ones": x.sum(), "cost": x @ range(6)}

    return pyela.BlackBox(
        evaluate_bits,
        pyela.BitStrings(6),
        maximise="ones",
        minimise="cost",
        constraints=lambda x: x.sum() - limit,
    )


@pytest.mark.parametrize(("budget", "checkpoint"), [(30, None), (3, 4)])
def test_fronts_equal_single_runs(make_spec, run_study, budget, checkpoint):
    instances = [
        {"problem": "rmnk", "n": 8, "m": [2, 3], "k": 1, "rho": 0},
        {"factory": make_named_problem, "limit": [-1, 4]},
    ]
    runs = {"algorithms": "nsga2(population=2)", "budget": budget, "repeats": 2, "checkpoints": 6}
    runs |= {"keep_fronts": True, "archive": False}
    study = run_study(make_spec(instances=instances, features=None, runs=runs))
    expected = []
    for row in study.runs[study.runs.checkpoint == (checkpoint or 6)].itertuples():
        problem = study.load_problem(row.instance)
        options = {"rng": derive_seed(row.instance, "runs"), "number": row.run, "archive": False}
        run = pyela.run(problem, row.algorithm, budget=row.evaluations, **options)
        keys = {"instance": row.instance, "algorithm": row.algorithm, "run": row.run}
        for point in sorted(run.objectives.tolist()):
            expected.append(keys | dict(zip(problem.objective_names, point, strict=True)))
    fronts = study.read_fronts(checkpoint=checkpoint) if checkpoint else study.fronts
    assert list(fronts) == ["instance", "algorithm", "run", "f1", "f2", "f3", "cost", "ones"]
    assert [row.dropna().to_dict() for _, row in fronts.iterrows()] == expected
    named = study.read_fronts(study.instances.query("limit == 4").instance)
    assert list(named)[3:] == ["cost", "ones"]
    assert study.read_fronts(study.instances.query("limit == -1").instance.item()).empty


def test_keep_fronts_fills_in_missing_fronts(tmp_path, make_spec, run_study, assert_same_tables):
    study = run_study(make_spec())
    with pytest.raises(InputError, match="no fronts of 16 runs; set keep_fronts = true"):
        study.read_fronts(replay=False)
    study.to_csv(tmp_path / "without")
    assert not (tmp_path / "without/fronts.csv").exists()
    kept = make_spec(runs__keep_fronts=True)
    study, fresh = run_study(kept), run_study(kept, "fresh")
    assert_same_tables(study, fresh)
    pd.testing.assert_frame_equal(study.fronts, fresh.fronts)
    study.to_csv(tmp_path / "with")
    assert pd.read_csv(tmp_path / "with/fronts.csv").shape == study.fronts.shape
    assert pd.read_csv(tmp_path / "with/algorithms.csv").equals(study.algorithms)
    with pytest.raises(InputError, match="checkpoint must be"):
        study.read_fronts(checkpoint=3)
    with pytest.raises(InputError, match="unknown instance 'a'"):
        study.read_fronts("a")


def make_landscape(rng):
    return pyela.RMNK.generate(rho=0, m=3, n=8, k=1, rng=rng)


def evaluate_ones(problem, budget, seed):
    problem.evaluate([1] * problem.n)


@pytest.mark.parametrize(
    "options", [{}, {"checkpoints": [7, -3], "archive": False, "deduplicate": True}]
)
def test_replayed_fronts_equal_kept_fronts(tmp_path, make_spec, run_study, options):
    pyela.MUBQP.generate(n=8, m=2, rng=1).save(tmp_path / "q.dat")
    specification = make_spec(features=None)
    specification["instances"] = [
        specification["instances"],
        {"factory": make_landscape},
        {"files": tmp_path / "q.dat"},
    ]
    algorithms = [{"name": "nsga2", "population": [2, 4], "label": "mine"}, evaluate_ones]
    specification["runs"] |= {"algorithms": algorithms, "budget": {"per_variable": 4}} | options
    study = run_study(specification)
    specification["runs"]["keep_fronts"] = True
    kept = run_study(specification, "kept")
    pd.testing.assert_frame_equal(study.fronts, kept.fronts)
    reopened = pyela.Study.open(study.folder)
    with pytest.raises(InputError, match="`load_problem` on an instance of the factory make_"):
        _ = reopened.fronts
    reopened.load_problem(study.instances.query("problem == 'make_landscape'").instance.item())
    pd.testing.assert_frame_equal(*(each.read_fronts(checkpoint=1) for each in (reopened, kept)))


def test_replay_is_limited(make_spec, run_study, monkeypatch):
    study = run_study(make_spec(features=None))
    monkeypatch.setattr("pyela.study.run_replay.MAX_REPLAYED_EVALUATIONS", 160)
    with pytest.raises(InputError, match="select instances with `read_fronts`"):
        _ = study.fronts
    assert study.read_fronts(study.instances.instance[0]).run.nunique() == 2
    monkeypatch.setattr("pyela.study.run_replay.__version__", "other")
    with pytest.raises(InputError, match="4 runs; set keep_fronts"):
        study.read_fronts(study.instances.instance[0])


def test_study_without_runs_has_no_fronts(make_spec, run_study):
    assert run_study(make_spec(runs=None)).fronts.shape == (0, 3)


def test_factory_from_source_serves_replay(make_spec, run_study):
    instances = {"factory": lambda rng: make_landscape(rng)}
    study = run_study(make_spec(instances=instances))
    reopened = pyela.Study.open(study.folder)
    reopened.load_problem(study.instances.instance[0], source=instances["factory"])
    pd.testing.assert_frame_equal(reopened.fronts, study.fronts)
