"""Users' scripts with deferred annotations and lazy imports, unpickled in another process."""

import subprocess
import sys

import pytest

PREAMBLE = """
import abc, dataclasses, enum, functools, typing
if typing.TYPE_CHECKING:
    from numpy.typing import NDArray
"""
ROUND_TRIP = """
import subprocess, sys
from pyela._io.pickling import serialise_object
worker = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(3))"
subprocess.run([sys.executable, "-c", worker], input=serialise_object(f), check=True)
"""
ANNOTATED = """
type Vector = NDArray | list[Vector]
def decorate(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper
@decorate
def factorial(n: NDArray, *, base: Vector = 1) -> NDArray[int] | None:
    def identity(x: NDArray) -> NDArray:
        return x
    return identity(n) * factorial(n - 1) if n else base
def double[T: NDArray](x: T) -> T:
    return 2 * x
class Base[T: NDArray](abc.ABC):
    @abc.abstractmethod
    def __call__(self, x: T) -> NDArray: ...
@dataclasses.dataclass(frozen=True, slots=True)
class Scaled(Base):
    weight: NDArray
    offsets: list[NDArray] | None = dataclasses.field(default_factory=list)
    @property
    def factor(self) -> NDArray:
        return self.weight
    def __call__(self, x: NDArray) -> Scaled:
        return dataclasses.replace(self, weight=self.factor * x).weight
class Pair(typing.NamedTuple):
    first: NDArray
class Record(typing.TypedDict):
    value: NDArray
class Sign(enum.Enum):
    MINUS = -1
    def apply(self, x: NDArray):
        return self.value * x
scaled = Scaled(5)
f = lambda x: (factorial(x), double(x), scaled(x), Pair(x), Record(value=x), Sign.MINUS.apply(x))
"""
RESOLVABLE_ANNOTATIONS = """
lazy from fractions import Fraction
def g(x: Fraction) -> int: ...
f = lambda x: typing.get_type_hints(g)["x"](1, x)
"""
LAZY = """
lazy import colorsys
lazy import xml.dom.minidom
lazy import xml.sax.saxutils
lazy import email.utils as mail
lazy from fractions import Fraction as Ratio
import wsgiref
lazy import wsgiref.util
def f(x):
    return (
        colorsys.rgb_to_hsv(x, x, x)[2],
        xml.dom.minidom.parseString("<a/>").firstChild.tagName,
        xml.sax.saxutils.escape("<"),
        mail.unquote("<b>"),
        str(Ratio(1, x)),
        wsgiref.util.is_hop_by_hop("connection"),
    )
"""
MISSING_MODULES = """
lazy import absent_module
lazy import absent_package.child
lazy from absent_module import Array, solve as run
@dataclasses.dataclass
class Model:
    weights: Array
def f(x: absent_module.Array):
    messages = [Model(x).weights]
    for use in (lambda: absent_module, lambda: absent_package.child, lambda: run):
        try:
            use()
        except ModuleNotFoundError as error:
            messages.append(error.name)
    return messages
"""
ONLY_IN_WORKER = """
lazy import extra.child
lazy import extra.child as alias
lazy from extra import extra as renamed
def f(x):
    import sys
    sys.path.append("worker_only")
    return extra.child.value, alias.value, renamed
"""
MODULE_BY_VALUE = """
import types
module = types.ModuleType("dynamic")
exec("lazy import math\\nlazy import absent_module", vars(module))
f = lambda x: module.math.factorial(x)
"""
BLACK_BOX = """
lazy import numpy as np
lazy import absent_module
import pyela
@dataclasses.dataclass
class Objectives:
    weight: NDArray
    def __call__(self, x: NDArray):
        return (np.sum(x), self.weight * x[0]) if len(x) else absent_module.evaluate(x)
problem = pyela.BlackBox(Objectives(5), pyela.BitStrings(2), [True, True])
print(problem.evaluate([[0, 1], [1, 0], [1, 1]], n_jobs=2).tolist())
"""
ALGORITHM = """
lazy import numpy as np
lazy import absent_module
import pyela
def run_search(problem: absent_module.Problem, budget: NDArray, seed: int) -> NDArray:
    problem.evaluate(np.ones(problem.n))
problem = pyela.MUBQP([[[1, 2], [3, 4]]] * 2)
print(pyela.run(problem, run_search, budget=5, rng=1, n_jobs=2).objectives.tolist())
print(*set(pyela.compare(problem, [run_search], budget=5, repeats=2, rng=1, n_jobs=2)["algorithm"]))
"""


def run_script(source, directory):
    (directory / "script.py").write_text(PREAMBLE + source)
    process = subprocess.run(
        [sys.executable, "script.py"], cwd=directory, capture_output=True, text=True, check=False
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        pytest.param(ANNOTATED, "(6, 6, 15, Pair(first=3), {'value': 3}, -3)", id="annotated"),
        pytest.param(RESOLVABLE_ANNOTATIONS, "1/3", id="resolvable"),
        pytest.param(LAZY, "(3, 'a', '&lt;', 'b', '1/3', True)", id="lazy"),
        pytest.param(
            MISSING_MODULES, "[3, 'absent_module', 'absent_package', 'absent_module']", id="absent"
        ),
        pytest.param(MODULE_BY_VALUE, "6", id="module"),
    ],
)
def test_serialise_object_sends_script_code_to_another_process(source, expected, tmp_path):
    assert run_script(source + ROUND_TRIP, tmp_path) == expected


def test_serialise_object_keeps_lazy_import_that_only_worker_resolves(tmp_path):
    package = tmp_path / "worker_only" / "extra"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("extra = 1")
    (package / "child.py").write_text("value = 2")
    assert run_script(ONLY_IN_WORKER + ROUND_TRIP, tmp_path) == "(2, 2, 1)"


def test_black_box_from_script_runs_in_workers(tmp_path):
    assert run_script(BLACK_BOX, tmp_path) == "[[1.0, 0.0], [1.0, 5.0], [2.0, 5.0]]"


def test_custom_algorithm_may_have_undefined_annotations(tmp_path):
    assert run_script(ALGORITHM, tmp_path) == "[[10.0, 10.0]]\nrun_search"
