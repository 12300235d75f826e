"""A function that compresses bytes, for each suffix that the readers accept."""

import bz2
import gzip
import io
import lzma
import zipfile
from compression import zstd


def compress_zip(content, names=("data/", "data/a.csv", "__MACOSX/data/._a.csv")):
    """Return an archive of ``names``, of which only ``data/a.csv`` has the ``content``."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content if name == "data/a.csv" else b"")
    return buffer.getvalue()


COMPRESSORS = {
    ".gz": gzip.compress,
    ".GZ": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lambda content: lzma.compress(content, preset=0),
    ".zst": zstd.compress,
    ".zip": compress_zip,
}
