/* The forms of several values side by side, for a table that takes them in one call. All zeros is empty. */
#ifndef HC_ID_STAGED_FORMS_H
#define HC_ID_STAGED_FORMS_H

#include "base/isa.h"
#include "id/identity.h"
#include "id/text.h"

typedef struct {
    hc_buffer bytes;
    hc_buffer views;
    hc_buffer places; /* for each form, the caller's note of where it came from */
    size_t count;
} hc_staged_forms;

static inline void hc_staged_forms_clear(hc_staged_forms *staged)
{
    staged->bytes.size = staged->views.size = staged->places.size = staged->count = 0;
}

/* Stages what the caller has appended to `bytes` since they had the size `start`. */
static inline hc_status hc_stage_appended(hc_staged_forms *staged, size_t start, size_t place, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&staged->views, staged->views.size + sizeof(hc_view), error));
    ((hc_view *)staged->views.data)[staged->count].size = staged->bytes.size - start;
    staged->views.size += sizeof(hc_view);
    staged->count++;
    return hc_buffer_append(&staged->places, &place, sizeof place, error);
}

static inline hc_status hc_stage_form(hc_staged_forms *staged, hc_view form, size_t place, hc_error *error)
{
    HC_TRY(hc_buffer_append(&staged->bytes, form.data, form.size, error));
    return hc_stage_appended(staged, staged->bytes.size - form.size, place, error);
}

/* Stages the values from `*index` on, for as long as they are plainly texts: far quicker than by way of their forms.
 * `*index` moves past them, but not past `end`. Their places are the first of `places`, or if that is NULL their
 * indices. */
hc_status hc_stage_plain_texts(hc_staged_forms *staged, const hc_values *values, size_t *index, size_t end,
                               const uint64_t *places, hc_error *error);

/* Stages the value's form; but a whole number is not staged, and gives its counter. */
hc_status hc_stage_unless_whole(hc_staged_forms *staged, hc_identifier *identifier, const hc_values *values,
                                size_t index, size_t place, bool *is_whole, uint64_t *counter, hc_error *error);

/* After the last form, when the bytes have stopped moving. */
static inline const hc_view *hc_staged_views(hc_staged_forms *staged)
{
    hc_view *views = (hc_view *)staged->views.data;
    for (size_t i = 0, start = 0; i < staged->count; start += views[i++].size)
        views[i].data = staged->bytes.data + start;
    return views;
}

static inline size_t hc_staged_place(const hc_staged_forms *staged, size_t index)
{
    return ((const size_t *)staged->places.data)[index];
}

static inline void hc_staged_forms_free(hc_staged_forms *staged)
{
    hc_buffer_free(&staged->bytes);
    hc_buffer_free(&staged->views);
    hc_buffer_free(&staged->places);
}

#endif
