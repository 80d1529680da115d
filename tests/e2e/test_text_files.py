"""Text as people save it: the clean file's result, or a message that names the cause and the flag."""

import io
import re
import zipfile
from pathlib import Path

import pytest
from small_files import warnings_of, write

HEADER = ["ts", "user_id", "page"]
ROWS = [[f"2026-01-0{1 + row % 2} 08:00:00", str(1000 + row % 7), f"/item/{row % 3}"] for row in range(30)]
MARK = "\ufeff"


def table(separator=",", line_end="\n", cell=str, header=HEADER, rows=ROWS):
    return "".join(separator.join(map(cell, row)) + line_end for row in [header, *rows] if row)


CLEAN = table()


def count_by_day(headcount, *flags):
    done = headcount.run("count", "t.csv", "-c", "user_id", "--by", "ts:day", "--format", "csv", *flags)
    return done.stdout.decode().splitlines()[1:], warnings_of(done)


BY_DAY = ["user_id,2026-01-01,7,7,7,exact,15,0", "user_id,2026-01-02,7,7,7,exact,15,0"]

SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": table(";"),
    "tabs": table("\t"),
    "pipes": table("|"),
    "crlf": table(line_end="\r\n"),
    "cr": table(line_end="\r"),
    "crlf converted twice": table(line_end="\r\r\n"),
    "mixed line ends": CLEAN.replace("0\n", "0\r\n").replace("1\n", "1\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n  \n" + CLEAN.replace("2\n", "2\n\n   \n") + "\n\n",
    "byte order mark": MARK + CLEAN,
    "mark before a quote": MARK + table(cell='"{}"'.format),
    "sep line": "sep=;\r\n" + table(";", "\r\n"),
    "sep line with an unusual separator": MARK + '"sep=^"\n' + table("^"),
    "spaces after separators": table(", "),
    "spaces before quotes": table(", ", cell='"{}"'.format),
    "aligned columns": table(" | ", cell="{:20}".format),
    "header in another case": table(header=["TS", " User_ID ", "Page"]),
    "trailing separators": table(line_end=",\n"),
    "trailing separators in the rows alone": table(rows=[[*row, "", ""] for row in ROWS]),
    "trailing separator in the header alone": table(header=[*HEADER, ""]),
    "unnamed index column": table(header=["", *HEADER], rows=[[n, *row] for n, row in enumerate(ROWS)]),
    "integers from a data frame": table(rows=[[ts, f"{user}.0", page] for ts, user, page in ROWS]),
    "decimal commas": table(";").replace("/item/", "1,5"),
    "stray quotes": CLEAN.replace("/item/1", '12" screen'),
    "quoted rows within a field": CLEAN.replace("/item/1", '"say ""hi""\r\n2026-01-03,9,x\n"'),
    "latin-1 in another column": CLEAN.replace("item", "entrée").encode("latin-1"),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_saved_form_gives_the_clean_result_without_a_word(headcount, form):
    write("t.csv", SAME_AS_CLEAN[form])
    assert count_by_day(headcount) == (BY_DAY, "")


def test_utf_16_without_a_mark_is_not_guessed(headcount):
    write("t.csv", CLEAN.encode("utf-16be"))
    assert "--encoding utf-16be" in headcount.refusal("count", "t.csv", "-c", "user_id")
    assert count_by_day(headcount, "--encoding", "utf-16be") == (BY_DAY, "")


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        (table("~"), "~"),
        (table(" ", cell='"{}"'.format), " "),
    ],
    ids=["unusual", "spaces"],
)
def test_a_separator_that_would_be_a_guess_is_asked_for(headcount, text, delimiter):
    write("t.csv", text)
    assert "--delimiter" in headcount.refusal("count", "t.csv", "-c", "user_id")
    assert count_by_day(headcount, "--delimiter", delimiter) == (BY_DAY, "")


@pytest.mark.parametrize("spelling", ["tab", r"\t", "\t", r"\x09"])
def test_a_tab_can_be_typed(headcount, spelling):
    write("t.csv", "a,b,c\tid\nx,y\t1\n")
    assert headcount.count("t.csv", "-c", "id", "--delimiter", spelling)["estimate"] == 1


@pytest.mark.parametrize("text", ["id\n" + "1,200\n" * 9, ",name\n" + "a,b\n" * 9, "user id\n1\n2\n"])
def test_a_true_header_is_not_doubted(headcount, text):
    assert warnings_of(headcount.run("count", write("t.csv", text), "--all-columns")) == ""


def test_the_headers_of_joined_files_are_left_out_with_one_warning(headcount):
    write("t.csv", table(rows=ROWS[:10]) + MARK + table(rows=ROWS[10:20]) + table(rows=ROWS[20:]))
    rows, warnings = count_by_day(headcount)
    assert rows == BY_DAY
    assert warnings.count("the header comes again") == 1
    assert "t.csv:12:" in warnings


@pytest.mark.parametrize(
    "second",
    [
        table(cell='"{}"'.format, rows=ROWS[10:]),
        MARK + table(", ", "\r\n", '"{}"'.format, rows=ROWS[10:]),
        table(header=["TS", "User_ID", "Page"], rows=ROWS[10:]),
    ],
    ids=["quoted", "marked and spaced", "another case"],
)
def test_a_joined_header_is_known_however_it_is_written(headcount, second):
    write("t.csv", table(rows=ROWS[:10]) + second)
    rows, warnings = count_by_day(headcount)
    assert rows == BY_DAY
    assert "t.csv:12: the header comes again" in warnings


@pytest.mark.parametrize("line_end", ["\n", "\r\n", ",\n"])
@pytest.mark.parametrize("flags", [[], ["--on-bad-row", "skip"], ["--chunk-size", 64]])
def test_a_joined_header_in_another_order_is_refused_if_it_moves_a_wanted_column(headcount, line_end, flags):
    mirrored = table(line_end=line_end, header=HEADER[::-1], rows=[row[::-1] for row in ROWS[10:]])
    write("t.csv", table(line_end=line_end, rows=ROWS[:10]) + mirrored)
    message = headcount.refusal("count", "t.csv", "-c", "page", *flags)
    assert "t.csv:12: the header comes again with its columns in another order: page,user_id,ts" in message
    row = headcount.count("t.csv", "-c", "user_id", *flags)
    assert (row["estimate"], row["values"]) == (7, 30)


@pytest.mark.parametrize(
    "text", ["a,b\nb,a\nA,B\n", 'id\nID\n"id"\n', "from,to\nform,to\nto,to\n", "from,to\nfromto,\nfrom,ot\n"]
)
def test_data_that_resembles_the_header_is_counted(headcount, text):
    name = re.match(r"\w+", text).group()
    assert headcount.count(write("t.csv", text), "-c", name)["estimate"] == 2


@pytest.mark.parametrize("row", ["-,-", "Internal,Dates", "String,7", ","])
def test_a_first_row_of_data_is_not_taken_for_types_or_a_rule(headcount, row):
    assert warnings_of(headcount.run("count", write("t.csv", f"id,kind\n{row}\n1,2\n"), "-c", "id")) == ""


def test_what_is_null(headcount):
    write("t.csv", 'id,n\n,1\n"",1\n \\N ,1\n,\n"\\N",1\nNULL,1\n"n/a",1\nnull,1\n" ",1\n')
    row = headcount.count("t.csv", "-c", "id")
    assert (row["estimate"], row["nulls"]) == (3, 5)
    row = headcount.count("t.csv", "-c", "id", "--null", "NULL", "--null", "n/a")
    assert (row["estimate"], row["nulls"]) == (2, 6)


def test_converted_text_has_the_ids_of_utf_8(headcount):
    text = "id\nZoë\nJosé\n€\n"
    headcount.json("count", write("a.csv", text), "-o", "a.hcs")
    headcount.json("count", write("b.csv", text.encode("cp1252")), "--encoding", "cp1252", "-o", "b.hcs")
    assert Path("a.hcs").read_bytes() == Path("b.hcs").read_bytes()


def test_each_file_of_a_run_has_its_own_dialect(headcount):
    write("in/a.csv", "id,x\n1,0\n2,0\n")
    write("in/b.txt", 'x;ID\r\n0;"2"\r\n0;3\r\n')
    write("in/c", "id\n4")
    row = headcount.count("in", "-c", "id")
    assert (row["estimate"], row["values"]) == (4, 5)


def zipped(text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("xl/worksheets/sheet1.xml", text)
    return archive.getvalue()


OTHER_FORMATS = {
    "xlsx": zipped(CLEAN),
    "JSON": '[\n  "u1"\n]\n',
    "HTML": "<!DOCTYPE html>\n<title>Sign in</title>\n",
    "Git LFS": "version https://git-lfs.github.com/spec/v1\nsize 12\n",
    "binary": bytes(range(256)),
}


@pytest.mark.parametrize("name", OTHER_FORMATS)
def test_another_format_is_refused_by_name(headcount, name):
    assert name in headcount.refusal("count", write("t.csv", OTHER_FORMATS[name]))


@pytest.mark.parametrize("name", ["PARENT_ID", "PAR1", "ORCID", "BZh", "PK", "[id]"])
def test_a_header_may_start_like_another_format(headcount, name):
    assert headcount.count(write("t.csv", f"{name}\n1\n2\n"))["column"] == name


@pytest.mark.parametrize(
    "flags",
    [
        ["--delimiter", "||"],
        ["--delimiter", '"'],
        ["--delimiter", r"\x0a"],
        ["--delimiter", r"\x00"],
        ["--escape", " "],
        ["--escape", ";", "--delimiter", ";"],
        ["--skip-rows", "-1"],
        ["--encoding", "klingon"],
        ["--on-bad-row", "ignore"],
    ],
    ids=" ".join,
)
def test_a_wrong_flag_is_wrong_usage(headcount, flags):
    assert flags[0] in headcount.refusal("count", write("t.csv", CLEAN), "-c", "user_id", *flags, status=2)


def test_skipping_every_line_is_named_as_the_cause(headcount):
    assert "--skip-rows 40" in headcount.refusal("count", write("t.csv", CLEAN), "-c", "user_id", "--skip-rows", 40)


def test_inspect_shows_what_the_reader_settled_on(headcount):
    write("t.csv", "Visits\n\n" + table(";"))
    shown = headcount.json("inspect", "t.csv")
    assert (shown["format"], shown["compression"]) == ("csv", "none")
    assert (shown["separator"], shown["header_line"], shown["quoting"]) == ("semicolon", 3, "RFC 4180")
    assert [column["name"] for column in shown["columns"]] == HEADER


@pytest.mark.parametrize("text", ["id\r\n1\r\n2\r\n", "id\n2\n1\n2", 'a,id\n0,1\n0,"2"'])
def test_the_end_mark_of_dos_is_dropped_and_zeros_at_the_end_are_refused(headcount, text):
    for flags in ([], ["--chunk-size", 64, "--backend", "opencl"]):
        assert headcount.count(write("a.csv", text + "\x1a"), "-c", "id", *flags)["estimate"] == 2
    write("a.csv", text + "\0" * 200)
    assert "ends in zero bytes" in headcount.refusal("count", "a.csv", "-c", "id", "--chunk-size", 64)
    assert "1 bad row" in warnings_of(headcount.run("count", "a.csv", "-c", "id", "--on-bad-row", "skip"))
