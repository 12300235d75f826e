"""The lock that keeps a second process out of a study's directory."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from pyela._core import InputError
from pyela._io.file_locks import LockHeldError, LockUnsupportedError, open_locked_file
from pyela.study.storage.manifest import LOCK_NAME, find_manifest


@contextlib.contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create ``directory`` if it is absent, and hold its lock. It must be empty or hold a study."""
    find_manifest(directory)  # Rejects any other directory before the lock file is created.
    directory.mkdir(parents=True, exist_ok=True)
    lock_path = directory / LOCK_NAME
    with contextlib.ExitStack() as resources:
        try:
            resources.enter_context(open_locked_file(lock_path))
        except LockHeldError:
            raise InputError(
                f"another process is running the study in {directory}. If none is, on any machine, "
                f"the lock is stale: delete {lock_path} and run again"
            ) from None
        except LockUnsupportedError as error:
            raise InputError(str(error)) from None
        yield
