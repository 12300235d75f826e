"""Parses the ``algorithms`` of the ``[runs]`` table; lists of parameter values expand to grids."""

import difflib
import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyela._core import InputError
from pyela._validation.arguments import validate_choice
from pyela._validation.fields import (
    ensure_list,
    find_value,
    get_required,
    is_list,
    prefix_errors,
    validate_string,
    validate_table,
)
from pyela.algorithms import Algorithm, Custom, resolve_algorithm
from pyela.algorithms.base import parse_label
from pyela.study.design.function_loader import find_function, get_function_name, get_parameters

MAX_ALGORITHMS = 10_000

# The keyword arguments of one algorithm of a grid.
type Setting = dict[str, Any]
type FunctionFinder = Callable[[object], Callable[..., Any]]


@dataclass(frozen=True)
class BoundFunction:
    """A user's algorithm, with the keyword arguments that differ from its defaults."""

    function: Callable[..., object]
    keywords: frozendict[str, Any]

    def __post_init__(self) -> None:
        # `Custom` checks that the function takes (problem, budget, seed) before these keywords.
        Custom(functools.partial(self.function, **self.keywords), get_function_name(self.function))

    def __call__(self, problem: object, budget: int, seed: int) -> object:
        return self.function(problem, budget, seed, **self.keywords)


def unbind_function(algorithm: Custom) -> tuple[Callable[..., object], Mapping[str, Any]]:
    """Return the user's function, and the keyword arguments that the specification gives it."""
    if isinstance(algorithm.function, BoundFunction):
        return algorithm.function.function, algorithm.function.keywords
    return algorithm.function, {}


def parse_algorithms(value: object, base_directory: Path) -> dict[str, Algorithm]:
    """Return the algorithms by label. A setting that occurs in several grids is included once."""
    functions: dict[str, Callable[..., Any]] = {}

    def find_function_once(reference: object) -> Callable[..., Any]:
        if not isinstance(reference, str):
            return find_function(reference, base_directory)
        if reference not in functions:
            functions[reference] = find_function(reference, base_directory)
        return functions[reference]

    algorithms: dict[str, Algorithm] = {}
    for entry in ensure_list("algorithms", value):
        with prefix_errors("algorithms"):
            for label, algorithm in _expand_entry(entry, find_function_once):
                if algorithms.setdefault(label, algorithm) != algorithm:
                    raise InputError(f"two are labelled {label!r}; give one a label")
            _check_algorithm_count(len(algorithms))
    return algorithms


def serialise_algorithm(label: str, algorithm: Algorithm) -> dict[str, Any]:
    """Return an item of the stored ``algorithms``. Its ``description`` does not identify it."""
    if not isinstance(algorithm, Custom):
        return {"label": label, "name": algorithm.label}
    function, keywords = unbind_function(algorithm)
    defaults = {
        name: parameter.default
        for name, parameter in _get_tunable_parameters(function).items()
        if _is_scalar(parameter.default)
    }
    return {
        "label": label,
        "function": algorithm.label,
        **({"parameters": dict(keywords)} if keywords else {}),
        "description": {"name": get_function_name(function), "defaults": defaults},
    }


def _expand_entry(entry: Any, find_function: FunctionFinder) -> Iterator[tuple[str, Algorithm]]:
    """Yield the label and the algorithm of each setting of one item of ``algorithms``."""
    if not isinstance(entry, Mapping):
        algorithm = resolve_algorithm(entry)
        yield validate_string("label", algorithm.label), algorithm
    elif find_value(entry, "name") is not None:
        yield from _expand_builtin({str(key).lower(): value for key, value in entry.items()})
    elif (reference := find_value(entry, "function")) is not None:
        yield from _expand_function(find_function(reference), entry)
    else:
        for key in entry:
            if difflib.get_close_matches(str(key).lower(), ["name", "function"]):
                validate_choice("key", key, ["name", "function"])  # Raises "did you mean ...".
        raise InputError("a table needs the key name or function")


def _expand_builtin(entries: dict[str, Any]) -> Iterator[tuple[str, Algorithm]]:
    label = entries.pop("label", None)
    for setting in _iter_settings(entries):
        algorithm = resolve_algorithm(setting)
        if label is None:
            yield algorithm.label, algorithm
            continue
        name, changed = parse_label(algorithm.label)
        changed = {"name": name} | changed
        varied = {key: value for key, value in changed.items() if is_list(entries.get(key))}
        yield _format_label(validate_string("label", label), varied), algorithm


def _expand_function(
    function: Callable[..., Any], table: Mapping[str, Any]
) -> Iterator[tuple[str, Algorithm]]:
    name, parameters = get_function_name(function), _get_tunable_parameters(function)
    valid_keys = ["function", "label", *parameters]
    if any(each.kind is each.VAR_KEYWORD for each in get_parameters(function).values()):
        reserved = {"function", "label", *map(str.lower, get_parameters(function))}
        valid_keys += [key for key in map(str, table) if key.lower() not in reserved]
    with prefix_errors(name):
        entries = validate_table(table, valid_keys)
        del entries["function"]
        label = validate_string("label", entries.pop("label")) if "label" in entries else None
        if "algorithm" in entries:
            raise InputError("a parameter cannot be named algorithm")
        for key, parameter in parameters.items():
            if parameter.default is parameter.empty:
                get_required(entries, key)
        settings = list(_iter_settings(entries))
    defaults = {key: parameter.default for key, parameter in parameters.items()}
    for setting in settings:
        keywords = {
            key: value
            for key, value in sorted(setting.items())
            if not _is_default(value, defaults.get(key, inspect.Parameter.empty))
        }
        shown = {key: keywords[key] for key in keywords if not label or is_list(entries[key])}
        full_label = _format_label(label or name, shown)
        bound = BoundFunction(function, frozendict(keywords)) if keywords else function
        yield full_label, Custom(bound, full_label)


def _iter_settings(entries: dict[str, Any]) -> Iterator[Setting]:
    """Yield every combination of the values of ``entries``, in which the last varies fastest."""
    _check_algorithm_count(math.prod(len(each) for each in entries.values() if is_list(each)))
    levels = {key: ensure_list(key, value) for key, value in entries.items()}
    for key, values in levels.items():
        for value in values:
            if not _is_scalar(value):
                raise InputError(
                    f"{key} must be a finite number, a string, a boolean or a list of these, "
                    f"got {value!r}"
                )
    for combination in itertools.product(*levels.values()):
        yield dict(zip(levels, combination, strict=True))


def _check_algorithm_count(count: int) -> None:
    if count > MAX_ALGORITHMS:
        raise InputError(f"{count:,} settings exceed the limit of {MAX_ALGORITHMS:,}")


def _get_tunable_parameters(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    """Return the parameters of ``function`` that follow ``(problem, budget, seed)``."""
    parameters = list(get_parameters(function).values())
    return {
        each.name: each
        for index, each in enumerate(parameters)
        if each.kind is each.KEYWORD_ONLY
        or (each.kind is each.POSITIONAL_OR_KEYWORD and index >= 3)
    }


def _is_scalar(value: object) -> bool:
    """Return whether JSON can store ``value`` as a scalar."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | str | None)


def _is_default(value: object, default: object) -> bool:
    is_same_kind = isinstance(value, bool) == isinstance(default, bool)
    return is_same_kind and _is_scalar(default) and value == default


def _format_label(name: str, setting: Setting) -> str:
    """The result is hashed into the seeds of a function's runs; 1.0 and 1 give the same one."""
    arguments = ", ".join(
        f"{key}={str(value).removesuffix('.0') if isinstance(value, float) else value}"
        for key, value in setting.items()
    )
    return f"{name}({arguments})" if arguments else name
