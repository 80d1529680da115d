"""--update: each file is counted once, whatever happens between and during runs."""

import fcntl
import gzip
import json
import os
import resource
import shutil
import subprocess

import hcs_format
import pytest
from small_files import by_group, bytes_of, warnings_of, write, write_ids
from terminal import OnTerminal

UPDATE = "-o", "users.hcs", "--update"


def update(headcount, *arguments):
    """How many files were read, and the rows."""
    done = headcount.run("count", *arguments, *UPDATE, "--stats", "--format", "json")
    assert done.returncode == 0 and done.stderr.count(b"\n") == 1, done.stderr
    return json.loads(done.stderr)["files"], json.loads(done.stdout)


@pytest.fixture
def first_night(headcount):
    write_ids("in/day=1/a.csv", [1, 2])
    update(headcount, "in", "--by", "day")
    return bytes_of("users.hcs")


def test_only_new_files_are_read_and_the_result_is_that_of_one_count(headcount, first_night):
    write_ids("in/day=1/0-late.csv", [2, 3])
    write_ids("in/day=2/a.csv", range(5000))
    whole = headcount.json("count", "in", "--by", "day", "-o", "whole.hcs")
    assert update(headcount, "in", "--by", "day") == (2, whole)
    headcount.json("merge", "users.hcs", "-o", "without-list.hcs")
    assert bytes_of("without-list.hcs") == bytes_of("whole.hcs")


def test_with_nothing_new_the_file_is_left_alone(headcount, first_night):
    before = os.stat("users.hcs")
    os.symlink("in", "link")
    files, rows = update(headcount, "./in/", "link", os.path.abspath("in/day=1/a.csv"), "--by", "day", "--threads", 3)
    assert (files, rows[0]["values"]) == (0, 2) and os.stat("users.hcs").st_ino == before.st_ino


@pytest.mark.parametrize("command", ["count in --by day", "merge users.hcs"])
def test_only_an_update_replaces_the_file(headcount, first_night, command):
    assert "earlier runs of --update" in headcount.refusal(*command.split(), "-o", "users.hcs")
    assert bytes_of("users.hcs") == first_night


def test_files_that_are_gone_stay_counted_and_listed(headcount, first_night):
    os.rename("in/day=1", "archived")
    write_ids("in/day=2/a.csv", [7])
    assert by_group(update(headcount, "in", "--by", "day")[1]) == {"1": 2, "2": 1}
    os.rename("archived", "in/day=1")
    assert update(headcount, "in", "--by", "day")[0] == 0


def test_a_folder_that_has_moved_is_not_counted_again(headcount, first_night):
    os.rename("in", "moved")
    files, rows = update(headcount, "moved", "--by", "day")
    assert (files, rows[0]["values"]) == (0, 2)
    write_ids("moved/day=1/a.csv", [1, 2, 3])
    assert "has changed" in headcount.refusal("count", "moved", "--by", "day", *UPDATE)


def test_a_likeness_alone_is_no_move(headcount, first_night):
    shutil.copytree("in", "copy")
    assert update(headcount, "copy", "--by", "day")[0] == 1
    os.rename("in/day=1", "in/day=2")
    assert update(headcount, "in", "--by", "day")[0] == 1


@pytest.mark.parametrize("others_stay", [False, True])
def test_files_that_vanish_while_their_partition_gains_one_stop_the_run(headcount, first_night, others_stay):
    if others_stay:
        write_ids("in/day=1/stays.csv", [2])
        update(headcount, "in", "--by", "day")
    before = bytes_of("users.hcs")
    os.remove("in/day=1/a.csv"), write_ids("in/day=1/b.csv", [1, 5])
    for flags in [], ["--replace"]:
        assert "--keep-gone" in headcount.refusal("count", "in", "--by", "day", *UPDATE, *flags)
    assert bytes_of("users.hcs") == before
    assert by_group(update(headcount, "in", "--by", "day", "--keep-gone")[1]) == {"1": 3}
    write_ids("in/day=1/c.csv", [6])
    assert by_group(update(headcount, "in", "--by", "day")[1]) == {"1": 4}


def test_a_flat_folder_may_roll_but_not_be_written_again(headcount):
    words = "in", "-c", "id", "--by", "day"
    write("in/a.csv", "day,id\n1,1\n")
    update(headcount, *words)
    os.remove("in/a.csv"), write("in/b.csv", "day,id\n2,1\n2,2\n")
    assert by_group(update(headcount, *words)[1]) == {"1": 1, "2": 2}
    os.remove("in/b.csv"), write("in/c.csv", "day,id\n2,1\n")
    message = headcount.refusal("count", *words, *UPDATE)
    assert "b.csv is gone" in message and "day=2" in message and "--keep-gone" in message


def test_the_order_of_the_metrics_does_not_matter_but_none_may_be_added(headcount):
    write("a.csv", "a,b,c\n1,2,3\n")
    update(headcount, "a.csv", "-c", "a", "-c", "b")
    assert update(headcount, "a.csv", "-c", "b", "-c", "a")[0] == 0
    assert "have changed" in headcount.refusal("count", "a.csv", "-c", "a", "-c", "b", "-c", "c", *UPDATE)


def test_a_flag_that_says_how_to_read_may_be_added_and_is_then_recorded(headcount, first_night):
    assert update(headcount, "in", "--by", "day", "--keep-rows")[0] == 0
    assert "Before: --by 'day' --keep-rows" in headcount.refusal("count", "in", "--by", "day", *UPDATE)


def test_the_sketch_file_may_lie_among_its_inputs(headcount):
    write_ids("a.csv", [1])
    assert [update(headcount, ".")[0] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(("ids", "later"), [([1, 2, 3], 0), ([1, 9], 1)], ids=["size", "date"])
def test_a_counted_file_that_has_changed_is_refused(headcount, first_night, ids, later):
    modified = os.stat("in/day=1/a.csv").st_mtime_ns + later * 10**9
    os.utime(write_ids("in/day=1/a.csv", ids), ns=(modified, modified))
    assert "day=1/a.csv has changed" in headcount.refusal("count", "in", "--by", "day", *UPDATE)
    assert bytes_of("users.hcs") == first_night


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--by id", "Now: --by 'id'"),
        ("--where id>1", "--where 'id>1'"),
        ("--null NA", "--null 'NA'"),
        ("--skip-rows 1", "--skip-rows '1'"),
        ("--on-bad-row skip", "--on-bad-row 'skip'"),
        ("-p 12", "precision"),
        ("--sketch kmv", "kind"),
        ("--seed 1", "seed"),
        ("--id text", "identity rule"),
    ],
)
def test_changed_options_are_refused(headcount, flags, cause):
    update(headcount, write_ids("a.csv", [1]))
    before = bytes_of("users.hcs")
    message = headcount.refusal("count", "a.csv", *flags.split(), *UPDATE)
    assert "users.hcs: cannot be updated" in message and cause in message and bytes_of("users.hcs") == before


def test_what_cannot_be_tracked_is_refused(headcount):
    write_ids("a.csv", [1])
    assert "--shard" in headcount.refusal("count", "a.csv", "--shard", "0/2", *UPDATE, status=2)
    assert "whether it has changed" in headcount.refusal("count", "-", *UPDATE, stdin=b"id\n1\n", status=2)
    headcount.count("a.csv", "-o", "users.hcs")
    assert "not written by --update" in headcount.refusal("count", "a.csv", *UPDATE)


def test_a_bad_new_file_loses_nothing_and_can_be_mended(headcount, first_night):
    write_ids("in/day=2/a.csv", [3])
    write("in/day=2/b.csv", 'id\n"open\n')
    assert "b.csv:2" in headcount.refusal("count", "in", "--by", "day", *UPDATE)
    assert bytes_of("users.hcs") == first_night
    write_ids("in/day=2/b.csv", [4])
    assert by_group(update(headcount, "in", "--by", "day")[1]) == {"1": 2, "2": 2}


def test_a_bitmap_that_would_be_full_is_not_saved(headcount):
    flags = "--sketch", "linear", "-p", 8
    update(headcount, write_ids("a.csv", range(50)), *flags)
    before = bytes_of("users.hcs")
    assert "-p" in headcount.refusal("count", write_ids("b.csv", range(9000)), *flags, *UPDATE)
    assert bytes_of("users.hcs") == before


def test_a_write_that_finds_no_room_leaves_the_old_file(headcount, first_night):
    write_ids("in/day=2/a.csv", range(2000))
    message = headcount.refusal(
        "count", "in", "--by", "day", *UPDATE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
    )
    assert "cannot write" in message
    assert bytes_of("users.hcs") == first_night and sorted(os.listdir()) == ["in", "users.hcs"]


def test_partitions_whose_files_are_links_to_one_target_all_count(headcount):
    target = os.path.abspath(write_ids("a.csv", [1, 2]))
    for day in 1, 2:
        os.makedirs(f"in/day={day}")
        os.symlink(target, f"in/day={day}/a.csv")
        assert update(headcount, "in", "--by", "day")[0] == 1
    os.symlink("day=1", "in/day=3")
    assert by_group(update(headcount, "in", "--by", "day")[1]) == {"1": 2, "2": 2, "3": 2}
    assert update(headcount, "in", "--by", "day")[0] == 0


def test_a_link_that_was_stored_by_its_target_is_not_counted_again(headcount):
    update(headcount, write_ids("a.csv", [1, 2]))
    os.makedirs("in/day=1")
    os.symlink("../../a.csv", "in/day=1/a.csv")
    assert [update(headcount, "in")[0] for _ in range(2)] == [0, 0]


def test_it_does_not_guess_which_of_two_files_has_moved(headcount):
    os.utime(write_ids("in/a/x.csv", [1]), (5, 5))
    update(headcount, "in")
    os.rename("in/a", "in/c")
    os.utime(write_ids("in/b/x.csv", [2]), (5, 5))
    assert "counted as new" in warnings_of(headcount.run("count", "in", *UPDATE, "--keep-gone"))
    assert update(headcount, "in")[1][0]["estimate"] == 2


def test_a_file_whose_options_end_in_the_old_mark_goes_on(headcount):
    flags = write("a.csv", "id,k\n1,a\n2,b\n"), "-c", "id", "--where", "k != a AND id > 0"
    update(headcount, *flags)
    mark = b"\x09where-sql\x00"
    sections = [
        (
            tag,
            bytes([payload[0] + len(mark)]) + payload[1:].replace(b"id > 0", b"id > 0" + mark)
            if tag == b"file"
            else payload,
        )
        for tag, payload in hcs_format.split(bytes_of("users.hcs"))
    ]
    write("users.hcs", hcs_format.join(sections))
    assert update(headcount, *flags)[0] == 0


def test_a_kill_during_the_scan_leaves_the_old_file_and_no_lock(headcount, first_night):
    write("in/day=2/long.gz", gzip.compress(b"id\n") + gzip.compress(b"1\n" * 5_000_000) * 300)
    with OnTerminal(headcount, "count", "in", "--by", "day", *UPDATE, "--threads", 1) as run:
        run.wait_for(b"B/s")
    os.remove("in/day=2/long.gz")
    assert bytes_of("users.hcs") == first_night and update(headcount, "in", "--by", "day")[0] == 0


def test_a_kill_during_the_write_leaves_a_whole_file(headcount, first_night):
    for day in range(2, 12):
        write_ids(f"in/day={day}/a.csv", range(2000))
    # The kernel sends SIGIO, which ends a process, as soon as the command has written to a file in this folder.
    folder = os.open(".", os.O_RDONLY)
    with open(".users.hcs.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = subprocess.Popen([headcount.binary, "count", "in", "--by", "day", *UPDATE], stdout=subprocess.DEVNULL)
        fcntl.fcntl(folder, fcntl.F_SETOWN, process.pid)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_MODIFY)
    assert process.wait() < 0
    os.close(folder)
    assert bytes_of("users.hcs") == first_night and not any(name.endswith(".tmp") for name in os.listdir())
    assert update(headcount, "in", "--by", "day")[0] == 10


def test_runs_at_the_same_time_keep_each_others_work(headcount):
    names = [write_ids(f"{number}.csv", range(number * 300, number * 300 + 300)) for number in range(6)]
    words = [[headcount.binary, "count", name, names[0], *UPDATE] for name in names]
    with open(".users.hcs.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        runs = [subprocess.Popen(each, stdout=subprocess.DEVNULL) for each in words]
        with OnTerminal(headcount, *words[0][1:]) as waiting:
            waiting.wait_for(b"B/s")
        assert not os.path.exists("users.hcs")
    assert [run.wait() for run in runs] == [0] * 6
    (row,) = headcount.json("report", "users.hcs")
    assert (row["estimate"], row["values"]) == (1800, 1800)
