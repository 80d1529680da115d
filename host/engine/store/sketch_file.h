/* store/ saves, loads and merges sketches, and keeps them up to date.
 *
 * The sketch file, which docs/file-format.md describes byte by byte. Its frame (frame.h) holds these sections:
 *
 *   HEAD, perhaps `type`, any number of GRPS, perhaps GAPS, perhaps `file` or `part`, DONE */
#ifndef HC_ENGINE_STORE_SKETCH_FILE_H
#define HC_ENGINE_STORE_SKETCH_FILE_H

#include "base/replace_file.h"
#include "engine/aggregate/sketches.h"
#include "engine/query/group_filter.h"
#include "engine/store/frame.h"

enum {
    HC_FLAG_VALUES_UNKNOWN = 1
};

/* Into a replacement that the caller begins and ends. `ledger` is the payload of the `file` section, or empty. */
hc_status hc_sketch_file_write(const hc_sketches *sketches, hc_view ledger, hc_replacement *file, hc_error *error);

/* `ledger` may be NULL. */
hc_status hc_sketch_file_read(hc_source *source, const hc_options *options, hc_sketches **sketches, hc_buffer *ledger,
                              hc_error *error);

/* Which groups to keep, of sketches that have keys. The others are still checked. */
typedef struct {
    /* Before each file's first group. */
    hc_status (*begin)(void *context, const hc_sketches *head, hc_error *error);
    /* On any thread, each with its own `scratch`. */
    hc_status (*keeps)(void *context, hc_view key, hc_buffer *scratch, bool *kept, hc_error *error);
    void *context;
} hc_group_choice;

/* `choice` may be NULL. */
hc_status hc_sketch_file_read_some(hc_source *source, const hc_options *options, const hc_group_choice *choice,
                                   hc_sketches **sketches, hc_buffer *ledger, hc_error *error);

/* The first format that has this kind and hash. */
static inline uint32_t hc_first_version_with(const hc_shape *shape)
{
    return shape->kind == HC_KIND_PACKED || shape->profile == HC_HASH_BIGQUERY ? HC_NEWEST_FILE_VERSION
                                                                               : HC_FILE_VERSION;
}

/* The lowest format that can hold them. */
uint32_t hc_sketch_file_version(const hc_sketches *sketches);

static inline hc_stored_keys hc_keys_of(const hc_sketches *sketches)
{
    return (hc_stored_keys){&sketches->keys, sketches->id_rule, sketches->zone};
}

/* One key's value, which is checked. An empty form is null. */
hc_status hc_take_key_part(hc_view *cursor, hc_bucket bucket, hc_view *form, hc_error *error);

#endif
