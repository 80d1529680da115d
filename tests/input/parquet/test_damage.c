/* Sound files that are cut or changed, and files past the stated limits. */
#include <sys/resource.h>

#include "helpers/check_main.h"
#include "helpers/parquet_digest.h"
#include "helpers/parquet_samples.h"
#include "input/parquet/metadata/thrift.h"

static hc_status read_any_way(hc_view file, uint64_t way, digest *sum, hc_error *error)
{
    hc_read_options options = {.isa = way / 2 % (hc_best_isa() + 1)};
    *sum = digest_start();
    return read_column(file, 0, way % 2, &options, &sum->sink, error);
}

START_TEST(a_file_cut_at_any_length_is_refused)
{
    for (const sample *each = samples; each < samples + sample_count; each++) {
        hc_buffer file = build_file(&each->plan);
        for (size_t size = 0; size < file.size; size++) {
            hc_error error;
            digest sum;
            if (read_any_way((hc_view){file.data, size}, size, &sum, &error) != HC_BAD_INPUT)
                ck_abort_msg("%s, cut to %zu bytes", each->title, size);
        }
        hc_buffer_free(&file);
    }
}
END_TEST

static long peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

START_TEST(any_changed_byte_gives_values_or_an_error_that_names_the_file)
{
    static const uint8_t flips[] = {0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x7f, 0xff};
    long peak_before = peak_megabytes();
    uint64_t random = (uint64_t)_i;
    hc_buffer file = build_file(&samples[_i].plan);
    for (size_t trial = 0; trial < file.size * HC_LENGTH(flips); trial++) {
        uint8_t *byte = file.data + trial / HC_LENGTH(flips);
        *byte ^= flips[trial % HC_LENGTH(flips)];
        hc_error error;
        digest sum;
        hc_status status = read_any_way(hc_buffer_view(&file), next_random(&random), &sum, &error);
        if (status != HC_OK && (status != HC_BAD_INPUT || !strstr(error.message, "file: ")))
            ck_abort_msg("%s, byte %td: %s", samples[_i].title, byte - file.data, error.message);
        *byte ^= flips[trial % HC_LENGTH(flips)];
    }
    hc_buffer_free(&file);
    /* AddressSanitizer holds back up to 256 MB of freed memory. */
    ck_assert_int_lt(peak_megabytes() - peak_before, 400);
}
END_TEST

START_TEST(with_checksums_every_changed_byte_of_a_page_body_is_noticed)
{
    file_plan plan = {
        .nodes = {LEAF(INT32, REQUIRED)}, .pages = {{DICTIONARY_PAGE_OF_3}, {INDEX_PAGE_OF_4}}, .checksums = true};
    hc_buffer file = build_file(&plan);
    hc_view values = _i ? plan.pages[1].values : plan.pages[0].values;
    uint8_t *body = memmem(file.data, file.size, values.data, values.size);
    ck_assert_ptr_nonnull(body);
    for (size_t bit = 0; bit < values.size * 8; bit++) {
        body[bit / 8] ^= (uint8_t)(1 << bit % 8);
        hc_error error;
        digest sum;
        ck_assert_int_eq(read_any_way(hc_buffer_view(&file), bit, &sum, &error), HC_BAD_INPUT);
        ck_assert_ptr_nonnull(strstr(error.message, "its checksum does not match"));
        body[bit / 8] = values.data[bit / 8];
    }
    hc_buffer_free(&file);
}
END_TEST

/* A file of no rows. Under `depth` groups called `name` lie `leaves` leaves. */
static hc_buffer build_schema(size_t depth, const char *name, int leaves)
{
    hc_buffer file = {0};
    put_bytes(&file, hc_view_of("PAR1"));
    put_struct_list(&file, 2, depth + (size_t)leaves);
    for (size_t i = 1; i <= depth; i++)
        put_node(&file, (node_plan){.name = name, .children = i < depth ? 1 : leaves});
    for (int i = 0; i < leaves; i++)
        put_node(&file, (node_plan)LEAF(INT32, REQUIRED));
    put_number(&file, 3, 0);
    put_struct_list(&file, 4, 0);
    put_trailer(&file, strlen("PAR1"));
    return file;
}

/* Frees the file. With no `cause`, it must be read. */
static void expect(hc_buffer file, const char *cause)
{
    hc_error error = {0};
    digest sum;
    hc_status status = read_any_way(hc_buffer_view(&file), 0, &sum, &error);
    ck_assert_msg(cause ? status == HC_BAD_INPUT && strstr(error.message, cause) : status == HC_OK, "%s",
                  error.message);
    hc_buffer_free(&file);
}

START_TEST(a_schema_past_a_limit_is_refused)
{
    expect(build_schema(HC_PQ_MOST_NESTING, "a", 1), NULL);
    expect(build_schema(HC_PQ_MOST_NESTING + 1, "a", 1), "nests deeper than the limit of 200");
    expect(build_schema(1, "a", 20000), NULL);

    char long_name[1 << 16] = "";
    memset(long_name, 'a', sizeof long_name - 1);
    expect(build_schema(2, long_name, 2000), "names are over the limit of 64 MiB");

    hc_buffer file = {0};
    put_bytes(&file, hc_view_of("PAR1"));
    put_struct_list(&file, 2, HC_PQ_MOST_SCHEMA_NODES + 1);
    while (file.size < 2 * (size_t)HC_PQ_MOST_SCHEMA_NODES)
        put_bytes(&file, (hc_view){(const uint8_t *)long_name, sizeof long_name});
    put_trailer(&file, strlen("PAR1"));
    expect(file, "over the limit of 1000000");
}
END_TEST

static hc_buffer with_header_fields(hc_view fields)
{
    return build_file(&(file_plan){.nodes = {LEAF(INT32, REQUIRED)}, .pages = {{PLAIN_PAGE, .more_fields = fields}}});
}

START_TEST(a_page_header_may_be_long_up_to_its_limit)
{
    /* A binary field of 2^21 or 2^24 bytes, as statistics of long values make. */
    uint8_t *field = calloc(HC_PQ_MOST_HEADER_BYTES + 6, 1);
    ck_assert_ptr_nonnull(field);
    memcpy(field, (uint8_t[]){HC_THRIFT_BINARY, 40, 0x80, 0x80, 0x80, 1}, 6);
    expect(with_header_fields((hc_view){field, 6 + (1 << 21)}), NULL);
    field[5] = 8;
    expect(with_header_fields((hc_view){field, 6 + (1 << 24)}), "its header is over the limit of 16 MiB");
    free(field);
}
END_TEST

START_TEST(thrift_that_nests_or_counts_without_end_is_refused)
{
    uint8_t nested[1000];
    memset(nested, 0xf0 | HC_THRIFT_STRUCT, sizeof nested);
    expect(with_header_fields((hc_view){nested, sizeof nested}), "its parts nest too deeply");
    expect(with_header_fields((hc_view)BYTES("\11\50\361\377\377\377\377\377\377\377\177")), "it ends early");
    expect(with_header_fields((hc_view)BYTES("\13\50\377\377\377\377\377\377\377\177\21")), "it ends early");
    expect(with_header_fields((hc_view)BYTES("\6\50\377\377\377\377\377\377\377\377\377\377\1")), "more than 64 bits");
    expect(with_header_fields((hc_view)BYTES("\5\4\200\200\200\200\20")), "more than 32 bits");
    expect(with_header_fields((hc_view)BYTES("\10\4\0")), "a field has the wrong type");
    expect(with_header_fields((hc_view)BYTES("\16\50")), "a field has an unknown type");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_file_cut_at_any_length_is_refused);
    tcase_add_loop_test(tests, any_changed_byte_gives_values_or_an_error_that_names_the_file, 0, (int)sample_count);
    tcase_add_loop_test(tests, with_checksums_every_changed_byte_of_a_page_body_is_noticed, 0, 2);
    tcase_add_test(tests, a_schema_past_a_limit_is_refused);
    tcase_add_test(tests, a_page_header_may_be_long_up_to_its_limit);
    tcase_add_test(tests, thrift_that_nests_or_counts_without_end_is_refused);
}
