"""`headcount frequency`. Among Morris counters, at --base 1 every event is a step, so counts up to 254 are exact."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def write(ids, name="ids.parquet", **options):
    pq.write_table(pa.table({"id": ids}), name, **options)
    return name


def with_stats(headcount, *arguments, **options):
    done = headcount.run("frequency", *arguments, "--format", "json", "--stats", **options)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout), json.loads(done.stderr.splitlines()[-1])


def estimates(rows):
    found = {row["id"]: row["estimate"] for row in rows}
    assert len(found) == len(rows)
    return found


EXACT_OR_MORRIS = pytest.mark.parametrize("how", [[], ["--base", 1]], ids=["exact", "morris"])


@EXACT_OR_MORRIS
def test_rows_come_by_count_and_then_by_id(headcount, how):
    text = b"id,x\nb,1\n10,1\n,1\n9,1\n7,1\n7.0,1\na,1\n-3,1\n7,1\n"
    rows = headcount.json("frequency", "-", "-c", "id", *how, stdin=text)
    assert rows[0] == {"id": "7", "estimate": 3, "low": 3, "high": 3}
    assert [row["id"] for row in rows] == ["7", "-3", "9", "10", "a", "b"]
    assert headcount.json("frequency", "-", *how, stdin=b"id\n") == []


@pytest.mark.parametrize("ids", [1, 300, 90_000])
@pytest.mark.parametrize("label", [int, "id-{}".format, lambda n: n * 2**46 - 2**62], ids=["dense", "text", "huge"])
def test_counts_are_exact_by_default_and_take_a_filter(headcount, label, ids):
    random = np.random.default_rng(ids)
    numbers, passes = random.integers(0, ids, 120_000), random.random(120_000) < 0.8
    column = [None if n % 7 == 3 else label(n) for n in numbers.tolist()]
    pq.write_table(pa.table({"id": column, "paid": passes}), "a.parquet", row_group_size=50_000)
    rows = headcount.json("frequency", "a.parquet", "-c", "id", "--where", "paid = true", "--threads", 3)
    assert estimates(rows) == Counter(
        str(id) for id, paid in zip(column, passes, strict=True) if paid and id is not None
    )
    assert all(row["low"] == row["estimate"] == row["high"] for row in rows)


def test_texts_past_the_threads_arrays_are_counted_with_the_rest(headcount):
    # Under this limit each thread's array ends at 65,536 IDs. Its numbers overflow at 65,536 rows.
    ids = [f"u{n}" for n in np.random.default_rng(5).integers(0, 100_000, 300_000)] + ["u7"] * 600_000
    path = write(ids[::-1], row_group_size=100_000)
    assert estimates(headcount.json("frequency", path, "--memory", "64M", "--threads", 8)) == Counter(ids)


def test_the_mean_the_variance_and_the_bounds_follow_theory(headcount, backend):
    ids, events, counters = 1000, 100, 2
    numbers = np.random.default_rng(1).permutation(ids * events) % ids
    path = write([f"u{n}" if n % 2 else str(n) for n in numbers], row_group_size=10_000)
    rows, stats = with_stats(headcount, path, "--counters", counters, "--threads", 3, "--backend", backend)
    assert stats["hashed"][backend] == ids * events
    found = np.array([row["estimate"] for row in rows])
    variance = 0.125 * events * (events - 1) / 2 / counters
    # Threads race, so the margins are five standard errors.
    assert len(found) == ids
    assert found.mean() == pytest.approx(events, abs=5 * (variance / ids) ** 0.5)
    assert found.var() == pytest.approx(variance, rel=0.27)
    assert 0.93 < np.mean([row["low"] <= events <= row["high"] for row in rows]) < 0.998


def test_no_event_is_lost_while_the_range_grows_both_ways(headcount, backend):
    numbers = [sign * n for n in range(0, 300_000, 100) for sign in (1, -1)] * 3 + [2**63 - 1, -(2**63)]
    path = write(numbers, row_group_size=1000)
    rows, stats = with_stats(headcount, path, "--base", 1, "--backend", backend)
    assert estimates(rows) == Counter(map(str, numbers))
    assert stats["morris"]["keys"] == 2


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_the_table_of_keys_grows_without_starting_the_gpu_again(headcount, backend, monkeypatch):
    monkeypatch.setenv("HC_STAND_IN_ONE_CONTEXT", "1")
    path = write([f"u{n}" for n in range(70_000)] + ["u7"])
    assert estimates(headcount.json("frequency", path, "--base", 1, "--top", 1, "--backend", backend)) == {"u7": 2}


@pytest.mark.parametrize("edge", [2**63 - 10, -(2**63)])
def test_a_range_may_touch_the_end_of_int64(headcount, edge):
    rows, stats = with_stats(headcount, write([edge + n % 10 for n in range(50)]), "--base", 1)
    assert estimates(rows) == {str(edge + n): 5 for n in range(10)}
    assert stats["morris"]["keys"] == 0


def test_a_seed_repeats_a_run_on_one_thread(headcount):
    path = write([f"u{n % 50}" if n % 2 else str(n % 50) for n in range(20_000)])
    runs = [headcount.json("frequency", path, "--counters", 1, "--threads", 1, "--seed", seed) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_a_wide_range_takes_over_from_the_keys_and_fits_a_byte_for_each_id(headcount):
    random = np.random.default_rng(2)
    numbers = random.permutation(np.repeat(random.choice(20_000_000, 250_000, replace=False), 3))
    path = write(numbers, use_dictionary=False)
    rows, stats = with_stats(headcount, path, "--base", 1, "--memory", "29MB", "--top", 10)
    assert 0 < stats["morris"]["keys"] < 200_000
    assert estimates(rows) == {str(n): 3 for n in np.unique(numbers)[:10]}
    # The last is as frequent as the first, so no ID is split between the two arrays.
    lines = headcount.run("frequency", path, "--base", 1, "--format", "plain").stdout.split()
    assert lines == [b"3"] * 250_000


@pytest.mark.parametrize("memory", ["12M", "30M", "60M", "150M", "250M", "4G"])
def test_scattered_numbers_take_a_table_of_keys_however_much_memory_there_is(headcount, memory):
    numbers = np.random.default_rng(3).choice(200_000_000, 240_000, replace=False)
    Path("ids.csv").write_text("id\n" + "".join(f"{n}\n" for n in [*numbers, numbers[7]]))
    rows, stats = with_stats(headcount, "ids.csv", "--base", 1, "--top", 1, "--memory", memory, "--chunk-size", "16K")
    assert estimates(rows) == {str(numbers[7]): 2}
    assert stats["morris"]["keys"] > 239_000 and stats["morris"]["range"] < 1_000_000


@pytest.mark.parametrize("events", [1, 7])
def test_sorted_numbers_with_wide_gaps_take_keys_until_other_files_fill_the_gaps(headcount, events):
    paths = [write(np.arange(n, 8_000_000, 80).repeat(events), f"{n}.parquet") for n in range(8)]
    flags = "--base", 1, "--top", 1, "--threads", 1
    assert with_stats(headcount, paths[0], *flags, "--memory", "8M")[1]["morris"]["range"] < 1_000_000
    rows, stats = with_stats(headcount, *paths, *flags)
    assert estimates(rows) == {"0": events} and stats["morris"]["keys"] < 400_000


@pytest.mark.parametrize("dictionary", [True, False])
@pytest.mark.parametrize("label", [int, "id-{}".format, lambda n: n * 2**40], ids=["dense", "text", "scattered"])
@EXACT_OR_MORRIS
def test_the_top_is_the_head_of_the_whole_list(headcount, label, dictionary, how):
    ids = [label(n) for n in np.random.default_rng(3).geometric(0.001, 20_000).tolist()]
    path = write([*ids, None], use_dictionary=dictionary, row_group_size=7000)
    everything = headcount.json("frequency", path, *how)
    assert estimates(everything) == Counter(map(str, ids))
    assert headcount.json("frequency", path, *how, "--top", 25) == everything[:25]


@pytest.mark.parametrize("dictionary", [True, False])
@EXACT_OR_MORRIS
def test_each_element_of_a_list_is_an_event(headcount, dictionary, how):
    lists = [["a", "b", "a"], [], ["c"]] * 50 + [None, [None, "a"]]
    path = write(lists, use_dictionary=dictionary, data_page_size=64, write_batch_size=16)
    rows = headcount.json("frequency", path, *how, "--chunk-size", 256)
    assert estimates(rows) == {"a": 101, "b": 50, "c": 50}


def test_a_folder_key_occurs_in_each_row(headcount):
    for day, rows in (("mon", 3), ("tue", 5)):
        Path(f"t/day={day}").mkdir(parents=True)
        write(range(rows), f"t/day={day}/part.parquet")
    assert estimates(headcount.json("frequency", "t", "-c", "day")) == {"mon": 3, "tue": 5}


def test_the_median_is_one_of_the_counters(headcount):
    path = write([n % 20 for n in range(20_000)])
    arguments = ["frequency", path, "--base", 2, "--counters", 9, "--threads", 1]
    assert set(estimates(headcount.json(*arguments, "--average", "median")).values()) <= {511, 1023, 2047}
    assert len(set(estimates(headcount.json(*arguments)).values())) > 3


def test_a_saturated_counter_stops_the_run(headcount):
    assert "Raise --base" in headcount.refusal("frequency", write([1] * 1000 + [2] * 20), "--base", 1)


@EXACT_OR_MORRIS
def test_rounded_ids_stop_the_run(headcount, how):
    text = b"id\n5\n1.23457E+11\n"
    assert "--allow-rounded" in headcount.refusal("frequency", "-", "-c", "id", *how, stdin=text)
    assert len(headcount.json("frequency", "-", "-c", "id", *how, "--allow-rounded", stdin=text)) == 2


@EXACT_OR_MORRIS
def test_running_out_of_memory_says_what_to_change(headcount, how):
    path = write([f"user{n}" for n in range(50_000)])
    assert "Raise --memory" in headcount.refusal("frequency", path, *how, "--memory", "500K", "--top", 3)
    assert "--top" in headcount.refusal("frequency", path, *how, "--memory", "5M")
    assert len(headcount.json("frequency", path, *how, "--memory", "5M", "--top", 3)) == 3


@pytest.mark.parametrize(
    "flags",
    [["--base", "0.5"], ["--base", "nan"], ["--counters", "0"], ["--top", "0"], ["-c", "a", "-c", "b"]],
    ids=" ".join,
)
def test_wrong_usage_names_the_flag(headcount, flags):
    assert flags[0] in headcount.refusal("frequency", "-", *flags, stdin=b"id\n1\n", status=2)
