#include "engine/aggregate/partitions/row_sort.h"

#include "input/batch.h"

enum {
    /* Rows gather until the runs are this long on average. So few groups are sorted within the cache. */
    WANTED_RUN = 256,
    LEAST_ROWS = 2 * HC_BATCH_ROWS,
    MOST_ROWS = 1 << 20,
    MOST_ROWS_OF_ALL_THREADS = 2 << 20,
    BYTES_PER_ROW = sizeof(uint16_t) + 2 * sizeof(uint64_t),
    MEMORY_PER_SORT = 16, /* those of all threads take this share of --memory at most */
    MOST_CELLS = 1 << 15, /* before a batch; with it, their numbers still have 16 bits */
    /* Sorting does not repay shorter runs, and is then left for a while. */
    LEAST_RUN = 8,
    ROWS_PASSED_BY = 8 << 20,
    COUNTERS_AHEAD = 8
};

hc_row_sort hc_row_sort_start(const hc_sketches *sketches, hc_scatter *scatter)
{
    uint64_t of_all = HC_MIN(sketches->budget.limit / MEMORY_PER_SORT / BYTES_PER_ROW, MOST_ROWS_OF_ALL_THREADS);
    return (hc_row_sort){scatter, HC_MAX(HC_MIN(of_all / sketches->threads, MOST_ROWS), LEAST_ROWS)};
}

void hc_row_sort_free(hc_row_sort *sort)
{
    hc_group_numbers_free(&sort->cells);
    hc_buffer_free(&sort->sizes);
    hc_buffer_free(&sort->numbers);
    hc_buffer_free(&sort->counters);
    hc_buffer_free(&sort->sorted);
}

/* Leaves in `next` where each run ends. */
static void sort_counters(const uint16_t *restrict numbers, const uint64_t *restrict counters, size_t rows,
                          uint32_t *restrict next, uint64_t *restrict sorted)
{
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        uint64_t *place = sorted + next[numbers[row]]++;
        *place = counters[row];
        /* The processor follows a few streams by itself, but not one for each cell. */
        __builtin_prefetch(place + COUNTERS_AHEAD, 1);
    }
}

static hc_status pass_on(hc_row_sort *sort, uint64_t code, const uint64_t *run, uint64_t count, hc_error *error)
{
    if (run && hc_kind_of_code(code) == HC_RECORD_COUNTER)
        return hc_scatter_run(sort->scatter, code, run, count, error);
    uint64_t sum = run ? 0 : count;
    for (size_t i = 0; run && i < count; i++)
        sum += run[i];
    return hc_scatter_rows(sort->scatter, &code, &sum, 1, error);
}

hc_status hc_row_sort_flush(hc_row_sort *sort, hc_error *error)
{
    uint32_t *ends = (uint32_t *)sort->sizes.data;
    size_t cells = sort->cells.count;
    uint64_t *sorted = NULL;
    if (sort->counters.size) {
        HC_TRY(hc_buffer_reserve(&sort->sorted, sort->counters.size, error));
        sorted = (uint64_t *)sort->sorted.data;
    }
    for (uint32_t cell = 0, start = 0; cell < cells; cell++) {
        uint32_t size = ends[cell];
        ends[cell] = sorted ? start : start + size;
        start += size;
    }
    if (sorted)
        sort_counters((const uint16_t *)sort->numbers.data, (const uint64_t *)sort->counters.data, sort->rows, ends,
                      sorted);
    for (size_t cell = 0, start = 0; cell < cells; start = ends[cell++])
        HC_TRY(pass_on(sort, sort->cells.codes[cell], sorted ? sorted + start : NULL, ends[cell] - start, error));
    sort->rows_to_pass_by = sort->rows < LEAST_RUN * cells ? ROWS_PASSED_BY : 0;
    sort->rows = sort->sizes.size = sort->counters.size = 0;
    hc_group_numbers_clear(&sort->cells);
    return HC_OK;
}

/* Stops when the table of cells is full, and returns how many rows have their numbers. */
static size_t number_rows(hc_group_numbers *cells, const uint64_t *restrict codes, size_t count,
                          uint16_t *restrict numbers, uint32_t *restrict sizes)
{
    hc_group_numbers table = *cells; /* the compiler keeps a copy in registers */
    size_t row = 0;
    for (uint32_t number; row < count && (number = hc_number_group_if_room(&table, codes[row])) != HC_NO_GROUP; row++) {
        numbers[row] = (uint16_t)number;
        sizes[number]++;
    }
    cells->count = table.count;
    return row;
}

static hc_status gather(hc_row_sort *sort, const uint64_t *codes, const void *values, size_t count, hc_error *error)
{
    size_t sizes_size = (sort->cells.count + count) * sizeof(uint32_t);
    if (sizes_size > sort->sizes.size) {
        HC_TRY(hc_buffer_reserve(&sort->sizes, sizes_size, error));
        memset(sort->sizes.data + sort->sizes.size, 0, sizes_size - sort->sizes.size);
        sort->sizes.size = sizes_size;
    }
    /* Rows without values are only counted, so their numbers need not be kept. */
    size_t first = values ? sort->rows : 0;
    HC_TRY(hc_buffer_reserve(&sort->numbers, (first + count) * sizeof(uint16_t), error));
    uint16_t *numbers = (uint16_t *)sort->numbers.data + first;
    for (size_t done = 0; done < count;) {
        if (sort->cells.count == sort->cells.capacity)
            HC_TRY(hc_group_numbers_grow(&sort->cells, error));
        done += number_rows(&sort->cells, codes + done, count - done, numbers + done, (uint32_t *)sort->sizes.data);
    }
    sort->rows += count;
    return values ? hc_buffer_append(&sort->counters, values, count * sizeof(uint64_t), error) : HC_OK;
}

hc_status hc_row_sort_add(hc_row_sort *sort, const uint64_t *codes, const void *values, size_t count, hc_error *error)
{
    if (sort->rows_to_pass_by) {
        sort->rows_to_pass_by -= HC_MIN(count, sort->rows_to_pass_by);
        return hc_scatter_rows(sort->scatter, codes, values, count, error);
    }
    if (!count)
        return HC_OK;
    HC_TRY(gather(sort, codes, values, count, error));
    size_t wanted = values ? HC_MIN(HC_MAX(WANTED_RUN * sort->cells.count, LEAST_ROWS), sort->most_rows) : INT32_MAX;
    return sort->rows >= wanted || sort->cells.count > MOST_CELLS ? hc_row_sort_flush(sort, error) : HC_OK;
}
