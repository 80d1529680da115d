"""Times headcount, and prints the tables of docs/performance.md."""

import argparse
import datetime
import os
import platform
import re
import subprocess
import sys
import textwrap
import time
from importlib.metadata import version
from pathlib import Path

import embedded
import features
import lakes
import nightly
import queries
import scaling
import speed
import spilling
from measure import ROOT, Headcount
from setting import Setting, has_avx512, processor_name
from workloads import DEFINITIONS, ID_ROWS, load_workloads

PAGE = ROOT / "docs/performance.md"
PARTS = {
    part.__name__: part
    for part in (
        queries.queries,
        features.features,
        speed.speed,
        speed.exact,
        spilling.spilling,
        spilling.billion,
        scaling.rows,
        scaling.threads,
        scaling.files,
        scaling.startup,
        scaling.groups,
        scaling.report,
        scaling.pipe,
        scaling.cold,
        scaling.written,
        lakes.lakes,
        nightly.store,
        embedded.counter,
        embedded.duckdb,
    )
}


def describe_machine(setting: Setting) -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    ours = subprocess.check_output([setting.headcount.binary, "--version"], text=True).splitlines()[0]
    return textwrap.fill(
        f"Measured on {datetime.date.today()} with {setting.threads} threads on {processor_name()}"
        f"{' (AVX-512)' if has_avx512() else ''}, {memory:.0f} GiB of memory, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}: {ours}, DuckDB {version('duckdb')}, "
        f"Polars {version('polars')} and ClickHouse {version('chdb-core')} (chdb {version('chdb')}).",
        120,
    )


def publish(name: str, text: str) -> None:
    """Replaces what stands between the part's two marks, if the page shows that part."""
    marked = re.compile(rf"(<!-- bench {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page = marked.sub(lambda marks: f"{marks[1]}{text}\n{marks[2]}", PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(page, encoding="utf-8")


def mark_faults(page: str) -> list[str]:
    """The page's comments that are not a part's mark followed by its end, and would keep old figures in place."""
    paired = re.compile(rf"<!-- bench (machine|{'|'.join(PARTS)}) -->\n((?!<!--).)*<!-- end -->", re.DOTALL)
    return re.findall(r"<!--.*", paired.sub("", page))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:9}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="what to measure (default: every part)")
    add("--only", action="append", choices=DEFINITIONS, metavar="WORKLOAD", help="one of %(choices)s; may be repeated")
    add("--no-peers", action="store_true", help="time only headcount and its floor, for tuning")
    add("--scale", type=float, default=1, help="the share of the rows, files and groups to use (default: 1)")
    add("--files", type=Path, metavar="FOLDER", help="where the workloads' files are, or are to be written")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for every tool (default: all cores)")
    add("--binary", type=Path, default=ROOT / "build/headcount", help="another build to time")
    add("--publish", action="store_true", help="also write the tables and the chart into docs/")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(unknown)}; there are {', '.join(PARTS)}")
    if arguments.publish and (arguments.only or arguments.no_peers or arguments.scale != 1):
        parser.error("--publish takes whole parts, at full scale and with the peers")
    if arguments.publish and (faults := mark_faults(PAGE.read_text(encoding="utf-8"))):
        parser.error(f"{PAGE.name} has a mark of no part, or one without its end: {faults[0]}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    # A tool's helper threads get no more cores than its workers.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    scratch = ROOT / "build-bench"
    scratch.mkdir(exist_ok=True)
    workloads = load_workloads(arguments.files or scratch / f"scale-{arguments.scale:g}", arguments.scale)
    if workloads[0].rows != round(ID_ROWS * arguments.scale):
        sys.exit(f"These files were written with --scale {workloads[0].rows / ID_ROWS:g}")
    setting = Setting(
        headcount=Headcount(arguments.binary.resolve(), arguments.threads),
        workloads=[work for work in workloads if work.name in (arguments.only or DEFINITIONS)],
        scale=arguments.scale,
        scratch=scratch,
        chart=(PAGE.parent if arguments.publish else scratch) / "speed.svg",
        with_peers=not arguments.no_peers,
    )
    machine = describe_machine(setting)
    print(machine)
    if arguments.publish:
        publish("machine", machine)
    for name in arguments.parts or PARTS:
        print(f"\n## {name}: {PARTS[name].__doc__}\n", flush=True)
        started = time.perf_counter()
        text = PARTS[name](setting)
        print(text, flush=True)
        print(f"({name} took {time.perf_counter() - started:.0f} s)", file=sys.stderr)
        if arguments.publish:
            publish(name, text)


if __name__ == "__main__":
    main()
