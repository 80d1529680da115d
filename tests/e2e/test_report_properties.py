"""Random cubes, subtotals and windows beside DuckDB's, and the fields of such reports."""

import random
from datetime import date, datetime, timedelta
from itertools import combinations
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from small_files import write, write_parquet

START = datetime(2026, 1, 1)
STORED = {"users": "true", "buyers": "event = 'buy'"}


def make_events(rng):
    rows = rng.choice([30, 3000])
    days = rng.sample(range(60), rng.choice([3, 40]))

    def column(values):
        return [rng.choice(values) for _ in range(rows)]

    ts = [START + timedelta(days=day, hours=5) for day in column(days)]
    columns = {"ts": [None, *ts[1:]], "id": column([None, *range(300)]), "event": column(["view", "buy"])}
    return write_parquet(
        "a.parquet", columns | {"a": column([1, 2, 3]), "b": column(["x", "y", None]), "c": column([True, False])}
    )


def choose_sets(keys, totals):
    if totals == "--cube":
        return [kept for size in range(len(keys) + 1) for kept in combinations(keys, size)]
    return [keys[:size] for size in range(len(keys) + 1)] if totals else [keys]


@pytest.mark.parametrize("seed", range(24))
def test_cubes_and_windows_agree_with_duckdb(headcount, seed):
    rng = random.Random(seed)
    metrics = [
        word
        for name, test in STORED.items()
        for word in ("-c", f"id FILTER (WHERE {test}) AS {name}".replace(" FILTER (WHERE true)", ""))
    ]
    sketch = rng.choice(["hll", "exact", "kmv"])
    headcount.json(
        "count", make_events(rng), *metrics, "--by", "ts:day AS day,a,b,c", "--sketch", sketch, "-o", "a.hcs"
    )

    keys = tuple(rng.sample("abc", rng.randrange(4)))
    totals = rng.choice(["--cube", "--cube", "--subtotals", None])
    lengths = rng.sample([1, 2, 7, 30, "all"], rng.randrange(3))
    unit, step = rng.choice([("day", "day"), ("day", "day"), ("week", "day:week")])
    test = rng.choice(["true", "a < 3"])
    since = rng.choice([None, date(2026, 1, 19)]) if lengths else None
    shown = list(keys)
    if lengths:
        shown.insert(rng.randrange(len(keys) + 1), step)
    flags = ["-c", "users", "-c", "buyers FILTER (WHERE c = true) AS picked", "--wide", "--threads", rng.choice([1, 3])]
    flags += [word for length in lengths for word in ("--window", f"{step}:{length}")]
    flags += ["--by", ",".join(shown)] * bool(shown) + [totals] * bool(totals)
    tests = [test] * (test != "true") + [f"day >= {since}"] * bool(since)
    flags += ["--where", " AND ".join(tests)] * bool(tests)
    done = headcount.run("report", "a.hcs", *flags, "-o", "out.parquet")
    assert done.returncode == 0, done.stderr

    when = f"date_trunc('{unit}', ts)::DATE"
    events = f"(SELECT *, {when} AS t FROM 'a.parquet' WHERE {test}{' AND ts IS NOT NULL' * bool(lengths)})"
    days = 7 if unit == "week" else 1
    calendar = f"(SELECT unnest(generate_series(min(t), max(t), INTERVAL {days} DAY))::DATE AS last FROM {events})"
    reaches = {f"_{n}": f"t <= last AND t > last - {days * (999 if n == 'all' else n)}" for n in lengths} or {
        "": "true"
    }
    counts = [
        f"count(DISTINCT id) FILTER (WHERE {passes} AND {reach}) AS {name}{suffix}"
        for name, passes in (("users", "true"), ("picked", "event = 'buy' AND c"))
        for suffix, reach in reaches.items()
    ]
    wanted = []
    for kept in choose_sets(keys, totals):
        fields = [key if key in kept else f"NULL AS {key}" for key in keys] + [f'last AS "{step}"'] * bool(lengths)
        gone = [f"'{','.join(key for key in keys if key not in kept)}' AS rolled_up"] * bool(totals)
        source = f"{events}, {calendar} WHERE last >= '{since or date.min}'" if lengths else events
        query = f"SELECT {', '.join(fields + gone + counts)} FROM {source} GROUP BY ALL"
        wanted += duckdb.sql(query).to_arrow_table().to_pylist()
    found = pq.read_table("out.parquet").to_pylist()
    names = list(wanted[0]) if wanted else []
    assert sorted(str([row[name] for name in names]) for row in found) == sorted(
        str(list(row.values())) for row in wanted
    )


@pytest.fixture
def days(headcount):
    rows = "id,ts,land\n1,2026-01-01,DE\n2,2026-01-02,\n3,2026-01-03,DE\n1,2026-01-03,US\n4,2026-01-12,US\n"
    headcount.json("count", write("a.csv", rows), "-c", "id AS users", "--by", "ts:day AS day,land", "-o", "a.hcs")
    return "a.hcs"


def test_a_total_follows_its_groups_and_differs_from_a_null(headcount, days):
    rows = headcount.json("report", days, "--by", "land,day:month", "--cube")
    month = {"day:month": "2026-01"}
    groups = [{"land": land} | more for land in ("DE", "US", None) for more in (month, {})] + [month, {}]
    assert [row["group"] for row in rows] == groups
    assert [(row["level"], row["rolled_up"]) for row in rows[-4:]] == [
        (2, ""),
        (1, "day:month"),
        (1, "land"),
        (0, "land,day:month"),
    ]


@pytest.mark.parametrize(
    ("window", "test", "wanted"),
    [
        ("day:3", "day IN (2026-01-02, 2026-01-03, 2026-01-05)", [(2, False), (3, True), (2, True)]),
        ("day:3", "ts:day = 2026-01-03 AND land = DE", [(2, True)]),
        ("day:3", "(day = 2026-01-01 OR day = 2026-01-04) AND (NOT land = FR AND NOT day < 2026-01-02)", [(2, True)]),
        ("day:all", "day:week = 2026-W03", [(4, True)]),
        ("day:week:3", "day = 2026-01-14", [(4, True)]),
    ],
)
def test_a_test_of_the_time_chooses_windows_and_leaves_their_history(headcount, days, window, test, wanted):
    rows = headcount.json("report", days, "--window", window, "--where", test)
    assert [(row["estimate"], row["complete"]) for row in rows] == wanted


def test_a_filter_bounds_the_history_and_or_is_refused(headcount, days):
    report = ["report", days, "--window", "day:all", "--where"]
    (row,) = headcount.json(*report, "day = 2026-01-12", "-c", "users FILTER (WHERE day > 2026-01-02)")
    assert (row["column"], row["estimate"]) == ("users FILTER (WHERE day > 2026-01-02)", 3)
    assert "AND" in headcount.refusal(*report, "day = 2026-01-12 OR land = DE", status=2)


def test_wide_fields_stay_flat_and_apart(headcount, days):
    (row,) = headcount.json("report", days, "-c", 'users AS "a.b"', "--wide", "--by", "land", "--top", 1)
    assert row == {"group": {"land": "DE"}, "a.b": 2, "a.b_low": 2, "a.b_high": 2}
    assert "u_low" in headcount.refusal("report", days, "-c", "users AS u", "-c", "users AS u_low", "--wide", status=2)
    assert "'users'" in headcount.refusal("report", days, "-c", "user")


@pytest.mark.parametrize("flags", [[], ["--wide"], ["--top", 12]])
def test_plots_draw_incomplete_windows_apart(headcount, days, flags):
    for length, has_some in (1, False), (3, True):
        headcount.json("report", days, "--window", f"day:{length}", *flags, "--plot", "a.svg")
        assert ("class='partial'" in Path("a.svg").read_text()) == has_some


def test_a_long_exact_window_is_answered_within_a_small_limit(headcount):
    rows = range(300_000)
    write_parquet("a.parquet", {"id": rows, "day": [date(2026, 1, 1) + timedelta(row % 300) for row in rows]})
    headcount.run("count", "a.parquet", "-c", "id", "--by", "day", "--sketch", "exact", "-o", "a.hcs")
    rows = headcount.json("report", "a.hcs", "--window", "day:150", "--memory", "60M", "--threads", 1)
    assert [row["estimate"] for row in rows] == [1000 * min(day + 1, 150) for day in range(300)]
