/* Each system's byte layout, to and from an hc_foreign_sketch. */
#ifndef HC_SKETCH_INTERCHANGE_CODEC_H
#define HC_SKETCH_INTERCHANGE_CODEC_H

#include "base/cursor.h"
#include "id/foreign/foreign.h"
#include "sketch/interchange/foreign_sketch.h"
#include "sketch/interchange/profile.h"

/* The modifiers of a column of type hll. Postgres unites only values that agree in all four. */
typedef struct {
    unsigned precision;
    unsigned register_width;
    int explicit_threshold; /* -1: as many hashes as take the room of the registers */
    bool may_be_sparse;
} hc_postgres_type;

#define HC_POSTGRES_TYPE_WITH(precision) ((hc_postgres_type){precision, 5, -1, true})

/* As SQL spells it: "hll", "hll(14)", ... "hll(14,5,-1,1)". */
hc_status hc_parse_postgres_type(const char *text, hc_postgres_type *type, hc_error *error);

/* An encoder may change the sketch that it is given. Its hashes are ascending. */
hc_status hc_datasketches_hll_encode(hc_foreign_sketch *foreign, hc_buffer *bytes, hc_error *error);
hc_status hc_theta_encode(const hc_foreign_sketch *foreign, hc_buffer *bytes, hc_error *error);
hc_status hc_postgres_encode(hc_foreign_sketch *foreign, const hc_postgres_type *type, hc_buffer *bytes,
                             hc_error *error);
hc_status hc_redis_encode(hc_foreign_sketch *foreign, hc_buffer *bytes, hc_error *error);
hc_status hc_bigquery_encode(hc_foreign_sketch *foreign, uint64_t values, hc_buffer *bytes, hc_error *error);

/* A decoder is given an empty `hll`. */
hc_status hc_datasketches_hll_decode(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error);
hc_status hc_theta_decode(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error);
hc_status hc_postgres_decode(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error);
hc_status hc_redis_decode(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error);
hc_status hc_bigquery_decode(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error);

/* The third byte of whatever DataSketches writes. */
enum {
    HC_FAMILY_COMPACT_THETA = 3,
    HC_FAMILY_HLL = 7
};

/* The field at `index` among fields of `width` bits, packed from the high bit of the first byte. */
static inline uint64_t hc_high_first_field(const uint8_t *packed, size_t index, unsigned width)
{
    uint64_t field = 0;
    for (size_t bit = index * width, end = bit + width; bit < end;) {
        unsigned taken = (unsigned)HC_MIN(8 - bit % 8, end - bit);
        field = field << taken | (uint8_t)(packed[bit / 8] << bit % 8) >> (8 - taken);
        bit += taken;
    }
    return field;
}

/* Six-bit registers, packed from the low bit: four in three bytes. */
static inline void hc_unpack_six_bit_ranks(const uint8_t *packed, hc_buffer *ranks)
{
    for (size_t i = 0; i < ranks->size; i++) {
        const uint8_t *three = packed + i / 4 * 3;
        ranks->data[i] = (three[0] | three[1] << 8 | three[2] << 16) >> i % 4 * 6 & 63;
    }
}

#endif
