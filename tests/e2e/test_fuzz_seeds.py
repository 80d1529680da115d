"""Each fuzz target passes on its seeds, and on damaged copies of them. CI runs this under the sanitizers too."""

import random
import subprocess
import sys

import pytest
from conftest import ROOT, Command

TARGETS = sorted(path.name.removesuffix("_fuzzer.c") for path in ROOT.glob("tests/fuzz/*_fuzzer.c"))


@pytest.mark.parametrize("name", TARGETS)
def test_a_fuzz_target_passes_on_its_seeds(tmp_path, name):
    subprocess.run([sys.executable, f"tests/fuzz/{name}_seeds.py", tmp_path], cwd=ROOT, check=True)
    seeds = [seed for path in sorted(tmp_path.iterdir()) if (seed := path.read_bytes())]
    assert seeds
    rng = random.Random(1)
    for number in range(100):
        damaged = bytearray(rng.choice(seeds))
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        (tmp_path / f"damaged-{number}").write_bytes(damaged[: rng.choice([None, rng.randrange(len(damaged))])])
    target = Command.binary.parent / f"tests/fuzz/{name}_fuzzer"
    done = subprocess.run([target, *tmp_path.iterdir()], capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
