"""Time zones, quarters and years, other spellings of dates, and --time-format."""

import collections
import datetime
import re
import shlex
import zoneinfo

import pyarrow as pa
import pytest
from small_files import by_group, bytes_of, warnings_of, write_parquet, write_rows

import headcount as hc

UTC = datetime.UTC
HOUR = datetime.timedelta(hours=1)
ODD_ZONES = ["America/St_Johns", "Australia/Lord_Howe", "Pacific/Chatham", "Europe/Dublin", "Africa/Casablanca"]
ODD_ZONES += ["America/Nuuk", "America/Santiago", "Pacific/Apia", "Asia/Kathmandu", "Africa/Monrovia", "Asia/Gaza"]


def counts(headcount, *arguments):
    return {",".join(row["group"].values()): row["values"] for row in headcount.json(*arguments)}


def labels(times, zone, pattern):
    return collections.Counter(time.astimezone(zone).strftime(pattern) for time in times)


def times_around_changes(zone):
    """Every few minutes of the days on which the offset changes, also long after the last change that a file lists."""
    times = []
    for year in (1900, 1972, 2006, 2011, 2026, 2038, 2500, 9000):
        days = [datetime.datetime(year, 1, 1, tzinfo=UTC) + 24 * day * HOUR for day in range(366)]
        times.append(days[180])
        for day in days:
            if day.astimezone(zone).utcoffset() != (day + 24 * HOUR).astimezone(zone).utcoffset():
                times += [day + datetime.timedelta(seconds=second) for second in range(0, 86400, 450)]
    return times


@pytest.mark.parametrize("name", ODD_ZONES)
def test_hours_and_tests_follow_zoneinfo(headcount, name):
    zone = zoneinfo.ZoneInfo(name)
    times = times_around_changes(zone)
    write_parquet("a.parquet", {"id": range(len(times)), "ts": times}, row_group_size=50)
    write_rows("a.csv", "id,ts", enumerate(times))
    hours, days = labels(times, zone, "%Y-%m-%dT%H"), labels(times, zone, "%Y-%m-%d")
    for file in ("a.parquet", "a.csv"):
        arguments = "count", file, "-c", "id", "--time-zone", name
        assert counts(headcount, *arguments, "--by", "ts:hour") == hours
        for day in [day for day in days if day.startswith("2006-10")]:
            assert headcount.json(*arguments, "--where", f"ts:day = {day}")[0]["values"] == days[day]
        for hour in list(hours)[:: len(hours) // 3 + 1]:
            start = datetime.datetime.fromisoformat(hour).replace(tzinfo=zone).astimezone(UTC)
            found = headcount.json(*arguments, "--where", f"ts < {hour}")[0]["values"]
            assert found == sum(time < start for time in times)


def test_dates_are_never_shifted_nor_what_is_compared_with_them(headcount):
    write_parquet("a.parquet", {"id": [1], "day": [datetime.date(2026, 1, 31)]})
    write_rows("b.csv", "id,day", [(2, "2026-01-31"), (3, "31 Jan 2026"), (4, "2026-01-31 02:00")])
    arguments = "count", "a.parquet", "b.csv", "-c", "id", "--time-zone", "-05:00", "--data-zone", "UTC"
    arguments += "--by", "day:day"
    assert counts(headcount, *arguments) == {"2026-01-30": 1, "2026-01-31": 3}
    assert counts(headcount, *arguments, "--where", "day >= 2026-01-31") == {"2026-01-31": 3}


def test_sketches_keep_their_zone(headcount):
    write_rows("a.csv", "id,ts", [(1, "2026-06-30T22:30:00Z")])
    count = "count", "a.csv", "-c", "id", "--by"
    headcount.json(*count, "ts:day", "-o", "utc.hcs")
    headcount.json(*count, "ts:day", "--time-zone", "Etc/UTC", "-o", "same.hcs")
    assert bytes_of("same.hcs") == bytes_of("utc.hcs")
    for name, key in {"oslo.hcs": "ts:day", "plain.hcs": "ts"}.items():
        headcount.json(*count, key, "--time-zone", "Europe/Oslo", "-o", name)
        assert counts(headcount, "report", name, "--by", "ts:month", "--where", "ts:day = 2026-07-01") == {"2026-07": 1}
        assert "Europe/Oslo" in headcount.refusal("report", name, "--all-keys", "--time-zone", "UTC")
    assert "differ in time zone" in headcount.refusal("merge", "utc.hcs", "oslo.hcs", "-o", "both.hcs")
    assert "only hours" in headcount.refusal("report", "utc.hcs", "--by", "ts:day", "--time-zone", "Europe/Oslo")


def test_hours_in_utc_are_regrouped_where_they_fit(headcount):
    times = [datetime.datetime(2026, 10, 24, tzinfo=UTC) + step * HOUR / 2 for step in range(150)]
    write_rows("a.csv", "id,ts", enumerate(times))
    headcount.json("count", "a.csv", "-c", "id", "--by", "ts:hour", "-o", "a.hcs")
    oslo = zoneinfo.ZoneInfo("Europe/Oslo")
    report = "report", "a.hcs", "--time-zone", "Europe/Oslo"
    assert counts(headcount, *report, "--by", "ts:day") == labels(times, oslo, "%Y-%m-%d")
    assert counts(headcount, *report, "--all-keys") == labels(times, oslo, "%Y-%m-%dT%H")
    assert headcount.json(*report, "--where", "ts:day = 2026-10-25")[0]["values"] == 50
    assert "Count again" in headcount.refusal("report", "a.hcs", "--by", "ts:day", "--time-zone", "Asia/Kolkata")


def test_a_store_forgets_by_its_own_zone(headcount):
    write_rows("in/a.csv", "id,ts", [(1, "2026-06-30T22:30:00Z"), (2, "2026-06-30T12:00:00Z")])
    headcount.json("count", "in", "-c", "id", "--by", "ts", "--time-zone", "Europe/Oslo", "--store", "s")
    assert headcount.json("report", "s", "--where", "ts:day = 2026-07-01")[0]["values"] == 1
    warnings_of(headcount.run("forget", "s", "--where", "ts < 2026-07-01"))
    assert counts(headcount, "report", "s", "--by", "ts:day") == {"2026-07-01": 1}


@pytest.mark.parametrize("name", ["Europe/Olso", "../UTC", "Europe", "+5:30", "", "right/Europe/Oslo"])
def test_an_unknown_zone_is_a_usage_error(headcount, name):
    message = headcount.refusal("count", "a.csv", f"--time-zone={name}", status=2)
    assert "Europe/Oslo" in message
    assert f"'{name}'" in message


def test_quarters_and_years(headcount):
    days = [datetime.datetime(2025, month, 28, tzinfo=UTC) for month in (3, 4, 12)] + [
        datetime.datetime(2026, 1, 1, tzinfo=UTC)
    ]
    write_parquet("a.parquet", {"id": range(4), "ts": days})
    quarters = {"2025-Q1": 1, "2025-Q2": 1, "2025-Q4": 1, "2026-Q1": 1}
    for key in ("ts:quarter", "ts:day", "ts"):
        headcount.json("count", "a.parquet", "-c", "id", "--by", key, "-o", "a.hcs")
        for source in (["report", "a.hcs"], ["count", "a.parquet", "-c", "id"]):
            assert counts(headcount, *source, "--by", "ts:quarter") == quarters
            tests = "--where", "ts:quarter > 2025-Q1 AND ts:year IN (2025, 2026)"
            assert counts(headcount, *source, "--by", "ts:year", *tests) == {"2025": 2, "2026": 1}
        windows = by_group(headcount.json("report", "a.hcs", "--window", "ts:quarter:2"))
        assert windows == {"2025-Q1": 1, "2025-Q2": 2, "2025-Q3": 1, "2025-Q4": 1, "2026-Q1": 2}


def test_a_column_that_is_named_like_a_year_goes_in_quotes(headcount):
    write_rows("a.csv", "id,fiscal,fiscal:year", [(1, "2026-01-01", "FY25"), (2, "2026-01-01", "FY26")])
    flags = "--by", '"fiscal:year"', "--where", '"fiscal:year" != FY26'
    assert counts(headcount, "count", "a.csv", "-c", "id", *flags, "-o", "a.hcs") == {"FY25": 1}
    assert counts(headcount, "report", "a.hcs", *flags) == {"FY25": 1}


@pytest.mark.parametrize(
    "text",
    ["20260403", "2026/4/3", "03.04.2026", "3 April 2026", "Apr 3, 2026", "03-APR-2026", "apr 03 2026, 12:15 am"],
)
def test_a_spelling_with_one_meaning_needs_no_flag(headcount, text):
    write_rows("a.csv", "id,ts", [(1, f'"{text}"'), (2, "2026-04-03 9:15:00 PM"), (3, "2025-12-28")])
    found = counts(headcount, "count", "a.csv", "-c", "id", "--by", "ts:hour", "--where", "ts >= 01 Feb 2026")
    assert found == {"2026-04-03T00": 1, "2026-04-03T21": 1}
    write_parquet("a.parquet", {"id": [1, 2], "ts": [datetime.date(2026, 4, 2), datetime.date(2026, 4, 4)]})
    assert (
        headcount.count("a.parquet", "-c", "id", "--where", f"ts < '{text}'" if "," in text else f"ts < {text}")[
            "values"
        ]
        == 1
    )


def test_a_bare_date_equals_any_spelling_and_a_quoted_one_only_its_own(headcount):
    write_rows("a.csv", "id,day", [(1, "31.01.2026"), (2, "2026-01-31"), (3, 20260131), (4, "2026-02-01")])
    for value, count in {"31.01.2026": 3, "'31.01.2026'": 1, "'2026-01-31'": 3, "01/31/2026": 3}.items():
        assert headcount.count("a.csv", "-c", "id", "--where", f"day = {value}")["values"] == count
    assert "month first" in headcount.refusal("count", "a.csv", "-c", "id", "--where", "day = 01/02/2026", status=2)


@pytest.mark.parametrize(
    "value",
    [1775175300, 1775175300.25, 1775175300000, 1775175300000000, 1775175300 * 10**9, "2026-4-3 0:15:00.5"]
    + ["03/Apr/2026:02:15:00 +0200", "[03/Apr/2026:00:15:00 +0000]", "Fri, 03 Apr 2026 00:15:00 GMT"]
    + ["Fri, 3 Apr 2026 02:15:00 +0200 (CEST)", "Fri Apr 03 02:15:00 +0200 2026", "Fri Apr  3 00:15:00 UTC 2026"]
    + ["2026-04-02 19:15:00 -0500 EST", "2026-04-03T02:15+02:00[Europe/Oslo]", "20260403T00:15Z"]
    + ["Fri Apr 03 2026 02:15:00 GMT+0200 (Central European Summer Time)"],
)
def test_epoch_numbers_and_the_times_of_logs_need_no_flag(headcount, value):
    write_rows("a.csv", "id,ts", [(1, f'"{value}"')])
    write_parquet("a.parquet", {"id": [1], "ts": [value]})
    flags = "-c", "id", "--by", "ts:hour", "--where", "ts BETWEEN 2026-04-03T00:15Z AND 2026-04-03T00:16Z"
    assert counts(headcount, "count", "a.csv", "a.parquet", *flags) == {"2026-04-03T00": 2}


def test_the_head_settles_the_order_of_day_and_month_for_each_file(headcount):
    write_rows("us.csv", "id,day", [(1, "01/02/2026"), (2, "01/31/2026")])
    write_rows("uk.csv", "id,day", [(3, "01/02/2026"), (4, "31/01/2026 8:15")])
    found = counts(headcount, "count", "us.csv", "uk.csv", "-c", "id", "--by", "day:day", "--where", "day > 2026-01-01")
    assert found == {"2026-01-02": 1, "2026-01-31": 2, "2026-02-01": 1}
    for first, last, cause in (("01/31", "31/01", "another order"), ("01/01", "01/02", "or its month first")):
        write_rows("a.csv", "id,day", enumerate([f"{first}/2026"] * 9000 + [f"{last}/2026", "01/31/2026"]))
        arguments = "count", "a.csv", "-c", "id", "--by", "day:day"
        assert "a.csv:9002: " in headcount.refusal(*arguments)
        assert cause in headcount.refusal(*arguments, "--on-bad-row", "skip", status=2)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize("data_zone", ["UTC", "America/St_Johns", "Europe/Dublin"])
def test_times_without_an_offset_are_in_the_data_zone(headcount, name, data_zone):
    local = [time.replace(tzinfo=None) for time in times_around_changes(zoneinfo.ZoneInfo("Europe/Dublin"))]
    write_parquet("a.parquet", {"id": range(len(local)), "ts": local}, row_group_size=50)
    write_rows("a.csv", "id,ts", enumerate(local))
    times = [time.replace(tzinfo=zoneinfo.ZoneInfo(data_zone)).astimezone(UTC) for time in local]
    arguments = "count", name, "-c", "id", "--time-zone", "Europe/Dublin"
    for use in (("--by", "ts:day"), ("--where", "ts > 2006-03-26T01:30")):
        assert "--data-zone" in headcount.refusal(*arguments, *use, "--on-bad-row", "skip", status=2)
    arguments += "--data-zone", data_zone
    hours = labels(times, zoneinfo.ZoneInfo("Europe/Dublin"), "%Y-%m-%dT%H")
    assert counts(headcount, *arguments, "--by", "ts:hour") == hours
    bound = datetime.datetime(2006, 3, 26, 1, 20, tzinfo=UTC)
    found = headcount.json(*arguments, "--where", "ts < 2006-03-26T01:20Z")[0]["values"]
    assert found == sum(time < bound for time in times)


@pytest.mark.parametrize("value", ["31-Jan-26", "Jan 2026", "04/03/2026"])
def test_a_date_is_never_ordered_by_its_bytes(headcount, value):
    write_rows("a.csv", "id,day", [(1, "x")])
    assert "no sure order" in headcount.refusal("count", "a.csv", "-c", "id", "--where", f"day > {value}", status=2)


@pytest.mark.parametrize(
    "value",
    [20260403000000, "04/03/2026 00:00", "3/4/26", "04/03/2026 12:00:01 AM", 2026040300, 202604030000]
    + ["20260403T000000Z", "2026.04.03", "2026-04-03_00-15-00", "2026-04-03-00.15.00.000000", "26/04/03"]
    + ["03APR2026:00:15:00", "03-APR-26 12.15.00.000000 AM", "4/3/2026, 12:15:00\u202fAM", "2026年4月3日"]
    + ["April 3, 2026 at 12:15 AM"],
)
def test_the_flag_that_the_message_shows_reads_the_value(headcount, value):
    write_rows("a.csv", "id,ts", [(1, f'"{value}"')])
    write_parquet("a.parquet", {"id": [1], "ts": [value]})
    arguments = "count", "a.csv", "a.parquet", "-c", "id", "--by", "ts:hour"
    message = headcount.refusal(*arguments)
    flag = shlex.split(re.search(r"2026-04-03: (.*)", message)[1])
    assert counts(headcount, *arguments, *flag, "--where", "ts >= 20260403 AND ts < 2026-04-04") == {"2026-04-03T00": 2}


def test_the_hint_for_a_time_of_zero_keeps_the_id_zero(headcount):
    write_rows("a.csv", "id,ts", [(0, 1767225600), (1, 0)])
    assert "nullif(ts, '0')" in headcount.refusal("count", "a.csv", "-c", "id", "--by", "ts:day")
    flags = "--by", "nullif(ts, '0'):day", "--where", "nullif(ts, '0'):day = 1 Jan 2026"
    assert counts(headcount, "count", "a.csv", "-c", "id", *flags) == {"2026-01-01": 1}


def test_each_column_may_have_its_own_format(headcount):
    write_parquet("a.parquet", {"id": [20260404], "a": [1775174400000], "b": pa.array(["04/05/2026"])})
    arguments = "count", "a.parquet", "-c", "id", "--by", "a:day,b:day", "--time-format", "b=%d/%m/%Y", "--time-format"
    tests = "--where", "id > 20260403 AND b > 03/05/2026"
    assert counts(headcount, *arguments, "ms", *tests) == {"2026-04-03,2026-05-04": 1}
    assert "does not fit --time-format 's'" in headcount.refusal(*arguments, "s")
    for wrong in ("b=ms", "seconds", "%d/%m", "%Y-%m-%d %I:%M", "%Y-%m-%d %Z"):
        assert "--time-format cannot be" in headcount.refusal(*arguments, wrong, status=2)


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        *((value, f"--null '{value}'") for value in ("NaT", "0000-00-00 00:00:00")),
        *((value, "A zone's name") for value in ("2026-04-03 08:15:00 EST", "Fri Apr 03 08:15:00 CET 2026")),
        ("20546", "'ts=days'"),
        ("46115", "spreadsheet"),
        ("2026/04/03 午後 8:15", "never guessed"),
    ],
)
def test_no_pattern_is_offered_that_would_misread_the_value(headcount, value, advice):
    write_rows("a.csv", "id,ts", [(1, value)])
    message = headcount.refusal("count", "a.csv", "-c", "id", "--by", "ts:day")
    assert advice in message and "If it is on" not in message


def test_a_format_for_a_column_that_does_not_exist_is_a_usage_error(headcount):
    write_rows("a.csv", "id,ts,other", [(1, "03.04.2026", "")])
    arguments = "count", "a.csv", "-c", "id", "--by", "ts:day", "--time-format"
    assert "'tss=%m.%d.%Y' names no column" in headcount.refusal(*arguments, "tss=%m.%d.%Y", status=2)
    assert counts(headcount, *arguments, "TS=%m.%d.%Y", "--time-format", "other=ms") == {"2026-03-04": 1}
    flags = "--by", "coalesce(other, ts):day", "--where", "coalesce(other, ts) < 2026-04-01"
    assert counts(headcount, "count", "a.csv", "-c", "id", *flags, "--time-format", "ts=%m.%d.%Y") == {"2026-03-04": 1}


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize(("declared", "true", "ticks"), [("ms", "s", 1), ("ns", "ms", 1000)])
def test_a_unit_that_puts_this_century_into_1970_stops_the_run(headcount, name, declared, true, ticks):
    times = [0, -5, *(ticks * (1_780_000_000 + step) for step in range(9000))]
    write_rows("a.csv", "id,ts", enumerate(times))
    write_parquet("a.parquet", {"id": range(len(times)), "ts": times})
    arguments = "count", name, "-c", "id", "--time-format"
    for use in (("--by", "ts:day"), ("--where", "ts > 2026-01-01"), ("--by", "ts:year", "--where", "ts:year = 1970")):
        assert f"--time-format 'ts={true}'" in headcount.refusal(*arguments, declared, *use)
    assert counts(headcount, *arguments, true, "--by", "ts:year") == {"1969": 1, "1970": 1, "2026": 9000}


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_unit_that_puts_all_first_rows_into_january_1970_stops_the_run(headcount, name):
    write_rows("a.csv", "id,ts", [(1, 0), (2, 20454)])
    write_parquet("a.parquet", {"id": [1, 2], "ts": [0, 20454]})
    arguments = "count", name, "-c", "id", "--by", "ts:day", "--time-format"
    assert "'ts=days'" in headcount.refusal(*arguments, "s")
    assert counts(headcount, *arguments, "days") == {"1970-01-01": 1, "2026-01-01": 1}


@pytest.mark.parametrize("kind", [pa.int64(), pa.int16(), pa.uint32(), pa.float64()])
def test_any_typed_number_that_falls_into_january_1970_stops_the_run(headcount, kind):
    table = pa.table({"id": [1, 2, 3], "ts": pa.array([0, None, 20454], kind)})
    for data in table, write_parquet("a.parquet", table):
        for use in {"by": "ts:day"}, {"where": "ts > 2025-01-01"}:
            with pytest.raises(hc.Error, match="ts=days"):
                hc.count(data, column="id", time_format="s", **use)
        assert hc.count(data, column="id", time_format="days", where="ts > 2025-01-01").estimate == 1


@pytest.mark.parametrize(
    "pattern", ["%d.%m.%y %I:%M:%S.%f %p %z", "%a, %B %e %Y %k:%M", "%Y%j%H", "%c", "%D %r", "%-d/%-m/%Y %T", "%FT%R%%"]
)
def test_a_pattern_reads_what_strftime_writes(headcount, pattern):
    times = [datetime.datetime(1999, 12, 25, tzinfo=UTC) + step * 61.3 * HOUR for step in range(300)]
    write_rows("a.csv", "id,ts", enumerate(f'"{time.strftime(pattern)}"' for time in times))
    found = counts(headcount, "count", "a.csv", "-c", "id", "--by", "ts:hour", "--time-format", pattern)
    assert found == labels(times, UTC, "%Y-%m-%dT%H")
