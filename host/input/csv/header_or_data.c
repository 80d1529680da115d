#include "input/csv/header_or_data.h"

#include <inttypes.h>

#include "input/text/words.h"

enum {
    SAMPLED_ROWS = 40,
    SHORTEST_RANDOM_TOKEN = 10
};

#define DOUBT(verdict, ...) ((verdict)->is_ambiguous = true, hc_error_set(&(verdict)->advice, __VA_ARGS__))

/* As in a web server's log: every line has the same three or more fields between spaces, and no other separator. */
static bool may_be_separated_by_spaces(const hc_text_top *top)
{
    hc_csv_dialect spaces = hc_csv_dialect_of(top->options, ' ');
    hc_view text = hc_top_head(top, 0);
    hc_view written;
    hc_csv_row row;
    size_t fields = 0;
    for (size_t i = 0; i < SAMPLED_ROWS && hc_csv_next_row(&spaces, &text, &written, &row); i++) {
        if (i && row.ended_in != HC_CSV_ROW_START)
            break;
        if (row.fields < 3 || (i && row.fields != fields))
            return false;
        fields = row.fields;
        bool in_quotes = false;
        for (const uint8_t *at = written.data; at < written.data + written.size; at++) {
            in_quotes ^= spaces.classes[*at] == HC_CSV_QUOTE;
            if (!in_quotes && *at && strchr(HC_CSV_USUAL_DELIMITERS, *at))
                return false;
        }
    }
    return fields > 0;
}

/* The first row beside the next ones, column by column. */
typedef struct {
    size_t rows;
    bool has_word_above_data; /* as a header has */
    bool is_like_next;        /* a number above a number, or u_17 above u_204 */
    bool next_is_coded;       /* the next row has something that is no plain word */
    bool next_is_token;       /* one that is not much longer, as a hash is below the name md5 */
    size_t coded_values;      /* this and the next: in all those rows */
    size_t values_of_its_size;
} comparison;

static comparison compare_first_rows(const hc_csv_dialect *dialect, const hc_csv_table_start *start)
{
    comparison seen = {0};
    hc_view text = start->below;
    hc_view written;
    for (hc_csv_row row; seen.rows < SAMPLED_ROWS && hc_csv_next_row(dialect, &text, &written, &row);) {
        hc_view first = start->written;
        if (!row.filled || hc_is_remark(written) || hc_is_any_null_word(written))
            continue;
        for (hc_view name, value;
             hc_csv_next_field(dialect, &first, &name) && hc_csv_next_field(dialect, &written, &value);) {
            hc_look above = hc_look_of(name), look = hc_look_of(value);
            seen.is_like_next |= above > HC_LOOKS_LIKE_TOKEN && above == look;
            seen.coded_values += look != HC_LOOKS_LIKE_WORDS || hc_is_total_word(value);
            seen.values_of_its_size += look == HC_LOOKS_LIKE_TOKEN && value.size == name.size;
            if (seen.rows)
                continue;
            seen.is_like_next |= above != HC_LOOKS_LIKE_WORDS && hc_tokens_are_alike(name, value);
            seen.has_word_above_data |=
                name.size && above <= HC_LOOKS_LIKE_TOKEN && look > HC_LOOKS_LIKE_TOKEN && !hc_is_any_null_word(name);
            seen.next_is_coded |= look != HC_LOOKS_LIKE_WORDS;
            seen.next_is_token |= look == HC_LOOKS_LIKE_TOKEN && value.size < 2 * name.size;
        }
        seen.rows++;
    }
    return seen;
}

/* Whether the first line of a list is its header. A list needs no -c, so nothing else would tell. */
static bool judge_list(hc_csv_verdict *verdict, const hc_csv_table_start *start, const comparison *seen)
{
    hc_view row = start->written, first;
    hc_csv_next_field(start->dialect, &row, &first);
    hc_look look = hc_look_of(first);
    if (seen->is_like_next || hc_is_null_word(first) ||
        (look > HC_LOOKS_LIKE_TOKEN && (!seen->rows || seen->next_is_coded)))
        return false;
    /* One in many random tokens has no digit. */
    bool may_be_token = first.size >= SHORTEST_RANDOM_TOKEN && 2 * seen->values_of_its_size > seen->rows;
    bool is_above_codes = seen->next_is_coded && 10 * seen->coded_values >= 9 * seen->rows && !may_be_token;
    bool is_name = look == HC_LOOKS_LIKE_WORDS ? !seen->rows || is_above_codes || hc_is_usual_id_name(first)
                                               : look == HC_LOOKS_LIKE_TOKEN && is_above_codes && !seen->next_is_token;
    if (!is_name)
        DOUBT(verdict,
              "The first line, '%s', may be a header or a value\n  If it is the header, name it with -c. If it is a "
              "value, add --no-header",
              hc_show(first).text);
    return true;
}

/* `-c 2` may mean the second column, even if the first row happens to hold a 2. */
static bool wants_by_position(const hc_names *wanted, size_t fields)
{
    for (size_t i = 0; wanted && i < wanted->count; i++) {
        uint64_t number;
        if (!hc_parse_count(hc_view_of(wanted->items[i]), &number) || !number || number > fields)
            return false;
    }
    return true;
}

/* Decides whether the first row is the header, and notes any doubt of that. */
static bool is_header(const hc_text_top *top, hc_csv_verdict *verdict, const hc_csv_table_start *start)
{
    const hc_read_options *options = top->options;
    const hc_csv_dialect *dialect = start->dialect;
    if (start->found.has_wanted_name && (options->name_count || !wants_by_position(options->wanted, start->row.fields)))
        return true;
    if (!top->named_delimiter && may_be_separated_by_spaces(top)) {
        DOUBT(verdict, "The lines may each be one value, or fields between spaces, as in a web server's log\n  For "
                       "fields, add --delimiter ' '. For whole lines, add --delimiter tab");
        return !options->no_header && !options->name_count;
    }
    if (options->no_header)
        return false;
    comparison seen = compare_first_rows(dialect, start);
    bool has_data = seen.is_like_next || hc_csv_row_has_data(dialect, start->written);
    if (options->name_count && seen.has_word_above_data && !has_data)
        DOUBT(verdict,
              "The first row looks like a header, but is not that of --names\n  If it is a header, add --skip-rows "
              "%" PRIu64 ". If it is data, add --no-header",
              top->place.line);
    if (options->name_count)
        return false;
    if (start->row.fields == 1)
        return judge_list(verdict, start, &seen);
    if (has_data && !seen.has_word_above_data)
        DOUBT(
            verdict,
            "The first row looks like data: %.100s\n  If it is the header, give its names to --names A,B,...; that "
            "also serves files without one. If no file has one, add --no-header: the columns are then named 1, 2, ...",
            hc_show(start->written).text);
    return true;
}

/* For the error that a wanted column is missing. */
static void advise_of_dialect(const hc_text_top *top, hc_csv_verdict *verdict, const hc_csv_table_start *start)
{
    hc_view row = start->written;
    bool has_other_mark = false;
    for (const char *mark = HC_CSV_USUAL_DELIMITERS " :~^"; *mark; mark++)
        has_other_mark |= memchr(row.data, *mark, row.size) != NULL;
    const uint8_t *object =
        start->below.size ? memmem(start->below.data, HC_MIN(start->below.size, HC_TEXT_TAIL_SIZE), "\n{\"", 3) : NULL;
    if (object && !memchr(row.data, '"', row.size) && start->row.fields == 1)
        DOUBT(verdict,
              "The first line may be a title above JSON\n  If so, add --skip-rows %" PRIu64
              ". If it is a header, name it with -c",
              hc_top_line_at(top, (size_t)(object + 1 - top->rest.data)) - 1);
    else if (row.size > 1 && row.data[0] == '\'' && row.data[row.size - 1] == '\'' && start->dialect->quote != '\'')
        DOUBT(verdict,
              "The first row starts and ends with an apostrophe\n  If fields are quoted so, add --quote \"'\"");
    else if (start->row.fields == 1 && has_other_mark && !verdict->is_ambiguous)
        hc_error_set(&verdict->advice,
                     "The first row is read as one column. If it is several, name their separator with --delimiter");
    else if (start->row.fields == 1 && has_other_mark && !strstr(verdict->advice.message, "--delimiter"))
        hc_error_append(&verdict->advice, ". If it is several columns, name their separator with --delimiter");
    else if (!verdict->is_header && !verdict->is_ambiguous)
        hc_error_set(&verdict->advice, "The first line is read as a value. To name the column, add --names NAME");
}

void hc_csv_judge_first_row(const hc_text_top *top, const hc_csv_table_start *start, hc_csv_verdict *verdict)
{
    verdict->is_header = is_header(top, verdict, start);
    if (start->found.passed_over)
        DOUBT(verdict,
              "The first line may be a title\n  If the header is on line %" PRIu64 ", add --skip-rows %" PRIu64,
              start->passed_over_line, start->passed_over_line - 1);
    else if (!start->found.has_wanted_name && !top->options->no_header && !top->options->name_count)
        advise_of_dialect(top, verdict, start);
}
