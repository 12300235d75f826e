"""Designs: the instances that a grid, a Latin hypercube or a list of files defines."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from pyela._core import InputError, compute_parameter_interval
from pyela.study.design.hashing import derive_seed, hash_bytes, hash_json
from pyela.study.design.instance_sources import (
    FactorySource,
    FileSource,
    GeneratorSource,
    Instance,
    Parameters,
    ParameterValue,
)
from pyela.study.design.latin_hypercube import sample_latin_hypercube
from pyela.study.design.parameter_domains import Domain, is_between, serialise_for_seed

MAX_INSTANCES = 2_000_000
# The start of the id of an instance from files; other ids start with their family.
FILE_ID_PREFIX = "file-"


class Design(Protocol):
    """The instances of one ``[instances]`` table."""

    @property
    def invalid_count(self) -> int:
        """The number of instances that are excluded because their parameters are invalid."""

    def iter_instances(self) -> Iterator[Instance]:
        """Yield the instances in pseudorandom order, so that any prefix is an unbiased sample."""

    def to_json(self) -> dict[str, Any]:
        """Return the design's table in the stored specification."""


@dataclass
class ParameterDesign:
    """A grid or a Latin hypercube over the parameters of a generator or a factory.

    Attributes
    ----------
    domains : dict
        The domain of each parameter that the specification sets.
    defaults : dict
        The default of each parameter that has one.
    count : int or None
        The number of points of a Latin hypercube; None for a grid.
    replicates : int
        The number of instances per point.
    seed : int
        The study's seed, which is hashed into every instance id.
    """

    source: GeneratorSource | FactorySource
    domains: dict[str, Domain]
    defaults: Parameters
    count: int | None
    replicates: int
    seed: int
    invalid_count: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        family = self.source.family if isinstance(self.source, GeneratorSource) else ""
        # The parameters whose valid range depends on n or m, such as rho.
        self._dependent_names = [
            name
            for name in self.domains
            if family and compute_parameter_interval(family, name, 1, 1)
        ]
        point_count = self.count or math.prod(self._count_levels(name) for name in self.domains)
        if (instance_count := point_count * self.replicates) > MAX_INSTANCES:
            raise InputError(f"{instance_count:,} instances exceed the limit of {MAX_INSTANCES:,}")
        if self.count is None:
            # Sorting by hash shuffles the grid. Tuples take less memory than dictionaries.
            self._grid = sorted(
                (self._hash_parameters(self._make_parameters(values)), values)
                for values in self._iter_valid_combinations()
            )
            valid_count = len(self._grid)
        else:
            varying = {
                name: serialise_for_seed(self.domains[name]) for name in self._list_varying_names()
            }
            seed = derive_seed(hash_json(self.seed, self.source.family, varying), "design")
            self._hypercube = sample_latin_hypercube(self.count, max(1, len(varying)), seed)
            valid_count = sum(1 for _ in self.iter_points())
        self.invalid_count = (point_count - valid_count) * self.replicates
        if valid_count == 0:
            raise InputError("no combination is valid: rho must be above -1/(m-1), and k below n")

    def iter_points(self) -> Iterator[tuple[str, Parameters]]:
        """Yield the identifying hash and the parameters of each valid point of the design."""
        if self.count is None:
            yield from ((key, self._make_parameters(values)) for key, values in self._grid)
            return
        names = self._list_varying_names()
        for index, point in enumerate(self._hypercube):
            parameters = self._select_parameters(dict(zip(names, point.tolist(), strict=False)))
            if parameters is not None:
                yield hash_json(self._hash_parameters(parameters), index), parameters

    def iter_instances(self) -> Iterator[Instance]:
        points = list(self.iter_points()) if self.replicates > 1 else self.iter_points()
        for replicate in range(1, self.replicates + 1):
            for key, parameters in points:
                suffix = hash_bytes([f"{key} {replicate}".encode()])
                yield Instance(f"{self.source.family}-{suffix}", self.source, parameters, replicate)

    def to_json(self) -> dict[str, Any]:
        source_key = "problem" if isinstance(self.source, GeneratorSource) else "factory"
        design = {"design": "latin", "count": self.count} if self.count else {"design": "grid"}
        domains = {name: domain.to_json() for name, domain in self.domains.items()}
        return {source_key: self.source.family, **design, "replicates": self.replicates, **domains}

    def _count_levels(self, name: str) -> int:
        try:
            return len(self.domains[name].list_levels())
        except (InputError, OverflowError) as error:
            raise InputError(f"{name}: {error}") from None

    def _list_varying_names(self) -> list[str]:
        """Return the parameters with a range or several values: the hypercube's dimensions."""
        names = sorted(self.domains)
        return [name for name in names if isinstance(self.domains[name].to_json(), list | dict)]

    def _make_parameters(self, values: tuple[ParameterValue, ...]) -> Parameters:
        return self.defaults | dict(zip(self.domains, values, strict=True))

    def _iter_valid_combinations(self) -> Iterator[tuple[ParameterValue, ...]]:
        levels = (domain.list_levels() for domain in self.domains.values())
        for values in itertools.product(*levels):
            parameters = self._make_parameters(values)
            if all(
                is_between(parameters[name], *self._compute_limits(name, parameters))
                for name in self._dependent_names
            ):
                yield values

    def _select_parameters(self, positions: dict[str, float]) -> Parameters | None:
        """Map a hypercube point to parameter values; None if one parameter has no valid value."""
        parameters = dict(self.defaults)
        # Parameters with limits come last, since their limits depend on the others.
        for name in sorted(self.domains, key=self._dependent_names.__contains__):
            limits = self._compute_limits(name, parameters)
            value = self.domains[name].select_value(positions.get(name, 0.0), *limits)
            if value is None:
                return None
            parameters[name] = value
        return self.defaults | {name: parameters[name] for name in self.domains}

    def _compute_limits(self, name: str, parameters: dict[str, Any]) -> tuple[float, float]:
        """Return the open interval in which parameter ``name`` is valid, given n and m."""
        interval = None
        if name in self._dependent_names:
            n, m = parameters["n"], parameters["m"]
            interval = compute_parameter_interval(self.source.family, name, n, m)
        return interval or (-math.inf, math.inf)

    def _hash_parameters(self, parameters: Parameters) -> str:
        # An explicit default, or 1.0 instead of 1, must give the same instance id.
        normalised = {
            name: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, value in parameters.items()
            if value != self.defaults.get(name)
        }
        return hash_json(self.seed, self.source.family, normalised)


@dataclass
class FileDesign:
    """The instance files that match ``patterns``. Files with equal content get the same id."""

    patterns: list[Any]
    sources: list[FileSource]
    seed: int
    invalid_count = 0

    def iter_instances(self) -> Iterator[Instance]:
        for source in sorted(self.sources, key=lambda source: (source.content_hash, source.names)):
            suffix = hash_json(self.seed, source.content_hash)
            yield Instance(FILE_ID_PREFIX + suffix, source, {}, 1)

    def to_json(self) -> dict[str, Any]:
        return {"files": self.patterns}
