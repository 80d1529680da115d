/* Sound files, one for each encoding, codec, layout of lists and writer's quirk, with what they hold. */
#ifndef HC_TESTS_PARQUET_SAMPLES_H
#define HC_TESTS_PARQUET_SAMPLES_H

#include "helpers/parquet_building.h"

/* Parts of plans. */
#define LEAF(of, how)                                               \
    {                                                               \
        .name = "id", .repetition = HC_PQ_##how, .type = HC_PQ_##of \
    }
#define PAGE(kind, coding, count, bytes) \
    .type = HC_PQ_##kind, .encoding = HC_PQ_##coding, .entries = (count), .values = BYTES(bytes)
#define ONE_TWO_THREE "\1\0\0\0\2\0\0\0\3\0\0\0"
#define PLAIN_PAGE PAGE(DATA_PAGE, PLAIN, 3, ONE_TWO_THREE)
#define DICTIONARY_PAGE_OF_3 PAGE(DICTIONARY_PAGE, PLAIN, 3, ONE_TWO_THREE)
/* Two bits each: a run of 2, 2, 2, and then 0 in a packed group. */
#define INDEX_PAGE_OF_4 PAGE(DATA_PAGE, RLE_DICTIONARY, 4, "\2\6\2\3\0\0")

typedef struct {
    const char *title;
    const char *column; /* its name and type */
    const char *values; /* as the short way gives them, and then the counts of values and nulls */
    file_plan plan;
} sample;

extern const sample samples[];
extern const size_t sample_count;

#endif
