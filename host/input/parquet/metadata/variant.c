#include "input/parquet/metadata/footer.h"

#include "input/parquet/metadata/statistics.h"

#define TYPED ".typed_value"

static size_t find_field(const hc_pq_schema *schema, hc_view parent, const char *ending)
{
    for (size_t i = 0; i < schema->count; i++) {
        hc_view name = schema->fields[i].name;
        if (hc_view_starts_with(name, parent) &&
            hc_view_equals((hc_view){name.data + parent.size, name.size - parent.size}, hc_view_of(ending)))
            return i;
    }
    return SIZE_MAX;
}

static bool ends_with(hc_view name, const char *ending, hc_view *parent)
{
    size_t size = strlen(ending);
    *parent = (hc_view){name.data, name.size - HC_MIN(size, name.size)};
    return name.size >= size && memcmp(name.data + parent->size, ending, size) == 0;
}

/* A shredded value lies in one of two leaves. Gives the other one, or SIZE_MAX for any other field. It goes by the
 * layout, since not all writers give it the logical type. */
static size_t find_other_half(const hc_pq_schema *schema, hc_view name)
{
    hc_view parent;
    bool is_typed = ends_with(name, TYPED, &parent);
    if (!is_typed && !ends_with(name, ".value", &parent))
        return SIZE_MAX;
    const uint8_t *first = memmem(name.data, name.size, TYPED, strlen(TYPED));
    hc_view variant = first ? (hc_view){name.data, (size_t)(first - name.data)} : parent;
    if (find_field(schema, variant, ".metadata") == SIZE_MAX)
        return SIZE_MAX;
    return find_field(schema, parent, is_typed ? ".value" : TYPED);
}

hc_status hc_pq_check_variant(const hc_pq_footer *footer, size_t field, hc_error *error)
{
    const hc_pq_schema *schema = &footer->schema;
    size_t other = find_other_half(schema, schema->fields[field].name);
    if (other == SIZE_MAX)
        return HC_OK;
    HC_SCOPED(hc_buffer) listed = {0};
    HC_TRY(hc_pq_footer_chunks(footer, &(hc_read_options){0}, &(hc_selection){.fields = &other, .count = 1}, &listed,
                               error));
    const hc_pq_chunk *chunks = (const hc_pq_chunk *)listed.data;
    for (size_t i = 0; i < listed.size / sizeof *chunks; i++)
        if (hc_pq_chunk_statistics(&chunks[i]).nulls != (int64_t)chunks[i].entries)
            return hc_fail(error, HC_BAD_INPUT,
                           "column %s is part of a VARIANT, whose values of other types may lie in %s"
                           "\n  Export it as a column of one type",
                           hc_show(schema->fields[field].name).text, hc_show(schema->fields[other].name).text);
    return HC_OK;
}
