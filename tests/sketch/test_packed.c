/* The code that `packed` is stored in: its size, and that it holds any bitmaps, however unlikely. */
#include "helpers/simulate.h"
#include "helpers/sketching.h"
#include "sketch/family.h"

static hc_error error;

static size_t stored_size(const hc_shape *shape, const hc_sketch *sketch)
{
    hc_buffer bytes = {0};
    ASSERT_OK(hc_sketch_encode(shape, sketch, &bytes, &error));
    size_t size = bytes.size;
    hc_buffer_free(&bytes);
    return size;
}

START_TEST(a_full_sketch_takes_its_entropy_and_no_other_takes_more)
{
    const hc_shape shape = {.kind = HC_KIND_PACKED, .precision = 14};
    const double entropy = 4.70 * 16384 / 8;
    hc_sketch sketch = {0};
    for (uint64_t count = 0, next = 1; next < 300000; count = next, next *= 2) {
        add_range(&shape, &sketch, count, next);
        ck_assert_double_lt((double)stored_size(&shape, &sketch), 1.015 * entropy);
        ck_assert_int_eq(sketch.form == HC_FORM_HASHES, next <= 1024);
    }
    uint64_t random = 1;
    for (int digits = 6; digits <= 16; digits++) {
        simulate_ids(&shape, &sketch, pow(10, digits), &random);
        ck_assert_double_eq_tol((double)stored_size(&shape, &sketch) / entropy, 1, 0.015);
    }
    hc_sketch_free(&shape, &sketch);
}
END_TEST

static uint64_t unlikely_bitmap(int pattern, size_t at, size_t size, uint64_t *random)
{
    const uint64_t noise = next_random(random);
    const uint64_t bitmaps[] = {
        UINT64_MAX,                      /* beyond any count */
        at == size - 1 ? UINT64_MAX : 0, /* rare bits in the last place only */
        at == 0,                         /* below any count */
        noise,                           /* every rank as likely as not */
        UINT64_MAX << 30,                /* every bit the rare one, which makes long carries */
        at % 2 ? UINT64_MAX >> noise % 64 : 0,
    };
    return bitmaps[pattern];
}

START_TEST(any_bitmaps_read_back_whatever_follows_them)
{
    static uint64_t bitmaps[1 << 10];
    uint64_t random = 2;
    for (unsigned precision = 4; precision <= 10; precision++) {
        const hc_shape shape = {.kind = HC_KIND_PACKED, .precision = precision};
        size_t size = (size_t)1 << precision;
        for (size_t at = 0; at < size; at++)
            bitmaps[at] = unlikely_bitmap(_i, at, size, &random) & UINT64_MAX >> (precision - 1);
        hc_buffer bytes = {0};
        ASSERT_OK(hc_buffer_append_varint(&bytes, 0, &error));
        ASSERT_OK(hc_packed_code.compress(bitmaps, precision, &bytes, &error));
        ASSERT_OK(hc_buffer_append_le(&bytes, UINT64_MAX, 8, &error));
        for (size_t following = 0; following <= 8; following += 8) {
            hc_view cursor = {bytes.data, bytes.size - 8 + following};
            hc_sketch sketch = {0};
            ASSERT_OK(hc_sketch_decode(&shape, &cursor, &sketch, &error));
            ck_assert_uint_eq(cursor.size, following);
            ck_assert_mem_eq(sketch.state, bitmaps, size * sizeof *bitmaps);
            hc_estimate found = estimate_of(&shape, &sketch, HC_ESTIMATOR_DEFAULT);
            ck_assert(1 <= found.low && found.low <= found.value && found.value <= found.high && found.high <= 0x1p64);
            hc_sketch_free(&shape, &sketch);
        }
        hc_buffer_free(&bytes);
    }
}
END_TEST

START_TEST(empty_bitmaps_and_a_fraction_of_one_are_refused)
{
    const hc_shape shape = {.kind = HC_KIND_PACKED, .precision = 4};
    hc_buffer empty = {0};
    ASSERT_OK(hc_buffer_append_varint(&empty, 0, &error));
    ASSERT_OK(hc_packed_code.compress((uint64_t[16]){0}, shape.precision, &empty, &error));
    static const uint8_t ones[40] = {0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    hc_view codes[] = {hc_buffer_view(&empty), {ones, sizeof ones}};
    for (size_t i = 0; i < HC_LENGTH(codes); i++) {
        hc_sketch sketch = {0};
        ck_assert_int_eq(hc_sketch_decode(&shape, &codes[i], &sketch, &error), HC_BAD_INPUT);
        ck_assert_ptr_nonnull(strstr(error.message, "malformed"));
    }
    hc_buffer_free(&empty);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_full_sketch_takes_its_entropy_and_no_other_takes_more);
    tcase_add_loop_test(tests, any_bitmaps_read_back_whatever_follows_them, 0, 6);
    tcase_add_test(tests, empty_bitmaps_and_a_fraction_of_one_are_refused);
}
