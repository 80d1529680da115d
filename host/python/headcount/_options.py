"""Keyword arguments, which are the command's long flags with underscores, and their way to the library."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias
from urllib.parse import unquote

from ._keywords import REPEATABLE


class DeltaTable(Protocol):
    @property
    def table_uri(self) -> str: ...

    def version(self) -> int: ...


class IcebergTable(Protocol):
    metadata_location: str


Path: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = Path | DeltaTable | IcebergTable | Sequence[Path | DeltaTable | IcebergTable]
Names: TypeAlias = str | Sequence[str]
TimeFormats: TypeAlias = Names | Mapping[str, str]
System: TypeAlias = Literal["datasketches", "postgres", "redis", "bigquery"]
Settings: TypeAlias = tuple[tuple[str, bytes | None], ...]


def _encode(text: object) -> bytes:
    return str(text).encode(errors="surrogateescape")


def _as_part(name: object) -> bytes:
    """Of a list with commas. One that stands outside quotes and brackets is part of a name, which then needs quotes."""
    text = outside = _encode(name)
    while (shorter := re.sub(rb"""\([^()]*\)|'[^']*'|"[^"]*\"""", b"", outside, count=1)) != outside:
        outside = shorter
    return b'"%s"' % text.replace(b'"', b'""') if b"," in outside else text


def _values(name: str, value: object) -> list[bytes | None]:
    if value is None or isinstance(value, bool):
        return [None] if value else []
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [_encode(value)]
    if isinstance(value, Mapping) and name not in ("column", "key", "by", "names"):
        if name != "time_format":
            raise TypeError(f"{name} cannot be a {type(value).__name__}")
        return [_encode(f"{column}={spelling}") for column, spelling in value.items()]
    if name == "names":
        joined = b",".join(b'"%s"' % each if b"," in each else each for each in map(_encode, value))
        return [joined] if joined else []
    if name in ("key", "by"):
        parts = list(value)
        lists = parts if all(isinstance(each, list | tuple) for each in parts) else [parts]
        return [b",".join(map(_as_part, each)) for each in lists]
    if name not in REPEATABLE or isinstance(value, bytes):
        raise TypeError(f"{name} cannot be a {type(value).__name__}")
    return [_encode(each) for each in value]


def settings(**options: object) -> Settings:
    return tuple((name.replace("_", "-"), each) for name, value in options.items() for each in _values(name, value))


def checked_settings(known: type, options: Mapping[str, object], column: Names | None) -> Settings:
    """The library passes over an option that does not concern a function, so a wrong one is caught here."""
    for name in options:
        if name not in known.__annotations__:
            raise TypeError(f"unexpected keyword argument '{name}'")
    return settings(column=column, **options)


def path_bytes(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("a path cannot hold a zero byte")
    return encoded


def plot_bytes(path: Path | None) -> bytes:
    return b"" if path is None else path_bytes(path)


def _table_path(table: Any) -> str | None:
    """The file that fixes the version of PyIceberg's or deltalake's table; None for any other object."""
    kind = type(table)
    if hasattr(kind, "table_uri") and hasattr(kind, "version"):
        location = f"{unquote(table.table_uri).rstrip('/')}/_delta_log/{table.version():020}.json"
    elif hasattr(kind, "current_snapshot") and hasattr(table, "metadata_location"):
        location = table.metadata_location
    else:
        return None
    return re.sub("^s3[an]:", "s3:", re.sub("^file:(//)?", "", location))


def paths(inputs: object) -> tuple[bytes, ...]:
    several: Sequence[Any] = (
        inputs if isinstance(inputs, Sequence) and not isinstance(inputs, str | bytes) else [inputs]
    )
    several = [_table_path(each) or each for each in several]
    for each in several:
        if not isinstance(each, str | os.PathLike):
            raise TypeError(f"an input cannot be of type {type(each).__name__}")
    return tuple(map(path_bytes, several))
