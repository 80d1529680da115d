"""What a file's head settles without a flag: its header, its quoting, what is no row, and what is null."""

import gzip
import json
import shlex

import pytest
from small_files import by_group, bytes_of, write

ROWS = "1,DE,5\n2,FR,6\n3,DE,7\n4,US,8\n"
TABLE = "id,country,amount\n" + ROWS
LONG = TABLE + ROWS * 4000  # its end lies beyond its head


def counts(headcount, text, *flags):
    row = headcount.count(write("t", text), *flags)
    return row["estimate"], row["values"], row["nulls"]


FOUR_ROWS = {
    "title": "Users, by day\n" + TABLE,
    "title with an open quote": '"Users\n\n' + TABLE,
    "padded title": "Users,,\r\n,,\r\n" + TABLE,
    "comments": "# made today, by a job, at night\n# of: x,id,y\n" + TABLE,
    "details that name the column": "ID,17,\n" + TABLE,
    "groups above the names": "Who,,What\n" + TABLE,
    "name in words": TABLE.replace("id", "I-D"),
    "other separator in a name": TABLE.replace(",", ";").replace("country", "country, state, or city"),
    "Hive": TABLE.replace(",", "\x01"),
    "UTF-16": TABLE.encode("utf-16"),
    "UTF-32": TABLE.encode("utf-32"),
    "packed UTF-16": gzip.compress(("\ufeff" + TABLE).encode("utf-16be")),
    "code fence": f"```csv\n{TABLE}```\n",
    "psql": " id | c \n----+---\n  1 | a\n  2 | b\n  3 | c\n  4 | d\n(4 rows)\n\n",
    "psql's list": " id \n----\n  1\n  2\n  3\n  4\n(4 rows)\n",
    "mysql": "+----+\n| id |\n+----+\n|  1 |\n|  2 |\n|  3 |\n|  4 |\n+----+\n4 rows in set (0.00 sec)\n",
    "Markdown": "| id | c |\n|---:|:--|\n| 1 | a |\n| 2 | b |\n| 3 | c |\n| 4 | d |\n",
    "types": TABLE.replace("\n", "\nUInt64,Nullable(String),Float64\n", 1),
    "joined, with types": "id,c\nInt8,String\n1,a\n2,b\nid,c\nInt8,String\n3,c\n4,d\n",
    "units": TABLE.replace("\n", "\n,,(EUR)\n", 1),
    "empty rows": TABLE.replace("6\n", '6\n,,\n"","",""\n,\n'),
    "comments between rows": TABLE.replace("6\n", "6\n# more\n# one, two, three\n"),
    "Spark's backslashes": TABLE.replace("FR", r'"say \"hi\", go"').replace("US", r'"\"x\""'),
    "MySQL's backslashes": TABLE.replace("FR", "a\\,b\\\nc"),
    "quotes as text": TABLE.replace("FR", '"best" shoes').replace("US", '"open').replace(",", "\t"),
}


@pytest.mark.parametrize("form", FOUR_ROWS)
def test_a_file_with_one_meaning_needs_no_flag(headcount, form):
    assert counts(headcount, FOUR_ROWS[form], "-c", "id") == (4, 4, 0)


@pytest.mark.parametrize("above", ["Users\n", "Users,,\n,,\n", "Who,,What\n", "# made today\n", "```\n"])
def test_a_header_is_found_although_no_column_is_named(headcount, above):
    rows = headcount.json("count", write("t", above + TABLE), "--all-columns")
    assert [(row["column"], row["values"]) for row in rows] == [("id", 4), ("country", 4), ("amount", 4)]


FOOTERS = [
    "Total,,26\n",
    "Average,,6.5\n",
    "Total,,26\nCount,,4\nMax.,,9\n合計,,26\n",
    '"Subtotal",,"1,200"\r\nGrand Total:,,26\r\n,,\r\n',
    "\n(4 rows affected)\n\nCompletion time: 2026-01-31T08:15\n",
    "Sum,,26\n,,\nConfidential,,\nMade by a tool,,",
    "\nExported on 3 May, 2026\n",
]


@pytest.mark.parametrize("footer", FOOTERS)
@pytest.mark.parametrize("table", [TABLE, LONG], ids=["short", "long"])
def test_a_footer_changes_no_byte_however_the_file_is_read(headcount, table, footer):
    flags = ["-c", "amount", "--by", "country"]
    headcount.json("count", write("clean", table), *flags, "-o", "clean.hcs")
    text = (table + footer).encode()
    for name in write("t", text), write("t.gz", gzip.compress(text)):
        done = headcount.run("count", name, *flags, "--chunk-size", 997, "-o", "t.hcs")
        assert b"passed over what stands below the table" in done.stderr
        assert bytes_of("t.hcs") == bytes_of("clean.hcs")
    for shard in range(3):
        headcount.json("count", "t", *flags, "--shard", f"{shard}/3", "-o", f"{shard}.hcs")
    headcount.json("merge", "0.hcs", "1.hcs", "2.hcs", "-o", "t.hcs")
    assert bytes_of("t.hcs") == bytes_of("clean.hcs")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("id,c,n\nShell,NL,5\nTotal,,7\n", 2),
        ("id,n\nShell,5\nBP,6\nTotal,20\n\n", 3),
        ("id,n\nAnn,5\nBo,6\n,\nMax,2\n", 3),
        ("id,n\nphone-14,5\nphone-15-pro-max,6\n", 2),
        ("id,n\nAnn,5\nBo,6\nMax,11\n", 3),
        ("id\n5\n10\n15 min\n", 3),
        (TABLE + "Total,FR,7\n", 5),
        (TABLE + "guest,,\n", 5),
        (TABLE + ",,\n5,,\n", 5),
        (TABLE + "---,DE,1\n#,FR,1\n#5,US,1\n", 7),
        (TABLE + '5,"a\n\nTotal,,26\n",1\n', 5),
        ("id\n#1001\n#1002\n", 2),
        ("id\n# one\ntwo\n--\n", 3),
        ("id,to\nint,float\ndate,text\n", 2),
        ("id,n\nguest,\n1,2\n", 2),
        ("id\nx,id,y\na,b,c\n", 2),
        ('id,q\n1,"hello\nworld, b"\n2,x\n', 2),
        ('id\tq\n1\t"two\nlines"\n2\tx\n', 2),
        ("id,2025,2026\n1,2,3\n", 1),
    ],
    ids=range(19),
)
def test_rows_that_resemble_something_else_are_counted(headcount, text, values):
    assert counts(headcount, text, "-c", "id")[1] == values


@pytest.mark.parametrize("footer", [",\nSource: x,", "Total,", "Total,none"])
@pytest.mark.parametrize(("row", "nulls"), [("-,d", 1), ("none,d", 1), ("id,c", 0)])
def test_declared_nulls_and_repeated_headers_hide_no_footer(headcount, row, nulls, footer):
    text = f"id,c\n1,a\n2,b\n{row}\n3,c\n{footer}"
    assert counts(headcount, text, "-c", "id", "--null", "-", "--null", "none") == (3, 3, nulls)


@pytest.mark.parametrize("rows", [3, 30_000])
@pytest.mark.parametrize("below", ["", "Average;2,5\n"])
def test_a_total_among_names_is_known_by_its_sum(headcount, rows, below):
    text = "id;n\n" + "Ann;2,5\n" * rows + f"Total;{rows * 2.5}\n".replace(".", ",") + below
    assert counts(headcount, text, "-c", "id") == (1, rows, 0)


@pytest.mark.parametrize("label", ["Average", "AVERAGE", "DE Average", "2026-01-31 Total", "Итого", "mean"])
def test_any_summary_between_the_rows_stops_the_run(headcount, label):
    assert "looks like a total" in headcount.refusal("count", write("t", f"{LONG}{label},,6\n5,FR,1\n"), "-c", "id")


def test_a_declared_null_is_no_unit(headcount):
    assert counts(headcount, "id,n\n,-\n1,5\n", "-c", "id", "--null", "-") == (1, 1, 1)


def test_keep_rows_gives_totals_and_empty_rows_back(headcount):
    assert counts(headcount, TABLE + ",,\nTotal,,26\n", "-c", "id", "--keep-rows") == (5, 5, 1)
    assert counts(headcount, "---\n1\n", "--no-header", "--keep-rows") == (2, 2, 0)


@pytest.mark.parametrize(
    ("text", "flags", "readings"),
    [
        ("alpha\nbeta\ngamma\n", "", {"--no-header": 3, "-c alpha": 2}),
        ("alice\nbob1\ncarol\n", "", {"--no-header": 3}),
        ("cus_abcdefgh\ncus_4bcdefgh\n", "", {"--no-header": 2}),
        ("Users\nid\n1\n2\n", "-c id", {"--skip-rows 1": 2}),
        ("1,DE\n2,FR\n", "-c 1", {"--no-header": 2}),
        ("id,n\n1,2\n", "--names a,b -c a", {"--skip-rows 1": 1, "--no-header": 2}),
        ('a - "GET /" "B (x; y)"\na - "GET /b" "C (x; y)"\n', "--no-header -c 1", {"--delimiter ' '": 1}),
        ("1,5;2\n2,5;2\n", "--no-header -c 2", {"--delimiter ';'": 1}),
        (LONG + "DE Total,,12\n5,FR,1\n", "-c country -c id", {"--on-bad-row skip": 5, "--keep-rows": 6}),
        (
            "id,n\nAnn,5\nBo,6\nDE Total,11\nCy,1\nDi,2\nFR Total,3\nGrand Total,14\n",
            "-c id",
            {"--on-bad-row skip": 4, "--keep-rows": 7},
        ),
        ("id,n\n1,5\n2,6\nTotal,11\nSpread,5.5", "-c id", {"--skip-footer 2": 2, "--keep-rows": 4}),
        ('id\tq\n1\t"best\n2\tx\n3\t12"\n', "-c id", {"--quote none": 3, "--quote '\"'": 1}),
        (LONG + '5,"a \\"b\\"",1\n', "-c id", {"--escape '\\'": 5}),
        (LONG + '5,"a" b,1\n', "-c id", {"--quote none": 5}),
        ('Export\n{"id": 1}\n{"id": 2}\n', "-c id", {"--skip-rows 1": 2}),
    ],
    ids=range(15),
)
def test_a_file_with_two_meanings_stops_and_each_flag_gives_one(headcount, text, flags, readings):
    message = headcount.refusal("count", write("t", text), *flags.split())
    for flag, ids in readings.items():
        assert flag in message or (flag.startswith(("-c", "--delimiter")) and flag.split()[0] in message)
        assert headcount.json("count", "t", *flags.split(), *shlex.split(flag))[-1]["estimate"] == ids


@pytest.mark.parametrize(
    "text", [TABLE + "5", TABLE + "Made by\n", TABLE + '5,"x\n6,y,1\n', "id,n\n1\n2,3\n4\n5,6,7\n"]
)
def test_a_cut_or_ragged_file_is_refused(headcount, text):
    message = headcount.refusal("count", write("t", text), "-c", "id")
    assert ("--on-bad-row" in message) == text.endswith("\n5")


@pytest.mark.parametrize(
    ("lines", "column", "ids"),
    [
        ("101 102 103", "1", 3),
        ("101", "1", 1),
        ("6f1ed002-ab55-4c1a-9b7e-0123456789ab af1ed002-ab55-4c1a-9b7e-0123456789ab", "1", 2),
        ("jo@example.com al@example.com", "1", 2),
        ("u_17 u_204", "1", 2),
        ("5d41402abc4b2a76b9719d911017c592 ad793037a0760186574b0282f2f435e7", "1", 2),
        ("md5 5d41402abc4b2a76b9719d911017c592", "md5", 1),
        ("id1 17", "id1", 1),
        ("user NULL user7", "user", 1),
        (r"customer 2 3 \N", "customer", 2),
        ("user_id alice bob", "user_id", 2),
    ],
)
def test_the_first_line_of_a_list_is_data_if_it_is_made_like_the_next(headcount, lines, column, ids):
    row = headcount.count(write("t", lines.replace(" ", "\n")))
    assert (row["column"], row["estimate"]) == (column, ids)


def column(*values):
    return "n,id\n" + "".join(f"1,{value}\n" for value in values)


WORDS = ["NULL", "null", "NaN", "N/A", "#N/A", "<NA>", "(null)"]
UNSURE_WORDS = ["NA", "n/a", "None", "nan"]


def test_words_for_null(headcount):
    text = column(*["N10001"] * 9000, *WORDS, *UNSURE_WORDS, '"NULL"')
    assert counts(headcount, text, "-c", "id") == (2, 9001, 11)
    assert counts(headcount, text, "-c", "id", "--keep-null-words") == (12, 9012, 0)
    assert counts(headcount, column("DE", *WORDS, *UNSURE_WORDS), "-c", "id") == (5, 5, 7)
    assert counts(headcount, column("NA", "NA"), "-c", "id") == (1, 2, 0)


@pytest.mark.parametrize("word", UNSURE_WORDS)
def test_na_is_null_where_a_number_or_a_time_is_needed(headcount, word):
    text = f"id,amount,ts\n1,{word},{word}\n"
    assert counts(headcount, text, "-c", "id", "--where", "amount > 1 OR amount IS NULL") == (1, 1, 0)
    assert by_group(headcount.json("count", "t", "-c", "id", "--by", "ts:day")) == {None: 1}


@pytest.mark.parametrize("word", WORDS + UNSURE_WORDS)
def test_a_json_string_is_null_only_where_a_number_is_needed(headcount, word):
    text = "".join(json.dumps({"id": word, "amount": amount}) + "\n" for amount in (word, 5, 0))
    assert counts(headcount, text, "-c", "id", "--where", "amount > 1 OR amount IS NULL") == (1, 2, 0)


def test_a_header_is_found_by_the_columns_of_keys_tests_and_functions(headcount):
    flags = ["-c", "lower(name)", "--where", "city != x"]
    assert counts(headcount, "People\nname,city\nAl,Oslo\n", *flags) == (1, 1, 0)


def test_bytes_that_are_not_utf_8_are_ids_but_no_labels(headcount):
    name = write("t", "id,city\n1,Paris\n2,München\n".encode("cp1252"))
    assert headcount.count(name, "-c", "city")["estimate"] == 2
    message = headcount.refusal("count", name, "-c", "id", "--by", "city")
    assert "t:3: " in message and "--encoding cp1252" in message
    assert "--encoding" in headcount.refusal("count", name, "-c", "id", "--where", "city != 'München'")
    assert "München" in by_group(headcount.json("count", name, "-c", "id", "--by", "city", "--encoding", "cp1252"))
    assert by_group(headcount.json("count", name, "-c", "id", "--by", "city", "--where", "id = 1")) == {"Paris": 1}


OBJECTS = [{"id": 10**19 + n % 700, "s": '}]{"', "inner": [{"id": n}, {"id": 0}], "k": n % 2} for n in range(3000)]
LAYOUTS = {
    "array": json.dumps(OBJECTS),
    "indented array": json.dumps(OBJECTS, indent=1),
    "pages": json.dumps(OBJECTS[:900]) + "\n[]\n" + json.dumps(OBJECTS[900:]),
    "indented": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
    "one line, then indented": json.dumps(OBJECTS[0]) + "".join(json.dumps(row, indent=1) for row in OBJECTS[1:]),
    "no line ends": "".join(map(json.dumps, OBJECTS)),
    "commas": ",\n".join(map(json.dumps, OBJECTS)),
    "fenced": f"```json\n// today\n{json.dumps(OBJECTS, indent=1)}\n```\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_json_in_any_layout_gives_the_bytes_of_json_lines(headcount, layout):
    flags = ["-c", "id", "--by", "k"]
    rows = headcount.json("count", write("lines", "\n".join(map(json.dumps, OBJECTS))), *flags, "-o", "lines.hcs")
    assert by_group(rows) == {"0": 350, "1": 350}
    text = LAYOUTS[layout].encode()
    for name, chunk_size in (write("t", text), 1 << 20), ("t", 67), (write("t.gz", gzip.compress(text)), 5000):
        headcount.json("count", name, *flags, "--chunk-size", chunk_size, "--threads", 3, "-o", "t.hcs")
        assert bytes_of("t.hcs") == bytes_of("lines.hcs")
    assert sum(headcount.count("t", "-c", "id", "--shard", f"{n}/2")["values"] for n in range(2)) == len(OBJECTS)


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_cut_or_malformed_array_is_refused_and_never_skipped(headcount, pack):
    text = LAYOUTS["indented array"]
    flags = ["-c", "id", "--on-bad-row", "skip"]
    for end in text.rindex("},\n {") + 2, text.rindex("],") + 1, -1:
        assert "cut short" in headcount.refusal("count", write("t", pack(text[:end].encode())), *flags)
    spoiled = text.replace('"id": 2999', '"id" 2999')
    line = text[: text.rindex("\n {")].count("\n") + 2
    assert f"t:{line}: the JSON is not valid" in headcount.refusal("count", write("t", pack(spoiled.encode())), *flags)


def test_what_writers_of_json_take_the_liberty_of(headcount):
    text = '{"id":1,"x":[NaN,-Infinity,],}\n{"id":NaN},\n# more\n{"id":2}{"id":Infinity}\n'
    assert counts(headcount, text, "-c", "id") == (3, 3, 1)


def test_an_object_that_lacks_a_key_may_have_it_in_another_letter_case(headcount):
    text = '{"id":1}\n{"ID":2}\n{"Id":3,"id":1}\n{"id":1,"ID":4}\n{"_id":5}\n'
    assert counts(headcount, text, "-c", "id") == (2, 4, 1)
