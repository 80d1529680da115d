#include "engine/store/recorded_flags.h"

#include <stdlib.h>

#include "base/cursor.h"
#include "engine/aggregate/count.h"
#include "engine/query/options/table.h"
#include "engine/query/parser/parser.h"
#include "engine/store/merge.h"
#include "time/zone.h"

/* Defaults are left out, so that an option that a later release adds changes no record. */
static hc_status append_option(const hc_options *options, const hc_option *option, hc_buffer *record, hc_error *error)
{
    HC_SCOPED(hc_names) values = {0};
    HC_TRY(option->type->spell(option, (const char *)options + option->offset, &values, error));
    for (size_t i = 0; i < values.count; i++) {
        HC_TRY(hc_append_sized(record, hc_view_of(option->name), error));
        HC_TRY(hc_append_sized(record, hc_view_of(values.items[i]), error));
    }
    return HC_OK;
}

static int by_option_name(const void *a, const void *b)
{
    return strcmp(((const hc_option *)a)->name, ((const hc_option *)b)->name);
}

hc_status hc_record_flags(const hc_options *options, hc_buffer *record, hc_error *error)
{
    hc_option recorded[HC_MOST_OPTIONS];
    size_t count = 0;
    for (size_t i = 0; i < hc_option_count; i++)
        if (hc_option_table[i].recorded)
            recorded[count++] = hc_option_table[i];
    qsort(recorded, count, sizeof *recorded, by_option_name);
    for (size_t i = 0; i < count; i++)
        HC_TRY(append_option(options, &recorded[i], record, error));
    return HC_OK;
}

typedef struct {
    hc_view name;
    hc_view value;
} flag;

static bool take_flag(hc_view *record, flag *next)
{
    hc_error ignored;
    return record->size && hc_take_sized(record, &next->name, &ignored) == HC_OK &&
           hc_take_sized(record, &next->value, &ignored) == HC_OK;
}

static bool is_named(flag which, const char *name)
{
    return hc_view_equals(which.name, hc_view_of(name));
}

static bool is_metric(flag which)
{
    return is_named(which, "column") || is_named(which, "key");
}

static bool is_same(flag a, flag b)
{
    return hc_view_equals(a.name, b.name) && hc_view_equals(a.value, b.value);
}

static bool have_same_name(flag a, flag b)
{
    return hc_view_equals(a.name, b.name);
}

static bool are_metrics(flag a, flag b)
{
    return is_metric(a) && is_metric(b);
}

static bool has_flag(hc_view record, flag wanted, bool (*matches)(flag a, flag b))
{
    for (flag next; take_flag(&record, &next);)
        if (matches(next, wanted))
            return true;
    return false;
}

static bool is_utc(hc_view zone)
{
    return !*hc_zone_identity(hc_show(zone).text);
}

/* For a flag of which the earlier record has no value at all. */
static hc_flag_difference judge_addition(flag added)
{
    const hc_option *option = hc_find_option(hc_show(added.name).text);
    if (is_named(added, "data-zone"))
        return is_utc(added.value) ? HC_ADDS_READING : HC_ADDS_DATA_ZONE;
    return option && option->recorded == HC_MAY_BE_ADDED ? HC_ADDS_READING : HC_CHANGES_FLAG;
}

/* The next that is no metric. */
static bool take_setting(hc_view *record, flag *next)
{
    while (take_flag(record, next))
        if (!is_metric(*next))
            return true;
    return false;
}

unsigned hc_compare_flags(hc_view before, hc_view now)
{
    if (hc_view_equals(before, now))
        return 0;
    unsigned differences = 0;
    flag old;
    for (hc_view rest = before; take_flag(&rest, &old);)
        if (is_metric(old) && !has_flag(now, old, is_same))
            differences |= HC_CHANGES_FLAG;
    hc_view old_settings = before;
    for (flag next; take_flag(&now, &next);) {
        if (is_metric(next) && !has_flag(before, next, is_same))
            differences |= has_flag(before, next, are_metrics) ? HC_ADDS_METRIC : HC_CHANGES_FLAG;
        else if (!is_metric(next) && !has_flag(before, next, have_same_name))
            differences |= judge_addition(next);
        else if (!is_metric(next) && !(take_setting(&old_settings, &old) && is_same(old, next)))
            differences |= HC_CHANGES_FLAG;
    }
    return differences | (take_setting(&old_settings, &old) ? HC_CHANGES_FLAG : 0);
}

static hc_status add_text(hc_names *texts, hc_view text, const char **copy, hc_error *error)
{
    HC_TRY(hc_names_add(texts, text, error));
    *copy = texts->items[texts->count - 1];
    return HC_OK;
}

static hc_status set_flags(hc_view record, hc_options *options, hc_names *texts, hc_error *error)
{
    for (flag next; take_flag(&record, &next);) {
        const char *name;
        const char *value;
        HC_TRY(add_text(texts, next.name, &name, error));
        HC_TRY(add_text(texts, next.value, &value, error));
        const hc_option *option = hc_find_option(name);
        HC_TRY(hc_options_set(options, name, option && !option->value ? NULL : value, error));
    }
    return HC_OK;
}

static bool stop_at_once(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    (void)done;
    (void)total;
    return false;
}

/* Some mistakes in a query show only beside a file's columns or values, so the recorded flags are tried on the inputs.
 * Without --replace only the advice depends on it, which is not worth a long wait. */
static bool no_longer_parses(hc_view record, const hc_later_run *run)
{
    hc_error ignored;
    hc_options *old;
    if (hc_options_create(&old, &ignored) != HC_OK)
        return false;
    old->kind = run->options->kind;
    old->profile = run->options->profile;
    old->id_rule = run->options->id_rule;
    old->backend = HC_BACKEND_CPU;
    old->threads = run->options->threads;
    old->memory = run->options->memory;
    hc_options_on_progress(old, run->options->replace ? run->options->on_progress : stop_at_once,
                           run->options->progress_context);
    hc_names texts = {0};
    hc_sketches *sketches = NULL;
    hc_status status = set_flags(record, old, &texts, &ignored);
    if (status == HC_OK)
        status = hc_count_listing(run->inputs, old, NULL, &sketches, NULL, &ignored);
    hc_sketches_destroy(sketches);
    hc_names_free(&texts);
    hc_options_destroy(old);
    return status == HC_BAD_USAGE;
}

static bool is_same_but_for_quotes(hc_view a, hc_view b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.size && (a.data[i] == '"' || a.data[i] == '\''))
            i++;
        while (j < b.size && (b.data[j] == '"' || b.data[j] == '\''))
            j++;
        if (i == a.size || j == b.size || a.data[i] != b.data[j])
            return i == a.size && j == b.size;
    }
}

/* A name such as `a AS b` still parses, but needs quotes to mean what it did. */
static bool has_only_other_quotes(hc_view before, hc_view now)
{
    for (flag old, next; take_flag(&before, &old);)
        if (!take_flag(&now, &next) || !have_same_name(old, next) || !is_same_but_for_quotes(old.value, next.value))
            return false;
    return !now.size;
}

static hc_error describe_flags(hc_view record)
{
    hc_error description;
    hc_error_set(&description, "%s", record.size ? "" : " none");
    for (flag next; take_flag(&record, &next);) {
        hc_error_append(&description, " --%s", hc_show(next.name).text);
        if (next.value.size)
            hc_error_append(&description, " '%s'", hc_show(next.value).text);
    }
    return description;
}

hc_status hc_check_recorded_flags(hc_view before, const hc_later_run *run, hc_error *error)
{
    unsigned differences = hc_compare_flags(before, run->record) & ~run->allowed;
    if (!differences)
        return HC_OK;
    bool is_outdated =
        differences & HC_CHANGES_FLAG && (has_only_other_quotes(before, run->record) || no_longer_parses(before, run));
    bool may_replace = is_outdated || !(differences & ~run->allowed_by_replace);
    if (may_replace && run->options->replace)
        return HC_OK;
    hc_error_set(error, "the options have changed\n  Before:%.700s\n  Now:%.700s\n  ", describe_flags(before).message,
                 describe_flags(run->record).message);
    if (is_outdated)
        hc_error_append(error,
                        "If the new ones are only the earlier ones in today's spelling, run once with --replace");
    else if (differences == HC_ADDS_DATA_ZONE)
        hc_error_append(error,
                        "Its times without an offset were read as UTC: give --data-zone UTC, or start a new one%s",
                        may_replace ? ". To count the exports that are left again, run once with --replace" : "");
    else
        hc_error_append(error, "Give them as before, or start a new one");
    return HC_BAD_INPUT;
}

hc_status hc_check_same_shape(const hc_sketches *earlier, const hc_options *options, hc_error *error)
{
    hc_sketches asked = {.id_rule = hc_options_identifier(options).rule};
    HC_TRY(hc_options_shape(options, &asked.shape, error));
    if (asked.shape.kind == earlier->shape.kind && asked.shape.precision != earlier->shape.precision)
        return hc_fail(error, HC_BAD_INPUT, "it has the precision (-p) %u, and this run %u", earlier->shape.precision,
                       asked.shape.precision);
    return hc_sketches_check_alike(earlier, &asked, false, error);
}

static hc_status rename_keys(hc_sketches *earlier, const hc_sketches *now, hc_error *error)
{
    bool fits = earlier->keys.count == now->keys.count && strcmp(earlier->zone, now->zone) == 0;
    for (size_t i = 0; fits && i < now->keys.count; i++) {
        fits = hc_parse_key(hc_view_of(earlier->keys.items[i])).bucket ==
               hc_parse_key(hc_view_of(now->keys.items[i])).bucket;
        HC_TRY(hc_rename(&earlier->keys, i, now->keys.items[i], error));
    }
    return fits ? HC_OK
                : hc_fail(error, HC_BAD_INPUT,
                          "the run's keys (--by) are not the stored ones in another spelling\n"
                          "  Give as many, in the same order, with the same buckets and --time-zone");
}

/* The place of the record's metric of this text among all its metrics, or SIZE_MAX. */
static size_t place_of_metric(hc_view record, const char *text)
{
    size_t place = 0;
    for (flag next; take_flag(&record, &next); place += is_metric(next))
        if (is_metric(next) && hc_view_equals(next.value, hc_view_of(text)))
            return place;
    return SIZE_MAX;
}

/* A column whose name the run no longer has takes that of the metric in its place. */
static hc_status rename_columns(hc_sketches *earlier, hc_view before, const hc_sketches *now, hc_error *error)
{
    for (size_t i = 0; i < earlier->columns.count; i++) {
        const char *name = earlier->columns.items[i];
        if (hc_names_find(&now->columns, name) != SIZE_MAX)
            continue;
        size_t place = earlier->columns.count == 1 ? 0 : place_of_metric(before, name);
        if (place >= now->columns.count || hc_names_find(&earlier->columns, now->columns.items[place]) != SIZE_MAX)
            return hc_fail(error, HC_BAD_INPUT,
                           "no metric of the run takes the place of '%s'\n  Give the metrics in their earlier order",
                           hc_show_name(name).text);
        HC_TRY(hc_rename(&earlier->columns, i, now->columns.items[place], error));
    }
    return HC_OK;
}

hc_status hc_take_new_names(hc_sketches *earlier, hc_view before, const hc_options *options, hc_error *error)
{
    hc_options named = *options;
    HC_SCOPED(hc_names) kept = {0};
    HC_OWNED(hc_sketches) now = NULL;
    HC_TRY(hc_keep_columns(&earlier->columns, &named, &kept, error));
    HC_TRY(hc_count_listing(&(hc_listing){0}, &named, NULL, &now, NULL, error));
    HC_TRY(rename_keys(earlier, now, error));
    return rename_columns(earlier, before, now, error);
}

hc_status hc_keep_columns(const hc_names *earlier, hc_options *options, hc_names *names, hc_error *error)
{
    if (options->columns.count || options->tuples.count)
        return HC_OK;
    for (size_t i = 0; i < earlier->count; i++)
        HC_TRY(hc_add_column_text(names, earlier->items[i], error));
    options->columns = *names;
    options->allow_rounded |= options->all_columns;
    options->all_columns = false;
    return HC_OK;
}
