"""The base class of the built-in families.

A built-in problem wraps a ``_core.Instance``, which holds the family's name, its named arrays and
the generator's parameters. The engine validates, evaluates, generates, reads and writes instances.
"""

import io
import os
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, override

import numpy as np
from numpy.typing import ArrayLike

from pyela import _core
from pyela._core import InputError
from pyela._validation.arguments import (
    Seed,
    resolve_seed,
    resolve_thread_count,
    validate_float,
    validate_integer,
)
from pyela._validation.arrays import (
    Floats,
    find_inexact_integers,
    reject_inexact_integers,
    round_to_float64,
    to_numeric_array,
)
from pyela.problems.base import Problem
from pyela.spaces import BitStrings, Space

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# Family name -> subclass of BuiltinProblem. Defining a subclass registers it.
FAMILY_CLASSES: dict[str, Any] = {}


class BuiltinProblem(Problem):
    """A problem of a built-in family.

    A subclass sets ``family`` to the engine's name for it, passes its arrays to ``__init__``, and
    defines ``generate``. It overrides ``_build_space`` unless its solutions are bit strings.
    """

    family: ClassVar[str]

    def __init_subclass__(cls) -> None:
        FAMILY_CLASSES.setdefault(cls.family, cls)

    def __init__(self, arrays: dict[str, ArrayLike], parameters: dict[str, Any]) -> None:
        validated = {name: to_instance_array(name, array) for name, array in arrays.items()}
        self._set_native_instance(_core.Instance(self.family, list(parameters.items()), validated))

    @classmethod
    def from_native_instance(cls, instance: _core.Instance) -> Self:
        """Wrap an instance that the engine has read or generated. For internal use.

        Parameters
        ----------
        instance : pyela._core.Instance
            An instance of this class's family.

        Returns
        -------
        Problem
            A problem of this class, which shares the instance's arrays.
        """
        problem = cls.__new__(cls)
        problem._set_native_instance(instance)
        return problem

    @classmethod
    def _generate_instance(cls, arguments: dict[str, Any], rng: Seed, n_jobs: int | None) -> Self:
        """Implement ``generate``, whose ``locals()`` are ``arguments``.

        The engine lists the family's options, and the type of each default selects its validator.
        """
        validators: dict[type, Any] = {
            int: validate_integer,
            float: validate_float,
            str: lambda _, value: str(value),
        }
        options = next(
            options for family, _, options in _core.describe_families() if family == cls.family
        )
        parameters = [
            (name, validators[type(default)](name, arguments[name]))
            for name, _, default, _ in options
        ]
        seed, thread_count = resolve_seed(rng), resolve_thread_count(n_jobs)
        return cls.from_native_instance(
            _core.generate_instance(cls.family, parameters, seed, thread_count)
        )

    @staticmethod
    def _build_space(n: int) -> Space:
        return BitStrings(n)

    def _set_native_instance(self, instance: _core.Instance) -> None:
        self._native_instance = instance
        Problem.__init__(self, instance.problem, self._build_space(instance.problem.n))

    @property
    def parameters(self) -> dict[str, Any]:
        return super().parameters | dict(self._native_instance.parameters)

    @override
    def get_data_arrays(self) -> list[Floats]:
        return list(self._native_instance.arrays.values())

    def save(self, path: Paths) -> None:
        """Write an instance file, from which ``pyela.load`` restores the same problem.

        Parameters
        ----------
        path : path or list of paths
            The file, or for a TSP, one file per objective. An existing file is replaced atomically.
        """
        self._native_instance.save_files(encode_paths(path))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._native_instance.arrays, dict(self._native_instance.parameters)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        BuiltinProblem.__init__(self, *state)


def generate_problem(
    family: str, parameters: Mapping[str, Any], seed: int, thread_count: int
) -> BuiltinProblem:
    """Return what the family's ``generate`` does, for arguments of already validated types."""
    instance = _core.generate_instance(family, list(parameters.items()), seed, thread_count)
    problem: BuiltinProblem = FAMILY_CLASSES[family].from_native_instance(instance)
    return problem


def to_instance_array(name: str, array: ArrayLike, *, ignore_diagonal: bool = False) -> Floats:
    """Return ``array`` as float64. Reject it if it is too large or has an integer that would round.

    With ``ignore_diagonal``, integers on the diagonal of the last two axes may be rounded.
    """
    values = to_numeric_array(array, name)
    check_array_size(name, values.size)
    is_inexact = find_inexact_integers(array, values)
    if ignore_diagonal and is_inexact.ndim >= 2 and is_inexact.any():
        is_inexact &= ~np.eye(is_inexact.shape[-2], is_inexact.shape[-1], dtype=np.bool_)
    reject_inexact_integers(is_inexact, name)
    return round_to_float64(values, name)


def check_array_size(name: str, size: int) -> None:
    """Apply the engine's limit on an array's size, before a float64 copy of it is allocated."""
    if size > _core.MAX_ARRAY_VALUE_COUNT:
        raise InputError(f"{name}: {size} values exceed the limit of 2^28")


def encode_paths(path: Paths) -> list[bytes]:
    """Return one path, or each of several, in the file system's encoding."""
    # An open file is iterable, but its lines are not paths.
    scalar_types = (str, bytes, os.PathLike, io.IOBase)
    is_list = isinstance(path, Iterable) and not isinstance(path, scalar_types)
    paths: Any = path if is_list else [path]
    try:
        return [os.fsencode(each) for each in paths]
    except TypeError:
        raise InputError(f"expected a path or a list of paths, got {path!r}") from None
