"""What every kind of sketch must do."""

import json
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# Small enough for the test's IDs to fill their registers.
SIZES = {"hll": 8, "ull": 8, "kmv": 8, "linear": 12, "pcsa": 8, "loglog": 8, "superloglog": 8, "exact": None}
SIZES |= {"packed": 8}
DISTINCT = {"large": 6000, "small": 5}
every_kind = pytest.mark.parametrize("kind", SIZES)


def flags_of(kind):
    return ["-c", "id", "--sketch", kind, *(["-p", SIZES[kind]] if SIZES[kind] else [])]


@pytest.fixture
def parts(headcount):
    """Two files that share some IDs, of which half are text, in a large group and a small one."""
    rows = [(group, f"{group}{n}" if n % 2 else str(n * size)) for group, size in DISTINCT.items() for n in range(size)]
    groups, ids = zip(*np.random.default_rng(1).permutation(rows * 2).tolist(), strict=True)
    table = pa.table({"group": groups, "id": ids})
    pq.write_table(table[:5000], "a.parquet")
    pq.write_table(table[5000:], "b.parquet")
    return ["a.parquet", "b.parquet"]


@every_kind
def test_groups_are_saved_merged_and_reported_with_bounds(headcount, parts, kind):
    flags = [*flags_of(kind), "--by", "group"]
    large, small = rows = headcount.json("count", *parts, *flags, "-o", "whole.hcs")
    assert (small["estimate"], small["low"], small["high"], small["method"]) == (5, 5, 5, "exact")
    assert large["method"] == kind
    assert large["low"] <= DISTINCT["large"] <= large["high"] < 1.4 * large["low"]
    assert (large["low"] == large["high"]) == (kind == "exact")

    for part in parts:
        headcount.json("count", part, *flags, "-o", f"{part}.hcs")
    assert headcount.json("merge", "b.parquet.hcs", "a.parquet.hcs", "-o", "merged.hcs") == rows
    assert Path("merged.hcs").read_bytes() == Path("whole.hcs").read_bytes()
    assert headcount.json("report", "merged.hcs", "--by", "group") == rows
    assert headcount.json("report", "merged.hcs") == [headcount.count(*parts, *flags_of(kind))]


@every_kind
def test_every_back_end_writes_the_same_bytes(headcount, parts, kind, backend):
    for flags in (flags_of(kind), [*flags_of(kind), "--by", "group"]):
        headcount.json(
            "count", *parts, *flags, "--backend", "cpu", "--isa", "portable", "--threads", 1, "-o", "plain.hcs"
        )
        done = headcount.run(
            "count", *parts, *flags, "--backend", backend, "-o", "other.hcs", "--stats", "--format", "json"
        )
        assert json.loads(done.stderr.splitlines()[-1])["hashed"][backend] > 0
        assert Path("other.hcs").read_bytes() == Path("plain.hcs").read_bytes()


@pytest.mark.parametrize(
    ("kind", "precision"),
    [
        ("hll", 12),
        ("ull", 11),
        ("kmv", 12),
        ("linear", 23),
        ("pcsa", 11),
        ("loglog", 13),
        ("superloglog", 12),
        ("packed", 11),
    ],
)
def test_an_error_picks_the_size(headcount, parts, kind, precision):
    flags = ["count", *parts, "-c", "id", "--sketch", kind]
    headcount.json(*flags, "--error", "2%", "-o", "by_error.hcs")
    headcount.json(*flags, "-p", precision, "-o", "by_size.hcs")
    assert Path("by_error.hcs").read_bytes() == Path("by_size.hcs").read_bytes()
    assert "--sketch exact" in headcount.refusal(*flags, "--error", "0.0001%", status=2)


def test_exact_meets_any_error(headcount, parts):
    assert headcount.count(*parts, *flags_of("exact"), "--error", "0.0001%")["estimate"] == 6004


def test_a_full_bitmap_names_a_size_that_is_enough(headcount, parts):
    flags = [*parts, "-c", "id", "--sketch", "linear"]
    (enough,) = re.findall(r"is full.*\n.*-p (\d+)", headcount.refusal("count", *flags, "-p", 8, "-o", "full.hcs"))
    assert not Path("full.hcs").exists()
    assert headcount.count(*flags, "-p", enough)["estimate"] == pytest.approx(6004, rel=0.1)


def test_kmv_works_down_to_one_hash(headcount, parts):
    row = headcount.count(*parts, "-c", "id", "--sketch", "kmv", "-p", 0)
    assert row["method"] == "kmv"
    assert row["low"] <= 6004 <= row["high"]
