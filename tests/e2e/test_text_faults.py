"""Bad rows, damaged streams and the limits: each is refused with its place, however the text arrives."""

import gzip
import os
import random
import subprocess
import threading
from pathlib import Path

import pyarrow as pa
import pytest
from small_files import warnings_of, write

# Each row has two lines, so a count of rows is not one of lines.
GOOD_ROWS = "".join(f'2026-01-01,{row},"a\r\nb"\r\n' for row in range(1500))
FAULTY_LINE = 3002


def with_row(row):
    return (f"day,id,note\r\n{GOOD_ROWS}{row}\r\n" + "2026-01-01,1234,plain\r\n" * 1500).encode()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


CODECS = {"gzip": gzip.compress, "zstd": zstd}


@pytest.mark.parametrize(
    ("row", "flags", "cause"),
    [
        ("2026-01-01,1", [], "2 fields, but the header has 3"),
        ("2026-01-01,1,a,b", [], "4 fields, but the header has 3"),
        ('2026-01-01,1,"a"b', [], "text follows the closing quote of field 3"),
        ('2026-01-01,1,"a', ["--on-bad-row", "skip"], "never closed"),
        ("01/02/2026,1,a", ["--by", "day:month"], "01/02/2026"),
        ("soon,1,a", ["--where", "day:day>=2026-01-01"], "soon"),
        ("2026-01-01,1,\xe9", ["--encoding", "ascii"], "not valid ascii"),
    ],
)
def test_a_fault_is_given_its_line_however_the_text_is_read(headcount, row, flags, cause):
    text = with_row(row)
    write("t.csv", text)
    write("t.gz", gzip.compress(text[:9999]) + gzip.compress(text[9999:]))
    for name, shown in [("t.csv", "t.csv"), ("t.gz", "t.gz"), ("-", "standard input")]:
        for way in [[], ["--chunk-size", 64, "--threads", 1], ["--chunk-size", 4097, "--threads", 3]]:
            message = headcount.refusal("count", name, "-c", "id", *flags, *way, stdin=text)
            assert message.startswith(f"headcount: {shown}:{FAULTY_LINE}: ")
            assert cause in message


def test_only_the_shard_with_the_fault_fails_and_gives_the_line_in_the_file(headcount):
    write("t.csv", with_row("2026-01-01,1"))
    runs = [headcount.run("count", "t.csv", "-c", "id", "--shard", f"{shard}/3") for shard in range(3)]
    assert [done.returncode for done in runs] == [0, 1, 0]
    assert f"t.csv:{FAULTY_LINE}: ".encode() in runs[1].stderr


def test_shards_share_a_plain_file_evenly_and_a_compressed_one_not_at_all(headcount):
    text = f"day,id,note\n{GOOD_ROWS}".encode()

    def shares(content):
        write("t", content)
        return sorted(headcount.count("t", "-c", "id", "--shard", f"{shard}/3")["values"] for shard in range(3))

    assert shares(text) == pytest.approx([500] * 3, abs=30)
    assert shares(gzip.compress(text)) == [0, 0, 1500]


def test_the_first_of_many_faults_is_the_one_reported(headcount):
    write("t.csv", "a,b\n" + "1,2\n" * 500 + "3\n" * 5000)
    assert "t.csv:502: " in headcount.refusal("count", "t.csv", "-c", "a", "--chunk-size", 64, "--threads", 4)


def test_skipped_rows_give_no_id_and_are_counted_in_a_warning(headcount):
    write("t.csv", 'id,b\n1,x\n2\n3,x,y\n4,"x"y\n5,x\n')
    done = headcount.run("count", "t.csv", "-c", "id", "--on-bad-row", "skip", "--format", "plain")
    assert "3 bad rows" in warnings_of(done)
    assert done.stdout == b"2\n"


def test_a_bad_row_that_may_have_swallowed_others_is_not_skipped(headcount):
    write("t.csv", 'id,b\n1,"x"\n2,"x\n3,x\n4,"x"\n5,x\n')
    assert "t.csv:3: " in headcount.refusal("count", "t.csv", "-c", "id", "--on-bad-row", "skip")


@pytest.mark.parametrize("codec", CODECS)
def test_a_cut_at_any_length_fails_unless_it_is_between_members(headcount, codec):
    first = CODECS[codec](b"id\n1\n2\n")
    whole = first + CODECS[codec](b"3\n4\n")
    for size in range(4, len(whole) + 1):
        done = headcount.run("count", write("t", whole[:size]), "--format", "plain")
        expected = {len(first): (0, b"2\n"), len(whole): (0, b"4\n")}.get(size, (1, b""))
        assert (done.returncode, done.stdout) == expected, size


@pytest.mark.parametrize("codec", CODECS)
def test_a_compressed_file_that_is_large_enough_to_map_is_read_to_its_end(headcount, codec):
    rng = random.Random(1)
    members = [CODECS[codec](b"".join(b"k%x\n" % rng.getrandbits(512) for _ in range(25_000))) for _ in range(3)]
    whole = CODECS[codec](b"id\n") + b"".join(members)
    assert len(whole) > 4 << 20
    for threads in "1", "3":
        assert headcount.count(write("t", whole), "--threads", threads)["values"] == 75_000
        assert "ends early" in headcount.refusal("count", write("t", whole[:-1]), "--threads", threads)


@pytest.mark.parametrize("codec", CODECS)
def test_what_follows_the_last_member_is_not_ignored(headcount, codec):
    assert f"the {codec} data is damaged" in headcount.refusal(
        "count", write("t", CODECS[codec](b"id\n1\n") + b"2\n3\n4\n")
    )


def test_a_changed_byte_in_gzip_fails_or_changes_nothing(headcount):
    rng = random.Random(1)
    text = f"day,id,note\n{GOOD_ROWS}".encode()
    whole = b"".join(gzip.compress(text[at : at + 3000]) for at in range(0, len(text), 3000))
    command = ["count", "t", "-c", "id", "--format", "csv", "--chunk-size", 1000, "--on-bad-row", "skip"]
    write("t", whole)
    right = headcount.run(*command).stdout
    assert b",1500," in right
    for at in rng.sample(range(2, len(whole)), 40):
        write("t", whole[:at] + bytes([whole[at] ^ rng.randrange(1, 256)]) + whole[at + 1 :])
        done = headcount.run(*command)
        assert (done.returncode, done.stdout) in [(1, b""), (0, right)], at


@pytest.mark.parametrize("pack", [bytes, *CODECS.values()], ids=["plain", *CODECS])
def test_a_named_pipe_may_deliver_a_few_bytes_at_a_time(headcount, pack):
    content = pack(b"id\n" + b"".join(b"%d\n" % number for number in range(300)))
    os.mkfifo("pipe")

    def trickle():
        with open("pipe", "wb", buffering=0) as pipe:
            for at in range(0, len(content), 3):
                pipe.write(content[at : at + 3])

    writer = threading.Thread(target=trickle, daemon=True)
    writer.start()
    assert headcount.count("pipe")["estimate"] == 300
    writer.join()


def test_standard_input_is_read_from_where_it_stands(headcount):
    with open(write("t.csv", "passed over\nid\n1\n2\n"), "rb", buffering=0) as file:
        file.seek(len("passed over\n"))
        assert subprocess.check_output([headcount.binary, "count", "-", "--format", "plain"], stdin=file) == b"2\n"


def test_a_row_may_be_as_long_as_the_limit_and_no_longer(headcount):
    limit = 64 << 20
    path = Path("t.csv")
    path.write_bytes(b'id,note\n1,a\n2,"' + b"x" * (limit - len('2,""')) + b'"\n3,a\n')
    assert headcount.count(path, "-c", "id")["estimate"] == 3
    with path.open("r+b") as file:
        file.seek(-len('"\n3,a\n'), os.SEEK_END)
        file.write(b'x"\n3,a\n')
    assert "t.csv:3: the row is longer than the limit of 64 MiB" in headcount.refusal("count", path, "-c", "id")
    path.unlink()


def test_a_table_may_be_as_wide_as_the_limit_and_no_wider(headcount):
    header = ",".join(f"c{number}" for number in range(100_000))
    write("t.csv", header + "\n" + "".join("," * 99_999 + f"{row}\n" for row in range(3)))
    assert headcount.count("t.csv", "-c", "c99999")["estimate"] == 3
    assert "limit of 100000" in headcount.refusal("count", write("t.csv", header + ",more\n"), "-c", "more")


def test_a_zstd_window_above_the_limit_is_refused_with_a_way_round(headcount):
    one_gib_window, last_raw_block = b"\x28\xb5\x2f\xfd\x00\xa0", (5 << 3 | 1).to_bytes(3, "little")
    assert "--long" in headcount.refusal("count", write("t", one_gib_window + last_raw_block + b"id\n1\n"))


@pytest.mark.parametrize("code", ["\u2028", "\u2029", "\u202e", "\u2066"])
def test_codes_that_break_or_turn_a_line_never_reach_a_terminal(headcount, code):
    name = write("a.csv", f"id,key\n1,a{code}é\n")
    escaped = "a" + "".join(f"\\x{byte:02x}" for byte in code.encode()) + "é"
    assert escaped in headcount.run("count", name, "-c", "id", "--by", "key", "--format", "table").stdout.decode()
    assert escaped in headcount.refusal("count", name, "-c", "id", "--by", "key:day")
    assert code.encode() not in headcount.run("count", name, "-c", "id", "--by", "key", "--format", "json").stdout
    assert headcount.count(name, "-c", "id", "--by", "key")["group"] == {"key": f"a{code}é"}
