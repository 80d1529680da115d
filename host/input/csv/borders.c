#include "input/csv/reader.h"

#include "input/text/walk.h"

enum {
    GUESS_ROWS = 3,
    GUESS_BYTES = 4 << 10,
    FIRST_LOOK_BACK = 64 << 10,
    LOOK_BACK_GROWTH = 32
};

/* How odd the first few rows look, if a row starts at `at`. */
static unsigned count_oddities(const hc_csv_layout *layout, hc_view text, size_t at)
{
    text.size = HC_MIN(text.size, at + GUESS_BYTES);
    unsigned oddities = 0;
    for (unsigned i = 0; i < GUESS_ROWS; i++) {
        at = hc_skip_line_ends(text, at);
        hc_csv_row row = hc_csv_read_row(&layout->dialect, hc_view_from(text, at), NULL, 0);
        if (row.ended_in != HC_CSV_ROW_START)
            break;
        oddities += (row.blank || hc_csv_row_fits(layout, &row) ? 0U : 2U) + row.has_stray_quote;
        at += row.size;
    }
    return oddities;
}

/* After a line end the text is either at a row start or within quotes. */
size_t hc_csv_guess_row_start(const hc_csv_layout *layout, hc_view text)
{
    size_t if_outside = hc_line_size(text) + 1;
    if (if_outside >= text.size)
        return text.size;
    uint8_t quote = layout->dialect.quote;
    if (!quote || !memchr(text.data + if_outside, quote, HC_MIN(text.size - if_outside, GUESS_BYTES)))
        return if_outside;
    unsigned oddities = count_oddities(layout, text, if_outside);
    if (!oddities)
        return if_outside;
    hc_csv_state state = HC_CSV_QUOTED;
    size_t if_inside = if_outside + hc_csv_finish_row(&layout->dialect, &state, hc_view_from(text, if_outside));
    return if_inside < text.size && count_oddities(layout, text, if_inside) < oddities ? if_inside : if_outside;
}

/* The state at an offset is found by running the state machine up to it from a little earlier, once from each state.
 * If all runs agree, the true one is among them. A quoted field brings them together at once. Where there is none, the
 * run that began within quotes stays there, until its row is longer than the limit: if it were the true one, the shard
 * in which that row starts would refuse the file. */
typedef struct {
    hc_csv_state state;
    bool row_ended;
} run;

/* Returns how many different runs are left. */
static size_t advance_runs(const hc_csv_dialect *dialect, hc_view piece, run *runs, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        run next = runs[i];
        size_t used = next.row_ended ? 0 : hc_csv_finish_row(dialect, &next.state, piece);
        next.row_ended |= next.state == HC_CSV_ROW_START;
        next.state = hc_csv_advance(dialect, next.state, hc_view_from(piece, used));
        size_t same = 0;
        while (same < kept && runs[same].state != next.state)
            same++;
        if (same < kept)
            runs[same].row_ended |= next.row_ended;
        else
            runs[kept++] = next;
    }
    return kept;
}

/* Leaves HC_CSV_STATE_COUNT if the range does not prove the state at its end. */
static hc_status prove_state(hc_walk *walk, const hc_csv_dialect *dialect, bool starts_at_row, hc_csv_state *state,
                             hc_error *error)
{
    bool longer_than_a_row = !starts_at_row && walk->end - walk->at > HC_MAX_ROW_SIZE;
    run runs[HC_CSV_STATE_COUNT];
    size_t count = 0;
    for (hc_csv_state start = HC_CSV_ROW_START; start < (starts_at_row ? 1 : HC_CSV_STATE_COUNT); start++)
        if (dialect->quote || !hc_csv_in_quotes(start))
            runs[count++] = (run){start, false};
    while (walk->at < walk->end) {
        hc_view piece;
        HC_TRY(hc_walk_next(walk, &piece, error));
        count = advance_runs(dialect, piece, runs, count);
    }
    size_t possible = 0;
    for (size_t i = 0; i < count; i++)
        if (runs[i].row_ended || !longer_than_a_row)
            runs[possible++] = runs[i];
    *state = possible <= 1 ? runs[0].state : HC_CSV_STATE_COUNT;
    return HC_OK;
}

hc_status hc_csv_find_state(hc_source *source, const hc_csv_dialect *dialect, uint64_t body, uint64_t offset,
                            hc_csv_state *state, hc_error *error)
{
    hc_walk walk = {.source = source};
    hc_status status = HC_OK;
    *state = HC_CSV_STATE_COUNT;
    for (uint64_t distance = FIRST_LOOK_BACK + 1; status == HC_OK && *state == HC_CSV_STATE_COUNT;
         distance *= LOOK_BACK_GROWTH) {
        hc_walk_range(&walk, offset - HC_MIN(distance, offset - body), offset);
        status = prove_state(&walk, dialect, walk.at == body, state, error);
    }
    hc_walk_end(&walk);
    return status;
}
