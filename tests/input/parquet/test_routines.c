/* The fast routines against their oracles: bit by bit packing, and libsnappy. */
#include <snappy-c.h>
#include <stdlib.h>

#include "helpers/check_main.h"
#include "input/parquet/encodings/bit_packing.h"
#include "input/parquet/encodings/snappy.h"

enum {
    MOST_NUMBERS = 300,
    MOST_TEXT = 200000
};

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        abort();
    return memory;
}

/* In no more memory than the routines may read, and with noise after the numbers. */
static uint8_t *pack_random(unsigned width, size_t count, uint64_t *random, uint64_t *numbers)
{
    size_t size = (count * width + 7) / 8 + HC_PADDING;
    uint8_t *packed = memset(allocate(size), 0xff, size);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = width ? next_random(random) >> (64 - width) : 0;
        for (size_t bit = 0, at = i * width; bit < width; bit++, at++)
            packed[at / 8] ^= (uint8_t)((~numbers[i] >> bit & 1) << at % 8);
    }
    return packed;
}

static bool unpacks(hc_isa isa, const uint8_t *packed, unsigned width, size_t count, const uint64_t *expected)
{
    uint32_t *all = allocate((count + HC_PQ_UNPACK_SLACK) * sizeof *all);
    uint32_t greatest = hc_pq_unpack(isa, packed, width, count, all);
    bool right = true;
    uint64_t expected_greatest = 0;
    for (size_t i = 0; i < count; i++) {
        expected_greatest = HC_MAX(expected_greatest, expected[i]);
        right &= all[i] == expected[i];
    }
    free(all);
    return right && greatest == expected_greatest;
}

START_TEST(a_prefix_of_indices_grows_only_while_none_is_left_out)
{
    uint64_t random = 4;
    for (unsigned trial = 0; trial < 3000; trial++) {
        uint32_t numbers[MOST_NUMBERS];
        size_t count = 1 + next_random(&random) % 50;
        size_t gap = next_random(&random) % (2 * count);
        uint32_t first = trial % 3 * 7;
        uint32_t next = first;
        for (size_t i = 0; i < count; i++) {
            numbers[i] = i == gap                            ? next + 1
                         : !next || next_random(&random) % 2 ? next
                                                             : (uint32_t)(next_random(&random) % next);
            next = HC_MAX(next, numbers[i] + 1);
        }
        for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++)
            ck_assert_uint_eq(hc_pq_extend_prefix(isa, numbers, count, first), gap < count ? first : next);
    }
}
END_TEST

START_TEST(every_instruction_set_unpacks_every_width_and_count)
{
    uint64_t random = 1;
    for (unsigned width = 0; width <= 32; width++) {
        for (size_t count = 1; count <= MOST_NUMBERS; count += 1 + count / 40) {
            uint64_t numbers[MOST_NUMBERS];
            uint8_t *packed = pack_random(width, count, &random, numbers);
            for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++)
                if (!unpacks(isa, packed, width, count, numbers))
                    ck_abort_msg("%s, %zu numbers of %u bits", hc_isa_name(isa), count, width);
            free(packed);
        }
    }
}
END_TEST

START_TEST(every_instruction_set_unpacks_numbers_of_up_to_64_bits)
{
    uint64_t random = 2;
    for (unsigned width = 0; width <= 64; width++) {
        for (size_t count = 1; count <= 25; count++) {
            uint64_t numbers[25];
            uint8_t *packed = pack_random(width, count, &random, numbers);
            for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++) {
                uint64_t unpacked[HC_LENGTH(numbers) + HC_PQ_UNPACK_SLACK];
                hc_pq_unpack_wide(isa, packed, width, count, unpacked);
                if (memcmp(unpacked, numbers, count * sizeof *numbers) != 0)
                    ck_abort_msg("%s, %zu numbers of %u bits", hc_isa_name(isa), count, width);
            }
            free(packed);
        }
    }
}
END_TEST

/* Noise of few or many symbols, and repeats that are short and long, near and far. */
static void make_text(uint64_t *random, uint8_t *text, size_t size)
{
    uint64_t symbols = UINT64_C(1) << next_random(random) % 9;
    uint64_t longest = UINT64_C(4) << next_random(random) % 8;
    uint64_t repeats_in_4 = next_random(random) % 4;
    for (size_t at = 0; at < size;) {
        size_t end = at + 1 + next_random(random) % longest;
        size_t reach = (size_t)1 << next_random(random) % 17;
        size_t offset = at && next_random(random) % 4 < repeats_in_4 ? 1 + next_random(random) % HC_MIN(reach, at) : 0;
        for (; at < HC_MIN(end, size); at++)
            text[at] = offset ? text[at - offset] : (uint8_t)(next_random(random) % symbols);
    }
}

/* Sorted, with repeats and with steps of any size; or small, and in no order. */
static void make_numbers(uint64_t *random, uint8_t *text, size_t size)
{
    uint64_t number = next_random(random);
    unsigned step_bits = next_random(random) % 32;
    bool sorted = next_random(random) % 2;
    for (size_t at = 0; at < size; at += sizeof number) {
        number = sorted ? number : 0;
        number += next_random(random) % ((UINT64_C(1) << step_bits) + 1);
        memcpy(text + at, &number, HC_MIN(size - at, sizeof number));
    }
}

static bool agrees_with_libsnappy(hc_view stored, size_t size, bool *sound)
{
    uint8_t *padded =
        memcpy(memset(allocate(stored.size + HC_PADDING), 0x55, stored.size + HC_PADDING), stored.data, stored.size);
    uint8_t *ours = allocate(size + HC_PQ_SNAPPY_SLACK);
    char *theirs = allocate(size + 1);
    size_t made = size;
    *sound = snappy_uncompress((const char *)stored.data, stored.size, theirs, &made) == SNAPPY_OK && made == size;
    bool agrees = true;
    for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++)
        agrees &=
            hc_pq_snappy_expand_with(isa, (hc_view){padded, stored.size}, memset(ours, 0, size), size) == *sound &&
            (!*sound || memcmp(ours, theirs, size) == 0);
    free(padded);
    free(ours);
    free(theirs);
    return agrees;
}

START_TEST(snappy_accepts_what_libsnappy_accepts_and_makes_the_same_bytes)
{
    uint64_t random = 3;
    uint8_t *text = allocate(MOST_TEXT);
    uint8_t *stored = allocate(snappy_max_compressed_length(MOST_TEXT));
    unsigned refused = 0;
    for (unsigned trial = 0; trial < 400; trial++) {
        size_t size = 1 + next_random(&random) % (MOST_TEXT >> trial % 14);
        size_t stored_size = snappy_max_compressed_length(size);
        (trial % 3 ? make_text : make_numbers)(&random, text, size);
        snappy_compress((const char *)text, size, (char *)stored, &stored_size);
        for (unsigned changes = 0; changes < 4; changes++) {
            bool sound = false;
            if (!agrees_with_libsnappy((hc_view){stored, stored_size}, size, &sound) || (!changes && !sound))
                ck_abort_msg("trial %u, after %u changes", trial, changes);
            refused += !sound;
            stored[next_random(&random) % stored_size] = (uint8_t)next_random(&random);
            stored_size -= changes == 2;
        }
    }
    ck_assert_uint_gt(refused, 400);
    free(text);
    free(stored);
}
END_TEST

START_TEST(snappy_reads_the_elements_that_libsnappy_never_writes)
{
    /* Literals with lengths of three and four bytes, then copies of one byte and with a four-byte offset. */
    static const uint8_t stored[] = "\12\370\1\0\0ab\374\0\0\0\0c\2\3\0\27\2\0\0\0";
    bool sound = false;
    ck_assert(agrees_with_libsnappy((hc_view){stored, sizeof stored - 1}, 10, &sound) && sound);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_prefix_of_indices_grows_only_while_none_is_left_out);
    tcase_add_test(tests, every_instruction_set_unpacks_every_width_and_count);
    tcase_add_test(tests, every_instruction_set_unpacks_numbers_of_up_to_64_bits);
    tcase_add_test(tests, snappy_accepts_what_libsnappy_accepts_and_makes_the_same_bytes);
    tcase_add_test(tests, snappy_reads_the_elements_that_libsnappy_never_writes);
}
