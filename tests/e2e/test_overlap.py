"""The overlap command. The estimators' accuracy is tested in tests/sketch."""

import pytest
from small_files import warnings_of, write, write_ids, write_parquet, write_rows

MEASURES = ["union", "intersection", "jaccard", "only_first", "only_second"]


def estimates(result):
    return [result[name]["estimate"] for name in MEASURES if name in result]


def holds(measure, truth, width):
    return measure["low"] <= truth <= measure["high"] and measure["high"] - measure["low"] < width


@pytest.fixture
def pair(headcount):
    return write_ids("a.csv", range(6)), write_parquet("b.parquet", {"id": [4.0, 5.0, 6.0, 7.0, None]})


def test_small_sets_are_compared_exactly(headcount, pair):
    result = headcount.json("overlap", *pair)
    assert list(result) == ["sets", *MEASURES]
    assert [(row["set"], row["estimate"], row["nulls"]) for row in result["sets"]] == [
        ("a.csv", 6, 0),
        ("b.parquet", 4, 1),
    ]
    for name, truth in zip(MEASURES, [8, 2, 0.25, 4, 2], strict=True):
        assert result[name] == {"estimate": truth, "low": truth, "high": truth}


def test_the_other_formats(headcount, pair):
    assert headcount.run("overlap", *pair, "--format", "plain").stdout == b"8\n2\n0.25\n4\n2\n"
    header, row = headcount.run("overlap", *pair, "--format", "csv").stdout.decode().split()
    assert dict(zip(header.split(","), row.split(","), strict=True))["intersection.high"] == "2"
    assert "jaccard 0.25 0.25 0.25" in " ".join(headcount.run("overlap", *pair).stdout.decode().split())


def test_three_sets_have_no_first_and_second(headcount, pair):
    assert estimates(headcount.json("overlap", *pair, "-", stdin=b"id\n5\n8\n9\n")) == [10, 1, 0.1]


def test_sets_that_are_empty(headcount, pair):
    assert estimates(headcount.json("overlap", "a.csv", write_ids("none.csv", []))) == [6, 0, 0, 6, 0]
    assert estimates(headcount.json("overlap", "none.csv", "none.csv")) == [0, 0, 0, 0, 0]


def test_a_column_follows_a_colon_unless_the_whole_name_exists(headcount):
    write("in/a.csv", "from,to,a:b,per/day\n1,2,1,1\n2,3,2,2\n")
    write("at 08:00.csv", "from,x\n1,1\n")
    for second, shared in {
        "in:to": 1,
        "in/*.csv:a:b": 2,
        "at 08:00.csv": 1,
        "at 08:00.csv:x": 1,
        "in:per/day": 2,
    }.items():
        assert headcount.json("overlap", "in", second, "-c", "from")["intersection"]["estimate"] == shared


def test_saved_groups_are_filtered_and_merged(headcount):
    write_rows("a.csv", "land,user,buyer", [("DE", 1, 1), ("DE", 2, 9), ("US", 9, 2)])
    headcount.json("count", "a.csv", "-c", "user", "-c", "buyer", "--by", "land", "-o", "a.hcs")
    assert estimates(headcount.json("overlap", "a.hcs:user", "a.hcs:buyer"))[:2] == [3, 3]
    assert estimates(headcount.json("overlap", "a.hcs:user", "a.csv:buyer", "--where", "land = DE"))[:2] == [3, 1]
    assert "'buyer', 'user'" in headcount.refusal("overlap", "a.hcs", "a.hcs:user")


@pytest.fixture
def large(headcount):
    """300,000 IDs each, and 30,000 in both."""
    return [write_parquet(f"{start}.parquet", {"id": range(start, start + 300_000)}) for start in (0, 270_000)]


def test_raw_inputs_are_sampled_with_kmv(headcount, large):
    result = headcount.json("overlap", *large)
    assert result == headcount.json("overlap", *large, "--sketch", "kmv", "-p", 16)
    assert result["sets"][0]["method"] == "kmv"
    assert holds(result["intersection"], 30_000, 1500) and holds(result["jaccard"], 30 / 570, 0.003)
    assert estimates(headcount.json("overlap", *large, "--sketch", "exact"))[:2] == [570_000, 30_000]


def test_a_sketch_file_says_how_raw_inputs_are_sketched(headcount, large):
    for name, source in zip(("a.hcs", "b.hcs"), large, strict=True):
        headcount.count(source, "-p", 15, "--seed", 3, "-o", name)
    saved = headcount.json("overlap", "a.hcs", "b.hcs")
    assert holds(saved["intersection"], 30_000, 6000)
    assert estimates(headcount.json("overlap", large[0], "b.hcs")) == estimates(saved)
    assert "--allow-downgrade" in headcount.refusal("overlap", large[0], "b.hcs", "-p", 12)
    assert holds(headcount.json("overlap", large[0], "b.hcs", "-p", 12, "--allow-downgrade")["union"], 570_000, 50_000)
    assert "seed" in headcount.refusal("overlap", large[0], "b.hcs", "--seed", 4)


def test_bounds_that_include_zero_get_a_warning(headcount, large):
    apart = write_parquet("apart.parquet", {"id": range(-100_000, 0)})
    assert "include zero" in warnings_of(headcount.run("overlap", large[0], apart))
    assert warnings_of(headcount.run("overlap", *large)) == ""


@pytest.mark.parametrize("source", ["a.csv", "a.hcs"])
def test_each_set_may_have_its_own_filter(headcount, source):
    write_rows("a.csv", "id,page,country", [(1, 1, "DE"), (2, 1, "DE"), (2, 1, "F/R"), (3, 1, "F/R"), (4, 1, "F/R")])
    headcount.json("count", "a.csv", "-c", "id", "-c", "page", "--by", "country", "-o", "a.hcs")
    sets = [f"{source}:id FILTER (WHERE country = 'DE') AS german", f"{source}:id FILTER (WHERE country = 'F/R')"]
    found = headcount.json("overlap", *sets)
    assert [each["estimate"] for each in (*found["sets"], found["intersection"])] == [2, 3, 1]
