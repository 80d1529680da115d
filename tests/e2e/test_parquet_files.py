"""What the command makes of Parquet's types, of files that differ, and of files that it must refuse."""

import base64
import math
import os
import random
import struct
import uuid
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption
import pytest
from parquet_tables import WRITERS, counts_of, random_table

DEVICE = uuid.UUID("8f14e45f-ceea-467f-a1d2-91b7c3a6d0e4")
INSTANT = datetime(2026, 1, 31, 8, 30, 15, 123_000)
NUMBER_TYPES = [pa.int8(), pa.uint8(), pa.int16(), pa.uint32(), pa.uint64(), pa.float16(), pa.float32(), pa.float64()]
DECIMAL_TYPES = [pa.decimal32(5, 2), pa.decimal64(18, 7), pa.decimal128(38, 20), pa.decimal256(76, 40)]

# One ID each, in every type that can hold it.
SAME_IDS = {
    "whole": [pa.array([42], kind) for kind in NUMBER_TYPES + DECIMAL_TYPES] + [pa.array(["42"]), pa.array([b"42.0"])],
    "wide": [pa.array([2**64 - 1], kind) for kind in (pa.uint64(), pa.decimal128(20))] + [pa.array([str(2**64 - 1)])],
    "fraction": [pa.array([Decimal("-1.5")], kind) for kind in DECIMAL_TYPES] + [pa.array(["-1.5"])],
    "float": [pa.array([-1.5], kind) for kind in NUMBER_TYPES[-3:]],
    "nan": [pa.array([math.nan, -math.nan], kind) for kind in NUMBER_TYPES[-3:]],
    "zero": [pa.array([0.0, -0.0], kind) for kind in NUMBER_TYPES[-3:]] + [pa.array([0])],
    "uuid": [pa.array([DEVICE.bytes], pa.uuid()), pa.array([str(DEVICE).upper()])],
    "date": [pa.array([date(2026, 1, 31)]), pa.array(["2026-01-31"])],
    "instant": [pa.array([INSTANT], pa.timestamp(unit, zone)) for unit in ("ms", "us", "ns") for zone in (None, "UTC")],
    "time": [pa.array([time(8, 30, 15)], kind) for kind in (pa.time32("ms"), pa.time64("us"), pa.time64("ns"))],
    "bytes": [pa.array([b"{}"], kind) for kind in (pa.binary(), pa.binary(2))] + [pa.array(["{}"], pa.json_())],
}


@pytest.mark.parametrize("name", SAME_IDS)
def test_an_id_is_one_in_files_that_differ_in_type_and_column_order(headcount, name):
    for number, ids in enumerate(SAME_IDS[name]):
        other = pa.array(range(len(ids)))
        pq.write_table(pa.table({"id": ids, "other": other}), f"{number}-new.parquet", store_decimal_as_integer=True)
        pq.write_table(pa.table({"other": other, "id": ids}), f"{number}-old.parquet", flavor="spark")
    values = 2 * sum(map(len, SAME_IDS[name]))
    for sketch in ("hll", "exact"):
        assert counts_of(headcount.json("count", ".", "-c", "id", "--sketch", sketch)) == {"id": (1, values, 0)}


def test_decimals_of_every_width_equal_their_digits(headcount):
    numbers = []
    for digits in range(1, 77):
        ends = [10**digits - 1, 1 - 10**digits]
        pq.write_table(pa.table({"id": pa.array(map(Decimal, ends), pa.decimal256(digits))}), f"{digits}.parquet")
        numbers += ends
    Path("text.csv").write_text("\n".join(["id", *map(str, numbers)]))
    assert counts_of(headcount.json("count", ".")) == {"id": (152, 304, 0)}


def test_int96_instants_beyond_64_bits_of_nanoseconds_stay_apart(headcount):
    """They are 2^64 ns apart, less the part that microseconds cannot hold."""
    instants = pa.array([0, 2**64 // 1000, 253_402_300_799 * 10**6, -62_135_596_800 * 10**6], pa.timestamp("us"))
    pq.write_table(pa.table({"id": instants}), "old.parquet", use_deprecated_int96_timestamps=True)
    pq.write_table(pa.table({"id": instants}), "new.parquet")
    assert counts_of(headcount.json("count", ".")) == {"id": (4, 8, 0)}


def test_the_leaves_of_maps_structs_and_lists_have_dotted_paths(headcount):
    rows = [
        {"cart": [{"sku": 1, "tags": ["a", None]}, None, {"sku": 1}], "seen": [("x", 5), ("y", None)], "none": None},
        {"cart": [], "seen": []},
        {},
        {"cart": [{"sku": 2, "tags": []}], "seen": [("x", 6)]},
    ]
    item = pa.struct({"sku": pa.int64(), "tags": pa.list_(pa.string())})
    schema = pa.schema({"cart": pa.list_(item), "seen": pa.map_(pa.string(), pa.int32()), "none": pa.null()})
    for compliant in (True, False):
        pq.write_table(pa.Table.from_pylist(rows, schema), "nested.parquet", use_compliant_nested_type=compliant)
        assert counts_of(headcount.json("count", "nested.parquet", "--all-columns")) == {
            "cart.sku": (2, 3, 1),
            "cart.tags": (1, 1, 1),
            "seen.key": (2, 3, 0),
            "seen.value": (2, 2, 1),
            "none": (0, 0, 4),
        }
    assert "list" in headcount.refusal("count", "nested.parquet", "-c", "none", "--by", "cart.sku")


def test_entries_of_a_dictionary_that_no_row_uses_are_not_counted(headcount):
    indices = random.Random(1).choices(range(5, 50_000, 40), k=30_000)
    ids = pa.DictionaryArray.from_arrays(indices, [f"id-{number}" for number in range(50_000)])
    pq.write_table(pa.table({"id": ids}), "sparse.parquet")
    assert counts_of(headcount.json("count", "sparse.parquet")) == {"id": (len(set(indices)), 30_000, 0)}


def test_empty_row_groups_are_passed_over(headcount):
    table = pa.table({"id": [1, 2, None], "day": ["a"] * 3})
    with pq.ParquetWriter("gaps.parquet", table.schema) as writer:
        for rows in (0, 3, 0, 1, 0):
            writer.write_table(table.slice(0, rows))
    for grouping in ([], ["--by", "day"]):
        assert counts_of(headcount.json("count", "gaps.parquet", "-c", "id", *grouping)) == {"id": (2, 3, 1)}


def test_inspect_shows_rows_codecs_and_types(headcount):
    columns = "i::UBIGINT AS n, uuid() AS device, [i::DECIMAL(20, 2)] AS prices, {'at': now()} AS event, 'a' AS name"
    duckdb.sql(f"COPY (SELECT {columns} FROM range(5) t(i)) TO 'types.parquet' (COMPRESSION zstd)")
    facts = headcount.json("inspect", "types.parquet")
    assert (facts["format"], facts["rows"], facts["row_groups"], facts["codec"]) == ("parquet", 5, 1, "zstd")
    assert facts["created_by"].startswith("DuckDB")
    assert {column["name"]: column["type"] for column in facts["columns"]} == {
        "n": "uint64",
        "device": "uuid",
        "prices": "list<decimal(20,2)>",
        "event.at": "timestamp(us)",
        "name": "string",
    }


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_changed_value_fails_its_checksum(headcount, version):
    options = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    pq.write_table(pa.table({"id": ["first", "second"]}), "checked.parquet", data_page_version=version, **options)
    path = Path("checked.parquet")
    path.write_bytes(path.read_bytes().replace(b"second", b"secont"))
    message = headcount.refusal("count", path)
    assert "checked.parquet: column id, row group 0, page at byte 4: its checksum does not match" in message


class OpenKeyService(encryption.KmsClient):
    def wrap_key(self, key_bytes, master_key_identifier):
        return base64.b64encode(key_bytes)


@pytest.mark.parametrize("plain_footer", [False, True])
def test_encryption_is_refused_by_name(headcount, plain_footer):
    keys = encryption.EncryptionConfiguration("footer", column_keys={"key": ["secret"]}, plaintext_footer=plain_footer)
    factory = encryption.CryptoFactory(lambda _: OpenKeyService())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), keys)
    pq.write_table(pa.table({"secret": [1, 2], "open": [3, 4]}), "locked.parquet", encryption_properties=properties)
    assert "is encrypted" in headcount.refusal("count", "locked.parquet", "-c", "secret")
    if plain_footer:
        assert headcount.count("locked.parquet", "-c", "open")["estimate"] == 2


def test_a_footer_over_the_limit_is_refused_unread(headcount):
    with open("huge.parquet", "wb") as file:
        file.write(b"PAR1")
        file.seek(600 << 20, os.SEEK_CUR)
        file.write(struct.pack("<I4s", 600 << 20, b"PAR1"))
    assert "over the limit of 512 MiB" in headcount.refusal("count", "huge.parquet")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_cut_file_is_refused_and_a_changed_one_never_crashes(headcount, writer):
    """tests/input/parquet/test_damage.c tries every length and every byte of smaller files."""
    WRITERS[writer](random_table(2, 200), "whole.parquet", 2)
    whole = Path("whole.parquet").read_bytes()
    rng = random.Random(3)
    for size in [4, 5, 12, len(whole) - 1, *rng.sample(range(4, len(whole)), 10)]:
        Path("cut.parquet").write_bytes(whole[:size])
        assert "cut.parquet: " in headcount.refusal("count", "cut.parquet", "--all-columns")
    for at in rng.sample(range(4, len(whole)), 30):
        Path("changed.parquet").write_bytes(whole[:at] + bytes([whole[at] ^ rng.randint(1, 255)]) + whole[at + 1 :])
        done = headcount.run("count", "changed.parquet", "--all-columns")
        assert done.returncode == 0 or (done.returncode, done.stdout) == (1, b""), (at, done.stderr)


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_a_page_that_does_not_fit_in_memory_is_refused(headcount, use_dictionary):
    table = pa.table({"id": [f"{i:>40000}" for i in range(500)]})
    pq.write_table(table, "a.parquet", compression="zstd", use_dictionary=use_dictionary)
    message = headcount.refusal("count", "a.parquet", "--memory", "4M")
    assert "a.parquet: column id" in message and "the page would take" in message
    assert headcount.count("a.parquet", "--memory", "40M")["estimate"] == 500
