/* One of three hashes, by the length, and then a mix with the first and the last word. */
#include "id/foreign/hashes.h"

#define PRIME_0 UINT64_C(0xa5b85c5e198ed849)
#define PRIME_1 UINT64_C(0x8d58ac26afe12e47)
#define PRIME_2 UINT64_C(0xc47b6e9e3a970ed3)
#define PRIME_3 UINT64_C(0xc6a4a7935bd1e995)

static uint64_t rotate_right(uint64_t bits, unsigned by)
{
    return bits >> by | bits << (64 - by);
}

static uint64_t fold_down(uint64_t bits)
{
    return bits ^ bits >> 47;
}

static uint64_t join(uint64_t high, uint64_t low)
{
    return fold_down((high ^ fold_down((low ^ high) * PRIME_3)) * PRIME_3) * PRIME_3;
}

static uint64_t word(const uint8_t *start, size_t index)
{
    return hc_load_le64(start + 8 * index);
}

static hc_hash_pair mix_half(uint64_t start, const uint8_t *words)
{
    uint64_t second = start + word(words, 1);
    uint64_t third = second + word(words, 2);
    return (hc_hash_pair){third + word(words, 3), rotate_right(start + word(words, 3), 52) + rotate_right(start, 37) +
                                                      rotate_right(second, 7) + rotate_right(third, 31)};
}

static uint64_t hash_up_to_64(hc_view bytes)
{
    const uint8_t *tail = bytes.data + bytes.size - 32;
    hc_hash_pair front = mix_half(word(bytes.data, 0) + (bytes.size + word(tail, 2)) * PRIME_0, bytes.data);
    hc_hash_pair back = mix_half(word(bytes.data, 2) + word(tail, 0), tail);
    uint64_t both = fold_down((front.first + back.second) * PRIME_2 + (back.first + front.second) * PRIME_0);
    return fold_down(both * PRIME_0 + front.second) * PRIME_2;
}

static hc_hash_pair mix_four_words(const uint8_t *words, uint64_t first_seed, uint64_t second_seed)
{
    uint64_t start = first_seed + word(words, 0);
    uint64_t sum = start + word(words, 1) + word(words, 2);
    return (hc_hash_pair){sum + word(words, 3),
                          rotate_right(second_seed + start + word(words, 3), 51) + rotate_right(sum, 23) + start};
}

/* The last 64 bytes seed the state, and then each whole block before the last byte goes through it. */
static uint64_t hash_in_blocks(hc_view bytes)
{
    const uint8_t *tail = bytes.data + bytes.size - 64;
    uint64_t y = word(tail, 6) ^ PRIME_1;
    hc_hash_pair front = mix_four_words(tail, bytes.size, y);
    hc_hash_pair back = mix_four_words(tail + 32, bytes.size * PRIME_1, PRIME_0);
    uint64_t z = (word(tail, 1) ^ PRIME_0) + fold_down(front.second) * PRIME_1;
    uint64_t x = rotate_right(z + word(bytes.data, 0), 39) * PRIME_1;
    y = rotate_right(y, 33) * PRIME_1;
    for (const uint8_t *block = bytes.data; block < tail; block += 64) {
        uint64_t next_z = rotate_right(x + y + front.first + word(block, 2), 37) * PRIME_1 ^ back.second;
        y = rotate_right(y + front.second + word(block, 6), 42) * PRIME_1 ^ front.first;
        x = rotate_right(z ^ back.first, 33);
        z = next_z;
        front = mix_four_words(block, front.second * PRIME_1, z + back.first);
        back = mix_four_words(block + 32, x + back.second, y);
    }
    return join(join(front.first, back.first) + fold_down(y) * PRIME_1 + z, join(front.second, back.second) + x);
}

uint64_t hc_fingerprint2011(hc_view bytes)
{
    uint64_t hash = bytes.size <= 32   ? hc_murmur64a(bytes, PRIME_0 ^ PRIME_1 ^ PRIME_2)
                    : bytes.size <= 64 ? hash_up_to_64(bytes)
                                       : hash_in_blocks(bytes);
    uint64_t first = bytes.size >= 8 ? word(bytes.data, 0) : PRIME_0;
    uint64_t last = bytes.size > 8 ? hc_load_le64(bytes.data + bytes.size - 8) : PRIME_0;
    hash = join(hash + last, first);
    return hash < 2 ? hash - 2 : hash;
}
