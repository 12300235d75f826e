"""A pickled function, which is installed in a worker process before its first call there."""

import hashlib
import time
import uuid
from collections.abc import Callable
from typing import Any

from pyela._io.pickling import serialise_object
from pyela._io.workers import installed_function
from pyela._io.workers.errors import (
    CallTimeoutError,
    SerialisedError,
    WorkerDiedError,
    WorkerSetupError,
    format_error,
)
from pyela._io.workers.installed_function import CallReply
from pyela._io.workers.isolated_process import IsolatedProcess

# By the digest of a function, the marker of the one installation that keeps its random streams.
_first_installations: dict[bytes, object] = {}


class RemoteFunction:
    """``function``, pickled once. ``WorkerPool`` documents the parameters.

    With ``keeps_first_streams``, the generators of the first installation are not reseeded.
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        name: str,
        timeout: float | None,
        keeps_first_streams: bool,
    ) -> None:
        try:
            self._payload = serialise_object(function)
        except Exception as error:
            raise WorkerSetupError(
                f"{name} cannot be pickled for worker processes ({format_error(error)}); create "
                "locks, connections and open files inside the function, or define it in an "
                "importable module, or use n_jobs=1 without a timeout or client"
            ) from None
        self._digest = hashlib.sha256(self._payload).digest()
        self._name, self._timeout, self._keeps_first_streams = name, timeout, keeps_first_streams
        self.token = uuid.uuid4().hex

    def call_in_process(self, argument: bytes, process: IsolatedProcess) -> CallReply:
        """Call the function with the pickled ``argument``. Only ``WorkerSetupError`` is raised."""
        if process.state_token != self.token or not process.is_running():
            self._install_function(process)
        start = time.perf_counter()
        try:
            reply: CallReply | str | None = None
            if self._timeout is not None:  # Unpickling may import modules, so it is not timed.
                reply = process.call_function(installed_function.load_argument, argument, None)
                start = time.perf_counter()
            reply = reply or process.call_function(
                installed_function.call_function,
                argument if self._timeout is None else None,
                self._timeout,
            )
        except (CallTimeoutError, WorkerDiedError) as error:
            failure = SerialisedError.from_exception(error)._replace(traceback="")
            reply = CallReply(None, failure, time.perf_counter() - start)
        if isinstance(reply, str):
            raise self._make_loading_error(f"the argument of {self._name}", reply)
        return reply._replace(spooled=process.spool.pop_bytes())

    def _install_function(self, process: IsolatedProcess) -> None:
        try:
            status = "missing"
            if process.is_running():
                check = installed_function.check_installation
                status = process.call_function(check, self._digest, None)
            if status == "outdated":
                process.stop_process()
            message = None
            if status != "installed":
                request = self._digest, self._payload, not self._claim_first_streams()
                message = process.call_function(installed_function.install_function, request, None)
        except WorkerDiedError as error:
            message = str(error)
        if message:
            raise self._make_loading_error(self._name, message)
        process.state_token = self.token

    def _claim_first_streams(self) -> bool:
        marker = object()
        is_first = _first_installations.setdefault(self._digest, marker) is marker
        return is_first and self._keeps_first_streams

    @staticmethod
    def _make_loading_error(subject: str, cause: str) -> WorkerSetupError:
        return WorkerSetupError(
            f"{subject} cannot be unpickled in a worker process ({cause}); make the modules that "
            "it uses importable there, or use n_jobs=1 without a timeout or client"
        )
