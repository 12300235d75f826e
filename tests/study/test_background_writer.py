"""The background writer's flushes: their timing and their errors."""

import contextlib
import queue
import threading

import pytest

from pyela.study.storage import background_writer
from pyela.study.storage.background_writer import BackgroundWriter
from pyela.study.storage.records import InstanceResult


def test_results_added_during_flush_are_saved_without_further_calls(monkeypatch):
    monkeypatch.setattr(background_writer, "FLUSH_SECONDS", 0.01)
    started_batches, release_event = queue.Queue(), threading.Event()

    def save_results(results):
        started_batches.put([result.instance_id for result in results])
        release_event.wait(10)

    writer = BackgroundWriter(save_results)
    writer.add_results([InstanceResult("a")])
    assert started_batches.get(timeout=10) == ["a"]
    writer.add_results([InstanceResult("b")])
    release_event.set()
    assert started_batches.get(timeout=10) == ["b"]
    writer.close()


def test_slow_steps_are_saved_without_delay_even_during_flush(monkeypatch):
    monkeypatch.setattr(background_writer, "FLUSH_SECONDS", 600)
    started_batches, release_event = queue.Queue(), threading.Event()

    def save_results(results):
        started_batches.put([result.instance_id for result in results])
        release_event.wait(10)

    with contextlib.closing(BackgroundWriter(save_results)) as writer:
        for instance_id in "abcd":
            writer.add_results([InstanceResult(instance_id, pending_steps=(), seconds=1)])
            if instance_id == "b":
                release_event.set()
            assert started_batches.get(timeout=10) == [instance_id]


def test_failed_flush_is_raised_and_stops_later_flushes(monkeypatch):
    monkeypatch.setattr(background_writer, "FLUSH_BYTES", 1)
    calls = []

    def save_results(results):
        calls.append(results)
        raise OSError("full")

    writer = BackgroundWriter(save_results)
    with pytest.raises(OSError, match="full"):
        [writer.add_results([InstanceResult(instance_id)]) for instance_id in "ab"]
    with pytest.raises(OSError, match="full"):
        writer.close()
    assert len(calls) == 1
