"""The formats of results, the types of their keys, and what -o may replace."""

import csv
import json
import os
import stat
from datetime import date, datetime, time, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mock_server import MockServer, isolate
from small_files import bytes_of, write, write_ids, write_parquet
from terminal import OnTerminal

import headcount as hc

MOMENT = datetime(2026, 2, 4, 8, 30, 1, 500_000, tzinfo=timezone.utc)
# A column's type, its values in the order of their groups, their labels, and the key's type.
KEYS = {
    "small": (pa.int8(), [-5, 7], ["-5", "7"], pa.int64()),
    "unsigned": (pa.uint64(), [1, 2**64 - 1], ["1", "18446744073709551615"], pa.uint64()),
    "real": (pa.float64(), [2.0, -1.5, 1e20], ["2", "-1.5", "100000000000000000000"], pa.float64()),
    "decimal": (pa.decimal128(9, 2), [Decimal(3), Decimal("-0.50")], ["3", "-0.5"], pa.decimal128(38, 2)),
    "boolean": (pa.bool_(), [False, True], ["false", "true"], pa.bool_()),
    "date": (pa.date32(), [date(1969, 12, 31), date(2026, 1, 31)], ["1969-12-31", "2026-01-31"], pa.date32()),
    "time": (pa.time32("ms"), [time(8, 30, 1, 500_000)], ["08:30:01.500"], pa.time64("us")),
    "instant": (pa.timestamp("ms", "UTC"), [MOMENT], ["2026-02-04T08:30:01.500Z"], pa.timestamp("ms", "UTC")),
    "digits": (pa.string(), ["10115", "", "007"], ["10115", "", "007"], pa.string()),
}


def read_by_all(name, field):
    """The field's values, as each reader of Parquet gives them."""
    yield pq.read_table(name)[field].to_pylist()
    yield pl.read_parquet(name)[field].to_list()
    yield duckdb.read_parquet(name).to_arrow_table()[field].to_pylist()


@pytest.mark.parametrize("kind", KEYS)
def test_a_key_keeps_its_type_and_its_labels_through_a_sketch_file(headcount, kind):
    stored, values, labels, wanted = KEYS[kind]
    values = [*values, None]
    write_parquet("a.parquet", {"id": range(len(values)), "k": pa.array(values, stored)})
    rows = headcount.json("count", "a.parquet", "-c", "id", "--by", "k", "-o", "a.hcs")
    assert [row["group"]["k"] for row in rows] == [*labels, None]
    assert headcount.run("report", "a.hcs", "--by", "k", "-o", "out.parquet").returncode == 0
    assert pq.read_schema("out.parquet").field("k").type == wanted
    assert list(read_by_all("out.parquet", "k")) == [values] * 3
    table = hc.load("a.hcs").report()
    assert pa.table(table)["group.k"].to_pylist() == [row["group.k"] for row in table] == [*labels, None]
    assert pa.table(table.typed())["k"].to_pylist() == [row["k"] for row in table.typed()] == values
    assert table.typed().to_polars()["k"].to_list() == values


def test_a_bucket_is_its_first_day_and_a_key_from_text_is_text(headcount):
    write("a.csv", "id,ts,n\n1,2026-02-04T08:30:00Z,7\n")
    keys = "ts:hour,ts:day,ts:week,ts:month,ts:quarter,ts:year,n"
    write("out.parquet", headcount.run("count", "a.csv", "-c", "id", "--by", keys, "--format", "parquet").stdout)
    (row,) = pq.read_table("out.parquet", columns=keys.split(",")).to_pylist()
    days = [date(2026, 2, 4), date(2026, 2, 2), date(2026, 2, 1), date(2026, 1, 1), date(2026, 1, 1)]
    assert list(row.values()) == [datetime(2026, 2, 4, 8), *days, "7"]


def test_a_key_beyond_its_type_is_printed_but_not_typed(headcount):
    columns = {"id": [1, 2], "ts": pa.array([datetime(2026, 1, 1), datetime(9999, 12, 31)])}
    count = [
        "count",
        write_parquet("a.parquet", columns, use_deprecated_int96_timestamps=True),
        "-c",
        "id",
        "--by",
        "ts",
    ]
    assert [row["group"]["ts"] for row in headcount.json(*count)] == ["2026-01-01T00:00:00Z", "9999-12-31T00:00:00Z"]
    assert "9999-12-31" in headcount.refusal(*count, "-o", "out.parquet")
    assert not Path("out.parquet").exists()


def test_all_formats_hold_the_same_rows_of_a_large_result(headcount):
    numbers = np.arange(70_000)
    text = pa.array([f'é"{n % 7}' for n in numbers], mask=numbers % 13 == 0)
    write_parquet(
        "a.parquet",
        {"id": numbers % 3, "n": numbers, "odd": pa.array(numbers % 2 == 1, mask=numbers % 5 == 0), "t": text},
    )
    outputs = [word for ending in ("parquet", "csv", "json", "jsonl") for word in ("-o", f"out.{ending}")]
    done = headcount.run("count", "a.parquet", "-c", "id", "--by", "n,odd,t", "--threads", 3, *outputs)
    assert (done.returncode, done.stdout) == (0, b"")
    assert pq.read_metadata("out.parquet").num_row_groups > 1
    for field in "n", "odd", "t":
        assert list(read_by_all("out.parquet", field)) == [pq.read_table("a.parquet")[field].to_pylist()] * 3
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert lines == json.loads(bytes_of("out.json"))
    assert [row["group"]["t"] for row in lines] == text.to_pylist()
    assert [row["t"] or None for row in csv.DictReader(Path("out.csv").read_text().splitlines())] == text.to_pylist()


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.json", "out.jsonl"])
def test_a_result_of_any_command_is_replaced(headcount, name):
    write("a.csv", "id,day\n1,2026-01-01\n1,2026-01-02\n"), write(name, "")
    for words in (
        "count a.csv -c id --by day --where id=7",
        "count a.csv -c id --by day --wide",
        "retention a.csv -c id --by day",
        "overlap a.csv a.csv -c id",
        "overlap a.csv -c id --by day",
        "frequency a.csv -c id",
        "count a.csv -c id",
    ):
        done = headcount.run(*words.split(), "-o", name)
        assert (done.returncode, done.stdout) == (0, b""), (words, done.stderr)
    assert duckdb.sql(f"SELECT estimate FROM '{name}'").fetchall() == [(1,)]


def test_an_export_or_an_input_is_never_replaced(headcount):
    before = bytes_of(write_ids("orders.csv", [1]))
    assert "lacks the fields" in headcount.refusal("count", write_ids("a.csv", [1]), "-o", "orders.csv")
    write("t/old.csv", "estimate,low,high\n1,1,1\n"), os.link("t/old.csv", "same.csv")
    for source in "t/old.csv", "t", "t/*.csv":
        assert "one of the inputs" in headcount.refusal("count", source, "-c", "low", "-o", "same.csv")
    assert "saves no sketches" in headcount.refusal("frequency", "a.csv", "-o", "a.hcs", status=2)
    with pytest.raises(hc.FileError, match="lacks the fields"):
        hc.count("a.csv").report().save("orders.csv")
    assert bytes_of("orders.csv") == before


@pytest.mark.parametrize(
    "words",
    ["count a.csv", "retention a.csv --by day", "overlap a.csv a.csv", "frequency a.csv", "frequency a.csv --base 2"],
)
@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_a_result_is_as_private_as_its_input(headcount, words, mode):
    os.chmod(write("a.csv", "id,day\n1,2026-01-01\n"), mode)
    assert headcount.run(*words.split(), "-c", "id", "-o", "out.csv", umask=0o022).returncode == 0
    assert stat.S_IMODE(os.stat("out.csv").st_mode) == mode


def test_a_result_goes_to_s3_and_replaces_only_a_result(headcount, monkeypatch):
    with MockServer() as server:
        isolate(monkeypatch, server.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "KEYID"), monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        server.add("/bucket/orders.csv", b"id\n1\n")
        for ids in [1], [1, 2]:
            assert headcount.run("count", write_ids("a.csv", ids), "-o", "s3://bucket/out.parquet").returncode == 0
        assert headcount.count("s3://bucket/out.parquet", "-c", "estimate", "--where", "estimate = 2")["estimate"] == 1
        assert "lacks the fields" in headcount.refusal("count", "a.csv", "-o", "s3://bucket/orders.csv")


def test_none_prints_nothing_and_parquet_not_to_a_terminal(headcount):
    done = headcount.run("count", write_ids("a.csv", [1]), "--format", "none", "-o", "a.hcs")
    assert (done.returncode, done.stdout, hc.load("a.hcs").estimate) == (0, b"", 1)
    with OnTerminal(headcount, "count", "a.csv", "--format", "parquet", result_too=True) as run:
        run.wait_for(b"not written to a terminal")
