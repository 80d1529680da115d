"""export, import and --hash as commands. tests/integration compares the sketches with the systems themselves."""

import datetime
import gzip
import random
import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from small_files import write

SYSTEMS = ["datasketches", "postgres", "redis", "bigquery"]


def write_ids(name, ids):
    Path(name).write_text("id\n" + "".join(f"{each}\n" for each in ids))


def export(headcount, path, system, *flags):
    done = headcount.run("export", path, "--as", system, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


def sketch_of(headcount, ids, system, *flags):
    write_ids("ids.csv", ids)
    headcount.count("ids.csv", "--hash", system, "--text-as", "int64", *flags, "-o", "ids.hcs")
    return export(headcount, "ids.hcs", system)


def imported(headcount, content, system, *flags):
    return headcount.json("import", "-", "--from", system, *flags, stdin=content)


def estimates(rows):
    return [(row["column"], row.get("group"), row["estimate"]) for row in rows]


@pytest.mark.parametrize(
    ("system", "flags", "expected"),
    [
        ("datasketches", ["-p", "12"], "0201070c030801082bf2fb06"),
        ("datasketches", ["--sketch", "kmv"], "01030300001acc9315f97dcbbd86a105"),
        ("postgres", ["-p", "11"], f"128b7f{19144387141682250:016x}"),
        ("redis", [], "48594c4c 01000000 0000000000000080 5d66 80 6297"),
    ],
)
def test_the_integer_one_has_its_known_bytes(headcount, system, flags, expected):
    assert sketch_of(headcount, [1], system, *flags) == bytes.fromhex(expected)


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("made_with", ["philox", *SYSTEMS])
def test_only_a_sketch_of_the_systems_own_hash_is_exported(headcount, system, made_with):
    write_ids("ids.csv", "abc")
    headcount.count("ids.csv", "--hash", made_with, "-o", "ids.hcs")
    if system == made_with:
        assert imported(headcount, export(headcount, "ids.hcs", system), system)[0]["estimate"] == 3
    else:
        assert f"Count again with --hash {system}" in headcount.refusal("export", "ids.hcs", "--as", system)


@pytest.mark.parametrize("system", ["datasketches", "postgres", "bigquery"])
def test_digits_in_text_need_a_flag_that_says_what_they_are(headcount, system):
    write_ids("ids.csv", ["a", "42"])
    message = headcount.refusal("count", "ids.csv", "--hash", system)
    assert "ids.csv:3" in message and "--text-as text" in message
    assert "ids.csv:2" in headcount.refusal("count", "ids.csv", "--hash", system, "--text-as", "int64")


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(("meaning", "arrow_type"), [("int32", "int32"), ("int64", "int64"), ("text", "string")])
def test_text_gives_the_sketch_of_the_type_that_it_stands_for(headcount, system, meaning, arrow_type):
    write_ids("ids.csv", [42, -7])
    pq.write_table(pa.table({"id": pa.array([42, -7]).cast(arrow_type)}), "ids.parquet")
    headcount.count("ids.csv", "--hash", system, "--text-as", meaning, "-o", "text.hcs")
    headcount.count("ids.parquet", "--hash", system, "--text-as", "text", "-o", "typed.hcs")
    assert export(headcount, "text.hcs", system) == export(headcount, "typed.hcs", system)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--hash", "redis", "-p", "12"], "use -p 14"),
        (["--hash", "postgres", "-p", "18"], "no more than -p 17"),
        (["--hash", "bigquery", "-p", "9"], "no less than -p 10"),
        (["--hash", "postgres", "--sketch", "kmv"], "use --sketch hll"),
        (["--hash", "datasketches", "--seed", "1"], "--seed cannot"),
        (["--hash", "datasketches", "--key", "id,id"], "--key cannot"),
        (["--hash", "redis", "--id", "text"], "--text-as text"),
        (["--hash", "redis", "--backend", "opencl"], "--backend cpu"),
        (["--text-as", "int64"], "needs --hash"),
    ],
)
def test_a_sketch_that_the_system_could_not_have_made_is_refused(headcount, flags, advice):
    write_ids("ids.csv", "abc")
    assert advice in headcount.refusal("count", "ids.csv", *flags, status=2)


@pytest.mark.parametrize(("system", "expected"), [("datasketches", 2), ("postgres", 3), ("redis", 3), ("bigquery", 3)])
def test_the_empty_text_is_an_id_only_where_the_system_counts_it(headcount, system, expected):
    pq.write_table(pa.table({"id": ["", "a", "b"] * 2, "shop": [1, 1, 1, 2, 2, 2]}), "ids.parquet")
    for by in [], ["--by", "shop"]:
        rows = headcount.json("count", "ids.parquet", "-c", "id", "--hash", system, *by)
        assert {row["estimate"] for row in rows} == {expected}


def test_a_type_without_a_rule_in_the_system_is_refused(headcount):
    pq.write_table(pa.table({"id": [datetime.datetime(2026, 1, 1)]}), "ids.parquet")
    assert "takes no timestamp" in headcount.refusal("count", "ids.parquet", "--hash", "postgres")


def test_a_postgres_type_that_cannot_hold_the_count_is_refused(headcount):
    sketch_of(headcount, range(20_000), "postgres", "-p", "10")
    words = ["export", "ids.hcs", "--as", "postgres", "--postgres-type"]
    assert "Count again with -p 11" in headcount.refusal(*words, "hll")
    assert "too narrow" in headcount.refusal(*words, "hll(10,2)")
    assert "such as hll" in headcount.refusal(*words, "hll(10,", status=2)


@pytest.mark.parametrize(
    "spelling", ["{}", "{}\n", "\\x{}\r\n", "\ufeff \\\\x{}\n\n", "sketch\n{}\n", '"id"\r\n"\\x{}"']
)
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_hexadecimal_is_read_as_people_save_it(headcount, spelling, case):
    content = spelling.format(case(sketch_of(headcount, range(5), "postgres").hex())).encode()
    assert imported(headcount, content, "postgres")[0]["estimate"] == 5


@pytest.mark.parametrize("system", SYSTEMS)
def test_groups_and_columns_come_back_from_their_table(headcount, system):
    places = ["Zoë", '"a,""b""\nc"', "=1+1", "", "42"]
    rows = "".join(f"2026-01-0{1 + n % 2} 10:00:00,{places[n % 5]},u{n},v{n % 30}\n" for n in range(200))
    Path("visits.csv").write_text("ts,sketch,user,visit\n" + rows)
    flags = ["-c", "user", "-c", "visit", "--by", "ts:day,sketch", "--hash", system]
    counted = headcount.json("count", "visits.csv", *flags, "-o", "ours.hcs")
    message = headcount.refusal("export", "ours.hcs", "--as", system)
    assert "'=1+1'" in message and "--format json" in message and "--keep-formulas" in message
    done = headcount.run("export", "ours.hcs", "--as", system, "--keep-formulas")
    assert done.stdout.startswith(b"column,ts:day,group.sketch,sketch\n") and b",=1+1," in done.stdout
    assert len(counted) == 20
    assert estimates(imported(headcount, done.stdout, system, "-o", "back.hcs")) == estimates(counted)
    assert estimates(imported(headcount, gzip.compress(done.stdout), system)) == estimates(counted)
    assert estimates(headcount.json("merge", "ours.hcs", "back.hcs", "-o", "both.hcs")) == estimates(counted)
    assert export(headcount, "ours.hcs", system, "-c", "visit", "--format", "plain").count(b"\n") == 10


@pytest.mark.parametrize("text", ["id,k\n1,@name\n", "@id,k\n1,a\n", "id,@k\n1,a\n", "id,k\n1,'@name\n"])
def test_export_changes_no_key_and_no_name(headcount, text):
    Path("a.csv").write_text(text)
    column, key = text.splitlines()[0].split(",")
    counted = headcount.json("count", "a.csv", "-c", column, "--by", key, "--hash", "redis", "-o", "a.hcs")
    assert (headcount.run("export", "a.hcs", "--as", "redis", "--format", "csv").returncode == 0) == ("'" in text)
    exported = export(headcount, "a.hcs", "redis", "--keep-formulas", "--format", "csv")
    (row,) = imported(headcount, exported, "redis")
    assert (row["column"], row["group"]) == (column, counted[0]["group"])


@pytest.mark.parametrize("bucket", ["hour", "week", "month"])
def test_a_time_bucket_comes_back_from_its_label(headcount, bucket):
    Path("visits.csv").write_text("ts,id\n2025-12-31 23:30:00,a\n2026-03-01 08:00:00,b\n")
    counted = headcount.json("count", "visits.csv", "-cid", f"--by=ts:{bucket}", "--hash=postgres", "-oours.hcs")
    imported(headcount, export(headcount, "ours.hcs", "postgres"), "postgres", "-o", "back.hcs")
    assert estimates(headcount.json("merge", "ours.hcs", "back.hcs", "-o", "both.hcs")) == estimates(counted)


def test_the_parts_of_a_parquet_table_are_imported_together(headcount):
    sketches = [sketch_of(headcount, range(first, first + 10), "postgres") for first in (0, 5, 100)]
    Path("table").mkdir()
    Path("table/_SUCCESS").touch()
    pq.write_table(pa.table({"shop": [1, 2], "users": [sketches[0], None]}), "table/part-0.parquet")
    pq.write_table(pa.table({"shop": [1, None], "users": sketches[1:]}), "table/part-1.parquet")
    rows = headcount.json("import", "table", "--from", "postgres")
    assert {row["group"]["shop"]: row["estimate"] for row in rows} == {"1": 15, None: 10}
    assert {row["column"] for row in rows} == {"users"}
    pq.write_table(pa.table({"town": [1], "users": sketches[:1]}), "table/part-2.parquet")
    assert "part-2.parquet: its columns differ" in headcount.refusal("import", "table", "--from", "postgres")


def test_the_folders_of_a_partitioned_table_are_keys(headcount):
    for day, size in ("2026-01-01", 3), ("2026-01-02", 4):
        Path(f"table/day={day}").mkdir(parents=True)
        table = pa.table({"shop": [1], "users": [sketch_of(headcount, range(size), "postgres")]})
        pq.write_table(table, f"table/day={day}/part-0.parquet")
    for inputs in ["table"], list(Path("table").glob("*")), list(Path("table").glob("*/*")):
        assert estimates(headcount.json("import", *inputs, "--from", "postgres")) == [
            ("users", {"shop": "1", "day": "2026-01-01"}, 3),
            ("users", {"shop": "1", "day": "2026-01-02"}, 4),
        ]
    assert estimates(headcount.json("import", "table/day=2026-01-02", "--from", "postgres")) == [
        ("users", {"shop": "1"}, 4)
    ]


def test_sketches_of_different_sizes_meet_at_the_smallest_with_a_warning(headcount):
    table = "".join(sketch_of(headcount, range(5000), "datasketches", "-p", bits).hex() + "\n" for bits in (12, 10))
    done = headcount.run("import", "-", "--from", "datasketches", "-o", "low.hcs", stdin=f"id\n{table}".encode())
    assert b"lowered to 10" in done.stderr
    assert export(headcount, "low.hcs", "datasketches") == export(headcount, "ids.hcs", "datasketches")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no sketch in it"),
        ("day,sketch\n", "no sketch in it"),
        ("day,sketch\n1,\\x118b7f\n2,\\x128b7f00\n", "theirs:3: "),
        ("1,\\x118b7f\n2,\\x118b7f\n", "first line holds a sketch"),
        ("sketch,day\n\\x118b7f,monday\n", "neither the bytes of a sketch"),
        ("\\x118b7", "whole bytes"),
        ("0201070c030801082bf2fb06", "cannot be read as a sketch of postgresql-hll"),
    ],
)
def test_a_damaged_import_is_refused_and_the_output_stays(headcount, content, cause):
    Path("theirs").write_text(content)
    Path("out.hcs").write_text("before")
    message = headcount.refusal("import", "theirs", "--from", "postgres", "-o", "out.hcs")
    assert "theirs" in message and cause in message
    assert Path("out.hcs").read_text() == "before"


def theta_sketch(hashes, theta):
    head = struct.pack("<BBBxxBH", 3, 3, 3, 0b11010, 0x93CC)
    return head + struct.pack(f"<QQ{len(hashes)}Q", len(hashes), theta, *sorted(hashes))


@pytest.mark.parametrize("size", [0, 9, 300])
def test_a_small_intersection_keeps_its_theta_and_costs_other_groups_nothing(headcount, size):
    theta = 2**56  # a 128th of all hashes
    hashes = sorted(random.Random(size).sample(range(1, 2 * theta), 5000))
    whole, part = theta_sketch(hashes, 2 * theta), theta_sketch(hashes[:size], theta)
    write("whole.csv", f"set,sketch\nall,{whole.hex()}\n")
    write("part.csv", f"set,sketch\nboth,{part.hex()}\n")
    (alone,) = headcount.json("import", "whole.csv", "--from", "datasketches", "-o", "whole.hcs")
    rows = headcount.json("import", "whole.csv", "part.csv", "--from", "datasketches", "-o", "a.hcs")
    assert rows == headcount.json("report", "a.hcs", "--by", "set") and rows[0] == alone
    assert rows[1]["low"] <= rows[1]["estimate"] == 128 * size < rows[1]["high"]
    assert [Path(name).read_bytes()[8] for name in ("whole.hcs", "a.hcs")] == [1, 2]

    (union,) = headcount.json("report", "a.hcs")
    assert union["estimate"] == 128 * sum(each < theta for each in hashes)
    headcount.json("import", "part.csv", "--from", "datasketches", "-p", 12, "-o", "part.hcs")
    for order in ("whole.hcs", "part.hcs"), ("part.hcs", "whole.hcs"):
        assert headcount.json("report", *order) == [union]
    assert f"both,{part.hex()}\n".encode() in headcount.run("export", "a.hcs", "--as", "datasketches").stdout
    for overlap in (
        headcount.json("overlap", "whole.hcs", "part.hcs"),
        *headcount.json("overlap", "a.hcs", "--by", "set"),
    ):
        assert (overlap["union"]["estimate"], overlap["intersection"]["estimate"]) == (union["estimate"], 128 * size)
