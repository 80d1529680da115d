"""Fixtures of the end-to-end and integration tests. HEADCOUNT names the binary under test."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


class Command:
    """Runs the command, in the test's own folder."""

    binary = Path(os.environ.get("HEADCOUNT", ROOT / "build/headcount")).resolve()

    def run(self, *arguments, stdin=b"", **options):
        words = [self.binary, *map(str, arguments)]
        return subprocess.run(words, input=stdin, capture_output=True, timeout=120, check=False, **options)

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--format", "json", **options)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return json.loads(done.stdout)

    def count(self, *arguments, **options):
        """The one row of an ungrouped count."""
        (row,) = self.json("count", *arguments, **options)
        return row

    def refusal(self, *arguments, status=1, **options):
        """The message of a run that must fail and print no result."""
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stdout) == (status, b""), done.stderr.decode(errors="replace")
        return done.stderr.decode(errors="replace")


@pytest.fixture
def headcount(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture(params=["cpu", "opencl", "cuda"])
def backend(request, monkeypatch):
    """Each value of --backend. CUDA runs on the stand-in driver, which a build without nvcc lacks."""
    if request.param == "cuda":
        stand_in = Command.binary.parent / "tests/backend/stand_in"
        if not (stand_in / "libcuda.so.1").exists():
            pytest.skip("this build has no CUDA back end")
        monkeypatch.setenv("LD_LIBRARY_PATH", str(stand_in), prepend=os.pathsep)
    return request.param
