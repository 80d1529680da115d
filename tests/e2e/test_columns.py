"""Which columns are counted: names, several at once, tuples; and inspect."""

import pytest
from small_files import write, write_parquet, write_rows


def summary(rows):
    return [(row["column"], row["estimate"], row["values"], row["nulls"]) for row in rows]


def test_several_columns_in_one_pass_from_files_of_different_layouts(headcount):
    write_rows("a.csv", "user,page,other", [(1, "x", 0), (2, "x", 0), (None, "y", 0)])
    write_parquet("b.parquet", {"page": ["z", None], "user": [2, 3]})
    rows = headcount.json("count", "a.csv", "b.parquet", "-c", "user", "-c", "page", "--key", "user,page")
    assert summary(rows) == [("user", 3, 4, 1), ("page", 3, 4, 1), ("user,page", 3, 3, 2)]


def test_all_columns_takes_in_leaves_and_folders(headcount):
    write_parquet("in/day=1/a.parquet", {"id": [1, 2], "tags": [[1, 2, 3], []], "geo": [{"city": "x"}, None]})
    rows = headcount.json("count", "in", "--all-columns")
    assert summary(rows) == [("id", 2, 2, 0), ("tags", 3, 3, 0), ("geo.city", 1, 1, 1), ("day", 1, 2, 0)]


@pytest.mark.parametrize("kind", ["hll", "exact"])
def test_a_tuple_is_ordered_and_its_parts_fold(headcount, kind):
    write_rows("a.csv", "a,b", [("ab", "c"), ("a", "bc"), (1, 2), (2, 1), ("1.0", 2), (1, None), (None, None)])
    write_parquet("b.parquet", {"b": [2.0], "a": [1]})
    assert summary([headcount.count("a.csv", "b.parquet", "--key", "a,b", "--sketch", kind)]) == [("a,b", 4, 6, 1)]


def test_an_exact_name_wins_over_a_loose_one(headcount):
    write_rows("a.csv", 'ID,id,"Last, first"', [(1, 5, "x"), (2, 5, "x")])
    assert [headcount.count("a.csv", "-c", name)["estimate"] for name in ("ID", "id", " last, FIRST")] == [2, 1, 1]
    assert "2 columns are named 'Id'" in headcount.refusal("count", "a.csv", "-c", "Id")


def test_a_wrong_name_is_answered_with_those_that_exist(headcount):
    write("in/day=1/a.csv", "user,page\n1,2\n")
    assert "'user', 'page', 'day'" in headcount.refusal("count", "in", "-c", "usr")
    assert "--key" in headcount.refusal("count", "in", "-c", "user,page")
    assert "'user', 'page'" in headcount.refusal("count", "in", status=2)


def test_a_column_that_one_file_lacks_is_an_error(headcount):
    write("in/a.csv", "id\n1\n")
    write("in/b.csv", "user\n2\n")
    assert "in/b.csv: there is no column 'id'" in headcount.refusal("count", "in")


@pytest.mark.parametrize("flags", ["-c id --by tags", "--key id,tags", "-c id --where tags=1", "-c tags --by id"])
def test_a_list_is_refused_where_rows_must_line_up(headcount, flags):
    write_parquet("a.parquet", {"id": [1], "tags": [[1, 2]]})
    assert "'tags' is a list" in headcount.refusal("count", "a.parquet", *flags.split())


@pytest.mark.parametrize("flags", ["", "--by g", "-c day", "--chunk-size 4096 --threads 3"])
def test_a_value_without_an_identity_is_named_by_its_line(headcount, flags):
    write_rows("day=1/a.csv", "g,id", [*((1, i if i % 3 else None) for i in range(20_000)), (1, "x7"), (1, 8)])
    message = headcount.refusal(
        "count", "day=1", *flags.split(), "-c", "id", "--hash", "postgres", "--text-as", "int32"
    )
    assert "a.csv:20002: " in message and "x7" in message


def test_inspect_describes_a_folder_by_its_first_file(headcount):
    write("in/day=1/a.csv", "id;page\n1;x\n")
    write("in/day=2/a.csv", "id;page\n")
    facts = headcount.json("inspect", "in")
    assert (facts["files"], facts["file"], facts["separator"]) == (2, "in/day=1/a.csv", "semicolon")
    assert [tuple(column.values()) for column in facts["columns"]] == [
        ("id", "text"),
        ("page", "text"),
        ("day", "folder"),
    ]


def test_inspect_describes_a_sketch_file(headcount):
    write_rows("a.csv", "id,g", [(1, 1), (1, 2)])
    headcount.json("count", "a.csv", "-c", "id", "--by", "g", "--sketch", "ull", "-p", 9, "--seed", 7, "-o", "a.hcs")
    facts = headcount.json("inspect", "a.hcs")
    wanted = {"format": "hcs", "version": 1, "sketch": "ull", "precision": 9, "seed": 7, "id": "auto", "groups": 2}
    assert facts.items() >= wanted.items()
    assert facts["columns"] == [{"name": "id", "type": "sketch"}, {"name": "g", "type": "key"}]
