#include "sketch/interchange/foreign_sketch.h"

#include <stdlib.h>

#include "id/foreign/foreign.h"
#include "kernels/hash.h"

void hc_foreign_sketch_free(hc_foreign_sketch *foreign)
{
    hc_buffer_free(&foreign->hashes);
    hc_buffer_free(&foreign->ranks);
}

hc_status hc_append_zeros(hc_buffer *bytes, size_t size, uint8_t **zeros, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(bytes, bytes->size + size, error));
    *zeros = memset(bytes->data + bytes->size, 0, size);
    bytes->size += size;
    return HC_OK;
}

hc_status hc_foreign_start_ranks(hc_foreign_sketch *foreign, unsigned precision, hc_error *error)
{
    foreign->precision = foreign->most_precision = precision;
    foreign->ranks.size = 0;
    uint8_t *ranks;
    return hc_append_zeros(&foreign->ranks, (size_t)1 << precision, &ranks, error);
}

void hc_foreign_sort_hashes(hc_foreign_sketch *foreign)
{
    uint64_t *hashes = hc_foreign_hashes_of(foreign);
    size_t count = hc_foreign_hash_count(foreign);
    if (!count)
        return;
    qsort(hashes, count, sizeof *hashes, hc_order_of_uint64);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (hashes[i] != hashes[kept - 1])
            hashes[kept++] = hashes[i];
    foreign->hashes.size = kept * sizeof *hashes;
}

static bool has_our_order(hc_hash_profile profile)
{
    return profile == HC_HASH_DATASKETCHES || profile == HC_HASH_BIGQUERY;
}

/* From our number of a register to theirs, and back. */
static size_t other_index(hc_hash_profile profile, size_t index, unsigned precision)
{
    return has_our_order(profile) ? index : hc_reverse_bits(index) >> (64 - precision);
}

void hc_foreign_swap_order(hc_hash_profile profile, hc_foreign_sketch *foreign)
{
    uint8_t *ranks = foreign->ranks.data;
    for (size_t i = 0; !has_our_order(profile) && i < foreign->ranks.size; i++) {
        size_t other = other_index(profile, i, foreign->precision);
        if (i < other) {
            uint8_t rank = ranks[i];
            ranks[i] = ranks[other];
            ranks[other] = rank;
        }
    }
}

hc_status hc_foreign_make_dense(hc_hash_profile profile, hc_foreign_sketch *foreign, hc_error *error)
{
    if (foreign->ranks.size)
        return HC_OK;
    unsigned precision = foreign->precision;
    HC_TRY(hc_foreign_start_ranks(foreign, precision, error));
    for (size_t i = 0; i < hc_foreign_hash_count(foreign); i++) {
        uint64_t hash = hc_foreign_hashes_of(foreign)[i];
        if (profile == HC_HASH_POSTGRES && hash == HC_POSTGRES_RANKLESS_HASH)
            continue;
        uint8_t *rank = &foreign->ranks.data[other_index(profile, hc_register_of(hash, precision), precision)];
        *rank = (uint8_t)HC_MAX(*rank, hc_rank_of(hash, precision));
    }
    return HC_OK;
}

/* BigQuery chooses the register by the top bits, and the others by the low ones. Except in DataSketches, the bit that
 * is given up starts the rank. */
void hc_foreign_lower_precision(hc_hash_profile profile, hc_foreign_sketch *foreign, unsigned precision)
{
    uint8_t *ranks = foreign->ranks.data;
    for (; foreign->precision > precision; foreign->precision--) {
        size_t half = foreign->ranks.size /= 2;
        for (size_t i = 0; i < half; i++)
            if (profile == HC_HASH_DATASKETCHES)
                ranks[i] = HC_MAX(ranks[i], ranks[half + i]);
            else if (profile == HC_HASH_BIGQUERY)
                ranks[i] = ranks[2 * i] ? ranks[2 * i] + 1 : ranks[2 * i + 1] > 0;
            else
                ranks[i] = ranks[i] ? ranks[i] + 1 : ranks[half + i] > 0;
    }
}
