"""Conversion of an instance file, or of a function's ``problem`` argument, to a ``Problem``."""

import os
from collections.abc import Sequence
from pathlib import Path

from pyela import _core
from pyela._core import InputError
from pyela._io.compressed_files import is_compressed, read_file_content
from pyela.problems.base import Problem
from pyela.problems.families.base import FAMILY_CLASSES, BuiltinProblem, Paths, encode_paths
lazy from pyela.problems.pymoo_adapter import from_pymoo, is_pymoo_problem


def load(path: Paths) -> BuiltinProblem:
    """Read an instance file. Its format is detected from its content.

    Parameters
    ----------
    path : path or list of paths
        The file, or for a multi-objective TSP, one TSPLIB file per objective. A file whose name
        ends in ``.gz``, ``.bz2``, ``.xz``, ``.zst`` or ``.zip`` is decompressed.

    Returns
    -------
    RMNK, MQAP, MUBQP, Knapsack or TSP
        The problem.

    Raises
    ------
    InputError
        If a file is missing or invalid. The message names the file and the line.

    Examples
    --------
    >>> import pyela
    >>> pyela.RMNK.generate(rho=0.5, m=2, n=16, k=2, rng=1).save("rmnk.dat")
    >>> pyela.load("rmnk.dat")
    RMNK(n=16, m=2, rho=0.5, k=2)
    """
    return _wrap_instance(_core.load_instance(encode_paths(path), _decompress_file))


def parse_instance(names: Sequence[str], contents: Sequence[bytes]) -> BuiltinProblem:
    """Return the instance whose files have the uncompressed ``contents``; errors use ``names``."""
    # The engine's messages must be valid UTF-8, which a file name need not be.
    labels = [name.decode(errors="backslashreplace").encode() for name in encode_paths(names)]
    content_by_label = dict(zip(labels, contents, strict=True))
    return _wrap_instance(_core.load_instance(labels, content_by_label.__getitem__))


def read_instance_file(path: Path) -> bytes:
    """Return the uncompressed content of an instance file.

    Raises ``OSError`` if it cannot be opened, and ``InputError`` if it is corrupt or too large.
    """
    try:
        return read_file_content(path, _core.MAX_INSTANCE_FILE_BYTES).data
    except ValueError as error:
        raise InputError(str(error)) from None


def group_instance_paths(arguments: Sequence[str]) -> list[list[str]]:
    """Return the paths of each instance that a command's ``arguments`` name."""
    return _core.group_instance_paths(encode_paths(arguments), _decompress_file)


def _decompress_file(encoded_path: bytes) -> bytes | None:
    """Return None unless the file is compressed; the engine reads or rejects any other path."""
    path = Path(os.fsdecode(encoded_path))
    if not is_compressed(path) or not path.exists() or path.is_dir():
        return None
    try:
        return read_instance_file(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def _wrap_instance(instance: _core.Instance) -> BuiltinProblem:
    problem: BuiltinProblem = FAMILY_CLASSES[instance.family].from_native_instance(instance)
    return problem


def to_problem(problem: object) -> Problem:
    """Return a ``Problem`` unchanged, convert a pymoo problem, and reject anything else."""
    if isinstance(problem, Problem):
        return problem
    if is_pymoo_problem(problem):
        return from_pymoo(problem)
    raise InputError(
        f"expected a problem, got {type(problem).__name__}; see pyela.load, BlackBox and Table"
    )
