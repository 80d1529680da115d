"""From what users have to what the library reads: a tuple of paths, or a capsule with an Arrow stream."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _frames, _native
from ._errors import warn
from ._frames import is_instance, named_columns
from ._options import Inputs, Settings, paths

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> object: ...


class LazyFrame(Protocol):
    def collect_batches(self) -> Any: ...


Data: TypeAlias = "Inputs | ArrowStream | ArrowArray | LazyFrame | NDArray[Any]"


def warn_of_zones(zones: Iterable[tuple[str, str]], options: Settings) -> None:
    """For pairs of a column and its own time zone."""
    if not any(name == "time-zone" for name, _ in options):
        warn(
            f"column {name!r} has the time zone {zone}, but buckets and `where` are in UTC\n"
            f"  Say which is meant: time_zone='{zone}' or time_zone='UTC'"
            for name, zone in zones
            if zone not in ("UTC", "Etc/UTC", "GMT", "Z", "+00:00") and named_columns([name], options, ("by", "where"))
        )


def _stream_of(data: Any, options: Settings) -> object | None:
    if is_instance(data, "polars", "DataFrame", "LazyFrame", "Series"):
        return _frames.of_polars(data, options)
    if is_instance(data, "pandas", "DataFrame"):
        return _frames.of_pandas(data, options)
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        return _frames.of_relation(data, options)
    if is_instance(data, "numpy", "ndarray") or is_instance(data, "pandas", "Series", "Index"):
        return _frames.of_array(data)
    if hasattr(data, "__arrow_c_stream__"):
        return data.__arrow_c_stream__()  # type: ignore[no-any-return]
    return _frames.through_pyarrow(data) if hasattr(data, "__arrow_c_array__") else None


def readable(data: Any, options: Settings) -> object:
    stream = _stream_of(data, options)
    if stream is None:
        return paths(data)
    if any(name in ("by", "where") for name, _ in options):
        # A series is a column without a path.
        alone = getattr(data, "name", None) or dict(options).get("column") or b"id"
        zones = _native.zones_of_stream(stream)
        warn_of_zones(((_text(b".".join(path) or alone), _text(zone)) for path, zone in zones), options)
    return stream


def _text(name: object) -> str:
    return name.decode(errors="surrogateescape") if isinstance(name, bytes) else str(name)
