/* Other systems' sketches are untrusted bytes: every form of each, cut short and with single bits flipped. */
#include <stdlib.h>

#include "helpers/sketching.h"
#include "sketch/interchange/interchange.h"
#include "sketch/interchange/profile.h"

/* The forms that we write too. */
static const struct {
    const char *name;
    hc_hash_profile profile;
    hc_kind kind;
    unsigned precision;
    unsigned ids;
    bool states_its_size;
} written[] = {
    {"HLL list", HC_HASH_DATASKETCHES, HC_KIND_HLL, 8, 5, true},
    {"HLL set", HC_HASH_DATASKETCHES, HC_KIND_HLL, 8, 20, true},
    {"HLL_8", HC_HASH_DATASKETCHES, HC_KIND_HLL, 6, 500, true},
    {"Theta of one", HC_HASH_DATASKETCHES, HC_KIND_KMV, 4, 1, true},
    {"exact Theta", HC_HASH_DATASKETCHES, HC_KIND_KMV, 4, 9, true},
    {"sampled Theta", HC_HASH_DATASKETCHES, HC_KIND_KMV, 4, 500, true},
    {"Postgres explicit", HC_HASH_POSTGRES, HC_KIND_HLL, 8, 9, false},
    {"Postgres sparse", HC_HASH_POSTGRES, HC_KIND_HLL, 8, 50, false},
    {"Postgres full", HC_HASH_POSTGRES, HC_KIND_HLL, 6, 500, true},
    {"Redis sparse", HC_HASH_REDIS, HC_KIND_HLL, HC_REDIS_PRECISION, 9, true},
    {"Redis dense", HC_HASH_REDIS, HC_KIND_HLL, HC_REDIS_PRECISION, 9000, true},
    {"BigQuery sparse", HC_HASH_BIGQUERY, HC_KIND_HLL, 10, 60, true},
    {"BigQuery dense", HC_HASH_BIGQUERY, HC_KIND_HLL, 10, 900, true},
};

/* The forms that only DataSketches writes, from its version 5.2.0. */
static const struct {
    const char *name;
    const char *hex;
} recorded[] = {
    {"HLL_4 with an exception",
     "0a01070502080002c7b24e1fc1d359400000000008a01c4000000000000000000100000001000000f25230722421247514123614"
     "351521320100003c"},
    {"updatable HLL_4",
     "0a01070502000002c7b24e1fc1d359400000000008a01c4000000000000000000100000001000000f25230722421247514123614"
     "35152132000000000100003c0000000000000000"},
    {"HLL_6", "0a010705000800060fdacaad0f1259400000000000301b400000000000000000000000000000000084101c013114015104817010"
              "443004031118c31008c2601000"},
    {"updatable list", "0201070503000308cbd7c2042bf2fb06862ff90d0000000000000000000000000000000000000000"},
    {"packed Theta",
     "0204033b011acc9323a55b381afd741f202bf0e396fb644140be73db46785bc5113264834c120a0d48321d8ac4ad9071bd9e6e24"
     "65f411f3e1335f4c42c4d6635af187694027f8c606fbd5e2047154218a1b4e67e48c19e33e1fe42bd74f44ca566e8198ceeb08aa"
     "d295e1791915a3269209d67f46508bebc63486a953c10a89494be26bed49d135b16227eb1afce1bc278cab2727649054066e65dd"
     "dd8a0d2fecd9b14710ba07f8f872e444593225806062d88d6ac5d09fe04e50d2a2a137edd10d86e615ba5f6a11e01be04e331341"
     "ccf6402e83b1bf678aad159622cfbba072bcbad938a5f43772391b78128a86ac854b6f4367a03c0a3656e5ee56"},
};

enum {
    FORMS = HC_LENGTH(written) + HC_LENGTH(recorded),
    MOST_DAMAGED_BYTES = 160, /* the middle of a long form is all alike */
    HLL_8_HEADER_SIZE = 40
};

typedef struct {
    const char *name;
    hc_hash_profile profile;
    bool states_its_size;
    hc_buffer bytes;
} sample;

static sample sample_of(size_t form)
{
    hc_error error;
    if (form >= HC_LENGTH(written)) {
        sample made = {recorded[form - HC_LENGTH(written)].name, HC_HASH_DATASKETCHES, true, {0}};
        for (const char *hex = recorded[form - HC_LENGTH(written)].hex; *hex; hex += 2)
            ASSERT_OK(hc_buffer_append_le(&made.bytes, strtoul((char[]){hex[0], hex[1], 0}, NULL, 16), 1, &error));
        return made;
    }
    sample made = {written[form].name, written[form].profile, written[form].states_its_size, {0}};
    hc_shape shape = {.kind = written[form].kind, .precision = written[form].precision, .profile = made.profile};
    hc_sketch sketch = sketch_of_range(&shape, 0, written[form].ids);
    hc_foreign_sketch scratch = {0};
    hc_foreign_details details = {HC_POSTGRES_TYPE_WITH(shape.precision), written[form].ids, HC_IDS_TEXT};
    ASSERT_OK(hc_foreign_encode(&shape, &sketch, &details, &scratch, &made.bytes, &error));
    hc_foreign_sketch_free(&scratch);
    hc_sketch_free(&shape, &sketch);
    return made;
}

/* What is accepted must make a sketch file that opens. The copy lets AddressSanitizer see a read past the end. */
static bool is_accepted(const sample *from, size_t size)
{
    static const char *const systems[] = {NULL, "datasketches", "postgres", "redis", "bigquery"};
    hc_error error;
    hc_sketches *sketches;
    void *bytes = memcpy(malloc(HC_MAX(size, 1)), from->bytes.data, size);
    hc_status status = hc_import_bytes(bytes, size, systems[from->profile], NULL, &sketches, &error);
    free(bytes);
    if (status == HC_BAD_INPUT && !sketches)
        return false;
    hc_sketches *loaded;
    if (status != HC_OK || hc_sketches_to_bytes(sketches, &bytes, &size, &error) != HC_OK ||
        hc_sketches_from_bytes(bytes, size, NULL, &loaded, &error) != HC_OK)
        ck_abort_msg("%s: %s", from->name, error.message);
    free(bytes);
    hc_sketches_destroy(sketches);
    hc_sketches_destroy(loaded);
    return true;
}

START_TEST(a_cut_is_refused_wherever_the_format_states_its_size)
{
    sample each = sample_of((size_t)_i);
    ck_assert_msg(is_accepted(&each, each.bytes.size), "%s", each.name);
    size_t accepted = 0;
    for (size_t size = 0; size < each.bytes.size; size++)
        if (HC_MIN(size, each.bytes.size - size) < MOST_DAMAGED_BYTES)
            accepted += is_accepted(&each, size);
    /* A cut between two entries of a list leaves a valid, smaller one; so does one among its empty places. */
    bool may_shrink = !each.states_its_size || strncmp(each.name, "updatable", strlen("updatable")) == 0;
    ck_assert_msg(accepted <= (may_shrink ? each.bytes.size / 4 : 0), "%s: %zu cuts pass", each.name, accepted);
    hc_buffer_free(&each.bytes);
}
END_TEST

START_TEST(a_byte_after_the_end_is_refused)
{
    hc_error error;
    sample each = sample_of((size_t)_i);
    ASSERT_OK(hc_buffer_append_le(&each.bytes, 0xff, 1, &error));
    ck_assert_msg(!is_accepted(&each, each.bytes.size), "%s", each.name);
    hc_buffer_free(&each.bytes);
}
END_TEST

START_TEST(a_flipped_bit_is_refused_or_leaves_a_valid_sketch)
{
    sample each = sample_of((size_t)_i);
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * HC_MIN(each.bytes.size, MOST_DAMAGED_BYTES); bit++) {
        each.bytes.data[bit / 8] ^= 1 << bit % 8;
        bool passes = is_accepted(&each, each.bytes.size);
        if (passes && strcmp(each.name, "HLL_8") == 0 && bit / 8 >= HLL_8_HEADER_SIZE)
            ck_abort_msg("bit %zu changes a register, and so the sum in the header", bit);
        refused += !passes;
        each.bytes.data[bit / 8] ^= 1 << bit % 8;
    }
    ck_assert_msg(refused >= 8, "%s: only %zu flips are refused", each.name, refused);
    hc_buffer_free(&each.bytes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_cut_is_refused_wherever_the_format_states_its_size, 0, FORMS);
    tcase_add_loop_test(tests, a_byte_after_the_end_is_refused, 0, FORMS);
    tcase_add_loop_test(tests, a_flipped_bit_is_refused_or_leaves_a_valid_sketch, 0, FORMS);
}
