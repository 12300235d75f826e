"""Reads a study's specification from a TOML file, a preset or a dict, and validates all of it."""

import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pyela._core import InputError, __version__
from pyela._validation.arguments import validate_choice, validate_integer
from pyela._validation.fields import (
    ensure_list,
    enumerate_tables,
    find_value,
    get_required,
    is_list,
    prefix_errors,
    validate_table,
)
from pyela.algorithms import Custom, CustomIndicator
from pyela.algorithms.custom_indicators import Indicator
from pyela.landscape import Enumeration
from pyela.study.design.designs import Design, ParameterDesign
from pyela.study.design.instance_sources import FactorySource, GeneratorSource, Instance
from pyela.study.specification.algorithms_parser import unbind_function
from pyela.study.specification.features_parser import parse_features, serialise_sampling
from pyela.study.specification.instances_parser import parse_instances
from pyela.study.specification.runs_parser import parse_runs, serialise_runs
from pyela.study.specification.settings import StudySettings
from pyela.study.specification.source_hash import hash_source

# The path of a TOML file, the name of a preset, or a mapping with the keys of such a file.
type SpecificationLike = str | os.PathLike[str] | Mapping[str, Any]

_PRESET_DIRECTORY = Path(__file__).parents[1] / "presets"
PRESETS = frozendict({path.stem: path for path in sorted(_PRESET_DIRECTORY.glob("*.toml"))})
MAX_FILE_BYTES = 16 << 20


@dataclass
class Specification:
    """A validated specification: the instances, and the work to do on each of them."""

    seed: int
    designs: list[Design]
    settings: StudySettings
    # The directory to which the paths in the specification are relative.
    base_directory: Path
    has_explicit_archive: bool = False
    # Whether the streams are those of a preset, which a study without streams does not take.
    has_preset_streams: bool = False

    def iter_instances(self) -> Iterator[Instance]:
        """Yield every instance once, even if several designs or files define it."""
        if len(self.designs) == 1 and isinstance(self.designs[0], ParameterDesign):
            yield from self.designs[0].iter_instances()  # No duplicates, so no set of ids.
            return
        seen_ids = set()
        for design in self.designs:
            for instance in design.iter_instances():
                if instance.id not in seen_ids:
                    seen_ids.add(instance.id)
                    yield instance

    @property
    def invalid_count(self) -> int:
        """The number of instances that are excluded because their parameters are invalid."""
        return sum(design.invalid_count for design in self.designs)

    def to_json(self) -> dict[str, Any]:
        """Return the specification as ``study.json`` stores it, with the defaults filled in."""
        streams, runs = self.settings.streams, self.settings.runs
        return {
            "seed": self.seed,
            "instances": [design.to_json() for design in self.designs],
            "features": [
                serialise_sampling(label, sampling, streams[label])
                for label, sampling in self.settings.samplings.items()
            ],
            **({"runs": serialise_runs(runs)} if runs else {}),
        }

    @cached_property
    def source_hashes(self) -> dict[str, str]:
        """The source hash of each custom algorithm, by label."""
        functions = self._custom_algorithms
        # The settings of a grid share one function, which is hashed once.
        distinct = {id(function): function for function in functions.values()}
        hashes = {key: hash_source(function) for key, function in distinct.items()}
        return {label: hashes[id(function)] for label, function in functions.items()}

    @property
    def factories(self) -> dict[str, Callable[..., object]]:
        """The function of each factory, by name."""
        return {factory.family: factory.function for factory in _list_factories(self.designs)}

    @property
    def user_functions(self) -> list[Callable[..., object]]:
        """The functions of all factories, and of all custom measures, algorithms and indicators."""
        indicators = self.settings.runs.indicators if self.settings.runs else []
        samplings = self.settings.samplings.values()
        return [
            *(factory.function for factory in _list_factories(self.designs)),
            *(function for each in samplings for function in each.custom_measures.values()),
            *self._custom_algorithms.values(),
            *(each.function for each in indicators if isinstance(each, CustomIndicator)),
        ]

    def with_stored_defaults(self, stored: dict[str, Any]) -> Self:
        """Keep the ``archive`` and the default streams of ``stored``, unless the user set them."""
        runs, streams = self.settings.runs, self.settings.streams
        if runs is not None and not self.has_explicit_archive and stored.get("runs"):
            runs = replace(runs, archive=stored["runs"]["archive"])
        has_default_streams = {"stream" in table for table in stored["features"]} == {False}
        if self.has_preset_streams and has_default_streams:
            streams = {label: label for label in streams}
        return replace(self, settings=replace(self.settings, runs=runs, streams=streams))

    @property
    def _custom_algorithms(self) -> dict[str, Callable[..., object]]:
        algorithms = self.settings.runs.algorithms if self.settings.runs else {}
        return {
            label: unbind_function(algorithm)[0]
            for label, algorithm in algorithms.items()
            if isinstance(algorithm, Custom)
        }


def read_specification(
    source: SpecificationLike, overrides: Mapping[str, object] | None = None
) -> Specification:
    """Parse ``source``; ``overrides`` maps dotted keys, such as "runs.repeats", to new values."""
    if isinstance(source, Mapping):
        return _parse_specification(source, Path.cwd(), overrides or {})
    path = _resolve_path(os.fspath(source))
    with prefix_errors(source):
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError("a specification has at most 16 MiB")
        try:
            table = tomllib.loads(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("the file is not UTF-8 text; save it as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}") from None
        specification = _parse_specification(table, path.absolute().parent, overrides or {})
    specification.has_preset_streams = path in PRESETS.values() and not any(
        key.lower() in ("features", "features.stream") for key in overrides or ()
    )
    return specification


def _resolve_path(path_or_preset: str) -> Path:
    path = Path(path_or_preset)
    if path.suffix or len(path.parts) > 1 or path.is_file():
        return path
    return PRESETS[validate_choice("preset", path_or_preset, PRESETS)]


def _parse_specification(
    table: object, base_directory: Path, overrides: Mapping[str, object]
) -> Specification:
    for key, value in overrides.items():
        table = _apply_override(table, key.split("."), value)
    entries = validate_table(table, ["seed", "instances", "features", "runs"])
    seed = validate_integer("seed", entries.get("seed", 0))
    samplings, streams = (
        parse_features(entries["features"], base_directory) if "features" in entries else ({}, {})
    )
    with prefix_errors("runs"):
        runs = parse_runs(entries["runs"], base_directory, samplings) if "runs" in entries else None
    settings, designs = StudySettings(samplings, streams, runs, __version__), []
    for location, instances in enumerate_tables("instances", get_required(entries, "instances")):
        with prefix_errors(location):
            designs.append(parse_instances(instances, base_directory, seed))
            _check_size_limits(designs[-1], settings)
    if not samplings and runs is None:
        raise InputError("there is nothing to compute; give features, runs or both")
    _check_column_types(designs)
    _check_factory_names(designs)
    _check_indicator_names(designs, runs.indicators if runs else [])
    has_explicit_archive = find_value(entries.get("runs", {}), "archive") is not None
    return Specification(seed, designs, settings, base_directory, has_explicit_archive)


def _apply_override(table: Any, key_path: list[str], value: object) -> object:
    """Return a copy of ``table`` with ``value`` at ``key_path``, in each table of a list."""
    if not key_path:
        return value
    if is_list(table):
        return [_apply_override(item, key_path, value) for item in ensure_list(key_path[0], table)]
    entries = validate_table(table)
    key = next((key for key in entries if key.lower() == key_path[0].lower()), key_path[0])
    return entries | {key: _apply_override(entries.get(key, {}), key_path[1:], value)}


def _list_factories(designs: list[Design]) -> list[FactorySource]:
    sources = (design.source for design in designs if isinstance(design, ParameterDesign))
    return [source for source in sources if isinstance(source, FactorySource)]


def _check_factory_names(designs: list[Design]) -> None:
    """Instance ids contain only a factory's name, which must therefore be unique."""
    functions: dict[str, object] = {}
    for factory in _list_factories(designs):
        first = functions.setdefault(factory.family, factory.function)
        if first is not factory.function and hash_source(first) != hash_source(factory.function):
            raise InputError(f"two different factories are named {factory.family}")


def _check_size_limits(design: Design, settings: StudySettings) -> None:
    """Reject a generator whose largest instances exceed a limit, or misfit the reference point."""
    if not isinstance(design, ParameterDesign) or not isinstance(design.source, GeneratorSource):
        return
    samplings, runs = settings.samplings.values(), settings.runs
    enumerations = [sampling for sampling in samplings if isinstance(sampling, Enumeration)]
    if runs and runs.uses_exact_front:
        enumerations.append(Enumeration(measures="po"))
    if not enumerations and not (runs and (runs.budget.unit or runs.reference_point)):
        return
    max_n_by_m = dict(sorted({(point["m"], point["n"]) for _, point in design.iter_points()}))
    for m, n in max_n_by_m.items():
        with prefix_errors(design.source.format_name({"n": n, "m": m})):
            # These calls raise an InputError if a limit is exceeded.
            problem = design.source.build_example(n, m)
            for enumeration in enumerations:
                enumeration.expected_evaluations(problem)
            if runs:
                runs.budget.compute_checkpoints(problem.space)
                runs.expand_reference_point(problem.m)


def _check_column_types(designs: list[Design]) -> None:
    """A parameter is one column of the ``instances`` table, so it must have one type."""
    column_types: dict[str, type] = {}
    for design in designs:
        for name, value in next(design.iter_instances()).parameters.items():
            value_type = type(value) if isinstance(value, str | bool) else float
            if column_types.setdefault(name, value_type) is not value_type:
                raise InputError(f"instances: {name} must be of one type in all the tables")


def _check_indicator_names(designs: list[Design], indicators: list[Indicator]) -> None:
    """The tables ``runs`` and ``instances`` are joined, so their columns must differ."""
    columns = {"problem", "n", "m", "replicate", "seed", "file"}
    columns.update(*(next(design.iter_instances()).parameters for design in designs))
    for indicator in indicators:
        if isinstance(indicator, CustomIndicator) and indicator.name in columns:
            raise InputError(
                f"runs: the indicator {indicator.name} has the name of a column of the instances; "
                "give it a label"
            )
