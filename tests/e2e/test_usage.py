"""Wrong usage, --help, and the manual's list of flags."""

import re
from pathlib import Path

import pytest
from small_files import write_ids

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = ["count", "forget", "merge", "report", "overlap", "retention", "frequency", "compare"]
COMMANDS += ["export", "import", "inspect", "devices", "bench"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Usage:"),
        ("cuont a.csv", "no command 'cuont'\n  Did you mean count?"),
        ("freq a.csv", "Did you mean frequency?"),
        ("a.csv", "Did you mean count a.csv?"),
        ("xyzzy", "no command 'xyzzy'\n  See"),
        ("count", "usage: headcount count INPUT"),
        ("count a.csv --colum id", "no flag '--colum'\n  Did you mean --column?"),
        ("count a.csv --skip_rows=1", "Did you mean --skip-rows?"),
        ("count a.csv --no-h", "no flag '--no-h'"),
        ("count a.csv --s 1", "no flag '--s'"),
        ("count a.csv -qx", "no flag '-x'"),
        ("count a.csv --quiet=yes", "no flag '--quiet=yes'"),
        ("count a.csv -c", "-c needs a value"),
        ("count a.csv --window ts:day:7", "count has no flag '--window'"),
        ("count a.csv --format xml", "table, csv, json, jsonl, parquet, plain or none"),
        ("count a.csv --sketch HLL", "hll, ull, kmv"),
        ("count a.csv -p 3", "from 4 to 18"),
        ("count a.csv -p 14.5", "whole number"),
        ("count a.csv --sketch exact -p 14", "no precision"),
        ("count a.csv --error 0.5", "such as 0.5%"),
        ("count a.csv --error 1% -p 14", "give one of them"),
        ("count a.csv --threads 0", "from 1 to"),
        ("count a.csv --seed 4294967296", "from 0 to 4294967295"),
        ("count a.csv --memory lots", "512M"),
        ("count a.csv --shard 2/2", "from 0 to N-1"),
        ("count a.csv --delimiter ;;", "one ASCII character"),
        ("count a.csv -c id --all-columns", "not both"),
        ("count a.csv -c id -c id", "named twice"),
        ("count a.csv --by id,id", "named twice"),
        ("count a.csv --where id", "KEY = VALUE"),
        ("count a.csv --update", "needs -o"),
        ("count a.csv -o -", "local file"),
        ("count a.csv -o .", "local file"),
        ("merge a.hcs", "needs -o"),
        ("overlap a.csv", "usage: headcount overlap SET SET"),
        ("inspect a.csv a.csv", "usage: headcount inspect FILE"),
        ("devices a.csv", "usage: headcount devices"),
    ],
)
def test_wrong_usage_has_status_2_and_names_the_cause(headcount, words, cause):
    write_ids("a.csv", [1])
    assert cause in headcount.refusal(*words.split(), status=2)


def test_flags_may_stand_anywhere_and_end_at_two_dashes(headcount):
    write_ids("-odd.csv", [1, 2])
    write_ids("a.csv", [3])
    assert headcount.run("count", "-cid", "a.csv", "--format=plain", "--", "-odd.csv").stdout == b"3\n"


@pytest.mark.parametrize(("error", "precision"), [("0.5%", 16), ("0.005", 16), ("2%", 12), ("0.82%", 14)])
def test_error_chooses_the_least_size_that_meets_it(headcount, error, precision):
    headcount.count(write_ids("a.csv", [1]), "--error", error, "-o", "a.hcs")
    assert headcount.json("inspect", "a.hcs")["precision"] == precision


def test_the_overview_and_the_version(headcount):
    overview = headcount.run("--help")
    assert overview.returncode == 0 and all(f"\n  {name} ".encode() in overview.stdout for name in COMMANDS)
    assert re.fullmatch(rb"headcount \d+\.\d+\.\d+\n", headcount.run("--version").stdout)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_and_the_manual_has_its_flags(headcount, name):
    done = headcount.run(name, "--help")
    text = done.stdout.decode()
    assert done.returncode == 0 and f"headcount {name}" in text.partition("Examples:\n")[2]
    assert headcount.run("help", name).stdout == done.stdout
    flags = set(re.findall(r"^  (?:-., |    )(--[a-z-]+)", text, re.MULTILINE))
    assert flags and flags - set(re.findall(r"--[a-z-]+", (DOCS / "commands.md").read_text())) == set()
