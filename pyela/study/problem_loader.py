"""Rebuilds the problem of a stored instance, and checks that it is still the same."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pyela._core import InputError
from pyela._validation.fields import ensure_list
from pyela.problems import Problem
from pyela.study.design.designs import FileDesign
from pyela.study.design.fingerprint import Fingerprint, find_difference, is_black_box
from pyela.study.design.function_loader import find_function
from pyela.study.design.instance_sources import FactorySource, FileSource, Instance
from pyela.study.design.locations import find_base_directory, load_factory
from pyela.study.specification.instances_parser import parse_instances, parse_parameter_design
from pyela.study.storage.manifest import Manifest

type FilePath = str | os.PathLike[str]
# A factory or a reference to one, or the files of an instance.
type ProblemSource = Callable[..., object] | FilePath | Sequence[FilePath]


class ProblemLoader:
    """Builds problems from the stored specification, without any other input.

    ``factories`` holds the factories that are already loaded, by name.
    """

    def __init__(
        self,
        directory: Path,
        manifest: Manifest,
        fingerprints: Mapping[str, Fingerprint],
        factories: Mapping[str, Callable[..., object]],
    ) -> None:
        self._directory, self._manifest, self._fingerprints = directory, manifest, fingerprints
        self._factories = dict(factories)
        # By index of an `instances` table, the factory that was last used, and the instances.
        self._designs: dict[int, tuple[object, dict[str, Instance]]] = {}

    def load_problem(
        self, instance_id: str, file: str | None, source: ProblemSource | None, verify: bool
    ) -> Problem:
        """``file`` is the entry of the ``instances`` table; see ``Study.load_problem``."""
        if file is not None:
            return self._find_file_instance(instance_id, file, source).build_problem(1)
        instance = self._find_parameter_instance(instance_id, source)
        problem = instance.build_problem(1)
        fingerprint = self._fingerprints.get(instance_id) if verify else None
        if fingerprint and (difference := find_difference(problem, fingerprint)):
            raise InputError(
                "the factory has changed, or uses random numbers that do not come from its `rng` "
                f"parameter: {difference}"
            )
        if isinstance(instance.source, FactorySource):  # Keeps a factory from `source`.
            self._factories.setdefault(instance.source.family, instance.source.function)
        # The probes may have changed a black box's random generator or cache.
        return instance.build_problem(1) if fingerprint and is_black_box(problem) else problem

    def is_black_box(self, instance_id: str) -> bool:
        """Return whether the stored fingerprint of an instance is that of a black box."""
        fingerprint = self._fingerprints.get(instance_id)
        return fingerprint is not None and fingerprint.objectives.size > 0

    def list_unloaded_factories(self) -> set[str]:
        """Return the factories for whose instances ``load_problem`` would run or import a file."""
        tables = self._manifest.specification["instances"]
        return {table["factory"] for table in tables if "factory" in table} - set(self._factories)

    def _find_file_instance(self, instance_id: str, file: str, source: Any) -> Instance:
        locations, directory = self._manifest.locations, self._directory
        if source is not None:
            if callable(source):
                raise InputError(f"source must be the path of {file}, got a function")
            names = tuple(map(os.fspath, ensure_list("source", source)))
            base_directory: Path | None = Path.cwd()
        else:
            is_one_file = find_base_directory(locations, directory, file)
            names = (file,) if is_one_file else tuple(file.split(" + "))
            base_directory = find_base_directory(locations, directory, names[0])
        if base_directory is None or not all((base_directory / each).is_file() for each in names):
            raise InputError(
                f"the file {' + '.join(names)} does not exist; pass its path as `source=`"
            )
        files = FileSource.from_files(base_directory, names)
        (instance,) = FileDesign([], [files], self._manifest.specification["seed"]).iter_instances()
        if instance.id != instance_id:
            raise InputError(f"the content of {files.format_name({})} is not that of the study")
        return instance

    def _find_parameter_instance(self, instance_id: str, source: object) -> Instance:
        specification, family = self._manifest.specification, instance_id.rpartition("-")[0]
        tables: list[dict[str, Any]] = specification["instances"]
        # A factory may have the name of a generator, whose instances then need no user code.
        for key in ("problem", "factory"):
            for index, table in enumerate(tables):
                if table.get(key) == family:
                    factory = self._get_factory(family, source) if key == "factory" else None
                    if instance := self._list_instances(index, factory).get(instance_id):
                        return instance
        raise InputError(f"the default parameters of the factory {family} have changed")

    def _get_factory(self, name: str, source: object) -> Callable[..., object]:
        if source is not None:
            return find_function(source, Path.cwd())
        if name not in self._factories:
            try:
                factory = load_factory(self._manifest.locations, self._directory, name)
            except InputError as error:
                raise InputError(f"{error}; pass the factory as `source=`") from error.__cause__
            self._factories[name] = factory
        return self._factories[name]

    def _list_instances(
        self, index: int, factory: Callable[..., object] | None
    ) -> dict[str, Instance]:
        """Return the instances of one table by id. The result is cached for each factory."""
        if index not in self._designs or self._designs[index][0] is not factory:
            specification = self._manifest.specification
            table, seed = specification["instances"][index], specification["seed"]
            design = (
                parse_instances(table, self._directory, seed)
                if factory is None
                else parse_parameter_design(FactorySource(table["factory"], factory), table, seed)
            )
            self._designs[index] = factory, {each.id: each for each in design.iter_instances()}
        return self._designs[index][1]
