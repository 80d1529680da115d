#include "engine/scan/columns/paths.h"
#include "engine/scan/survey.h"

typedef struct {
    hc_sink base;
    bool has_values;
    bool has_object;
} json_probe;

static hc_status look_at_values(hc_sink *base, size_t column, const hc_values *values, uint64_t value_count,
                                uint64_t null_count, hc_error *error)
{
    (void)column, (void)value_count, (void)null_count, (void)error;
    json_probe *probe = (json_probe *)base;
    for (size_t i = 0; hc_is_bytes(values->type) && i < values->count; i++) {
        hc_view text = hc_trim_spaces(hc_bytes_at(values, i));
        probe->has_values |= text.size > 0;
        probe->has_object |= text.size && *text.data == '{';
    }
    return HC_OK;
}

/* Opens the file once more, and reads the field up to the first step that has a value. A pipe cannot be read twice, so
 * it may hold anything. */
static bool may_hold_objects(const hc_listed_file *file, size_t field, const hc_plan *plan)
{
    hc_open_input *input = file ? hc_look_into(file, plan) : NULL;
    if (!input)
        return true;
    hc_reader *reader = input->reader;
    json_probe probe = {.base.take_values = look_at_values};
    hc_read_thread thread = {.sink = &probe.base};
    hc_selection selection = {.fields = &field, .count = 1};
    hc_error ignored;
    hc_status status = field < reader->field_count ? reader->select(reader, &selection, &ignored) : HC_BAD_INPUT;
    for (bool exhausted = false; status == HC_OK && !exhausted && !probe.has_values;)
        status = reader->step(reader, &thread, &exhausted, &ignored);
    for (size_t i = 0; i < HC_FORMAT_COUNT; i++)
        if (thread.scratch[i].state)
            thread.scratch[i].destroy(thread.scratch[i].state);
    hc_open_input_destroy(input);
    return probe.has_object || (status != HC_OK && !probe.has_values);
}

/* The values tell `a != p.b` from `host = id.example.org`. */
static hc_status refuse_path(const hc_reader *reader, const hc_listed_file *file, const hc_plan *plan, hc_view word,
                             hc_error *error)
{
    HC_SCOPED(hc_field_index) index = {0};
    HC_SCOPED(hc_expressions) memory = {0};
    hc_found_path path = {0};
    HC_TRY(hc_field_index_build(&index, reader, error));
    HC_TRY(hc_find_path(reader, &index, (const char *)word.data, &memory, &path, error));
    bool is_path = path.json_steps && !reader->fields[path.field].constant && may_hold_objects(file, path.field, plan);
    return is_path ? hc_refuse_bare_word(&plan->expressions, word, error) : HC_OK;
}

hc_status hc_refuse_bare_words(const hc_open_input *input, const hc_listed_file *file, const hc_plan *plan,
                               hc_error *error)
{
    const hc_reader *reader = input->reader;
    const hc_expressions *all = &plan->expressions;
    for (size_t i = 0; all->bare_word_count && i < reader->field_count; i++)
        HC_TRY(hc_refuse_bare_word(all, reader->fields[i].name, error));
    for (size_t i = 0; i < input->partitions.count; i++)
        HC_TRY(hc_refuse_bare_word(all, input->partitions.names[i], error));
    for (size_t i = 0; i < all->bare_word_count; i++) {
        hc_view word = all->bare_words[i].text;
        /* In coalesce(a, 1.5), the number is no path into column 1. */
        if (memchr(word.data, '.', word.size) && !hc_parse_real(word, &(double){0}))
            HC_TRY(refuse_path(reader, file, plan, word, error));
    }
    return HC_OK;
}
