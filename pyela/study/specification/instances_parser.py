"""Parses one ``[instances]`` table of a specification into a design."""

import difflib
import glob
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyela._core import InputError
from pyela._validation.arguments import validate_choice, validate_integer
from pyela._validation.fields import (
    ensure_list,
    find_value,
    get_required,
    is_list,
    prefix_errors,
    validate_string,
    validate_table,
)
from pyela.problems import FAMILY_CLASSES
from pyela.study.design.designs import Design, FileDesign, ParameterDesign
from pyela.study.design.function_loader import find_function, get_function_name, get_parameters
from pyela.study.design.instance_sources import (
    SEED_PARAMETERS,
    FactorySource,
    FileSource,
    GeneratorSource,
    Parameters,
)
from pyela.study.design.parameter_domains import Domain, RangeDomain
from pyela.study.specification.annotations import resolve_annotation
from pyela.study.specification.domain_parser import parse_domain

_SOURCE_KEYS = ("problem", "factory", "files")
# Every other key of the table is a parameter of the generator or factory.
_TABLE_KEYS = (*_SOURCE_KEYS, "design", "count", "replicates")
# The columns that identify an instance, which a factory's parameter must not shadow.
_RESERVED_COLUMNS = ("instance", "replicate")


def parse_instances(table: object, base_directory: Path, seed: int) -> Design:
    """Return the design of ``table``, whose paths are relative to ``base_directory``."""
    entries = validate_table(table)
    source_keys = [key for key in _SOURCE_KEYS if find_value(entries, key) is not None]
    if not source_keys:
        for key in entries:
            if difflib.get_close_matches(str(key).lower(), _SOURCE_KEYS):
                validate_choice("key", key, _SOURCE_KEYS)  # Raises "did you mean ...".
    if len(source_keys) != 1:
        raise InputError("give exactly one of problem, factory and files")
    if source_keys == ["files"]:
        return _parse_file_design(validate_table(entries, ["files"])["files"], base_directory, seed)
    if source_keys == ["problem"]:
        family = validate_choice("problem", find_value(entries, "problem"), FAMILY_CLASSES)
        design = parse_parameter_design(GeneratorSource(family), entries, seed)
        _check_extreme_values(design)
        return design
    with prefix_errors("factory"):
        function = find_function(find_value(entries, "factory"), base_directory)
    source = FactorySource(get_function_name(function), function)
    return parse_parameter_design(source, entries, seed)


def parse_parameter_design(
    source: GeneratorSource | FactorySource, entries: dict[str, Any], seed: int
) -> ParameterDesign:
    is_generator = isinstance(source, GeneratorSource)
    automatic_names = (*SEED_PARAMETERS, "n_jobs") if is_generator else SEED_PARAMETERS
    parameters = {
        name: parameter
        for name, parameter in _get_keyword_parameters(source.function, entries).items()
        if name not in automatic_names
    }
    entries = validate_table(entries, [*_TABLE_KEYS, *parameters])
    is_latin = (
        validate_choice("design", entries.get("design", "grid"), ["grid", "latin"]) == "latin"
    )
    if not is_latin and "count" in entries:
        raise InputError('count needs design = "latin"; a grid has replicates')
    domains: dict[str, Domain] = {}
    defaults: Parameters = {}
    for name, parameter in parameters.items():
        if name in (*_TABLE_KEYS, *_RESERVED_COLUMNS):
            raise InputError(f"a factory's parameter cannot be named {name}")
        if isinstance(parameter.default, bool | int | float | str):
            defaults[name] = parameter.default
        if name in entries or parameter.default is parameter.empty:
            raw_value = get_required(entries, name)
            domains[name] = _parse_annotated_domain(source.function, parameter, raw_value, is_latin)
    count = None
    if is_latin:
        count = validate_integer("count", get_required(entries, "count"), minimum=1)
    replicates = validate_integer("replicates", entries.get("replicates", 1), minimum=1)
    return ParameterDesign(source, domains, defaults, count, replicates, seed)


def _get_keyword_parameters(
    function: Callable[..., object], entries: dict[str, Any]
) -> dict[str, inspect.Parameter]:
    """Return the parameters of ``function``; ``**kwargs`` expands to the keys of ``entries``."""
    parameters: dict[str, inspect.Parameter] = {}
    for name, parameter in get_parameters(function).items():
        if parameter.kind is parameter.VAR_KEYWORD:
            keys = [key for key in entries if key.lower() not in _TABLE_KEYS]
            unannotated = inspect.Parameter("other", parameter.KEYWORD_ONLY)
            parameters |= {key: unannotated for key in keys if key not in parameters}
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            parameters[name] = parameter
    return parameters


def _parse_annotated_domain(
    function: Callable[..., object], parameter: inspect.Parameter, raw_value: Any, is_latin: bool
) -> Domain:
    """Parse ``raw_value`` with the type that the annotation of ``parameter`` gives, if any."""
    name, types = parameter.name, resolve_annotation(function, parameter.annotation)
    if types and all(isinstance(literal, str) for literal in types):
        choices = [validate_choice(name, value, types) for value in ensure_list(name, raw_value)]
        return parse_domain(name, choices, str)
    value_type = next((cls for cls in (int, float, str) if set(types) == {cls}), None)
    domain = parse_domain(name, raw_value, value_type)
    is_ambiguous = value_type is None and types and is_latin
    if is_ambiguous and isinstance(domain, RangeDomain) and type(domain.low) is int:
        if float in types:
            return parse_domain(name, raw_value, float)
        raise InputError(
            f"{name}: its annotation does not tell whether the range is of integers or reals; "
            f"annotate it as int, or write low = {domain.low}.0 for reals"
        )
    return domain


def _check_extreme_values(design: ParameterDesign) -> None:
    """Generate a problem for each extreme value, so that an invalid one fails before any work."""
    # By (name, -1) for the minimum, (name, 1) for the maximum, and (name, value) for a string.
    extreme_points: dict[tuple[str, object], Parameters] = {}
    for _, parameters in design.iter_points():
        for name in design.domains:
            value: Any = parameters[name]
            if isinstance(value, str):
                extreme_points.setdefault((name, value), parameters)
                continue
            for sign in (-1, 1):
                extreme: Any = extreme_points.setdefault((name, sign), parameters)[name]
                if sign * value > sign * extreme:
                    extreme_points[name, sign] = parameters
    for parameters in {id(point): point for point in extreme_points.values()}.values():
        design.source.function(**parameters, rng=0)


def _parse_file_design(raw_value: object, base_directory: Path, seed: int) -> FileDesign:
    """A pattern gives one instance per file; an inner list gives one instance of all its files."""
    stored_patterns, file_groups = [], set[tuple[str, ...]]()
    for entry in ensure_list("files", raw_value):
        patterns = [_validate_pattern(pattern) for pattern in ensure_list("files", entry)]
        stored_patterns.append(patterns if is_list(entry) else patterns[0])
        names = [name for pattern in patterns for name in _match_files(pattern, base_directory)]
        file_groups.update([tuple(names)] if is_list(entry) else ((name,) for name in names))
    sources = [FileSource.from_files(base_directory, group) for group in sorted(file_groups)]
    return FileDesign(stored_patterns, sources, seed)


def _validate_pattern(entry: object) -> str:
    return validate_string("files", os.fspath(entry) if isinstance(entry, os.PathLike) else entry)


def _match_files(pattern: str, base_directory: Path) -> list[str]:
    path = Path(pattern).expanduser()
    if (base_directory / path).is_file():
        return [str(path)]
    # Path.glob rejects absolute patterns.
    matches = glob.glob(str(path), root_dir=base_directory, recursive=True)  # noqa: PTH207
    if names := sorted(str(Path(name)) for name in matches if (base_directory / name).is_file()):
        return names
    raise InputError(f"files: no file matches {pattern!r} in {base_directory}")
