"""`headcount compare`."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SVG = "{http://www.w3.org/2000/svg}"
KINDS = ["exact", "hll", "ull", "superloglog", "loglog", "pcsa", "kmv", "linear", "packed"]


@pytest.fixture
def ids(headcount):
    """12,000 IDs, half of them text, each in two rows."""
    numbers = np.random.default_rng(1).permutation(24_000) % 12_000
    pq.write_table(pa.table({"id": [f"u{n}" if n % 2 else str(n) for n in numbers]}), "ids.parquet")
    return "ids.parquet"


def test_each_row_is_what_count_gives_in_the_same_bytes(headcount, ids):
    exact, *rows = headcount.json("compare", ids, "-p", 10, "--seed", 5)
    assert [row["sketch"] for row in [exact, *rows]] == KINDS
    assert (exact["estimate"], exact["error_percent"], exact["precision"]) == (12_000, 0, None)
    assert exact["bytes"] > 8 * 12_000
    assert [row["precision"] for row in rows] == [10, 10, 10, 10, 7, 7, 13, 7]
    for row in rows:
        alone = headcount.count(ids, "--sketch", row["sketch"], "-p", row["precision"], "--seed", 5)
        assert all(row[field] == alone[field] for field in ("estimate", "low", "high"))
        assert row["bytes"] == 1024
        assert row["error_percent"] == pytest.approx(row["estimate"] / 120 - 100)
        assert abs(row["error_percent"]) < 4 * row["predicted_error_percent"] < 40


def test_every_back_end_gives_the_same_table_and_plot(headcount, ids, backend):
    def outcome(name):
        rows = headcount.json("compare", ids, "-p", 9, "--backend", name, "--plot", "errors.svg")
        return rows[1:], Path("errors.svg").read_text()

    assert outcome(backend) == outcome("auto")


def test_the_plot_has_a_line_for_each_kind_and_a_full_bitmap_has_no_answer(headcount, ids):
    rows = headcount.json(
        "compare", "-", "-p", 7, "--plot", "errors.svg", stdin=b"\n".join(b"%d" % n for n in range(20_001))
    )
    assert rows == headcount.json("compare", "-", "-p", 7, stdin=b"\n".join(b"%d" % n for n in range(20_001)))
    assert (rows[-2]["sketch"], rows[-2]["estimate"], rows[-2]["error_percent"]) == ("linear", None, None)
    svg = ElementTree.parse("errors.svg")
    assert "20001 distinct IDs" in svg.find(f"{SVG}title").text
    assert [text.text for text in svg.findall(f"{SVG}text[@class='legend']")] == KINDS[1:]
    *others, linear, packed = (path.get("d").count("L") for path in svg.findall(f"{SVG}path[@fill='none']"))
    assert min(*others, packed) > linear > 50


def test_an_empty_input_has_a_table_and_a_plot(headcount):
    rows = headcount.json("compare", "-", "--plot", "errors.svg", stdin=b"id\n")
    assert {(row["estimate"], row["error_percent"]) for row in rows} == {(0, 0)}
    assert "nan" not in ElementTree.tostring(ElementTree.parse("errors.svg").getroot(), encoding="unicode")


def test_a_failure_prints_nothing_and_replaces_nothing(headcount, ids):
    Path("errors.svg").write_text("old")
    before = Path(ids).read_bytes()
    assert "exact count" in headcount.refusal("compare", ids, "--memory", "20K", "--plot", "errors.svg")
    assert "not replaced" in headcount.refusal("compare", ids, "--plot", ids)
    assert "missing/errors.svg" in headcount.refusal("compare", ids, "--plot", "missing/errors.svg")
    assert "from 7 to 18" in headcount.refusal("compare", ids, "-p", 6, status=2)
    assert (Path("errors.svg").read_text(), Path(ids).read_bytes()) == ("old", before)
