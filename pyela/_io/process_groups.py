"""Killing of a process together with the processes that it has started."""

import contextlib
import fcntl
import os
import signal
import sys
from pathlib import Path


def kill_group(group_id: int) -> None:
    """Send SIGKILL to a process group, if it still exists."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group_id, signal.SIGKILL)


def kill_session(session_id: int) -> None:
    """Kill the process groups of a session that /proc lists, such as one that `timeout` creates."""
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(path.name)) == session_id:
                kill_group(os.getpgid(int(path.name)))


def kill_group_on_close(pipe_descriptor: int, group_id: int) -> None:
    """Make Linux kill a process group when the other end of a pipe is closed.

    The kernel sends the signal, so it also works after SIGKILL, and while a call holds the GIL.
    On other systems, this does nothing.
    """
    if sys.platform == "linux":
        fcntl.fcntl(pipe_descriptor, fcntl.F_SETOWN, -group_id)
        fcntl.fcntl(pipe_descriptor, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe_descriptor, fcntl.F_SETFL, os.O_ASYNC)
