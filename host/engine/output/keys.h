/* Keys in a table: their forms (id/identity.h) become typed cells, and those become labels when a text is asked for. */
#ifndef HC_ENGINE_OUTPUT_KEYS_H
#define HC_ENGINE_OUTPUT_KEYS_H

#include "base/table.h"
#include "engine/aggregate/sketches.h"

/* The field is named PREFIX and NAME, such as "group." and "ts:day". `type` matters only without a bucket. */
void hc_table_add_key(hc_table *table, const char *prefix, const char *name, hc_bucket bucket, hc_key_type type);
/* A batch of cells for such a field. An empty form is null, and a bucket's form is that of hc_part_of_bucket. A text's
 * form has padding. */
void hc_table_put_forms(hc_table *table, const hc_view *forms, size_t count);

/* The same for all the keys of some sketches, and for all the parts of their groups' keys, which are used up. */
void hc_table_add_keys(hc_table *table, const char *prefix, const hc_sketches *sketches);
void hc_table_put_keys(hc_table *table, hc_view *keys, size_t count);
/* One group's key, so many times. */
void hc_table_repeat_keys(hc_table *table, hc_view key, size_t count);

#endif
