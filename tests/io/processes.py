"""Helpers for tests that start processes."""

import contextlib
import resource
import signal
from pathlib import Path

import psutil

from ..polling import wait_until


def has_exited(process_id):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    return True


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    # Clang's OpenMP needs 1 KiB for its own file.
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


def wait_for_exits(path):
    """Wait until each process whose id is in the file ``path`` has exited."""
    process_ids = list(map(int, Path(path).read_text().split()))
    assert process_ids
    wait_until(lambda: all(map(has_exited, process_ids)))
