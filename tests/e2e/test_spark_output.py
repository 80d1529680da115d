"""Folders as jobs leave them: uncommitted files, hidden partitions, manifests. Each on a disk and in a bucket."""

import json

import pytest
from mock_server import MockServer, isolate
from small_files import by_group, write, write_ids


@pytest.fixture(params=["", "s3://bucket/"], ids=["disk", "bucket"])
def at(request, monkeypatch):
    """Gives the input for a path, with the files as they are by then."""
    with MockServer() as server:
        isolate(monkeypatch, server.url)
        server.page_size = 3

        def publish(path):
            server.add_folder(".")
            return request.param + path

        yield publish


def ids(headcount, *arguments):
    return sorted(map(int, by_group(headcount.json("count", *arguments, "-c", "id", "--by", "id"))))


def write_batch(name, *paths):
    lines = [json.dumps({"path": f"hdfs://old/sink/{path}", "action": "add"}) for path in paths]
    write(f"sink/_spark_metadata/{name}", "\n".join(["v1", *lines]))


def test_a_sink_has_only_the_files_that_its_log_lists(headcount, at):
    for number, name in enumerate(["day=a b/1.csv", "day=a b/2.csv", "day=c/1.csv", "day=c/2.csv", "day=c/3.csv"]):
        write_ids(f"sink/{name}", [number])
    write_batch("8", "day=c/1.csv")
    write_batch("9.compact", "day=a%20b/1.csv")
    write_batch("10", "day=c/2.csv")
    for path in ("sink", "sink/", "sink/*/*.csv", "sink/day*", "s*"):
        assert ids(headcount, at(path)) == [0, 3], path
    assert ids(headcount, at("sink/day=c")) == [3]
    assert "--as-files" in headcount.refusal("count", at(str(write_ids("sink/day=c/part-9.csv", [9]))))
    assert ids(headcount, at("sink/day=c/part-9.csv"), "--as-files") == [9]
    write_batch("12", "day=c/3.csv")
    assert "_spark_metadata/11" in headcount.refusal("count", at("sink"), "-c", "id")


def test_databricks_files_count_once_they_are_committed_and_until_they_are_removed(headcount, at):
    for number in (1, 2, 3, 22):
        write_ids(f"out/day=1/part-0-tid-{number}-abc.csv", [number])
    write(
        "out/day=1/_committed_2", json.dumps({"added": ["part-0-tid-2-abc.csv"], "removed": ["part-0-tid-1-abc.csv"]})
    )
    for number in (2, 22):
        write(f"out/day=1/_started_{number}", "")
    for path in ("out", "out/day=1", "out/day=1/part*"):
        assert ids(headcount, at(path)) == [2, 3], path
    assert ids(headcount, *(at(f"out/day=1/part-0-tid-{number}-abc.csv") for number in (1, 2, 3, 22))) == [2, 3]


def test_a_partition_with_an_underscore_is_read_unless_another_key_lies_beside_it(headcount, at):
    for number, name in enumerate(["_day=1/a", "_day=2/_hour=1/a", "_day=2/hour=2/a", "_temporary/a", "old", "_k=v"]):
        write_ids(f"t/{name}.csv", [number])
    assert ids(headcount, at("t")) == ids(headcount, at("t/*")) == [0, 2, 4]
    assert ids(headcount, at("t"), "--where", "_day = 2", "--missing-column", "null") == [2]
    assert ids(headcount, at("t/_day=2/_hour=*")) == [1]
    write_ids("t/day=3/a.csv", [9])
    assert ids(headcount, at("t")) == [4, 9]


def test_excluded_files_and_folders_and_sketch_files_are_passed_over(headcount, at):
    write_ids("u/0000_part_00", [1])
    write_ids("u/deep/old.bak", [2])
    headcount.count("u/deep/old.bak", "-o", "u/old.hcs")
    assert "--exclude" in headcount.refusal("count", at("u"), "-c", "id", "--exclude", "*")
    for glob in ("*.bak", "deep", "deep/", "deep/*", "u/*/old.bak"):
        assert ids(headcount, at("u"), "--exclude", glob) == [1], glob
