"""Paths into maps, into lists of keys and values, and into the JSON that a text holds."""

import json
import random
from collections import defaultdict

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from small_files import by_group, write, write_parquet, write_rows

import headcount as hc

KEYS = ["page", "session", "it's", "rare"]


@pytest.fixture(scope="module")
def events():
    """Lists that are null, empty or longer than a batch, with keys that repeat and values that are null."""
    rng = random.Random(3)

    def element():
        value = {"text": rng.choice([None, f"/{rng.randrange(40)}"]), "n": rng.choice([None, *range(5)])}
        return {"key": rng.choices([*KEYS, None], [9, 9, 3, 0.01, 1])[0], "value": rng.choice([None] + 9 * [value])}

    lists = [rng.choice([None] + 9 * [[element() for _ in range(rng.randrange(5))]]) for _ in range(20_000)]
    lists[777] = [{"key": "other", "value": None}] * 9000 + [{"key": "rare", "value": {"text": "far", "n": 9}}]
    return [{"id": number % 101, "half": number // 12_000, "params": each} for number, each in enumerate(lists)]


def look_up(row, key, member):
    found = next((each["value"] for each in row["params"] or [] if each["key"] == key), None)
    return found and found[member]


def expected(rows, key):
    groups = defaultdict(set)
    for row in rows:
        session = look_up(row, "session", "n")
        if row["half"] == 1 or look_up(row, "page", "text") != "/1" and look_up(row, "page", "text"):
            groups[look_up(row, key, "text")] |= {(row["id"], session)} if session is not None else set()
    return {label: len(ids) for label, ids in groups.items()}


SESSIONS = "id,params['session'].value.n"
WHERE = "half = 1 OR params['page'].value.text != '/1'"


def path_of(key):
    return "params['{}'].value.text".format(key.replace("'", "''"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_dictionary": False, "data_page_size": 3000, "row_group_size": 7000, "write_page_index": True},
        {"dictionary_pagesize_limit": 100, "data_page_size": 500, "data_page_version": "2.0", "write_batch_size": 50},
    ],
)
def test_a_list_of_keys_and_values_in_parquet(headcount, events, options):
    pq.write_table(pa.Table.from_pylist(events), "a.parquet", **options)
    for key in KEYS:
        flags = "--key", SESSIONS, "--by", path_of(key), "--where", WHERE, "--chunk-size", 4000
        assert by_group(headcount.json("count", "a.parquet", *flags)) == expected(events, key), key
    late = headcount.count("a.parquet", "-c", path_of("page"), "--where", "half = 1")
    assert late["values"] == sum(look_up(row, "page", "text") is not None for row in events[12_000:])


def test_the_same_in_json_lines_and_in_a_table(headcount, events):
    write("a.jsonl", "".join(json.dumps(row) + "\n" for row in events))
    deltalake.write_deltalake("table", pa.Table.from_pylist(events))
    for source in ("a.jsonl", "table"):
        rows = headcount.json("count", source, "--key", SESSIONS, "--by", path_of("rare"), "--where", WHERE)
        assert by_group(rows) == expected(events, "rare"), source


def test_the_same_in_arrow(events):
    table = pa.Table.from_pylist(events).slice(5)
    for key in KEYS:
        rows = hc.count(table, key=SESSIONS, by=[path_of(key)], where=[WHERE]).report(all_keys=True)
        assert {row[f"group.{path_of(key)}"]: row["estimate"] for row in rows} == expected(events[5:], key), key


def test_a_maps_value_and_a_structs_member(headcount):
    texts = pa.map_(pa.string(), pa.string())
    columns = {
        "id": range(4),
        "tags": pa.array([[("v", '{"a": 1}'), ("os", "x")], [("os", "y")], [], None], texts),
        "codes": pa.array([[(7, 1.5)], [(-7, 2.5)], [], [(7, None)]], pa.map_(pa.int32(), pa.float64())),
        "geo": [{"land": "DE"}] * 4,
        "nested": [[{"key": "a", "value": [1]}]] * 4,
    }
    count = "count", write_parquet("a.parquet", columns), "-c", "id", "--by"
    assert by_group(headcount.json(*count, 'tags["os"]')) == {"x": 1, "y": 1, None: 2}
    assert by_group(headcount.json(*count, "tags['v'].a")) == {"1": 1, None: 3}
    assert by_group(headcount.json(*count, "codes['-7']")) == {"2.5": 1, None: 3}
    assert by_group(headcount.json(*count, "geo['land']")) == {"DE": 4}
    assert "only one list" in headcount.refusal(*count, "nested['a']")
    assert "no column" in headcount.refusal(*count, "id['a']")


def test_json_within_a_column_of_any_format(headcount):
    texts = ['{"$os": "x", "a": {"b": 1}}', '{"$os": "\\u0078"}', '{"$os": null, "user": {"id": 3}}', "plain", None]
    write_parquet("a.parquet", {"id": range(5), "p": texts})
    write_rows("a.csv", "id,p", [(i, text and '"' + text.replace('"', '""') + '"') for i, text in enumerate(texts)])
    for file in ("a.parquet", "a.csv"):
        assert by_group(headcount.json("count", file, "-c", "id", "--by", "p.$os")) == {"x": 2, None: 3}
        assert headcount.count(file, "-c", "coalesce(p.user, p.user.id, p['a'].b)")["estimate"] == 2
        assert "no row has the key 'p.$oz'" in headcount.refusal("count", file, "-c", "p.$oz")
        assert "leads to an object" in headcount.refusal("count", file, "-c", "p.a")
    write_parquet("b.parquet", {"p": ['{"a": 1}', '{"b": "cut']})
    assert "row 2" in headcount.refusal("count", "b.parquet", "-c", "p.a")
