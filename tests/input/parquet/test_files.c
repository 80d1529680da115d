/* What hand-built files give: their values if they are sound, and otherwise the cause. */
#include "helpers/check_main.h"
#include "helpers/parquet_digest.h"
#include "helpers/parquet_samples.h"

typedef struct {
    hc_sink sink;
    hc_buffer text;
    uint64_t values;
    uint64_t nulls;
} transcript;

static hc_status print_value(hc_buffer *text, hc_type type, const uint8_t *data, hc_error *error)
{
    union {
        uint8_t boolean;
        int32_t integer;
        float single;
        double wide;
        hc_view view;
    } value;
    memcpy(&value, data, type.width);
    if (type.storage == HC_STORED_BOOLEAN || type.storage == HC_STORED_INT32)
        return hc_buffer_print(text, error, "%d ", type.width == 1 ? value.boolean : value.integer);
    if (type.storage == HC_STORED_FLOAT)
        return hc_buffer_print(text, error, "%.9g ", value.single);
    if (type.storage == HC_STORED_DOUBLE)
        return hc_buffer_print(text, error, "%.17g ", value.wide);
    hc_view bytes = type.storage == HC_STORED_VIEW ? value.view : (hc_view){data, type.width};
    return hc_buffer_print(text, error, "%.*s ", (int)bytes.size, (const char *)bytes.data);
}

static hc_status transcribe(hc_sink *sink, size_t column, const hc_values *values, uint64_t value_count,
                            uint64_t null_count, hc_error *error)
{
    (void)column;
    transcript *seen = (transcript *)sink;
    seen->values += value_count;
    seen->nulls += null_count;
    for (size_t i = 0; i < values->count; i++)
        HC_TRY(print_value(&seen->text, values->type, values->data + i * values->type.width, error));
    return HC_OK;
}

static void check_column(hc_view file, const sample *expected)
{
    hc_error error;
    hc_source *source = NULL;
    hc_reader *reader = NULL;
    hc_read_options options = {0};
    ASSERT_OK(hc_memory_source_create(expected->title, file, &source, &error));
    ASSERT_OK(hc_reader_create(source, &options, &reader, &error));
    hc_buffer column = {0};
    ASSERT_OK(hc_buffer_print(&column, &error, "%s %s", hc_show(reader->fields->name).text, reader->fields->type_name));
    ck_assert_str_eq((const char *)column.data, expected->column);
    hc_buffer_free(&column);
    reader->destroy(reader);
    hc_source_destroy(source);
}

START_TEST(a_sound_file_gives_its_values_both_ways_on_every_instruction_set)
{
    const sample *expected = &samples[_i];
    hc_buffer file = build_file(&expected->plan);
    check_column(hc_buffer_view(&file), expected);
    for (hc_read_options options = {0}; options.isa <= hc_best_isa(); options.isa++) {
        hc_error error;
        transcript seen = {.sink.take_values = transcribe};
        ASSERT_OK(read_column(hc_buffer_view(&file), 0, false, &options, &seen.sink, &error));
        ASSERT_OK(hc_buffer_print(&seen.text, &error, "%ju/%ju", (uintmax_t)seen.values, (uintmax_t)seen.nulls));
        ck_assert_str_eq((const char *)seen.text.data, expected->values);
        hc_buffer_free(&seen.text);

        digest of_values = digest_start();
        digest of_rows = digest_start();
        ASSERT_OK(read_column(hc_buffer_view(&file), 0, false, &options, &of_values.sink, &error));
        ASSERT_OK(read_column(hc_buffer_view(&file), 0, true, &options, &of_rows.sink, &error));
        ck_assert_msg(digests_agree(&of_values, &of_rows), "%s", expected->title);
    }
    hc_buffer_free(&file);
}
END_TEST

#define OF(type, ...) .nodes = {LEAF(type, REQUIRED)}, .pages = {__VA_ARGS__}
#define ANNOTATED(of, fields) \
    .nodes = {{.name = "id", .type = HC_PQ_##of, .more_fields = BYTES(fields)}}, .pages = {{PLAIN_PAGE}}

static const struct {
    const char *cause;
    file_plan plan;
} faulty[] = {
    {"file: column id, row group 0, page at byte 4: its 4 values need 16 bytes, but it has 12",
     {OF(INT32, {PAGE(DATA_PAGE, PLAIN, 4, ONE_TWO_THREE)})}},
    {"it holds 3 values, but its column has 2 left", {OF(INT32, {PLAIN_PAGE}), .entries = 2}},
    {"the column ends here, 1 values short", {OF(INT32, {PLAIN_PAGE}), .entries = 4}},
    {"the footer states 3 values for 2 rows", {OF(INT32, {PLAIN_PAGE}), .rows = 2}},
    {"it states 5 rows, but its row groups have 3", {OF(INT32, {PLAIN_PAGE}), .more_footer_fields = BYTES("\6\6\12")}},
    {"the column has 3 rows, but the footer states 2",
     {.nodes = {LEAF(INT32, REPEATED)},
      .rows = 2,
      .pages = {{PLAIN_PAGE, .repetitions = BYTES("\6\0"), .definitions = BYTES("\6\1")}}}},
    {"it has a level above the 1 that the schema allows",
     {.nodes = {LEAF(INT32, OPTIONAL)}, .pages = {{PLAIN_PAGE, .definitions = BYTES("\6\2")}}}},
    {"its levels or indices end before its values do",
     {.nodes = {LEAF(INT32, OPTIONAL)}, .pages = {{PLAIN_PAGE, .definitions = BYTES("\4\1")}}}},
    {"its header states 1 nulls, but its levels have 0",
     {.nodes = {LEAF(INT32, OPTIONAL)},
      .pages = {{PAGE(DATA_PAGE_V2, PLAIN, 3, ONE_TWO_THREE), .definitions = BYTES("\6\1"), .nulls = 1}}}},

    {"it refers to a dictionary, but none comes before it", {OF(INT32, {INDEX_PAGE_OF_4})}},
    {"second dictionary", {OF(INT32, {DICTIONARY_PAGE_OF_3}, {DICTIONARY_PAGE_OF_3}, {INDEX_PAGE_OF_4})}},
    /* The bad index comes when every entry has been seen. */
    {"it refers to entry 3 of a dictionary of 3",
     {OF(INT32, {DICTIONARY_PAGE_OF_3}, {PAGE(DATA_PAGE, RLE_DICTIONARY, 3, "\2\3\44\0")},
         {PAGE(DATA_PAGE, RLE_DICTIONARY, 8, "\2\3\0\300")})}},
    {"claim 33 bits each",
     {OF(INT32, {DICTIONARY_PAGE_OF_3}, {PAGE(DATA_PAGE, RLE_DICTIONARY, 1, "\41\2\0\0\0\0\0")})}},

    {"its encoding, number 11, is unknown", {OF(INT32, {.encoding = 11, .entries = 1})}},
    {"the encoding ALP is not supported for this type", {OF(INT32, {PAGE(DATA_PAGE, ALP, 1, "")})}},
    {"its variant of ALP (mode 1", {OF(FLOAT, {PAGE(DATA_PAGE, ALP, 1, "\1\0\3\1\0\0\0\4\0\0\0")})}},
    {"an exception at 1 in an ALP vector of 1",
     {OF(FLOAT, {PAGE(DATA_PAGE, ALP, 1, "\0\0\3\1\0\0\0\4\0\0\0\0\0\1\0\0\0\0\0\0\1\0\0\0\0\0")})}},
    {"it has deltas for 1 values, but holds 2", {OF(INT64, {PAGE(DATA_PAGE, DELTA_BINARY_PACKED, 2, "\200\1\4\1\0")})}},
    {"a value reaches past the end of the page", {OF(BYTE_ARRAY, {PAGE(DATA_PAGE, PLAIN, 1, "\3\0\0\0ab")})}},
    {"a value shares 1 bytes with one of 0",
     {OF(BYTE_ARRAY, {PAGE(DATA_PAGE, DELTA_BYTE_ARRAY, 1, "\200\1\4\1\2\200\1\4\1\2a")})}},
    {"its 5 bytes do not split into 1 values of 4", {OF(FLOAT, {PAGE(DATA_PAGE, BYTE_STREAM_SPLIT, 1, "abcde")})}},

    {"the LZO codec is not supported", {OF(INT32, {PLAIN_PAGE}), .codec = HC_PQ_LZO}},
    {"its codec, number 8, is unknown", {OF(INT32, {PLAIN_PAGE}), .codec = HC_PQ_CODEC_COUNT}},
    {"its zstd data is damaged, or does not expand to the stated 16 bytes",
     {OF(INT32, {PLAIN_PAGE, .stated_size = 16}), .codec = HC_PQ_ZSTD}},
    {"cannot expand to 1000000000", {OF(INT32, {PLAIN_PAGE, .stated_size = 1000000000}), .codec = HC_PQ_SNAPPY}},
    {"over the limit of 1536 MiB", {OF(INT32, {PLAIN_PAGE, .stated_size = INT32_MAX}), .codec = HC_PQ_BROTLI}},
    {"its checksum does not match", {OF(INT32, {PLAIN_PAGE, .more_fields = BYTES("\5\10\2")})}},

    {"the column is encrypted", {OF(INT32, {PLAIN_PAGE}), .more_chunk_fields = BYTES("\14\20\0")}},
    {"its pages are in another file", {OF(INT32, {PLAIN_PAGE}), .more_chunk_fields = BYTES("\10\2\1a")}},
    {"of type date, cannot be read: its logical type does not fit", {ANNOTATED(DOUBLE, "\5\14\14")}},
    {"its fixed length is not valid", {ANNOTATED(FIXED_LEN_BYTE_ARRAY, "")}},
    {"its scale is outside the limit of 0 to 1000", {ANNOTATED(INT32, "\5\14\12\5\16\322\17")}},
    /* A union with two members: DECIMAL of scale -3, and TIME. */
    {"its unit of time is unknown", {ANNOTATED(INT32, "\14\24\134\25\5\0\54\0\0")}},
};

START_TEST(a_faulty_file_is_refused_with_its_cause_both_ways)
{
    hc_buffer file = build_file(&faulty[_i].plan);
    for (hc_read_options options = {0}; options.isa <= hc_best_isa(); options.isa++) {
        for (int aligned = 0; aligned < 2; aligned++) {
            hc_error error;
            digest sum = digest_start();
            ck_assert_int_eq(read_column(hc_buffer_view(&file), 0, aligned, &options, &sum.sink, &error), HC_BAD_INPUT);
            ck_assert_msg(strstr(error.message, faulty[_i].cause), "%s", error.message);
        }
    }
    hc_buffer_free(&file);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sound_file_gives_its_values_both_ways_on_every_instruction_set, 0, (int)sample_count);
    tcase_add_loop_test(tests, a_faulty_file_is_refused_with_its_cause_both_ways, 0, HC_LENGTH(faulty));
}
