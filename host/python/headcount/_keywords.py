"""The options as typed keywords. Do not edit: the build target `keywords` writes this from their table."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

REPEATABLE = {
    "column",
    "key",
    "where",
    "window",
    "exclude",
    "null",
    "time_format",
}


class ReadOptions(TypedDict, total=False):
    where: Sequence[str] | None
    seed: int | None
    exclude: Sequence[str] | None
    as_files: bool
    snapshot: int | None
    missing_column: Literal["fail", "null"] | None
    delimiter: str | None
    escape: str | None
    quote: str | None
    comment: str | None
    names: Sequence[str] | None
    no_header: bool
    skip_rows: int | None
    skip_footer: int | None
    keep_rows: bool
    encoding: str | None
    on_bad_row: Literal["fail", "skip"] | None
    id: Literal["auto", "text"] | None
    null: Sequence[str] | None
    keep_null_words: bool
    time_zone: str | None
    data_zone: str | None
    time_format: Sequence[str] | Mapping[str, str] | None
    decimal: str | None
    allow_rounded: bool
    backend: Literal["auto", "cuda", "opencl", "cpu"] | None
    device: int | None
    isa: Literal["avx512", "avx2", "portable"] | None
    threads: int | None
    chunk_size: int | str | None
    memory: int | str | None
    temp_dir: str | None


class CountOptions(ReadOptions, total=False):
    key: Sequence[str] | Sequence[Sequence[str]] | None
    all_columns: bool
    by: Sequence[str] | None
    sketch: Literal["hll", "ull", "packed", "kmv", "linear", "pcsa", "loglog", "superloglog", "exact"] | None
    precision: int | None
    error: float | str | None
    hash: Literal["philox", "datasketches", "postgres", "redis", "bigquery"] | None
    text_as: Literal["text", "int32", "int64"] | None
    shard: str | None


class StoreOptions(CountOptions, total=False):
    replace: bool
    keep_gone: bool


class OverlapOptions(ReadOptions, total=False):
    key: Sequence[str] | Sequence[Sequence[str]] | None
    sketch: Literal["hll", "ull", "packed", "kmv", "linear", "pcsa", "loglog", "superloglog", "exact"] | None
    precision: int | None
    error: float | str | None
    hash: Literal["philox", "datasketches", "postgres", "redis", "bigquery"] | None
    text_as: Literal["text", "int32", "int64"] | None
    allow_downgrade: bool
    allow_partial: bool
    join_as: str | None


class FrequencyOptions(ReadOptions, total=False):
    top: int | None
    base: float | None
    counters: int | None
    average: Literal["mean", "median"] | None


class ReportOptions(TypedDict, total=False):
    all_keys: bool
    where: Sequence[str] | None
    window: Sequence[str] | None
    top: int | None
    subtotals: bool
    cube: bool
    wide: bool
    estimator: Literal["classic"] | None
    time_zone: str | None
    data_zone: str | None
    time_format: Sequence[str] | Mapping[str, str] | None
    decimal: str | None
    allow_rounded: bool
    backend: Literal["auto", "cuda", "opencl", "cpu"] | None
    device: int | None
    isa: Literal["avx512", "avx2", "portable"] | None
    threads: int | None
    chunk_size: int | str | None
    memory: int | str | None
    temp_dir: str | None
