"""The one grammar of -c, --key, --by and --where: what needs quotes, and how a mistake is shown."""

import pytest
from small_files import by_group, write, write_ids, write_parquet

PEOPLE = "id,country,home,n\n1,DE,DE,1\n2,US,DE,2\n3,New York,home,3\n4,O'Neill,IN,4\n5,IN,,5\n"


@pytest.mark.parametrize(
    ("test", "passing"),
    [
        ("country = New York", 1),
        ("country in (DE, IN)", 2),
        ("country = 'O''Neill'", 1),
        ('country = "O\'Neill"', 1),
        ("country != 'home'", 5),
        ("NOT (n > 1 AND\n n<=4) or country like 'N%'", 3),
        ('"n" BETWEEN 2 AND 4 AND home IS NOT NULL', 3),
        ("country != column(home)", 3),
        ("country NOT IN (US, column(home), IN)", 2),
        ("n BETWEEN column(id) AND 3", 3),
        ("lower(country) = lower('DE')", 1),
        ("country ~ '^[A-Z]{2}$' AND country !~ 'U' AND country NOT ILIKE 'd_'", 1),
    ],
)
def test_a_test_has_its_one_reading(headcount, test, passing):
    assert headcount.count(write("a.csv", PEOPLE), "-c", "id", "--where", test)["estimate"] == passing


@pytest.mark.parametrize(
    ("flag", "marked", "cause"),
    [
        ("--where", "country != US ADN n @> 1", "only AND or OR"),
        ("--where", "country != @'US", "quote is not closed"),
        ("--where", "country != US@)", "only AND or OR"),
        ("--where", "country != @(US, FR)", "A list goes after IN"),
        ("--where", "country != US AND @FR", "no test"),
        ("--where", "country = Trinidad and @Tobago", "goes in quotes"),
        ("--where", "country = O@'Neill", "single quotes"),
        ("--where", "country = US@, FR", "only AND or OR"),
        ("--where", "country = US @&& n > 1", "only AND or OR"),
        ("--where", "country = US @LIKE x", "only AND or OR"),
        ("--where", "country = @\u2018US\u2019", "a value should come"),
        ("--where", "country = @NULL", "IS NULL"),
        ("--where", "country < @now()", "no such function"),
        ("--where", "country < @current_date - 7", "the date itself"),
        ("--where", "größe ~ @x", "a pattern in quotes"),
        ("--where", "(n > 1@", "closing bracket is missing"),
        ("--where", "n IN (1, 2@", "closing bracket is missing"),
        ("--where", "n BETWEEN 1 @OR 2", "AND of BETWEEN"),
        ("--where", "@'US' = country", "double quotes"),
        ("-c", "id FILTER @WHERE n > 1", "FILTER (WHERE TEST)"),
        ("-c", "id FILTER (WHERE n >@)", "a value should come"),
        ("-c", "id AS a @FILTER (WHERE n > 1)", "does not fit"),
        ("-c", "id AS a@, n AS b", "Repeat -c"),
        ("-c", "id HAVING @sum(n) > 1", "count(*), count(DISTINCT KEY) or any(TEST)"),
        ("-c", "id HAVING count(*) >= @many", "a number"),
        ("-c", "split_part(country, @home, 1)", "split_part(a, ':', 1)"),
        ("-c", "@split_part(country, ':', 0)", "from 1"),
        ("-c", "@regexp_extract(country, '(a)', 2)", "has 1 group"),
        ("-c", "lower(@regexp_extract(country, '(a'))", "parenthesis"),
        ("--key", "id,@", "a name is missing"),
        ("--by", "country,lower(home)@:decade", "a bucket is"),
        ("--by", "tags['os'@", "closing ]"),
        ("--by", "country @FILTER (WHERE n > 1)", "does not fit"),
    ],
)
def test_a_mistake_is_pointed_at_before_any_file_is_opened(headcount, flag, marked, cause):
    text = marked.replace("@", "")
    message = headcount.refusal("count", "absent.csv", flag, text, status=2)
    assert f"{flag}: " in message and cause in message
    assert f"\n  {text}\n  {' ' * marked.index('@')}^" in message


def test_plain_words_that_name_a_column_stop_the_run(headcount):
    write("a.csv", PEOPLE)
    write("parts/land=DE/a.csv", PEOPLE)
    headcount.json("count", "a.csv", "-c", "id", "--by", "country,home", "-o", "a.hcs")
    for arguments in (
        ["count", "a.csv", "-c", "id", "--where", "country != home"],
        ["count", "a.csv", "-c", "id FILTER (WHERE country IN (DE, home))"],
        ["count", "parts", "-c", "id", "--where", "land = home"],
        ["report", "a.hcs", "--where", "country != home"],
    ):
        message = headcount.refusal(*arguments, status=2)
        assert "'home'" in message and "column(home)" in message


def test_a_number_is_a_value_in_a_test_and_may_be_a_column_in_a_call(headcount):
    flags = write("a.csv", "A,2\na,3\n,4\n"), "--no-header", "-c"
    assert headcount.count(*flags, "lower(1)", "--where", "2 != 2")["estimate"] == 1
    assert "column(2)" in headcount.refusal("count", *flags, "coalesce(1, 2)", status=2)
    assert headcount.count(*flags, 'coalesce(1, "2")')["estimate"] == 3


NAMES = ["Amount (USD)", "c-ip", "cs(User-Agent)", "Timestamp (UTC)", "1) Why?", "Logged in", "Kid's age", "a:b"]
QUOTED = ["lower(x)", "Known As Name", "a AS b", "ts:day", "ts:year", '"quoted"', "'x", "m['k']"]


@pytest.mark.parametrize("name", NAMES + QUOTED)
def test_a_name_needs_quotes_only_if_it_would_read_as_something_else(headcount, name):
    write_parquet("a.parquet", {name: ["p", "q", "q"], "id": [1, 2, 3]})
    typed = name if name in NAMES else '"' + name.replace('"', '""') + '"'
    row = headcount.count("a.parquet", "-c", typed)
    assert (row["column"], row["estimate"]) == (name, 2)
    assert by_group(headcount.json("count", "a.parquet", "-c", "id", "--by", typed, "-o", "a.hcs")) == {"p": 1, "q": 2}
    tested = f'"{name}"' if name == "1) Why?" else typed
    assert by_group(headcount.json("report", "a.hcs", "--by", typed, "--where", f"{tested} = q")) == {"q": 2}


@pytest.mark.parametrize("name", ["lower(x)", "Known As Name", "ts:day"])
def test_a_missing_column_shows_the_quotes_that_it_needs(headcount, name):
    assert f'"{name}"' in headcount.refusal("count", write_parquet("a.parquet", {name: [1], "id": [1]}), "-c", name)


def test_all_columns_of_any_name_go_on_in_an_updated_file(headcount):
    arguments = "in", "--all-columns", "-o", "a.hcs", "--update"
    for number in (1, 2):
        write(f"in/{number}.csv", f"Known As Name,lower(x)\n{number},a\n")
        rows = headcount.json("count", *arguments)
    assert {row["column"]: row["estimate"] for row in rows} == {"Known As Name": 2, "lower(x)": 1}


def test_nesting_has_a_limit(headcount):
    file = write_ids("a.csv", [1])
    assert headcount.count(file, "--where", "(" * 100 + "id = 1" + ")" * 100)["estimate"] == 1
    assert "limit of 100" in headcount.refusal("count", file, "--where", "NOT " * 101 + "id = 1", status=2)
