#include "sketch/sketch.h"

#include <assert.h>

#include "sketch/exact/exact.h"
#include "sketch/multiset.h"
#include "sketch/sets/hash_set.h"

_Static_assert(sizeof(hc_sketch) == 16, "there may be millions of sketches");

static const hc_family *family_of(const hc_shape *shape)
{
    if (shape->counts_rows)
        return &hc_multiset_family;
    return shape->kind == HC_KIND_EXACT ? &hc_exact_family
           : shape->kind == HC_KIND_KMV ? &hc_kmv_family
                                        : &hc_array_family;
}

void hc_sketch_free(const hc_shape *shape, hc_sketch *sketch)
{
    family_of(shape)->free(shape, sketch);
    *sketch = (hc_sketch){0};
}

hc_status hc_sketch_add(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count, hc_error *error)
{
    return count ? family_of(shape)->add(shape, sketch, hashes, count, error) : HC_OK;
}

hc_status hc_sketch_add_forms(const hc_shape *shape, hc_sketch *sketch, const hc_view *forms, size_t count,
                              hc_error *error)
{
    assert(shape->kind == HC_KIND_EXACT || !count);
    return count ? (shape->counts_rows ? hc_multiset_add_forms : hc_exact_add_forms)(shape, sketch, forms, count, error)
                 : HC_OK;
}

hc_status hc_sketch_take_pieces(const hc_shape *shape, hc_sketch *sketch, hc_sketch *const *pieces, size_t count,
                                hc_error *error)
{
    if (!shape->counts_rows)
        return hc_exact_take_pieces(shape, sketch, pieces, count, error);
    hc_status status = HC_OK;
    for (size_t i = 0; i < count; i++) {
        status = status == HC_OK ? hc_sketch_merge(shape, sketch, shape, pieces[i], error) : status;
        hc_sketch_free(shape, pieces[i]);
    }
    return status;
}

size_t hc_sketch_size(const hc_shape *shape, const hc_sketch *sketch)
{
    if (shape->counts_rows)
        return hc_multiset_memory(sketch);
    if (shape->kind == HC_KIND_EXACT)
        return hc_exact_memory(sketch);
    return sketch->form == HC_FORM_ARRAY ? hc_array_size(shape) : hc_hash_set_size(hc_kmv_hashes(sketch));
}

hc_status hc_sketch_spill(const hc_shape *shape, hc_sketch *sketch, hc_error *error)
{
    assert(shape->kind == HC_KIND_EXACT && shape->budget->account);
    if (hc_sketch_size(shape, sketch) < HC_LEAST_SPILLED)
        return HC_OK;
    return (shape->counts_rows ? hc_multiset_spill : hc_exact_spill)(shape, sketch, error);
}

hc_status hc_sketch_merge(const hc_shape *shape, hc_sketch *sketch, const hc_shape *other_shape, const hc_sketch *other,
                          hc_error *error)
{
    assert(shape->kind == other_shape->kind && shape->precision <= other_shape->precision);
    return sketch == other ? HC_OK : family_of(shape)->merge(shape, sketch, other_shape, other, error);
}

hc_filter hc_sketch_filter(const hc_shape *shape, const hc_sketch *sketch)
{
    return family_of(shape)->filter(shape, sketch);
}

hc_status hc_sketch_estimate(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator, uint64_t values,
                             hc_estimate *estimate, hc_error *error)
{
    return family_of(shape)->estimate(shape, sketch, estimator, values, estimate, error);
}

hc_status hc_sketch_encode(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error)
{
    return family_of(shape)->encode(shape, sketch, bytes, error);
}

hc_status hc_sketch_decode(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_error *error)
{
    hc_status status = family_of(shape)->decode(shape, cursor, sketch, error);
    if (status != HC_OK)
        hc_sketch_free(shape, sketch);
    return status;
}

hc_status hc_sketch_hashes(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *hashes, hc_error *error)
{
    if (shape->kind == HC_KIND_KMV)
        return hc_hash_set_append(shape->budget, hc_kmv_hashes(sketch), (size_t)1 << shape->precision, hashes, error);
    assert(sketch->form == HC_FORM_HASHES);
    return hc_hash_set_append(shape->budget, sketch, SIZE_MAX, hashes, error);
}
