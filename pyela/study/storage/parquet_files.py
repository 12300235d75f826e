"""Parquet files that are replaced atomically and carry a checksum and their study's id."""

import contextlib
import re
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pyela._core import InputError
from pyela._io.atomic_write import write_atomically

# An entry of the footer's key-value metadata. The CRC covers every other byte of the file.
_SIGNATURE = re.compile(rb"pyela-study=([0-9a-f]+) crc32=([0-9a-f]{8})")
_REMEDY = "remove it, and run the study again to compute what is then missing"


def write_parquet(path: Path, table: pa.Table, study_id: str) -> None:
    """Replace ``path`` with ``table``, signed with ``study_id`` and a checksum."""
    encoded_columns = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    sink = pa.BufferOutputStream()
    table = table.replace_schema_metadata().unify_dictionaries().combine_chunks()
    with pq.ParquetWriter(
        sink, table.schema, use_dictionary=encoded_columns, write_statistics=False
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"pyela": f"pyela-study={study_id} crc32=00000000"})
    content = bytearray(sink.getvalue())
    signature = _find_signature(content)
    assert signature is not None
    content[slice(*signature.span(2))] = _compute_checksum(content, signature)
    write_atomically(path, lambda file: file.write(content))


def read_parquet(
    path: Path,
    study_id: str | None,
    required_columns: Collection[str],
    columns: list[str] | None = None,
) -> pa.Table:
    """Read ``columns`` of a file, by default all, after checking that it is intact and the study's.

    ``study_id`` is None for a study of format 1, whose files need no signature.
    """
    content = path.read_bytes()
    if (signature := _find_signature(content)) is None:
        if study_id is not None:
            raise make_file_error(path, "is corrupt or was not written by this study")
    elif signature[2] != _compute_checksum(content, signature):
        raise make_file_error(path, "is corrupt: its checksum does not match")
    elif study_id not in (None, signature[1].decode()):
        raise make_file_error(path, "belongs to another study")
    with _report_corruption(path):
        file = pq.ParquetFile(pa.BufferReader(content))
        missing_columns = sorted(set(required_columns) - set(file.schema_arrow.names))
        table = file.read(columns, use_threads=False)
    if missing_columns:
        raise make_file_error(
            path, f"is not part of this table: it has no column {missing_columns[0]!r}"
        )
    return table


def read_row_count(path: Path) -> int:
    """Return the number of rows from the footer alone, without verifying the checksum."""
    with _report_corruption(path):
        return int(pq.read_metadata(path).num_rows)


@contextlib.contextmanager
def _report_corruption(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise make_file_error(path, f"is corrupt ({str(error).partition('\n')[0]})") from None


def make_file_error(path: Path, description: str) -> InputError:
    """Return the error for a stored file that cannot be used, with the remedy."""
    return InputError(f"{path} {description}; {_REMEDY}")


def _find_signature(content: bytes | bytearray) -> re.Match[bytes] | None:
    footer_size = int.from_bytes(content[-8:-4], "little")
    return _SIGNATURE.search(content, max(0, len(content) - 8 - footer_size))


def _compute_checksum(content: bytes | bytearray, signature: re.Match[bytes]) -> bytes:
    view, (start, end) = memoryview(content), signature.span(2)
    return b"%08x" % zlib.crc32(view[end:], zlib.crc32(view[:start]))
