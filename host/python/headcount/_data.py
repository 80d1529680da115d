"""From what users have to what the library reads: a tuple of paths, or a capsule with an Arrow stream."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _frames
from ._frames import is_instance
from ._options import Inputs, Settings, _table_path, paths

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> object: ...


class LazyFrame(Protocol):
    def collect_batches(self) -> Any: ...


Data: TypeAlias = "Inputs | ArrowStream | ArrowArray | LazyFrame | NDArray[Any] | Collection[object]"


# What a text has that names a file, a glob or a URL, and that an ID seldom has.
_PATH_MARKS = re.compile(
    r"[/*?]|^-$|\.(parquet|pq|csv|tsv|txt|jsonl?|ndjson|log|hcs|gz|zst|bz2|xz|zip|tar)$", re.IGNORECASE
)
_MOST_TRIED_AS_PATHS = 1000


def _is_path(item: object) -> bool:
    if isinstance(item, str):
        return bool(_PATH_MARKS.search(item)) or os.path.lexists(item)
    return isinstance(item, os.PathLike) or _table_path(item) is not None


def _holds_ids(data: object, options: Settings) -> bool:
    """Texts are paths if the options name a column, or if one of them may be a path."""
    if not isinstance(data, list | tuple | set | frozenset | range) or not data:
        return False
    first = list(islice(data, _MOST_TRIED_AS_PATHS))
    names_columns = any(name in ("column", "key", "all-columns", "by", "where") for name, _ in options)
    if all(isinstance(item, str) for item in first):
        return not names_columns and not any(map(_is_path, first))
    return not any(_is_path(item) for item in first if not isinstance(item, str))


def _stream_of(data: Any, options: Settings) -> object | None:
    if is_instance(data, "polars", "DataFrame", "LazyFrame", "Series"):
        return _frames.of_polars(data, options)
    if is_instance(data, "pandas", "DataFrame"):
        return _frames.of_pandas(data, options)
    if is_instance(data, "pyarrow", "Table"):
        return _frames.of_arrow_table(data, options)
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        return _frames.of_relation(data, options)
    if is_instance(data, "numpy", "ndarray") or is_instance(data, "pandas", "Series", "Index"):
        return _frames.of_array(data)
    if _holds_ids(data, options):
        return _frames.of_objects(data)
    if hasattr(data, "__arrow_c_stream__"):
        return data.__arrow_c_stream__()  # type: ignore[no-any-return]
    return _frames.through_pyarrow(data) if hasattr(data, "__arrow_c_array__") else None


def readable(data: Any, options: Settings) -> object:
    stream = _stream_of(data, options)
    return paths(data) if stream is None else stream
