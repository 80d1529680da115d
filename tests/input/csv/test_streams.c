/* Compressed and converted text: nothing that is cut or changed passes for whole. */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zstd.h>

#include "helpers/check_main.h"
#include "helpers/text_reading.h"
#include "input/text/streams/stream.h"

enum {
    ROOM = 1 << 20,
    INPUT_PIECE = 64 << 10 /* in which a stream takes its input */
};

typedef void packer(hc_view text, hc_buffer *packed);

static void pack_gzip(hc_view text, hc_buffer *packed)
{
    hc_error error;
    /* With every optional part of a header: extra field, name, comment and checksum. */
    static const char header[] = "\x1f\x8b\x08\x1e\0\0\0\0\0\3\2\0xyname\0comment";
    ASSERT_OK(hc_buffer_append(packed, header, sizeof header, &error));
    ASSERT_OK(hc_buffer_append_le(packed, crc32_gzip_refl(0, (const uint8_t *)header, sizeof header), 2, &error));
    ASSERT_OK(hc_buffer_reserve(packed, packed->size + ROOM, &error));
    struct isal_zstream *stream = calloc(1, sizeof *stream);
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_GZIP_NO_HDR;
    stream->next_in = (uint8_t *)text.data;
    stream->avail_in = (uint32_t)text.size;
    stream->next_out = packed->data + packed->size;
    stream->avail_out = ROOM;
    ck_assert_int_eq(isal_deflate_stateless(stream), COMP_OK);
    packed->size += stream->total_out;
    free(stream);
}

static void pack_zstd(hc_view text, hc_buffer *packed)
{
    hc_error error;
    ASSERT_OK(hc_buffer_reserve(packed, packed->size + ROOM, &error));
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, packed->data + packed->size, ROOM, text.data, text.size);
    ck_assert(!ZSTD_isError(size));
    packed->size += size;
    ZSTD_freeCCtx(context);
}

static packer *const packers[] = {pack_gzip, pack_zstd};

static hc_buffer table(unsigned rows)
{
    hc_error error;
    hc_buffer text = {0};
    uint64_t random = rows;
    ASSERT_OK(hc_buffer_print(&text, &error, "id,note\n"));
    for (unsigned i = 0; i < rows; i++)
        if (hc_buffer_print(&text, &error, "%ju,\"a\nb\"\n", (uintmax_t)next_random(&random)) != HC_OK)
            abort();
    return text;
}

/* Two members and an empty one, with the border inside a row. Returns where the first ends. */
static size_t pack_in_members(packer *pack, const hc_buffer *text, hc_buffer *packed, size_t *second_end)
{
    size_t half = text->size / 2;
    pack((hc_view){text->data, half}, packed);
    size_t first_end = packed->size;
    pack((hc_view){text->data, 0}, packed);
    *second_end = packed->size;
    pack((hc_view){text->data + half, text->size - half}, packed);
    return first_end;
}

START_TEST(all_members_are_read_by_file_and_by_pipe_and_by_one_shard)
{
    hc_buffer text = table(20000);
    hc_buffer packed = {0};
    size_t unused;
    pack_in_members(packers[_i], &text, &packed, &unused);
    reading how = {0};
    outcome plain = read_plainly(hc_buffer_view(&text), &how);
    ck_assert_uint_eq(plain.rows, 20000);
    for (unsigned turn = 0; turn < 4; turn++) {
        how = (reading){.options = {.threads = 3, .chunk_size = turn < 2 ? 0 : 4099}, .through_pipe = turn % 2};
        outcome got = read_in_shards(hc_buffer_view(&packed), how, 3);
        ck_assert_msg(outcomes_agree(&plain, &got), "%s", got.error.message);
    }
    hc_buffer_free(&text);
    hc_buffer_free(&packed);
}
END_TEST

/* Members of every size, some with padding after them. That of zstd is a skippable frame which holds a false magic. */
static hc_buffer pack_in_many_members(int codec, hc_view text, uint64_t *random)
{
    static const hc_view paddings[] = {{(const uint8_t *)"\0\0\0", 3},
                                       {(const uint8_t *)"P*M\x18\4\0\0\0(\xb5/\xfd", 12}};
    hc_error error;
    hc_buffer packed = {0};
    for (size_t at = 0, size; at < text.size; at += size) {
        size = next_random(random) % (next_random(random) % 9 ? 600 : 5000);
        size = HC_MIN(size, text.size - at);
        packers[codec]((hc_view){text.data + at, size}, &packed);
        if (size % 3 == 0)
            ASSERT_OK(hc_buffer_append(&packed, paddings[codec].data, paddings[codec].size, &error));
    }
    return packed;
}

START_TEST(threads_that_work_ahead_change_neither_rows_nor_faults)
{
    hc_buffer text = table(3000);
    uint64_t random = 1;
    hc_buffer packed = pack_in_many_members(_i, hc_buffer_view(&text), &random);
    const reading alone = {.unaligned = true};
    outcome plain = read_plainly(hc_buffer_view(&text), &alone);
    for (unsigned turn = 0; turn < 8; turn++) {
        reading together = {.options = {.threads = 2 + turn % 4, .chunk_size = 200U << turn}, .unaligned = true};
        outcome got = read_text(hc_buffer_view(&packed), &together);
        ck_assert_msg(outcomes_agree(&plain, &got), "%s", got.error.message);
        size_t changed = packed.size / 2 + next_random(&random) % (packed.size / 2);
        packed.data[changed] ^= 0x10;
        hc_status status = read_text(hc_buffer_view(&packed), &alone).status;
        ck_assert_int_eq(read_text(hc_buffer_view(&packed), &together).status, status);
        packed.data[changed] ^= 0x10;
    }
    hc_buffer_free(&text);
    hc_buffer_free(&packed);
}
END_TEST

/* With one thread, so that it is certain who decompresses what. */
START_TEST(the_reader_takes_what_was_decompressed_ahead)
{
    static const hc_codec *const codecs[] = {&hc_gzip_codec, &hc_zstd_codec};
    hc_error error;
    hc_buffer text = table(3000);
    uint64_t random = 2;
    hc_buffer packed = pack_in_many_members(_i, hc_buffer_view(&text), &random);
    hc_source *source;
    hc_stream *stream;
    ASSERT_OK(hc_memory_source_create("t.csv", hc_buffer_view(&packed), &source, &error));
    ASSERT_OK(hc_file_stream_create(source, 0, &stream, &error));
    ASSERT_OK(codecs[_i]->wrap(&stream, &error));
    ASSERT_OK(hc_members_stream_wrap(&stream, source, codecs[_i], 1500, 2, &error));
    uint8_t piece[1000];
    size_t at = 0;
    size_t reads_from_parts = 0;
    for (size_t size = sizeof piece; size == sizeof piece; at += size) {
        while (stream->work_ahead(stream))
            continue;
        ASSERT_OK(stream->read(stream, piece, sizeof piece, &size, &error));
        ck_assert(at + size <= text.size && memcmp(piece, text.data + at, size) == 0);
        reads_from_parts += stream->unread.size != 0;
    }
    ck_assert_uint_eq(at, text.size);
    ck_assert_uint_gt(reads_from_parts, text.size / sizeof piece / 2);
    hc_stream_destroy(stream);
    hc_source_destroy(source);
    hc_buffer_free(&text);
    hc_buffer_free(&packed);
}
END_TEST

START_TEST(a_cut_at_any_length_and_a_change_of_any_byte_are_noticed)
{
    hc_buffer text = table(30);
    hc_buffer packed = {0};
    size_t second_end;
    size_t first_end = pack_in_members(packers[_i], &text, &packed, &second_end);
    const reading how = {.options = {.skip_bad_rows = true, .chunk_size = 4096}};
    outcome whole = read_text(hc_buffer_view(&packed), &how);
    ck_assert_uint_eq(whole.rows, 30);
    for (size_t at = 4; at < packed.size; at++) {
        outcome cut = read_text((hc_view){packed.data, at}, &how);
        ck_assert_msg(cut.status == HC_BAD_INPUT || at == first_end || at == second_end, "cut at %zu", at);
        packed.data[at] ^= 1U << at % 8;
        outcome changed = read_text(hc_buffer_view(&packed), &how);
        ck_assert_msg(changed.status == HC_BAD_INPUT || outcomes_agree(&whole, &changed), "changed at %zu", at);
        packed.data[at] ^= 1U << at % 8;
    }
    hc_buffer_free(&text);
    hc_buffer_free(&packed);
}
END_TEST

START_TEST(a_gzip_member_may_straddle_pieces_of_input_at_any_byte)
{
    hc_buffer packed = {0};
    hc_buffer second = {0};
    pack_gzip(hc_view_of("id\n1\n"), &packed);
    pack_gzip(hc_view_of("2\n"), &second);
    size_t first_end = packed.size;
    for (size_t before = 0; before <= second.size; before++) {
        memset(packed.data + first_end, 0, INPUT_PIECE + 2 * second.size);
        memcpy(packed.data + INPUT_PIECE - before, second.data, second.size);
        outcome got = read_text((hc_view){packed.data, INPUT_PIECE + second.size}, &(reading){0});
        ck_assert_msg(got.status == HC_OK, "%zu: %s", before, got.error.message);
        ck_assert_str_eq(got.listing, "1/2/");
    }
    hc_buffer_free(&packed);
    hc_buffer_free(&second);
}
END_TEST

START_TEST(a_character_may_straddle_pieces_of_input)
{
    hc_error error;
    hc_buffer utf8 = {0};
    hc_buffer utf16 = {0};
    ASSERT_OK(hc_buffer_append(&utf8, "a\n", 2, &error));
    ASSERT_OK(hc_buffer_append(&utf16, "\xff\xfe\x61\0\n\0", 6, &error));
    for (unsigned i = 0; i < 40000; i++)
        if (hc_buffer_append(&utf8, "\xf0\x9f\x98\x80\n", 5, &error) != HC_OK ||
            hc_buffer_append(&utf16, "\x3d\xd8\x00\xde\n\0", 6, &error) != HC_OK)
            abort();
    const reading how = {.options = {.encoding = "utf-16", .chunk_size = 4099}};
    outcome plain = read_plainly(hc_buffer_view(&utf8), &(reading){0});
    outcome got = read_text(hc_buffer_view(&utf16), &how);
    ck_assert_msg(got.rows == 40000 && outcomes_agree(&plain, &got), "%s", got.error.message);
    got = read_text((hc_view){utf16.data, utf16.size - 4}, &how);
    ck_assert_str_eq(
        got.error.message,
        "t.csv:40001: the text is not valid utf-16\n  If it has another encoding, name that with --encoding");
    hc_buffer_free(&utf8);
    hc_buffer_free(&utf16);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, all_members_are_read_by_file_and_by_pipe_and_by_one_shard, 0, HC_LENGTH(packers));
    tcase_add_loop_test(tests, threads_that_work_ahead_change_neither_rows_nor_faults, 0, 2);
    tcase_add_loop_test(tests, the_reader_takes_what_was_decompressed_ahead, 0, 2);
    tcase_add_loop_test(tests, a_cut_at_any_length_and_a_change_of_any_byte_are_noticed, 0, HC_LENGTH(packers));
    tcase_add_test(tests, a_gzip_member_may_straddle_pieces_of_input_at_any_byte);
    tcase_add_test(tests, a_character_may_straddle_pieces_of_input);
}
