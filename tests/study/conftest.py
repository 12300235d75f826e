"""Fixtures that build small specifications, run them and compare the resulting studies."""

import copy
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from pyela import Study, __version__

TABLE_NAMES = ("instances", "samplings", "features", "notes", "runs", "failures", "algorithms")
# Four instances, with one sampling and four runs each.
BASE_SPECIFICATION = {
    "seed": 3,
    "instances": {"problem": "rmnk", "n": [8, 9], "m": 2, "k": [1, 3], "rho": -0.3},
    "features": [{"sampling": "random_walk", "length": 10, "measures": ["inf", "hv"]}],
    "runs": {"algorithms": ["gsemo", "ipls"], "budget": 40, "repeats": 2, "checkpoints": 2},
}


@pytest.fixture
def make_spec():
    """Copies ``BASE_SPECIFICATION``; ``runs__repeats=3`` changes a key, and None removes one."""

    def make_specification(**changes):
        specification = copy.deepcopy(BASE_SPECIFICATION)
        for nested_key, value in changes.items():
            *path, key = nested_key.split("__")
            table = specification[path[0]] if path else specification
            table[key] = copy.deepcopy(value)
            if value is None:
                del table[key]
        return specification

    return make_specification


@pytest.fixture
def run_study(tmp_path):
    """Runs a study in ``tmp_path / name``, by default on one core."""

    def run_in_directory(specification, name="study", **options):
        options = {"n_jobs": 1, "progress": False} | options
        return Study.run(specification, tmp_path / name, **options)

    return run_in_directory


@pytest.fixture
def copy_stored_study(tmp_path):
    """Copies a study of ``stored`` to ``tmp_path / "study"``, as if this version had computed it.

    Extending it then needs no ``accept_new_code``, which would disable the checks of its factories.
    """

    def copy_study(name):
        directory = shutil.copytree(Path(__file__).with_name("stored") / name, tmp_path / "study")
        path = directory / "study.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"versions": [__version__]}))
        return directory

    return copy_study


@pytest.fixture
def assert_same_tables():
    """Asserts that two studies have the same tables, bit for bit."""

    def compare_tables(actual, expected):
        for name in TABLE_NAMES:
            pd.testing.assert_frame_equal(
                getattr(actual, name), getattr(expected, name), check_exact=True, obj=name
            )

    return compare_tables


@pytest.fixture
def read_files():
    """Returns the content of every file below a directory, by path."""
    return lambda root: {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
