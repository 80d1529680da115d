/* Questions about whole groups, which decide whether stored rows may be replaced. */
#ifndef HC_ENGINE_STORE_GROUPS_H
#define HC_ENGINE_STORE_GROUPS_H

#include "engine/aggregate/sketches.h"

/* The hashes of keys. All zeros is empty. */
typedef struct {
    hc_buffer hashes;
    bool is_sorted;
} hc_group_set;

/* Both pass over a group that has no rows, which only sketches without keys have. */
hc_status hc_group_set_add(hc_group_set *set, const hc_sketches *sketches, hc_error *error);
/* The first of the sketches' groups that is in the set, or NULL. */
const hc_group *hc_group_set_find_any(hc_group_set *set, const hc_sketches *sketches);

/* The first group of `old` that would change a sketch of `fresh` if it were merged into it, or NULL. `fresh` has all
 * the columns of `old`, whose sketches are changed. */
hc_status hc_find_lost_group(hc_sketches *old, const hc_sketches *fresh, const hc_group **lost, hc_error *error);

/* For a message: " in the group day=1, country=DE", or nothing without keys. */
hc_shown hc_show_group(const hc_sketches *sketches, const hc_group *group);

#endif
