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
            "day": pa.array((20454 + np.arange(rows) * 30 // rows).astype(np.int32), pa.date32()),
            "country": pa.array([f"C{number}" for number in range(200)]).take(rng.zipf(1.3, rows) % 200),
            "page": pages.take(rng.zipf(1.3, rows) % len(pages)),
        }
    )


def write_samples(folder: Path, rows: int) -> None:
    table = events(rows)
    pq.write_table(table, folder / "snappy.parquet")
    pq.write_table(table, folder / "zstd.parquet", compression="zstd", data_page_version="2.0")
    pq.write_table(table, folder / "plain.parquet", compression="none", use_dictionary=False, row_group_size=rows // 9)
    pyarrow.csv.write_csv(table, folder / "events.csv")

    pq.write_table(table.select(["device_id"]), folder / "damaged.parquet")
    with open(folder / "damaged.parquet", "r+b") as file:
        file.seek(1000)
        file.write(b"\xff" * 200)


def write_workloads(folder: Path, rows: int) -> None:
    """The folder `events` has ten copies of one file."""
    table = events(rows)
    (folder / "events").mkdir()
    pq.write_table(table.select(["device_id", "day", "country", "page"]), folder / "events/0.parquet")
    for copy in range(1, 10):
        shutil.copy(folder / "events/0.parquet", folder / f"events/{copy}.parquet")
    pq.write_table(table.select(["user_id"]), folder / "int.parquet")
