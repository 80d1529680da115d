"""What sets of IDs share."""

from __future__ import annotations

import os
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from . import _native
from ._options import OverlapOptions, Path, checked_settings, paths
from ._sketches import Sketches
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Estimate:
    """With its 95% bounds."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Overlap:
    """The last two are there only for two sets."""

    union: Estimate
    intersection: Estimate
    jaccard: Estimate
    only_first: Estimate | None = None
    only_second: Estimate | None = None


def overlap(*sets: Sketches | Path, column: str | None = None, **options: Unpack[OverlapOptions]) -> Overlap:
    """Each set is Sketches, a sketch file, an input, or "INPUT:COLUMN"."""
    chosen = checked_settings(OverlapOptions, options, column)
    with ExitStack() as cleanup:
        names = []
        for number, each in enumerate(sets, 1):
            if isinstance(each, Sketches):
                # The library takes sets by name.
                name = os.path.join(cleanup.enter_context(TemporaryDirectory()), f"set {number}")
                each.save(name)
                each = name
            names.append(each)
        (row,) = Table(_native.overlap(paths(names), chosen))
    return Overlap(
        **{
            name: Estimate(row[f"{name}.estimate"], row[f"{name}.low"], row[f"{name}.high"])
            for name in Overlap.__annotations__
            if f"{name}.estimate" in row
        }
    )
