/* Finds where each wanted and tested column comes from in one input, and selects the fields that it takes. */
#include <stdlib.h>

#include "engine/scan/open_input.h"

/* A field's name, among others that are sorted by a hash that loosely equal names share. */
typedef struct {
    uint64_t hash;
    size_t field;
} name_entry;

/* What it takes to find columns in time that does not grow with their number. */
typedef struct {
    hc_open_input *input;
    const hc_request *request;
    name_entry *entries;
    hc_view *names; /* in the order of the entries */
    size_t *places; /* by field: its place in the selection, plus 1 */
    hc_origin *spare_origins;
    bool has_calls;
    bool has_constants;
} finder;

static size_t match_field(const finder *self, hc_view name, size_t *field);

/* A text file that shares no column with the first has likely no header. */
static bool is_unlike_the_first(const finder *self)
{
    const hc_names *first = self->request->first_fields;
    bool is_unlike = first && self->input->reader->is_text;
    for (size_t i = 0, field; is_unlike && i < first->count; i++)
        is_unlike = !match_field(self, hc_view_of(first->items[i]), &field);
    return is_unlike;
}

/* Such a file may well hold the column, and to call it null would lose its rows. */
static bool may_be_misread(const finder *self)
{
    return self->input->reader->doubts_header || is_unlike_the_first(self);
}

static hc_status fail_missing(const finder *self, const char *name, hc_error *error)
{
    const hc_reader *reader = self->input->reader;
    hc_error_set(error, "there is no column '%s'\n  Its columns:", hc_show_name(name).text);
    HC_TRY(hc_open_input_append_names(self->input, error, error));
    if (reader->advice)
        hc_error_append(error, "\n  %s", reader->advice);
    else if (strchr(name, '('))
        hc_error_append(error, "\n  The functions are coalesce(a, b), lower(a) and uuid(a)");
    else if (strchr(name, ':'))
        hc_error_append(error, "\n  In --by and --where, a bucket is :hour, :day, :week, :month, :quarter or :year");
    else if (strchr(name, ','))
        hc_error_append(error, "\n  Repeat -c to count several columns, or use --key to count their combinations");
    if (is_unlike_the_first(self) && !reader->doubts_header)
        hc_error_append(error, "\n  If only some files have a header, give its names to --names A,B,...");
    if (self->request->first_fields && !may_be_misread(self))
        hc_error_append(error, "\n  If only some files have it, and it is null in the rest: --missing-column null");
    return HC_BAD_INPUT;
}

static int compare_entries(const void *first, const void *second)
{
    uint64_t a = ((const name_entry *)first)->hash;
    uint64_t b = ((const name_entry *)second)->hash;
    return (a > b) - (a < b);
}

static void index_names(finder *self)
{
    const hc_reader *reader = self->input->reader;
    for (size_t i = 0; i < reader->field_count; i++)
        self->entries[i] = (name_entry){hc_name_hash(reader->fields[i].name), i};
    qsort(self->entries, reader->field_count, sizeof *self->entries, compare_entries);
    for (size_t i = 0; i < reader->field_count; i++)
        self->names[i] = reader->fields[self->entries[i].field].name;
}

/* As hc_match_name. */
static size_t match_field(const finder *self, hc_view name, size_t *field)
{
    size_t count = self->input->reader->field_count;
    name_entry wanted = {hc_name_hash(name), 0};
    const name_entry *found = bsearch(&wanted, self->entries, count, sizeof wanted, compare_entries);
    if (!found)
        return 0;
    size_t first = (size_t)(found - self->entries);
    size_t end = first;
    while (first && self->entries[first - 1].hash == wanted.hash)
        first--;
    while (end < count && self->entries[end].hash == wanted.hash)
        end++;
    size_t among = 0;
    size_t matches = hc_match_name(name, self->names + first, end - first, &among);
    *field = self->entries[first + among].field;
    return matches;
}

static size_t select_field(finder *self, size_t field)
{
    hc_open_input *input = self->input;
    if (!self->places[field]) {
        input->fields[input->selection.count++] = field;
        self->places[field] = input->selection.count;
    }
    return self->places[field] - 1;
}

static hc_origin origin_of_constant(finder *self, hc_values constant)
{
    self->has_constants = true;
    return (hc_origin){.kind = HC_FROM_CONSTANT, .place = self->input->made_count++, .constant = constant};
}

static hc_origin origin_of_field(finder *self, size_t field)
{
    const hc_values *constant = self->input->reader->fields[field].constant;
    return constant ? origin_of_constant(self, *constant)
                    : (hc_origin){.kind = HC_FROM_FIELD, .place = select_field(self, field)};
}

static hc_status find_column(finder *self, const char *name, unsigned depth, hc_origin *origin, hc_error *error);

static hc_status find_arguments(finder *self, const hc_call *call, unsigned depth, hc_origin *origin, hc_error *error)
{
    if (depth == HC_MOST_CALL_DEPTH)
        return hc_fail(error, HC_BAD_USAGE, "functions nest deeper than the limit of %d", HC_MOST_CALL_DEPTH);
    *origin = (hc_origin){.kind = HC_FROM_CALL,
                          .place = self->input->made_count++,
                          .function = call->function,
                          .arguments = self->spare_origins,
                          .argument_count = call->arguments.count};
    self->spare_origins += call->arguments.count;
    self->has_calls = true;
    for (size_t i = 0; i < call->arguments.count; i++)
        HC_TRY(find_column(self, call->arguments.items[i], depth + 1, &origin->arguments[i], error));
    return HC_OK;
}

static hc_status add_field(finder *self, const char *name, hc_error *error)
{
    hc_reader *reader = self->input->reader;
    HC_TRY(reader->add_field(reader, hc_view_of(name), error));
    self->input->added_fields++;
    index_names(self);
    return HC_OK;
}

static hc_status stand_in_for(finder *self, const char *name, hc_origin *origin, hc_error *error)
{
    _Alignas(hc_view) static const uint8_t no_bytes[HC_PADDING];
    hc_reader *reader = self->input->reader;
    if (!reader->add_field && (!self->request->missing_as_null || may_be_misread(self)))
        return fail_missing(self, name, error);
    HC_TRY(hc_names_add(&self->input->unseen, hc_view_of(name), error));
    if (!reader->add_field) {
        *origin = origin_of_constant(self, (hc_values){HC_TYPE_TEXT, no_bytes, 0});
        return HC_OK;
    }
    HC_TRY(add_field(self, name, error));
    *origin = origin_of_field(self, reader->field_count - 1);
    return HC_OK;
}

static hc_status make_column(finder *self, const char *name, unsigned depth, hc_origin *origin, hc_error *error)
{
    hc_call call;
    hc_status status = hc_parse_call(name, &call, error);
    if (status == HC_OK)
        status =
            call.function ? find_arguments(self, &call, depth, origin, error) : stand_in_for(self, name, origin, error);
    hc_names_free(&call.arguments);
    return status;
}

/* An exact name wins over a loose one, a field over a folder's key, and either over a function. */
static hc_status find_column(finder *self, const char *name, unsigned depth, hc_origin *origin, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_reader *reader = input->reader;
    hc_view wanted = hc_view_of(name);
    size_t field = 0;
    size_t partition = 0;
    size_t fields = match_field(self, wanted, &field);
    size_t partitions = hc_match_name(wanted, input->partitions.names, input->partitions.count, &partition);
    if (fields && partitions && hc_view_equals(wanted, input->partitions.names[partition]) &&
        !hc_view_equals(wanted, reader->fields[field].name))
        fields = 0;
    if (!fields && !partitions)
        return make_column(self, name, depth, origin, error);
    if ((fields ? fields : partitions) > 1)
        return hc_fail(error, HC_BAD_INPUT, "%zu columns are named '%s'\n  %s", fields ? fields : partitions,
                       hc_show_name(name).text, reader->advice ? reader->advice : "Rename one of them");
    if (input->wanted_places && !depth && fields && partitions && !input->doubled_test)
        input->doubled_test = name;
    const hc_view *value = &input->partitions.values[partition];
    *origin = fields ? origin_of_field(self, field)
                     : origin_of_constant(self, (hc_values){HC_TYPE_TEXT, (const uint8_t *)value, value->size > 0});
    return HC_OK;
}

/* A constant is in every row, so some field, or else the file's footer, has to say how many rows there are. */
static hc_status select_row_counter(finder *self, size_t *place, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_reader *reader = input->reader;
    for (*place = 0; *place < input->selection.count; ++*place)
        if (!reader->fields[input->fields[*place]].is_list)
            return HC_OK;
    for (size_t field = 0; field < reader->field_count; field++)
        if (!reader->fields[field].is_list && !reader->fields[field].constant) {
            select_field(self, field);
            return HC_OK;
        }
    if (reader->add_field) {
        /* No UTF-8 text has this byte, so the key is null in every row. */
        HC_TRY(add_field(self, "\xff", error));
        select_field(self, reader->field_count - 1);
        return HC_OK;
    }
    const hc_fact *rows = hc_stated_rows(reader);
    if (!rows)
        return hc_fail(error, HC_BAD_INPUT, "it holds only lists, so the rows of a column that it lacks are unknown");
    input->bare_rows = rows->count;
    return HC_OK;
}

static void link_users(hc_open_input *input, size_t wanted_count, size_t row_counter)
{
    for (size_t place = 0; place <= input->selection.count; place++)
        input->first_users[place] = SIZE_MAX;
    for (size_t column = wanted_count; column-- > 0;) {
        hc_origin *origin = &input->origins[column];
        size_t *first = &input->first_users[origin->kind == HC_FROM_FIELD ? origin->place : row_counter];
        origin->next_user = *first;
        *first = column;
        input->needs_relaying |= origin->kind != HC_FROM_FIELD || origin->place != column;
    }
}

static bool selects_a_list(const hc_open_input *input)
{
    for (size_t place = 0; place < input->selection.count; place++)
        if (input->reader->fields[input->fields[place]].is_list)
            return true;
    return false;
}

/* Rows must line up for more reasons than the sink's own. */
static hc_status align_rows(const finder *self, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_wanted *wanted = &self->request->wanted;
    const char *reason = NULL;
    /* Functions of one list go through its elements as through rows. */
    bool maps_elements =
        self->has_calls && !self->has_constants && input->selection.count == 1 && !input->reader->deleted_rows;
    if (self->request->condition->root || (wanted->aligned && !wanted->elements_as_rows))
        reason = "--by, --key and --where need one value in each row";
    else if (self->has_calls && !maps_elements)
        reason = "a count with functions needs one value in each row";
    else if (input->reader->deleted_rows && (wanted->aligned || !selects_a_list(input)))
        reason = "its frequencies are not read from a file that has deleted rows\n  Compact the table first";
    input->selection.aligned = wanted->aligned || reason || maps_elements;
    input->selection.elements_as_rows = (wanted->elements_as_rows || maps_elements) && !reason;
    for (size_t place = 0; reason && place < input->selection.count; place++) {
        const hc_field *field = &input->reader->fields[input->fields[place]];
        if (field->is_list)
            return hc_fail(error, HC_BAD_INPUT, "column '%s' is a list, and %s", hc_show(field->name).text, reason);
    }
    return HC_OK;
}

static hc_status find_columns(finder *self, hc_error *error)
{
    hc_open_input *input = self->input;
    const hc_names *wanted = self->request->wanted.columns;
    const hc_names *tested = &self->request->condition->columns;
    self->spare_origins = input->origins + wanted->count + tested->count;
    index_names(self);
    for (size_t i = 0; i < wanted->count; i++)
        HC_TRY(find_column(self, wanted->items[i], 0, &input->origins[i], error));
    size_t row_counter = 0;
    if (self->has_constants)
        HC_TRY(select_row_counter(self, &row_counter, error));
    input->wanted_places = input->selection.count;
    for (size_t i = 0; i < tested->count; i++)
        HC_TRY(find_column(self, tested->items[i], 0, &input->origins[wanted->count + i], error));
    link_users(input, wanted->count, row_counter);
    return align_rows(self, error);
}

/* Each argument of a call follows a bracket or a comma. */
static size_t most_origins(const hc_names *columns)
{
    size_t count = columns->count;
    for (size_t i = 0; i < columns->count; i++)
        for (const char *at = columns->items[i]; *at; at++)
            count += *at == '(' || *at == ',';
    return count;
}

hc_status hc_open_input_select(hc_open_input *input, const hc_request *request, uint64_t ordinal, hc_error *error)
{
    size_t origins = most_origins(request->wanted.columns) + most_origins(&request->condition->columns) + 1;
    size_t fields = input->reader->field_count + origins;
    input->fields = calloc(fields, sizeof *input->fields);
    input->first_users = calloc(fields, sizeof *input->first_users);
    input->origins = calloc(origins, sizeof *input->origins);
    input->selection = (hc_selection){.fields = input->fields, .file_ordinal = ordinal};
    finder self = {.input = input,
                   .request = request,
                   .entries = calloc(fields, sizeof(name_entry)),
                   .names = calloc(fields, sizeof(hc_view)),
                   .places = calloc(fields, sizeof(size_t))};
    bool has_memory =
        input->fields && input->first_users && input->origins && self.entries && self.names && self.places;
    hc_status status = has_memory ? find_columns(&self, error) : hc_fail_no_memory(error);
    free(self.entries);
    free(self.names);
    free(self.places);
    if (status != HC_OK) {
        hc_error_prepend(error, "%s: ", hc_show_name(input->name).text);
        return status;
    }
    return input->selection.count ? input->reader->select(input->reader, &input->selection, error) : HC_OK;
}
