"""headcount beside its peers and its floor."""

import sys
from dataclasses import dataclass
from operator import attrgetter

from chart import draw_chart
from floors import Floor, measure_floor
from measure import Estimates, Result
from peers import APPROXIMATE, EXACT, measure_peer
from setting import Setting, cache_afresh, has_avx512, processor_name
from tables import MISSING, duration, megabytes, percent, table, times
from workloads import Workload

ROUNDS = 3
seconds_of = attrgetter("seconds")


@dataclass
class Race:
    work: Workload
    truth: Estimates
    ours: Result
    avx2: Result | None
    peers: dict[str, Result]
    floor: Floor

    def error(self, result: Result) -> str:
        return percent(result.error(self.truth), grouped=bool(self.work.by))

    def lead(self, result: Result | None) -> str:
        if not result or not self.peers:
            return MISSING
        return times(min(peer.seconds for peer in self.peers.values()) / result.seconds)

    def main_row(self) -> dict[str, str]:
        return {
            "Workload": self.work.name,
            "Time": duration(self.ours.seconds),
            "Lead on fastest peer": self.lead(self.ours),
            "Time / floor": f"{self.ours.seconds / self.floor.seconds:.2f}",
            "Error": self.error(self.ours),
            "Peak memory": megabytes(self.ours.peak_bytes),
            "AVX2 time": duration(self.avx2.seconds if self.avx2 else None),
            "AVX2 lead": self.lead(self.avx2),
        }

    def peer_row(self) -> dict[str, str]:
        return {"Workload": self.work.name} | {
            name: f"{duration(peer.seconds)}, {self.error(peer)}, {megabytes(peer.peak_bytes)}"
            for name, peer in self.peers.items()
        }

    def floor_row(self) -> dict[str, str]:
        return {
            "Workload": self.work.name,
            "Reading": duration(self.floor.read),
            "Codec": duration(self.floor.codec),
            "Hash": duration(self.floor.hash),
            "Floor": duration(self.floor.seconds),
        }

    def bars(self) -> dict[str, float]:
        """A tool with several aggregates is shown at its fastest."""
        return {"headcount": self.ours.seconds} | {
            tool: min(peer.seconds for name, peer in self.peers.items() if name.startswith(tool))
            for tool in ("Polars", "DuckDB", "ClickHouse")
        }


def run_race(setting: Setting, work: Workload) -> Race:
    """The tools take turns, since a shared machine's speed drifts from one minute to the next."""
    print(f"  {work.name}", file=sys.stderr)
    cache_afresh(work.path)
    ours, avx2, floors = [], [], []
    peers: dict[str, Result] = {}
    for _ in range(ROUNDS):
        ours.append(setting.count(work))
        if has_avx512():
            avx2.append(setting.count(work, "--isa", "avx2"))
        floors.append(measure_floor(work, setting.threads))
        if not peers:
            peers = setting.peers(work)
            continue
        fastest = min(map(seconds_of, peers.values()))
        for name in [name for name, peer in peers.items() if peer.seconds < 1.5 * fastest]:
            peers[name] = min(peers[name], measure_peer(APPROXIMATE[name], work, setting.threads), key=seconds_of)
    return Race(
        work,
        setting.truth(work),
        min(ours, key=seconds_of),
        min(avx2, key=seconds_of, default=None),
        peers,
        min(floors, key=seconds_of),
    )


def speed(setting: Setting) -> str:
    """each workload beside the peers and the floor, and the chart"""
    races = [run_race(setting, work) for work in setting.workloads]
    sections = [table([race.main_row() for race in races])]
    if setting.with_peers:
        sections += ["The peers' time, error and peak memory:", table([race.peer_row() for race in races])]
        subtitle = f"{setting.threads} threads on {processor_name()}, files in memory. Each panel has its own scale."
        draw_chart(setting.chart, subtitle, [(race.work.name, race.work.rows, race.bars()) for race in races])
        print(f"  the chart is in {setting.chart}", file=sys.stderr)
    return "\n\n".join([*sections, "The floors:", table([race.floor_row() for race in races])])


def exact(setting: Setting) -> str:
    """--sketch exact beside DuckDB's count(distinct), on int-parquet or the first workload of --only"""
    work = setting.workloads[0]
    cache_afresh(work.path)
    results = {"headcount `--sketch exact`": setting.count(work, "--sketch", "exact")}
    if setting.with_peers:
        results["DuckDB `count(distinct)`"] = measure_peer(EXACT, work, setting.threads)
    return table(
        [
            {
                work.name: name,
                "Time": duration(result.seconds),
                "Peak memory": megabytes(result.peak_bytes),
                "Count": f"{sum(result.estimates.values()):,.0f}",
            }
            for name, result in results.items()
        ]
    )
