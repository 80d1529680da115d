"""Reads the kernels in nvcc's PTX, for ptx.py here and for the tests' stand-in driver."""

import re
from dataclasses import dataclass, field


@dataclass
class Instruction:
    guard: str  # "%p1", "!%p1", or empty
    name: str
    suffixes: list[str]
    operands: list[str]
    source: str  # "reduce.h:61", where the PTX was made with -lineinfo


@dataclass
class Kernel:
    parameter_sizes: list[int]
    code: list[Instruction] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)  # the index in `code` of each


def bits_of(kind: str) -> int:
    return 1 if kind == "pred" else int(kind[1:])


def read_kernel(head: str, body: str, files: dict[str, str]) -> Kernel:
    parameters = re.findall(r"\.param .*?\.[bus](\d+) .*?(?:\[(\d+)\])?,?$", head, re.MULTILINE)
    kernel = Kernel([int(bits) // 8 * int(length or 1) for bits, length in parameters])
    source = ""
    for file, line, label, statement in re.findall(r"\.loc\s+(\d+) (\d+).*|(\$\w+):|([^\s{}][^;]*);", body):
        if file:
            # An atomic lies in CUDA's own headers, and is better known by the line before it.
            source = f"{files[file]}:{line}" if file in files else source
        elif label:
            kernel.labels[label] = len(kernel.code)
        elif not statement.startswith("."):
            guard, opcode, rest = re.findall(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", statement, re.DOTALL)[0]
            name, *suffixes = opcode.split(".")
            kernel.code.append(Instruction(guard, name, suffixes, re.findall(r"\{.*?\}|[^,\s]+", rest), source))
    return kernel


def read_kernels(ptx: str) -> dict[str, Kernel]:
    files = dict(re.findall(r'\.file\s+(\d+) ".*kernels/(\w+\.h)"', ptx))
    entries = re.findall(r"\.entry (\w+)\((.*?)\n\{\n(.*?)\n\}\n", re.sub(r"//.*", "", ptx), re.DOTALL)
    return {name: read_kernel(head, body, files) for name, head, body in entries}
