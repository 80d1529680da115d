#include "engine/scan/columns/binding.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/scan/columns/missing_columns.h"
#include "engine/scan/columns/paths.h"

enum {
    MOST_ADDED_ORIGINS = 2, /* for one column: its field below --null, and that below a path into JSON */
    PATH_BYTES_AT = sizeof(hc_view) + HC_PADDING
};

typedef struct {
    hc_open_input *input;
    const hc_request *request;
    hc_field_index index;
    size_t *places; /* by field: its place among the selected ones, plus 1 */
    const hc_origin **spare_arguments;
    bool binds_tests;
    bool has_calls;
    bool has_constants; /* other than literals */
} binder;

/* A text file that shares no column with the first has likely no header. */
static bool is_unlike_the_first(const binder *self)
{
    const hc_names *first = self->request->first_fields;
    bool is_unlike = first && self->input->reader->is_text;
    for (size_t i = 0, field; is_unlike && i < first->count; i++)
        is_unlike = !hc_match_field(&self->index, hc_view_of(first->items[i]), &field);
    return is_unlike;
}

/* Such a file may well hold the column, and to call it null would lose its rows. */
static bool may_be_misread(const binder *self)
{
    return self->input->reader->doubts_header || is_unlike_the_first(self);
}

static hc_status fail_missing(const binder *self, const hc_expression *column, hc_error *error)
{
    hc_error_set(error, "there is no column '%s'\n  Its columns:", hc_show_name(column->text).text);
    HC_TRY(hc_open_input_append_names(self->input, error, error));
    HC_TRY(hc_advise_on_missing_column(self->input, column, error, error));
    if (is_unlike_the_first(self) && !self->input->reader->doubts_header)
        hc_error_append(error, "\n  If only some files have a header, give its names to --names A,B,...");
    if (self->request->first_fields && !may_be_misread(self))
        hc_error_append(error, "\n  If only some files have it, and it is null in the rest: --missing-column null");
    return HC_BAD_INPUT;
}

static size_t select_field(binder *self, size_t field, uint8_t use)
{
    hc_open_input *input = self->input;
    if (!self->places[field]) {
        input->fields[input->selection.count++] = field;
        self->places[field] = input->selection.count;
    }
    input->uses[self->places[field] - 1] |= use;
    return self->places[field] - 1;
}

static void bind_to_constant(binder *self, hc_values constant, hc_origin *origin)
{
    self->has_constants |= origin->expression->kind != HC_LITERAL;
    origin->kind = HC_FROM_CONSTANT;
    origin->place = self->input->made_count++;
    origin->constant = constant;
    origin->is_always_null = !constant.count;
}

/* The view is followed by padding. */
static hc_values text_or_null(const hc_view *text, bool is_null)
{
    _Alignas(hc_view) static const uint8_t no_bytes[HC_PADDING];
    return (hc_values){HC_TYPE_TEXT, is_null ? no_bytes : (const uint8_t *)text, !is_null};
}

static void start_call(binder *self, const hc_function *function, size_t most_arguments, hc_origin *origin)
{
    origin->kind = HC_FROM_CALL;
    origin->place = self->input->made_count++;
    origin->function = function;
    origin->arguments = self->spare_arguments;
    self->spare_arguments += most_arguments;
    self->has_calls = true;
}

/* Makes a column the result of a function, and returns the origin of that function's argument. */
static hc_origin *insert_call(binder *self, const hc_function *function, void *context, hc_origin *origin)
{
    hc_origin *argument = &self->input->origins[self->input->origin_count++];
    argument->expression = origin->expression;
    start_call(self, function, 1, origin);
    origin->context = context;
    origin->arguments[origin->argument_count++] = argument;
    return argument;
}

static size_t select_lookup(binder *self, size_t field, hc_lookup lookup)
{
    hc_open_input *input = self->input;
    input->selection.lookups = input->lookups;
    input->fields[input->selection.count] = field;
    input->lookups[input->selection.count] = lookup;
    return input->selection.count++;
}

/* The readers of text apply --null themselves, since they know what was quoted. */
static void bind_to_path(binder *self, hc_found_path path, hc_origin *origin)
{
    const hc_reader *reader = self->input->reader;
    const hc_read_options *reading = &self->request->plan->reading;
    uint8_t use = origin->expression->use & (path.json_steps ? HC_USE_AS_UTF8 : UINT8_MAX);
    if (path.json_steps) {
        origin->json.steps = path.json_steps;
        origin->json.objects_as_null = origin->expression->use & HC_USE_IN_COALESCE;
        origin->json.reading = reading->null_text_count ? reading : NULL;
        origin = insert_call(self, &hc_json_function, &origin->json, origin);
    }
    if (reading->null_text_count && !reader->is_text)
        origin = insert_call(self, &hc_null_text_function, (void *)reading, origin);
    const hc_values *constant = reader->fields[path.field].constant;
    if (constant || (path.lookup.key.data && reader->fields[path.lookup.key_field].constant)) {
        bind_to_constant(self, constant ? *constant : text_or_null(NULL, true), origin);
        return;
    }
    origin->kind = HC_FROM_FIELD;
    origin->place =
        path.lookup.key.data ? select_lookup(self, path.field, path.lookup) : select_field(self, path.field, use);
}

static hc_status add_field(binder *self, hc_view name, hc_error *error)
{
    hc_reader *reader = self->input->reader;
    HC_TRY(reader->add_field(reader, name, error));
    self->input->added_fields++;
    return hc_field_index_build(&self->index, reader, error);
}

/* A reader that can gain fields follows paths itself. */
static hc_status bind_unseen(binder *self, hc_origin *origin, hc_error *error)
{
    const hc_expression *column = origin->expression;
    hc_open_input *input = self->input;
    const hc_reader *reader = input->reader;
    hc_found_path path = {.is_found = true, .field = reader->field_count};
    HC_TRY(reader->add_field ? add_field(self, column->value, error)
                             : hc_find_path(reader, &self->index, column->text, &input->lookup_keys, &path, error));
    if (path.is_found)
        bind_to_path(self, path, origin);
    else if (self->request->plan->missing_as_null && !may_be_misread(self))
        bind_to_constant(self, text_or_null(NULL, true), origin);
    else
        return fail_missing(self, column, error);
    bool is_certain = path.is_found && !path.json_steps && !reader->add_field;
    return is_certain ? HC_OK : hc_names_add(&input->unseen, column->value, error);
}

/* An exact name wins over one that is only alike, and a field over a folder's key. */
static hc_status bind_column(binder *self, hc_origin *origin, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_reader *reader = input->reader;
    const hc_expression *column = origin->expression;
    size_t field = 0;
    size_t partition = 0;
    size_t fields = hc_match_field(&self->index, column->value, &field);
    size_t partitions = hc_match_name(column->value, input->partitions.names, input->partitions.count, &partition);
    if (fields && partitions && hc_view_equals(column->value, input->partitions.names[partition]) &&
        !hc_view_equals(column->value, reader->fields[field].name))
        fields = 0;
    if (!fields && !partitions)
        return bind_unseen(self, origin, error);
    if ((fields ? fields : partitions) > 1)
        return hc_fail(error, HC_BAD_INPUT, "%zu columns are named '%s'\n  %s", fields ? fields : partitions,
                       hc_show_name(column->text).text, reader->advice ? reader->advice : "Rename one of them");
    const hc_view *value = &input->partitions.values[partition];
    if (fields)
        bind_to_path(self, (hc_found_path){.field = field}, origin);
    else
        bind_to_constant(self, text_or_null(value, hc_folder_value_is_null(&self->request->plan->reading, *value)),
                         origin);
    return HC_OK;
}

static hc_status bind_to_filename(binder *self, hc_origin *origin, hc_error *error)
{
    hc_open_input *input = self->input;
    size_t size = strlen(input->name);
    HC_TRY(hc_buffer_reserve(&input->path, PATH_BYTES_AT + size, error));
    hc_view *view = (hc_view *)input->path.data;
    *view = (hc_view){memcpy(input->path.data + PATH_BYTES_AT, input->name, size), size};
    bind_to_constant(self, text_or_null(view, !input->source), origin);
    return HC_OK;
}

static hc_status bind(binder *self, const hc_expression *expression, hc_error *error);

static hc_status bind_call(binder *self, hc_origin *origin, hc_error *error)
{
    const hc_expression *call = origin->expression;
    const hc_function *function = call->function;
    start_call(self, function, call->argument_count, origin);
    size_t nulls = 0;
    for (size_t i = 0; i < call->argument_count; i++) {
        if (hc_parameter_at(function, i).is_literal)
            continue;
        HC_TRY(bind(self, call->arguments[i], error));
        const hc_origin *argument = hc_origin_of(self->input, call->arguments[i]);
        nulls += argument->is_always_null;
        /* A column that is missing must not decide the type of a coalesce. */
        if (!argument->is_always_null || !function->takes_nulls)
            origin->arguments[origin->argument_count++] = argument;
    }
    if (function->takes_nulls ? !origin->argument_count : nulls > 0) {
        origin->argument_count = 0;
        bind_to_constant(self, text_or_null(NULL, true), origin);
    }
    return HC_OK;
}

static hc_status bind(binder *self, const hc_expression *expression, hc_error *error)
{
    hc_origin *origin = &self->input->origins[expression->number];
    if (origin->kind != HC_UNBOUND)
        return HC_OK;
    origin->expression = expression;
    if (expression->kind == HC_COLUMN)
        return bind_column(self, origin, error);
    if (expression->kind == HC_CALL)
        return expression->function == &hc_filename_function ? bind_to_filename(self, origin, error)
                                                             : bind_call(self, origin, error);
    bind_to_constant(self, text_or_null(&expression->value, false), origin);
    return HC_OK;
}

static hc_status bind_condition(binder *self, const hc_condition *condition, hc_error *error)
{
    for (size_t i = 0; i < condition->columns.count; i++)
        HC_TRY(bind(self, condition->expressions[i], error));
    self->binds_tests |= condition->root != NULL;
    return HC_OK;
}

static bool is_list(const hc_open_input *input, size_t place)
{
    return input->reader->fields[input->fields[place]].is_list && !hc_is_lookup(&input->selection, place);
}

static hc_status select_row_counter(binder *self, size_t *place, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_reader *reader = input->reader;
    for (*place = 0; *place < input->selection.count; ++*place)
        if (!is_list(input, *place))
            return HC_OK;
    for (size_t field = 0; field < reader->field_count; field++)
        if (!reader->fields[field].is_list && !reader->fields[field].constant) {
            select_field(self, field, 0);
            return HC_OK;
        }
    if (reader->add_field) {
        /* No UTF-8 text has this byte, so the key is null in every row. */
        HC_TRY(add_field(self, hc_view_of("\xff"), error));
        select_field(self, reader->field_count - 1, 0);
        return HC_OK;
    }
    const hc_fact *rows = hc_stated_rows(reader);
    if (!rows)
        return hc_fail(error, HC_BAD_INPUT, "it holds only lists, so the rows of a column that it lacks are unknown");
    input->bare_rows = rows->count;
    return HC_OK;
}

static void link_users(hc_open_input *input, const hc_plan *plan, size_t row_counter)
{
    for (size_t place = 0; place <= input->selection.count; place++)
        input->first_users[place] = SIZE_MAX;
    input->is_direct = true;
    for (size_t column = plan->column_count; column-- > 0;) {
        const hc_origin *origin = hc_origin_of(input, plan->columns[column].expression);
        size_t *first = &input->first_users[origin->kind == HC_FROM_FIELD ? origin->place : row_counter];
        input->next_users[column] = *first;
        *first = column;
        input->is_direct &= origin->kind == HC_FROM_FIELD && origin->place == column;
    }
}

static void set_only_to_hash(hc_open_input *input, const hc_origin *origin, bool is_so)
{
    if (origin->kind == HC_FROM_FIELD)
        input->uses[origin->place] =
            (input->uses[origin->place] & ~HC_USE_ONLY_TO_HASH) | (is_so ? HC_USE_ONLY_TO_HASH : 0);
}

static void note_tested(hc_open_input *input, const hc_condition *condition)
{
    for (size_t i = 0; i < condition->columns.count; i++)
        set_only_to_hash(input, hc_origin_of(input, condition->expressions[i]), false);
}

/* Marks the fields that metrics count as they are, and that no tuple, key, test or function looks at. */
static void find_fields_only_to_hash(hc_open_input *input, const hc_plan *plan)
{
    for (size_t i = 0; i < plan->metric_count; i++)
        set_only_to_hash(input, hc_origin_of(input, plan->metrics[i].parts[0]), true);
    for (const hc_metric *metric = plan->metrics; metric < plan->metrics + plan->metric_count; metric++)
        for (size_t i = 0; metric->is_tuple && i < metric->part_count; i++)
            set_only_to_hash(input, hc_origin_of(input, metric->parts[i]), false);
    for (size_t i = plan->first_key; i < plan->column_count; i++)
        set_only_to_hash(input, hc_origin_of(input, plan->columns[i].expression), false);
    note_tested(input, &plan->filter);
    for (size_t i = 0; i < plan->selection_count; i++)
        note_tested(input, plan->selections[i]);
    for (const hc_origin *origin = input->origins; origin < input->origins + input->origin_count; origin++)
        for (size_t i = 0; i < origin->argument_count; i++)
            set_only_to_hash(input, origin->arguments[i], false);
}

static bool selects_a_list(const hc_open_input *input)
{
    for (size_t place = 0; place < input->selection.count; place++)
        if (is_list(input, place))
            return true;
    return false;
}

/* Rows must line up for more reasons than the sink's own. */
static hc_status align_rows(const binder *self, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_request *request = self->request;
    const char *reason = NULL;
    /* Functions of one list go through its elements as through rows. */
    bool maps_elements =
        self->has_calls && !self->has_constants && input->selection.count == 1 && !input->reader->deleted_rows;
    if (self->binds_tests || (request->aligned && !request->elements_as_rows))
        reason = "--by, --key and --where need one value in each row";
    else if (input->selection.lookups || (self->has_calls && !maps_elements))
        reason = "a count with functions or keys in brackets needs one value in each row";
    else if (input->reader->deleted_rows && (request->aligned || !selects_a_list(input)))
        reason = "its frequencies are not read from a file that has deleted rows\n  Compact the table first";
    input->selection.aligned = request->aligned || reason || maps_elements;
    input->selection.elements_as_rows = (request->elements_as_rows || maps_elements) && !reason;
    for (size_t place = 0; reason && place < input->selection.count; place++) {
        const hc_field *field = &input->reader->fields[input->fields[place]];
        if (is_list(input, place))
            return hc_fail(error, HC_BAD_INPUT, "column '%s' is a list, and %s", hc_show(field->name).text, reason);
    }
    return HC_OK;
}

static hc_status bind_plan(binder *self, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_plan *plan = self->request->plan;
    HC_TRY(hc_field_index_build(&self->index, input->reader, error));
    for (size_t i = 0; i < plan->column_count; i++)
        HC_TRY(bind(self, plan->columns[i].expression, error));
    size_t row_counter = 0;
    if (self->has_constants || !input->selection.count)
        HC_TRY(select_row_counter(self, &row_counter, error));
    input->wanted_places = input->selection.count;
    HC_TRY(bind_condition(self, &plan->filter, error));
    for (size_t i = 0; i < plan->selection_count; i++)
        HC_TRY(bind_condition(self, plan->selections[i], error));
    link_users(input, plan, row_counter);
    find_fields_only_to_hash(input, plan);
    return align_rows(self, error);
}

static hc_status make_room(binder *self, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_plan *plan = self->request->plan;
    size_t expressions = input->origin_count = plan->expressions.count;
    size_t arguments = MOST_ADDED_ORIGINS * expressions;
    for (size_t i = 0; i < expressions; i++)
        arguments += plan->expressions.items[i]->argument_count;
    size_t fields = input->reader->field_count + expressions + 2;
    input->fields = calloc(fields, sizeof *input->fields);
    input->uses = calloc(fields, sizeof *input->uses);
    input->lookups = calloc(fields, sizeof *input->lookups);
    input->first_users = calloc(fields + plan->column_count, sizeof *input->first_users);
    input->origins = calloc((1 + MOST_ADDED_ORIGINS) * expressions, sizeof *input->origins);
    input->arguments = self->spare_arguments = calloc(arguments, sizeof(void *));
    self->places = calloc(fields, sizeof *self->places);
    if (!input->fields || !input->uses || !input->lookups || !input->first_users || !input->origins ||
        !input->arguments || !self->places)
        return hc_fail_no_memory(error);
    input->next_users = input->first_users + fields;
    return HC_OK;
}

hc_status hc_bind(hc_open_input *input, const hc_request *request, uint64_t ordinal, hc_error *error)
{
    assert(request->plan->column_count);
    binder self = {.input = input, .request = request};
    hc_status status = make_room(&self, error);
    input->selection = (hc_selection){.fields = input->fields, .uses = input->uses, .file_ordinal = ordinal};
    if (status == HC_OK)
        status = bind_plan(&self, error);
    hc_field_index_free(&self.index);
    free(self.places);
    HC_TRY(hc_at_path(status, input->name, error));
    return input->selection.count ? input->reader->select(input->reader, &input->selection, error) : HC_OK;
}
