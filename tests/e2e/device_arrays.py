"""Arrays in GPU memory, by each protocol. test_devices.py runs this on the stand-in driver, in a process of its own.

Each array is written by a stream that nothing has waited for, so the stand-in aborts on a read that comes too early.
"""

import contextlib
import ctypes
import sys
from ctypes import byref, c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

import headcount as hc

DRIVER = ctypes.CDLL("libcuda.so.1")
CONTEXT, STREAM, LEGACY_STREAM = c_void_p(), c_void_p(), c_void_p(1)
KEPT = []
RANDOM = np.random.default_rng(1)
SMALL = {"precision": 8, "chunk_size": 4096}

ctypes.pythonapi.PyCapsule_New.restype = ctypes.py_object
ctypes.pythonapi.PyCapsule_GetPointer.restype = c_void_p


def call(name, *arguments):
    assert getattr(DRIVER, name)(*arguments) == 0


call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(CONTEXT), 0)
call("cuCtxPushCurrent_v2", CONTEXT)
call("cuStreamCreate", byref(STREAM), 1)


def upload(data, stream=STREAM):
    """From a pool, as the libraries do: such memory names no context.

    The kernels load the aligned words that hold a text, so the size is that of whole words, as on any card.
    """
    address = c_uint64()
    KEPT.append(data)
    call("cuMemAllocAsync", byref(address), c_size_t(len(data) // 8 * 8 + 8), stream)
    if data:
        call("cuMemcpyHtoDAsync_v2", address, c_char_p(data), c_size_t(len(data)), stream)
    return address.value


class CudaArray:
    def __init__(self, array, **changes):
        described = {"shape": array.shape, "typestr": array.dtype.str, "version": 3, "stream": STREAM.value}
        self.__cuda_array_interface__ = described | {"data": (upload(array.tobytes()), True)} | changes


class Tensor:
    """It starts one element into its memory."""

    def __init__(self, array, stride=1):
        self.array, self.stride = array, stride

    def __dlpack_device__(self):
        return 2, 0

    def export(self, stream, head, name):
        array = self.array
        address = upload(bytes(array.itemsize) + array.tobytes(), c_void_p(stream))
        sizes = (c_int64 * 2)(len(array), self.stride)
        fields = [c_uint64(address), c_int32(2), c_int32(0), c_int32(1), c_uint8("iuf".index(array.dtype.kind))]
        fields += [c_uint8(8 * array.itemsize), c_uint16(1), c_uint64(ctypes.addressof(sizes))]
        fields += [c_uint64(ctypes.addressof(sizes) + 8), c_uint64(array.itemsize)]
        memory = ctypes.create_string_buffer(head + b"".join(map(bytes, fields)))
        KEPT.extend([sizes, memory])
        return ctypes.pythonapi.PyCapsule_New(memory, c_char_p(name), None)

    def __dlpack__(self, stream, max_version):
        return self.export(stream, bytes([max_version[0]]).ljust(32, b"\0"), b"dltensor_versioned")


class OldTensor(Tensor):
    def __dlpack__(self, stream):
        return self.export(stream, b"", b"dltensor")


class ArrowArray:
    """pyarrow's own export, with the buffers moved to the device."""

    def __init__(self, data, device_type=2):
        self.data, self.device_type = data, device_type

    def move(self, address, array):
        words = (c_int64 * 10).from_address(address)
        pointers = (c_uint64 * words[3]).from_address(words[5])
        for i, buffer in enumerate(array.buffers()[: words[3]]):
            pointers[i] = upload(buffer.to_pybytes()) if pointers[i] else 0
        if pa.types.is_dictionary(array.type):
            self.move(words[7], array.dictionary)

    def __arrow_c_device_array__(self, requested_schema=None):
        schema, capsule = self.data.__arrow_c_device_array__()
        address = ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(capsule), b"arrow_device_array")
        words = (c_int64 * 16).from_address(address)
        if isinstance(self.data, pa.RecordBatch):
            for child, column in zip((c_uint64 * words[4]).from_address(words[6]), self.data.columns, strict=True):
                self.move(child, column)
        else:
            self.move(address, self.data)
        event = c_void_p()
        KEPT.append(event)
        call("cuEventCreate", byref(event), 0)
        call("cuEventRecord", event, STREAM)
        words[10:13] = [0, self.device_type, ctypes.addressof(event)]
        return schema, capsule


@pytest.fixture(autouse=True)
def producer_ends_its_work():
    yield
    call("cuStreamSynchronize", STREAM)


def numbers(dtype, count=3000):
    return np.frombuffer(RANDOM.bytes(count * np.dtype(dtype).itemsize), dtype)


@pytest.mark.parametrize("protocol", [CudaArray, Tensor, OldTensor, lambda array: ArrowArray(pa.array(array))])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u4", "i8", "u8"])
def test_integers_give_the_hosts_bytes(protocol, dtype):
    ids = numbers(dtype)
    assert bytes(hc.count(protocol(ids), **SMALL)) == bytes(hc.count(ids, **SMALL))


def events(rows=4000):
    spellings = ["", "42", "42.0", "0B7E4C2A-9F1D-4E55-8A3B-6C2D1E0F9A87", "0b7e4c2a-9f1d-4e55-8a3b-6c2d1e0f9a87", None]
    texts = [spellings[row % 11] if row % 11 < 6 else f"user {row}" * (row % 7) for row in range(rows)]
    columns = {
        "number": pa.array(numbers("i8", rows), mask=RANDOM.random(rows) < 0.2),
        "text": pa.array(texts),
        "long": pa.array(texts, pa.large_binary()),
        "day": pa.array(RANDOM.zipf(1.5, rows).clip(0, 90).astype("i2") - 3, mask=RANDOM.random(rows) < 0.1),
        "country": pa.array([["DE", None, "FR"][row % 3] for row in range(rows)]).dictionary_encode(),
        "paid": pa.array(RANDOM.random(rows) < 0.5),
        "price": pa.array(RANDOM.integers(50, size=rows) / 4),
        "ts": pa.array(np.arange(rows) * 100 + 1_767_225_600, pa.timestamp("s", "UTC")),
        "shop": pa.array(RANDOM.integers(3, size=rows).astype("u8") << np.uint64(62)),
    }
    return pa.record_batch(columns).slice(5)


@pytest.mark.parametrize("by", [[], ["day"], ["shop", "day"]])
@pytest.mark.parametrize("sketch", ["hll", "ull", "kmv", "linear"])
def test_a_batch_with_nulls_strings_and_keys_gives_the_hosts_bytes(by, sketch):
    batch, options = events(), {"column": ["number", "text", "long"], "by": by, "sketch": sketch} | SMALL
    assert bytes(hc.count(ArrowArray(batch), **options)) == bytes(hc.count(batch, **options))


@pytest.mark.parametrize(
    "options",
    [
        {"column": "text", "by": ["ts:day", "country"], "where": "paid = true AND day > -2"},
        {"column": ["number", "number FILTER (WHERE price > 3) AS dear"], "by": "text"},
        {"column": "long", "where": "country = 'DE'"},
        {"column": ["price", "country", "number", "lower(text)"]},
        {"column": "text", "sketch": "exact", "precision": None},
        {"key": "text,shop"},
    ],
)
def test_every_option_and_type_gives_the_hosts_bytes(options):
    batch, options = events(20_000), {name: value for name, value in (SMALL | options).items() if value}
    assert bytes(hc.count(ArrowArray(batch), **options)) == bytes(hc.count(batch, **options))


def test_values_that_are_not_aligned_are_counted():
    ids = numbers("i4")
    assert bytes(hc.count(CudaArray(ids, data=(upload(b"." + ids.tobytes()) + 1, True)))) == bytes(hc.count(ids))


@pytest.mark.parametrize("options", [{"sketch": "exact"}, {}])
def test_a_mapping_names_columns_of_any_protocol(options):
    ids, days, shops = numbers("i8"), numbers("u1") % 7, pa.array([1, None, 3] * 1000)
    on_device = {"id": Tensor(ids), "day": CudaArray(days), "shop": ArrowArray(shops)}
    on_host = pa.table({"id": ids, "day": days, "shop": shops})
    found, wanted = (bytes(hc.count(data, "id", by=["day", "shop"], **options)) for data in [on_device, on_host])
    assert found == wanted


def test_an_empty_array_counts_nothing():
    empty = CudaArray(numbers("i8", 0), data=(0, True))
    assert bytes(hc.count(empty)) == bytes(hc.count(numbers("i8", 0)))


def test_rounded_ids_stop_the_count_as_on_the_host():
    with pytest.raises(hc.InputError, match="--allow-rounded"):
        hc.count(ArrowArray(pa.array(["7", "1.23457E+11"])))


def test_what_also_offers_to_come_to_the_host_does_so_only_if_it_must():
    class Series(CudaArray):
        def __arrow_c_stream__(self, requested_schema=None):
            return pa.chunked_array([[1.5]]).__arrow_c_stream__()

    assert [hc.count(Series(numbers(dtype, 5))).report()[0]["estimate"] for dtype in ["i8", "f8"]] == [5, 1]


class Reader:
    """A one-pass reader, with pyarrow's export as its stream on the device."""

    def __init__(self, batches):
        self.batches = iter(batches)

    def __arrow_c_stream__(self, requested_schema=None):
        return pa.RecordBatchReader.from_batches(pa.schema({"id": "int64"}), self.batches).__arrow_c_stream__()

    def __arrow_c_device_stream__(self, requested_schema=None):
        plain = self.__arrow_c_stream__()
        next(self.batches)
        address = ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(plain), b"arrow_array_stream")
        release = ctypes.CFUNCTYPE(None, c_void_p)(lambda stream: ctypes.memset(stream + 32, 0, 8) and None)
        callbacks = (c_uint64 * 3).from_address(address)
        on_another_device = (c_uint64 * 6)(10, *callbacks, ctypes.cast(release, c_void_p).value, 0)
        KEPT.extend([plain, release, on_another_device])
        return ctypes.pythonapi.PyCapsule_New(on_another_device, c_char_p(b"arrow_device_array_stream"), None)


def test_a_reader_that_has_begun_is_not_counted_from_its_middle():
    with pytest.raises(hc.UsageError, match="device of type 10"):
        hc.count(Reader(pa.record_batch({"id": range(start, start + 100)}) for start in [0, 100, 200]))


def test_a_pytorch_tensor_is_exported_on_its_own_gpu(monkeypatch):
    current = [0]

    class TorchTensor(Tensor):
        device = 1

        def __dlpack__(self, stream, max_version):
            if current[-1] != self.device:
                raise BufferError("Can't export tensors on a different CUDA device index")
            return super().__dlpack__(stream, max_version)

    @contextlib.contextmanager
    def make_current(device):
        current.append(device)
        yield
        current.pop()

    tensor = TorchTensor(numbers("i8", 50))
    with pytest.raises(hc.UsageError, match="different CUDA device"):
        hc.count(tensor)
    torch = SimpleNamespace(Tensor=TorchTensor, cuda=SimpleNamespace(device=make_current))
    monkeypatch.setitem(sys.modules, "torch", torch)
    assert hc.count(tensor).report()[0]["estimate"] == 50


@pytest.mark.parametrize(
    ("make", "options", "words"),
    [
        (lambda: CudaArray(numbers("f4")), {}, "not float32"),
        (lambda: CudaArray(numbers(">i4")), {}, "not '>i4'"),
        (lambda: CudaArray(numbers("i4"), strides=(8,)), {}, "contiguous"),
        (lambda: CudaArray(numbers("i4"), mask=object()), {}, "masked"),
        (lambda: CudaArray(numbers("i4"), stream=0), {}, "the stream 0"),
        (lambda: CudaArray(numbers("i4"), data=(4096, True)), {}, "does not know its address"),
        (lambda: Tensor(numbers("f8")), {}, "not float64"),
        (lambda: Tensor(numbers("i8"), stride=2), {}, "contiguous"),
        (lambda: ArrowArray(pa.array(["a"], pa.string_view())), {}, "views are not read"),
        (lambda: ArrowArray(pa.array([1]), device_type=10), {}, "device of type 10"),
        (lambda: ArrowArray(events()), {"column": "nothing"}, "no column 'nothing'"),
        (lambda: ArrowArray(events()), {"column": "text", "backend": "cpu"}, "only by --backend cuda"),
        (lambda: ArrowArray(events()), {"column": "text", "device": 1}, "lies on CUDA device 0"),
        (lambda: {"a": CudaArray(numbers("i4")), "b": CudaArray(numbers("i4", 2))}, {}, "one length"),
    ],
)
def test_what_the_device_cannot_take_is_refused_by_name(make, options, words):
    with pytest.raises(ValueError, match=words):
        hc.count(make(), **options)
