"""A command line with placeholders, and the arguments that it gives for a solution."""

import difflib
import itertools
import os
import re
import reprlib
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from pyela._core import InputError
from pyela.problems.base import list_default_names
from pyela.spaces import Integers, Space

type CommandLike = str | Sequence[str | os.PathLike[str]]

_SOLUTION_NAME = "solution"
_NAME = r"[^\W\d][\w.-]*(?:[:!][^{}\s]*)?"
# The tokens of a command line that hide the characters inside them from a shell.
_QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
_OPERATOR = r"[|&;<>`]+|\$[\w{(]\w*|(?<!\S)~(?=/|\s|$)"
_SHELLS = frozenset(["sh", "bash", "dash", "ksh", "zsh", "fish"])
_SHELL_EXAMPLE = """sh -c 'program "$1" | wc -c' sh {name}"""
_MAX_CHECKED_PROGRAMS = 1000


class CommandTemplate:
    """The ``arguments`` of a command, whose placeholders name all variables of ``space``."""

    def __init__(self, command: CommandLike, space: Space) -> None:
        self.arguments = _split_command(command)
        self._names = space.names or list_default_names(0, space.n)
        self._values = dict(zip(self._names, _list_variable_values(space), strict=True))
        # Other names need no alternative of their own, which keeps the pattern small.
        names = [re.escape(name) for name in self._names if not re.fullmatch(_NAME, name)]
        name = "|".join([*names, _NAME])
        self._pattern = re.compile(
            rf"\{{\{{(?P<literal>{name})\}}\}}|\{{(?P<name>{name})(?:\?(?P<flag>[^{{}}]*))?\}}"
        )
        self._validate_placeholders()
        self._validate_shell_scripts()

    def build_arguments(self, solution: Any) -> list[str]:
        """Return the command line for a solution in the form that a black box's function gets."""
        if not isinstance(solution, Mapping):
            solution = dict(zip(self._names, np.asarray(solution).tolist(), strict=True))
        return [text for each in self.arguments for text in self._expand_argument(each, solution)]

    def list_programs(self) -> list[str]:
        """Return the possible values of the first argument, up to a limit."""
        names = self._find_names(self.arguments[0])
        rows = itertools.product(*(self._values[name] for name in names))
        solutions = (dict(zip(names, row, strict=True)) for row in rows)
        return [
            program
            for solution in itertools.islice(solutions, _MAX_CHECKED_PROGRAMS)
            for program in self._expand_argument(self.arguments[0], solution)[:1]
        ]

    def _expand_argument(self, argument: str, solution: Mapping[str, Any]) -> list[str]:
        def format_placeholder(match: re.Match[str]) -> str:
            if match["literal"]:
                return f"{{{match['literal']}}}"
            if match["name"] not in self._values:
                return ",".join(map(_format_value, solution.values()))
            value = solution[match["name"]]
            if match["flag"]:
                return match["flag"] if value else ""
            return _format_value(value)

        if argument == f"{{{_SOLUTION_NAME}}}" and _SOLUTION_NAME not in self._values:
            return list(map(_format_value, solution.values()))
        text = self._pattern.sub(format_placeholder, argument)
        if not text and any(each["flag"] is not None for each in self._iter_matches(argument)):
            return []
        return [text]

    def _iter_matches(self, argument: str) -> Iterator[re.Match[str]]:
        return (match for match in self._pattern.finditer(argument) if match["name"])

    def _find_names(self, argument: str) -> list[str]:
        """Return the variables whose values ``argument`` contains."""
        names = dict.fromkeys(match["name"] for match in self._iter_matches(argument))
        return list(names if names.keys() <= self._values.keys() else self._names)

    def _validate_placeholders(self) -> None:
        for match in itertools.chain.from_iterable(map(self._iter_matches, self.arguments)):
            name, flag = match["name"], match["flag"]
            if name not in self._values and (name != _SOLUTION_NAME or flag is not None):
                raise InputError(self._describe_unknown_placeholder(name))
            if flag and not all(value in (0, 1) for value in self._values[name]):
                raise InputError(
                    f"the command has {match[0]}, so {name!r} must be true or false, or 0 or 1"
                )
        used_names = set(itertools.chain.from_iterable(map(self._find_names, self.arguments)))
        for name, values in self._values.items():
            if name not in used_names:
                raise InputError(
                    f"the command omits the variable {name!r}; add {{{name}}}, or "
                    f"{{{_SOLUTION_NAME}}} for all variables"
                )
            if any("\0" in text for text in _format_listed_values(values)):
                raise InputError(f"a value of {name!r} has a null character; no argument can")

    def _describe_unknown_placeholder(self, name: str) -> str:
        name_by_key = {each.lower(): each for each in (*self._names, _SOLUTION_NAME)}
        if close_keys := difflib.get_close_matches(name.lower(), name_by_key, n=1):
            hint = f"did you mean {{{name_by_key[close_keys[0]]}}}?"
        else:
            hint = f"the variables are {reprlib.repr(list(self._names))}."
        return (
            f"the command has the unknown placeholder {{{name}}}; {hint} "
            f"For literal braces, write {{{{{name}}}}}"
        )

    def _validate_shell_scripts(self) -> None:
        """Raise if the script of `sh -c` would get a value that the shell splits or interprets."""
        has_shell = False
        for previous, argument in itertools.pairwise(self.arguments):
            if has_shell and re.fullmatch("-[a-z]*c", previous):
                for name in self._find_names(argument):
                    for text in _format_listed_values(self._values[name]):
                        if text and shlex.quote(text) != text:
                            raise InputError(
                                f"the shell would interpret the value {text!r} of {name!r}; "
                                f"pass it as an argument, as in {_SHELL_EXAMPLE}"
                            )
            has_shell = has_shell or PurePath(previous).name in _SHELLS


def _list_variable_values(space: Space) -> Sequence[Sequence[Any]]:
    if isinstance(space, Integers):
        return space.values
    return [range(space.describe_variables()["values"])] * space.n


def _format_value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _format_listed_values(values: Sequence[Any]) -> list[str]:
    """Return the text of each value; nothing for a range, whose integers need no check."""
    return [] if isinstance(values, range) else list(map(_format_value, values))


def _split_command(command: CommandLike) -> tuple[str, ...]:
    arguments: Sequence[object] = []
    if isinstance(command, str):
        _reject_shell_syntax(command)
        # A backslash before a newline continues the line.
        command = re.sub(_QUOTED, lambda match: match[0].removeprefix("\\\n"), command, flags=re.S)
        try:
            arguments = shlex.split(command)
        except ValueError as error:
            raise InputError(f"the command cannot be split: {str(error).lower()}") from None
    elif isinstance(command, list | tuple):
        arguments = [os.fspath(x) if isinstance(x, os.PathLike) else x for x in command]
    if not arguments or not all(isinstance(x, str) and "\0" not in x for x in arguments):
        raise InputError(
            "command must be a program with its arguments, as one string or a list of strings; "
            f"got {command!r}"
        )
    return tuple(map(str, arguments))


def _reject_shell_syntax(command: str) -> None:
    for match in re.finditer(f"{_QUOTED}|(?P<operator>{_OPERATOR})", command, re.S):
        if match["operator"]:
            raise InputError(
                f"the command has the shell syntax {match[0]!r}, but is not run by a shell. "
                f"Quote it if it is an argument; otherwise use a script, or {_SHELL_EXAMPLE}"
            )
