#include "id/foreign/hashes.h"

#define MURMUR3_FIRST UINT64_C(0x87c37b91114253d5)
#define MURMUR3_SECOND UINT64_C(0x4cf5ad432745937f)
#define MURMUR2 UINT64_C(0xc6a4a7935bd1e995)

static uint64_t rotate_left(uint64_t bits, unsigned by)
{
    return bits << by | bits >> (64 - by);
}

/* The 8 bytes from `at`, with zeros for those past the end. */
static uint64_t word_at(hc_view bytes, size_t at)
{
    if (at >= bytes.size)
        return 0;
    uint64_t word = hc_load_le64(bytes.data + at);
    return bytes.size - at >= 8 ? word : word & ((UINT64_C(1) << 8 * (bytes.size - at)) - 1);
}

static uint64_t avalanche(uint64_t hash)
{
    hash = (hash ^ hash >> 33) * UINT64_C(0xff51afd7ed558ccd);
    hash = (hash ^ hash >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return hash ^ hash >> 33;
}

hc_hash_pair hc_murmur3_x64_128(hc_view bytes, uint32_t seed)
{
    uint64_t first = seed;
    uint64_t second = seed;
    for (size_t at = 0; at < bytes.size; at += 16) {
        first ^= rotate_left(word_at(bytes, at) * MURMUR3_FIRST, 31) * MURMUR3_SECOND;
        bool is_whole_block = bytes.size - at >= 16;
        if (is_whole_block)
            first = (rotate_left(first, 27) + second) * 5 + 0x52dce729;
        second ^= rotate_left(word_at(bytes, at + 8) * MURMUR3_SECOND, 33) * MURMUR3_FIRST;
        if (is_whole_block)
            second = (rotate_left(second, 31) + first) * 5 + 0x38495ab5;
    }
    second ^= bytes.size;
    first = (first ^ bytes.size) + second;
    second = avalanche(second + first);
    first = avalanche(first) + second;
    return (hc_hash_pair){first, second + first};
}

uint64_t hc_murmur64a(hc_view bytes, uint64_t seed)
{
    uint64_t hash = seed ^ bytes.size * MURMUR2;
    for (size_t at = 0; at < bytes.size; at += 8) {
        uint64_t word = word_at(bytes, at);
        if (bytes.size - at >= 8) {
            word *= MURMUR2;
            word = (word ^ word >> 47) * MURMUR2;
        }
        hash = (hash ^ word) * MURMUR2;
    }
    hash = (hash ^ hash >> 47) * MURMUR2;
    return hash ^ hash >> 47;
}
