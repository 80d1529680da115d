/* The IDs themselves. Integers are kept as their hashes, which is lossless because Philox is a bijection; every other
 * ID is kept as its form. */
#include <stdlib.h>

#include "base/cursor.h"
#include "sketch/family.h"
#include "sketch/hash_set.h"
#include "sketch/memory.h"
#include "sketch/text_set.h"

typedef struct {
    hc_hash_set integers;
    hc_text_set texts;
} both_sets;

static hc_hash_set *integers_to_change(hc_sketch *sketch)
{
    return sketch->form == HC_FORM_WITH_TEXTS ? &((both_sets *)sketch->state)->integers : sketch;
}

const hc_hash_set *hc_exact_integers(const hc_sketch *sketch)
{
    return sketch->form == HC_FORM_WITH_TEXTS ? &((const both_sets *)sketch->state)->integers : sketch;
}

const hc_text_set *hc_exact_texts(const hc_sketch *sketch)
{
    static const hc_text_set none;
    return sketch->form == HC_FORM_WITH_TEXTS ? &((const both_sets *)sketch->state)->texts : &none;
}

static hc_status texts_to_change(const hc_shape *shape, hc_sketch *sketch, hc_text_set **texts, hc_error *error)
{
    if (sketch->form != HC_FORM_WITH_TEXTS) {
        void *memory;
        HC_TRY(hc_budget_alloc(shape->budget, sizeof(both_sets), &memory, error));
        ((both_sets *)memory)->integers = *sketch;
        *sketch = (hc_sketch){.state = memory, .form = HC_FORM_WITH_TEXTS};
    }
    *texts = &((both_sets *)sketch->state)->texts;
    return HC_OK;
}

static void exact_free(const hc_shape *shape, hc_sketch *sketch)
{
    hc_hash_set_free(shape->budget, integers_to_change(sketch));
    if (sketch->form == HC_FORM_WITH_TEXTS) {
        hc_text_set_free(shape->budget, &((both_sets *)sketch->state)->texts);
        hc_budget_free(shape->budget, sketch->state, sizeof(both_sets));
    }
}

static hc_status exact_add(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count,
                           hc_error *error)
{
    return hc_hash_set_add(shape->budget, integers_to_change(sketch), hashes, count, error);
}

hc_status hc_sketch_add_forms(const hc_shape *shape, hc_sketch *sketch, const hc_view *forms, size_t count,
                              hc_error *error)
{
    if (count == 0)
        return HC_OK;
    hc_text_set *texts;
    HC_TRY(texts_to_change(shape, sketch, &texts, error));
    return hc_text_set_add(shape->budget, texts, forms, count, NULL, error);
}

static hc_status exact_merge(const hc_shape *shape, hc_sketch *sketch, const hc_shape *other_shape,
                             const hc_sketch *other, hc_error *error)
{
    (void)other_shape;
    HC_TRY(hc_hash_set_merge(shape->budget, integers_to_change(sketch), hc_exact_integers(other), error));
    if (hc_exact_texts(other)->count == 0)
        return HC_OK;
    hc_text_set *texts;
    HC_TRY(texts_to_change(shape, sketch, &texts, error));
    return hc_text_set_merge(shape->budget, texts, hc_exact_texts(other), error);
}

static hc_filter exact_filter(const hc_shape *shape, const hc_sketch *sketch)
{
    (void)shape;
    (void)sketch;
    return (hc_filter){0, 0};
}

static hc_status exact_estimate(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator, uint64_t values,
                                hc_estimate *estimate, hc_error *error)
{
    (void)shape;
    (void)estimator;
    (void)values;
    (void)error;
    *estimate = hc_exactly((double)hc_exact_integers(sketch)->count + (double)hc_exact_texts(sketch)->count);
    return HC_OK;
}

static int compare_texts(const void *first, const void *second)
{
    return hc_view_compare(*(const hc_view *)first, *(const hc_view *)second);
}

static hc_status append_sorted(hc_view *texts, size_t count, hc_buffer *bytes, hc_error *error)
{
    qsort(texts, count, sizeof *texts, compare_texts);
    for (size_t i = 0; i < count; i++) {
        HC_TRY(hc_buffer_append_varint(bytes, texts[i].size, error));
        HC_TRY(hc_buffer_append(bytes, texts[i].data, texts[i].size, error));
    }
    return HC_OK;
}

static hc_status exact_encode(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error)
{
    const hc_text_set *set = hc_exact_texts(sketch);
    HC_TRY(hc_hash_set_encode(shape->budget, hc_exact_integers(sketch), SIZE_MAX, bytes, error));
    HC_TRY(hc_buffer_append_varint(bytes, set->count, error));
    if (set->count == 0)
        return HC_OK;
    void *memory;
    HC_TRY(hc_state_alloc(shape->budget, set->count * sizeof(hc_view), &memory, error));
    hc_view *texts = memory;
    for (size_t i = 0, position = 0; i < set->count; i++)
        texts[i] = hc_text_set_next(set, &position);
    hc_status status = append_sorted(texts, set->count, bytes, error);
    hc_state_free(shape->budget, memory, set->count * sizeof(hc_view));
    return status;
}

static hc_status exact_decode(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_error *error)
{
    uint64_t count;
    HC_TRY(hc_hash_set_decode(shape->budget, cursor, SIZE_MAX, sketch, error));
    HC_TRY(hc_take_shortest_varint(cursor, &count, error));
    hc_view batch[64];
    hc_view previous = {0};
    for (uint64_t i = 0; i < count; i++) {
        size_t at = i % HC_LENGTH(batch);
        uint64_t size;
        HC_TRY(hc_take_shortest_varint(cursor, &size, error));
        HC_TRY(hc_take(cursor, size, &batch[at], error));
        if (i > 0 && hc_view_compare(previous, batch[at]) >= 0)
            return hc_fail(error, HC_BAD_INPUT, "an exact sketch's IDs are not in ascending order");
        previous = batch[at];
        if (at + 1 == HC_LENGTH(batch) || i + 1 == count)
            HC_TRY(hc_sketch_add_forms(shape, sketch, batch, at + 1, error));
    }
    return HC_OK;
}

const hc_family hc_exact_family = {exact_free,     exact_add,    exact_merge, exact_filter,
                                   exact_estimate, exact_encode, exact_decode};
