"""The CSV file to which evaluations are appended as they finish, and from which a run resumes."""

import codecs
import contextlib
import io
import math
import os
import stat
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyela._core import InputError
from pyela._io.atomic_write import try_fsync
from pyela._io.csv_files import FilePath, is_plain_text_path
from pyela._io.file_locks import LockHeldError, LockUnsupportedError, open_locked_file
from pyela._io.log_lines import TOLD_SIGNATURE
from pyela.evaluation.log_format import (
    ParsedLog,
)
from pyela.evaluation.log_reading import read_rows
from pyela.evaluation.log_writing import RowFormatter, edit_rows
from pyela.evaluation.pending_rows import flag_pending
from pyela.evaluation.records import Evaluations
from pyela.problems.base import Problem

_FSYNC_INTERVAL_SECONDS = 1.0
_LOCK_POLL_SECONDS = 0.02


class _FileEnd(NamedTuple):
    """The end of the complete rows. One assignment commits an append."""

    byte_count: int
    row_count: int
    separator: bytes


class EvaluationLog:
    """A context manager that locks, reads and extends the log at ``path``.

    Only ``append_rows`` and ``save_rows`` change an existing file. A new file that gets no row is
    deleted on exit.

    Parameters
    ----------
    path : str or path
        The log, which is created if it is absent.
    problem : Problem
        The problem whose evaluations it holds.
    function_signature : str
        Stored in each new row. It consists of letters, digits, points and hyphens.
    lock_timeout : float, default 0
        The seconds to wait for one holder of the lock.

    Attributes
    ----------
    all_rows : Evaluations
        The rows that the file had on entry. ``violations`` is NaN for a pending one, infinite for
        a failed one, else 0.
    evaluations : Evaluations
        Those of ``all_rows`` that are not pending.
    function_signatures : list of str
        The ``function_signature`` of each of these rows.
    """

    all_rows: Evaluations
    evaluations: Evaluations
    function_signatures: list[str]
    _file: io.FileIO
    _parsed: ParsedLog
    _formatter: RowFormatter
    _end: _FileEnd
    _file_size: int | None

    def __init__(
        self, path: FilePath, problem: Problem, function_signature: str, lock_timeout: float = 0
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"log must be the path of a CSV file, got {path!r}")
        self.path = Path(path)
        self._problem, self.function_signature = problem, function_signature
        self._lock_timeout, self._sync_time = lock_timeout, -math.inf

    @property
    def row_count(self) -> int:
        """The number of complete rows in the file, without pending ones."""
        return self._end.row_count

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as resources:
            self._files = resources.enter_context(contextlib.ExitStack())
            self._open_file(resources)
            self._read_file()
            resources.callback(self._sync_on_exit)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def append_rows(self, evaluations: Evaluations) -> None:
        """Write all of ``evaluations`` to the operating system, or raise and write none."""
        if len(evaluations) == 0:
            return
        try:
            self._append_to_file(evaluations)
        except UnicodeEncodeError:
            # Windows-1252 lacks a character of the new rows, so the file is converted to UTF-8.
            end = self._end
            self._file.seek(0)
            text = self._file.readall()[: end.byte_count].decode(self._formatter.layout.encoding)
            chunks = [text.encode(), end.separator, *self._formatter.iter_chunks(evaluations)]
            self._replace_content(chunks, end.row_count + len(evaluations))

    def save_rows(self, rows: Evaluations, is_deleted: NDArray[np.bool_]) -> None:
        """Replace the file atomically with ``rows``, except those at which ``is_deleted`` is true.

        ``rows`` starts with a new version of each of ``all_rows``. It must be the only write.
        """
        is_new = np.arange(len(rows)) >= len(self.all_rows)
        content = edit_rows(self._parsed, self._formatter, self.all_rows, rows, is_deleted)
        new_rows = rows.select_rows(is_new & ~is_deleted)
        if len(new_rows) > 0 or content != self._parsed.content + self._parsed.separator:
            row_count = int(np.count_nonzero(~flag_pending(rows) & ~is_deleted))
            self._replace_content(
                chain([content], self._formatter.iter_chunks(new_rows)), row_count
            )

    def _append_to_file(self, evaluations: Evaluations) -> None:
        descriptor, end = self._file.fileno(), self._end
        self._check_unmodified(descriptor)
        # The size is unknown from here until the append is committed or rolled back.
        file_size, self._file_size = self._file_size, None
        try:
            if file_size != end.byte_count:
                os.ftruncate(descriptor, end.byte_count)
            offset = end.byte_count
            for chunk in chain([end.separator], self._formatter.iter_chunks(evaluations)):
                offset = _write_bytes(descriptor, self._encode_chunk(chunk), offset)
            if time.monotonic() >= self._sync_time + _FSYNC_INTERVAL_SECONDS:
                self._sync_file()
            self._end = _FileEnd(offset, end.row_count + len(evaluations), b"")
            self._file_size = offset
        except BaseException as error:
            self._end = end
            os.ftruncate(descriptor, end.byte_count)
            if isinstance(error, OSError):
                error.filename = str(self.path)
            raise

    def _encode_chunk(self, chunk: bytes) -> bytes:
        encoding = self._formatter.layout.encoding
        return chunk if encoding == "utf-8" else chunk.decode().encode(encoding)

    def _replace_content(self, chunks: Iterable[bytes], row_count: int) -> None:
        """Replace the file with the UTF-8 ``chunks``, in its own encoding if that can hold them."""
        content, layout = b"".join(chunks), self._formatter.layout
        try:
            content = self._encode_chunk(content)
        except UnicodeEncodeError:
            layout = replace(layout, encoding="utf-8", byte_order_mark=codecs.BOM_UTF8)
        content = layout.byte_order_mark + content
        try:
            self._replace_file(content)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self._formatter.layout = layout
        self._end, self._file_size = _FileEnd(len(content), row_count, b""), len(content)

    def _replace_file(self, content: bytes) -> None:
        """Write a temporary file, and rename it. It is locked first, so the lock has no gap."""
        path, status = self._absolute_path, os.fstat(self._file.fileno())
        temporary_path = path.with_name(f".{path.name}.unfinished")
        try:
            temporary_path.unlink(missing_ok=True)
            file = self._files.enter_context(open_locked_file(temporary_path))
            # Some file systems have no owners or modes, and only root can change the owner.
            for owner in (-1, status.st_uid):
                with contextlib.suppress(OSError):
                    os.fchown(file.fileno(), owner, status.st_gid)
            with contextlib.suppress(OSError):
                os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
            _write_bytes(file.fileno(), content, 0)
            try_fsync(file.fileno(), path)
            self._check_unmodified(self._file.fileno())
            temporary_path.replace(path)
        except BaseException:
            with contextlib.suppress(OSError):
                temporary_path.unlink()
            raise
        self._file = file
        directory = os.open(path.parent, os.O_RDONLY)
        self._files.callback(os.close, directory)
        try_fsync(directory, path)

    def _open_file(self, resources: contextlib.ExitStack) -> None:
        path = self.path
        is_new = not os.path.lexists(path)
        _validate_file_type(path)
        try:
            self._wait_for_lock()
        except LockHeldError:
            raise InputError(
                f"another run is writing the log {path}; wait until it ends, or use another path"
            ) from None
        except LockUnsupportedError as error:
            raise InputError(str(error)) from None
        except OSError as error:
            raise InputError(f"cannot write the log {path}: {error.strerror}") from None
        self._absolute_path = path.resolve()
        if is_new:
            resources.callback(self._delete_if_empty)

    def _wait_for_lock(self) -> None:
        """Set ``_file``. The timeout starts anew whenever a holder has replaced the file."""
        deadline, inode = -math.inf, None
        while True:
            with contextlib.suppress(LockHeldError), contextlib.ExitStack() as attempt:
                self._file = attempt.enter_context(open_locked_file(self.path))
                if os.fstat(self._file.fileno()).st_ino == _get_inode(self.path):
                    self._files.push(attempt.pop_all())
                    return
            if inode != (inode := _get_inode(self.path)):
                deadline = time.monotonic() + self._lock_timeout
            if time.monotonic() >= deadline:
                raise LockHeldError
            time.sleep(_LOCK_POLL_SECONDS)

    def _read_file(self) -> None:
        self._file_size = os.fstat(self._file.fileno()).st_size
        is_told = self.function_signature == TOLD_SIGNATURE
        log, signatures, self.all_rows = read_rows(self._problem, self._file, self.path, is_told)
        has_result = ~flag_pending(self.all_rows)
        self.evaluations = self.all_rows.select_rows(has_result)
        self.function_signatures = list(compress(signatures, has_result.tolist()))
        self._parsed = log
        self._formatter = RowFormatter(self._problem, self.function_signature, log.layout)
        self._end = _FileEnd(log.byte_count, len(self.evaluations), log.separator)

    def _check_unmodified(self, descriptor: int) -> None:
        """Raise if a program that ignores the lock has saved over the file or deleted it."""
        status = os.fstat(descriptor)
        if status.st_nlink == 0 or self._file_size not in (None, status.st_size):
            raise InputError(
                f"another program has changed, replaced or deleted the log {self.path} during the "
                "run; edit only a copy of a log that is in use"
            )

    def _sync_file(self) -> None:
        try_fsync(self._file.fileno(), self.path)
        self._sync_time = time.monotonic()

    def _sync_on_exit(self) -> None:
        # In a forked child, the file is already closed.
        if self.row_count > len(self.evaluations) and not self._file.closed:
            self._sync_file()

    def _delete_if_empty(self) -> None:
        if not self._file.closed:
            status = os.fstat(self._file.fileno())
            if status.st_size == 0 and status.st_nlink > 0:
                self._absolute_path.unlink(missing_ok=True)


def read_log_rows(path: Path, problem: Problem) -> Evaluations | None:
    """Return what ``EvaluationLog.all_rows`` would be, without the lock; None without a file."""
    if not path.exists():
        return None
    _validate_file_type(path)
    with io.FileIO(path) as file:
        return read_rows(problem, file, path, is_told=True)[2]


def _validate_file_type(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"log must be the path of a CSV file, but {path} is not a file")
    if not is_plain_text_path(path):
        raise InputError(
            f"a log is plain CSV, but the suffix of {path} names another format; use a name that "
            "ends in .csv. Results in another format can be told, or passed as `initial`"
        )


def _get_inode(path: Path) -> int:
    """Return the inode number of ``path``, or -1 if it was deleted."""
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return -1


def _write_bytes(descriptor: int, data: bytes, offset: int) -> int:
    """Write all of ``data`` at ``offset``, and return the offset of its end."""
    while data:
        written_count = os.pwrite(descriptor, data, offset)
        data, offset = data[written_count:], offset + written_count
    return offset
