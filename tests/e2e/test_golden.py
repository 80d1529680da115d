"""The files in data/golden pin the formats. They are never written again: if a test here fails, the code is wrong."""

import datetime
import json
import os
import shutil
from pathlib import Path

import hcs_format
import pytest
import xxhash
from small_files import bytes_of, write, write_ids, write_parquet, write_rows

GOLDEN = Path(__file__).parents[2] / "data/golden"
RECORDS = json.loads((GOLDEN / "results.json").read_text())
COUNTED = [name for name, record in RECORDS.items() if "count" in record]
NEW_SHAPES = ["packed.hcs", "packed-large.hcs", "bigquery.hcs", "bigquery-small.hcs"]
LISTED_PATH = b"/srv/events/day=2026-01-31/a.csv"
LISTED_TIME = 1_769_904_000_123_456_789


def write_inputs():
    """What the golden files counted. It must never change."""
    mixed = [number if number % 2 else f"user-{number}" for number in range(3000)]
    write_ids("large.csv", mixed)
    write_rows(
        "sizes.csv", "size,id", [*(("small", id) for id in (42, "abc", 42, None)), *(("full", id) for id in mixed[:60])]
    )
    times = ["2025-12-29T00:00:00Z", "2026-01-01 23:59:59", "2026-01-02T01:00:00+01:00", "1969-12-31", None]
    lands = ["DE", "Åland", -7, None]
    write_rows("visits.csv", "ts,land,id", [(times[n % 5], lands[n % 4], n % 7 or None) for n in range(40)])
    moment = datetime.datetime(2026, 1, 31, 8, 15, 0, 250_000)
    write_parquet(
        "types.parquet", {"id": [1, 2], "real": [-0.5, 3.0], "ts": [moment, None], "clock": [moment.time()] * 2}
    )


def results(headcount, name):
    """Without the bounds, which are no part of the file."""
    rows = headcount.json("report", name, "--all-keys")
    return [
        [row["column"], *row.get("group", {}).values(), row["estimate"], row["values"], row["nulls"]] for row in rows
    ]


def without_types(name):
    """The golden files are older than that section, so their plain keys are text."""
    content = bytes_of(name)
    return hcs_format.join([each for each in hcs_format.split(content) if each[0] != b"type"], content[:12])


def test_every_golden_file_has_a_record():
    assert {path.name for path in GOLDEN.glob("*.hcs")} == set(RECORDS)


@pytest.mark.parametrize("name", RECORDS)
def test_each_opens_with_its_result_for_both_readers(headcount, name):
    wanted = RECORDS[name]["rows"]
    assert results(headcount, GOLDEN / name) == wanted
    _, groups = hcs_format.parse(bytes_of(GOLDEN / name))
    cells = [
        [column, cell.get("values"), cell.get("nulls")] for group in groups.values() for column, cell in group.items()
    ]
    assert cells == [[row[0], *row[-2:]] for row in wanted]


@pytest.mark.parametrize("name", COUNTED)
def test_each_is_written_again_and_merges_with_a_new_one(headcount, name):
    write_inputs()
    source, *flags = RECORDS[name]["count"].split()
    flags += ["--data-zone", "UTC"] * ("--time-zone" in flags)
    headcount.json("count", source, *flags, "-o", "new.hcs")
    assert without_types("new.hcs") == bytes_of(GOLDEN / name)
    headcount.json("count", source, shutil.copyfile(source, f"copy-{source}"), *flags, "-o", "twice.hcs")
    headcount.json("merge", GOLDEN / name, "new.hcs", "-o", "merged.hcs")
    assert bytes_of("merged.hcs") == without_types("twice.hcs")


def philox(counter):
    low, high, key = counter % 2**32, counter >> 32, 0
    for _ in range(10):
        product = low * 0xD256D193
        low, high, key = product >> 32 ^ key ^ high, product % 2**32, (key + 0x9E3779B9) % 2**32
    return high << 32 | low


def test_hashes_and_registers_are_those_that_the_docs_describe():
    small = hcs_format.parse(bytes_of(GOLDEN / "hll.hcs"))[1][(b"\x05small",)]["id"]
    assert small["hashes"] == [0x20610619D3238216, 0x48B7C649BA9696BD]
    wanted = [0] * 2**14
    for number in range(3000):
        register, rest = divmod(philox(number if number % 2 else xxhash.xxh64_intdigest(b"user-%d" % number)), 2**50)
        wanted[register] = max(wanted[register], 51 - rest.bit_length())
    head, groups = hcs_format.parse(bytes_of(GOLDEN / "default.hcs"))
    assert head == {
        "kind": "hll",
        "precision": 14,
        "hash": 0,
        "id": 0,
        "flags": 0,
        "seed": 0,
        "columns": [b"id"],
        "keys": [],
    }
    assert groups[()]["id"]["slots"] == wanted


def test_buckets_are_numbered_as_the_docs_describe():
    head, groups = hcs_format.parse(bytes_of(GOLDEN / "buckets.hcs"))
    assert head["keys"] == [b"ts:hour", b"ts:day", b"ts:week", b"ts:month"]
    numbers = [[int.from_bytes(part[1:], "big") - 2**63 for part in key] for key in groups if key[0]]
    days = (datetime.date(2026, 1, 2) - datetime.date(1970, 1, 1)).days
    assert numbers[0] == [-24, -1, 0, -1] and numbers[-1] == [24 * days, days, (days + 3) // 7, 56 * 12]


def test_only_what_format_1_cannot_hold_is_in_format_2():
    assert {name for name in RECORDS if bytes_of(GOLDEN / name)[8] == 2} == {"zone.hcs", *NEW_SHAPES}
    assert hcs_format.parse(bytes_of(GOLDEN / "zone.hcs"))[0]["zone"] == b"Europe/Oslo"


@pytest.mark.parametrize("name", NEW_SHAPES)
def test_format_1_has_no_kind_or_hash_that_came_after_it(headcount, name):
    (tag, head), *rest = hcs_format.split(bytes_of(GOLDEN / name))
    without_zone = hcs_format.join([(tag, head[:-1]), *rest])
    assert "format 1 has no such kind or hash" in headcount.refusal("report", write("forged.hcs", without_zone))


def test_packed_holds_the_bitmaps_of_pcsa(headcount):
    write_inputs()
    headcount.json("count", "large.csv", "--sketch", "pcsa", "-p", 9, "-o", "plain.hcs")
    assert hcs_format.parse(bytes_of(GOLDEN / "packed-large.hcs"))[1] == hcs_format.parse(bytes_of("plain.hcs"))[1]


def test_an_optional_section_is_passed_over_and_a_required_one_is_not(headcount):
    headcount.json("merge", GOLDEN / "unknown-section.hcs", "-o", "new.hcs")
    assert bytes_of("new.hcs") == bytes_of(GOLDEN / "hll.hcs")
    sections = [(tag.upper(), payload) for tag, payload in hcs_format.split(bytes_of(GOLDEN / "unknown-section.hcs"))]
    assert "newer headcount" in headcount.refusal("report", write("later.hcs", hcs_format.join(sections)))


def test_imported_sketches_merge_with_counted_ones(headcount):
    headcount.count(write_ids("a.csv", ["z"]), "--hash", "redis", "-o", "new.hcs")
    (row,) = headcount.json("merge", GOLDEN / "imported.hcs", "new.hcs", "--join-as", "id", "-o", "merged.hcs")
    assert (row["estimate"], row["values"]) == (RECORDS["imported.hcs"]["rows"][0][1] + 1, None)


def write_listed_file():
    path = write_ids("events/day=2026-01-31/a.csv", [1, 2, 3])
    os.utime(path, ns=(LISTED_TIME, LISTED_TIME))
    return os.fsencode(os.path.realpath(path))


def test_the_list_of_files_is_written_again_and_carried_on(headcount):
    golden, path = bytes_of(GOLDEN / "update.hcs"), write_listed_file()
    version = b"1769904000.123456789"
    assert hcs_format.parse_file_list(golden) == ([(b"by", b"day")], [(LISTED_PATH, 9, version)])
    arguments = "count", "events", "--by", "day", "--update", "-o"
    headcount.json(*arguments, "new.hcs")
    assert hcs_format.parse_file_list(bytes_of("new.hcs")) == ([(b"by", b"day")], [(path, 9, version)])
    assert hcs_format.parse(bytes_of("new.hcs")) == hcs_format.parse(golden)

    write_ids("events/day=2026-02-01/a.csv", [3])
    headcount.json(*arguments, "new.hcs")
    headcount.json(*arguments, shutil.copyfile(GOLDEN / "update.hcs", "old.hcs"))
    # The old file does not know which makes of value its first input had.
    for parse in hcs_format.parse, hcs_format.parse_file_list:
        assert parse(bytes_of("old.hcs")) == parse(bytes_of("new.hcs"))
