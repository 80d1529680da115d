"""Figures as Markdown."""

import math
from collections.abc import Sequence

MISSING = "–"


def table(rows: Sequence[dict[str, str]]) -> str:
    """The first column is a name, and the others are figures. One without any figure is left out."""
    headings = [heading for heading in rows[0] if any(row[heading] != MISSING for row in rows)]
    lines = [headings, *([row[heading] for heading in headings] for row in rows)]
    widths = [max(4, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    return "\n".join(
        "| " + " | ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) + " |" for line in lines
    )


def three_digits(value: float) -> str:
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value))) if value else 0}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    return f"{three_digits(seconds)} s" if seconds >= 1 else f"{seconds * 1000:.{int(seconds < 0.1)}f} ms"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.{int(size < 1e7)}f} MB"


def times(ratio: float) -> str:
    """Rounded down, so that a ratio just short of 1 does not read as a tie."""
    return f"{math.floor(ratio * 100) / 100:.2f}×"


def percent(error: float, grouped: bool = False) -> str:
    return f"{error:.2%} rms" if grouped else f"{error:+.2%}".replace("-", "−")
