"""Reading of a file that may be compressed, up to a size limit. The suffix selects the format."""

import io
import os
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import IO, NamedTuple
lazy import bz2
lazy import gzip
lazy import lzma
lazy import zipfile
lazy import zlib
lazy from compression import zstd

type BinaryStream = IO[bytes] | io.BufferedIOBase

_CHUNK_BYTES = 2**20
# Decompressed content beyond this size is measured, without being stored, before it is read.
_MAX_UNMEASURED_BYTES = 2**27


class FileContent(NamedTuple):
    """The decompressed ``data`` of a file, and its ``name``: "a.csv" for "a.csv.gz"."""

    name: str
    data: bytes


def _open_zip_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    # macOS adds a directory of metadata to an archive.
    names = [x for x in archive.namelist() if not x.endswith("/") and not x.startswith("__MACOSX/")]
    if len(names) != 1:
        raise ValueError(f"expected one file in the archive, got {len(names)}: {names[:5]}")
    return archive.open(names[0])


_OPENERS: dict[str, Callable[[IO[bytes]], BinaryStream]] = {
    ".gz": lambda file: gzip.GzipFile(fileobj=file),
    ".bz2": lambda file: bz2.BZ2File(file),
    ".xz": lambda file: lzma.LZMAFile(file),  # noqa: SIM115
    ".zst": lambda file: zstd.ZstdFile(file),
    ".zip": _open_zip_member,
}
COMPRESSION_SUFFIXES = tuple(_OPENERS)


def is_compressed(path: str | os.PathLike[str]) -> bool:
    """Return whether ``path`` ends in one of ``COMPRESSION_SUFFIXES``, in any letter case."""
    return PurePath(path).suffix.lower() in _OPENERS


def strip_compression_suffix(path: str | os.PathLike[str]) -> PurePath:
    """Return ``path`` without any suffix of compression: "a.csv" for "a.csv.gz"."""
    return PurePath(path).with_suffix("") if is_compressed(path) else PurePath(path)


def read_file_content(path: str | os.PathLike[str], max_bytes: int) -> FileContent:
    """Read a file or a pipe, and decompress it if ``is_compressed(path)``.

    Raises ``OSError`` if the file cannot be opened. Raises ``ValueError``, with a message that
    starts with ``path``, if the file is corrupt or its content exceeds ``max_bytes``.
    """
    file_path = Path(path)
    with file_path.open("rb") as file:
        try:
            validate_content_size(os.fstat(file.fileno()).st_size, max_bytes)
            if not is_compressed(path):
                return FileContent(file_path.name, _read_plain(file, max_bytes))
            return _read_compressed(file, file_path, max_bytes)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


def validate_content_size(byte_count: int, max_bytes: int) -> None:
    """Raise ``ValueError`` if ``byte_count`` exceeds ``max_bytes``."""
    if byte_count > max_bytes:
        limit = f"{max_bytes / 2**30:g} GiB" if max_bytes >= 2**30 else f"{max_bytes:,} bytes"
        raise ValueError(f"the uncompressed content exceeds the limit of {limit}")


def _read_plain(file: IO[bytes], max_bytes: int) -> bytes:
    if os.fstat(file.fileno()).st_size:
        return file.read()
    # A pipe has no size, so it is read in chunks.
    content = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        content.write(chunk)
        validate_content_size(content.tell(), max_bytes)
    return content.getvalue()


def _read_compressed(file: IO[bytes], path: Path, max_bytes: int) -> FileContent:
    suffix = path.suffix.lower()
    try:
        with _OPENERS[suffix](file) as stream:
            name = stream.name if isinstance(stream, zipfile.ZipExtFile) else path.stem
            data = stream.read(min(max_bytes, _MAX_UNMEASURED_BYTES))
            if stream.read(1):
                # Seeking decompresses in chunks, discards them, and stops at the end of the data.
                validate_content_size(stream.seek(max_bytes + 1), max_bytes)
                stream.seek(0)
                data = stream.read()
            return FileContent(PurePath(name).name, data)
    except (
        OSError,
        EOFError,
        RuntimeError,  # An encrypted archive, or an unsupported compression method.
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
        zstd.ZstdError,
    ) as error:
        raise ValueError(f"not a valid {suffix} file: {error}") from None
