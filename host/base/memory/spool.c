#include "base/memory/spool.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_HOLE = 64 << 10,   /* a shorter extent is not worth a system call to free */
    PASSED_AT_ONCE = 2 << 20 /* a whole number of pages everywhere */
};

struct hc_spool {
    _Atomic size_t references;
    hc_budget budget;
    uint8_t *memory;
    uint64_t start; /* in the file */
    uint64_t size;
    uint64_t capacity;
    bool has_extent;
};

static const char *folder_of(const hc_account *account)
{
    const char *usual = getenv("TMPDIR");
    return account->folder ? account->folder : usual && *usual ? usual : "/tmp";
}

/* With the mutex held. */
static hc_status fail_in_folder(const hc_account *account, const char *action, hc_error *error)
{
    hc_status status = hc_fail_errno(error, folder_of(account), action);
    hc_error_append(error, "\n  Exact counts that do not fit in --memory go there. Name a folder that has room with "
                           "--temp-dir, or raise --memory");
    return status;
}

static hc_status fail_file(hc_account *account, const char *action, hc_error *error)
{
    int cause = errno;
    pthread_mutex_lock(&account->mutex);
    errno = cause;
    hc_status status = fail_in_folder(account, action, error);
    pthread_mutex_unlock(&account->mutex);
    return status;
}

static int open_unnamed(const char *folder)
{
    int file = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0 || errno != EOPNOTSUPP)
        return file;
    /* NFS and a few others can only take a file's name away afterwards. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/headcount-XXXXXX", folder);
    file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

/* A forked process shares the file with its parent, which goes on writing to it and freeing its extents. */
static hc_status check_owner(const hc_account *account, hc_error *error)
{
    return account->file_owner == getpid()
               ? HC_OK
               : hc_fail(error, HC_BAD_USAGE,
                         "these exact counts lie in a temporary file of the process that this one was forked from\n"
                         "  Save them there, and load them here");
}

/* With the mutex held. */
static hc_status take_extent(hc_account *account, hc_spool *spool, hc_error *error)
{
    if (!account->extents) {
        account->file = open_unnamed(folder_of(account));
        if (account->file < 0)
            return fail_in_folder(account, "make a temporary file", error);
        account->file_owner = getpid();
    }
    HC_TRY(check_owner(account, error));
    spool->start = account->file_size;
    spool->has_extent = true;
    account->file_size += spool->capacity;
    account->extents++;
    return HC_OK;
}

static void free_extent(hc_account *account, const hc_spool *spool)
{
    if (spool->size >= LEAST_HOLE && account->file_owner == getpid())
        fallocate(account->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)spool->start, (off_t)spool->size);
    pthread_mutex_lock(&account->mutex);
    if (--account->extents == 0) {
        close(account->file);
        account->file_size = 0;
    }
    pthread_mutex_unlock(&account->mutex);
}

static hc_status find_room(hc_spool *spool, bool on_disk, hc_error *error)
{
    hc_account *account = spool->budget.account;
    HC_TRY(hc_budget_take(&spool->budget, sizeof *spool + (on_disk ? 0 : spool->capacity + HC_PADDING), error));
    if (!on_disk) {
        size_t size = spool->capacity + HC_PADDING;
        spool->memory = spool->budget.pool ? hc_pool_alloc(spool->budget.pool, size) : malloc(size);
        return spool->memory ? HC_OK : hc_fail_no_memory(error);
    }
    assert(account);
    pthread_mutex_lock(&account->mutex);
    hc_status status = take_extent(account, spool, error);
    pthread_mutex_unlock(&account->mutex);
    return status;
}

hc_status hc_spool_create(const hc_budget *budget, uint64_t capacity, bool on_disk, hc_spool **spool, hc_error *error)
{
    hc_spool *made = HC_TRY_ALLOC(*spool = calloc(1, sizeof *made), error);
    made->references = 1;
    made->capacity = capacity;
    /* Going to disk is what makes room, so it is never refused for the lack of it. */
    made->budget.limit = budget && !on_disk ? budget->limit : UINT64_MAX;
    made->budget.account = budget ? hc_account_retain(budget->account) : NULL;
    if (!on_disk && budget && budget->pool && hc_pool_serves(capacity + HC_PADDING))
        made->budget.pool = hc_pool_share(budget->pool);
    hc_status status = find_room(made, on_disk, error);
    if (status != HC_OK) {
        hc_spool_release(made);
        *spool = NULL;
    }
    return status;
}

hc_status hc_spool_create_endless(hc_account *beside, hc_spool **spool, hc_error *error)
{
    hc_budget own;
    HC_TRY(hc_budget_open(&own, UINT64_MAX, NULL, error));
    hc_status status = HC_OK;
    if (beside) {
        pthread_mutex_lock(&beside->mutex);
        status = hc_account_set_folder(own.account, folder_of(beside), error);
        pthread_mutex_unlock(&beside->mutex);
    }
    if (status == HC_OK)
        status = hc_spool_create(&own, INT64_MAX, true, spool, error);
    hc_budget_close(&own);
    return status;
}

hc_status hc_spool_append(hc_spool *spool, hc_view bytes, hc_error *error)
{
    assert(bytes.size <= spool->capacity - spool->size);
    if (spool->memory && bytes.size) {
        memcpy(spool->memory + spool->size, bytes.data, bytes.size);
        spool->size += bytes.size;
        return HC_OK;
    }
    hc_account *account = spool->budget.account;
    while (bytes.size) {
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(account->file, bytes.data, bytes.size, (off_t)(spool->start + spool->size)));
        if (written < 0)
            return fail_file(account, "write a temporary file", error);
        spool->size += (size_t)written;
        bytes = hc_view_from(bytes, (size_t)written);
    }
    return HC_OK;
}

void hc_spool_seal(hc_spool *spool)
{
    if (!spool->memory || spool->size == spool->capacity)
        return;
    if (spool->budget.pool)
        hc_pool_shrink(spool->budget.pool, spool->memory, spool->size + HC_PADDING);
    uint8_t *smaller = spool->budget.pool ? spool->memory : realloc(spool->memory, spool->size + HC_PADDING);
    if (smaller) {
        hc_budget_give_back(&spool->budget, spool->capacity - spool->size);
        spool->memory = smaller;
        spool->capacity = spool->size;
    }
}

hc_spool *hc_spool_retain(hc_spool *spool)
{
    spool->references++;
    return spool;
}

void hc_spool_release(hc_spool *spool)
{
    if (!spool || --spool->references)
        return;
    if (spool->has_extent)
        free_extent(spool->budget.account, spool);
    if (spool->budget.pool && spool->memory)
        hc_pool_free(spool->budget.pool, spool->memory);
    else
        free(spool->memory);
    hc_budget_close(&spool->budget);
    free(spool);
}

const uint8_t *hc_spool_memory(const hc_spool *spool)
{
    return spool->memory;
}

hc_status hc_spool_read(const hc_spool *spool, uint64_t offset, size_t size, void *into, hc_error *error)
{
    assert(offset + size <= spool->size);
    if (spool->memory) {
        memcpy(into, spool->memory + offset, size);
        return HC_OK;
    }
    hc_account *account = spool->budget.account;
    HC_TRY(check_owner(account, error));
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(account->file, (uint8_t *)into + done, size - done, (off_t)(spool->start + offset + done)));
        errno = got == 0 ? EIO : errno;
        if (got <= 0)
            return fail_file(account, "read a temporary file", error);
        done += (size_t)got;
    }
    return HC_OK;
}

/* A mapping starts at a page. */
static size_t bytes_before(const hc_spool *spool)
{
    return spool->start % PASSED_AT_ONCE;
}

hc_status hc_spool_map(hc_spool *spool, hc_mapped_spool *mapped, hc_error *error)
{
    static const uint8_t padding[HC_PADDING];
    size_t size = spool->size;
    HC_TRY(hc_spool_append(spool, (hc_view){padding, sizeof padding}, error));
    uint8_t *pages = mmap(NULL, bytes_before(spool) + spool->size, PROT_READ, MAP_SHARED, spool->budget.account->file,
                          (off_t)(spool->start - bytes_before(spool)));
    if (pages == MAP_FAILED)
        return fail_file(spool->budget.account, "map a temporary file", error);
    *mapped = (hc_mapped_spool){spool, {pages + bytes_before(spool), size}, pages};
    return HC_OK;
}

void hc_spool_pass(hc_mapped_spool *mapped, const uint8_t *place)
{
    size_t passed = (size_t)(place - mapped->kept) / PASSED_AT_ONCE * PASSED_AT_ONCE;
    if (passed)
        madvise((void *)mapped->kept, passed, MADV_DONTNEED);
    mapped->kept += passed;
}

void hc_spool_unmap(hc_mapped_spool *mapped)
{
    if (mapped->spool)
        munmap((void *)(mapped->bytes.data - bytes_before(mapped->spool)),
               bytes_before(mapped->spool) + mapped->spool->size);
    *mapped = (hc_mapped_spool){0};
}
