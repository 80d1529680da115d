"""count --store and forget."""

import fcntl
import json
import os
import random
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import hcs_format
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from small_files import by_group, bytes_of, warnings_of, write, write_ids, write_rows

NIGHT = "count", "t", "-c", "id", "--by", "day", "--store", "s"


def night(headcount, *words):
    """How many files were read, and the estimates. There may be no warning."""
    done = headcount.run(*(words or NIGHT), "--stats", "--format", "json")
    assert done.returncode == 0 and done.stderr.count(b"\n") == 1, done.stderr
    return json.loads(done.stderr)["files"], by_group(json.loads(done.stdout))


def parts(folder="s"):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


@pytest.fixture
def two_days(headcount):
    write_ids("t/day=1/a.csv", [1, 2]), write_ids("t/day=1/b.csv", [3]), write_ids("t/day=2/a.csv", [3])
    assert night(headcount) == (3, {"1": 3, "2": 1})
    return parts()


def test_with_nothing_new_nothing_is_read_or_written(headcount, two_days):
    inodes = {path.name: path.stat().st_ino for path in Path("s").iterdir()}
    os.symlink("t", "link")
    assert night(headcount, "count", "./t//day=1/./", "link", *NIGHT[2:]) == (0, {"1": 3, "2": 1})
    assert {path.name: path.stat().st_ino for path in Path("s").iterdir()} == inodes


def test_a_store_merges_into_the_bytes_of_one_count(headcount, two_days):
    write_ids("t/day=2/late.csv", range(5000))
    assert night(headcount)[0] == 2
    headcount.json("merge", "s", "-o", "merged.hcs")
    headcount.json(*NIGHT[:-2], "-o", "whole.hcs")
    assert Path("merged.hcs").read_bytes() == Path("whole.hcs").read_bytes()


def test_naming_only_a_late_file_does_not_wipe_out_its_day(headcount, two_days):
    assert "leave out 2" in headcount.refusal("count", write_ids("t/day=1/late.csv", [9]), *NIGHT[2:])
    assert parts() == two_days


def test_a_partition_that_is_not_named_is_not_gone(headcount, two_days):
    night(headcount, "count", "t/day=2", *NIGHT[2:])
    write_ids("t/day=1/late.csv", [9])
    assert night(headcount) == (3, {"1": 4, "2": 1})


def test_all_exports_may_expire(headcount, two_days):
    shutil.rmtree("t"), os.mkdir("t")
    assert "t: no file to read" in warnings_of(headcount.run(*NIGHT))
    write_ids("t/day=1/late.csv", [9])
    assert "would lose stored IDs in the group day=1" in headcount.refusal(*NIGHT) and parts() == two_days


def test_a_partition_that_is_back_unchanged_needs_no_word(headcount, two_days):
    os.rename("t/day=1", "away")
    night(headcount)
    os.rename("away", "t/day=1")
    assert night(headcount) == (0, {"1": 3, "2": 1}) and parts() == two_days


@pytest.mark.parametrize(
    ("path", "inputs", "other"),
    [
        ("u/day=1", ["u"], "t/day=1"),
        ("u/day=1", ["t", "u"], "t/day=1"),
        ("t/day=1/hour=3", ["t"], "t/day=1"),
        ("u/day=1/hour=3", ["u"], "t/day=1"),
    ],
)
def test_two_places_for_the_same_rows_stop_the_run(headcount, two_days, path, inputs, other):
    write_ids(f"{path}/a.csv", [9])
    message = headcount.refusal("count", *inputs, *NIGHT[2:], "--replace")
    assert f"/{path} " in message and f"/{other} " in message and parts() == two_days


def test_a_partition_around_a_stored_one_stops_the_run(headcount):
    write_ids("t/day=1/hour=3/a.csv", [1])
    night(headcount)
    shutil.rmtree("t")
    write_ids("t/day=1/a.csv", [1])
    assert "day=1/hour=3) lies within" in headcount.refusal(*NIGHT)


def test_a_link_at_the_old_place_follows_moved_exports(headcount, two_days):
    os.rename("t", "u")
    os.symlink("u", "t")
    assert night(headcount, "count", "u", *NIGHT[2:]) == (0, {"1": 3, "2": 1})


@pytest.mark.parametrize("flags", ["--where id>1", "-p 12", "--sketch kmv", "--null x", "--seed 1", "--by id"])
def test_other_flags_are_refused(headcount, two_days, flags):
    assert "s: cannot be updated" in headcount.refusal(*NIGHT, *flags.split()) and parts() == two_days


@pytest.mark.parametrize("sketch", ["hll", "ull", "kmv", "packed", "linear", "exact"])
def test_a_part_is_replaced_unasked_only_if_it_keeps_all_its_ids(headcount, sketch):
    words = *NIGHT, "--sketch", sketch
    ids = [*range(9000), "text"]
    write_ids("t/day=1/a.csv", ids[:5000]), write_ids("t/day=1/b.csv", ids[5000:])
    before = night(headcount, *words)[1]
    shutil.rmtree("t"), write_ids("t/day=1/compacted.csv", ids)
    assert night(headcount, *words) == (1, before)
    stored = parts()
    write_ids("t/day=1/compacted.csv", range(2000, 12_000))
    assert "--replace" in headcount.refusal(*words) and parts() == stored
    assert night(headcount, *words, "--replace")[1] == by_group(headcount.json(*NIGHT[:-2], "--sketch", sketch))


def test_files_in_no_partition_are_a_part_each(headcount):
    write("t/a.csv", "day,id\n1,1\n1,2\n"), write("t/b.csv", "day,id\n1,3\n")
    assert night(headcount) == (2, {"1": 3})
    write("t/a.csv", "day,id\n1,3\n")
    assert "a.csv has changed" in headcount.refusal(*NIGHT)
    assert night(headcount, *NIGHT, "--replace") == (1, {"1": 1})
    os.remove("t/b.csv"), write("t/c.csv", "day,id\n2,4\n")
    assert night(headcount) == (1, {"1": 1, "2": 1}) and len(parts()) == 3


@pytest.mark.parametrize(("flag", "wanted"), [("--replace", {"1": 1, "2": 1}), ("--keep-gone", {"1": 1, "2": 3})])
def test_files_that_vanish_while_others_with_their_groups_appear(headcount, flag, wanted):
    write("t/a.csv", "day,id\n1,1\n"), write("t/b.csv", "day,id\n2,1\n2,2\n")
    night(headcount)
    before = parts()
    shutil.rmtree("t"), write("t/c.csv", "day,id\n2,3\n")
    message = headcount.refusal(*NIGHT)
    assert "b.csv is gone" in message and flag in message and parts() == before
    assert night(headcount, *NIGHT, flag) == (1, wanted)
    write("t/d.csv", "day,id\n2,3\n")
    assert night(headcount) == (1, wanted)


def test_a_run_that_stops_has_changed_nothing(headcount, two_days):
    index = bytes_of("s/.index")
    for day in range(1, 40):
        write_ids(f"t/day={day}/late.csv", [9])
    write("t/day=30/bad.csv", 'id\n"open\n')
    assert "bad.csv" in headcount.refusal(*NIGHT)
    assert parts() == two_days and [path.read_bytes() for path in Path("s").glob(".*")] == [index]


@pytest.mark.parametrize("command", ["report s", "overlap s --by day", "merge s -o m.hcs", " ".join(NIGHT)])
def test_an_empty_part_is_damage(headcount, two_days, command):
    Path("s", min(two_days)).write_bytes(b"")
    assert f"{min(two_days)}: it is empty" in headcount.refusal(*command.split())


def test_what_is_forgotten_stays_so_whatever_its_other_keys(headcount):
    words = *NIGHT[:4], "--by", "who,os", "--store", "s"
    write("t/day=1/a.csv", "id,who,os\n1,secret,a\n2,kept,a\n3,other,a\n")
    night(headcount, *words)
    for who in "secret", "other":
        headcount.json("forget", "s", "--where", f"who = '{who}'")
    write("t/day=1/late.csv", "id,who,os\n4,secret,b\n5,kept,b\n")
    for flags in [], ["--replace", "--keep-rows"]:
        assert night(headcount, *words, *flags) == (2, {("kept", "a"): 1, ("kept", "b"): 1})
    assert not any(b"secret" in path.read_bytes() for path in Path("s").iterdir())


def test_what_is_forgotten_stays_so_when_its_file_gets_another_name(headcount):
    write("t/a.csv", "day,id\n1,1\n"), write("t/b.csv", "day,id\n2,1\n")
    night(headcount)
    headcount.json("forget", "s", "--where", "day = 1")
    os.rename("t/a.csv", "t/c.csv")
    assert "forgotten" in headcount.refusal(*NIGHT)
    assert night(headcount, *NIGHT, "--replace") == (1, {"2": 1})


def test_what_is_forgotten_stays_so_when_a_table_is_restored(headcount):
    write_deltalake("t", pa.table({"day": [1, 1, 2], "id": [1, 2, 3]}), partition_by=["day"])
    words = *NIGHT[:4], "--by", "id", "--store", "s"
    night(headcount, *words)
    headcount.json("forget", "s", "--where", "id = 1")
    DeltaTable("t").delete("day = 1")
    assert night(headcount, *words) == night(headcount, *words) == (0, {"3": 1})
    DeltaTable("t").restore(0)
    assert night(headcount, *words) == (1, {"2": 1, "3": 1})


def by_metric(rows):
    return {(row["column"], *row.get("group", {}).values()): row["estimate"] for row in rows}


def test_a_metric_that_is_added_later_is_null_where_its_exports_are_gone(headcount):
    for day in 1, 2, 3:
        write(f"t/day={day}/a.csv", f"z,a\n{day},7\n{day},8\n")
    words = "count", "t", "--by", "day", "--store", "s", "-c", "z"
    headcount.json(*words)
    shutil.rmtree("t/day=1")
    assert "'typo'" in headcount.refusal(*words, "-c", "typo")
    rows = headcount.json(*words, "-c", "a")
    assert [row["estimate"] for row in rows if row["column"] == "a"] == [None, 2, 2]
    assert night(headcount, *words[:-2], "-c", "a", "-c", "z")[0] == 0
    assert "have changed" in headcount.refusal(*words)

    headcount.json("merge", "s", "-o", "all.hcs")
    for source in "s", "all.hcs":
        assert headcount.json("report", source, "--by", "day") == rows
        assert by_metric(headcount.json("report", source)) == {("a",): None, ("z",): 3}
        assert by_metric(headcount.json("report", source, "--where", "day = 1")) == {("a",): None, ("z",): 1}
        assert by_metric(headcount.json("report", source, "--where", "day > 1")) == {("a",): 2, ("z",): 2}
    for question in "overlap s -c a --by day", "overlap s:a s:z":
        assert "rows were gone" in headcount.refusal(*question.split())
    assert headcount.json("overlap", "s", "-c", "a FILTER (WHERE day > 1)", "--by", "day")[-1]["union"]["estimate"] == 2
    assert b"GAPS" in bytes_of("all.hcs")
    assert by_metric(headcount.json("report", "s", "all.hcs")) == {("a",): None, ("z",): 3}


def test_two_stores_of_other_metrics_do_not_merge(headcount):
    write("t/day=1/a.csv", "a,b\n1,2\n")
    for store, columns in ("one", "-c a"), ("other", "-c b"), ("both", "-c a -c b"):
        headcount.json("count", "t", *columns.split(), "--store", store)
    assert "--join-as" in headcount.refusal("report", "one", "other")
    assert "differ in their columns" in headcount.refusal("report", "one", "both")


@pytest.mark.parametrize(
    "flag", ["--keep-rows", "--encoding latin1", "--decimal ,", "--allow-rounded", "--data-zone UTC"]
)
def test_a_flag_that_says_how_to_read_may_be_added_and_is_then_recorded(headcount, two_days, flag):
    assert night(headcount, *NIGHT, *flag.split()) == (0, {"1": 3, "2": 1})
    assert flag.split()[0] in headcount.refusal(*NIGHT)
    assert night(headcount, *NIGHT, *flag.split(), "--replace")[0] == 3
    assert night(headcount, *NIGHT, *flag.split(), "--replace")[0] == 0


def test_flags_that_gain_quotes_are_taken_under_replace(headcount):
    write("t/day=1/a.csv", "id,month\n1,1\n"), write("t/day=2/a.csv", "id,month\n2,1\n9,01\n")
    night(headcount, "count", "t/day=1", *NIGHT[2:], "--where", "month = 1")
    shutil.rmtree("t/day=1")
    assert "--replace" in headcount.refusal(*NIGHT, "--where", "month = '1'")
    assert night(headcount, *NIGHT, "--where", "month = '1'", "--replace") == (1, {"1": 1, "2": 1})
    assert night(headcount, *NIGHT, "--where", "month = '1'") == (0, {"1": 1, "2": 1})


def test_partitions_that_are_counted_side_by_side_give_the_same_bytes(headcount):
    for day in range(40):
        write_rows(f"t/day={day}/a.csv", "z,id,k", [(n % 5, n * day, n % 7) for n in range(100 * day + 1)])
    flags = "t", "-c", "z", "-c", "id", "--by", "k,day"
    whole = headcount.json("count", *flags, "-o", "whole.hcs")
    for threads in 1, 5:
        rows = headcount.json("count", *flags, "--store", threads, "--threads", threads)
        assert by_metric(rows) == by_metric(whole)
        headcount.json("merge", threads, "-o", "merged.hcs", "--threads", threads)
        assert bytes_of("merged.hcs") == bytes_of("whole.hcs")
    assert parts("1") == parts("5")


def test_a_whole_partition_may_lack_a_column_but_not_all(headcount):
    write("t/day=1/a.csv", "id\n1\n"), write("t/day=2/a.csv", "id,os\n2,x\n"), write("t/day=3/a.csv", "id\n3\n")
    words = "count", "t", "-c", "id", "--missing-column", "null", "--store", "s", "--by"
    assert "'oz'" in headcount.refusal(*words, "oz") and not parts()
    assert by_group(headcount.json(*words, "os")) == {"x": 1, None: 2}


def test_all_columns_are_those_of_every_partition_of_the_first_run(headcount):
    write("t/day=1/a.csv", "id\n1\n"), write("t/day=2/a.csv", "id,os\n2,x\n")
    words = "count", "t", "--all-columns", "--missing-column", "null"
    assert by_metric(headcount.json(*words, "--store", "s")) == by_metric(headcount.json(*words))
    assert ("os",) in by_metric(headcount.json("report", "s"))


def test_in_a_table_the_snapshot_decides(headcount):
    write_deltalake("t", pa.table({"day": [1, 1, 2, 3], "id": [1, 2, 3, 4]}), partition_by=["day"])
    assert night(headcount) == (3, {"1": 2, "2": 1, "3": 1})
    DeltaTable("t").delete("id = 2 OR day = 3")
    assert night(headcount) == (1, {"1": 1, "2": 1}) and len(parts()) == 2
    write_deltalake("t", pa.table({"day": [4, 5], "id": [7, 8]}), mode="overwrite", partition_by=["day"])
    assert night(headcount) == (2, {"4": 1, "5": 1})
    DeltaTable("t").delete()
    assert night(headcount) == (0, {}) and not parts()
    assert "--store" in headcount.refusal(*NIGHT[:-2], "-o", "a.hcs", "--update", status=2)


def test_a_table_without_partitions_is_one_part(headcount):
    for day in 1, 2:
        write_deltalake("t", pa.table({"day": [day], "id": [day]}), mode="append")
        assert night(headcount)[0] == day and len(parts()) == 1


def test_a_store_without_keys_has_none_to_test(headcount, two_days):
    assert headcount.count("t", "-c", "id", "--store", "whole")["estimate"] == 3
    for command in "report", "forget":
        assert "no key 'day'" in headcount.refusal(command, "whole", "--where", "day = 1")


def test_partition_values_never_become_paths(headcount):
    folders = ["..%2F..%2Fx", "a b\n*", "A", "a", "é" * 120, "é" * 121, "__HIVE_DEFAULT_PARTITION__"]
    for folder in folders:
        write_ids(f"t/day={folder}/a.csv", [1])
    assert len(night(headcount)[1]) == len(folders) and sorted(os.listdir()) == ["s", "t"]
    assert len({name.lower() for name in parts() if re.fullmatch(r"[\w=%.,-]+", name, re.ASCII)}) == len(folders)


def test_a_store_needs_a_folder_of_its_own(headcount, two_days):
    assert "no part of a store" in headcount.refusal(*NIGHT[:-1], "t")
    assert "part of a store" in headcount.refusal(*NIGHT[:-2], "-o", f"s/{min(two_days)}", "--update")
    shutil.copy(f"s/{min(two_days)}", "s/copy.hcs")
    assert "renamed or copied" in headcount.refusal(*NIGHT)
    for _ in range(2):
        assert night(headcount, *NIGHT[:-1], "t/sketches")[1] == {"1": 3, "2": 1}


@pytest.mark.parametrize("where", ["country = DE", "day = 1", "day > 1.5"])
def test_forget_changes_nothing_when_in_doubt(headcount, where):
    for day in "1", "2", "01", "x":
        write_ids(f"t/day={day}/a.csv", [1])
    night(headcount)
    before = parts()
    assert headcount.run("forget", "s", "--where", where).returncode in (1, 2) and parts() == before


def test_a_store_keeps_its_time_zone(headcount):
    for day in 1, 2, 3:
        write(f"t/dt={day}/a.csv", f"ts,id\n2026-03-0{day}T23:30Z,{day}\n")
    words = "count", "t", "-c", "id", "--by", "ts:hour", "--store", "s"
    headcount.json(*words, "--time-zone", "Europe/Oslo")
    assert "cannot be updated" in headcount.refusal(*words)
    headcount.json("forget", "s", "--where", "ts:day <= 2026-03-02")
    shutil.rmtree("t/dt=2")
    headcount.json(*words, "--time-zone", "Europe/Oslo")
    assert by_group(headcount.json("report", "s", "--by", "ts:day", "--where", "ts:day = 2026-03-03")) == {
        "2026-03-03": 1
    }
    assert headcount.json("retention", "s", "--by", "ts:day")[0]["cohort"] == "2026-03-03"


def test_a_store_of_utc_hours_answers_in_any_zone(headcount):
    for day in 1, 2, 3:
        write(f"t/dt={day}/a.csv", f"ts,id\n2026-03-0{day}T23:30Z,{day}\n")
    headcount.json("count", "t", "-c", "id", "--by", "ts:hour", "--store", "s")
    local = "s", "--time-zone", "Europe/Oslo", "--where", "ts:day = 2026-03-03"
    assert by_group(headcount.json("report", *local, "--by", "ts:hour")) == {"2026-03-03T00": 1}
    hours = by_group(headcount.json("report", *local, "--window", "ts:hour:1"))
    assert hours == {f"2026-03-03T{hour:02}": int(hour == 0) for hour in range(24)}
    assert {row["cohort"] for row in headcount.json("retention", *local, "--by", "ts:hour")} == {"2026-03-03T00"}


def test_runs_take_turns(headcount, two_days):
    days = [write_ids(f"t/day={day}/a.csv", range(day)) for day in range(3, 8)]
    with open("s/.store.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        commands = [["count", day, *NIGHT[2:]] for day in days] + [["forget", "s", "--where", "day = 1"]]
        runs = [subprocess.Popen([headcount.binary, *words], stdout=subprocess.DEVNULL) for words in commands]
        with pytest.raises(subprocess.TimeoutExpired):
            runs[0].wait(0.3)
        assert parts() == two_days
    assert [run.wait() for run in runs] == [0] * len(runs)
    assert night(headcount) == (0, {"2": 1} | {str(day): day for day in range(3, 8)})


# LeakSanitizer cannot work in a traced process.
STRACE = ["strace", "-f", "-E", "LSAN_OPTIONS=detect_leaks=0"]


def injected(headcount, call, fault, *words):
    """Runs the command with a fault in one system call of each thread."""
    strace = [*STRACE, "-o", os.devnull, "-e", f"trace={call}", "-e", f"inject={call}:{fault}"]
    return subprocess.run([*strace, headcount.binary, *words], capture_output=True)


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("command", [NIGHT, ("forget", "s", "--where", "day > 0")])
def test_a_kill_or_a_full_disk_at_any_write_leaves_whole_parts(headcount, two_days, fault, command):
    shutil.rmtree("t/day=1")
    write_ids("t/day=2/late.csv", [8]), write_ids("t/day=3/a.csv", [9])
    shutil.copytree("s", "before")
    headcount.json(*command)
    after = parts()
    faults = 0
    for call in "write", "fsync", "linkat", "/^rename":
        for number in range(1, 100):
            shutil.rmtree("s"), shutil.copytree("before", "s")
            done = injected(headcount, call, f"{fault}:when={number}", *command)
            if done.returncode == 0:
                break
            faults += 1
            assert done.returncode < 0 or b"No space left" in done.stderr
            assert parts() in (two_days, after) or call == "/^rename"
            assert all(data in (two_days.get(name), after[name]) for name, data in parts().items())
            assert two_days.keys() <= parts().keys()
            headcount.json(*command)
            assert parts() == after and [path.name for path in Path("s").glob(".*")] == [".index"]
    assert faults >= 8


@pytest.mark.parametrize("destination", [("--store", "s"), ("-o", "s/all.hcs")])
def test_a_sync_that_fails_while_more_is_written_fails_the_run(headcount, destination):
    """The system reports a failed write only once, so the last sync would succeed."""
    for day in range(6):
        write_ids(f"t/day={day}/a.csv", range(100_000))
    Path("s").mkdir()
    words = "count", "t", "--by", "day", "--sketch", "exact", *destination
    done = injected(headcount, "fdatasync", "error=EIO", *words)
    assert done.returncode == 1 and b"Input/output error" in done.stderr
    assert not any(path.stat().st_size for path in Path("s").iterdir())


def parts_opened(headcount, *words):
    strace = [*STRACE, "-o", "trace", "-e", "trace=openat"]
    done = subprocess.run([*strace, headcount.binary, *words, "--format", "json"], capture_output=True, check=True)
    return len(set(re.findall(r'[^"]*\.hcs"', Path("trace").read_text()))), json.loads(done.stdout)


@pytest.mark.parametrize("key", ["day", "ts:hour"])
def test_a_report_opens_only_the_parts_that_can_matter(headcount, key):
    for day in range(1, 29):
        write_rows(f"t/day=2026-02-{day:02}/a.csv", "ts,id", [(f"2026-02-{day:02}T0{hour}", day) for hour in range(3)])
    headcount.json(*NIGHT[:4], "--by", key, "--store", "s")
    week = "--where", f"{key.partition(':')[0]}:week = 2026-W07"
    opened, (row,) = parts_opened(headcount, "report", "s", *week)
    assert (opened, row["estimate"], row["values"]) == (7, 7, 21)
    assert parts_opened(headcount, "overlap", "s", "--by", key, *week)[0] <= 8
    shutil.copytree("s", "copy", copy_function=shutil.copyfile)
    assert parts_opened(headcount, "report", "copy", *week) == (28, [row])
    Path("s/.index").write_bytes(Path("s/.index").read_bytes()[:-20])
    assert parts_opened(headcount, "report", "s", *week) == (28, [row])


def test_an_index_that_a_kill_left_behind_is_not_trusted(headcount):
    for day in 1, 2, 3:
        write(f"t/day={day}/a.csv", f"id,day\n{day},{day}\n")
    night(headcount)
    index = bytes_of("s/.index")
    write("t/day=1/late.csv", "id,day\n7,2\n")
    night(headcount)
    write("s/.index", index)
    assert headcount.json("report", "s", "--where", "day = 2")[0]["estimate"] == 2


def test_a_report_lists_the_store_again_if_a_part_goes_while_it_reads(headcount, two_days):
    # The report waits at the index, which it reads between the listing and the parts.
    os.remove("s/.index"), os.mkfifo("s/.index")
    words = headcount.binary, "report", "s", "--where", "day > 0", "--format", "json"
    with subprocess.Popen(words, stdout=subprocess.PIPE) as report:
        while Path(f"/proc/{report.pid}/stat").read_text().split()[2] not in "SZ":
            time.sleep(0.001)
        os.remove(f"s/{min(two_days)}")
        with open("s/.index", "w"):
            os.remove("s/.index")
        assert json.loads(report.stdout.read())[0]["estimate"] == 1


@dataclass
class Part:
    files: dict
    groups: dict  # the IDs of each value of `who`
    forgotten: set


def groups_of(files, forgotten):
    groups = {}
    for who, id in (row for _, rows in files.values() for row in rows):
        if who not in forgotten:
            groups.setdefault(who, set()).add(id)
    return groups


def verdict(part, files):
    """The table of docs/store.md."""
    if not part:
        return "count"
    if files.items() <= part.files.items():
        return "keep" if files == part.files else "warn"
    fresh = groups_of(files, part.forgotten)
    return "count" if all(ids <= fresh.get(who, set()) for who, ids in part.groups.items()) else "stop"


def change_exports(rng, exports, stamps):
    day = rng.randrange(1, 5)
    files = exports.setdefault(day, {})
    action = rng.choice(["add", "add", "change", "compact", "shrink", "late after delete", "lose", "delete"])
    old_rows = sorted(row for _, rows in files.values() for row in rows)
    new_rows = [(rng.choice("abc"), rng.randrange(12)) for _ in range(rng.randrange(1, 5))]
    rows = {"compact": old_rows, "shrink": old_rows[1:]}.get(action) or new_rows
    for name in list(files)[: {"add": 0, "change": 0, "lose": 1}.get(action)]:
        del files[name]
        os.remove(f"t/day={day}/{name}")
    if action not in ("lose", "delete"):
        stamp = next(stamps)
        name = rng.choice(list(files)) if action == "change" and files else f"{stamp}.csv"
        files[name] = stamp, tuple(rows)
        os.utime(write_rows(f"t/day={day}/{name}", "who,id", rows), (stamp, stamp))


def stored_ids():
    """Each group's hashes, by a second reader."""
    files = (hcs_format.parse(content)[1] for content in parts().values())
    return {(key, each) for groups in files for key, cells in groups.items() for each in cells["id"]["hashes"]}


def forget_some(headcount, rng, model):
    day, who = rng.randrange(1, 5), rng.choice("abc")
    whole_day = rng.random() < 0.3
    headcount.json("forget", "s", "--where", f"day = {day}" if whole_day else f"who = '{who}' AND day <= {day}")
    for number, part in model.items():
        if whole_day and number == day and part.groups:
            part.groups, part.forgotten = {}, set("abc")
        elif not whole_day and number <= day and part.groups.pop(who, None):
            part.forgotten.add(who)


@pytest.mark.parametrize("seed", range(6))
def test_random_nights_agree_with_a_plain_model_and_lose_no_id_unasked(headcount, seed):
    rng = random.Random(seed)
    stamps = iter(range(1, 10**6))
    words = *NIGHT[:4], "--by", "day,who", "--store", "s"
    write("t/day=9/a.csv", "who,id\na,0\n")
    night(headcount, *words)
    exports, model, seen = {}, {}, set()
    for _ in range(50):
        for _ in range(rng.randrange(3)):
            change_exports(rng, exports, stamps)
        if rng.random() < 0.12:
            forget_some(headcount, rng, model)
        verdicts = {day: verdict(model.get(day), files) for day, files in exports.items() if files}
        seen |= set(verdicts.values())
        replaces = "stop" in verdicts.values()
        before, ids_before = parts(), stored_ids()
        done = headcount.run(*words, "--format", "json")
        assert ids_before <= stored_ids()
        if replaces:
            assert done.returncode == 1 and b"--replace" in done.stderr and parts() == before
            done = headcount.run(*words, "--format", "json", "--replace")
        assert ("half deleted" in warnings_of(done)) == ("warn" in verdicts.values() and not replaces)
        for day, outcome in verdicts.items():
            if outcome in ("count", "stop") or (outcome == "warn" and replaces):
                forgotten = model[day].forgotten if day in model else set()
                model[day] = Part(dict(exports[day]), groups_of(exports[day], forgotten), forgotten)
        wanted = {(str(day), who): len(ids) for day, part in model.items() for who, ids in part.groups.items()}
        assert by_group(json.loads(done.stdout)) == wanted | {("9", "a"): 1}
    assert seen >= {"count", "keep", "stop"}


def test_a_table_that_cannot_be_made_leaves_no_parts(headcount):
    flags = "count", write("a.csv", "u,c\n1,2\n"), "--store", "w", "-c", "u", "-c", "c AS u_low"
    assert "two fields" in headcount.refusal(*flags, "--wide", status=2)
    assert not list(Path("w").glob("*.hcs"))
    assert [row["estimate"] for row in headcount.json(*flags)] == [1, 1]


def test_a_store_is_not_started_without_a_file(headcount):
    write("e/c=a/a.csv", "u\n1\n")
    flags = "count", "e", "-c", "u", "--where", "c = b", "--store", "w"
    assert "nothing to start a store with" in headcount.refusal(*flags)
    write("e/c=b/a.csv", "u\n1\n2\n")
    assert headcount.json(*flags)[0]["estimate"] == headcount.json("report", "w")[0]["estimate"] == 2
