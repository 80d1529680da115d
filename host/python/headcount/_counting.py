"""From files, data frames and arrays to sketches."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Protocol

from . import _native
from ._errors import InputError
from ._options import CountOptions, FrequencyOptions, Inputs, Names, Path, Settings, checked_settings, path_bytes, paths
from ._sketches import Sketches
from ._table import Table

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> object: ...


# Arrow's names for NumPy's numbers.
_FORMATS = {
    "i1": "c",
    "i2": "s",
    "i4": "i",
    "i8": "l",
    "u1": "C",
    "u2": "S",
    "u4": "I",
    "u8": "L",
    "f2": "e",
    "f4": "f",
    "f8": "g",
}


def _count_through_pyarrow(values: object, options: Settings) -> _native._Handle:
    import pyarrow

    array = pyarrow.array(values)
    chunks = array if isinstance(array, pyarrow.ChunkedArray) else pyarrow.chunked_array([array])
    return _native.count_stream(chunks.__arrow_c_stream__(), options)


def _count_numpy(array: NDArray[Any], options: Settings) -> _native._Handle:
    import numpy

    if array.ndim != 1:
        raise TypeError(f"an array of IDs has one dimension, not {array.ndim}")
    arrow_format = _FORMATS.get(array.dtype.str[1:])
    if arrow_format and not hasattr(array, "mask"):
        numbers = numpy.ascontiguousarray(array, array.dtype.newbyteorder("="))
        return _native.count_numbers(numbers.ctypes.data, len(numbers), arrow_format, options)
    # pyarrow would cut NumPy's strings of fixed width at their first zero.
    return _count_through_pyarrow(array.astype(object) if array.dtype.kind in "SU" else array, options)


def _refuse_polars_objects(data: object) -> None:
    """Polars hands them over as their addresses, with nothing to tell those from IDs."""
    polars = sys.modules.get("polars")
    if polars and isinstance(data, polars.DataFrame | polars.Series):
        for series in [data] if isinstance(data, polars.Series) else data:
            if series.dtype == polars.Object:
                raise InputError(f"column {series.name!r} holds Python objects\n  Leave it out, or make it text")


def count(
    data: Inputs | ArrowStream | ArrowArray | NDArray[Any], column: Names | None = None, **options: Unpack[CountOptions]
) -> Sketches:
    """Counts the distinct IDs in files, folders, globs and URLs, in Arrow data, or in a NumPy array.

    The options are the flags of `headcount count`, such as by=["ts:day", "country"] or precision=16.
    """
    chosen = checked_settings(CountOptions, options, column)
    if hasattr(data, "__arrow_c_stream__"):
        _refuse_polars_objects(data)
        return Sketches(_native.count_stream(data.__arrow_c_stream__(), chosen))
    if hasattr(data, "__arrow_c_array__"):
        return Sketches(_count_through_pyarrow(data, chosen))
    if "numpy" in sys.modules and isinstance(data, sys.modules["numpy"].ndarray):
        return Sketches(_count_numpy(data, chosen))
    return Sketches(_native.count(paths(data), chosen))


def update(path: Path, inputs: Inputs, column: Names | None = None, **options: Unpack[CountOptions]) -> Sketches:
    """Counts only the files that the sketch file at `path` does not hold yet, and saves it again."""
    return Sketches(_native.update(path_bytes(path), paths(inputs), checked_settings(CountOptions, options, column)))


def frequency(inputs: Inputs, column: str | None = None, **options: Unpack[FrequencyOptions]) -> Table:
    """How often each ID occurs in files, by Morris counters: rows of id, estimate, low and high."""
    return Table(_native.frequency(paths(inputs), checked_settings(FrequencyOptions, options, column)))
