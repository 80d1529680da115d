"""scripts/gpu-check after its build, on the stand-in driver."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

pytestmark = pytest.mark.parametrize("backend", ["cuda"], indirect=True)

SANITIZER = """#!/bin/sh
case $2 in
memcheck) echo '========= ERROR SUMMARY: 0 errors' ;;
racecheck) echo '========= Error: Race reported between <two> | accesses'; exit 9 ;;
synccheck) cp report/report.md so-far.md; echo '========= Error: Device not supported'; exit 9 ;;
esac
"""

CUPY = "from device_arrays import CudaArray as asarray\n__version__ = 'none'\n"


def test_a_rehearsal_reports_every_verdict_and_no_gpu_run(headcount, backend, monkeypatch, tmp_path):
    Path("compute-sanitizer").write_text(SANITIZER)
    Path("compute-sanitizer").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    Path("cupy.py").write_text(CUPY)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, [ROOT / "scripts", ROOT / "tests/e2e", tmp_path])))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.setenv("HC_TEST_SMALL", "1")
    command = [sys.executable, "-m", "gpu_check", headcount.binary.parent, "report"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, os.listdir("report")) == (1, ["report.md"]), done.stderr

    report = Path("report/report.md").read_text()
    assert report.startswith("# Rehearsal on the stand-in driver: no GPU was used")
    assert " 1 failed and 3 were skipped.\n" in report, report
    assert "| cuda: the typical job | passed | decoded on the device" in report
    assert "| cuda: arrays of cupy | passed |" in report
    assert "| bench: typical job | passed |" in report
    so_far = Path("so-far.md").read_text()
    assert "had not ended" in so_far and "racecheck" in so_far and "bench:" not in so_far
    assert "| compute-sanitizer: racecheck | FAILED | exit status 9: " in report
    assert r"between &lt;two&gt; \| accesses" in report
    assert "| compute-sanitizer: synccheck | skipped |" in report
    assert "per_second" not in report
    assert "target" not in report
