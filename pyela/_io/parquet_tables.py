"""Reading of a user's Parquet file. A row's line is its number, from 1."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyela._io.compressed_files import validate_content_size

_BYTES_PER_VALUE = 8
_MEASURED_BATCH_ROWS = 256


def read_parquet_table(content: bytes, max_bytes: int, text_columns: set[str]) -> pd.DataFrame:
    """Return the table with its stored types; ``text_columns``, in lower case, become text."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        _validate_decoded_size(file, max_bytes)
        table = file.read(use_threads=False)
        has_large_integers = any(map(_has_nulls_and_large_integers, table.columns))
        frame: pd.DataFrame = table.to_pandas(
            use_threads=False, integer_object_nulls=has_large_integers
        )
    # KeyError and TypeError come from invalid metadata of pandas.
    except (pa.ArrowException, OSError, KeyError, TypeError) as error:
        raise ValueError(f"not a valid Parquet file: {error}") from None
    # As in a CSV file, pandas' index is in the first columns, and may have no name.
    if frame.index.names != [None] or frame.index.dtype.kind not in "iu":
        names = ["" if name is None else str(name) for name in frame.index.names]
        copies = [level for level, name in enumerate(names) if name in frame.columns]
        frame = frame.rename_axis(names).reset_index(copies, drop=True) if copies else frame
        if len(copies) < len(names):
            names = [name for name in names if name not in frame.columns]
            frame = frame.reset_index(names=names, allow_duplicates=True)
    frame.columns = pd.Index(map(str, frame.columns))
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    if frame.empty:
        raise ValueError("the table has no rows")
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="line")
    frame.attrs.clear()
    return frame.astype({name: "str" for name in frame.columns if name.lower() in text_columns})


def _validate_decoded_size(file: pq.ParquetFile, max_bytes: int) -> None:
    """Raise if the values exceed ``max_bytes``; an encoding can store a million in a few bytes."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    validate_content_size(sum(chunk.total_uncompressed_size for chunk in chunks), max_bytes)
    byte_count = _BYTES_PER_VALUE * sum(chunk.num_values for chunk in chunks)
    validate_content_size(byte_count, max_bytes)
    # The size of text is not in the metadata, so it is measured in batches that are not kept.
    if names := {x.path_in_schema for x in chunks if x.physical_type.endswith("BYTE_ARRAY")}:
        for batch in file.iter_batches(_MEASURED_BATCH_ROWS, columns=names, use_threads=False):
            for column in batch.columns:
                is_categorical = pa.types.is_dictionary(column.type)
                byte_count += 0 if is_categorical else column.get_total_buffer_size()
            validate_content_size(byte_count, max_bytes)


def _has_nulls_and_large_integers(column: pa.ChunkedArray) -> bool:
    """Return whether pandas would round the column's integers by converting it to floats."""
    if not pa.types.is_integer(column.type) or not column.null_count:
        return False
    integers = column.drop_null().to_numpy()
    return bool(((integers > 2**53) | (integers < -(2**53))).any())
