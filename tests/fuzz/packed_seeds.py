"""Writes codes of small and large counts, as starting inputs for packed_fuzzer.c, into the folder that is named."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "helpers"))
import packed_code

for precision in (4, 6, 8):
    for load in range(0, 50, 7):
        bitmaps = [(1 << load + at % 3) - 1 | (at % 5 == 0) << load + at % 7 for at in range(2**precision)]
        Path(sys.argv[1], f"{precision}-{load}").write_bytes(bytes([precision - 4]) + packed_code.write(bitmaps))
