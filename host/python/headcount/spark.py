"""Counts on a Spark cluster: each task runs the C library, and the sketches are merged in a tree."""

from __future__ import annotations

import os
import pickle
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import TimestampType

from . import _native, _shards
from ._errors import InputError, UsageError, warn
from ._frames import named_columns, needed_columns
from ._keywords import CountOptions
from ._options import Inputs, Names, Settings, checked_settings, paths, settings
from ._shards import Result
from ._sketches import Sketches

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["count"]

# Smaller shards cost more to schedule than they save.
_LEAST_SHARD_BYTES = 16 << 20
# Larger ones lose too much when a worker dies.
_MOST_SHARD_BYTES = 4 << 30


def count(
    data: Inputs | DataFrame,
    column: Names | None = None,
    *,
    shards: int | None = None,
    spark: SparkSession | None = None,
    **options: Unpack[CountOptions],
) -> Sketches:
    """Like headcount.count, and with the same result, for a DataFrame or for files that every worker can read."""
    chosen = checked_settings(CountOptions, options, column)
    if options.get("shard"):
        raise UsageError("the job plans its own shards: `shards` says how many")
    if shards is not None and (shards < 1 or isinstance(data, DataFrame)):
        raise UsageError("`shards` takes a number from 1, and only for files: a DataFrame has its partitions")
    if isinstance(data, DataFrame):
        result = _count_frame(data, chosen)
    elif column or options.get("key"):
        result = _count_files(spark or SparkSession.builder.getOrCreate(), data, shards, chosen)
    else:
        raise UsageError("name the columns to count, since tasks see different files")
    warn(sorted(result.warned))
    if result.lacking:
        raise InputError(f"no file has the column {', '.join(sorted(result.lacking))}")
    return result.sketches


def _count_files(spark: SparkSession, inputs: Inputs, wanted: int | None, options: Settings) -> Result:
    files = _shards.list_files(inputs, options)
    if not files:
        return Result(Sketches(_native.count(paths(inputs), options)))
    size = sum(file.size for file in files)
    cores = spark.sparkContext.defaultParallelism
    shards = _shards.plan(files, wanted or max(min(cores, size // _LEAST_SHARD_BYTES), size // _MOST_SHARD_BYTES, 1))
    results = spark.sparkContext.parallelize(shards, len(shards)).map(lambda shard: shard.run(_placed(options)))
    merged: Result = results.treeReduce(Result.merge)
    _native.keep_private(merged.sketches._handle, paths([file.path for file in files]))
    return merged


def _check_zone(frame: DataFrame, options: Settings) -> None:
    """Spark shows timestamps in the session's zone, so their days may be that zone's or UTC's."""
    zone = frame.sparkSession.conf.get("spark.sql.session.timeZone")
    if zone in ("UTC", "Etc/UTC", "GMT", "Z", "+00:00") or any(name == "time-zone" for name, _ in options):
        return
    names = [each.name for each in frame.schema if isinstance(each.dataType, TimestampType)]
    # A metric reads times only in a bucket or in a test.
    timed = tuple((name, text) for name, text in options if name in ("by", "where") or re.search(rb"[:(]", text or b""))
    for place in named_columns(names, timed, ("by", "where", "column", "key")):
        raise UsageError(
            f"column {names[place]!r} has the session's time zone, {zone}\n"
            f"  Say which is meant: time_zone='{zone}' or time_zone='UTC'"
        )


def _count_frame(frame: DataFrame, options: Settings) -> Result:
    import pyarrow

    def count_batches(batches: Iterator[Any]) -> Iterator[Any]:
        if (first := next(batches, None)) is not None:
            reader = pyarrow.RecordBatchReader.from_batches(first.schema, chain([first], batches))
            result = _shards.count_part(partial(_count_stream, reader), _placed(options))
            yield pyarrow.record_batch({"result": [pickle.dumps(result)]})

    frame = _without_unnamed_columns(frame, options)
    _check_zone(frame, options)
    # A wrong name fails here, before any task starts; and a frame without rows has its answer.
    nothing = _count_stream(frame.limit(0).toArrow(), _only_on_the_cpu(options))
    rows = frame.mapInArrow(count_batches, "result binary").rdd
    merged: Result = rows.map(lambda row: pickle.loads(row.result)).treeAggregate(
        Result(nothing), Result.merge, Result.merge
    )
    return merged


def _count_stream(stream: Any, options: Settings) -> Sketches:
    return Sketches(_native.count(stream.__arrow_c_stream__(), options))


def _only_on_the_cpu(options: Settings) -> Settings:
    return tuple(option for option in options if option[0] != "device") + settings(backend="cpu")


def _without_unnamed_columns(frame: DataFrame, options: Settings) -> DataFrame:
    """So that Spark reads and converts no others."""
    named = [frame.columns[place] for place in needed_columns(frame.columns, options)]
    return frame.select(["`" + name.replace("`", "``") + "`" for name in named]) if named else frame


def _placement(task: TaskContext, options: Settings) -> Settings:
    """Keeps a task to its own cores and its own GPU, unless the options say otherwise."""
    gpus = task.resources().get("gpu")
    given = dict(options)
    if not gpus or given.get("backend") == b"cpu" or given.get("hash", b"philox") != b"philox":
        return settings(threads=task.cpus(), backend="cpu")
    # Spark's discovery script numbers cards as nvidia-smi does, and CUDA by their speed unless told.
    os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    return settings(threads=task.cpus(), backend="cuda", device=gpus.addresses[0])


def _placed(options: Settings) -> Settings:
    task = TaskContext.get()
    assert task is not None
    return _placement(task, options) + options
