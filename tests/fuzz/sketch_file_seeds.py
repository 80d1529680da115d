"""Copies the golden sketch files, as starting inputs for sketch_file_fuzzer.c, into the folder that is named."""

import shutil
import sys
from pathlib import Path

for golden in (Path(__file__).parents[2] / "data/golden").glob("*.hcs"):
    shutil.copy(golden, sys.argv[1])
