"""Data frames and arrays as Arrow streams. Only the columns that the options name are converted."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Any, NamedTuple
from uuid import UUID

from . import _native
from ._errors import InputError
from ._options import Settings

# Texts in NumPy arrays are copied so many at a time, while the library's other threads count those before them.
_TEXTS_AT_ONCE = 1 << 15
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
    pieces: Iterable[Any], names: Sequence[object], places: Sequence[int], sources: Sequence[object] = (), rows: int = 0
) -> object:
    """Only the columns at `places` are needed. Each is the pieces' next one, unless `sources` has more to say of it:
    the stream of the categories that its codes stand for, or a lent array that has `rows` rows."""
    chosen = dict(zip(places, sources, strict=True)) if sources else dict.fromkeys(places)
    columns = tuple(chosen[place] if place in chosen else _encode(name) for place, name in enumerate(names))
    return _native.stream_frame(tuple(piece.__arrow_c_stream__() for piece in pieces), columns, rows)


def _spell(value: object) -> str | None:
    """For an object among texts. A number, boolean, date or UUID is the same ID as its text."""
    import numpy

    if isinstance(value, bool | numpy.bool_):
        return str(value).lower()
    if isinstance(value, Decimal) and value.is_finite():
        digits = f"{value:f}"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if isinstance(value, int | float | numpy.number | UUID) or type(value) is date:
        return str(value) if value == value else None
    raise InputError("holds objects that are no texts or numbers: make it text, with .astype('string')")


class _Lent(NamedTuple):
    """A NumPy array that the library reads itself, as numpy_array in native/arrays.h has it."""

    name: str | None
    format: str
    owner: object
    address: int
    width: int
    nulls: tuple[object, ...]
    spell: Callable[[object], str | None]
    categories: object


def _lend(values: Any, name: str | None, categories: object = None) -> _Lent:
    import numpy

    array = numpy.asarray(values)
    array = numpy.ascontiguousarray(array, object if array.dtype.kind == "T" else array.dtype.newbyteorder("="))
    pandas = sys.modules.get("pandas")
    nulls = (None, pandas.NA, pandas.NaT) if pandas else (None,)
    form = _FORMATS.get(array.dtype.str[1:], f"*{array.dtype.kind}")
    return _Lent(name, form, array, array.ctypes.data, array.itemsize, nulls, _spell, categories)


def _column(values: Any, name: str | None) -> Any:
    """Numbers, texts and the codes of categories are lent. Anything else becomes an Arrow array."""
    import numpy

    is_numpy = isinstance(values.dtype, numpy.dtype)
    is_masked = isinstance(values, numpy.ma.MaskedArray)
    is_objects = values.dtype == object or getattr(values.dtype, "storage", None) == "python"
    is_fixed = is_numpy and values.dtype.kind in "SUT"
    if is_masked and (is_objects or is_fixed):
        values = numpy.array(values.tolist(), object)  # with None for what is masked
    is_text = is_fixed or (is_objects and any(isinstance(value, str | bytes) for value in numpy.asarray(values)[:64]))
    if is_text or (is_numpy and not is_masked and values.dtype.str[1:] in _FORMATS):
        return _lend(values, name)
    import pyarrow

    try:
        if is_instance(values.dtype, "pandas", "CategoricalDtype") and len(values.dtype.categories):
            categories = pyarrow.table([pyarrow.array(values.dtype.categories, from_pandas=True)], ["categories"])
            return _lend(values.array.codes, name, categories.combine_chunks()[0].__arrow_c_stream__())
        return pyarrow.array(values, from_pandas=True)
    except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError, OverflowError) as cause:
        if is_objects:
            return _lend(values, name)
        raise InputError(f"column {name or 'id'!r}: {cause}\n  Make it text: .astype('string')") from None


def through_pyarrow(values: object) -> object:
    import pyarrow

    array = pyarrow.array(values)
    chunks = array if isinstance(array, pyarrow.ChunkedArray) else pyarrow.chunked_array([array])
    return chunks.__arrow_c_stream__()


def of_array(values: Any) -> object:
    """A NumPy array, or a series or an index of pandas. The stream's one column has no name."""
    if values.ndim != 1:
        raise TypeError(f"an array of IDs has one dimension, not {values.ndim}")
    column = _column(values, None)
    return _native.stream_frame((), (column,), len(values)) if isinstance(column, _Lent) else through_pyarrow(column)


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
    columns = {at: _column(values, str(names[at])) for values, at in zip(series, places, strict=True)}
    lent = [column if isinstance(column, _Lent) else None for column in columns.values()]
    pieces = []
    if converted := [at for at, column in columns.items() if not isinstance(column, _Lent)]:
        import pyarrow

        table = pyarrow.table([columns[at] for at in converted], [str(names[at]) for at in converted])
        has_texts = any(column and column.format.startswith("*") for column in lent)
        pieces = [table.to_reader(_TEXTS_AT_ONCE if has_texts else None)]
    return _with_other_names(pieces, names, places, lent, len(frame))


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
