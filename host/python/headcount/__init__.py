"""Counts distinct IDs in Parquet and CSV files, data frames and arrays.

>>> users = headcount.count("visits.parquet", "user_id", by="country")
>>> users.estimate, users.low, users.high
>>> users.report().to_pandas()
"""

from . import _native
from ._counting import count, frequency, update
from ._errors import DataWarning, DeviceError, Error, FileError, InputError, UsageError
from ._overlap import Estimate, Overlap, overlap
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
    "frequency",
    "import_sketches",
    "load",
    "merge",
    "overlap",
    "update",
]

# Pickles and tracebacks then hold the public names, which will not move.
for _name in __all__:
    globals()[_name].__module__ = __name__
