"""A value that would lose its zone, its thousands or its match in another type stops the run, and the way out works."""

import datetime
import decimal

import pyarrow as pa
import pytest
from small_files import by_group, write, write_parquet, write_rows

import headcount as hc

LATE = datetime.datetime(2026, 1, 1, 23, 30)
OSLO = "Europe/Oslo"


@pytest.mark.parametrize("keep", [("-o", "s.hcs"), ("--store", "s")])
@pytest.mark.parametrize(
    ("name", "zones", "day"),
    [
        ("a.parquet", ("--data-zone", OSLO, "--time-zone", OSLO), "2026-01-01"),
        ("a.parquet", ("--data-zone", "America/New_York"), "2026-01-02"),
        ("a.csv", ("--data-zone", "America/New_York"), "2026-01-02"),
    ],
)
def test_a_plain_key_is_not_kept_without_its_zone(headcount, name, zones, day, keep):
    write_parquet("a.parquet", {"id": [1], "ts": [LATE]}), write_rows("a.csv", "id,ts", [(1, LATE)])
    count = "count", name, "-c", "id", *zones
    assert len(headcount.json(*count, "--by", "ts")) == 1
    assert "timestamp(ts)" in headcount.refusal(*count, "--by", "ts", *keep, status=2)
    assert len(headcount.json(*count, "--by", "timestamp(ts) AS ts", "--where", "ts > 2026-01-01", *keep)) == 1
    for command in (count, ("report", keep[1])):
        assert by_group(headcount.json(*command, "--by", "ts:day")) == {day: 1}


@pytest.mark.parametrize("question", [("--by", "ts:day"), ("--where", "ts >= 2026-01-02")])
def test_a_report_does_not_guess_the_zone_of_stored_timestamps(headcount, question):
    write_parquet("a.parquet", {"id": [1], "ts": [LATE]})
    headcount.json("count", "a.parquet", "-c", "id", "--by", "ts", "-o", "a.hcs")
    report = "report", "a.hcs", *question
    for zones in (("--time-zone", OSLO), ("--data-zone", OSLO), ("--time-zone", OSLO, "--data-zone", OSLO)):
        assert "--data-zone UTC" in headcount.refusal(*report, *zones, status=2)
    rows = headcount.json(*report, "--time-zone", OSLO, "--data-zone", "UTC")
    assert rows[0]["estimate"] == 1 and rows[0].get("group", {}).get("ts:day", "2026-01-02") == "2026-01-02"


def test_a_plain_key_with_a_zone_of_its_own_needs_a_zone():
    table = pa.table({"id": [1], "ts": pa.array([LATE.replace(hour=2)], pa.timestamp("us", "America/New_York"))})
    with pytest.raises(hc.UsageError, match="zone of their own"):
        hc.count(table, "id", by="ts")
    days = pa.table(hc.count(table, "id", by="ts", time_zone="America/New_York").report(by="ts:day"))
    assert days.column(1).to_pylist() == ["2025-12-31"]


@pytest.mark.parametrize("mark", [(), ("--decimal", ",")])
@pytest.mark.parametrize("separator", [";", "\t"])
def test_thousands_are_not_taken_for_a_fraction_of_zeros(headcount, separator, mark):
    write("a.csv", "id;v\n1;1.000\n2;5,5\n3;1\n4;2.000\n5;2\n".replace(";", separator))
    for use in (("-c", "v"), ("-c", "id", "--by", "v"), ("--key", "id,v")):
        assert "number(v)" in headcount.refusal("count", "a.csv", *use, *mark, "--on-bad-row", "skip", status=2)
    assert headcount.count("a.csv", "-c", "v", "--id", "text", *mark)["estimate"] == 5
    assert headcount.count("a.csv", "-c", "v", "--decimal", ".")["estimate"] == 3
    rows = headcount.json("count", "a.csv", "-c", "id", "--by", "number(v) AS v", *mark, "-o", "a.hcs")
    assert set(by_group(rows)) == {"1", "2", "5.5", "1000", "2000"}
    assert headcount.json("report", "a.hcs", "--where", "v >= 1000")[0]["estimate"] == 2


@pytest.mark.parametrize("text", ["id,v\n1,1.000\n2,1\n", "id;v\n1;1.0\n2;1\n", "id;v\n1;1.000\n2;1.00\n"])
def test_zeros_after_a_decimal_point_need_nothing(headcount, text):
    assert headcount.count(write("a.csv", text), "-c", "v")["estimate"] == 1


@pytest.mark.parametrize(
    ("typed", "text", "flags"),
    [
        (pa.array([0.1], pa.float32()), "id,v\n1,0.1\n", ()),
        ([1.234], 'id,v\n1,"1,234"\n', ("--decimal", ",")),
        ([1.5], "id;v\n1;1,5\n2;1.200\n", ()),
        ([datetime.time(8)], "id,v\n1,08:00\n", ()),
    ],
)
def test_no_call_is_offered_that_would_not_make_the_types_alike(headcount, typed, text, flags):
    write_parquet("a.parquet", {"id": [1], "v": typed}), write("b.csv", text)
    assert headcount.refusal("count", "a.parquet", "b.csv", "-c", "v", *flags).strip().endswith("Export both alike")


@pytest.mark.parametrize("column", ["price", "paid"])
def test_partitions_and_sets_are_compared_with_each_other(headcount, column):
    first = write_parquet("m/day=1/a.parquet", {"id": [1], "price": [1.5], "paid": [True]})
    second = write("m/day=2/b.csv", "id,paid,price\n2,True,1.5\n")
    for command in (
        ("count", "m", "-c", column, "--store", "s"),
        ("count", "m", "-c", "id", "--by", column, "--store", "s"),
        ("overlap", first, second, "-c", column),
    ):
        assert "would count as two" in headcount.refusal(*command), command
    alike = {"price": "number(concat(price, ''))", "paid": "lower(paid)"}[column]
    assert headcount.count("m", "-c", alike, "--store", "s")["estimate"] == 1


@pytest.mark.parametrize(
    ("typed", "text", "groups"),
    [
        (1.5, "1.5", None),
        (True, "True", None),
        (decimal.Decimal("1.50"), "1.50", None),
        (LATE, "2026-01-01T23:30:00Z", None),
        (datetime.time(8), "08:00", None),
        (7.0, "7", 1),
        (True, "true", 1),
        (decimal.Decimal("1.50"), "1.5", 1),
        (1.5, "unknown", 2),
    ],
)
def test_keys_of_separate_runs_merge_only_if_one_value_stays_one_group(headcount, typed, text, groups):
    flags = "-c", "id", "--by", "k"
    later_runs = [("count", "m", *flags, *keep) for keep in (("--store", "s"), ("-o", "u.hcs", "--update"))]
    headcount.json("count", write_parquet("m/day=1/a.parquet", {"id": [1], "k": [typed]}), *flags, "-o", "a.hcs")
    for run in later_runs:
        headcount.json(*run)
    headcount.json("count", write_rows("m/day=2/b.csv", "id,k", [(2, text)]), *flags, "-o", "b.hcs")
    for command in (*later_runs, ("report", "a.hcs", "b.hcs", "--by", "k"), ("report", "b.hcs", "a.hcs", "--by", "k")):
        if groups:
            assert len(headcount.json(*command)) == groups, command
        else:
            assert "two groups" in headcount.refusal(*command), command


@pytest.mark.parametrize("keep", [("--store", "s"), ("-o", "s.hcs", "--update")])
@pytest.mark.parametrize("metric", [("-c", "price"), ("--key", "id,price")])
def test_an_id_whose_type_changes_between_runs_stops_them(headcount, keep, metric):
    write("m/day=1/a.csv", "id,price\n1,1.5\n")
    run = "count", "m", *metric, *keep
    headcount.json(*run)
    write_parquet("m/day=2/b.parquet", {"id": [1], "price": [1.5]})
    assert "from text in one run, but from floats with fractions in another" in headcount.refusal(*run)
    write_parquet("m/day=2/b.parquet", {"id": [1], "price": [decimal.Decimal("1.5")]})
    assert headcount.json(*run)[0]["estimate"] == 1
