"""Runs the commands of the README and the docs, and checks the example in the description of the sketch file."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from small_files import bytes_of, write

ROOT = Path(__file__).parents[2]
# In winter, Berlin is an hour ahead.
VISITS = f"""(SELECT user_id, country, (ts + INTERVAL 1 HOUR)::DATE AS day FROM '{ROOT}/data/visits.parquet'
    WHERE ts < '2026-02-02' UNION ALL SELECT 1, 'DE', DATE '2026-01-31')"""
TRUTHS = {
    "daily.csv": f"SELECT day::TEXT, country, count(DISTINCT user_id) FROM {VISITS} GROUP BY ALL",
    "weekly.csv": f"SELECT strftime(day, '%G-W%V'), country, count(DISTINCT user_id) FROM {VISITS} GROUP BY ALL",
    "30-day.csv": f"""SELECT last::TEXT, country, count(DISTINCT user_id)
        FROM (SELECT DISTINCT day AS last FROM {VISITS})
        JOIN {VISITS} ON day BETWEEN last - 29 AND last GROUP BY ALL""",
}


def blocks(page, heading, language):
    (section,) = (text for text in (ROOT / "docs" / page).read_text().split("\n## ") if text.startswith(heading))
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S))


def test_the_recipe_prints_what_it_shows_and_agrees_with_duckdb(headcount):
    os.symlink(ROOT / "data", "data")
    path = f"{headcount.binary.parent}:{os.environ['PATH']}"
    script = blocks("recipes.md", "Active users", "sh")
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert (done.returncode, done.stderr, done.stdout) == (0, "", blocks("recipes.md", "Active users", "text"))
    for name, query in TRUTHS.items():
        _, *rows = csv.reader(Path(name).read_text().splitlines())
        assert [(row[1], row[2], int(row[3])) for row in rows] == sorted(duckdb.sql(query).fetchall())
    firsts = f"SELECT min(day)::TEXT AS day FROM {VISITS} WHERE user_id IS NOT NULL GROUP BY user_id"
    rows = list(csv.reader(Path("new-users.csv").read_text().splitlines()))
    assert {row[0]: int(row[2]) for row in rows} == dict(
        duckdb.sql(f"SELECT day, count(*) FROM ({firsts}) GROUP BY day").fetchall()
    )
    assert headcount.json("report", "users", "--by", "ts:day")[0]["group"] == {"ts:day": "2026-01-03"}


@pytest.mark.parametrize(
    ("page", "heading"),
    [
        ("tutorial.md", ""),
        ("recipes.md", "The nightly KPI table"),
        ("recipes.md", "Reach and frequency"),
        ("recipes.md", "A billing audit"),
        ("recipes.md", "A Python notebook"),
    ],
)
def test_a_page_prints_what_it_shows(headcount, page, heading):
    os.symlink(ROOT / "data", "data")
    folder = headcount.binary.parent
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "PYTHONPATH": str(folder / "python")}
    text = "".join(part for part in (ROOT / "docs" / page).read_text().split("\n## ") if part.startswith(heading))
    printed, cells = "", ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        cells += block * (language == "python")
        if language == "text":
            assert printed == block
            printed = ""
            continue
        words = ["bash", "-euo", "pipefail", "-c", block] if language == "sh" else [sys.executable, "-c", cells]
        done = subprocess.run(words, capture_output=True, text=True, env=environment)
        assert (done.returncode, done.stderr) == (0, "")
        printed += done.stdout
    assert "```text" in text and not printed


def test_the_readme_prints_what_it_shows_and_writes_its_table_and_plot(headcount):
    os.symlink(ROOT / "data", "data")
    os.symlink(headcount.binary.parent, "build")
    found = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
    script, shown = ("".join(block for language, block in found if language == wanted) for wanted in ("sh", ""))
    script = script.replace("scripts/run", "build/headcount")
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", shown)
    assert {"visitors_1", "buyers_30_low"} <= set(duckdb.sql("FROM 'kpi.parquet'").columns)
    assert "</svg>" in Path("visitors.svg").read_text()


def test_the_example_of_a_sketch_file_is_real(headcount):
    headcount.count(write("a.csv", "id\n42\nabc\n42\n\\N\n"), "-o", "a.hcs")
    shown = [line.split("  ")[0] for line in blocks("file-format.md", "An example", "text").splitlines()]
    assert bytes.fromhex(" ".join(shown)) == bytes_of("a.hcs")
