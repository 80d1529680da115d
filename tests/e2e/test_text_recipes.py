"""Runs the recipes for analytics exports as they stand in the docs, on made-up exports of those shapes."""

import csv
import gzip
import json
import os
import random
import subprocess
from collections import defaultdict
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

from small_files import write
from test_recipe import blocks

START = datetime(2026, 3, 6, tzinfo=timezone.utc)  # New York's clocks change on the 8th


def write_parts(pattern, lines):
    for part in range(3):
        write(pattern.format(part), gzip.compress("".join(f"{line}\n" for line in lines[part::3]).encode()))


def visits(seed):
    chooser = random.Random(seed)
    for _ in range(600):
        yield chooser, START + timedelta(seconds=chooser.randrange(5 * 86400)), chooser.randrange(150)


def make_ga4():
    lines, users, products, sessions = [], defaultdict(set), set(), defaultdict(lambda: (set(), set()))
    for chooser, time, user in visits(1):
        country, items = chooser.choice(["Canada", "Côte d'Ivoire"]), chooser.sample(range(900), chooser.randrange(3))
        session, page = chooser.randrange(3), chooser.choice(["/", "/checkout?step=1"])
        event = {
            "event_timestamp": str(int(time.timestamp()) * 10**6),
            "event_params": [
                {"key": "page_title", "value": {"string_value": 'A "title"'}},
                {"key": "ga_session_id", "value": {"int_value": str(session)}},
                {"key": "page_location", "value": {"string_value": page}},
            ],
            "user_pseudo_id": f"{user}.1772755200",
            "geo": {"country": country},
            "items": [{"item_id": f"SKU{item}"} for item in items],
        }
        lines.append(json.dumps(event))
        day = str(time.astimezone(ZoneInfo("America/New_York")).date())
        users[day, country].add(user)
        for kept in sessions[day][: 1 + (page != "/")]:
            kept.add((user, session))
        products.update(items)
    write_parts("ga4/events-{}.json.gz", lines)
    return users, len(products), {day: tuple(map(len, sets)) for day, sets in sessions.items()}


def make_segment():
    lines, people = [], defaultdict(set)
    for chooser, time, user in visits(2):
        kind = chooser.choice([{"type": "page"}, *({"type": "track", "event": e} for e in ("Order Completed", "Play"))])
        login = chooser.choice([{}, {"userId": None}, {"userId": ""}, {"userId": user}, {"userId": str(user)}])
        lines.append(json.dumps({"anonymousId": f"a-{user}", "timestamp": f"{time:%FT%T}.000Z", **kind, **login}))
        if kind.get("event") != "Play":
            people[(f"{time:%G-W%V}",)].add(f"a-{user}" if login.get("userId") in (None, "") else user)
    write_parts("segment-logs/source/1772755200000/{}.gz", lines)
    return people


def make_snowplow():
    lines, visitors = [], defaultdict(set)
    for chooser, time, user in visits(3):
        row = [""] * 131
        row[3], row[5], row[15] = f"{time:%F %T}.123", chooser.choice(["page_view", "page_ping"]), f"d-{user}"
        row[18], row[30] = chooser.choice(["DE", "JP"]), chooser.choice(['"Open', 'A 12" pan', "Plain"])
        lines.append("\t".join(row))
        if row[5] == "page_view":
            visitors[str(time.date()), row[18]].add(user)
    write_parts("enriched/part-{}.gz", lines)
    return visitors


def test_the_recipes_give_the_true_counts(headcount):
    users, products, sessions = make_ga4()
    truths = {"ga4-users.csv": users, "segment-people.csv": make_segment(), "snowplow-visitors.csv": make_snowplow()}
    path = f"{headcount.binary.parent}:{os.environ['PATH']}"
    script = blocks("recipes.md", "Analytics exports", "sh")
    done = subprocess.run(["bash", "-euc", script], capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert (done.returncode, done.stderr) == (0, "")
    assert int(Path("ga4-products.txt").read_text()) == products
    days = csv.DictReader(Path("ga4-sessions.csv").read_text().splitlines())
    assert {row["day"]: (int(row["sessions"]), int(row["checkouts"])) for row in days} == sessions
    for name, truth in truths.items():
        header, *rows = csv.reader(Path(name).read_text().splitlines())
        estimate = header.index("estimate")
        found = {tuple(row[1:estimate]): int(row[estimate]) for row in rows}
        assert found == {group: len(ids) for group, ids in truth.items()}
