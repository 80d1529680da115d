#include "input/text/words.h"

#include "base/text/text.h"
#include "base/text/text_cursor.h"

enum {
    UUID_SIZE = 36,
    DATE_SIZE = 10,
    SHORTEST_HASH = 8
};

#define IS_ANY_OF(text, equals, ...) is_any_of(text, equals, (const char *const[]){__VA_ARGS__, NULL})

static inline bool is_any_of(hc_view text, bool (*equals)(hc_view, hc_view), const char *const *words)
{
    for (; *words; words++)
        if (equals(text, hc_view_of(*words)))
            return true;
    return false;
}

static bool is_made_of(hc_view text, const char *alphabet)
{
    hc_take_run(&text, alphabet);
    return !text.size;
}

static hc_view last_word(hc_view text, const char *gaps)
{
    size_t start = text.size;
    while (start && !strchr(gaps, text.data[start - 1]))
        start--;
    return hc_view_from(text, start);
}

bool hc_has_digit(hc_view text)
{
    for (size_t i = 0; i < text.size; i++)
        if (hc_is_digit(text.data[i]))
            return true;
    return false;
}

static bool is_uuid(hc_view value)
{
    return value.size == UUID_SIZE && value.data[8] == '-' && value.data[13] == '-' && value.data[18] == '-' &&
           value.data[23] == '-';
}

/* Digits, and no letter within a date's length: "-1,200.50", "€5", "2026-01-31T08:15Z". */
static bool starts_as_number(hc_view value)
{
    bool has_digit = false;
    for (size_t i = 0; i < HC_MIN(value.size, DATE_SIZE); i++) {
        if (hc_is_letter(value.data[i]) || value.data[i] == '#' || (value.data[i] >= 0x80 && value.size > DATE_SIZE))
            return false;
        has_digit |= hc_is_digit(value.data[i]);
    }
    return has_digit;
}

hc_look hc_look_of(hc_view value)
{
    if (is_uuid(value) || starts_as_number(value))
        return HC_LOOKS_TYPED;
    if (!value.size || memchr(value.data, ' ', value.size))
        return HC_LOOKS_LIKE_WORDS;
    const uint8_t *at_sign = memchr(value.data + 1, '@', value.size - 1);
    if (at_sign && memchr(at_sign, '.', value.size - (size_t)(at_sign - value.data)))
        return HC_LOOKS_LIKE_ADDRESS;
    return hc_has_digit(value) ? HC_LOOKS_LIKE_TOKEN : HC_LOOKS_LIKE_WORDS;
}

bool hc_tokens_are_alike(hc_view a, hc_view b)
{
    if (!hc_has_digit(a) || !hc_has_digit(b))
        return false;
    if (a.size == b.size && a.size >= SHORTEST_HASH && !memchr(a.data, '_', a.size) == !memchr(b.data, '_', b.size))
        return true;
    /* Otherwise they may differ only in their numbers, or else only after a common prefix. */
    bool has_prefix = a.size == b.size && a.data[0] == b.data[0];
    while (!hc_take_run(&a, HC_DIGITS).size == !hc_take_run(&b, HC_DIGITS).size) {
        if (!a.size || !b.size || a.data[0] != b.data[0])
            return has_prefix || (!a.size && !b.size);
        a = hc_view_from(a, 1);
        b = hc_view_from(b, 1);
    }
    return has_prefix;
}

bool hc_is_null_word(hc_view value)
{
    return IS_ANY_OF(value, hc_view_equals, "NULL", "null", "NaN", "N/A", "#N/A", "<NA>", "(null)");
}

bool hc_may_be_null_word(hc_view value)
{
    return IS_ANY_OF(value, hc_view_equals, "NA", "n/a", "None", "nan");
}

bool hc_is_any_null_word(hc_view value)
{
    return hc_is_null_word(value) || hc_may_be_null_word(value) || hc_view_equals(value, hc_view_of("\\N"));
}

static hc_view without_last_mark(hc_view value)
{
    value.size -= value.size && (value.data[value.size - 1] == ':' || value.data[value.size - 1] == '.');
    return value;
}

/* scanner.c knows the first and last letters of these, of the statistics and of the null words. */
bool hc_is_sum_word(hc_view value)
{
    return IS_ANY_OF(last_word(without_last_mark(value), " -"), hc_loosely_equals, "total", "totals", "subtotal",
                     "subtotals", "sum", "gesamt", "insgesamt", "ergebnis", "gesamtergebnis", "summe", "gesamtsumme",
                     "zwischensumme", "totaal", "totale", "totaux", "somme", "suma", "summa", "razem", "toplam",
                     "Итого", "Всего", "合計", "合计", "总计", "합계");
}

/* These also end many an ID, such as "15 min" or "word-count". So after other words they need a capital, as a
 * spreadsheet gives them. */
static bool is_statistic(hc_view value)
{
    value = without_last_mark(value);
    hc_view word = last_word(value, " ");
    bool has_capital = word.size && word.data[0] >= 'A' && word.data[0] <= 'Z';
    return IS_ANY_OF(has_capital ? word : value, hc_loosely_equals, "summary", "overall", "count", "average", "avg",
                     "mean", "median", "min", "minimum", "max", "maximum", "stdev", "stddev", "deviation",
                     "standard deviation", "variance", "anzahl", "mittelwert", "durchschnitt", "gemiddelde", "moyenne",
                     "promedio", "平均");
}

bool hc_is_total_word(hc_view value)
{
    return !hc_has_digit(last_word(value, " -")) && (hc_is_sum_word(value) || is_statistic(value));
}

bool hc_is_type_name(hc_view value)
{
    size_t size = 0;
    while (size < value.size && value.data[size] != '(')
        size++;
    while (size && hc_is_digit(value.data[size - 1]))
        size--;
    return IS_ANY_OF(((hc_view){value.data, size}), hc_loosely_equals, "UInt", "Int", "Float", "Decimal", "Bool",
                     "String", "FixedString", "UUID", "Date", "DateTime", "Enum", "IPv", "Array", "Map", "Tuple",
                     "Nullable", "LowCardinality", "integer", "bigint", "smallint", "double", "numeric", "boolean",
                     "text", "varchar", "char", "timestamp");
}

bool hc_is_usual_id_name(hc_view value)
{
    bool is_camel_case = value.size > 2 && value.data[value.size - 2] == 'I' && value.data[value.size - 3] >= 'a' &&
                         (value.data[value.size - 1] | 0x20) == 'd';
    return is_camel_case || IS_ANY_OF(last_word(value, " _"), hc_loosely_equals, "id", "ids", "uuid", "guid", "userid",
                                      "email", "username");
}

/* "(4 rows affected)", "4 rows in set (0.01 sec)", "Total rows: 4", and the time that SQL Server adds below. */
static bool is_row_count(hc_view line)
{
    hc_skip(&line, "(");
    bool starts_with_count = hc_take_run(&line, HC_DIGITS ",").size && hc_skip(&line, " ");
    hc_view words = {line.data, 0};
    while (words.size < line.size && !strchr(":().", line.data[words.size]))
        words.size++;
    hc_view rest = hc_view_from(line, words.size);
    if (starts_with_count)
        return IS_ANY_OF(words, hc_loosely_equals, "row", "rows", "row affected", "rows affected", "row selected",
                         "rows selected", "row in set", "rows in set", "records");
    return hc_skip(&rest, ":") && hc_has_digit(rest) &&
           IS_ANY_OF(words, hc_loosely_equals, "rows", "total", "total rows", "total records", "row count",
                     "record count", "completion time");
}

static bool is_comment(hc_view line)
{
    if (!hc_skip(&line, "#"))
        return false;
    hc_take_run(&line, "#");
    return !line.size || line.data[0] == ' ' || (hc_is_letter(line.data[0]) && memmem(line.data, line.size, ": ", 2));
}

bool hc_is_remark(hc_view line)
{
    line = hc_trim_spaces(line);
    bool is_rule = is_made_of(line, "-=+|:,;\t ") &&
                   (memmem(line.data, line.size, "--", 2) || memmem(line.data, line.size, "==", 2));
    bool ends_copy = hc_view_equals(line, hc_view_of("\\.")); /* PostgreSQL's */
    return is_rule || ends_copy || is_comment(line) || is_row_count(line) ||
           hc_view_starts_with(line, hc_view_of("```"));
}
