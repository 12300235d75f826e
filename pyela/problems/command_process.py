"""One execution of a program: its process, its output streams and its measurements."""

import contextlib
import math
import os
import selectors
import subprocess
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from pyela._io.process_groups import kill_group, kill_group_on_close, kill_session

_MAX_STDERR_BYTES = 2**12
_READ_BYTES = 2**16
_POLL_SECONDS = 0.05
# How long a child, such as `tee`, may write to the program's streams after the program has exited.
_FLUSH_SECONDS = 0.25


class StartError(OSError):
    """The operating system could not start the program."""


@dataclass
class StreamTail:
    """The last ``max_bytes`` of a stream as ``data``, and the stream's total ``byte_count``."""

    max_bytes: int
    data: bytearray = field(default_factory=bytearray)
    byte_count: int = 0

    @property
    def is_truncated(self) -> bool:
        return self.byte_count > len(self.data)

    def append_chunk(self, chunk: bytes) -> None:
        self.byte_count += len(chunk)
        self.data += chunk
        del self.data[: max(0, len(self.data) - self.max_bytes)]


class Execution(NamedTuple):
    """A finished program. A negative ``exit_status`` is the signal that killed it."""

    exit_status: int
    stdout: StreamTail
    stderr: StreamTail
    wall_seconds: float
    cpu_seconds: float


def execute_program(arguments: Sequence[str], max_stdout_bytes: int) -> Execution:
    """Run a program without a shell or standard input, and wait until it exits.

    It leads its own session, so the terminal's Ctrl-C reaches only the caller. Its process group
    is killed when this function ends, and on Linux also when this process dies.
    """
    stdout, stderr = StreamTail(max_stdout_bytes), StreamTail(_MAX_STDERR_BYTES)
    with contextlib.ExitStack() as resources:
        lifetime_pipe = os.pipe()
        for descriptor in lifetime_pipe:
            resources.callback(os.close, descriptor)
        start_time = time.perf_counter()
        process = resources.enter_context(_start_process(arguments))
        threads = resources.enter_context(ThreadPoolExecutor(1))
        try:
            # If this process dies, the end that is closed first triggers the other one.
            for descriptor in lifetime_pipe:
                kill_group_on_close(descriptor, process.pid)
            exit_time = threads.submit(_wait_for_exit, process.pid)
            assert process.stdout is not None and process.stderr is not None
            _read_streams({process.stdout: stdout, process.stderr: stderr}, exit_time)
            wall_seconds = round(exit_time.result() - start_time, 6)
        except BaseException:
            kill_session(process.pid)
            raise
        finally:
            kill_group(process.pid)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    cpu_seconds = round(usage.ru_utime + usage.ru_stime, 6)
    return Execution(process.returncode, stdout, stderr, wall_seconds, cpu_seconds)


def _start_process(arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise StartError(error.errno, error.strerror) from None


def _wait_for_exit(process_id: int) -> float:
    """Return the time of the exit. The process is not reaped, so its id cannot be reused yet."""
    os.waitid(os.P_PID, process_id, os.WEXITED | os.WNOWAIT)
    return time.perf_counter()


def _read_streams(tails: Mapping[IO[bytes], StreamTail], exit_time: Future[float]) -> None:
    """Read until the streams end; a background process can keep them open after the exit."""
    deadline = math.inf
    with selectors.DefaultSelector() as selector:
        for stream, tail in tails.items():
            selector.register(stream, selectors.EVENT_READ, tail)
        while selector.get_map() and time.perf_counter() < deadline:
            if exit_time.done():
                deadline = min(deadline, time.perf_counter() + _FLUSH_SECONDS)
            for key, _ in selector.select(_POLL_SECONDS):
                if chunk := os.read(key.fd, _READ_BYTES):
                    key.data.append_chunk(chunk)
                else:
                    selector.unregister(key.fileobj)
