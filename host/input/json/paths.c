#include "input/json/paths.h"

#include <stdlib.h>

enum {
    MOST_NODES = 10000 /* building the tree takes time by their square */
};

static bool is_subscript(hc_view path, size_t at)
{
    return hc_view_starts_with(hc_view_from(path, at), hc_view_of("['"));
}

static hc_status add_node(hc_json_paths *paths, hc_view path, size_t column, hc_error *error)
{
    size_t number = 1;
    while (number < paths->node_count && !hc_view_equals(paths->nodes[number].path, path))
        number++;
    if (number > MOST_NODES)
        return hc_fail(error, HC_BAD_INPUT, "the columns' paths have more than the limit of %d keys", MOST_NODES);
    if (number == paths->node_count)
        paths->nodes[paths->node_count++] = (hc_json_node){.path = path, .number = number, .column = HC_NOWHERE};
    paths->nodes[number].column = HC_MIN(paths->nodes[number].column, column);
    return HC_OK;
}

static bool find_key(const hc_json_node *from, const hc_json_node *to, hc_view *key)
{
    size_t size = from->path.size;
    if (from->number &&
        !(to->path.size > size && to->path.data[size] == '.' && hc_view_starts_with(to->path, from->path)))
        return false;
    *key = hc_view_from(to->path, from->number ? size + 1 : 0);
    return true;
}

static hc_status add_edges(const hc_json_paths *paths, hc_json_node *from, hc_error *error)
{
    hc_buffer edges = {0};
    hc_status status = HC_OK;
    for (size_t i = 1; status == HC_OK && i < paths->node_count; i++) {
        hc_json_edge edge = {.node = &paths->nodes[i]};
        if (find_key(from, edge.node, &edge.key)) {
            status = hc_buffer_append(&edges, &edge, sizeof edge, error);
            from->key_sizes |= hc_json_size_bit(edge.key);
        }
    }
    from->edges = (hc_json_edge *)edges.data;
    from->edge_count = edges.size / sizeof(hc_json_edge);
    return status;
}

static hc_status add_columns_below(hc_json_paths *paths, hc_json_node *from, hc_error *error)
{
    hc_buffer below = {0};
    hc_status status = HC_OK;
    size_t size = from->path.size;
    for (const hc_json_node *to = paths->nodes; status == HC_OK && to < paths->nodes + paths->node_count; to++) {
        if (to->column == HC_NOWHERE || to->path.size <= size || !hc_view_starts_with(to->path, from->path) ||
            (to->path.data[size] != '.' && !is_subscript(to->path, size)))
            continue;
        status = hc_buffer_append(&below, (const void *)&to, sizeof(hc_json_node *), error);
        from->has_subscripts |= to->path.data[size] == '[';
        paths->are_nested = true;
    }
    from->below = (const hc_json_node **)below.data;
    from->below_count = below.size / sizeof(hc_json_node *);
    return status;
}

hc_status hc_json_paths_init(hc_json_paths *paths, const hc_field *fields, const hc_selection *selection,
                             hc_error *error)
{
    size_t most = 1;
    for (size_t i = 0; i < selection->count; i++)
        most += 1 + fields[selection->fields[i]].name.size;
    HC_TRY_ALLOC(paths->nodes = calloc(HC_MIN(most, 1 + MOST_NODES), sizeof *paths->nodes), error);
    paths->nodes[paths->node_count++].column = HC_NOWHERE;
    for (size_t i = 0; i < selection->count; i++) {
        hc_view name = fields[selection->fields[i]].name;
        /* From its first subscript on, a path is walked, not scanned. */
        for (size_t size = 0; size < name.size && !(size && is_subscript(name, size - 1)); size++)
            if (name.data[size] == '.' || is_subscript(name, size))
                HC_TRY(add_node(paths, (hc_view){name.data, size}, HC_NOWHERE, error));
        HC_TRY(add_node(paths, name, i, error));
    }
    for (size_t i = 0; i < paths->node_count; i++)
        HC_TRY(add_edges(paths, &paths->nodes[i], error));
    for (size_t i = 1; i < paths->node_count; i++)
        HC_TRY(add_columns_below(paths, &paths->nodes[i], error));
    return HC_OK;
}

void hc_json_paths_free(hc_json_paths *paths)
{
    for (size_t i = 0; i < paths->node_count; i++) {
        free(paths->nodes[i].edges);
        free((void *)paths->nodes[i].below);
    }
    free(paths->nodes);
}
