"""Several windows, --top, --subtotals, overlap --by, retention and --plot."""

import itertools
import random
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest
from small_files import warnings_of, write, write_ids, write_rows

DAYS = [str(date(2026, 1, 25) + timedelta(day)) for day in range(12)]
GAP = DAYS[4]


def visits(users=300, name=str):
    """The IDs of each day, which are also written with a country."""
    rng = random.Random(1)
    seen = {day: set(rng.sample(range(users + at * users // 9), users // 3)) for at, day in enumerate(DAYS)}
    seen[GAP] = set()
    write_rows("a.csv", "day,country,id", [(day, "ab"[who % 2], name(who)) for day in seen for who in seen[day]])
    return seen


def test_each_window_has_its_rows(headcount):
    seen = list(visits().values())
    headcount.json("count", "a.csv", "-c", "id", "--by", "day,country", "-o", "a.hcs")
    lengths = {"day:3": 3, "day:1": 1, "day:all": 99, "day:5": 5}
    rows = headcount.json("report", "a.hcs", *(f"--window={window}" for window in lengths))
    assert [(row["group"]["day"], row["window"], row["estimate"]) for row in rows] == [
        (day, window, len(set().union(*seen[max(at + 1 - length, 0) : at + 1])))
        for at, day in enumerate(DAYS)
        for window, length in lengths.items()
    ]
    assert headcount.json("report", "a.hcs", "--window", "day:all")[0]["window"] == "day:all"
    assert "window" not in headcount.json("report", "a.hcs", "--window", "day:3")[0]
    assert "one key" in headcount.refusal("report", "a.hcs", "--window=day:1", "--window=day:week:1", status=2)


def test_top_keeps_the_largest_of_many_groups_and_saves_them_all(headcount):
    rng = random.Random(2)
    sizes = {key: int(rng.paretovariate(2)) for key in range(10_000)}
    write_rows("a.csv", "k,id", [(key, who) for key, size in sizes.items() for who in range(size)])
    rows = headcount.json("count", "a.csv", "-c", "id", "--by", "k", "--top", 50, "-o", "a.hcs")
    assert [int(row["group"]["k"]) for row in rows] == sorted(sizes, key=lambda key: -sizes[key])[:50]
    assert headcount.json("report", "a.hcs", "--by", "k", "--top", 50) == rows
    assert len(headcount.json("report", "a.hcs", "--by", "k")) == len(sizes)


def test_subtotals_follow_their_groups_and_differ_from_null_keys(headcount):
    write("a.csv", "a,b,id\nx,1,1\nx,,2\nx,1,2\n,1,3\n")
    rows = headcount.json("count", "a.csv", "-c", "id", "--by", "a,b", "--subtotals")
    assert [(row["group"], row["level"], row["estimate"]) for row in rows] == [
        ({"a": "x", "b": "1"}, 2, 2),
        ({"a": "x", "b": None}, 2, 1),
        ({"a": "x"}, 1, 2),
        ({"a": None, "b": "1"}, 2, 1),
        ({"a": None}, 1, 1),
        ({}, 0, 3),
    ]


@pytest.mark.parametrize("flags", ["", "-p 6", "--sketch exact", "--sketch hll -p 6"])
def test_each_pair_is_the_overlap_of_its_two_groups(headcount, flags):
    seen = {day: ids for day, ids in visits(name=lambda who: who if who % 3 else f"u{who}").items() if ids}
    for day in DAYS[:3]:
        write_ids(f"{day}.csv", (who if who % 3 else f"u{who}" for who in seen[day]))
    rows = headcount.json("overlap", "a.csv", "-c", "id", "--by", "day", *flags.split())
    pairs = {(row.pop("first")["day"], row.pop("second")["day"]): row for row in rows}
    assert list(pairs) == list(itertools.combinations(seen, 2))
    for first, second in itertools.combinations(DAYS[:3], 2):
        alone = headcount.json("overlap", f"{first}.csv", f"{second}.csv", *flags.split())
        assert pairs[first, second] | {"sets": alone["sets"]} == alone


def test_too_many_pairs_are_refused(headcount):
    assert "at most 1000" in headcount.refusal("overlap", write_ids("a.csv", range(1001)), "-c", "id", "--by", "id")


def true_retention(seen):
    earlier = set()
    for at, day in enumerate(DAYS):
        cohort = seen[day] - earlier
        earlier |= cohort
        yield from ((day, period, len(cohort & seen[later])) for period, later in enumerate(DAYS[at:]) if day != GAP)


@pytest.mark.parametrize("kind", ["kmv", "exact", "hll"])
def test_retention_of_small_sets_is_exact_from_inputs_and_from_sketches(headcount, kind):
    seen = visits(name=lambda who: who if who % 3 else f"u{who}")
    rows = headcount.json("retention", "a.csv", "-c", "id", "--by", "day", "--sketch", kind)
    assert [(row["cohort"], row["period"], row["estimate"]) for row in rows] == list(true_retention(seen))
    assert all(row["low"] == row["high"] for row in rows)
    headcount.json("count", "a.csv", "-c", "id", "--by", "country,day", "--sketch", kind, "--store", "s")
    assert headcount.json("retention", "s", "--by", "day:day") == rows


@pytest.mark.parametrize("keys", ["day,country", "country,day:day"])
def test_each_value_of_a_further_key_has_its_own_cohorts(headcount, keys):
    write(
        "a.csv", "day,country,id\n2026-01-01,DE,1\n2026-01-02,DE,1\n2026-01-02,FR,1\n2026-01-02,FR,2\n2026-01-01,,3\n"
    )
    rows = headcount.json("retention", "a.csv", "-c", "id", "--by", keys, "--plot", "a.svg")
    assert [(row["group"]["country"], row["cohort"][-1], row["period"], row["estimate"]) for row in rows] == [
        ("DE", "1", 0, 1),
        ("DE", "1", 1, 1),
        ("DE", "2", 0, 0),
        ("FR", "2", 0, 2),
        (None, "1", 0, 1),
        (None, "1", 1, 0),
    ]
    assert "FR, 2026-01-02" in {text.text for text in ElementTree.parse("a.svg").findall(".//{*}text")}


def test_sampled_retention_has_bounds_that_hold(headcount):
    truths = [size for _, _, size in true_retention(visits(6000))]
    verdicts = []
    for seed in range(30):
        rows = headcount.json("retention", "a.csv", "-c", "id", "--by", "day", "-p", 9, "--seed", seed)
        verdicts += (row["low"] <= size <= row["high"] for row, size in zip(rows, truths, strict=True) if size)
    assert 0.92 < sum(verdicts) / len(verdicts) < 0.98


@pytest.mark.parametrize(("bucket", "first", "periods"), [("quarter", "2025-Q4", 3), ("year", "2025", 2)])
def test_cohorts_of_quarters_and_years(headcount, bucket, first, periods):
    write("a.csv", "day,id\n2025-12-31,1\n2026-04-01,1\n")
    *_, last, _ = headcount.json("retention", "a.csv", "-c", "id", "--by", f"day:{bucket}")
    assert (last["cohort"], last["period"], last["estimate"]) == (first, periods - 1, 1)


def test_retention_says_what_it_lacks(headcount):
    visits()
    ask = "retention", "a.csv", "-c", "id"
    assert "--sketch kmv" in headcount.refusal(*ask, "--by", "day", "--sketch", "hll", "-p", 6)
    assert "a key of time" in headcount.refusal(*ask, status=2)
    assert "not a date" in headcount.refusal(*ask, "--by", "country")
    warnings = warnings_of(headcount.run(*ask, "--by", "day"))
    assert f"no data: {GAP}" in warnings
    test = ["--where", f"day > {DAYS[0]} AND country != XX"]
    later = [row for row in headcount.json(*ask, "--by", "day") if row["cohort"] > str(DAYS[0])]
    assert later and headcount.json(*ask, "--by", "day", *test) == later


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("count --by day,k", ["Distinct id by day, k", "2026-01-01", "</text><b>&"]),
        ("count --by k --top 1", ["</text><b>&", "2"]),
        ("overlap --by k", ["</text><b>&", "\\x01", "50%", "100%"]),
        ("retention --by day", ["2026-01-02", "50%"]),
        ("retention --by day --where k=none", ["Retention by cohort"]),
        ("overlap --by k --where k=none", ["Overlap by k"]),
        ("count --by k --where k=none", ["Distinct IDs by k"]),
    ],
)
def test_plots_are_well_formed_and_labels_stay_text(headcount, words, shown):
    write("a.csv", "day,k,id\n2026-01-01,</text><b>&,1\n2026-01-01,</text><b>&,2\n2026-01-02,\x01,2\n")
    headcount.json(*words.split(), "a.csv", "-c", "id", "--plot", "a.svg")
    picture = ElementTree.parse("a.svg")
    assert set(shown) <= {text.text for text in picture.findall(".//{*}text")}
    assert not any("nan" in value or "inf" in value for each in picture.iter() for value in each.attrib.values())


def texts_of_plot(headcount, *arguments):
    headcount.json(*arguments, "a.csv", "-c", "id", "--plot", "a.svg")
    return {text.text for text in ElementTree.parse("a.svg").findall(".//{*}text")}


def test_long_labels_keep_both_ends(headcount):
    write("a.csv", "k,id\n" + "".join(f"{'é' * 60}{end},1\n" for end in "AB"))
    assert {f"{'é' * 16}…{'é' * 15}{end}" for end in "AB"} <= texts_of_plot(headcount, "count", "--by", "k")


def test_the_top_days_are_bars_and_retention_names_its_step(headcount):
    write("a.csv", "day,k,id\n2026-01-01,a,1\n2026-01-08,a,1\n2026-01-08,a,2\n")
    assert "2026-01-08, a" in texts_of_plot(headcount, "count", "--by", "day,k", "--top", 2)
    assert "2026-01-08, a" not in texts_of_plot(headcount, "count", "--by", "day,k")
    assert "weeks later" in texts_of_plot(headcount, "retention", "--by", "day:week")
