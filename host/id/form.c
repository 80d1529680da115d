/* Canonical forms, and the counters that they stand for. */
#include <math.h>
#include <xxhash.h>

#include "id/calendar.h"
#include "id/canonical.h"
#include "id/staged_forms.h"
#include "id/text.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define THE_ONE_NAN UINT64_C(0x7ff8000000000000)

enum {
    NUMBER_SIZE = 8,
    CLOCK_SIZE = 12
};

static uint64_t sortable_bits(double number)
{
    uint64_t bits = THE_ONE_NAN;
    if (!isnan(number))
        memcpy(&bits, &number, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits ^ SIGN_BIT;
}

double hc_id_form_float(hc_view form)
{
    uint64_t bits = hc_load_be64(form.data + 1);
    bits = bits & SIGN_BIT ? bits ^ SIGN_BIT : ~bits;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static hc_view payload_of(const hc_id *id, uint8_t space[CLOCK_SIZE])
{
    if (id->tag == HC_TAG_TEXT)
        return id->text;
    uint64_t first = id->tag == HC_TAG_FLOAT ? sortable_bits(id->real) : (uint64_t)id->whole ^ SIGN_BIT;
    first = __builtin_bswap64(first);
    memcpy(space, &first, sizeof first);
    if (id->tag == HC_TAG_INTEGER || id->tag == HC_TAG_FLOAT)
        return (hc_view){space, NUMBER_SIZE};
    uint32_t second = __builtin_bswap32(id->nanoseconds);
    memcpy(space + sizeof first, &second, sizeof second);
    return (hc_view){space, CLOCK_SIZE};
}

static uint64_t counter_of_payload(hc_id_tag tag, hc_view payload)
{
    return XXH64(payload.data, payload.size, tag == HC_TAG_TEXT ? 0 : tag);
}

uint64_t hc_id_counter(const hc_id *id)
{
    uint8_t space[CLOCK_SIZE];
    return id->tag == HC_TAG_INTEGER ? (uint64_t)id->whole : counter_of_payload(id->tag, payload_of(id, space));
}

uint64_t hc_id_form_counter(hc_view form)
{
    if (form.data[0] == HC_TAG_INTEGER)
        return (uint64_t)hc_id_form_integer(form);
    return counter_of_payload(form.data[0], (hc_view){form.data + 1, form.size - 1});
}

static hc_status append_form(const hc_id *id, hc_buffer *forms, hc_error *error)
{
    uint8_t space[CLOCK_SIZE];
    hc_view payload = payload_of(id, space);
    HC_TRY(hc_buffer_append_le(forms, id->tag, 1, error));
    return hc_buffer_append(forms, payload.data, payload.size, error);
}

hc_status hc_id_append_form(hc_identifier *identifier, const hc_values *values, size_t index, hc_buffer *forms,
                            hc_error *error)
{
    hc_id id;
    HC_TRY(hc_id_of_value(identifier, values->type, values->data + index * values->type.width, &id, error));
    return append_form(&id, forms, error);
}

hc_status hc_stage_plain_texts(hc_staged_forms *staged, const hc_values *values, size_t *index, size_t end,
                               const uint64_t *places, hc_error *error)
{
    if (values->type.storage != HC_STORED_VIEW || values->type.meaning != HC_MEANS_ITSELF)
        return HC_OK;
    size_t first = *index;
    const hc_view *texts = (const hc_view *)values->data + first;
    size_t count = 0;
    size_t size = 0;
    for (; first + count < end && hc_is_surely_plain_text(texts[count]); count++)
        size += 1 + texts[count].size;
    HC_TRY(hc_buffer_reserve(&staged->bytes, staged->bytes.size + size, error));
    HC_TRY(hc_buffer_reserve(&staged->views, staged->views.size + count * sizeof(hc_view), error));
    HC_TRY(hc_buffer_reserve(&staged->places, staged->places.size + count * sizeof(size_t), error));
    uint8_t *form = staged->bytes.data + staged->bytes.size;
    hc_view *views = (hc_view *)staged->views.data + staged->count;
    size_t *staged_places = (size_t *)staged->places.data + staged->count;
    for (size_t i = 0; i < count; i++) {
        hc_view text = texts[i];
        *form = HC_TAG_TEXT;
        /* A copy of fixed size needs no call, and both sides have padding. */
        if (text.size <= HC_PADDING)
            memcpy(form + 1, text.data, HC_PADDING);
        else
            memcpy(form + 1, text.data, text.size);
        form += views[i].size = 1 + text.size;
        staged_places[i] = places ? places[i] : first + i;
    }
    staged->bytes.size += size;
    staged->views.size += count * sizeof *views;
    staged->places.size += count * sizeof *staged_places;
    staged->count += count;
    *index += count;
    return HC_OK;
}

hc_status hc_stage_unless_whole(hc_staged_forms *staged, hc_identifier *identifier, const hc_values *values,
                                size_t index, size_t place, bool *is_whole, uint64_t *counter, hc_error *error)
{
    size_t next = index;
    *is_whole = false;
    HC_TRY(hc_stage_plain_texts(staged, values, &next, index + 1, &(uint64_t){place}, error));
    if (next > index)
        return HC_OK;
    hc_id id;
    HC_TRY(hc_id_of_value(identifier, values->type, values->data + index * values->type.width, &id, error));
    *is_whole = id.tag == HC_TAG_INTEGER;
    if (*is_whole) {
        *counter = (uint64_t)id.whole;
        return HC_OK;
    }
    size_t start = staged->bytes.size;
    HC_TRY(append_form(&id, &staged->bytes, error));
    return hc_stage_appended(staged, start, place, error);
}

static bool is_canonical_float(hc_view form)
{
    double number = hc_id_form_float(form);
    return isnan(number) ? hc_load_be64(form.data + 1) == sortable_bits(NAN) : isinf(number) || trunc(number) != number;
}

bool hc_id_form_is_valid(hc_view form)
{
    int64_t number;
    switch (form.size ? form.data[0] : 0) {
    case HC_TAG_INTEGER:
        return form.size == 1 + NUMBER_SIZE;
    case HC_TAG_FLOAT:
        return form.size == 1 + NUMBER_SIZE && is_canonical_float(form);
    case HC_TAG_INSTANT:
    case HC_TAG_TIME:
        return form.size == 1 + CLOCK_SIZE && hc_load_be32(form.data + 1 + NUMBER_SIZE) < HC_NANOSECONDS_PER_SECOND;
    case HC_TAG_TEXT:
        return !hc_parse_plain_int64((hc_view){form.data + 1, form.size - 1}, &number);
    default:
        return false;
    }
}
