/* --where over the keys of stored groups. */
#ifndef HC_ENGINE_QUERY_GROUP_FILTER_H
#define HC_ENGINE_QUERY_GROUP_FILTER_H

#include "engine/query/functions/constants.h"
#include "engine/query/key_type.h"
#include "engine/query/keys.h"
#include "engine/query/options.h"
#include "engine/query/time_tests.h"

typedef struct hc_group_filter hc_group_filter;

/* What sketches say of their groups' keys. */
typedef struct {
    const hc_names *names;
    hc_id_rule rule;
    const char *zone; /* empty for UTC */
} hc_stored_keys;

/* Fails if a tested key is not stored. Without --where, every group passes, and so does each under the tests of
 * a --window's key. The options are borrowed. */
hc_status hc_group_filter_bind(const hc_options *options, hc_stored_keys keys, hc_group_filter **filter,
                               hc_error *error);
/* The same for a metric's FILTER, with the keys and flags of `where`. `test` is a part of `metric`'s text. */
hc_status hc_group_filter_bind_metric(const hc_group_filter *where, hc_flag_text metric, hc_view test,
                                      hc_group_filter **filter, hc_error *error);
/* Those tests of a --window's key. */
const hc_time_tests *hc_group_filter_time_tests(const hc_group_filter *filter);
/* Whether no group can fail. */
bool hc_group_filter_is_empty(const hc_group_filter *filter);
void hc_group_filter_destroy(hc_group_filter *filter);

/* In place of a stored key's part, for a call that reads some. */
#define HC_COMPUTED SIZE_MAX

/* Where an asked key comes from. */
typedef struct {
    hc_key key;
    size_t part;
    hc_stored_time stored;
    const hc_group_filter *filter; /* which works it out, if it is HC_COMPUTED */
} hc_key_source;

/* For a key of --by, or a stored key's own text. It lasts as long as the filter does. hc_add_stored_key gives the text
 * by which a result knows `source->key`. */
hc_status hc_group_filter_find(hc_group_filter *filter, const char *text, hc_key_source *source, hc_error *error);

/* The value of a computed key in a stored group, before its bucket. It lasts until `constants`, which start as zeros,
 * are used again or freed. Safe on any thread, once all keys have been found. */
hc_status hc_key_source_compute(const hc_key_source *source, hc_view key, hc_constants *constants, hc_view *form,
                                hc_error *error);
/* `stored` are the types of the stored keys. */
hc_key_type hc_key_source_type(const hc_key_source *source, const hc_key_type *stored);

/* Whether the run's zones could give a stored timestamp another day than a count of its rows would. */
bool hc_group_filter_doubts_timestamps(const hc_group_filter *filter);
/* Fails if it does, and this value of a plain key is a timestamp. */
hc_status hc_group_filter_check_zone(const hc_group_filter *filter, size_t part, hc_view form, hc_error *error);

/* Safe on any thread that has its own `scratch`. Fails if the verdict hangs on a value that cannot be compared. */
hc_status hc_group_filter_test(const hc_group_filter *filter, hc_view key, hc_buffer *scratch, bool *passes,
                               hc_error *error);

/* A bit for each stored key on which the verdict depends. */
uint32_t hc_group_filter_tested_keys(const hc_group_filter *filter);

/* Whether a group could pass whose every key has one of the `values` for it: a run of key parts, or NULL data for any
 * value. */
hc_status hc_group_filter_may_pass(const hc_group_filter *filter, const hc_view *values, hc_buffer *scratch,
                                   bool *may_pass, hc_error *error);

#endif
