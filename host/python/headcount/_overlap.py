"""What sets of IDs share: overlap and retention."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, overload

from . import _native
from ._data import Data, readable
from ._errors import UsageError
from ._keywords import OverlapOptions
from ._options import Names, Path, Settings, checked_settings, plot_bytes, settings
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


def _source(data: Sketches | Data, options: Settings) -> object:
    return data._handle if isinstance(data, Sketches) else readable(data, options)


def retention(
    data: Sketches | Data,
    column: str | None = None,
    *,
    by: str,
    plot: Path | None = None,
    **options: Unpack[OverlapOptions],
) -> Table:
    """Rows of cohort, period, estimate, low and high, for a key of time such as "ts:week"."""
    chosen = checked_settings(OverlapOptions, options, column) + settings(by=by)
    return Table(_native.retention(_source(data, chosen), chosen, plot_bytes(plot)))


@overload
def overlap(*sets: Sketches | Data, column: str | None = None, **options: Unpack[OverlapOptions]) -> Overlap: ...


@overload
def overlap(
    *sets: Sketches | Data,
    column: str | None = None,
    by: Names,
    plot: Path | None = None,
    **options: Unpack[OverlapOptions],
) -> Table: ...


def overlap(
    *sets: Sketches | Data,
    column: str | None = None,
    by: Names | None = None,
    plot: Path | None = None,
    **options: Unpack[OverlapOptions],
) -> Overlap | Table:
    """Each set is Sketches, a sketch file, a store, "INPUT:COLUMN", or anything that `count` takes.

    With `by` there is one set, and the result has a row for each pair of its groups.
    """
    chosen = checked_settings(OverlapOptions, options, column) + settings(by=by)
    sources = tuple(_source(each, chosen) for each in sets)
    if by and len(sources) == 1:
        return Table(_native.overlap_by(sources[0], chosen, plot_bytes(plot)))
    if plot is not None:
        raise UsageError("`plot` draws the pairs of one set's groups: give one set, and `by`")
    (row,) = Table(_native.overlap(sources, chosen))
    return Overlap(
        **{
            name: Estimate(row[f"{name}.estimate"], row[f"{name}.low"], row[f"{name}.high"])
            for name in Overlap.__annotations__
            if f"{name}.estimate" in row
        }
    )
