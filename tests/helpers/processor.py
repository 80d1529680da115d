"""The values of --isa that this machine's processor can run."""

from pathlib import Path

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
NEEDS = {"portable": set(), "avx2": {"avx2", "bmi2"}, "avx512": {"avx512f", "avx512bw", "avx512dq", "avx512vl"}}
ISAS = [isa for isa, flags in NEEDS.items() if flags <= FLAGS]
