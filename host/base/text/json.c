#include "base/text/json.h"

#include "base/text/json_tokens.h"

static hc_json between(const uint8_t *start, const uint8_t *end)
{
    return (hc_json){{start, (size_t)(end - start)}};
}

static hc_view within_quotes(hc_json string)
{
    return (hc_view){string.text.data + 1, string.text.size - 2};
}

static bool take_value(hc_json_cursor *cursor, hc_json *value)
{
    hc_json_next_token(cursor);
    const uint8_t *start = cursor->at;
    bool valid = hc_json_pass_value(cursor, 0);
    *value = between(start, cursor->at);
    return valid;
}

hc_status hc_json_parse(hc_view text, hc_json *root, hc_error *error)
{
    text = text.size ? text : hc_view_of("");
    hc_json_cursor cursor = {.at = text.data, .end = text.data + text.size};
    if (take_value(&cursor, root) && !hc_json_next_token(&cursor) && cursor.at == cursor.end)
        return HC_OK;
    *root = (hc_json){0};
    hc_json_describe_fault(text, cursor.at, error);
    return HC_BAD_INPUT;
}

hc_json_kind hc_json_kind_of(hc_json value)
{
    switch (value.text.size ? value.text.data[0] : 0) {
    case 0:
        return HC_JSON_ABSENT;
    case 'n':
    case 'N':
        return HC_JSON_NULL;
    case 'f':
        return HC_JSON_FALSE;
    case 't':
        return HC_JSON_TRUE;
    case '"':
        return HC_JSON_STRING;
    case '[':
        return HC_JSON_ARRAY;
    case '{':
        return HC_JSON_OBJECT;
    default:
        return HC_JSON_NUMBER;
    }
}

bool hc_json_next(hc_json container, hc_json_item *item)
{
    hc_json_kind kind = hc_json_kind_of(container);
    if (kind != HC_JSON_ARRAY && kind != HC_JSON_OBJECT)
        return false;
    hc_view last = item->value.text;
    /* Without the brackets. */
    hc_json_cursor cursor = {.at = last.size ? last.data + last.size : container.text.data + 1,
                             .end = container.text.data + container.text.size - 1,
                             .is_lenient = true};
    hc_json_take(&cursor, ',');
    if (kind == HC_JSON_OBJECT && !(take_value(&cursor, &item->key) && hc_json_take(&cursor, ':')))
        return false;
    return take_value(&cursor, &item->value);
}

hc_json hc_json_member(hc_json object, const char *name)
{
    for (hc_json_item item = {0}; hc_json_next(object, &item);)
        if (hc_json_equals(item.key, name))
            return item.value;
    return (hc_json){0};
}

bool hc_json_equals(hc_json value, const char *text)
{
    if (hc_json_kind_of(value) != HC_JSON_STRING)
        return false;
    hc_view written = within_quotes(value);
    hc_view wanted = hc_view_of(text);
    for (hc_json_cursor cursor = {.at = written.data, .end = written.data + written.size}; cursor.at < cursor.end;) {
        const uint8_t *start = cursor.at;
        hc_json_pass_plain_text(&cursor);
        hc_view piece = between(start, cursor.at).text;
        uint8_t character[sizeof(uint32_t)];
        if (!piece.size) {
            cursor.at += hc_json_escape_size(cursor);
            piece = hc_json_unescape(between(start, cursor.at).text, character);
        }
        if (!hc_view_starts_with(wanted, piece))
            return false;
        wanted = hc_view_from(wanted, piece.size);
    }
    return !wanted.size;
}

bool hc_json_integer(hc_json value, int64_t *number)
{
    if (hc_json_kind_of(value) != HC_JSON_NUMBER)
        return false;
    bool negative = value.text.data[0] == '-';
    uint64_t magnitude;
    if (!hc_parse_count(hc_view_from(value.text, negative), &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *number = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

hc_status hc_json_append_text(hc_json value, hc_buffer *text, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(text, text->size + value.text.size, error));
    if (hc_json_kind_of(value) == HC_JSON_STRING)
        text->size += hc_json_unescape(within_quotes(value), text->data + text->size).size;
    else
        HC_TRY(hc_buffer_append(text, value.text.data, value.text.size, error));
    text->data[text->size] = 0;
    return HC_OK;
}
