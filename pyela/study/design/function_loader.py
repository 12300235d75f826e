"""Loads and inspects the user-defined factories and algorithms that a specification names."""

import annotationlib
import functools
import importlib
import inspect
import pickle
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import LazyImportType
from typing import Any

from pyela._core import InputError
from pyela._io.pickling import serialise_object
from pyela._validation.arguments import validate_choice
from pyela.problems.worker_calls import get_function_name as get_function_name


class NamedFunction:
    """A function that was loaded from a "file.py:function" or "module:function" reference.

    It is pickled by value, so a worker needs no shared file system. If it uses an object that
    cannot be pickled, such as a ``ctypes`` library, the worker loads the reference itself.
    """

    def __init__(self, reference: str, base_directory: Path) -> None:
        self.reference, self._arguments = reference, (reference, base_directory)
        self.__wrapped__ = _load_function(reference, base_directory)
        self.__name__ = get_function_name(self.__wrapped__)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            payload = serialise_object(self.__wrapped__)
        except Exception:
            return _load_function_once, self._arguments
        return _restore_function, (payload, *self._arguments)


def find_function(reference: object, base_directory: Path) -> Callable[..., Any]:
    """Return the function for "file.py:function" or "module:function"; a callable is unchanged."""
    if callable(reference):
        return reference
    if not isinstance(reference, str) or not all(reference.rpartition(":")):
        raise InputError(f'expected "file.py:function" or "module:function", got {reference!r}')
    return NamedFunction(reference, base_directory)


def get_wrapped_function(function: Any) -> Any:
    """Return the function that a ``NamedFunction`` holds, and any other value unchanged."""
    return function.__wrapped__ if isinstance(function, NamedFunction) else function


def get_innermost_function(function: object) -> object:
    """Return the callable inside a ``NamedFunction`` and any ``functools.partial`` layers."""
    function = get_wrapped_function(function)
    while isinstance(function, functools.partial):
        function = function.func
    return function


def get_parameters(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    """Return a function's parameters. An annotation that is undefined becomes a ``ForwardRef``."""
    signature = inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
    return dict(signature.parameters)


def load_namespace(reference: str, base_directory: Path) -> dict[str, Any]:
    """Return the globals of the file or module of "location:name", with ``name`` resolved.

    A file is run rather than imported, so that its functions are pickled by value.
    """
    location, _, attribute = reference.rpartition(":")
    path = (base_directory / f"{location.removesuffix('.py')}.py").resolve()
    try:
        if path.is_file() or location.endswith(".py"):
            if (directory := str(path.parent)) not in sys.path:
                sys.path.append(directory)
            names = runpy.run_path(str(path))
        else:
            names = vars(importlib.import_module(location))
        if isinstance(names.get(attribute), LazyImportType):
            names = names | {attribute: names[attribute].resolve()}
    except SystemExit as error:
        raise InputError(
            f"cannot load {location}: it called sys.exit({error.code!r}); put a script's own "
            'statements under `if __name__ == "__main__":`'
        ) from error
    except Exception as error:
        raise InputError(f"cannot load {location}: {type(error).__name__}: {error}") from error
    return names


def _load_function(reference: str, base_directory: Path) -> Callable[..., Any]:
    names, attribute = load_namespace(reference, base_directory), reference.rpartition(":")[2]
    functions: dict[str, Callable[..., Any]]
    functions = {key: value for key, value in names.items() if callable(value)}
    return functions[
        attribute if attribute in functions else validate_choice("function", attribute, functions)
    ]


def _restore_function(payload: bytes, reference: str, base_directory: Path) -> object:
    try:
        return pickle.loads(payload)
    except Exception:
        return _load_function_once(reference, base_directory)


@functools.cache
def _load_function_once(reference: str, base_directory: Path) -> Callable[..., Any]:
    return _load_function(reference, base_directory)
