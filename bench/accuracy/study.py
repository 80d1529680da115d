"""The accuracy study of docs/accuracy.md: bias, RMSE and coverage of every kind, from 1 ID to 10^12."""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import plots
import questions
import storing
from trial_results import Curves, Point, of_datasketches, ours, pooled

PATTERNS = ("sequential", "strided", "snowflake", "uuid", "email")
# 9 to 16 KiB each.
SUBJECTS = ("hll:14", "ull:14", "packed:14", "pcsa:11", "superloglog:14", "loglog:14", "kmv:11", "linear:17")
CLASSIC = "hll:14:classic"
MOST_HASHED = 10**6
# Dense where the estimators meet.
COUNTS = sorted(
    {1, 10, 100, 300, 2048, 8192, 32768, 40960, 43000}
    | {round(10 ** (step / 8)) for step in range(24, 49)}
    | {round(10 ** (step / 2)) for step in range(13, 25)}
)
# The kinds whose bounds must hold from 93% to 97% of the time, and more sizes to check them at.
PROMISED = {"hll": (10, 12, 16), "ull": (10, 12, 16), "packed": (13, 16), "kmv": (6, 10, 14), "linear": (15, 20, 24)}
HELD = (0.93, 0.97)
PACKED_PRODUCT = 2.1
PACKED_LARGEST = 1.1
PEER_COUNT = 50_000
PEER_PRECISIONS = range(8, 12)


def label(subject: str) -> str:
    kind, precision, *classic = subject.split(":")
    return " ".join([kind, "-p", precision, *classic])


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print()


def estimated(points: Iterable[Point]) -> list[Point]:
    """Without the exact counts, nor that at which kmv has just k IDs, and knows that it has no fewer."""
    return [point for point in points if point.exact == 0 and point.count != point.size / 8]


def held(points: Sequence[Point]) -> str:
    return f"{min(point.coverage for point in points):.1%} to {max(point.coverage for point in points):.1%}"


def summary_row(subject: str, points: Sequence[Point]) -> list[str]:
    points = estimated(points)
    large = [point for point in points if point.count >= MOST_HASHED]
    return [
        f"`{label(subject)}`",
        f"{points[-1].size:,.0f}",
        f"{pooled(large).rmse:.2%}",
        f"{fmean(point.predicted**2 for point in large) ** 0.5:.2%}",
        f"{max((point.bias for point in points), key=abs):+.2%}",
        held(points),
    ]


def pattern_row(subject: str, runs: Sequence[Curves]) -> list[str]:
    points = (point for run in runs for point in run[subject] if point.count == MOST_HASHED)
    return [f"`{subject.split(':')[0]}`", *(f"{p.rmse:.2%}, {p.bias:+.2%}, {p.coverage:.1%}" for p in points)]


def study_kinds(pool: ThreadPoolExecutor, seeds: int, folder: Path) -> Curves:
    runs = list(pool.map(lambda pattern: ours(pattern, seeds, COUNTS, [*SUBJECTS, CLASSIC]), PATTERNS))
    curves = {name: [pooled(same) for same in zip(*(run[name] for run in runs), strict=True)] for name in runs[0]}
    header = ["Kind", "Bytes in a file", "RMSE from 10^6 IDs", "Theory", "Worst bias", "Bounds held"]
    print_table(header, (summary_row(subject, points) for subject, points in curves.items()))
    print_table(["Kind", *PATTERNS], (pattern_row(subject, runs) for subject in SUBJECTS))

    title = f"{seeds:,} seeds for each of {len(PATTERNS)} ID patterns"
    plots.by_count({label(name): curves[name] for name in SUBJECTS}, title, folder / "accuracy-kinds.svg")
    middle = {label(name): [p for p in curves[name] if 1000 <= p.count <= MOST_HASHED] for name in ("hll:14", CLASSIC)}
    plots.by_count(middle, title, folder / "accuracy-classic.svg")
    return {name: curves[name] for name in SUBJECTS if name.split(":")[0] in PROMISED}


def study_sizes(pool: ThreadPoolExecutor, seeds: int) -> Curves:
    def run(subject: str) -> list[Point]:
        kind, precision = subject.split(":")
        size = 2 ** int(precision)
        counts = (round(size * 2 ** (step / 2)) + 1 for step in range(-17, 5 if kind == "linear" else 9))
        # The first count past a small set is capped from below.
        least = min(size / {"linear": 64, "packed": 16}.get(kind, 8), 2**15) + 1
        wanted = sorted({count for count in counts if least < count <= MOST_HASHED})
        return estimated(ours("sequential", seeds, wanted, [subject])[subject])

    subjects = [f"{kind}:{precision}" for kind, precisions in PROMISED.items() for precision in precisions]
    curves = dict(zip(subjects, pool.map(run, subjects), strict=True))
    rows = ([f"`{label(name)}`", f"{p[0].count:,} to {p[-1].count:,}", held(p)] for name, p in curves.items())
    print_table(["Kind", "IDs", "Bounds held"], rows)
    return curves


def study_hash(folder: Path) -> None:
    counts = [count for count in COUNTS if count <= MOST_HASHED]
    patterns = {"Philox": "sequential", "no hash": "unhashed"}
    curves = {name: ours(pattern, 1, counts, ["hll:14"])["hll:14"] for name, pattern in patterns.items()}
    rows = ([name, f"{MOST_HASHED * (1 + points[-1].bias):,.0f}"] for name, points in curves.items())
    print_table(["Hash", "Estimate for 10^6 sequential IDs"], rows)
    plots.unhashed(curves, folder / "accuracy-hash.svg")


def bits_times_variance(points: Sequence[Point]) -> float:
    return fmean(8 * point.size * point.mean_square for point in points)


def study_packed(points: Sequence[Point]) -> list[str]:
    """Returns the misses."""
    large = [point for point in points if point.count >= MOST_HASHED]
    product, largest = bits_times_variance(large), max(point.size for point in points) / pooled(large).size
    header = ["Sketch", "Bits times variance from 10^6 IDs", "Largest mean size at any count, to that of a full one"]
    print_table(header, [["`packed -p 14`", f"{product:.2f}", f"{largest:.3f}"]])
    return ["packed is not as small as promised"] * (product > PACKED_PRODUCT or largest > PACKED_LARGEST)


def study_peers(seeds: int, folder: Path) -> list[str]:
    """Returns the misses."""
    kinds = ("hll", "ull", "packed")
    own = ours("sequential", seeds, [PEER_COUNT], [f"{kind}:{p}" for kind in kinds for p in PEER_PRECISIONS])
    curves = {f"headcount {kind}": [own[f"{kind}:{p}"][0] for p in PEER_PRECISIONS] for kind in kinds}
    curves |= of_datasketches(seeds, PEER_COUNT, PEER_PRECISIONS)

    def row(name: str, points: Sequence[Point]) -> list[str]:
        product = bits_times_variance(points)
        return [
            name,
            f"{points[-1].size:,.0f}",
            f"{points[-1].rmse:.2%}",
            f"{product:.2f}",
            f"{(product / 8192) ** 0.5:.2%}",
        ]

    header = ["Sketch", "Bytes at -p 11", "RMSE at -p 11", "Bits times variance", "RMSE scaled to 1,024 bytes"]
    print_table(header, map(row, curves, curves.values()))
    plots.by_size(
        {name: points for name, points in curves.items() if "never" not in name},
        f"{PEER_COUNT:,} IDs, {seeds:,} trials, after a merge",
        folder / "accuracy-peers.svg",
    )
    return ["packed is not as small as promised"] * (bits_times_variance(curves["headcount packed"]) > PACKED_PRODUCT)


def study_questions(seeds: int) -> list[str]:
    """Returns the misses."""
    runs = {precision: questions.coverage(precision, seeds) for precision in questions.PRECISIONS}
    cells = {figure: [run[figure] for run in runs.values()] for figure in runs[questions.PRECISIONS[0]]}
    rows = ([figure, *(f"{min(each):.1%} to {max(each):.1%}" for each in shares)] for figure, shares in cells.items())
    print_table(["Figure", *(f"`kmv -p {precision}`" for precision in runs)], rows)
    return [
        f"{figure} at -p {precision}: the bounds held {share:.1%} of the time"
        for precision, run in runs.items()
        for figure, shares in run.items()
        for cell, share in enumerate(shares)
        if share < HELD[0] or (share > HELD[1] and not questions.is_coarse(figure, cell, precision))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000, help="for each pattern (default: 1000)")
    parser.add_argument("--plots", type=Path, default=Path(__file__).resolve().parents[2] / "docs", metavar="FOLDER")
    parser.add_argument("--questions", action="store_true", help="study only retention, pairs of groups and HAVING")
    parser.add_argument("--times", action="store_true", help="only time the writing and reading of one sketch")
    arguments = parser.parse_args()
    if arguments.times:
        print_table(storing.HEADER, storing.rows())
        return
    misses = study_questions(3 * arguments.seeds)
    if arguments.questions:
        sys.exit("\n".join(misses) or None)
    arguments.plots.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        promised = study_kinds(pool, arguments.seeds, arguments.plots) | study_sizes(pool, 3 * arguments.seeds)
    study_hash(arguments.plots)
    misses += study_packed(promised["packed:14"]) + study_peers(arguments.seeds, arguments.plots)
    misses += [
        f"{label(name)} at {point.count:,} IDs: the bounds held {point.coverage:.1%} of the time"
        for name, points in promised.items()
        for point in estimated(points)
        if not HELD[0] <= point.coverage <= HELD[1]
    ]
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
