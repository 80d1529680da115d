/* Pages of IDs have an element every five bytes or so, in no order that a branch predictor can learn. So the common
 * elements, of both kinds, take one path with no branch: a table gives the length and offset, and a whole block is
 * moved. That leaves the wait for each tag to find the next, which the decoders in snappy/ avoid with vectors. */
#include "input/parquet/encodings/snappy.h"

#include "base/cursor.h"
#include "input/parquet/encodings/snappy/elements.h"

static bool take_size(hc_view *stored, size_t size)
{
    hc_error ignored;
    uint64_t stated = 0;
    return hc_take_varint(stored, &stated, &ignored) == HC_OK && stated == size;
}

bool hc_pq_snappy_expand_with(hc_isa isa, hc_view stored, uint8_t *out, size_t size)
{
    if (!take_size(&stored, size))
        return false;
    stream data = {stored.data, stored.size, out, size};
    place at = {0, 0};
#ifdef HC_X86
    if (isa == HC_ISA_AVX512 && __builtin_cpu_supports("avx512vbmi"))
        at = hc_pq_snappy_expand_vbmi(&data);
    else if (isa >= HC_ISA_AVX2)
        at = hc_pq_snappy_expand_avx2(&data);
#endif
    (void)isa;
    while (at.read < data.in_size && at.made <= data.out_size)
        at = expand_stretch(&data, at);
    return at.read == data.in_size && at.made == data.out_size;
}

hc_view hc_pq_snappy_take_literal(hc_view *elements)
{
    if (!elements->size || KIND(elements->data[0]) != LITERAL)
        return (hc_view){0};
    size_t start = 0;
    size_t length = literal_length(elements->data, &start);
    if (start + length > elements->size)
        return (hc_view){0};
    hc_view literal = {elements->data + start, length};
    *elements = (hc_view){literal.data + length, elements->size - start - length};
    return literal;
}

bool hc_pq_snappy_only_literals(hc_view stored, size_t size, hc_view *elements)
{
    if (!take_size(&stored, size))
        return false;
    *elements = stored;
    size_t made = 0;
    for (hc_view literal; (literal = hc_pq_snappy_take_literal(&stored)).size;)
        made += literal.size;
    return !stored.size && made == size;
}
