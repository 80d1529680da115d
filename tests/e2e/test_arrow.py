"""Arrow data gives the bytes that the same table gives as Parquet, whatever its layout and its producer."""

import functools
import uuid
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from parquet_tables import FLAT_COLUMNS, counts_of, random_table

import headcount as hc

pytestmark = pytest.mark.filterwarnings("ignore::headcount.DataWarning")
table_of_seed = functools.cache(lambda seed: random_table(seed, rows=1200))
UUID = uuid.UUID("0b7e4c2a-9f1d-4e55-8a3b-6c2d1e0f9a87")


def of_parquet(headcount, table, *flags):
    pq.write_table(table, "t.parquet")
    headcount.json("count", "t.parquet", *flags, "-o", "t.hcs")
    return Path("t.hcs").read_bytes()


def each_flat_column(table, change):
    return pa.table({name: change(table[name].combine_chunks()) for name in [*FLAT_COLUMNS, "group"]})


def retyped(text, binary, list_of):
    def convert(table):
        types = {"text": text, "uuid_text": text, "group": text, "binary": binary, "tags": list_of(text)}
        types["paths"] = list_of(list_of(pa.int32()))
        changed = {name: pa.array(table[name].to_pylist(), kind) for name, kind in types.items()}
        return pa.table({name: changed.get(name, table[name]) for name in table.column_names})

    return convert


LAYOUTS = {
    "plain": lambda table: table,
    "large": retyped(pa.large_string(), pa.large_binary(), pa.large_list),
    "views": retyped(pa.string_view(), pa.binary_view(), pa.list_view),
    "large list views": retyped(pa.string(), pa.binary(), pa.large_list_view),
    "dictionaries": lambda table: each_flat_column(table, pc.dictionary_encode),
    "nulls in dictionaries": lambda table: each_flat_column(table, lambda a: a.dictionary_encode("encode")),
    "runs": lambda table: each_flat_column(table, pc.run_end_encode),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_slice_in_any_layout_gives_the_bytes_of_parquet(headcount, layout):
    for seed in range(2):
        plain = table_of_seed(seed).arrow
        data = LAYOUTS[layout](plain).slice(67, 1100)
        expected = plain.select(data.column_names).slice(67, 1100)
        batches = pa.Table.from_batches(data.to_batches([1100, 301][seed]))
        counted = hc.count(batches, all_columns=True, sketch="exact", threads=3)
        assert bytes(counted) == of_parquet(headcount, expected, "--all-columns", "--sketch", "exact")
        grouped = hc.count(batches, list(FLAT_COLUMNS), key=["int8", "text"], by="group", where="int32 != 0")
        flags = [*(f"--column={name}" for name in FLAT_COLUMNS), "--key=int8,text", "--by=group", "--where=int32 != 0"]
        assert bytes(grouped) == of_parquet(headcount, expected, *flags)


@pytest.mark.parametrize("producer", ["polars", "duckdb", "pandas"])
def test_each_producer_gives_the_known_counts(producer):
    table = table_of_seed(0)
    data = {
        "polars": pl.from_arrow,
        "duckdb": duckdb.connect(config={"threads": 1}).from_arrow,
        "pandas": lambda arrow: arrow.to_pandas(types_mapper=pd.ArrowDtype),
    }[producer](table.arrow)
    assert counts_of(hc.count(data, all_columns=True, sketch="exact").report()) == table.counts


def texts(*values):
    return pa.array(values, pa.string())


SAME_IDS = {
    "float16": (pa.array(np.array([1, -2, 0.5], "f2")), pa.array([1, -2, 0.5])),
    "uint8": (pa.array([255], pa.uint8()), texts("255")),
    "int16": (pa.array([-32768], pa.int16()), texts("-32768")),
    "decimal32": (pa.array([Decimal("-1.50"), 7], pa.decimal32(5, 2)), texts("-1.5", "7")),
    "decimal64": (pa.array([Decimal("-1.50"), 7], pa.decimal64(15, 2)), texts("-1.5", "7")),
    "decimal256": (pa.array([-(10**70), 7], pa.decimal256(76, 2)), texts(str(-(10**70)), "7")),
    "negative scale": (pa.array([Decimal("12e3")], pa.decimal128(5, -3)), texts("12000")),
    "date64": (pa.array([-86_400_000, 86_400_000], pa.date64()), texts("1969-12-31", "1970-01-02")),
    "seconds": (pa.array([61], pa.time32("s")), pa.array([61 * 10**9], pa.time64("ns"))),
    "milliseconds": (pa.array([61], pa.time32("ms")), pa.array([61_000], pa.time64("us"))),
    "zoned": (pa.array([-5], pa.timestamp("s", "+05:30")), pa.array([-5000], pa.timestamp("ms"))),
    "duration": (pa.array([5], pa.duration("ms")), pa.array([5])),
    "uuid": (pa.array([UUID.bytes], pa.uuid()), texts(str(UUID).upper())),
    "bool8": (pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 5], pa.int8())), texts("false", "true")),
    "nulls": (pa.nulls(2), texts(None, None)),
    "fixed list": (pa.array([[9, 9], [1, None], None, [2, 3]], pa.list_(pa.int8(), 2))[1:], pa.array([1, None, 2, 3])),
    "long list": (pa.array([[*range(20_000)], None]), pa.array(range(20_000))),
    "unused entries": (pa.array(["a", "b", "c", "c", "c", "c"]).dictionary_encode()[2:], texts(*"cccc")),
    "polars int128": (pl.Series([-(2**127), 1], dtype=pl.Int128), texts(str(-(2**127)), "1")),
    "polars uint128": (pl.Series([2**128 - 1, 1], dtype=pl.UInt128), texts(str(2**128 - 1), "1")),
    "polars categories": (pl.Series(["x", "y", None, "y"], dtype=pl.Categorical)[1:], texts("y", None, "y")),
    "polars array": (pl.Series([[9, 9], None, [1, 2]], dtype=pl.Array(pl.Int64, 2))[1:], pa.array([1, 2])),
    "no batches": (pa.chunked_array([], pa.int64()), texts()),
}


@pytest.mark.parametrize("name", SAME_IDS)
def test_rarer_types_hold_the_same_ids_as_common_ones(name):
    rare, common = SAME_IDS[name]
    assert hc.count(rare, sketch="exact") == hc.count(common, sketch="exact")


def test_maps_and_structs_under_nulls_are_read_as_in_parquet(headcount):
    kind = pa.struct({"tags": pa.map_(pa.string(), pa.struct({"id": pa.int64()})), "n": pa.int8()})
    rows = [{"tags": [("z", {"id": 0})], "n": 0}, {"tags": [("a", {"id": 1}), ("b", None)], "n": 1}, {"tags": None}]
    hidden = pa.array([*rows, {"tags": [("hidden", {"id": 9})], "n": 9}], kind)
    user = pa.StructArray.from_arrays(hidden.flatten(), fields=list(kind), mask=pa.array([False] * 3 + [True]))
    table = pa.table({"user": user})[1:]
    counted = hc.count(table, all_columns=True)
    assert counts_of(counted.report()) == {
        "user.tags.key": (2, 2, 0),
        "user.tags.value.id": (1, 1, 1),
        "user.n": (1, 1, 2),
    }
    assert bytes(counted) == of_parquet(
        headcount, pa.table({"user": pa.array([*rows[1:], None], kind)}), "--all-columns"
    )


def test_threads_share_one_large_batch_and_dictionaries_change_between_batches(headcount):
    rng = np.random.default_rng(1)
    parts = [
        pa.table(
            {"id": rng.integers(0, 10**6, rows), "day": pa.array(rng.integers(0, 5, rows) + rows).dictionary_encode()}
        )
        for rows in (600_000, 0, 9000)
    ]
    table = pa.concat_tables(parts)
    assert bytes(hc.count(table, "id", by="day", threads=3)) == of_parquet(headcount, table, "-c", "id", "--by", "day")
    assert bytes(hc.count(table, all_columns=True, threads=3)) == of_parquet(headcount, table, "--all-columns")


@pytest.mark.parametrize(
    "values",
    [
        pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
        pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
        pa.ExtensionArray.from_storage(
            pa.opaque(pa.binary(16), "hugeint", "DuckDB"), pa.array([bytes(16)], pa.binary(16))
        ),
    ],
    ids=["interval", "union", "opaque"],
)
def test_what_is_no_id_is_refused_only_if_it_is_counted(values):
    table = pa.table({"odd": values, "id": [1]})
    assert hc.count(table, "id").estimate == 1
    with pytest.raises(hc.InputError, match="column 'odd', of format .*, cannot be read"):
        hc.count(table, "odd")


def test_the_addresses_of_polars_objects_are_not_counted():
    objects = pl.Series("user", [UUID, uuid.UUID(int=UUID.int)], dtype=pl.Object)
    for data in objects, objects.to_frame():
        with pytest.raises(hc.InputError, match="column 'user' holds Python objects"):
            hc.count(data)


def test_a_producer_that_fails_midway_gives_no_result():
    def batches():
        yield pa.record_batch({"id": [1]})
        raise OSError("the connection was lost")

    with pytest.raises(hc.Error, match="its producer failed: .*the connection was lost"):
        hc.count(pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches()))


def test_a_bad_key_names_its_row_and_a_stream_has_no_shards():
    table = pa.table({"id": [1, 2, 3], "ts": ["2026-01-01", "2026-01-02", "soon"]})
    with pytest.raises(hc.InputError, match="Arrow data: row 3: column 'ts'"):
        hc.count(pa.Table.from_batches(table.to_batches(2)), "id", by="ts:day")
    with pytest.raises(hc.UsageError, match="--shard is for files"):
        hc.count(table, "id", shard="0/2")


@pytest.mark.parametrize("text", [pa.string(), pa.string_view()])
@pytest.mark.parametrize("threads", [1, 3])
def test_batches_share_a_dictionary_until_another_comes(text, threads):
    """Each dictionary is freed before the next is made, so an allocator may give all of them one address."""
    codes = np.random.default_rng(2).integers(0, 500, (4, 9, 200), dtype=np.int32)
    schema = pa.schema({"id": pa.dictionary(pa.int32(), text)})

    def batches():
        for turn, chunks in enumerate(codes):
            dictionary = pa.array([f"a longer word {turn}-{i:03}" for i in range(500)], text)
            for chunk in chunks:
                ids = pa.DictionaryArray.from_arrays(pa.array(chunk, mask=chunk % 7 == 0), dictionary)
                yield pa.record_batch([ids], schema)
            del dictionary, ids

    plain = pa.table({"id": [word for batch in batches() for word in batch["id"].to_pylist()]})
    for options in {}, {"by": "id"}, {"where": "id LIKE '%1'"}:
        stream = pa.RecordBatchReader.from_batches(schema, batches())
        assert hc.count(stream, "id", threads=threads, **options) == hc.count(plain, "id", **options)


@pytest.mark.parametrize("sizes", [(0, 13), (13, 40), (8, 18)])
@pytest.mark.parametrize("nulls", [0, 0.3])
def test_views_are_read_wherever_their_texts_lie(sizes, nulls):
    random = np.random.default_rng(3)
    texts = [None if random.random() < nulls else f"{i}{'x' * 40}"[: random.integers(*sizes)] for i in range(20_000)]
    in_order = pl.Series("id", texts)  # in buffers of growing sizes
    for series in in_order, in_order.shuffle(4), in_order[5:]:
        same = pa.table({"id": series.to_list()})
        assert hc.count(series, sketch="exact") == hc.count(same, "id", sketch="exact")


@pytest.mark.parametrize("keys", [3, 700, 9000])
def test_text_keys_that_come_again_and_again_keep_their_groups(keys):
    random = np.random.default_rng(5)
    names = pl.Series([f"{'k' * (i % 55)}{i}" for i in range(keys)])
    rows = 300_000
    frame = pl.DataFrame({"key": names.gather(random.integers(0, keys, rows)), "id": random.integers(0, 40, rows)})
    found = hc.count(frame, "id", by="key", threads=1).report().typed().to_polars()
    expected = frame.group_by("key").agg(pl.col("id").n_unique(), pl.len())
    assert sorted(found.select("key", "estimate", "values").rows()) == sorted(expected.rows())


@pytest.mark.parametrize("days", [1, 5, 1500])
def test_dates_that_come_again_and_again_are_the_ids_of_their_texts(days):
    dates = pa.array(np.random.default_rng(6).integers(0, days, 20_000, np.int32) * 512, pa.date32())
    counted = hc.count(dates, sketch="exact")
    assert counted.estimate == len(dates.unique())
    assert hc.count(dates) == hc.count(dates.cast(pa.string()))
