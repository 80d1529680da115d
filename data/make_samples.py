#!/usr/bin/env python3
"""Writes the sample exports beside this file: five weeks of a small shop's page views, and its orders.

All of it is made up from a fixed seed. visits.csv and visits.parquet hold the same rows.
"""

import csv
import datetime
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent
START = datetime.datetime(2026, 1, 1)
DAYS = 35
SESSIONS = 9000
USERS = 12000
COUNTRIES = {"US": 34, "DE": 14, "GB": 12, "IN": 11, "BR": 9, "FR": 8, "JP": 7, "CA": 5}
HOURS = [2, 1, 1, 1, 1, 2, 3, 5, 6, 7, 7, 8, 9, 8, 8, 8, 8, 9, 10, 11, 11, 9, 6, 3]
PAGES = {"/": 30, "/search": 16, "/cart": 7, "/checkout": 6, "/account": 4, "/help": 2} | {
    f"/item/{100 + rank * 37 % 900}": 9 / rank for rank in range(1, 41)
}

Visit = tuple[datetime.datetime, int | None, str, str]


def make_visits(rng: random.Random) -> list[Visit]:
    """A few users come back often and most come once. Who is not signed in has no ID."""
    ids = rng.sample(range(10_000_000, 100_000_000), USERS)
    countries = rng.choices(list(COUNTRIES), list(COUNTRIES.values()), k=USERS)
    loyalty = [(rank + 20) ** -0.7 for rank in range(USERS)]
    visits: list[Visit] = []
    for user in rng.choices(range(USERS), loyalty, k=SESSIONS):
        (hour,) = rng.choices(range(24), HOURS)
        moment = START + datetime.timedelta(days=rng.randrange(DAYS), hours=hour, seconds=rng.randrange(3000))
        user_id = ids[user] if rng.random() > 0.04 else None
        for page in rng.choices(list(PAGES), list(PAGES.values()), k=rng.choice([1, 1, 1, 2, 2, 3, 5])):
            visits.append((moment, user_id, countries[user], page))
            moment += datetime.timedelta(seconds=rng.randrange(5, 120))
    return sorted(visits, key=lambda visit: visit[0])


def make_orders(rng: random.Random, visits: list[Visit]) -> list[tuple[datetime.datetime, int, str]]:
    """Most orders follow a visit to the checkout; the others come from the shop's app, which has no page views."""
    buyers = [(moment, user) for moment, user, _, page in visits if user and page == "/checkout" and rng.random() < 0.7]
    buyers += [(rng.choice(visits)[0], rng.randrange(10_000_000, 100_000_000)) for _ in range(300)]
    return [(moment, user, f"{rng.lognormvariate(3.6, 0.7):.2f}") for moment, user in sorted(buyers)]


def main() -> None:
    rng = random.Random(2026)
    visits = make_visits(rng)
    schema = pa.schema({"ts": pa.timestamp("ms"), "user_id": pa.int64(), "country": pa.string(), "page": pa.string()})
    pq.write_table(pa.table(list(zip(*visits, strict=True)), schema=schema), FOLDER / "visits.parquet")
    for name, rows in {
        "visits.csv": [schema.names, *visits],
        "orders.csv": [("ts", "user_id", "amount"), *make_orders(rng, visits)],
    }.items():
        with open(FOLDER / name, "w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
