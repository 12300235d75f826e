"""Write a set of files to a staging directory, then move all of them into the output directory."""

import errno
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pyela._io.atomic_write import try_fsync

# Only SIGKILL, SIGTERM or a power failure leaves a directory with this prefix behind.
STAGING_PREFIX = ".pyela-staging-"


def check_output_directory(output_directory: Path) -> None:
    """Check that `stage_files` can write to a directory, without creating it.

    Parameters
    ----------
    output_directory : Path
        The directory. It and its parents need not exist.

    Raises
    ------
    OSError
        If no file can be created there. Its `filename` is `output_directory`.
    """
    _create_temporary_directory(output_directory).cleanup()


@contextmanager
def stage_files(output_directory: Path, *, remove: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty directory, and move its files into `output_directory` when the block ends.

    If the block or the move raises an exception, `output_directory` is unchanged.

    Parameters
    ----------
    output_directory : Path
        Created with its parents if absent. Files with the name of a staged file are replaced.
    remove : iterable of str, default ()
        Names of files in `output_directory` to delete in the same step, unless they are staged.

    Yields
    ------
    Path
        The staging directory, for regular files only.

    Notes
    -----
    A new directory appears in one atomic rename. In an existing one the files are renamed one by
    one, with SIGINT, SIGTERM and SIGHUP deferred until the last rename.
    """
    with _create_temporary_directory(output_directory) as temporary:
        staging_directory, backup_directory = Path(temporary, "new"), Path(temporary, "old")
        staging_directory.mkdir()
        backup_directory.mkdir()
        try:
            yield staging_directory
            for path in staging_directory.iterdir():
                with path.open("r+b") as file:
                    try_fsync(file.fileno(), output_directory)
        except OSError as error:
            # Report the user's directory, not the temporary one, which is about to be deleted.
            if error.errno and (not error.filename or temporary in str(error.filename)):
                error.filename = str(output_directory)
            raise
        with _defer_signals():
            if output_directory.exists():
                _swap_files(staging_directory, output_directory, backup_directory, remove)
            else:
                target = output_directory.resolve()
                target.parent.mkdir(parents=True, exist_ok=True)
                staging_directory.rename(target)
            shutil.rmtree(temporary, ignore_errors=True)


def _create_temporary_directory(output_directory: Path) -> tempfile.TemporaryDirectory[str]:
    """Create a temporary directory in `output_directory` or its nearest existing ancestor.

    It must be on the same file system, since a rename cannot cross file systems.
    """
    target = output_directory.resolve()
    try:
        ancestor = next(path for path in (target, *target.parents) if os.path.lexists(path))
        return tempfile.TemporaryDirectory(
            prefix=STAGING_PREFIX, dir=ancestor, ignore_cleanup_errors=True
        )
    except OSError as error:
        error.filename = str(output_directory)
        raise


def _swap_files(
    staging_directory: Path, output_directory: Path, backup_directory: Path, remove: Iterable[str]
) -> None:
    """Move the old files out and the staged ones in; undo the renames if one of them fails."""
    staged = sorted(path.name for path in staging_directory.iterdir())
    replaced = sorted(n for n in {*staged, *remove} if os.path.lexists(output_directory / n))
    for name in replaced:
        path = output_directory / name
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
        if path.is_file() and name in staged:
            # A rename would ignore that the file is read-only.
            path.open("ab").close()
            shutil.copymode(path, staging_directory / name)
    renames = [(output_directory / name, backup_directory / name) for name in replaced]
    renames += [(staging_directory / name, output_directory / name) for name in staged]
    with ExitStack() as rollback:
        for source, destination in renames:
            source.rename(destination)
            rollback.callback(destination.rename, source)
        rollback.pop_all()


@contextmanager
def _defer_signals() -> Iterator[None]:
    """Deliver termination signals after the block. Only the main thread can set their handlers."""
    with ExitStack() as redeliver, ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
                if (handler := signal.getsignal(number)) is not None:
                    restore.callback(signal.signal, number, handler)
                    signal.signal(number, lambda n, _: redeliver.callback(signal.raise_signal, n))
        yield
