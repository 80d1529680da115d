"""Interchange with postgresql-hll in a real server, on a Unix socket."""

import copy
import datetime
import json
import os
import shutil
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pyarrow as pa
import pytest
from interchange import INTEGERS, SIZE_PAIRS, TEXTS, System, numbers

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
SQL_TYPES = {"int32": "integer", "int64": "bigint", "string": "text", "bool": "boolean", "date32[day]": "date"}


class Postgres(System):
    name = "postgres"
    modifiers = "14,5,-1,1"

    def __init__(self, folder):
        self.psql = [PROGRAMS / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", folder, "-U", "test", "postgres"]

    def with_type(self, modifiers):
        other = copy.copy(self)
        other.modifiers = modifiers
        other.count_flags = ("-p", modifiers.split(",")[0])
        other.export_flags = ("--postgres-type", f"hll({modifiers})")
        return other

    def sql(self, script):
        environment = {"PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(self.psql, input=script.encode(), capture_output=True, timeout=60, env=environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def value(self, sketch):
        """The cast fails unless the sketch has all the modifiers of the column."""
        return f"'\\x{sketch.hex()}'::hll({self.modifiers})"

    def select_sketch(self, query):
        return bytes.fromhex(self.sql(f"SELECT {query}").removeprefix("\\x"))

    def sketch(self, ids):
        sql_type = "uuid" if ids.type == pa.uuid() else SQL_TYPES[str(ids.type)]
        values = json.dumps(ids.drop_null().to_pylist(), default=str)
        return self.select_sketch(
            f"coalesce(hll_add_agg(hll_hash_any(value::{sql_type}), {self.modifiers}), hll_empty({self.modifiers})) "
            f"FROM json_array_elements_text('{values}')"
        )

    def union(self, first, second):
        return self.select_sketch(f"{self.value(first)} || {self.value(second)}")

    def estimate(self, sketch):
        return float(self.sql(f"SELECT hll_cardinality({self.value(sketch)})"))

    def state(self, sketch):
        return self.sql(f"SELECT hll_print({self.value(sketch)})")


@pytest.fixture(scope="module")
def postgres():
    # The server refuses to run as root, and no other user may enter pytest's folder.
    owner = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        if owner:
            shutil.chown(folder, owner["user"])
        setting = {"cwd": folder, "env": {"PGDATA": "data"}, "stdout": log, "stderr": log, **owner}
        initdb = [PROGRAMS / "initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-U", "test", "-A", "trust"]
        subprocess.run(initdb, check=True, **setting)
        with subprocess.Popen([PROGRAMS / "postgres", "-F", "-h", "", "-k", folder], **setting) as server:
            try:
                deadline = time.monotonic() + 60
                while subprocess.run([PROGRAMS / "pg_isready", "-q", "-h", folder], env={}).returncode:
                    assert server.poll() is None and time.monotonic() < deadline, os.pread(log.fileno(), 9999, 0)
                    time.sleep(0.05)
                system = Postgres(folder)
                system.sql("CREATE EXTENSION hll")
                yield system
            finally:
                server.terminate()


@pytest.mark.parametrize("size", [0, 1, 1280, 1281, 3000, 60_000])
def test_the_same_ids_give_the_same_bytes(headcount, postgres, size):
    postgres.assert_equal_states(headcount, numbers(0, size))
    assert postgres.export(headcount) == postgres.sketch(numbers(0, size))


@pytest.mark.parametrize("modifiers", ["11,5,-1,1", "4,5,0,1", "17,6,16,1", "10,4,0,0", "12,7,256,1"])
@pytest.mark.parametrize("size", [2, 300, 10_000])
def test_each_column_type_is_written_and_read(headcount, postgres, modifiers, size):
    postgres.with_type(modifiers).assert_equal_states(headcount, numbers(0, size))


def test_an_export_is_lowered_to_the_default_column_type(headcount, postgres):
    postgres.count(headcount, numbers(0, 20_000))
    default = postgres.with_type("11,5,-1,1")
    default.export_flags = ("--postgres-type", "hll")
    assert default.export(headcount) == default.sketch(numbers(0, 20_000))


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([*TEXTS, None]),
        pa.array(INTEGERS),
        pa.array(INTEGERS[:6], pa.int32()),
        pa.array([True, False]),
        pa.array([datetime.date(1969, 7, 20), datetime.date(2026, 1, 31)]),
        pa.array([uuid.UUID(TEXTS[5]).bytes, bytes(16)], pa.uuid()),
    ],
    ids=lambda ids: str(ids.type),
)
def test_each_type_is_hashed_as_postgres_does(headcount, postgres, ids):
    postgres.assert_equal_states(headcount, ids)


@pytest.mark.parametrize("size", [1500, 5000])
def test_the_empty_text_whose_hash_is_zero_sets_no_register(headcount, postgres, size):
    postgres.assert_equal_states(headcount, pa.array(["", *(f"u{number}" for number in range(size)), ""]))


@pytest.mark.parametrize(("our_size", "their_size"), SIZE_PAIRS)
def test_a_union_counts_shared_ids_once(headcount, postgres, our_size, their_size):
    postgres.assert_shared_ids_count_once(headcount, our_size, their_size)


def test_grouped_sketches_are_copied_in_and_out(headcount, postgres):
    countries = ["DE", '"Korea, ""South"""', ""]
    rows = [f"2026-01-0{1 + user % 2},{countries[min(user % 100, 2)]},{user}\n" for user in range(6000)]
    Path("visits.csv").write_text("day,country,id\n" + "".join(rows))
    flags = ["-c", "id", "--by", "day,country", "--hash", "postgres", "--text-as", "int32"]
    ours = headcount.json("count", "visits.csv", *flags, "-o", "ours.hcs")
    Path("daily.csv").write_bytes(postgres.export(headcount))
    equal_groups = postgres.sql(r"""
        CREATE TEMP TABLE visits (day date, country text, id integer);
        CREATE TEMP TABLE daily ("column" text, day date, country text, sketch hll(14));
        \copy visits FROM 'visits.csv' CSV HEADER
        \copy daily FROM 'daily.csv' CSV HEADER
        CREATE TEMP TABLE theirs AS
            SELECT day, country, hll_add_agg(hll_hash_integer(id), 14) id FROM visits GROUP BY 1, 2;
        \copy theirs TO 'theirs.csv' CSV HEADER
        SELECT count(*) FROM daily d JOIN theirs t
            ON (d.day, d.country, d.sketch) IS NOT DISTINCT FROM (t.day, t.country, t.id);
    """)
    assert int(equal_groups) == len(ours) == 4
    imported = headcount.json("import", "theirs.csv", "--from", "postgres", "-o", "theirs.hcs")
    united = headcount.json("merge", "ours.hcs", "theirs.hcs", "-o", "both.hcs")
    for rows in imported, united:
        assert [(row["group"], row["estimate"]) for row in rows] == [(row["group"], row["estimate"]) for row in ours]
