"""Counts arrays where they lie in a GPU's memory: by Arrow's device interface, DLPack, or the CUDA array interface."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sized
from contextlib import nullcontext
from typing import Any, Protocol, TypeAlias

from . import _native
from ._errors import UsageError
from ._options import Settings


class ArrowDeviceStream(Protocol):
    def __arrow_c_device_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowDeviceArray(Protocol):
    def __arrow_c_device_array__(self, requested_schema: Any = None) -> object: ...


class Tensor(Protocol):
    def __dlpack_device__(self) -> tuple[int, int]: ...


class CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


DeviceArray: TypeAlias = ArrowDeviceArray | Tensor | CudaArray
DeviceData: TypeAlias = ArrowDeviceStream | DeviceArray | Mapping[str, DeviceArray]

_CPU, _CUDA, _PINNED, _MANAGED = 1, 2, 3, 13
_LEGACY_STREAM = 1
_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_NUMPY_KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex", "b": "bool"}
_INTEGERS = [kind + bits for bits in ["8", "16", "32", "64"] for kind in ["int", "uint"]]
_FORMATS = dict(zip(_INTEGERS, "cCsSiIlL", strict=True))


def _integers(kind: str, length: int, has_gaps: bool, address: int, stream: int) -> tuple[object, ...]:
    if kind not in _FORMATS:
        raise UsageError(f"an array in GPU memory must hold integers, not {kind}\n  Cast it, or copy it to the host")
    if has_gaps and length > 1:
        raise UsageError("an array in GPU memory must be contiguous\n  Copy it first")
    return _FORMATS[kind], length, address, stream


def _tensor_device(array: Any) -> int:
    return int(array.__dlpack_device__()[0]) if hasattr(array, "__dlpack_device__") else _CPU


def _export_tensor(array: Any) -> object:
    """The producer makes the stream that it is given wait for its own work. PyTorch does so only on its current GPU."""
    torch = sys.modules.get("torch")
    with torch.cuda.device(array.device) if torch and isinstance(array, torch.Tensor) else nullcontext():
        try:
            return array.__dlpack__(stream=_LEGACY_STREAM, max_version=(1, 0))
        except TypeError:
            return array.__dlpack__(stream=_LEGACY_STREAM)


def _from_dlpack(array: Any, owners: list[object]) -> tuple[object, ...]:
    if _tensor_device(array) not in (_CUDA, _MANAGED):
        raise UsageError(f"the array is on a device of type {_tensor_device(array)}, not CUDA's\n  Copy it to the host")
    try:
        capsule = _export_tensor(array)
    except BufferError as refusal:
        raise UsageError(f"the array cannot be read where it lies: {refusal}\n  Copy it to the host") from refusal
    owners.append(capsule)
    address, length, stride, code, bits, lanes = _native.read_tensor(capsule)
    kind = f"{_DLPACK_KINDS.get(code, 'a type of bits: ')}{bits}" + (f"x{lanes}" if lanes != 1 else "")
    return _integers(kind, length, stride != 1, address, _LEGACY_STREAM)


def _from_cuda_array(array: Any) -> tuple[object, ...]:
    interface = array.__cuda_array_interface__
    shape, typestr, stream = interface["shape"], interface["typestr"], interface.get("stream")
    if len(shape) != 1:
        raise TypeError(f"an array of IDs has one dimension, not {len(shape)}")
    if stream == 0:
        raise UsageError("__cuda_array_interface__ does not allow the stream 0")
    if interface.get("mask") is not None:
        raise UsageError("a masked array cannot be read in GPU memory\n  Drop the masked values, or pass it as Arrow")
    is_known = typestr[0] != ">" and typestr[1] in _NUMPY_KINDS
    kind = f"{_NUMPY_KINDS[typestr[1]]}{8 * int(typestr[2:])}" if is_known else repr(typestr)
    has_gaps = is_known and tuple(interface.get("strides") or ()) not in [(), (int(typestr[2:]),)]
    return _integers(kind, shape[0], has_gaps, interface["data"][0], stream or 0)


def _column(array: Any, owners: list[object]) -> tuple[object, ...] | None:
    """DLPack comes before the CUDA array interface, whose older versions name no stream to wait for."""
    if hasattr(array, "__arrow_c_device_array__"):
        return tuple(array.__arrow_c_device_array__())
    if _tensor_device(array) not in (_CPU, _PINNED):
        return _from_dlpack(array, owners)
    return _from_cuda_array(array) if hasattr(array, "__cuda_array_interface__") else None


def _count(data: Any, settings: Settings) -> _native._Handle | None:
    owners: list[object] = []  # of the memory, until the count has ended
    if hasattr(data, "__arrow_c_device_stream__"):
        return _native.count_device_stream(data.__arrow_c_device_stream__(), settings)
    if not isinstance(data, Mapping):
        column = _column(data, owners)
        return _native.count_device_arrays((column,), None, settings) if column else None
    arrays = dict(data)
    columns = tuple(_column(array, owners) for array in arrays.values())
    if any(columns) and not all(columns):
        raise TypeError("either all columns must be in GPU memory, or none")
    return _native.count_device_arrays(columns, tuple(arrays), settings) if any(columns) else None


def count_on_device(data: Any, settings: Settings) -> _native._Handle | None:
    """None for data that is to be counted on the host."""
    if not (hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")):
        return _count(data, settings)
    if getattr(data, "is_cpu", False) is True:
        return None
    # What offers to come to the host does so when the device cannot take it. cuDF says that with the last two errors.
    is_spent = False
    try:
        if not hasattr(data, "__arrow_c_device_stream__"):
            return _count(data, settings)
        stream = data.__arrow_c_device_stream__()
        is_spent = not isinstance(data, Sized)  # A reader, unlike a table, gives its batches only once.
        return _native.count_device_stream(stream, settings)
    except (UsageError, TypeError, NotImplementedError):
        if is_spent:
            raise
        return None
