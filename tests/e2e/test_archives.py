"""ZIP and tar archives, whose members are files; and text that is packed by xz or bzip2."""

import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mock_server import MockServer, isolate
from small_files import by_group, write


def lines(ids):
    return ("id\n" + "".join(f"{each}\n" for each in ids)).encode()


def parquet(ids):
    file = io.BytesIO()
    pq.write_table(pa.table({"id": ids}), file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(f"./{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def xz(content):
    return lzma.compress(content, preset=0)


PACKERS = {
    "a.zip": zipped,
    "zip-by-its-bytes.csv": zipped,
    "a.tar": tarred,
    "tar-by-its-bytes": tarred,
    "a.TGZ": lambda members: gzip.compress(tarred(members), 1),
    "a.tar.zst": lambda members: pa.compress(tarred(members), "zstd", asbytes=True),
    "a.tar.xz": lambda members: xz(tarred(members)),
    "a.tar.bz2": lambda members: bz2.compress(tarred(members)),
}
MEMBERS = {
    "e/city=Köln/z.csv": lines([1, 2]),
    "e/city=Köln/a.csv.gz": gzip.compress(lines([2, 3])),
    "e/city=Rome/a.parquet": parquet([3, 4]),
    "e/city=Rome/more.zip": zipped({"a.csv.xz": xz(lines([5]))}),
    "e/city=Rome/empty.csv": b"",
    "e/_city=Oslo/a.csv": lines([6]),
    "e/_SUCCESS": b"done",
    "__MACOSX/e/._z.csv": b"\0\5\x16\7",
}


@pytest.mark.parametrize("name", PACKERS)
def test_an_archives_members_are_a_folders_files(headcount, name):
    write(name, PACKERS[name](MEMBERS))
    assert by_group(headcount.json("count", name, "-c", "id", "--by", "city")) == {"Köln": 3, "Rome": 3}
    assert headcount.count(name, f"./{name}", "-c", "id")["values"] == 7
    assert headcount.count(name, "-c", "id", "--where", "city = Rome", "--exclude", "more.*")["values"] == 2


@pytest.mark.parametrize("name", ["a.zip", "a.TGZ"])
def test_threads_shards_and_stores_read_each_member_once(headcount, name):
    rng = random.Random(1)
    members = {f"day={rng.randrange(3)}/{rng.random()}.csv": lines(range(at * 9, at * 9 + 9)) for at in range(100)}
    members["day=0/large.csv"] = lines(range(10**6, 10**6 + 200_000))
    members["day=1/large.parquet"] = parquet([rng.getrandbits(60) for _ in range(200_000)])
    write(f"in/{name}", PACKERS[name](members))
    flags = ("in", "-c", "id", "--sketch", "exact")
    assert headcount.count(*flags, "--threads", 5)["estimate"] == 400_900
    assert sum(headcount.count(*flags, "--shard", f"{shard}/3")["values"] for shard in range(3)) == 400_900
    for keeping in (["--store", "s"], ["--store", "s"], ["-o", "a.hcs", "--update"], ["-o", "a.hcs", "--update"]):
        assert headcount.count("in", "-c", "id", *keeping)["values"] == 400_900
    assert headcount.json("inspect", "in")["files"] == 102


def test_a_path_or_a_glob_goes_on_into_an_archive(headcount):
    write("a.zip", zipped(MEMBERS))
    for path, values in {"e/city=Köln/z.csv": 2, "**/a.*": 4, "e/city=Rome": 3, "": 7}.items():
        assert headcount.count(f"a.zip/{path}", "-c", "id")["values"] == values, path
    assert "no such member" in headcount.refusal("count", "a.zip/gone.csv")
    assert "no folder and no archive" in headcount.refusal("count", f"{write('a.csv', lines([1]))}/b.csv")


def test_only_one_committed_write_of_spark_is_read(headcount):
    clean = {f"{day}/{name}": b"" for day in "ab" for name in ("_started_1", "_committed_1")} | {"a/a.csv": lines([1])}
    assert headcount.count(write("a.zip", zipped(clean)))["values"] == 1
    for marker in ("a/_started_2", "b/_committed_2", "c/_started_1"):
        assert "--as-files" in headcount.refusal("count", write("a.zip", zipped(clean | {marker: b""})))


def test_a_parquet_member_must_fit_its_share_of_the_memory(headcount):
    write("a.tar", tarred({"a.parquet": parquet(pa.array([os.urandom(1 << 20) for _ in range(20)]))}))
    assert "Unpack it" in headcount.refusal("count", "a.tar", "--memory", "64M", "--threads", 2)
    assert headcount.count("a.tar", "--memory", "64M", "--threads", 1)["values"] == 20


def test_the_sketch_of_a_private_archive_is_private(headcount):
    os.chmod(write("a.zip", zipped({"a.csv": lines([1])})), 0o600)
    headcount.count("a.zip", "-o", "a.hcs")
    assert Path("a.hcs").stat().st_mode & 0o077 == 0


def test_an_archive_in_a_bucket_is_read(headcount, monkeypatch):
    with MockServer() as server:
        isolate(monkeypatch, server.url)
        server.add("/bucket/in/a.zip", zipped(MEMBERS))
        for url in ("s3://bucket/in/", f"{server.url}/bucket/in/a.zip"):
            assert headcount.count(url, "-c", "id")["values"] == 7


@pytest.mark.parametrize(
    "pack", [xz, bz2.compress, lambda text: zipped({"a": text}), lambda text: xz(tarred({"a": text}))]
)
@pytest.mark.parametrize("count", [3, 200_000])
def test_one_packed_file_is_read_under_any_name_and_from_a_pipe(headcount, pack, count):
    packed = pack(lines(range(count)))
    write("in/a.csv", packed)
    assert headcount.count("in")["values"] == headcount.count("-", stdin=packed)["values"] == count


@pytest.mark.parametrize("pack", [xz, bz2.compress])
def test_streams_that_follow_each_other_are_one_file(headcount, pack):
    assert headcount.count(write("a.csv", pack(lines([1])) + pack(b"2\n")))["values"] == 2


@pytest.mark.parametrize("name", [name for name in PACKERS if "zip" not in name])
def test_tar_archives_that_were_joined_are_read_to_the_end(headcount, name):
    first, second = (PACKERS[name]({f"{number}.csv": lines([number])}) for number in (1, 2))
    assert headcount.count(write(name, first + second))["estimate"] == 2


@pytest.mark.parametrize("rows", [1, 200_000])
def test_zip_archives_that_were_joined_stop_a_pipe(headcount, rows):
    first, second = zipped({"a": lines(range(rows))}), zipped({"b": lines([-1])})
    assert headcount.count("-", stdin=first)["values"] == rows
    assert "separate inputs" in headcount.refusal("count", "-", stdin=first + second)


def test_a_tar_archive_that_is_cut_at_any_block_is_refused(headcount):
    whole = tarred({"a.csv": lines([1]), "é.csv": lines([2])})  # the second name takes two more blocks
    for blocks in range(1, 7):
        assert "cut short" in headcount.refusal("count", write("a.tar", whole[: 512 * blocks]))
    assert headcount.count(write("a.tar", whole[: 512 * 7]))["estimate"] == 2


def test_a_name_alone_makes_no_archive(headcount):
    assert headcount.count(write("a.zip", lines([1])), write("b.tar.gz", gzip.compress(lines([2]))))["values"] == 2


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)}) if depth else lines([1])


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def test_archives_nest_up_to_a_limit(headcount):
    assert headcount.count(write("a.zip", nested(3)))["values"] == 1
    assert "limit of 4" in headcount.refusal("count", write("a.zip", nested(5)))
    assert "limit of 4" in headcount.refusal("count", "-", stdin=nested(5))


TWO = {"a.csv": lines(range(900)), "b.csv": lines(range(900))}
FAULTS = {
    "cut zip": ("a.zip", zipped(TWO)[:-30], "cut short"),
    "zip's checksum": ("a.zip", flipped(zipped(TWO), 200), "unpack"),
    "cut tar": ("a.tar", tarred(TWO)[:5000], "cut short"),
    "tar without its end": ("a.tgz", gzip.compress(tarred(TWO)[:4096]), "cut short"),
    "joined zips": ("a.zip", zipped({"c.csv": lines([1])}) + zipped(TWO), "separate inputs"),
    "gzip's checksum": ("a.tgz", flipped(gzip.compress(tarred(TWO)), -6), "a.tgz"),
    "cut xz": ("a.xz", xz(lines(range(900)))[:-9], "a.xz"),
    "cut bzip2": ("a.bz2", bz2.compress(lines(range(900)))[:-9], "a.bz2"),
    "empty": ("a.zip", zipped({}), "no file to read"),
    "table": ("a.zip", zipped({"t/a.parquet": parquet([1]), "t/_delta_log/0.json": b"{}"}), "--as-files"),
    "two of a name": ("a.tar", tarred({"a.csv": lines([1]), "./a.csv": lines([2])}), "two files"),
    "several, unnamed": ("a.xz", xz(tarred(TWO)), "several files"),
    "bad row": ("a.zip", zipped({"d/a.csv": b"id,k\n1,2\n3,4,5\n6,7\n"}), "a.zip/d/a.csv:3"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_what_cannot_be_read_whole_is_refused(headcount, fault):
    name, content, cause = FAULTS[fault]
    assert cause in headcount.refusal("count", write(name, content), "-c", "id")
