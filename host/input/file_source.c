/* Local files, read or mapped, and pipes. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/source.h"

/* Below this, setting up a mapping costs more than the copy that it saves. */
enum {
    LEAST_MAPPED_SIZE = 4 << 20,
    /* A fault also maps cached pages around it, as far as its page table reaches. */
    PAGE_TABLE_SPAN = 2 << 20,
    MOST_UNRELEASED = 2 * PAGE_TABLE_SPAN,
    PIPE_CAPACITY = 1 << 20
};

typedef struct {
    uint64_t start;
    uint64_t end;
} range;

typedef struct {
    hc_source base;
    int descriptor;
    struct timespec modified;
    uint8_t *mapping;
    pthread_mutex_t lock;
    range unreleased; /* under the lock: not needed any more, but still mapped */
} file_source;

static _Thread_local const char *mapped_file_name;

const char *hc_mapped_file(void)
{
    return mapped_file_name;
}

static hc_status fail_changed(const hc_source *source, const char *change, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "%s: the file %s while it was read\n  Wait until its writer has finished",
                   hc_show_name(source->name).text, change);
}

static hc_status read_at(hc_source *source, uint64_t offset, size_t size, uint8_t *into, hc_error *error)
{
    HC_TRY(hc_source_check_range(source, offset, size, error));
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(((file_source *)source)->descriptor, into + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return hc_fail_errno(error, source->name, "read");
        if (got == 0)
            return fail_changed(source, "shrank", error);
        done += (size_t)got;
    }
    return HC_OK;
}

static hc_status view_by_reading(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                                 hc_error *error)
{
    HC_TRY(hc_source_check_range(source, offset, size, error));
    HC_TRY(hc_buffer_reserve(scratch, size, error));
    scratch->size = size;
    *view = hc_buffer_view(scratch);
    return read_at(source, offset, size, scratch->data, error);
}

static hc_status view_of_mapping(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                                 hc_error *error)
{
    (void)scratch;
    HC_TRY(hc_source_check_range(source, offset, size, error));
    mapped_file_name = source->name;
    *view = (hc_view){((file_source *)source)->mapping + offset, size};
    return HC_OK;
}

static uint64_t whole_spans(uint64_t size)
{
    return (size + PAGE_TABLE_SPAN - 1) / PAGE_TABLE_SPAN * PAGE_TABLE_SPAN;
}

/* Linux aligns a mapping of whole spans, and can then map a huge page of the cache with one entry. */
static size_t reserved_size(const file_source *file)
{
    return whole_spans(file->base.size + HC_PADDING);
}

/* A release interrupts every other thread, so small ranges that lie together wait, and go back as one. */
static void release_mapped_range(hc_source *source, uint64_t offset, uint64_t size)
{
    file_source *file = (file_source *)source;
    if (offset >= source->size)
        return;
    range done = {offset - offset % PAGE_TABLE_SPAN, whole_spans(offset + HC_MIN(size, source->size - offset))};
    if (done.end - done.start <= MOST_UNRELEASED) {
        pthread_mutex_lock(&file->lock);
        range waiting = file->unreleased;
        range both = {HC_MIN(waiting.start, done.start), HC_MAX(waiting.end, done.end)};
        bool can_join = both.end - both.start <= MOST_UNRELEASED;
        file->unreleased = can_join ? both : done;
        pthread_mutex_unlock(&file->lock);
        done = can_join ? (range){0} : waiting;
    }
    if (done.end)
        madvise(file->mapping + done.start, done.end - done.start, MADV_DONTNEED);
}

static hc_status read_pipe(hc_source *source, void *into, size_t capacity, size_t *size, hc_error *error)
{
    struct pollfd pipe = {((file_source *)source)->descriptor, POLLIN, 0};
    for (*size = 0; *size < capacity;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(pipe.fd, (uint8_t *)into + *size, capacity - *size));
        /* Whoever shares the pipe may have made it non-blocking, and may rely on that. */
        if (got < 0 && errno == EAGAIN && TEMP_FAILURE_RETRY(poll(&pipe, 1, -1)) > 0)
            continue;
        if (got < 0)
            return hc_fail_errno(error, source->name, "read");
        if (got == 0)
            break;
        *size += (size_t)got;
    }
    return HC_OK;
}

static hc_status check_file_unchanged(hc_source *source, hc_error *error)
{
    file_source *file = (file_source *)source;
    struct stat now;
    if (fstat(file->descriptor, &now) != 0)
        return hc_fail_errno(error, source->name, "read");
    if ((uint64_t)now.st_size < source->size)
        return fail_changed(source, "shrank", error);
    if ((uint64_t)now.st_size > source->size || now.st_mtim.tv_sec != file->modified.tv_sec ||
        now.st_mtim.tv_nsec != file->modified.tv_nsec)
        return fail_changed(source, "changed", error);
    return HC_OK;
}

static void destroy_file(hc_source *source)
{
    file_source *file = (file_source *)source;
    if (file->mapping)
        munmap(file->mapping, reserved_size(file));
    if (file->descriptor >= 0)
        close(file->descriptor);
    mapped_file_name = NULL;
    free(file);
}

/* The file is laid over a longer range of zeros, which gives its last bytes their padding. A file that cannot be
 * mapped is read. */
static void map_file(file_source *file)
{
    size_t reserved = reserved_size(file);
    void *zeros = mmap(NULL, reserved, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED)
        return;
    if (mmap(zeros, file->base.size, PROT_READ, MAP_SHARED | MAP_FIXED, file->descriptor, 0) == MAP_FAILED) {
        munmap(zeros, reserved);
        return;
    }
    file->mapping = zeros;
    file->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    file->base.view = view_of_mapping;
    file->base.copy = view_by_reading;
    file->base.release = release_mapped_range;
}

hc_status hc_file_source_create(const char *path, bool may_map, hc_source **source, hc_error *error)
{
    file_source *file = HC_TRY_ALLOC(calloc(1, sizeof *file), error);
    bool standard_input = strcmp(path, "-") == 0;
    file->base = (hc_source){.name = standard_input ? "standard input" : path, .destroy = destroy_file};
    file->descriptor = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0) {
        hc_status status = hc_fail_errno(error, file->base.name, "open");
        destroy_file(&file->base);
        return status;
    }
    /* Standard input may be a file of which someone else has read a part. */
    if (S_ISREG(facts.st_mode) && (!standard_input || lseek(file->descriptor, 0, SEEK_CUR) == 0)) {
        file->base.size = (uint64_t)facts.st_size;
        file->base.view = view_by_reading;
        file->base.read_at = read_at;
        file->base.check_unchanged = check_file_unchanged;
        file->modified = facts.st_mtim;
        if (may_map && facts.st_size >= LEAST_MAPPED_SIZE)
            map_file(file);
    } else {
        file->base.read = read_pipe;
        fcntl(file->descriptor, F_SETPIPE_SZ, PIPE_CAPACITY);
    }
    *source = &file->base;
    return HC_OK;
}
