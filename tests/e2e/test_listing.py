"""From the inputs that are named to the files that are read."""

import gzip
import os
import resource

import pytest
from small_files import by_group, warnings_of, write, write_ids, write_parquet, write_rows
from terminal import OnTerminal

TREE = ["in/a.csv", "in/b.txt", "in/x/a.csv", "in/x/deep/c.csv", "in/y/b.csv", "in/_tmp/a.csv", "in/.d.csv"]


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        ("in", [0, 1, 2, 3, 4]),
        ("in/", [0, 1, 2, 3, 4]),
        ("in/*.csv", [0]),
        ("in/*/?.csv", [2, 4]),
        ("i?/[xy]", [2, 3, 4]),
        ("in/**/*.csv", [0, 2, 3, 4]),
        ("**/**/a.csv", [0, 2]),
        ("in/x/**", [2, 3]),
        ("in/_*", [5]),
        ("in/_tmp", [5]),
        ("in/.d.csv", [6]),
    ],
)
def test_folders_and_globs_reach_each_file_once(headcount, pattern, wanted):
    for number, name in enumerate(TREE):
        write_ids(name, [number])
    write("in/empty.csv", "")
    rows = headcount.json("count", pattern, "--by", "id")
    assert [(int(row["group"]["id"]), row["values"]) for row in rows] == [(number, 1) for number in wanted]


def test_a_name_that_exists_is_no_glob(headcount):
    write_ids("a1.csv", [1, 2])
    assert headcount.count(write_ids("a[1].csv", [1]))["values"] == 1


def test_links_are_followed_but_not_in_circles(headcount):
    write_ids("in/a.csv", [1])
    write_ids("elsewhere/b.csv", [2])
    os.symlink("../elsewhere", "in/linked")
    os.symlink(".", "in/again")
    assert headcount.count("in")["values"] == headcount.count("in/**/*.csv")["values"] == 2


def test_a_file_that_is_reached_twice_in_one_partition_is_read_once(headcount):
    write_ids("in/day=1/a.csv", [1, 1])
    os.symlink("a.csv", "in/day=1/latest.csv")
    os.link("in/day=1/a.csv", "in/day=1/hard.csv")
    assert headcount.count("in", "./in/day=1/a.csv", "in/*/*", os.path.abspath("in"))["values"] == 2
    os.symlink("day=1", "in/day=2")
    assert by_group(headcount.json("count", "in", "-c", "id", "--by", "day")) == {"1": 1, "2": 1}


def test_exclude_matches_folders_but_not_those_above_the_inputs(headcount):
    for number, name in enumerate(["old/t/a.csv", "old/t/old/a.csv", "old/t/new/older.csv"]):
        write_ids(name, [number])
    os.mkfifo("old/t/old/pipe")
    expanded = [["old/t/a.csv", "old/t/old", "old/t/new"], ["old/t/a.csv", "old/t/old/a.csv", "old/t/new/older.csv"]]
    for inputs in (["old/t"], ["old/t/*"], *expanded):
        assert headcount.count(*inputs, "--exclude", "old")["estimate"] == 2, inputs
        assert headcount.count(*inputs, "--exclude", "old*")["estimate"] == 1, inputs


def test_what_cannot_be_read_in_a_folder_is_an_error(headcount):
    write_ids("in/a.csv", [1])
    os.symlink("gone.csv", "in/b.csv")
    assert "in/b.csv: cannot open" in headcount.refusal("count", "in")
    os.remove("in/b.csv")
    os.mkfifo("in/pipe")
    assert "in/pipe: not a regular file" in headcount.refusal("count", "in")


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.csv", "cannot open"), ("in/*.parquet", "no file to read"), ("in", "no file to read")]
)
def test_an_input_that_holds_nothing_is_an_error_beside_good_ones(headcount, name, cause):
    write("in/_SUCCESS", "done")
    assert f"{name}: {cause}" in headcount.refusal("count", write_ids("a.csv", [1]), name)


def test_an_empty_file_is_an_error_alone_and_a_warning_among_others(headcount):
    write("empty.csv", "")
    assert "empty" in headcount.refusal("count", "empty.csv", "-c", "id")
    assert "empty.csv" in warnings_of(headcount.run("count", "empty.csv", write_ids("a.csv", [1])))


def test_folder_names_are_columns(headcount):
    write_ids("in/city=S%C3%A3o%20Paulo%2FSP/a.csv", [1])
    write_ids("in/city=100%/a.csv", [1, 2])
    write_ids("in/city=__HIVE_DEFAULT_PARTITION__/a.csv", [1, 2, 3])
    write_ids("in/city=/a.csv", [4])
    write_parquet("in/city=7.0/a.parquet", {"id": [1]})
    write_ids("in/city=x/city=7/a.csv", [2])
    assert by_group(headcount.json("count", "in", "--by", "city")) == {"7": 2, "100%": 2, "São Paulo/SP": 1, None: 4}
    row = headcount.count("in", "-c", "city")
    assert (row["estimate"], row["values"], row["nulls"]) == (3, 5, 4)


def test_a_files_own_column_wins_over_its_folder(headcount):
    write_rows("in/city=folder/a.csv", "city,id", [("own", 1)])
    write_ids("in/city=folder/b.csv", [1])
    assert list(by_group(headcount.json("count", "in", "-c", "id", "--by", "city"))) == ["folder", "own"]


@pytest.mark.parametrize(
    ("log", "system"),
    [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
def test_the_files_of_a_table_are_not_read_without_its_log(headcount, log, system):
    part = write_parquet("lake/table/data/day=1/part.parquet", {"id": [1]})
    write(f"lake/table/{log}", "{}")
    parts = ["lake/table/data/day=1", "lake/*/data/*/*.parquet", "lake/table/data/day=1/*"]
    for name in [part, *parts] + ["lake", "lake/table"] * (system == "Hudi"):
        message = headcount.refusal("count", name)
        assert system in message and "deleted" in message
        assert headcount.count(name, "-c", "id", "--as-files")["estimate"] == 1


def test_a_folder_named_metadata_alone_is_no_table(headcount):
    write_ids("in/metadata/a.csv", [1])
    assert headcount.count("in")["estimate"] == 1


def test_many_files_need_few_descriptors(headcount):
    for number in range(600):
        write_ids(f"in/{'deep/' * (number % 40)}{number}.csv", [number])
    row = headcount.count("in", "--threads", 4, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)))
    assert (row["estimate"], row["values"]) == (600, 600)


def test_parquet_is_read_from_a_redirection_but_not_from_a_pipe(headcount):
    with open(write_parquet("a.parquet", {"id": [1, 2]}), "rb") as file:
        assert "pipe" in headcount.refusal("count", "-", stdin=file.read())
        file.seek(0)
        row = headcount.count("-", stdin=None, preexec_fn=lambda: os.dup2(file.fileno(), 0))
    assert row["estimate"] == 2


@pytest.mark.parametrize("members", [300, 1000], ids=["read", "mapped"])
def test_a_file_that_shrinks_gives_an_error_and_no_signal(headcount, members):
    # Gigabytes of text, so that the scan is still going when the bar shows that it has begun.
    write("a.gz", gzip.compress(b"1\n" * 5_000_000) * members)
    with OnTerminal(headcount, "count", "a.gz", "--no-header", "--threads", 1, "--chunk-size", 4096) as run:
        run.wait_for(b"B/s")
        os.truncate("a.gz", 100)
        assert run.finish() == (1, b"")
        assert b"a.gz: the file shrank while it was read" in run.shown


COMPANIONS = {
    "README": "Exports of users\n",
    "readme.md": "# Users\n\n| id | what |\n",
    "a.csv.md5": "0" * 32 + "\n",
    "SHA256SUMS": "0" * 64 + "  a.csv\n",
    "manifest": '{\n  "entries": []\n}\n',
    "0_manifest.json": '{"files": ["a.csv"]}\n',
    "manifest.checksum": "1" * 32,
}


@pytest.mark.parametrize(
    ("header", "flags"),
    [("id\n", ["-c", "id"]), ("id\n", []), ("id\n", ["--all-columns"]), ("", ["--no-header"]), ("", [])],
)
def test_manifests_checksums_and_readmes_hold_no_rows(headcount, header, flags):
    write("in/a.csv", header + "11\n12\n13\n")
    for name, text in COMPANIONS.items():
        write(f"in/{name}", text)
    headcount.count("in/a.csv", "-o", "in/a.hcs")
    for inputs in (["in"], [f"in/{name}" for name in os.listdir("in")]):
        done = headcount.run("count", *inputs, *flags, "--format", "plain")
        assert (done.stdout, done.stderr) == (b"3\n", b"")


def test_an_export_may_be_named_like_a_manifest(headcount):
    write_ids("in/a.csv", [1])
    write_ids("in/manifest_2026.csv", [2])
    write("in/query-manifest.csv", "s3://bucket/a.csv\n")
    assert headcount.count("in", "-c", "id")["estimate"] == 2
    assert "--exclude" in headcount.refusal("count", "in", "--no-header")
    assert headcount.count("in", "in/manifest_2026.csv", "--no-header", "--exclude", "query*")["values"] == 4
    write("in/manifest_2027.csv.gz", gzip.compress(b"id\n3\n")[:-9])
    assert "manifest_2027" in headcount.refusal("count", "in", "-c", "id")


def test_a_key_that_is_a_column_too_rules_out_no_folder(headcount):
    write_rows("in/day=1/os=a/a.csv", "id,Day", [(1, 1), (2, 2), (3, 3)])
    write_rows("in/day=2/os=a/a.csv", "id,Day", [(4, 2)])
    assert headcount.count("in", "-c", "id", "--where", "Day = 3")["estimate"] == 1
    write("in/day=2/os=b/a.parquet", "PAR1\0 never opened")
    assert headcount.count("in", "-c", "id", "--where", "Day = 2 AND os = a")["estimate"] == 2


def test_a_key_that_only_one_of_many_files_has_as_a_column_stops_the_run(headcount):
    for number in range(50):
        write_ids(f"in/day=2/{number:02}.csv", [number])
    for day in (1, 2):
        write_rows(f"in/day={day}/01.csv", "id,day", [(100 + day, 2)])
    assert "FILTER" in headcount.refusal("count", "in", "-c", "id", "--where", "day = 2")
    assert headcount.count("in", "-c", "id FILTER (WHERE day = 2)")["estimate"] == 51


def test_all_columns_are_those_of_every_file(headcount):
    write_ids("in/a.csv", [1])
    write_parquet("in/k=1/b.parquet", {"x": [5], "ID": [2]})
    rows = headcount.json("count", "in", "--all-columns", "--missing-column", "null")
    assert [(row["column"], row["estimate"]) for row in rows] == [("id", 2), ("x", 1), ("k", 1)]
    assert "--missing-column" in headcount.refusal("count", "in", "--all-columns")
