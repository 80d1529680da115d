"""Runs the PTX of a kernel as a GPU's warps would, to count what they execute. It knows only what our kernels use.

The threads of a warp that have parted go on from the lowest address, and so meet again where their ways join.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from ptx_reader import Instruction, bits_of, read_kernels

Lanes: TypeAlias = NDArray[Any]  # a value for each thread of the block

WARP = 32
CACHE_LINE = 128
SHARED_BYTES = 1 << 18  # one memory holds all spaces: shared first, then parameters and buffers


@dataclass
class Counts:
    instructions: int = 0  # one for each warp that has a thread in it
    serial: int = 0  # those of the slowest warp from each barrier to the next
    lines: int = 0  # cache lines that warps ask device memory for


def fit(value: Lanes, kind: str) -> Lanes:
    """Cuts to the type's width, and extends with its sign."""
    spare = np.uint64(64 - bits_of(kind))
    high = value.astype(np.uint64) << spare
    return high.view(np.int64) >> np.int64(spare) if kind[0] == "s" else high >> spare


def each(function: Callable[..., int], *arguments: Lanes) -> Lanes:
    return np.array([function(*lane) for lane in zip(*(a.tolist() for a in arguments), strict=True)], np.uint64)


def permute(low: int, high: int, selector: int) -> int:
    pool = (low | high << 32).to_bytes(8, "little")
    picks = [selector >> 4 * i & 15 for i in range(4)]
    return int.from_bytes(bytes(pool[p] if p < 8 else 255 * (pool[p - 8] >> 7) for p in picks), "little")


OPERATIONS: dict[str, Callable[..., Lanes]] = {
    **dict.fromkeys(["mov", "cvta", "cvt"], np.copy),
    "add": np.add,
    "sub": np.subtract,
    "neg": np.negative,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": np.left_shift,
    "shr": np.right_shift,
    "mul": np.multiply,
    "popc": np.bitwise_count,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "div": lambda a, b: a // np.maximum(b, 1),
    "rem": lambda a, b: a % np.maximum(b, 1),
    "selp": lambda a, b, choice: np.asarray(np.where(choice & 1, a, b)),
    "bfe": lambda a, at, size: a >> at & (np.ones_like(a) << size) - 1,
    "bfi": lambda a, b, at, size: b ^ (b ^ a << at) & ((1 << size) - 1) << at,
    "prmt": lambda *arguments: each(permute, *arguments),
}

ATOMICS: dict[str, Callable[..., int]] = {
    "add": int.__add__,
    "or": int.__or__,
    "xor": int.__xor__,
    "max": max,
    "cas": lambda old, expected, new: new if old == expected else old,
}


class Device:
    def __init__(self, ptx: str) -> None:
        self.kernels = read_kernels(ptx)
        self.memory = np.zeros(1 << 27, np.uint8)
        self.used = SHARED_BYTES
        self.counts = Counts()
        self.registers: dict[str, Lanes] = {}
        self.threads = 0

    def put(self, data: bytes | int) -> int:
        """The address of a new buffer, with these bytes or so many zeros."""
        content = np.frombuffer(bytes(data), np.uint8)
        address = self.used
        self.memory[address : address + len(content)] = content
        self.used += (len(content) // 256 + 1) * 256
        return address

    def get(self, address: int, size: int) -> bytes:
        return self.memory[address : address + size].tobytes()

    def launch(self, kernel: str, blocks: int, threads: int, job: bytes, *buffers: int) -> None:
        code, labels = self.kernels[kernel].code, self.kernels[kernel].labels
        parameters = [self.put(job), *(self.put(address.to_bytes(8, "little")) for address in buffers)]
        named = {f"{kernel}_param_{i}": address for i, address in enumerate(parameters)}
        self.threads = threads
        for block in range(blocks):
            known = named | {"hc_local": 0, "%ntid.x": threads, "%ctaid.x": block, "%nctaid.x": blocks}
            self.registers = {name: np.full(threads, value, np.uint64) for name, value in known.items()}
            self.registers["%tid.x"] = np.arange(threads, dtype=np.uint64)
            self.run_block(code, labels)

    def run_block(self, code: list[Instruction], labels: dict[str, int]) -> None:
        places = np.zeros(self.threads, int)
        ends = set(labels.values())
        while (running := places < len(code)).any():
            executed = np.zeros(self.threads // WARP, int)
            while running.any():
                start = at = int(places[running].min())
                active = running & (places == start)
                while code[at].name not in ("bra", "ret", "bar") and at + 1 not in ends:
                    self.execute(code[at], active)
                    at += 1
                last = code[at]
                places[active] = at + 1
                if last.name == "bra":
                    places[self.guarded(last, active)] = labels[last.operands[0]]
                elif last.name in ("ret", "bar"):
                    running &= ~active
                    places[active] = len(code) if last.name == "ret" else at + 1
                else:
                    self.execute(last, active)
                executed += active.reshape(-1, WARP).any(axis=1) * (at + 1 - start)
            self.counts.instructions += int(executed.sum())
            self.counts.serial += int(executed.max())

    def guarded(self, instruction: Instruction, active: Lanes) -> Lanes:
        guard = instruction.guard
        return active & (self.read(guard.lstrip("!")) & 1 != (guard[0] == "!")) if guard else active

    def read(self, operand: str) -> Lanes:
        if operand not in self.registers:
            number = 0 if operand[0] in "%_" else int(operand.rstrip("U"), 0)
            self.registers[operand] = np.full(self.threads, number % 2**64, np.uint64)
        return self.registers[operand]

    def write(self, operand: str, value: Lanes, active: Lanes) -> None:
        np.copyto(self.read(operand), value, where=active, casting="unsafe")

    def execute(self, instruction: Instruction, active: Lanes) -> None:
        active = self.guarded(instruction, active)
        name, suffixes, (target, *sources) = instruction.name, instruction.suffixes, instruction.operands
        kind = suffixes[-1]
        if name in ("ld", "st", "atom"):
            self.access(instruction, active)
        elif target[0] == "{":
            parts = re.findall(r"[%\w]+", target)
            for i, part in enumerate(parts):
                self.write(part, self.read(sources[0]) >> i * bits_of(kind) // len(parts), active)
        elif sources[0][0] == "{":
            parts = re.findall(r"[%\w]+", sources[0])
            width = bits_of(kind) // len(parts)
            pieces = [fit(self.read(part), f"b{width}") << i * width for i, part in enumerate(parts)]
            self.write(target, np.bitwise_or.reduce(pieces), active)
        else:
            self.write(target, self.compute(name, suffixes, [self.read(source) for source in sources]), active)

    def compute(self, name: str, suffixes: list[str], raw: list[Lanes]) -> Lanes:
        bits = bits_of(suffixes[-1])
        if name in ("shl", "shr", "bfe", "bfi"):
            raw = [fit(value, "u32") if i > (name == "bfi") else value for i, value in enumerate(raw)]
        values = [fit(value, suffixes[-1]) for value in raw]
        if name == "mul" and suffixes[0] == "hi":
            return each(lambda a, b: (a * b >> bits) % 2**64, *values)
        if name == "mad":
            return np.add(self.compute("mul", suffixes, raw[:2]).astype(np.uint64), raw[2])
        if name == "shf":
            both, by = values[1] << 32 | values[0], values[2] & 31
            return np.asarray(both << by >> 32 if suffixes[0] == "l" else both >> by)
        if name == "clz":
            return each(lambda value: bits - value.bit_length(), values[0])
        return OPERATIONS[suffixes[0] if name == "setp" else name](*values)

    def access(self, instruction: Instruction, active: Lanes) -> None:
        name, suffixes, operands = instruction.name, instruction.suffixes, instruction.operands
        place, data = operands[:2] if name == "st" else operands[1::-1]
        base, _, offset = place.strip("[]").partition("+")
        addresses = (self.read(base)[active].astype(np.int64) + int(offset or 0)) % 2**32
        parts = re.findall(r"[-%\w]+", data)
        size = bits_of(suffixes[-1]) // 8
        if (addresses % (size * len(parts))).any():
            raise ValueError(f"an address is not aligned: {instruction}")
        if "global" in suffixes:
            self.counts.lines += len(np.unique(addresses // CACHE_LINE << 8 | np.flatnonzero(active) // WARP))
        cells, indices = self.memory.view(f"u{size}"), addresses // size
        for i, part in enumerate(parts):
            if name == "st":
                cells[indices + i] = self.read(part)[active]
            elif name == "ld":
                self.read(part)[active] = fit(cells[indices + i], suffixes[-1])
            else:
                for thread, index in zip(np.flatnonzero(active), indices, strict=True):
                    old = int(cells[index])
                    given = [int(self.read(operand)[thread]) % 256**size for operand in operands[2:]]
                    cells[index] = ATOMICS[suffixes[-2]](old, *given) % 256**size
                    self.read(part)[thread] = old
