/* Keys in a table: their forms (id/identity.h) become typed cells, and those become labels when a text is asked for. */
#ifndef HC_ENGINE_OUTPUT_KEYS_H
#define HC_ENGINE_OUTPUT_KEYS_H

#include "base/table.h"
#include "engine/aggregate/sketches.h"

/* The field is named PREFIX and NAME, such as "group." and "ts:day". `type` matters only without a bucket. */
void hc_table_add_key(hc_table *table, const char *prefix, const char *name, hc_bucket bucket, hc_key_type type);
/* For such a field. An empty form is null, and a bucket's form is that of hc_part_of_bucket. */
void hc_table_put_key(hc_table *table, hc_view form);

/* The same for all the keys of some sketches, and for all the parts of one of their groups' keys. */
void hc_table_add_keys(hc_table *table, const char *prefix, const hc_sketches *sketches);
void hc_table_put_keys(hc_table *table, hc_view key);

#endif
