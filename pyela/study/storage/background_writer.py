"""Saves results on a background thread, where a ``KeyboardInterrupt`` cannot abort a save."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from pyela.study.storage.records import SLOW_STEP_SECONDS, InstanceResult

# The buffer is flushed after this many seconds, or as soon as it holds this many bytes. A slow
# step of a black box is flushed at once.
FLUSH_SECONDS = 2.0
FLUSH_BYTES = 16 << 20


class BackgroundWriter:
    """Buffers results and passes them to ``save_results``. After one error, nothing more is saved.

    A flush is a task on the single background thread: it waits until its event is set or
    ``FLUSH_SECONDS`` have passed, which triggers it, and then saves the buffer. At most two are
    pending: ``_triggered_flush``, which may still be saving, and ``_scheduled_flush``, which is
    queued behind it and whose event is ``_flush_event``.
    """

    def __init__(self, save_results: Callable[[list[InstanceResult]], None]) -> None:
        self._save_results = save_results
        self._buffer: deque[InstanceResult] = deque()
        self._buffered_bytes = 0
        self._executor = ThreadPoolExecutor(1)
        self._triggered_flush: Future[None] = self._executor.submit(lambda: None)
        self._schedule_flush()

    def add_results(self, results: list[InstanceResult]) -> None:
        """Buffer ``results``, and raise the error of an earlier flush.

        This blocks only if one flush is still running when the buffer is full again.
        """
        self._buffer += results
        self._buffered_bytes += sum(result.estimate_bytes() for result in results)
        is_full = self._buffered_bytes >= FLUSH_BYTES
        if is_full:
            self._flush_event.set()
        # While the triggered flush runs, the scheduled one has yet to take the buffer.
        if self._flush_event.is_set() and (is_full or self._triggered_flush.done()):
            self._triggered_flush.result()
            self._triggered_flush, self._buffered_bytes = self._scheduled_flush, 0
            self._schedule_flush()
        if any(result.is_partial and result.seconds >= SLOW_STEP_SECONDS for result in results):
            self._flush_event.set()
        if self._triggered_flush.done():
            self._triggered_flush.result()

    def close(self) -> None:
        """Save the remaining results and stop the thread."""
        with self._executor:
            self._flush_event.set()
            # One more flush, since the scheduled one may already have drained the buffer.
            arguments = self._flush_event, self._scheduled_flush
            self._executor.submit(self._flush_after_timeout, *arguments).result()

    def _schedule_flush(self) -> None:
        self._flush_event = threading.Event()
        self._scheduled_flush = self._executor.submit(
            self._flush_after_timeout, self._flush_event, self._triggered_flush
        )

    def _flush_after_timeout(self, event: threading.Event, previous_flush: Future[None]) -> None:
        previous_flush.result()  # Propagates its error.
        event.wait(FLUSH_SECONDS)
        event.set()  # Makes `add_results` schedule the next flush.
        if results := [self._buffer.popleft() for _ in range(len(self._buffer))]:
            self._save_results(results)
