/* The state at an offset is found by running the state machine up to it from a little earlier, once from each state.
 * If all runs agree, the true one is among them. A quoted field brings them together at once. Where there is none, the
 * run that began within quotes stays there, until its row is longer than the limit: if it were the true one, the shard
 * in which that row starts would refuse the file. */
#include "input/csv/seek.h"

#include "input/csv/index.h"

enum {
    FIRST_LOOK_BACK = 64 << 10,
    LOOK_BACK_GROWTH = 32,
    PIECE_SIZE = 256 << 10,
    RELEASE_SIZE = 4 << 20
};

typedef struct {
    hc_source *source;
    uint64_t at;
    uint64_t end;
    uint64_t released;
    hc_buffer scratch;
} range_walk;

typedef struct {
    hc_csv_state state;
    bool row_ended;
} run;

static void walk_range(range_walk *walk, uint64_t start, uint64_t end)
{
    hc_source_release(walk->source, walk->released, walk->at - walk->released);
    walk->at = walk->released = start;
    walk->end = end;
}

static hc_status next_piece(range_walk *walk, hc_view *piece, hc_error *error)
{
    if (walk->at - walk->released >= RELEASE_SIZE)
        walk_range(walk, walk->at, walk->end);
    size_t size = HC_MIN(HC_MAX((size_t)PIECE_SIZE, walk->source->least_fetch), walk->end - walk->at);
    HC_TRY(walk->source->view(walk->source, walk->at, size, &walk->scratch, piece, error));
    walk->at += size;
    return HC_OK;
}

static void end_walk(range_walk *walk)
{
    walk_range(walk, 0, 0);
    hc_buffer_free(&walk->scratch);
}

/* Returns how many different runs are left. */
static size_t advance_runs(const hc_csv_dialect *dialect, hc_view piece, run *runs, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        run next = runs[i];
        size_t used = next.row_ended ? 0 : hc_csv_finish_row(dialect, &next.state, piece);
        next.row_ended |= next.state == HC_CSV_ROW_START;
        next.state = hc_csv_advance(dialect, next.state, hc_csv_from(piece, used));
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

/* Leaves HC_CSV_STATE_COUNT if the range does not settle the state at its end. */
static hc_status settle_state(range_walk *walk, const hc_csv_dialect *dialect, bool starts_at_row, hc_csv_state *state,
                              hc_error *error)
{
    bool longer_than_a_row = !starts_at_row && walk->end - walk->at > HC_CSV_MAX_ROW_SIZE;
    run runs[HC_CSV_STATE_COUNT];
    size_t count = starts_at_row ? 1 : HC_CSV_STATE_COUNT;
    for (size_t i = 0; i < count; i++)
        runs[i] = (run){(hc_csv_state)i, false};
    while (walk->at < walk->end) {
        hc_view piece;
        HC_TRY(next_piece(walk, &piece, error));
        count = advance_runs(dialect, piece, runs, count);
    }
    size_t possible = 0;
    for (size_t i = 0; i < count; i++)
        if (runs[i].row_ended || !longer_than_a_row)
            runs[possible++] = runs[i];
    *state = possible <= 1 ? runs[0].state : HC_CSV_STATE_COUNT;
    return HC_OK;
}

static hc_status walk_to_row_start(range_walk *walk, const hc_csv_dialect *dialect, uint64_t body, uint64_t offset,
                                   uint64_t *row_start, hc_error *error)
{
    hc_csv_state state = HC_CSV_STATE_COUNT;
    for (uint64_t distance = FIRST_LOOK_BACK + 1; state == HC_CSV_STATE_COUNT; distance *= LOOK_BACK_GROWTH) {
        walk_range(walk, offset - HC_MIN(distance, offset - body), offset);
        HC_TRY(settle_state(walk, dialect, walk->at == body, &state, error));
    }
    walk_range(walk, offset, walk->source->size);
    for (*row_start = offset; state != HC_CSV_ROW_START && walk->at < walk->end;) {
        hc_view piece;
        HC_TRY(next_piece(walk, &piece, error));
        *row_start += hc_csv_finish_row(dialect, &state, piece);
    }
    return HC_OK;
}

hc_status hc_csv_find_row_start(hc_source *source, const hc_csv_dialect *dialect, uint64_t body, uint64_t offset,
                                uint64_t *row_start, hc_error *error)
{
    *row_start = offset;
    if (offset == body || offset == source->size)
        return HC_OK;
    range_walk walk = {.source = source};
    hc_status status = walk_to_row_start(&walk, dialect, body, offset, row_start, error);
    end_walk(&walk);
    return status;
}

hc_status hc_csv_find_line(hc_source *source, hc_isa isa, uint64_t offset, uint64_t *line, hc_error *error)
{
    range_walk walk = {.source = source, .end = offset};
    hc_status status = HC_OK;
    hc_view piece;
    bool after_cr = false;
    for (*line = 1; walk.at < walk.end && (status = next_piece(&walk, &piece, error)) == HC_OK;) {
        *line += hc_csv_count_lines(isa, piece, after_cr);
        after_cr = piece.data[piece.size - 1] == '\r';
    }
    end_walk(&walk);
    return status;
}
