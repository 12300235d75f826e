"""The errors of worker processes, and the transfer of a user's exception between processes."""

import contextlib
import pickle
import traceback
from typing import Any, NamedTuple, Self

from pyela._io.frozen_exceptions import unfreeze_exception
from pyela._io.pickling import serialise_object


class WorkerSetupError(ValueError):
    """The workers cannot be started, or cannot be given the function. No call is at fault."""


class WorkerDiedError(Exception):
    """The process that ran a call crashed or was killed."""


class CallTimeoutError(TimeoutError):
    """A call exceeded its timeout, and its process was killed."""


class RemoteError(Exception):
    """Stands in for an exception that cannot be pickled; its text has the type and message."""


def format_error(error: BaseException) -> str:
    """Return the type and the message of ``error``."""
    summary = traceback.TracebackException.from_exception(error, limit=0)
    return f"{type(error).__name__}: {summary}".removesuffix(": ")


def add_worker_traceback(error: BaseException, traceback_text: str) -> None:
    """Add the traceback that ``error`` had in a worker, if any, as a note."""
    if traceback_text:
        error.add_note(f"In a worker:\n{traceback_text.rstrip()}")


class SerialisedError(NamedTuple):
    """An exception in a form that any process can unpickle. ``payload`` is None if it has none."""

    payload: bytes | None
    summary: str
    traceback: str

    @classmethod
    def from_exception(cls, error: BaseException) -> Self:
        summary, text = format_error(error), "".join(traceback.format_exception(error))
        # The default reduction calls the constructor with `args`, which fails or changes the
        # message if the constructor has other parameters.
        for candidate in (error, _ErrorState(error)):
            with contextlib.suppress(Exception):
                payload = serialise_object(candidate)
                if format_error(pickle.loads(payload)) == summary:
                    return cls(payload, summary, text)
        return cls(None, summary, text)

    def restore_exception(self) -> BaseException:
        if self.payload is not None:
            with contextlib.suppress(Exception):  # Its module may exist only in the worker.
                error: BaseException = pickle.loads(self.payload)
                return unfreeze_exception(error)
        return RemoteError(self.summary)


class _ErrorState:
    """Unpickles as a copy of ``error``, without a call of its constructor."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        # The state is a dict, or a pair of dicts if the class has slots.
        state = object.__getstate__(self._error)
        attributes = state[1] | (state[0] or {}) if isinstance(state, tuple) else state or {}
        arguments = type(self._error), self._error.args
        return _create_error, arguments, attributes, None, None, _set_attributes


def _create_error(error_type: type[BaseException], arguments: tuple[Any, ...]) -> BaseException:
    error = error_type.__new__(error_type)
    _set_attributes(error, {"args": arguments})
    return error


def _set_attributes(error: BaseException, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        object.__setattr__(error, name, value)  # The class may be a frozen dataclass.
