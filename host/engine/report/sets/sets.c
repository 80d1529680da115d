#include "engine/report/sets/sets.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/aggregate/count.h"
#include "engine/query/parser/parser.h"
#include "engine/report/report.h"
#include "engine/store/sketch_file.h"
#include "input/search.h"

/* 65,536 hashes sample a 1% overlap to within about 6%. */
enum {
    RAW_KMV_PRECISION = 16
};

/* A name that exists is taken whole, colons and all, and so is a URL with a query. */
static hc_status split_name(const char *name, hc_set *into, hc_error *error)
{
    HC_TRY_ALLOC(into->input = strdup(name), error);
    if (!hc_is_absent(name) || (strstr(name, "://") && strchr(name, '?')))
        return HC_OK;
    for (char *colon = strchr(into->input, ':'); colon; colon = strchr(colon + 1, ':')) {
        *colon = '\0';
        /* Before a slash, a colon more likely belongs to a glob's folder or to a URL. */
        if (strchr(colon + 1, '/') ? !hc_is_absent(into->input) : hc_input_may_exist(into->input)) {
            into->column_name = colon + 1;
            return HC_OK;
        }
        *colon = ':';
    }
    return HC_OK;
}

static hc_status holds_sketches(const char *input, const hc_options *options, bool *saved, hc_error *error)
{
    HC_SCOPED(hc_listing) listing = {0};
    hc_listing_options how = hc_options_for_listing(options);
    how.has_snapshot = false;
    HC_TRY(hc_listing_search(&input, 1, &how, &listing, error));
    HC_OWNED(hc_source) source = NULL;
    *saved = false;
    if (!listing.tables.count && listing.files[0].version)
        HC_TRY(hc_listed_file_open(&listing.files[0], false, &source, error));
    const char *extension = source ? strrchr(source->name, '.') : NULL;
    /* Loading will say that it is damaged. */
    *saved = extension && !source->size && strcmp(extension, ".hcs") == 0;
    if (source && !*saved)
        HC_TRY(hc_is_sketch_file(source, saved, error));
    return HC_OK;
}

static hc_status choose_column(hc_set *saved, const hc_options *options, hc_error *error)
{
    const hc_names *columns = &saved->sketches->columns;
    const hc_names *asked = options->columns.count ? &options->columns : &options->tuples;
    bool is_asked = !saved->has_filter && asked->count && (saved->column_name || columns->count > 1);
    const char *name = is_asked ? asked->items[0] : NULL;
    if (name ? hc_names_match(columns, hc_view_of(name), &saved->column) == 1 : columns->count == 1)
        return HC_OK;
    hc_error_set(error, "%s: name one of its columns, with -c or as FILE:COLUMN\n  Its columns:",
                 hc_show_name(saved->shown_name).text);
    hc_error_append_names(error, columns);
    return HC_BAD_INPUT;
}

static const char *const *inputs_of(const hc_set *set)
{
    return set->input ? (const char *const *)&set->input : set->source.names;
}

static hc_status take_saved(hc_set *into, const hc_sketches *saved, const hc_options *options, hc_error *error)
{
    hc_status status = hc_at_path(hc_roll_up(saved, &options->by, options, into->has_filter, &into->sketches, error),
                                  into->shown_name, error);
    return status == HC_OK ? choose_column(into, options, error) : status;
}

static hc_status load_if_saved(hc_set *into, const hc_options *options, hc_error *error)
{
    if (into->source.sketches)
        return take_saved(into, into->source.sketches, options, error);
    bool saved = false;
    if (into->source.name_count)
        HC_TRY(holds_sketches(*inputs_of(into), options, &saved, error));
    if (!saved)
        return HC_OK;
    hc_sketches *loaded;
    HC_TRY(hc_sketches_load_where(inputs_of(into), into->source.name_count, options, &loaded, error));
    if (!into->has_filter && !options->time_zone.count && hc_names_equal(&options->by, &loaded->keys)) {
        into->sketches = loaded;
        return choose_column(into, options, error);
    }
    hc_options unfiltered = *options;
    unfiltered.where = (hc_names){0};
    hc_status status = take_saved(into, loaded, &unfiltered, error);
    hc_sketches_destroy(loaded);
    return status;
}

static void default_to(uint64_t *option, uint64_t value)
{
    if (*option == HC_UNSET)
        *option = value;
}

static void settle_shape(hc_options *options, const hc_sketches *saved)
{
    if (saved) {
        default_to(&options->seed, saved->shape.seed);
        default_to(&options->profile, saved->shape.profile);
        default_to(&options->id_rule, saved->id_rule);
    }
    hc_shape usual = saved ? saved->shape : (hc_shape){.kind = HC_KIND_KMV, .precision = RAW_KMV_PRECISION};
    default_to(&options->kind, usual.kind);
    if (options->kind == usual.kind && usual.kind != HC_KIND_EXACT && !(options->wanted_error > 0))
        default_to(&options->precision, usual.precision);
}

/* What follows a set's colon takes the place of -c. */
static hc_options options_of(const hc_set *set, hc_options options)
{
    if (set->column_name) {
        options.columns = (hc_names){(char **)&set->column_name, 1};
        options.tuples = (hc_names){0};
    }
    return options;
}

static hc_status count_raw(hc_set *into, hc_options options, hc_mixed_types *mixed, hc_stats *stats, hc_error *error)
{
    struct ArrowArrayStream *stream = into->source.stream;
    if (stream) {
        hc_status status = hc_count_stream(stream, NULL, &options, mixed, &into->sketches, NULL, error);
        if (stream->release)
            stream->release(stream);
        return status;
    }
    HC_TRY(hc_count_inputs(inputs_of(into), into->source.name_count, &options, mixed, &into->sketches, stats, error));
    return hc_refuse_followed(into->sketches, error);
}

static hc_status name_set(hc_set *set, size_t number, hc_error *error)
{
    if (set->source.name_count == 1) {
        HC_TRY(hc_input_name(set->source.names[0], &set->shown_name, error));
        return split_name(set->source.names[0], set, error);
    }
    char name[32];
    snprintf(name, sizeof name, "set %zu", number);
    set->shown_name = strdup(name);
    return set->shown_name ? HC_OK : hc_fail_no_memory(error);
}

/* A text that is no metric may still be the name of a stored one, and an input gets the parser's error later. */
static hc_status look_at_metric(const hc_options *options, bool *has_filter, hc_error *error)
{
    const hc_names *texts = options->columns.count ? &options->columns : &options->tuples;
    HC_SCOPED(hc_expressions) expressions = {0};
    HC_SCOPED(hc_metric) metric = {0};
    bool parses = texts->count && hc_metric_parse(texts->items[0], !options->columns.count, HC_ID_AUTO, &expressions,
                                                  &metric, error) == HC_OK;
    *has_filter = parses && metric.filter.root;
    return parses && metric.having ? hc_fail_having(metric.text, error) : HC_OK;
}

/* Who is in such a group is not known, and so neither is what it shares with any other. */
static hc_status refuse_uncounted(const hc_set *saved, hc_error *error)
{
    const hc_sketches *sketches = saved->sketches;
    for (size_t i = 0; sketches && i < sketches->group_count; i++)
        if (hc_walk_to_group(sketches, i)->cells[saved->column].nulls == HC_UNCOUNTED)
            return hc_fail(error, HC_BAD_INPUT,
                           "%s: '%s' was added to the store after some of its rows were gone\n"
                           "  Choose the groups that have it, as in -c 'NAME FILTER (WHERE day >= 2026-01-01)'",
                           hc_show_name(saved->shown_name).text,
                           hc_show_name(sketches->columns.items[saved->column]).text);
    return HC_OK;
}

hc_status hc_sets_read(const hc_set_source *sources, size_t count, hc_options *options, hc_set *sets, hc_stats *stats,
                       hc_error *error)
{
    if (options->columns.count + options->tuples.count > 1 || options->all_columns)
        return hc_fail(error, HC_BAD_USAGE, "each set is one column\n  Name others as INPUT:COLUMN");
    options->memory = hc_options_memory(options);
    const hc_sketches *saved = NULL;
    for (size_t i = 0; i < count; i++) {
        sets[i].source = sources[i];
        HC_TRY(name_set(&sets[i], i + 1, error));
        hc_options own = options_of(&sets[i], *options);
        HC_TRY(look_at_metric(&own, &sets[i].has_filter, error));
        HC_TRY(load_if_saved(&sets[i], &own, error));
        HC_TRY(refuse_uncounted(&sets[i], error));
        saved = saved ? saved : sets[i].sketches;
    }
    settle_shape(options, saved);
    hc_mixed_types *mixed = NULL;
    hc_status status = count > 1 ? hc_mixed_types_create(&mixed, error) : HC_OK;
    for (size_t i = 0; status == HC_OK && i < count; i++)
        if (!sets[i].sketches)
            status = count_raw(&sets[i], options_of(&sets[i], *options), mixed, stats, error);
    hc_mixed_types_destroy(mixed);
    return status;
}

void hc_set_free(hc_set *set)
{
    hc_sketches_destroy(set->sketches);
    free(set->input);
    free(set->shown_name);
}

uint64_t hc_set_most_ids(const hc_set *set, const hc_group *group)
{
    return set->sketches->values_unknown ? UINT64_MAX : group->cells[set->column].values;
}

hc_status hc_ask_set(const hc_set_source *source, const hc_options *options, hc_set_question *answer, hc_table **table,
                     hc_table **stats, hc_error *error)
{
    hc_options settled = *options;
    hc_stats figures = hc_stats_start(hc_options_threads(options));
    hc_set set = {0};
    hc_table *rows = hc_table_create();
    hc_status status = hc_sets_read(source, 1, &settled, &set, stats ? &figures : NULL, error);
    settled.where = (hc_names){0};
    settled.memory = hc_options_memory(options);
    if (status == HC_OK)
        status = answer(&set, &settled, rows, error);
    hc_set_free(&set);
    return hc_stats_conclude(hc_table_finish(rows, status, table, error), &figures, table, stats, error);
}
