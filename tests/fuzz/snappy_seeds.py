"""Writes Snappy streams with short, long, near and far elements into the folder named."""

import random
import sys
from pathlib import Path

import pyarrow as pa

rng = random.Random(1)
for number, (words, length) in enumerate([(1, 1), (2, 3), (5, 9), (40, 5), (6, 70), (300, 4), (3, 400)]):
    vocabulary = [rng.randbytes(length) for _ in range(words)]
    text = b"".join(rng.choices(vocabulary, k=3000 // length))
    Path(sys.argv[1], f"seed-{number}").write_bytes(pa.compress(text, "snappy", asbytes=True))
