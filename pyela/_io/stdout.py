"""Standard output that reports every failed write."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress


@contextmanager
def buffer_stdout() -> Iterator[None]:
    """Give `sys.stdout` a buffer for the block, and flush it when the block ends.

    With `python -u` or PYTHONUNBUFFERED, `sys.stdout` drops the rest of a short write without an
    error. A buffered stream writes the rest or raises.

    Raises
    ------
    OSError
        If the output was not written completely.
    """
    original = sys.__stdout__
    if sys.stdout is not original:  # The caller has redirected it.
        yield
        return
    if original is None:
        # File descriptor 1 is closed. Writes to a read-only descriptor fail in the same way.
        stream = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    else:
        original.flush()
        stream = os.fdopen(
            original.fileno(),
            "w",
            buffering=1,
            encoding=original.encoding,
            errors=original.errors,
            closefd=False,
        )
    try:
        with redirect_stdout(stream):
            yield
    finally:
        try:
            stream.flush()
        except OSError:
            # Closing discards the buffer, which the finalizer would try to write again.
            with suppress(OSError):
                stream.close()
            raise
