/* Each ID is the key of a group that has no sketch, and only counts its rows. IDs that are no whole
 * numbers get the lowest codes, one after another, so the first millions of those need only an array. */
#include <inttypes.h>
#include <stdlib.h>

#include "engine/aggregate/codes/key_coder.h"
#include "engine/aggregate/partitions/row_sort.h"
#include "engine/frequency/frequency.h"

enum {
    MOST_IN_ARRAYS = 32 << 20, /* bytes, over all threads */
    MEMORY_PER_ARRAYS = 64,    /* they take this share of --memory at most */
    CODES_AHEAD = 32
};

typedef struct {
    hc_buffer rows; /* by code, in 16 bits, so that they stay in the cache. What overflows goes to the partitions. */
    hc_key_coder *coder;
    hc_scatter scatter;
    hc_row_sort sort;
    uint64_t codes[HC_BATCH_ROWS];
} thread_room;

typedef struct {
    hc_frequency_job *job;
    const hc_plan *plan;
    hc_sketches *groups; /* without columns: they stay empty, and lend their budget */
    hc_group_codes codes;
    hc_partitioned_groups *partitions;
    thread_room **threads;
    uint64_t array_end; /* the first code that goes to the partitions */
} exact_run;

static void begin(void *context, const hc_plan *plan, const hc_listing *listing)
{
    exact_run *run = context;
    run->plan = plan;
    hc_frequency_job_begin(run->job, plan, listing);
}

static hc_status start_thread(exact_run *run, size_t thread, hc_error *error)
{
    thread_room *room = HC_TRY_ALLOC(run->threads[thread] = calloc(1, sizeof *room), error);
    room->scatter = (hc_scatter){run->partitions, run->codes.cell_bits, thread};
    room->rows.pool = run->groups->budget.pool;
    room->sort = hc_row_sort_start(run->groups, &room->scatter);
    HC_TRY(hc_key_coder_create(&run->codes, 0, (hc_key){.column = hc_view_of(run->plan->metrics->name)}, run->plan,
                               &room->coder, error));
    *hc_key_coder_identifier(room->coder) = run->plan->identifier;
    return HC_OK;
}

/* Leaves the codes that are past the array, as those of cells. */
static hc_status count_in_array(const exact_run *run, thread_room *room, size_t *count, hc_error *error)
{
    uint64_t end = HC_MIN(hc_end_of_numbered_codes(&run->codes, 0), run->array_end);
    HC_TRY(hc_buffer_extend_with_zeros(&room->rows, end * sizeof(uint16_t), error));
    uint16_t *rows = (uint16_t *)room->rows.data;
    uint64_t *codes = room->codes;
    unsigned cell_bits = run->codes.cell_bits;
    size_t all = *count;
    size_t left = 0;
    for (size_t i = 0; i < all; i++) {
        if (codes[i] < end) {
            __builtin_prefetch(&rows[HC_MIN(codes[HC_MIN(i + CODES_AHEAD, all - 1)], end)], 1);
            if (__builtin_expect(!++rows[codes[i]], 0))
                HC_TRY(hc_scatter_rows(&room->scatter, &(uint64_t){codes[i] << cell_bits}, &(uint64_t){UINT16_MAX + 1},
                                       1, error));
        } else {
            codes[left++] = codes[i] << cell_bits;
        }
    }
    *count = left;
    return HC_OK;
}

static hc_status take_column(void *context, size_t thread, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    exact_run *run = context;
    if (!run->threads[thread])
        HC_TRY(start_thread(run, thread, error));
    thread_room *room = run->threads[thread];
    hc_column ids = *batch->columns; /* without the nulls */
    ids.valid = NULL;
    size_t count = ids.present;
    hc_row_codes coded;
    HC_TRY(hc_key_coder_code(room->coder, &ids, count, room->codes, &coded, error));
    hc_spell_out(coded, count, room->codes);
    for (size_t i = 0; i < count; i++)
        if (__builtin_expect(room->codes[i] == HC_CODE_FAULT, 0)) {
            *failed_row = hc_row_of_value(batch->columns->valid, i);
            return hc_key_coder_explain(room->coder, &ids, i, error);
        }
    HC_TRY(count_in_array(run, room, &count, error));
    return hc_row_sort_add(&room->sort, (hc_row_codes){room->codes}, NULL, count, error);
}

static hc_status finish_thread(void *context, size_t thread, hc_error *error)
{
    thread_room *room = ((exact_run *)context)->threads[thread];
    if (!room)
        return HC_OK;
    HC_TRY(hc_row_sort_flush(&room->sort, error));
    return hc_scatter_flush(&room->scatter, error);
}

static hc_status count_rows(exact_run *run, hc_error *error)
{
    hc_frequency_job *job = run->job;
    hc_sketches_layout layout = {.columns = &(hc_names){0},
                                 .keys = &(hc_names){0},
                                 .memory = hc_options_memory(job->options),
                                 .account = job->options->account,
                                 .threads = job->stats.threads};
    HC_TRY(hc_sketches_create(&layout, &run->groups, error));
    HC_TRY(hc_group_codes_init(&run->codes, 1, hc_cell_bits(0), layout.threads, &run->groups->budget, error));
    HC_TRY(
        hc_partitioned_groups_create(run->groups, &run->codes, hc_options_isa(job->options), &run->partitions, error));
    uint64_t in_arrays = HC_MIN(layout.memory / MEMORY_PER_ARRAYS, MOST_IN_ARRAYS);
    run->array_end = HC_MIN(in_arrays / layout.threads / sizeof(uint16_t), run->codes.first_integer);
    hc_occurrence_taker taker = {
        .take_column = take_column, .begin = begin, .finish = finish_thread, .context = run, .stream = job->stream};
    HC_TRY(hc_read_occurrences(job->inputs, job->input_count, job->options, &taker, &job->stats, error));
    return hc_partitioned_groups_finish(run->partitions, &(uint64_t){0}, error);
}

static hc_status offer(const exact_run *run, hc_ranking *ranking, uint64_t code, uint64_t rows, hc_error *error)
{
    hc_bucket_form space;
    return hc_ranking_offer(ranking, (double)rows, hc_form_of_key_code(&run->codes, 0, code, &space), NULL, error);
}

/* Leaves zeros. */
static uint64_t take_from_arrays(const exact_run *run, uint64_t code)
{
    uint64_t sum = 0;
    for (thread_room *const *room = run->threads; room < run->threads + run->job->stats.threads; room++)
        if (*room && code < (*room)->rows.size / sizeof(uint16_t)) {
            uint16_t *rows = (uint16_t *)(*room)->rows.data + code;
            sum += *rows;
            *rows = 0;
        }
    return sum;
}

static hc_status rank_groups(const exact_run *run, hc_ranking *ranking, hc_error *error)
{
    for (size_t index = 0; index < HC_PARTITIONS; index++) {
        const hc_partition_groups *groups = hc_partition_at(run->partitions, index);
        const uint64_t *codes = hc_partition_codes(groups);
        const uint64_t *rows = (const uint64_t *)groups->rows.data;
        for (size_t i = 0; i < groups->count; i++) {
            uint64_t code = codes[i] >> run->codes.cell_bits;
            uint64_t sum = rows[i] + (code < run->array_end ? take_from_arrays(run, code) : 0);
            if ((double)sum < ranking->least_events)
                continue;
            hc_prefetch_keys_of_codes(&run->codes, codes + i, groups->count - i);
            HC_TRY(offer(run, ranking, code, sum, error));
        }
    }
    uint64_t end = HC_MIN(hc_end_of_numbered_codes(&run->codes, 0), run->array_end);
    for (uint64_t code = 0, sum; code < end; code++)
        if ((sum = take_from_arrays(run, code)) && (double)sum >= ranking->least_events)
            HC_TRY(offer(run, ranking, code, sum, error));
    return hc_ranking_put_rows(ranking, run->job->bucket, NULL, NULL, run->job->table, error);
}

static void clean_up(exact_run *run)
{
    for (size_t i = 0; i < run->job->stats.threads; i++) {
        thread_room *room = run->threads[i];
        if (!room)
            continue;
        hc_buffer_free(&room->rows);
        hc_key_coder_destroy(room->coder);
        hc_row_sort_free(&room->sort);
        hc_scatter_free(&room->scatter);
        free(room);
    }
    free((void *)run->threads);
    hc_partitioned_groups_destroy(run->partitions);
    hc_group_codes_free(&run->codes);
    hc_sketches_destroy(run->groups);
}

hc_status hc_count_exact_frequencies(hc_frequency_job *job, hc_error *error)
{
    exact_run run = {job, .threads = (thread_room **)calloc(job->stats.threads, sizeof(thread_room *))};
    if (!run.threads)
        return hc_fail_no_memory(error);
    hc_status status = count_rows(&run, error);
    if (status == HC_OUT_OF_MEMORY && run.groups)
        hc_error_set(
            error,
            "a count for each ID needs more than the %" PRIu64 " bytes that --memory allows\n"
            "  Raise --memory. For whole numbers in one range, --counters 1 takes a byte each, and gives estimates",
            run.groups->budget.limit);
    if (status == HC_OK) {
        hc_ranking ranking = {&run.groups->budget, job->options->top, job->stats.threads};
        status = rank_groups(&run, &ranking, error);
        hc_ranking_free(&ranking);
    }
    clean_up(&run);
    return status;
}
