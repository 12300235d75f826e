"""Writing a log: locks, rollback of failed appends, fsync, and recovery of a truncated file."""

import errno
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from pyela import InputError
from pyela.evaluation.log_file import EvaluationLog

from .example_log import PROBLEM, append_rows, assert_rows_equal, make_rows, read_rows


def test_log_truncated_at_any_byte_resumes(path):
    append_rows(path, make_rows(0, 2))
    content = path.read_bytes()
    row_ends = [index for index, byte in enumerate(content) if byte == ord("\n")][1:]
    for length in range(len(content) + 1):
        path.write_bytes(content[:length])
        with EvaluationLog(path, PROBLEM, "c0de.da7a") as log:
            assert log.row_count == sum(end <= length for end in row_ends)
            assert path.read_bytes() == content[:length]
            log.append_rows(make_rows(log.row_count, 2))
        assert path.read_bytes().rstrip() == content.rstrip()


def test_trailing_zeros_are_overwritten(path):
    append_rows(path, make_rows(0, 2))
    path.write_bytes(path.read_bytes() + bytes(4096))
    append_rows(path, make_rows(2))
    assert b"\0" not in path.read_bytes()
    assert_rows_equal(read_rows(path), make_rows())


def test_unusable_path_fails_on_entry(tmp_path):
    for path, pattern in [
        (tmp_path, "not a file"),
        (tmp_path / "a/b", "cannot write"),
        (3, "path"),
    ]:
        with pytest.raises(InputError, match=pattern):
            read_rows(path)


def test_only_a_new_file_without_rows_is_deleted(path):
    read_rows(path)
    assert not path.exists()
    path.touch()
    read_rows(path)
    assert path.exists()


def test_second_writer_is_refused_while_readers_are_not(path):
    with EvaluationLog(path, PROBLEM, "") as log:
        for count in (1, 2):
            with pytest.raises(InputError, match="another run is writing"):
                read_rows(path)
            log.append_rows(make_rows(0, 1))
            assert len(pd.read_csv(path)) == count
    assert len(read_rows(path)) == 2


def test_lock_ends_with_killed_process_whose_child_lives(path):
    script = """
import os, sys, pyela
from pyela.evaluation.log_file import EvaluationLog
with EvaluationLog(sys.argv[1], pyela.RMNK.generate(rho=0, m=2, n=4, k=1, rng=1), ""):
    if os.fork() == 0:
        print("forked", flush=True)
    sys.stdin.read()
"""
    command = [sys.executable, "-P", "-c", script, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"forked\n"
        with pytest.raises(InputError, match="another run is writing"):
            read_rows(path)
        process.send_signal(signal.SIGKILL)
        process.wait()
        assert append_rows(path, make_rows()) == 6


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "full")])
@pytest.mark.parametrize("first_row", [0, 2])
def test_interrupted_append_is_rolled_back(path, monkeypatch, error, first_row):
    def write_and_raise(descriptor, data, offset, write=os.pwrite):
        if offset == 0:  # The header.
            return write(descriptor, data, offset)
        write(descriptor, data[:-9], offset)
        raise error

    with EvaluationLog(path, PROBLEM, "") as log:
        log.append_rows(make_rows(0, first_row))
        content = path.read_bytes()
        with monkeypatch.context() as patch, pytest.raises(type(error)):
            patch.setattr(os, "pwrite", write_and_raise)
            log.append_rows(make_rows(first_row))
        assert (log.row_count, path.read_bytes()) == (first_row, content)
        log.append_rows(make_rows(first_row))
    assert_rows_equal(read_rows(path), make_rows())


def test_short_write_is_rolled_back_and_names_file(path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with EvaluationLog(path, PROBLEM, "") as log:
        log.append_rows(make_rows(0, 2))
        size = path.stat().st_size
        with pytest.raises(OSError, match=r"log\.csv"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size + 100, limits[1]))
            try:
                log.append_rows(make_rows(2))
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (log.row_count, path.stat().st_size) == (2, size)


def test_fsync_runs_once_per_interval_and_on_exit(path, monkeypatch):
    calls, clock = [], [0.0]
    monkeypatch.setattr(os, "fsync", calls.append)
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    with EvaluationLog(path, PROBLEM, "") as log:
        for _ in range(20):
            log.append_rows(make_rows(0, 1))
            clock[0] += 0.125
    assert len(calls) == 4


@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_text("edited")])
def test_append_raises_after_another_program_changes_file(path, change):
    with EvaluationLog(path, PROBLEM, "") as log:
        log.append_rows(make_rows(0, 2))
        change(path)
        with pytest.raises(InputError, match="another program"):
            log.append_rows(make_rows(2))
