"""An instance of a study, and the three sources of its problem: generator, factory and files.

These objects are pickled and sent to the workers, which build the problems.
"""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from pyela._core import InputError
from pyela.problems import (
    FAMILY_CLASSES,
    BuiltinProblem,
    Problem,
    generate_problem,
    to_problem,
)
from pyela.problems.loading import parse_instance, read_instance_file
from pyela.study.design.function_loader import get_parameters
from pyela.study.design.hashing import derive_seed, hash_bytes, hash_json, hash_tokens

type ParameterValue = bool | int | float | str
type Parameters = dict[str, ParameterValue]

# A factory's parameters with these names receive the instance's seed.
SEED_PARAMETERS = ("rng", "seed")


class InstanceSource(Protocol):
    def build_problem(self, parameters: Parameters, seed: int, thread_count: int) -> Problem: ...

    def get_columns(self, problem: Problem, parameters: Parameters) -> dict[str, Any]:
        """Return the family and the parameters, as columns of the ``instances`` table."""

    def format_name(self, parameters: Parameters) -> str:
        """Return the name of the instance in messages."""


class Instance(NamedTuple):
    """All that determines one problem. ``id`` does not depend on the study's other instances."""

    id: str
    source: InstanceSource
    parameters: Parameters
    replicate: int

    @property
    def seed(self) -> int:
        return derive_seed(self.id, "instance")

    def build_problem(self, thread_count: int) -> Problem:
        return self.source.build_problem(self.parameters, self.seed, thread_count)

    def format_description(self) -> str:
        """Return the name, the replicate and the id, for a message."""
        return f"{self.source.format_name(self.parameters)} (replicate {self.replicate}, {self.id})"

    def make_row(self, problem: Problem) -> dict[str, Any]:
        """Return the row of the ``instances`` table."""
        return self.source.get_columns(problem, self.parameters) | {
            "replicate": self.replicate,
            "seed": self.seed,
            "instance": self.id,
            "n": problem.n,
            "m": problem.m,
        }


@dataclass(frozen=True)
class GeneratorSource:
    """The random instance generator of a built-in problem family, such as ``"rmnk"``."""

    family: str

    @property
    def function(self) -> Callable[..., Problem]:
        generate: Callable[..., Problem] = FAMILY_CLASSES[self.family].generate
        return generate

    def build_problem(self, parameters: Parameters, seed: int, thread_count: int) -> Problem:
        # The parser has validated the types, which `self.function` would repeat for every instance.
        return generate_problem(self.family, parameters, seed, thread_count)

    def build_example(self, n: ParameterValue, m: ParameterValue) -> Problem:
        """Return a problem with ``n`` variables and ``m`` objectives that is cheap to generate."""
        required_parameters = {"k": 0, "rho": 0} if self.family == "rmnk" else {}
        return self.function(n=n, m=m, **required_parameters, rng=0, n_jobs=1)

    def get_columns(self, problem: Problem, parameters: Parameters) -> dict[str, Any]:
        return parameters | {"problem": self.family}

    def format_name(self, parameters: Parameters) -> str:
        return _format_call(self.family, parameters)


@dataclass(frozen=True)
class FactorySource:
    """A user-defined ``function`` that returns a problem; ``family`` is the function's name."""

    family: str
    function: Callable[..., object]

    def build_problem(self, parameters: Parameters, seed: int, thread_count: int) -> Problem:
        accepted_names = get_parameters(self.function)
        seeds = {name: seed for name in SEED_PARAMETERS if name in accepted_names}
        return to_problem(self.function(**parameters, **seeds))

    def get_columns(self, problem: Problem, parameters: Parameters) -> dict[str, Any]:
        problem_parameters = problem.parameters if isinstance(problem, BuiltinProblem) else {}
        # The columns n and m hold the problem's sizes, so a differing argument needs another name.
        renamed_parameters = {
            f"factory_{name}": parameters[name]
            for name, size in (("n", problem.n), ("m", problem.m))
            if parameters.get(name, size) != size
        }
        # A parameter's default can exceed the range of an int64 column.
        large_integers = {
            name: float(value)
            for name, value in parameters.items()
            if isinstance(value, int) and not -(2**63) <= value < 2**63
        }
        columns = problem_parameters | parameters | renamed_parameters | large_integers
        return columns | {"problem": self.family}

    def format_name(self, parameters: Parameters) -> str:
        return _format_call(self.family, parameters)


@dataclass(frozen=True)
class FileSource:
    """The files of one instance, identified by ``content_hash`` rather than by their names.

    ``contents`` is None until ``embed_contents`` is called, so that a design holds no file data.
    The hash and the contents are of the uncompressed text, so compressing a file keeps its id.
    ``read_error`` is the message for a corrupt or oversized file, which fails only this instance.
    """

    base_directory: Path
    names: tuple[str, ...]
    content_hash: str
    contents: tuple[bytes, ...] | None = None
    read_error: str | None = None

    @classmethod
    def from_files(cls, base_directory: Path, names: tuple[str, ...]) -> Self:
        try:
            return cls(base_directory, names, _hash_contents(_read_files(base_directory, names)))
        except InputError as error:
            raw_hash = hash_json(*(_hash_raw_file(base_directory / name) for name in names))
            return cls(base_directory, names, raw_hash, read_error=str(error))

    def embed_contents(self) -> Self:
        """Return a source that holds the file contents, for a worker on another machine."""
        if self.contents is not None or self.read_error:
            return self
        return replace(self, contents=_read_files(self.base_directory, self.names))

    def build_problem(self, parameters: Parameters, seed: int, thread_count: int) -> Problem:
        if self.read_error:
            raise InputError(self.read_error)
        contents = self.embed_contents().contents or ()
        if _hash_contents(contents) != self.content_hash:
            raise InputError("the file changed while the study was running")
        return parse_instance(self.names, contents)

    def get_columns(self, problem: Problem, parameters: Parameters) -> dict[str, Any]:
        assert isinstance(problem, BuiltinProblem)
        return problem.parameters | {"problem": problem.family, "file": self.format_name({})}

    def format_name(self, parameters: Parameters) -> str:
        return os.fsencode(" + ".join(self.names)).decode(errors="replace")


def _read_files(base_directory: Path, names: tuple[str, ...]) -> tuple[bytes, ...]:
    return tuple(read_instance_file(base_directory / name) for name in names)


def _hash_raw_file(path: Path) -> str:
    with path.open("rb") as file:
        return hash_bytes(iter(lambda: file.read(2**20), b""))


def _hash_contents(contents: tuple[bytes, ...]) -> str:
    return hash_json(*(hash_tokens(io.BytesIO(content)) for content in contents))


def _format_call(name: str, parameters: Parameters) -> str:
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in parameters.items())})"
