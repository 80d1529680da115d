"""How a test's value compares with numbers, booleans and clocks as people write them."""

import datetime
import decimal
import re

import pyarrow as pa
import pytest
from small_files import write, write_ids, write_parquet, write_rows


def write_everywhere(headcount, values):
    """The values as rows of two formats, as folders' keys and as stored groups. Gives a command for each."""
    write_rows("a.csv", "id,v", enumerate(f'"{value}"' for value in values))
    write_parquet("a.parquet", {"id": range(len(values)), "v": values})
    for number, value in enumerate(values):
        write_ids(f"in/v={value}/a.csv", [number])
    headcount.json("count", "a.csv", "-c", "id", "--by", "v", "-o", "a.hcs")
    return [("report", "a.hcs"), *(("count", name, "-c", "id") for name in ("a.csv", "a.parquet", "in"))]


@pytest.mark.parametrize(
    ("values", "condition", "count"),
    [
        (["t", "F", "1", "0", "TRUE", "Yes", "no", "Y"], "v = true", 5),
        (["Yes", "true", "no", "maybe"], "v = yes", 2),
        (["NO", "no", "F"], "v = NO", 1),
        (["F", "false"], "v = 'false'", 1),
        (["01", "10", "-"], "v = 1", 1),
        (["01", "2"], "v != 1", 1),
        (["1.5", "2", "x"], "v NOT IN (1.50, 3, 4, 5, 6)", 2),
        (["01", "1"], "v = '1'", 1),
        (["1.1", "1.10", "2"], "v IN (1.1, 1.10)", 2),
        (["10", "9", "100"], "v > '9.5'", 2),
        (["1,200.50", "5", "$12.50", "-$20", "1,20,000.5", "1e3"], "v > 10", 4),
        (["12,50", "5,25", "1.200,5", "1 200,50 €"], "v > 10", 3),
        (["inf", "-inf", "Infinity", "+INF", "-Infinity", "11", "2"], "v > 10", 4),
        (["inf", "-inf", "-Infinity", "11", "2"], "v < 1e999", 4),
        (["inf", "-inf", "11", "2"], "number(v) > 10", 2),
        (["inf", "1"], "v = 1", 1),
        (["1,200", "7"], "v = 7", 1),
        (["9007199254740993", "9007199254740992", "0.1"], "v > 9007199254740992", 1),
        (["8:05", "10:00", "8:05 PM"], "v < 09:00", 1),
        (["8:05", "08:05:00", "closed"], "v = 8:05", 2),
    ],
)
def test_rows_folders_and_stored_groups_give_one_verdict(headcount, values, condition, count):
    for command in write_everywhere(headcount, values):
        assert headcount.json(*command, "--where", condition)[0]["estimate"] == count, command


def test_full_width_digits_are_named_as_the_cause(headcount):
    name = write("a.csv", "id,v\n1,\uff15\n")
    assert "full-width" in headcount.refusal("count", name, "-c", "id", "--where", "v > 1")


def test_inf_is_a_number_beside_a_number_and_a_word_beside_a_word(headcount):
    name = write("a.csv", "id,a,b\n1,inf,5\n2,inf,art\n3,inf,zoo\n4,-inf,5\n")
    assert headcount.count(name, "-c", "id", "--where", "a > column(b)")["estimate"] == 2


@pytest.mark.parametrize(
    ("values", "condition", "advice"),
    [
        (["F", "M"], "v != false", "'M' is no boolean"),
        (["1.10", "1.1"], "v = 1.1", "number(v)"),
        (["1", "01"], "v NOT IN (1, 2, 3, 4, 5)", "put it in quotes: '1'"),
        (["1,200", "5"], "v > 1000", "If it is 1200: --decimal .\n  If it is 1.2: --decimal ,"),
        (["1,200", "5"], "v = 1200", "--decimal"),
        (["5"], "v > '1,200.50'", "Write a number as"),
        (["2026-01-31"], "v < soon", "holds dates"),
    ],
)
def test_rows_folders_and_stored_groups_stop_alike(headcount, values, condition, advice):
    for command in write_everywhere(headcount, values):
        done = headcount.run(*command, "--where", condition)
        assert done.returncode and not done.stdout and advice in done.stderr.decode(), command


def test_the_head_or_a_flag_settles_the_decimal_mark(headcount):
    def write_amounts(*amounts):
        write("a.csv", "id;v\n" + "".join(f"{number};{amount}\n" for number, amount in enumerate(amounts)))

    arguments = "a.csv", "-c", "id", "--where", "v >= 1000"
    write_amounts("1.000", 950, "2.500")
    assert "a.csv:2: " in headcount.refusal("count", *arguments)
    assert "--decimal" in headcount.refusal("count", *arguments, "--on-bad-row", "skip", status=2)
    assert [headcount.count(*arguments, "--decimal", mark)["values"] for mark in ",."] == [2, 0]
    for settling, count in (("9,5", 2), ("9.5", 0)):
        write_amounts("1.000", settling, "2.500")
        assert headcount.count(*arguments)["values"] == count
    write_amounts(*["9,5"] * 20_000, "1.5")
    assert "a.csv:20002: " in headcount.refusal("count", *arguments)


def test_a_declared_mark_leaves_typed_numbers_alone(headcount):
    write_parquet("a.parquet", {"id": [1], "v": [decimal.Decimal("1.234")], "w": [1.234]})
    flags = "-c", "id", "--where", "v = 1.234 AND w < 2", "--decimal", ","
    assert headcount.count("a.parquet", *flags)["values"] == 1


def test_a_stored_32_bit_float_compares_as_its_column_did(headcount):
    write_parquet("a.parquet", {"id": [1, 2], "v": pa.array([0.1, 0.2], pa.float32())})
    headcount.json("count", "a.parquet", "-c", "id", "--by", "v", "-o", "a.hcs")
    for command in (("report", "a.hcs"), ("count", "a.parquet", "-c", "id")):
        assert headcount.json(*command, "--where", "v > 0.1")[0]["estimate"] == 1


@pytest.mark.parametrize(
    ("values", "condition"),
    [
        ([1, 2], "v > many"),
        ([1.5, 2.5], "v = many"),
        ([True, False], "v = maybe"),
        ([datetime.date(2026, 1, day) for day in (1, 2)], "v <= 2026-01"),
        ([datetime.datetime(2026, 1, day) for day in (1, 2)], "v > 5"),
        ([datetime.time(hour) for hour in (1, 2)], "v > noon"),
    ],
)
def test_a_value_of_the_wrong_type_is_a_mistake_in_the_query(headcount, values, condition):
    write_parquet("a.parquet", {"id": [1, 2], "v": values})
    message = headcount.refusal(
        "count", "a.parquet", "-c", "id", "--where", condition, "--on-bad-row", "skip", status=2
    )
    assert "'v' holds" in message and "row" not in message


@pytest.mark.parametrize("use", [("-c", "v"), ("-c", "id", "--by", "v"), ("--key", "id,v")])
@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("1.5", 1.5),
        ("1.50", decimal.Decimal("1.50")),
        ("True", True),
        ("2026-01-31T08:15:00Z", datetime.datetime(2026, 1, 31, 8, 15)),
    ],
)
def test_one_value_in_two_types_stops_the_run_until_the_hint_is_followed(headcount, text, typed, use):
    write_rows("a.csv", "id,v", [(1, text)])
    write_parquet("b.parquet", {"id": [1], "v": [typed]})
    message = headcount.refusal("count", "a.csv", "b.parquet", *use)
    assert "in a.csv" in message and "in b.parquet" in message
    call = message.split("make them alike: ")[1].strip()
    rows = headcount.json("count", "a.csv", "b.parquet", *(re.sub(r"\bv\b", call, word) for word in use))
    assert [row["estimate"] for row in rows] == [1]


@pytest.mark.parametrize(
    ("text", "typed"),
    [("7", 7.0), ("7.00", decimal.Decimal("7.00")), ("1.5", decimal.Decimal("1.50")), ("true", True), ("", 1.5)],
)
def test_types_that_agree_on_a_value_need_nothing(headcount, text, typed):
    write_rows("a.csv", "id,v", [(1, text)])
    write_parquet("b.parquet", {"id": [1], "v": [typed]})
    assert headcount.count("a.csv", "b.parquet", "-c", "v")["estimate"] == 1


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("v ILIKE '%école%'", 2),
        ("v NOT ILIKE 'k_lo%'", 4),
        ("v ILIKE 'KILO'", 2),
        ("v ~ '^[a-z]+[0-9]{2}$'", 1),
        ("v ~ '(?i)ÉCOLE'", 2),
        ("v !~ 'l'", 3),
        ("v ~ '^4.$' OR v LIKE 'k%' OR v = x OR v = ab12 OR v = y", 3),
        ("v != ab12 AND v != 42 AND NOT (v = kilo OR id = 0)", 2),
    ],
)
def test_patterns_match_characters_in_rows_folders_and_stored_groups(headcount, condition, count):
    commands = write_everywhere(headcount, ["École 1", "UNE ÉCOLE", "kilo", "\u212ailo", "ab12", "42"])
    for command in commands[1:] if "id" in condition else commands:
        assert headcount.json(*command, "--where", condition)[0]["estimate"] == count, command


def test_a_regular_expression_that_is_faulty_or_endless_is_a_usage_error(headcount):
    write_rows("a.csv", "id,v", [(1, "a" * 60 + "b!")])
    for pattern, cause in (("(a", "missing closing parenthesis"), ("^(a+)+b$", "limit on backtracking")):
        flags = "-c", "id", "--where", f"v ~ '{pattern}'", "--on-bad-row", "skip"
        assert cause in headcount.refusal("count", "a.csv", *flags, status=2)
