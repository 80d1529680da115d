#include "engine/aggregate/partitions/row_sort.h"

#include "base/counting_sort.h"

enum {
    /* Rows gather until the runs are this long on average. So few groups are sorted within the cache. */
    WANTED_RUN = 512,
    /* More cells have more registers than the cache holds. Their runs are better joined while they wait. */
    MOST_FOR_LONG_RUNS = 1 << 17, /* rows */
    FAIR_RUN = 64,                /* enough then, or if runs have stopped growing */
    LEAST_ROWS = 2 * HC_BATCH_ROWS,
    MOST_ROWS = 1 << 19,
    MOST_ROWS_OF_ALL_THREADS = 1 << 20,
    BYTES_PER_ROW = sizeof(uint32_t) + 2 * sizeof(uint64_t),
    MEMORY_PER_SORT = 16, /* those of all threads take this share of --memory at most */
    MOST_LISTED = HC_BATCH_ROWS / HC_ROWS_PER_LISTED,
    MOST_CELLS = 1 << 15,
    ROWS_PER_COUNTED_CELL = 4, /* rows that are only counted take no room, which leaves it to more cells */
    /* Sorting does not repay shorter runs, and is then left for a while. */
    LEAST_RUN = 8,
    ROWS_PASSED_BY = 8 << 20
};

hc_row_sort hc_row_sort_start(const hc_sketches *sketches, hc_scatter *scatter)
{
    uint64_t of_all = HC_MIN(sketches->budget.limit / MEMORY_PER_SORT / BYTES_PER_ROW, MOST_ROWS_OF_ALL_THREADS);
    hc_buffer empty = {.pool = sketches->budget.pool};
    return (hc_row_sort){scatter,
                         HC_MAX(HC_MIN(of_all / sketches->threads, MOST_ROWS), LEAST_ROWS),
                         .cells.pool = empty.pool,
                         .sizes = empty,
                         .numbers = empty,
                         .counters = empty,
                         .sorted = empty};
}

void hc_row_sort_free(hc_row_sort *sort)
{
    hc_group_numbers_free(&sort->cells);
    hc_buffer_free(&sort->sizes);
    hc_buffer_free(&sort->numbers);
    hc_buffer_free(&sort->counters);
    hc_buffer_free(&sort->sorted);
}

static hc_status pass_on(hc_row_sort *sort, uint64_t code, const uint64_t *run, uint64_t count, hc_error *error)
{
    if (hc_kind_of_code(code) == HC_RECORD_COUNTER)
        return hc_scatter_run(sort->scatter, code, run, count, error);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += run[i];
    return hc_scatter_rows(sort->scatter, &code, &sum, 1, error);
}

/* `values` are those of all its rows, or NULL. */
static hc_status pass_all_on(hc_row_sort *sort, const void *values, hc_error *error)
{
    size_t *sizes = (size_t *)sort->sizes.data;
    size_t cells = sort->cells.count;
    if (values) {
        HC_TRY(hc_buffer_reserve(&sort->sorted, sort->rows * sizeof(uint64_t), error));
        uint64_t *sorted = (uint64_t *)sort->sorted.data;
        size_t *ends = sizes;
        hc_sizes_to_starts(ends, cells);
        hc_move_to_buckets((hc_sort_key){(const uint32_t *)sort->numbers.data}, values, sort->rows, ends, sorted);
        for (size_t cell = 0, start = 0; cell < cells; start = ends[cell++])
            HC_TRY(pass_on(sort, sort->cells.codes[cell], sorted + start, ends[cell] - start, error));
    } else {
        HC_TRY(hc_scatter_rows(sort->scatter, sort->cells.codes, sizes, cells, error));
    }
    sort->rows_to_pass_by = sort->rows < LEAST_RUN * cells ? ROWS_PASSED_BY : 0;
    sort->earlier_rows = sort->earlier_cells = sort->rows = sort->sizes.size = sort->counters.size = 0;
    hc_group_numbers_clear(&sort->cells);
    return HC_OK;
}

hc_status hc_row_sort_flush(hc_row_sort *sort, hc_error *error)
{
    return pass_all_on(sort, sort->counters.size ? sort->counters.data : NULL, error);
}

/* The rows are counted by their places, and only the entries that have some are numbered. */
static hc_status number_listed(hc_row_sort *sort, hc_row_codes cells, size_t count, uint32_t *restrict numbers,
                               hc_error *error)
{
    size_t rows[MOST_LISTED];
    uint64_t used[MOST_LISTED];
    uint32_t used_numbers[MOST_LISTED];
    uint32_t by_place[MOST_LISTED];
    memset(rows, 0, cells.list_size * sizeof *rows);
    hc_count_buckets((hc_sort_key){cells.places}, NULL, count, rows);
    size_t used_count = 0;
    for (size_t place = 0; place < cells.list_size; place++) {
        used[used_count] = cells.codes[place];
        used_count += rows[place] != 0;
    }
    HC_TRY(hc_number_groups(&sort->cells, used, used_count, used_numbers, error));
    HC_TRY(hc_buffer_extend_with_zeros(&sort->sizes, sort->cells.count * sizeof(size_t), error));
    for (size_t place = 0, next = 0; next < used_count; next += rows[place++] != 0)
        ((size_t *)sort->sizes.data)[by_place[place] = used_numbers[next]] += rows[place];
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++)
        numbers[row] = by_place[cells.places[row]];
    return HC_OK;
}

static hc_status gather(hc_row_sort *sort, hc_row_codes cells, const void *values, size_t count, hc_error *error)
{
    /* Rows without values are only counted, so their numbers need not be kept. */
    size_t first = values ? sort->rows : 0;
    HC_TRY(hc_buffer_reserve(&sort->numbers, (first + count) * sizeof(uint32_t), error));
    uint32_t *numbers = (uint32_t *)sort->numbers.data + first;
    sort->rows += count;
    if (cells.places)
        return number_listed(sort, cells, count, numbers, error);
    HC_TRY(hc_number_groups(&sort->cells, cells.codes, count, numbers, error));
    HC_TRY(hc_buffer_extend_with_zeros(&sort->sizes, sort->cells.count * sizeof(size_t), error));
    hc_count_buckets((hc_sort_key){numbers}, NULL, count, (size_t *)sort->sizes.data);
    return HC_OK;
}

/* In input that is in the order of time, new cells come as fast as the rows do, and waiting only leaves the cache. */
static bool runs_have_stopped_growing(hc_row_sort *sort)
{
    if (sort->rows < HC_MAX(2 * sort->earlier_rows, LEAST_ROWS))
        return false;
    size_t cells = sort->cells.count;
    bool have_stopped = sort->earlier_rows && 2 * cells >= 3 * sort->earlier_cells && sort->rows >= FAIR_RUN * cells;
    sort->earlier_rows = sort->rows;
    sort->earlier_cells = cells;
    return have_stopped;
}

static bool is_due(hc_row_sort *sort, bool has_values)
{
    size_t cells = sort->cells.count;
    if (!has_values)
        return cells > sort->most_rows / ROWS_PER_COUNTED_CELL;
    size_t wanted = HC_MAX(HC_MIN(WANTED_RUN * cells, MOST_FOR_LONG_RUNS), FAIR_RUN * cells);
    return cells > MOST_CELLS || sort->rows >= HC_MIN(HC_MAX(wanted, LEAST_ROWS), sort->most_rows) ||
           runs_have_stopped_growing(sort);
}

hc_status hc_row_sort_add(hc_row_sort *sort, hc_row_codes cells, const void *values, size_t count, hc_error *error)
{
    if (sort->rows_to_pass_by) {
        sort->rows_to_pass_by -= HC_MIN(count, sort->rows_to_pass_by);
        return hc_scatter_rows(sort->scatter, cells.codes, values, count, error);
    }
    if (!count)
        return HC_OK;
    HC_TRY(gather(sort, cells, values, count, error));
    /* A batch of few cells has long runs by itself, and is sorted from where it lies. */
    if (values && sort->rows == count && count >= WANTED_RUN * sort->cells.count)
        return pass_all_on(sort, values, error);
    if (values)
        HC_TRY(hc_buffer_append(&sort->counters, values, count * sizeof(uint64_t), error));
    return is_due(sort, values) ? hc_row_sort_flush(sort, error) : HC_OK;
}
