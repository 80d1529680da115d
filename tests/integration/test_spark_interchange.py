"""Interchange with Spark's hll_sketch_agg and hll_union, which are the Java library of DataSketches."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from interchange import INTEGERS, TEXTS, numbers
from test_datasketches import Hll

SIZES = {"list": 4, "set": 200, "few registers": 1000, "large": 40_000}
HLL = Hll(12)
FLAGS = ["--hash", "datasketches", "-p", "12"]


def url(name):
    return Path(name).resolve().as_uri()


def write_groups(name, ids_of_size):
    tables = [pa.table({"id": (ids := ids_of_size(size)), "size": [key] * len(ids)}) for key, size in SIZES.items()]
    pq.write_table(pa.concat_tables(tables), name)


def exported_states(headcount, path):
    rows = headcount.json("export", path, "--as", "datasketches")
    return {row["group"]["size"]: HLL.state(bytes.fromhex(row["sketch"])) for row in rows}


def test_each_type_gives_the_registers_of_hll_sketch_agg(headcount, spark):
    columns = {"long": INTEGERS, "int": INTEGERS[:6], "text": TEXTS, "bytes": [b"", b"\xff\0"]}
    columns = {name: values + [None] * (len(TEXTS) - len(values)) for name, values in columns.items()}
    pq.write_table(pa.table({**columns, "int": pa.array(columns["int"], pa.int32())}), "ids.parquet")
    theirs = spark.read.parquet(url("ids.parquet")).selectExpr(*(f"hll_sketch_agg({c}) {c}" for c in columns)).first()
    headcount.json("count", "ids.parquet", "--all-columns", *FLAGS, "--text-as", "text", "-o", "ours.hcs")
    ours = headcount.json("export", "ours.hcs", "--as", "datasketches")
    assert {row["column"]: HLL.state(bytes.fromhex(row["sketch"])) for row in ours} == {
        name: HLL.state(bytes(theirs[name])) for name in columns
    }


def test_grouped_unions_count_shared_ids_once_on_both_sides(headcount, spark):
    write_groups("ours.parquet", lambda size: numbers(0, size))
    write_groups("theirs.parquet", lambda size: numbers(size // 2, size * 3 // 2))
    headcount.json("count", "ours.parquet", "-c", "id", "--by", "size", *FLAGS, "-o", "ours.hcs")
    Path("ours.csv").write_bytes(HLL.export(headcount))

    def sketches(*names):
        return spark.sql(
            "SELECT size, hll_sketch_agg(id) id FROM {ids} GROUP BY size", ids=spark.read.parquet(*map(url, names))
        )

    sketches("theirs.parquet").write.parquet(url("sketches"), partitionBy="size")
    expected = {row.size: HLL.state(bytes(row.id)) for row in sketches("ours.parquet", "theirs.parquet").collect()}
    united = spark.sql(
        "SELECT size, hll_union(unhex(sketch), id) AS both, hll_sketch_estimate(both) estimate "
        "FROM {ours} JOIN {theirs} USING (size)",
        ours=spark.read.csv(url("ours.csv"), "column string, size string, sketch string", header=True, escape='"'),
        theirs=spark.read.parquet(url("sketches")),
    ).collect()
    totals = pytest.approx({key: size * 3 // 2 for key, size in SIZES.items()}, rel=0.05)
    assert {row.size: HLL.state(bytes(row.both)) for row in united} == expected
    assert {row.size: row.estimate for row in united} == totals

    headcount.json("import", "sketches", "--from", "datasketches", "-o", "theirs.hcs")
    merged = headcount.json("merge", "ours.hcs", "theirs.hcs", "-o", "both.hcs")
    assert exported_states(headcount, "both.hcs") == expected
    assert {row["group"]["size"]: row["estimate"] for row in merged} == totals
