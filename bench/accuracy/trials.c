/* The trials of the accuracy study, for study.py: many seeds of one ID pattern, summed up as CSV.
 *
 *     accuracy_trials PATTERN SEEDS COUNT,COUNT,... KIND:P[:classic]...
 *
 * Up to a million, IDs go through the identity rules and the hash. Beyond, their effect is simulated. The pattern
 * "unhashed" gives the sketches sequential IDs in place of hashes. */
#include <inttypes.h>
#include <stdio.h>

#include "backend/cpu/philox.h"
#include "helpers/simulate.h"
#include "sketch/family.h"

enum {
    MOST_HASHED = 1000000,
    MOST_COUNTS = 256,
    MOST_SUBJECTS = 32,
    SIZED_SEEDS = 100, /* enough for the mean size of `packed`, which varies little */
    BLOCK = 1024
};

typedef struct {
    double trials;
    double error;
    double squared_error;
    double covered;
    double exact;
    double sized_trials;
    double bytes;
} sums;

typedef struct subject subject;

struct subject {
    const char *name;
    hc_shape shape;
    hc_estimator estimator;
    subject *owner; /* of the sketch: kinds with the same state share one */
    hc_sketch sketch;
    sums at[MOST_COUNTS];
};

typedef struct {
    uint64_t counters[MOST_HASHED];
    bool is_unhashed;
    double counts[MOST_COUNTS];
    size_t count_count;
    subject subjects[MOST_SUBJECTS];
    size_t subject_count;
    hc_error error;
} study;

static int write_id(const char *pattern, uint64_t i, uint64_t *random, char text[64])
{
    static const char *const domains[] = {"example.com", "example.org", "mail.example.net"};
    if (strcmp(pattern, "sequential") == 0 || strcmp(pattern, "unhashed") == 0)
        return snprintf(text, 64, "%" PRIu64, i);
    if (strcmp(pattern, "strided") == 0)
        return snprintf(text, 64, "%" PRIu64, i << 32);
    /* Milliseconds, 10 bits of worker, 12 bits of sequence. */
    if (strcmp(pattern, "snowflake") == 0)
        return snprintf(text, 64, "%" PRIu64, (UINT64_C(450000000000) + i / 24) << 22 | (i / 3 % 8) << 12 | i % 3);
    if (strcmp(pattern, "email") == 0)
        return snprintf(text, 64, "user%" PRIu64 "@%s", i / 3, domains[i % 3]);
    if (strcmp(pattern, "uuid") != 0)
        return 0;
    uint64_t high = next_random(random);
    uint64_t low = next_random(random);
    return snprintf(text, 64, "%08x-%04x-4%03x-%04x-%012" PRIx64, (unsigned)(high >> 32),
                    (unsigned)(high >> 16 & 0xffff), (unsigned)(high & 0xfff), (unsigned)(low >> 50 | 0x8000),
                    low & 0xffffffffffff);
}

static hc_status make_counters(study *all, const char *pattern)
{
    hc_identifier identifier = {0};
    hc_status status = HC_OK;
    uint64_t random = 0;
    for (uint64_t i = 0; i < MOST_HASHED && status == HC_OK; i++) {
        char text[64 + HC_PADDING] = "";
        hc_view id[1 + HC_PADDING / sizeof(hc_view)] = {
            {(const uint8_t *)text, (size_t)write_id(pattern, i, &random, text)}};
        const void *counter;
        status = id->size ? hc_id_counters(&identifier, &(hc_values){HC_TYPE_TEXT, (const uint8_t *)id, 1},
                                           &all->counters[i], &counter, &all->error)
                          : hc_fail(&all->error, HC_BAD_USAGE, "there is no pattern '%s'", pattern);
    }
    hc_identifier_free(&identifier);
    all->is_unhashed = strcmp(pattern, "unhashed") == 0;
    return status;
}

static hc_status add_subject(study *all, const char *name)
{
    size_t length = strcspn(name, ":");
    hc_kind kind = 0;
    while (kind < HC_KIND_COUNT &&
           !hc_view_equals((hc_view){(const uint8_t *)name, length}, hc_view_of(hc_kind_facts_of(kind)->name)))
        kind++;
    if (kind == HC_KIND_COUNT || !name[length] || all->subject_count == MOST_SUBJECTS)
        return hc_fail(&all->error, HC_BAD_USAGE, "cannot study '%s'", name);
    subject *added = &all->subjects[all->subject_count++];
    added->name = name;
    added->shape = (hc_shape){.kind = kind, .precision = (unsigned)strtoul(name + length + 1, NULL, 10)};
    added->estimator = strstr(name, ":classic") ? HC_ESTIMATOR_CLASSIC : HC_ESTIMATOR_DEFAULT;
    added->owner = all->subjects;
    while (hc_kind_entry_of(added->owner->shape.kind)->array != hc_kind_entry_of(kind)->array ||
           (added->owner->shape.kind == HC_KIND_PACKED) != (kind == HC_KIND_PACKED) ||
           added->owner->shape.precision != added->shape.precision)
        added->owner++;
    return HC_OK;
}

static hc_status hash_ids(study *all, uint32_t seed, size_t first, size_t end)
{
    for (; first < end; first += BLOCK) {
        uint64_t hashes[BLOCK];
        size_t count = HC_MIN(end - first, BLOCK);
        if (all->is_unhashed)
            memcpy(hashes, all->counters + first, count * sizeof *hashes);
        else
            hc_hash_counters(hc_best_isa(), all->counters + first, count, seed, hashes);
        for (subject *each = all->subjects; each < all->subjects + all->subject_count; each++)
            if (each->owner == each)
                HC_TRY(hc_sketch_add(&each->shape, &each->sketch, hashes, count, &all->error));
    }
    return HC_OK;
}

/* A full bitmap gives no estimate, and so no trial. Bounds are rounded as the command rounds them. */
static void record(subject *each, sums *sum, double count)
{
    hc_error error;
    hc_estimate found;
    if ((each->shape.kind == HC_KIND_LINEAR && count > MOST_HASHED) ||
        hc_sketch_estimate(&each->shape, &each->owner->sketch, each->estimator, 0, &found, &error) != HC_OK)
        return;
    sum->trials++;
    sum->error += found.value / count - 1;
    sum->squared_error += pow(found.value / count - 1, 2);
    sum->covered += round(found.low) <= count && count <= round(found.high);
    sum->exact += strcmp(found.method, "exact") == 0;
}

/* The state alone, as a file holds it. Only that of `packed` depends on the IDs. */
static hc_status record_size(const subject *each, sums *sum, hc_error *error)
{
    hc_buffer bytes = {0};
    bool varies = each->shape.kind == HC_KIND_PACKED;
    hc_status status = varies ? hc_sketch_encode(&each->shape, &each->sketch, &bytes, error) : HC_OK;
    sum->sized_trials++;
    sum->bytes += (double)(varies ? bytes.size : hc_kind_full_size(each->shape.kind, each->shape.precision));
    hc_buffer_free(&bytes);
    return status;
}

static hc_status run_trial(study *all, uint32_t seed, uint64_t *random)
{
    subject *end = all->subjects + all->subject_count;
    double done = 0;
    for (size_t step = 0; step < all->count_count; step++) {
        double count = all->counts[step];
        HC_TRY(hash_ids(all, seed, (size_t)done, (size_t)fmin(count, MOST_HASHED)));
        for (subject *each = all->subjects; each < end; each++) {
            if (count > MOST_HASHED && each->owner == each && each->shape.kind != HC_KIND_LINEAR)
                simulate_ids(&each->shape, &each->sketch, count - fmax(done, MOST_HASHED), random);
            record(each, &each->at[step], count);
            if (seed < SIZED_SEEDS)
                HC_TRY(record_size(each, &each->at[step], &all->error));
        }
        done = count;
    }
    for (subject *each = all->subjects; each < end; each++)
        hc_sketch_free(&each->shape, &each->sketch);
    return HC_OK;
}

static void print_means(const study *all)
{
    puts("subject,count,trials,bias,mean_square,coverage,exact,predicted,bytes");
    for (const subject *each = all->subjects; each < all->subjects + all->subject_count; each++) {
        for (size_t step = 0; step < all->count_count && each->at[step].trials > 0; step++) {
            sums sum = each->at[step];
            printf("%s,%.0f,%.0f,%.9g,%.9g,%.9g,%.9g,%.9g,%.9g\n", each->name, all->counts[step], sum.trials,
                   sum.error / sum.trials, sum.squared_error / sum.trials, sum.covered / sum.trials,
                   sum.exact / sum.trials,
                   hc_kind_relative_error(each->shape.kind, each->shape.precision, all->counts[step]),
                   sum.bytes / sum.sized_trials);
        }
    }
}

static hc_status run(study *all, int argument_count, char **arguments)
{
    if (argument_count < 5)
        return hc_fail(&all->error, HC_BAD_USAGE, "usage: PATTERN SEEDS COUNT,COUNT,... KIND:P[:classic]...");
    HC_TRY(make_counters(all, arguments[1]));
    for (char *at = arguments[3]; *at && all->count_count < MOST_COUNTS; at += *at == ',')
        all->counts[all->count_count++] = strtod(at, &at);
    for (int i = 4; i < argument_count; i++)
        HC_TRY(add_subject(all, arguments[i]));
    /* Each pattern gets a simulation of its own, so that their trials can be pooled. */
    uint64_t random = all->counters[MOST_HASHED - 1];
    for (uint32_t seed = 0; seed < strtoul(arguments[2], NULL, 10); seed++)
        HC_TRY(run_trial(all, seed, &random));
    print_means(all);
    return HC_OK;
}

int main(int argument_count, char **arguments)
{
    static study all;
    if (run(&all, argument_count, arguments) == HC_OK)
        return 0;
    fprintf(stderr, "accuracy_trials: %s\n", all.error.message);
    return 1;
}
