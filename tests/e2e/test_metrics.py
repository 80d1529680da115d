"""Several metrics in one pass, each with its own filter and name, and keys that have names."""

import datetime
import random

import duckdb
import pyarrow.parquet as pq
import pytest
from small_files import by_group, bytes_of, write, write_parquet, write_rows

import headcount as hc

# Each as it is typed, and in SQL. A concat of a null is null here, and so is a pattern that does not match.
TEXTS = [
    ("mail", "mail"),
    ("lower(mail)", "lower(mail)"),
    ("split_part(mail, '@', 2)", "split_part(mail, '@', 2)"),
    ("split_part(lower(mail), '.', -1)", "split_part(lower(mail), '.', -1)"),
    ("regexp_extract(mail, '(\\d)7@', 1)", "nullif(regexp_extract(mail, '(\\d)7@', 1), '')"),
    ("nullif(event, 'view')", "nullif(event, 'view')"),
    ("concat(nullif(n, 2))", "nullif(n, 2)::TEXT"),
    ("coalesce(nullif(event, 'view'), mail, 'none')", "coalesce(nullif(event, 'view'), mail, 'none')"),
    ("nullif(mail, lower(mail))", "nullif(mail, lower(mail))"),
    ("concat(nullif(n, nullif(id, 3)))", "nullif(n, nullif(id, 3))::TEXT"),
    ("concat(event, '/', n)", "event || '/' || n"),
    ("concat(home, mail)", "home || mail"),
]
KEYS = [*TEXTS[2:11], ("event", "event"), ("ts:day", "ts::DATE"), ("make_date(2026, 2, n)", "make_date(2026, 2, n)")]
COUNTED = [
    *TEXTS,
    ("id", "id"),
    ("ts:hour", "date_trunc('hour', ts)"),
    ("number(price)", "price::DECIMAL(9, 2)"),
    ("timestamp(stamp)", "stamp::TIMESTAMP"),
]
TESTS = [
    ("event = buy", "event = 'buy'"),
    ("n > 2", "n > 2"),
    ("id < 0", "id < 0"),
    ("mail ILIKE 'u1%'", "mail ILIKE 'u1%'"),
    ("mail IS NULL", "mail IS NULL"),
    ("event != column(home)", "event != home"),
    ("id <= column(n)", "id <= n"),
    ("number(price) = 1.1", "price::DOUBLE = 1.1"),
    ("timestamp(stamp) > column(ts)", "stamp::TIMESTAMP > ts"),
    ("ts:day >= make_date(2026, 2, n)", "ts::DATE >= make_date(2026, 2, n)"),
    ("split_part(mail, '@', 2) = x.org", "split_part(mail, '@', 2) = 'x.org'"),
]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    rng = random.Random(1)
    start = datetime.datetime(2026, 2, 1)

    def draw(make):
        return [None if rng.random() < 0.15 else make() for _ in range(20_000)]

    def time():
        return start + datetime.timedelta(minutes=rng.randrange(6 * 1440))

    columns = {
        "id": draw(lambda: int(rng.random() ** 3 * 900)),
        "mail": draw(lambda: f"{rng.choice('uU')}{rng.randrange(200)}@{rng.choice(['x.org', 'Y.com', 'z'])}"),
        "event": draw(lambda: rng.choice(["view", "cart", "buy"])),
        "home": draw(lambda: rng.choice(["view", "buy"])),
        "n": draw(lambda: rng.randint(1, 5)),
        "price": draw(lambda: rng.choice(["1.1", "1.10", "02", "2.0", "-0.5"])),
        "ts": draw(time),
        "stamp": draw(lambda: time().isoformat()),
    }
    folder = tmp_path_factory.mktemp("exports")
    return [
        write_parquet(folder / "dictionary.parquet", columns, row_group_size=9000),
        write_parquet(folder / "plain.parquet", columns, use_dictionary=False),
        write_rows(folder / "a.csv", ",".join(columns), zip(*columns.values(), strict=True)),
    ]


def random_test(rng):
    (first, first_sql), (second, second_sql) = rng.sample(TESTS, 2)
    shape = rng.choice(["{}", "NOT {}", "{} AND {}", "{} OR NOT {}"])
    return shape.format(first, second), shape.format(first_sql, second_sql)


def random_metric(rng, name):
    parts = rng.sample(COUNTED, rng.choice([1, 1, 2]))
    test, test_sql = random_test(rng) if rng.random() < 0.7 else (None, "true")
    text = ",".join(typed for typed, _ in parts) + (f" FILTER (WHERE {test})" if test else "") + f" AS {name}"
    complete = " AND ".join(f"{sql} IS NOT NULL" for _, sql in parts)
    counts = [
        f"count(DISTINCT ({', '.join(sql for _, sql in parts)})) FILTER (({test_sql}) AND {complete})",
        f"count(*) FILTER (({test_sql}) AND {complete})",
        f"count(*) FILTER (({test_sql}) AND NOT ({complete}))",
    ]
    return ["-c" if len(parts) == 1 else "--key", text], counts


@pytest.mark.parametrize("seed", range(45))
def test_random_metrics_agree_with_duckdb(headcount, exports, seed):
    rng = random.Random(seed)
    keys = rng.sample(KEYS, rng.randrange(3))
    where, where_sql = random_test(rng) if rng.random() < 0.5 else (None, "true")
    flags = ["--sketch", "exact"] if seed % 2 else ["-p", 18]
    flags += ["--where", where] if where else []
    flags += [word for place, (typed, _) in enumerate(keys) for word in ("--by", f"{typed} AS k{place}")]
    wanted = {}
    for name in "abc"[: rng.randint(1, 3)]:
        metric, counts = random_metric(rng, name)
        flags += metric
        fields = [f"({sql})::TEXT" for _, sql in keys] + counts
        query = f"SELECT {', '.join(fields)} FROM '{exports[0]}' WHERE {where_sql} GROUP BY ALL"
        wanted |= {(name, *row[:-3]): row[-3:] for row in duckdb.sql(query).fetchall()}
    rows = headcount.json("count", exports[seed % 3], *flags)
    found = {(row["column"], *row.get("group", {}).values()): row for row in rows}
    assert found.keys() == wanted.keys(), flags
    for group, (distinct, values, nulls) in wanted.items():
        row = found[group]
        assert (row["values"], row["nulls"]) == (values, nulls), (flags, group)
        assert row["estimate"] == pytest.approx(distinct, rel=0 if row["method"] == "exact" else 0.02), (flags, group)


METRICS = ["-c", "id FILTER (WHERE event = buy) AS buyers", "--key", "id,mail FILTER (WHERE n = 1) AS pairs", "-p", 8]


@pytest.mark.parametrize("keys", [[], ["--by", "ts:day AS day,event"]])
def test_back_ends_and_shards_give_the_same_bytes(headcount, exports, backend, keys):
    arguments = "count", exports[0], *METRICS, "-c", "mail FILTER (WHERE n > 9)", *keys
    headcount.json(*arguments, "--backend", "cpu", "--threads", 1, "-o", "whole.hcs")
    for shard in range(2):
        headcount.json(*arguments, "--backend", backend, "--shard", f"{shard}/2", "-o", f"{shard}.hcs")
    headcount.json("merge", "0.hcs", "1.hcs", "-o", "merged.hcs")
    assert bytes_of("merged.hcs") == bytes_of("whole.hcs")


def test_python_takes_the_same_grammar_for_data_in_memory(headcount, exports):
    metric = "id FILTER (WHERE event IN (buy, cart)) AS active"
    tuples = [["id", "concat(event, ',') AS pairs"], ["id", "n FILTER (WHERE home IN (buy, 'a,b')) AS homes"]]
    keys = ["split_part(mail, '@', 2) AS host", "ts:day AS day"]
    hc.count(pq.read_table(exports[0]), [metric, "mail"], key=tuples, by=keys).save("memory.hcs")
    flags = [word for parts in tuples for word in ("--key", ",".join(parts))]
    headcount.json("count", exports[0], "-c", metric, "-c", "mail", *flags, "--by", ",".join(keys), "-o", "file.hcs")
    assert headcount.json("report", "memory.hcs", "--all-keys") == headcount.json("report", "file.hcs", "--all-keys")


VISITS = "id,ts,cc\n1,2026-01-31,de\n2,2026-02-01,DE\n3,2026-02-02,fr\n"


def test_a_metric_without_a_name_goes_by_its_text_and_no_name_comes_twice(headcount):
    file = write("a.csv", VISITS)
    rows = headcount.json("count", file, "-c", "id FILTER (WHERE cc = fr)", "-c", "id", "-c", 'id as "all ids"')
    assert {row["column"]: row["estimate"] for row in rows} == {"id FILTER (WHERE cc = fr)": 1, "id": 3, "all ids": 3}
    assert "named twice" in headcount.refusal("count", file, "-c", "id", "-c", "cc AS id", status=2)
    assert "named twice" in headcount.refusal("count", file, "-c", "id", "--by", "cc,ts:day AS cc", status=2)


def test_a_named_key_is_asked_by_its_name_or_a_coarser_bucket(headcount):
    keys = "ts:day AS day,lower(cc) AS country,ts:quarter AS q"
    rows = headcount.json("count", write("a.csv", VISITS), "-c", "id", "--by", keys, "-o", "a.hcs")
    assert rows[0]["group"] == {"day": "2026-01-31", "country": "de", "q": "2026-Q1"}
    assert headcount.json("report", "a.hcs", "--by", keys) == rows
    weeks = headcount.json("report", "a.hcs", "--by", "day:week AS week,q:year")
    assert [row["group"] for row in weeks] == [{"week": week, "q:year": "2026"} for week in ("2026-W05", "2026-W06")]
    asked = headcount.json("report", "a.hcs", "--by", "day,country", "--where", "day > 2026-01-31 AND q = 2026-Q1")
    assert by_group(asked) == {("2026-02-01", "de"): 1, ("2026-02-02", "fr"): 1}
    windows = headcount.json("report", "a.hcs", "--window", "day:2")
    assert [(row["group"]["day"], row["estimate"]) for row in windows][1:] == [("2026-02-01", 2), ("2026-02-02", 2)]


def test_a_bad_value_matters_only_where_a_metric_needs_it(headcount):
    file = write("a.csv", "id,kind,v\n1,n,1\n2,t,abc\n3,n,1.0\n")
    for keys in ([], ["--by", "kind"]):
        rows = headcount.json("count", file, "-c", "number(v) FILTER (WHERE kind = 'n')", "-c", "v", *keys)
        assert rows[0]["estimate"] == 1
    assert headcount.count(file, "-c", "id", "--where", "number(v) = 1 OR kind = t")["estimate"] == 3
    for flags in (["-c", "number(v)"], ["-c", "id FILTER (WHERE number(v) IS NULL)"], ["--key", "id,lower(number(v))"]):
        message = headcount.refusal("count", file, *flags)
        assert "a.csv:3" in message and "'abc'" in message and flags[1] in message
        assert headcount.count(file, *flags, "--on-bad-row", "skip")["nulls"] == 0


def test_metrics_that_only_share_a_name_do_not_merge(headcount):
    write_rows("a.csv", "id,event,n", [(1, "buy", 1), (2, "view", 1), (3, "pay", 2)])
    for name, test in {
        "a": "FILTER (WHERE event IN ('buy', 'pay') AND n > 0)",
        "respelled": "filter (where n>0 and Event in (pay,buy))",
        "other": "FILTER (WHERE event IN ('buy', 'view') AND n > 0)",
        "negated": "FILTER (WHERE event NOT IN ('buy', 'pay') AND n > 0)",
        "none": "",
    }.items():
        headcount.json("count", "a.csv", "-c", f"id {test} AS buyers", "-o", f"{name}.hcs")
    assert bytes_of("a.hcs") == bytes_of("respelled.hcs")
    assert bytes.fromhex("370805dc7a9a1448") in bytes_of("a.hcs"), "stored fingerprints would no longer match"
    headcount.json("merge", "a.hcs", "respelled.hcs", "-o", "both.hcs")
    for other in "other.hcs", "negated.hcs", "none.hcs":
        assert "'buyers' was counted with one FILTER" in headcount.refusal("report", "both.hcs", other)
        assert headcount.json("report", "both.hcs", other, "--join-as", "all")[0]["estimate"] == 3


@pytest.mark.parametrize("keep", [("--store", "s"), ("-o", "s.hcs", "--update")])
def test_a_kept_metric_cannot_change_its_filter(headcount, keep):
    write_rows("t/a.csv", "id,event", [(1, "buy"), (2, "view")])
    headcount.json("count", "t", "-c", "id FILTER (WHERE event = 'buy') AS x", *keep)
    changed = "count", "t", "-c", "id FILTER (WHERE event = 'view') AS x", *keep, "--replace"
    assert "the options have changed" in headcount.refusal(*changed)


@pytest.mark.parametrize(
    "keys",
    [
        "lower(mail) AS who,n",
        "split_part(mail, '@', 2),concat(n, '-', m)",
        "make_date(2026, m, n):week AS week",
        "make_date(2026, m, n),nullif(n, m),coalesce(nullif(n, 2), m)",
    ],
)
def test_a_report_by_functions_of_stored_keys_gives_what_a_count_does(headcount, keys):
    rows = range(60)
    mails = [["Ann@a.org", "ann@a.org", "bo@b.org", None][i % 4] for i in rows]
    write_parquet(
        "a.parquet", {"id": rows, "mail": mails, "n": [i % 9 + 1 for i in rows], "m": [i % 2 + 1 for i in rows]}
    )
    headcount.json("count", "a.parquet", "-c", "id", "--by", "mail,n,m", "-o", "a.hcs")
    asked = "--by", keys, "--where", "concat(n, m) != 11", "--subtotals"
    assert headcount.run("report", "a.hcs", *asked, "-o", "report.parquet").returncode == 0
    assert headcount.run("count", "a.parquet", "-c", "id", *asked, "-o", "count.parquet").returncode == 0
    assert pq.read_table("report.parquet") == pq.read_table("count.parquet")


def test_windows_step_by_a_function_of_stored_keys(headcount):
    write_rows("a.csv", "id,m,d", [(1, 1, 31), (2, 2, 1), (3, 2, 2)])
    headcount.json("count", "a.csv", "-c", "id", "--by", "m,d", "-o", "a.hcs")
    asked = "report", "a.hcs", "--by", "make_date(2026, m, d) AS day", "--window", "day:2"
    assert [row["estimate"] for row in headcount.json(*asked)] == [1, 2, 2]
    assert [row["estimate"] for row in headcount.json(*asked, "--where", "day = 2026-02-01")] == [2]


@pytest.mark.parametrize("orders", [["1.23457E+11", "7"], [2.0**60, 7.0], [1e30, 7.0]])
def test_a_report_counts_no_rounded_keys_as_distinct_values(headcount, orders):
    write_parquet("a.parquet", {"id": [1, 1], "order_id": orders})
    headcount.json("count", "a.parquet", "-c", "id", "--by", "order_id", "-o", "a.hcs")
    asked = "report", "a.hcs", "-c", "id HAVING count(DISTINCT order_id) >= 2"
    assert "--allow-rounded" in headcount.refusal(*asked)
    assert headcount.json(*asked, "--allow-rounded")[0]["estimate"] == 1
