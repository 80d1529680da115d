/* K minimum values (Bar-Yossef and others, 2002; Beyer and others, 2007): the k = 2^p smallest hashes, a uniform
 * sample of the IDs. In memory there may be up to twice as many, so that dropping the rest is seldom needed.
 *
 * A short sample has fewer than k, and the last of them is only a threshold: what lies above it is not known. Another
 * system's intersection is one. */
#include "base/counting_sort.h"
#include "base/memory/states.h"
#include "sketch/estimators.h"
#include "sketch/family.h"
#include "sketch/sets/hash_set.h"

enum {
    SHORT_SAMPLE_MARK = 0 /* before the list, where other kinds have the mark of their registers */
        ,
    DIGIT_BITS = 9
};

typedef struct {
    hc_hash_set set;
    uint64_t limit; /* the k-th smallest hash when the rest were last dropped, or a short sample's last */
} sample;

static size_t k_of(const hc_shape *shape)
{
    return (size_t)1 << shape->precision;
}

static hc_hash_set *set_in(hc_sketch *sketch)
{
    return sketch->form == HC_FORM_SAMPLE ? &((sample *)sketch->state)->set : sketch;
}

const hc_hash_set *hc_kmv_hashes(const hc_sketch *sketch)
{
    return sketch->form == HC_FORM_SAMPLE ? &((const sample *)sketch->state)->set : sketch;
}

static uint64_t limit_of(const hc_sketch *sketch)
{
    return sketch->form == HC_FORM_SAMPLE ? ((const sample *)sketch->state)->limit : UINT64_MAX;
}

static void kmv_free(const hc_shape *shape, hc_sketch *sketch)
{
    hc_hash_set_free(shape->budget, set_in(sketch));
    if (sketch->form == HC_FORM_SAMPLE)
        hc_budget_free(shape->budget, sketch->state, sizeof(sample));
}

/* Moves the `wanted` smallest to the front, with the greatest of them last. Only those that share its first digit need
 * sorting. `hashes` has room for twice as many. */
static void select_smallest(uint64_t *hashes, size_t count, size_t wanted, uint64_t limit)
{
    unsigned shift = 64 - DIGIT_BITS - (unsigned)__builtin_clzll(limit | 1 << DIGIT_BITS);
    size_t sizes[1 << DIGIT_BITS] = {0};
    hc_count_buckets((hc_sort_key){NULL, 0, shift, HC_LENGTH(sizes) - 1}, hashes, count, sizes);
    uint64_t digit = 0;
    for (size_t reached = sizes[0]; reached < wanted;)
        reached += sizes[++digit];
    uint64_t *alike = hashes + count;
    size_t below = 0;
    for (size_t i = 0, found = 0; i < count; i++) {
        uint64_t hash = hashes[below] = hashes[i];
        below += hash >> shift < digit;
        if (hash >> shift == digit)
            alike[found++] = hash;
    }
    hc_sort_hashes(alike, hashes + below, sizes[digit]);
    memcpy(hashes + below, alike, (wanted - below) * sizeof *hashes);
}

/* As hc_hash_set_sort, but only for the k smallest, and only the last of them is in its place. */
static hc_status find_smallest(const hc_shape *shape, const hc_sketch *sketch, hc_sorted_hashes *found, hc_error *error)
{
    const hc_hash_set *set = hc_kmv_hashes(sketch);
    void *memory;
    HC_TRY(hc_state_take(shape->budget, 2 * (size_t)set->count * sizeof(uint64_t), &memory, error));
    *found = (hc_sorted_hashes){memory, 0, 2 * (size_t)set->count * sizeof(uint64_t)};
    hc_hash_block block;
    for (block.position = 0; hc_hash_set_next(set, &block); found->count += block.count)
        memcpy(found->hashes + found->count, block.hashes, block.count * sizeof(uint64_t));
    select_smallest(found->hashes, found->count, k_of(shape), limit_of(sketch));
    return HC_OK;
}

/* The last of the hashes is the greatest. */
static hc_status keep_smallest(const hc_shape *shape, hc_sketch *sketch, uint64_t *hashes, size_t count,
                               hc_error *error)
{
    void *memory;
    HC_TRY(hc_budget_alloc(shape->budget, sizeof(sample), &memory, error));
    kmv_free(shape, sketch);
    *sketch = (hc_sketch){.state = memory, .form = HC_FORM_SAMPLE};
    sample *kept = memory;
    kept->limit = hashes[count - 1];
    hc_hash_set set = hc_borrowed_set(hashes, count);
    HC_TRY(hc_hash_set_reserve(shape->budget, &set, 2 * count, error));
    kept->set = set;
    return HC_OK;
}

static size_t most_in_memory(const hc_shape *shape)
{
    return k_of(shape) + k_of(shape) / 2;
}

static hc_status drop_surplus(const hc_shape *shape, hc_sketch *sketch, hc_error *error)
{
    if (set_in(sketch)->count <= most_in_memory(shape))
        return HC_OK;
    hc_sorted_hashes smallest;
    HC_TRY(find_smallest(shape, sketch, &smallest, error));
    hc_status status = keep_smallest(shape, sketch, smallest.hashes, k_of(shape), error);
    hc_sorted_hashes_free(shape->budget, &smallest);
    return status;
}

bool hc_sketch_is_short_sample(const hc_shape *shape, const hc_sketch *sketch)
{
    return shape->kind == HC_KIND_KMV && sketch->form == HC_FORM_SAMPLE && hc_kmv_hashes(sketch)->count < k_of(shape);
}

bool hc_sketch_is_sample(const hc_shape *shape, const hc_sketch *sketch)
{
    return shape->kind == HC_KIND_KMV && (sketch->form == HC_FORM_SAMPLE || sketch->count >= k_of(shape));
}

hc_status hc_sketch_cut_sample(const hc_shape *shape, hc_sketch *sketch, uint64_t threshold, hc_error *error)
{
    if (sketch->form == HC_FORM_SAMPLE && threshold >= limit_of(sketch))
        return HC_OK;
    HC_TRY(hc_hash_set_add(shape->budget, set_in(sketch), &threshold, 1, error));
    hc_sorted_hashes sorted;
    HC_TRY(hc_hash_set_sort(shape->budget, set_in(sketch), &sorted, error));
    size_t count = HC_MIN(sorted.count, k_of(shape));
    while (sorted.hashes[count - 1] > threshold)
        count--;
    hc_status status = keep_smallest(shape, sketch, sorted.hashes, count, error);
    hc_sorted_hashes_free(shape->budget, &sorted);
    return status;
}

static hc_status kmv_add(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count,
                         hc_error *error)
{
    uint64_t passed[256];
    for (size_t at = 0; at < count; at += HC_LENGTH(passed)) {
        size_t passed_count =
            hc_copy_hashes_up_to(limit_of(sketch), hashes + at, HC_MIN(count - at, HC_LENGTH(passed)), passed);
        HC_TRY(hc_hash_set_add(shape->budget, set_in(sketch), passed, passed_count, error));
        HC_TRY(drop_surplus(shape, sketch, error));
    }
    return HC_OK;
}

static hc_status copy_into_empty(const hc_shape *shape, hc_sketch *sketch, const hc_sketch *other, hc_error *error)
{
    if (other->form == HC_FORM_SAMPLE) {
        HC_TRY(hc_budget_alloc(shape->budget, sizeof(sample), &sketch->state, error));
        sketch->form = HC_FORM_SAMPLE;
        ((sample *)sketch->state)->limit = limit_of(other);
    }
    hc_status status = hc_hash_set_merge(shape->budget, set_in(sketch), hc_kmv_hashes(other), error);
    if (status != HC_OK)
        hc_sketch_free(shape, sketch);
    return status;
}

static hc_status kmv_merge(const hc_shape *shape, hc_sketch *sketch, const hc_shape *other_shape,
                           const hc_sketch *other, hc_error *error)
{
    if (!sketch->state && shape->precision == other_shape->precision)
        return copy_into_empty(shape, sketch, other, error);
    if (hc_sketch_is_short_sample(other_shape, other))
        HC_TRY(hc_sketch_cut_sample(shape, sketch, limit_of(other), error));
    const hc_hash_set *others = hc_kmv_hashes(other);
    hc_hash_block block;
    size_t most = set_in(sketch)->count;
    for (block.position = 0; hc_hash_set_next(others, &block);)
        most += hc_copy_hashes_up_to(limit_of(sketch), block.hashes, block.count, block.hashes);
    HC_TRY(hc_hash_set_reserve(shape->budget, set_in(sketch), most, error));
    for (block.position = 0; hc_hash_set_next(others, &block);) {
        size_t count = hc_copy_hashes_up_to(limit_of(sketch), block.hashes, block.count, block.hashes);
        HC_TRY(hc_hash_set_add(shape->budget, set_in(sketch), block.hashes, count, error));
    }
    return drop_surplus(shape, sketch, error);
}

static hc_filter kmv_filter(const hc_shape *shape, const hc_sketch *sketch)
{
    (void)shape;
    return (hc_filter){UINT64_MAX, limit_of(sketch)};
}

/* Wilson and Hilferty: the cube root of a gamma variable is close to normal. */
static double gamma_quantile(double shape, double deviations)
{
    if (shape <= 0)
        return 0;
    return shape * pow(fmax(1 - 1 / (9 * shape) + deviations / (3 * sqrt(shape)), 0), 3);
}

hc_estimate hc_estimate_from_sample(double sampled, double share)
{
    /* The IDs outside the sample are negative binomial: nearly a gamma variable with the same mean and variance. */
    double shape = (sampled + 0.5) * (1 - share);
    double value = sampled / share;
    double low = sampled + gamma_quantile(shape, -HC_DEVIATIONS_95) / share;
    double high = sampled + gamma_quantile(shape, HC_DEVIATIONS_95) / share;
    /* Of this many IDs, none is sampled one time in twenty. */
    high = fmax(high, sampled + log(0.05) / log1p(-share));
    return (hc_estimate){value, fmin(low, value), fmax(high, value), hc_kind_facts_of(HC_KIND_KMV)->name};
}

hc_estimate hc_kmv_estimate(double k, uint64_t last)
{
    double share = hc_share_up_to(last);
    double value = fmax(k > 1 ? (k - 1) / share : 1 / share - 1, k);
    /* As above, but here the sample's size is fixed, and its share is what varies. */
    double shape = k * (1 - share);
    double low = k + gamma_quantile(shape, -HC_DEVIATIONS_95) / share;
    double high = k + gamma_quantile(shape + share / 2, HC_DEVIATIONS_95) / share;
    return (hc_estimate){value, fmin(low, value), fmax(high, value), hc_kind_facts_of(HC_KIND_KMV)->name};
}

static hc_status kmv_estimate(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator, uint64_t values,
                              hc_estimate *estimate, hc_error *error)
{
    (void)estimator;
    (void)values;
    const hc_hash_set *set = hc_kmv_hashes(sketch);
    if (set->count < k_of(shape)) {
        *estimate = sketch->form == HC_FORM_SAMPLE
                        ? hc_estimate_from_sample((double)set->count - 1, hc_share_up_to(limit_of(sketch)))
                        : hc_exactly((double)set->count);
        return HC_OK;
    }
    hc_sorted_hashes smallest;
    HC_TRY(find_smallest(shape, sketch, &smallest, error));
    *estimate = hc_kmv_estimate((double)k_of(shape), smallest.hashes[k_of(shape) - 1]);
    hc_sorted_hashes_free(shape->budget, &smallest);
    return HC_OK;
}

static hc_status kmv_encode(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error)
{
    if (hc_sketch_is_short_sample(shape, sketch))
        HC_TRY(hc_buffer_append_varint(bytes, SHORT_SAMPLE_MARK, error));
    return hc_hash_set_encode(shape->budget, hc_kmv_hashes(sketch), k_of(shape), bytes, error);
}

static hc_status kmv_decode(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_error *error)
{
    if (shape->profile != HC_HASH_DATASKETCHES || !cursor->size || cursor->data[0] != SHORT_SAMPLE_MARK)
        return hc_hash_set_decode(shape->budget, cursor, k_of(shape), sketch, error);
    *cursor = hc_view_from(*cursor, 1);
    HC_TRY(hc_hash_set_decode(shape->budget, cursor, k_of(shape) - 1, sketch, error));
    if (!sketch->count)
        return hc_fail(error, HC_BAD_INPUT, "a short sample lacks its threshold");
    return hc_sketch_cut_sample(shape, sketch, hc_load_le64(cursor->data - sizeof(uint64_t)), error);
}

const hc_family hc_kmv_family = {kmv_free, kmv_add, kmv_merge, kmv_filter, kmv_estimate, kmv_encode, kmv_decode};
