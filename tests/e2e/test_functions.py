"""coalesce, lower and uuid, and columns that some files lack."""

import datetime
import decimal
import json
import random
import uuid

import duckdb
import pyarrow as pa
import pytest
from small_files import by_group, warnings_of, write, write_ids, write_parquet, write_rows


def totals(row):
    return row["estimate"], row["values"], row["nulls"]


@pytest.mark.parametrize("name", ["dictionary.parquet", "plain.parquet", "a.csv"])
def test_functions_agree_with_duckdb_wherever_a_column_may_stand(headcount, name):
    rng = random.Random(1)
    words = ["Éva@X.org", "éva@x.ORG", "ȺȺȺ", "ⱥⱥⱥ", "İ", "i", "ΣΑΣ", "@[`{AZaz" * 3, "@[`{azaz" * 3, None, None, None]
    columns = {key: rng.choices(words, k=20_000) for key in "abc"}
    write_parquet("dictionary.parquet", columns, row_group_size=7000)
    write_parquet("plain.parquet", columns, use_dictionary=False)
    write_rows("a.csv", "a,b,c,n", zip(*columns.values(), range(20_000), strict=True))
    counted, key, test = "LOWER(coalesce(a, b))", "coalesce(lower(c),b)", "lower(b) != 'i' OR coalesce(b, c) IS NULL"
    counts = f"count(DISTINCT {counted}), count({counted}), count(*) - count({counted})"
    wanted = duckdb.sql(f"SELECT {key}, {counts} FROM 'plain.parquet' WHERE {test} GROUP BY 1 ORDER BY 1").fetchall()
    rows = headcount.json("count", name, "-c", counted, "--by", key, "--where", test)
    assert [(row["group"][key], *totals(row)) for row in rows] == wanted
    assert (
        totals(headcount.count(name, "-c", counted))
        == duckdb.sql(f"SELECT {counts} FROM 'plain.parquet'").fetchall()[0]
    )
    pairs = duckdb.sql(f"SELECT count(DISTINCT ({counted}, c)) FROM 'plain.parquet' WHERE {counted} || c IS NOT NULL")
    assert (headcount.count(name, "--key", f"{counted},c")["estimate"],) == pairs.fetchall()[0]


def test_lower_leaves_other_types_and_broken_text_as_they_are(headcount):
    write_parquet("a.parquet", {"id": [b"A\xff", b"a\xff", b"a\xfe", b"7"]})
    write_parquet("b.parquet", {"id": [7, 8]})
    assert headcount.count("a.parquet", "b.parquet", "-c", "lower(id)")["estimate"] == 4


def test_uuid_joins_the_spellings_and_warns_of_the_rest(headcount):
    one = uuid.UUID("0123abcd-4567-89ef-0a1b-2c3d4e5f6789")
    write_parquet("in/a.parquet", {"id": pa.array([one.bytes], pa.binary(16))})
    write_parquet("in/b.parquet", {"id": pa.array([one.bytes], pa.uuid())})
    write_ids("in/c.csv", [one.hex, one.hex.upper(), one])
    done = headcount.run("count", "in", "-c", "uuid(id)", "--where", f"uuid(id) = {one}", "--format", "json")
    assert not warnings_of(done) and totals(json.loads(done.stdout)[0]) == (1, 5, 0)
    write_ids("in/d.csv", ["x" * 32])
    done = headcount.run("count", "in", "-c", "uuid(id)", "--format", "plain")
    assert done.stdout == b"2\n" and "d.csv: 'xxx" in warnings_of(done)


NOON = datetime.datetime(2026, 1, 31, 12)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([-5], pa.int32()), pa.array([2**40])),
        (pa.array([-5]), pa.array(["abc"])),
        (pa.array([decimal.Decimal("1.50")]), pa.array([NOON.date()])),
        (pa.array([NOON], pa.timestamp("ms")), pa.array([-1], pa.timestamp("ns"))),
    ],
)
def test_coalesce_keeps_each_value_the_id_that_it_was(headcount, first, second):
    a = pa.concat_arrays([first, pa.nulls(2, first.type)])
    write_parquet("both.parquet", {"a": a, "b": pa.concat_arrays([second, second, pa.nulls(1, second.type)])})
    write_parquet("in/first.parquet", {"a": first})
    write_parquet("in/second.parquet", {"a": second})
    found = headcount.json("overlap", "both.parquet:coalesce(a, b)", "in:a")
    assert [found[measure]["estimate"] for measure in ("union", "intersection")] == [2, 2]


def test_coalesce_spells_integers_of_every_length_beside_texts(headcount):
    numbers = {sign * (10**digits - less) for digits in range(19) for less in (0, 1) for sign in (1, -1)}
    numbers |= {2**63 - 1, -(2**63)}
    write_parquet("a.parquet", {"a": [*numbers, None], "b": ["x"] * (len(numbers) + 1)})
    groups = by_group(headcount.json("count", "a.parquet", "-c", "b", "--by", "coalesce(a, b)"))
    assert set(map(str, groups)) == {*map(str, numbers), "x"}


def test_coalesce_refuses_to_turn_a_time_into_text(headcount):
    write_parquet("a.parquet", {"a": [NOON], "b": ["x"]})
    assert "cannot join a time" in headcount.refusal("count", "a.parquet", "-c", "coalesce(a, b)")


def test_a_function_goes_through_a_lone_lists_elements(headcount):
    tags = [["A", "a", None], [], ["b"] * 9000, None]
    write_parquet("a.parquet", {"id": range(4), "tags": tags})
    write("a.jsonl", "".join(json.dumps({"id": 1, "tags": each}) + "\n" for each in tags))
    for file in ("a.parquet", "a.jsonl"):
        row = headcount.count(file, "-c", "lower(tags)")
        assert (row["estimate"], row["values"], row["nulls"]) == (2, 9002, 3)
        assert "is a list" in headcount.refusal("count", file, "-c", "coalesce(tags, id)")


def test_a_column_that_has_the_name_of_a_call_needs_quotes(headcount):
    write("a.csv", 'a,lower(a),"x,y"\nA,1,\na,2,\n')
    assert headcount.count("a.csv", "-c", "lower(a)")["estimate"] == 1
    assert headcount.count("a.csv", "-c", '"lower(a)"')["estimate"] == 2
    assert headcount.count("a.csv", "-c", 'lower(coalesce("x,y", a))')["estimate"] == 1


@pytest.mark.parametrize(
    ("column", "status", "cause"),
    [
        ("lower(id, id)", 2, "as lower(a)"),
        ("coalesce(id,)", 2, "as coalesce(a, b, ...)"),
        ("lower(" * 17 + "id" + ")" * 17, 2, "limit of 16"),
        ("lower(idd)", 1, "no column 'idd'"),
        ("upper(id)", 1, "The functions: coalesce"),
    ],
)
def test_a_call_that_makes_no_sense_is_refused(headcount, column, status, cause):
    assert cause in headcount.refusal("count", write_ids("a.csv", [1]), "-c", column, status=status)


def test_a_column_that_some_files_lack_is_null_there_on_request(headcount):
    write_parquet("in/a.parquet", {"id": [1, 2]})
    write_rows("in/b.csv", "id,plan", [(3, "pro")])
    assert "--missing-column null" in headcount.refusal("count", "in", "-c", "id", "--by", "plan")
    arguments = "in", "--missing-column", "null", "-c"
    assert by_group(headcount.json("count", *arguments, "id", "--by", "plan")) == {"pro": 1, None: 2}
    assert totals(headcount.count(*arguments, "plan")) == (1, 1, 2)
    assert totals(headcount.count(*arguments, "coalesce(plan, id)", "--where", "plan IS NULL")) == (2, 2, 0)
    assert "no file has the column 'plam'" in headcount.refusal("count", *arguments, "coalesce(plam, id)")


def test_a_part_without_a_header_is_not_taken_to_lack_the_column(headcount):
    write("in/1.csv", "user,plan\nalice,pro\n")
    write("in/2.csv", "bob,free\ncarl,pro\n")
    for flags in ([], ["--missing-column", "null"]):
        message = headcount.refusal("count", "in", "-c", "user", *flags)
        assert "--names" in message and "--missing-column" not in message


def test_null_spellings_hold_for_typed_files_and_folders(headcount):
    write_parquet("a.parquet", {"id": ["undefined", "a", "0"], "n": [0, -1, 7], "x": [float("nan"), 1.5, -1.0]})
    nulls = [word for text in ("undefined", "-1", "NaN") for word in ("--null", text)]
    assert [totals(row) for row in headcount.json("count", "a.parquet", "--all-columns", *nulls)] == [
        (2, 2, 1),
        (2, 2, 1),
        (1, 1, 2),
    ]
    assert headcount.count("a.parquet", "-c", "id", *nulls, "--where", "n IS NULL")["estimate"] == 1
    write_ids("in/land=NULL/a.csv", [1])
    assert headcount.count("in", "-c", "id", "--null", "NULL", "--where", "land IS NULL")["estimate"] == 1


@pytest.mark.parametrize("flag", ["--skip-rows", "--skip-footer"])
def test_lines_that_cannot_be_skipped_get_a_warning(headcount, flag):
    done = headcount.run("count", write_parquet("a.parquet", {"id": [1]}), flag, 1)
    assert f"{flag} applies only to text files" in warnings_of(done)


def test_coalesce_passes_over_what_stands_for_no_id(headcount):
    blanks = ["", str(uuid.UUID(int=0)), '{"$oid": "x"}', "{ }"]
    write_parquet("a.parquet", {"a": [*blanks, "{braced}"], "b": "vwxyz"})
    assert list(by_group(headcount.json("count", "a.parquet", "-c", "b", "--by", "coalesce(a, b)"))) == [
        *"vwxy",
        "{braced}",
    ]
    write_parquet("b.parquet", {"a": pa.array([bytes(16), bytes(15) + b"\1"], pa.uuid())})
    assert totals(headcount.count("b.parquet", "-c", "coalesce(a)")) == (1, 1, 1)


@pytest.mark.parametrize(
    ("call", "values"),
    [
        ("split_part(v, '::', 2)", {"b": 1, "": 2}),
        ("split_part(v, '::', -3)", {"a": 1, "": 2}),
        ("regexp_extract(v, '(x)|\\d+', 1)", {"x": 1, None: 2}),
        ("regexp_extract(v, '\\d+')", {"012": 1, None: 2}),
        ("concat(n, '-', day)", {"1-2026-01-31": 1, "2.5-2026-01-31": 1, None: 1}),
        ("nullif(n, 2.50)", {"1": 1, None: 2}),
        ("number(digits)", {"12345678901234567890123": 2, "1200.5": 1}),
        ("timestamp(day)", {"2026-01-31T00:00:00Z": 3}),
    ],
)
def test_what_each_function_gives(headcount, call, values):
    columns = {
        "id": [1, 2, 3],
        "v": ["a::b::c", "x", "012::"],
        "n": [1, 2.5, None],
        "day": [NOON.date()] * 3,
        "digits": ["012345678901234567890123", "12345678901234567890123.0", "1,200.50"],
    }
    assert by_group(headcount.json("count", write_parquet("a.parquet", columns), "-c", "id", "--by", call)) == values


def test_a_pattern_that_backtracks_without_end_is_stopped(headcount):
    message = headcount.refusal(
        "count", write_ids("a.csv", ["a" * 60 + "bc"]), "-c", "regexp_extract(id, '^(a|aa)+c')", status=2
    )
    assert "regexp_extract" in message and "backtrack" in message


def test_functions_of_folders_and_paths_rule_out_files(headcount):
    write_ids("in/year=2026/month=01/day=31/a.csv", [1])
    write_ids("in/year=2026/month=02/day=01/b.csv", [2, 3])
    write("in/year=2026/month=02/day=09/c.parquet", b"PAR1 is never opened")
    for test, count in {"make_date(year, month, day) < 2026-02-02": 3, "filename() LIKE 'in/%/b.csv'": 2}.items():
        assert headcount.count("in", "-c", "id", "--where", test)["estimate"] == count
    write_ids("odd/year=2026/month=02/day=30/a.csv", [1])
    assert "no date has" in headcount.refusal(
        "count", "odd", "--where", "make_date(year, month, day) < 2026-01-01", "-c", "id"
    )


def test_a_test_of_stored_groups_may_have_functions(headcount):
    rows = [(1, "DE", "de", "2026-01-31"), (2, "US", "de", "2026-02-01"), (3, "FR", None, "2026-02-02")]
    write_rows("a.csv", "id,land,home,ts", rows)
    headcount.json("count", "a.csv", "-c", "id", "--by", "land,home,ts:day AS day", "-o", "a.hcs")
    for test, count in {
        "lower(land) != column(home)": 1,
        "coalesce(home, land) = FR OR land = US": 2,
        "day:month = make_date(2026, 2, 14)": 2,
        "day > make_date(2026, 2, 1)": 1,
    }.items():
        assert headcount.json("report", "a.hcs", "--where", test)[0]["estimate"] == count, test
    assert "no key 'town'" in headcount.refusal("report", "a.hcs", "--where", "land = lower(town)")
