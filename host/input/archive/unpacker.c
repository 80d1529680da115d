#include "input/archive/unpacker.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>

#include "base/shared_library.h"
#include "input/text/streams/stream.h"

enum {
    BLOCK_SIZE = 256 << 10,
    ZIP_HEADER_SIZE = 30, /* it ends in the sizes of the name and of the extra fields, which follow it */
    ZIP_END_SIZE = 22,    /* the record behind the directory, which only a comment follows */
    ZIP_END_DIRECTORY_SIZE_AT = 12,
    ZIP64_END_SIZE = 76, /* what a large archive has between the two */
    TAIL_SIZE = 1024
};

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X)                                                                                    \
    X(archive_read_new) X(archive_read_free) X(archive_read_support_filter_xz) X(archive_read_support_filter_bzip2) \
    X(archive_read_support_format_zip_seekable) X(archive_read_support_format_zip_streamable)                    \
    X(archive_read_support_format_tar) X(archive_read_support_format_raw) X(archive_read_support_format_empty)   \
    X(archive_read_set_seek_callback) X(archive_read_open) X(archive_read_next_header) X(archive_read_data)      \
    X(archive_format) X(archive_error_string) X(archive_entry_pathname) X(archive_entry_filetype)                \
    X(archive_entry_hardlink) X(archive_entry_size) X(archive_entry_size_is_set)                \
    X(archive_read_set_format_option) X(archive_read_header_position) X(archive_filter_bytes)
/* clang-format on */

struct hc_unpacker {
    struct {
        ARCHIVE_FUNCTIONS(HC_FUNCTION_POINTER)
    } library;
    struct archive *archive;
    locale_t utf8; /* libarchive converts names to the thread's encoding, and loses those that ASCII lacks */

    hc_source *source;
    hc_stream *stream;  /* NULL for a ZIP archive that is read by its directory */
    uint64_t offset;    /* of the next block */
    int64_t first_data; /* where the data of that ZIP archive's first member starts; 0 once it has been met */
    hc_buffer block;
    uint8_t tail[TAIL_SIZE]; /* the stream's bytes before `offset` */
    hc_status source_status; /* libarchive's callbacks can only say that they have failed */
    hc_error source_error;
};

bool hc_starts_as_zip(hc_view head)
{
    return hc_view_starts_with(head, hc_view_of("PK\3\4")) || hc_view_starts_with(head, hc_view_of("PK\5\6"));
}

bool hc_starts_as_xz_or_bzip2(hc_view head)
{
    /* "BZh" could start a header. Its block size follows, and then the magic of a block or of the end. */
    hc_view after =
        head.size > 4 && hc_view_starts_with(head, hc_view_of("BZh")) ? hc_view_from(head, 4) : (hc_view){0};
    return hc_view_starts_with(after, hc_view_of("1AY&SY")) || hc_view_starts_with(after, hc_view_of("\x17rE8P\x90")) ||
           hc_view_starts_with(head, hc_view_of("\3757zXZ"));
}

hc_status hc_fail_too_deep(const char *name, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "%s: archives are nested deeper than the limit of %d\n  Unpack the outer one",
                   hc_show_name(name).text, HC_MOST_NESTED_ARCHIVES);
}

static hc_status fetch_block(hc_unpacker *self, hc_view *block, hc_error *error)
{
    if (self->stream) {
        HC_TRY(hc_buffer_reserve(&self->block, BLOCK_SIZE, error));
        block->data = self->block.data;
        HC_TRY(self->stream->read(self->stream, self->block.data, BLOCK_SIZE, &block->size, error));
        size_t added = HC_MIN(block->size, TAIL_SIZE);
        memmove(self->tail, self->tail + added, TAIL_SIZE - added);
        memcpy(self->tail + TAIL_SIZE - added, block->data + block->size - added, added);
        self->offset += block->size;
        return HC_OK;
    }
    hc_source *source = self->source;
    size_t size = HC_MIN(HC_MAX(BLOCK_SIZE, source->least_fetch), source->size - self->offset);
    self->offset += size;
    return size ? source->view(source, self->offset - size, size, &self->block, block, error) : HC_OK;
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    hc_unpacker *self = context;
    hc_view block = {0};
    if (self->source_status == HC_OK)
        self->source_status = fetch_block(self, &block, &self->source_error);
    *bytes = block.data;
    return self->source_status == HC_OK ? (la_ssize_t)block.size : -1;
}

static la_int64_t on_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    hc_unpacker *self = context;
    uint64_t target = (whence == SEEK_SET   ? 0
                       : whence == SEEK_CUR ? self->offset
                                            : self->source->size) +
                      (uint64_t)offset;
    if (target > self->source->size)
        return ARCHIVE_FATAL;
    self->offset = target;
    return (la_int64_t)target;
}

static hc_status fail_in_library(const hc_unpacker *self, hc_error *error)
{
    if (self->source_status != HC_OK) {
        *error = self->source_error;
        return self->source_status;
    }
    const char *cause = self->library.archive_error_string(self->archive);
    return hc_fail(error, HC_BAD_INPUT, "%s: cannot unpack it: %s\n  It is damaged, cut short or encrypted",
                   hc_show_name(self->source->name).text, hc_show_name(cause ? cause : "it ends early").text);
}

/* gzip and zstd are left to the text readers' codecs, since libarchive does not check gzip's checksum. */
static hc_status start_stream(hc_unpacker *self, hc_view head, hc_error *error)
{
    HC_TRY(hc_source_stream_create(self->source, head, &self->stream, error));
    const hc_codec *codec = hc_gzip_codec.starts(head) ? &hc_gzip_codec : &hc_zstd_codec;
    if (codec->starts(head))
        HC_TRY(codec->wrap(&self->stream, error));
    self->library.archive_read_support_filter_xz(self->archive);
    self->library.archive_read_support_filter_bzip2(self->archive);
    self->library.archive_read_support_format_zip_streamable(self->archive);
    self->library.archive_read_support_format_tar(self->archive);
    self->library.archive_read_set_format_option(self->archive, "tar", "read_concatenated_archives", "1");
    self->library.archive_read_support_format_raw(self->archive);
    self->library.archive_read_support_format_empty(self->archive);
    return HC_OK;
}

static hc_status find_first_data(hc_unpacker *self, hc_error *error)
{
    if (self->source->size < ZIP_HEADER_SIZE)
        return HC_OK;
    hc_view sizes;
    HC_TRY(self->source->view(self->source, ZIP_HEADER_SIZE - 4, 4, &self->block, &sizes, error));
    self->first_data = ZIP_HEADER_SIZE + hc_load_le16(sizes.data) + hc_load_le16(sizes.data + 2);
    return HC_OK;
}

hc_status hc_unpacker_create(hc_source *source, hc_view head, hc_unpacker **unpacker, hc_error *error)
{
    static const char *const names[] = {ARCHIVE_FUNCTIONS(HC_FUNCTION_NAME) NULL};
    hc_unpacker *self = HC_TRY_ALLOC(*unpacker = calloc(1, sizeof *self), error);
    self->source = source;
    HC_TRY(
        hc_shared_library_open((hc_shared_library){HC_SONAME_archive, "reading ZIP, tar, xz or bzip2", "libarchive13"},
                               names, &self->library, error));
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!(self->archive = self->library.archive_read_new()))
        return hc_fail_no_memory(error);
    if (source->view && hc_view_starts_with(head, hc_view_of("PK\3\4"))) {
        self->library.archive_read_support_format_zip_seekable(self->archive);
        self->library.archive_read_set_seek_callback(self->archive, on_seek);
        HC_TRY(find_first_data(self, error));
    } else {
        HC_TRY(start_stream(self, head, error));
    }
    return self->library.archive_read_open(self->archive, self, NULL, on_read, NULL) == ARCHIVE_OK
               ? HC_OK
               : fail_in_library(self, error);
}

/* libarchive lets a tar archive end between two members, without the blocks of zeros that show it to be whole. */
static hc_status check_tar_is_whole(const hc_unpacker *self, hc_error *error)
{
    struct archive *archive = self->archive;
    if ((self->library.archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR ||
        self->library.archive_filter_bytes(archive, 0) > self->library.archive_read_header_position(archive))
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: the tar archive lacks its end blocks: the file is cut short\n"
                   "  Fetch it again. To count what is there, unpack it and name the folder",
                   hc_show_name(self->source->name).text);
}

static hc_status fail_joined_zips(const hc_unpacker *self, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: the ZIP archive has members that its directory lacks\n"
                   "  If archives were joined, give them as separate inputs. Otherwise unpack it, and name the folder",
                   hc_show_name(self->source->name).text);
}

/* Of ZIP archives that were joined in a file, libarchive sees only the last one's directory. */
static hc_status check_zip_starts_file(hc_unpacker *self, hc_entry_kind kind, hc_error *error)
{
    int64_t first_data = self->first_data;
    self->first_data = 0;
    if (!first_data || kind == HC_ENTRY_OTHER || self->library.archive_filter_bytes(self->archive, 0) <= first_data)
        return HC_OK;
    return fail_joined_zips(self, error);
}

/* In a stream it stops at the first directory, so the stream's last directory must start there. */
static hc_status check_zip_ends_stream(const hc_unpacker *self, hc_error *error)
{
    int64_t stop = self->library.archive_filter_bytes(self->archive, 0);
    bool is_in_xz_or_bzip2 = stop != self->library.archive_filter_bytes(self->archive, -1);
    if (!self->stream || is_in_xz_or_bzip2 || self->library.archive_format(self->archive) != ARCHIVE_FORMAT_ZIP)
        return HC_OK;
    for (size_t left = ZIP_END_SIZE; left <= TAIL_SIZE; left++) {
        const uint8_t *end = self->tail + TAIL_SIZE - left;
        if (memcmp(end, "PK\5\6", 4) != 0)
            continue;
        uint64_t reach = (uint64_t)stop + hc_load_le32(end + ZIP_END_DIRECTORY_SIZE_AT) + ZIP64_END_SIZE + left;
        return reach >= self->offset ? HC_OK : fail_joined_zips(self, error);
    }
    return HC_OK;
}

/* A codec checks its sum at its own end, which lies behind an archive's. */
static hc_status finish_stream(hc_unpacker *self, hc_error *error)
{
    HC_TRY(check_tar_is_whole(self, error));
    for (hc_view block = {NULL, BLOCK_SIZE}; self->stream && block.size == BLOCK_SIZE;)
        HC_TRY(fetch_block(self, &block, error));
    return check_zip_ends_stream(self, error);
}

static const char *relative_path(const char *path)
{
    while (*path == '/' || strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0)
        path = strchr(path, '/') + 1;
    return path;
}

static hc_entry_kind kind_of(const hc_unpacker *self, struct archive_entry *entry)
{
    if (self->library.archive_format(self->archive) == ARCHIVE_FORMAT_RAW)
        return HC_ENTRY_NO_ARCHIVE;
    mode_t type = self->library.archive_entry_filetype(entry);
    if (type == AE_IFDIR)
        return HC_ENTRY_FOLDER;
    return type == AE_IFREG && !self->library.archive_entry_hardlink(entry) ? HC_ENTRY_FILE : HC_ENTRY_OTHER;
}

hc_status hc_unpacker_next(hc_unpacker *unpacker, hc_archive_entry *entry, hc_error *error)
{
    struct archive_entry *header;
    locale_t own = uselocale(unpacker->utf8);
    int result = unpacker->library.archive_read_next_header(unpacker->archive, &header);
    const char *path =
        result == ARCHIVE_OK || result == ARCHIVE_WARN ? unpacker->library.archive_entry_pathname(header) : NULL;
    uselocale(own);
    *entry = (hc_archive_entry){HC_ENTRY_END, "", 0};
    if (result == ARCHIVE_EOF)
        return finish_stream(unpacker, error);
    if (!path)
        return fail_in_library(unpacker, error);
    bool has_size = unpacker->library.archive_entry_size_is_set(header);
    *entry = (hc_archive_entry){kind_of(unpacker, header), relative_path(path),
                                has_size ? (uint64_t)unpacker->library.archive_entry_size(header) : UINT64_MAX};
    if (strcmp(path, "[Content_Types].xml") == 0 || strcmp(path, "mimetype") == 0 ||
        strcmp(path, "docProps/app.xml") == 0 || strncmp(path, "xl/work", strlen("xl/work")) == 0)
        return hc_fail(error, HC_BAD_INPUT, "%s: this looks like an xlsx or ods workbook, not CSV\n  Save it as CSV",
                       hc_show_name(unpacker->source->name).text);
    return check_zip_starts_file(unpacker, entry->kind, error);
}

hc_status hc_unpacker_read(hc_unpacker *unpacker, void *into, size_t capacity, size_t *size, hc_error *error)
{
    for (*size = 0; *size < capacity;) {
        la_ssize_t got =
            unpacker->library.archive_read_data(unpacker->archive, (uint8_t *)into + *size, capacity - *size);
        if (got < 0)
            return fail_in_library(unpacker, error);
        if (!got)
            break;
        *size += (size_t)got;
    }
    return HC_OK;
}

void hc_unpacker_destroy(hc_unpacker *unpacker)
{
    if (!unpacker)
        return;
    if (unpacker->archive)
        unpacker->library.archive_read_free(unpacker->archive);
    if (unpacker->utf8)
        freelocale(unpacker->utf8);
    hc_stream_destroy(unpacker->stream);
    hc_buffer_free(&unpacker->block);
    free(unpacker);
}
