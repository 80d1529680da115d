#include "engine/scan/columns/paths.h"

#define STEP_START "['"
#define STEP_END "']"

/* A name cut around its one step ['key']. */
typedef struct {
    hc_view before;
    hc_view key; /* its quotes are still doubled */
    hc_view after;
} stepped_name;

typedef struct {
    const hc_reader *reader;
    const hc_field_index *index;
    hc_buffer name;
    hc_buffer key;
} path_finder;

static bool cut_at_step(hc_view name, stepped_name *cut)
{
    const uint8_t *start = memmem(name.data, name.size, STEP_START, strlen(STEP_START));
    if (!start)
        return false;
    cut->before = (hc_view){name.data, (size_t)(start - name.data)};
    hc_view rest = hc_view_from(name, cut->before.size + strlen(STEP_START));
    for (size_t i = 0; i < rest.size; i += 1 + (rest.data[i] == '\''))
        if (hc_view_starts_with(hc_view_from(rest, i), hc_view_of(STEP_END))) {
            cut->key = (hc_view){rest.data, i};
            cut->after = hc_view_from(rest, i + strlen(STEP_END));
            return true;
        }
    return false;
}

/* The field BEFORE.MEMBER AFTER, in a list or outside one; or SIZE_MAX. */
static hc_status find_member(path_finder *self, hc_view before, hc_view member, hc_view after, bool in_list,
                             size_t *field, hc_error *error)
{
    self->name.size = 0;
    HC_TRY(hc_buffer_print(&self->name, error, "%.*s%s%.*s%.*s", (int)before.size, before.data, member.size ? "." : "",
                           (int)member.size, member.data, (int)after.size, after.data));
    if (hc_match_field(self->index, hc_buffer_view(&self->name), field) != 1 ||
        self->reader->fields[*field].is_list != in_list)
        *field = SIZE_MAX;
    return HC_OK;
}

/* A step means a struct's member; or an element of a list, in which the path goes on; or a map's value. */
static hc_status follow_step(path_finder *self, stepped_name cut, hc_found_path *found, hc_error *error)
{
    hc_view nothing = hc_view_of("");
    self->key.size = 0;
    HC_TRY(hc_buffer_reserve(&self->key, cut.key.size, error));
    for (size_t i = 0; i < cut.key.size; i += 1 + (cut.key.data[i] == '\''))
        self->key.data[self->key.size++] = cut.key.data[i];
    HC_TRY(find_member(self, cut.before, hc_buffer_view(&self->key), cut.after, false, &found->field, error));
    found->is_found = found->field != SIZE_MAX && self->key.size;
    if (found->is_found)
        return HC_OK;
    size_t keys;
    HC_TRY(find_member(self, cut.before, hc_view_of("key"), nothing, true, &keys, error));
    HC_TRY(find_member(self, cut.before, nothing, cut.after, true, &found->field, error));
    if (found->field == SIZE_MAX)
        HC_TRY(find_member(self, cut.before, hc_view_of("value"), cut.after, true, &found->field, error));
    found->is_found = keys != SIZE_MAX && found->field != SIZE_MAX;
    if (found->is_found)
        found->lookup = (hc_lookup){hc_buffer_view(&self->key), keys};
    return HC_OK;
}

static bool may_hold_json(const hc_field *field)
{
    return !field->type.width || hc_type_is_text(field->type);
}

static hc_status find_longest_start(path_finder *self, const char *path, hc_found_path *found, hc_error *error)
{
    for (hc_view name = hc_view_of(path); name.size; name.size--) {
        const char *steps = path + name.size;
        if (*steps && *steps != '.' && strncmp(steps, STEP_START, strlen(STEP_START)) != 0)
            continue;
        stepped_name cut;
        *found = (hc_found_path){.json_steps = *steps ? steps : NULL};
        found->is_found = hc_match_field(self->index, name, &found->field) == 1;
        if (!found->is_found && cut_at_step(name, &cut))
            HC_TRY(follow_step(self, cut, found, error));
        if (found->is_found && (!*steps || may_hold_json(&self->reader->fields[found->field])))
            return HC_OK;
    }
    *found = (hc_found_path){0};
    return HC_OK;
}

hc_status hc_find_path(const hc_reader *reader, const hc_field_index *index, const char *path, hc_expressions *memory,
                       hc_found_path *found, hc_error *error)
{
    path_finder self = {.reader = reader, .index = index};
    hc_status status = find_longest_start(&self, path, found, error);
    const char *key = NULL;
    if (status == HC_OK && found->lookup.key.data)
        status = hc_expressions_keep(memory, found->lookup.key, &key, error);
    found->lookup.key.data = (const uint8_t *)key;
    hc_buffer_free(&self.name);
    hc_buffer_free(&self.key);
    return status;
}
