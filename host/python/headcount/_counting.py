"""From files, data frames and arrays to sketches."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._data import Data, readable
from ._devices import DeviceData, count_on_device
from ._frames import scanned_file
from ._keywords import CountOptions, FrequencyOptions, StoreOptions
from ._options import Inputs, Names, Path, checked_settings, path_bytes, paths, settings
from ._sketches import Sketches
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack


def count(data: Data | DeviceData, column: Names | None = None, **options: Unpack[CountOptions]) -> Sketches:
    """Counts the distinct IDs in files, folders, globs and URLs, in a data frame or Arrow data, or in a NumPy array.

    Arrays in a GPU's memory, or a mapping of names to them, are counted where they lie.
    The options are the flags of `headcount count`, such as by=["ts:day", "country"] or precision=16.
    """
    chosen = checked_settings(CountOptions, options, column)
    if path := scanned_file(data):
        return Sketches(_native.count(paths(path), chosen + settings(as_files=True)))
    return Sketches(count_on_device(data, chosen) or _native.count(readable(data, chosen), chosen))


def update(path: Path, inputs: Inputs, column: Names | None = None, **options: Unpack[StoreOptions]) -> Sketches:
    """Counts only the files that the sketch file at `path` does not hold yet, and saves it again."""
    return Sketches(_native.update(path_bytes(path), paths(inputs), checked_settings(StoreOptions, options, column)))


def store(folder: Path, inputs: Inputs, column: Names | None = None, **options: Unpack[StoreOptions]) -> Sketches:
    """Counts the partitions that are new or have changed into the store in `folder`, and gives all that it holds."""
    return Sketches(_native.store(path_bytes(folder), paths(inputs), checked_settings(StoreOptions, options, column)))


def forget(folder: Path, where: Names) -> int:
    """Drops the store's groups that pass `where`, and says how many there were."""
    return int(Table(_native.forget(path_bytes(folder), settings(where=where)))[0]["groups_dropped"])


def frequency(inputs: Data, column: str | None = None, **options: Unpack[FrequencyOptions]) -> Table:
    """How often each ID occurs: rows of id, estimate, low and high. Exact, unless `base` or `counters` is given."""
    chosen = checked_settings(FrequencyOptions, options, column)
    return Table(_native.frequency(readable(inputs, chosen), chosen))
