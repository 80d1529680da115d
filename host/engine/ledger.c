#include "engine/ledger.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "engine/sketch_file.h"

typedef struct {
    hc_view identity;
    uint64_t size;
    hc_view version;
} entry;

typedef struct {
    char *identity;
    size_t index; /* in the listing */
} candidate;

typedef struct {
    hc_buffer pairs;
    hc_status status;
    hc_error *error;
} option_list;

/* Defaults are left out, so that an option that a later release adds changes no stored ledger. */
static void add_option(option_list *list, const char *name, const char *value)
{
    if (list->status == HC_OK && value)
        list->status = hc_append_sized(&list->pairs, hc_view_of(name), list->error);
    if (list->status == HC_OK && value)
        list->status = hc_append_sized(&list->pairs, hc_view_of(value), list->error);
}

static void add_options(option_list *list, const char *name, const hc_names *values)
{
    for (size_t i = 0; i < values->count; i++)
        add_option(list, name, values->items[i]);
}

static void add_number(option_list *list, const char *name, uint64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    add_option(list, name, number ? digits : NULL);
}

hc_status hc_ledger_start(const hc_options *options, hc_buffer *ledger, hc_error *error)
{
    option_list list = {.error = error};
    add_option(&list, "all-columns", options->all_columns ? "" : NULL);
    add_options(&list, "by", &options->by);
    add_options(&list, "column", &options->columns);
    add_option(&list, "delimiter", options->delimiter ? (char[]){options->delimiter, '\0'} : NULL);
    add_options(&list, "encoding", &options->encoding);
    add_option(&list, "escape", options->escape ? (char[]){options->escape, '\0'} : NULL);
    add_options(&list, "key", &options->tuples);
    add_option(&list, "no-header", options->no_header ? "" : NULL);
    add_options(&list, "null", &options->null_texts);
    add_option(&list, "on-bad-row", options->skip_bad_rows ? "skip" : NULL);
    add_number(&list, "skip-rows", options->skip_rows);
    add_option(&list, "text-as", options->text_as ? hc_text_as_name((hc_text_as)options->text_as) : NULL);
    add_options(&list, "where", &options->where);
    hc_status status = list.status == HC_OK ? hc_append_sized(ledger, hc_buffer_view(&list.pairs), error) : list.status;
    hc_buffer_free(&list.pairs);
    return status;
}

static hc_status describe_options(hc_view pairs, hc_error *description, hc_error *error)
{
    hc_error_set(description, "%s", pairs.size ? "" : " none");
    while (pairs.size) {
        hc_view name;
        hc_view value;
        HC_TRY(hc_take_sized(&pairs, &name, error));
        HC_TRY(hc_take_sized(&pairs, &value, error));
        hc_error_append(description, " --%s", hc_show(name).text);
        if (value.size)
            hc_error_append(description, " '%s'", hc_show(value).text);
    }
    return HC_OK;
}

static hc_status check_options(hc_view *old, hc_view now, hc_error *error)
{
    hc_view pairs[2];
    HC_TRY(hc_take_sized(old, &pairs[0], error));
    HC_TRY(hc_take_sized(&now, &pairs[1], error));
    if (hc_view_equals(pairs[0], pairs[1]))
        return HC_OK;
    hc_error descriptions[2];
    HC_TRY(describe_options(pairs[0], &descriptions[0], error));
    HC_TRY(describe_options(pairs[1], &descriptions[1], error));
    return hc_fail(
        error, HC_BAD_INPUT,
        "the options have changed\n  Before:%.900s\n  Now:%.900s\n  Give them as before, or start a new file",
        descriptions[0].message, descriptions[1].message);
}

static hc_status take_entry(hc_view *cursor, entry *file, hc_error *error)
{
    HC_TRY(hc_take_sized(cursor, &file->identity, error));
    HC_TRY(hc_take_varint(cursor, &file->size, error));
    return hc_take_sized(cursor, &file->version, error);
}

static hc_status append_entry(hc_buffer *ledger, const entry *file, hc_error *error)
{
    HC_TRY(hc_append_sized(ledger, file->identity, error));
    HC_TRY(hc_buffer_append_varint(ledger, file->size, error));
    return hc_append_sized(ledger, file->version, error);
}

/* Carries over the old entries up to `next`, and says whether it is one of them. A file that is gone stays listed. */
static hc_status carry_over(hc_view *old, const entry *next, hc_buffer *ledger, bool *counted, hc_error *error)
{
    *counted = false;
    while (old->size && !*counted) {
        hc_view rest = *old;
        entry file;
        HC_TRY(take_entry(&rest, &file, error));
        int order = next ? hc_view_compare(file.identity, next->identity) : -1;
        if (order > 0)
            break;
        if (order == 0 && (file.size != next->size || !hc_view_equals(file.version, next->version)))
            return hc_fail(error, HC_BAD_INPUT,
                           "%s has changed since it was counted, and a sketch cannot forget rows\n"
                           "  Remove the sketch file to count everything again",
                           hc_show_name((const char *)next->identity.data).text);
        *counted = order == 0;
        *old = rest;
        HC_TRY(append_entry(ledger, &file, error));
    }
    return HC_OK;
}

static int compare_candidates(const void *a, const void *b)
{
    return strcmp(((const candidate *)a)->identity, ((const candidate *)b)->identity);
}

static hc_status identify(const hc_listing *listing, candidate *candidates, hc_error *error)
{
    for (size_t i = 0; i < listing->count; i++) {
        if (!listing->files[i].version)
            return hc_fail(error, HC_BAD_USAGE,
                           "%s: --update cannot tell later whether it has changed, as it has no date or tag",
                           hc_show_name(listing->files[i].path).text);
        candidates[i].index = i;
        HC_TRY(hc_listed_file_identity(&listing->files[i], &candidates[i].identity, error));
    }
    qsort(candidates, listing->count, sizeof *candidates, compare_candidates);
    return HC_OK;
}

static hc_status mark_new(hc_view old, const char *own_path, const hc_listing *listing, const candidate *candidates,
                          bool *is_new, hc_buffer *ledger, hc_error *error)
{
    bool counted;
    for (const candidate *at = candidates; at < candidates + listing->count; at++) {
        if (strcmp(at->identity, own_path) == 0 || (at > candidates && compare_candidates(at - 1, at) == 0))
            continue;
        const hc_listed_file *file = &listing->files[at->index];
        entry next = {hc_view_of(at->identity), file->size, hc_view_of(file->version)};
        HC_TRY(carry_over(&old, &next, ledger, &counted, error));
        is_new[at->index] = !counted;
        if (!counted)
            HC_TRY(append_entry(ledger, &next, error));
    }
    return carry_over(&old, NULL, ledger, &counted, error);
}

hc_status hc_ledger_continue(hc_view old, const char *own_path, hc_listing *listing, hc_buffer *ledger, hc_error *error)
{
    if (old.size)
        HC_TRY(check_options(&old, hc_buffer_view(ledger), error));
    size_t count = listing->count;
    candidate *candidates = calloc(count + 1, sizeof *candidates);
    bool *is_new = calloc(count + 1, sizeof *is_new);
    hc_status status = candidates && is_new ? identify(listing, candidates, error) : hc_fail_no_memory(error);
    if (status == HC_OK)
        status = mark_new(old, own_path, listing, candidates, is_new, ledger, error);
    if (status == HC_OK) {
        listing->count = 0;
        for (size_t i = 0; i < count; i++)
            if (is_new[i])
                listing->files[listing->count++] = listing->files[i];
            else
                hc_listed_file_free(&listing->files[i]);
    }
    for (size_t i = 0; candidates && i < count; i++)
        free(candidates[i].identity);
    free(candidates);
    free(is_new);
    return status;
}
