"""The library's failures as exceptions, and its warnings as warnings."""

import inspect
import warnings
from collections.abc import Iterable


class Error(Exception):
    """Whatever the library refuses, except that running out of memory is a MemoryError."""


class UsageError(Error, ValueError):
    """An option is wrong, whatever the data holds."""


class InputError(Error, ValueError):
    """The data is damaged or ambiguous, or does not fit the request."""


class FileError(Error, OSError):
    """A read or a write failed."""


class DeviceError(Error):
    """A CUDA or OpenCL device is missing, full or lost."""


class DataWarning(UserWarning):
    """There is a result, but something in the data may make it another than was meant."""


_BY_STATUS: dict[int, type[Exception]] = {1: UsageError, 2: InputError, 3: FileError, 4: DeviceError, 5: MemoryError}


def warn(messages: Iterable[str]) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=level)


def conclude(status: int, message: bytes, warned: list[bytes]) -> None:
    """The native module ends each call here."""
    warn(text.decode(errors="replace") for text in warned)
    if status:
        raise _BY_STATUS.get(status, Error)(message.decode(errors="replace"))
