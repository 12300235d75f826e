"""Replace one file atomically and durably: write a temporary file, fsync it, and rename it."""

import errno
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

# Readers of Parquet directories skip names that start with a dot.
TEMPORARY_NAME = ".unfinished"

# The `st_dev` of each file system that has already caused a warning.
_devices_without_fsync: set[int] = set()


def write_atomically(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Replace `path` with the bytes that `write` writes to its argument.

    After an exception, a crash or a power failure, `path` has its old or its complete new content.
    The temporary file is `TEMPORARY_NAME` in the same directory, so calls for one directory must
    not overlap. A file system without fsync causes one `RuntimeWarning` per process.
    """
    temporary_path = path.with_name(TEMPORARY_NAME)
    try:
        with temporary_path.open("wb") as file:
            write(file)
            file.flush()
            _sync_or_warn(file.fileno(), path)
        temporary_path.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    finally:
        temporary_path.unlink(missing_ok=True)
    # The rename is durable only after the directory is synchronised too.
    descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        _sync_or_warn(descriptor, path)
    finally:
        os.close(descriptor)


def try_fsync(descriptor: int, path: Path) -> bool:
    """Flush `descriptor` to disk; return False if the file system does not support fsync.

    Some network file systems do not, and write the data regardless. Any other failure raises an
    `OSError` whose `filename` is `path`.
    """
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
            return False
        raise OSError(error.errno, error.strerror, str(path)) from None
    return True


def _sync_or_warn(descriptor: int, path: Path) -> None:
    if try_fsync(descriptor, path):
        return
    device = os.fstat(descriptor).st_dev
    if device not in _devices_without_fsync:
        _devices_without_fsync.add(device)
        warnings.warn(
            f"the file system of {path} does not support fsync, so a power failure can lose "
            "saved results; to prevent that, put the study's directory on another file system",
            RuntimeWarning,
            stacklevel=1,
        )
