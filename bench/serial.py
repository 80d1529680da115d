"""How much of a command's time a single thread runs alone, which more cores would not shorten.

    .venv/bin/python bench/serial.py build/headcount count events.parquet -c user_id --by day

The threads' states are sampled every millisecond. One that waits for a core counts as running, so a busy machine
changes the shares little."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SAMPLE_SECONDS = 0.001
TIMELINE_WIDTH = 60


@dataclass
class Profile:
    samples: list[tuple[float, int]]  # the seconds since the sample before, and the threads that ran

    @property
    def seconds(self) -> float:
        return sum(seconds for seconds, _ in self.samples)

    def share(self, threads: int) -> float:
        return sum(seconds for seconds, running in self.samples if running == threads) / self.seconds

    def timeline(self) -> str:
        """The running threads from start to end, a digit for each stretch."""
        steps = (self.samples[step * len(self.samples) // TIMELINE_WIDTH] for step in range(TIMELINE_WIDTH))
        return "".join(str(min(running, 9)) for _, running in steps)

    def __str__(self) -> str:
        shares = f"{self.share(1):4.0%} on one thread, {self.share(0):4.0%} on none"
        return f"{self.seconds:6.3f} s, {shares}: {self.timeline()}"


def running_threads(process: int) -> int:
    running = 0
    for thread in os.listdir(f"/proc/{process}/task"):
        with suppress(FileNotFoundError, ProcessLookupError):
            running += Path(f"/proc/{process}/task/{thread}/stat").read_bytes().rpartition(b") ")[2].startswith(b"R")
    return running


def profile(command: list[str]) -> Profile:
    samples: list[tuple[float, int]] = []
    last = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not samples or process.poll() is None:
            running, now = running_threads(process.pid), time.perf_counter()
            samples.append((now - last, running))
            last = now
            time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Profile(samples)


if __name__ == "__main__":
    print(profile(sys.argv[1:]) if sys.argv[1:] else __doc__)
