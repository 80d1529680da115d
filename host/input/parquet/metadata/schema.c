#include "input/parquet/metadata/schema.h"

#include "input/parquet/metadata/node.h"

typedef struct {
    const hc_pq_node *nodes; /* depth first */
    size_t node_count;
    size_t next;
    hc_buffer path;
    hc_pq_schema *schema;
} tree_walk;

/* What a node is to its parent, which decides what it adds to the path. */
typedef enum {
    NAMED,
    LIST_WRAPPER, /* the repeated group around a list's element */
    LIST_ELEMENT,
    MAP_ENTRY,
    MAP_KEY,
    MAP_VALUE
} node_role;

typedef struct {
    unsigned depth;
    bool has_name;
    int32_t field_id;
    hc_pq_leaf levels;
} ancestry;

/* The rules for the older, two-level lists, from "Backward-compatibility rules" in LogicalTypes.md. */
static bool wraps_an_element(const tree_walk *walk, const hc_pq_node *list, const hc_pq_node *repeated)
{
    if (repeated->child_count != 1 || repeated + 1 == walk->nodes + walk->node_count ||
        repeated[1].repetition == HC_PQ_REPEATED || hc_view_equals(repeated->name, hc_view_of("array")))
        return false;
    if (!hc_view_starts_with(repeated->name, list->name))
        return true;
    hc_view ending = {repeated->name.data + list->name.size, repeated->name.size - list->name.size};
    return !hc_view_equals(ending, hc_view_of("_tuple"));
}

static node_role role_of_child(const tree_walk *walk, const hc_pq_node *parent, node_role parent_role, int32_t index)
{
    const hc_pq_node *child = &walk->nodes[walk->next];
    if (parent_role == LIST_WRAPPER)
        return LIST_ELEMENT;
    if (parent_role == MAP_ENTRY)
        return index == 0 ? MAP_KEY : MAP_VALUE;
    if (parent == walk->nodes || parent->child_count != 1 || child->repetition != HC_PQ_REPEATED)
        return NAMED;
    if (parent->annotation.kind == HC_PQ_AS_LIST)
        return wraps_an_element(walk, parent, child) ? LIST_WRAPPER : LIST_ELEMENT;
    if (parent->annotation.kind == HC_PQ_AS_MAP && (child->child_count == 1 || child->child_count == 2))
        return MAP_ENTRY;
    return NAMED;
}

static hc_status extend_path(tree_walk *walk, const hc_pq_node *node, node_role role, ancestry *line, hc_error *error)
{
    if (role != NAMED && role != MAP_KEY && role != MAP_VALUE)
        return HC_OK;
    hc_view name = role == NAMED ? node->name : hc_view_of(role == MAP_KEY ? "key" : "value");
    HC_TRY(hc_buffer_append(&walk->path, ".", line->has_name, error));
    line->has_name = true;
    if (role == NAMED)
        line->field_id = node->field_id;
    return hc_buffer_append(&walk->path, name.data, name.size, error);
}

/* `names` gets the path and the type's name, each with a NUL. It may still move as it grows, so the field gets
 * its pointers only after the last leaf. */
static hc_status add_leaf(tree_walk *walk, const hc_pq_node *node, ancestry line, hc_error *error)
{
    hc_pq_leaf leaf = line.levels;
    hc_pq_schema *schema = walk->schema;
    if (schema->names.size + walk->path.size > HC_PQ_MOST_NAME_BYTES)
        return hc_fail(error, HC_BAD_INPUT, "the columns' names are over the limit of %d MiB in all",
                       HC_PQ_MOST_NAME_BYTES >> 20);
    hc_pq_leaf_type described = hc_pq_type_of_leaf(node);
    leaf.type = described.type;
    leaf.fault = described.fault;
    leaf.has_bounds = described.has_order;
    leaf.physical_type = node->physical_type;
    hc_field field = {
        .name.size = walk->path.size, .type = leaf.type, .is_list = leaf.list_depth > 0, .id = line.field_id};
    HC_TRY(hc_buffer_append(&schema->leaf_memory, &leaf, sizeof leaf, error));
    HC_TRY(hc_buffer_append(&schema->field_memory, &field, sizeof field, error));
    schema->count++;

    HC_TRY(hc_buffer_append(&schema->names, walk->path.data, walk->path.size, error));
    HC_TRY(hc_buffer_append_le(&schema->names, 0, 1, error));
    for (uint32_t i = 0; i < leaf.list_depth; i++)
        HC_TRY(hc_buffer_append(&schema->names, "list<", strlen("list<"), error));
    HC_TRY(hc_buffer_append(&schema->names, described.name, strlen(described.name), error));
    for (uint32_t i = 0; i < leaf.list_depth; i++)
        HC_TRY(hc_buffer_append(&schema->names, ">", 1, error));
    return hc_buffer_append_le(&schema->names, 0, 1, error);
}

static ancestry descend(ancestry line, const hc_pq_node *node)
{
    line.depth++;
    line.levels.value_level += node->repetition != HC_PQ_REQUIRED;
    if (node->repetition == HC_PQ_REPEATED) {
        line.levels.list_depth++;
        line.levels.null_level = line.levels.value_level;
    }
    return line;
}

static hc_status visit_children(tree_walk *walk, const hc_pq_node *parent, node_role parent_role, ancestry above,
                                hc_error *error)
{
    if (above.depth >= HC_PQ_MOST_NESTING)
        return hc_fail(error, HC_BAD_INPUT, "the schema nests deeper than the limit of %d levels", HC_PQ_MOST_NESTING);
    size_t path_size = walk->path.size;
    for (int32_t i = 0; i < parent->child_count; i++) {
        if (walk->next == walk->node_count)
            return hc_fail(error, HC_BAD_INPUT, "the footer is damaged: its schema ends inside a group");
        node_role role = role_of_child(walk, parent, parent_role, i);
        const hc_pq_node *node = &walk->nodes[walk->next++];
        ancestry line = descend(above, node);
        HC_TRY(extend_path(walk, node, role, &line, error));
        if (node->child_count)
            HC_TRY(visit_children(walk, node, role, line, error));
        else if (node->physical_type != HC_PQ_ABSENT)
            HC_TRY(add_leaf(walk, node, line, error));
        walk->path.size = path_size;
    }
    return HC_OK;
}

static void point_at_names(hc_pq_schema *schema)
{
    hc_field *fields = (hc_field *)schema->field_memory.data;
    const uint8_t *name = schema->names.data;
    for (size_t i = 0; i < schema->count; i++) {
        fields[i].name.data = name;
        name += fields[i].name.size + 1;
        fields[i].type_name = (const char *)name;
        name += strlen(fields[i].type_name) + 1;
    }
    schema->fields = fields;
    schema->leaves = (const hc_pq_leaf *)schema->leaf_memory.data;
}

static hc_status flatten(const hc_buffer *nodes, hc_pq_schema *schema, hc_error *error)
{
    tree_walk walk = {(const hc_pq_node *)nodes->data, nodes->size / sizeof(hc_pq_node), 1, {0}, schema};
    if (!walk.node_count)
        return hc_fail(error, HC_BAD_INPUT, "the footer is damaged: its schema is empty");
    hc_status status = visit_children(&walk, walk.nodes, NAMED, (ancestry){0}, error);
    hc_buffer_free(&walk.path);
    HC_TRY(status);
    if (walk.next != walk.node_count)
        return hc_fail(error, HC_BAD_INPUT, "the footer is damaged: its schema has nodes outside the root");
    point_at_names(schema);
    return HC_OK;
}

hc_status hc_pq_schema_read(hc_thrift *thrift, hc_thrift_field field, hc_pq_schema *schema, hc_error *error)
{
    size_t count = hc_thrift_struct_list(thrift, field);
    if (count > HC_PQ_MOST_SCHEMA_NODES)
        return hc_fail(error, HC_BAD_INPUT, "the schema has %zu columns and groups, over the limit of %d", count,
                       HC_PQ_MOST_SCHEMA_NODES);
    HC_SCOPED(hc_buffer) nodes = {0};
    for (; count && !thrift->fault; count--) {
        hc_pq_node node = hc_pq_read_node(thrift);
        HC_TRY(hc_buffer_append(&nodes, &node, sizeof node, error));
    }
    if (!thrift->fault)
        HC_TRY(flatten(&nodes, schema, error));
    return HC_OK;
}

void hc_pq_schema_free(hc_pq_schema *schema)
{
    hc_buffer_free(&schema->leaf_memory);
    hc_buffer_free(&schema->field_memory);
    hc_buffer_free(&schema->names);
}
