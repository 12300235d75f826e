"""The signature of a function, which must change with its code and its data only."""

import itertools
import os
import re
import subprocess
import sys
import threading

import numpy as np
import pytest

from pyela.evaluation.signature import compute_function_signature

PROGRAM = '''
import collections, dataclasses, decimal, enum, functools, logging, threading, types
import numpy as np
import pandas as pd
lazy import colorsys

SCALE = 2.5
UNUSED = 100
ARRAY = np.arange(6.0)
NAMES = {"alpha", "beta", "gamma", "delta"}
FRAME = pd.DataFrame({"number": [10, 11], "text": ["left", "right"]})
OPTIONS = types.SimpleNamespace(price=decimal.Decimal("0.75"), view=types.MappingProxyType({1: 12}))
RESOURCES = [threading.Lock(), logging.getLogger("f"), np.random.default_rng(), object()]
CALLS = []

class Mode(enum.Enum):
    FAST = 13

class Weight(float):
    pass

@functools.cache
def compute_offset(x, shift=14, *, power=15):
    """Docstring."""
    return x + shift

@dataclasses.dataclass(slots=True)
class Model:
    weight: float
    LIMIT = 16

    @property
    def bias(self):
        return 17

    def __call__(self, x, reduce):
        class Local:
            """Docstring."""
        values = [SCALE * each for each in ARRAY if x in {"u", "v", "w"}]
        raise SystemExit(compute_offset(x), NAMES, FRAME, OPTIONS, RESOURCES, CALLS, Mode, colorsys)

def make_function(model, factor):
    return lambda x, reduce: model(x, reduce) * factor

f = functools.partial(make_function(Model(Weight(18)).__call__, 19), reduce=np.mean)
'''


def compute_program_signature(source):
    namespace = {"__name__": "program"}
    exec(source, namespace)
    return compute_function_signature(namespace["f"])


@pytest.mark.parametrize(
    ("old", "new", "is_code"),
    [
        ("x + shift", "x - shift", True),
        ("return 17", "return 18", True),
        ("SCALE * each", "each * SCALE", True),
        ('"w"', '"z"', True),
        ("* factor", "/ factor", True),
        ("2.5", "2.6", False),
        ("arange(6.0)", "arange(6.0)[::-1]", False),
        ("arange(6.0)", "arange(6.0).reshape(2, 3)", False),
        ("gamma", "omega", False),
        ("right", "wrong", False),
        ("number", "count", False),
        ("0.75", "0.5", False),
        ("np.mean", "np.median", False),
        ("CALLS = []", "CALLS = [decimal.Decimal(1), np.ones(2)] * 100", False),
        *[(str(number), "99", False) for number in (11, 12, 13, 14, 15, 16, 18, 19)],
    ],
)
def test_change_alters_expected_part(old, new, is_code):
    before, after = (
        compute_program_signature(PROGRAM),
        compute_program_signature(PROGRAM.replace(old, new)),
    )
    assert before != after
    assert (before[:8] != after[:8]) == is_code


def test_signature_is_equal_in_new_process_after_irrelevant_edits(tmp_path):
    edited = PROGRAM.replace("\n", "  # Comment.\n\n").replace("Docstring", "Text")
    edited = edited.replace("100", "101")
    report = "from pyela.evaluation.signature import *\nprint(compute_function_signature(f))"
    (tmp_path / "script.py").write_text(edited + report)
    processes = [
        subprocess.Popen(
            [sys.executable, "-P", *arguments],
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
            stdout=subprocess.PIPE,
            text=True,
        )
        for seed, arguments in enumerate([["-c", PROGRAM + report], [tmp_path / "script.py"]])
    ]
    first, second = (process.communicate()[0] for process in processes)
    assert re.fullmatch(r"[0-9a-f]{8}\.[0-9a-f]{8}\n", first)
    assert first == second


@pytest.mark.parametrize(
    "source",
    [
        "import user_module\nf = lambda x: user_module.score(x)",
        "from user_module import score as f",
        "def f(x):\n    import user_module\n    return user_module.score(x)",
        "def f(x):\n    from user_module import score\n    return score(x)",
    ],
)
def test_users_module_is_covered(tmp_path, monkeypatch, source):
    signatures = []
    for index, body in enumerate(["x + 1", "x + 1", "x + 2"]):
        directory = tmp_path / str(index)
        directory.mkdir()
        (directory / "user_module.py").write_text(f"def score(x):\n    return {body}\n")
        monkeypatch.syspath_prepend(directory)
        signatures.append(compute_program_signature(source)[:8])
        sys.modules.pop("user_module", None)
    assert signatures[0] == signatures[1] != signatures[2]


def test_library_objects_settings_are_covered():
    source = "from sklearn.linear_model import Ridge\nmodel = Ridge({})\nf = lambda x: model"
    first, second, third = (compute_program_signature(source.format(alpha)) for alpha in (1, 1, 2))
    assert first == second != third


def test_huge_data_does_not_hide_code_or_settings(monkeypatch):
    monkeypatch.setattr("pyela.evaluation.signature._MAX_OBJECT_COUNT", 20_000)
    source = """
import numpy as np
NESTED = [[[0] * 50] * 50 for _ in range(1000)]
ARRAY = np.broadcast_to(np.arange(10.0), (10**10, 10))
SETTINGS = {{"a": {{"b": {}}}}}
inner = lambda: (SETTINGS, {})
outer = lambda: inner()
f = lambda x: (NESTED, ARRAY, outer())
"""
    assert (
        len({compute_program_signature(source.format(*pair)) for pair in [(1, 1), (1, 2), (2, 1)]})
        == 3
    )


def test_cyclic_deep_and_failing_objects_do_not_raise():
    class Failing:
        def __getattribute__(self, name):
            raise RuntimeError

    cyclic, deep, counter = [], (), itertools.count()
    cyclic.append(cyclic)
    for _ in range(5000):
        deep = (deep,)
    values = [cyclic, deep, counter, Failing(), threading.Lock(), 10**5000, np.array([None])]
    for function in (lambda: values, Failing(), len, np.sum, None):
        assert compute_function_signature(function) == compute_function_signature(function)
    assert next(counter) == 0
