"""Runs commands within one time limit, and keeps the verdicts."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Row = dict[str, Any]


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


@dataclass
class Verdict:
    check: str
    outcome: str
    detail: str = ""


@dataclass
class Session:
    build: Path
    deadline: float
    verdicts: list[Verdict] = field(default_factory=list)
    after_each: Callable[[], object] = lambda: None

    def run(self, *words: object, most_seconds: float = 120, **settings: str) -> subprocess.CompletedProcess[str]:
        """`settings` are added to the environment."""
        seconds = min(most_seconds, self.deadline - time.monotonic())
        if seconds <= 0:
            raise Failed("not run: the time was up")
        try:
            return subprocess.run(
                [str(word) for word in words],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                env=os.environ | settings,
                timeout=seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Failed(f"no end after {seconds:.0f} s") from None

    def try_headcount(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        return self.run(self.build / "headcount", *arguments, "--format", "json")

    def headcount(self, *arguments: object) -> tuple[list[Row], str]:
        """Its rows and its standard error."""
        done = self.try_headcount(*arguments)
        require_success(done)
        return json.loads(done.stdout), done.stderr

    def check(self, name: str, work: Callable[[], str]) -> None:
        """`work` returns a remark, or raises Failed or Skipped."""
        try:
            verdict = Verdict(name, "passed", work())
        except Failed as reason:
            verdict = Verdict(name, "FAILED", str(reason))
        except Skipped as reason:
            verdict = Verdict(name, "skipped", str(reason))
        self.verdicts.append(verdict)
        self.after_each()
        print(f"{verdict.outcome:8}{name}", file=sys.stderr, flush=True)


def require_success(done: subprocess.CompletedProcess[str]) -> None:
    if done.returncode != 0:
        raise Failed(f"exit status {done.returncode}: {(done.stdout + done.stderr).strip()[:1500]}")
