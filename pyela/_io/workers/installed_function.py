"""The worker's side of a pool: the installed function, and its calls.

All pickled data comes from the pool's process, never from a file.
"""

import contextlib
import os
import pickle
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pyela._io.pickling import serialise_object
from pyela._io.workers.errors import SerialisedError, format_error
lazy from pyela._io.workers.random_streams import GeneratorMonitor


class CallReply(NamedTuple):
    """The pickled return value of a call, or its exception, its duration and its spooled data."""

    value: bytes | None
    error: SerialisedError | None
    seconds: float
    spooled: bytes = b""


@dataclass
class _Installation:
    digest: bytes
    function: Callable[[Any], Any]
    monitor: GeneratorMonitor | None
    argument: Any = None


_installation: _Installation | None = None
_start_time = time.time()


def check_installation(digest: bytes) -> Literal["installed", "missing", "outdated"]:
    """Return whether this process has the function, or has imported a file that changed since."""
    library_directory = str(Path(os.__file__).parent)
    for module in list(sys.modules.values()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str) and "site-packages" not in path and library_directory not in path:
            with contextlib.suppress(OSError):
                if _start_time < Path(path).stat().st_mtime <= time.time():
                    return "outdated"
    return "installed" if _installation and _installation.digest == digest else "missing"


def install_function(request: tuple[bytes, bytes, bool]) -> str | None:
    """Install a function from (digest, payload, reseeds_generators); return any error as text."""
    global _installation
    digest, payload, reseeds_generators = request
    _installation = None
    try:
        function = pickle.loads(payload)
    except BaseException as error:
        return format_error(error)
    _installation = _Installation(
        digest, function, GeneratorMonitor() if reseeds_generators else None
    )
    return None


def load_argument(payload: bytes) -> str | None:
    """Unpickle the argument of the next call; return any error as text."""
    assert _installation is not None
    try:
        _installation.argument = pickle.loads(payload)
    except BaseException as error:
        return format_error(error)
    return None


def call_function(payload: bytes | None) -> CallReply | str:
    """Call the function with ``payload``, or else the loaded argument. Text is a loading error."""
    assert _installation is not None
    if payload is not None and (message := load_argument(payload)):
        return message
    argument, _installation.argument = _installation.argument, None
    start = time.perf_counter()
    try:
        try:
            value = _installation.function(argument)
        finally:
            seconds = time.perf_counter() - start
        reply = CallReply(_serialise_value(value), None, seconds)
    except BaseException as error:
        # The traceback starts in the function.
        error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
        reply = CallReply(None, SerialisedError.from_exception(error), seconds)
    reseed_generators()
    for stream in (sys.stdout, sys.stderr):  # Buffered output would be lost in a kill.
        with contextlib.suppress(Exception):
            stream.flush()
    return reply


def reseed_generators() -> None:
    """Reseed the generators that have advanced. A long call may do so before its end."""
    if _installation and _installation.monitor:
        _installation.monitor.reseed_advanced_generators()


def _serialise_value(value: object) -> bytes:
    try:
        return serialise_object(value)
    except Exception as error:
        raise pickle.PicklingError(
            f"the returned {type(value).__name__} cannot be pickled ({format_error(error)})"
        ) from None
