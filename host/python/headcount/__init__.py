"""Counts distinct IDs in Parquet, CSV and JSON exports, Delta and Iceberg tables, data frames and arrays.

>>> users = headcount.count("visits.parquet", "user_id", by="country")
>>> users.estimate, users.low, users.high
>>> users.report().to_pandas()
"""

from . import _native
from ._counting import count, forget, frequency, store, update
from ._errors import DataWarning, DeviceError, Error, FileError, InputError, UsageError
from ._overlap import Estimate, Overlap, overlap, retention
from ._sketches import Sketches, import_sketches, load, merge
from ._table import Table

__version__ = _native.version()

__all__ = [
    "DataWarning",
    "DeviceError",
    "Error",
    "Estimate",
    "FileError",
    "InputError",
    "Overlap",
    "Sketches",
    "Table",
    "UsageError",
    "count",
    "forget",
    "frequency",
    "import_sketches",
    "load",
    "merge",
    "overlap",
    "retention",
    "store",
    "update",
]

# Pickles and tracebacks then hold the public names, which will not move.
for _name in __all__:
    globals()[_name].__module__ = __name__
