"""The report, as Markdown."""

import datetime
import html
import os
from collections.abc import Iterable, Sequence

from gpu_check.session import Row, Verdict

TARGET_PERCENT = 90
TARGET_FILE_PERCENT = 85
TARGET_SPEEDUP = 2
TARGET_GROUPS = 1024


def cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
    text = html.escape(" ".join(str("" if value is None else value).split()), quote=False)
    return text.translate({ord(mark): f"\\{mark}" for mark in "\\|[*`"})


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *([cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def whole(rows: list[Row], source: str) -> list[Row]:
    return [row for row in rows if (row["source"], row["stage"]) == (source, "all")]


def targets(figures: dict[str, list[Row]]) -> str:
    found: list[list[object]] = []
    for source, ceiling in [("resident", "copy bandwidth"), ("streamed", "pinned copy rate")]:
        for row in whole(figures.get("sources", []), source):
            goal = f"{source} IDs at {TARGET_PERCENT}% of the {ceiling}"
            found.append([goal, f"{row['percent']}%", "met" if row["percent"] >= TARGET_PERCENT else "missed"])
    for name in ["uuid-snappy", "typical job"]:
        if rows := figures.get(name):
            device, cpu = whole(rows, "file")
            speedup, percent = cpu["seconds"] / device["seconds"], device["percent"]
            goal = f"{name} at {TARGET_FILE_PERCENT}% of the pinned copy rate"
            found.append([goal, f"{percent}%", "met" if percent >= TARGET_FILE_PERCENT else "missed"])
            goal = f"{name} at {TARGET_SPEEDUP} times the CPU's speed on all cores"
            measured = f"{speedup:.2f} times, after a start of {rows[0]['seconds']:.2f} s"
            found.append([goal, measured, "met" if speedup >= TARGET_SPEEDUP else "missed"])
    resident = whole(figures.get("groups", []), "resident")
    for row in [row for row in resident if row["groups"] == TARGET_GROUPS]:
        share = resident[0]["seconds"] / row["seconds"]
        goal = f"{TARGET_GROUPS:,} resident groups, {row['spread']}, at half the ungrouped rate"
        found.append([goal, f"{share:.0%}", "met" if share >= 0.5 else "missed"])
    return table(["target on an H100", "measured", ""], found)


def summary(devices: list[str], is_rehearsal: bool, verdicts: list[Verdict], has_ended: bool) -> str:
    counts = {name: sum(each.outcome == name for each in verdicts) for name in ["passed", "FAILED", "skipped"]}
    title = "Rehearsal on the stand-in driver: no GPU was used" if is_rehearsal else "GPU check"
    return (
        f"# {title}\n\n{datetime.date.today()}, {len(os.sched_getaffinity(0))} CPU cores. "
        f"{cell('; '.join(devices))}.\n\n"
        f"{counts['passed']} checks passed, {counts['FAILED']} failed and {counts['skipped']} were skipped."
        f"{'' if has_ended else ' The run had not ended when this was written.'}"
    )


def details(verdicts: list[Verdict]) -> str:
    return "## Checks\n\n" + table(["check", "outcome", ""], ([v.check, v.outcome, v.detail] for v in verdicts))


def benchmarks(figures: dict[str, list[Row]], plotted: Sequence[str]) -> str:
    sections = []
    for name, rows in figures.items():
        plot = f"\n\n![]({name}.svg)" if name in plotted else ""
        sections.append(f"## Benchmark: {name}\n\n{table(list(rows[0]), (row.values() for row in rows))}{plot}")
    return "\n\n".join(sections)
