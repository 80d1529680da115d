/* The hashes that other systems use. All may read HC_PADDING bytes past the end. */
#ifndef HC_ID_FOREIGN_HASHES_H
#define HC_ID_FOREIGN_HASHES_H

#include "base/view.h"

typedef struct {
    uint64_t first;
    uint64_t second;
} hc_hash_pair;

/* Austin Appleby's. */
hc_hash_pair hc_murmur3_x64_128(hc_view bytes, uint32_t seed);
uint64_t hc_murmur64a(hc_view bytes, uint64_t seed);
/* Geoff Pike's, in BigQuery's HLL++. */
uint64_t hc_fingerprint2011(hc_view bytes);

#endif
