"""Usage: translate.py KERNELS.ptx KERNELS.c

Turns nvcc's PTX into C, a statement for each instruction. thread.h says how that is run.
"""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "bench/kernels"))
from ptx_reader import bits_of, read_kernels

SPECIAL = {
    "%tid.x": "thread->index",
    "%ntid.x": "thread->launch->threads",
    "%ctaid.x": "thread->block",
    "%nctaid.x": "thread->launch->blocks",
    "hc_local": "STAND_IN_SHARED_START",
}
SIGNS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "eq": "==", "ne": "!="}
SIGNS |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "lo": "<", "ls": "<=", "hi": ">", "hs": ">="}

# {0} to {3} are the operands in the instruction's type, and {n1} to {n3} the same as unsigned counts of bits.
RESULTS = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in SIGNS.items()},
    **dict.fromkeys(["mov", "cvt", "cvta.global", "cvta.to.global"], "{0}"),
    "neg": "-{0}",
    "not": "~{0}",
    "abs": "{0} < 0 ? -{0} : {0}",
    "min": "{0} < {1} ? {0} : {1}",
    "max": "{0} > {1} ? {0} : {1}",
    "div": "{1} ? {0} / {1} : -1",
    "rem": "{1} ? {0} % {1} : -1",
    "selp": "{2} & 1 ? {0} : {1}",
    "shl": "{n1} < {bits} ? (uint64_t){0} << {n1} : 0",
    "shr": "{n1} < {bits} ? {0} >> {n1} : {0} >> ({bits} - 1) >> 1",
    "mul.lo": "(uint64_t){0} * {1}",
    "mul.wide": "(uint64_t){0} * {1}",
    "mul.hi": "(unsigned __int128){0} * {1} >> {bits}",
    "popc": "__builtin_popcountll({0})",
    "clz": "{0} ? __builtin_clzll({0}) - 64 + {bits} : {bits}",
    "shf.l.wrap": "((uint64_t){1} << 32 | {0}) << {2} % 32 >> 32",
    "shf.r.wrap": "((uint64_t){1} << 32 | {0}) >> {2} % 32",
    "bfe": "({type})((uint64_t){0} << ({bits} - {n1} - {n2})) >> ({bits} - {n2})",
    "bfi": "{1} ^ (({1} ^ (uint64_t){0} << {n2}) & ((UINT64_C(1) << {n3}) - 1) << {n2})",
    "prmt": "permute_bytes({0}, {1}, {2})",
    "exch": "{1}",
    "cas": "{0} == {1} ? {2} : {0}",
}


def c_type(kind):
    return "uint8_t" if kind == "pred" else f"{'int' if kind[0] == 's' else 'uint'}{bits_of(kind)}_t"


def parts_of(operand):
    """Of a vector such as {%r1, %r2}, or of a single operand."""
    return re.findall(r"[-%\w]+", operand)


class Translation:
    def __init__(self, name, kernel):
        self.name, self.kernel, self.registers = name, kernel, {}

    def value(self, operand):
        if operand in SPECIAL:
            return SPECIAL[operand]
        if re.fullmatch(r"-?\d\w*", operand):
            return f"{int(operand.rstrip('U'), 0) % 2**64}U"
        if not re.fullmatch(r"%?\w+", operand):
            raise KeyError(operand)
        return f"r[{self.registers.setdefault(operand, len(self.registers))}]"

    def result(self, operation, kind, values):
        typed = [f"({value} & 1)" if kind == "pred" else f"({c_type(kind)}){value}" for value in values]
        counts = {f"n{i}": f"(uint32_t){value}" for i, value in enumerate(values)}
        return RESULTS[operation].format(*typed, **counts, bits=bits_of(kind), type=c_type(kind))

    def compute(self, name, suffixes, target, *sources):
        *modes, kind = suffixes
        if target[0] == "{" or sources[0][0] == "{":
            return self.repack(kind, target, sources[0])
        values = [self.value(source) for source in sources]
        if name == "mad":
            result = f"({self.result(f'mul.{modes[0]}', kind, values)}) + {values[2]}"
        elif name == "cvt":
            (wanted,) = modes
            result = f"({c_type(wanted)}){self.result(name, kind, values)}"
        else:
            result = self.result(".".join(modes if name == "setp" else [name, *modes]), kind, values)
        return f"{self.value(target)} = {result};"

    def repack(self, kind, target, source):
        parts = [self.value(part) for part in parts_of(target if target[0] == "{" else source)]
        bits = bits_of(kind) // len(parts)
        if target[0] == "{":
            return "".join(f"{part} = {self.value(source)} >> {i * bits};" for i, part in enumerate(parts))
        pieces = (f"(uint64_t)(uint{bits}_t){part} << {i * bits}" for i, part in enumerate(parts))
        return f"{self.value(target)} = {' | '.join(pieces)};"

    def access(self, instruction):
        name, suffixes, operands = instruction.name, instruction.suffixes, instruction.operands
        place, data = operands[:2] if name in ("st", "red") else operands[1::-1]
        base, _, offset = place.strip("[]").partition("+")
        parts, kind = [self.value(part) for part in parts_of(data)], c_type(suffixes[-1])
        if "param" in suffixes:
            index = int(base.rpartition("_")[2])
            start = f"&thread->launch->buffers[{index - 1}]" if index else "thread->launch->job"
            memory = f"(void *)((char *){start} + {offset or 0})"
        else:
            space = {"global": "in_device_memory", "shared": "in_shared_memory"}[
                "shared" if "shared" in suffixes else "global" if "global" in suffixes else name
            ]
            size = f"{len(parts)} * sizeof({kind})"
            memory = f'{space}(thread, {self.value(base)} + {offset or 0}, {size}, "{instruction.source}")'
        if name == "ld":
            steps = "".join(f"{part} = at[{i}];" for i, part in enumerate(parts))
        elif name == "st":
            steps = "".join(f"at[{i}] = {part};" for i, part in enumerate(parts))
        else:
            given = [self.value(operand) for operand in operands[1 + (name == "atom") :]]
            steps = f"{kind} old = *at; *at = {self.result(suffixes[-2], suffixes[-1], ['old', *given])};"
            steps += f"{parts[0]} = old;" * (name == "atom")
        return f"{{{kind} *at = {memory}; {steps}}}"

    def statement(self, number, instruction):
        name = instruction.name
        if name == "bra":
            return f"goto at_{self.kernel.labels[instruction.operands[0]]};"
        if name in ("ret", "exit"):
            return "return STAND_IN_ENDED;"
        if name in ("bar", "barrier") and "sync" in instruction.suffixes:
            return f"PAUSE({number}, STAND_IN_AT_BARRIER)"
        if name in ("membar", "fence"):
            return ""
        if name in ("atom", "red"):
            return f"PAUSE({number}, STAND_IN_RUNNING) {self.access(instruction)}"
        if name in ("ld", "st"):
            return self.access(instruction)
        return self.compute(name, instruction.suffixes, *instruction.operands)

    def line(self, number, instruction):
        try:
            text = self.statement(number, instruction)
        except (KeyError, ValueError, IndexError, TypeError):
            # Another release of nvcc must fail the tests that reach this, and not the build.
            opcode = ".".join([instruction.name, *instruction.suffixes])
            text = f'stand_in_abort("translate.py does not know this use of {opcode}");'
        if guard := instruction.guard:
            text = f"if (({self.value(guard.lstrip('!'))} & 1) == {int(guard[0] != '!')}) {{{text}}}"
        return f"at_{number}: " * (number in self.kernel.labels.values()) + text + ";"

    def function(self):
        lines = "\n".join(self.line(*each) for each in enumerate(self.kernel.code, 0))
        return (
            f"static stand_in_pause {self.name}(stand_in_thread *thread)\n{{\nBEGIN_THREAD\n{lines}\nEND_THREAD\n}}\n"
        )

    def entry(self):
        job_size, *buffers = self.kernel.parameter_sizes
        return f'{{"{self.name}", {self.name}, {len(self.registers)}, {job_size}, {len(buffers)}}},\n'


def translate(ptx):
    kernels = [Translation(name, kernel) for name, kernel in read_kernels(ptx).items()]
    functions = "".join(kernel.function() for kernel in kernels)
    entries = "".join(kernel.entry() for kernel in kernels)
    return f'#include "thread.h"\n{functions}const stand_in_kernel stand_in_kernels[] = {{\n{entries}{{0}}}};\n'


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(translate(Path(sys.argv[1]).read_text()))
