"""Syntax trees of a user's source files: serialisation, name dependencies and imports."""

import ast
import importlib.util
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Methods that turn a container into a log or a cache.
_MUTATING_METHODS = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "clear"}
_IGNORED_FIELDS = {"annotation", "returns", "type_comment", "is_lazy", "kind"}


def is_library(package: str, path: Path) -> bool:
    """Return whether the file ``path`` of ``package`` is installed, Python's own, or pyela's."""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    is_standard = path.is_relative_to(sysconfig.get_path("stdlib")) or "<frozen" in path.name
    return is_installed or is_standard or package == "pyela"


def serialise_tree(node: object) -> str:
    """Return ``node`` as text, without positions, docstrings and annotations.

    Empty fields are omitted, so fields that a later Python version adds do not change the text.
    """
    if isinstance(node, list):
        return "".join(f"{serialise_tree(item)}," for item in node if not _is_docstring(item))
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = (
        f"{name}={text}"
        for name, value in ast.iter_fields(node)
        if value and name not in _IGNORED_FIELDS and (text := serialise_tree(value))
    )
    return f"{type(node).__name__}({' '.join(fields)})"


def list_names(node: ast.AST) -> list[str]:
    """Return the variables in ``node``, sorted, without annotations and functions' local ones."""
    names = {node.id} if isinstance(node, ast.Name) else set()
    local_names = _find_local_names(node)
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in _IGNORED_FIELDS:
                names |= set(list_names(child)) - (local_names if field == "body" else set())
    return sorted(names)


def find_defining_statements(module: ast.Module, names: Iterable[str]) -> list[ast.stmt]:
    """Return the module-level statements that bind or modify ``names``, transitively."""
    imported_names = find_imported_names(module)
    statements = [
        (statement, _find_modified_names(statement, imported_names))
        for statement in _iter_module_statements(module)
    ]
    required_names, previous_count = {*names, "*"}, -1
    while len(required_names) != previous_count:
        previous_count = len(required_names)
        selected = [statement for statement, targets in statements if targets & required_names]
        required_names.update(name for statement in selected for name in list_names(statement))
    return selected


def find_imported_names(node: ast.AST) -> set[str]:
    """Return the names that import statements in ``node`` bind."""
    aliases = (alias for alias in ast.walk(node) if isinstance(alias, ast.alias))
    return {alias.asname or alias.name.partition(".")[0] for alias in aliases}


def find_state_names(function: ast.AST) -> set[str]:
    """Return the variables, and as ".name" the attributes, that ``function`` changes in place."""
    names: set[str] = set()
    if getattr(function, "name", None) in ("__init__", "__post_init__"):
        return names
    for node in ast.walk(function):
        if isinstance(node, ast.Global | ast.Nonlocal):
            names.update(node.names)
            continue
        if isinstance(node, ast.Attribute) and node.attr in _MUTATING_METHODS:
            target = node.value
        elif isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            target = node
        else:
            continue
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Attribute):
            names.add(f".{target.attr}")
        elif isinstance(target, ast.Name):
            names.add(target.id)
    return names


def iter_imported_files(node: ast.AST, importer: Path) -> Iterator[tuple[str, Path]]:
    """Yield the top-level package and path of each source file that ``node`` imports.

    No module is executed. A relative import yields the package name "".
    """
    for statement in ast.walk(node):
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                yield from _iter_module_files(alias.name.split("."), None)
        elif isinstance(statement, ast.ImportFrom) and statement.level < len(importer.parts):
            parts = statement.module.split(".") if statement.module else []
            package_directory = importer.parents[statement.level - 1] if statement.level else None
            for alias in statement.names:
                yield from _iter_module_files([*parts, alias.name], package_directory)


def _iter_module_files(parts: list[str], directory: Path | None) -> Iterator[tuple[str, Path]]:
    """Yield the files along the dotted name ``parts``, relative to ``directory`` if given."""
    package, candidates = "", []
    directories = [directory] if directory else []
    if directory is None:
        package, *parts = parts
        try:
            spec = importlib.util.find_spec(package)
        except ImportError, ValueError:
            return
        if spec is None:
            return
        candidates = [Path(spec.origin or "")]
        directories = [Path(location) for location in spec.submodule_search_locations or ()]
    for part in parts:
        for parent in directories:
            candidates += [parent / f"{part}.py", parent / part / "__init__.py"]
        directories = [parent / part for parent in directories]
    yield from ((package, path) for path in candidates if path.suffix == ".py" and path.is_file())


def _iter_module_statements(node: ast.Module | ast.If | ast.With) -> Iterator[ast.stmt]:
    """Yield module-level statements; split imports, and flatten ``with`` and the main guard."""
    for statement in node.body:
        is_main_guard = isinstance(statement, ast.If) and "__name__" in list_names(statement.test)
        if isinstance(statement, ast.If) and is_main_guard:
            yield from _iter_module_statements(statement)
        elif isinstance(statement, ast.With):
            yield ast.With(statement.items, [])
            yield from _iter_module_statements(statement)
        elif isinstance(statement, ast.Import):
            yield from (ast.Import([alias]) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            module, level = statement.module, statement.level
            yield from (ast.ImportFrom(module, [alias], level) for alias in statement.names)
        else:
            yield statement


def _find_modified_names(statement: ast.stmt, imported_names: set[str]) -> set[str | None]:
    """Return the names that ``statement`` binds, or may mutate through a method call."""
    if isinstance(statement, DEFINITIONS):
        declarations = (node for node in ast.walk(statement) if isinstance(node, ast.Global))
        return {statement.name, *(name for node in declarations for name in node.names)}
    names: set[str | None] = {*find_imported_names(statement)}
    for node in ast.walk(statement):
        if isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            names.add(_get_root_name(node))
        elif (
            isinstance(node, ast.Expr)
            and isinstance(node.value, ast.Call)
            and isinstance(node.value.func, ast.Attribute)
        ):
            names |= {_get_root_name(node.value.func)} - imported_names
    return names


def _find_local_names(node: ast.AST) -> set[str]:
    """Return the parameters and assigned variables of a function's node; none for other nodes."""
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        return set()
    parts = list(ast.walk(node))
    names = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
    names |= {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
    return names - {name for part in parts if isinstance(part, ast.Global) for name in part.names}


def _get_root_name(node: ast.AST) -> str | None:
    """Return "a" for ``a.b[c].d``."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
