#include "input/json/path_walk.h"

#include "base/text/json_tokens.h"
#include "base/text/text_cursor.h"

typedef struct {
    uint8_t *spare;
    hc_view value;
    unsigned strings; /* that the walk is inside of */
} walk;

static hc_json_found find(walk *self, hc_json_cursor cursor, hc_view path);

static hc_json_cursor cursor_over(hc_view text)
{
    return (hc_json_cursor){text.data, text.data + text.size, .is_lenient = true};
}

static bool take_subscript(hc_view *path, hc_view key)
{
    hc_view rest = *path;
    if (!hc_skip(&rest, "[") || !hc_skip(&rest, "'"))
        return false;
    for (size_t i = 0; i < key.size; i++) {
        size_t size = key.data[i] == '\'' ? 2 : 1;
        if (rest.size < size || rest.data[0] != key.data[i] || rest.data[size - 1] != key.data[i])
            return false;
        rest = hc_view_from(rest, size);
    }
    if (!hc_skip(&rest, "'") || !hc_skip(&rest, "]"))
        return false;
    *path = rest;
    return true;
}

/* Moves `path` past its first step, if that names `key`. */
static bool take_step(hc_view *path, hc_view key, bool in_any_case)
{
    if (path->data[0] != '.')
        return take_subscript(path, key);
    size_t end = 1 + key.size;
    if (end > path->size || (end < path->size && path->data[end] != '.' && path->data[end] != '['))
        return false;
    hc_view name = {path->data + 1, key.size};
    if (!(in_any_case ? hc_loosely_equals(name, key) : hc_view_equals(name, key)))
        return false;
    *path = hc_view_from(*path, end);
    return true;
}

/* From after the opening brace. A key in another letter case counts only if the object lacks the exact one. */
static hc_json_found find_in_object(walk *self, hc_json_cursor cursor, hc_view path)
{
    hc_json_cursor loose = {0};
    hc_view loose_rest = {0};
    for (bool is_first = true; !hc_json_take_closer(&cursor, '}', is_first); is_first = false) {
        hc_view key;
        bool escaped = false;
        if ((!is_first && !hc_json_take(&cursor, ',')) || !hc_json_pass_key(&cursor, &key, &escaped))
            return HC_JSON_FOUND_DAMAGE;
        key = escaped ? hc_json_unescape(key, self->spare) : key;
        hc_view rest = path;
        if (take_step(&rest, key, false)) {
            hc_json_found found = find(self, cursor, rest);
            if (found != HC_JSON_FOUND_NOTHING)
                return found;
        } else if (!loose.at && take_step(&rest, key, true)) {
            loose = cursor;
            loose_rest = rest;
        }
        if (!hc_json_pass_value(&cursor, 0))
            return HC_JSON_FOUND_DAMAGE;
    }
    return loose.at ? find(self, loose, loose_rest) : HC_JSON_FOUND_NOTHING;
}

/* From after the opening bracket. */
static hc_json_found find_in_list(walk *self, hc_json_cursor cursor, hc_view path)
{
    for (bool is_first = true; !hc_json_take_closer(&cursor, ']', is_first); is_first = false) {
        if (path.data[0] != '[')
            return HC_JSON_FOUND_LIST;
        if (!is_first && !hc_json_take(&cursor, ','))
            return HC_JSON_FOUND_DAMAGE;
        walk key = *self;
        hc_view rest = path;
        if (hc_json_next_token(&cursor) == '{' && find(&key, cursor, hc_view_of(".key")) == HC_JSON_FOUND_VALUE &&
            take_subscript(&rest, key.value))
            return find(self, cursor, rest.size ? rest : hc_view_of(".value"));
        if (!hc_json_pass_value(&cursor, 0))
            return HC_JSON_FOUND_DAMAGE;
    }
    return HC_JSON_FOUND_NOTHING;
}

/* Plain text may well start with a bracket, as in "[not set]" or "{name}". */
static bool starts_as_json(hc_view text)
{
    hc_json_cursor cursor = cursor_over(text);
    return hc_json_take(&cursor, '{') ? hc_json_next_token(&cursor) == '"'
                                      : hc_json_take(&cursor, '[') && hc_json_next_token(&cursor) == '{';
}

static hc_json_found find_in_scalar(walk *self, hc_json_cursor cursor, hc_view path)
{
    const uint8_t *start = cursor.at;
    bool escaped = false;
    if (!hc_json_pass_scalar(&cursor, &escaped) || (*start != '"' && cursor.at == cursor.end))
        return HC_JSON_FOUND_DAMAGE; /* a number at the text's end may have lost digits */
    size_t quotes = *start == '"';
    walk inner = {self->spare, {start + quotes, (size_t)(cursor.at - start) - 2 * quotes}, self->strings};
    if (escaped) {
        inner.value = hc_json_unescape(inner.value, inner.spare);
        inner.spare += inner.value.size;
    }
    hc_json_found found = hc_json_is_null(start) ? HC_JSON_FOUND_NULL : HC_JSON_FOUND_VALUE;
    if (path.size) {
        bool goes_on = ++inner.strings < HC_JSON_WALK_ROOM && starts_as_json(inner.value);
        found = goes_on ? find(&inner, cursor_over(inner.value), path) : HC_JSON_FOUND_NOTHING;
    }
    if (found == HC_JSON_FOUND_VALUE)
        *self = inner;
    return found;
}

static hc_json_found find(walk *self, hc_json_cursor cursor, hc_view path)
{
    if (hc_json_take(&cursor, '{'))
        return path.size                    ? find_in_object(self, cursor, path)
               : hc_json_take(&cursor, '}') ? HC_JSON_FOUND_NULL
                                            : HC_JSON_FOUND_OBJECT;
    if (hc_json_take(&cursor, '['))
        return path.size                    ? find_in_list(self, cursor, path)
               : hc_json_take(&cursor, ']') ? HC_JSON_FOUND_NULL
                                            : HC_JSON_FOUND_LIST;
    return find_in_scalar(self, cursor, path);
}

hc_json_found hc_json_path_find(hc_view path, hc_view text, uint8_t **spare, hc_view *value)
{
    if (!text.size || !(starts_as_json(text) || hc_view_starts_with(text, hc_view_of("\"{")) ||
                        hc_view_starts_with(text, hc_view_of("\"["))))
        return HC_JSON_FOUND_NOTHING;
    walk self = {.spare = *spare};
    hc_json_found found = find(&self, cursor_over(text), path);
    *value = self.value;
    if (self.spare > *spare) {
        value->data = memmove(*spare, value->data, value->size);
        *spare += value->size;
    }
    return found;
}
