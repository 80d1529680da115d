/* The loader, on every cut and every flipped bit. */
#include "helpers/counting.h"
#include "helpers/forgery.h"

/* Small sets and full sketches, of integers and texts, under a bucket, a text and a null. */
static hc_buffer sample_file(int kind)
{
    hc_error error;
    hc_buffer text = {0};
    ASSERT_OK(hc_buffer_print(&text, &error, "ts,land,id\n2026-01-01,DE,u\n2026-01-01,,\n,7,7\n"));
    for (int id = 0; id < 18; id++)
        ASSERT_OK(hc_buffer_print(&text, &error, "2026-01-03,DE,%d\n", id));
    hc_sketches *sketches =
        count_text(hc_buffer_view(&text), options_of("column=id column=land by=ts:day,land %s", small_kinds[kind]));
    hc_buffer file = bytes_of(sketches);
    hc_sketches_destroy(sketches);
    hc_buffer_free(&text);
    return file;
}

static bool is_refused(const uint8_t *bytes, size_t size, const hc_options *options, hc_error *error)
{
    hc_sketches *sketches;
    hc_status status = hc_sketches_from_bytes(bytes, size, options, &sketches, error);
    hc_sketches_destroy(sketches);
    return status == HC_BAD_INPUT && !sketches;
}

START_TEST(every_cut_every_flip_and_a_byte_more_are_refused)
{
    hc_error error;
    hc_options *options = options_of("memory=1M");
    hc_buffer file = sample_file(_i);
    ck_assert(!is_refused(file.data, file.size, options, &error));
    for (size_t at = 0; at < file.size; at++) {
        bool refused = is_refused(file.data, at, options, &error);
        for (unsigned bit = 0; bit < 8; bit++) {
            file.data[at] ^= 1 << bit;
            refused &= is_refused(file.data, file.size, options, &error);
            file.data[at] ^= 1 << bit;
        }
        ck_assert_msg(refused, "byte %zu", at);
    }
    ASSERT_OK(hc_buffer_append(&file, "", 1, &error));
    ck_assert(is_refused(file.data, file.size, options, &error));
    hc_buffer_free(&file);
    hc_options_destroy(options);
}
END_TEST

static bool writes_the_same(const hc_sketches *sketches, const hc_buffer *file)
{
    hc_error error;
    void *bytes;
    size_t size;
    bool same = hc_sketches_to_bytes(sketches, &bytes, &size, &error) == HC_OK &&
                hc_view_equals((hc_view){bytes, size}, hc_buffer_view(file));
    free(bytes);
    return same;
}

START_TEST(a_forged_file_is_refused_or_is_one_that_the_writer_would_write)
{
    hc_error error;
    hc_options *questions[] = {options_of("memory=64K all-keys"), options_of("memory=64K window=ts:week:2")};
    hc_buffer file = sample_file(_i);
    size_t taken = 0;
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        hc_buffer forged = {0};
        ASSERT_OK(hc_buffer_append(&forged, file.data, file.size, &error));
        forged.data[bit / 8] ^= 1 << bit % 8;
        forge_checksums(forged.data, forged.size);
        /* GRPS in lower case is a section to pass over, which the writer leaves out. */
        bool is_optional = memmem(forged.data, forged.size, "gRPS", HC_TAG_SIZE) ||
                           memmem(forged.data, forged.size, "oRPS", HC_TAG_SIZE);
        hc_sketches *sketches;
        if (hc_sketches_from_bytes(forged.data, forged.size, questions[0], &sketches, &error) == HC_OK) {
            ck_assert_msg(is_optional || writes_the_same(sketches, &forged), "bit %zu", bit);
            ck_assert(can_be_used(sketches, (const hc_options *const *)questions, HC_LENGTH(questions)));
            taken++;
        }
        hc_sketches_destroy(sketches);
        hc_buffer_free(&forged);
    }
    ck_assert(taken > file.size && taken < 8 * file.size);
    hc_buffer_free(&file);
    hc_options_destroy(questions[0]);
    hc_options_destroy(questions[1]);
}
END_TEST

START_TEST(a_refusal_says_what_is_wrong)
{
    static const struct {
        const char *landmark;
        size_t offset;
        uint8_t byte;
        const char *cause;
    } changes[] = {{"HCS", 0, 'X', "not a sketch file"},
                   {"HCS", 7, 3, "format version is 3"},
                   {"HEAD", 0, 'h', "HEAD section must come first"},
                   {"HEAD", 12, 8, "format 1 has no such kind"},
                   {"HEAD", 12, 9, "newer headcount"},
                   {"HEAD", 13, 19, "no precision 19"},
                   {"HEAD", 16, 2, "newer headcount"},
                   {"land", 0, 'a', "columns are out of order"},
                   {"land", 0, 0, "zero byte"},
                   {"GRPS", 0, 'X', "section 'XRPS' is unknown"},
                   {"GRPS", 11, 0xff, "cut short"},
                   {"GRPS", 13, 5, "key is malformed"},
                   {"GRPS", 14, 0xff, "key is malformed"},
                   {"GRPS", 21, 0xff, "groups are out of order"}};
    hc_error error;
    for (size_t i = 0; i < HC_LENGTH(changes); i++) {
        hc_buffer file = sample_file(0);
        uint8_t *place = memmem(file.data, file.size, changes[i].landmark, strlen(changes[i].landmark));
        place[changes[i].offset] = changes[i].byte;
        forge_checksums(file.data, file.size);
        ck_assert(is_refused(file.data, file.size, NULL, &error));
        ck_assert_msg(strstr(error.message, changes[i].cause), "%zu: %s", i, error.message);
        hc_buffer_free(&file);
    }
}
END_TEST

START_TEST(a_file_of_several_sections_comes_back_and_none_can_be_dropped)
{
    hc_error error;
    hc_buffer text = {0};
    hc_status status = HC_OK;
    for (int id = 0; id < 3000 && status == HC_OK; id++)
        status = hc_buffer_print(&text, &error, "%0999d\n", id);
    ASSERT_OK(status);
    hc_sketches *sketches = count_text(hc_buffer_view(&text), options_of("no-header by=1"));
    hc_buffer file = bytes_of(sketches);
    assert_same_bytes(copy_of(sketches), sketches);

    uint8_t *first = memmem(file.data, file.size, "GRPS", HC_TAG_SIZE);
    size_t size = HC_SECTION_START_SIZE + hc_load_le64(first + HC_TAG_SIZE) + HC_CHECKSUM_SIZE;
    ck_assert_mem_eq(first + size, "GRPS", HC_TAG_SIZE);
    memmove(first, first + size, file.size - size - (size_t)(first - file.data));
    ck_assert(is_refused(file.data, file.size - size, NULL, &error));
    hc_buffer_free(&file);
    hc_buffer_free(&text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_cut_every_flip_and_a_byte_more_are_refused, 0, KINDS);
    tcase_add_loop_test(tests, a_forged_file_is_refused_or_is_one_that_the_writer_would_write, 0, KINDS);
    tcase_add_test(tests, a_refusal_says_what_is_wrong);
    tcase_add_test(tests, a_file_of_several_sections_comes_back_and_none_can_be_dropped);
}
