/* Every kind of sketch at equal memory, beside the exact count, in one pass. It runs on one thread, so that the
 * history follows the order of the input. */
#include <inttypes.h>
#include <math.h>

#include "base/table.h"
#include "engine/aggregate/answer.h"
#include "engine/aggregate/backends.h"
#include "engine/scan/occurrences.h"

enum {
    DEFAULT_PRECISION = 14,
    LEAST_PRECISION = 7,
    MOST_PRECISION = 18,
    FIRST_CHECKPOINT = 100,
    CHECKPOINT_GROWTH = 16 /* each is this fraction later than the one before */
};

/* In the order of the result. A register takes a byte, a bitmap of ranks or a hash eight, and a slot an eighth. */
static const struct {
    hc_kind kind;
    int more_precision;
    hc_kind state_of;
} entrants[] = {
    {HC_KIND_EXACT, 0, HC_KIND_EXACT},     {HC_KIND_HLL, 0, HC_KIND_HLL},       {HC_KIND_ULL, 0, HC_KIND_ULL},
    {HC_KIND_SUPERLOGLOG, 0, HC_KIND_HLL}, {HC_KIND_LOGLOG, 0, HC_KIND_HLL},    {HC_KIND_PCSA, -3, HC_KIND_PCSA},
    {HC_KIND_KMV, -3, HC_KIND_KMV},        {HC_KIND_LINEAR, 3, HC_KIND_LINEAR}, {HC_KIND_PACKED, -3, HC_KIND_PACKED},
};

typedef struct {
    hc_shape shape;
    hc_target target;
    hc_backends *backends; /* NULL for a kind that reads another's state */
    hc_channel *channel;
} contestant;

typedef struct {
    hc_options options;
    hc_budget budget; /* for the exact count; the other sketches are small */
    contestant kinds[HC_KIND_COUNT];
    uint64_t values;
    uint64_t until_checkpoint;
    hc_table *history; /* NULL if it is not wanted */
    hc_stats stats;
} comparison;

static hc_status enter_kinds(comparison *run, hc_error *error)
{
    const hc_options *options = &run->options;
    uint64_t precision = options->precision == HC_UNSET ? DEFAULT_PRECISION : options->precision;
    if (precision < LEAST_PRECISION || precision > MOST_PRECISION)
        return hc_fail(error, HC_BAD_USAGE, "-p cannot be %" PRIu64 ": compare takes from %d to %d", precision,
                       LEAST_PRECISION, MOST_PRECISION);
    hc_resources resources = hc_options_resources(options);
    for (size_t i = 0; i < HC_LENGTH(entrants); i++) {
        hc_kind kind = entrants[i].kind;
        contestant *each = &run->kinds[kind];
        each->shape = (hc_shape){.kind = kind, .seed = options->seed == HC_UNSET ? 0 : (uint32_t)options->seed};
        if (kind == HC_KIND_EXACT)
            each->shape.budget = &run->budget;
        else
            each->shape.precision = (unsigned)((int)precision + entrants[i].more_precision);
        if (entrants[i].state_of != kind)
            continue;
        HC_TRY(hc_backends_create(&resources, &each->shape, (hc_workload){0}, &each->backends, error));
        HC_TRY(hc_backends_channel(each->backends, 0, &each->channel, error));
    }
    return HC_OK;
}

static hc_status explain_memory(const comparison *run, hc_status status, hc_error *error)
{
    if (status != HC_OUT_OF_MEMORY)
        return status;
    return hc_fail(error, status,
                   "the exact count needs more than the %" PRIu64 " bytes that --memory allows\n"
                   "  Raise --memory, or compare on a part of the input",
                   run->budget.limit);
}

static hc_status settle(comparison *run, hc_error *error)
{
    for (contestant *each = run->kinds; each < run->kinds + HC_KIND_COUNT; each++)
        if (each->backends) {
            HC_TRY(each->channel->flush(each->channel, error));
            HC_TRY(hc_backends_finish(each->backends, error));
        }
    return HC_OK;
}

/* A full bitmap has no answer: its method is NULL. */
static hc_status answer_of(const comparison *run, size_t place, hc_answer *answer, hc_error *error)
{
    hc_estimate estimate;
    hc_status status =
        hc_sketch_estimate(&run->kinds[entrants[place].kind].shape, &run->kinds[entrants[place].state_of].target.sketch,
                           (hc_estimator)run->options.estimator, run->values, &estimate, error);
    *answer = status == HC_OK ? hc_answer_of_estimate(&estimate, run->values) : (hc_answer){0};
    return status == HC_BAD_INPUT ? HC_OK : status;
}

static double error_percent(hc_answer answer, hc_answer exact)
{
    if (!answer.method)
        return NAN;
    return exact.estimate ? 100 * ((double)answer.estimate / (double)exact.estimate - 1) : 0;
}

static hc_status add_to_history(comparison *run, hc_error *error)
{
    hc_answer exact;
    HC_TRY(answer_of(run, 0, &exact, error));
    hc_table_put_count(run->history, run->values);
    hc_table_put_count(run->history, exact.estimate);
    for (size_t place = 1; place < HC_LENGTH(entrants); place++) {
        hc_answer answer;
        HC_TRY(answer_of(run, place, &answer, error));
        hc_table_put_real(run->history, error_percent(answer, exact));
    }
    return HC_OK;
}

/* The exact count takes the forms, and the other kinds their counters. */
static hc_status encode(void *context, const hc_view *forms, size_t count, uint64_t *codes, hc_error *error)
{
    comparison *run = context;
    contestant *exact = &run->kinds[HC_KIND_EXACT];
    for (size_t i = 0; i < count; i++)
        codes[i] = hc_id_form_counter(forms[i]);
    return explain_memory(run, hc_sketch_add_forms(&exact->shape, &exact->target.sketch, forms, count, error), error);
}

static hc_status add_counters(contestant *each, const void *counters, size_t count, hc_error *error)
{
    hc_run all = {&each->target, count};
    return count && each->channel ? each->channel->add(each->channel, counters, &all, 1, error) : HC_OK;
}

static hc_status take(void *context, hc_occurrences *batch, hc_error *error)
{
    comparison *run = context;
    for (contestant *each = run->kinds; each < run->kinds + HC_KIND_COUNT; each++) {
        HC_TRY(explain_memory(run, add_counters(each, batch->numbers, batch->number_count, error), error));
        if (each->shape.kind != HC_KIND_EXACT)
            HC_TRY(add_counters(each, batch->codes, batch->code_count, error));
    }
    size_t count = batch->number_count + batch->code_count;
    run->values += count;
    run->until_checkpoint -= count;
    if (run->until_checkpoint)
        return HC_OK;
    run->until_checkpoint = run->values / CHECKPOINT_GROWTH;
    HC_TRY(explain_memory(run, settle(run, error), error));
    return add_to_history(run, error);
}

static void put_count_if(hc_table *table, bool is_known, uint64_t count)
{
    if (is_known)
        hc_table_put_count(table, count);
    else
        hc_table_put_null(table);
}

static hc_status put_kinds(const comparison *run, hc_table *table, hc_error *error)
{
    static const char *const counts[] = {"precision", "bytes", "estimate", "low", "high"};
    hc_table_add_field(table, HC_FIELD_TEXT, "sketch");
    for (size_t i = 0; i < HC_LENGTH(counts); i++)
        hc_table_add_field(table, HC_FIELD_COUNT, "%s", counts[i]);
    hc_table_add_field(table, HC_FIELD_REAL, "error_percent");
    hc_table_add_field(table, HC_FIELD_REAL, "predicted_error_percent");
    hc_answer exact;
    HC_TRY(answer_of(run, 0, &exact, error));
    for (size_t place = 0; place < HC_LENGTH(entrants); place++) {
        const hc_shape *shape = &run->kinds[entrants[place].kind].shape;
        hc_answer answer;
        HC_TRY(answer_of(run, place, &answer, error));
        hc_table_put_text(table, hc_view_of(hc_kind_facts_of(shape->kind)->name));
        put_count_if(table, place > 0, shape->precision);
        hc_table_put_count(table,
                           place > 0 ? UINT64_C(1) << run->kinds[HC_KIND_HLL].shape.precision : run->budget.used);
        put_count_if(table, answer.method, answer.estimate);
        put_count_if(table, answer.method, answer.low);
        put_count_if(table, answer.method, answer.high);
        hc_table_put_real(table, error_percent(answer, exact));
        double predicted = hc_kind_relative_error(shape->kind, shape->precision, (double)exact.estimate);
        hc_table_put_real(table, answer.method ? 100 * predicted : NAN);
    }
    return HC_OK;
}

static hc_status run_comparison(comparison *run, const char *const *inputs, size_t input_count, hc_table *kinds,
                                hc_error *error)
{
    hc_table_add_field(run->history, HC_FIELD_COUNT, "values");
    hc_table_add_field(run->history, HC_FIELD_COUNT, "exact");
    for (size_t place = 1; place < HC_LENGTH(entrants); place++)
        hc_table_add_field(run->history, HC_FIELD_REAL, "error_percent.%s",
                           hc_kind_facts_of(entrants[place].kind)->name);
    HC_TRY(enter_kinds(run, error));
    hc_occurrence_taker taker = {
        .encode = encode, .take = take, .context = run, .most_at_once = &run->until_checkpoint};
    HC_TRY(hc_read_occurrences(inputs, input_count, &run->options, &taker, &run->stats, error));
    HC_TRY(explain_memory(run, settle(run, error), error));
    size_t points = run->history ? hc_table_rows(run->history) : 0;
    if (points == 0 || hc_table_count(run->history, points - 1, 0) < run->values)
        HC_TRY(add_to_history(run, error));
    hc_backends_add_stats(run->kinds[HC_KIND_HLL].backends, &run->stats);
    return put_kinds(run, kinds, error);
}

hc_status hc_compare(const char *const *inputs, size_t input_count, const hc_options *options, hc_table **kinds,
                     hc_table **history, hc_table **stats, hc_error *error)
{
    options = hc_options_or_defaults(options);
    comparison run = {.options = *options,
                      .budget.limit = hc_options_memory(options),
                      .until_checkpoint = history ? FIRST_CHECKPOINT : UINT64_MAX,
                      .history = history ? hc_table_create() : NULL,
                      .stats = hc_stats_start(1)};
    run.options.threads = 1;
    /* The exact count is on the host, and sets the pace. */
    if (options->backend == HC_BACKEND_AUTO)
        run.options.backend = HC_BACKEND_CPU;
    hc_table *built = hc_table_create();
    hc_status status = run_comparison(&run, inputs, input_count, built, error);
    for (contestant *each = run.kinds; each < run.kinds + HC_KIND_COUNT; each++) {
        hc_backends_destroy(each->backends);
        hc_sketch_free(&each->shape, &each->target.sketch);
    }
    if (history)
        status = hc_table_finish(run.history, status, history, error);
    status = hc_stats_conclude(hc_table_finish(built, status, kinds, error), &run.stats, kinds, stats, error);
    if (status != HC_OK && history) {
        hc_table_destroy(*history);
        *history = NULL;
    }
    return status;
}
