"""A plain key has its column's type, whatever values it holds, in a result and in a sketch file."""

import datetime
import decimal
import io

import hcs_format
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from small_files import bytes_of, write, write_parquet

MOMENT = datetime.datetime(2026, 1, 31, 8, 15, 0, 250_000, datetime.timezone.utc)
COLUMNS = {
    "zip": pa.array(["10115"]),
    "n": pa.array([7]),
    "big": pa.array([2**63], pa.uint64()),
    "paid": pa.array([True]),
    "real": pa.array([2.0]),
    "price": pa.array([decimal.Decimal("1.50")], pa.decimal128(38, 2)),
    "day": pa.array([MOMENT.date()]),
    "clock": pa.array([MOMENT.time()]),
    "ts": pa.array([MOMENT], pa.timestamp("us", "UTC")),
}


def result(headcount, *words):
    done = headcount.run(*words, "--format", "parquet")
    assert done.returncode == 0, done.stderr.decode()
    return pq.read_table(io.BytesIO(done.stdout))


def type_of(headcount, *words):
    return result(headcount, *words).schema.field("k").type


@pytest.mark.parametrize("where", ["id > 0", "id < 0"])
def test_each_type_comes_back_from_a_sketch_file_even_without_rows(headcount, where):
    write_parquet("a.parquet", {"id": [1], **COLUMNS})
    headcount.json("count", "a.parquet", "-c", "id", "--by", ",".join(COLUMNS), "--where", where, "-o", "a.hcs")
    table = result(headcount, "report", "a.hcs", "--all-keys")
    assert {name: table[name].to_pylist() for name in COLUMNS} == {
        name: values.to_pylist()[: where == "id > 0"] for name, values in COLUMNS.items()
    }
    assert [table[name].type for name in COLUMNS if name != "zip"] == [each.type for each in COLUMNS.values()][1:]


@pytest.mark.parametrize(
    ("other", "is_integer"),
    [
        (lambda: write_parquet("t/p=2/a.parquet", {"id": [2], "k": pa.array([8], pa.int16())}), True),
        (lambda: write_parquet("t/p=2/a.parquet", {"id": [2]}), True),
        (lambda: write("t/p=2/a.jsonl", '{"id": 2}\n'), True),
        (lambda: write("t/p=2/a.csv", "id,k\n2,8\n"), False),
        (lambda: write_parquet("t/p=2/k=8/a.parquet", {"id": [2]}), False),
    ],
    ids=["narrower", "lacking", "lacking json", "text file", "folder"],
)
def test_a_count_its_shards_and_a_store_agree_on_the_type(headcount, other, is_integer):
    write_parquet("t/p=1/a.parquet", {"id": [1], "k": [7]}), other()
    count = "count", "t", "-c", "id", "--by", "k", "--missing-column", "null"
    headcount.json(*count, "-o", "whole.hcs"), headcount.json(*count, "--store", "s")
    for shard in range(3):
        headcount.json(*count, "--shard", f"{shard}/3", "-o", f"shard-{shard}.hcs")
    for parts in "s", "shard-*.hcs":
        headcount.json("merge", parts, "-o", "merged.hcs")
        assert bytes_of("merged.hcs") == bytes_of("whole.hcs")
    assert (b"type" in dict(hcs_format.split(bytes_of("whole.hcs")))) == is_integer
    assert (type_of(headcount, "report", "s", "--by", "k", "--where", "k = 7") == pa.int64()) == is_integer


@pytest.mark.parametrize(
    ("key", "wanted"),
    [("coalesce(n, n2)", pa.int64()), ("nullif(n, 7)", pa.int64()), ("make_date(2026, n, n2)", pa.date32())],
)
def test_a_function_has_the_type_of_its_result(headcount, key, wanted):
    write_parquet("a.parquet", {"id": [1], "n": [7], "n2": pa.array([3], pa.int32())})
    assert type_of(headcount, "count", "a.parquet", "-c", "id", "--by", f"{key} AS k", "--null", "x") == wanted


@pytest.mark.parametrize("where", ["k IS NULL", "k = 1", "k = 5"])
def test_a_tables_partition_has_the_tables_type(headcount, where):
    write_deltalake("t", pa.table({"k": [1, None], "id": [1, 2]}), partition_by=["k"])
    assert type_of(headcount, "count", "t", "-c", "id", "--by", "k", "--where", where) == pa.int64()
