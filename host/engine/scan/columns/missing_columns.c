#include "engine/scan/columns/missing_columns.h"

#include <stdlib.h>

/* A column's name that stands in the flag's text, and was read as something else. */
static hc_status advise_on_quotes(const hc_open_input *input, const hc_expression *column, bool *advised,
                                  hc_error *message, hc_error *error)
{
    HC_SCOPED(hc_names) names = {0};
    HC_TRY(hc_open_input_names(input, &names, error));
    for (size_t i = 0; i < names.count && !*advised; i++) {
        const char *name = names.items[i];
        *advised = strlen(name) > column->value.size && strcasestr(column->typed_in.text, name) &&
                   strcasestr(name, column->text);
        if (*advised)
            hc_error_append(message, "\n  A name that would read as something else goes in double quotes: \"%s\"",
                            hc_show_name(name).text);
    }
    return HC_OK;
}

hc_status hc_advise_on_missing_column(const hc_open_input *input, const hc_expression *column, hc_error *message,
                                      hc_error *error)
{
    bool advised = false;
    HC_TRY(advise_on_quotes(input, column, &advised, message, error));
    if (advised)
        return HC_OK;
    if (input->reader->advice)
        hc_error_append(message, "\n  %s", input->reader->advice);
    else if (strchr(column->text, '('))
        hc_error_append_functions(message);
    else if (strchr(column->text, ':'))
        hc_error_append(message, "\n  A bucket is :hour, :day, :week, :month, :quarter or :year");
    else if (strchr(column->text, ','))
        hc_error_append(message, "\n  Repeat -c to count several columns, or use --key to count their combinations");
    return HC_OK;
}

static const hc_origin *origin_named(const hc_open_input *input, const char *name)
{
    const hc_origin *origin = input->origins;
    while (!origin->expression || origin->expression->kind != HC_COLUMN || strcmp(origin->expression->text, name) != 0)
        origin++;
    return origin;
}

bool hc_open_input_lacks(const hc_open_input *input, const char *name)
{
    const hc_reader *reader = input->reader;
    if (hc_names_find(&input->unseen, name) == SIZE_MAX)
        return false;
    const hc_json_path *path = &origin_named(input, name)->json;
    if (path->steps)
        return path->was_sought && !path->was_found;
    for (size_t place = 0; reader->has_met && place < input->selection.count; place++)
        if (hc_view_equals(reader->fields[input->fields[place]].name, hc_view_of(name)))
            return !reader->has_met(reader, place);
    return true;
}

/* Whether a file of JSON has had keys, but none of the selected ones. */
static bool has_only_other_keys(const hc_open_input *input)
{
    const hc_reader *reader = input->reader;
    if (!reader->has_met || !input->unseen.count || reader->field_count == input->added_fields)
        return false;
    for (size_t place = 0; place < input->selection.count; place++)
        if (reader->has_met(reader, place))
            return false;
    return true;
}

static hc_status note_other_file(const hc_open_input *input, hc_error *message, hc_error *error)
{
    hc_error_set(message, "%s: no row has any of the keys that are read\n  It has:", hc_show_name(input->name).text);
    HC_TRY(hc_open_input_append_names(input, message, error));
    hc_error_append(message, "\n  If it is no export, pass over it with --exclude. If its rows are nulls, add "
                             "--missing-column null; coalesce(a, b) then reads across a renaming");
    return HC_OK;
}

hc_status hc_missing_columns_add(hc_missing_columns *missing, const hc_open_input *input, hc_error *error)
{
    hc_names *names = &missing->names;
    if (!missing->has_inputs && input->unseen.count) {
        HC_TRY(hc_names_add_all(names, &input->unseen, error));
        hc_error_set(&missing->known, "%s has:", hc_show_name(input->name).text);
        HC_TRY(hc_open_input_append_names(input, &missing->known, error));
        HC_TRY(advise_on_quotes(input, origin_named(input, names->items[0])->expression, &(bool){false},
                                &missing->known, error));
    }
    if (!missing->other_file.message[0] && has_only_other_keys(input))
        HC_TRY(note_other_file(input, &missing->other_file, error));
    missing->has_inputs = true;
    missing->are_keys |= input->reader->has_met != NULL;
    for (size_t i = 0; i < input->unseen.count; i++)
        missing->are_keys |= origin_named(input, input->unseen.items[i])->json.steps != NULL;
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (hc_open_input_lacks(input, names->items[i]))
            names->items[kept++] = names->items[i];
        else
            free(names->items[i]);
    }
    names->count = kept;
    return HC_OK;
}

hc_status hc_missing_columns_check(const hc_missing_columns *missing, const hc_plan *plan, hc_error *error)
{
    /* A shard sees only some rows of a file, and the keys may be in the others. */
    bool sees_all_keys = plan->reading.shard_count < 2;
    bool may_lack = plan->columns_exist || (missing->are_keys && !sees_all_keys);
    if (missing->other_file.message[0] && sees_all_keys && !plan->missing_as_null &&
        (may_lack || !missing->names.count)) {
        *error = missing->other_file;
        return HC_BAD_INPUT;
    }
    if (!missing->names.count)
        return HC_OK;
    /* The Spark job reads the names from this line, to find those that all its shards lack. */
    hc_error_set(error, "no %s", missing->are_keys ? "row has the key" : "file has the column");
    hc_error_append_names(error, &missing->names);
    hc_error_append(error, "\n  %s", missing->known.message);
    if (missing->are_keys && !sees_all_keys)
        hc_warn(&plan->reading.warner, "missing key", "in this shard, %s", error->message);
    else if (may_lack && !plan->missing_as_null)
        hc_warn(&plan->reading.warner, "missing key", "in a partition, %s", error->message);
    return may_lack ? HC_OK : HC_BAD_INPUT;
}

void hc_missing_columns_free(hc_missing_columns *missing)
{
    hc_names_free(&missing->names);
}
