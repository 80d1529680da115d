#include "engine/scan/open_input.h"

#include <stdlib.h>

hc_status hc_open_input_create(const hc_listed_file *file, bool may_map, const hc_read_options *options,
                               hc_open_input **input, hc_error *error)
{
    hc_open_input *opened = HC_TRY_ALLOC(calloc(1, sizeof *opened), error);
    hc_status status = hc_listed_file_open(file, may_map, &opened->source, error);
    if (status == HC_OK) {
        opened->name = opened->source->name;
        status = hc_listed_file_reader(file, opened->source, options, &opened->reader, error);
        if (status != HC_OK)
            opened->reader = NULL;
    }
    if (status == HC_OK && !file->table &&
        (status = hc_partitions_of_file(opened->name, &opened->partitions, error)) != HC_OK)
        hc_error_prepend(error, "%s: ", hc_show_name(opened->name).text);
    if (status != HC_OK)
        hc_open_input_destroy(opened);
    *input = status == HC_OK ? opened : NULL;
    return status;
}

hc_status hc_open_input_adopt(const char *name, hc_reader *reader, hc_open_input **input, hc_error *error)
{
    *input = calloc(1, sizeof **input);
    if (!*input) {
        reader->destroy(reader);
        return hc_fail_no_memory(error);
    }
    (*input)->name = name;
    (*input)->reader = reader;
    return HC_OK;
}

void hc_open_input_destroy(hc_open_input *input)
{
    if (!input)
        return;
    if (input->reader)
        input->reader->destroy(input->reader);
    hc_source_destroy(input->source);
    hc_partitions_free(&input->partitions);
    free(input->fields);
    free(input->uses);
    free(input->lookups);
    hc_expressions_free(&input->lookup_keys);
    free(input->origins);
    free(input->arguments);
    hc_buffer_free(&input->path);
    free(input->first_users);
    hc_names_free(&input->unseen);
    free(input);
}

bool hc_folder_value_is_null(const hc_read_options *options, hc_view value)
{
    return !value.size || hc_is_null_text(options, value);
}

static bool has_field(const hc_reader *reader, hc_view name)
{
    for (size_t i = 0; i < reader->field_count; i++)
        if (hc_view_equals(reader->fields[i].name, name))
            return true;
    return false;
}

hc_status hc_open_input_names(const hc_open_input *input, hc_names *names, hc_error *error)
{
    for (size_t i = 0; i < input->reader->field_count - input->added_fields; i++)
        HC_TRY(hc_names_add(names, input->reader->fields[i].name, error));
    for (size_t i = 0; i < input->partitions.count; i++)
        if (!has_field(input->reader, input->partitions.names[i]))
            HC_TRY(hc_names_add(names, input->partitions.names[i], error));
    return HC_OK;
}

hc_status hc_open_input_append_names(const hc_open_input *input, hc_error *message, hc_error *error)
{
    HC_SCOPED(hc_names) names = {0};
    HC_TRY(hc_open_input_names(input, &names, error));
    hc_error_append_names(message, &names);
    return HC_OK;
}
