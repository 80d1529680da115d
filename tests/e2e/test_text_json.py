"""JSON Lines: its columns, its IDs, and its faults."""

import gzip
import json
import random

import pyarrow as pa
import pytest
from small_files import by_group, bytes_of, warnings_of, write, write_ids, write_parquet

FILLER = '{"id": 1, "n": 1}\n' * 5000  # more than is surveyed for columns


def counts(row):
    return row["estimate"], row["values"], row["nulls"]


def random_value(chooser, depth=0):
    kind = chooser.randrange(8 if depth < 3 else 5)
    if kind == 5:
        return [random_value(chooser, depth + 1) for _ in range(chooser.randrange(3))]
    if kind > 5:
        return {key: random_value(chooser, depth + 1) for key in chooser.sample(["id", "user", '"', "é"], 2)}
    text = "".join(chooser.choices('ab"\\/\n{}:,é😀 ', k=chooser.randrange(40)))
    return [None, chooser.random() < 0.5, chooser.randrange(-(10**25), 10**25), chooser.random() * 1e300, text][kind]


def random_rows(seed):
    chooser = random.Random(seed)
    for _ in range(1500):
        user = {"id": chooser.choice([None, chooser.randrange(400), f'"é{chooser.randrange(400)}\n']), "x": [{}]}
        members = [("user", chooser.choice([user, user, None, {}])), ("plan", chooser.choice(["a", "😀", None]))]
        members += [(key, random_value(chooser)) for key in ("id", "users", "a key of more than sixteen bytes")]
        yield dict(members if chooser.random() < 0.7 else chooser.sample(members, chooser.randrange(6)))


@pytest.mark.parametrize("seed", range(6))
def test_random_lines_count_as_python_reads_them(headcount, seed):
    rows = list(random_rows(seed))
    separators = [(",", ":"), (", ", ": "), (" ,\t", " : ")][seed % 3]
    lines = [json.dumps(row, separators=separators, ensure_ascii=i % 7 == 0) for i, row in enumerate(rows)]
    text = ["\n", "\r\n", "\n \n"][seed // 2].join(lines).encode()
    ids = [(row.get("user") or {}).get("id") for row in rows]
    plans = [row.get("plan") for row in rows]
    present = [each for each in ids if each is not None]
    truth = {plan: len({i for i, p in zip(ids, plans, strict=True) if p == plan} - {None}) for plan in set(plans)}
    flags = ["-c", "user.id", "--threads", 3, "--chunk-size", 100 + 500 * seed]
    plain = write("plain", text)
    for name in plain, write("gzip", gzip.compress(text)), write("zstd", pa.compress(text, "zstd", asbytes=True)):
        assert counts(headcount.count(name, *flags)) == (len(set(present)), len(present), len(ids) - len(present))
        assert by_group(headcount.json("count", name, *flags, "--by", "plan")) == truth
    assert headcount.count("-", *flags, "--where", "plan = a", stdin=text)["estimate"] == truth["a"]
    headcount.count(plain, *flags, "-o", "whole.hcs")
    for shard in range(3):
        headcount.count(plain, *flags, "--shard", f"{shard}/3", "-o", f"{shard}.hcs")
    assert headcount.run("merge", "0.hcs", "1.hcs", "2.hcs", "-o", "merged.hcs").returncode == 0
    assert bytes_of("merged.hcs") == bytes_of("whole.hcs")


def test_values_are_the_ids_of_other_formats(headcount):
    values = ["42", '"42"', "42.00", "true", '""', r'"\u00e9\ud83d\ude00"', "1.50", 10**30 + 1, 10**30 + 2]
    lines = write("a.jsonl", "\ufeff" + "".join(f'{{"id": {value}}}\n' for value in values))
    same = write_parquet("b.parquet", {"id": ["42", "true", "", "é😀", "1.50", str(10**30 + 1), str(10**30 + 2)]})
    assert counts(headcount.count(lines)) == (7, 9, 0)
    assert headcount.count(lines, same)["estimate"] == 7
    assert counts(headcount.count(lines, "--null", "", "--null", "true")) == (5, 7, 2)


def test_a_dot_may_lead_into_an_object_or_be_part_of_a_key(headcount):
    rows = ['{"a": {"b": {"c": 1}}}', '{"a.b": {"c": 2}}', '{"a": {"b.c": 3}}', '{"a.b.c": 4}', '{"a": 5, "c": 6}']
    assert counts(headcount.count(write("a.jsonl", "\n".join(rows)), "-c", "a.b.c")) == (4, 4, 1)


def test_an_arrays_elements_are_its_values(headcount):
    carts = [[{"sku": 1}, {"sku": [2, [1], None]}, {}], [], None, {"sku": 3}]
    lines = write("a.jsonl", "".join(json.dumps({"cart": cart, "n": 1}) + "\n" for cart in carts))
    assert counts(headcount.count(lines, "-c", "cart.sku")) == (3, 4, 3)
    top = headcount.json("frequency", lines, "-c", "cart.sku", "--base", 1)
    assert [(row["id"], row["estimate"]) for row in top] == [("1", 2), ("2", 1), ("3", 1)]
    assert "is a list" in headcount.refusal("count", lines, "-c", "cart.sku", "--by", "n")


def test_inspect_lists_the_paths_of_the_first_lines(headcount):
    lines = write("a.jsonl", '{}\n{"id": 1, "u": null}\n{"id": "a", "u": {"tags": ["x"], "ok": true}}\n')
    shown = headcount.run("inspect", lines).stdout.decode().split()
    assert "jsonl" in shown and shown[-6:] == ["id", "mixed", "u.tags", "list<string>", "u.ok", "boolean"]


@pytest.mark.parametrize(
    ("line", "cause", "advice"),
    [
        ('{"id": 2, "n": "cu', "cut short", "--on-bad-row skip"),
        ('{"id": 2, "other": [1 2]}', "not valid at byte 23", "--on-bad-row skip"),
        ('{"id": 02}', "not valid at byte 9", "--on-bad-row skip"),
        ('{"id": 2, "n": "a\tb"}', "not valid", "--on-bad-row skip"),
        ("[2]", "not a JSON object", "--on-bad-row skip"),
        (r'{"id": 2, "\u0069d": 3}', "has 'id' twice", "--on-bad-row skip"),
        ('{"id": 2, "x":' + "[" * 200 + "]" * 200 + "}", "limit of 200 levels", "--on-bad-row skip"),
        ('{"id": 2}{"id": 3', "cut short", "--on-bad-row skip"),
        ('{"id": 2' + "\0" * 600 + "}", "zero bytes", "write it again"),
    ],
    ids=range(9),
)
def test_a_malformed_line_is_a_bad_row(headcount, line, cause, advice):
    text = f"{FILLER}{line}\n{FILLER}".encode()
    for name in write("a.jsonl", text), write("a.gz", gzip.compress(text)):
        message = headcount.refusal("count", name, "-c", "id", "--chunk-size", 9001)
        assert f"{name}:5001: " in message and cause in message and advice in message
        assert counts(headcount.count(name, "-c", "id", "--on-bad-row", "skip")) == (1, 10000, 0)


@pytest.mark.parametrize(
    ("line", "flags", "cause"),
    [
        ('{"id": {"$oid": "ab"}}', [], "as in id.$oid"),
        ('{"id": [1]}', ["--by", "n"], "'id' is a list"),
        (
            '{"id": 1, "n": "soon"}',
            ["--where", "id = 1", "--hash", "postgres", "-c", "n", "--text-as", "int32"],
            "soon",
        ),
    ],
)
def test_a_line_that_the_question_does_not_fit_is_never_skipped(headcount, line, flags, cause):
    lines = write("a.jsonl", f"{FILLER}{line}\n{FILLER}")
    message = headcount.refusal("count", lines, "-c", "id", *flags, "--on-bad-row", "skip")
    assert "a.jsonl:5001: " in message and cause in message


def test_coalesce_passes_over_an_object(headcount):
    lines = write("a.jsonl", '{"u": "a"}\n{"u": {"$oid": "a"}}\n{"u": {"$oid": "b"}}\n{"u": {"x": 1}}')
    assert counts(headcount.count(lines, "-c", "coalesce(u, u.$oid)")) == (2, 3, 1)


def test_a_long_first_line_gives_its_columns(headcount):
    lines = write("a.jsonl", json.dumps({"text": "x" * 3_000_000, "id": 5}))
    assert counts(headcount.count(lines, "-c", "ID")) == (1, 1, 0)


def test_a_list_of_braces_is_still_a_list(headcount):
    assert headcount.count(write_ids("a.txt", ["{}", "{1}"]), "--skip-rows", 1, "--no-header")["estimate"] == 2
    assert warnings_of(headcount.run("count", "a.txt")) == ""


def test_a_key_may_first_come_in_any_row_of_any_file(headcount):
    early = write("t/day=1/a.jsonl", FILLER + "{}")
    late = write("t/day=2/b.jsonl", FILLER + '{"id": 2, "user": {"id": 7}}')
    assert counts(headcount.count(late, "-c", "user.id")) == (1, 1, 5000)
    assert by_group(headcount.json("count", "t", "-c", "user.id", "--by", "day", "--missing-column", "null")) == {
        "1": 0,
        "2": 1,
    }
    assert counts(headcount.count("t", "-c", "id", "--where", "user.id = 7")) == (1, 1, 0)
    message = headcount.refusal("count", early, "-c", "id", "--by", "user.id")
    assert "no row has the key 'user.id'" in message and "'id', 'n'" in message
    assert "'user.id'" in warnings_of(headcount.run("count", late, "-c", "user.id", "--shard", "0/2"))


def test_a_file_without_a_valid_line_or_a_wanted_key_is_named(headcount):
    write("t/a.jsonl", FILLER)
    write("t/b.jsonl", '{"id": 2, "n')
    assert "b.jsonl:1: the JSON is cut short" in headcount.refusal("count", "t", "-c", "id")
    write("t/b.jsonl", '{"entries": []}')
    assert "b.jsonl: no row has any of the keys" in headcount.refusal("count", "t", "-c", "id")
    write("t/b.jsonl", "[]")
    assert headcount.count("t", "-c", "id")["values"] == 5000


def test_a_partition_whose_key_was_renamed_stops_a_store(headcount):
    write("t/day=1/a.jsonl", '{"id": 1}')
    headcount.json("count", "t", "-c", "id", "--store", "s")
    write("t/day=2/a.jsonl", '{"uid": 2}')
    message = headcount.refusal("count", "t", "-c", "id", "--store", "s")
    assert "day=2/a.jsonl: no row has any" in message and "'uid'" in message
    assert counts(headcount.count("t", "-c", "id", "--store", "s", "--missing-column", "null")) == (1, 1, 1)


PARAMS = [{"key": "it's", "value": 1}, 5, {"value": {"text": "/é", "n": None}, "key": "page"}, {"key": "page"}]


@pytest.mark.parametrize(
    ("path", "holder", "value"),
    [
        ("p['page'].value.text", PARAMS, "/é"),
        ("p['it''s']", PARAMS, "1"),
        ("p['page'].value.n", PARAMS, None),
        ("p['a.b']", {"a": {"b": 1}, "a.b": 2}, "2"),
        ("p.q['os']", {"q": {"os": "x"}}, "x"),
        ("p.$browser", json.dumps({"x": "}", "$browser": 'F"é'}), 'F"é'),
        ("p.a.b", json.dumps({"a": json.dumps({"B": 10**25})}), str(10**25)),
        ("p['page'].value.text", json.dumps(PARAMS), "/é"),
    ],
)
def test_a_path_picks_by_key_and_goes_on_into_json_in_a_string(headcount, path, holder, value):
    rows = [{"id": 1, "p": holder}, {"id": 2, "p": "[not set]"}, {"id": 3, "p": []}, {"id": 4}]
    lines = write("a.jsonl", "\n".join(map(json.dumps, rows)))
    expected = {value: 1, None: 3} if value else {None: 4}
    assert by_group(headcount.json("count", lines, "-c", "id", "--by", path)) == expected


@pytest.mark.parametrize(
    ("holder", "path", "cause"),
    [(PARAMS, "p['page']", "is an object"), ('{"a": [1]}', "p.a", "a list"), ('{"b": "cu', "p.a", "is not valid")],
)
def test_a_path_that_gives_no_single_value_is_refused(headcount, holder, path, cause):
    assert cause in headcount.refusal("count", write("a.jsonl", json.dumps({"p": holder})), "-c", path)
