"""`stage_files` changes an output directory completely or not at all."""

import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pyela._io.staging import check_output_directory, stage_files

OLD_FILES = {"a": "old", "b": "old", "obsolete": "old", "unrelated": "old"}
NEW_FILES = {"a": "new", "b": "new", "c": "new", "unrelated": "old"}


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def write_new_files(directory):
    with stage_files(directory, remove=["obsolete", "absent", "a"]) as staging_directory:
        for name in "abc":
            (staging_directory / name).write_text("new")


@pytest.fixture
def directory(tmp_path):
    for name, text in OLD_FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_stage_files_replaces_and_removes_only_named_files(directory):
    (directory / "a").chmod(0o600)
    write_new_files(directory)
    assert read_files(directory) == NEW_FILES
    assert (directory / "a").stat().st_mode & 0o777 == 0o600


def test_stage_files_creates_directory_with_default_mode(tmp_path):
    write_new_files(tmp_path / "parent" / "out")
    assert read_files(tmp_path / "parent" / "out") == dict.fromkeys("abc", "new")
    assert (tmp_path / "parent" / "out").stat().st_mode == (tmp_path / "parent").stat().st_mode
    assert list(tmp_path.iterdir()) == [tmp_path / "parent"]


@pytest.mark.parametrize("name", [".", "new/out"])
def test_stage_files_changes_nothing_after_interrupt(directory, name):
    with pytest.raises(KeyboardInterrupt), stage_files(directory / name) as staging_directory:
        (staging_directory / "a").write_text("new")
        raise KeyboardInterrupt
    assert read_files(directory) == OLD_FILES


@pytest.mark.parametrize("failing_index", range(6))
def test_stage_files_rolls_back_failed_rename(directory, monkeypatch, failing_index):
    rename, indices = Path.rename, iter(range(100))

    def rename_or_fail(source, destination):
        if next(indices) == failing_index:
            raise OSError(errno.EIO, "injected")
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", rename_or_fail)
    with pytest.raises(OSError, match="injected"):
        write_new_files(directory)
    assert read_files(directory) == OLD_FILES


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_stage_files_defers_signal_until_swap_ends(directory, signal_number):
    script = f"""
import pathlib, signal
from pyela._io.staging import stage_files
signal.signal(signal.SIGINT, signal.default_int_handler)
rename = pathlib.Path.rename
pathlib.Path.rename = lambda *paths: (rename(*paths), signal.raise_signal({int(signal_number)}))
with stage_files(pathlib.Path({str(directory)!r}), remove=["obsolete"]) as staging_directory:
    for name in "abc":
        (staging_directory / name).write_text("new")
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert process.returncode == -signal_number
    assert read_files(directory) == NEW_FILES


def test_stage_files_keeps_subdirectory_with_staged_name(directory):
    (directory / "c").mkdir()
    with pytest.raises(IsADirectoryError):
        write_new_files(directory)
    (directory / "c").rmdir()
    assert read_files(directory) == OLD_FILES


def test_check_output_directory_creates_nothing(directory):
    check_output_directory(directory / "new" / "out")
    for path in directory / "a", directory / "a" / "out":
        with pytest.raises(NotADirectoryError) as error:
            check_output_directory(path)
        assert error.value.filename == str(path)
    assert read_files(directory) == OLD_FILES
