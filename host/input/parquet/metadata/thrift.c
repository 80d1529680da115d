#include "input/parquet/metadata/thrift.h"

#include "base/isa.h"

/* Parquet's own structs nest less than ten deep. */
enum {
    MOST_DEPTH = 64,
    LONG_LIST = 15
};

void hc_thrift_fail(hc_thrift *thrift, const char *fault)
{
    if (!thrift->fault)
        thrift->fault = fault;
    thrift->rest.size = 0;
}

static void fail_early_end(hc_thrift *thrift)
{
    thrift->ended_early |= !thrift->fault;
    hc_thrift_fail(thrift, "it ends early");
}

HC_ALWAYS_INLINE bool has_left(hc_thrift *thrift, uint64_t size)
{
    if (__builtin_expect(size <= thrift->rest.size, 1))
        return true;
    fail_early_end(thrift);
    return false;
}

HC_ALWAYS_INLINE hc_view take(hc_thrift *thrift, uint64_t size)
{
    hc_view taken = {thrift->rest.data, has_left(thrift, size) ? size : 0};
    thrift->rest.data += taken.size;
    thrift->rest.size -= taken.size;
    return taken;
}

HC_ALWAYS_INLINE uint8_t take_byte(hc_thrift *thrift)
{
    if (!has_left(thrift, 1))
        return 0;
    thrift->rest.size--;
    return *thrift->rest.data++;
}

HC_ALWAYS_INLINE uint64_t take_varint(hc_thrift *thrift)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take_byte(thrift);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    hc_thrift_fail(thrift, "a number has more than 64 bits");
    return 0;
}

static int64_t take_zigzag(hc_thrift *thrift)
{
    uint64_t value = take_varint(thrift);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static bool expect(hc_thrift *thrift, bool right_type)
{
    if (!right_type)
        hc_thrift_fail(thrift, "a field has the wrong type");
    return right_type;
}

/* Every element takes at least a byte. */
static size_t take_list_header(hc_thrift *thrift, hc_thrift_type *element)
{
    uint8_t header = take_byte(thrift);
    *element = header & 0xf;
    uint64_t length = header >> 4 == LONG_LIST ? take_varint(thrift) : (uint64_t)header >> 4;
    return has_left(thrift, length) ? length : 0;
}

bool hc_thrift_next(hc_thrift *thrift, hc_thrift_field *field)
{
    uint8_t header = take_byte(thrift);
    field->type = header & 0xf;
    if (field->type == HC_THRIFT_STOP)
        return false;
    field->id = header >> 4 ? field->id + (header >> 4) : (int16_t)take_zigzag(thrift);
    return !thrift->fault;
}

bool hc_thrift_bool(hc_thrift *thrift, hc_thrift_field field)
{
    expect(thrift, field.type == HC_THRIFT_TRUE || field.type == HC_THRIFT_FALSE);
    return field.type == HC_THRIFT_TRUE;
}

int64_t hc_thrift_i64(hc_thrift *thrift, hc_thrift_field field)
{
    if (field.type == HC_THRIFT_I8)
        return (int8_t)take_byte(thrift);
    return expect(thrift, field.type >= HC_THRIFT_I16 && field.type <= HC_THRIFT_I64) ? take_zigzag(thrift) : 0;
}

int32_t hc_thrift_i32(hc_thrift *thrift, hc_thrift_field field)
{
    int64_t value = hc_thrift_i64(thrift, field);
    if (value >= INT32_MIN && value <= INT32_MAX)
        return (int32_t)value;
    hc_thrift_fail(thrift, "a 32-bit number has more than 32 bits");
    return 0;
}

hc_view hc_thrift_binary(hc_thrift *thrift, hc_thrift_field field)
{
    expect(thrift, field.type == HC_THRIFT_BINARY);
    return take(thrift, take_varint(thrift));
}

hc_thrift_field hc_thrift_struct(hc_thrift *thrift, hc_thrift_field field)
{
    expect(thrift, field.type == HC_THRIFT_STRUCT);
    return (hc_thrift_field){0};
}

size_t hc_thrift_list(hc_thrift *thrift, hc_thrift_field field, hc_thrift_field *element)
{
    expect(thrift, field.type == HC_THRIFT_LIST);
    *element = (hc_thrift_field){0};
    size_t length = take_list_header(thrift, &element->type);
    if (element->type == HC_THRIFT_TRUE || element->type == HC_THRIFT_FALSE)
        element->type = HC_THRIFT_I8;
    return length;
}

size_t hc_thrift_struct_list(hc_thrift *thrift, hc_thrift_field field)
{
    hc_thrift_field element;
    size_t length = hc_thrift_list(thrift, field, &element);
    return expect(thrift, !length || element.type == HC_THRIFT_STRUCT) ? length : 0;
}

static void skip_value(hc_thrift *thrift, hc_thrift_type type, unsigned depth);

/* A boolean takes no byte as a field, but one as an element. */
static void skip_element(hc_thrift *thrift, hc_thrift_type type, unsigned depth)
{
    skip_value(thrift, type == HC_THRIFT_TRUE || type == HC_THRIFT_FALSE ? HC_THRIFT_I8 : type, depth);
}

static void skip_container(hc_thrift *thrift, hc_thrift_type type, unsigned depth)
{
    if (depth > MOST_DEPTH) {
        hc_thrift_fail(thrift, "its parts nest too deeply");
    } else if (type == HC_THRIFT_STRUCT) {
        for (hc_thrift_field field = {0}; hc_thrift_next(thrift, &field);)
            skip_value(thrift, field.type, depth);
    } else if (type == HC_THRIFT_MAP) {
        uint64_t length = take_varint(thrift);
        uint8_t types = length ? take_byte(thrift) : 0;
        for (; length && !thrift->fault; length--) {
            skip_element(thrift, types >> 4, depth);
            skip_element(thrift, types & 0xf, depth);
        }
    } else {
        hc_thrift_type element;
        for (size_t length = take_list_header(thrift, &element); length && !thrift->fault; length--)
            skip_element(thrift, element, depth);
    }
}

static void skip_value(hc_thrift *thrift, hc_thrift_type type, unsigned depth)
{
    static const uint8_t fixed_sizes[] = {[HC_THRIFT_I8] = 1, [HC_THRIFT_DOUBLE] = 8, [HC_THRIFT_UUID] = 16};
    if (type == HC_THRIFT_STOP || type > HC_THRIFT_UUID)
        hc_thrift_fail(thrift, "a field has an unknown type");
    else if (type >= HC_THRIFT_I16 && type <= HC_THRIFT_I64)
        take_varint(thrift);
    else if (type >= HC_THRIFT_LIST && type <= HC_THRIFT_STRUCT)
        skip_container(thrift, type, depth + 1);
    else
        take(thrift, type == HC_THRIFT_BINARY ? take_varint(thrift) : fixed_sizes[type]);
}

void hc_thrift_skip(hc_thrift *thrift, hc_thrift_field field)
{
    skip_value(thrift, field.type, 0);
}
