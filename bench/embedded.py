"""headcount inside other programs: the C counter, and the DuckDB extension."""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import duckdb as duck
import pyarrow.parquet as pq
from measure import ROOT, Estimates, Headcount, Result, best_of
from setting import Setting
from tables import duration, percent, table, three_digits

IDS_PER_ARRAY = 4096
INTEGER = "(hash(i) >> 1)::bigint"
# The rows, and the SQL that makes row i.
COUNTER_IDS = {
    "64-bit integers": (50_000_000, INTEGER),
    "short texts": (10_000_000, "'user-' || hash(i) % 100000000"),
    "UUIDs as text": (10_000_000, "md5(i::varchar)::uuid::varchar"),
}
TABLE_ROWS = 100_000_000
TABLE_IDS = {"BIGINT": INTEGER, "VARCHAR": "'user-' || hash(i) % 100000000"}
TABLE_GROUPS = (1, 10, 1000)


def counter_seconds(kind: str, path: Path, per_call: int, expected: int) -> float:
    command = [str(ROOT / "build/bench/bench_counter"), kind, str(path), str(per_call)]
    seconds, estimate = subprocess.check_output(command, text=True).split()
    if int(estimate) != expected:
        raise ValueError(f"the counter gives {estimate}, but the file {expected}")
    return float(seconds)


def counter(setting: Setting) -> str:
    """Nanoseconds for each ID through the C counter, beside a plain Parquet file of the same IDs, on one thread."""
    subprocess.run(["cmake", "--build", ROOT / "build", "--target", "bench_counter"], capture_output=True, check=True)
    rows = []
    with tempfile.TemporaryDirectory(dir=setting.scratch) as scratch:
        file, bare = Path(scratch, "ids.parquet"), Path(scratch, "ids")
        for name, (count, value) in COUNTER_IDS.items():
            count, kind = setting.scaled(count), "integers" if value == INTEGER else "texts"
            made = duck.sql(f"select {value} as id from range({count}) rows(i)")
            assert made is not None
            ids = made.to_arrow_table()
            pq.write_table(ids, file, compression="none", use_dictionary=False)
            if kind == "integers":
                ids["id"].to_numpy().tofile(bare)
            else:
                duck.from_arrow(ids).write_csv(str(bare), header=False)
            from_file = Headcount(setting.headcount.binary, 1).measure("count", file, "--backend", "cpu")
            feed = partial(counter_seconds, kind, bare, expected=int(from_file.estimates[()]))
            seconds = {
                "One at a time": best_of(partial(feed, 1)),
                f"Arrays of {IDS_PER_ARRAY:,}": best_of(partial(feed, IDS_PER_ARRAY)),
                "Parquet file": from_file.seconds,
            }
            rows.append({"IDs": name} | {way: f"{three_digits(1e9 * s / count)} ns" for way, s in seconds.items()})
    return table(rows)


def answers(database: duck.DuckDBPyConnection, aggregate: str, groups: int) -> Estimates:
    query = f"select {f'team{groups}, ' * (groups > 1)}{aggregate} from events group by all"
    return {tuple(row[:-1]): row[-1] for row in database.execute(query).fetchall()}


def timed(database: duck.DuckDBPyConnection, function: str, groups: int) -> Result:
    estimates: Estimates = {}

    def run() -> float:
        started = time.perf_counter()
        estimates.update(answers(database, f"{function}(id)", groups))
        return time.perf_counter() - started

    return Result(best_of(run), 0, estimates)


def duckdb(setting: Setting) -> str:
    """hc_count in DuckDB beside its approx_count_distinct, on a table in memory."""
    extension = subprocess.check_output([ROOT / "scripts/duckdb-extension"], text=True).strip()
    rows = []
    for name, value in TABLE_IDS.items():
        with duck.connect(config={"allow_unsigned_extensions": True, "threads": setting.threads}) as database:
            database.load_extension(extension)
            teams = ", ".join(f"(hash(i, 1) % {groups})::integer as team{groups}" for groups in TABLE_GROUPS)
            database.sql(f"""create table events as select {value} as id, {teams}
                             from range({setting.scaled(TABLE_ROWS)}) rows(i)""")
            for groups in TABLE_GROUPS:
                grouped = groups > 1
                ours, theirs = (timed(database, call, groups) for call in ("hc_count", "approx_count_distinct"))
                truth = answers(database, "count(distinct id)", groups)
                rows.append(
                    {
                        "IDs": f"{name}, {groups:,} groups" if grouped else name,
                        "hc_count": duration(ours.seconds),
                        "approx_count_distinct": duration(theirs.seconds),
                        "Ratio": f"{ours.seconds / theirs.seconds:.2f}×",
                        "Our error": percent(ours.error(truth), grouped),
                        "Its error": percent(theirs.error(truth), grouped),
                    }
                )
    return table(rows)
