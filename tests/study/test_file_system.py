"""Output directories that are foreign or locked, and file systems without locks or fsync."""

import errno
import fcntl
import os

import filelock
import pytest

from pyela import InputError


@pytest.mark.parametrize("name", ["thesis.txt", "study.json"])
def test_foreign_directory_is_rejected_and_unchanged(
    tmp_path, make_spec, run_study, read_files, name
):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / name).write_text('{"other": 1}')
    before = read_files(tmp_path)
    with pytest.raises(InputError, match=r"not a study|not pyela's"):
        run_study(make_spec())
    assert read_files(tmp_path) == before


def make_failing_function(error_number):
    def raise_error(*arguments):
        raise OSError(error_number, os.strerror(error_number))

    return raise_error


def test_held_lock_names_file_and_remedy(tmp_path, make_spec, run_study):
    path = tmp_path / "study/.lock"
    with filelock.FileLock(path), pytest.raises(InputError, match=f"stale: delete {path}"):
        run_study(make_spec())


def test_unsupported_flock_names_file_and_remedy(tmp_path, make_spec, run_study, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", make_failing_function(errno.ENOLCK))
    with pytest.raises(InputError, match=f"cannot lock {tmp_path}/study/.lock .*mount"):
        run_study(make_spec())


def test_unsupported_fsync_warns_once_and_saves(tmp_path, make_spec, run_study, monkeypatch):
    monkeypatch.setattr(os, "fsync", make_failing_function(errno.EINVAL))
    with pytest.warns(
        RuntimeWarning, match=f"{tmp_path}/study/study.json .*another file"
    ) as caught:
        assert run_study(make_spec()).finished
    assert len(caught) == 1


def test_failed_fsync_names_file(make_spec, run_study, monkeypatch):
    monkeypatch.setattr(os, "fsync", make_failing_function(errno.EIO))
    with pytest.raises(OSError, match=r"study\.json"):
        run_study(make_spec())
