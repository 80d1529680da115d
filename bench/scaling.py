"""How time and memory change with rows, threads, files and groups."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from measure import ROOT, Result, best_of
from peers import EXACT, measure_peer
from setting import Setting, bring_into_cache, cache_afresh, count_arguments, drop_from_cache
from tables import duration, megabytes, percent, table, times
from workloads import load_workloads, many_files, many_groups

COLD_TURNS = 7
STARTS = 200
STREAM_BLOCK = 100_000


def time_and_memory(result: Result) -> dict[str, str]:
    return {"Time": duration(result.seconds), "Peak memory": megabytes(result.peak_bytes)}


def rows(setting: Setting) -> str:
    """time and memory at a tenth of the rows and at all of them"""
    scale = setting.scale / 10
    tenths = {work.name: work for work in load_workloads(setting.scratch / f"scale-{scale:g}", scale)}
    lines = []
    for work in setting.workloads:
        cache_afresh(tenths[work.name].path)
        cache_afresh(work.path)
        small, large = setting.count(tenths[work.name]), setting.count(work)
        lines.append(
            {
                "Workload": work.name,
                "Time, a tenth": duration(small.seconds),
                "Time grows": f"{large.seconds / small.seconds:.1f}×",
                "Memory, a tenth": megabytes(small.peak_bytes),
                "Memory grows": f"{large.peak_bytes / small.peak_bytes:.1f}×",
            }
        )
    return table(lines)


def threads(setting: Setting) -> str:
    """one thread against all"""
    lines = []
    for work in setting.workloads:
        cache_afresh(work.path)
        one, several = setting.count(work, "--threads", 1), setting.count(work)
        lines.append(
            {
                "Workload": work.name,
                "Time, 1 thread": duration(one.seconds),
                f"Speed-up with {setting.threads}": f"{one.seconds / several.seconds:.2f}×",
            }
        )
    return table(lines)


def files(setting: Setting) -> str:
    """10,000 files of 1,000 rows, beside the peers"""
    lines = []
    file_count = setting.scaled(10_000)
    for suffix in ("parquet", "csv"):
        work = many_files(setting.scratch, suffix, file_count, 1000)
        ours = setting.count(work)
        lines.append(
            {
                f"{file_count:,} files": suffix,
                **time_and_memory(ours),
                "Error": percent(ours.error(setting.truth(work))),
            }
            | {name: duration(peer.seconds) for name, peer in setting.peers(work).items()}
        )
    return table(lines)


def cold(setting: Setting) -> str:
    """files that are not in the page cache, beside a plain read of the whole file"""
    lines = []
    for work in setting.workloads:
        if work.name not in ("int-parquet", "dictionary", "int-csv") and len(setting.workloads) > 3:
            continue
        ours, readings = [], []
        for _ in range(COLD_TURNS):
            drop_from_cache(work.path)
            ours.append(setting.headcount.seconds(*count_arguments(work)))
            drop_from_cache(work.path)
            started = time.perf_counter()
            bring_into_cache(work.path)
            readings.append(time.perf_counter() - started)
        lines.append(
            {
                "Workload": work.name,
                "Time": duration(statistics.median(ours)),
                "Reading the whole file": duration(statistics.median(readings)),
            }
        )
    return table(lines)


def written(setting: Setting) -> str:
    """files that were just written, 4 KiB at a time, beside the peers"""
    lines = []
    for work in setting.workloads:
        if work.name not in ("int-parquet", "int-csv") and len(setting.workloads) > 2:
            continue
        copy = replace(work, path=setting.scratch / f"written{work.path.suffix}")
        with open(work.path, "rb") as source, open(copy.path, "wb", buffering=0) as target:
            shutil.copyfileobj(source, target, 4096)
            os.fsync(target.fileno())
        ours = setting.count(copy)
        line = {"Workload": work.name, "Time": duration(ours.seconds)}
        if peers := setting.peers(copy):
            fastest = min(peer.seconds for peer in peers.values())
            line |= {"Fastest peer": duration(fastest), "Lead": times(fastest / ours.seconds)}
        lines.append(line)
        copy.path.unlink()
    return table(lines)


def startup(setting: Setting) -> str:
    """the whole process on the small samples"""

    def empty_process() -> float:
        started = time.perf_counter()
        subprocess.run(["true"], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    runs = {
        f"`headcount count {sample} -c user_id`": [
            setting.headcount.seconds("count", ROOT / sample, "-c", "user_id") for _ in range(STARTS)
        ]
        for sample in ("data/visits.parquet", "data/visits.csv")
    }
    runs["`true`"] = [empty_process() for _ in range(STARTS)]
    return table(
        [
            {"Command": command, "Best": duration(min(seconds)), "Median": duration(statistics.median(seconds))}
            for command, seconds in runs.items()
        ]
    )


def groups(setting: Setting) -> str:
    """a million groups of ten IDs, with 2 and with 16 threads, beside the peers"""
    work = many_groups(setting.scratch, setting.scaled(1_000_000))
    results = {f"headcount, {count} threads": setting.count(work, "--threads", count) for count in (2, 16)}
    if setting.with_peers:
        results |= setting.peers(work)
        results["DuckDB `count(distinct)`"] = measure_peer(EXACT, work, setting.threads)
        results["Polars `n_unique`"] = measure_peer(("polars", "n_unique"), work, setting.threads)
    lines = []
    for name, result in results.items():
        right = sum(estimate == 10 for estimate in result.estimates.values())
        lines.append({work.name: name, **time_and_memory(result), "Exact groups": f"{right:,}"})
    return table(lines)


def report(setting: Setting) -> str:
    """reports over 100,000 and 1,000,000 saved groups"""
    lines = []
    for group_count in (100_000, 1_000_000):
        work = many_groups(setting.scratch, setting.scaled(group_count))
        saved = work.path.with_suffix(".hcs")
        setting.headcount.seconds(*count_arguments(work), "-o", saved)
        each = best_of(partial(setting.headcount.seconds, "report", saved, "--by", "item"))
        rolled_up = best_of(partial(setting.headcount.seconds, "report", saved))
        lines.append(
            {
                "Saved": work.name,
                "File": megabytes(saved.stat().st_size),
                "A row for each group": duration(each),
                "Rolled up to one row": duration(rolled_up),
            }
        )
    return table(lines)


def consecutive_lines(block_count: int) -> Iterator[memoryview]:
    """Ten-digit numbers, all different. Only the five leading digits change from block to block, mostly just one."""
    text = b"".join(b"00000%05d\n" % number for number in range(STREAM_BLOCK))
    block = np.frombuffer(text, np.uint8).reshape(STREAM_BLOCK, -1).copy()
    for leading in range(10_000, 10_000 + block_count):
        for place, digit in enumerate(b"%d" % leading):
            if block[0, place] != digit:
                block[:, place] = digit
        yield block.data


def pipe(setting: Setting) -> str:
    """5 billion different IDs as text through a pipe, and a hundredth of that"""
    lines = []
    for block_count in (setting.scaled(500), setting.scaled(50_000)):
        ids = block_count * STREAM_BLOCK
        feed = consecutive_lines(block_count)
        seconds, peak_bytes, (row,) = setting.headcount.run_once("count", "-", "--no-header", feed=feed)
        if row["values"] != ids:
            raise ValueError(f"{ids} IDs went in, but {row['values']} were read")
        lines.append(
            {
                "IDs": f"{ids:,}",
                "Time": duration(seconds),
                "Peak memory": megabytes(peak_bytes),
                "Estimate": f"{row['estimate']:,}",
                "Error": percent(row["estimate"] / ids - 1),
                "Within its bounds": "yes" if row["low"] <= ids <= row["high"] else "no",
            }
        )
    return table(lines)
