"""Writes Delta and Iceberg tables by hand, with the deletes that the Python writers cannot make."""

import io
import json
import uuid
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap

Json = dict[str, Any]
SYNC = bytes(range(16))
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def z85(data: bytes) -> str:
    data += bytes(-len(data) % 4)
    words = (int.from_bytes(data[at : at + 4]) for at in range(0, len(data), 4))
    return "".join(Z85[word // 85**place % 85] for word in words for place in range(4, -1, -1))


def vector(rows: Iterable[int]) -> bytes:
    return bytes.fromhex("d1d33964") + (1).to_bytes(8, "little") + bytes(4) + bytes(BitMap(rows).serialize())


def framed(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data + zlib.crc32(data).to_bytes(4)


def write_parquet(path: Path, table: pa.Table, **options: Any) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, **options)
    return path.stat().st_size


class Delta:
    def __init__(self, folder: str | Path, types: Mapping[str, Any], partition_by: Sequence[str] = ()):
        self.folder, self.version = Path(folder), -1
        (self.folder / "_delta_log").mkdir(parents=True)
        self.commit(self.protocol("deletionVectors"), self.metadata(types, partition_by))

    @staticmethod
    def protocol(*features: str) -> Json:
        versions = {"minReaderVersion": 3, "minWriterVersion": 7}
        return {"protocol": versions | {"readerFeatures": features, "writerFeatures": features}}

    @staticmethod
    def metadata(types: Mapping[str, Any], partition_by: Sequence[str] = ()) -> Json:
        fields = [{"name": name, "type": kind, "nullable": True, "metadata": {}} for name, kind in types.items()]
        schema = json.dumps({"type": "struct", "fields": fields})
        about = {"id": "table", "format": {"provider": "parquet", "options": {}}, "configuration": {}}
        return {"metaData": about | {"schemaString": schema, "partitionColumns": partition_by}}

    def log(self, version: int, ending: str = "json") -> Path:
        return self.folder / f"_delta_log/{version:020}.{ending}"

    def commit(self, *actions: Json) -> None:
        self.version += 1
        self.log(self.version).write_text("".join(json.dumps(action) + "\n" for action in actions))

    def add(self, name: str, columns: Any, partition: Json | None = None, **options: Any) -> Json:
        table = pa.table(columns)
        size = write_parquet(self.folder / name, table, **options)
        about = {"modificationTime": 0, "dataChange": True, "stats": json.dumps({"numRecords": len(table)})}
        return {"add": {"path": name, "size": size, "partitionValues": partition or {}} | about}

    def delete(self, added: Json, rows: Sequence[int], inline: bool = False) -> tuple[Json, Json]:
        """The two actions that give a file a deletion vector."""
        data = vector(rows)
        name = uuid.uuid5(uuid.NAMESPACE_OID, f"{added['add']['path']} {zlib.crc32(data)}")
        place: Json = {"storageType": "i", "pathOrInlineDv": z85(data)} if inline else {}
        if not inline:
            (self.folder / f"deletion_vector_{name}.bin").write_bytes(b"\1" + framed(data))
            place = {"storageType": "u", "pathOrInlineDv": z85(name.bytes), "offset": 1}
        descriptor = place | {"sizeInBytes": len(data), "cardinality": len(rows)}
        return {"remove": added["add"]}, {"add": added["add"] | {"deletionVector": descriptor}}


def avro(schema: Any, values: Iterable[Any]) -> bytes:
    file, parsed = io.BytesIO(), fastavro.parse_schema(schema)
    for value in values:
        fastavro.schemaless_writer(file, parsed, value)
    return file.getvalue()


def avro_file(schema: Json, records: Sequence[Json], codec: str) -> bytes:
    """The blocks are framed here, since fastavro needs a package for each codec."""
    block = avro(schema, records)
    if codec == "deflate":
        block = zlib.compress(block, wbits=-15)
    elif codec == "zstandard":
        block = pa.compress(block, "zstd", asbytes=True)
    elif codec == "snappy":
        block = pa.compress(block, "snappy", asbytes=True) + zlib.crc32(block).to_bytes(4)
    header = avro({"type": "map", "values": "string"}, [{"avro.schema": json.dumps(schema), "avro.codec": codec}])
    return b"Obj\1" + header + SYNC + avro("long", [len(records)]) + avro("bytes", [block]) + SYNC


def record(name: str, **fields: Any) -> Json:
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


class Iceberg:
    """Each file is a commit of its own, unless it is given a sequence number. Partitions are texts, by identity."""

    location = "s3://elsewhere/table"

    def __init__(self, folder: str | Path, types: Mapping[str, Any], partition_by: Sequence[str] = ()):
        self.folder, self.partition_by = Path(folder), partition_by
        (self.folder / "metadata").mkdir(parents=True)
        self.ids = {name: number for number, name in enumerate(types, 1)}
        self.schemas = [
            [{"id": self.ids[name], "name": name, "required": False, "type": types[name]} for name in types]
        ]
        self.entries: list[Json] = []
        self.version = 0

    def entry(self, name: str, rows: int, partition: Json | None, sequence: int | None, **more: Any) -> str:
        path = f"{self.location}/{name}"
        size = (self.folder / name).stat().st_size
        file = {"content": 0, "file_path": path, "file_format": "PARQUET", "partition": partition or {}}
        file |= {"record_count": rows, "file_size_in_bytes": size} | more
        self.entries.append({"status": 1, "sequence_number": sequence or len(self.entries) + 1, "data_file": file})
        return path

    def add(self, columns: Any, partition: Json | None = None, sequence: int | None = None, **more: Any) -> str:
        table, name = pa.table(columns), f"data/{len(self.entries)}.parquet"
        ids = self.ids | {"file_path": 2147483546, "pos": 2147483545}
        fields = [field.with_metadata({"PARQUET:field_id": str(ids[field.name])}) for field in table.schema]
        write_parquet(self.folder / name, table.cast(pa.schema(fields)), use_dictionary=["file_path"])
        return self.entry(name, len(table), partition, sequence, **more)

    def delete_positions(self, rows: Mapping[str, Sequence[int]], partition: Json | None = None, **more: Any) -> None:
        paths = [path for path in sorted(rows) for _ in rows[path]]
        self.add(
            {"file_path": paths, "pos": [row for path in sorted(rows) for row in rows[path]]},
            partition,
            content=1,
            **more,
        )

    def delete_equal(self, columns: Json, partition: Json | None = None, sequence: int | None = None) -> None:
        self.add(columns, partition, sequence, content=2, equality_ids=[self.ids[name] for name in columns])

    def delete_by_vector(self, path: str, rows: Sequence[int], partition: Json | None = None) -> None:
        name, blob = f"data/{len(self.entries)}.puffin", framed(vector(rows))
        (self.folder / name).write_bytes(b"PFA1" + blob)
        place = {"referenced_data_file": path, "content_offset": 4, "content_size_in_bytes": len(blob)}
        self.entry(name, len(rows), partition, None, content=1, file_format="PUFFIN", **place)

    def write_avro(self, name: str, schema: Json, records: list[Json], codec: str) -> str:
        (self.folder / "metadata" / name).write_bytes(avro_file(schema, records, codec))
        return f"{self.location}/metadata/{name}"

    def write_manifests(self, codec: str) -> str:
        text, number = ["null", "string"], ["null", "long"]
        bounds = ["null", {"type": "array", "items": record("bound", key="int", value="bytes")}]
        counts = ["null", {"type": "array", "items": record("count", key="int", value="long")}]
        more_counts = ["null", {"type": "array", "items": "count"}]
        file = record(
            "file", content="int", file_path="string", file_format="string",
            partition=record("partition", **dict.fromkeys(self.partition_by, text)),
            record_count="long", file_size_in_bytes="long",
            column_sizes=counts, value_counts=more_counts, null_value_counts=more_counts, lower_bounds=bounds,
            upper_bounds=["null", {"type": "array", "items": "bound"}],
            equality_ids=["null", {"type": "array", "items": "int"}],
            referenced_data_file=text, content_offset=number, content_size_in_bytes=number,
        )  # fmt: skip
        manifests = []
        for content in (0, 1):
            entries = [entry for entry in self.entries if bool(entry["data_file"]["content"]) == content]
            schema = record("entry", status="int", sequence_number=number, data_file=file)
            path = self.write_avro(f"{self.version}-{content}.avro", schema, entries, codec)
            totals = {"added_files_count": len(entries), "existing_files_count": 0}
            manifests.append({"manifest_path": path, "partition_spec_id": 0, "content": content} | totals)
        schema = record("manifest", **{name: "string" if "path" in name else "int" for name in manifests[0]})
        return self.write_avro(f"snap-{self.version}.avro", schema, manifests, codec)

    def commit(self, codec: str = "deflate", **more: Any) -> Path:
        self.version += 1
        spec = [{"name": name, "transform": "identity", "source-id": self.ids[name]} for name in self.partition_by]
        schemas = [{"type": "struct", "schema-id": at, "fields": fields} for at, fields in enumerate(self.schemas)]
        metadata = {
            "format-version": 3,
            "location": self.location,
            "current-schema-id": len(schemas) - 1,
            "schemas": schemas,
            "partition-specs": [{"spec-id": 0, "fields": spec}],
            "current-snapshot-id": self.version,
            "snapshots": [{"snapshot-id": self.version, "manifest-list": self.write_manifests(codec)}],
        }
        path = self.folder / f"metadata/v{self.version}.metadata.json"
        path.write_text(json.dumps(metadata | more))
        return path
