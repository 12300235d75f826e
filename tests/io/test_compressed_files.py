"""Reading of compressed files, and the size limit."""

import tracemalloc
from compression import zstd

import pytest

from pyela._io import compressed_files
from pyela._io.compressed_files import read_file_content

from .compressors import COMPRESSORS, compress_zip

CONTENT = b"a,b\n" + b"1,2\n" * 1000


@pytest.mark.parametrize("unmeasured_bytes", [100, 10**6])
@pytest.mark.parametrize("suffix", ["", *COMPRESSORS])
def test_read_file_content_accepts_content_up_to_limit(
    tmp_path, monkeypatch, suffix, unmeasured_bytes
):
    monkeypatch.setattr(compressed_files, "_MAX_UNMEASURED_BYTES", unmeasured_bytes)
    path = tmp_path / f"a.csv{suffix}"
    path.write_bytes(COMPRESSORS.get(suffix, bytes)(CONTENT))
    assert read_file_content(path, len(CONTENT)) == ("a.csv", CONTENT)
    with pytest.raises(ValueError, match=r"a\.csv.*exceeds the limit of 4,003 bytes"):
        read_file_content(path, len(CONTENT) - 1)


def test_read_file_content_rejects_large_content_without_storing_it(tmp_path, monkeypatch):
    monkeypatch.setattr(compressed_files, "_MAX_UNMEASURED_BYTES", 2**20)
    path = tmp_path / "a.csv.zst"
    path.write_bytes(zstd.compress(bytes(2**20)) * 200)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="exceeds the limit"):
            read_file_content(path, 100 * 2**20)
        assert tracemalloc.get_traced_memory()[1] < 5 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_read_file_content_rejects_corrupt_file(tmp_path, suffix):
    path = tmp_path / f"a.csv{suffix}"
    for content in CONTENT, COMPRESSORS[suffix](CONTENT)[:-5]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=rf"a\.csv{suffix}: not a valid {suffix.lower()} file"):
            read_file_content(path, 10**6)


def test_read_file_content_rejects_archive_of_several_files(tmp_path):
    (tmp_path / "a.zip").write_bytes(compress_zip(CONTENT, ["a.csv", "b.csv"]))
    with pytest.raises(ValueError, match=r"expected one file in the archive, got 2: \['a.csv'"):
        read_file_content(tmp_path / "a.zip", 10**6)
