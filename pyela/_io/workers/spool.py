"""Partial output of a call, which outlives a crash or a kill of its process."""

import os
import tempfile
from multiprocessing.connection import Connection


class Spool:
    """An unlinked temporary file: a worker appends to it, and its parent empties it between calls.

    It can be pickled only as an argument of a new process.
    """

    def __init__(self) -> None:
        with tempfile.TemporaryFile() as file:
            # A Connection is used only as a descriptor that a new process can inherit.
            self._descriptor = Connection(os.dup(file.fileno()))

    def append_bytes(self, data: bytes) -> None:
        while data:
            data = data[os.write(self._descriptor.fileno(), data) :]

    def pop_bytes(self) -> bytes:
        """Return and remove the contents."""
        descriptor = self._descriptor.fileno()
        if os.fstat(descriptor).st_size == 0:
            return b""
        with os.fdopen(descriptor, "r+b", closefd=False) as file:
            file.seek(0)
            data = file.read()
            file.seek(0)  # The worker shares this offset.
            file.truncate()
        return data


_process_spool: Spool | None = None


def set_process_spool(spool: Spool) -> None:
    """Make ``spool`` the target of ``spool_bytes`` in this worker process."""
    global _process_spool
    _process_spool = spool


def spool_bytes(data: bytes) -> None:
    """In a pool's function, append ``data`` to the ``spooled`` field of the call's result."""
    assert _process_spool is not None
    _process_spool.append_bytes(data)
