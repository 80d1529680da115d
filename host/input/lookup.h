/* A path such as tags['os'] or params['page'].value.n. Two fields lie in one list: its keys, and its values. Each row
 * gets the value of its first element that has the wanted key, or null. */
#ifndef HC_INPUT_LOOKUP_H
#define HC_INPUT_LOOKUP_H

#include "id/canonical.h"
#include "id/text.h"

typedef struct {
    hc_view key; /* its data is NULL where a field is read as it is */
    size_t key_field;
} hc_lookup;

#define HC_NESTED_LOOKUP "only one list or map of a path can be asked for a key, and it must hold single values"

/* For each of the keys, 1 if it is the wanted one. A map's keys may be integers. */
static inline void hc_match_keys(const hc_values *keys, hc_view wanted, uint8_t *matches)
{
    hc_type type = keys->type;
    int64_t number;
    memset(matches, 0, keys->count);
    if (type.storage == HC_STORED_VIEW || type.storage == HC_STORED_FIXED)
        for (size_t i = 0; i < keys->count; i++)
            matches[i] = hc_view_equals(hc_bytes_of_value(type, keys->data + i * type.width), wanted);
    else if (hc_parse_plain_int64(wanted, &number))
        for (size_t i = 0; i < keys->count; i++)
            matches[i] = hc_signed_of_value(type, keys->data + i * type.width) == number;
}

/* Why keys of this type cannot be asked for, or NULL. */
static inline const char *hc_lookup_fault(hc_type key)
{
    bool is_bytes = key.meaning == HC_MEANS_ITSELF && (key.storage == HC_STORED_VIEW || key.storage == HC_STORED_FIXED);
    return is_bytes || hc_type_is_integer(key) ? NULL : "its keys are neither texts nor signed integers";
}

#endif
