"""A signature of a user's function that is the same in every process of an unchanged program.

It reads bytecode, so it needs no source, and changes with Python's minor version.
"""

import ast
import contextlib
import dis
import functools
import hashlib
import inspect
import random
import sys
import warnings
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, MappingView
from itertools import chain, islice, pairwise
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, MappingProxyType, MethodType, ModuleType
from typing import Any, cast

import numpy as np

from pyela._io import syntax_trees
from pyela.evaluation.value_labels import format_value
from pyela.problems.command_function import CommandFunction

_MAX_OBJECT_COUNT = 2**20
_OBJECTS_PER_VISIT = 64
# An array or a string may use half of the bytes that remain. A larger one is sampled.
_MAX_BYTE_COUNT = 2**29
_IMMUTABLE_TYPE_FLAG = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_SCALAR_TYPES = frozenset([int, float, complex, bool, type(None), range, type(...)])
# The state of an unseeded generator differs in each process.
_GENERATOR_TYPES = (random.Random, np.random.Generator, np.random.RandomState)


def compute_function_signature(function: object) -> str:
    """Return "CODE.DATA", two digests of 8 hexadecimal digits. It never calls ``function``.

    CODE covers the code of ``function`` and of the user's functions, classes and modules that it
    refers to. DATA covers the defaults, closure cells, attributes and globals that this code can
    read: about a million objects, and in full an array of up to 256 MiB. Files, environment
    variables, the code of libraries and the state of random generators are not covered.
    """
    hasher = _DependencyHasher()
    with warnings.catch_warnings(action="ignore"):
        hasher.hash_function(function)
    return f"{hasher.code.hexdigest()[:8]}.{hasher.data.hexdigest()[:8]}"


class _DependencyHasher:
    """Visits containers round-robin, so that a large one cannot exhaust the limit by itself."""

    def __init__(self) -> None:
        self.code, self.data = hashlib.sha256(), hashlib.sha256()
        self._queue: deque[Iterator[Any]] = deque()
        # The objects are kept, so that no id is reused.
        self._visited: dict[int, tuple[int, object]] = {}
        self._visited_files: set[Path] = set()
        self._mentioned_names: set[str] = set()
        self._unvisited_attributes: list[dict[str, Any]] = []
        self._user_class_cache: dict[type, bool] = {}
        self._root_package = ""
        self._remaining_objects, self._remaining_bytes = _MAX_OBJECT_COUNT, _MAX_BYTE_COUNT

    def hash_function(self, function: Any) -> None:
        self._queue.append(iter([function]))
        with contextlib.suppress(Exception):
            while isinstance(function, functools.partial):
                function = function.func
            self._root_package = _get_package(function)
        while self._queue and self._remaining_objects > 0:
            iterator = self._queue.popleft()
            values: list[object] = []
            with contextlib.suppress(Exception):
                values += islice(iterator, _OBJECTS_PER_VISIT)
            if len(values) == _OBJECTS_PER_VISIT:
                self._queue.append(iterator)
            self._remaining_objects -= len(values)
            for value in values:
                # Inspection runs foreign code, such as `__reduce_ex__`, which can raise anything.
                try:
                    if members := self._visit_value(value):
                        self._queue.append(iter(members))
                except Exception:
                    self._add_data("opaque")

    def _pop_module_attributes(self) -> list[object]:
        """Return the unvisited attributes of the user's modules that any visited code mentions."""
        return [
            attributes.pop(name)
            for attributes in self._unvisited_attributes
            for name in sorted(self._mentioned_names & attributes.keys())
        ]

    def _add_code(self, *parts: object) -> None:
        self.code.update(ascii(parts).encode())

    def _add_data(self, *parts: object) -> None:
        self.data.update(ascii(parts).encode())

    def _visit_value(self, value: Any) -> Iterable[object]:
        """Hash what ``value`` itself holds, and return the objects that it refers to."""
        cls = type(value)
        if cls in _SCALAR_TYPES:
            self._add_data(hex(value) if cls is int else value)
            return ()
        if cls is str or cls is bytes:
            self._add_data(cls.__name__, len(value))
            sample = value[:: self._reserve_bytes(len(value))]
            self.data.update(sample.encode(errors="surrogatepass") if cls is str else sample)
            return ()
        if cls is LazyImportType:
            return self._visit_value(value.resolve())
        if cls is not tuple:
            if id(value) in self._visited:
                self._add_data("reference", self._visited[id(value)][0])
                return ()
            self._visited[id(value)] = len(self._visited), value
        self._add_data(cls.__name__)
        if cls is FunctionType:
            return self._visit_function(value)
        if cls is CommandFunction:
            self._add_code(value.compute_digest())
            return ()
        if isinstance(value, type):
            return self._visit_class(value)
        if isinstance(value, ModuleType):
            self._add_data(value.__name__)
            if self._is_user_module(value):
                self._unvisited_attributes.append(_omit_metadata(vars(value)))
            return self._pop_module_attributes()
        if self._is_user_class(cls):
            return chain([cls, object.__getstate__(value)], self._list_members(value) or ())
        members = self._list_members(value)
        return _list_library_state(value) if members is None else members

    def _list_members(self, value: Any) -> Iterable[object] | None:
        """Return the objects in a container or a wrapper, and None for any other type."""
        if isinstance(value, dict | frozendict | MappingProxyType):
            self._add_data(len(value))
            factory = value.default_factory if isinstance(value, defaultdict) else None
            return chain([factory], chain.from_iterable(value.items()))
        if isinstance(value, list | tuple | deque | MappingView):
            self._add_data(len(value))
            return iter(cast("Iterable[object]", value))
        if isinstance(value, set | frozenset):
            self._add_data(len(value))
            if len(value) > self._remaining_objects // 2:
                return ()
            self._remaining_objects -= len(value)
            return sorted(value, key=format_value)
        if isinstance(value, np.ndarray | np.generic):
            return self._visit_array(value)
        if isinstance(value, int | float | str | bytes):  # A subclass.
            return value.__getnewargs__()
        if isinstance(value, functools.partial):
            return value.func, value.args, value.keywords
        if isinstance(value, MethodType | staticmethod | classmethod):
            return value.__func__, getattr(value, "__self__", None)
        if isinstance(value, property):
            return (value.fget,)
        return _list_pandas_members(value)

    def _reserve_bytes(self, count: int) -> int:
        """Return the step with which to sample ``count`` bytes."""
        if count <= max(self._remaining_bytes // 2, 2**12):
            self._remaining_bytes -= count
            return 1
        step = count // max(self._remaining_bytes // 64, 2**12) | 1
        self._remaining_bytes -= 16 * count // step  # A strided read is that much slower.
        return step

    def _visit_array(self, value: Any) -> Iterable[object]:
        array = np.asarray(value)
        self._add_data(str(array.dtype), array.shape)
        if array.dtype.hasobject:
            return (item.item() if isinstance(item, np.void) else item for item in array.flat)
        step = self._reserve_bytes(array.nbytes)
        sample = array.ravel() if step == 1 else array.flat[::step]
        self.data.update(sample.view(np.uint8).data)
        return [getattr(value, "_mask", None)]

    def _visit_function(self, function: FunctionType) -> Iterable[object]:
        code, members = function.__code__, []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # The cell is still empty.
                members.append(cell.cell_contents)
        if not self._is_user_code(_get_package(function), code.co_filename):
            self._add_data(function.__qualname__)
            return [*members, getattr(function, "__wrapped__", None)]
        namespace = _omit_metadata(function.__globals__)
        members += [namespace[x] for x in self._visit_code(code) if x in namespace]
        members += self._pop_module_attributes()
        return [*members, function.__defaults__, function.__kwdefaults__, vars(function)]

    def _visit_code(self, code: CodeType) -> list[str]:
        """Hash ``code`` and the code nested in it, and return the globals that they read."""
        self._mentioned_names.update(code.co_names)
        parameter_count = code.co_argcount + code.co_kwonlyargcount
        self._add_code(code.co_varnames[:parameter_count], code.co_exceptiontable)
        global_names = []
        instructions = [x for x in dis.get_instructions(code) if x.opname != "EXTENDED_ARG"]
        for index, (instruction, following) in enumerate(
            pairwise([*instructions, instructions[0]])
        ):
            name, argument = instruction.opname, instruction.argval
            is_stored = following.opname == "STORE_NAME"  # As in the body of a class.
            if is_stored and following.argval in ("__firstlineno__", "__doc__"):
                continue
            if isinstance(argument, CodeType):
                global_names += self._visit_code(argument)
                continue
            if name in ("LOAD_GLOBAL", "LOAD_NAME"):
                global_names.append(argument)
            elif name == "IMPORT_NAME":
                level, names = (each.argval for each in instructions[index - 2 : index])
                aliases = [ast.alias(each) for each in names or ["*"]]
                statement = ast.ImportFrom(argument, aliases, level)
                self._visit_imports(statement, Path(code.co_filename))
            elif isinstance(argument, frozenset):
                argument = sorted(map(format_value, argument))
            self._add_code(name, argument)
        return list(dict.fromkeys(global_names))

    def _visit_imports(self, node: ast.AST, importer: Path) -> None:
        """Hash the source of the user's modules that ``node`` imports, without importing them."""
        with contextlib.suppress(OSError, SyntaxError, TypeError):
            for package, path in syntax_trees.iter_imported_files(node, importer):
                if path not in self._visited_files and self._is_user_code(package, str(path)):
                    self._visited_files.add(path)
                    tree = ast.parse(path.read_bytes())
                    self._add_code(syntax_trees.serialise_tree(tree))
                    self._visit_imports(tree, path)

    def _visit_class(self, cls: type) -> Iterable[object]:
        self._add_data(cls.__name__)
        if not self._is_user_class(cls):
            return ()
        attributes = _omit_metadata(vars(cls))
        self._add_code([name for name, item in attributes.items() if callable(item)])
        return *cls.__bases__, attributes

    def _is_user_code(self, package: str, filename: str) -> bool:
        """Return whether the file is in no library, or in the package of the function itself."""
        is_root = package == self._root_package != "pyela"
        is_own = is_root and package not in sys.stdlib_module_names
        return is_own or not syntax_trees.is_library(package, Path(filename))

    def _is_user_module(self, module: ModuleType) -> bool:
        package, filename = module.__name__.partition(".")[0], vars(module).get("__file__")
        if filename is None:
            return package not in sys.stdlib_module_names
        return self._is_user_code(package, filename)

    def _is_user_class(self, cls: type) -> bool:
        if cls not in self._user_class_cache:
            module = sys.modules.get(cls.__module__)
            is_from_exec = "__firstlineno__" in vars(cls) and cls.__module__ == "builtins"
            is_extension = cls.__flags__ & _IMMUTABLE_TYPE_FLAG
            self._user_class_cache[cls] = not is_extension and (
                is_from_exec or module is None or self._is_user_module(module)
            )
        return self._user_class_cache[cls]


def _list_pandas_members(value: Any) -> Iterable[object] | None:
    """Return the labels and values of a pandas object, whatever its internal layout."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame):
        return chain([value.columns, value.index], (column.array for _, column in value.items()))
    if pandas and isinstance(value, pandas.Series):
        return value.name, value.index, value.array
    if pandas and isinstance(value, pandas.Index | pandas.api.extensions.ExtensionArray):
        values = value if value.dtype.kind in "fiub" else value[:_MAX_OBJECT_COUNT]
        return len(value), str(value.dtype), np.asarray(values)
    return None


def _list_library_state(value: Any) -> Iterable[object]:
    """Return the objects from which pickle would rebuild ``value``, or else its attributes."""
    attributes = getattr(value, "__dict__", {})
    if isinstance(value, _GENERATOR_TYPES):
        return ()
    if "__wrapped__" in attributes:  # A cache or a just-in-time compiler.
        return (attributes["__wrapped__"],)
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return (attributes,)
    if isinstance(reduced, str):
        return (reduced,)
    return chain(reduced[:3], *filter(None, reduced[3:5]))


def _get_package(value: object) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def _omit_metadata(namespace: Any) -> dict[str, Any]:
    """Return ``namespace`` without entries such as ``__file__``, docstrings and annotations."""
    return {
        name: item
        for name, item in namespace.items()
        if not name.startswith("__")
        or not name.endswith("__")
        or (inspect.isfunction(item) and "annotate" not in name)
    }
