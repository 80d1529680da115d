"""How often the bounds of retention, of the overlap of groups and of HAVING hold, through the Python package."""

import itertools
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow as pa

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "build/python"))
import headcount

DAYS = 8
USERS = 40_000
PRECISIONS = (8, 10, 12)
MEASURES = ("union", "intersection", "jaccard", "only_first", "only_second")


def visits() -> list[set[int]]:
    """Days of unlike sizes, on which users arrive, and then come back less and less."""
    random = np.random.default_rng(0)
    arrival = random.choice(DAYS, USERS, p=[0.2, 0.1, 0.15, 0.05, 0.1, 0.2, 0.1, 0.1])
    chances = (np.where(arrival <= day, 1 / (1 + 0.5 * np.abs(day - arrival)), 0) for day in range(DAYS))
    return [set(np.flatnonzero(random.random(USERS) < chance).tolist()) for chance in chances]


def true_retention(days: list[set[int]]) -> Iterator[int]:
    for start, ids in enumerate(days):
        cohort = ids.difference(*days[:start])
        yield from (len(cohort & later) for later in days[start:])


def true_pairs(days: list[set[int]]) -> Iterator[tuple[float, ...]]:
    for a, b in itertools.combinations(days, 2):
        yield len(a | b), len(a & b), len(a & b) / len(a | b), len(a - b), len(b - a)


def true_having(days: list[set[int]]) -> dict[str, int]:
    """Each user has one row for each day, and day 0 is 1970-01-01."""
    visited = Counter(itertools.chain(*days)).values()
    return {
        "count(DISTINCT day) >= 3": sum(count >= 3 for count in visited),
        "count(DISTINCT day) = 7": sum(count == 7 for count in visited),
        "any(day = 1970-01-01) AND NOT any(day = 1970-01-02)": len(days[0] - days[1]),
        "count(*) >= 2": sum(count >= 2 for count in visited),
    }


def is_coarse(figure: str, cell: int, precision: int) -> bool:
    """If fewer than five IDs of a sample pass, the answer has too few values for bounds that hold just 95%."""
    return figure.startswith("HAVING") and list(true_having(visits()).values())[cell] * 2**precision < 5 * USERS


def coverage(precision: int, seeds: int) -> dict[str, list[float]]:
    """For each kind of figure, the share of seeds for which the bounds held, cell by cell."""
    days = visits()
    cohorts, pairs = list(true_retention(days)), list(true_pairs(days))
    having = true_having(days)
    metrics = [f"id HAVING {test}" for test in having]
    dates = pa.array([day for day, ids in enumerate(days) for _ in ids], pa.date32())
    rows = pa.table({"day": dates, "id": [each for ids in days for each in ids]})
    held: dict[tuple[str, int], list[bool]] = defaultdict(list)
    for seed in range(seeds):
        sketches = headcount.count(rows, "id", by="day", sketch="kmv", precision=precision, seed=seed, threads=1)
        # With one row for each ID, the cap at the number of values would give the true count away.
        sketches |= sketches
        for cell, (row, truth) in enumerate(zip(headcount.retention(sketches, by="day"), cohorts, strict=True)):
            held["retained" if row["period"] else "new IDs", cell].append(row["low"] <= truth <= row["high"])
        for cell, (row, truths) in enumerate(zip(headcount.overlap(sketches, by="day"), pairs, strict=True)):
            for measure, size in zip(MEASURES, truths, strict=True):
                held[measure, cell].append(row[f"{measure}.low"] <= size <= row[f"{measure}.high"])
        counted = headcount.count(rows, metrics, precision=precision, seed=seed, threads=1).report()
        stored = sketches.report(by=(), column=[metric for metric in metrics if "count(*)" not in metric])
        for source, answers in ("inputs", counted), ("sketches", stored):
            for cell, (row, truth) in enumerate(zip(answers, having.values(), strict=False)):
                held[f"HAVING, from {source}", cell].append(row["low"] <= truth <= row["high"])
    shares = defaultdict(list)
    for (figure, _), verdicts in held.items():
        shares[figure].append(fmean(verdicts))
    return shares
