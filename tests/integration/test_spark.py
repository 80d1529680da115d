"""headcount.spark on a real cluster gives the bytes of a single run of the command."""

import re
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from made_tables import Delta, Iceberg
from mock_server import MockServer
from pyspark import TaskContext
from pyspark.resource import ResourceProfileBuilder, TaskResourceRequests
from spark_cluster import GPUS, STAND_IN, kill, wait_for

import headcount as hc
import headcount.spark as hc_spark

ROOT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")


def events(seed, rows):
    rng = np.random.default_rng(seed)
    ids = pa.array(rng.integers(0, 50_000, rows), mask=rng.random(rows) < 0.01)
    times = pa.array(rng.integers(0, 3 * 86_400, rows) * 10**6, pa.timestamp("us", "UTC"))
    return pa.table({"id": ids, "ts": times, "country": rng.choice(["DE", "FR"], rows)})


def single_run(headcount, *arguments):
    headcount.json("count", *arguments, "-o", "single.hcs")
    return Path("single.hcs").read_bytes()


def test_files_large_and_small_give_the_bytes_of_a_single_run(headcount, spark):
    for shop in "abc":
        Path(f"events/shop={shop}").mkdir(parents=True)
    pq.write_table(events(1, 100_000), "events/shop=a/large.parquet", row_group_size=9000)
    pyarrow.csv.write_csv(events(2, 30_000), "events/shop=b/large.csv")
    pq.write_table(events(3, 100), "events/shop=b/small.parquet")
    Path("events/shop=c/rounded.csv").write_text("id,ts,country\n1.23457E+11,2026-01-01,DE\n")
    options = {"by": ["shop", "ts:day"], "where": "country = DE", "allow_rounded": True}
    counted = hc_spark.count("events", "id", **options, shards=7, spark=spark)
    assert bytes(counted) == single_run(
        headcount, "events", "-c", "id", "--by", "shop,ts:day", "--where", "country = DE", "--allow-rounded"
    )
    with pytest.warns(hc.DataWarning, match="no key=value folder passes"):
        assert hc_spark.count("events", "id", where="shop = z").estimate == 0


@pytest.mark.filterwarnings("ignore:.*it is empty")
def test_a_shard_may_lack_a_column_that_another_has(headcount, spark):
    Path("in").mkdir()
    Path("in/a.jsonl").write_text('{"uid": 1, "at": 1769900000}\n')
    Path("in/b.csv").write_text("id,at,padding\n2,1769800000,abc\n")
    Path("in/empty.csv").touch()
    options = {"by": "at:day", "time_format": "s", "time_zone": "Asia/Tokyo", "missing_column": "null", "shards": 3}
    flags = "--by", "at:day", "--time-format", "s", "--time-zone", "Asia/Tokyo", "--missing-column", "null"
    with pytest.raises(hc.InputError, match=r"no file has the column 'typo'$"):
        hc_spark.count("in", "coalesce(id, uid, typo)", **options)
    counted = hc_spark.count("in", "coalesce(id, uid)", **options)
    assert bytes(counted) == single_run(headcount, "in", "-c", "coalesce(id, uid)", *flags)


def test_tables_with_deleted_rows_give_the_bytes_of_a_single_run(headcount, spark):
    delta, iceberg = (kind(kind.__name__, {"id": "long", "shop": "string"}, ["shop"]) for kind in (Delta, Iceberg))
    for seed, shop in enumerate("abc"):
        ids = events(seed, 20_000).select(["id"])
        added = delta.add(f"{shop}.parquet", ids, {"shop": shop}, row_group_size=3000)
        delta.commit(delta.delete(added, range(0, 20_000, 7))[1])
        iceberg.delete_positions({iceberg.add(ids, {"shop": shop}): range(0, 20_000, 3)}, {"shop": shop})
    iceberg.commit()
    counted = hc_spark.count(["Delta", "Iceberg"], "id", by="shop", where="shop != b", shards=4, spark=spark)
    assert bytes(counted) == single_run(
        headcount, "Delta", "Iceberg", "-c", "id", "--by", "shop", "--where", "shop != b"
    )
    earlier = hc_spark.count("Delta", "id", snapshot=1, shards=2, spark=spark)
    assert bytes(earlier) == single_run(headcount, "Delta", "-c", "id", "--snapshot", 1)


def test_a_data_frame_gives_the_bytes_of_its_parquet_file(headcount, spark):
    table = events(4, 30_000)
    user = pa.StructArray.from_arrays([table["id"].combine_chunks()], ["id"])
    pq.write_table(table.append_column("user", user), "events.parquet")
    frame = spark.read.parquet(Path("events.parquet").resolve().as_uri())
    # The column that is not named would fail if Spark worked it out, and one of the partitions is empty.
    frame = frame.repartition(3, "country").selectExpr("*", "raise_error('unused') AS other")
    with pytest.raises(hc.UsageError, match="time_zone='Asia/Tokyo'"):
        hc_spark.count(frame, "user.id", by="ts:day")
    counted = hc_spark.count(frame, "user.id", by="ts:day", key=["id", "Country"], time_zone="UTC")
    assert bytes(counted) == single_run(
        headcount, "events.parquet", "-c", "user.id", "--by", "ts:day", "--key", "id,Country"
    )
    assert hc_spark.count(frame.limit(0), "id").estimate == 0
    with pytest.raises(hc.InputError, match="there is no column 'user.name'"):
        hc_spark.count(frame, "user.name")


def test_wrong_requests_fail_before_a_task_starts(spark):
    with pytest.raises(hc.UsageError, match="cannot read a pipe"):
        hc_spark.count("-", "id")
    with pytest.raises(hc.UsageError, match="name the columns"):
        hc_spark.count(ROOT / "data/visits.parquet")
    with pytest.raises(hc.UsageError, match="-p cannot be 25"):
        hc_spark.count(ROOT / "data/visits.parquet", "user_id", precision=25)


def test_a_task_counts_on_the_gpu_that_spark_gave_it(headcount, spark):
    if not (STAND_IN / "libcuda.so.1").exists():
        pytest.skip("this build has no CUDA back end")
    pq.write_table(events(5, 5000), "events.parquet")
    shard = hc._shards.Shard(tuple(hc._shards.list_files("events.parquet", ())))

    def task(_):
        (gpu,) = TaskContext.get().resources()["gpu"].addresses
        try:
            yield gpu, bytes(shard.count(hc_spark._placed((("column", b"id"),))))
        except hc.DeviceError as error:
            yield gpu, str(error)

    profile = ResourceProfileBuilder().require(TaskResourceRequests().resource("gpu", 1)).build
    # A barrier makes the tasks run at once, so one on each worker.
    tasks = spark.sparkContext.parallelize(GPUS, len(GPUS)).barrier().mapPartitions(task).withResources(profile)
    outcomes = dict(tasks.collect())
    assert outcomes["0"] == single_run(headcount, "events.parquet", "-c", "id")
    assert re.search("(?i)cuda.* 5", outcomes["5"])


def test_the_manuals_example_runs(spark, monkeypatch):
    monkeypatch.chdir(ROOT)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/spark.md").read_text(), re.DOTALL)
    names = {}
    exec(example.replace('read.parquet("data', f'read.parquet("{ROOT.as_uri()}/data'), names)
    assert names["users"] == hc.count("data/visits.parquet", "user_id", by="ts:day")
    assert names["germans"].estimate == hc.count("data/visits.parquet", "user_id", where="country = DE").estimate


def test_a_worker_killed_midway_changes_no_byte(headcount, cluster, monkeypatch):
    """The server lets two tasks finish, and keeps the next two in the middle of their files until a worker is dead."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    fetched, held = [], set()
    killed = threading.Event()

    def hold(request):
        """A file this small is read in one request, after a probe of its first bytes."""
        if len(request.range) > 1024:
            fetched.append(request.path)
            if request.path not in fetched[:2] and not killed.is_set():
                held.add(request.path)
                killed.wait()

    def kill_a_worker():
        try:
            wait_for("both workers to be in a file", lambda: len(held) == 2)
            kill(cluster.workers[1])
        finally:
            killed.set()

    with MockServer() as server:
        urls = []
        for number in range(6):
            pq.write_table(events(number, 5000), "part.parquet")
            urls.append(server.add(f"/{number}.parquet", Path("part.parquet").read_bytes()))
        expected = single_run(headcount, *urls, "-c", "id", "--by", "country")
        server.intercept = hold
        killer = threading.Thread(target=kill_a_worker)
        killer.start()
        counted = hc_spark.count(urls, "id", by="country", shards=6)
        killer.join()
    # The survivor's file may be read twice too: Spark drops the output of a lost worker's whole host.
    assert max(fetched.count(path) for path in held) == 2
    assert bytes(counted) == expected
