#include "input/json/splitter.h"

#include "base/text/json_tokens.h"
#include "input/text/top.h"
#include "input/text/words.h"

/* An hc_row_state is
 *
 *   bit  31 ...... 3      2             1            0
 *        open brackets    to line end   after a \    in a string
 *
 * and all zeros between two rows. */
enum {
    IN_STRING = 1,
    AFTER_BACKSLASH = 2,
    IN_LINE = 4,
    ONE_BRACKET = 8
};

bool hc_json_is_in_object(hc_row_state state)
{
    return state >= ONE_BRACKET;
}

bool hc_json_is_remark(hc_view line)
{
    return hc_view_starts_with(hc_trim_spaces(line), hc_view_of("//")) || hc_is_remark(line);
}

size_t hc_json_skip_gap(hc_json_layout layout, hc_view text, size_t at)
{
    for (; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte != ',' && byte != ' ' && byte != '\t' && !hc_is_line_end(byte) &&
            !(layout == HC_JSON_ARRAYS && (byte == '[' || byte == ']')))
            break;
    }
    return at;
}

/* No string holds a line end, so one that is left open spoils a single row. */
static hc_row_state next_state(hc_row_state state, uint8_t byte)
{
    if (state & (IN_STRING | IN_LINE) && hc_is_line_end(byte))
        return HC_AT_ROW_START;
    if (state & IN_LINE)
        return state;
    if (state & AFTER_BACKSLASH)
        return state ^ AFTER_BACKSLASH;
    if (byte == '"')
        return state ^ IN_STRING;
    if (state & IN_STRING)
        return byte == '\\' ? state | AFTER_BACKSLASH : state;
    if (byte == '{' || byte == '[')
        return state + ONE_BRACKET;
    return byte == '}' || byte == ']' ? state - ONE_BRACKET : state;
}

size_t hc_json_finish_row(hc_json_layout layout, hc_row_state *state, hc_view text)
{
    size_t at = 0;
    if (layout == HC_JSON_LINES) {
        at = hc_line_size(text);
        if (text.size)
            *state = at < text.size ? HC_AT_ROW_START : IN_LINE;
        return HC_MIN(at + 1, text.size);
    }
    if (*state == HC_AT_ROW_START && (at = hc_json_skip_gap(layout, text, 0)) < text.size)
        *state = text.data[at++] == '{' ? ONE_BRACKET : IN_LINE;
    hc_row_state now = *state;
    while (at < text.size && now != HC_AT_ROW_START)
        now = next_state(now, text.data[at++]);
    *state = now;
    return at;
}

hc_view hc_json_find_border(hc_json_layout layout, hc_view head)
{
    hc_row_state state = HC_AT_ROW_START;
    size_t end = hc_json_finish_row(layout, &state, head);
    hc_json_cursor next = {head.data + hc_json_skip_gap(layout, head, end), head.data + head.size};
    if (!end || !hc_json_take(&next, '{') || !hc_json_pass_key(&next, &(hc_view){0}, &(bool){false}))
        return (hc_view){0};
    return (hc_view){head.data + end - 1, (size_t)(next.at - head.data) - (end - 1)};
}

/* A list of IDs may start with {} or {1}. */
static bool starts_with_object(hc_json_cursor cursor, bool is_in_array)
{
    while (hc_json_take(&cursor, '{')) {
        if (!hc_json_take(&cursor, '}'))
            return hc_json_peek(&cursor) == '"';
        hc_json_take(&cursor, ',');
    }
    if (is_in_array && !hc_json_take(&cursor, ']'))
        return false;
    return !hc_json_next_token(&cursor) && cursor.at == cursor.end;
}

/* Whether a valid object starts in the line and runs on into the next, or the line may hold the whole file. */
static bool outgrows_line(hc_view head, size_t start, size_t end)
{
    bool may_be_cut = !start && head.size > HC_TEXT_HEAD_SIZE - HC_PADDING;
    for (size_t at = start; at < end && head.data[at] == '{';) {
        hc_json_cursor cursor = {head.data + at, head.data + head.size, .is_lenient = true};
        bool is_valid = hc_json_pass_value(&cursor, 0);
        at = (size_t)(cursor.at - head.data);
        if (!is_valid)
            return at > end && may_be_cut && head.size - at < HC_PADDING;
        if (at > end || (may_be_cut && end == head.size))
            return true;
        at = hc_json_skip_gap(HC_JSON_OBJECTS, head, at);
    }
    return false;
}

static bool has_an_object_on_each_line(hc_view head)
{
    for (size_t at = 0; (at = hc_json_skip_gap(HC_JSON_OBJECTS, head, at)) < head.size;) {
        hc_view line = {head.data + at, hc_line_size(hc_view_from(head, at))};
        hc_view trimmed = hc_trim_spaces(line);
        if (at && trimmed.data[trimmed.size - 1] == '}') {
            at += line.size;
            continue;
        }
        if (outgrows_line(head, at, at + line.size))
            return false;
        at += line.size;
    }
    return true;
}

bool hc_json_starts(hc_view head)
{
    hc_json_cursor cursor = {head.data, head.data + head.size};
    return hc_json_take(&cursor, '[') ? starts_with_object(cursor, true)
                                      : hc_json_peek(&cursor) == '{' && starts_with_object(cursor, false);
}

hc_json_layout hc_json_layout_of(hc_view head)
{
    head = hc_view_from(head, hc_json_skip_gap(HC_JSON_OBJECTS, head, 0));
    if (head.size && head.data[0] == '[')
        return HC_JSON_ARRAYS;
    return has_an_object_on_each_line(head) ? HC_JSON_LINES : HC_JSON_OBJECTS;
}
