"""Writes small tables, each as one input of table_fuzzer.c, into the folder named."""

import json
import sys
import tempfile
from datetime import date
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable

sys.path.append(str(Path(__file__).resolve().parents[1] / "helpers"))
from made_tables import Delta, Iceberg

ROWS = {"id": [1, 2, 3], "ts": [date(2026, 1, 1)] * 3}


def delta(folder: Path, kind: str, value: str, checkpoint: bool = False) -> None:
    table = Delta(folder, {"id": "long", "ts": "timestamp", "p": kind}, ["p"])
    added = table.add("a", ROWS, {"p": value}, store_schema=False)
    bounds = {"id": 1, "ts": "2026-01-01T00:00:00.000Z"}
    added["add"]["stats"] = json.dumps({"numRecords": 3, "minValues": bounds, "maxValues": bounds})
    table.commit(added)
    table.commit(*table.delete(added, [0, 2], inline=kind != "string"))
    if checkpoint:
        DeltaTable(folder).create_checkpoint()


def iceberg(folder: Path, codec: str) -> None:
    nested = {"type": "struct", "fields": [{"id": 9, "name": "x", "type": "decimal(9,2)", "initial-default": "1.50"}]}
    table = Iceberg(folder, {"id": "long", "ts": "timestamp", "p": "string", "s": nested}, ["p"])
    bounds = [{"key": 1, "value": (2).to_bytes(4, "little")}]
    paths = [table.add(ROWS, {"p": "x"}, lower_bounds=bounds, upper_bounds=bounds) for _ in range(2)]
    table.delete_positions({paths[0]: [1]}, {"p": "x"})
    table.delete_by_vector(paths[1], [0], {"p": "x"})
    table.delete_equal({"id": pa.array([3, None])}, {"p": "x"})
    table.commit(codec, properties={"schema.name-mapping.default": '[{"field-id": 1, "names": ["id", "key"]}]'})


with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch)
    delta(root / "vector", "string", "x")
    delta(root / "decimal", "decimal(20,3)", "-1.5E2")
    delta(root / "checkpoint", "timestamp", "2026-01-01 10:00:00.5", checkpoint=True)
    for name in ("null", "deflate", "snappy", "zstandard"):
        iceberg(root / name, name)
    for seed in root.iterdir():
        files = [path for path in sorted(seed.rglob("*")) if path.is_file()]
        parts = [f"\n==== {path.relative_to(seed)}\n".encode() + path.read_bytes() for path in files]
        Path(sys.argv[1], f"seed-{seed.name}").write_bytes(b"".join(parts))
