"""A device against the CPU, and under compute-sanitizer."""

import json
import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from gpu_check.session import Failed, Session, Skipped, require_success

KINDS = ["hll", "ull", "packed", "kmv", "linear", "pcsa", "loglog", "superloglog", "exact"]
IDS = ["-c", "user_id", "-c", "device_id", "-c", "order_id"]
TYPICAL_JOB = ["-c", "device_id", "--by", "day,country", "--where", "page <> '/5'"]

# A file, its flags, and whether the device has to decode most of it.
CASES: dict[str, tuple[str, list[str], bool]] = {
    **{f"{kind}, Snappy pages": ("snappy.parquet", [*IDS, "--sketch", kind], kind != "exact") for kind in KINDS},
    "registers too large for a block": ("snappy.parquet", [*IDS, "-p", "18"], True),
    "dictionary pages": ("snappy.parquet", ["-c", "page"], True),
    "zstd pages, version 2": ("zstd.parquet", ["--all-columns"], True),
    "plain pages, small chunks": ("plain.parquet", ["--all-columns", "--chunk-size", "64K", "--id", "text"], True),
    "CSV, which the host decodes": ("events.csv", IDS, False),
    "the typical job": ("snappy.parquet", TYPICAL_JOB, True),
    "the typical job, zstd": ("zstd.parquet", TYPICAL_JOB, True),
    "groups": ("snappy.parquet", ["-c", "user_id", "--by", "page"], True),
    "small groups, filtered": (
        "snappy.parquet",
        ["-c", "device_id", "--by", "order_id", "--where", "order_id < 900"],
        True,
    ),
    "tuples": ("events.csv", ["--key", "user_id,device_id"], False),
}


def run_suite(session: Session, backend: str) -> str:
    done = session.run(session.build / f"tests/backend/test_{backend}")
    require_success(done)
    return done.stdout.splitlines()[-1]


def compare(session: Session, path: Path, flags: list[str], way: list[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Returns who hashed and who decoded."""
    with tempfile.TemporaryDirectory() as folder:
        wanted, found = Path(folder, "cpu.hcs"), Path(folder, "device.hcs")
        session.headcount("count", path, *flags, "--backend", "cpu", "-o", wanted)
        _, errors = session.headcount("count", path, *flags, *way, "--stats", "-o", found)
        if found.read_bytes() != wanted.read_bytes():
            raise Failed("the sketch file is not the CPU's")
    stats = json.loads(errors.splitlines()[-1])
    return stats["hashed"], stats["decoded"]


def run_case(session: Session, backend: str, folder: Path, name: str) -> str:
    file, flags, must_decode = CASES[name]
    hashed, decoded = compare(session, folder / file, flags, ["--backend", backend, "--threads", "4"])
    if hashed["cpu"] or not hashed[backend] or (must_decode and decoded["device"] <= decoded["host"]):
        raise Failed(f"the host did the device's work: hashed {hashed}, decoded {decoded}")
    return f"decoded on the device: {decoded['device']:,} of {sum(decoded.values()):,}"


def refuse_damage(session: Session, backend: str, folder: Path) -> str:
    done = session.try_headcount("count", folder / "damaged.parquet", "--backend", backend)
    if done.returncode != 1 or "page at byte" not in done.stderr:
        raise Failed(f"exit status {done.returncode}: {done.stderr}")
    return ""


def check_backend(session: Session, backend: str, folder: Path) -> None:
    session.check(f"{backend}: test suite", partial(run_suite, session, backend))
    session.check(f"{backend}: a damaged page is refused", partial(refuse_damage, session, backend, folder))
    # Side by side, since most of each run is the device's start.
    with ThreadPoolExecutor(4) as pool:
        cases = {name: pool.submit(run_case, session, backend, folder, name) for name in CASES}
        for name, case in cases.items():
            session.check(f"{backend}: {name}", case.result)


def check_producer(session: Session) -> str:
    done = session.run(session.build / "tests/backend/test_cuda", HC_TEST_ONLY="a_producers_ids")
    require_success(done)
    if "Checks: 0" in done.stdout:
        raise Failed("no test ran")
    return done.stdout.splitlines()[-1]


def check_arrays(session: Session, library: str) -> str:
    package = session.build / "python"
    if not any(package.glob("headcount/_native*")):
        raise Skipped("the package was not built, for want of Python's headers")
    paths = os.pathsep.join([str(package), os.environ["PYTHONPATH"]])
    done = session.run(sys.executable, "-m", "gpu_check.arrays", library, PYTHONPATH=paths)
    if done.returncode == 3:
        raise Skipped("it is not installed")
    require_success(done)
    return f"version {done.stdout.strip()}"


def check_auto(session: Session, folder: Path) -> str:
    hashed, _ = compare(session, folder / "snappy.parquet", IDS, ["--device", "0", "--threads", "1"])
    if not hashed["cuda"]:
        raise Failed("it did not use the device")
    return ""


def sanitize(session: Session, tool: str) -> str:
    sanitizer = shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")
    if not sanitizer:
        raise Skipped("it is not installed")
    suite = session.build / ("tests/backend/test_cuda_checking" if tool == "racecheck" else "tests/backend/test_cuda")
    done = session.run(sanitizer, "--tool", tool, "--error-exitcode", 9, suite, most_seconds=60, HC_TEST_SMALL="1")
    if refusal := re.search(r"Device not supported|terminated before first instrumented", done.stdout + done.stderr):
        raise Skipped(f"it says: {refusal[0]}")
    require_success(done)
    return done.stdout.strip().splitlines()[-1].strip("= ")
