"""The ``Algorithm`` interface, and the conversion of strings, mappings and functions to it."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pyela import _core
from pyela._core import InputError
from pyela._validation.fields import validate_string
from pyela._validation.signatures import validate_signature
from pyela.problems import Problem

# The algorithms that the engine runs, which are all built-in ones but ``Surrogate``.
ALGORITHM_NAMES = tuple(_core.list_algorithm_names())

type SearchFunction = Callable[[Problem, int, int], object]
type AlgorithmLike = str | Algorithm | Mapping[str, Any] | SearchFunction


class Algorithm(ABC):
    """Base class of an algorithm together with its settings.

    Attributes
    ----------
    label : str
        The name in result tables, such as ``nsga2(population=50)``. It is hashed into the seed of
        each run.
    """

    @property
    @abstractmethod
    def label(self) -> str:
        """The name in result tables."""


class BuiltinAlgorithm(Algorithm):
    """An algorithm of this package. Two with the same label are equal."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BuiltinAlgorithm) and self.label == other.label

    def __hash__(self) -> int:
        return hash(self.label)


@dataclass(frozen=True, eq=False)
class ParsedAlgorithm(BuiltinAlgorithm):
    """A built-in algorithm given as a string, which the engine validates and normalises."""

    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", _normalise_label(self.text))

    @property
    def label(self) -> str:
        return self.text


class PythonAlgorithm(Algorithm):
    """An algorithm that runs in Python, on a problem that enforces its budget."""


@dataclass(frozen=True, eq=False)
class Surrogate(PythonAlgorithm, BuiltinAlgorithm):
    """Surrogate-assisted search, for budgets up to about 20,000 evaluations.

    It fits a Gaussian process to each objective, and evaluates the new solutions with the largest
    expected gain in hypervolume.

    Notes
    -----
    It takes about 1 to 4 ms of its own per evaluation, and refuses budgets above 100,000. It never
    repeats a solution, so it stops early if it finds no new one that satisfies the constraints.
    The fit goes through LAPACK, so a seed gives the same run on one machine only. It may restart
    in the first half of the budget, so a short run is not a prefix of a longer one.

    Examples
    --------
    >>> Surrogate().label
    'surrogate'
    """

    @property
    def label(self) -> str:
        """The name in result tables."""
        return "surrogate"


@dataclass(frozen=True)
class Custom(PythonAlgorithm):
    """A user-defined algorithm with an explicit label.

    The result of a run is the non-dominated set of all solutions that ``function`` passes to
    ``problem.evaluate``.

    Parameters
    ----------
    function : callable
        Called as ``function(problem, budget, seed)``; its return value is ignored.
        ``problem.evaluate`` raises ``BudgetExhausted`` when the budget is exceeded, which
        ``function`` need not catch.
    name : str
        The label in result tables.

    Examples
    --------
    >>> def evaluate_zeros(problem, budget, seed):
    ...     problem.evaluate([0] * problem.n)
    >>> Custom(evaluate_zeros, "zeros").label
    'zeros'
    """

    function: SearchFunction
    name: str

    def __post_init__(self) -> None:
        validate_string("name", self.name)
        validate_signature(self.function, self.name, ("problem", "budget", "seed"))

    @property
    def label(self) -> str:
        """The name in result tables."""
        return self.name


def ensure_iterable(algorithms: AlgorithmLike | Iterable[AlgorithmLike]) -> Iterable[AlgorithmLike]:
    """Wrap a single algorithm in a list; return a collection of algorithms unchanged."""
    if isinstance(algorithms, str | Mapping) or not isinstance(algorithms, Iterable):
        return [algorithms]
    return algorithms


def _normalise_label(text: str) -> str:
    # A command-line argument that is not UTF-8 has surrogates, which the engine cannot receive.
    return _core.normalise_algorithm_label(text.encode(errors="backslashreplace").decode())


def format_label(name: object, settings: Mapping[str, object]) -> str:
    """Validate a built-in algorithm's ``settings`` and return its label; None means the default."""
    arguments = ", ".join(f"{key}={value}" for key, value in settings.items() if value is not None)
    return _normalise_label(f"{name}({arguments})" if arguments else str(name))


def parse_label(label: str) -> tuple[str, dict[str, float | str]]:
    """Split the label of a built-in algorithm into its name and its non-default settings.

    >>> parse_label("ibea(population=20, indicator=epsilon, kappa=0.1)")
    ('ibea', {'population': 20, 'indicator': 'epsilon', 'kappa': 0.1})
    """
    settings = {
        key: text if text[0].isalpha() else json.loads(text)
        for key, text in re.findall(r"(\w+)=([^,)]+)", label)
    }
    return label.partition("(")[0], settings


def resolve_algorithm(algorithm: AlgorithmLike) -> Algorithm:
    """Convert a string, a mapping with the key ``name``, or a function to an ``Algorithm``.

    Parameters
    ----------
    algorithm : str, mapping, Algorithm or callable
        Any form that ``run`` accepts.

    Returns
    -------
    Algorithm
        The algorithm, with validated settings.

    Examples
    --------
    >>> resolve_algorithm("IPLS(perturbation = 5)").label
    'ipls(perturbation=5)'
    >>> resolve_algorithm({"name": "ipls", "perturbation": 3}).label
    'ipls'
    """
    if isinstance(algorithm, Algorithm):
        return algorithm
    if isinstance(algorithm, str):
        parsed = ParsedAlgorithm(algorithm)
        return Surrogate() if parsed == Surrogate() else parsed
    if isinstance(algorithm, Mapping):
        settings = dict(algorithm)
        if "name" not in settings:
            raise InputError(f"an algorithm's mapping needs the key 'name', got {settings}")
        return resolve_algorithm(format_label(settings.pop("name"), settings))
    if isinstance(algorithm, type) and issubclass(algorithm, Algorithm):
        raise InputError(f"expected an algorithm, got its class; write {algorithm.__name__}()")
    if callable(algorithm):
        function = getattr(algorithm, "func", algorithm)  # A functools.partial has no __name__.
        return Custom(algorithm, getattr(function, "__name__", type(function).__name__))
    raise InputError(
        "an algorithm is a name, a configured object or a function(problem, budget, seed), "
        f"got {type(algorithm).__name__}"
    )
