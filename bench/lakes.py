"""Delta and Iceberg tables, beside their files named directly and beside the peers."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from measure import ROOT, best_of
from setting import Setting
from tables import MISSING, duration, table

sys.path.append(str(ROOT / "tests/helpers"))
from made_tables import Delta, Iceberg

FILES, FILE_ROWS = 8, 5_000_000
LOGGED_FILES, LOGGED_COLUMNS = 100_000, 10
TURNS = 5


def timed(query: Callable[[], object]) -> float:
    def run() -> float:
        started = time.perf_counter()
        query()
        return time.perf_counter() - started

    return best_of(run, hopeless=1)


def polars_seconds(path: Path) -> float:
    import polars

    scan = polars.scan_delta if path.is_dir() else polars.scan_iceberg
    return timed(lambda: scan(str(path)).select(polars.col("id").approx_n_unique()).collect(engine="streaming"))


def write_tables(folder: Path, rows: int) -> dict[str, Path]:
    """All have the same data files. A random tenth of each file's rows is deleted."""
    from pyiceberg.catalog.sql import SqlCatalog

    rng = np.random.default_rng(1)
    positions, vectors = Iceberg(folder / "positions", {"id": "long"}), Iceberg(folder / "vectors", {"id": "long"})
    plain, deleted = Delta(folder / "plain", {"id": "long"}), Delta(folder / "deleted", {"id": "long"})
    for number in range(FILES):
        path = positions.add({"id": rng.integers(2**62, size=rows)})
        name, gone = path.removeprefix(f"{positions.location}/"), np.flatnonzero(rng.random(rows) < 0.1).tolist()
        for other in (plain, deleted, vectors):
            (other.folder / "data").mkdir(exist_ok=True)
            os.link(positions.folder / name, other.folder / name)
        positions.delete_positions({path: gone}, referenced_data_file=path)
        vectors.delete_by_vector(vectors.entry(name, rows, None, None), gone)
        about = {"path": name, "size": (plain.folder / name).stat().st_size, "modificationTime": number}
        added = {"add": about | {"partitionValues": {}, "dataChange": True, "stats": json.dumps({"numRecords": rows})}}
        plain.commit(added)
        deleted.commit(deleted.delete(added, gone)[1])
    catalog = SqlCatalog("bench", uri=f"sqlite:///{folder}/catalog.db", warehouse=folder.as_uri())
    catalog.create_namespace("lake")
    iceberg = catalog.create_table("lake.t", pa.schema({"id": pa.int64()}))
    iceberg.add_files([str(path) for path in (plain.folder / "data").iterdir()])
    return {
        "Delta": plain.folder,
        "Iceberg": Path(iceberg.metadata_location.removeprefix("file://")),
        "Delta, a tenth deleted": deleted.folder,
        "Iceberg, a tenth deleted by vectors": vectors.commit().parents[1],
        "Iceberg, a tenth deleted by position files": positions.commit().parents[1],
    }


def write_logs(folder: Path, count: int) -> dict[str, Path]:
    """The files do not exist. Each has statistics for every column."""
    from deltalake import DeltaTable

    types = {f"c{number}": "long" for number in range(LOGGED_COLUMNS)}
    logs = [Delta(folder / name, types) for name in ("commits", "checkpoint")]
    iceberg = Iceberg(folder / "manifests", types)
    adds = []
    for number in range(count):
        name, values = f"data/part-{hash((number,)):032x}.parquet", dict.fromkeys(types, number)
        stats = {"numRecords": 9, "minValues": values, "maxValues": values, "nullCount": dict.fromkeys(types, 0)}
        about = {"path": name, "size": 9, "modificationTime": 0, "partitionValues": {}, "dataChange": True}
        adds.append({"add": about | {"stats": json.dumps(stats)}})
        counts = [{"key": key, "value": 1} for key in iceberg.ids.values()]
        bounds = [{"key": key, "value": number.to_bytes(8, "little")} for key in iceberg.ids.values()]
        file = {"content": 0, "file_path": f"{iceberg.location}/{name}", "file_format": "PARQUET", "partition": {}}
        metrics = dict.fromkeys(["column_sizes", "value_counts", "null_value_counts"], counts)
        sizes = {"record_count": 9, "file_size_in_bytes": 9, "lower_bounds": bounds, "upper_bounds": bounds}
        iceberg.entries.append({"status": 1, "data_file": {**file, **metrics, **sizes}})
    for log in logs:
        for first in range(0, count, 100):
            log.commit(*adds[first : first + 100])
    DeltaTable(logs[1].folder).create_checkpoint()
    return {"Delta, commits": logs[0].folder, "Delta, a checkpoint": logs[1].folder, "Iceberg": iceberg.commit()}


def lakes(setting: Setting) -> str:
    """Delta and Iceberg tables beside their files named directly, and the planning of a long log."""
    from deltalake import DeltaTable

    os.environ.update(POLARS_MAX_THREADS=str(setting.headcount.threads), POLARS_ICEBERG_PLANNER="pyiceberg")

    def ours(*arguments: object) -> float:
        return best_of(partial(setting.headcount.seconds, "count", *arguments))

    with tempfile.TemporaryDirectory(dir=setting.scratch) as scratch:
        made = write_tables(Path(scratch), round(FILE_ROWS * setting.scale))
        os.sync()
        inputs: list[list[object]] = [[*sorted(made["Delta"].glob("data/*")), "--as-files"]]
        inputs.extend([path] for path in made.values())
        # They take turns, since a shared machine's speed drifts by more than these differ.
        turns = [[ours(*paths) for paths in inputs] for _ in range(TURNS)]
        direct, *of_tables = map(min, zip(*turns, strict=True))
        counts = [{"Input": "the files, named", "headcount": duration(direct), "To the files": "", "Polars": MISSING}]
        for (name, path), seconds in zip(made.items(), of_tables, strict=True):
            # The Iceberg tables with deletes have only the metadata that headcount reads.
            peer = polars_seconds(path) if setting.with_peers and not name.startswith("Iceberg,") else None
            ratio = f"{seconds / direct:.2f}×"
            counts.append(
                {"Input": name, "headcount": duration(seconds), "To the files": ratio, "Polars": duration(peer)}
            )
        plans = []
        for name, path in write_logs(Path(scratch), round(LOGGED_FILES * setting.scale)).items():
            has_peer = setting.with_peers and path.is_dir()
            peer = timed(partial(lambda at: DeltaTable(at).file_uris(), path)) if has_peer else None
            seconds = ours(path, "-c", "c0", "--where", "c9 < 0")
            plans.append({"Log": name, "headcount": duration(seconds), "deltalake": duration(peer)})
    return f"{table(counts)}\n\n{table(plans)}"
