"""HAVING, beside DuckDB."""

import datetime
import operator
import os
import pickle
import random

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from small_files import write

import headcount as hc

TESTS = ["event = 'buy'", "event != 'view'", "event IS NULL", "shop > 1 AND event IN ('view', 'cart')", "NOT shop = 0"]
KEYS = {"ts:day": "ts::date", "ts:week": "date_trunc('week', ts)", "event": "event", "shop": "shop"}
START = datetime.datetime(2026, 1, 1)


def events(rng):
    def row():
        who = int(rng.random() ** 2 * 150)
        return {
            "id": None if rng.random() < 0.1 else str(who) if who % 2 else f"user-{who}",
            "ts": START + datetime.timedelta(minutes=rng.randrange(12 * 1440)),
            "event": rng.choice(["view", "view", "cart", "buy", None]),
            "shop": rng.randrange(4),
            "country": rng.choice(["DE", "FR", None]),
        }

    table = pa.Table.from_pylist([row() for _ in range(1500)])
    pq.write_table(table, "a.parquet", row_group_size=200)
    pyarrow.csv.write_csv(table, "a.csv")


def random_test(rng, counts_rows, depth=2):
    """Ours, and the same in SQL."""
    if depth and rng.random() < 0.6:
        word = rng.choice(["AND", "OR", "AND NOT", "OR NOT"])
        pairs = zip(*(random_test(rng, counts_rows, depth - 1) for _ in range(2)), strict=True)
        return tuple(f"({left} {word} {right})" for left, right in pairs)
    test, key = rng.choice(TESTS), rng.choice(list(KEYS))
    rest = f" FILTER (WHERE {test})" * rng.randrange(2) + f" {rng.choice(['=', '!=', '<', '>='])} {rng.randrange(4)}"
    terms = [(f"any({test})", f"count(*) FILTER (WHERE {test}) > 0")]
    terms += [(f"count(DISTINCT {key}){rest}", f"count(DISTINCT {KEYS[key]}){rest}")]
    return rng.choice(terms + [(f"count(*){rest}",) * 2] * counts_rows)


def truth(sql_test, where):
    ids = f"select id from 'a.parquet' where id is not null and {where} group by id having {sql_test}"
    return duckdb.sql(f"select count(*) from ({ids})").fetchall()[0][0]


def same_country(group):
    if "country" not in group:
        return "true"
    return "country is null" if group["country"] is None else f"country = '{group['country']}'"


@pytest.mark.parametrize("seed", range(12))
def test_random_tests_of_the_inputs_agree_with_sql(headcount, seed):
    rng = random.Random(seed)
    events(rng)
    (first, first_sql), (second, second_sql) = random_test(rng, True), random_test(rng, True)
    only = rng.choice(TESTS)
    metrics = ["-c", f"id HAVING {first} AS a", "-c", f"id FILTER (WHERE {only}) HAVING {second} AS b"]
    wanted = {"a": (first_sql, "true"), "b": (second_sql, only), "id": ("true", "true")}
    flags = ["-c", "id"] * (seed % 2) + ["--subtotals"] * (seed % 3 == 0) + ["--sketch", "exact"] * (seed % 4 == 0)
    rows = headcount.json("count", rng.choice(["a.parquet", "a.csv"]), *metrics, "--by", "country", *flags)
    assert len(rows) == (2 + seed % 2) * (3 + (seed % 3 == 0))
    for row in rows:
        test, where = wanted[row["column"]]
        count = truth(test, f"{where} and {same_country(row['group'])}")
        assert (row["estimate"], row["low"], row["high"]) == (count,) * 3, (metrics, row)


@pytest.mark.parametrize("seed", range(6))
def test_random_tests_of_a_store_agree_with_sql_in_windows_and_cubes(headcount, seed):
    rng = random.Random(seed)
    events(rng)
    kind = ["hll", "kmv", "exact"][seed % 3]
    headcount.json(
        "count", "a.parquet", "-c", "id", "--by", "ts:day,country,event,shop", "--sketch", kind, "--store", "s"
    )
    test, sql_test = random_test(rng, False)
    question = ["--by", "country", "--cube", "--window", "ts:day:5", "--where", "ts:day IN (2026-01-02, 2026-01-09)"]
    rows = headcount.json("report", "s", "-c", f"id FILTER (WHERE shop < 3) HAVING {test}", *question)
    assert len(rows) == 8
    for row in rows:
        day = f"date '{row['group']['ts:day']}'"
        where = f"shop < 3 and ts::date between {day} - 4 and {day} and {same_country(row['group'])}"
        assert row["estimate"] == truth(sql_test, where), (test, row)


def test_tuples_a_group_without_ids_and_the_rows_that_were_read(headcount):
    write("a.csv", "id,n,k\n1,1,a\n1,1,a\n1,2,a\n,1,a\n2,1,b\n")
    metric = "id,n FILTER (WHERE k = a) HAVING count(*) = 2"
    rows = headcount.json("count", "a.csv", "--key", metric, "--by", "k")
    assert list(map(operator.itemgetter("estimate", "values", "nulls"), rows)) == [(1, 3, 1), (0, 0, 0)]


@pytest.fixture
def many(headcount):
    ids = np.random.default_rng(1).integers(0, 60_000, 150_000)
    return pa.table({"id": ids, "day": np.arange(len(ids)) % 5})


def test_a_sample_is_the_same_in_any_order_and_from_stored_sketches(many):
    def answer(table, **options):
        return hc.count(table, "id HAVING count(DISTINCT day) >= 3", precision=10, **options).report()[0]

    found = answer(many, threads=1)
    assert found["method"] == "kmv" and found == answer(many.sort_by("id"), threads=5)
    stored = hc.count(many, "id", by="day", sketch="kmv", precision=10)
    assert found == stored.report(by=(), column=found["column"])[0]


def test_the_bounds_of_a_sample_hold(many):
    count = int((np.bincount(many["id"]) >= 3).sum())
    answers = [hc.count(many, "id HAVING count(*) >= 3", precision=8, seed=seed) for seed in range(200)]
    assert 0.9 <= sum(each.low <= count <= each.high for each in answers) / len(answers) < 0.99


def test_opposite_tests_add_up_to_the_sampled_count(many):
    rows = hc.count(
        many, ["id", "id HAVING count(*) < 3", "id HAVING count(*) >= 3"], sketch="kmv", precision=9
    ).report()
    whole, *parts = (row["estimate"] for row in rows)
    assert abs(sum(parts) - whole) <= 1


def test_exact_answers_are_the_same_when_they_spill(headcount):
    ids = np.random.default_rng(2).integers(0, 400_000, 900_000)
    pq.write_table(pa.table({"id": ids, "text": pa.array(ids).cast(pa.string()), "k": ids % 3}), "a.parquet")
    metrics = ["-c", "id HAVING count(*) = 2", "-c", "concat('u', text) HAVING count(*) = 2"]
    rows = headcount.json("count", "a.parquet", *metrics, "--sketch", "exact", "--memory", "16M", "--temp-dir", ".")
    assert [row["estimate"] for row in rows] == [(np.bincount(ids) == 2).sum()] * 2


METRIC = ["-c", "id HAVING count(*) > 1"]


@pytest.mark.parametrize(
    "words",
    [
        "count -o a.hcs",
        "count -o a.hcs --update",
        "count --store s",
        "count --shard 0/2",
        "retention --by day",
        "overlap --by day",
        "frequency",
        "compare",
    ],
)
def test_only_a_report_can_have_a_having(headcount, tmp_path, words):
    write("a.csv", "id,day\n1,2026-01-01\n")
    assert "HAVING" in headcount.refusal(*words.split(), "a.csv", *METRIC, status=2)
    assert not list(tmp_path.rglob("*.hcs"))


@pytest.mark.parametrize("use", [bytes, pickle.dumps, lambda sketches: sketches | sketches, hc.overlap])
def test_python_refuses_the_same(use):
    sketches = hc.count(pa.table({"id": [1, 1, 2]}), METRIC[1])
    assert sketches.estimate == 1
    with pytest.raises(hc.UsageError, match="--sketch kmv"):
        use(sketches) if use is not hc.overlap else use(sketches, sketches)


def test_a_report_says_what_the_sketches_lack(headcount):
    write("a.csv", "id,k\n" + "".join(f"{i},a\n" for i in range(500)))
    headcount.json("count", "a.csv", "-c", "id", "--by", "k", "-p", 6, "-o", "a.hcs")
    assert "count(*) needs the inputs" in headcount.refusal("report", "a.hcs", *METRIC, status=2)
    assert "--sketch kmv" in headcount.refusal("report", "a.hcs", "-c", "id HAVING any(k = a)")
    assert "no key 'day'" in headcount.refusal("report", "a.hcs", "-c", "id HAVING count(DISTINCT day) > 1")


def test_the_terms_are_limited(headcount):
    write("a.csv", "id\n1\n")
    terms = [f"any(id = {number})" for number in reversed(range(1, 32))]
    assert headcount.count("a.csv", "-c", "id HAVING " + " OR ".join(terms[1:]))["estimate"] == 1
    assert "at most 30" in headcount.refusal("count", "a.csv", "-c", "id HAVING " + " OR ".join(terms), status=2)


def test_a_filter_bounds_the_history_of_saved_sets_too(headcount):
    write("a.csv", "id,day\n1,2026-01-01\n1,2026-01-02\n2,2026-01-02\n")
    headcount.json("count", "a.csv", "-c", "id", "--by", "day", "-o", "a.hcs")
    for source in "a.csv", "a.hcs":
        (row,) = headcount.json("retention", source, "-c", "id FILTER (WHERE day > 2026-01-01)", "--by", "day")
        assert (row["cohort"], row["estimate"]) == ("2026-01-02", 2)


def test_a_metric_that_a_store_gained_late_gives_no_low_answer(headcount):
    night = "count", "t", "--by", "day", "--store", "s", "-c", "a"
    write("t/day=2026-01-01/a.csv", "a,b\n1,1\n")
    write("t/day=2026-01-02/a.csv", "a,b\n1,1\n")
    headcount.json(*night)
    os.remove("t/day=2026-01-01/a.csv")
    headcount.json(*night, "-c", "b")
    assert headcount.json("report", "s", "-c", "b HAVING count(DISTINCT day) = 2")[0]["estimate"] is None
