"""Reading of tables from Parquet files."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pyela._io import csv_files
from pyela._io.csv_files import read_table

FRAME = pd.DataFrame({"id": [0, 1], "bits": ["110", "None"], "value": [0.1 + 0.2, 1e-300]})


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.set_axis([7, 3]),
        FRAME.set_index("id"),
        FRAME.set_index("id", drop=False),
        FRAME.set_index(["id", "bits"]),
    ],
)
def test_read_table_keeps_types_and_named_index(tmp_path, frame):
    frame.to_parquet(tmp_path / "table.parquet")
    table = read_table(tmp_path / "table.parquet")
    assert table.to_dict("list") == FRAME.to_dict("list")
    assert table.index.tolist() == [1, 2]
    assert read_table(tmp_path / "table.parquet", text=["ID"])["id"].tolist() == ["0", "1"]


def test_read_table_reads_row_labels_as_unnamed_column(tmp_path):
    FRAME.set_axis(["a", "b"]).to_parquet(tmp_path / "table.parquet")
    assert read_table(tmp_path / "table.parquet")[""].tolist() == ["a", "b"]


def test_read_table_keeps_large_integers_beside_nulls(tmp_path):
    pq.write_table(pa.table({"a": [2**53 + 1, None]}), tmp_path / "table.parquet")
    assert read_table(tmp_path / "table.parquet")["a"].tolist() == [2**53 + 1, None]


@pytest.mark.parametrize("values", [[0] * 20_000, ["x" * 100] * 2000, [["x" * 100] * 1000] * 2])
def test_read_table_rejects_decoded_values_past_size_limit(tmp_path, monkeypatch, values):
    path = tmp_path / "table.parquet"
    pq.write_table(pa.table({"a": values}), path)
    assert path.stat().st_size < 2000
    assert len(read_table(path)) == len(values)
    monkeypatch.setattr(csv_files, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(ValueError, match=r"parquet: .* exceeds the limit of 100,000 bytes"):
        read_table(path)


def test_read_table_rejects_corrupt_parquet_file(tmp_path):
    content = FRAME.to_parquet()
    table = pa.table({"a": [1]}).replace_schema_metadata({"pandas": "{}"})
    pq.write_table(table, buffer := io.BytesIO())
    for corrupt in b"", content[:-9], content[:4] + bytes(100) + content[104:], buffer.getvalue():
        (tmp_path / "table.parquet").write_bytes(corrupt)
        with pytest.raises(ValueError, match=r"table\.parquet: not a valid Parquet file"):
            read_table(tmp_path / "table.parquet")
