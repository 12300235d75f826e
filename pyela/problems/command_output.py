"""Reading of named numbers from the text that a program has printed."""

import json
import re
import reprlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_NUMBER = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf(?:inity)?))"
_COLOUR_PATTERN = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_OBJECT_START_PATTERN = re.compile(r'(?:^|(?<=\}))[ \t]*(?=\{\s*")', re.M)
_NESTED_OBJECT_END_PATTERN = re.compile(r"\s*[,\]}]")
# What may precede a name on its line. After any other word, it is part of a longer label.
_PREFIX_PATTERN = re.compile(rf"(?:[\n,;|\]:\t]|=\S+ |: *{_NUMBER} ) *\Z")
# The characters around a name that are inspected.
_MAX_CONTEXT_LENGTH = 200
# Numbers stay text, so that all formats share one conversion.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


class UnreadableOutputError(ValueError):
    """A name has no value in the output, or its value is not a number."""


class _Entry(NamedTuple):
    """A ``name`` that has the text ``value`` at the index ``position`` of the output."""

    position: int
    name: str
    value: str


def decode_output(content: bytes | bytearray) -> str:
    """Return ``content`` as text with newlines as line endings, and without colour codes."""
    text = content.decode("utf-8-sig", errors="replace")
    return _COLOUR_PATTERN.sub("", text).replace("\r", "\n")


def read_outputs(text: str, names: Sequence[str], accepts_sequence: bool) -> dict[str, float]:
    """Return the last value of each of the ``names`` in ``text``.

    Values are those of JSON objects and of ``name=value`` or ``name: value`` pairs. If no name
    occurs and ``accepts_sequence``, they are the numbers on the last line, in the order of names.
    """
    json_entries, other_text = _extract_json_entries(text, names)
    entries = sorted([*json_entries, *_iter_pair_entries(other_text, names)], reverse=True)
    value_by_name = {name: _find_last_value(entries, name, names) for name in names}
    values = [value for value in value_by_name.values() if value is not None]
    last_line = text.rstrip().rpartition("\n")[2].strip()
    if not values and _is_number_list(fields := re.split(r"\s*[,;]\s*|\s+", last_line)):
        if not accepts_sequence:
            raise UnreadableOutputError(
                "numbers without names have no order if some are minimised and others "
                f"maximised; print {names[0]}=NUMBER and so on"
            )
        if len(fields) == len(names):
            values = fields
    if len(values) < len(names):
        name = next(name for name, value in value_by_name.items() if value is None)
        actual = f"its last line is {_shorten_text(last_line)}" if last_line else "it is empty"
        raise UnreadableOutputError(f"expected {name}=NUMBER in standard output, but {actual}")
    return {name: _parse_number(name, text) for name, text in zip(names, values, strict=True)}


def _is_number_list(fields: list[str]) -> bool:
    return all(re.fullmatch(_NUMBER, field) for field in fields)


def _shorten_text(text: str) -> str:
    return reprlib.Repr(maxstring=80).repr(text)


def _parse_number(name: str, text: str) -> float:
    if not re.fullmatch(_NUMBER, text):
        raise UnreadableOutputError(
            f"{name} is {_shorten_text(text)}; print a number without a unit or a comma"
        )
    # An integer stays one, so that `BlackBox` notices if a float cannot hold it.
    return int(text) if re.fullmatch(r"[-+]?[0-9]{1,100}", text) else float(text)


def _find_last_value(entries: list[_Entry], name: str, names: Sequence[str]) -> str | None:
    """Return the value of ``name``, or else of a spelling that differs only in letter case."""
    matches = [entry for entry in entries if entry.name == name] or [
        entry for entry in entries if entry.name.lower() == name.lower() and entry.name not in names
    ]
    return matches[0].value if matches else None


def _extract_json_entries(text: str, names: Sequence[str]) -> tuple[list[_Entry], str]:
    """Return the entries of the objects that start a line, and ``text`` with those blanked."""
    entries, parts, end = [], [], 0
    keys = {name.lower() for name in names}
    while match := _OBJECT_START_PATTERN.search(text, end):
        start = match.end()
        parts.append(text[end:start])
        try:
            table, end = _decode_object(text, start)
            if not _NESTED_OBJECT_END_PATTERN.match(text, end):
                items = _flatten_json(table, "")
                entries += [
                    _Entry(start, key, value) for key, value in items if key.lower() in keys
                ]
        except RecursionError:
            raise UnreadableOutputError("a JSON object is nested too deeply") from None
        except json.JSONDecodeError as error:
            # An earlier value must not be read in place of one in an invalid object.
            end = _find_line_end(text, start + error.pos)
            source = text[start:end]
            entries += [
                _Entry(start, name, source)
                for name in names
                if f'"{name.rpartition(".")[2].lower()}"' in source.lower()
            ]
        parts.append(" " * (end - start))
    return entries, "".join([*parts, text[end:]])


def _decode_object(text: str, start: int) -> tuple[object, int]:
    """Return the JSON value at ``start`` and its end. An error's ``pos`` is relative to ``start``.

    The text is sliced, since an error would scan all of it for its line number. The slice doubles
    until it holds the value, and ends with a line, so that it splits no token.
    """
    end = start
    while True:
        end = _find_line_end(text, 2 * end - start + 1)
        try:
            value, length = _DECODER.raw_decode(text[start:end])
        except json.JSONDecodeError as error:
            if start + error.pos < end or end == len(text):
                raise
        else:
            return value, start + length


def _find_line_end(text: str, index: int) -> int:
    """Return the index after the first newline from ``index`` on, or else the length of text."""
    return text.find("\n", index) + 1 or len(text)


def _flatten_json(value: object, path: str) -> Iterator[tuple[str, str]]:
    """Yield the text of each nested value, after its path, such as "results.0.mean"."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            name = f"{path}{key}"
            yield name, item if isinstance(item, str) else reprlib.repr(item)
            yield from _flatten_json(item, f"{name}.")


def _iter_pair_entries(text: str, names: Sequence[str]) -> Iterator[_Entry]:
    """Yield the last pair of each spelling of ``names``. A value keeps any unit after it."""
    alternatives = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    name_pattern = re.compile(rf"(?<!\w)({alternatives})[ \t]*[=:][ \t]*", re.I)
    # A number ends with its line, before another pair, or at a separator that no number follows.
    value_pattern = re.compile(
        rf"({_NUMBER})(?:[ \t]*(?:$|[,;|](?![ \t]*[-+.0-9]))"
        rf"|[ \t]+(?:[^\W\d][\w./-]*|{alternatives})[ \t]*[=:])|(.{{0,{_MAX_CONTEXT_LENGTH}}})",
        re.I | re.M,
    )
    text, found_names = f"\n{text}", set()
    for match in reversed(list(name_pattern.finditer(text))):
        name, start = match[1], match.start()
        if name not in found_names and _PREFIX_PATTERN.search(
            text, max(0, start - _MAX_CONTEXT_LENGTH), start
        ):
            found_names.add(name)
            value = value_pattern.match(text, match.end())
            assert value is not None
            yield _Entry(start - 1, name, value[1] or value[2])
