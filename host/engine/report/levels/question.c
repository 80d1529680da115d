#include "engine/report/levels/question.h"

#include <stdlib.h>

#include "engine/output/keys.h"
#include "engine/store/merge.h"
#include "engine/store/sketch_file.h"

enum {
    BYTES_WORTH_THREADS = 256 << 10
};

static hc_status take_all_columns(hc_question *self, hc_error *error)
{
    const hc_names *columns = &self->sketches->columns;
    HC_TRY_ALLOC(self->metrics = calloc(columns->count + 1, sizeof *self->metrics), error);
    for (size_t column = 0; column < columns->count; column++)
        self->metrics[column] = (hc_stored_metric){.name = columns->items[column], .column = column};
    self->source.metrics = self->metrics;
    self->source.metric_count = columns->count;
    return HC_OK;
}

hc_status hc_question_start(hc_question *question, const hc_sketches *sketches, const hc_options *options,
                            bool was_filtered, hc_error *error)
{
    *question = (hc_question){sketches,
                              .shape = sketches->shape,
                              .time_place = HC_NO_TIME,
                              .subtotals = options->subtotals,
                              .cube = options->cube,
                              .wide = options->wide,
                              .top = options->top,
                              .estimator = (hc_estimator)options->estimator,
                              .refuses_rounded = !options->allow_rounded};
    question->warner = hc_warnings_start(&question->warnings, options);
    uint64_t limit = options->memory == HC_UNSET ? sketches->budget.limit : options->memory;
    HC_TRY(hc_budget_open(&question->budget, limit, sketches->budget.account, error));
    question->shape.budget = &question->budget;
    bool is_large = hc_sketches_bulk(sketches) >= BYTES_WORTH_THREADS;
    if (is_large && sketches->keys.count && !(question->budget.pool = hc_pool_create()))
        return hc_fail_no_memory(error);
    size_t threads = options->threads != HC_UNSET ? options->threads : is_large ? sketches->threads : 1;
    question->source = (hc_level_source){sketches, &question->shape, .threads = threads};
    question->root = hc_root_level(&question->source);
    HC_TRY(hc_group_filter_bind(options, hc_keys_of(sketches), &question->filter, error));
    question->filters_groups = !was_filtered && !hc_group_filter_is_empty(question->filter);
    question->time_tests = hc_group_filter_time_tests(question->filter);
    return take_all_columns(question, error);
}

void hc_question_free(hc_question *question)
{
    hc_group_filter_destroy(question->filter);
    hc_names_free(&question->keys);
    hc_question_free_metrics(question);
    hc_expressions_free(&question->expressions);
    free(question->windows);
    hc_budget_close(&question->budget);
}

/* A key without a bucket can be stepped through only if its values are days. */
static hc_status check_days(const hc_question *self, const char *name, size_t part, const char *asker, hc_error *error)
{
    for (size_t group = 0; group < self->root.group_count; group++) {
        hc_view parts[HC_MOST_KEYS];
        hc_key_split(hc_level_key(&self->root, group), part + 1, parts);
        hc_instant instant;
        bool is_time = parts[part].size && hc_form_instant(parts[part], &instant);
        if (!parts[part].size || (is_time && !instant.has_clock))
            continue;
        hc_status status = hc_fail_form(parts[part], "is not a date", error);
        if (is_time)
            hc_error_append(error, ", so %s needs the size of a step\n  Such as %s:day in place of %s", asker,
                            hc_show_name(name).text, hc_show_name(name).text);
        else
            hc_error_append(
                error, ", and %s steps through a calendar\n  Name a key of dates, or a bucket such as ts:day", asker);
        return status;
    }
    return HC_OK;
}

static hc_status check_zones(const hc_question *self, size_t part, hc_error *error)
{
    for (size_t group = 0; group < self->root.group_count; group++) {
        hc_view parts[HC_MOST_KEYS];
        hc_key_split(hc_level_key(&self->root, group), part + 1, parts);
        HC_TRY(hc_group_filter_check_zone(self->filter, part, parts[part], error));
    }
    return HC_OK;
}

/* From here on, the key goes by the text that sketches would have for it. */
static hc_status find_key(hc_question *self, size_t place, hc_error *error)
{
    HC_TRY(hc_group_filter_find(self->filter, self->keys.items[place], &self->key_sources[place], error));
    HC_SCOPED(hc_names) stored = {0};
    HC_TRY(hc_add_stored_key(&stored, &self->key_sources[place].key, error));
    return hc_rename(&self->keys, place, stored.items[0], error);
}

static hc_status bind_keys(hc_question *self, const char *asker, hc_error *error)
{
    HC_TRY(hc_check_keys(&self->keys, error));
    for (size_t i = 0; i < self->keys.count; i++) {
        HC_TRY(find_key(self, i, error));
        const char *text = self->keys.items[i];
        hc_key_source *source = &self->key_sources[i];
        self->buckets[i] = hc_parse_labelled_key(hc_view_of(text)).bucket;
        bool is_computed = source->part == HC_COMPUTED;
        if (!is_computed && source->key.bucket != source->stored.bucket &&
            hc_group_filter_doubts_timestamps(self->filter))
            HC_TRY(check_zones(self, source->part, error));
        if (i == self->time_place && self->buckets[i] == HC_BUCKET_NONE) {
            if (!is_computed)
                HC_TRY(check_days(self, text, source->part, asker, error));
            else if (hc_question_key_type(self, i).kind != HC_KEY_DATE)
                return hc_fail(error, HC_BAD_USAGE, "%s needs the size of a step\n  Give '%s' a bucket, such as :day",
                               asker, hc_show_name(text).text);
            source->key.bucket = self->buckets[i] = HC_BUCKET_DAY;
        }
    }
    return hc_check_keys(&self->keys, error);
}

hc_status hc_question_ask_keys(hc_question *question, const hc_names *keys, size_t time_place, const char *asker,
                               hc_error *error)
{
    question->time_place = time_place;
    HC_TRY(hc_names_add_all(&question->keys, keys, error));
    return bind_keys(question, asker, error);
}

/* Finds the windows' key among those of --by, under whichever name, or adds it after them. */
static hc_status place_step(hc_question *self, hc_view step, hc_error *error)
{
    size_t by_count = self->keys.count;
    HC_TRY(hc_names_add(&self->keys, step, error));
    hc_key_source stepped = {0};
    for (self->time_place = 0; self->time_place < by_count; self->time_place++) {
        const char *text = self->keys.items[self->time_place];
        hc_key_source other;
        HC_TRY(hc_group_filter_find(self->filter, text, &other, error));
        if (other.key.is_named && hc_loosely_equals(other.key.name, step))
            break;
        hc_status status = hc_group_filter_find(self->filter, self->keys.items[by_count], &stepped, error);
        bool is_same_part = other.part == stepped.part && other.part != HC_COMPUTED;
        if (status != HC_OK || (!is_same_part && !hc_loosely_equals(other.key.column, stepped.key.column)))
            continue;
        if (other.key.bucket != stepped.key.bucket)
            return hc_fail(error, HC_BAD_USAGE, "--window steps by '%s', but the rows are grouped by '%s'",
                           hc_show(step).text, hc_show_name(text).text);
        break;
    }
    if (self->time_place < by_count)
        free(self->keys.items[--self->keys.count]);
    return HC_OK;
}

static hc_status take_windows(hc_question *self, const hc_names *texts, hc_error *error)
{
    hc_window *windows = HC_TRY_ALLOC(self->windows = calloc(texts->count, sizeof *self->windows), error);
    for (size_t i = 0; i < texts->count; i++, self->window_count++) {
        HC_TRY(hc_window_parse(texts->items[i], &windows[i], error));
        if (!hc_loosely_equals(windows[i].step, windows[0].step))
            return hc_fail(error, HC_BAD_USAGE,
                           "the windows of one report step by one key, and these have '%s' and '%s'\n"
                           "  For daily, weekly and monthly counts, give windows of 1, 7 and 30 days",
                           hc_show(windows[0].step).text, hc_show(windows[i].step).text);
    }
    return place_step(self, windows[0].step, error);
}

/* A stored quarter or year is a label already, so its groups need no new keys. */
static void keep_stored_keys(hc_question *self)
{
    for (size_t i = 0; i < self->keys.count; i++) {
        hc_view text = hc_view_of(self->keys.items[i]);
        hc_key key = hc_parse_key(text);
        self->key_sources[i] = (hc_key_source){key, i, {key.bucket, false}};
        self->buckets[i] = hc_parse_labelled_key(text).bucket;
    }
}

hc_status hc_question_ask_report(hc_question *question, const hc_options *options, hc_error *error)
{
    if (options->all_keys && options->by.count)
        return hc_fail(error, HC_BAD_USAGE, "give --by or --all-keys, not both");
    HC_TRY(hc_names_add_all(&question->keys, options->all_keys ? &question->sketches->keys : &options->by, error));
    HC_TRY(hc_question_pick_metrics(question, options, error));
    if (options->window.count)
        HC_TRY(take_windows(question, &options->window, error));
    if (options->window.count || options->time_zone.count ||
        !hc_names_equal(&question->keys, &question->sketches->keys))
        return bind_keys(question, "--window", error);
    keep_stored_keys(question);
    return HC_OK;
}

/* Lists the question's keys in the order in which a level has them, and returns their number. */
static size_t order_keys(const hc_question *self, hc_key_set keys, size_t *order)
{
    size_t count = 0;
    for (size_t key = 0; key < self->keys.count; key++)
        if (keys >> key & 1 && key != self->time_place)
            order[count++] = key;
    if (self->time_place != HC_NO_TIME)
        order[count++] = self->time_place;
    return count;
}

static size_t find_sources(const hc_question *self, const hc_level *parent, hc_key_set parent_keys, hc_key_set keys,
                           hc_key_source *sources)
{
    size_t order[HC_MOST_KEYS];
    size_t count = 0;
    for (size_t part = 0, parts = order_keys(self, parent_keys, order); part < parts; part++)
        if (keys >> order[part] & 1)
            sources[count++] = parent->parent ? (hc_key_source){.part = part} : self->key_sources[order[part]];
    return count;
}

hc_status hc_question_level(const hc_question *question, const hc_level *parent, hc_key_set parent_keys,
                            hc_key_set keys, hc_level *level, hc_error *error)
{
    hc_key_source sources[HC_MOST_KEYS];
    size_t count = find_sources(question, parent, parent_keys, keys, sources);
    const hc_group_filter *filter = question->filters_groups && !parent->parent ? question->filter : NULL;
    HC_TRY(hc_level_list(parent, sources, count, filter, level, error));
    return hc_level_merge(level, error);
}

hc_status hc_question_first_level(const hc_question *question, hc_level *level, hc_error *error)
{
    hc_key_set all = hc_question_all_keys(question);
    hc_key_source sources[HC_MOST_KEYS];
    size_t count = find_sources(question, &question->root, all, all, sources);
    *level = question->root;
    if (!question->filters_groups && !question->source.always_copies && count == level->key_count &&
        hc_keys_come_first(sources, count))
        return HC_OK;
    HC_TRY(hc_question_level(question, &question->root, all, all, level, error));
    if (question->root.group_count && !hc_level_member_count(level))
        hc_warn(&question->warner, "nothing passes", "no group passes --where");
    return HC_OK;
}

const char *hc_question_heading(const hc_question *question, size_t key)
{
    return hc_key_heading(question->keys.items[key]);
}

hc_key_type hc_question_key_type(const hc_question *question, size_t key)
{
    return question->buckets[key] ? (hc_key_type){0}
                                  : hc_key_source_type(&question->key_sources[key], question->sketches->key_types);
}

void hc_question_add_key(const hc_question *question, size_t key, const char *prefix, hc_table *table)
{
    hc_table_add_key(table, prefix, hc_question_heading(question, key), question->buckets[key],
                     hc_question_key_type(question, key));
}
