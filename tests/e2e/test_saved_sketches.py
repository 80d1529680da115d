"""-o, merge, report, --window and --shard."""

import gzip
import os
import random
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from small_files import by_group, bytes_of, warnings_of, write, write_ids, write_parquet, write_rows

VISITS = Path(__file__).parents[2] / "data/visits.parquet"


def save(headcount, name, source, *flags):
    headcount.json("count", source, *flags, "-o", name)
    return name


def test_merge_gives_the_file_of_one_count(headcount):
    chooser = random.Random(1)
    for part, groups in enumerate(["xy", "yz", "ax"]):
        rows = [(chooser.choice(groups), chooser.randrange(9000), chooser.choice([1, 2, None])) for _ in range(3000)]
        write_rows(f"in/{part}.csv", "g,a,b", rows)
        save(headcount, f"{2 - part}.hcs", f"in/{part}.csv", "--by", "g", *("-ca -cb" if part else "-cb -ca").split())
    whole = headcount.json("count", "in", "--by", "g", "-ca", "-cb", "-o", "whole")
    assert headcount.json("merge", "?.hcs", "-o", "merged") == whole
    assert bytes_of("merged") == bytes_of("whole")


def test_columns_of_different_names_are_joined_only_under_a_given_one(headcount):
    save(headcount, "1.hcs", write("a.csv", "user\n1\n2\n"))
    save(headcount, "2.hcs", write("b.csv", "customer\n2\n3\n\\N\n"), "-c", "customer")
    for command in "report", "merge -o 1.hcs":
        assert "--join-as" in headcount.refusal(*command.split(), "1.hcs", "2.hcs")
    save(headcount, "two.hcs", write("c.csv", "a,b\n1,2\n"), "--all-columns")
    assert "of one column" in headcount.refusal("report", "1.hcs", "two.hcs", "--join-as", "all")
    (row,) = headcount.json("merge", "1.hcs", "2.hcs", "--join-as", "all", "-o", "1.hcs")
    assert (row["column"], row["estimate"], row["values"], row["nulls"]) == ("all", 3, 4, 1)
    assert headcount.json("report", "-", stdin=bytes_of("1.hcs")) == [row]


@pytest.mark.parametrize(
    ("flags", "difference"),
    [
        ("--sketch ull", "kind (--sketch): hll and ull"),
        ("--seed 9", "seed (--seed): 0 and 9"),
        ("--hash redis", "hash (--hash): philox and redis"),
        ("--id text", "identity rule (--id): auto and text"),
        ("-p 12", "precision (-p): 14 and 12"),
        ("--by b", "keys (--by): one has none, the other 'b'"),
        ("-c b", "columns: one has 'a', the other 'a', 'b'"),
    ],
)
def test_unlike_sketches_are_refused_with_the_difference(headcount, flags, difference):
    write("a.csv", "a,b\n1,2\n")
    before = bytes_of(save(headcount, "1.hcs", "a.csv", "-c", "a"))
    save(headcount, "2.hcs", "a.csv", "-c", "a", *flags.split())
    message = headcount.refusal("merge", "1.hcs", "2.hcs", "-o", "1.hcs")
    assert "1.hcs and 2.hcs" in message and difference in message
    assert bytes_of("1.hcs") == before
    assert difference in headcount.refusal("report", "1.hcs", "2.hcs")


def test_data_and_sketch_files_are_not_taken_for_each_other(headcount):
    save(headcount, "a.hcs", write_ids("a.csv", [1]))
    assert "not a sketch file" in headcount.refusal("report", "a.csv")
    assert "headcount report" in headcount.refusal("count", "a.hcs")
    assert "merge" in headcount.refusal("report", write("joined.hcs", bytes_of("a.hcs") * 2))


def test_the_output_is_checked_before_any_input_is_read(headcount):
    write_ids("export.csv", [1])
    assert "not replaced" in headcount.refusal("count", "missing.csv", "-o", "export.csv")
    assert "nowhere/a.hcs: cannot write" in headcount.refusal("count", "missing.csv", "-o", "nowhere/a.hcs")
    assert bytes_of("export.csv") == b"id\n1\n"


def test_replacing_a_file_keeps_its_links_and_its_mode(headcount):
    os.chmod(save(headcount, "real", write_ids("a.csv", [1])), 0o640)
    os.symlink("real", "link")
    save(headcount, "link", write_ids("b.csv", [1, 2]))
    assert os.path.islink("link") and os.stat("real").st_mode & 0o777 == 0o640
    assert headcount.json("report", "real")[0]["estimate"] == 2


def test_a_failed_write_leaves_the_old_file_and_nothing_else(headcount):
    before = bytes_of(save(headcount, "a.hcs", write_ids("a.csv", range(2000))))
    arguments = "merge", "a.hcs", "a.hcs", "-o"
    message = headcount.refusal(
        *arguments, "a.hcs", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
    )
    assert "a.hcs: cannot write" in message
    assert bytes_of("a.hcs") == before and sorted(os.listdir()) == ["a.csv", "a.hcs"]
    os.symlink("/dev/full", "full.hcs")
    assert "No space left" in headcount.refusal(*arguments, "full.hcs")


@pytest.mark.parametrize(
    "question",
    [
        [],
        ["--by", "country"],
        ["--by", "country,ts:day"],
        ["--by", "TS:week"],
        ["--by", "ts:month,ts:week", "--where", "country != US"],
        ["--where", "ts:day >= 2026-01-10", "--where", "ts:hour < 2026-01-20T12", "--estimator", "classic"],
    ],
)
def test_a_report_answers_as_a_new_count_would(headcount, question):
    flags = "-c", "page", "-c", "user_id", "-p", 10
    save(headcount, "hours.hcs", VISITS, *flags, "--by", "ts:hour,country")
    assert headcount.json("report", "hours.hcs", *question) == headcount.json("count", VISITS, *flags, *question)


def test_dates_in_a_plain_key_roll_up_too(headcount):
    write_rows("a.csv", "day,id", [("2026-01-31", 1), ("2026-02-01", 2), ("2026-02-02", 1), (None, 3)])
    rows = headcount.json("count", "a.csv", "-c", "id", "--by", "day", "-o", "a.hcs")
    assert headcount.json("report", "a.hcs", "--all-keys") == rows
    assert by_group(headcount.json("report", "a.hcs", "--by", "day:week")) == {"2026-W05": 2, "2026-W06": 1, None: 1}
    assert by_group(headcount.json("report", "a.hcs", "--by", "day:month")) == {"2026-01": 1, "2026-02": 2, None: 1}


@pytest.mark.parametrize(
    ("stored", "asked", "cause"),
    [
        ("ts:week", "--by=ts:month", "A week can lie in two months"),
        ("ts:day", "--by=ts:hour", "or a coarser one"),
        ("ts:day", "--where=ts>2026-01-01", "or a coarser one"),
        ("ts:day", "--by=country", "Their keys: 'ts:day'"),
        ("id", "--by=id:day", "not a date or time"),
        ("ts", "--window=ts:7", "needs the size of a step"),
    ],
)
def test_what_the_sketches_cannot_answer_is_refused(headcount, stored, asked, cause):
    save(headcount, "a.hcs", write("a.csv", "ts,id\n2026-01-31T08:00,1\n"), "-c", "id", "--by", stored)
    assert cause in headcount.refusal("report", "a.hcs", asked)


def test_a_report_keeps_to_the_memory_limit(headcount):
    save(headcount, "a.hcs", write_ids("a.csv", range(20_000)), "--by", "id")
    assert "--memory" in headcount.refusal("report", "a.hcs", "--memory", "500K")


@pytest.fixture
def days(headcount):
    rows = [("2025-12-30", "DE", 1), ("2025-12-31", "DE", 2), ("2026-01-01", "US", 1), ("2026-01-05", "DE", 3)]
    return save(headcount, "days.hcs", write_rows("a.csv", "day,land,id", rows), "-c", "id", "--by", "day,land")


def test_a_window_has_a_row_for_every_bucket_of_every_series(headcount, days):
    found = by_group(headcount.json("report", days, "--by", "day,land", "--window", "day:3"))
    dates = ["2025-12-30", "2025-12-31", *(f"2026-01-0{day}" for day in range(1, 6))]
    assert list(found) == [(date, land) for date in dates for land in ("DE", "US")]
    assert [found[date, "DE"] for date in dates] == [1, 2, 2, 1, 0, 0, 1]
    assert [found[date, "US"] for date in dates] == [0, 0, 1, 1, 1, 0, 0]
    assert by_group(headcount.json("report", days, "--window", "day:month:99")) == {"2025-12": 2, "2026-01": 3}


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ("--window day:3", "3 days have no data: 2026-01-02 to 2026-01-04"),
        ("--window day:week:2", ""),
        ("--window day:3 --where day<=2026-01-01", ""),
        ("--window day:1 --where day>=2026-01-05", ""),
        ("--window day:3 --where land=FR", "no group passes --where"),
    ],
)
def test_a_window_warns_of_what_it_lacks(headcount, days, flags, warning):
    found = warnings_of(headcount.run("report", days, *flags.split()))
    assert warning in found and found.count("warning") == bool(warning)


def test_rows_without_a_time_are_in_no_window(headcount):
    save(headcount, "a.hcs", write("a.csv", "ts,id\n2026-01-01,1\n,2\n"), "-c", "id", "--by", "ts:day")
    done = headcount.run("report", "a.hcs", "--window", "ts:day:2", "--format", "plain")
    assert done.stdout == b"1\n" and "null" in warnings_of(done)


def test_a_stray_date_does_not_exhaust_the_memory(headcount):
    save(headcount, "a.hcs", write("a.csv", "ts,id\n0001-01-01,1\n9999-12-31,2\n"), "-c", "id", "--by", "ts:hour")
    assert "Narrow it with --where" in headcount.refusal("report", "a.hcs", "--window", "ts:hour:2", "--memory", "1G")


@pytest.mark.parametrize("flags", ["--window day", "--window day:0", "--window day:week:2 --by day:month"])
def test_a_malformed_window_is_wrong_usage(headcount, days, flags):
    assert "--window" in headcount.refusal("report", days, *flags.split(), status=2)


@pytest.mark.parametrize("shards", [1, 2, 7])
@pytest.mark.parametrize("flags", ["-c id", "-c id --by g --where g!=3"])
def test_shards_merge_into_the_bytes_of_one_run(headcount, shards, flags):
    text = "note,g,id\n" + "".join(f'"x\n,9,9\n""",{i % 5},{i}\n' for i in range(6000))
    write("in/a.csv", text)
    write("in/b.csv.gz", gzip.compress(text.encode(), 1))
    write("in/c.csv", "g,id\n1,\n")
    write_parquet("in/d.parquet", {"g": [i % 4 for i in range(5000)], "id": range(4000, 9000)}, row_group_size=500)
    save(headcount, "whole.hcs", "in", *flags.split())
    values = []
    for shard in range(shards):
        # Machines may differ in everything but the inputs.
        settings = "--threads", shard % 3 + 1, "--chunk-size", 4096 << shard, "--shard", f"{shard}/{shards}"
        rows = headcount.json("count", "in", *flags.split(), *settings, "-o", f"shard-{shard}.hcs")
        values.append(sum(row["values"] for row in rows))
    headcount.json("merge", "shard-*.hcs", "-o", "merged.hcs")
    assert bytes_of("merged.hcs") == bytes_of("whole.hcs") and min(values) > 0


def test_a_missing_shard_stops_a_merge(headcount):
    write_ids("a.csv", range(100))
    for shard in range(3):
        headcount.json("count", "a.csv", "--shard", f"{shard}/3", "-o", f"{shard}.hcs")
    headcount.json("count", "a.csv", "-o", "whole.hcs")

    def merge(*names):
        return "merge", *(f"{name}.hcs" for name in names), "-o", "merged.hcs"

    assert "shard 1/3 is not among the files" in headcount.refusal(*merge(0, 2, "whole"))
    assert "shard 0/3 is not among the files" in headcount.refusal(*merge(2))
    assert "shard 2/3 is in fewer of the files" in headcount.refusal(*merge(0, 0, 1, 1, 2))
    assert "--allow-partial" in headcount.refusal("overlap", "0.hcs", "whole.hcs")
    assert not os.path.exists("merged.hcs")
    for words in merge(2, 1, 0), merge(0, 0, 1, 1, 2, 2, "whole"), (*merge(0, 2), "--allow-partial"):
        assert warnings_of(headcount.run(*words)) == ""


@pytest.mark.parametrize("flags", ["", "--update"])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", "| true"])
def test_a_run_that_cannot_print_leaves_the_output(headcount, flags, redirection):
    headcount.json("count", write_ids("a.csv", [1]), "--by", "id", "-o", "a.hcs", *flags.split())
    before = bytes_of("a.hcs")
    write_ids("b.csv", range(20_000))
    script = f'"$0" count b.csv --by id -o a.hcs {flags} {redirection}'
    done = subprocess.run(["bash", "-o", "pipefail", "-c", script, headcount.binary], capture_output=True)
    assert done.returncode == 1 and b"standard output" in done.stderr and bytes_of("a.hcs") == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_temporary_file(headcount, number):
    words = [headcount.binary, "count", write_ids("a.csv", range(20_000)), "--by", "id", "-o", "a.hcs"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        # The sketches are written before the rows are printed, and these fill the pipe.
        process.stdout.read(1)
        process.send_signal(number)
        assert process.wait() == -number
    assert os.listdir() == ["a.csv"]


@pytest.mark.parametrize(("name", "warns"), [("out.tsv", True), ("out.XLSX", True), ("out.hcs", False)])
def test_an_output_that_is_named_like_a_table_gets_a_warning(headcount, name, warns):
    assert ("saves a sketch file" in warnings_of(headcount.run("count", write_ids("a.csv", [1]), "-o", name))) == warns
