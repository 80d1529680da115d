"""Results, as rows and as data frames."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, overload

_TEXT, _COUNT, _REAL, _BYTES = range(4)


class Table:
    """Rows, each a dict with the names of the command's JSON fields. A key's field is `group.KEY`."""

    def __init__(self, fields: list[tuple[bytes, int, list[Any]]]) -> None:
        self._cells = {name.decode(errors="surrogateescape"): cells for name, _, cells in fields}
        self._types = [field_type for _, field_type, _ in fields]

    def __len__(self) -> int:
        return len(next(iter(self._cells.values())))

    @overload
    def __getitem__(self, row: int) -> dict[str, Any]: ...

    @overload
    def __getitem__(self, row: slice) -> list[dict[str, Any]]: ...

    def __getitem__(self, row: int | slice) -> dict[str, Any] | list[dict[str, Any]]:
        if isinstance(row, slice):
            return [self[each] for each in range(len(self))[row]]
        return {name: cells[row] for name, cells in self._cells.items()}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<headcount.Table of {len(self)} rows: {', '.join(map(repr, self._cells))}>"

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame({name: cells for name, _, cells in self._typed()})

    def to_polars(self) -> Any:
        import polars

        types = [polars.String, polars.Int64, polars.Float64, polars.Binary]
        return polars.DataFrame([polars.Series(name, cells, types[kind]) for name, kind, cells in self._typed()])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow

        types = [pyarrow.string(), pyarrow.int64(), pyarrow.float64(), pyarrow.binary()]
        table = pyarrow.table({name: pyarrow.array(cells, types[kind]) for name, kind, cells in self._typed()})
        return table.__arrow_c_stream__(requested_schema)

    def _typed(self) -> Iterator[tuple[str, int, list[Any]]]:
        """Data frames hold only valid UTF-8 as text, so a field with other bytes becomes binary."""
        for (name, cells), kind in zip(self._cells.items(), self._types, strict=True):
            try:
                if kind == _TEXT:
                    "".join(filter(None, cells)).encode()
            except UnicodeEncodeError:
                yield name, _BYTES, [None if cell is None else cell.encode(errors="surrogateescape") for cell in cells]
            else:
                yield name, kind, cells


def table_of_export(fields: list[tuple[bytes, int, list[Any]]]) -> Table:
    """Its last field holds sketches in hexadecimal, with a prefix for Postgres."""
    *keys, (name, _, sketches) = fields
    return Table([*keys, (name, _BYTES, [bytes.fromhex(digits.removeprefix("\\x")) for digits in sketches])])
