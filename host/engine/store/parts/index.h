/* A store's index lists the values that each part has of each key, so that a report opens only the parts that can pass
 * --where. It is only a cache: a part that it does not describe, or that has changed since, is opened.
 *
 *   text: a sketch file that has the store's keys and no groups
 *   for each part: text name, varint size, text version, text description
 *   XXH64 of all that, with the seed 1
 *
 * A description is 8 bytes that stand for the part's columns and its keys' types, and for each key a text: empty if the
 * part has too many values, or else the byte 1 and each value as a text. */
#ifndef HC_ENGINE_STORE_PARTS_INDEX_H
#define HC_ENGINE_STORE_PARTS_INDEX_H

#include "engine/aggregate/sketches.h"
#include "input/listing/listing.h"

#define HC_INDEX_NAME ".index"

typedef struct {
    hc_buffer bytes;
    hc_sketches *head; /* NULL if there is no index */
    hc_view head_bytes;
    hc_buffer entries; /* ascending by name */
    hc_buffer learned; /* entries of the parts that this run has written */
} hc_index;

/* One that is missing, damaged or of an earlier layout describes no part. */
hc_index hc_index_read(const char *folder, const hc_options *options);
/* The same for one whose `bytes` are set, and all else zero. */
void hc_index_parse(hc_index *index, const hc_options *options);
void hc_index_free(hc_index *index);

/* Appends its description. */
hc_status hc_describe_part(const hc_sketches *part, hc_buffer *bytes, hc_error *error);
/* The description of a part that has just been written. The ETag is empty on a disk. All three are borrowed. */
hc_status hc_index_learn(hc_index *index, const char *name, const char *etag, hc_view bytes, hc_error *error);
/* A new index of the parts. It reads those that it knows nothing of. `sample` has their keys. */
hc_status hc_index_encode(hc_index *index, const hc_listing *parts, const hc_sketches *sample,
                          const hc_options *options, hc_buffer *bytes, hc_error *error);

#endif
