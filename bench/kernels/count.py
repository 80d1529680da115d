"""Usage: python bench/kernels/count.py [CHECKOUT...]

Counts the warp instructions that the kernels of each checkout execute, in nvcc's PTX for sm_90. It needs no GPU.
"""

import random
import struct
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from ptx import Counts, Device

RANDOM = random.Random(1)
UUIDS = [str(uuid.UUID(int=RANDOM.getrandbits(128))).encode() for _ in range(1600)]
NAMES = [text[: RANDOM.randrange(8, 36)] for text in UUIDS]
THREADS = 256
PRECISION = 14
RESULT_BYTES = 12
AS_TEXT, MAX_RANK = 5, 1


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def plain_page(texts: list[bytes]) -> bytes:
    return b"".join(words(len(text)) + text for text in texts)


def snappy(device: Device, body: bytes) -> int:
    stream = pa.compress(body, "snappy", asbytes=True)
    body_at = len(stream) // 16 * 16 + 16
    buffer = device.put(stream.ljust(body_at + len(body), b"\0"))
    page = device.put(words(*[0] * 11, len(stream), body_at, len(body)))
    device.launch("hc_expand_snappy", 1, THREADS, words(1), buffer, page, device.put(RESULT_BYTES))
    assert device.get(buffer + body_at, len(body)) == body
    return len(body)


def strings(device: Device, texts: list[bytes]) -> int:
    body, count = plain_page(texts), len(texts)
    page = device.put(words(0, AS_TEXT, 4, 0, 0, 0, count, *[0] * 6, len(body)))
    counters, results = device.put(8 * count), device.put(RESULT_BYTES)
    device.launch("hc_decode_pages", 1, THREADS, words(1), device.put(body), page, counters, 0, results)
    assert device.get(results, RESULT_BYTES) == bytes(RESULT_BYTES)
    assert len(np.unique(np.frombuffer(device.get(counters, 8 * count), np.uint64))) == count
    return count


def sketch(device: Device, groups: int) -> int:
    """With registers as 2^27 IDs leave them halfway."""
    count, slots, rng = 1 << 16, max(groups, 1), np.random.default_rng(1)
    load = (1 << 26 >> PRECISION) / slots
    ranks = np.ceil(np.log2(load / rng.exponential(size=slots << PRECISION))).clip(0).astype(np.uint8)
    job = words(0, 0, count, 0, 0, PRECISION, MAX_RANK, 1 << PRECISION >> 2, slots, *[0] * 5)
    ids, pool = device.put(rng.bytes(8 * count)), device.put(ranks.tobytes())
    if not groups:
        device.launch("hc_reduce_one", 1, THREADS, job, ids, pool)
        return count
    targets = device.put(rng.integers(groups, size=count, dtype=np.uint32).tobytes())
    routes = device.put(b"".join(words(0, 0, 0, 0, slot + 1, 1, 0, 0) for slot in range(groups)))
    device.launch("hc_reduce_pairs", 1, THREADS, job, routes, pool, 0, 0, 0, 0, 0, ids, targets)
    return count


WORKLOADS: dict[str, Callable[[Device], int]] = {
    "Snappy, a byte of UUIDs": lambda device: snappy(device, plain_page(UUIDS)),
    "Snappy, a byte of 40-bit integers": lambda device: snappy(device, b"".join(t[:5] + bytes(3) for t in UUIDS)),
    "a UUID in a page": lambda device: strings(device, UUIDS),
    "a string of 8 to 35 bytes in a page": lambda device: strings(device, NAMES),
    "32 int64 IDs": lambda device: sketch(device, 0) // 32,
    "32 int64 IDs in 1,000 groups": lambda device: sketch(device, 1000) // 32,
}


def compile_kernels(checkout: Path) -> str:
    with tempfile.NamedTemporaryFile("r", suffix=".ptx") as ptx:
        command = ["nvcc", "--ptx", "-x", "cu", "-arch=sm_90", "-I.", "-o", ptx.name, "kernels/kernels.h"]
        subprocess.run(command, cwd=checkout, check=True)
        return ptx.read()


def main() -> None:
    for checkout in map(Path, sys.argv[1:] or [str(Path(__file__).parents[2])]):
        ptx = compile_kernels(checkout.resolve())
        print("| For each | Warp instructions | On the serial path | Cache-line requests |\n| --- | --- | --- | --- |")
        for name, work in WORKLOADS.items():
            device = Device(ptx)
            units = work(device)
            if device.counts != Counts():
                print(f"| {name} |", *(f"{count / units:.3g} |" for count in vars(device.counts).values()), flush=True)


main()
