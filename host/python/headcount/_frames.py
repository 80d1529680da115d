"""Data frames and arrays as Arrow streams. Only the columns that the options name are converted."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any
from uuid import UUID

from . import _native
from ._errors import InputError
from ._options import Settings

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Python objects are converted so many at a time, while the library's other threads count those before them.
_ROWS_AT_ONCE = 1 << 16
_LEAST_CHUNK_ROWS = 1 << 14

# Arrow's names for NumPy's numbers.
_FORMATS = dict(zip(["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"], "csilCSILefg", strict=True))

_NOT_IN_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalnum())


def is_instance(data: object, module: str, *classes: str) -> bool:
    """Without importing a package that the user has not."""
    return module in sys.modules and isinstance(data, tuple(getattr(sys.modules[module], name) for name in classes))


def _encode(name: object) -> bytes:
    return str(name).encode(errors="surrogateescape")


def _letters(text: bytes) -> bytes:
    return text.translate(None, _NOT_IN_WORDS).lower()


def named_columns(names: Iterable[object], options: Settings, among: tuple[str, ...]) -> list[int]:
    """The places of the names that those options hold as whole words, whatever their letter case and punctuation."""
    text = b"\n".join(value for option, value in options if value and option in among)
    letters = _letters(text)

    def is_whole(word: bytes) -> bool:
        spaced = rb"[\W_]*?".join(re.escape(word[at : at + 1]) for at in range(len(word)))
        return not word or bool(re.search(rb"(?<!\w)_*%s_*(?!\w)" % spaced, text, re.IGNORECASE))

    words = (_letters(_encode(name)) for name in names)
    return [place for place, word in enumerate(words) if word in letters and is_whole(word)]


def needed_columns(names: Iterable[object], options: Settings) -> list[int]:
    """The places of all columns that the library could take an option to mean; empty if any could be needed."""
    given = {name for name, _ in options}
    if "all-columns" in given or not given & {"column", "key"}:
        return []
    return named_columns(names, options, ("column", "key", "by", "where"))


def _with_other_names(
    pieces: Iterable[Any], names: Sequence[object], places: Sequence[int], categories: Sequence[object] = ()
) -> object:
    """Each piece has the columns at `places`. `categories` has for each None, or what its codes stand for."""
    chosen = dict(zip(places, categories, strict=True)) if categories else dict.fromkeys(places)
    columns = tuple(chosen[place] if place in chosen else _encode(name) for place, name in enumerate(names))
    return _native.extend_stream(tuple(piece.__arrow_c_stream__() for piece in pieces), columns)


def _native_texts(values: NDArray[Any]) -> Any:
    """None unless all are texts or nulls."""
    import numpy
    import pyarrow

    objects = numpy.ascontiguousarray(values, object)
    pandas = sys.modules.get("pandas")
    nulls = (None, pandas.NA, pandas.NaT) if pandas else (None,)
    buffers = _native.texts_of_objects(objects.ctypes.data, len(objects), nulls)
    return buffers and pyarrow.Array.from_buffers(
        pyarrow.large_string(), len(objects), [pyarrow.py_buffer(each) for each in buffers]
    )


def _as_texts(values: NDArray[Any], name: object) -> Any:
    """For objects of which some are texts. A number, boolean, date or UUID among them is the same ID as its text."""
    import numpy

    def spell(value: object) -> object:
        if isinstance(value, bool | numpy.bool_):
            return str(value).lower()
        if isinstance(value, Decimal) and value.is_finite():
            digits = f"{value:f}"
            return digits.rstrip("0").removesuffix(".") if "." in digits else digits
        is_spelled = isinstance(value, int | float | numpy.number | UUID) or type(value) is date
        return (str(value) if value == value else None) if is_spelled else value

    texts = _native_texts(values)
    if texts is None:
        texts = _native_texts(numpy.fromiter(map(spell, values), object, len(values)))
    if texts is None:
        raise InputError(
            f"column {name!r} holds objects that are no texts or numbers: make it text, with .astype('string')"
        )
    return texts


def _column(values: Any, name: object) -> Any:
    """An Arrow array; or a NumPy array of texts, which _stream_of_columns converts a slice at a time."""
    import numpy
    import pyarrow

    is_objects = values.dtype == object or getattr(values.dtype, "storage", None) == "python"
    # pyarrow would cut NumPy's strings of fixed width at their first zero.
    is_fixed = isinstance(values, numpy.ndarray) and values.dtype.kind in "SUT"
    if isinstance(values, numpy.ma.MaskedArray) and (is_objects or is_fixed):
        values = numpy.array(values.tolist(), object)  # with None for what is masked
    if (is_objects or is_fixed) and any(isinstance(value, str | bytes) for value in numpy.asarray(values)[:64]):
        return numpy.asarray(values)
    try:
        return pyarrow.array(values, from_pandas=True)
    except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError, OverflowError) as cause:
        if is_objects:
            return numpy.asarray(values)
        raise InputError(f"column {name!r}: {cause}\n  Make it text: .astype('string')") from None


def _stream_of_columns(columns: list[Any], names: list[str]) -> Any:
    import numpy
    import pyarrow

    if not any(isinstance(column, numpy.ndarray) for column in columns):
        return pyarrow.table(columns, names=names)

    def convert(first: int) -> Any:
        parts = (column[first : first + _ROWS_AT_ONCE] for column in columns)
        pairs = zip(parts, names, strict=True)
        return pyarrow.table(
            [_as_texts(*pair) if isinstance(pair[0], numpy.ndarray) else pair[0] for pair in pairs], names
        )

    def batches() -> Iterator[Any]:
        yield from head.to_batches()
        for first in range(_ROWS_AT_ONCE, len(columns[0]), _ROWS_AT_ONCE):
            try:
                yield from convert(first).to_batches()
            except InputError as cause:
                raise pyarrow.ArrowInvalid(str(cause)) from None

    head = convert(0)
    return pyarrow.RecordBatchReader.from_batches(head.schema, batches())


def through_pyarrow(values: object) -> object:
    import pyarrow

    array = pyarrow.array(values)
    chunks = array if isinstance(array, pyarrow.ChunkedArray) else pyarrow.chunked_array([array])
    return chunks.__arrow_c_stream__()


def of_array(values: Any) -> object:
    """A NumPy array, or a series or an index of pandas. The stream's one column has no name."""
    import numpy

    if values.ndim != 1:
        raise TypeError(f"an array of IDs has one dimension, not {values.ndim}")
    is_plain = isinstance(values, numpy.ndarray) and not hasattr(values, "mask")
    if is_plain and (arrow_format := _FORMATS.get(values.dtype.str[1:])):
        numbers = numpy.ascontiguousarray(values, values.dtype.newbyteorder("="))
        lent = numbers, numbers.ctypes.data, len(numbers), arrow_format
        # The least of any numbers is NaN if one of them is.
        if numbers.dtype.kind == "f" and numpy.isnan(numbers.min(initial=0)):
            return _native.stream_numbers(*lent, numpy.packbits(~numpy.isnan(numbers), bitorder="little").tobytes())
        return _native.stream_numbers(*lent)
    column = _column(values, "id")
    if isinstance(column, numpy.ndarray):
        import pyarrow

        parts = (column[first : first + _ROWS_AT_ONCE] for first in range(0, len(column), _ROWS_AT_ONCE))
        return pyarrow.chunked_array([_as_texts(part, "id") for part in parts]).__arrow_c_stream__()
    return through_pyarrow(column)


def of_objects(items: Collection[object]) -> object:
    """A list of IDs, or its kin."""
    import numpy

    return of_array(numpy.fromiter(items, object, len(items)))


def of_pandas(frame: Any, options: Settings) -> object:
    """The index's levels are columns if they have names."""
    names = frame.columns.tolist()
    width = len(names)
    names += [name for name in frame.index.names if name is not None and name not in names]
    places = needed_columns(names, options) or range(len(names))
    series = (frame.iloc[:, at] if at < width else frame.index.get_level_values(names[at]) for at in places)
    columns = [_column(values, names[at]) for values, at in zip(series, places, strict=True)]
    return _with_other_names([_stream_of_columns(columns, [str(names[at]) for at in places])], names, places)


def _bare_plan(frame: Any) -> str:
    """The one step of a LazyFrame that only names its source, or else an empty text."""
    step, *rest = frame.explain(optimized=False).splitlines()
    return step if all(line.startswith(("PROJECT */", "ESTIMATED ROWS")) for line in rest) else ""


def scanned_file(data: Any) -> str | None:
    """The path, if `data` is no more than `polars.scan_parquet` of one local file. The library reads that faster."""
    if not is_instance(data, "polars", "LazyFrame"):
        return None
    import polars

    found = re.fullmatch(r"Parquet SCAN \[([^=*?\[]+)\]", _bare_plan(data))
    is_file = found and os.path.isfile(found[1]) and polars.scan_parquet(found[1]).serialize() == data.serialize()
    return found[1] if found and is_file else None


def _codes_and_categories(frame: Any) -> tuple[Any, list[object]]:
    """Polars would encode a categorical column anew for Arrow, which takes longer than counting it."""
    import polars

    categories: list[object] = [None] * frame.width
    for place, series in enumerate(frame.get_columns()):
        if series.dtype != polars.Categorical or len(series) < _LEAST_CHUNK_ROWS or not hasattr(series.cat, "to"):
            continue
        # All columns of a process share their codes, so a column of few texts may have high ones.
        codes = series.to_physical()
        highest = codes.max()
        if highest is not None and highest < len(series):
            entries = polars.int_range(highest + 1, eager=True).cast(codes.dtype).cat.to(series.dtype)
            categories[place] = entries.cast(polars.String).__arrow_c_stream__()
            frame = frame.with_columns(codes)
    return frame, categories


def _chunks(frame: Any) -> list[Any]:
    """Polars would copy a frame's chunks into one for Arrow. That pays only if they are very short."""
    ends = sorted({end for series in frame.get_columns() for end in accumulate(series.chunk_lengths())})
    if len(ends) < 2 or len(ends) * _LEAST_CHUNK_ROWS > len(frame):
        return [frame]
    return [frame.slice(first, end - first) for first, end in pairwise([0, *ends])]


def of_polars(data: Any, options: Settings) -> object:
    import polars

    schema = {data.name: data.dtype} if isinstance(data, polars.Series) else data.collect_schema()
    names = list(schema)
    places = needed_columns(names, options) or range(len(names))
    needed = [names[place] for place in places]
    for name in needed:
        # Polars hands them over as their addresses, with nothing to tell those from IDs.
        if schema[name] == polars.Object:
            raise InputError(f"column {name!r} holds Python objects\n  Leave it out, or make it text")
    if isinstance(data, polars.Series):
        if not data.name or data.dtype == polars.Struct:
            return data.__arrow_c_stream__()
        data = data.to_frame()
    if isinstance(data, polars.LazyFrame):
        if not _bare_plan(data).startswith("DF ["):
            return _with_other_names([data.select(polars.nth(places)).collect_batches()], names, places)
        data = data.collect()  # it is in memory already
    frame, categories = _codes_and_categories(polars.DataFrame([data.to_series(place) for place in places]))
    return _with_other_names(_chunks(frame), names, places, categories)


def of_arrow_table(table: Any, options: Settings) -> object:
    """pyarrow hands each column of each batch over by itself, which adds up if the batches are short."""
    names = table.column_names
    places = needed_columns(names, options) or range(len(names))
    return _with_other_names([table.select(places)], names, places)


def of_relation(relation: Any, options: Settings) -> object:
    """A relation of DuckDB."""
    names = relation.columns
    places = needed_columns(names, options)
    if not places:
        return relation.__arrow_c_stream__()
    quoted = (names[place].replace('"', '""') for place in places)
    needed = ", ".join(f'#{place + 1} AS "{name}"' for place, name in zip(places, quoted, strict=True))
    chosen = relation.project(needed)
    # Its own batches of a million rows leave the cache before they are counted. Only pyarrow's reader takes a size.
    if "pyarrow" in sys.modules and hasattr(type(chosen), "to_arrow_reader"):
        chosen = chosen.to_arrow_reader(_LEAST_CHUNK_ROWS)
    return _with_other_names([chosen], names, places)
