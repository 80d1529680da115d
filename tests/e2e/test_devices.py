"""The command on OpenCL (PoCL) and on CUDA (the stand-in driver): the CPU's bytes and messages, and `auto`."""

import json
import os
import random
import subprocess
import sys
import uuid
from decimal import Decimal
from pathlib import Path

import parquet_tables
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from made_tables import Delta
from random_text import make_sample
from small_files import bytes_of, warnings_of, write, write_ids, write_parquet

on_devices = pytest.mark.parametrize("backend", ["opencl", "cuda"], indirect=True)
on_the_stand_in = pytest.mark.parametrize("backend", ["cuda"], indirect=True)

# Seeds for each property test.
ROUNDS = int(os.environ.get("HC_TEST_ROUNDS", "6"))


def stats_of(headcount, *arguments, **options):
    done = headcount.run("count", *arguments, "--stats", "--format", "json", **options)
    return json.loads(warnings_of(done).splitlines()[-1])


def compare_with_the_cpu(headcount, backend, *arguments, sketch=("--sketch", "kmv", "-p", 16)):
    """Returns the device's stats. `kmv` keeps every hash of so few IDs."""
    headcount.json("count", *arguments, *sketch, "--backend", "cpu", "-o", "cpu.hcs")
    stats = stats_of(headcount, *arguments, *sketch, "--backend", backend, "-o", "device.hcs")
    assert bytes_of("device.hcs") == bytes_of("cpu.hcs")
    assert stats["hashed"]["cpu"] == 0
    assert sum(stats["decoded"].values()) == stats["ids"]
    return stats


def uuids(count):
    rng = random.Random(count)
    return [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(count)]


def cookies(count):
    """Snappy shrinks even a few of them, so `auto` finds that they repay a device."""
    return [f"visitor-cookie-{text}" for text in uuids(count)]


@on_devices
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_parquet_gives_the_cpus_bytes(headcount, backend, seed):
    table = parquet_tables.random_table(seed, 1000)
    list(parquet_tables.WRITERS.values())[seed % 3](table, "t.parquet", seed)
    way = ["--chunk-size", random.Random(seed).choice([1024, 20_000, 1 << 20]), "--threads", 1 + seed % 2]
    stats = compare_with_the_cpu(headcount, backend, "t.parquet", "--all-columns", *way)
    has_only_deltas = seed % 6 == 1  # as DuckDB's version 2 may
    assert has_only_deltas or stats["decoded"]["device"] > 0


@on_devices
@pytest.mark.parametrize("seed", range(ROUNDS // 2))
def test_random_text_gives_the_cpus_bytes(headcount, backend, seed):
    way = ["--chunk-size", random.Random(seed).choice([300, 2000, 1 << 20]), "--threads", 1 + seed % 3]
    compare_with_the_cpu(headcount, backend, *make_sample(seed, ".", 200).arguments, "--all-columns", *way)


@on_devices
@pytest.mark.parametrize(
    "options",
    [
        {"compression": "snappy", "dictionary_pagesize_limit": 20_000, "data_page_size": 10_000},
        {"compression": "zstd", "data_page_version": "2.0", "row_group_size": 700},
        {"compression": "none", "use_dictionary": False, "write_page_checksum": True},
    ],
)
def test_usual_parquet_is_decoded_by_the_device_alone(headcount, backend, options):
    texts = [None if row % 7 == 0 else text for row, text in enumerate(uuids(3000))]
    write_parquet("t.parquet", {"text": texts, "number": [row // 3 for row in range(3000)]}, **options)
    stats = compare_with_the_cpu(headcount, backend, "t.parquet", "--all-columns", "--chunk-size", 1024)
    assert stats["decoded"] == {"host": 0, "device": 3000 + 2571}


@on_devices
def test_the_ids_of_a_csv_are_decoded_by_the_host_and_hashed_by_the_device(headcount, backend):
    stats = compare_with_the_cpu(headcount, backend, write_ids("t.csv", uuids(1000)))
    assert (stats["decoded"], stats["hashed"][backend]) == ({"host": 1000, "device": 0}, 1000)


def outcome(headcount, backend, *arguments):
    Path("out.hcs").unlink(missing_ok=True)
    done = headcount.run("count", *arguments, "--backend", backend, "--threads", 1, "-o", "out.hcs")
    return done.returncode, done.stdout, done.stderr, done.returncode or bytes_of("out.hcs")


@on_devices
@pytest.mark.parametrize("codec", ["snappy", "none", "zstd"])
def test_a_damaged_page_is_refused_in_the_cpus_words(headcount, backend, codec):
    rng = random.Random(1)
    ids = [rng.choice([None, str(rng.randrange(40)), str(rng.randrange(40))]) for _ in range(600)]
    options = {"dictionary_pagesize_limit": 150, "write_batch_size": 50, "write_statistics": False}
    sound = bytes_of(write_parquet("t.parquet", {"id": ids}, compression=codec, **options))
    size = pq.read_metadata("t.parquet").row_group(0).column(0).total_compressed_size
    refusals = 0
    for _ in range(ROUNDS * (4 if backend == "cuda" else 1)):
        damaged = bytearray(sound)
        damaged[4 + rng.randrange(size)] ^= 1 << rng.randrange(8)
        found = outcome(headcount, backend, write("t.parquet", damaged))
        assert found == outcome(headcount, "cpu", "t.parquet")
        refusals += b"t.parquet: column id, row group 0, page at byte" in found[2]
    assert refusals > 0


@on_devices
def test_an_id_that_is_also_tested_is_decoded_by_the_host_and_hashed_by_the_device(headcount, backend):
    write_parquet("t.parquet", {"id": range(9000), "key": [row % 3 and row % 50 for row in range(9000)]})
    arguments = ["t.parquet", "-c", "id", "--by", "key", "--where", "id >= 1000", "--chunk-size", 4096]
    stats = compare_with_the_cpu(headcount, backend, *arguments, sketch=["-p", 8])
    assert (stats["hashed"][backend], stats["decoded"]["device"]) == (8000, 0)


def events(rng, rows):
    """Some groups stay small sets, some have many rows of few IDs, and some are dense."""
    devices, countries = uuids(2000), rng.choices(["DE", "FR", "NA", None, "few"], [40, 10, 1, 2, 10], k=rows)
    ids = [rng.choice(devices[:9] if country == "few" else devices) for country in countries]
    return {
        "device": [None if rng.random() < 0.1 else text for text in ids],
        "user": [None if row % 1000 > 900 else rng.randrange(1 << 40) for row in range(rows)],
        "day": [row * 3 // rows for row in range(rows)],
        "country": countries,
        "page": [rng.randrange(5) if row % 3000 > 700 else 0 for row in range(rows)],
    }


def write_events(seed):
    """A table of several files, with row groups whose dictionaries give way to plain pages, and with deleted rows."""
    rng = random.Random(seed)
    table = Delta("t", {"device": "string", "user": "long", "day": "long", "country": "string", "page": "long"})
    pages = {"row_group_size": 2500, "dictionary_pagesize_limit": 6000, "data_page_size": 5000, "write_batch_size": 90}
    ways = [{}, {"compression": "zstd", "data_page_version": "2.0"}, {"write_page_index": True}]
    files = [table.add(f"{number}", events(rng, 4000), **pages, **way) for number, way in enumerate(ways)]
    table.commit(*files[1:], table.delete(files[0], sorted(rng.sample(range(4000), 500)))[1])
    return "t"


METRICS = [
    "-c",
    "device",
    "-c",
    "device FILTER (WHERE page = 2) AS buyers",
    "-c",
    "user FILTER (WHERE day > 0) AS late",
]


@on_devices
@pytest.mark.parametrize(
    ("flags", "sketch", "way"),
    [
        (["-c", "device", "--by", "day,country", "--where", "page <> 0"], ["-p", 9], ["--threads", 2]),
        (
            ["-c", "device", "--by", "day,country", "--where", "page <> 0"],
            ["--sketch", "ull", "-p", 7],
            ["--chunk-size", 1024],
        ),
        (["-c", "device", "-c", "user", "--by", "day"], ["--sketch", "kmv", "-p", 8], ["--chunk-size", 8192]),
        (["-c", "device", "-c", "user"], ["--sketch", "linear", "-p", 16], ["--chunk-size", 4096]),
        ([*METRICS, "--by", "country", "--where", "page < 4"], ["-p", 9], ["--chunk-size", 16384, "--threads", 3]),
        (METRICS, ["-p", 9], ["--chunk-size", 2048]),
    ],
)
def test_the_device_decodes_the_ids_of_a_grouped_and_filtered_table(headcount, backend, flags, sketch, way):
    stats = compare_with_the_cpu(headcount, backend, write_events(len(way)), *flags, *way, sketch=sketch)
    assert stats["decoded"]["host"] == 0
    assert stats["decoded"]["device"] == stats["hashed"][backend] > 5000


@on_devices
@pytest.mark.parametrize("flags", [[], ["--by", "key"], ["--by", "key", "--where", "key > 0"], ["--where", "key = 2"]])
@pytest.mark.parametrize("allowed", [[], ["--allow-rounded"]])
def test_a_page_that_the_device_returns_after_its_file_is_closed_is_the_cpus(headcount, backend, flags, allowed):
    ids = [None if row % 5 == 0 else "1.23457E+11" if row == 301 else text for row, text in enumerate(uuids(900))]
    options = {"data_page_size": 4000, "write_batch_size": 50, "use_dictionary": False}
    write_parquet("a.parquet", {"id": ids, "key": [row % 3 for row in range(900)]}, **options)
    write_parquet("b.parquet", {"id": uuids(70), "key": [2] * 70})
    arguments = ["a.parquet", "b.parquet", "-c", "id", *flags, *allowed]
    assert outcome(headcount, backend, *arguments) == outcome(headcount, "cpu", *arguments)
    if allowed:
        decoded = compare_with_the_cpu(headcount, backend, *arguments)["decoded"]
        assert 0 < decoded["host"] < decoded["device"]


@on_the_stand_in
@pytest.mark.parametrize(("text", "value"), [("True", True), ("1.50", Decimal("1.5")), ("1.5", 1.5)])
def test_a_text_on_the_device_is_not_counted_beside_its_value_in_another_type(headcount, backend, text, value):
    inputs = write_parquet("a.parquet", {"id": [text]}), write_parquet("b.parquet", {"id": [value]})
    assert "would count as two" in headcount.refusal("count", *inputs, "--backend", backend)


@on_the_stand_in
@pytest.mark.parametrize(
    ("failure", "words"),
    [("cuMemAlloc_v2:2", "CUDA device is out of memory"), ("cuEventSynchronize:719", "CUDA device was lost")],
)
def test_a_full_or_lost_device_stops_the_run_and_spares_the_old_output(headcount, backend, monkeypatch, failure, words):
    monkeypatch.setenv("HC_STAND_IN_FAIL", failure)
    write("old.hcs", "as it was")
    for name in [write_ids("t.csv", range(100)), write_parquet("t.parquet", {"id": range(100)})]:
        assert words in headcount.refusal("count", name, "--backend", backend, "-o", "old.hcs")
    assert bytes_of("old.hcs") == b"as it was"


@on_the_stand_in
def test_auto_opens_no_device_for_a_small_input(headcount, backend, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    loaded = warnings_of(headcount.run("count", write_ids("t.csv", range(100))))
    assert "libc.so" in loaded
    assert "libcuda" not in loaded
    assert "libOpenCL" not in loaded


@on_the_stand_in
def test_auto_starts_the_gpu_where_the_cpu_would_take_long_however_small_the_input(headcount, backend):
    """The second file stands for 300 MB more of the first: its size is that of a hole before its footer."""
    whole = bytes_of(write_parquet("z.parquet", {"id": [1], "key": [1]}))
    with open("z.parquet", "r+b") as file:
        file.seek(300 << 20)
        file.write(whole[-8 - int.from_bytes(whole[-8:-4], "little") :])

    def decoded(ids, *flags):
        write_parquet("a.parquet", {"id": ids, "key": [7] * len(ids)}, use_dictionary=False)
        return stats_of(headcount, "a.parquet", "z.parquet", "-c", "id", *flags)["decoded"]["device"]

    alike = [f"https://example.com/{'shop/' * 20}{row}" for row in range(2000)]
    assert decoded(alike, "--threads", 1) == decoded(alike, "--threads", 1, "--by", "key") == 2000
    assert decoded(alike, "--threads", 16) == decoded(uuids(2000), "--threads", 1) == 0


@on_the_stand_in
def test_auto_gives_the_gpu_only_work_that_repays_it(headcount, backend):
    write_parquet("slow.parquet", {"id": cookies(500)})
    write_parquet("quick.parquet", {"id": random.Random(1).sample(range(1 << 62), 5000)})
    write("text.csv.gz", pa.compress(b"id\n1\n2\n3\n", "gzip", asbytes=True))
    inputs = ["slow.parquet", "quick.parquet", "text.csv.gz"]
    headcount.json("count", *inputs, "-p", 6, "--backend", "cpu", "-o", "cpu.hcs")
    stats = stats_of(headcount, *inputs, "-p", 6, "--device", 0, "--threads", 1, "-o", "both.hcs")
    assert stats["decoded"] == {"host": 5003, "device": 500}
    assert bytes_of("both.hcs") == bytes_of("cpu.hcs")


def write_pieces():
    columns = {"id": cookies(20_000), "key": [row % 7 for row in range(20_000)], "order": range(20_000)}
    return write_parquet("t.parquet", columns, row_group_size=100, use_dictionary=False)


@on_the_stand_in
@pytest.mark.parametrize("flags", [[], ["--by", "key", "--where", "key > 0"]])
def test_under_auto_a_thread_decodes_while_the_gpu_is_busy(headcount, backend, monkeypatch, flags):
    arguments = [write_pieces(), "-c", "id", *flags, "--chunk-size", 1024, "--threads", 1]
    monkeypatch.setenv("HC_STAND_IN_BUSY", "1000000")
    headcount.json("count", *arguments, "--backend", "cpu", "-o", "cpu.hcs")
    stats = stats_of(headcount, *arguments, "--device", 0, "-o", "both.hcs")
    assert 0 < stats["decoded"]["device"] <= 2 * 800  # its first two batches
    assert bytes_of("both.hcs") == bytes_of("cpu.hcs")


@on_the_stand_in
def test_auto_keeps_very_many_groups_on_the_cpu(headcount, backend):
    arguments = [write_pieces(), "-c", "id", "--by", "order", "--threads", 1, "--memory", "64M"]
    headcount.json("count", *arguments, "--backend", "cpu", "-o", "cpu.hcs")
    stats = stats_of(headcount, *arguments, "--device", 0, "-o", "both.hcs")
    assert 0 < stats["decoded"]["device"] < 1000
    assert bytes_of("both.hcs") == bytes_of("cpu.hcs")


@on_the_stand_in
def test_arrays_in_gpu_memory_are_counted_where_they_lie(backend):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qs",
        "-p",
        "no:cacheprovider",
        Path(__file__).with_name("device_arrays.py"),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@on_the_stand_in
@pytest.mark.parametrize("flags", [[], ["--by", "key"]])
def test_however_cpu_threads_and_the_gpu_share_a_file_the_bytes_are_the_same(headcount, backend, flags):
    arguments = [write_pieces(), "-c", "id", *flags, "--chunk-size", 1024, "--threads", 3]
    headcount.json("count", *arguments, "--backend", "cpu", "-o", "cpu.hcs")
    stats = stats_of(headcount, *arguments, "--device", 0, "-o", "both.hcs")
    assert stats["hashed"]["cpu"] + stats["hashed"]["cuda"] == 20_000
    assert stats["decoded"]["device"] > 0
    assert bytes_of("both.hcs") == bytes_of("cpu.hcs")


@on_the_stand_in
@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [
        ("HC_STAND_IN_FAIL", "cuDevicePrimaryCtxRetain:2", "the CUDA device is out of memory"),
        ("HC_STAND_IN_FAIL", "cuInit:803", "CUDA failed (cuInit"),
        ("HC_STAND_IN_VERSION", "10020", "the NVIDIA driver is too old"),
        ("HC_STAND_IN_FAIL", "cuInit:100", None),  # a driver, but no card
    ],
)
def test_auto_says_so_when_the_gpu_does_not_start(headcount, backend, monkeypatch, setting, value, words):
    monkeypatch.setenv(setting, value)
    name = write_parquet("t.parquet", {"id": cookies(100)})
    done = headcount.run("count", name, "--device", 0, "--threads", 1, "--format", "plain")
    assert f"the GPU did not start: {words}" in warnings_of(done) if words else not warnings_of(done)
    assert done.stdout == b"100\n"


def test_auto_never_takes_an_opencl_device_that_is_the_cpu(headcount):
    devices = headcount.json("devices")
    assert {"backend": "opencl", "type": "cpu"} in [{key: row[key] for key in ("backend", "type")} for row in devices]
    if any(row["type"] == "gpu" for row in devices):
        pytest.skip("this machine has a GPU")
    stats = stats_of(headcount, write_parquet("t.parquet", {"id": cookies(100)}), "--device", 0)
    assert stats["hashed"] == {"cpu": 100, "cuda": 0, "opencl": 0}
