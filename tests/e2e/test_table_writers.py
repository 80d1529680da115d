"""Tables that deltalake and PyIceberg write, against what their own readers return."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import BucketTransform, DayTransform, IdentityTransform, MonthTransform
from pyiceberg.types import LongType, StringType

import headcount as package

TESTS = ["id >= 0", "id < 150", "land = 'a/b=c %'", "land IS NULL", "ts >= '2026-01-03 05:00:00'", "price > 2.5"]


def rows(first, seed):
    rng = random.Random(seed)
    count = 100
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=seed)
    return pa.table(
        {
            "id": pa.array([first + rng.randrange(count) for _ in range(count)], pa.int32()),
            "land": rng.choices(["fr", "a/b=c %", "é", None], k=count),
            "day": [date(2026, 1, rng.randint(1, 2)) for _ in range(count)],
            "ts": [start + timedelta(microseconds=rng.randrange(10**11)) for _ in range(count)],
            "price": pa.array(
                [Decimal(rng.randrange(100 + 100 * seed)) / 100 for _ in range(count)], pa.decimal128(9, 2)
            ),
            "user": [rng.choice([None, {"name": f"u{rng.randrange(30)}"}]) for _ in range(count)],
            "marks": pa.array(
                [{f"k{rng.randrange(9)}": rng.randrange(50)} for _ in range(count)], pa.map_(pa.string(), pa.int64())
            ),
            "tags": [rng.sample(range(40), rng.randrange(3)) for _ in range(count)],
        }
    )


def assert_same(headcount, expected, *arguments, tests=TESTS):
    database = duckdb.connect()
    database.execute("SET TimeZone = 'UTC'")
    database.register("t", expected)
    columns = [{"user": "user.name"}.get(name, name) for name in expected.column_names if name not in ("tags", "marks")]
    for test in tests:
        got = headcount.json(
            "count", *arguments, *(f"--column={name}" for name in columns), "--sketch", "exact", "--where", test
        )
        counts = ", ".join(f"count(DISTINCT t.{name}), count(t.{name})" for name in columns)
        want = database.execute(f"SELECT {counts} FROM t WHERE {test}").fetchone()
        assert tuple(row[field] for row in got for field in ("estimate", "values")) == want, test
    keys, values = zip(*(pair for row in expected["marks"].to_pylist() for pair in row), strict=True)
    tags = [tag for row in expected["tags"].to_pylist() for tag in row]
    for name, elements in {"tags": tags, "marks.key": keys, "marks.value": values}.items():
        row = headcount.count(*arguments, "-c", name)
        assert (row["estimate"], row["values"]) == (len(set(elements)), len(elements)), name


def delta_rows(version=None):
    return pa.table(
        QueryBuilder().register("t", DeltaTable("t", version=version)).execute("SELECT * FROM t").read_all()
    )


@pytest.mark.parametrize("partition_by", [None, ["land", "day"]])
def test_a_delta_table_has_the_rows_that_deltalake_reads(headcount, partition_by):
    for seed in range(3):
        write_deltalake("t", rows(100 * seed, seed), mode="append", partition_by=partition_by)
    DeltaTable("t").delete("id % 7 = 0")
    DeltaTable("t").create_checkpoint()
    wider = rows(250, 3).append_column("plan", pa.array(["free", "pro"] * 50))
    write_deltalake("t", wider, mode="append", schema_mode="merge")
    DeltaTable("t").update({"id": "id + 1000"}, predicate="id < 20")
    DeltaTable("t").compact_logs(4, 5)
    DeltaTable("t").optimize.compact()
    for version in (1, 3, 5):
        assert_same(headcount, delta_rows(version), "t", "--snapshot", version, tests=TESTS[:2])
    expected = delta_rows()
    for version in range(3):
        Path(f"t/_delta_log/{version:020}.json").unlink()
    assert_same(headcount, expected, Path("t").rename("moved"))


def test_a_checkpoints_statistics_prune_also_as_columns(headcount):
    for seed in (0, 2):
        write_deltalake("t", rows(100 * seed, seed), mode="append")
    (early,) = map(Path, DeltaTable("t", version=0).file_uris())
    settings = {"delta.checkpoint.writeStatsAsJson": "false", "delta.checkpoint.writeStatsAsStruct": "true"}
    DeltaTable("t").alter.set_table_properties(settings)
    DeltaTable("t").create_checkpoint()
    (checkpoint,) = Path("t/_delta_log").glob("*.checkpoint.parquet")
    assert "stats" not in pq.read_schema(checkpoint).field("add").type.names
    expected = delta_rows()
    assert_same(headcount, expected, "t")
    early.unlink()
    for test in ("id >= 100", "ts >= '2026-01-03'"):
        assert headcount.count("t", "-c", "id", "--where", test)["values"] == 100


@pytest.mark.parametrize(
    "properties",
    [{"format-version": "1"}, {"write.avro.compression-codec": "zstd", "write.metadata.metrics.default": "none"}],
    ids=["version 1", "version 2 without metrics"],
)
def test_an_iceberg_table_has_the_rows_that_pyiceberg_reads(headcount, tmp_path, properties):
    catalog = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=tmp_path.as_uri())
    catalog.create_namespace("lake")
    table = catalog.create_table("lake.t", rows(0, 0).schema, properties=properties)
    assert headcount.count("lake/t", "-c", "id")["values"] == 0
    table.append(rows(0, 0))
    first = table.current_snapshot().snapshot_id
    table.update_spec().add_field("land", IdentityTransform()).add_field("ts", DayTransform(), "ts_day").commit()
    table.append(rows(100, 1))
    table.update_spec().remove_field("ts_day").add_field("id", BucketTransform(2), "bucket").commit()
    table.update_spec().add_field("day", MonthTransform(), "month").commit()
    table.append(rows(200, 2))
    table.delete("id > 90 and id < 110")
    with table.update_schema() as schema:
        schema.update_column("id", LongType()).rename_column("day", "date").add_column("plan", StringType())
    assert_same(headcount, table.scan(snapshot_id=first).to_arrow(), "lake/t", "--snapshot", first, tests=TESTS[:2])
    assert_same(
        headcount, table.scan().to_arrow(), Path("lake/t").rename("moved"), tests=[*TESTS, "date = '2026-01-02'"]
    )
    for path in Path("moved/data").glob("land=*/ts_day=2026-01-02/*"):
        path.unlink()
    assert headcount.count("moved", "-c", "id", "--where", "ts >= '2026-01-03'")["values"] > 0
    assert "live file" in headcount.refusal("count", "moved", "-c", "id")


def test_binary_partition_values_are_the_bytes_that_were_written(headcount):
    keys = [b"\x00\x01", b"\xff/", b"ab"]
    write_deltalake("t", pa.table({"id": [1, 2, 3], "key": keys}), partition_by="key")
    pq.write_table(pa.table({"key": keys}), "plain.parquet")
    assert headcount.count("t", "plain.parquet", "-c", "key")["estimate"] == 3


def test_a_null_partition_value_survives_a_checkpoint(headcount):
    write_deltalake("t", pa.table({"id": [1, 2], "key": ["a", None]}), partition_by="key")
    DeltaTable("t").create_checkpoint()
    assert headcount.count("t", "-c", "key")["nulls"] == 1


def iceberg_table(tmp_path, **properties):
    catalog = SqlCatalog("c", uri="sqlite:///:memory:", warehouse=(tmp_path / "lake").as_uri())
    catalog.create_namespace("n")
    table = catalog.create_table("n.t", pa.schema({"id": pa.int64()}), properties=properties)
    table.append(pa.table({"id": [1, 2]}))
    return table


@pytest.mark.parametrize("folder", ["apart/metadata", "apart/t", "n/t/meta"])
def test_the_data_are_found_from_metadata_that_lie_elsewhere(headcount, tmp_path, folder):
    table = iceberg_table(tmp_path, **{"write.metadata.path": (tmp_path / "lake" / folder).as_uri()})
    name = table.metadata_location.rpartition("/")[2]
    assert headcount.count(f"lake/{folder}/{name}")["estimate"] == 2
    Path("lake").rename("moved")
    assert headcount.count(f"moved/{folder}/{name}")["estimate"] == 2


@pytest.mark.usefixtures("headcount")
def test_python_takes_the_version_that_a_table_object_has(tmp_path):
    for first in (0, 10):
        write_deltalake("a b%", pa.table({"id": range(first, first + 10)}), mode="append")
    iceberg = iceberg_table(tmp_path)
    iceberg.catalog.load_table("n.t").append(pa.table({"id": [30]}))
    tables = [DeltaTable("a b%", version=0), DeltaTable("a b%"), iceberg]
    assert [package.count(table, "id").estimate for table in tables] == [10, 20, 2]
    assert package.count([tables[0], iceberg.refresh()], "id").estimate == 11
