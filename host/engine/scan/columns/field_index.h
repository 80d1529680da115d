/* Finds a reader's fields by name, in time that does not grow with their number. */
#ifndef HC_ENGINE_SCAN_COLUMNS_FIELD_INDEX_H
#define HC_ENGINE_SCAN_COLUMNS_FIELD_INDEX_H

#include "input/reader.h"

/* All zeros at first. */
typedef struct {
    hc_buffer entries; /* sorted by a hash that names share if they are alike */
    hc_buffer names;   /* in the same order */
    size_t count;
} hc_field_index;

/* Again whenever the reader has gained a field. */
hc_status hc_field_index_build(hc_field_index *index, const hc_reader *reader, hc_error *error);
void hc_field_index_free(hc_field_index *index);
/* As hc_match_name. */
size_t hc_match_field(const hc_field_index *index, hc_view name, size_t *field);

#endif
