"""The tools that users have today, each run in a process of its own and timed from query to result."""

import csv
import math
import multiprocessing
import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from measure import Result, best_of
from workloads import Workload

# Gives rows of a group's keys, followed by its count.
Query = Callable[[], Iterable[Sequence[Any]]]

# The name in the tables: the library and its aggregate. The first is usually the fastest, which saves runs of the rest.
APPROXIMATE = {
    "Polars": ("polars", "approx_n_unique"),
    "DuckDB": ("duckdb", "approx_count_distinct({})"),
    "ClickHouse uniq": ("chdb", "uniq({})"),
    "ClickHouse uniqCombined64": ("chdb", "uniqCombined64({})"),
}
EXACT = ("duckdb", "count(distinct {})")


def sql(work: Workload, aggregate: str, source: str) -> str:
    path = "'" + str(work.path).replace("'", "''") + "'"
    grouping = f" group by {', '.join(work.by)}" if work.by else ""
    return f"select {', '.join([*work.by, aggregate.format(work.column)])} from {source.format(path)}{grouping}"


def prepare_duckdb(work: Workload, aggregate: str, threads: int) -> Query:
    import duckdb

    def query() -> list[Any]:
        # A new connection each time, since one keeps the files that it has read.
        with duckdb.connect(config={"threads": threads}) as connection:
            connection.execute("set enable_progress_bar = false")
            return connection.execute(sql(work, aggregate, "{}")).fetchall()

    return query


def prepare_polars(work: Workload, aggregate: str, threads: int) -> Query:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars

    def query() -> list[Any]:
        frame = polars.scan_parquet(work.path) if work.path.suffix == ".parquet" else polars.scan_csv(work.path)
        count = getattr(polars.col(work.column), aggregate)()
        counts = frame.group_by(work.by).agg(count) if work.by else frame.select(count)
        return counts.collect(engine="streaming").rows()

    return query


def prepare_chdb(work: Workload, aggregate: str, threads: int) -> Query:
    import chdb

    connection = chdb.connect(":memory:")
    text = f"{sql(work, aggregate, 'file({})')} settings max_threads = {threads}, max_parsing_threads = {threads}"
    return lambda: list(csv.reader(str(connection.query(text, "CSV")).splitlines()))


def measure_here(peer: tuple[str, str], work: Workload, threads: int, hopeless: float) -> Result:
    library, aggregate = peer
    prepare = {"duckdb": prepare_duckdb, "polars": prepare_polars, "chdb": prepare_chdb}[library]
    query = prepare(work, aggregate, threads)
    rows: Iterable[Sequence[Any]] = []

    def run() -> float:
        nonlocal rows
        started = time.perf_counter()
        rows = query()
        return time.perf_counter() - started

    seconds = best_of(run, hopeless)
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Result(seconds, 1024 * int(peak), {tuple(map(str, keys)): float(count) for *keys, count in rows})


def measure_peer(peer: tuple[str, str], work: Workload, threads: int, hopeless: float = math.inf) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure_here, peer, work, threads, hopeless).result()


def measure_peers(work: Workload, threads: int) -> dict[str, Result]:
    """A peer that is over a second slower than the fastest so far, and half as slow again, is run only once."""
    results: dict[str, Result] = {}
    for name, peer in APPROXIMATE.items():
        fastest = min((result.seconds for result in results.values()), default=math.inf)
        results[name] = measure_peer(peer, work, threads, max(fastest + 1, 1.5 * fastest))
    return results
