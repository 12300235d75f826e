"""Records where a study's instance files and factories are, and finds them again."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pyela._core import InputError
from pyela.study.design.function_loader import NamedFunction, find_function

# The entry `locations` of the manifest. Its `directories` hold the specification's directory,
# relative to the study's. Its `factories` holds a `FactoryLocation` by name.
type Locations = dict[str, Any]
# The `reference` of a `NamedFunction`; for a function object, its `module`, `name` and `file`.
type FactoryLocation = dict[str, str]

_MAIN_GUARD = re.compile(rb"""^if\s+__name__\s*==\s*["']__main__["']""", re.MULTILINE)


def record_locations(
    factories: Mapping[str, Callable[..., object]], base_directory: Path, study_directory: Path
) -> Locations:
    """A factory that has no name at the top level of a module, such as a lambda, is omitted."""
    base_directory = base_directory.resolve()
    located = {name: _locate_factory(each, base_directory) for name, each in factories.items()}
    relative_directory = os.path.relpath(base_directory, study_directory.resolve())
    return {
        "directories": [relative_directory],
        "factories": {name: location for name, location in located.items() if location},
    }


def find_base_directory(locations: Locations, study_directory: Path, name: str) -> Path | None:
    """Return the first directory that has the file ``name``, or None.

    The recorded directory is relative, so a project can be moved together with its study. The
    working directory and the study's parent serve a study that has been moved alone.
    """
    recorded = [study_directory / each for each in locations.get("directories", ())]
    candidates = [*recorded, Path.cwd(), study_directory.parent]
    return next((each for each in candidates if (each / name).is_file()), None)


def load_factory(locations: Locations, study_directory: Path, name: str) -> Callable[..., Any]:
    """Return the factory ``name``, which runs or imports the file that defines it."""
    location: FactoryLocation | None = locations.get("factories", {}).get(name)
    if location is None:
        raise InputError(f"the study does not record where the factory {name} is defined")
    module_name = location.get("module", "")
    reference = location.get("reference") or f"{location['file']}:{location['name']}"
    file = reference.rpartition(":")[0]
    directory = find_base_directory(locations, study_directory, f"{file.removesuffix('.py')}.py")
    if module_name:
        namespace = getattr(sys.modules.get(module_name), "__dict__", {})
        loaded_path = Path(namespace.get("__file__") or "").resolve()
        is_same_file = directory and (directory / file).resolve() == loaded_path
        if location["name"] in namespace and (is_same_file or not file):
            return find_function(namespace[location["name"]], study_directory)
        if not file:
            raise InputError(f"the factory {name} was defined in an interactive session")
        if "." in module_name:  # A module of a package may use relative imports.
            return find_function(f"{module_name}:{location['name']}", study_directory)
    if directory is None and file.endswith(".py"):
        raise InputError(f"the file {file} of the factory {name} no longer exists")
    is_script = module_name == "__main__"
    if directory and is_script and not _MAIN_GUARD.search((directory / file).read_bytes()):
        raise InputError(
            f"loading the factory {name} would run all of the script {file}, which has no "
            '`if __name__ == "__main__":`'
        )
    return find_function(reference, directory or study_directory)


def _locate_factory(function: object, base_directory: Path) -> FactoryLocation | None:
    if isinstance(function, NamedFunction):
        return {"reference": function.reference}
    module_name, name = (str(getattr(function, key, "")) for key in ("__module__", "__name__"))
    namespace = getattr(sys.modules.get(module_name), "__dict__", {})
    if namespace.get(name) is not function:
        return None
    path = Path(namespace.get("__file__") or "")
    file = os.path.relpath(path.resolve(), base_directory) if path.is_file() else ""
    return {"module": module_name, "name": name, "file": file}
