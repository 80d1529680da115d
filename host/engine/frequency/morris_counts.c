/* Reads a column into Morris counters.
 *
 * Whole numbers in one range index an array directly. Every other ID gets its place in a second array from a table of
 * keys. The range grows as the input shows it, so a number may have counters in both until the end. */
#include <inttypes.h>
#include <pthread.h>

#include "engine/aggregate/codes/key_table.h"
#include "engine/aggregate/count.h"
#include "engine/frequency/frequency.h"
#include "engine/frequency/morris_store.h"
#include "sketch/bytes.h"

enum {
    /* A range larger than this must be paid for by IDs, so that scattered ones do not take gigabytes. A key takes about
     * a quarter of this price; the rest is credit for the IDs that are yet to come. */
    FREE_RANGE_BYTES = 1 << 24,
    RANGE_BYTES_PER_ID = 128,
    KEY_BYTES = 35,
    /* Nothing counts the IDs in the range. It is taken to hold one in this many, and can grow fourfold on that. */
    ASSUMED_SPARSENESS = RANGE_BYTES_PER_ID / 4,
    /* Fewer numbers, such as the one row at a chunk's border, are no evidence of where the others lie. */
    LEAST_SAMPLE = 32,
    /* Growing takes the array off its device and back, so it is done in large steps. */
    LEAST_GROWTH = 1 << 16,
    FORMS_AT_ONCE = 1024,
    BLOCK_IDS = 16 * HC_BYTE_LANES
};

typedef struct {
    hc_morris_rule rule;
    hc_budget budget;
    _Atomic uint64_t events;
    hc_morris_store direct;
    uint64_t first_rank; /* of the number at index 0 */
    hc_morris_store keyed;
    hc_key_table keys;
} morris_counts;

/* A number's rank is its place among all of int64. */
static uint64_t rank_of_number(int64_t number)
{
    return (uint64_t)number ^ UINT64_C(1) << 63;
}

/* Of ranks, both included. */
typedef struct {
    uint64_t first;
    uint64_t last;
} rank_range;

typedef struct {
    morris_counts counted;
    pthread_rwlock_t lock; /* written to grow a store, or to move the range */
    hc_lock sparse_lock;
    rank_range sparse; /* where sorted batches with wide gaps have lain */
    hc_frequency_job *job;
} frequency_run;

static hc_status regrow(frequency_run *run, hc_morris_store *store, uint64_t in_front, uint64_t behind, hc_error *error)
{
    HC_TRY(hc_morris_store_close(store, &run->job->stats, error));
    HC_TRY(hc_morris_store_grow(store, in_front, behind, error));
    return hc_morris_store_open(store, error);
}

/* Room to grow into: never so much that the other store, or the other end, is left without. */
static uint64_t spare_ids(uint64_t ids, uint64_t room)
{
    return HC_MIN(HC_MAX(ids / 2, LEAST_GROWTH), room / 8);
}

static hc_status fail_too_many_keys(const morris_counts *counted, hc_error *error)
{
    return hc_fail(error, HC_OUT_OF_MEMORY,
                   "after %" PRIu64 " IDs, the table of keys needs more than the %" PRIu64
                   " bytes that --memory allows\n"
                   "  Raise --memory. Only whole numbers in a range that fits it are counted without keys",
                   counted->keys.count, counted->budget.limit);
}

static hc_status fit_keyed_store(frequency_run *run, hc_error *error)
{
    hc_morris_store *keyed = &run->counted.keyed;
    uint64_t needed = run->counted.keys.numbers_end;
    needed += needed == 0;
    if (needed <= keyed->ids)
        return HC_OK;
    uint64_t room = hc_morris_store_room(keyed);
    if (needed - keyed->ids > room)
        return fail_too_many_keys(&run->counted, error);
    room -= needed - keyed->ids;
    return regrow(run, keyed, 0, needed - keyed->ids + spare_ids(2 * needed, room), error);
}

static hc_status encode(void *context, const hc_view *forms, size_t count, uint64_t *codes, hc_error *error)
{
    frequency_run *run = context;
    morris_counts *counted = &run->counted;
    if (hc_key_table_number(&counted->keys, forms, count, codes, error) != HC_OK)
        return fail_too_many_keys(counted, error);
    pthread_rwlock_rdlock(&run->lock);
    bool fits = counted->keys.numbers_end <= counted->keyed.ids;
    pthread_rwlock_unlock(&run->lock);
    if (fits)
        return HC_OK;
    pthread_rwlock_wrlock(&run->lock);
    hc_status status = fit_keyed_store(run, error);
    pthread_rwlock_unlock(&run->lock);
    return status;
}

/* With the lock held. */
static hc_status increment(frequency_run *run, hc_morris_store *store, size_t thread, const uint64_t *indices,
                           size_t count, hc_error *error)
{
    if (count == 0)
        return HC_OK;
    /* Another thread has failed to grow it, and reports why. */
    if (!store->backends)
        return hc_fail(error, HC_CANCELLED, "cancelled");
    return hc_morris_store_increment(store, thread, indices, count, atomic_fetch_add(&run->counted.events, count),
                                     error);
}

/* With the lock held. Leaves the numbers outside the range in the batch. */
static hc_status count_in_range(frequency_run *run, hc_occurrences *batch, hc_error *error)
{
    uint64_t *indices = batch->codes;
    uint64_t first_rank = run->counted.first_rank;
    uint64_t ids = run->counted.direct.ids;
    size_t inside = 0;
    size_t outside = 0;
    for (size_t i = 0, count = batch->number_count; i < count; i++) {
        uint64_t index = rank_of_number(batch->numbers[i]) - first_rank;
        if (index < ids)
            indices[inside++] = index;
        else
            batch->numbers[outside++] = batch->numbers[i];
    }
    batch->number_count = outside;
    return increment(run, &run->counted.direct, batch->thread, indices, inside, error);
}

/* Sorted numbers show their density at once, and the gaps between them will not be filled by the next ones. */
static bool is_sorted_and_sparse(const hc_occurrences *batch, uint64_t copies)
{
    size_t rises = 0;
    size_t falls = 0;
    for (size_t i = 1; i < batch->number_count && !(rises && falls); i++) {
        rises += batch->numbers[i] > batch->numbers[i - 1];
        falls += batch->numbers[i] < batch->numbers[i - 1];
    }
    if (batch->number_count < LEAST_SAMPLE || (rises && falls))
        return false;
    uint64_t first = rank_of_number(batch->numbers[0]);
    uint64_t last = rank_of_number(batch->numbers[batch->number_count - 1]);
    return (falls ? first - last : last - first) >= (rises + falls) * (KEY_BYTES + copies) / copies;
}

/* The most IDs that the range may span now. A sixteenth of the memory is left for keys. */
static uint64_t widest_range(const morris_counts *counted)
{
    uint64_t events = counted->events;
    uint64_t ids = HC_MIN(events, counted->keys.count + counted->direct.ids / ASSUMED_SPARSENESS);
    uint64_t earned = HC_MAX(FREE_RANGE_BYTES, RANGE_BYTES_PER_ID * ids);
    uint64_t allowed = HC_MIN(earned, counted->budget.limit / 16 * 15) / counted->rule.copies;
    uint64_t room = hc_morris_store_room(&counted->direct);
    return HC_MIN(allowed, counted->direct.ids + room);
}

/* The middle of three, so that one stray ID does not decide where the range lies. */
static uint64_t typical_rank(const hc_occurrences *batch)
{
    int64_t first = batch->numbers[0];
    int64_t middle = batch->numbers[batch->number_count / 2];
    int64_t last = batch->numbers[batch->number_count - 1];
    return rank_of_number(HC_MAX(HC_MIN(first, last), HC_MIN(HC_MAX(first, last), middle)));
}

/* Other sorted files may fill the gaps, so it is judged by all the keys in the stretch that such batches have had. */
static bool is_cheaper_as_keys(frequency_run *run, const hc_occurrences *batch)
{
    uint64_t copies = run->counted.rule.copies;
    if (!is_sorted_and_sparse(batch, copies))
        return false;
    uint64_t rank = typical_rank(batch);
    hc_lock_acquire(&run->sparse_lock);
    rank_range seen = run->sparse = (rank_range){HC_MIN(run->sparse.first, rank), HC_MAX(run->sparse.last, rank)};
    hc_lock_release(&run->sparse_lock);
    uint64_t keys = run->counted.keys.count;
    return keys < LEAST_GROWTH || seen.last - seen.first >= keys * (KEY_BYTES + copies) / copies;
}

/* With the lock held. Whether a range of at most `widest` IDs takes in enough of the batch's numbers. */
static bool plan_range(const morris_counts *counted, const hc_occurrences *batch, uint64_t widest, rank_range *range)
{
    if (batch->number_count == 0)
        return false;
    range->first = counted->direct.ids ? counted->first_rank : typical_rank(batch);
    range->last = range->first + HC_MAX(counted->direct.ids, 1) - 1;
    size_t taken = 0;
    for (size_t i = 0; i < batch->number_count; i++) {
        uint64_t rank = rank_of_number(batch->numbers[i]);
        rank_range wider = {HC_MIN(range->first, rank), HC_MAX(range->last, rank)};
        if (wider.last - wider.first < widest) {
            *range = wider;
            taken++;
        }
    }
    uint64_t span = range->last - range->first + 1;
    if (batch->number_count < LEAST_SAMPLE && span - counted->direct.ids > LEAST_GROWTH)
        return false;
    /* One that takes much of the memory leaves little for the keys of those outside it. */
    bool is_costly = span * counted->rule.copies > counted->budget.limit / 4;
    size_t missed = batch->number_count - taken;
    return missed * (is_costly ? 16 : 2) <= batch->number_count;
}

/* With the lock written. */
static hc_status widen_range(frequency_run *run, hc_occurrences *batch, hc_error *error)
{
    morris_counts *counted = &run->counted;
    HC_TRY(count_in_range(run, batch, error));
    uint64_t widest = widest_range(counted);
    rank_range range;
    if (!plan_range(counted, batch, widest, &range))
        return HC_OK;
    uint64_t ids = counted->direct.ids;
    uint64_t span = range.last - range.first + 1;
    /* The first range may already be the whole: its ends are missed by no more than a few gaps between samples. */
    uint64_t spare = spare_ids(ids ? span : span / 64, widest - span);
    if (ids == 0 || range.first < counted->first_rank)
        range.first -= HC_MIN(spare, range.first);
    if (ids == 0 || range.last - counted->first_rank >= ids)
        range.last += HC_MIN(spare, UINT64_MAX - range.last);
    uint64_t in_front = ids ? counted->first_rank - range.first : 0;
    HC_TRY(regrow(run, &counted->direct, in_front, range.last - range.first + 1 - ids - in_front, error));
    counted->first_rank = range.first;
    return count_in_range(run, batch, error);
}

static hc_status count_by_code(frequency_run *run, size_t thread, const uint64_t *codes, size_t count, hc_error *error)
{
    pthread_rwlock_rdlock(&run->lock);
    hc_status status = increment(run, &run->counted.keyed, thread, codes, count, error);
    pthread_rwlock_unlock(&run->lock);
    return status;
}

static hc_status count_numbers_by_key(frequency_run *run, hc_occurrences *batch, hc_error *error)
{
    for (size_t done = 0; done < batch->number_count; done += FORMS_AT_ONCE) {
        hc_bucket_form spaces[FORMS_AT_ONCE];
        hc_view forms[FORMS_AT_ONCE];
        size_t count = HC_MIN(batch->number_count - done, FORMS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            forms[i] = hc_form_of_bucket(batch->numbers[done + i], &spaces[i]);
        HC_TRY(encode(run, forms, count, batch->codes, error));
        HC_TRY(count_by_code(run, batch->thread, batch->codes, count, error));
    }
    return HC_OK;
}

static hc_status take(void *context, hc_occurrences *batch, hc_error *error)
{
    frequency_run *run = context;
    HC_TRY(count_by_code(run, batch->thread, batch->codes, batch->code_count, error));
    rank_range range;
    pthread_rwlock_rdlock(&run->lock);
    hc_status status = count_in_range(run, batch, error);
    bool widens = status == HC_OK && !is_cheaper_as_keys(run, batch) &&
                  plan_range(&run->counted, batch, widest_range(&run->counted), &range);
    pthread_rwlock_unlock(&run->lock);
    if (widens) {
        pthread_rwlock_wrlock(&run->lock);
        status = widen_range(run, batch, error);
        pthread_rwlock_unlock(&run->lock);
    }
    return status == HC_OK ? count_numbers_by_key(run, batch, error) : status;
}

static void begin(void *context, const hc_plan *plan, const hc_listing *listing)
{
    hc_frequency_job_begin(((frequency_run *)context)->job, plan, listing);
}

static hc_status count_all(frequency_run *run, hc_error *error)
{
    hc_frequency_job *job = run->job;
    /* So that a missing device is reported before any input is read. */
    HC_TRY(fit_keyed_store(run, error));
    /* Each store keeps the CUDA context alive while the other grows. Making it again can take a second. */
    HC_TRY(hc_morris_store_open(&run->counted.direct, error));
    hc_occurrence_taker taker = {.encode = encode, .take = take, .begin = begin, .context = run, .stream = job->stream};
    HC_TRY(hc_read_occurrences(job->inputs, job->input_count, job->options, &taker, &job->stats, error));
    HC_TRY(hc_morris_store_close(&run->counted.direct, &job->stats, error));
    return hc_morris_store_close(&run->counted.keyed, &job->stats, error);
}

static hc_status offer(const morris_counts *counted, hc_ranking *ranking, hc_view form, const uint8_t *counters,
                       hc_error *error)
{
    if (hc_morris_is_saturated(&counted->rule, counters))
        return hc_fail(error, HC_BAD_INPUT,
                       "an ID occurs more often than Morris counters of this base can count: they stop at about %.0f\n"
                       "  Raise --base, or count exactly, without --base and --counters",
                       counted->rule.events[HC_MORRIS_TOP]);
    double events = hc_morris_events(&counted->rule, counters);
    return events < ranking->least_events ? HC_OK : hc_ranking_offer(ranking, events, form, counters, error);
}

/* A number that the range took in after its first events hands their counters over. */
static hc_status offer_key(morris_counts *counted, hc_ranking *ranking, const uint8_t *entry, hc_error *error)
{
    hc_view form = hc_form_of_entry(entry);
    const uint8_t *counters = hc_morris_store_at(&counted->keyed, hc_number_of_entry(entry));
    uint64_t index =
        form.data[0] == HC_TAG_INTEGER ? rank_of_number(hc_id_form_integer(form)) - counted->first_rank : UINT64_MAX;
    if (index >= counted->direct.ids)
        return offer(counted, ranking, form, counters, error);
    uint32_t copies = counted->rule.copies;
    hc_morris_merge_counters(&counted->rule, hc_morris_store_at(&counted->direct, index), counters, copies,
                             index * copies, 0);
    return HC_OK;
}

static hc_status offer_keys(morris_counts *counted, hc_ranking *ranking, hc_error *error)
{
    hc_key_table_freeze(&counted->keys);
    for (size_t chunk = 0; chunk < counted->keys.chunk_count; chunk++) {
        size_t position = 0;
        for (const uint8_t *entry; (entry = hc_next_key_entry(&counted->keys.chunks[chunk], &position));)
            HC_TRY(offer_key(counted, ranking, entry, error));
    }
    return HC_OK;
}

/* Most of a range is passed over a block at a time: no estimate exceeds that of the block's highest counter. */
static hc_status offer_range(const morris_counts *counted, hc_ranking *ranking, hc_error *error)
{
    for (uint64_t first = 0; first < counted->direct.ids; first += BLOCK_IDS) {
        uint64_t end = HC_MIN(first + BLOCK_IDS, counted->direct.ids);
        const uint8_t *counters = hc_morris_store_at(&counted->direct, first);
        unsigned highest = end - first == BLOCK_IDS
                               ? hc_byte_range_of(counters, (size_t)BLOCK_IDS * counted->rule.copies).most
                               : HC_MORRIS_TOP;
        if (highest == 0 || (highest < HC_MORRIS_TOP && counted->rule.events[highest] < ranking->least_events))
            continue;
        /* An ID's first event steps all its counters. */
        for (uint64_t index = first; index < end; index++, counters += counted->rule.copies)
            if (*counters)
                HC_TRY(
                    offer(counted, ranking,
                          hc_form_of_bucket((int64_t)(counted->first_rank + index) ^ INT64_MIN, &(hc_bucket_form){0}),
                          counters, error));
    }
    return HC_OK;
}

static hc_answer find_bounds(const void *context, const uint8_t *counters)
{
    const morris_counts *counted = context;
    hc_estimate estimate = hc_morris_bounds(&counted->rule, counters);
    return hc_answer_of_estimate(&estimate, counted->events);
}

static hc_status count_and_rank(frequency_run *run, hc_ranking *ranking, hc_error *error)
{
    morris_counts *counted = &run->counted;
    hc_frequency_job *job = run->job;
    HC_TRY(hc_budget_open(&counted->budget, hc_options_memory(job->options), job->options->account, error));
    HC_TRY(hc_key_table_init(&counted->keys, job->stats.threads, &counted->budget, error));
    HC_TRY(count_all(run, error));
    hc_stats_count(&job->stats, "morris", "range", counted->direct.ids);
    hc_stats_count(&job->stats, "morris", "keys", counted->keys.count);
    hc_stats_count(&job->stats, "morris", "bytes", counted->budget.used);
    HC_TRY(offer_keys(counted, ranking, error));
    HC_TRY(offer_range(counted, ranking, error));
    return hc_ranking_put_rows(ranking, job->bucket, find_bounds, counted, job->table, error);
}

hc_status hc_count_morris_frequencies(hc_frequency_job *job, hc_error *error)
{
    /* Readers overlap all the time, so a writer must not wait for a gap among them. */
    frequency_run run = {.counted.rule = hc_options_morris_rule(job->options),
                         .job = job,
                         .sparse = {UINT64_MAX, 0},
                         .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
    morris_counts *counted = &run.counted;
    counted->direct = (hc_morris_store){
        .resources = hc_options_resources(job->options), .rule = &counted->rule, .budget = &counted->budget};
    counted->keyed = counted->direct;
    hc_ranking ranking = {&counted->budget, job->options->top, job->stats.threads};
    hc_status status = count_and_rank(&run, &ranking, error);
    hc_ranking_free(&ranking);
    hc_morris_store_free(&counted->direct);
    hc_morris_store_free(&counted->keyed);
    hc_key_table_free(&counted->keys);
    hc_budget_close(&counted->budget);
    return status;
}
