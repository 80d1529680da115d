"""What a count leaves behind, and a .hcs file holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InputError, UsageError
from ._keywords import ReportOptions
from ._options import Inputs, Names, Path, System, checked_settings, path_bytes, paths, plot_bytes, settings
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Sketches:
    """One sketch for each counted column and group. They never change, so threads may share them."""

    def __init__(self, handle: _native._Handle) -> None:
        self._handle = handle

    @cached_property
    def _totals(self) -> Table:
        return self.report(by=())

    def _total(self, field: str) -> int:
        if len(self._totals) != 1:
            raise UsageError(f"these sketches count {len(self._totals)} columns: report() has a row for each")
        total = self._totals[0][field]
        if total is None:
            raise InputError("some partitions were counted without this metric: report() has it for the others")
        return int(total)

    @property
    def estimate(self) -> int:
        """The distinct IDs of the one column, in all its groups together."""
        return self._total("estimate")

    @property
    def low(self) -> int:
        """The lower 95% bound of `estimate`."""
        return self._total("low")

    @property
    def high(self) -> int:
        """The upper 95% bound of `estimate`."""
        return self._total("high")

    def report(
        self,
        column: Names | None = None,
        *,
        by: Names | None = None,
        plot: Path | None = None,
        **options: Unpack[ReportOptions],
    ) -> Table:
        """A row for each metric and group. `by` merges away the keys that it leaves out.

        The options are the flags of `headcount report`, such as window="day:30", cube=True or wide=True.
        """
        chosen = checked_settings(ReportOptions, {"all_keys": by is None, **options}, column) + settings(by=by)
        return Table(_native.report(self._handle, chosen, plot_bytes(plot)))

    def export(self, system: System, *, column: str | None = None, postgres_type: str | None = None) -> Table:
        """A row for each column and group, with the other system's bytes in `sketch`. Count with `hash=system`."""
        options = settings(column=column, postgres_type=postgres_type)
        return Table(_native.export_sketches(self._handle, system, options))

    def save(self, path: Path) -> None:
        """Replaces the file whole or not at all."""
        _native.save(self._handle, path_bytes(path))

    def __bytes__(self) -> bytes:
        return _native.to_bytes(self._handle)

    def __reduce__(self) -> tuple[Callable[[bytes], Sketches], tuple[bytes]]:
        return load, (bytes(self),)

    def __or__(self, other: Sketches) -> Sketches:
        # More may follow, so a missing shard is no error yet.
        return merge([self, other], allow_partial=True) if isinstance(other, Sketches) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return bytes(self) == bytes(other) if isinstance(other, Sketches) else NotImplemented

    def __repr__(self) -> str:
        def describe(row: dict[str, Any]) -> str:
            if row["estimate"] is None:
                return f"{row['column']!r}: unknown"
            return f"{row['column']!r}: {row['estimate']:,} ({row['low']:,} to {row['high']:,}, {row['method']})"

        return f"<headcount.Sketches {', '.join(map(describe, self._totals))}>"


def load(
    source: Inputs | bytes,
    *,
    where: Names | None = None,
    allow_downgrade: bool = False,
    allow_partial: bool = False,
    join_as: str | None = None,
) -> Sketches:
    """Merges the sketch files that paths, folders, globs and URLs name; or reads the bytes of one.

    With `where`, only the groups that pass are kept, and only the parts of a store that can hold some are opened.
    """
    options = settings(where=where, allow_downgrade=allow_downgrade, allow_partial=allow_partial, join_as=join_as)
    if isinstance(source, bytes | bytearray | memoryview):
        if where:
            raise UsageError("`where` is for files: give it to report()")
        return Sketches(_native.from_bytes(bytes(source), options))
    return Sketches(_native.load(paths(source), options))


def _handle_of(part: object) -> _native._Handle:
    if not isinstance(part, Sketches):
        raise TypeError(f"only Sketches can be merged, not a {type(part).__name__}")
    return part._handle


def merge(
    parts: Iterable[Sketches], *, allow_downgrade: bool = False, allow_partial: bool = False, join_as: str | None = None
) -> Sketches:
    """The union of one or more. Unlike a chain of `|`, it copies only once, and notices a missing shard."""
    options = settings(allow_downgrade=allow_downgrade, allow_partial=allow_partial, join_as=join_as)
    return Sketches(_native.merge(map(_handle_of, parts), options))


def import_sketches(
    source: Path | bytes, system: System, *, column: str | None = None, precision: int | None = None
) -> Sketches:
    """Reads another system's sketch from its bytes or from a file, or a CSV or Parquet table of keys and sketches."""
    options = settings(column=column, precision=precision)
    if isinstance(source, bytes | bytearray | memoryview):
        return Sketches(_native.import_sketches(bytes(source), False, system, options))
    return Sketches(_native.import_sketches(path_bytes(source), True, system, options))
