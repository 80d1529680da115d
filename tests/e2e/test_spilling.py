"""Exact counts that do not fit in --memory."""

import os
import random
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from small_files import bytes_of, write, write_ids, write_parquet

SMALL = ["--memory", "3M", "--temp-dir", "spill"]
MAKERS = [
    lambda n: n * 2_654_435_761,
    "someone.{}@example.org".format,
    lambda n: f"{n * 2_654_435_761 % 2**32:08x}-0000-4000-8000-{n:012x}",
    lambda n: str(n) if n % 3 else "x" * (n % 90) + str(n),
]


@pytest.fixture(autouse=True)
def spill_folder(headcount):
    os.mkdir("spill")


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


def random_export(name, seed):
    draw = np.random.default_rng(seed)
    rows = 400_000 if seed % 4 == 0 else 120_000
    ids = [MAKERS[seed % 4](n) for n in draw.integers(0, rows, rows).tolist()]
    days = np.sort(draw.integers(0, 6, rows)).astype("datetime64[D]")
    return write_parquet(name, {"id": ids, "day": days, "shop": draw.geometric(0.1, rows)}, row_group_size=30_000)


@pytest.mark.parametrize("seed", range(6))
def test_spilled_counts_have_the_bytes_and_answers_of_those_in_memory(headcount, seed):
    keys = random.Random(seed).choice(["day", "day,shop"]) if seed >= 2 else None
    flags = ["-c", "id", "--sketch", "exact", "--threads", 1 + seed % 2, *(["--by", keys] if keys else [])]
    inputs = [random_export("a.parquet", seed), random_export("b.parquet", seed + 4)]
    whole = headcount.json("count", *inputs, *flags, "-o", "whole.hcs")
    assert "temporary file" in headcount.refusal("count", *inputs, *flags, *SMALL, preexec_fn=full_disk)
    assert headcount.json("count", *inputs, *flags, *SMALL, "-o", "spilled.hcs") == whole
    assert bytes_of("spilled.hcs") == bytes_of("whole.hcs")

    for name in inputs:
        headcount.json("count", name, *flags, *SMALL, "-o", f"{name}.hcs")
    headcount.json("merge", "a.parquet.hcs", "b.parquet.hcs", *SMALL, "-o", "merged.hcs")
    assert bytes_of("merged.hcs") == bytes_of("whole.hcs")
    questions = [["report", "whole.hcs"], ["overlap", "a.parquet.hcs", "b.parquet.hcs"]]
    if keys:
        questions += [["report", "whole.hcs", "--window", "day:day:3"], ["retention", "whole.hcs", "--by", "day:day"]]
    for question in questions:
        assert headcount.json(*question, *SMALL) == headcount.json(*question)
    assert os.listdir("spill") == []


def test_a_spilled_sketch_file_is_checked_and_may_come_through_a_pipe(headcount):
    write_parquet("a.parquet", {"id": np.arange(600_000) * 2**33})
    headcount.count("a.parquet", "--sketch", "exact", "-o", "a.hcs")
    saved = bytearray(bytes_of("a.hcs"))
    assert headcount.json("report", "-", *SMALL, stdin=bytes(saved))[0]["estimate"] == 600_000
    saved[len(saved) // 2] ^= 1
    assert "checksum is wrong" in headcount.refusal("report", write("damaged.hcs", bytes(saved)), *SMALL)


def test_a_full_temporary_disk_leaves_the_output_and_the_store_as_they_were(headcount):
    write_ids("in/day=1/a.csv", range(10))
    flags = ["count", "in", "-c", "id", "--sketch", "exact", *SMALL]
    headcount.json(*flags, "--store", "store")
    headcount.json(*flags, "-o", "out.hcs")
    before = {path: path.read_bytes() for path in [*Path("store").rglob("*.hcs"), Path("out.hcs")]}
    write_ids("in/day=2/a.csv", range(0, 300_000 * 2**33, 2**33))
    for output in ["-o", "out.hcs"], ["--store", "store"]:
        message = headcount.refusal(*flags, *output, preexec_fn=full_disk)
        assert "spill: cannot write a temporary file" in message and "--temp-dir" in message
    assert {path: path.read_bytes() for path in [*Path("store").rglob("*.hcs"), Path("out.hcs")]} == before
    assert headcount.json(*flags, "--store", "store")[0]["estimate"] == 300_009


def test_the_temporary_file_is_private_and_has_no_name(headcount):
    words = [headcount.binary, "count", "-", "-c", "id", "--sketch", "exact", "--memory", "3M", "--chunk-size", "64K"]
    environment = os.environ | {"TMPDIR": str(Path("spill").resolve())}
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=environment) as run:
        run.stdin.write(b"id\n" + b"".join(b"user%d\n" % n for n in range(500_000)))
        run.stdin.flush()
        spilled, deadline = [], time.monotonic() + 60
        while not spilled and time.monotonic() < deadline:
            spilled = [link for link in Path(f"/proc/{run.pid}/fd").iterdir() if "/spill/" in os.path.realpath(link)]
        facts = spilled[0].stat()
        run.kill()
    assert (facts.st_nlink, facts.st_mode & 0o777, os.listdir("spill")) == (0, 0o600, [])


def test_a_folder_that_is_not_there_is_refused_before_the_count(headcount):
    assert "--temp-dir" in headcount.refusal("count", "-", "--temp-dir", "nowhere", stdin=b"id\n1\n", status=2)
