/* The value of ARROW:schema is base64 of a Message of Arrow's Message.fbs and Schema.fbs, which is a FlatBuffer. */
#include "input/parquet/metadata/schema.h"

#include "base/text/base64.h"
#include "input/parquet/metadata/format.h"

/* The numbers of the tables' fields. A union takes two. */
enum {
    MESSAGE_HEADER = 2,
    SCHEMA_FIELDS = 1,
    FIELD_KIND = 2,
    FIELD_TYPE = 3,
    FIELD_CHILDREN = 5,
    INT_BITS = 0,
    INT_IS_SIGNED = 1
};

enum {
    KIND_INT = 2,
    MESSAGE_PREFIX_SIZE = 8
};

typedef struct {
    hc_view bytes;
    size_t effort_left; /* offsets may lead to one field many times */
    hc_buffer leaves;   /* an hc_pq_widening each, as a byte */
} flat_walk;

/* Here and below, the place 0 is none, and whatever lies outside the bytes is 0. */
static size_t load(hc_view bytes, size_t place, size_t size)
{
    size_t number = 0;
    if (place && place <= bytes.size && size <= bytes.size - place)
        memcpy(&number, bytes.data + place, size);
    return number;
}

static size_t follow(hc_view bytes, size_t place)
{
    size_t offset = load(bytes, place, sizeof(uint32_t));
    return offset ? place + offset : 0;
}

static size_t find_field(hc_view bytes, size_t table, size_t number)
{
    size_t layout = table - (size_t)(int32_t)load(bytes, table, sizeof(int32_t));
    size_t entry = (2 + number) * sizeof(uint16_t);
    size_t offset = entry < load(bytes, layout, sizeof(uint16_t)) ? load(bytes, layout + entry, sizeof(uint16_t)) : 0;
    return offset ? table + offset : 0;
}

static hc_pq_widening widening_of(hc_view bytes, size_t field)
{
    size_t type = follow(bytes, find_field(bytes, field, FIELD_TYPE));
    if (load(bytes, find_field(bytes, field, FIELD_KIND), 1) != KIND_INT ||
        load(bytes, find_field(bytes, type, INT_BITS), sizeof(int32_t)) != (size_t)8 * HC_PQ_WIDE_INTEGER_SIZE)
        return HC_PQ_NOT_WIDENED;
    return load(bytes, find_field(bytes, type, INT_IS_SIGNED), 1) ? HC_PQ_FROM_INT128 : HC_PQ_FROM_UINT128;
}

static hc_status list_leaves(flat_walk *walk, size_t fields, unsigned depth, hc_error *error)
{
    hc_view bytes = walk->bytes;
    size_t count = load(bytes, fields, sizeof(uint32_t));
    for (size_t i = 1; i <= count && walk->effort_left && depth < HC_PQ_MOST_NESTING; i++) {
        walk->effort_left--;
        size_t field = follow(bytes, fields + i * sizeof(uint32_t));
        size_t children = follow(bytes, find_field(bytes, field, FIELD_CHILDREN));
        if (load(bytes, children, sizeof(uint32_t)))
            HC_TRY(list_leaves(walk, children, depth + 1, error));
        else
            HC_TRY(hc_buffer_append_le(&walk->leaves, widening_of(bytes, field), 1, error));
    }
    return HC_OK;
}

static hc_view find_value(hc_thrift *metadata, const char *key)
{
    hc_view found = {0};
    for (size_t left = hc_thrift_struct_list(metadata, (hc_thrift_field){0, HC_THRIFT_LIST}); left; left--) {
        hc_view pair[3] = {0};
        for (hc_thrift_field field = {0}; hc_thrift_next(metadata, &field);)
            pair[field.id == 1 || field.id == 2 ? field.id : 0] = hc_thrift_binary(metadata, field);
        if (hc_view_equals(pair[1], hc_view_of(key)))
            found = pair[2];
    }
    return found;
}

static bool may_be_integer(const hc_pq_leaf *leaf)
{
    return leaf->type.storage == HC_STORED_FIXED && leaf->type.meaning == HC_MEANS_ITSELF &&
           leaf->type.width == HC_PQ_WIDE_INTEGER_SIZE;
}

static hc_status mark_leaves(hc_view encoded, flat_walk *walk, hc_pq_schema *schema, hc_error *error)
{
    HC_SCOPED(hc_buffer) message = {0};
    HC_TRY(hc_base64_decode(encoded, &message, error));
    hc_view bytes = walk->bytes = hc_buffer_view(&message);
    size_t header = follow(bytes, find_field(bytes, follow(bytes, MESSAGE_PREFIX_SIZE), MESSAGE_HEADER));
    HC_TRY(list_leaves(walk, follow(bytes, find_field(bytes, header, SCHEMA_FIELDS)), 0, error));
    for (size_t i = 0; walk->leaves.size == schema->count && i < schema->count; i++) {
        hc_pq_leaf *leaf = (hc_pq_leaf *)schema->leaf_memory.data + i;
        hc_field *field = (hc_field *)schema->field_memory.data + i;
        if (!walk->leaves.data[i] || !may_be_integer(leaf))
            continue;
        leaf->widening = walk->leaves.data[i];
        leaf->type = (hc_type){HC_STORED_FIXED, HC_MEANS_DECIMAL, HC_PQ_WIDE_INTEGER_SIZE + 1, 0};
        leaf->has_bounds = false;
        static const char *const names[2][2] = {{"uint128", "int128"}, {"list<uint128>", "list<int128>"}};
        if (leaf->list_depth < HC_LENGTH(names))
            field->type_name = names[leaf->list_depth][leaf->widening == HC_PQ_FROM_INT128];
    }
    return HC_OK;
}

hc_status hc_pq_find_wide_integers(hc_thrift metadata, hc_pq_schema *schema, hc_error *error)
{
    bool is_worth_it = false;
    for (size_t i = 0; i < schema->count; i++)
        is_worth_it |= may_be_integer(&schema->leaves[i]);
    if (!is_worth_it || !metadata.rest.size)
        return HC_OK;
    hc_view encoded = find_value(&metadata, "ARROW:schema");
    flat_walk walk = {.effort_left = encoded.size};
    hc_status status = mark_leaves(encoded, &walk, schema, error);
    hc_buffer_free(&walk.leaves);
    return status;
}
