"""A hash of a user's algorithm that changes when its source code or its settings change."""

import argparse
import ast
import contextlib
import functools
import inspect
import warnings
from collections.abc import Iterator
from enum import Enum
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace

import numpy as np

from pyela._io import syntax_trees
from pyela.study.design.function_loader import get_innermost_function, get_wrapped_function
from pyela.study.design.hashing import hash_bytes


def hash_source(function: object) -> str:
    """Hash the syntax trees and the bound values that a callable depends on.

    The hash covers the definitions that ``function`` reaches by name in its own file, every module
    of the user's that they import, and data values in globals, closures, defaults, attributes
    and ``functools.partial`` arguments. Comments, docstrings, annotations, layout and the rest of
    the file do not count, so a script can hold both an algorithm and a growing specification.
    """
    function = get_wrapped_function(function)
    package = str(getattr(get_innermost_function(function), "__module__", "")).partition(".")[0]
    # The first pass finds what the code changes while it runs, which the second one omits.
    first_pass = _DependencySerialiser(package, set(), set())
    list(first_pass.serialise_value(function))
    serialiser = _DependencySerialiser(package, first_pass.state_names, first_pass.attribute_names)
    return hash_bytes(text.encode() + b"\0" for text in serialiser.serialise_value(function))


class _DependencySerialiser:
    """Yields the strings that identify a value and all user code that it references.

    Both sets grow with each function that is visited. ``state_names`` holds the variables and, as
    ".name", the attributes that the code changes, such as logs and caches. ``attribute_names``
    holds all attributes that it mentions.
    """

    def __init__(self, root_package: str, state_names: set[str], attribute_names: set[str]) -> None:
        self.state_names, self.attribute_names = state_names, attribute_names
        self._root_package = root_package
        self._visited_values: dict[int, object] = {}
        self._visited_files: set[Path] = set()

    def serialise_value(self, value: object) -> Iterator[str]:
        if isinstance(value, Number | str | bytes | range | slice | Enum | None):
            yield ascii(value.item() if isinstance(value, np.generic) else value)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield hash_bytes([value.tobytes()])
        elif isinstance(value, set | frozenset):
            yield from sorted("".join(self.serialise_value(item)) for item in value)
        elif isinstance(value, tuple):
            for item in value:
                yield from self.serialise_value(item)
        elif id(value) not in self._visited_values:
            self._visited_values[id(value)] = value
            if isinstance(value, FunctionType):
                yield from self._serialise_function(value)
            elif isinstance(value, ModuleType) and (file := vars(value).get("__file__")):
                yield from self._serialise_file(value.__name__.partition(".")[0], Path(file))
            yield from self.serialise_value(tuple(self._iter_members(value)))

    def _iter_members(self, value: object) -> Iterator[object]:
        """Yield the objects that ``value`` references and that affect its behaviour."""
        if isinstance(value, list | dict):
            yield from value.items() if isinstance(value, dict) else value
        elif isinstance(value, functools.partial):
            yield from (value.func, value.args, value.keywords)
            for argument in (*value.args, *value.keywords.values()):
                if not self._is_user_class(type(argument)) and not _is_namespace(argument):
                    # The settings of a library's object, such as an optimiser's population size.
                    items = self._iter_attributes(argument)
                    yield tuple(v for k, v in items if k[0] != "_" and isinstance(v, Number | str))
        elif _is_namespace(value):
            # Command-line arguments also hold the specification, which may grow.
            yield from (v for k, v in self._iter_attributes(value) if k in self.attribute_names)
        elif isinstance(value, np.ndarray) or hasattr(type(value), "to_numpy"):
            array = np.asarray(value)
            yield array.tolist() if array.dtype.hasobject else array
        elif isinstance(value, MethodType | staticmethod | classmethod):
            yield from (value.__func__, getattr(value, "__self__", None))
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, FunctionType):
            yield getattr(value, "__wrapped__", None)
        elif self._is_user_class(value if isinstance(value, type) else type(value)):
            yield value.__bases__ if isinstance(value, type) else type(value)
            for name, item in self._iter_attributes(value):
                is_metadata = name.startswith("__") and not callable(item)
                if not is_metadata and "annotate" not in name:
                    yield item
        elif callable(value):
            yield from (getattr(value, "__name__", None), getattr(value, "__wrapped__", None))

    def _iter_attributes(self, value: object) -> Iterator[tuple[str, object]]:
        """Yield the attributes and slots of ``value`` that the user's code does not change."""
        attributes = dict(getattr(value, "__dict__", {}))
        for cls in type(value).__mro__[:-1] if not isinstance(value, type) else ():
            if "__slots__" in vars(cls):
                slots = (
                    name for name, item in vars(cls).items() if inspect.ismemberdescriptor(item)
                )
                attributes |= {name: getattr(value, name, None) for name in slots}
        return ((k, v) for k, v in attributes.items() if f".{k}" not in self.state_names)

    def _serialise_function(self, function: FunctionType) -> Iterator[str]:
        code, path = function.__code__, Path(function.__code__.co_filename)
        if not self._is_user_code(str(function.__module__).partition(".")[0], path):
            yield function.__name__
            return
        try:
            module = ast.parse("".join(inspect.findsource(code)[0]))
        except OSError, SyntaxError:  # Code from `exec` has no source.
            module = ast.Module([], [])
        nodes = [node for node in ast.walk(module) if _get_first_line(node) == code.co_firstlineno]
        names = sorted({name for node in nodes for name in syntax_trees.list_names(node)})
        # Without source, or after an edit that was not reloaded, the tree is not what runs.
        # Special methods without source are generated, as by `dataclass`.
        if (nodes or not code.co_name.startswith("__")) and not _is_compiled_from(code, module):
            names = sorted({*names, *code.co_names})
            yield from self.serialise_value(_describe_code(code))
        self.attribute_names.update(name for each in _iter_code(code) for name in each.co_names)
        for node in nodes:
            self.state_names |= syntax_trees.find_state_names(node)
        local_names = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
        global_names = [name for name in names if name not in local_names]
        for node in (*nodes, *syntax_trees.find_defining_statements(module, global_names)):
            yield from self._serialise_tree(node, path)
        values = {name: function.__globals__.get(name) for name in global_names}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell is still empty.
                values[name] = cell.cell_contents
        ignored = self.state_names | syntax_trees.find_imported_names(module)
        constants = tuple(value for name, value in values.items() if name not in ignored)
        yield from self.serialise_value((function.__defaults__, function.__kwdefaults__, constants))

    def _serialise_tree(self, node: ast.AST, path: Path) -> Iterator[str]:
        """Yield ``node``, and the entire tree of each of the user's modules that it imports."""
        yield syntax_trees.serialise_tree(node)
        for package, imported in syntax_trees.iter_imported_files(node, path):
            yield from self._serialise_file(package, imported)

    def _serialise_file(self, package: str, path: Path) -> Iterator[str]:
        is_new_source = path.suffix == ".py" and path not in self._visited_files
        if is_new_source and self._is_user_code(package, path):
            self._visited_files.add(path)
            with contextlib.suppress(OSError, SyntaxError):
                yield from self._serialise_tree(ast.parse(path.read_bytes()), path)

    def _is_user_class(self, cls: type) -> bool:
        package = str(cls.__module__).partition(".")[0]
        methods = (item for item in vars(cls).values() if isinstance(item, FunctionType))
        paths = [Path(method.__code__.co_filename) for method in methods]
        return package == self._root_package or any(
            path.is_file() and self._is_user_code(package, path) for path in paths
        )

    def _is_user_code(self, package: str, path: Path) -> bool:
        """Return whether ``path`` is in the algorithm's own package or in no installed one."""
        return package in (self._root_package, "") or not syntax_trees.is_library(package, path)


def _is_namespace(value: object) -> bool:
    return isinstance(value, SimpleNamespace | argparse.Namespace)


def _iter_code(code: CodeType) -> Iterator[CodeType]:
    """Yield ``code`` and every code object that is nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_code(constant)


def _describe_code(code: CodeType) -> tuple[object, ...]:
    """Return the names and constants of ``code`` and its nested functions, without docstrings."""
    return tuple(
        (
            each.co_names,
            tuple(
                constant
                for constant in each.co_consts[bool(each.co_flags & inspect.CO_HAS_DOCSTRING) :]
                if not isinstance(constant, CodeType)
            ),
        )
        for each in _iter_code(code)
    )


def _is_compiled_from(code: CodeType, module: ast.Module) -> bool:
    """Return whether ``module`` defines a function with the names and constants of ``code``."""
    # A notebook cell with a top-level `await` does not compile as a module.
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(SyntaxError):
        candidates = _iter_code(compile(module, "", "exec", dont_inherit=True))
        return _describe_code(code) in (
            _describe_code(each) for each in candidates if each.co_name == code.co_name
        )
    return False


def _get_first_line(node: ast.AST) -> int | None:
    """Return the ``co_firstlineno`` of a function's node, and None for any other node."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return min(part.lineno for part in (node, *node.decorator_list))
    return node.lineno if isinstance(node, ast.Lambda) else None
