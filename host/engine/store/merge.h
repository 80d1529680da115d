/* Merges two collections of sketches, or says why they cannot be merged. hc_merge checks, and then copies. */
#ifndef HC_ENGINE_STORE_MERGE_H
#define HC_ENGINE_STORE_MERGE_H

#include "engine/aggregate/sketches.h"

/* These fail, naming the difference, unless IDs were hashed alike for both; */
hc_status hc_sketches_check_alike(const hc_sketches *a, const hc_sketches *b, bool allow_downgrade, hc_error *error);
/* or unless they also have the same keys and zone; */
hc_status hc_check_same_grouping(const hc_sketches *a, const hc_sketches *b, bool allow_downgrade, hc_error *error);
/* or unless they have the same columns in any order, or one each that the options' --join-as joins. */
hc_status hc_check_same_columns(const hc_sketches *a, const hc_sketches *b, const hc_options *options, hc_error *error);

typedef enum {
    HC_MATCH_BY_NAME, /* `into` has all columns of the other. Any further one becomes HC_UNCOUNTED in its groups. */
    HC_MATCH_THE_ONE  /* each has one column, whatever its name */
} hc_column_match;

/* For sketches of the same grouping. */
hc_status hc_merge_copy(hc_sketches *into, const hc_sketches *other, hc_column_match match, hc_error *error);
/* The same, but afterwards `other` can only be destroyed. If both have one pool, its groups may be moved. */
hc_status hc_merge_move(hc_sketches *into, hc_sketches *other, hc_column_match match, hc_error *error);

/* Puts the columns in the order that a sketch file has. */
hc_status hc_sort_columns(hc_sketches *sketches, hc_error *error);
hc_status hc_rename(hc_names *names, size_t index, const char *name, hc_error *error);

/* mixed_keys.c: stops a merge in which one value would become two groups, because the sketches had the key in different
 * types. scan/mixed_types.h does the same for the files of one run. */

/* Both have the same keys. */
hc_status hc_check_key_types(const hc_sketches *a, const hc_sketches *b, hc_error *error);

#endif
