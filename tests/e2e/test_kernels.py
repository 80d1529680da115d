"""What the tools say of the kernels: nvcc's report, and Oclgrind's on the device suite and on broken copies of them."""

import os
import re
import resource
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, Command

BUILD = Command.binary.parent
KERNELS = set(re.findall(r"_KERNEL\((hc_\w+)", "".join(path.read_text() for path in ROOT.glob("kernels/*.h"))))

needs_nvcc = pytest.mark.skipif(not (BUILD / "kernels/ptxas.txt").exists(), reason="built without nvcc: no CUDA code")


@needs_nvcc
def test_every_kernel_compiles_for_every_card_without_spills():
    report = (BUILD / "kernels/ptxas.txt").read_text()
    found = re.findall(r"entry function '(\w+)' for 'sm_(\d+)'.*?(\d+ bytes stack frame[^\n]*)", report, re.DOTALL)
    assert {(kernel, card) for kernel, card, _ in found} >= {(k, card) for k in KERNELS for card in ["75", "80", "90"]}
    assert {use for _, _, use in found} == {"0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"}


@needs_nvcc
def test_later_cards_get_ptx():
    """After its own header, a fat binary is a row of images. Each has a kind, two sizes and a card."""
    binary = (BUILD / "kernels/kernels.fatbin").read_bytes()
    ptx_cards, at = [], 16
    while at < len(binary):
        kind, header_size, size, card = struct.unpack_from("<H2xIQ12xI", binary, at)
        ptx_cards += [card] * (kind == 1)
        at += header_size + size
    assert ptx_cards == [75]


def source():
    return (BUILD / "kernels/kernels.cl").read_text()


def start_under_oclgrind(folder, kernels, only=""):
    """The `oclgrind` command cannot take a program that opens the loader itself, so it is loaded as a driver."""
    (folder / "oclgrind.icd").write_text(str(next(Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so"))))
    (folder / "kernels.cl").write_text("#define HC_CHECKING\n" + kernels)
    settings = {
        "OCL_ICD_VENDORS": str(folder),
        "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",  # it does not know all that the optimiser emits
        "OCLGRIND_CHECK_API": "1",
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_UNIFORM_WRITES": "1",
        "OCLGRIND_LOCAL_MEM_SIZE": "65536",
        "OCLGRIND_MAX_WGSIZE": "32",
        "OCLGRIND_NUM_THREADS": "1",
        "HC_TEST_KERNELS": str(folder / "kernels.cl"),
        "HC_TEST_SMALL": "1",
        "HC_TEST_ONLY": only,
    }
    suite = BUILD / "tests/backend/test_opencl"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([suite], env=os.environ | settings, text=True, **pipes)
    resource.prlimit(process.pid, resource.RLIMIT_CPU, (60, 60))  # a broken kernel may never end
    return process


def test_oclgrind_finds_no_race_bad_access_or_wrong_call(tmp_path):
    """It exits with 0 whatever it finds, so its report is what counts."""
    with start_under_oclgrind(tmp_path, source()) as suite:
        results, report = suite.communicate()
    assert report == ""
    assert re.search(r"100%: Checks: [1-9]\d+,", results), results


def test_opencl_compiles_once_and_again_after_damage(headcount, tmp_path, monkeypatch):
    """On Oclgrind, which compiles quickly."""
    Path("oclgrind.icd").write_text(str(next(Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so"))))
    Path("t.csv").write_text("id\n1\n2\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.setenv("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def count():
        assert headcount.count("t.csv", "--backend", "opencl", "--chunk-size", 1024)["estimate"] == 2
        (kept,) = Path("headcount").iterdir()
        return kept, kept.stat().st_ino, kept.read_bytes()

    kept, _, binary = first = count()
    assert count() == first
    kept.write_bytes(binary[:-100])
    assert count()[2] == binary


def first_finding(folder, kernels, only):
    with start_under_oclgrind(folder, kernels, only) as suite:
        finding = next((line for line in suite.stderr if line.strip()), "")
        suite.kill()
    return finding


# For each file that has barriers, a test that runs its kernel.
TESTS_OF_BARRIERS = {
    "reduce.h": "renews_its_copy",
    "snappy.h": "snappy_expands",
    "pages.h": "pages_of_every_type",
}
BARRIERS = [
    (path.name, number)
    for path in sorted(ROOT.glob("kernels/*.h"))
    for number in range(path.read_text().count("hc_barrier();"))
]


@pytest.mark.parametrize(("file", "number"), BARRIERS)
def test_taking_out_any_barrier_shows(tmp_path, file, number):
    before, mark, after = source().partition(f'#line 1 "kernels/{file}"')
    *earlier, later = after.split("hc_barrier();", number + 1)
    mutant = before + mark + "hc_barrier();".join(earlier) + later
    assert re.search("data race|divergence|exceeds", first_finding(tmp_path, mutant, TESTS_OF_BARRIERS[file]))


@pytest.mark.parametrize(
    ("sound", "broken", "only", "finding"),
    [
        ("hc_atomic_exchange_if(&registers[number / 4], seen,", "seen; registers[number / 4] = (", "renews", "race"),
        ("hc_atomic_or(&registers[place.word],", "registers[place.word] |= (", "no_id_is_missed", "data race"),
        ("hc_atomic_exchange_if(word, seen, seen + (1U << shift))", "seen; *word += 1U << shift", "morris", "race"),
        ("open->is_sound = index < entry_count", "", "faulty_page", "Invalid read"),
    ],
)
def test_taking_out_an_atomic_or_a_bounds_check_shows(tmp_path, sound, broken, only, finding):
    assert sound in source()
    assert finding in first_finding(tmp_path, source().replace(sound, broken), only)


@pytest.mark.parametrize(
    ("constant", "only"), [("0xd256d193U", "highest_ranks"), ("0x165667b19e3779f9UL", "texts_are_the_same")]
)
def test_it_is_the_kernels_that_hash(tmp_path, constant, only):
    """With a wrong Philox or XXH64 in the device's source alone, the sketches go wrong."""
    with start_under_oclgrind(tmp_path, source().replace(constant, f"({constant} + 2)"), only) as suite:
        results, _ = suite.communicate()
    assert "is not the CPU's" in results
