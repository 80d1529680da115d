"""Runs the trials: ours through accuracy_trials, DataSketches' through its Python package."""

import csv
import math
import subprocess
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import datasketches

TRIALS = Path(__file__).resolve().parents[2] / "build/tests/accuracy_trials"


@dataclass(frozen=True)
class Point:
    """Means over the trials of one subject at one count. Errors are relative."""

    count: int
    trials: int
    bias: float
    mean_square: float
    coverage: float = math.nan
    exact: float = 0
    predicted: float = math.nan
    size: float = 0

    @property
    def rmse(self) -> float:
        return math.sqrt(self.mean_square)


Curves = dict[str, list[Point]]
# A relative error, and the bytes of the sketch.
Trial = tuple[float, int]


def ours(pattern: str, seeds: int, counts: Iterable[int], subjects: Iterable[str]) -> Curves:
    command = [str(TRIALS), pattern, str(seeds), ",".join(map(str, counts)), *subjects]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    curves: Curves = {}
    for subject, count, trials, *means in csv.reader(lines[1:]):
        curves.setdefault(subject, []).append(Point(int(count), int(trials), *map(float, means)))
    return curves


def pooled(points: Sequence[Point]) -> Point:
    weights = [point.trials for point in points]

    def mean(field: str) -> float:
        return sum(getattr(point, field) * point.trials for point in points) / sum(weights)

    means = map(mean, ("bias", "mean_square", "coverage", "exact", "predicted", "size"))
    return Point(points[0].count, sum(weights), *means)


def summed_up(count: int, trials: Sequence[Trial]) -> Point:
    errors = [error for error, _ in trials]
    size = fmean(size for _, size in trials)
    return Point(count, len(trials), fmean(errors), fmean(error**2 for error in errors), size=size)


def peer_trial(precision: int, ids: range) -> dict[str, Trial]:
    """The IDs come in two halves, which are sketched apart and then merged."""
    hll_union, cpc_union = datasketches.hll_union(precision), datasketches.cpc_union(precision)
    for half in (list(ids[0::2]), list(ids[1::2])):
        hll, cpc = datasketches.hll_sketch(precision, datasketches.HLL_4), datasketches.cpc_sketch(precision)
        for sketch, union in ((hll, hll_union), (cpc, cpc_union)):
            deque(map(sketch.update, half), maxlen=0)
            union.update(sketch)
    merged_hll, merged_cpc = hll_union.get_result(datasketches.HLL_4), cpc_union.get_result()
    # A sketch that was never merged has a better estimator, which depends on the order of the IDs.
    return {
        "HLL_4": (merged_hll.get_estimate() / len(ids) - 1, len(merged_hll.serialize_compact())),
        "CPC": (merged_cpc.get_estimate() / len(ids) - 1, len(merged_cpc.serialize())),
        "HLL_4, never merged": (hll.get_estimate() / len(half) - 1, len(hll.serialize_compact())),
        "CPC, never merged": (cpc.get_estimate() / len(half) - 1, len(cpc.serialize())),
    }


def of_datasketches(seeds: int, count: int, precisions: Sequence[int]) -> Curves:
    """Its HLL takes no seed, so each trial has IDs of its own."""
    curves: Curves = {}
    for precision in precisions:
        trials = [peer_trial(precision, range(seed * count, (seed + 1) * count)) for seed in range(seeds)]
        for name in trials[0]:
            curves.setdefault(f"DataSketches {name}", []).append(summed_up(count, [trial[name] for trial in trials]))
    return curves
