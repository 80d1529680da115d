"""The benchmark's files. pyarrow, DuckDB and gzip write them with the settings that users' exports have."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

ID_ROWS = 100_000_000
EVENT_ROWS = 20_000_000
ROW_GROUP = 1 << 20  # pyarrow's default
FIRST_DAY = np.datetime64("2026-01-01", "s")

# name: file, counted column, and grouping columns
DEFINITIONS: dict[str, tuple[str, str, list[str]]] = {
    "int-parquet": ("ids.parquet", "user_id", []),
    "uuid-snappy": ("events.snappy.parquet", "device_id", []),
    "uuid-zstd": ("events.zstd.parquet", "device_id", []),
    "dictionary": ("events.snappy.parquet", "page", []),
    "grouped": ("events.snappy.parquet", "user_id", ["day", "country"]),
    "int-csv": ("events.csv", "user_id", []),
    "uuid-csv": ("events.csv", "device_id", []),
    "gzip-csv": ("events.csv.gz", "user_id", []),
}


@dataclass
class Workload:
    name: str
    path: Path
    column: str
    by: list[str]
    rows: int
    distinct: int
    other_columns: list[str] = field(default_factory=list)
    where: str = ""  # in SQL, with DATE before a date
    exact: bool = False

    @property
    def columns(self) -> list[str]:
        return [self.column, *self.other_columns]


def row_groups(rows: int) -> Iterator[slice]:
    return (slice(start, min(start + ROW_GROUP, rows)) for start in range(0, rows, ROW_GROUP))


def random_uuids(rng: np.random.Generator, count: int) -> pa.Array:
    digits = np.frombuffer(rng.bytes(16 * count).hex().encode(), np.uint8).reshape(count, 32)
    texts = np.ascontiguousarray(np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1))
    return pa.Array.from_buffers(pa.binary(36), count, [None, pa.py_buffer(texts)]).cast(pa.string())


def write_ids(folder: Path, rows: int) -> None:
    """One column of random 63-bit IDs, each of which comes four times on average."""
    rng = np.random.default_rng(63)
    users = rng.integers(2**63, size=rows // 4)
    with pq.ParquetWriter(folder / "ids.parquet", pa.schema({"user_id": pa.int64()})) as writer:
        for part in row_groups(rows):
            writer.write_table(pa.table({"user_id": rng.choice(users, part.stop - part.start)}))


def event_tables(rows: int) -> Iterator[pa.Table]:
    """Thirty days of page views in time order, four for each user on average. Countries and pages follow Zipf's law."""
    rng = np.random.default_rng(30)
    user_ids = rng.integers(10**9, 10**15, size=rows // 4)
    device_ids = random_uuids(rng, len(user_ids))
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    countries = pa.array([first + second for first in letters for second in letters][:200])
    pages = pa.array([f"/catalog/{item}/item" for item in rng.choice(100_000, 20_000, replace=False)])
    times = FIRST_DAY + np.sort(rng.integers(30 * 24 * 3600, size=rows))
    for part in row_groups(rows):
        count = part.stop - part.start
        visitors = rng.integers(len(user_ids), size=count)
        yield pa.table(
            {
                "ts": times[part],
                "day": times[part].astype("datetime64[D]"),
                "user_id": user_ids[visitors],
                "device_id": device_ids.take(visitors),
                "country": countries.take(rng.zipf(1.3, count) % len(countries)),
                "page": pages.take(rng.zipf(1.1, count) % len(pages)),
            }
        )


def write_events(folder: Path, rows: int) -> None:
    table = pa.concat_tables(event_tables(rows))
    for codec in ("snappy", "zstd"):
        pq.write_table(table, folder / f"events.{codec}.parquet", compression=codec)
    duckdb.read_parquet(str(folder / "events.snappy.parquet")).write_csv(str(folder / "events.csv"))
    with open(folder / "events.csv.gz", "wb") as compressed:
        subprocess.run(["gzip", "-1", "--stdout", folder / "events.csv"], stdout=compressed, check=True)


def exact_answers(folder: Path) -> list[dict[str, object]]:
    known: dict[tuple[str, str], tuple[int, int]] = {}
    answers: list[dict[str, object]] = []
    for name, (file, column, _) in DEFINITIONS.items():
        source = file if file == "ids.parquet" else "events.snappy.parquet"
        if (source, column) not in known:
            query = duckdb.read_parquet(str(folder / source)).aggregate(f"count(*), count(distinct {column})")
            (known[source, column],) = query.fetchall()
        rows, distinct = known[source, column]
        answers.append({"name": name, "rows": rows, "distinct": distinct})
    return answers


def load_workloads(folder: Path, scale: float) -> list[Workload]:
    """Writes the files first, unless the folder has them: workloads.json comes last, and so marks it as complete."""
    listing = folder / "workloads.json"
    if not listing.exists():
        print(f"Writing {5.4 * scale:.2g} GB of benchmark files into {folder}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        duckdb.execute("set enable_progress_bar = false")
        write_ids(folder, round(ID_ROWS * scale))
        write_events(folder, round(EVENT_ROWS * scale))
        listing.write_text(json.dumps(exact_answers(folder), indent=1))
    workloads = []
    for answer in json.loads(listing.read_text()):
        file, column, by = DEFINITIONS[answer["name"]]
        workloads.append(Workload(answer["name"], folder / file, column, by, answer["rows"], answer["distinct"]))
    return workloads


def unique_ids(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Scatters numbers over 63 bits. Multiplying by an odd number keeps different ones different."""
    return numbers * 0x2545F4914F6CDD1D & (2**63 - 1)


def many_files(folder: Path, suffix: str, file_count: int, rows_each: int) -> Workload:
    """A folder of small files, in which every ID comes twice."""
    folder = folder / f"{file_count}-files-{suffix}"
    rows = file_count * rows_each
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        ids = unique_ids(np.arange(rows) % (rows // 2)).reshape(file_count, rows_each)
        for number, some in enumerate(ids):
            path = partial / f"part-{number:05}.{suffix}"
            if suffix == "csv":
                path.write_text("user_id\n" + "\n".join(map(str, some.tolist())) + "\n")
            else:
                pq.write_table(pa.table({"user_id": some}), path)
        partial.rename(folder)
    return Workload(suffix, folder / f"*.{suffix}", "user_id", [], rows, rows // 2)


def many_groups(folder: Path, group_count: int) -> Workload:
    """Groups of ten IDs, with the rows in random order."""
    path = folder / f"{group_count}-groups.parquet"
    rows = 10 * group_count
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        order = np.random.default_rng(10).permutation(rows)
        partial = path.with_suffix(".partial")
        pq.write_table(pa.table({"item": order // 10, "user_id": unique_ids(order)}), partial)
        partial.rename(path)
    return Workload(f"{group_count:,} groups", path, "user_id", ["item"], rows, rows)
