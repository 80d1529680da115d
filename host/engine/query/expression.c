#include "engine/query/expression.h"

#include <stdlib.h>

hc_status hc_grow_array(void *items, size_t count, size_t item_size, hc_error *error)
{
    if (count & (count - 1))
        return HC_OK;
    void *grown;
    memcpy(&grown, items, sizeof grown);
    HC_TRY_ALLOC(grown = reallocarray(grown, HC_MAX(2 * count, 1), item_size), error);
    memcpy(items, &grown, sizeof grown);
    return HC_OK;
}

void hc_expressions_free(hc_expressions *all)
{
    for (size_t i = 0; i < all->count; i++)
        hc_regex_destroy(all->items[i]->regex);
    for (size_t i = 0; i < all->blocks.size / sizeof(void *); i++)
        free(((void **)all->blocks.data)[i]);
    hc_buffer_free(&all->blocks);
    free(all->items);
    free(all->bare_words);
    *all = (hc_expressions){0};
}

static hc_status keep_copy(hc_expressions *all, const void *bytes, size_t size, void **copy, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&all->blocks, all->blocks.size + sizeof *copy, error));
    HC_TRY_ALLOC(*copy = calloc(1, size + HC_PADDING), error);
    if (size)
        memcpy(*copy, bytes, size);
    memcpy(all->blocks.data + all->blocks.size, (void *)copy, sizeof *copy);
    all->blocks.size += sizeof *copy;
    return HC_OK;
}

hc_status hc_expressions_keep(hc_expressions *all, hc_view text, const char **kept, hc_error *error)
{
    void *copy;
    HC_TRY(keep_copy(all, text.data, text.size, &copy, error));
    *kept = copy;
    return HC_OK;
}

hc_status hc_expressions_append(hc_expressions *all, hc_expression draft, hc_view text, hc_expression **added,
                                hc_error *error)
{
    void *copy = NULL;
    if (draft.argument_count)
        HC_TRY(keep_copy(all, draft.arguments, draft.argument_count * sizeof(void *), &copy, error));
    draft.arguments = copy;
    HC_TRY(hc_expressions_keep(all, text, &draft.text, error));
    draft.value = hc_view_of(draft.text);
    draft.number = all->count;
    HC_TRY(hc_grow_array(&all->items, all->count, sizeof(void *), error));
    HC_TRY(keep_copy(all, &draft, sizeof draft, &copy, error));
    *added = all->items[all->count++] = copy;
    return HC_OK;
}

static bool is_same_call(const hc_expression *a, const hc_expression *b)
{
    bool same = a->function == b->function && a->argument_count == b->argument_count && a->bucket == b->bucket;
    for (size_t i = 0; same && i < a->argument_count; i++)
        same = a->arguments[i] == b->arguments[i];
    return same;
}

hc_expression *hc_expressions_find(const hc_expressions *all, const hc_expression *draft, hc_view text)
{
    for (size_t i = 0; i < all->count; i++) {
        hc_expression *known = all->items[i];
        if (known->kind == draft->kind && hc_view_equals(known->value, text) && is_same_call(known, draft))
            return known;
    }
    return NULL;
}

hc_status hc_expressions_note_word(hc_expressions *all, hc_view word, hc_flag_text typed_in, hc_error *error)
{
    const char *kept;
    HC_TRY(hc_expressions_keep(all, word, &kept, error));
    HC_TRY(hc_grow_array(&all->bare_words, all->bare_word_count, sizeof(hc_bare_word), error));
    all->bare_words[all->bare_word_count++] = (hc_bare_word){hc_view_of(kept), typed_in};
    return HC_OK;
}

static const hc_expression *find_formatted(const hc_readings *readings, const hc_expression *expression)
{
    const hc_expression *found =
        expression->kind != HC_LITERAL && hc_has_own_format(readings, expression->value) ? expression : NULL;
    for (size_t i = 0; !found && i < expression->argument_count; i++)
        found = find_formatted(readings, expression->arguments[i]);
    return found;
}

hc_reading hc_reading_of_expression(const hc_readings *readings, const hc_expression *expression)
{
    const hc_expression *formatted = find_formatted(readings, expression);
    hc_reading reading = hc_reading_of(readings, expression->value);
    if (formatted)
        reading.format = hc_reading_of(readings, formatted->value).format;
    return reading;
}

void hc_give_readings(hc_expression *expression, const hc_readings *readings)
{
    for (size_t i = 0; i < HC_LENGTH(expression->readings); i++)
        expression->readings[i] =
            hc_reading_of_expression(readings, i < expression->argument_count ? expression->arguments[i] : expression);
}

bool hc_expression_reads(const hc_expression *expression, const hc_expression *part)
{
    bool reads = expression == part;
    for (size_t i = 0; !reads && i < expression->argument_count; i++)
        reads = hc_expression_reads(expression->arguments[i], part);
    return reads;
}

hc_status hc_refuse_bare_word(const hc_expressions *all, hc_view column, hc_error *error)
{
    for (size_t i = 0; i < all->bare_word_count; i++) {
        hc_view word = all->bare_words[i].text;
        /* Values such as ID or Country are too common to be taken for the columns id and country. */
        bool differs_in_case = !hc_view_equals(word, column) && hc_loosely_equals(word, column);
        if (differs_in_case || !hc_names_are_alike(word, column))
            continue;
        hc_shown name = hc_show(word);
        hc_error_set(error, "%s is also the name of a column\n  For the value, write '%s'; for the column, column(%s)",
                     name.text, name.text, name.text);
        return hc_name_flag(all->bare_words[i].typed_in, HC_BAD_USAGE, error);
    }
    return HC_OK;
}

hc_status hc_name_flag(hc_flag_text typed_in, hc_status status, hc_error *error)
{
    return hc_at(status, error, "%s '%s': ", typed_in.flag, hc_show_name(typed_in.text).text);
}
