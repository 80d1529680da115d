"""--by, --where and --memory in a count."""

import datetime
import decimal
import uuid

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from small_files import by_group, bytes_of, warnings_of, write, write_ids, write_parquet, write_rows

LABELS = {"hour": "%Y-%m-%dT%H", "day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """The same rows three ways. Their times lie around four new years: 1970's, and one after a 53rd week."""
    folder = tmp_path_factory.mktemp("events")
    random = np.random.default_rng(4)
    rows = 20_000
    years = np.array(["1970", "2021", "2024", "2027"], "datetime64[ms]")
    times = random.choice(years, rows) + random.integers(-6 * 86_400_000, 6 * 86_400_000, rows)
    table = pa.table(
        {
            "ts": pa.array(times, mask=random.random(rows) < 0.01),
            "country": pa.array(random.choice(["DE", "US", "JP"], rows), mask=random.random(rows) < 0.05),
            "size": random.integers(-12, 12, rows),
            "id": pa.array(random.integers(0, 1900, rows), mask=random.random(rows) < 0.05),
        }
    )
    pq.write_table(table, folder / "a.parquet", row_group_size=7000)
    pq.write_table(table, folder / "int96.parquet", use_deprecated_int96_timestamps=True, use_dictionary=False)
    pyarrow.csv.write_csv(table, folder / "a.csv")
    return folder


def ask_duckdb(events, keys, where="true"):
    query = f"SELECT {keys}, count(DISTINCT id), count(id), count(*) - count(id) FROM '{events}/a.parquet' t"
    return duckdb.connect(config={"threads": 1}).sql(f"{query} WHERE {where} GROUP BY ALL ORDER BY ALL").fetchall()


def flat(rows):
    return [(*row["group"].values(), row["estimate"], row["values"], row["nulls"]) for row in rows]


@pytest.mark.parametrize("bucket", LABELS)
def test_buckets_and_their_order_agree_with_duckdb(headcount, events, bucket):
    wanted = ask_duckdb(events, f"strftime(ts, '{LABELS[bucket]}'), country")
    for name in ("a.parquet", "int96.parquet", "a.csv"):
        assert flat(headcount.json("count", events / name, "-c", "id", "--by", f"ts:{bucket},country")) == wanted


@pytest.mark.parametrize(
    ("tests", "sql"),
    [
        (["size<-3"], "size < -3"),
        (["size <= 2", "size != 0"], "size <= 2 AND size != 0"),
        (["size > 9.5"], "size > 9.5"),
        (["country != DE"], "country != 'DE'"),
        (["country >= 'JP'"], "country >= 'JP'"),
        (["ts >= 2021-01-01", "ts < 2024-01-02T03:00:00+02:00"], "ts >= '2021-01-01' AND ts < '2024-01-02 01:00:00'"),
        (["ts:day <= 1969-12-31"], "ts < '1970-01-01'"),
        (["ts:week = 2020-W53"], "strftime(ts, '%G-%V') = '2020-53'"),
        (["ts:month > 2026-12"], "ts >= '2027-01-01'"),
        (["ts:hour = 2024-01-01T08"], "date_trunc('hour', ts) = '2024-01-01 08:00:00'"),
    ],
)
def test_where_agrees_with_duckdb(headcount, events, tests, sql):
    wanted = ask_duckdb(events, "country", sql)
    flags = [f"--where={test}" for test in tests]
    assert wanted
    for name in ("a.parquet", "a.csv"):
        assert flat(headcount.json("count", events / name, "-c", "id", "--by", "country", *flags)) == wanted


def test_iso_8601_in_all_its_accepted_spellings(headcount):
    spellings = ["T08:15", " 08:15:00", "T08:59:59.999999999999Z", "T10:00:00+02:00", " 02:45:00-0530", "T09:00:00+01"]
    spellings += [" 08:00:00 UTC", "t08:00:00z", "T08", " 08:00:00 +0000"]
    rows = [(f"2026-01-31{spelling}", number) for number, spelling in enumerate(spellings)]
    write_rows("a.csv", "ts,id", [*rows, ("2026-02-01T01:30:00+17:00", 99)])
    assert by_group(headcount.json("count", "a.csv", "-c", "id", "--by", "ts:hour")) == {"2026-01-31T08": len(rows) + 1}


@pytest.mark.parametrize("value", ["01/02/26", "2026-02-30", "176984730", "20261331", "2026-01-31 13:15 PM"])
def test_other_spellings_are_refused_with_the_value_and_its_line(headcount, value):
    write_rows("a.csv", "ts,id", [("2026-01-31", 1), (value, 2)])
    arguments = "count", "a.csv", "-c", "id", "--by", "ts:day"
    assert f"a.csv:3: column 'ts': '{value}' is not a date or time" in headcount.refusal(*arguments)
    assert by_group(headcount.json(*arguments, "--on-bad-row", "skip")) == {"2026-01-31": 1}
    assert by_group(headcount.json(*arguments, "--where", "id = 1")) == {"2026-01-31": 1}


def test_an_unknown_bucket_is_answered_with_those_that_exist(headcount):
    write_rows("a.csv", "ts,id", [("2026-01-31", 1)])
    assert ":hour, :day, :week, :month, :quarter" in headcount.refusal(
        "count", "a.csv", "-c", "id", "--by", "ts:minute"
    )


def test_keys_fold_as_ids_do_and_numbers_sort_as_numbers(headcount):
    name = uuid.UUID(int=0xABCDEF)
    write_rows("a.csv", "key,id", [(10, 1), ("9.0", 1), ("09", 1), (str(name).upper(), 1), ("2026-01-31", 1), (-1, 1)])
    write_parquet("b.parquet", {"key": [9.0, 3.0], "id": [2, 2]})
    write_parquet("c.parquet", {"key": pa.array([name.bytes], pa.uuid()), "id": [3]})
    write_parquet("d.parquet", {"key": [datetime.date(2026, 1, 31)], "id": [4]})
    found = by_group(headcount.json("count", "*", "-c", "id", "--by", "key"))
    wanted = {"-1": 1, "3": 1, "9": 2, "10": 1, str(name): 2, "09": 1, "2026-01-31": 2}
    assert list(found.items()) == list(wanted.items())


def test_more_groups_than_a_thread_remembers(headcount):
    numbers = np.arange(150_000) * 7919 % 50_000
    write_parquet("a.parquet", {"a": numbers, "b": numbers % 3, "id": np.arange(150_000) // 100_000})
    for keys in ("a", "b,a"):
        done = headcount.run("count", "a.parquet", "-c", "id", "--by", keys, "--format", "plain", "--threads", 3)
        assert done.stdout == b"2\n" * 50_000


@pytest.mark.parametrize(
    ("values", "test", "passing"),
    [
        ([decimal.Decimal("1.50"), decimal.Decimal("10.00")], "x = 1.50", 1),
        ([0.1, 0.25, float("nan")], "x <= 0.1", 1),
        (pa.array([0.1, 0.2, 0.25], pa.float32()), "x > 0.1", 2),
        ([2.0, 1e300, 0.5], "x != 1e300", 2),
        ([True, False], "x = true", 1),
        ([True, True, False], "x != TRUE", 1),
        ([datetime.time(8), datetime.time(8, 0, 0, 5)], "x <= 08:00", 1),
        (["2026-01", "2026-02"], "x <= 2026-01", 1),
        (["9", "10", "1" + "0" * 30], "x > 9", 2),
        (["01", "1", "1.0"], "x = '1'", 2),
        ([True, False], "x != 0", 1),
        ([datetime.time(8), datetime.time(23)], "x < 9:00", 1),
        (["", "a"], "x = ''", 1),
        (["this and x=1", "a"], 'x = "this and x=1"', 1),
        ([datetime.date(2026, 1, 31), datetime.date(2026, 2, 1)], "x < 2026-02-01", 1),
        ([1, None], "x != 2", 1),
    ],
)
def test_how_each_type_compares(headcount, values, test, passing):
    write_parquet("a.parquet", {"x": values, "id": range(len(values))})
    assert headcount.count("a.parquet", "-c", "id", "--where", test)["values"] == passing


@pytest.mark.parametrize(
    ("value", "test", "status", "cause"),
    [
        ("abc", "x > 5", 1, "'abc' is not a number"),
        ("5", "x > abc", 1, "is a number"),
        ("31/01/26", "x >= 2026-01-01", 1, "not a date or time"),
        ("31/01/26", "x = 2026-01-31", 1, "not a date or time"),
        ("2026-01-31", "x <= 2026-01", 2, "x:month"),
        ("2026-01-31 08:00", "x != 2026-W05", 2, "x:week"),
        ("2026-01-31", "x >= 01/02/2026", 2, "Write a date as"),
        ("2026-01-31", "x:week = 2026-01-31", 2, "2026-W05"),
        ("1", "x != US && id = buy", 2, "only AND or OR"),
        ("1", "x => 1", 2, "a value should come"),
    ],
)
def test_what_cannot_be_compared_is_refused(headcount, value, test, status, cause):
    write_rows("a.csv", "x,id", [(value, 1)])
    assert cause in headcount.refusal("count", "a.csv", "-c", "id", "--where", test, status=status)


def test_names_in_quotes_may_hold_commas_and_operators(headcount):
    write("a.csv", 'id,"city, state",age>=18\n1,a,y\n2,a,y\n2,b,y\n3,b,n\n')
    flags = "--key", 'id,"age>=18"', "--by", '"city, state" , "age>=18"', "--where", '"age>=18"= y'
    rows = headcount.json("count", "a.csv", *flags, "-o", "a.hcs")
    assert by_group(rows) == {("a", "y"): 2, ("b", "y"): 1} and list(rows[0]["group"]) == ["city, state", "age>=18"]
    assert by_group(headcount.json("report", "a.hcs", "--by", '"city, state"')) == {"a": 2, "b": 1}


def test_folders_that_cannot_match_are_not_opened(headcount):
    good = write_ids("in/day=2026-01-02/land=DE/a.csv", [1, 2])
    damaged = [
        write(f"in/{folder}/a.parquet", b"PAR1\0") for folder in ("day=2026-01-01/land=DE", "day=2026-01-02/land=")
    ]
    tests = "--where", "day:week = 2026-W01", "--where", "day > 2026-01-01", "--where", "land != US"
    for inputs in (["in"], ["in/*/*/*"], [good, *damaged]):
        assert headcount.count(*inputs, "-c", "id", *tests)["estimate"] == 2
    assert "a.parquet" in headcount.refusal("count", "in", "-c", "id")


def test_a_test_that_nothing_passes_gets_a_warning(headcount):
    write_ids("in/month=01/a.csv", [1])
    for test in ("month = '1'", "id = 2"):
        done = headcount.run("count", "in", "-c", "id", "--where", test, "--format", "plain")
        assert done.stdout == b"0\n" and "passes --where" in warnings_of(done)
    assert warnings_of(headcount.run("count", "in", "-c", "id", "--where", "month = 01")) == ""


def test_past_the_memory_limit_a_run_stops_and_says_what_to_change(headcount):
    write_ids("a.csv", range(200_000))
    write("out.hcs", "as it was")
    assert "Raise --memory" in headcount.refusal("count", "a.csv", "--by", "id", "--memory", "1M", "-o", "out.hcs")
    assert bytes_of("out.hcs") == b"as it was"
    assert headcount.count("a.csv", "--memory", "1M", "--threads", 2)["values"] == 200_000


def test_groups_have_the_same_bytes_on_every_back_end(headcount):
    random = np.random.default_rng(5)
    sizes = random.zipf(1.5, 60_000) % 300
    write_parquet("a.parquet", {"g": sizes, "id": random.integers(0, 2**40, 60_000)}, row_group_size=9000)
    arguments = "count", "a.parquet", "-c", "id", "--key", "id,g", "--by", "g", "--where", "g != 2", "-p", 10
    rows = headcount.json(*arguments, "--backend", "cpu", "--threads", 1, "--isa", "portable", "-o", "plain.hcs")
    assert {row["method"] for row in rows} == {"exact", "linear-counting", "hll"}
    for flags in ("--threads 5", "--backend opencl --chunk-size 65536"):
        headcount.json(*arguments, *flags.split(), "-o", "other.hcs")
        assert bytes_of("other.hcs") == bytes_of("plain.hcs")
