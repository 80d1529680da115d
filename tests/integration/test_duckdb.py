"""The extension in PyPI's DuckDB. Its sketches are the command's, byte for byte."""

import re
import subprocess
from pathlib import Path

import duckdb
import pytest
from test_install import ROOT, VISITS

ROWS = 5000  # past the small sets, and more than two of DuckDB's vectors


@pytest.fixture(scope="module")
def extension():
    return subprocess.check_output([ROOT / "scripts/duckdb-extension"], text=True).strip()


@pytest.fixture(scope="module")
def sql(extension):
    with duckdb.connect(config={"allow_unsigned_extensions": True, "threads": 3}) as database:
        database.load_extension(extension)
        yield lambda query, *values: database.execute(query, values).fetchall()


def counted(headcount, *arguments):
    headcount.json("count", *arguments, "-o", "counted.hcs")
    return Path("counted.hcs").read_bytes()


def sketch_of_file(headcount, sql, rows, *flags):
    path = Path("rows.parquet").absolute()
    sql(f"copy ({rows}) to '{path}'")
    return counted(headcount, path, "-c", "id", *flags)


def with_nulls(value):
    return f"select case when i % 7 > 0 or i > 3000 then {value} end as id from range({ROWS}) rows(i)"


INSTANT = "timestamp '1969-06-01' + to_microseconds(i * 12345678901)"
LABELS = ", ".join(f"'{number}'" for number in range(300))
IN_PARQUET = [
    "i % 2 = 0",
    "(i % 256 - 128)::tinyint",
    "(i % 256)::utinyint",
    "(i * 13 - 32768)::smallint",
    "(i * 13)::usmallint",
    "(i * 800000 - 2147483648)::integer",
    "(i * 800000)::uinteger",
    "(i - 2500) * 1234567890123",
    "hash(i)",
    "(i / 4 - 9)::float",
    "case i when 1 then 'nan'::double when 2 then '-inf'::double when 3 then -0.0::double else i / 4 - 9 end",
    *(f"(i / 10 - 250)::decimal({width}, 1)" for width in (4, 9, 18, 38)),
    "((i - 2500) * 1e25::hugeint)::decimal(38, 3)",
    "date '1969-01-01' + i::integer",
    "time '00:00' + to_microseconds(i * 1234567)",
    "(time '00:00' + to_microseconds(i * 1234567))::varchar::time_ns",
    *(f"({INSTANT})::{name}" for name in ("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns", "timestamptz")),
    "md5(i::varchar)::uuid",
    "upper(md5(i::varchar)::uuid::varchar)",
    "repeat('é', i % 200) || (i % 11)::varchar",
    "['', '42', '42.0', '042', 'twelve bytes', 'thirteen byte'][i % 6 + 1]",
    "unhex(md5(i::varchar))",
    "['a', '42', 'a longer label than twelve'][i % 3 + 1]::enum('42', 'a', 'a longer label than twelve')",
    f"(i % 300)::varchar::enum({LABELS})",
]


@pytest.mark.parametrize("value", IN_PARQUET, ids=lambda value: value[-40:])
def test_each_type_gives_the_sketch_of_its_parquet_file(headcount, sql, value):
    expected = sketch_of_file(headcount, sql, with_nulls(value))
    assert sql(f"select hc_sketch(id) from ({with_nulls(value)})") == [(expected,)]


@pytest.mark.parametrize(
    "value", ["(i - 2500)::hugeint * (1::hugeint << i % 115)", "~0::uhugeint >> (i % 128)::uhugeint"]
)
def test_an_integer_of_128_bits_is_its_digits(sql, value):
    ((numbers, texts),) = sql(f"select hc_sketch(id), hc_sketch(id::varchar) from ({with_nulls(value)})")
    assert numbers == texts


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        ("[1]", "unnest"),
        ("[1]::integer[1]", "unnest"),
        *(
            (value, "VARCHAR")
            for value in ["{a: 1}", "map {1: 2}", "union_value(a := 1)", "interval 1 day", "'1'::bit"]
        ),
        *(
            (value, "VARCHAR")
            for value in ["1::bignum", "'01:00:00+02'::timetz", "1::variant", "'POINT(1 2)'::geometry"]
        ),
    ],
)
def test_other_types_are_refused_with_advice(sql, value, advice):
    with pytest.raises(duckdb.InvalidInputException, match=f"hc_count: values of this type are no IDs.*{advice}"):
        sql(f"select hc_count({value})")


@pytest.mark.parametrize("value", ["'1.23457E+11'", "pow(2, 60)"])
@pytest.mark.parametrize("grouping", ["", "group by range % 2"])
def test_rounded_ids_are_counted_only_after_a_cast(sql, value, grouping):
    ids = f"(select range, {value} as id from range(100)) {grouping}"
    with pytest.raises(duckdb.InvalidInputException, match="cast them, as in id::DOUBLE::HUGEINT"):
        sql(f"select hc_count(id) from {ids}")
    assert set(sql(f"select hc_count(id::DOUBLE::HUGEINT) from {ids}")) == {(1,)}


def test_literals_nulls_and_no_rows(headcount, sql):
    assert sql("select hc_count(42), hc_count('a'), hc_count(null), hc_count(null::varchar) from range(9)") == [
        (1, 1, 0, 0)
    ]
    assert sql("select hc_count(range), hc_sketch(range), hc_merge(null) from range(0)") == [(0, None, None)]
    nulls = "select null::bigint as id from range(3)"
    assert sql(f"select hc_sketch(id) from ({nulls})") == [(sketch_of_file(headcount, sql, nulls),)]
    mixed = "select hc_sketch(1) as s union all select null"
    assert sql(f"select hc_estimate(s), hc_bounds(s) from ({mixed}) order by 1") == [
        (1, {"low": 1, "high": 1}),
        (None, None),
    ]
    assert sql(f"select hc_estimate(hc_merge(s)) from ({mixed})") == [(1,)]


@pytest.fixture(scope="module")
def events(sql):
    """Three row groups, so that several threads have states to combine."""
    sql("""create table events as select i, case when i % 9 > 0 then (hash(i) % 90000)::bigint end as id,
           (hash(i, 1) % 40) * (hash(i, 2) % 40) as team from range(300000) rows(i)""")
    return "events"


@pytest.mark.parametrize("precision", [4, 14, 18])
def test_groups_have_the_commands_estimates_and_bounds_and_merge_into_the_whole(headcount, sql, events, precision):
    whole = sketch_of_file(headcount, sql, f"from {events}", "-p", precision)
    rows = headcount.json("count", "rows.parquet", "-c", "id", "--by", "team", "-p", precision)
    groups = f"select team, hc_sketch(id, {precision}) as s from {events} group by team"
    assert sql(f"select team::varchar, hc_estimate(s), hc_bounds(s) from ({groups}) order by team") == [
        (str(row["group"]["team"]), row["estimate"], {"low": row["low"], "high": row["high"]}) for row in rows
    ]
    assert sql(f"select hc_merge(s) from ({groups})") == sql(f"select hc_sketch(id, {precision}) from {events}")
    assert sql(f"select hc_merge(s) from ({groups})") == [(whole,)]


def test_hc_count_is_the_estimate_of_hc_sketch(sql, events):
    rows = sql(f"select hc_count(id), hc_estimate(hc_sketch(id)) from {events} group by rollup(team % 5)")
    assert len(rows) == 6
    assert all(direct == through_sketch > 2048 for direct, through_sketch in rows)


@pytest.mark.parametrize("distinct", [700, 2048, 2049, 90000])
@pytest.mark.parametrize("team", ["i % 3", "i // 70000", "i // 500 % 3"])
def test_a_few_large_groups_have_the_bytes_of_their_files(headcount, sql, events, distinct, team):
    rows = f"select id % {distinct} as id, {team} as team from {events}"
    [(sketch,)] = sql(f"select s from (select team, hc_sketch(id) s from ({rows}) group by team) order by team limit 1")
    assert sketch == sketch_of_file(headcount, sql, f"from ({rows}) where team = 0")


FRAMES = [
    "",
    "partition by i % 3",
    "partition by i // 2500",
    "order by i",
    "order by i rows between 300 preceding and 5 following",
    "partition by i % 2 order by i rows between 40 preceding and current row exclude current row",
    "order by i // 100 groups between 1 preceding and 1 preceding",
]


@pytest.mark.parametrize("only", ["", "filter (i % 5 > 1)"])
@pytest.mark.parametrize("frame", FRAMES)
def test_windows_agree_with_count_distinct(sql, frame, only):
    rows = (
        f"select i, case when i % 11 > 0 then 'user ' || hash(i) % 150 + i // 50 end as id from range({ROWS}) rows(i)"
    )
    found = sql(
        f"select hc_count(id) {only} over w, count(distinct id) {only} over w from ({rows}) window w as ({frame})"
    )
    assert len(found) == ROWS
    assert [ours for ours, _ in found] == [exact for _, exact in found]


def test_a_window_merges_the_sketches_of_days(sql, events):
    days = f"select i // 3000 as day, hc_sketch(id, 10) as s from {events} group by day"
    weeks = sql(
        f"select hc_merge(s) over (order by day rows 6 preceding), hc_merge(s) over () from ({days}) order by day"
    )
    direct = f"select hc_sketch(id, 10) filter (i // 3000 between ? - 6 and ?), hc_sketch(id, 10) from {events}"
    for day in 0, 50, 99:
        assert [weeks[day]] == sql(direct, day, day)


@pytest.mark.parametrize(
    "call", ["hc_count(distinct id)", "hc_count(id order by i)", "hc_count(id) filter (i % 2 = 0)"]
)
def test_an_aggregates_clauses_agree_with_count_distinct(sql, events, call):
    exact = call.replace("hc_count(id", "hc_count(distinct id").replace("hc_count", "count").replace(" order by i", "")
    query = f"select {{}} from {events} where i < 6000 group by team % 7 order by team % 7"
    assert sql(query.format(call)) == sql(query.format(exact))


def test_the_command_reads_and_merges_a_sketch_made_in_sql(headcount, sql):
    ((made,),) = sql("select hc_sketch(user_id) from read_parquet(?) where country = 'DE'", str(VISITS))
    Path("sql.hcs").write_bytes(made)
    counted(headcount, VISITS, "-c", "user_id", "--where", "country != DE or country is null")
    (merged,) = headcount.json("report", "sql.hcs", "counted.hcs", "--join-as", "user_id")
    assert headcount.json("report", "sql.hcs")[0]["estimate"] > 0
    assert merged == headcount.count(VISITS, "-c", "user_id")


@pytest.mark.parametrize("flags", [["--sketch", "exact"], ["--sketch", "ull", "--by", "country"], ["--hash", "redis"]])
def test_sql_reads_the_commands_sketch_of_any_kind(headcount, sql, flags):
    blob = counted(headcount, VISITS, "-c", "user_id", *flags)
    expected = headcount.count(VISITS, "-c", "user_id", *flags[:2])["estimate"]
    assert sql("select hc_estimate($1), hc_merge($1)", blob) == [(expected, blob)]


def test_a_sketch_with_no_group_counts_none_and_one_of_two_columns_is_refused(headcount, sql):
    empty = counted(headcount, VISITS, "-c", "user_id", "--by", "page", "--where", "country = nowhere")
    assert sql("select hc_estimate(?)", empty) == [(0,)]
    with pytest.raises(duckdb.InvalidInputException, match="hc_bounds: the sketch holds 2 columns"):
        sql("select hc_bounds(?)", counted(headcount, VISITS, "-c", "user_id", "-c", "page"))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select hc_sketch(1, 3)", "hc_sketch: the precision is 3, but must be from 4 to 18"),
        ("select hc_sketch(1, 270)", "the precision is 270"),
        ("select hc_sketch(1, null)", "the precision is NULL"),
        ("select hc_sketch(1, 10 + range) from range(2)", "10 in one row and 11 in another"),
        ("select hc_merge(s) from (select hc_sketch(1) s union all select hc_sketch(1, 9))", "hc_merge: .*precision"),
    ],
)
def test_a_wrong_precision_is_named(sql, query, message):
    with pytest.raises(duckdb.InvalidInputException, match=message):
        sql(query)


@pytest.mark.parametrize("function", ["hc_estimate", "hc_bounds", "hc_merge"])
def test_a_damaged_blob_stops_the_query_and_no_more(sql, function):
    ((blob,),) = sql("select hc_sketch(range, 4) from range(100)")
    cut = [blob[:size] for size in range(0, len(blob), 3)]
    flipped = [blob[:at] + bytes([blob[at] ^ 16]) + blob[at + 1 :] for at in range(0, len(blob), 2)]
    for damaged in [*cut, *flipped, blob + b"\0", b"\xff" * 100]:
        with pytest.raises(duckdb.InvalidInputException, match=f"{function}: sketch bytes: "):
            sql(f"select {function}(?::blob)", damaged)
    assert sql(f"select {function}(?) is not null", blob) == [(True,)]


def test_the_manuals_queries_run(headcount, sql):
    Path("data").symlink_to(VISITS.parent)
    Path("build").symlink_to(ROOT / "build")
    Path("sketches").mkdir()
    (row,) = headcount.json("count", VISITS, "-c", "user_id", "-o", "sketches/visits.hcs")
    headcount.json("count", VISITS, "-c", "user_id", "--by", "ts:day", "--store", "kpi")
    weekly, from_store, from_files = map(
        sql, re.findall(r"```sql\n(.*?)```", (ROOT / "docs/duckdb.md").read_text(), re.DOTALL)
    )
    assert from_files == [(row["estimate"],)]
    assert sorted(users for _, users in from_store) == sorted(
        week["estimate"] for week in headcount.json("report", "kpi", "--by", "ts:week")
    )
    day, users = max(weekly)
    assert sql(f"select hc_count(user_id) from '{VISITS}' where ts::date between $1 - 6 and $1", day) == [(users,)]


@pytest.mark.parametrize("kind", ["hll", "exact", "kmv"])
def test_hc_read_rolls_a_store_up_as_report_does(headcount, sql, kind):
    flags = ["-c", "user_id", "-c", "country", "--by", "ts:hour,country", "--sketch", kind]
    headcount.json("count", VISITS, *flags, "--store", "kpi")
    rows = headcount.json("report", "kpi", "--by", "ts:day")
    found = sql(f"""select "ts:hour"::date::varchar, metric, hc_estimate(hc_merge(sketch))
                    from hc_read(['{Path("kpi").absolute()}']) group by all order by all""")
    assert found == sorted((row["group"]["ts:day"], row["column"], row["estimate"]) for row in rows)


def test_a_metric_that_lacks_rows_has_no_estimate_in_sql(headcount, sql):
    for day, flags in enumerate([[], ["-c", "late"]]):
        export = Path(f"in/day={day}/a.csv")
        export.parent.mkdir(parents=True)
        export.write_text("id,late\n1,2\n")
        headcount.json("count", "in", "-c", "id", *flags, "--by", "day", "--store", "s")
        export.unlink()
    read = f"from hc_read('{Path('s').absolute()}') where metric = 'late'"
    assert sql(f"select hc_estimate(sketch) {read} order by day") == [(None,), (1,)]
    assert sql(f"select hc_estimate(hc_merge(sketch)) {read}") == [(None,)]


def test_hc_read_refuses_what_it_cannot_or_may_not_read(headcount, sql, extension):
    counted(headcount, VISITS, "-c", "user_id", "--shard", "0/2")
    shard = f"'{Path('counted.hcs').absolute()}'"
    for argument, cause in {shard: "allow_partial", "'gone'": "cannot open", "null": "a path", "[1]": "a path"}.items():
        with pytest.raises(duckdb.Error, match=f"hc_read: .*{cause}"):
            sql(f"from hc_read({argument})")
    assert sql(f"select metric from hc_read({shard}, allow_partial := true)") == [("user_id",)]
    with duckdb.connect(config={"allow_unsigned_extensions": True}) as database:
        database.load_extension(extension)
        with pytest.raises(duckdb.Error, match="enable_external_access"):
            database.execute(f"set enable_external_access = false; from hc_read({shard})")


KEYS = {
    "(i % 2 = 0)": "BOOLEAN",
    "nullif(i % 3, 0)": "BIGINT",
    "hash(i % 3)": "UBIGINT",
    "i % 3 / 2": "DOUBLE",
    "(i % 3 / 4 - 1)::decimal(9, 2)": "DECIMAL(38,2)",
    "date '2026-01-30' + (i % 3)::integer": "DATE",
    "time '08:00' + to_microseconds(i % 3)": "TIME",
    "timestamptz '2026-01-30 08:00:00+00' + to_microseconds(i % 3)": "TIMESTAMP WITH TIME ZONE",
    "'é' || i % 3": "VARCHAR",
}


@pytest.mark.parametrize("key", KEYS)
def test_hc_read_gives_typed_keys_and_the_sketch_of_each_group(headcount, sql, key):
    rows = f"select {key} as k, i // 2 as id from range(20000) rows(i)"
    sketch_of_file(headcount, sql, rows, "--by", "k")
    read = f"hc_read('{Path('counted.hcs').absolute()}')"
    assert [column[:2] for column in sql(f"describe from {read}")] == [
        ("k", KEYS[key]),
        ("metric", "VARCHAR"),
        ("sketch", "BLOB"),
    ]
    direct = f"select k, 'id', hc_sketch(id) from ({rows}) group by k"
    assert sql(f"select count(*) from (from {read} intersect {direct})") == sql(f"select count(*) from ({direct})")
    assert sql(f"select count(*) from {read}") == sql(f"select count(*) from ({direct})")
