"""The stand-in driver executes nvcc's PTX, so the device suite finds faults in the code that a card would run."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, Command

SUITE = Command.binary.parent / "tests/backend/test_cuda_stand_in"
STAND_IN = ROOT / "tests/backend/stand_in"

pytestmark = pytest.mark.skipif(not SUITE.exists() or not shutil.which("nvcc"), reason="needs nvcc")


def run_suite(**settings):
    done = subprocess.run([SUITE], env=os.environ | settings, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def test_the_suite_passes_in_blocks_as_large_as_a_cards():
    status, output = run_suite(HC_STAND_IN_THREADS="1024", HC_TEST_SMALL="1")
    assert status == 0, output


@pytest.mark.parametrize(
    ("file", "sound", "broken", "finding"),
    [
        ("reduce.h", "seen = found == seen ? raised : found;", "seen = raised + (found & 0);", "is not the CPU's"),
        ("threads.h", "uint32_t *)bytes)[at / 4 + i]", "uint32_t *)(bytes + at))[i]", "is not aligned"),
        ("threads.h", "tile[at / 4 + 1]", "tile[at / 4 + 20000]", "outside shared memory"),
        ("reduce.h", "hc_peek_anew(&registers[word])", "hc_peek_anew(&registers[word - 1L])", "outside the kernel's"),
    ],
)
def test_a_broken_kernel_shows(tmp_path, file, sound, broken, finding):
    path = shutil.copytree(ROOT / "kernels", tmp_path / "kernels") / file
    assert sound in path.read_text()
    path.write_text(path.read_text().replace(sound, broken))
    headers = [f"-I{folder}" for folder in (STAND_IN, ROOT, ROOT / "host", ROOT / "host/include")]
    for command in (
        ["nvcc", "--ptx", "-lineinfo", "-x", "cu", "-arch=compute_75", "-I.", "kernels/kernels.h"],
        [sys.executable, STAND_IN / "translate.py", "kernels.ptx", "kernels.c"],
        ["cc", "-shared", "-fPIC", "-fwrapv", "-w", *headers, "kernels.c", "-o", "kernels.so"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    status, output = run_suite(LD_PRELOAD=str(tmp_path / "kernels.so"), HC_TEST_SMALL="1")
    assert status != 0 and finding in output, output
