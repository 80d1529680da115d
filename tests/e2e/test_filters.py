"""--where: the grammar, and what is left unread."""

import datetime
import decimal
import json
import os
import random

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet as pq
import pytest
from mock_server import MockServer
from small_files import bytes_of, warnings_of, write, write_ids, write_parquet, write_rows

ROWS = 3000
WORDS = ["", "DE", "DEUTSCHLAND", "O'Neill", "US", "x y", "z" * 80, "z" * 81, "école", "日本"]
START = datetime.datetime(2025, 12, 20)

# Each column's type, and its value for a step from 0 to 99.
COLUMNS = {
    "small": (pa.int32(), lambda step: step - 50),
    "wide": (pa.uint64(), lambda step: 2**63 - 50 + step),
    "half": (pa.uint32(), lambda step: 2**31 - 50 + step),
    "price": (pa.decimal128(9, 2), lambda step: decimal.Decimal(step - 30) / 4),
    "huge": (pa.decimal128(30, 2), lambda step: decimal.Decimal(step - 30) * 10**16 + decimal.Decimal("0.25")),
    "ratio": (pa.float64(), lambda step: (step - 50) / 8),
    "day": (pa.date32(), lambda step: START.date() + datetime.timedelta(step)),
    "ts": (pa.timestamp("ms"), lambda step: START + datetime.timedelta(hours=7 * step)),
    "word": (pa.string(), lambda step: WORDS[1 + step // 12]),
    "paid": (pa.bool_(), lambda step: step >= 50),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The same rows from two writers and as text. Each column rises, with noise, so that statistics tell something."""
    folder = tmp_path_factory.mktemp("filters")
    rng = random.Random(1)
    columns = {"id": pa.array([row if row % 11 else None for row in range(ROWS)])}
    for shift, (name, (kind, value)) in enumerate(COLUMNS.items()):
        steps = [(row * 100 // ROWS + 10 * shift + rng.randrange(2)) % 100 for row in range(ROWS)]
        nulls = range(300 * shift, 300 * shift + 150)
        cells = [None if row in nulls and (row % 300 < 120 or row % 2) else value(s) for row, s in enumerate(steps)]
        columns[name] = pa.array(cells, kind)
    pages = {"row_group_size": 700, "data_page_size": 1, "write_batch_size": 60, "write_page_index": True}
    write_parquet(folder / "indexed.parquet", columns, **pages)
    plain = {"use_dictionary": False, "data_page_version": "2.0", "compression": "zstd"}
    write_parquet(folder / "plain.parquet", columns, **pages, **plain, store_decimal_as_integer=True)
    write_parquet(folder / "bare.parquet", columns, write_statistics=False, use_deprecated_int96_timestamps=True)
    database = duckdb.connect(config={"threads": 1})
    database.sql(f"CREATE TABLE t AS FROM '{folder}/indexed.parquet'")
    database.sql(f"COPY t TO '{folder}/duckdb.parquet' (ROW_GROUP_SIZE 2048); COPY t TO '{folder}/text.csv'")
    return folder, database


def random_test(rng):
    name = rng.choice(list(COLUMNS))
    values = [COLUMNS[name][1](step) for step in sorted(rng.choices(range(100), k=9))]
    quoted = name in ("day", "ts", "word")
    a, *more, b, c = ("'" + str(value).replace("'", "''") + "'" if quoted else str(value) for value in values)
    negation = rng.choice(["", "NOT "])
    tests = [f"{rng.choice(['<', '<=', '>', '>='])} {b}", f"{negation}BETWEEN {a} AND {b}", f"IS {negation}NULL"]
    tests += [f"{rng.choice(['=', '==', '!=', '<>'])} {b}", f"{negation}IN ({a}, {b},{c})"]
    tests.append(f"{negation}IN ({a}, {b}, {c}, {', '.join(more)})")
    if name == "word":
        tests += [
            f"{negation}like '{pattern}'" for pattern in ("DE%", "_cole", "%z", "__", "%E%L%", "%_%e", "%本", "%z_")
        ]
    return f"{name} {rng.choice(tests)}"


def random_condition(rng, depth):
    if not depth or rng.random() < 0.3:
        return random_test(rng)
    joined = rng.choice([" AND ", " and ", " OR ", "\nor "]).join(random_condition(rng, depth - 1) for _ in range(2))
    return rng.choice(["{}", "({})", "NOT({})", "not {}"]).format(joined)


@pytest.mark.parametrize("seed", range(3))
def test_random_conditions_agree_with_duckdb(headcount, files, seed):
    folder, database = files
    rng = random.Random(seed)
    keys = [name for name in COLUMNS if name != "paid"]
    headcount.json("count", folder / "indexed.parquet", "-c", "id", "--by", ",".join(COLUMNS), "-o", "a.hcs")
    for _ in range(30):
        condition = random_condition(rng, 3)
        wanted = database.sql(f"SELECT count(id), count(*) - count(id) FROM t WHERE {condition}").fetchall()[0]
        runs = [["report", "a.hcs"]]
        for path in sorted(folder.iterdir()):
            grouping = rng.choice([[], ["--by", rng.choice(keys)]])
            shape = ["--threads", rng.choice([1, 2, 7, 64]), "--chunk-size", rng.choice([4000, "1M"])]
            runs.append(["count", path, "-c", "id", *grouping, *shape])
        for words in runs:
            rows = headcount.json(*words, "--where", condition)
            assert (sum(row["values"] for row in rows), sum(row["nulls"] for row in rows)) == wanted, (condition, words)


def passing(headcount, condition, *inputs):
    done = headcount.run("count", *(inputs or ["a.csv"]), "-c", "id", "--where", condition, "--format", "plain")
    return int(done.stdout or -1), warnings_of(done)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *((value, value) for value in ("New York", "R&D", "IN", "/a?b", "a-or-b", "Oregon", "not me")),
        ("'O''Neill'", "O'Neill"),
        ("\"x and id = 'y'\"", "x and id = 'y'"),
    ],
)
def test_a_value_needs_no_quotes_where_it_has_one_reading(headcount, written, value):
    write_rows("a.csv", "id,v", [(1, value), (2, "other")])
    assert passing(headcount, f"v = {written}") == (1, "")


@pytest.mark.parametrize(
    "condition",
    [
        *("v != a && id = 1", "v != a || NOT x", "v != a AND id", "v != a or (id IN (1", "v != 'a' AND", "v != 'a' b"),
        *("v != ('a', 'b')", "v != 'a','b'", "v != ['a']", "v = a b = c AND x = 1", "(v = a", "v IN ()", "v LIKE a"),
        *("v BETWEEN 1", "v IS", "v =", "", "v = Trinidad and Tobago and id = 1", "(" * 101 + "v = a" + ")" * 101),
    ],
    ids=lambda condition: condition[:40],
)
def test_a_broken_condition_is_a_usage_error(headcount, condition):
    write_ids("in/v=b/a.csv", [1])
    assert "--where" in headcount.refusal("count", "in", "-c", "id", "--where", condition, status=2)


def test_a_broken_condition_is_refused_even_if_no_folder_would_pass_it(headcount):
    write_ids("in/v=b/a.csv", [1])
    assert "no test" in headcount.refusal("count", "in", "-c", "id", "--where", "v = a AND id", status=2)
    assert passing(headcount, "(" * 100 + "v = b" + ")" * 100, "in") == (1, "")


def test_a_name_that_reads_as_a_keyword_goes_in_quotes(headcount):
    write("a.csv", "id,paid,not paid,terms and rules,sign in,(n)\n1,1,1,1,1,1\n2,1,1,0,,1\n3,0,0,0,,0\n")
    for condition, count in {
        '"not paid" = 1': 2,
        "not paid = 1": 1,
        "NOT (paid = 1)": 1,
        '"terms and rules" = 1 OR sign in IS NULL': 3,
        'sign in IN (1) AND "(n)" = 1': 1,
    }.items():
        assert passing(headcount, condition) == (count, "")


def test_a_value_that_cannot_be_compared_matters_only_if_the_verdict_hangs_on_it(headcount):
    write_rows("a.csv", "id,n", [(1, 7), (2, None), (3, "many"), (4, 2)])
    assert passing(headcount, "n > 5 OR id = 3")[0] == 2
    assert passing(headcount, "n > 5 AND id != 3")[0] == 1
    arguments = "a.csv", "-c", "id", "--where", "id = 4 OR NOT (id > 0 AND n < 5)"
    assert "a.csv:4: --where" in headcount.refusal("count", *arguments)
    assert headcount.count(*arguments, "--on-bad-row", "skip")["values"] == 2


def test_a_bad_key_is_placed_by_its_row_in_the_file(headcount):
    write_parquet("a.parquet", {"id": range(9), "day": ["2026-01-01"] * 7 + ["soon", None]})
    assert "row 8: " in headcount.refusal("count", "a.parquet", "-c", "id", "--by", "day:day", "--where", "id > 4")


def test_a_folder_is_passed_over_only_if_its_keys_alone_rule_it_out(headcount):
    write_ids("in/day=1/a.csv", [1, 2])
    write_ids("in/day=2/a.csv", [3, 4])
    write("in/day=__HIVE_DEFAULT_PARTITION__/a.parquet", b"PAR1\0")
    assert passing(headcount, "day IS NOT NULL AND (day = 1 OR id = 3)", "in") == (3, "")
    assert passing(headcount, "NOT (day = 1 AND id = 1) AND NOT day > 2", "in") == (3, "")


def test_nans_lie_outside_the_statistics(headcount):
    write_parquet("a.parquet", {"id": range(3), "x": [1.0, float("nan"), 1.0]}, write_page_index=True)
    for condition, count in {"x != 1": 1, "x <= 1": 2, "NOT x <= 1": 1}.items():
        assert passing(headcount, condition, "a.parquet") == (count, "")


def bytes_read(headcount, condition):
    done = headcount.run("count", "a.parquet", "-c", "id", "--where", condition, "--stats", "--format", "json")
    return json.loads(done.stderr.splitlines()[-1])["bytes"]


def write_numbered(**options):
    numbers = np.arange(200_000)
    names = pa.array(numbers + 10**6).cast(pa.string())
    days = pa.array((numbers // 2000 + 20454).astype(np.int32), pa.date32()).cast(pa.string())
    table = {"id": numbers, "n": numbers, "name": pa.compute.utf8_replace_slice(names, 0, 1, "u"), "day": days}
    write_parquet("a.parquet", table, use_dictionary=False, compression="none", data_page_size=8000, **options)


@pytest.mark.parametrize("options", [{"row_group_size": 4000}, {"write_page_index": True}])
def test_rows_that_the_statistics_rule_out_are_not_read(headcount, options):
    write_numbered(**options)
    whole = bytes_read(headcount, "n LIKE '%'")
    for condition in ("n < 9 OR n IN (99999, 150000)", "name = u100000", "name LIKE 'u000%'", "day = 2026-02-01"):
        assert 0 < bytes_read(headcount, condition) < whole / 6, condition
    assert bytes_read(headcount, "n >= 9") < whole * 0.6


def test_no_page_is_read_for_rows_that_all_fail(headcount):
    write_numbered(write_statistics=False)
    assert bytes_read(headcount, "n = 100000") < bytes_read(headcount, "n >= 0") * 0.6


@pytest.mark.parametrize("options", [{"row_group_size": 4000}, {"write_page_index": True}])
def test_rows_that_are_ruled_out_are_not_fetched(headcount, monkeypatch, options):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    write_numbered(**options)
    with MockServer() as server:
        url = server.add("/a.parquet", bytes_of("a.parquet"))
        assert passing(headcount, "n BETWEEN 50000 AND 50999 OR n = 150000", url) == (1001, "")
        assert sum(request.sent for request in server.requests) < os.path.getsize("a.parquet") / 10


def test_a_dictionary_is_found_when_the_pages_after_it_are_passed_over(headcount):
    numbers = np.arange(50_000)
    table = pa.table({"id": numbers % 1000, "n": numbers})
    pq.write_table(table, "a.parquet", data_page_size=500, write_page_index=True)
    assert passing(headcount, "n BETWEEN 40000 AND 40099", "a.parquet") == (100, "")


@pytest.mark.parametrize("listed", [[-3, 0, 5, 64, 700], [1, 2, 3, 4, 2**40], [-(2**63), 1, 2, 3, 4]])
def test_a_long_list_finds_integers_that_lie_close_together_or_far_apart(headcount, listed):
    numbers = [*range(-70, 800), 2**40, 2**63 - 1, -(2**63)]
    write_parquet("a.parquet", {"n": numbers})
    spelled = ", ".join(map(str, listed))
    for test, expected in ("IN", len(listed)), ("NOT IN", len(numbers) - len(listed)):
        assert headcount.count("a.parquet", "-c", "n", "--where", f"n {test} ({spelled})")["values"] == expected
