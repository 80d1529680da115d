#include "input/parquet/metadata/node.h"

#include <stdio.h>

/* By ConvertedType. */
static const hc_pq_annotation converted_types[] = {
    {HC_PQ_AS_STRING, 0, 0},    {HC_PQ_AS_MAP, 0, 0},       {HC_PQ_AS_MAP, 0, 0},       {HC_PQ_AS_LIST, 0, 0},
    {HC_PQ_AS_ENUM, 0, 0},      {HC_PQ_AS_DECIMAL, 0, 0},   {HC_PQ_AS_DATE, 0, 0},      {HC_PQ_AS_TIME, 3, 0},
    {HC_PQ_AS_TIME, 6, 0},      {HC_PQ_AS_TIMESTAMP, 3, 0}, {HC_PQ_AS_TIMESTAMP, 6, 0}, {HC_PQ_AS_UNSIGNED, 0, 8},
    {HC_PQ_AS_UNSIGNED, 0, 16}, {HC_PQ_AS_UNSIGNED, 0, 32}, {HC_PQ_AS_UNSIGNED, 0, 64}, {HC_PQ_AS_SIGNED, 0, 8},
    {HC_PQ_AS_SIGNED, 0, 16},   {HC_PQ_AS_SIGNED, 0, 32},   {HC_PQ_AS_SIGNED, 0, 64},   {HC_PQ_AS_JSON, 0, 0},
    {HC_PQ_AS_BSON, 0, 0},      {HC_PQ_AS_INTERVAL, 0, 0}};

/* By field of the LogicalType union. */
static const hc_pq_annotation_kind logical_types[] = {
    [1] = HC_PQ_AS_STRING,  [2] = HC_PQ_AS_MAP,      [3] = HC_PQ_AS_LIST,      [4] = HC_PQ_AS_ENUM,
    [5] = HC_PQ_AS_DECIMAL, [6] = HC_PQ_AS_DATE,     [7] = HC_PQ_AS_TIME,      [8] = HC_PQ_AS_TIMESTAMP,
    [10] = HC_PQ_AS_SIGNED, [11] = HC_PQ_AS_NULL,    [12] = HC_PQ_AS_JSON,     [13] = HC_PQ_AS_BSON,
    [14] = HC_PQ_AS_UUID,   [15] = HC_PQ_AS_FLOAT16, [17] = HC_PQ_AS_GEOMETRY, [18] = HC_PQ_AS_GEOGRAPHY};

/* The decimal places of a TimeUnit; 0 for an unknown one. */
static int32_t read_time_unit(hc_thrift *thrift, hc_thrift_field outer)
{
    int32_t scale = 0;
    for (hc_thrift_field field = hc_thrift_struct(thrift, outer); hc_thrift_next(thrift, &field);) {
        scale = field.id >= 1 && field.id <= 3 ? 3 * (int32_t)field.id : 0;
        hc_thrift_skip(thrift, field);
    }
    return scale;
}

static void read_parameter(hc_thrift *thrift, hc_thrift_field field, hc_pq_annotation *annotation)
{
    bool decimal = annotation->kind == HC_PQ_AS_DECIMAL;
    bool integer = annotation->kind == HC_PQ_AS_SIGNED || annotation->kind == HC_PQ_AS_UNSIGNED;
    bool time = annotation->kind == HC_PQ_AS_TIME || annotation->kind == HC_PQ_AS_TIMESTAMP;
    if (decimal && field.id == 1)
        annotation->scale = hc_thrift_i32(thrift, field);
    else if ((decimal && field.id == 2) || (integer && field.id == 1))
        annotation->size = hc_thrift_i32(thrift, field);
    else if (integer && field.id == 2)
        annotation->kind = hc_thrift_bool(thrift, field) ? HC_PQ_AS_SIGNED : HC_PQ_AS_UNSIGNED;
    else if (time && field.id == 1)
        annotation->is_local = !hc_thrift_bool(thrift, field);
    else if (time && field.id == 2)
        annotation->scale = read_time_unit(thrift, field);
    else
        hc_thrift_skip(thrift, field);
}

/* A type from a later version of the format is read as it is stored, as the format asks. */
static hc_pq_annotation read_logical_type(hc_thrift *thrift, hc_thrift_field outer)
{
    hc_pq_annotation annotation = {0};
    for (hc_thrift_field member = hc_thrift_struct(thrift, outer); hc_thrift_next(thrift, &member);) {
        bool known = (uint64_t)member.id < HC_LENGTH(logical_types);
        annotation = (hc_pq_annotation){.kind = known ? logical_types[member.id] : HC_PQ_AS_STORED};
        for (hc_thrift_field field = hc_thrift_struct(thrift, member); hc_thrift_next(thrift, &field);)
            read_parameter(thrift, field, &annotation);
    }
    return annotation;
}

static hc_pq_annotation from_converted_type(int32_t converted, int32_t scale, int32_t precision)
{
    if ((uint32_t)converted >= HC_LENGTH(converted_types))
        return (hc_pq_annotation){0};
    hc_pq_annotation annotation = converted_types[converted];
    return annotation.kind == HC_PQ_AS_DECIMAL ? (hc_pq_annotation){HC_PQ_AS_DECIMAL, scale, precision} : annotation;
}

hc_pq_node hc_pq_read_node(hc_thrift *thrift)
{
    hc_pq_node node = {.physical_type = HC_PQ_ABSENT};
    int32_t converted = HC_PQ_ABSENT;
    int32_t scale = 0;
    int32_t precision = 0;
    int32_t *const numbers[] = {[1] = &node.physical_type, [2] = &node.type_length, [3] = &node.repetition,
                                [5] = &node.child_count,   [6] = &converted,        [7] = &scale,
                                [8] = &precision,          [9] = &node.field_id};
    for (hc_thrift_field field = {0}; hc_thrift_next(thrift, &field);) {
        if ((uint64_t)field.id < HC_LENGTH(numbers) && numbers[field.id])
            *numbers[field.id] = hc_thrift_i32(thrift, field);
        else if (field.id == 4)
            node.name = hc_thrift_binary(thrift, field);
        else if (field.id == 10)
            node.annotation = read_logical_type(thrift, field);
        else
            hc_thrift_skip(thrift, field);
        node.has_unknown_type |= field.id == 10 && node.annotation.kind == HC_PQ_AS_STORED;
    }
    if (node.annotation.kind == HC_PQ_AS_STORED)
        node.annotation = from_converted_type(converted, scale, precision);
    if (!node.name.data || node.child_count < 0 || (uint32_t)node.repetition > HC_PQ_REPEATED ||
        node.physical_type < HC_PQ_ABSENT || node.physical_type > HC_PQ_FIXED_LEN_BYTE_ARRAY)
        hc_thrift_fail(thrift, "a node of the schema is not valid");
    return node;
}

static const struct {
    const char *name;
    hc_storage storage;
    uint32_t width;
} physical_types[] = {
    [HC_PQ_BOOLEAN] = {"boolean", HC_STORED_BOOLEAN, 1},
    [HC_PQ_INT32] = {"int32", HC_STORED_INT32, 4},
    [HC_PQ_INT64] = {"int64", HC_STORED_INT64, 8},
    [HC_PQ_INT96] = {"timestamp(int96)", HC_STORED_INT96, 12},
    [HC_PQ_FLOAT] = {"float", HC_STORED_FLOAT, 4},
    [HC_PQ_DOUBLE] = {"double", HC_STORED_DOUBLE, 8},
    [HC_PQ_BYTE_ARRAY] = {"binary", HC_STORED_VIEW, sizeof(hc_view)},
    [HC_PQ_FIXED_LEN_BYTE_ARRAY] = {"binary", HC_STORED_FIXED, 0},
};

enum {
    ON_INT32 = 1 << HC_PQ_INT32,
    ON_INT64 = 1 << HC_PQ_INT64,
    ON_INTEGERS = ON_INT32 | ON_INT64,
    ON_FIXED = 1 << HC_PQ_FIXED_LEN_BYTE_ARRAY,
    ON_BYTES = ON_FIXED | 1 << HC_PQ_BYTE_ARRAY,
    ON_ANY = 0xff
};

static const struct {
    const char *name; /* NULL: that of the physical type */
    hc_meaning meaning;
    unsigned allowed_on;
    uint32_t width; /* 0: any */
} annotations[] = {
    [HC_PQ_AS_STORED] = {NULL, HC_MEANS_ITSELF, ON_ANY, 0},
    [HC_PQ_AS_LIST] = {NULL, HC_MEANS_ITSELF, ON_ANY, 0},
    [HC_PQ_AS_MAP] = {NULL, HC_MEANS_ITSELF, ON_ANY, 0},
    [HC_PQ_AS_STRING] = {"string", HC_MEANS_ITSELF, ON_BYTES, 0},
    [HC_PQ_AS_ENUM] = {"enum", HC_MEANS_ITSELF, ON_BYTES, 0},
    [HC_PQ_AS_JSON] = {"json", HC_MEANS_ITSELF, ON_BYTES, 0},
    [HC_PQ_AS_BSON] = {"bson", HC_MEANS_ITSELF, ON_BYTES, 0},
    [HC_PQ_AS_GEOMETRY] = {"geometry", HC_MEANS_ITSELF, ON_BYTES, 0},
    [HC_PQ_AS_GEOGRAPHY] = {"geography", HC_MEANS_ITSELF, ON_BYTES, 0},
    [HC_PQ_AS_INTERVAL] = {"interval", HC_MEANS_ITSELF, ON_FIXED, 12},
    [HC_PQ_AS_NULL] = {"null", HC_MEANS_ITSELF, ON_ANY, 0},
    [HC_PQ_AS_SIGNED] = {"int", HC_MEANS_ITSELF, ON_INTEGERS, 0},
    [HC_PQ_AS_UNSIGNED] = {"uint", HC_MEANS_UNSIGNED, ON_INTEGERS, 0},
    [HC_PQ_AS_DECIMAL] = {"decimal", HC_MEANS_DECIMAL, ON_INTEGERS | ON_BYTES, 0},
    [HC_PQ_AS_DATE] = {"date", HC_MEANS_DATE, ON_INT32, 0},
    [HC_PQ_AS_TIME] = {"time", HC_MEANS_TIME, ON_INTEGERS, 0},
    [HC_PQ_AS_TIMESTAMP] = {"timestamp", HC_MEANS_TIMESTAMP, ON_INT64, 0},
    [HC_PQ_AS_UUID] = {"uuid", HC_MEANS_UUID, ON_FIXED, 16},
    [HC_PQ_AS_FLOAT16] = {"float16", HC_MEANS_FLOAT16, ON_FIXED, 2},
};

static bool is_time(hc_pq_annotation annotation)
{
    return annotation.kind == HC_PQ_AS_TIME || annotation.kind == HC_PQ_AS_TIMESTAMP;
}

static void name_type(const hc_pq_node *node, hc_pq_annotation annotation, hc_pq_leaf_type *leaf)
{
    static const char *const units[] = {"?", "ms", "us", "ns"};
    const char *name = annotations[annotation.kind].name;
    if (annotation.kind == HC_PQ_AS_SIGNED || annotation.kind == HC_PQ_AS_UNSIGNED)
        snprintf(leaf->name, sizeof leaf->name, "%s%d", name, annotation.size);
    else if (annotation.kind == HC_PQ_AS_DECIMAL)
        snprintf(leaf->name, sizeof leaf->name, "decimal(%d,%d)", annotation.size, annotation.scale);
    else if (is_time(annotation))
        snprintf(leaf->name, sizeof leaf->name, "%s(%s)", name, units[annotation.scale / 3]);
    else if (!name && node->physical_type == HC_PQ_FIXED_LEN_BYTE_ARRAY)
        snprintf(leaf->name, sizeof leaf->name, "binary(%d)", node->type_length);
    else
        snprintf(leaf->name, sizeof leaf->name, "%s", name ? name : physical_types[node->physical_type].name);
}

static const char *find_fault(const hc_pq_node *node, hc_pq_annotation annotation, hc_type type)
{
    uint32_t width = annotations[annotation.kind].width;
    if (type.width == 0 || type.width > HC_PQ_MOST_PAGE_BYTES)
        return "its fixed length is not valid";
    if (!(annotations[annotation.kind].allowed_on & 1U << node->physical_type) || (width && width != type.width))
        return "its logical type does not fit the type that it is stored as";
    if (is_time(annotation) && !annotation.scale)
        return "its unit of time is unknown";
    if (annotation.scale < 0 || annotation.scale > HC_PQ_MOST_DECIMAL_SCALE)
        return "its scale is outside the limit of 0 to 1000";
    return NULL;
}

hc_pq_leaf_type hc_pq_type_of_leaf(const hc_pq_node *node)
{
    /* INT96 has only ever held one thing, whatever a writer says of it. */
    bool int96 = node->physical_type == HC_PQ_INT96;
    hc_pq_annotation annotation = int96 ? (hc_pq_annotation){0} : node->annotation;
    hc_pq_leaf_type leaf = {.type = {.storage = physical_types[node->physical_type].storage,
                                     .meaning = int96 ? HC_MEANS_TIMESTAMP : annotations[annotation.kind].meaning,
                                     .width = physical_types[node->physical_type].width,
                                     .scale = int96 ? 9 : annotation.scale,
                                     .traits = annotation.is_local ? HC_TRAIT_NO_ZONE : 0}};
    if (leaf.type.storage == HC_STORED_FIXED)
        leaf.type.width = (uint32_t)node->type_length;
    name_type(node, annotation, &leaf);
    leaf.has_order = !int96 && !node->has_unknown_type && annotation.kind != HC_PQ_AS_INTERVAL &&
                     annotation.kind != HC_PQ_AS_GEOMETRY && annotation.kind != HC_PQ_AS_GEOGRAPHY &&
                     annotation.kind != HC_PQ_AS_FLOAT16;
    leaf.fault = find_fault(node, annotation, leaf.type);
    return leaf;
}
