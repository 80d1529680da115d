/* What a part remembers of the groups that `forget` has dropped, so that they stay dropped when its partition is
 * counted again. It is a run of marks, in ascending byte order:
 *
 *   | 4 bytes: a bit for each key that the condition tested | 8 bytes: a hash of the group's values of those keys |
 *
 * The condition's verdict depends on those values alone. So after `forget --where 'who = X'` a late row of X is dropped
 * whatever its other keys are, and X is written nowhere. */
#ifndef HC_ENGINE_STORE_PARTS_FORGOTTEN_H
#define HC_ENGINE_STORE_PARTS_FORGOTTEN_H

#include "engine/aggregate/sketches.h"

enum {
    HC_MARK_SIZE = 12
};

hc_status hc_add_mark(hc_buffer *marks, uint32_t tested_keys, hc_view key, hc_error *error);
/* Also drops repeats. */
void hc_sort_marks(hc_buffer *marks);
bool hc_marks_are_valid(hc_view marks);

/* The first group that a mark covers, or NULL. */
const hc_group *hc_find_forgotten(hc_view marks, const hc_sketches *sketches);
void hc_drop_forgotten(hc_view marks, hc_sketches *sketches);

#endif
