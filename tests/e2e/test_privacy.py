"""A sketch file or a store is no more readable than the most private of its local inputs."""

import os
import zipfile
from pathlib import Path

import pytest
from small_files import write_ids

NIGHT = "count", "t", "-c", "id", "--by", "day", "--store", "s"


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(path):
    return os.stat(path).st_mode & 0o777


@pytest.mark.parametrize(
    ("closed", "mode", "wanted"),
    [
        ("t/day=2/a.csv", 0o644, 0o644),
        ("t/day=2/a.csv", 0o640, 0o640),
        ("t/day=2/a.csv", 0o600, 0o600),
        ("t/day=2/a.csv", 0o604, 0o600),
        ("t/day=2", 0o700, 0o600),
        ("t", 0o700, 0o600),
        ("far", 0o700, 0o600),
    ],
)
def test_every_way_of_saving_follows_the_inputs(headcount, closed, mode, wanted):
    write_ids("t/day=1/a.csv", [1]), write_ids("t/day=2/a.csv", [2]), write_ids("far/a.csv", [3])
    os.symlink("../../far/a.csv", "t/day=2/link.csv")
    os.chmod(closed, mode)
    headcount.json(*NIGHT)
    headcount.json(*NIGHT[:-2], "-o", "a.hcs")
    headcount.json(*NIGHT[:-2], "-o", "u.hcs", "--update")
    headcount.json("merge", "s", "-o", "m.hcs")
    assert {mode_of(path) for path in ["a.hcs", "u.hcs", *Path("s").iterdir()]} == {wanted}
    assert mode_of("m.hcs") in (wanted, 0o600)


def test_a_closed_folder_that_holds_the_output_too_changes_nothing(headcount):
    write_ids("home/a.csv", [1])
    os.chmod("home", 0o700)
    for output in "home/a.hcs", "a.hcs":
        headcount.json("count", "home/a.csv", "-o", output)
    assert (mode_of("home/a.hcs"), mode_of("a.hcs")) == (0o644, 0o600)


def test_one_private_export_closes_the_whole_store_for_good(headcount):
    write_ids("t/day=1/a.csv", [1])
    headcount.json(*NIGHT)
    os.chmod(write_ids("t/day=2/a.csv", [2]), 0o600)
    headcount.json(*NIGHT)
    os.remove("t/day=2/a.csv")
    headcount.json(*NIGHT), headcount.json("forget", "s", "--where", "day = 1")
    assert {mode_of(path) for path in Path("s").iterdir()} == {0o600} and mode_of("s") == 0o700


def test_a_readable_file_that_is_replaced_becomes_private(headcount):
    headcount.json("count", write_ids("a.csv", [1]), "-o", "a.hcs")
    os.chmod("a.csv", 0o600)
    headcount.json("count", "a.csv", "-o", "a.hcs")
    assert mode_of("a.hcs") == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file any group")
def test_a_group_that_may_read_the_inputs_is_the_only_one(headcount):
    for name, group in ("a.csv", 4001), ("b.csv", 4002):
        os.chown(write_ids(name, [1]), -1, group), os.chmod(name, 0o640)
    headcount.json("count", "a.csv", "-o", "one.hcs"), headcount.json("count", "a.csv", "b.csv", "-o", "two.hcs")
    assert (mode_of("one.hcs"), os.stat("one.hcs").st_gid, mode_of("two.hcs")) == (0o640, 4001, 0o600)


def test_imported_sketches_are_as_private_as_their_source(headcount):
    headcount.json("count", write_ids("a.csv", ["x"]), "--hash", "redis", "-o", "a.hcs")
    Path("redis.bin").write_bytes(headcount.run("export", "a.hcs", "--as", "redis").stdout)
    os.chmod("redis.bin", 0o600)
    headcount.json("import", "redis.bin", "--from", "redis", "-o", "b.hcs")
    assert mode_of("b.hcs") == 0o600


def test_an_archive_speaks_for_its_members(headcount):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(write_ids("a.csv", [1]))
    os.chmod("a.zip", 0o600)
    headcount.json("count", "a.zip", "-o", "a.hcs")
    assert mode_of("a.hcs") == 0o600
