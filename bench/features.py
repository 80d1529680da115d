"""Features beyond a plain count, through the command and through Python, each beside the fastest peer."""

import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from measure import ROOT, best_of
from setting import Setting, bring_into_cache
from tables import MISSING, duration, table, times

Job = Callable[[], object]
FRAME_ROWS = 5_000_000


@dataclass
class Case:
    name: str
    ours: Job
    peers: dict[str, Job]


class Engines:
    """The peers, in this process. In SQL, {events} is the file and {count} the engine's approximate count."""

    def __init__(self, events: Path, threads: int) -> None:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
        import chdb
        import duckdb
        import polars

        self.events, self.polars = events, polars
        self.duckdb = duckdb.connect(config={"threads": threads, "enable_external_file_cache": False})
        self.duckdb.execute("set enable_progress_bar = false")
        self.clickhouse = chdb.connect(":memory:")
        self.clickhouse.query(f"set max_threads = {threads}, use_query_condition_cache = 0")

    def jobs(self, sql: str, in_polars: Callable[[Any], Any], in_clickhouse: str = "") -> dict[str, Job]:
        path = "'" + str(self.events).replace("'", "''") + "'"
        for_duckdb = sql.format(events=path, count="approx_count_distinct")
        for_clickhouse = (in_clickhouse or sql).format(events=f"file({path})", count="uniq")
        return {
            "Polars": lambda: in_polars(self.polars.scan_parquet(self.events)).collect(engine="streaming"),
            "DuckDB": lambda: self.duckdb.sql(for_duckdb).to_arrow_table(),
            "ClickHouse": lambda: self.clickhouse.query(for_clickhouse, "Arrow"),
        }


def command(setting: Setting, *arguments: object) -> Job:
    return partial(setting.headcount.seconds, *arguments, "--format", "csv")


def conditions(setting: Setting, engines: Engines) -> Iterator[Case]:
    polars = engines.polars
    sample = polars.read_parquet(engines.events, n_rows=100_000)
    users = ", ".join(map(str, sample["user_id"].unique().head(5000)))
    devices = ", ".join(f"'{device}'" for device in sample["device_id"].unique().head(1000))
    tests = {
        "`IN` with 5,000 integers": f"user_id IN ({users})",
        "`IN` with 1,000 UUIDs": f"device_id IN ({devices})",
        "five `LIKE`s on UUIDs": " OR ".join(
            f"device_id LIKE '%{word}%'" for word in ["beef", "cafe", "f00d", "1234", "abba"]
        ),
    }
    for name, test in tests.items():

        def in_polars(rows: Any, test: str = test) -> Any:
            return rows.filter(polars.sql_expr(test)).select(polars.col("user_id").approx_n_unique())

        ours = command(setting, "count", engines.events, "-c", "user_id", "--where", test)
        yield Case(name, ours, engines.jobs(f"select {{count}}(user_id) from {{events}} where {test}", in_polars))


def questions(setting: Setting, engines: Engines) -> Iterator[Case]:
    col, count = engines.polars.col, partial(command, setting, "count", engines.events)
    users = col("user_id").approx_n_unique()
    yield Case(
        "by `regexp_extract` of a page",
        count("-c", "user_id", "--by", "regexp_extract(page, '/([0-9][0-9])', 1)"),
        engines.jobs(
            "select regexp_extract(page, '/([0-9][0-9])', 1) k, {count}(user_id) from {events} group by k",
            lambda rows: rows.group_by(col("page").str.extract("/([0-9][0-9])")).agg(users),
        ),
    )
    yield Case(
        "three metrics by day, two filtered",
        count(
            "-c",
            "user_id",
            "-c",
            "user_id FILTER (WHERE country = 'AB')",
            "-c",
            "page FILTER (WHERE country = 'AC')",
            "--by",
            "day",
        ),
        engines.jobs(
            "select day, {count}(user_id), {count}(user_id) filter (where country = 'AB'),"
            " {count}(page) filter (where country = 'AC') from {events} group by day",
            lambda rows: rows.group_by("day").agg(
                users,
                b=col("user_id").filter(col("country") == "AB").approx_n_unique(),
                c=col("page").filter(col("country") == "AC").approx_n_unique(),
            ),
        ),
    )
    yield Case(
        "5 million UUIDs as keys",
        count("-c", "page", "--by", "device_id"),
        engines.jobs(
            "select device_id, {count}(page) from {events} group by device_id",
            lambda rows: rows.group_by("device_id").agg(col("page").n_unique()),
        ),
    )
    for name, test, each in [
        ("3 rows", "count(*)", col("day").len()),
        ("3 days", "count(DISTINCT day)", col("day").n_unique()),
    ]:

        def in_polars(rows: Any, each: Any = each) -> Any:
            return rows.group_by("user_id").agg(n=each).filter(col("n") >= 3).select(col("n").len())

        sql = f"select count(*) from (select user_id from {{events}} group by user_id having {test} >= 3)"
        yield Case(
            f"`HAVING` {name}, sampled", count("-c", f"user_id HAVING {test} >= 3"), engines.jobs(sql, in_polars)
        )
    yield Case(
        "`retention` by day, sampled",
        command(setting, "retention", engines.events, "-c", "user_id", "--by", "day"),
        engines.jobs(
            "select cohort, day, count(*) from (select day, min(day) over (partition by user_id) cohort"
            " from (select distinct user_id, day from {events})) group by cohort, day",
            lambda rows: (
                rows.select("user_id", "day").unique().group_by("day", cohort=col("day").min().over("user_id")).len()
            ),
            "select cohort, later, count() from (select min(day) cohort, groupUniqArray(day) days from {events}"
            " group by user_id) array join days as later group by cohort, later",
        ),
    )
    yield Case(
        "`frequency`: the top 100 pages",
        command(setting, "frequency", engines.events, "-c", "page", "--top", 100),
        engines.jobs(
            "select page, count(*) n from {events} group by page order by n desc limit 100",
            lambda rows: rows.group_by("page").len().top_k(100, by="len"),
        ),
    )


def from_python(setting: Setting, engines: Engines) -> Iterator[Case]:
    """The rows are in memory, where ClickHouse is left out."""
    sys.path.insert(0, str(ROOT / "build/python"))
    import headcount

    polars, threads = engines.polars, setting.threads
    users = polars.col("user_id").approx_n_unique()
    frame = polars.read_parquet(engines.events, n_rows=setting.scaled(FRAME_ROWS))
    frame = frame.with_columns(polars.col("country").cast(polars.Categorical), shop=polars.col("user_id") % 100_000)
    frame = frame.with_columns(land=polars.col("country").cast(polars.String), share=polars.col("user_id") / 7)
    engines.duckdb.register("arrow", frame.to_arrow())
    engines.duckdb.execute("create table held as from arrow")
    pandas = cache(frame.to_pandas)

    def case(name: str, data: Callable[[], Any], key: str) -> Case:
        sql = f"select {key}, approx_count_distinct(user_id) from held group by {key}"
        peers: dict[str, Job] = {
            "Polars": lambda: frame.lazy().group_by(key).agg(users).collect(engine="streaming"),
            "DuckDB": lambda: engines.duckdb.sql(sql).to_arrow_table(),
        }
        return Case(
            name, lambda: headcount.count(data(), "user_id", by=key, threads=threads).report().to_polars(), peers
        )

    yield case("Python: a Polars frame, by a categorical", lambda: frame, "country")
    yield case("Python: a pandas frame, by a categorical", pandas, "country")
    yield case("Python: a DuckDB relation, by day", lambda: engines.duckdb.table("held"), "day")
    yield case("Python: 100,000 groups into a frame", lambda: frame, "shop")
    yield case("Python: a Polars frame, by a short text", lambda: frame, "land")
    yield case("Python: a pandas frame, by text objects", cache(lambda: pandas().astype({"land": object})), "land")

    def counted(name: str, data: Any, column: str, where: str | None = None) -> Case:
        rows = frame.lazy().filter(polars.sql_expr(where or "true"))
        sql = f"select approx_count_distinct({column}) from held where {where or 'true'}"
        peers: dict[str, Job] = {
            "Polars": lambda: rows.select(polars.col(column).approx_n_unique()).collect(engine="streaming"),
            "DuckDB": lambda: engines.duckdb.sql(sql).to_arrow_table(),
        }
        return Case(name, lambda: headcount.count(data, column, where=where, threads=threads).estimate, peers)

    yield counted("Python: a Polars frame's paths", frame, "page")
    yield counted("Python: a NumPy array of fractions", frame["share"].to_numpy(), "share")
    yield counted("Python: a Polars frame, where a text", frame, "user_id", f"land = '{frame['land'][0]}'")


def seconds_of(job: Job) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def features(setting: Setting) -> str:
    """conditions, functions, metrics, questions about each ID and Python, beside the fastest peer"""
    events = setting.workloads[0].path.with_name("events.snappy.parquet")
    bring_into_cache(events)
    engines = Engines(events, setting.threads)
    rows, leads = [], []
    for cases in conditions, questions, from_python:
        for case in cases(setting, engines):
            print(f"  {case.name}", file=sys.stderr)
            ours, theirs, peer = best_of(partial(seconds_of, case.ours)), math.inf, MISSING
            for name, job in case.peers.items() if setting.with_peers else ():
                theirs, peer = min((theirs, peer), (best_of(partial(seconds_of, job), 1.3 * theirs), name))
            row = {"Case": case.name, "Time": duration(ours)}
            if setting.with_peers:
                leads.append(theirs / ours)
                row |= {"Fastest peer": peer, "Its time": duration(theirs), "Lead": times(leads[-1])}
            rows.append(row)
    mean = f"\n\nThe geometric mean of the leads is {times(statistics.geometric_mean(leads))}." if leads else ""
    return table(rows) + mean
