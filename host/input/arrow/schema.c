#include "input/arrow/schema.h"
#include "time/zone.h"

#include <stdlib.h>

typedef struct {
    hc_arrow_level level;
    hc_type type; /* of a leaf */
} form;

#define INT32_AS(meaning, scale)                      \
    {                                                 \
        HC_STORED_INT32, HC_MEANS_##meaning, 4, scale \
    }
#define INT64_AS(meaning, scale)                      \
    {                                                 \
        HC_STORED_INT64, HC_MEANS_##meaning, 8, scale \
    }
#define FIXED_AS(meaning, width)                      \
    {                                                 \
        HC_STORED_FIXED, HC_MEANS_##meaning, width, 0 \
    }
#define TEXT                                                \
    {                                                       \
        HC_STORED_VIEW, HC_MEANS_ITSELF, sizeof(hc_view), 0 \
    }
#define BOOLEAN                                  \
    {                                            \
        HC_STORED_BOOLEAN, HC_MEANS_ITSELF, 1, 0 \
    }

/* A format that ends in a colon goes on with its parameters. */
static const struct {
    const char *format;
    hc_arrow_layout layout;
    uint32_t width;
    bool is_unsigned;
    hc_type type;
} formats[] = {
    {"n", HC_ARROW_NULLS, 0, false, TEXT},
    {"b", HC_ARROW_BITS, 0, false, BOOLEAN},
    {"c", HC_ARROW_NARROW, 1, false, INT32_AS(ITSELF, 0)},
    {"C", HC_ARROW_NARROW, 1, true, INT32_AS(UNSIGNED, 0)},
    {"s", HC_ARROW_NARROW, 2, false, INT32_AS(ITSELF, 0)},
    {"S", HC_ARROW_NARROW, 2, true, INT32_AS(UNSIGNED, 0)},
    {"i", HC_ARROW_PLAIN, 4, false, INT32_AS(ITSELF, 0)},
    {"I", HC_ARROW_PLAIN, 4, true, INT32_AS(UNSIGNED, 0)},
    {"l", HC_ARROW_PLAIN, 8, false, INT64_AS(ITSELF, 0)},
    {"L", HC_ARROW_PLAIN, 8, true, INT64_AS(UNSIGNED, 0)},
    {"e", HC_ARROW_PLAIN, 2, false, FIXED_AS(FLOAT16, 2)},
    {"f", HC_ARROW_PLAIN, 4, false, {HC_STORED_FLOAT, HC_MEANS_ITSELF, 4, 0}},
    {"g", HC_ARROW_PLAIN, 8, false, {HC_STORED_DOUBLE, HC_MEANS_ITSELF, 8, 0}},
    {"z", HC_ARROW_OFFSETS, 4, false, TEXT},
    {"u", HC_ARROW_OFFSETS, 4, false, TEXT},
    {"Z", HC_ARROW_OFFSETS, 8, false, TEXT},
    {"U", HC_ARROW_OFFSETS, 8, false, TEXT},
    {"vz", HC_ARROW_VIEWS, 16, false, TEXT},
    {"vu", HC_ARROW_VIEWS, 16, false, TEXT},
    {"w:", HC_ARROW_PLAIN, 0, false, FIXED_AS(ITSELF, 0)},
    {"d:", HC_ARROW_WIDE, 16, false, FIXED_AS(DECIMAL, 16)},
    {"tdD", HC_ARROW_PLAIN, 4, false, INT32_AS(DATE, 0)},
    {"tdm", HC_ARROW_MILLISECONDS, 8, false, INT32_AS(DATE, 0)},
    {"tts", HC_ARROW_PLAIN, 4, false, INT32_AS(TIME, 0)},
    {"ttm", HC_ARROW_PLAIN, 4, false, INT32_AS(TIME, 3)},
    {"ttu", HC_ARROW_PLAIN, 8, false, INT64_AS(TIME, 6)},
    {"ttn", HC_ARROW_PLAIN, 8, false, INT64_AS(TIME, 9)},
    {"tss:", HC_ARROW_PLAIN, 8, false, INT64_AS(TIMESTAMP, 0)},
    {"tsm:", HC_ARROW_PLAIN, 8, false, INT64_AS(TIMESTAMP, 3)},
    {"tsu:", HC_ARROW_PLAIN, 8, false, INT64_AS(TIMESTAMP, 6)},
    {"tsn:", HC_ARROW_PLAIN, 8, false, INT64_AS(TIMESTAMP, 9)},
    /* Parquet has no durations, and its writers store their ticks. */
    {"tDs", HC_ARROW_PLAIN, 8, false, INT64_AS(ITSELF, 0)},
    {"tDm", HC_ARROW_PLAIN, 8, false, INT64_AS(ITSELF, 0)},
    {"tDu", HC_ARROW_PLAIN, 8, false, INT64_AS(ITSELF, 0)},
    {"tDn", HC_ARROW_PLAIN, 8, false, INT64_AS(ITSELF, 0)},
    /* Polars' own integers of 128 bits. The unsigned one needs a byte more for its sign. */
    {"_pli128", HC_ARROW_WIDE, 16, false, FIXED_AS(DECIMAL, 16)},
    {"_plu128", HC_ARROW_WIDE, 16, true, FIXED_AS(DECIMAL, 17)},
    {"+s", HC_ARROW_STRUCT, 0, false, {0}},
    {"+r", HC_ARROW_RUNS, 0, false, {0}},
    {"+l", HC_ARROW_LIST, 4, false, {0}},
    {"+m", HC_ARROW_LIST, 4, false, {0}},
    {"+L", HC_ARROW_LIST, 8, false, {0}},
    {"+vl", HC_ARROW_LIST_VIEW, 4, false, {0}},
    {"+vL", HC_ARROW_LIST_VIEW, 8, false, {0}},
    {"+w:", HC_ARROW_FIXED_LIST, 0, false, {0}},
};

/* Up to `most` numbers between commas. Returns how many there are, or 0 if there is anything else. */
static size_t read_numbers(const char *text, int32_t *numbers, size_t most)
{
    for (size_t count = 0; count < most;) {
        char *end;
        long long number = strtoll(text, &end, 10);
        if (end == text || number < INT32_MIN || number > INT32_MAX || (*end && *end != ','))
            break;
        numbers[count++] = (int32_t)number;
        if (!*end)
            return count;
        text = end + 1;
    }
    return 0;
}

/* "PRECISION,SCALE", and ",BITS" unless there are 128. */
static bool read_decimal(const char *parameters, form *found)
{
    int32_t numbers[] = {0, 0, 128};
    if (read_numbers(parameters, numbers, HC_LENGTH(numbers)) < 2)
        return false;
    int32_t bits = numbers[2];
    found->type.scale = numbers[1];
    found->type.width = found->level.width = (uint32_t)bits / 8;
    if (bits == 32 || bits == 64) {
        found->level.layout = HC_ARROW_PLAIN;
        found->type.storage = bits == 32 ? HC_STORED_INT32 : HC_STORED_INT64;
    }
    return bits == 32 || bits == 64 || bits == 128 || bits == 256;
}

static bool read_width(const char *parameters, form *found)
{
    int32_t width;
    if (!read_numbers(parameters, &width, 1) || width < (found->level.layout == HC_ARROW_PLAIN ? 1 : 0))
        return false;
    found->type.width = found->level.width = (uint32_t)width;
    return true;
}

static uint32_t traits_of_zone(const char *name)
{
    return !*name ? HC_TRAIT_NO_ZONE : *hc_zone_identity(name) ? HC_TRAIT_OWN_ZONE : 0;
}

static form form_of_format(const char *format)
{
    size_t length = strcspn(format, ":");
    length += format[length] == ':';
    for (size_t i = 0; i < HC_LENGTH(formats); i++) {
        if (!hc_view_equals((hc_view){(const uint8_t *)format, length}, hc_view_of(formats[i].format)))
            continue;
        form found = {{formats[i].layout, formats[i].width, formats[i].is_unsigned, 0}, formats[i].type};
        if (found.type.meaning == HC_MEANS_TIMESTAMP)
            found.type.traits = traits_of_zone(format + length);
        if (format[length - 1] != ':' || found.type.meaning == HC_MEANS_TIMESTAMP ||
            (*format == 'd' ? read_decimal : read_width)(format + length, &found))
            return found;
    }
    return (form){0};
}

/* The width of an index or of a run's end, or 0 if the format is no integer. */
static uint32_t integer_width(const char *format)
{
    return format && strlen(format) == 1 && strchr("cCsSiIlL", *format) ? form_of_format(format).level.width : 0;
}

static hc_view take_metadata_text(const uint8_t **next)
{
    hc_view text = {*next + sizeof(int32_t), hc_load_le32(*next)};
    *next = text.data + text.size;
    return text;
}

static bool is_extension(const struct ArrowSchema *node, const char *name)
{
    if (!node->metadata)
        return false;
    const uint8_t *next = (const uint8_t *)node->metadata + sizeof(int32_t);
    for (int32_t pairs = (int32_t)hc_load_le32(node->metadata); pairs > 0; pairs--) {
        hc_view key = take_metadata_text(&next);
        hc_view value = take_metadata_text(&next);
        if (hc_view_equals(key, hc_view_of("ARROW:extension:name")))
            return hc_view_equals(value, hc_view_of(name));
    }
    return false;
}

static form form_of_node(const struct ArrowSchema *node)
{
    form found = form_of_format(node->format);
    hc_arrow_level *level = &found.level;
    bool sound = true;
    level->marks_nulls = node->flags & HC_ARROW_FLAG_MARKS_NULLS && (node->dictionary || hc_type_is_real(found.type));
    if (node->dictionary) {
        level->layout = HC_ARROW_DICTIONARY;
        sound = integer_width(node->format) > 0;
    } else if (level->layout == HC_ARROW_RUNS) {
        level->child = 1;
        level->width = node->n_children == 2 ? integer_width(node->children[0]->format) : 0;
        sound = level->width > 0;
    } else if (level->layout >= HC_ARROW_LIST && level->layout <= HC_ARROW_FIXED_LIST) {
        sound = node->n_children == 1;
    } else if (is_extension(node, "arrow.uuid") && strcmp(node->format, "w:16") == 0) {
        found.type.meaning = HC_MEANS_UUID;
    } else if (is_extension(node, "arrow.bool8") && strcmp(node->format, "c") == 0) {
        found = (form){{.layout = HC_ARROW_PLAIN, .width = 1}, BOOLEAN};
    }
    /* Opaque bytes may be a number, as DuckDB's HUGEINT is, and would not be that number's ID. */
    return sound && !is_extension(node, "arrow.opaque") ? found : (form){0};
}

typedef struct {
    hc_arrow_schema *schema;
    hc_buffer path;
    hc_arrow_leaf leaf; /* the levels so far */
} tree_walk;

typedef struct {
    size_t depth;
    bool has_name;
    bool in_list;
    bool is_map_entry;
} ancestry;

static hc_status visit(tree_walk *walk, const struct ArrowSchema *node, ancestry line, hc_error *error);

static hc_status visit_named(tree_walk *walk, const struct ArrowSchema *node, const char *name, ancestry line,
                             hc_error *error)
{
    size_t path_size = walk->path.size;
    HC_TRY(hc_buffer_print(&walk->path, error, "%s%s", line.has_name ? "." : "", name ? name : ""));
    line.has_name = true;
    line.is_map_entry = false;
    HC_TRY(visit(walk, node, line, error));
    walk->path.size = path_size;
    return HC_OK;
}

/* The field gets its name's address once `names` has settled. */
static hc_status add_leaf(tree_walk *walk, const struct ArrowSchema *node, ancestry line, hc_error *error)
{
    hc_arrow_schema *schema = walk->schema;
    hc_field field = {
        .name.size = walk->path.size, .type_name = node->format, .type = walk->leaf.type, .is_list = line.in_list};
    HC_TRY(hc_buffer_append(&schema->field_memory, &field, sizeof field, error));
    HC_TRY(hc_buffer_append(&schema->leaf_memory, &walk->leaf, sizeof walk->leaf, error));
    schema->count++;
    return hc_buffer_append(&schema->names, walk->path.data, walk->path.size, error);
}

static hc_status visit(tree_walk *walk, const struct ArrowSchema *node, ancestry line, hc_error *error)
{
    if (!node || !node->format || (node->n_children && !node->children))
        return hc_fail(error, HC_BAD_INPUT, "its schema is not valid");
    if (line.depth == HC_ARROW_MOST_LEVELS) {
        walk->leaf.fault = "it is nested too deeply";
        return add_leaf(walk, node, line, error);
    }
    form found = form_of_node(node);
    hc_arrow_level *level = &walk->leaf.levels[line.depth++];
    *level = found.level;
    if (level->layout == HC_ARROW_UNREADABLE || level->layout >= HC_ARROW_NULLS) {
        walk->leaf.type = found.type;
        walk->leaf.fault = level->layout == HC_ARROW_UNREADABLE ? "such values are no IDs\n  Cast it to text" : NULL;
        return add_leaf(walk, node, line, error);
    }
    if (level->layout != HC_ARROW_STRUCT) {
        line.in_list |= level->layout >= HC_ARROW_LIST;
        line.is_map_entry = strcmp(node->format, "+m") == 0;
        return visit(walk, node->dictionary ? node->dictionary : node->children[level->child], line, error);
    }
    for (; level->child < node->n_children; level->child++) {
        const struct ArrowSchema *child = node->children[level->child];
        const char *name = line.is_map_entry ? (level->child ? "value" : "key") : child ? child->name : NULL;
        HC_TRY(visit_named(walk, child, name, line, error));
    }
    return HC_OK;
}

hc_status hc_arrow_schema_read(const struct ArrowSchema *root, const char *fallback_name, hc_arrow_schema *schema,
                               hc_error *error)
{
    tree_walk walk = {.schema = schema};
    const char *name = root->name && *root->name ? root->name : fallback_name;
    hc_status status = root->format && strcmp(root->format, "+s") == 0
                           ? visit(&walk, root, (ancestry){0}, error)
                           : visit_named(&walk, root, name, (ancestry){0}, error);
    hc_buffer_free(&walk.path);
    HC_TRY(status);
    if (!schema->count)
        return hc_fail(error, HC_BAD_INPUT, "it has no columns");
    schema->fields = (hc_field *)schema->field_memory.data;
    schema->leaves = (const hc_arrow_leaf *)schema->leaf_memory.data;
    for (size_t i = 0, start = 0; i < schema->count; start += schema->fields[i++].name.size)
        schema->fields[i].name.data = schema->names.data + start;
    return HC_OK;
}

void hc_arrow_schema_free(hc_arrow_schema *schema)
{
    hc_buffer_free(&schema->field_memory);
    hc_buffer_free(&schema->leaf_memory);
    hc_buffer_free(&schema->names);
}
