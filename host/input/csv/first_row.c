#include "input/csv/first_row.h"

#include "input/text/words.h"

enum {
    SEARCHED_LINES = 40,
    COMPARED_ROWS = 4
};

/* A line under one separator. */
typedef struct {
    size_t offset;
    uint8_t delimiter;
    size_t fields;
    size_t score; /* for the wanted names that it has */
    bool is_remark;
    bool fits_names; /* it has as many fields as --names */
    bool fits_rows;  /* it has as many fields as the next rows */
    bool has_data;
    bool is_above_data;
} candidate;

typedef struct {
    hc_view head;
    const hc_read_options *options;
    candidate best;
    uint8_t rival;
    candidate passed_over;
} search;

bool hc_csv_row_has_data(const hc_csv_dialect *dialect, hc_view row)
{
    for (hc_view value; hc_csv_next_field(dialect, &row, &value);)
        if (hc_look_of(value) > HC_LOOKS_LIKE_TOKEN)
            return true;
    return false;
}

static bool row_is_names(const hc_csv_dialect *dialect, hc_view row, const hc_read_options *options)
{
    size_t field = 0;
    for (hc_view name; hc_csv_next_field(dialect, &row, &name); field++)
        if (field < options->name_count ? !hc_loosely_equals(name, hc_view_of(options->names[field])) : name.size)
            return false;
    return options->name_count && field >= options->name_count;
}

/* A wanted path, such as properties.$browser, may go on into the column. */
static size_t score_name(hc_view name, const hc_names *wanted)
{
    enum {
        ALIKE = 2,
        EXACT = 3
    };
    size_t score = 0;
    for (size_t i = 0; name.size && i < wanted->count; i++) {
        hc_view path = hc_view_of(wanted->items[i]);
        if (hc_view_equals(name, path))
            return EXACT;
        hc_view column = {path.data, strcspn(wanted->items[i], ".[")};
        if (hc_names_are_alike(name, path) || (column.size < path.size && hc_names_are_alike(name, column)))
            score = ALIKE;
    }
    return score;
}

static size_t score_row(const hc_csv_dialect *dialect, hc_view row, const hc_read_options *options)
{
    if (options->no_header || options->name_count)
        return !options->no_header && row_is_names(dialect, row, options);
    size_t score = 0;
    for (hc_view name; options->wanted && hc_csv_next_field(dialect, &row, &name);)
        score += score_name(name, options->wanted);
    return score;
}

static void compare_with_next_rows(candidate *line, const hc_csv_dialect *dialect, hc_view below)
{
    line->fits_rows = line->fields > 1;
    hc_view written;
    hc_csv_row row;
    for (size_t i = 0; i < COMPARED_ROWS && line->fits_rows && hc_csv_next_row(dialect, &below, &written, &row);) {
        if (!row.filled || hc_is_remark(written) || (i && row.ended_in != HC_CSV_ROW_START))
            continue;
        line->fits_rows = row.fields == line->fields;
        if (i++ == 0)
            line->is_above_data = line->fits_rows && !line->has_data && hc_csv_row_has_data(dialect, written);
    }
}

/* Of two readings of one line. Text holds commas and semicolons far more often than tabs. */
static int compare_separators(const candidate *a, const candidate *b)
{
    const size_t ranks[][2] = {{a->fits_names, b->fits_names},
                               {a->fits_rows, b->fits_rows},
                               {a->fits_rows && a->delimiter < ' ', b->fits_rows && b->delimiter < ' '},
                               {a->fields, b->fields}};
    for (size_t i = 0; i < HC_LENGTH(ranks); i++)
        if (ranks[i][0] != ranks[i][1])
            return ranks[i][0] > ranks[i][1] ? 1 : -1;
    return 0;
}

static bool displaces(const candidate *later, const candidate *earlier, const hc_read_options *options)
{
    bool has_header = !options->no_header && !options->name_count;
    if (earlier->is_remark && (has_header || !options->keep_rows))
        return !later->is_remark && !(earlier->fits_rows && (earlier->is_above_data || !has_header));
    return has_header && later->is_above_data && !earlier->is_above_data;
}

/* Lines are offered in their order. */
static void offer(search *self, const candidate *line)
{
    const candidate *best = &self->best;
    int order = !best->fields                          ? 1
                : line->score != best->score           ? (line->score > best->score ? 1 : -1)
                : line->offset == best->offset         ? compare_separators(line, best)
                : displaces(line, best, self->options) ? 1
                                                       : -1;
    if (order > 0)
        self->best = *line;
    if (order >= 0)
        self->rival = order || line->score ? 0 : line->delimiter;
}

static size_t count_values(const hc_csv_dialect *dialect, hc_view row)
{
    size_t count = 0;
    for (hc_view value; hc_csv_next_field(dialect, &row, &value);)
        count += value.size != 0;
    return count;
}

/* `most_above` is the most values of any line above, under this separator. Returns the number of fields. */
static size_t try_line(search *self, const hc_csv_dialect *dialect, hc_view line, size_t least_fields,
                       size_t *most_above)
{
    /* Most lines cannot be fuller, and matter only while the wanted names are still being looked for. */
    size_t most_fields = 1 + (dialect->delimiter ? hc_count_byte(line, dialect->delimiter) : 0);
    if (most_fields <= *most_above && (self->best.score || !self->options->wanted || !self->options->wanted->count))
        return most_fields;
    candidate tried = {(size_t)(line.data - self->head.data), dialect->delimiter, .is_remark = hc_is_remark(line)};
    hc_view text = hc_view_from(self->head, tried.offset);
    hc_csv_row row = hc_csv_read_row(dialect, text, NULL, 0);
    hc_view written = {line.data, row.size};
    size_t values = count_values(dialect, line);
    bool is_fuller = values > *most_above || !tried.offset;
    if (line.data[0] != '#' && !tried.is_remark)
        *most_above = HC_MAX(*most_above, values);
    if (row.fields < least_fields || (!is_fuller && (self->best.score || self->passed_over.score)))
        return row.fields;
    tried.fields = row.fields;
    tried.has_data = hc_csv_row_has_data(dialect, written);
    tried.score = is_fuller || !tried.has_data ? score_row(dialect, written, self->options) : 0;
    if (!is_fuller) {
        self->passed_over = tried;
        return row.fields;
    }
    tried.fits_names = row.fields == self->options->name_count;
    compare_with_next_rows(&tried, dialect, hc_view_from(text, row.size));
    offer(self, &tried);
    return row.fields;
}

hc_csv_first_row hc_csv_find_first_row(hc_view head, uint8_t delimiter, const hc_read_options *options)
{
    hc_csv_dialect dialects[sizeof HC_CSV_USUAL_DELIMITERS];
    size_t most_above[HC_LENGTH(dialects)] = {0};
    size_t count = 0;
    dialects[count++] = hc_csv_dialect_of(options, delimiter);
    for (const char *usual = HC_CSV_USUAL_DELIMITERS; *usual && !delimiter; usual++)
        if (dialects[0].classes[(uint8_t)*usual] == HC_CSV_TEXT && memchr(head.data, *usual, head.size))
            dialects[count++] = hc_csv_dialect_of(options, (uint8_t)*usual);

    search self = {.head = head, .options = options};
    hc_view rest = head;
    for (size_t lines = 0; lines < SEARCHED_LINES && rest.size; lines++) {
        hc_view line = {rest.data, hc_line_size(rest)};
        /* A line is one value only if no separator splits it, or `-c a,b` would count whole lines. */
        bool is_split = false;
        for (size_t i = count; i-- > 0 && dialects[0].classes[line.data[0]] != HC_CSV_COMMENT_MARK;)
            is_split |= try_line(&self, &dialects[i], line, i ? 2 : is_split ? SIZE_MAX : 1, &most_above[i]) > 1;
        rest = hc_view_from(rest, hc_skip_line_ends(rest, line.size));
    }
    bool was_passed_over = self.passed_over.score > self.best.score && !options->name_count;
    return (hc_csv_first_row){self.best.offset, self.best.delimiter, self.rival, self.best.score > 0,
                              was_passed_over ? self.passed_over.offset : 0};
}
