#include "sketch/interchange/interchange.h"

#include "sketch/bytes.h"

hc_status hc_foreign_encode(const hc_shape *shape, const hc_sketch *sketch, const hc_foreign_details *details,
                            hc_foreign_sketch *scratch, hc_buffer *bytes, hc_error *error)
{
    scratch->hashes.size = scratch->ranks.size = 0;
    scratch->precision = shape->precision;
    scratch->id_types = details->id_types;
    scratch->is_sample = hc_sketch_is_sample(shape, sketch);
    const uint8_t *ranks = shape->kind == HC_KIND_HLL ? hc_sketch_ranks(sketch) : NULL;
    if (ranks)
        HC_TRY(hc_buffer_append(&scratch->ranks, ranks, (size_t)1 << shape->precision, error));
    else
        HC_TRY(hc_sketch_hashes(shape, sketch, &scratch->hashes, error));
    hc_foreign_swap_order(shape->profile, scratch);
    if (shape->profile == HC_HASH_POSTGRES) {
        hc_foreign_lower_precision(shape->profile, scratch, details->postgres_type.precision);
        return hc_postgres_encode(scratch, &details->postgres_type, bytes, error);
    }
    if (shape->profile == HC_HASH_BIGQUERY)
        return hc_bigquery_encode(scratch, details->values, bytes, error);
    if (shape->profile == HC_HASH_REDIS)
        return hc_redis_encode(scratch, bytes, error);
    return shape->kind == HC_KIND_KMV ? hc_theta_encode(scratch, bytes, error)
                                      : hc_datasketches_hll_encode(scratch, bytes, error);
}

static hc_status decode_datasketches(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error)
{
    unsigned family = bytes.size > 2 ? bytes.data[2] : 0;
    if (family == HC_FAMILY_HLL)
        return hc_datasketches_hll_decode(bytes, foreign, error);
    if (family == HC_FAMILY_COMPACT_THETA)
        return hc_theta_decode(bytes, foreign, error);
    return hc_fail(error, HC_BAD_INPUT, "its family is %u, not HLL (%d) or compact Theta (%d)", family, HC_FAMILY_HLL,
                   HC_FAMILY_COMPACT_THETA);
}

hc_status hc_foreign_decode(hc_hash_profile profile, hc_view bytes, hc_foreign_sketch *foreign, hc_error *error)
{
    foreign->hashes.size = foreign->ranks.size = 0;
    foreign->kind = HC_KIND_HLL;
    foreign->is_sample = foreign->has_only_ranks = false;
    foreign->id_types = 0;
    hc_status status = profile == HC_HASH_POSTGRES   ? hc_postgres_decode(bytes, foreign, error)
                       : profile == HC_HASH_REDIS    ? hc_redis_decode(bytes, foreign, error)
                       : profile == HC_HASH_BIGQUERY ? hc_bigquery_decode(bytes, foreign, error)
                                                     : decode_datasketches(bytes, foreign, error);
    if (status == HC_BAD_INPUT)
        hc_error_prepend(error, "cannot be read as a sketch of %s: ", hc_system_name(profile));
    return status;
}

hc_status hc_foreign_merge(const hc_shape *shape, hc_sketch *sketch, hc_foreign_sketch *foreign, hc_error *error)
{
    if (foreign->is_sample)
        HC_TRY(hc_sketch_cut_sample(shape, sketch, hc_foreign_hashes_of(foreign)[hc_foreign_hash_count(foreign) - 1],
                                    error));
    if (foreign->has_only_ranks && foreign->hashes.size) {
        foreign->precision = shape->precision;
        HC_TRY(hc_foreign_make_dense(shape->profile, foreign, error));
    }
    if (!foreign->ranks.size)
        return hc_sketch_add(shape, sketch, hc_foreign_hashes_of(foreign), hc_foreign_hash_count(foreign), error);
    hc_foreign_lower_precision(shape->profile, foreign, shape->precision);
    hc_foreign_swap_order(shape->profile, foreign);
    /* DataSketches has ranks up to 63, but one ID in 2^47 or fewer reaches beyond ours. */
    unsigned highest = 65 - shape->precision;
    bool reaches_beyond = hc_byte_range_of(foreign->ranks.data, foreign->ranks.size).most > highest;
    for (size_t i = 0; reaches_beyond && i < foreign->ranks.size; i++)
        foreign->ranks.data[i] = (uint8_t)HC_MIN(foreign->ranks.data[i], highest);
    HC_TRY(hc_sketch_merge_ranks(shape, sketch, foreign->ranks.data, error));
    if (hc_sketch_ranks(sketch))
        sketch->id_types |= foreign->id_types;
    return hc_sketch_add_id_types(shape, sketch, &(unsigned){0}, error);
}
