"""Pickling of users' code for worker processes.

cloudpickle evaluates every annotation and cannot pickle an unresolved `lazy import`, so it fails on
valid Python 3.15 code. The pickler here supports both deferred annotations and lazy imports.
"""

import contextlib
import functools
import io
import pickle
import sys
import types
import typing
from annotationlib import Format, ForwardRef, call_evaluate_function, get_annotations
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import cloudpickle
from cloudpickle.cloudpickle import (
    _extract_code_globals,
    _lookup_module_and_qualname,
    _should_pickle_by_reference,
)

type _Reduction = tuple[Any, ...]


def serialise_object(value: object) -> bytes:
    """Return `value` pickled for `pickle.loads` in a worker process.

    Functions and classes that the worker cannot import are pickled by value. A name in an
    annotation that is undefined at run time becomes a `ForwardRef`. Lazy imports that the code
    refers to are resolved in this process; one that fails stays lazy, and raises only on use.
    """
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()


class PicklableCall[T]:
    """A call of `function(*arguments)` that any pickler serialises with `serialise_object`."""

    def __init__(self, function: Callable[..., T], *arguments: object) -> None:
        self._call = functools.partial(function, *arguments)

    def __call__(self) -> T:
        return self._call()

    def __reduce__(self) -> _Reduction:
        return pickle.loads, (serialise_object(self._call),)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.FunctionType) and not _should_pickle_by_reference(value):
            return self._reduce_function(value)
        if isinstance(value, types.ModuleType):
            return self._reduce_module(value)
        if isinstance(value, ForwardRef):
            return ForwardRef, (value.__forward_arg__,)
        if isinstance(value, typing.TypeAliasType | typing.TypeVar) and not (
            _lookup_module_and_qualname(value, value.__name__)
        ):
            return _reduce_type_definition(value)
        return super().reducer_override(value)

    def _reduce_function(self, function: types.FunctionType) -> _Reduction:
        namespace = function.__globals__
        unresolved = _resolve_lazy_imports(namespace, _extract_code_globals(function.__code__))
        reduction: _Reduction = super().reducer_override(_copy_function(function))
        _, slots = reduction[2]
        slots["__globals__"] |= unresolved
        return reduction

    def _reduce_module(self, module: types.ModuleType) -> _Reduction:
        if _should_pickle_by_reference(module):
            # After `lazy import a.b`, the first access to `a.b` imports it, even if `a` is loaded.
            pending = [name for name in list(sys.lazy_modules) if _is_submodule(name, module)]
            return _import_module, (module.__name__, sorted(pending))
        unresolved = _resolve_lazy_imports(vars(module), list(vars(module)))
        constructor, (name, namespace) = self.dispatch_table[types.ModuleType](module)
        return constructor, (name, namespace | unresolved)


def _copy_function(function: types.FunctionType) -> types.FunctionType:
    """Return a copy of `function` whose `__annotations__` can be read without an error."""
    copy = types.FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
        function.__kwdefaults__,
    )
    for attribute in ("__module__", "__qualname__", "__doc__", "__dict__"):
        setattr(copy, attribute, getattr(function, attribute))
    copy.__annotations__ = get_annotations(function, format=Format.FORWARDREF)
    return copy


def _reduce_type_definition(definition: typing.TypeAliasType | typing.TypeVar) -> Any:
    """Reduce a `type` statement's alias, or a type parameter, without evaluating it."""
    if isinstance(definition, typing.TypeAliasType):
        source = call_evaluate_function(definition.evaluate_value, Format.STRING)
        return _create_type_alias, (definition.__name__, source, definition.__type_params__)
    try:
        _ = definition.__bound__, definition.__constraints__
    except NameError, ImportError:
        return typing.TypeVar, (definition.__name__,)
    return NotImplemented


def _create_type_alias(name: str, source: str, parameters: tuple[Any, ...]) -> object:
    return typing.TypeAliasType(name, ForwardRef(source), type_params=parameters)


@dataclass(frozen=True)
class _UnresolvedImport:
    """Unpickles as the lazy import of the dotted `path`, which was bound to `name`."""

    name: str
    path: str

    def __reduce__(self) -> _Reduction:
        parent, _, attribute = self.path.rpartition(".")
        if not parent:
            statement = f"import {self.path} as {self.name}"
        elif self.name != attribute and self.path.startswith(f"{self.name}."):
            statement = f"import {self.path}"
        else:
            statement = f"from {parent} import {attribute} as {self.name}"
        return _create_lazy_import, (statement, self.name)


def _resolve_lazy_imports(
    namespace: dict[str, Any], names: typing.Iterable[str]
) -> dict[str, _UnresolvedImport]:
    """Resolve the lazy imports among `names` in `namespace`, and return those that fail."""
    unresolved = {}
    for name in names:
        value = namespace.get(name)
        if isinstance(value, types.LazyImportType):
            with contextlib.suppress(Exception):  # raised again if the worker uses the name
                namespace[name] = value.resolve()
                continue
            # Only the repr, "<lazy_import 'a.b'>", exposes the path.
            unresolved[name] = _UnresolvedImport(name, repr(value).split("'")[1])
    return unresolved


def _create_lazy_import(statement: str, name: str) -> object:
    namespace: dict[str, object] = {}
    exec(f"lazy {statement}", namespace)
    return namespace[name]


def _is_submodule(name: str, module: types.ModuleType) -> bool:
    return name.startswith(f"{module.__name__}.") and all(map(str.isidentifier, name.split(".")))


def _import_module(name: str, lazy_submodules: list[str]) -> types.ModuleType:
    for submodule in lazy_submodules:
        _create_lazy_import(f"import {submodule}", submodule.partition(".")[0])
    return import_module(name)
