"""data/golden/stores holds stores and an --update file of version 0.1.0. They are never written again."""

import os
import shutil
from pathlib import Path

import hcs_format
import pytest
from small_files import by_group, bytes_of, write_rows

GOLDEN = Path(__file__).parents[2] / "data/golden/stores"
STORED_ROOT = b"/srv/events/"
STORED_TIME = 1_769_904_000_123_456_789
ISLANDS = "Trinidad and Tobago"
HEADER = "ts,land,id,session"
EXPORTS = {
    "2026-01-30": [
        ("23:30", "DE", 1, "a"),
        ("08:00", "DE", 2, "b"),
        ("09:00", ISLANDS, 3, "c"),
        ("10:00", ISLANDS, "NULL", "d"),
    ],
    "2026-01-31": [("08:00", "DE", 1, "e"), ("09:00", ISLANDS, 4, "f")],
}
PLAIN = "count", "events", "-c", "id", "-c", "session", "--by", "day,land", "--store", "s"


def write_export(day, rows, name="a.csv"):
    path = write_rows(f"events/day={day}/{name}", HEADER, [(f"{day} {time}", *rest) for time, *rest in rows])
    os.utime(path, ns=(STORED_TIME, STORED_TIME))


def write_new_day():
    write_export("2026-02-01", [("08:00", ISLANDS, 5, "g")])


def restore_with_its_exports(name):
    """The parts name their exports' folder, which a test cannot have. So only that text is changed."""
    shutil.copytree(GOLDEN / name, "s")
    for day, rows in EXPORTS.items():
        write_export(day, rows)
    root = os.fsencode(os.path.realpath("events")) + b"/"
    for part in Path("s").glob("*.hcs"):
        content = part.read_bytes()
        sections = dict(hcs_format.split(content))
        ledger = hcs_format.Cursor(sections[b"file"])
        pairs = hcs_format.Cursor(ledger.sized())
        first, about = pairs.sized(), pairs.sized().replace(hcs_format.text(STORED_ROOT), hcs_format.text(root))
        flags = hcs_format.text(first) + hcs_format.text(about) + pairs.read()
        sections[b"file"] = hcs_format.text(flags) + ledger.read()
        part.write_bytes(hcs_format.join(sections.items(), content[:12]))


def estimates(rows, column="id"):
    return by_group([row for row in rows if row["column"] == column])


def test_a_store_opens_and_goes_on_after_its_exports_are_gone(headcount):
    assert estimates(headcount.json("report", GOLDEN / "plain", "--by", "day")) == {"2026-01-30": 4, "2026-01-31": 2}
    assert estimates(headcount.json("report", GOLDEN / "plain", "--by", "land", "--where", "day = 2026-01-31")) == {
        "DE": 1,
        ISLANDS: 1,
    }
    shutil.copytree(GOLDEN / "plain", "s")
    write_new_day()
    headcount.json(*PLAIN)
    assert [row["estimate"] for row in headcount.json("report", "s")] == [6, 7]
    assert all(bytes_of(f"s/{part.name}") == part.read_bytes() for part in GOLDEN.glob("plain/*.hcs"))


def test_a_store_takes_late_files_and_a_new_metric(headcount):
    restore_with_its_exports("plain")
    write_export("2026-01-31", [("11:00", "DE", 9, "z")], "late.csv")
    assert estimates(headcount.json(*PLAIN))["2026-01-31", "DE"] == 2
    assert estimates(headcount.json(*PLAIN, "-c", "ts", "--keep-null-words"), "ts")["2026-01-30", "DE"] == 2


@pytest.mark.parametrize(("flag", "islanders"), [("--keep-null-words", 2), ("--replace", 1)])
def test_a_partition_that_now_reads_differently_needs_a_word(headcount, flag, islanders):
    restore_with_its_exports("plain")
    write_export("2026-01-30", [("11:00", "DE", 9, "z")], "late.csv")
    assert "now read in another way" in headcount.refusal(*PLAIN)
    assert estimates(headcount.json(*PLAIN, flag))["2026-01-30", ISLANDS] == islanders


@pytest.mark.parametrize("where", [["--store", "s"], ["-o", "a.hcs", "--update"]], ids=["store", "update"])
def test_a_condition_that_no_longer_parses_is_replaced_once(headcount, where):
    shutil.copytree(GOLDEN / "old-condition", "s"), shutil.copyfile(GOLDEN / "old-condition.hcs", "a.hcs")
    write_new_day()
    night = "count", "events", "-c", "id", "--by", "day", *where, "--where"
    headcount.refusal(*night, f"land = {ISLANDS}", status=2)
    assert "--replace" in headcount.refusal(*night, f"land = '{ISLANDS}'")
    for more in ["--replace"], []:
        assert list(estimates(headcount.json(*night, f"land = '{ISLANDS}'", *more)).values()) == [2, 1, 1]
    assert "as before" in headcount.refusal(*night, "land = DE", "--replace")


def test_a_store_made_without_a_data_zone_had_utc(headcount):
    restore_with_its_exports("zone")
    shutil.rmtree("events/day=2026-01-31")
    write_new_day()
    night = "count", "events", "-c", "id", "--by", "ts:day", "--time-zone", "Europe/Oslo", "--store", "s"
    assert "--data-zone" in headcount.refusal(*night)
    assert "read as UTC" in headcount.refusal(*night, "--data-zone", "Europe/Oslo")
    shutil.copytree("s", "before")
    assert list(estimates(headcount.json(*night, "--data-zone", "UTC")).values()) == [3, 2, 1]
    shutil.rmtree("s"), os.rename("before", "s")
    for more in ["--replace"], []:
        assert list(estimates(headcount.json(*night, "--data-zone", "Europe/Oslo", *more)).values()) == [3, 2, 1]
