"""Writes ledgers of parts and an index, as starting inputs for store_fuzzer.c, into the folder that is named."""

import struct
import sys
from pathlib import Path

import xxhash

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "tests/helpers"))

from hcs_format import join, split, text  # noqa: E402

folder = Path(sys.argv[1])
parts = sorted((ROOT / "data/golden/stores").glob("*/*.hcs"))
for number, part in enumerate(parts):
    (folder / f"golden-{number}").write_bytes(dict(split(part.read_bytes()))[b"file"])

marks = b"".join(sorted(struct.pack("<IQ", keys, xxhash.xxh64_intdigest(b"\x05x")) for keys in (1, 2, 3)))
about = text(b"day=1") + text(b"/events/") + b"\x09" + marks
flags = b"".join(map(text, [b"store", about, b"by", b"who", b"column", b"id"]))
(folder / "forgotten").write_bytes(text(flags) + text(b"day=1/a.csv") + b"\x07" + text(b"1.000000000"))

head = join([split((ROOT / "data/golden/groups.hcs").read_bytes())[0], (b"DONE", b"")])
description = bytes(8) + text(b"\x01" + text(b"\x01\x80" + bytes(7)) + text(b"")) + text(b"")
(folder / "index").write_bytes(text(head) + text(b"day=1.hcs") + b"\x07" + text(b"1.000000000") + text(description))
