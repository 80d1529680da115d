/* The functions that take texts apart and put them together. */

#include "base/text/letter_case.h"
#include "engine/query/functions/functions.h"
#include "id/text.h"
#include "input/json/path_walk.h"

#define AS_TEXT                       \
    {                                 \
        .through = &hc_label_function \
    }
#define AS_TEXT_OR_NUMBER                                    \
    {                                                        \
        .through = &hc_label_function, .may_be_number = true \
    }
#define TEXT_LITERAL       \
    {                      \
        .is_literal = true \
    }
#define NUMBER_LITERAL                            \
    {                                             \
        .is_literal = true, .may_be_number = true \
    }

enum {
    UUID_DIGITS = 2 * HC_UUID_BYTES,
    EXPONENT_SIZE = 3 /* as in +11 */
};

static hc_view *result_views(const hc_call *call)
{
    return (hc_view *)call->memory->values.data;
}

static size_t size_of_all(const hc_values *texts)
{
    size_t size = 0;
    if (texts->type.storage != HC_STORED_VIEW)
        return texts->count * texts->type.width;
    for (const hc_view *text = (const hc_view *)texts->data, *end = text + texts->count; text < end; text++)
        size += text->size;
    return size;
}

static hc_status append_label(hc_call *call, size_t index, hc_error *error)
{
    hc_view form;
    HC_TRY(hc_call_form(call, 0, index, &form, error));
    return hc_id_append_label(form, &call->memory->text, error);
}

static hc_status check_rounding(hc_call *call, hc_error *error)
{
    const hc_identifier *identifier = &call->memory->identifier;
    const hc_values *texts = &call->arguments->values;
    for (size_t i = 0; identifier->refuses_rounded && i < texts->count; i++) {
        hc_view text = hc_bytes_at(texts, i);
        /* Few texts end in an exponent, and this spares the others a call. */
        if (text.size > EXPONENT_SIZE && text.data[text.size - EXPONENT_SIZE] == '+')
            HC_TRY(hc_call_note(
                call, i, hc_check_rounding(identifier, texts->type, texts->data + i * texts->type.width, error)));
    }
    return HC_OK;
}

static hc_status label(hc_call *call, hc_error *error)
{
    call->result = call->arguments->values;
    if (hc_is_bytes(call->result.type))
        return check_rounding(call, error);
    HC_TRY(hc_call_start_texts(call, error));
    for (size_t i = 0; i < call->count; i++) {
        HC_TRY(hc_call_note(call, i, append_label(call, i, error)));
        hc_call_end_text(call, i);
    }
    hc_call_finish_texts(call);
    return HC_OK;
}

const hc_function hc_label_function = {.apply = label};

static hc_status lower(hc_call *call, hc_error *error)
{
    const hc_values texts = call->result = call->arguments->values;
    if (!hc_is_bytes(texts.type))
        return HC_OK;
    HC_TRY(hc_buffer_reserve(&call->memory->text, 2 * size_of_all(&texts), error));
    HC_TRY(hc_call_start(call, HC_TYPE_TEXT, error));
    hc_view *views = result_views(call);
    uint8_t *at = call->memory->text.data;
    for (size_t i = 0; i < texts.count; i++) {
        size_t size = hc_lower_text(hc_bytes_at(&texts, i), at);
        views[i] = (hc_view){at, size};
        at += size;
    }
    return HC_OK;
}

const hc_function hc_lower_function = {"lower", "a", 1, 1, .apply = lower};

/* Makes the letters small, and sets the bytes of `faults` whose own is no hexadecimal digit. */
static inline hc_bytes16 fold_digits(const uint8_t *digits, hc_bytes16 *faults)
{
    hc_bytes16 bytes = hc_load_bytes16(digits);
    hc_bytes16 small = bytes | 0x20;
    *faults |= ~(hc_bytes16)(((hc_bytes16)(bytes - '0') < 10) | ((hc_bytes16)(small - 'a') < 6));
    return small;
}

static bool spell_as_uuid(hc_view value, uint8_t *uuid)
{
    if (value.size == HC_UUID_BYTES) {
        hc_spell_uuid(value.data, uuid);
        return true;
    }
    if (value.size != UUID_DIGITS)
        return hc_fold_uuid(value, uuid);
    hc_bytes16 faults = {0};
    const hc_bytes16 halves[] = {fold_digits(value.data, &faults), fold_digits(value.data + 16, &faults)};
    const uint8_t *digits = (const uint8_t *)halves;
    memcpy(uuid, digits, 8);
    memcpy(uuid + 9, digits + 8, 4);
    memcpy(uuid + 14, digits + 12, 4);
    memcpy(uuid + 19, digits + 16, 4);
    memcpy(uuid + 24, digits + 20, 12);
    uuid[8] = uuid[13] = uuid[18] = uuid[23] = '-';
    return !hc_fold_bytes16(faults);
}

static hc_status uuid(hc_call *call, hc_error *error)
{
    const hc_values values = call->result = call->arguments->values;
    if (!hc_is_bytes(values.type)) {
        call->odd_value = values.type.meaning == HC_MEANS_UUID || !values.count ? SIZE_MAX : 0;
        return HC_OK;
    }
    HC_TRY(hc_buffer_reserve(&call->memory->text, values.count * HC_UUID_LENGTH, error));
    HC_TRY(hc_call_start(call, HC_TYPE_TEXT, error));
    hc_view *views = result_views(call);
    for (size_t i = 0; i < values.count; i++) {
        uint8_t *spelled = call->memory->text.data + i * HC_UUID_LENGTH;
        views[i] = hc_bytes_at(&values, i);
        if (spell_as_uuid(views[i], spelled))
            views[i] = (hc_view){spelled, HC_UUID_LENGTH};
        else
            call->odd_value = HC_MIN(call->odd_value, i);
    }
    return HC_OK;
}

const hc_function hc_uuid_function = {
    "uuid",       "a", 1, 1, .warning = "is neither 16 bytes nor 32 hexadecimal digits, so uuid() leaves it as it is",
    .apply = uuid};

/* In whole blocks, which the padding of both allows. */
static inline uint8_t *copy_text(uint8_t *into, hc_view text)
{
    for (size_t at = 0; at < text.size; at += HC_PADDING / 2)
        memcpy(into + at, text.data + at, HC_PADDING / 2);
    return into + text.size;
}

static hc_status concat(hc_call *call, hc_error *error)
{
    const hc_column *end = call->arguments + call->argument_count;
    size_t size = 0;
    for (const hc_column *part = call->arguments; part < end; part++)
        size += size_of_all(&part->values);
    HC_TRY(hc_buffer_reserve(&call->memory->text, size, error));
    HC_TRY(hc_call_start(call, HC_TYPE_TEXT, error));
    hc_view *views = result_views(call);
    uint8_t *at = call->memory->text.data;
    for (size_t i = 0; i < call->count; i++) {
        const uint8_t *start = at;
        for (const hc_column *part = call->arguments; part < end; part++)
            at = copy_text(at, hc_bytes_at(&part->values, i));
        views[i] = (hc_view){start, (size_t)(at - start)};
    }
    return HC_OK;
}

const hc_function hc_concat_function = {
    "concat",       "a, ' ', b, ...", 1, SIZE_MAX, {AS_TEXT_OR_NUMBER, AS_TEXT_OR_NUMBER, AS_TEXT_OR_NUMBER},
    .apply = concat};

static hc_status prepare_split_part(hc_expression *call, hc_error *error)
{
    if (!call->arguments[1]->value.size)
        return hc_fail(error, HC_BAD_USAGE, "the separator of split_part cannot be empty");
    if (!hc_parse_plain_int64(call->arguments[2]->value, &call->ordinal) || !call->ordinal)
        return hc_fail(error, HC_BAD_USAGE, "split_part counts its parts from 1, or from -1 at the end");
    return HC_OK;
}

/* The text's size if there is none. */
static inline size_t find_separator(hc_view text, hc_view separator)
{
    if (separator.size > 1) {
        const uint8_t *found = memmem(text.data, text.size, separator.data, separator.size);
        return found ? (size_t)(found - text.data) : text.size;
    }
    /* Texts are short, and a call of memchr would cost more than the search. */
    for (size_t at = 0; at < text.size; at += sizeof(hc_bytes16)) {
        hc_bytes16 alike = (hc_bytes16)(hc_load_bytes16(text.data + at) == separator.data[0]);
        uint64_t halves[2];
        memcpy(halves, &alike, sizeof halves);
        if (halves[0] | halves[1]) {
            size_t found = at + (halves[0] ? 0 : 8) + (size_t)__builtin_ctzll(halves[0] ? halves[0] : halves[1]) / 8;
            return HC_MIN(found, text.size);
        }
    }
    return text.size;
}

static int64_t count_parts(hc_view text, hc_view separator)
{
    int64_t parts = 1;
    for (size_t end; (end = find_separator(text, separator)) < text.size; parts++)
        text = hc_view_from(text, end + separator.size);
    return parts;
}

/* As in SQL, a part that is not there is the empty text. */
static inline hc_view part_of(hc_view text, hc_view separator, int64_t ordinal)
{
    if (ordinal < 0)
        ordinal += count_parts(text, separator) + 1;
    size_t end = find_separator(text, separator);
    for (; ordinal > 1 && end < text.size; ordinal--) {
        text = hc_view_from(text, end + separator.size);
        end = find_separator(text, separator);
    }
    return (hc_view){text.data, ordinal == 1 ? end : 0};
}

static hc_status split_part(hc_call *call, hc_error *error)
{
    const hc_values texts = call->arguments->values;
    hc_view separator = call->expression->arguments[1]->value;
    int64_t ordinal = call->expression->ordinal;
    HC_TRY(hc_call_start(call, HC_TYPE_TEXT, error));
    hc_view *views = result_views(call);
    for (size_t i = 0; i < texts.count; i++)
        views[i] = part_of(hc_bytes_at(&texts, i), separator, ordinal);
    return HC_OK;
}

const hc_function hc_split_part_function = {
    "split_part",       "a, ':', 1", 3, 3, {AS_TEXT, TEXT_LITERAL, NUMBER_LITERAL}, .prepare = prepare_split_part,
    .apply = split_part};

static hc_status prepare_regexp_extract(hc_expression *call, hc_error *error)
{
    HC_TRY(hc_regex_compile(call->arguments[1]->value, &call->regex, error));
    size_t groups = hc_regex_group_count(call->regex);
    if (call->argument_count > 2 && (!hc_parse_plain_int64(call->arguments[2]->value, &call->ordinal) ||
                                     call->ordinal < 0 || (size_t)call->ordinal > groups))
        return hc_fail(error, HC_BAD_USAGE, "the pattern has %zu group%s in brackets, and group 0 is the whole match",
                       groups, groups == 1 ? "" : "s");
    return HC_OK;
}

static hc_status regexp_extract(hc_call *call, hc_error *error)
{
    const hc_expression *expression = call->expression;
    HC_TRY(hc_call_start(call, HC_TYPE_TEXT, error));
    hc_view *views = result_views(call);
    for (size_t i = 0; i < call->count; i++) {
        hc_status status =
            hc_regex_match(expression->regex, &call->memory->matcher, hc_bytes_at(&call->arguments->values, i),
                           (size_t)expression->ordinal, &views[i], error);
        HC_TRY(hc_name_flag(expression->typed_in, status, error));
        call->states[i] = views[i].data != NULL;
    }
    return HC_OK;
}

const hc_function hc_regexp_extract_function = {"regexp_extract",
                                                "a, 'regex'[, GROUP]",
                                                2,
                                                3,
                                                {AS_TEXT, TEXT_LITERAL, NUMBER_LITERAL},
                                                .prepare = prepare_regexp_extract,
                                                .apply = regexp_extract};

static hc_status fail_json(hc_json_found found, hc_view text, hc_error *error)
{
    if (found == HC_JSON_FOUND_DAMAGE)
        return hc_fail(error, HC_BAD_INPUT, "'%s' starts as JSON, but is malformed or cut short", hc_show(text).text);
    return hc_fail(error, HC_BAD_INPUT, "in '%s', the path leads to %s, and not to one value", hc_show(text).text,
                   found == HC_JSON_FOUND_LIST ? "a list" : "an object");
}

static hc_status follow_json_path(hc_call *call, hc_error *error)
{
    hc_json_path *path = call->context;
    const hc_values texts = call->arguments->values;
    HC_TRY(hc_call_start(call, HC_TYPE_TEXT, error));
    if (texts.count && !path->was_sought)
        path->was_sought = true;
    if (!hc_is_bytes(texts.type)) {
        memset(call->states, HC_IS_NULL_RESULT, call->count);
        return HC_OK;
    }
    HC_TRY(hc_buffer_reserve(&call->memory->text, HC_JSON_WALK_ROOM * size_of_all(&texts), error));
    uint8_t *spare = call->memory->text.data;
    hc_view steps = hc_view_of(path->steps);
    bool was_found = false;
    for (size_t i = 0; i < texts.count; i++) {
        hc_json_found found = hc_json_path_find(steps, hc_bytes_at(&texts, i), &spare, &result_views(call)[i]);
        was_found |= found != HC_JSON_FOUND_NOTHING;
        call->states[i] =
            found == HC_JSON_FOUND_VALUE && !(path->reading && hc_is_null_text(path->reading, result_views(call)[i]));
        if (found > HC_JSON_FOUND_OBJECT || (found == HC_JSON_FOUND_OBJECT && !path->objects_as_null))
            HC_TRY(hc_call_note(call, i, fail_json(found, hc_bytes_at(&texts, i), error)));
    }
    if (was_found && !path->was_found)
        path->was_found = true;
    return HC_OK;
}

const hc_function hc_json_function = {.apply = follow_json_path};
