"""The function of a ``Command``: it runs the program for a solution, and reads its outputs."""

import contextlib
import errno
import hashlib
import os
import shlex
import shutil
import signal
import time
from pathlib import Path
from typing import Any

from pyela._core import InputError
from pyela._io.control_characters import replace_control_characters
from pyela.problems.command_output import UnreadableOutputError, decode_output, read_outputs
from pyela.problems.command_process import Execution, StartError, execute_program
from pyela.problems.command_template import CommandTemplate
from pyela.problems.function_adapters import FatalCallError
from pyela.problems.output_schema import OutputSchema

TIME_NAMES = ("wall_seconds", "cpu_seconds")
_MEASURED_NAMES = (*TIME_NAMES, "output_bytes")
_MAX_STDOUT_BYTES = 2**20
_MAX_STDERR_LENGTH = 250
_SCRIPT_SUFFIXES = frozenset(
    [".jar", ".jl", ".js", ".lua", ".pl", ".py", ".r", ".rb", ".sh", ".bash"]
)
_TERMINATION_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TERMINATION_DELAY_SECONDS = 0.25


class CommandError(Exception):
    """A program failed for one solution: by its exit status, a signal or unreadable output."""


class CommandFunction:
    """Maps a solution to the outputs of ``schema``, by running the program of ``template``."""

    def __init__(self, template: CommandTemplate, schema: OutputSchema) -> None:
        self._template, self._schema = template, schema
        self._printed_names = [name for name in schema.names if name not in _MEASURED_NAMES]
        directions = zip(schema.names, schema.maximise, strict=False)
        # As for a Python function, the two lists of names give no order to a sequence.
        self._accepts_sequence = schema.accepts_sequence or (
            len({is_maximised for name, is_maximised in directions if name in self._printed_names})
            < 2
        )
        for program in template.list_programs():
            _validate_program(program)

    def __call__(self, solution: Any) -> dict[str, float] | list[float]:
        arguments = self._template.build_arguments(solution)
        try:
            execution = execute_program(arguments, _MAX_STDOUT_BYTES if self._printed_names else 0)
        except StartError as error:
            raise FatalCallError(_describe_start_error(arguments[0], error)) from None
        try:
            _check_exit_status(execution.exit_status)
            outputs = self._read_printed_outputs(execution)
        except CommandError as error:
            failure = CommandError(f"{error}{_describe_stderr(execution)}")
            failure.add_note(f"The command was: {shlex.join(arguments)}")
            raise failure from None
        measurements = execution.wall_seconds, execution.cpu_seconds, execution.stdout.byte_count
        outputs |= zip(_MEASURED_NAMES, measurements, strict=True)
        if self._schema.accepts_mapping:
            return outputs
        return [outputs[name] for name in self._schema.names]

    def compute_digest(self) -> str:
        """Return a hash of the command line, the program's file, and the first script it gets."""
        arguments = self._template.arguments
        scripts = [x for x in arguments[1:] if Path(x).suffix.lower() in _SCRIPT_SUFFIXES]
        programs = filter(None, map(shutil.which, self._template.list_programs()))
        digest = hashlib.sha256(ascii(arguments).encode())
        for path in map(Path, dict.fromkeys([*programs, *scripts[:1]])):
            with contextlib.suppress(OSError):
                if path.is_file():
                    with path.open("rb") as file:
                        digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def _read_printed_outputs(self, execution: Execution) -> dict[str, float]:
        if not self._printed_names:
            return {}
        text, suffix = decode_output(execution.stdout.data), ""
        if execution.stdout.is_truncated:  # The first line is incomplete.
            text, suffix = text.partition("\n")[2], " (only the last 1 MiB is read)"
        try:
            return read_outputs(text, self._printed_names, self._accepts_sequence)
        except UnreadableOutputError as error:
            raise CommandError(f"exit status 0; {error}{suffix}") from None


def _validate_program(program: str) -> None:
    if shutil.which(program):
        return
    if Path(program).is_file():
        if os.sep in program:
            raise InputError(f"the program {program!r} is not executable; run chmod +x on it")
        hint = f"; for the file in this directory, write ./{program}"
    elif "=" in program:
        hint = "; to set an environment variable, start the command with env"
    else:
        hint = ""
    raise InputError(f"the program {program!r} was not found{hint}")


def _describe_start_error(program: str, error: StartError) -> str:
    message = f"the program {program!r} cannot be started: {error.strerror}"
    if error.errno in (errno.ENOEXEC, errno.ENOENT) and shutil.which(program):
        message += (
            "; the first line of a script must name an existing interpreter, as #!/bin/sh does, "
            "and must not end in CRLF"
        )
    return message


def _check_exit_status(status: int) -> None:
    if -status in _TERMINATION_SIGNALS or status - 128 in _TERMINATION_SIGNALS:
        # A job scheduler signals all processes of a job in turn. If this one is among them, it
        # must end before the call is recorded as a failure, which would never be tried again.
        time.sleep(_TERMINATION_DELAY_SECONDS)
    if status < 0:
        raise CommandError(f"killed by signal {-status} ({signal.strsignal(-status)})")
    if status > 0:
        raise CommandError(f"exit status {status}")


def _describe_stderr(execution: Execution) -> str:
    text = " ".join(replace_control_characters(decode_output(execution.stderr.data)).split())
    if len(text) > _MAX_STDERR_LENGTH:
        text = f"...{text[-_MAX_STDERR_LENGTH:]}"
    return f"; standard error: {text}" if text else ""
