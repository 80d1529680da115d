"""The four formats, what the data may not do to them, the progress bar and --stats."""

import csv
import gzip
import io
import json
import re
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest
from small_files import by_group, write, write_ids, write_parquet, write_rows
from terminal import OnTerminal

AWKWARD = [
    "",
    " padded ",
    "a,b",
    "line\nbreak",
    'say "hi"',
    "back\\slash",
    "\x1b[2J",
    "\x9b1m",
    "\0",
    "\\N",
    "日本",
    "😀",
]


def count_by(headcount, keys, *flags):
    write_parquet("a.parquet", {"key": keys, "id": range(len(keys))})
    done = headcount.run("count", "a.parquet", "-c", "id", "--by", "key", *flags)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        (
            "table",
            "column  city    estimate    low   high  method  values  nulls\n"
            "id      東京       1,500  1,500  1,500  exact    1,500      0\n"
            "id      (null)         1      1      1  exact        1      1\n",
        ),
        (
            "csv",
            "column,city,estimate,low,high,method,values,nulls\nid,東京,1500,1500,1500,exact,1500,0\nid,,1,1,1,exact,1,1\n",
        ),
        ("plain", "1500\n1\n"),
    ],
)
def test_each_format(headcount, name, wanted):
    write_rows("a.csv", "city,id", [*(("東京", i) for i in range(1500)), (None, 7), (None, "NULL")])
    assert headcount.run("count", "a.csv", "-c", "id", "--by", "city", "--format", name).stdout.decode() == wanted


def test_json_has_the_promised_fields(headcount):
    write_rows("a.csv", "a.b,id", [(1, 5), (1, None)])
    row = {"column": "id", "estimate": 1, "low": 1, "high": 1, "method": "exact", "values": 1, "nulls": 1}
    assert headcount.count("a.csv", "-c", "id") == row
    assert headcount.count("a.csv", "-c", "id", "--by", "a.b") == row | {"group": {"a.b": "1"}}


def test_no_groups_is_an_empty_result(headcount):
    arguments = "count", write("a.csv", "key,id\n"), "-c", "id", "--by", "key"
    assert headcount.json(*arguments) == []
    assert headcount.run(*arguments, "--format", "csv").stdout == b"column,key,estimate,low,high,method,values,nulls\n"
    assert headcount.run(*arguments, "--format", "plain").stdout == b""


def test_json_gives_back_any_text(headcount):
    output = count_by(headcount, AWKWARD, "--format", "json")
    assert set(by_group(json.loads(output))) == set(AWKWARD)
    assert b"\x1b" not in output and "\x9b".encode() not in output


def test_json_spells_bytes_that_are_not_utf8(headcount):
    keys = pa.array([b"caf\xe9", b"\xed\xa0\x80", b"\xc2", b"\xc0\xaf"])
    found = by_group(json.loads(count_by(headcount, keys, "--format", "json").decode()))
    assert set(found) == {r"caf\xe9", r"\xed\xa0\x80", r"\xc2", r"\xc0\xaf"}


def test_csv_gives_back_any_text_and_tells_null_from_empty(headcount):
    keys = [key for key in AWKWARD if key != "\0"]
    output = count_by(headcount, [*keys, None], "--format", "csv").decode()
    assert sorted(row["key"] for row in csv.DictReader(io.StringIO(output, newline=""))) == sorted([*keys, ""])
    assert 'id,"",1' in output and "id,,1" in output


def test_csv_keeps_a_spreadsheet_from_running_text(headcount):
    output = count_by(headcount, ["=1+1", "@x", "+cmd", "-cmd", "-5", "-1.5"], "--format", "csv").decode()
    found = {row["key"] for row in csv.DictReader(io.StringIO(output))}
    assert found == {"'=1+1", "'@x", "'+cmd", "'-cmd", "-5", "-1.5"}


def test_a_table_has_no_control_codes(headcount):
    lines = count_by(headcount, AWKWARD).decode().split("\n")
    assert len(lines) == len(AWKWARD) + 2 and all(line.isprintable() for line in lines)


def test_csv_on_a_terminal_has_no_control_codes(headcount):
    write_rows("a.csv", "key,id", [("\x1b[2J", 1)])
    with OnTerminal(
        headcount, "count", "a.csv", "-c", "id", "--by", "key", "--format", "csv", "-q", result_too=True
    ) as run:
        assert run.finish()[0] == 0
        assert b"\x1b" not in run.shown and rb"\x1b[2J" in run.shown


def test_messages_have_no_control_codes(headcount):
    message = headcount.refusal("count", write_parquet("a\x1b.pq", {"x\x07": [1]}), "-c", "\x1b[2J")
    assert message.replace("\n", "").isprintable() and r"a\x1b.pq" in message and r"x\x07" in message


def test_a_key_with_a_fields_name_keeps_its_prefix(headcount):
    write_rows("a.csv", "method,id", [("GET", 1)])
    output = headcount.run("count", "a.csv", "-c", "id", "--by", "method", "--format", "csv").stdout.decode()
    (row,) = csv.DictReader(io.StringIO(output))
    assert (row["group.method"], row["method"]) == ("GET", "exact")


@pytest.mark.parametrize("name", ["csv", "json", "jsonl"])
@pytest.mark.parametrize("flags", [[], ["--cube"], ["--wide"]])
def test_a_long_result_is_printed_as_it_is_saved(headcount, name, flags):
    """Printed rows go out as they are made, and saved ones come from the whole table."""
    rows = range(20_000)
    texts = [None if i % 97 == 0 else f"{AWKWARD[i % len(AWKWARD)]}{'x' * (i % 70)}" for i in rows]
    write_parquet("a.parquet", {"text": texts, "number": [i % 1009 - 5 or None for i in rows], "id": rows})
    words = ["count", "a.parquet", "-c", "id", "-c", "number", "--by", "number,text", "--threads", "3", *flags]
    printed = headcount.run(*words, "--format", name).stdout
    assert headcount.run(*words, "-o", f"result.{name}").returncode == 0
    assert printed.count(b"\n") > 19_000 and printed == Path(f"result.{name}").read_bytes()


def test_nothing_is_printed_if_the_last_answer_fails(headcount):
    write_parquet("a.parquet", {"key": [min(i, 20_000) for i in range(22_000)], "id": range(22_000)})
    done = headcount.run(
        "count", "a.parquet", "-c", "id", "--by", "key", "--sketch", "linear", "-p", "6", "--format", "csv"
    )
    assert (done.returncode, done.stdout) == (1, b"") and b"is full" in done.stderr


def test_fractions_have_their_shortest_labels(headcount):
    fractions = sorted(
        [0.1, 0.1 + 0.2, 1 / 3, -2.5, 1e-7, 5e-324, 123456789012345.6, *(i / 7 + 0.01 for i in range(300))]
    )
    rows = json.loads(count_by(headcount, fractions, "--format", "json"))
    assert [row["group"]["key"] for row in rows] == [repr(fraction) for fraction in fractions]


def test_a_result_that_cannot_be_written_is_a_failure(headcount):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([headcount.binary, "count", write_ids("a.csv", [1])], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"standard output: cannot write" in done.stderr


def test_the_bar_shows_share_rate_and_time_left(headcount):
    # Gigabytes of text, so that the bar comes long before the end.
    write("a.gz", gzip.compress(b"1\n" * 5_000_000) * 1000)
    with OnTerminal(headcount, "count", "a.gz", "--no-header", "--threads", 1) as run:
        run.wait_for(b"left")
        assert re.search(rb"\r\x1b\[K\[[# ]{24}\] +\d+% of [\d.]+ MB, [\d.]+ [kMG]B/s, \d+:\d\d left", run.shown)


def test_the_bar_is_cleared_before_the_result(headcount):
    with OnTerminal(headcount, "count", "-", "--no-header", "--format", "plain") as run:
        run.process.stdin.write(b"1\n2\n" * 2_000_000)
        run.process.stdin.flush()
        run.wait_for(b"B/s")
        assert run.finish() == (0, b"2\n")
        assert b" read, " in run.shown and run.shown.endswith(b"\r\x1b[K")


def test_quiet_silences_warnings_but_not_errors(headcount):
    ask = "count", write("a.csv", "id\n1\n"), "--where", "id = 2"
    assert b"warning" in headcount.run(*ask).stderr
    assert headcount.run(*ask, "--quiet").stderr == b""
    assert "b.parquet" in headcount.refusal("count", "b.parquet", "--quiet")


def test_many_warnings_of_one_kind_are_cut_short(headcount):
    for number in range(20):
        write(f"in/{number}.csv", "id\n1\nid\n")
    lines = headcount.run("count", "in").stderr.decode().splitlines()
    assert len(lines) == 6 and "left out" in lines[-1]


def test_stats_are_the_last_line_of_standard_error(headcount):
    write_rows("a.csv", "id,n", [(1, 1), (None, 1), (2, 1), (3, 1, "too many")])
    done = headcount.run(
        "count", "a.csv", "-c", "id", "--on-bad-row", "skip", "--stats", "--format", "json", "--threads", 3
    )
    *warnings, last = done.stderr.splitlines()
    stats = json.loads(last)
    assert warnings and json.loads(done.stdout)[0]["estimate"] == 2
    assert [stats[name] for name in ("files", "ids", "skipped_rows", "threads")] == [1, 2, 1, 3]
    assert stats["hashed"] == {"cpu": 2, "cuda": 0, "opencl": 0}
    assert stats["bytes_per_second"] > 0 and stats["thread_seconds"]["decode"] > 0


@pytest.mark.parametrize(
    ("words", "hashed"),
    [
        ("count a.csv", 3),
        ("overlap a.csv a.hcs", 3),
        ("merge a.hcs -o b.hcs", 0),
        ("report a.hcs", 0),
        ("inspect a.csv", 0),
    ],
)
def test_every_command_has_stats(headcount, words, hashed):
    headcount.count(write_ids("a.csv", [1, 2, 3]), "-o", "a.hcs")
    stats = json.loads(headcount.run(*words.split(), "--stats", "--format", "json").stderr)
    assert stats["seconds"] > 0 and stats["hashed"]["cpu"] == hashed
    assert len(re.findall(rb"^seconds +[\d.]", headcount.run(*words.split(), "--stats").stderr, re.MULTILINE)) == 1
