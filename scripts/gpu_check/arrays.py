"""Usage: python -m gpu_check.arrays cupy|torch

Counts that library's arrays in GPU memory, and compares the sketches with the CPU's.
Its exit status is 3 if the library is not installed.
"""

import importlib
import importlib.util
import sys
from typing import Any

import numpy as np
import pyarrow as pa

import headcount

NOT_INSTALLED = 3


def main(name: str) -> int:
    if not importlib.util.find_spec(name):
        return NOT_INSTALLED
    library = importlib.import_module(name)

    def upload(values: Any) -> Any:
        return library.from_numpy(values).cuda() if name == "torch" else library.asarray(values)

    rng = np.random.default_rng(1)
    for kind in (np.int64, np.int32):
        columns = {"id": rng.integers(-(10**6), 10**6, 300_000, kind), "shop": rng.integers(0, 50, 300_000, kind)}
        on_device = {column: upload(values) for column, values in columns.items()}
        for by in ([], ["shop"]):
            wanted = headcount.count(pa.table(columns), "id", by=by, backend="cpu")
            if headcount.count(on_device, "id", by=by, backend="cuda") != wanted:
                sys.exit(f"the sketches of {kind.__name__} IDs by {by} are not the CPU's")
    print(library.__version__)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
