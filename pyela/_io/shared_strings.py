"""The size of a workbook's shared strings, each of which is stored once and copied into cells."""

import zipfile
from collections.abc import Callable
from xml.parsers import expat

from pyela._io.compressed_files import validate_content_size

_MIN_CELL_BYTES = len('<c t="s"><v>0</v></c>')


def validate_shared_string_size(archive: zipfile.ZipFile, max_bytes: int) -> None:
    """Raise ``ValueError`` if the cells' copies of the shared strings exceed ``max_bytes``."""
    members = [x for x in archive.infolist() if x.filename.lower().endswith(".xml")]
    tables = [x for x in members if x.filename.lower().endswith("sharedstrings.xml")]
    sizes = [size for member in tables for size in _measure_strings(archive, member)]
    sheets = [member for member in members if member not in tables]
    # This bound spares most workbooks a second pass over their cells.
    if max(sizes, default=0) * sum(x.file_size for x in sheets) > max_bytes * _MIN_CELL_BYTES:
        byte_count = sum(_measure_copies(archive, member, sizes) for member in sheets)
        validate_content_size(byte_count, max_bytes)


def _measure_strings(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> list[int]:
    """Return the number of bytes of each shared string."""
    sizes = [0]  # The first entry counts the text before any string.

    def start_element(name: str, attributes: dict[str, str]) -> None:
        if name == "si":
            sizes.append(0)

    def add_text(text: str) -> None:
        sizes[-1] += len(text.encode())

    _parse_member(archive, member, start_element, add_text)
    return sizes[1:]


def _measure_copies(archive: zipfile.ZipFile, member: zipfile.ZipInfo, sizes: list[int]) -> int:
    """Return the total of ``sizes`` over the cells of a sheet that refer to a shared string."""
    byte_count, is_shared = 0, False

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal is_shared
        if name == "c":
            is_shared = attributes.get("t") == "s"

    def add_text(text: str) -> None:
        nonlocal byte_count
        if is_shared and text.strip().isdecimal() and int(text) < len(sizes):
            byte_count += sizes[int(text)]

    _parse_member(archive, member, start_element, add_text)
    return byte_count


def _parse_member(
    archive: zipfile.ZipFile,
    member: zipfile.ZipInfo,
    start_element: Callable[[str, dict[str, str]], None],
    add_text: Callable[[str], None],
) -> None:
    """Stream the XML of ``member`` to the handlers; names have no namespace prefix."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda name, items: start_element(name.rpartition(":")[2], items)
    parser.CharacterDataHandler = add_text
    with archive.open(member) as stream:
        parser.ParseFile(stream)
