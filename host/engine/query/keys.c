#include "engine/query/keys.h"

#include <inttypes.h>
#include <stdio.h>

#include "id/calendar.h"
#include "id/identity.h"

static hc_key parse_key(hc_view text, hc_bucket coarsest)
{
    const uint8_t *colon = text.size ? memrchr(text.data, ':', text.size) : NULL;
    if (colon) {
        size_t column_size = (size_t)(colon - text.data);
        hc_view suffix = {colon + 1, text.size - column_size - 1};
        for (hc_bucket bucket = HC_BUCKET_HOUR; bucket <= coarsest; bucket++)
            if (hc_view_equals(suffix, hc_view_of(hc_bucket_name(bucket))))
                return (hc_key){.column = {text.data, column_size}, .bucket = bucket};
    }
    return (hc_key){.column = text};
}

hc_key hc_parse_key(hc_view text)
{
    return parse_key(text, HC_BUCKET_MONTH);
}

hc_key hc_parse_asked_key(hc_view text, const hc_names *names)
{
    hc_key key = parse_key(text, HC_BUCKET_YEAR);
    for (size_t i = 0; key.bucket > HC_BUCKET_MONTH && names && i < names->count; i++)
        if (hc_loosely_equals(text, hc_view_of(names->items[i])))
            return hc_parse_key(text);
    return key;
}

hc_status hc_check_keys(const hc_names *keys, hc_error *error)
{
    if (keys->count > HC_MOST_KEYS)
        return hc_fail(error, HC_BAD_USAGE, "--by takes at most %d keys", HC_MOST_KEYS);
    return hc_names_refuse_repeats(keys, "key", error);
}

hc_view hc_form_of_bucket(int64_t number, hc_bucket_form *space)
{
    uint64_t ordered = __builtin_bswap64((uint64_t)number ^ (UINT64_C(1) << 63));
    space->bytes[0] = HC_TAG_INTEGER;
    memcpy(space->bytes + 1, &ordered, sizeof ordered);
    return (hc_view){space->bytes, HC_INTEGER_FORM_SIZE};
}

hc_view hc_part_of_bucket(hc_bucket bucket, int64_t number, hc_bucket_form *space)
{
    if (bucket != HC_BUCKET_QUARTER)
        return hc_form_of_bucket(bucket == HC_BUCKET_YEAR ? 1970 + number : number, space);
    int64_t years = hc_floor_divide(number, 4);
    int size = snprintf((char *)space->bytes, sizeof space->bytes, "%c%.4" PRId64 "-Q%d", HC_TAG_TEXT, 1970 + years,
                        (int)(number - 4 * years) + 1);
    return (hc_view){space->bytes, (size_t)size};
}

bool hc_bucket_of_part(hc_bucket bucket, hc_view form, int64_t *number)
{
    hc_error ignored;
    if (bucket > HC_BUCKET_MONTH)
        return hc_form_bucket(form, bucket, number, &ignored) == HC_OK;
    *number = hc_id_form_integer(form);
    return true;
}

hc_status hc_key_bucket(const hc_key *key, hc_stored_time stored, hc_view form, int64_t *number, hc_error *error)
{
    if (stored.bucket == HC_BUCKET_NONE)
        return hc_read_bucket(form, key->bucket, &key->reading, number, error);
    *number = hc_id_form_integer(form);
    if (stored.is_utc_hour)
        HC_TRY(hc_regroup_hour(key->reading.zone, number, error));
    *number = hc_bucket_of(key->bucket, hc_bucket_start(stored.bucket, *number));
    return HC_OK;
}

hc_status hc_key_append_part(hc_buffer *key, hc_view form, hc_error *error)
{
    HC_TRY(hc_buffer_append_varint(key, form.size, error));
    return hc_buffer_append(key, form.data, form.size, error);
}

void hc_key_split(hc_view key, size_t count, hc_view *parts)
{
    for (size_t i = 0; i < count; i++)
        parts[i] = hc_key_take_part(&key);
}

hc_status hc_key_append_label(hc_key key, hc_view form, hc_buffer *text, hc_error *error)
{
    if (key.bucket == HC_BUCKET_NONE || key.bucket > HC_BUCKET_MONTH)
        return hc_id_append_label(form, text, error);
    return hc_bucket_append_label(key.bucket, hc_id_form_integer(form), text, error);
}
