"""``load_problem`` rebuilds instances, and detects files and code that have changed."""

import json
import shutil
from pathlib import Path

import pytest

import pyela
from pyela import InputError, Study
from pyela.study.design.hashing import derive_seed
from pyela.study.specification.parser import read_specification

STORED = Path(__file__).with_name("stored")


def make_scaled_problem(scale, rng):
    return pyela.RMNK.generate(rho=0, m=2, n=6, k=int(isinstance(scale, int)), rng=rng)


def evaluate_samples(problem):
    return problem.evaluate(problem.space.sample_solutions(5, rng=1)).tolist()


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A directory with a study of every kind of instance, moved after the study ran."""
    original = shutil.copytree(STORED, tmp_path / "old", ignore=shutil.ignore_patterns("format*"))
    text = (original / "initial.toml").read_text().partition("[runs]")[0]
    (original / "initial.toml").write_text(text)
    # Running in this process saves the start of a worker.
    monkeypatch.setattr("pyela.study.execution.runner._requires_isolation", lambda work: False)
    Study.run(original / "initial.toml", original / "out/study", n_jobs=1, progress=False)
    return original.rename(tmp_path / "new")


def find_instance(study, family):
    return study.instances.query("problem == @family").instance.iloc[0]


def test_problems_equal_those_of_specification(project):
    study = Study.open(project / "out/study")
    instances = list(read_specification(project / "initial.toml").iter_instances())
    assert len(instances) == 6
    for instance in instances:
        expected = evaluate_samples(instance.build_problem(1))
        assert evaluate_samples(study.load_problem(instance.id)) == expected
    instance_id = find_instance(study, "rmnk")
    expected = pyela.RMNK.generate(
        rho=-0.25, m=2, n=8, k=0, rng=derive_seed(instance_id, "instance")
    )
    assert evaluate_samples(study.load_problem(instance_id)) == evaluate_samples(expected)


@pytest.mark.parametrize(
    ("family", "name", "message"),
    [
        ("make_black_box", "user_code.py", "the factory has changed"),
        ("knapsack", "knapsack.dat", "content of knapsack.dat is not that of the study"),
    ],
)
def test_changed_or_missing_source_is_reported(project, family, name, message):
    path = project / name
    path.write_text(path.read_text().replace("=2, rng", "=3, rng").replace("1", "2"))
    instance_id = find_instance(Study.open(project / "out/study"), family)
    with pytest.raises(InputError, match=message):
        Study.open(project / "out/study").load_problem(instance_id)
    path.unlink()
    study = Study.open(project / "out/study")
    with pytest.raises(InputError, match=f"{name} .*exists?; pass .* as `source=`"):
        study.load_problem(instance_id)
    source = f"{STORED / name}:{family}" if name.endswith(".py") else STORED / name
    assert study.load_problem(instance_id, source=source).m == 2


def test_manifest_has_no_absolute_path(tmp_path, project):
    assert str(tmp_path) not in (project / "out/study/study.json").read_text()


def test_only_load_problem_runs_code(tmp_path, project):
    (project / "user_code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'x').close(); 1 / 0")
    study = Study.open(project / "out/study")
    study.to_csv(tmp_path / "csv")
    study.load_problem(study.instance_groups[find_instance(study, "rmnk")])
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match=r"cannot load user_code\.py: ZeroDivisionError"):
        study.load_problem(find_instance(study, "make_landscape"))


def test_factory_object_is_imported_with_its_parameter_types(make_spec, run_study):
    instances = {"factory": make_scaled_problem, "scale": [1, 0.5]}
    study = Study.open(run_study(make_spec(instances=instances, runs=None)).folder)
    assert [study.load_problem(each).parameters["k"] for each in study.instances.instance] == [0, 1]


def test_lambda_is_known_only_to_study_that_ran_it(make_spec, run_study):
    instances = {"factory": lambda rng: make_scaled_problem(1, rng)}
    study = run_study(make_spec(instances=instances, runs=None))
    instance_id = study.instances.instance.item()
    assert study.load_problem(instance_id).n == 6
    with pytest.raises(InputError, match="does not record where the factory lambda is defined"):
        Study.open(study.folder).load_problem(instance_id)


def test_script_is_run_only_with_main_guard(project, monkeypatch):
    monkeypatch.setattr("__main__.__file__", "<stdin>", raising=False)
    path = project / "out/study/study.json"
    manifest = json.loads(path.read_text())
    location = {"module": "__main__", "name": "make_landscape", "file": "user_code.py"}
    manifest["locations"]["factories"]["make_landscape"] = location
    path.write_text(json.dumps(manifest))
    study = Study.open(path.parent)
    with pytest.raises(InputError, match="would run all of the script"):
        study.load_problem(find_instance(study, "make_landscape"))
    with (project / "user_code.py").open("a") as file:
        file.write("if __name__ == '__main__':\n    1 / 0\n")
    assert study.load_problem(find_instance(study, "make_landscape")).n == 7


@pytest.mark.parametrize("sample", ["format1", "format2"])
def test_stored_study_without_locations(sample):
    study = Study.open(STORED / sample)
    assert study.load_problem(find_instance(study, "knapsack")).family == "knapsack"
    source = f"{STORED}/user_code.py:make_black_box"
    assert study.load_problem(find_instance(study, "make_black_box"), source=source).n == 7
