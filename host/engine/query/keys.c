#include "engine/query/keys.h"

#include <inttypes.h>
#include <stdio.h>

#include "id/calendar.h"
#include "id/identity.h"

#define NAMING " AS "

/* Of the bucket that follows the colon, if the text ends there or goes on with a name. */
static hc_key split_at(hc_view text, size_t colon)
{
    hc_view rest = hc_view_from(text, colon + 1);
    for (hc_bucket bucket = HC_BUCKET_HOUR; bucket <= HC_BUCKET_YEAR; bucket++) {
        hc_view word = hc_view_of(hc_bucket_name(bucket));
        if (!hc_view_starts_with(rest, word))
            continue;
        hc_view after = hc_view_from(rest, word.size);
        bool is_named = hc_view_starts_with(after, hc_view_of(NAMING));
        if (is_named || !after.size)
            return (hc_key){.column = {text.data, colon},
                            .bucket = bucket,
                            .name = is_named ? hc_view_from(after, strlen(NAMING)) : text,
                            .is_named = is_named};
    }
    return (hc_key){.column = text, .name = text};
}

static hc_key split(hc_view text)
{
    hc_key key = {.column = text, .name = text};
    for (size_t i = 0; i < text.size && key.bucket == HC_BUCKET_NONE; i++)
        if (text.data[i] == ':')
            key = split_at(text, i);
    return key;
}

static bool reads_as_bucket(hc_view text)
{
    hc_key key = split(text);
    return key.is_named || (key.bucket != HC_BUCKET_NONE && key.bucket <= HC_BUCKET_MONTH);
}

hc_key hc_parse_labelled_key(hc_view text)
{
    if (text.size > 2 && text.data[0] == '"' && text.data[text.size - 1] == '"') {
        hc_view within = {text.data + 1, text.size - 2};
        if (reads_as_bucket(within))
            return (hc_key){.column = within, .name = within};
    }
    return split(text);
}

hc_key hc_parse_key(hc_view text)
{
    hc_key key = hc_parse_labelled_key(text);
    if (key.bucket > HC_BUCKET_MONTH) {
        key.column.size += strlen(":") + strlen(hc_bucket_name(key.bucket));
        key.bucket = HC_BUCKET_NONE;
    }
    return key;
}

const char *hc_key_heading(const char *stored)
{
    hc_key key = hc_parse_key(hc_view_of(stored));
    return key.is_named ? (const char *)key.name.data : stored;
}

static hc_status spell_stored_key(const hc_key *key, hc_buffer *text, hc_error *error)
{
    hc_view column = key->column;
    hc_view name = key->is_named ? key->name : column;
    if (key->bucket == HC_BUCKET_NONE)
        return hc_buffer_print(text, error, reads_as_bucket(name) ? "\"%.*s\"" : "%.*s", (int)name.size, name.data);
    HC_TRY(hc_buffer_print(text, error, "%.*s:%s", (int)column.size, column.data, hc_bucket_name(key->bucket)));
    return key->is_named ? hc_buffer_print(text, error, NAMING "%.*s", (int)name.size, name.data) : HC_OK;
}

hc_status hc_add_stored_key(hc_names *keys, const hc_key *key, hc_error *error)
{
    HC_SCOPED(hc_buffer) text = {0};
    HC_TRY(spell_stored_key(key, &text, error));
    if (hc_parse_labelled_key(hc_buffer_view(&text)).bucket != key->bucket &&
        hc_parse_key(hc_buffer_view(&text)).bucket != key->bucket)
        return hc_fail(error, HC_BAD_USAGE, "--by: the key '%s' would read as another bucket\n Rename its column",
                       hc_show(key->column).text);
    return hc_names_add(keys, hc_buffer_view(&text), error);
}

hc_status hc_check_keys(const hc_names *keys, hc_error *error)
{
    if (keys->count > HC_MOST_KEYS)
        return hc_fail(error, HC_BAD_USAGE, "--by takes at most %d keys", HC_MOST_KEYS);
    hc_view names[HC_MOST_KEYS];
    for (size_t i = 0; i < keys->count; i++) {
        names[i] = hc_parse_key(hc_view_of(keys->items[i])).name;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (hc_view_equals(names[earlier], names[i]))
                return hc_fail(error, HC_BAD_USAGE, "the key '%s' is named twice", hc_show(names[i]).text);
    }
    return HC_OK;
}

hc_status hc_append_quoted_name(hc_view name, hc_buffer *text, hc_error *error)
{
    HC_TRY(hc_buffer_append(text, "\"", 1, error));
    for (size_t i = 0; i < name.size; i++)
        HC_TRY(hc_buffer_print(text, error, name.data[i] == '"' ? "\"%c" : "%c", name.data[i]));
    return hc_buffer_append(text, "\"", 1, error);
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
