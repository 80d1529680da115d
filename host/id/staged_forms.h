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

/* Stages a value that is plainly a text, far quicker than by way of its form. `is_staged` says whether it was. */
HC_ALWAYS_INLINE hc_status hc_stage_if_plain_text(hc_staged_forms *staged, const hc_values *values, size_t index,
                                                  size_t place, bool *is_staged, hc_error *error)
{
    *is_staged = false;
    if (values->type.storage != HC_STORED_VIEW || values->type.meaning != HC_MEANS_ITSELF)
        return HC_OK;
    hc_view text = ((const hc_view *)values->data)[index];
    if (!hc_is_surely_plain_text(text))
        return HC_OK;
    *is_staged = true;
    size_t start = staged->bytes.size;
    HC_TRY(hc_buffer_reserve(&staged->bytes, start + 1 + text.size, error));
    uint8_t *form = staged->bytes.data + start;
    staged->bytes.size = start + 1 + text.size;
    form[0] = HC_TAG_TEXT;
    /* A copy of fixed size needs no call, and both sides have padding. */
    if (text.size <= HC_PADDING)
        memcpy(form + 1, text.data, HC_PADDING);
    else
        memcpy(form + 1, text.data, text.size);
    return hc_stage_appended(staged, start, place, error);
}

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
