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

TRIALS = Path(__file__).resolve().parents[2] / "build/tests/sketch/accuracy_trials"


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


def summed_up(count: int, trials: Sequence[tuple[float, int]]) -> Point:
    """Each trial is an estimate and its sketch's bytes."""
    errors = [estimate / count - 1 for estimate, _ in trials]
    size = fmean(size for _, size in trials)
    return Point(count, len(trials), fmean(errors), fmean(error**2 for error in errors), size=size)


def of_datasketches(seeds: int, count: int, precisions: Sequence[int]) -> Curves:
    """Each trial has IDs of its own, in two halves that are sketched apart and then merged."""
    trials: dict[tuple[str, int], list[tuple[float, int]]] = {}
    # A sketch that was never merged has a better estimator, which depends on the order of the IDs.
    whole_hll, whole_cpc = [], []
    for seed in range(seeds):
        halves = [range(seed * count + half, (seed + 1) * count, 2) for half in (0, 1)]
        hlls = [datasketches.hll_sketch(max(precisions), datasketches.HLL_4) for _ in halves]
        cpcs = [datasketches.cpc_sketch(max(precisions)) for _ in halves]
        for sketch, ids in zip(hlls + cpcs, halves * 2, strict=True):
            deque(map(sketch.update, ids), maxlen=0)
        whole_hll.append((hlls[0].get_estimate(), len(hlls[0].serialize_compact())))
        whole_cpc.append((cpcs[0].get_estimate(), len(cpcs[0].serialize())))
        for precision in precisions:
            hll_union, cpc_union = datasketches.hll_union(precision), datasketches.cpc_union(precision)
            for hll, cpc in zip(hlls, cpcs, strict=True):
                hll_union.update(hll)
                cpc_union.update(cpc)
            hll, cpc = hll_union.get_result(datasketches.HLL_4), cpc_union.get_result()
            trials.setdefault(("HLL_4", precision), []).append((hll.get_estimate(), len(hll.serialize_compact())))
            trials.setdefault(("CPC", precision), []).append((cpc.get_estimate(), len(cpc.serialize())))
    return {
        f"DataSketches {name}": [summed_up(count, trials[name, precision]) for precision in precisions]
        for name in ("HLL_4", "CPC")
    } | {
        "DataSketches HLL_4, never merged": [summed_up(count // 2, whole_hll)],
        "DataSketches CPC, never merged": [summed_up(count // 2, whole_cpc)],
    }
