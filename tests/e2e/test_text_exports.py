"""Exports in their own dialects: what the head leaves open is refused, and the hint gives the right answer."""

import fcntl
import gzip
import os
import re
import shlex
import struct
import subprocess
import termios
import time
import zlib

import pytest
from small_files import by_group, warnings_of, write

ROWS = [f"{100 + n},{n % 3}" for n in range(30)]


def table(*rows, above=(), below=(), separator=","):
    return "\n".join([*above, "id,n", *ROWS[:20], *rows, *ROWS[20:], *below, ""]).replace(",", separator)


def quiet_count(headcount, *arguments, **options):
    done = headcount.run("count", *arguments, "-c", "id", "--format", "plain", **options)
    assert warnings_of(done) == ""
    return int(done.stdout)


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize(
    ("text", "hint", "ids"),
    [
        (table('1,"Open', "2,x", '3,pipe of 3"', separator="\t"), "--quote none", 33),
        (table('1,"Open'), "--quote none", 31),
        (table("1,'a,b'"), '--quote "\'"', 31),
        (table('#page "2'), "--comment '#'", 30),
        (table(below=["Exported on 31 January", "by someone"]), "--skip-footer 2", 30),
        ('{"id": 1}\n#more\n{"id": 2}', "--comment '#'", 2),
        ('Export\n{"id": 1}\n' + '{"id": 2, "a": "x", "b": "y"}\n' * 5, "--skip-rows 1", 2),
    ],
    ids=range(7),
)
def test_following_the_hint_gives_the_right_answer(headcount, text, hint, ids, pack):
    name = write("export", pack(text.encode()))
    message = headcount.run("count", name, "-c", "id").stderr.decode()
    assert hint in message and "--on-bad-row" not in message
    for chunk_size in 64, 1 << 20:
        assert quiet_count(headcount, name, *shlex.split(hint), "--chunk-size", chunk_size) == ids


@pytest.mark.parametrize("row", ['1,"two\nlines"', "Total Recall,1", "total_1,1", '"3 rows of seats",1', "nullable,1"])
def test_data_that_resembles_a_fault_gets_no_warning(headcount, row):
    assert quiet_count(headcount, write("a.csv", table(below=[row]))) == 31


@pytest.mark.parametrize("rows", [['"1","a "b" c"'], ['"100",x', '2,"a"b'], ['1,"a"b', '2,"x,y"']])
def test_a_writer_that_quotes_is_not_told_to_stop(headcount, rows):
    assert "--quote" not in headcount.refusal("count", write("a.csv", table(*rows)), "-c", "id")


def test_a_flag_that_does_not_suit_the_file_is_named(headcount):
    name = write("a.csv", table('1,"a,b"'))
    assert "leave out --quote none" in headcount.refusal("count", name, "-c", "id", "--quote", "none")
    message = headcount.refusal("count", write("a.log", "2026-01-30 u1\n"), "-c", "id", "--names", "day,id")
    assert "--delimiter" in message and "--skip-footer" not in message and "--on-bad-row" not in message


@pytest.mark.parametrize(
    ("flags", "rows", "ids"),
    [
        (["--quote", "none"], ['"100",1', '"",1'], 32),
        (["--quote", "'"], ["'100',1", "'a\n''b',1", '"100",1'], 32),
        (["--comment", "#"], ["#1,1", '#"', '"a\n#b\nc",1', "a#,1", " #,1"], 33),
    ],
)
def test_every_back_end_reads_the_dialect(headcount, backend, flags, rows, ids):
    assert quiet_count(headcount, write("a.csv", table(*rows)), *flags, "--backend", backend) == ids


def test_names_serve_parts_with_and_without_a_header(headcount):
    parts = [write("t/1.csv", '"ID", n\n1,5\n2,6\n'), write("t/2.csv", "3,5\n4,a;b;c\n"), write("t/3.csv", "")]
    assert "--names" in headcount.refusal("count", "t", "-c", "id")
    assert quiet_count(headcount, *parts, "--names", "id,n") == 4
    assert by_group(headcount.json("count", "t", "--names", "id,n", "-c", "id", "--by", "n"))["5"] == 2
    joined = b'3,5\n"ID",n\n1,5\n'
    assert headcount.count("-", "--names", "id,n", "-c", "id", stdin=joined)["estimate"] == 2


def test_names_that_do_not_fit_the_file_are_named(headcount):
    name = write("a.csv", table())
    assert "2 fields, but --names has 3" in headcount.refusal(
        "count", name, "--names", "a,b,c", "-c", "a", "--no-header"
    )
    assert "is not that of --names" in headcount.refusal("count", name, "--names", "n,id", "-c", "id")
    assert "looks like a header" in headcount.refusal("count", name, "--names", "user,k", "-c", "user")


def test_a_log_is_read_below_its_comments(headcount):
    log = write("a.gz", gzip.compress(b"#Version: 1.0\n#Fields: date id\n2026-01-30\t1,2,3\n2026-01-30\t1,3\n"))
    assert quiet_count(headcount, log, "--comment", "#", "--names", "date,id") == 2


def test_a_footer_is_left_out_by_every_shard_and_however_long_the_rows_are(headcount):
    text = table(f"1,{'x' * 3_000_000}", below=["2,last", 'An "open quote', "", "Total,1\x1a"]).encode()
    assert quiet_count(headcount, "-", "--skip-footer", 2, stdin=text) == 32
    name = write("a.csv", text)
    assert sum(quiet_count(headcount, name, "--skip-footer", 2, "--shard", f"{n}/3") for n in range(3)) == 32
    for source, stdin in (name, b""), ("-", text):
        assert "limit of 1 MiB" in headcount.refusal("count", source, "-c", "id", "--skip-footer", 14, stdin=stdin)


@pytest.mark.parametrize("flag", ["--comment #", "--skip-footer 1"])
def test_an_update_notices_a_changed_flag(headcount, flag):
    headcount.count(write("a.csv", table()), "-c", "id", "--update", "-o", "a.hcs")
    assert "options have changed" in headcount.refusal(
        "count", "a.csv", "-c", "id", "--update", "-o", "a.hcs", *flag.split()
    )


@pytest.mark.parametrize("flags", ["--quote ab", "--quote ; --delimiter ;", '--comment "', "--comment ; --delimiter ;"])
def test_characters_with_two_meanings_are_refused(headcount, flags):
    assert flags.split()[0][2:] in headcount.refusal(
        "count", write("a.csv", table()), "-c", "id", *flags.split(), status=2
    )


@pytest.mark.parametrize("size", [512, 70_000])
@pytest.mark.parametrize("row", ["{}\n", '{},"text"\n'])
def test_a_run_of_zeros_is_damage(headcount, backend, row, size):
    text = bytearray((row.format("id") + "".join(map(row.format, range(30_000)))).encode())
    start = text.index(b"\n1000") + 2
    text[start : start + size] = bytes(size)
    flags = [write("a.csv", text), "-c", "id", "--backend", backend, "--chunk-size", 5000]
    assert re.search("a.csv:1002: .* zero bytes", headcount.refusal("count", *flags))
    assert "zero bytes" in warnings_of(headcount.run("count", *flags, "--on-bad-row", "skip"))


def test_a_field_that_is_padded_with_zeros_is_a_value(headcount):
    assert quiet_count(headcount, write("a.csv", table("a" + "\0" * 511 + ",1"))) == 31


def bgzf_block(text):
    packed = zlib.compress(text)[2:-4]
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
    return header + packed + struct.pack("<II", zlib.crc32(text), len(text))


@pytest.mark.parametrize("flags", [["--threads", 1], ["--threads", 3, "--chunk-size", 100]])
def test_bgzip_needs_its_end_block(headcount, flags):
    blocks = b"".join(bgzf_block(f"{line}\n".encode()) for line in table().split())
    assert quiet_count(headcount, write("whole.gz", blocks + bgzf_block(b"")), *flags) == 30
    assert "end block" in headcount.refusal("count", write("cut.gz", blocks), "-c", "id", *flags)


def test_standard_input_may_be_non_blocking(headcount):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.write(writing, b"id\n1\n")
    with subprocess.Popen([headcount.binary, "count", "-", "--format", "plain"], stdin=reading, stdout=-1) as process:
        while any(fcntl.ioctl(reading, termios.FIONREAD, bytes(4))) and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)  # for it to find the pipe empty
        os.write(writing, b"2\n")
        os.close(writing)
        os.close(reading)
        assert process.communicate(timeout=60)[0] == b"2\n"


@pytest.mark.parametrize(
    ("text", "flags", "hint", "cure"),
    [
        ("id,t\nr1,1,a\nr2,2,b\n", [], "--skip-rows, and give", ["--skip-rows", 1, "--names", "row,id,t"]),
        ("1|a\\|b\n2|c\n1|d\n", ["--no-header"], "add --escape", ["--escape", "\\", "--names", "id,t"]),
        ("1,a,b\n2,c,d\n", ["--names", "id,t"], "Give as many names", ["--names", "id,t,u"]),
        ("'id','t'\n'1','a'\n'2','b'\n", [], "apostrophe", ["--quote", "'"]),
    ],
)
def test_rows_that_all_differ_from_the_first_are_not_to_be_skipped(headcount, text, flags, hint, cure):
    write("a.csv", text)
    message = headcount.refusal("count", "a.csv", "-c", "1" if "--no-header" in flags else "id", *flags)
    assert hint in message and "--on-bad-row" not in message
    assert headcount.count("a.csv", "-c", "id", *cure)["estimate"] == 2


@pytest.mark.parametrize(("text", "hint"), [('[1,"a"]\n[2,"b"]\n', "JSON array"), ("\n\x1b2026\x01", "--exclude")])
def test_a_file_that_is_no_table_is_not_taken_for_a_dialect(headcount, text, hint):
    write("a.csv", text)
    assert hint in headcount.refusal("count", "a.csv", "-c", "id")
