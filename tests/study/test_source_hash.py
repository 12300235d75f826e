"""`hash_source` covers an algorithm's code and settings, and ignores its state."""

import itertools
import runpy
import types

import pytest

from pyela.study.specification.source_hash import hash_source

SCRIPT_HEADER = """
import dataclasses, functools, types
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
def evaluate_rows(problem, budget, seed, config):
    problem.evaluate([[0] * problem.n] * int(config.rows))
"""
SETTING_SOURCES = {
    "dict attribute": """
class Search:
    def __init__(self, **options): self.options = options
    def __call__(self, problem, budget, seed): self.options["rows"]
algorithm = Search(rows=11)""",
    "class dict": """
class Search:
    OPTIONS = {"rows": 11}
    def __call__(self, problem, budget, seed): self.OPTIONS["rows"]
algorithm = Search()""",
    "slots": """
@dataclasses.dataclass(slots=True)
class Search:
    rows: int
    def __call__(self, problem, budget, seed): self.rows
algorithm = Search(11)""",
    "namespace": """
algorithm = functools.partial(evaluate_rows, config=types.SimpleNamespace(rows=11))""",
    "series": "algorithm = functools.partial(evaluate_rows, config=pd.Series({'rows': 11}))",
    "library object": "algorithm = functools.partial(evaluate_rows, config=NSGA2(pop_size=11))",
    "dict filled by main": """
CONFIG = {}
def algorithm(problem, budget, seed): CONFIG["rows"]
def main(): CONFIG["rows"] = 11
main()""",
    "no source": "exec('def algorithm(problem, budget, seed): return 11')",
}


@pytest.fixture
def load_algorithm(tmp_path):
    """Run a script under a new file name, and return its `algorithm`."""
    numbers = itertools.count()

    def run_script(source):
        path = tmp_path / f"script_{next(numbers)}.py"
        path.write_text(SCRIPT_HEADER + source)
        return runpy.run_path(str(path))["algorithm"]

    return run_script


@pytest.mark.parametrize("source", SETTING_SOURCES.values(), ids=SETTING_SOURCES)
def test_hash_source_covers_setting(load_algorithm, source):
    first, second, edited = (
        hash_source(load_algorithm(text)) for text in (source, source, source.replace("11", "12"))
    )
    assert first == second != edited


def test_hash_source_ignores_counter_and_local_variable(load_algorithm):
    source = """
def count_rows(n): return n
class Search:
    def __init__(self): self.call_count = 0
    def __call__(self, problem, budget, seed): self.call_count += count_rows(1)
algorithm, n = Search(), [8]"""
    algorithm = load_algorithm(source)
    expected = hash_source(algorithm)
    algorithm(None, 0, 0)
    assert hash_source(algorithm) == expected
    assert hash_source(load_algorithm(source.replace("[8]", "[8, 10]"))) == expected


def test_hash_source_detects_edit_that_was_not_reloaded(tmp_path, load_algorithm):
    source = "def algorithm(problem, budget, seed): return 1000"
    stale = load_algorithm(source)
    (tmp_path / "script_0.py").write_text(SCRIPT_HEADER + source + "0")
    assert hash_source(stale) != hash_source(load_algorithm(source + "0"))


def test_hash_source_follows_module_from_another_cell(tmp_path, load_algorithm):
    algorithm = load_algorithm("def algorithm(problem, budget, seed): return operators.RATE")
    algorithm.__globals__["operators"] = module = types.ModuleType("operators")
    module.__file__ = str(path := tmp_path / "operators.py")
    path.write_text("RATE = 1")
    before = hash_source(algorithm)
    path.write_text("RATE = 2")
    assert hash_source(algorithm) != before
