"""Results. The library holds their columns, which data frames borrow through Arrow; rows are made when asked for."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, overload

from . import _native
from ._options import Path, path_bytes

_ROWS_AT_ONCE = 4096
_ROWS_SHOWN = 10  # at each end
_EPOCH = datetime(1970, 1, 1)


def _after_epoch(ticks: int, scale: int) -> datetime:
    return _EPOCH + timedelta(microseconds=ticks * 10**6 // 10**scale)


# From a typed key as the library gives it, and the digits after its point, to its value.
_READINGS: dict[str | None, Callable[[Any, int], object]] = {
    "decimal": lambda label, _: Decimal(label),
    "date": lambda days, _: date(1970, 1, 1) + timedelta(days),
    "time": lambda ticks, scale: _after_epoch(ticks, scale).time(),
    "instant": lambda ticks, scale: _after_epoch(ticks, scale).replace(tzinfo=timezone.utc),
    "local time": _after_epoch,
}


class Table:
    """Rows, each a dict with the names of the command's JSON fields. A key's field is `group.KEY`."""

    def __init__(self, handle: _native._Table, typed: bool = False) -> None:
        self._handle = handle
        self._typed = typed
        self._length, self._fields = _native.table_fields(handle)
        self._names = [
            (heading if typed else name).decode(errors="surrogateescape") for name, heading, *_ in self._fields
        ]

    def _cells(self, field: int, first: int, end: int) -> list[Any]:
        cells = _native.table_cells(self._handle, field, first, end, self._typed)
        *_, reading, scale = self._fields[field]
        if not self._typed or not reading:
            return cells
        values = {cell: _READINGS[reading](cell, scale) for cell in set(cells) - {None}}
        return list(map(values.get, cells))

    def _rows(self, first: int, end: int) -> list[dict[str, Any]]:
        columns = [self._cells(field, first, end) for field in range(len(self._names))]
        return [dict(zip(self._names, cells, strict=True)) for cells in zip(*columns, strict=True)]

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, row: int) -> dict[str, Any]: ...

    @overload
    def __getitem__(self, row: slice) -> list[dict[str, Any]]: ...

    def __getitem__(self, row: int | slice) -> dict[str, Any] | list[dict[str, Any]]:
        chosen = range(len(self))[row]
        if isinstance(chosen, int):
            return self._rows(chosen, chosen + 1)[0]
        return self._rows(chosen[0], chosen[-1] + 1) if chosen and chosen.step == 1 else [self[at] for at in chosen]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for first in range(0, len(self), _ROWS_AT_ONCE):
            yield from self[first : first + _ROWS_AT_ONCE]

    def __getstate__(self) -> tuple[list[tuple[Any, ...]], bool]:
        return _native.table_state(self._handle), self._typed

    def __setstate__(self, state: tuple[list[tuple[Any, ...]], bool]) -> None:
        vars(self).update(vars(Table(_native.table_of_state(state[0]), state[1])))

    def __repr__(self) -> str:
        return f"<headcount.Table of {len(self)} rows: {', '.join(map(repr, self._names))}>"

    def _repr_html_(self) -> str:
        """For notebooks: the first and the last rows."""
        is_cut = len(self) > 2 * _ROWS_SHOWN
        gap = dict.fromkeys(self._names, "…")
        rows = [*self[:_ROWS_SHOWN], gap, *self[-_ROWS_SHOWN:]] if is_cut else self[:]
        head = "".join(f"<th>{_as_html(name)}</th>" for name in self._names)
        body = "".join(f"<tr>{''.join(f'<td>{_as_html(cell)}</td>' for cell in row.values())}</tr>" for row in rows)
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
            f"<p>{len(self):,} {'row' if len(self) == 1 else 'rows'}</p>"
        )

    def typed(self) -> Table:
        """With plain names for the keys (`day` for `group.day`), and each key in its own type in place of text."""
        return Table(self._handle, typed=True)

    def save(self, path: Path) -> None:
        """As `-o` does: in the format that the name ends in, which is .parquet, .csv, .json or .jsonl."""
        _native.save_table(self._handle, path_bytes(path))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.table_stream(self._handle, self._typed)

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self)

    def to_pandas(self) -> Any:
        import pandas

        try:
            import pyarrow
        except ImportError:
            return pandas.DataFrame(self[:], columns=self._names)

        # NumPy would turn whole numbers into floats to hold a null, and round large keys.
        nullable = {pyarrow.int64(): "Int64", pyarrow.uint64(): "UInt64", pyarrow.bool_(): "boolean"}

        def convert(column: Any) -> Any:
            if column.null_count and column.type in nullable:
                return pandas.api.types.pandas_dtype(nullable[column.type]).__from_arrow__(column)
            if pyarrow.types.is_integer(column.type) or pyarrow.types.is_floating(column.type):
                # A copy, since the library's memory must not be written to.
                return column.to_numpy().copy()
            return column.to_pandas(date_as_object=False).copy(deep=pyarrow.types.is_temporal(column.type))

        columns = pyarrow.RecordBatchReader.from_stream(self).read_all().columns
        return pandas.DataFrame(dict(zip(self._names, map(convert, columns), strict=True)), copy=False)


def _as_html(cell: object) -> str:
    text = "" if cell is None else cell.hex() if isinstance(cell, bytes) else str(cell)
    return html.escape(text.encode(errors="surrogateescape").decode(errors="backslashreplace"))
