import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from gpu_check import checks, inputs, report
from gpu_check.session import Row, Session, Verdict

SWEEPS = ["precision", "block-size", "chunk-size", "hash", "atomics", "groups"]


def run_checks(session: Session, folder: Path, is_rehearsal: bool, no_opencl: str | None) -> None:
    inputs.write_samples(folder, 3000 if is_rehearsal else 2_000_000)
    checks.check_backend(session, "cuda", folder)
    session.check("cuda: IDs in GPU memory, from a producer on the driver", partial(checks.check_producer, session))
    for library in ["cupy", "torch"]:
        session.check(f"cuda: arrays of {library}", partial(checks.check_arrays, session, library))
    session.check("auto: the device joins the CPU", partial(checks.check_auto, session, folder))
    for tool in ["memcheck", "racecheck", "synccheck"]:
        session.check(f"compute-sanitizer: {tool}", partial(checks.sanitize, session, tool))
    if no_opencl:
        session.verdicts.append(Verdict("opencl", "skipped", no_opencl))
    else:
        checks.check_backend(session, "opencl", folder)


def run_benchmarks(
    session: Session, folder: Path, plots: Path, is_rehearsal: bool, figures: dict[str, list[Row]]
) -> None:
    """The targets come first, in case the time runs out."""
    inputs.write_workloads(folder, 200 if is_rehearsal else 20_000_000)
    experiments: dict[str, list[object]] = {
        "sources": [],
        "typical job": [folder / "events", *checks.TYPICAL_JOB],
        "uuid-snappy": [folder / "events", "-c", "device_id"],
        "int-parquet": [folder / "int.parquet"],
        **{sweep: ["--sweep", sweep, "--plot", plots / f"{sweep}.svg"] for sweep in SWEEPS},
    }
    small = ["--ids", "40000", "--threads", "1", "--chunk-size", "64K", "-p", "10"] if is_rehearsal else []

    def measure(name: str) -> str:
        figures[name], _ = session.headcount("bench", "--backend", "cuda", *experiments[name], *small)
        return ""

    for name in experiments:
        session.check(f"bench: {name}", partial(measure, name))


def main() -> int:
    parser = argparse.ArgumentParser(prog="gpu_check")
    parser.add_argument("build", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seconds", type=float, default=400)
    arguments = parser.parse_args()
    session = Session(arguments.build.resolve(), time.monotonic() + arguments.seconds)
    arguments.output.mkdir(parents=True, exist_ok=True)

    listed, _ = session.headcount("devices")
    devices = {row["backend"]: row for row in listed if not row["device"]}
    if devices["cuda"]["unavailable"]:
        sys.exit(f"gpu-check: {devices['cuda']['unavailable']}\n  To rehearse without a GPU: --stand-in")
    # The driver's own name decides, so that no flag can make a rehearsal pass for the real thing.
    is_rehearsal = "stand-in" in devices["cuda"]["name"]

    names = [f"{backend}: {row['name']}" for backend, row in devices.items() if row["name"]]
    figures: dict[str, list[Row]] = {}

    def write_report(has_ended: bool = False) -> list[str]:
        """Returns its first sections."""
        # A rehearsal makes these two as well, so that they are tried, but its times mean nothing.
        targets, benchmarks = report.targets(figures), report.benchmarks(figures, SWEEPS)
        head = [report.summary(names, is_rehearsal, session.verdicts, has_ended)]
        head.append("Times on the stand-in mean nothing, and are left out." if is_rehearsal else targets)
        sections = [*head, report.details(session.verdicts), *([] if is_rehearsal else [benchmarks])]
        (arguments.output / "report.md").write_text("\n\n".join(sections) + "\n")
        return head

    session.after_each = write_report
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run_checks(session, folder, is_rehearsal, devices["opencl"]["unavailable"])
        run_benchmarks(session, folder, folder if is_rehearsal else arguments.output, is_rehearsal, figures)
    head = write_report(has_ended=True)

    failures = [verdict for verdict in session.verdicts if verdict.outcome == "FAILED"]
    print(*head, *([report.details(failures)] if failures else []), f"See {arguments.output}/report.md", sep="\n\n")
    return 1 if failures else 0


sys.exit(main())
