"""Stores, questions and data frames in the Python package."""

import pickle
import subprocess
import sys
from datetime import date, datetime, timezone
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from small_files import write, write_ids, write_parquet

import headcount as hc

VISITS = {"day": [date(2026, 1, day) for day in (1, 1, 1, 2, 2, 3)], "id": [1, 2, 3, 2, 4, 1]}


def test_a_store_is_kept_and_cut(headcount):
    write_ids("t/day=1/a.csv", [1, 2]), write_ids("t/day=2/a.csv", [2, 3]), write_ids("t/day=2/b.csv", [4])
    assert hc.store("s", "t", "id", by="day").estimate == 4
    Path("t/day=2/b.csv").unlink(), write_ids("t/day=2/c.csv", [5])
    with pytest.raises(hc.InputError, match="--replace"):
        hc.store("s", "t", "id", by="day")
    hc.store("s", "t", "id", by="day", replace=True)
    assert hc.forget("s", "day = 1") == 1
    assert hc.load("s").estimate == 3


def test_merges_that_would_mislead_need_a_word(headcount):
    write("a.csv", "a,b\n" + "".join(f"{n},{n + 50}\n" for n in range(100)))
    shards = [hc.count("a.csv", "a", shard=f"{index}/3") for index in range(3)]
    with pytest.raises(hc.InputError, match="shard 2/3"):
        hc.merge(iter(shards[:2]))
    assert hc.merge(shards[:2], allow_partial=True) | shards[2] == hc.merge(shards) == hc.count("a.csv", "a")
    columns = [hc.count("a.csv", name) for name in "ab"]
    with pytest.raises(hc.InputError, match="--join-as"):
        columns[0] | columns[1]
    assert hc.merge(columns, join_as="all").estimate == 150


def test_merged_sketches_stay_as_private_as_their_inputs(headcount):
    Path(write_ids("private.csv", [1])).chmod(0o600)
    (hc.count(write_ids("a.csv", [2])) | hc.count("private.csv")).save("a.hcs")
    assert Path("a.hcs").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "make",
    [
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        pa.table,
        lambda columns: [write_parquet("a.parquet", columns), write_parquet("b.parquet", columns)],
        lambda columns: hc.count(pa.table(columns), "id", by="day"),
    ],
)
def test_questions_take_whatever_count_takes(headcount, make):
    cohorts = hc.retention(make(VISITS), "id", by="day", plot="r.svg")
    assert [row["estimate"] for row in cohorts] == [3, 1, 1, 1, 0, 0] and "<svg" in Path("r.svg").read_text()
    pairs = hc.overlap(make(VISITS), column="id", by="day", where="day != 2026-01-02")
    assert [(row["second.day"], row["intersection.estimate"]) for row in pairs] == [("2026-01-03", 1)]
    assert hc.overlap(make(VISITS), np.array([3, 4, 5]), column="id").intersection.estimate == 2


@pytest.mark.parametrize("make", [pl.LazyFrame, pd.DataFrame, pa.table, lambda columns: np.array(columns["id"])])
def test_frequency_takes_frames_and_arrays(make):
    rows = hc.frequency(make(VISITS), "id", base=1)
    assert {row["id"]: row["estimate"] for row in rows} == {"1": 2, "2": 2, "3": 1, "4": 1}


def test_reports_take_windows_top_and_subtotals():
    users = hc.count(pa.table(VISITS), "id", by="day")
    assert [row["estimate"] for row in users.report(window=["day:1", "day:all"])] == [3, 3, 2, 4, 1, 4]
    assert [(row["level"], row["estimate"]) for row in users.report(subtotals=True, top=2)] == [(0, 4), (1, 3)]


def test_typed_tables_have_plain_names_and_values():
    moment = datetime(2026, 1, 7, 8, 30, tzinfo=timezone.utc)
    columns = {"id": [1, 2], "ts": [moment] * 2, "n": [7, None], "x": [1.5, 2.0], "code": ["007", "8"], "low": [1, 2]}
    keys = ["ts", "ts:hour", "ts:week", "ts:month", "n", "x", "code", "low"]
    table = hc.count(pa.table(columns), "id", by=keys).report().typed()
    wanted = [moment, datetime(2026, 1, 7, 8), date(2026, 1, 5), date(2026, 1, 1), 7, 1.5, "007", 1]
    names = [*keys[:-1], "group.low"]
    for row in table[0], table.to_polars().row(0, named=True), pa.table(table).to_pylist()[0]:
        assert [row[name] for name in names] == wanted
    frame = table.to_pandas()
    assert frame["ts:week"].dt.day.tolist() == [5, 5] and str(frame["n"].dtype) == "Int64"


def test_a_metric_that_some_partitions_lack_has_no_total(headcount):
    write_parquet("t/day=1/a.parquet", {"a": [1], "b": [1]}), write_parquet("t/day=2/a.parquet", {"a": [2], "b": [2]})
    hc.store("s", "t", "a", by="day")
    Path("t/day=1/a.parquet").unlink()
    both = hc.store("s", "t", ["a", "b"], by="day")
    assert "'b': unknown" in repr(both)
    assert both.report(wide=True).to_pandas()["b"].tolist() == [pd.NA, 1]


def test_a_table_pickles_and_shows_its_rows_as_text():
    keys = {"day": VISITS["day"], "k": ["<script>", None, "b", "b", "b", "b"]}
    table = hc.count(pa.table(VISITS | keys), "id", by=["day:week", "k"]).report(subtotals=True)
    for each in table, table.typed():
        assert list(pickle.loads(pickle.dumps(each))) == list(each)
    shown = table._repr_html_()
    assert shown.count("<tr>") == 1 + len(table) and "&lt;script&gt;" in shown and "<script>" not in shown
    assert hc.frequency(np.arange(100))._repr_html_().count("<tr>") == 22


def test_a_frame_outlives_its_table_and_cannot_change_it():
    table = hc.count(pa.table(VISITS), "id", by="day:day").report().typed()
    frame, column = table.to_pandas(), pa.table(table)["estimate"]
    frame.loc[0, ["estimate", "day:day"]] = 99, pd.Timestamp("2000-01-01")
    assert (table[0]["estimate"], table[0]["day:day"]) == (3, date(2026, 1, 1))
    del table
    assert column.to_pylist() == [3, 2, 1]


def test_only_the_needed_columns_of_a_frame_are_converted():
    frame = pd.DataFrame({"odd": [object(), 1], "id": [1, 2], "n": [5, 6]}, index=pd.Index([object(), 2]))
    assert hc.count(frame, "id", where="n > 5").estimate == 1
    assert hc.count(frame.set_index("id"), "id").estimate == 2
    failing = pl.LazyFrame({"id": [1, 2], "text": ["a", "b"]}).with_columns(pl.col("text").cast(pl.Int64))
    assert hc.count(failing, "id").estimate == 2
    with pytest.raises(hc.Error, match="conversion"):
        hc.count(failing, "text")


def test_a_lazy_frame_is_streamed(monkeypatch):
    monkeypatch.delattr(pl.LazyFrame, "collect")
    assert hc.count(pl.LazyFrame({"id": np.arange(500_000)}).select(pl.col("id") % 1000), "id").estimate == 1000


def test_the_package_runs_as_the_command(headcount):
    words = [sys.executable, "-m", "headcount", "count", write_ids("a.csv", [1, 2, 2]), "--format", "plain"]
    done = subprocess.run(words, env={"PYTHONPATH": str(Path(hc.__file__).parents[1])}, capture_output=True)
    assert (done.stdout, done.stderr) == (b"2\n", b"")


def test_a_column_is_needed_only_if_it_is_named_in_full_and_messages_list_them_all():
    frame = pd.DataFrame({"user": [object(), 1], "user_id": [1, 2], "(n)": [5, 6]})
    assert hc.count(frame, "USER_ID", where='"(n)"IN(6)').estimate == 1
    with pytest.raises(hc.InputError, match="astype"):
        hc.count(frame, "user")
    for data in (frame, pl.LazyFrame({"user": [1], "user_id": [1], "(n)": [5]})):
        with pytest.raises(hc.InputError, match=r"'user', 'user_id', '\(n\)'"):
            hc.count(data, "user_id", by="users")


def test_an_index_without_a_name_is_no_column():
    assert hc.count(pd.DataFrame({"id": [1, 1, 2]}, index=[5, 9, 6])).estimate == 2


def test_a_columns_own_zone_is_seen_in_any_data():
    table = pa.table({"id": [1], "ts": pa.array([0], pa.timestamp("us", "Asia/Tokyo"))})
    session = duckdb.connect().execute("SET TimeZone = 'Asia/Tokyo'")
    frames = session.from_arrow(table), table.to_pandas().set_index(["ts", "id"]), pl.DataFrame(table).lazy()
    nested = pa.table({"id": [1], "at": table.to_struct_array()})
    for data, key in [*((frame, "ts:day") for frame in frames), (nested, "at.ts:day")]:
        with pytest.raises(hc.UsageError, match="--time-zone"):
            hc.count(data, "id", by=key)


def test_formats_may_be_a_mapping_and_calls_keep_their_names():
    table = pa.table({"id": [1], "a,b": pa.array([None], pa.int64()), "ms": [86400 * 365]})
    call = 'coalesce("a,b", id)'
    (row,) = hc.count(table, key=[call, "id"], by=["ms:day", call], time_format={"ms": "s"}).report()
    assert (row["column"], row["group.ms:day"], row[f"group.{call}"]) == (f"{call},id", "1971-01-01", "1")
    with pytest.raises(TypeError, match="where cannot be a dict"):
        hc.count(table, "id", where={"id": 1})


def test_objects_are_converted_a_slice_at_a_time():
    texts = [None if i % 11 == 0 else f"é{i % 900}" for i in range(70_000)]
    frame = pd.DataFrame({"id": pd.Series([*texts, 7, "7", np.nan, pd.NA], dtype=object), "n": np.arange(70_004) % 3})
    same = pa.table({"id": [*texts, "7", "7", None, None], "n": frame["n"]})
    assert hc.count(frame, "id", by="n") == hc.count(same, "id", by="n")
    assert hc.count(frame["id"]) == hc.count(same["id"])
    frame.loc[69_000, "id"] = object()
    with pytest.raises(hc.InputError, match="column 'id' holds objects"):
        hc.count(frame, "id")


def test_categoricals_are_counted_by_their_codes():
    frame = pl.DataFrame({"n": np.arange(50_000)}).with_columns(
        id=(pl.col("n") % 700).cast(pl.String),
        land=pl.when(pl.col("n") % 5 > 0).then(pl.format("L{}", pl.col("n") % 3)),
    )
    coded = pl.concat([frame[:20_000], frame[20_000:]], rechunk=False).cast(
        {"id": pl.Categorical, "land": pl.Categorical}
    )
    assert hc.count(coded, "id", by="land", where="land != L1") == hc.count(frame, "id", by="land", where="land != L1")
    assert hc.count(coded["id"]) == hc.count(frame["id"])


@pytest.mark.parametrize("categories", [0, 3, 300, 40_000, 200_000])
def test_pandas_categoricals_mark_nulls_with_a_code(categories):
    codes = np.random.default_rng(1).integers(-1, categories, 70_000)
    codes[:20_000] = codes[:20_000].clip(min(categories - 1, 0))
    ids = pd.Categorical.from_codes(codes, pd.Index([f"u{i}" for i in range(categories)], dtype=object))
    frame = pd.DataFrame({"id": ids, "os": pd.Series(["a", None] * 35_000, dtype=object), "paid": codes % 3 == 0})
    same = pa.table({"id": pa.array(np.asarray(ids), from_pandas=True), "os": frame["os"], "paid": frame["paid"]})
    assert hc.count(frame, "id", by=["os", "paid"]) == hc.count(same, "id", by=["os", "paid"])
    assert hc.count(frame["id"]) == hc.count(same["id"])


def test_a_scan_keeps_its_arguments_and_a_relation_its_odd_names(headcount):
    pl.DataFrame({"id": range(100), "a b": [1, 2] * 50, "other": 0}).write_parquet("a.parquet")
    assert hc.count(pl.scan_parquet("a.parquet"), "id").estimate == 100
    assert hc.count(pl.scan_parquet("a.parquet", n_rows=7), "id").estimate == 7
    assert hc.count(pl.scan_parquet("a.parquet").filter(pl.col("id") < 9), "id").estimate == 9
    assert hc.count(duckdb.sql("from 'a.parquet'"), "a b").estimate == 2
    with pytest.raises(hc.InputError, match="'other'"):
        hc.count(duckdb.sql("from 'a.parquet'"), "id", by="othr")
