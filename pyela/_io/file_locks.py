"""Exclusive file locks that end with their process, even if its forked children live on."""

import contextlib
import errno
import io
import os
import weakref
from collections.abc import Iterator
from pathlib import Path

lazy import filelock


class LockHeldError(OSError):
    """Another writer, in this process or another one, holds the lock."""


class LockUnsupportedError(OSError):
    """The file system has no ``flock``."""


_locked_files: weakref.WeakSet[io.FileIO] = weakref.WeakSet()


def _close_inherited_files() -> None:
    """An ``flock`` lasts until every copy of its descriptor is closed, so a child keeps none."""
    for file in list(_locked_files):
        file.close()


os.register_at_fork(after_in_child=_close_inherited_files)


@contextlib.contextmanager
def open_locked_file(path: Path) -> Iterator[io.FileIO]:
    """Open ``path`` for reading and writing, and lock the file itself; create it if it is absent.

    The holder may delete the file. Raises ``LockHeldError`` or ``LockUnsupportedError`` at once.
    """
    with io.FileIO(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+") as file:
        _locked_files.add(file)
        _acquire_lock(file, path)
        try:
            yield file
        finally:
            # A child that was just forked may still have the descriptor.
            if not file.closed:
                filelock.unlock_descriptor(file.fileno())


def _acquire_lock(file: io.FileIO, path: Path) -> None:
    try:
        is_acquired = filelock.lock_descriptor(file.fileno(), blocking=False)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL):
            raise
        raise LockUnsupportedError(
            f"cannot lock {path} ({error.strerror}); mount the file system with flock "
            "support, or use a directory on another one"
        ) from None
    # Without a link, the file was deleted by a holder after it was opened here.
    if not is_acquired or os.fstat(file.fileno()).st_nlink == 0:
        raise LockHeldError(f"{path} is locked")
