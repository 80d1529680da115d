"""Exact counts under a limit on memory."""

import math
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from peers import EXACTLY, own_process, sql
from setting import Setting, bring_into_cache, count_arguments
from tables import duration, megabytes, table, times
from workloads import Workload

LIMIT_MIB = 200
GROUP_ROWS = 1_000_000


def time_duckdb(work: Workload, threads: int) -> float:
    """Infinite if it runs out of memory."""
    import duckdb

    with tempfile.TemporaryDirectory() as folder:
        settings = {"threads": str(threads), "memory_limit": f"{LIMIT_MIB}MiB", "temp_directory": folder}
        with duckdb.connect(config={**settings}) as connection:
            connection.execute("set enable_progress_bar = false")
            started = time.perf_counter()
            try:
                connection.sql(sql(work, EXACTLY["duckdb"], "{}")).fetchall()
            except duckdb.OutOfMemoryException:
                return math.inf
            return time.perf_counter() - started


def spilling(setting: Setting) -> str:
    """exact counts in 200 MiB, beside DuckDB under the same limit"""
    known = {work.name: work for work in setting.workloads}
    questions = {"The IDs of int-parquet": known["int-parquet"]} if "int-parquet" in known else {}
    if "uuid-snappy" in known:
        questions["The UUIDs of uuid-snappy, by day"] = replace(known["uuid-snappy"], by=["day"])
    lines = []
    for name, work in questions.items():
        bring_into_cache(work.path)
        exact = [*count_arguments(work), "--sketch", "exact"]
        free = setting.headcount.measure(*exact)
        ours = setting.headcount.measure(*exact, "--memory", f"{LIMIT_MIB}M")
        if ours.estimates != free.estimates:
            raise ValueError(f"{name}: the limit changed the answer")
        line = {
            f"Exactly, in {LIMIT_MIB} MiB": name,
            "Time": duration(ours.seconds),
            "Peak memory": megabytes(ours.peak_bytes),
            "Without a limit": duration(free.seconds),
        }
        if setting.with_peers:
            with own_process() as process:
                theirs = process.submit(time_duckdb, work, setting.threads).result()
            fails = math.isinf(theirs)
            line["DuckDB"] = "runs out of memory" if fails else f"{duration(theirs)} ({times(theirs / ours.seconds)})"
        lines.append(line)
    return table(lines)


def write_distinct_ids(path: Path, count: int) -> None:
    """Evenly spaced numbers take almost no room as deltas, and their hashes are as random as any."""
    schema = pa.schema({"id": pa.int64()})
    with pq.ParquetWriter(path, schema, use_dictionary=False, column_encoding="DELTA_BINARY_PACKED") as writer:
        for first in range(0, count, GROUP_ROWS):
            writer.write_table(pa.table({"id": np.arange(first, min(first + GROUP_ROWS, count)) * 1009}))


def billion(setting: Setting) -> str:
    """a hundred million and a billion different IDs, exactly, in 1 GiB; needs 8 GB in TMPDIR"""
    lines = []
    for count in (setting.scaled(10**8), setting.scaled(10**9)):
        path = setting.scratch / f"distinct-{count}.parquet"
        write_distinct_ids(path, count)
        limit = max(setting.scaled(2**30), 2**24)
        seconds, peak_bytes, (row,) = setting.headcount.run_once("count", path, "--sketch", "exact", "--memory", limit)
        path.unlink()
        if row["estimate"] != count:
            raise ValueError(f"{count} IDs went in, but {row['estimate']} were counted")
        lines.append(
            {
                "Different IDs": f"{count:,}",
                "Time": duration(seconds),
                "For each ID": f"{seconds / count * 1e9:.1f} ns",
                "Peak memory": megabytes(peak_bytes),
            }
        )
    return table(lines)
