"""What stops a run, or shapes its result, does so too through a function or another spelling of a name."""

import json
from pathlib import Path

import pytest
from small_files import write, write_parquet


def test_a_plain_word_that_would_find_a_column_stops_unless_only_its_case_differs(headcount):
    flags = "count", write("a.csv", "id,country,Signup Country\n1,ID,ID\n2,b,c\n"), "-c", "id", "--where"
    assert "column(signup_country)" in headcount.refusal(*flags, "country != signup_country", status=2)
    for test in ("country != column(signup_country)", "country = ID", "country NOT IN (Country, b)"):
        assert headcount.json(*flags, test)[0]["estimate"] == 1


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.jsonl"])
def test_a_plain_word_is_a_path_only_into_a_column_that_holds_json(headcount, name):
    columns = {"id": ["k", "l", "m"], "a": ["z", "x", "id.example.org"], "p": [None, '{"b":"x"}', '{"b":"y"}']}
    write("a.csv", 'id,a,p\nk,z,\nl,x,"{""b"":""x""}"\nm,id.example.org,"{""b"":""y""}"\n')
    write("a.jsonl", "".join(json.dumps({key: columns[key][i] for key in columns}) + "\n" for i in range(3)))
    write_parquet("a.parquet", columns, row_group_size=1)
    flags = "-c", "id", "--where"
    assert "column(p.b)" in headcount.refusal("count", name, *flags, "a != p.b", status=2)
    assert "column(p.b)" in headcount.refusal(
        "count", "-", *flags, "a != p.b", status=2, stdin=Path("a.csv").read_bytes()
    )
    for test, count in {"a != column(p.b)": 1, "a != 'p.b'": 3, "a = id.example.org": 1}.items():
        assert headcount.count(name, *flags, test)["estimate"] == count


DAYS = "u,d\n1,2026-01-01\n2,2026-01-02\n1,2026-01-03\n"


@pytest.mark.parametrize(
    "test", ["timestamp(d) >= 2026-01-03", "d >= concat('2026-01-03', '')", "NOT lower(D) < 2026-01-03"]
)
def test_a_function_of_the_windows_key_does_not_cut_the_history(headcount, test):
    headcount.json("count", write("a.csv", DAYS), "-c", "u", "--by", "d", "-o", "a.hcs")
    flags = "report", "a.hcs", "--window", "d:7"
    message = headcount.refusal(*flags, "--where", test, status=2)
    assert "compare d itself" in message and "FILTER" in message
    assert [row["estimate"] for row in headcount.json(*flags, "--where", "d >= 2026-01-03")] == [2]
    assert headcount.json(*flags, "-c", f"u FILTER (WHERE {test})")[-1]["estimate"] == 1


@pytest.mark.parametrize("name", ["a.csv", "a.hcs"])
def test_a_test_of_the_column_under_the_cohorts_key_does_not_cut_the_history(headcount, name):
    headcount.json("count", write("a.csv", DAYS), "-c", "u", "--by", "timestamp(d):day,d", "-o", "a.hcs")
    flags = "retention", name, "--by", "timestamp(d):day"
    message = headcount.refusal(*flags, "-c", "u", "--where", "d >= 2026-01-03", status=2)
    assert "compare timestamp(d) itself" in message and "FILTER" in message
    assert not any(
        row["estimate"] for row in headcount.json(*flags, "-c", "u", "--where", "timestamp(d) >= 2026-01-03")
    )
    assert headcount.json(*flags, "-c", "u FILTER (WHERE d >= 2026-01-03)")[-1]["estimate"] == 1


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_rounded_ids_stop_a_count_through_functions_and_in_having(headcount, name):
    write("a.csv", "u,d\n1,1.23457E+11\n2,1.23457E+11\n")
    write_parquet("a.parquet", {"u": [1, 2], "d": [2.0**60] * 2})
    metrics = {"number(d)": 1, "concat('x', d)": 1, "split_part(d, ':', 1)": 1, "lower(concat(number(d), ''))": 1}
    metrics |= {"u HAVING count(DISTINCT d) = 1": 2, "u HAVING count(DISTINCT concat(d, 'x')) = 1": 2}
    for metric, count in metrics.items():
        assert "--allow-rounded" in headcount.refusal("count", name, "-c", metric), metric
        assert headcount.count(name, "-c", metric, "--allow-rounded")["estimate"] == count
    assert headcount.count(name, "-c", "u", "--by", "concat(d, '')", "--where", "number(d) > 5")["estimate"] == 2


@pytest.mark.parametrize(
    "test",
    [
        "lower(d) = 'café'",
        "split_part(d, '/', 1) IN ('café')",
        "nullif(d, 'café') IS NULL",
        "regexp_extract(d, 'é') IS NOT NULL",
        "d = lower('CAFÉ')",
        "p.b = 'café'",
    ],
)
def test_bytes_that_are_not_utf8_stop_a_comparison_through_functions(headcount, test):
    text = 'u\td\tp\n1\tcafé\t{"b":"café"}\n2\ttea\t{"b":"tea"}\n'
    Path("a.tsv").write_bytes(text.encode("latin-1"))
    flags = "a.tsv", "-c", "u", "--where", test
    assert "--encoding" in headcount.refusal("count", *flags)
    assert headcount.count(*flags, "--encoding", "latin1")["estimate"] == 1
    assert headcount.count("a.tsv", "-c", "u", "--where", "lower(d) = 'tea'")["estimate"] == 1


@pytest.mark.parametrize("flags", [[], ["--counters", "1"]])
@pytest.mark.parametrize("bucket", ["hour", "day", "week", "month", "quarter", "year"])
def test_the_frequency_of_a_bucket_has_the_label_of_its_group(headcount, bucket, flags):
    write("a.csv", "ts\n2026-01-05 10:00:00\n1969-03-01 00:30:00\n")
    labels = {row["group"][f"ts:{bucket}"] for row in headcount.json("count", "a.csv", "--by", f"ts:{bucket}")}
    assert {row["id"] for row in headcount.json("frequency", "a.csv", "-c", f"ts:{bucket}", *flags)} == set(
        map(str, labels)
    )
