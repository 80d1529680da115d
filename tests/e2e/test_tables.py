"""Delta and Iceberg tables that are made by hand: deletes, changed schemas, damage, and what is refused."""

import gzip
import json
import os
import random
import shutil
import uuid
from datetime import date, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from made_tables import SYNC, Delta, Iceberg
from small_files import by_group, warnings_of, write, write_parquet

from headcount import _shards
from headcount._options import settings


def totals(headcount, *arguments, column="id"):
    row = headcount.count(*arguments, "-c", column, "--sketch", "exact")
    return row["estimate"], row["values"], row["nulls"]


def ids(headcount, *arguments):
    return sorted(map(int, by_group(headcount.json("count", *arguments, "-c", "id", "--by", "id"))))


@pytest.fixture
def delta(headcount):
    table = Delta("t", {"id": "long", "day": "date"}, ["day"])
    first = table.add("a.parquet", {"id": [1, 2, 3]}, {"day": "2026-01-01"})
    table.commit(first, table.add("day=wrong/b.parquet", {"id": [3, 4]}, {"day": "2026-01-02"}))
    table.commit(*table.delete(first, [0]))
    return table


@pytest.mark.parametrize("inline", [False, True])
def test_deleted_rows_never_count(headcount, inline):
    rng = random.Random(1)
    rows = [(rng.choice([None, *range(3)]), rng.randrange(30_000)) for _ in range(70_000)]
    deleted = {*rng.sample(range(len(rows)), 7000), *range(20_000, 41_000), *range(65_600, 70_000), 0}
    table = Delta("t", {"id": "long", "key": "long"})
    columns = {"key": [key for key, _ in rows], "id": [value for _, value in rows]}
    added = table.add("a.parquet", columns, row_group_size=9001, data_page_size=4096, write_page_index=True)
    table.commit(table.delete(added, sorted(deleted), inline)[1])
    live = [row for at, row in enumerate(rows) if at not in deleted]
    assert totals(headcount, "t", "--threads", 3) == (len({value for _, value in live}), len(live), 0)
    assert totals(headcount, "t", "--isa", "portable") == totals(headcount, "t")
    kept = [value for key, value in live if key == 1]
    assert totals(headcount, "t", "--where", "key = 1") == (len(set(kept)), len(kept), 0)
    assert sum(totals(headcount, "t", "--shard", f"{shard}/3")[1] for shard in range(3)) == len(live)
    assert headcount.json("inspect", "t")["deleted_rows"] == len(deleted)


def test_the_elements_of_a_deleted_row_never_count(headcount):
    rng = random.Random(2)
    lists = [rng.choice([None, rng.choices([None, *map(str, range(9000))], k=rng.randrange(4))]) for _ in range(1500)]
    deleted = sorted(rng.sample(range(len(lists)), 700))
    table = Delta("t", {"id": "long", "tags": {"type": "array", "elementType": "string"}, "day": "long"}, ["day"])
    added = table.add("a.parquet", {"id": range(len(lists)), "tags": lists}, {"day": "1"}, row_group_size=1400)
    table.commit(table.delete(added, deleted)[1])
    live = [row for at, row in enumerate(lists) if at not in deleted]
    write_parquet("live.parquet", {"id": range(len(live)), "tags": live, "day": [1] * len(live)})
    every = ("--all-columns", "--sketch", "exact")
    assert headcount.json("count", "t", *every) == headcount.json("count", "live.parquet", *every)
    shards = [totals(headcount, "t", "--shard", f"{shard}/2", column="tags")[1] for shard in range(2)]
    assert sum(shards) == totals(headcount, "live.parquet", column="tags")[1]


def test_partition_values_come_from_the_log_and_versions_can_be_chosen(headcount, delta):
    assert by_group(headcount.json("count", "t", "-c", "id", "--by", "day")) == {"2026-01-01": 2, "2026-01-02": 2}
    assert [ids(headcount, "t", "--snapshot", version) for version in range(3)] == [[], [1, 2, 3, 4], [2, 3, 4]]
    assert "no version 3" in headcount.refusal("count", "t", "-c", "id", "--snapshot", 3)
    assert "--snapshot" in headcount.refusal("count", "t/a.parquet", "--snapshot", 1, status=2)
    facts = headcount.json("inspect", "t")
    assert [facts[name] for name in ("format", "snapshot", "files", "deleted_rows")] == ["delta", "2", 2, 1]


def test_files_that_cannot_pass_are_not_opened(headcount):
    table = Delta("t", {"id": "long", "name": "string", "ts": "timestamp", "share": "double", "day": "date"}, ["day"])
    late = datetime.fromisoformat("2026-01-01T00:00:00.000900Z")
    kept = table.add(
        "a.parquet", {"id": [1], "name": ["abcdef"], "ts": [late], "share": [0.125]}, {"day": "2026-01-01"}
    )
    cut = {"id": 1, "name": "abc", "ts": "2026-01-01T00:00:00.000Z"}
    kept["add"]["stats"] = json.dumps({"numRecords": 1, "minValues": cut, "maxValues": cut})
    low = {"id": 0, "share": 0.25, "name": "a", "ts": "2025-01-01T00:00:00.000Z"}
    stats = json.dumps({"numRecords": 1, "minValues": low, "maxValues": low | {"name": "aa"}, "nullCount": {"id": 0}})
    table.commit(kept, {"add": {"path": "gone.parquet", "partitionValues": {"day": None}, "size": 9, "stats": stats}})
    for test in (
        "id > 0",
        "name = 'abcdef'",
        "ts > '2026-01-01 00:00:00.0005'",
        "day IS NOT NULL",
        "share < 0.2",
        "id IS NULL OR id = 1",
    ):
        assert totals(headcount, "t", "--where", test) == (1, 1, 0), test
    assert "gone.parquet" in headcount.refusal("count", "t", "-c", "id", "--where", "id >= 0")


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("decimal(38,2)", "-1234567890123456789012345.50", "-1234567890123456789012345.5"),
        ("decimal(10,8)", "1E-8", "0.00000001"),
        ("timestamp", "2026-01-31 23:00:00.25", "2026-01-31T23:00:00.250Z"),
        ("timestamp", "2026-01-31T23:00:00+05:30", "2026-01-31T17:30:00Z"),
        ("double", "1.5E10", "15000000000"),
        ("boolean", "true", "true"),
        ("string", "", None),
        ("long", "1.5", ValueError),
        ("date", "2026-02-30", ValueError),
    ],
)
def test_a_partition_value_has_its_columns_type(headcount, kind, text, value):
    table = Delta("t", {"id": "long", "p": kind}, ["p"])
    table.commit(table.add("a.parquet", {"id": [1]}, {"p": text}))
    if value is ValueError:
        assert text in headcount.refusal("count", "t", "-c", "id")
    else:
        assert by_group(headcount.json("count", "t", "-c", "id", "--by", "p")) == {value: 1}


def test_a_widened_date_is_its_midnight(headcount):
    table = Delta("t", {"id": "long", "ts": "timestamp_ntz"})
    old = table.add("a.parquet", {"id": [1, 2, 3], "ts": [date(2026, 1, day) for day in (1, 2, 3)]})
    table.commit(old, table.add("b.parquet", {"id": [4], "ts": [datetime.fromisoformat("2026-01-01")]}))
    assert totals(headcount, "t", column="ts") == (3, 4, 0)
    assert len(headcount.json("count", "t", "-c", "id", "--by", "ts")) == 3
    table.commit(*table.delete(old, [1]))
    assert totals(headcount, "t", column="ts") == (2, 3, 0)
    assert ids(headcount, "t", "--where", "ts < '2026-01-01 12:00:00'") == [1, 4]


def flip_byte(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda table: table.log(1).unlink(), "needs commit 1"),
        (lambda table: table.log(0).unlink(), "needs commit 0"),
        (lambda table: table.log(2).write_text(""), "is empty"),
        (lambda table: table.log(2).write_text(table.log(2).read_text()[:-9]), "2.json:2"),
        (lambda table: table.log(2, "crc").write_text('{"numFiles": 3}'), "counts 3 live files"),
        (lambda table: Path("t/a.parquet").unlink(), "a.parquet"),
        (lambda table: next(table.folder.glob("*.bin")).unlink(), "deletion_vector_"),
        (lambda table: flip_byte(next(table.folder.glob("*.bin")), -5), "checksum"),
        (lambda table: table.commit(table.delete(table.add("c", {"id": [1]}), [1])[1]), "beyond the 1"),
        (lambda table: table.commit(table.protocol("timeMachine")), "timeMachine"),
        (lambda table: table.commit(table.protocol("catalogManaged")), "catalog service"),
        (lambda table: table.commit({"protocol": {"minReaderVersion": 4}}), "reader version 4"),
        (
            lambda table: table.commit({"add": {"path": "s3://bucket/c.parquet", "size": 9, "partitionValues": {}}}),
            "another kind",
        ),
        (lambda table: table.commit({"add": {"path": "c.parquet", "size": 9}}), "no partitionValues"),
        (lambda table: table.commit(table.add("day=2026-01-03/c.parquet", {"id": [1]})), "no partitionValues"),
        (lambda table: table.commit(table.delete(table.add("a.parquet", {"id": [1, 2, 3]}), [1])[1]), "twice"),
        (lambda table: table.commit(table.add("./day=wrong/b.parquet", {"id": [3, 4]})), "twice"),
        (lambda table: write("t/_delta_log/_last_checkpoint", '{"version": 10, "size": 3}'), "only a part"),
        (lambda table: table.log(3, "checkpoint.parquet").write_text(""), "needs commit 3"),
    ],
)
def test_a_damaged_or_unknown_delta_table_is_refused(headcount, delta, damage, cause):
    damage(delta)
    assert cause in headcount.refusal("count", "t", "-c", "id")


def test_a_checkpoint_that_lacks_a_part_is_passed_over(headcount, delta):
    delta.log(2, "checkpoint.0000000001.0000000002.parquet").write_text("half written")
    assert ids(headcount, "t") == [2, 3, 4]


def test_a_compacted_log_stands_for_its_commits(headcount, delta):
    actions = delta.log(2).read_text() + delta.log(1).read_text().splitlines()[1]
    delta.log(1, f"{2:020}.compacted.json").write_text(actions)
    delta.log(1).unlink()
    assert ids(headcount, "t") == [2, 3, 4]


@pytest.mark.parametrize("ending", ["parquet", f"{uuid.UUID(int=1)}.json"])
def test_a_checkpoint_of_zero_bytes_is_passed_over(headcount, delta, ending):
    delta.log(2, f"checkpoint.{ending}").write_text("")
    write("t/_delta_log/_last_checkpoint", '{"version": 2}')
    assert ids(headcount, "t") == [2, 3, 4]


@pytest.mark.parametrize("missing", [[], [2], [4], [2, 4]])
def test_a_compacted_log_that_lacks_old_removes_brings_no_file_back(headcount, missing):
    table = Delta("t", {"id": "long"})
    one, two, three, four = (table.add(f"{number}.parquet", {"id": [number]}) for number in range(1, 5))
    for actions in ([one], [two], [{"remove": one["add"]}, three], [{"remove": three["add"]}, four]):
        table.commit(*actions)
    table.log(2, f"{4:020}.compacted.json").write_text(json.dumps(two) + "\n" + json.dumps(four))
    for version in missing:
        table.log(version).unlink()
    assert ids(headcount, "t") == [2, 4]


SPELLINGS = ["x y/c", "./x%20y/c", "x y//c", "{}/t/x%20y/c", "file:{}/t/x y/c", "file://{}/link/x y/c"]


@pytest.mark.parametrize("added", SPELLINGS)
def test_a_remove_finds_its_file_in_any_spelling(headcount, added):
    table = Delta("t", {"id": "long"})
    os.symlink("t", "link")
    add = table.add("x y/c", {"id": [9]})["add"] | {"path": added.format(Path.cwd())}
    table.commit({"add": add}, table.add("c", {"id": [1]}))
    for removed in SPELLINGS:
        table.log(2).write_text(json.dumps({"remove": {"path": removed.format(Path.cwd())}}))
        assert ids(headcount, "t") == [1], removed


def test_an_interval_column_is_left_out(headcount):
    table = Delta("t", {"id": "long", "wait": "interval day to second", "age": "interval year"})
    table.commit(table.add("a.parquet", {"id": [1], "wait": [5], "age": [2]}))
    assert headcount.count("t")["column"] == "id"


def test_a_folder_with_two_logs_stops_the_run_unless_delta_writes_both(headcount, delta):
    iceberg = Iceberg("t", {"id": "long"})
    iceberg.add({"id": [7]})
    metadata = iceberg.commit()
    message = headcount.refusal("count", "t", "-c", "id")
    assert "t/_delta_log" in message and "t/metadata" in message
    assert ids(headcount, "t/_delta_log") == [2, 3, 4]
    assert ids(headcount, delta.log(1)) == [1, 2, 3, 4]
    assert ids(headcount, metadata) == [7]
    uniform = delta.metadata({"id": "long", "day": "date"}, ["day"])
    uniform["metaData"]["configuration"] = {"delta.universalFormat.enabledFormats": "iceberg"}
    delta.commit(uniform)
    assert ids(headcount, "t") == [2, 3, 4]


def test_a_table_that_is_named_twice_is_read_once(headcount, delta):
    assert totals(headcount, "t", Path("t").resolve(), "t/_delta_log") == totals(headcount, "t")


def test_absolute_paths_follow_a_table_that_has_moved(headcount, delta):
    added = delta.add("x y/c.parquet", {"id": [9]})
    delta.commit({"add": added["add"] | {"path": "s3://bucket/old/x%20y/c.parquet"}})
    assert ids(headcount, "t") == [2, 3, 4, 9]


def test_a_table_among_other_inputs_is_read_by_its_log(headcount, delta):
    write("b.csv", "id\n7\n")
    assert ids(headcount, ".") == ids(headcount, "*") == ids(headcount, "t", "b.csv") == [2, 3, 4, 7]
    assert "--store" in headcount.refusal("count", "t", "-c", "id", "-o", "a.hcs", "--update", status=2)


def test_a_data_file_is_refused_however_it_is_named(headcount, delta):
    scattered = delta.add(f"Xy/part-0-{uuid.UUID(int=1)}.parquet", {"id": [1]})["add"]["path"]
    for folder, target in {"files": "../t/a.parquet", "folders": "../t/day=wrong"}.items():
        Path(folder).mkdir()
        os.symlink(target, f"{folder}/link")
    names = ["t/a.parquet", "t/day=wrong/b.parquet", f"t/{scattered}", "t/Xy", "t/*.parquet", "t/day=wrong"]
    for name in [*names, "files/link", "files", "folders"]:
        assert "--as-files" in headcount.refusal("count", name, "-c", "id"), name
        assert headcount.count(name, "-c", "id", "--as-files")["values"], name
    assert "--as-files" in headcount.refusal("count", "a.parquet", cwd="t")
    assert headcount.json("inspect", "t/a.parquet")["rows"] == 3
    assert ids(headcount, "t", "--as-files") == [2, 3, 4]
    assert headcount.count(write("t/notes.csv", "id\n1\n"))["values"] == 1
    assert headcount.count(shutil.copy("t/a.parquet", "."))["values"] == 3


@pytest.mark.parametrize("wanted", [1, 5])
def test_the_shards_of_a_job_read_the_snapshot_that_it_planned(headcount, delta, wanted):
    iceberg = Iceberg("i", {"id": "long"})
    iceberg.delete_by_vector(iceberg.add({"id": [5, 6]}), [0])
    iceberg.commit()
    options = settings(column="id")
    shards = _shards.plan(_shards.list_files(["t", "i", write("a.csv", "id\n7\n")], options), wanted)
    delta.commit(delta.add("c.parquet", {"id": [8]}))
    iceberg.add({"id": [9]})
    iceberg.commit()
    for number, shard in enumerate(shards):
        shard.count(options).save(f"{number}.hcs")
    (row,) = headcount.json("report", "*.hcs")
    assert (row["estimate"], row["values"]) == (5, 6)


def test_a_store_follows_the_snapshot(headcount, delta):
    def night():
        return by_group(headcount.json("count", "t", "-c", "id", "--by", "day", "--store", "s"))

    assert night() == {"2026-01-01": 2, "2026-01-02": 2}
    Path("t/day=wrong/b.parquet").unlink()  # an unchanged partition is not read again
    first = json.loads(delta.log(2).read_text().splitlines()[1])
    delta.commit(*delta.delete(first, [0, 1]))
    assert night() == {"2026-01-01": 1, "2026-01-02": 2}
    delta.commit({"remove": {"path": "day=wrong/b.parquet"}})
    assert night() == {"2026-01-01": 1}


def test_a_store_counts_a_table_again_only_if_its_own_columns_change(headcount, delta):
    def night():
        return by_group(headcount.json("count", "t", "-c", "id", "--by", "day", "--store", "s"))

    night()
    Path("t/a.parquet").unlink()
    delta.commit(delta.metadata({"plan": "string", "id": "long", "day": "date"}, ["day"]))
    assert night() == {"2026-01-01": 2, "2026-01-02": 2}
    delta.commit(delta.metadata({"id": "decimal(20,0)", "day": "date"}, ["day"]))
    assert "a.parquet" in headcount.refusal("count", "t", "-c", "id", "--by", "day", "--store", "s")


def test_excluding_all_of_a_table_is_no_count_of_zero(headcount, delta):
    assert "--exclude" in headcount.refusal("count", "t", "-c", "id", "--exclude", "*.parquet")


def test_a_run_without_deletes_or_manifests_loads_neither_library(headcount, delta):
    loading = {"env": os.environ | {"LD_DEBUG": "libs"}}
    loaded = headcount.run("count", "t/a.parquet", "--as-files", **loading).stderr
    assert b"libavro" not in loaded and b"libroaring" not in loaded
    assert b"libroaring" in headcount.run("count", "t", "-c", "id", **loading).stderr


@pytest.mark.parametrize("seed", range(6))
def test_iceberg_deletes_apply_by_partition_and_sequence(headcount, seed):
    rng = random.Random(seed)
    table = Iceberg("t", {"id": "long", "a": "string", "b": "long", "p": "string"}, ["p"])
    files, vectored = {}, set()
    for step in range(14):
        partition = {"p": rng.choice(["x", "y", None])}
        mine = [path for path, rows in files.items() if rows[0]["p"] == partition["p"] and path not in vectored]
        kind = rng.choice(["data", "equal", "positions", "vector"]) if mine else "data"
        rows = [{"a": rng.choice(["u", "", None]), "b": rng.choice([1, 2, None])} | partition for _ in range(20)]
        types = {"id": pa.int64(), "a": pa.string(), "b": pa.int64()}
        if kind == "data":
            rows = [row | {"id": 100 * step + at, "live": True} for at, row in enumerate(rows)]
            files[
                table.add({name: pa.array([row[name] for row in rows], types[name]) for name in types}, partition)
            ] = rows
        elif kind == "equal":
            compared = {name: rows[0][name] for name in rng.choice(["a", "ab"])}
            table.delete_equal({name: pa.array([value], types[name]) for name, value in compared.items()}, partition)
            for row in (row for rows in files.values() for row in rows):
                row["live"] &= not (compared | partition).items() <= row.items()
        else:
            chosen = {path: sorted(rng.sample(range(20), 3)) for path in mine[: 1 if kind == "vector" else 3]}
            for path, positions in chosen.items():
                for at in positions:
                    files[path][at] |= {"live": False, "by position": True}
            if kind == "vector":
                vectored.add(mine[0])
                table.delete_by_vector(
                    mine[0], [at for at, row in enumerate(files[mine[0]]) if "by position" in row], partition
                )
            else:
                table.delete_positions(chosen, partition)
    table.commit(["null", "deflate", "zstandard", "snappy"][seed % 4])
    live = sorted(row["id"] for rows in files.values() for row in rows if row["live"])
    assert ids(headcount, "t", "--threads", 3) == live
    assert headcount.json("inspect", "t")["deleted_rows"] == 20 * len(files) - len(live) > 0


def test_a_partition_may_have_any_letters_in_its_name(headcount):
    table = Iceberg("t", {"id": "long", "città": "string"}, ["città"])
    table.add({"id": [1]}, {"città": "Forlì"})
    table.commit()
    assert by_group(headcount.json("count", "t", "-c", "id", "--by", "città")) == {"Forlì": 1}


def test_a_commit_can_delete_its_own_rows_by_position_only(headcount):
    table = Iceberg("t", {"id": "long"})
    path = table.add({"id": [1, 2, 3]}, sequence=5)
    table.delete_equal({"id": [1]}, sequence=5)
    table.delete_positions({path: [1]}, sequence=5, referenced_data_file=path)
    table.commit()
    assert ids(headcount, "t") == [1, 3]


def test_equality_deletes_outlive_a_widened_and_a_dropped_column(headcount):
    table = Iceberg("t", {"id": "long", "key": "long"})
    table.add({"id": [1, 2], "key": pa.array([7, 8], pa.int32())})
    table.delete_equal({"key": [7]})
    table.schemas.append([table.schemas[0][0], {"id": 3, "name": "key", "type": "long", "initial-default": 5}])
    table.commit()
    assert by_group(headcount.json("count", "t", "-c", "id", "--by", "id,key")) == {("2", "5"): 1}


def test_deletes_that_do_not_fit_in_memory_are_refused(headcount):
    table = Iceberg("t", {"id": "long"})
    table.add({"id": [-1, 1]})
    table.delete_equal({"id": range(500_000)})
    table.commit()
    assert "its deleted values would take" in headcount.refusal("count", "t", "--memory", "8M")
    assert headcount.count("t", "--memory", "64M")["estimate"] == 1


def test_a_uuid_that_is_stored_as_bare_bytes_is_still_that_uuid(headcount):
    table = Iceberg("t", {"id": "uuid"})
    table.add({"id": pa.array([uuid.NAMESPACE_DNS.bytes], pa.binary(16))})
    table.commit()
    assert totals(headcount, "t", write("a.csv", f"id\n{uuid.NAMESPACE_DNS}\n")) == (1, 2, 0)


@pytest.fixture
def iceberg(headcount):
    table = Iceberg("t", {"id": "long"})
    for value in (1, 2):
        table.add({"id": [value]})
        table.commit()
    return table


def catalog_name(short):
    """From such as 00001-a."""
    return f"{short}{str(uuid.UUID(int=0))[1:]}.metadata.json"


def write_lineage(*commits):
    """Each is a short name, the name of its parent or None, and the made table's version that it copies."""
    versions = {number: json.loads(Path(f"t/metadata/v{number}.metadata.json").read_text()) for number in (1, 2)}
    for path in Path("t/metadata").glob("v*"):
        path.unlink()
    for time, (name, parent, version) in enumerate(commits, 1):
        log = [{"metadata-file": f"s3://elsewhere/table/metadata/{catalog_name(parent)}"}] if parent else []
        write(
            f"t/metadata/{catalog_name(name)}",
            json.dumps(versions[version] | {"last-updated-ms": time, "metadata-log": log}),
        )


OLD_LINE = [(f"{number:05}-a", f"{number - 1:05}-a", 1) for number in range(3, 9)]


@pytest.mark.parametrize("newest", ["00001-b", "00002-b", "00004-b", "00007-b"])
def test_a_newer_file_of_a_lower_version_stops_the_run(headcount, iceberg, newest):
    write_lineage(*OLD_LINE, (newest, None, 2))
    message = headcount.refusal("count", "t")
    assert catalog_name(newest) in message and catalog_name("00008-a") in message


def test_older_files_and_copies_are_no_conflict(headcount, iceberg):
    write_lineage(("00000-c", None, 1), ("00004-b", None, 1), *OLD_LINE, ("00009-a", "00008-a", 2))
    for copy in ("00010-backup", "v11-old", "20260101", uuid.UUID(int=5)):
        shutil.copy(f"t/metadata/{catalog_name('00003-a')}", f"t/metadata/{copy}.metadata.json")
    assert ids(headcount, "t") == [1, 2]


def test_a_name_mapping_keeps_its_letter_case(headcount, iceberg):
    write_parquet("t/data/0.parquet", {"ID": [7]})
    iceberg.schemas[0].append({"id": 2, "name": "ID", "type": "long"})
    mapping = [{"field-id": 1, "names": ["id"]}, {"field-id": 2, "names": ["ID"]}]
    iceberg.commit(properties={"schema.name-mapping.default": json.dumps(mapping)})
    assert totals(headcount, "t") == totals(headcount, "t", column="ID") == (1, 1, 1)


def test_the_highest_metadata_file_is_current_and_another_can_be_named(headcount, iceberg):
    write("t/metadata/version-hint.text", "1\n")
    assert ids(headcount, "t") == [1, 2]
    assert ids(headcount, "t/metadata/v1.metadata.json") == [1]
    write("t/metadata/v3.gz.metadata.json", gzip.compress(Path("t/metadata/v1.metadata.json").read_bytes()))
    assert ids(headcount, "t") == [1]
    assert headcount.count("v2.metadata.json", cwd="t/metadata")["estimate"] == 2


@pytest.mark.parametrize(
    ("names", "hint"),
    [
        (["00001-a", "00001-b"], ""),
        (["00001-a", "00002-b"], "00001-a"),
        (["00000-a", "00000-b", "00001-c"], ""),
        (["00000-a", "00007-b"], ""),
    ],
    ids=["two of one version", "another is hinted", "made again", "made again after a clean-up"],
)
def test_doubt_about_the_current_metadata_names_the_candidates(headcount, iceberg, names, hint):
    metadata = json.loads(Path("t/metadata/v2.metadata.json").read_text())
    for path in Path("t/metadata").glob("v*"):
        path.unlink()
    for name in names:
        write(f"t/metadata/{catalog_name(name)}", json.dumps(metadata | {"table-uuid": str(name == "00000-a")}))
    write("t/metadata/version-hint.text", hint and catalog_name(hint).removesuffix(".metadata.json"))
    message = headcount.refusal("count", "t")
    assert "not certain" in message and names[0] in message and names[-1] in message


@pytest.mark.parametrize("number", [2**63 - 1, 2**63 + 1])
def test_a_long_snapshot_id_is_followed_and_shown_whole(headcount, iceberg, number):
    snapshots = [{"snapshot-id": number, "manifest-list": iceberg.write_manifests("null")}]
    iceberg.commit(**{"current-snapshot-id": number, "snapshots": snapshots})
    assert ids(headcount, "t") == [1, 2]
    assert int(headcount.json("inspect", "t")["snapshot"]) % 2**64 == number


def test_a_file_without_field_ids_is_read_if_its_names_and_places_agree(headcount, iceberg):
    write_parquet("t/data/0.parquet", {"ID": [7]})
    iceberg.schemas[0].append({"id": 2, "name": "added", "type": "long"})
    iceberg.commit()
    assert ids(headcount, "t") == [2, 7]
    assert totals(headcount, "t", column="added") == (0, 0, 2)


@pytest.mark.parametrize(
    ("logged", "now"), [("s3://elsewhere/imported/a", "imported/a"), ("old/t/data/0.parquet", "t/data/0.parquet")]
)
def test_paths_beside_a_table_and_relative_ones_follow_it(headcount, iceberg, logged, now):
    Path(now).parent.mkdir(exist_ok=True)
    Path("t/data/0.parquet").rename(now)
    iceberg.entries[0]["data_file"]["file_path"] = logged
    iceberg.commit()
    assert ids(headcount, "t") == [1, 2]


@pytest.mark.parametrize(("scheme", "ours"), [("file:///", "/"), ("s3a://", "s3://")])
def test_a_catalogs_spelling_of_a_location_gets_ours(headcount, scheme, ours):
    path = "lake/t/metadata/v1.metadata.json"
    assert f"Write it as {ours}{path}" in headcount.refusal("count", scheme + path, status=2)


def cut_off_blocks(path):
    content = Path(path).read_bytes()
    write(path, content[: content.index(SYNC) + len(SYNC)])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda table: Path("t/data/0.parquet").unlink(), "0.parquet"),
        (lambda table: Path("t/metadata/2-0.avro").unlink(), "2-0.avro"),
        (lambda table: cut_off_blocks("t/metadata/2-0.avro"), "cut short"),
        (lambda table: flip_byte(Path("t/metadata/2-0.avro"), -1), "marker"),
        (lambda table: write("t/metadata/version-hint.text", "3"), "version '3'"),
        (lambda table: table.commit(**{"format-version": 4}), "format version 4"),
        (lambda table: table.commit("bzip2"), "bzip2"),
        (lambda table: table.add({"id": [3]}, file_format="ORC") and table.commit(), "ORC"),
        (lambda table: table.entries.append(table.entries[0]) or table.commit(), "twice"),
        (lambda table: write_parquet("t/data/0.parquet", {"other": [1], "id": [1]}), "field IDs"),
        (lambda table: table.commit(**{"current-snapshot-id": "3"}), "current-snapshot-id"),
        (lambda table: table.commit(**{"current-snapshot-id": 2**64}), "current-snapshot-id"),
    ],
)
def test_a_damaged_or_unknown_iceberg_table_is_refused(headcount, iceberg, damage, cause):
    damage(iceberg)
    assert cause in headcount.refusal("count", "t")


@pytest.mark.parametrize("kind", ["empty delta", "pruned delta", "empty iceberg", "pruned iceberg"])
def test_a_table_without_a_file_to_read_still_knows_its_columns(headcount, kind):
    table = (Delta if "delta" in kind else Iceberg)("t", {"id": "long", "land": "string"}, ["land"])
    if isinstance(table, Iceberg):
        if "pruned" in kind:
            table.add({"id": [1]}, {"land": "fr"})
        table.commit()
    elif "pruned" in kind:
        table.commit(table.add("a.parquet", {"id": [1]}, {"land": "fr"}))
    count = ("count", "t", "--where", "land = de")
    uses = ("-c di", "-c id --by di", "-c id --where di=1", "--key id,di", "-c lower(di)", "-c di --store s")
    for wrong in uses:
        assert "t: there is no column 'di'\n  Its columns: 'id', 'land'" in headcount.refusal(*count, *wrong.split())
    assert "no file has the column 'di'" in headcount.refusal(*count, "-c", "di", "--missing-column", "null")
    every = headcount.json(*count, "--all-columns")
    assert [(row["column"], row["estimate"]) for row in every] == [("id", 0), ("land", 0)]


def test_a_column_of_any_empty_table_may_be_null_in_the_others(headcount):
    Delta("a", {"id": "long"}), Delta("b", {"user": "long"})
    assert "a: there is no column 'user'" in headcount.refusal("count", "a", "b", "-c", "user")
    assert totals(headcount, "a", "b", "--missing-column", "null", column="user") == (0, 0, 0)


@pytest.mark.parametrize("deleted", [[], [0, 8191, 8192, 19_999]])
@pytest.mark.parametrize("stored", [{"tags": [[1, 2], [], None, [3]] * 5000}, {"dropped": range(20_000)}])
def test_constant_columns_need_no_stored_one_to_count_their_rows(headcount, stored, deleted):
    types = {"tags": {"type": "array", "elementType": "long"}, "added": "long", "day": "long"}
    table = Delta("t", types, ["day"])
    added = table.add("a.parquet", stored, {"day": "7"}, row_group_size=7000)
    table.commit(table.delete(added, deleted)[1] if deleted else added)
    rows = 20_000 - len(deleted)
    assert totals(headcount, "t", column="added") == (0, 0, rows)
    for more in (("--threads", 3), ("--by", "added"), ("--where", "added IS NULL")):
        assert totals(headcount, "t", *more, column="day") == (1, rows, 0)
    assert totals(headcount, "t", column="coalesce(added, day)") == (1, rows, 0)
    assert sum(totals(headcount, "t", "--shard", f"{shard}/2", column="day")[1] for shard in range(2)) == rows
    every = {row["column"]: row["values"] for row in headcount.json("count", "t", "--all-columns")}
    assert every == {"tags": (14_994 if deleted else 15_000) * ("tags" in stored), "added": 0, "day": rows}


def test_a_folders_key_is_counted_in_files_that_hold_only_lists(headcount):
    write_parquet("f/day=1/a.parquet", {"id": [[1, 2], [], None]})
    write("f/day=2/a.jsonl", '{"id": [3, 4, 5]}\n{"id": []}\n')
    assert warnings_of(headcount.run("count", "f", "-c", "day")) == ""
    both = headcount.json("count", "f", "-c", "id", "-c", "day")
    assert [(row["estimate"], row["values"]) for row in both] == [(5, 5), (2, 5)]
    assert [row["values"] for row in headcount.json("count", "f", "-c", "day", "--by", "day")] == [3, 2]
