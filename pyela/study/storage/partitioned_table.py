"""A table on disk: a directory of Parquet files ("parts"), each of which is replaced atomically."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pyela.study.storage.parquet_files import (
    make_file_error,
    read_parquet,
    read_row_count,
    write_parquet,
)

# A part accepts rows until it has this size in memory or this many instances, which bounds the cost
# of a save. The size limit grows with every hundred parts, which bounds their number.
MAX_PART_BYTES = 1 << 20
MAX_PART_INSTANCES = 4000
# By table, the columns that every part has.
REQUIRED_COLUMNS: frozendict[str, tuple[str, ...]] = frozendict(
    instances=("instance", "problem", "n", "m", "replicate", "seed"),
    features=("instance", "sampling", "evaluations"),
    runs=("instance", "algorithm", "run", "budget", "checkpoint", "evaluations"),
    fronts=("instance", "algorithm", "run", "objectives", "first", "last"),
    notes=("instance", "about", "note"),
    fingerprints=("instance", "definition", "objectives"),
)
# By table, the key whose values occur in only one part. The other tables tolerate duplicate rows.
_PARTITION_KEYS = frozendict(
    instances=["instance"], features=["instance", "sampling"], runs=["instance"]
)


def concat_tables(tables: list[pa.Table]) -> pa.Table:
    """Concatenate the rows of ``tables``; a column that one of them lacks is filled with nulls."""
    return pa.concat_tables(tables, promote_options="permissive")


class PartitionedTable:
    """The files ``part-NNNNNN.parquet`` in ``directory``, whose name is that of the table.

    All parts are kept at the same schema, as pandas and R expect. ``study_id`` is None for a study
    of format 1, or one that has not been written yet.
    """

    def __init__(self, directory: Path, study_id: str | None) -> None:
        self._directory, self._study_id = directory, study_id
        self._paths = sorted(directory.glob("part-" + "[0-9]" * 6 + ".parquet"))
        self._schema: pa.Schema | None = None
        self._is_last_part_full = False

    def read_part(self, path: Path, columns: list[str] | None = None) -> pa.Table:
        return read_parquet(path, self._study_id, REQUIRED_COLUMNS[self._directory.name], columns)

    def write_part(self, path: Path, table: pa.Table) -> None:
        assert self._study_id is not None
        write_parquet(path, table, self._study_id)

    def scan_parts(self, columns: list[str] | None = None) -> Iterator[tuple[Path, pa.Table]]:
        """Yield the path and ``columns`` of each part; finally, raise if two parts share a key."""
        key_columns = _PARTITION_KEYS.get(self._directory.name) if len(self._paths) > 1 else None
        keys = []
        for path in self._paths:
            part = self.read_part(path, columns)
            if key_columns:
                keys.append(join_keys(part, key_columns).unique().cast(pa.string()))
            yield path, part
        if keys:
            self._check_disjoint(keys)

    def list_columns(self) -> set[str]:
        return {name for path in self._paths for name in pq.read_schema(path).names}

    def count_rows(self) -> int:
        return sum(map(read_row_count, self._paths))

    def set_study_id(self, study_id: str) -> None:
        """Rewrite the existing parts, which are of format 1, with checksums and ``study_id``."""
        for path in self._paths:
            write_parquet(path, self.read_part(path), study_id)
        self._study_id = study_id

    def append_rows(self, rows: pa.Table) -> None:
        """Add ``rows`` to the last part or, if that is full, to a new part."""
        rows = self._align_rows(rows)
        if self._paths and not self._is_last_part_full:
            last_part = self.read_part(self._paths[-1])
            if not self._is_full(last_part):
                rows = concat_tables([last_part, rows])
                self.write_part(self._paths[-1], rows)
                self._is_last_part_full = self._is_full(rows)
                return
        number = int(self._paths[-1].stem.removeprefix("part-")) + 1 if self._paths else 0
        path = self._directory / f"part-{number:06}.parquet"
        self._directory.mkdir(exist_ok=True)
        self.write_part(path, rows)
        self._paths.append(path)
        self._is_last_part_full = self._is_full(rows)

    def update_part(self, path: Path, rows: pa.Table, removed_keys: Collection[str]) -> None:
        """Atomically remove the rows with ``removed_keys`` from a part and add ``rows`` to it."""
        rows = self._align_rows(rows)
        part = self.read_part(path)
        keys = join_keys(part, _PARTITION_KEYS[self._directory.name])
        is_removed = pc.is_in(keys, pa.array(list(removed_keys), pa.string()))
        self.write_part(path, concat_tables([part.filter(pc.invert(is_removed)), rows]))

    def align_schemas(self, new_schema: pa.Schema | None = None) -> None:
        """Give every part the union of the columns of all parts and of ``new_schema``."""
        part_schemas = [pq.read_schema(path) for path in self._paths]
        if schemas := part_schemas + ([] if new_schema is None else [new_schema]):
            self._schema = pa.unify_schemas(schemas, promote_options="permissive")
        for path, schema in zip(self._paths, part_schemas, strict=True):
            if schema != self._schema:
                self.write_part(path, self._add_missing_columns(self.read_part(path)))

    def _check_disjoint(self, keys: list[pa.Array]) -> None:
        all_keys = pa.chunked_array(keys)
        if len(all_keys.unique()) == len(all_keys):
            return
        first_paths: dict[str, Path] = {}
        for path, part_keys in zip(self._paths, keys, strict=True):
            for key in part_keys.to_pylist():
                if (first_path := first_paths.setdefault(key, path)) != path:
                    raise make_file_error(path, f"repeats results that are in {first_path.name}")

    def _align_rows(self, rows: pa.Table) -> pa.Table:
        """Return ``rows`` in the table's schema, after extending that by any new columns."""
        if self._schema is None or self._add_missing_columns(rows).schema != self._schema:
            self.align_schemas(rows.schema)
        return self._add_missing_columns(rows)

    def _add_missing_columns(self, rows: pa.Table) -> pa.Table:
        assert self._schema is not None
        if rows.schema == self._schema:
            return rows
        return concat_tables([self._schema.empty_table(), rows])

    def _is_full(self, part: pa.Table) -> bool:
        is_large = part.nbytes >= MAX_PART_BYTES * (1 + len(self._paths) // 100)
        return bool(is_large or len(part["instance"].unique()) >= MAX_PART_INSTANCES)


def join_keys(part: pa.Table, key_columns: list[str]) -> pa.ChunkedArray:
    """Return each row's values of ``key_columns`` as one string, separated by spaces."""
    columns = [part[name] for name in key_columns]
    return pc.binary_join_element_wise(*columns, " ") if len(columns) > 1 else columns[0]
