"""The Python package, as the build folder has it."""

import os
import pickle
import re
import signal
import subprocess
import threading
import tracemalloc
import uuid
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from mock_server import MockServer

import headcount as hc
from headcount import _options, _shards

ROOT = Path(__file__).resolve().parents[2]
VISITS = ROOT / "data/visits.parquet"
ORDERS = ROOT / "data/orders.csv"


def flat(row):
    """A row of the command's JSON, with the names of a Table."""
    return {f"group.{key}": value for key, value in row.pop("group", {}).items()} | row


def test_counts_and_reports_are_the_commands(headcount):
    flags = ["-c", "user_id", "--by", "ts:day,country", "--where", "country != DE", "-p", "12", "--seed", "7"]
    rows = headcount.json("count", VISITS, *flags, "-o", "theirs.hcs")
    users = hc.count(VISITS, "user_id", by=["ts:day", "country"], where="country != DE", precision=12, seed=7)
    assert list(users.report()) == list(map(flat, rows))
    (total,) = headcount.json("report", "theirs.hcs")
    assert (users.estimate, users.low, users.high) == (total["estimate"], total["low"], total["high"])
    weekly = headcount.json("report", "theirs.hcs", "--by", "ts:day", "--window", "ts:day:7")
    assert list(users.report(by="ts:day", window="ts:day:7")) == list(map(flat, weekly))
    users.save("ours.hcs")
    assert Path("ours.hcs").read_bytes() == Path("theirs.hcs").read_bytes() == bytes(users)
    assert hc.load("theirs.hcs") == hc.load(bytes(users)) == pickle.loads(pickle.dumps(users)) == users


def test_merging_gives_the_whole_and_changes_no_part():
    ids = np.arange(30_000)
    first, second = hc.count(ids[:10_000]), hc.count(ids[10_000:])
    before = bytes(first), bytes(second)
    assert first | second == hc.merge(iter([second, first])) == hc.count(ids) != first
    assert (bytes(first), bytes(second)) == before
    coarse = hc.count(ids[10_000:], precision=10)
    with pytest.raises(hc.InputError, match="differ in precision"):
        first | coarse
    assert hc.merge([first, coarse], allow_downgrade=True) == hc.count(ids, precision=10)


def test_a_pickle_names_nothing_private():
    assert pickle.dumps(hc.count(np.arange(3)), protocol=0).startswith(b"cheadcount\nload\n")


def test_update_reads_only_new_files(tmp_path):
    (tmp_path / "in").mkdir()
    for number, expected in enumerate([2, 4]):
        (tmp_path / f"in/{number}.csv").write_text(f"id\n{number}a\n{number}b\n")
        (row,) = hc.update(tmp_path / "ids.hcs", tmp_path / "in", "id").report()
        assert (row["estimate"], row["values"]) == (expected, expected)


def test_overlap_takes_sketches_and_files(headcount):
    theirs = headcount.json("overlap", VISITS, ORDERS, "-c", "user_id")
    ours = hc.overlap(hc.count(VISITS, "user_id", sketch="kmv", precision=16), ORDERS, column="user_id")
    for name in ("union", "intersection", "jaccard", "only_first", "only_second"):
        assert vars(getattr(ours, name)) == pytest.approx(theirs[name], rel=1e-5)
    three = hc.overlap(*(hc.count(np.arange(start, 10)) for start in (0, 2, 7)))
    assert (three.intersection, three.only_first) == (hc.Estimate(3, 3, 3), None)


def test_frequency_is_the_commands(headcount):
    theirs = headcount.json("frequency", VISITS, "-c", "country", "--top", "3", "--threads", "1", "--seed", "5")
    assert list(hc.frequency(VISITS, "country", top=3, threads=1, seed=5)) == theirs


@pytest.mark.parametrize("system", ["datasketches", "postgres", "redis"])
def test_exported_sketches_come_back(headcount, system):
    users = hc.count(VISITS, "user_id", hash=system)
    users.save("users.hcs")
    (row,) = users.export(system)
    assert row["sketch"] == headcount.run("export", "users.hcs", "--as", system).stdout
    Path("exported").write_bytes(row["sketch"])
    imported = hc.import_sketches(row["sketch"], system, column="user_id")
    assert imported == hc.import_sketches("exported", system, column="user_id")
    assert list(imported.export(system)) == [row]


def test_reports_become_data_frames():
    report = hc.count(pa.table({"id": [1, 2, 3], "kind": ["a", None, "a"]}), "id", by="kind").report()
    rows = list(report)
    assert (report[-1], report[::-1]) == (rows[-1], rows[::-1])
    assert {row["group.kind"]: row["estimate"] for row in rows} == {"a": 2, None: 1}
    assert pa.table(report).to_pylist() == report.to_polars().to_dicts() == rows
    assert pa.table(report.to_pandas()).to_pylist() == rows
    assert duckdb.connect(config={"threads": 1}).sql("SELECT sum(estimate) FROM report").fetchall() == [(3,)]


def test_each_name_in_a_list_is_whole():
    table = pa.table({"city, state": ["a", "a", "b"], "id": [1, 2, 2]})
    assert hc.count(table, key=["city, state", "id"]).estimate == 3
    report = hc.count(table, "id", by=["city, state"]).report(by=["city, state"])
    assert {row["group.city, state"]: row["estimate"] for row in report} == {"a": 2, "b": 1}


def test_keys_that_are_not_utf8_keep_their_bytes():
    report = hc.count(pa.table({"id": [1, 2], "kind": [b"\xff\0", b"a"]}), "id", by="kind").report()
    assert [row["group.kind"] for row in report] == ["a", "\udcff\0"]
    for frame in pa.table(report).to_pydict(), report.to_polars(), report.to_pandas():
        assert list(frame["group.kind"]) == [b"a", b"\xff\0"]


@pytest.mark.parametrize(
    ("array", "same"),
    [
        *(
            (np.array([1, 100, 1], kind), [1, 100, 1])
            for kind in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">i4"]
        ),
        (np.array([-1], "i1"), [-1]),
        (np.array([2**64 - 1], "u8"), [str(2**64 - 1)]),
        (np.arange(10)[::-4], [9, 5, 1]),
        (np.ma.array([1, 2], mask=[False, True]), [1, None]),
        (np.array([True, False]), ["true", "false"]),
        (np.array(["2026-01-31", "NaT"], "datetime64[D]"), ["2026-01-31", None]),
        (np.array([b"a\0b", b"a\0c"]), [b"a\0b", b"a\0c"]),
        (np.array(["é", "42"]), ["é", "42"]),
        (np.array(["é", "42"], np.dtypes.StringDType()), ["é", "42"]),
        (np.array(["a", None], object), ["a", None]),
        (np.array([], "i8"), []),
    ],
)
def test_numpy_arrays_hold_the_ids_of_their_values(array, same):
    assert hc.count(array, "user", sketch="exact") == hc.count(pa.table({"user": same}), sketch="exact")


@pytest.mark.parametrize("kind", ["float16", "float32", "float64"])
def test_numpys_nan_is_null(kind):
    counted = hc.count(np.array([1, np.nan, 2, 1] * 5000, kind), "user")
    assert counted == hc.count(pa.table({"user": [1, None, 2, 1] * 5000})) and counted.estimate == 2
    for place in range(0, 200, 7):
        values = np.resize(np.array([1, -np.inf, np.inf, -0.5], kind), 200)
        values[place] = -np.nan if place % 2 else np.nan
        same = pa.array(values, mask=np.isnan(values))
        assert hc.count(values, allow_rounded=True) == hc.count(same, allow_rounded=True)


@pytest.mark.parametrize("kind", ["U", ">U9", "S", "O"])
def test_numpys_texts_keep_every_character(kind):
    texts = ["", "a\0b", "x" * 9, *(f"u{i}" for i in range(40_000))] + ["é", "日本語", "😀" * 9] * (kind != "S")
    assert hc.count(np.array(texts, kind)[::-1], sketch="exact") == hc.count(pa.array(texts), sketch="exact")
    if kind != "S":
        with pytest.raises(hc.InputError, match="column 'id'"):
            hc.count(np.array(["a", "\ud800"], kind))


def test_numbers_are_not_copied():
    ids = np.arange(1_000_000)
    tracemalloc.start()
    try:
        hc.count(ids)
        assert tracemalloc.get_traced_memory()[1] < ids.nbytes / 10
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: hc.count("absent.csv"), hc.FileError, "absent.csv: cannot open"),
        (lambda: hc.count(VISITS, "user"), hc.InputError, "there is no column 'user'"),
        (lambda: hc.count(VISITS, "user_id", precision=99), hc.UsageError, "precision cannot be '99'"),
        (lambda: hc.count(VISITS, "user_id", backend="cuda", device=999), hc.DeviceError, "(?i)cuda"),
        (lambda: hc.count(np.arange(10**5), sketch="exact", memory="10K"), MemoryError, "memory"),
        (lambda: hc.count(VISITS, ["ts", "user_id"]).estimate, hc.UsageError, "count 2 columns"),
        (lambda: hc.count(VISITS, "user_id", window="ts:day:7"), TypeError, "unexpected keyword argument 'window'"),
        (lambda: hc.count(VISITS, "user_id", precision=[10, 12]), TypeError, "precision cannot be a list"),
        (lambda: hc.count(VISITS, "user_id\0x"), ValueError, "null"),
        (lambda: hc.count([Path("a.csv"), 1]), TypeError, "an input cannot be of type int"),
        (lambda: hc.count(np.zeros((2, 2))), TypeError, "one dimension"),
        (lambda: hc.load(b"HCS"), hc.InputError, "sketch file"),
        (lambda: hc.merge([]), hc.UsageError, "no sketches"),
    ],
)
def test_failures_are_exceptions(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_warning_blames_the_caller_and_can_be_made_an_error():
    table = pa.table({"id": [1]})
    with pytest.warns(hc.DataWarning, match="no row passes") as caught:
        hc.count(table, where="id = 2")
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"), pytest.raises(hc.DataWarning):
        hc.count(table, where="id = 2")


def test_rounded_ids_are_counted_only_on_request():
    with pytest.raises(hc.InputError, match="--allow-rounded"):
        hc.count(np.array([2.0**60]))
    assert hc.count(np.array([2.0**60]), allow_rounded=True).estimate == 1


def test_a_list_holds_ids_unless_it_may_hold_paths():
    one = uuid.UUID(int=0xAB)
    assert hc.count([1, 2, 2, None]) == hc.count(np.ma.array([1, 2, 2, 0], mask=[0, 0, 0, 1]))
    assert hc.count(["a@example.org", "u1", "u1"]).estimate == hc.count(range(2)).estimate == 2
    assert hc.count([7, "7", 7.0, 2**70, str(2**70), one, str(one).upper(), True, "true", float("nan")]).estimate == 4
    for paths, options in ((["u1", "missing.csv"], {}), (["missing"], {"column": "id"})):
        with pytest.raises(hc.FileError):
            hc.count(paths, **options)


def test_ctrl_c_stops_a_count_while_python_threads_run():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    batch = pa.record_batch({"id": np.arange(100)})
    gave_up = threading.Event()

    def batches():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        for _ in range(3000):
            gave_up.wait(0.01)
            yield batch
        gave_up.set()

    with pytest.raises(KeyboardInterrupt):
        hc.count(pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert not gave_up.is_set()


def test_the_keywords_are_those_of_the_table_of_options(headcount):
    subprocess.run([ROOT / "build/packaging/describe/describe", "python", "now.py"], check=True)
    kept = ROOT / "host/python/headcount/_keywords.py"
    assert kept.read_text() == Path("now.py").read_text(), "run: cmake --build build --target keywords"


def test_the_package_has_the_librarys_version():
    assert f"project(headcount VERSION {hc.__version__} " in (ROOT / "CMakeLists.txt").read_text()


@pytest.mark.parametrize("wanted", [1, 2, 5, 40])
def test_planned_shards_add_up_to_a_single_run(headcount, wanted):
    for number, rows in enumerate([9000, 10, 300, 300, 0, 1000]):
        Path(f"day={number}").mkdir()
        Path(f"day={number}/ids[1].csv").write_text("id\n" + "".join(f"{row * 7}\n" for row in range(rows)))
    options = _options.settings(column="id", by="day")
    shards = _shards.plan(_shards.list_files(".", options), wanted)
    assert wanted <= len(shards) <= wanted + 1
    assert hc.merge(shard.count(options) for shard in shards) == hc.count(".", "id", by="day")


def test_shards_find_their_objects_again_whatever_the_keys(monkeypatch):
    with MockServer() as server:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for number, key in enumerate(["a b+c%41.csv", "what?.csv", "[1]*#.csv", "é@:.csv"]):
            server.add(f"/bucket/ids/{key}", b"id\n" + b"".join(b"%d-%d\n" % (number, row) for row in range(50)))
        inputs = ["s3://bucket/ids/", server.add("/signed.csv", b"id\nlast\n") + "?signature=secret"]
        server.intercept = lambda seen: seen.path == "/signed.csv" and not seen.query and seen.answer(403)
        for wanted in 1, 9:
            shards = _shards.plan(_shards.list_files(inputs, ()), wanted)
            assert hc.merge(shard.count(()) for shard in shards).estimate == 201


def test_a_split_file_must_not_change_between_its_shards(headcount):
    Path("ids.csv").write_text("id\n1\n2\n3\n4\n")
    first, _ = _shards.plan(_shards.list_files("ids.csv", ()), 2)
    Path("ids.csv").write_text("id\n1\n2\n")
    with pytest.raises(hc.InputError, match="changed while the job ran"):
        first.count(())


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").symlink_to(ROOT / "data")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    exec("".join(examples), names)
    assert names["users"].estimate == hc.count(VISITS, "user_id").estimate


def test_a_frames_own_zone_stops_the_run_until_a_zone_is_chosen():
    table = pa.table({"id": [1], "ts": pa.array([1_782_858_600], pa.timestamp("s", "Europe/Oslo"))})
    for use in ({"by": "ts:hour"}, {"where": "ts > 2026-07-01"}):
        with pytest.raises(hc.UsageError, match="--time-zone"):
            hc.count(table, "id", **use)
    assert hc.count(table, "id", where="ts > 2026-06-30T22:00Z").estimate == 1
    hours = hc.count(table, "id", by="ts:hour", time_zone="UTC")
    days = hc.count(table, "id", by="ts:day", time_zone="Europe/Oslo").report()
    assert list(days) == list(hours.report(by="ts:day", time_zone="Europe/Oslo")) and "2026-07-01" in str(days[0])
