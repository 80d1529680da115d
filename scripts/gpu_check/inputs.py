"""The files that are counted."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq


def events(rows: int) -> pa.Table:
    """Each user comes four times on average."""
    rng = np.random.default_rng(rows)
    users = rows // 4
    digits = np.frombuffer(rng.bytes(16 * users).hex().encode(), np.uint8).reshape(users, 32)
    spelled = np.ascontiguousarray(np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1))
    uuids = pa.Array.from_buffers(pa.binary(36), users, [None, pa.py_buffer(spelled)]).cast(pa.string())
    visitors = rng.integers(users, size=rows)
    pages = pa.array([f'/catalog/{item},\n"item"' if item % 10 == 0 else f"/{item}" for item in range(200)])
    return pa.table(
        {
            "user_id": rng.integers(10**9, 10**15, size=users)[visitors],
            "device_id": uuids.take(visitors),
            "order_id": pa.array(np.arange(rows, dtype=np.int32), mask=rng.random(rows) < 0.3),
            "page": pages.take(rng.zipf(1.3, rows) % len(pages)),
        }
    )


def write_samples(folder: Path, rows: int) -> None:
    table = events(rows)
    pq.write_table(table, folder / "snappy.parquet")
    pq.write_table(table, folder / "zstd.parquet", compression="zstd", data_page_version="2.0")
    pq.write_table(table, folder / "plain.parquet", compression="none", use_dictionary=False, row_group_size=rows // 9)
    pyarrow.csv.write_csv(table, folder / "quoted.csv")
    unquoted = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(table.drop_columns(["page"]), folder / "plain.csv", unquoted)
    text = (folder / "plain.csv").read_bytes()
    (folder / "plain.csv.gz").write_bytes(pa.Codec("gzip", 1).compress(text, asbytes=True))

    pq.write_table(table.select(["device_id"]), folder / "damaged.parquet")
    with open(folder / "damaged.parquet", "r+b") as file:
        file.seek(1000)
        file.write(b"\xff" * 200)


def write_workloads(folder: Path, rows: int) -> None:
    """The folder uuid-snappy has ten copies of one file."""
    table = events(rows)
    (folder / "uuid-snappy").mkdir()
    pq.write_table(table.select(["device_id"]), folder / "uuid-snappy/0.parquet")
    for copy in range(1, 10):
        shutil.copy(folder / "uuid-snappy/0.parquet", folder / f"uuid-snappy/{copy}.parquet")
    pq.write_table(table.select(["user_id"]), folder / "int.parquet")
    pyarrow.csv.write_csv(table.drop_columns(["page"]), folder / "events.csv")
