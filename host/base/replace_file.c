#include "base/replace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"

enum {
    MOST_WAITING = 2 << 20,
    /* A sync mostly waits, and a file system serves those that wait together with one write of its journal. */
    SYNCED_AT_ONCE = 16
};

char *hc_hidden_sibling(const char *path, const char *suffix)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char *sibling;
    return asprintf(&sibling, "%.*s.%.200s.%s", (int)(name - path), path, name, suffix) < 0 ? NULL : sibling;
}

char *hc_follow_links(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : strdup(path);
}

#define OPEN_FILES "/proc/self/fd"

static int open_unnamed(const char *path, mode_t mode)
{
    char *folder = access(OPEN_FILES, X_OK) == 0 ? strdup(path) : NULL;
    int descriptor = folder ? open(dirname(folder), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode) : -1;
    free(folder);
    return descriptor;
}

/* In the place of a closed standard stream, the file would get what the program prints. */
static int above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

hc_status hc_fail_not_private(const char *path, hc_error *error)
{
    hc_status status = hc_fail_errno(error, path, "make it as private as its inputs");
    hc_error_append(error, "\n  Choose another place, or let others read the inputs");
    return status;
}

hc_status hc_replacement_begin(hc_replacement *file, const char *path, hc_error *error)
{
    return hc_replacement_begin_for(file, path, (hc_audience){0}, error);
}

hc_status hc_replacement_begin_for(hc_replacement *file, const char *path, hc_audience audience, hc_error *error)
{
    *file = (hc_replacement){.name = path, .descriptor = -1};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return file->descriptor < 0 ? hc_fail_errno(error, path, "write") : HC_OK;
    }
    /* mkstemp would ignore the umask, and make a file that the next job's user cannot read. */
    uint64_t nonce;
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        return hc_fail_errno(error, path, "choose a temporary name");
    char suffix[32];
    snprintf(suffix, sizeof suffix, "%016" PRIx64 ".tmp", nonce);
    file->path = exists ? hc_follow_links(path) : strdup(path);
    file->temporary = file->path ? hc_hidden_sibling(file->path, suffix) : NULL;
    if (!file->temporary)
        return hc_fail_no_memory(error);
    mode_t mode = (exists ? old.st_mode : DEFFILEMODE) & hc_audience_mode(audience);
    int descriptor = open_unnamed(file->path, mode);
    if (descriptor < 0) {
        descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        file->is_named = descriptor >= 0;
    }
    file->descriptor = above_standard_streams(descriptor);
    if (file->descriptor < 0)
        return hc_fail_errno(error, path, "write");
    if (exists)
        fchmod(file->descriptor, mode);
    return hc_audience_enforce(audience, file->descriptor) ? HC_OK : hc_fail_not_private(path, error);
}

/* It closes the descriptor, and returns errno. */
static void *sync_and_close(void *descriptor)
{
    intptr_t failure = fdatasync((int)(intptr_t)descriptor) == 0 ? 0 : errno;
    close((int)(intptr_t)descriptor);
    return (void *)failure; // NOLINT(performance-no-int-to-ptr): it is never followed
}

static void join_sync(hc_early_sync *early, int (*join)(pthread_t, void **))
{
    void *failure;
    if (!early->is_running || join(early->thread, &failure) != 0)
        return;
    early->is_running = false;
    early->failure = failure ? (int)(intptr_t)failure : early->failure;
}

void hc_early_sync_add(hc_early_sync *early, int descriptor, size_t size)
{
    if ((early->waiting += size) < MOST_WAITING)
        return;
    join_sync(early, pthread_tryjoin_np);
    intptr_t copy = early->is_running ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0)
        return;
    early->waiting = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed
    early->is_running = pthread_create(&early->thread, NULL, sync_and_close, (void *)copy) == 0;
    if (!early->is_running)
        close((int)copy);
}

hc_status hc_early_sync_end(hc_early_sync *early, const char *name, hc_error *error)
{
    join_sync(early, pthread_join);
    errno = early->failure;
    return early->failure ? hc_fail_errno(error, name, "write") : HC_OK;
}

hc_status hc_replacement_write(hc_replacement *file, hc_view bytes, hc_error *error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(file->descriptor, bytes.data + done, bytes.size - done));
        if (written < 0)
            return hc_fail_errno(error, file->name, "write");
        done += (size_t)written;
    }
    if (file->temporary)
        hc_early_sync_add(&file->early, file->descriptor, bytes.size);
    return HC_OK;
}

void hc_sync_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

hc_status hc_replacement_sync(hc_replacement *file, hc_error *error)
{
    if (file->temporary && fsync(file->descriptor) != 0)
        return hc_fail_errno(error, file->name, "write");
    return hc_early_sync_end(&file->early, file->name, error);
}

static hc_status give_name(hc_replacement *file, hc_error *error)
{
    char open_file[32];
    snprintf(open_file, sizeof open_file, OPEN_FILES "/%d", file->descriptor);
    file->is_named = linkat(AT_FDCWD, open_file, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
    return file->is_named ? HC_OK : hc_fail_errno(error, file->name, "write");
}

static hc_status name_and_close(hc_replacement *file, hc_status status, hc_error *error)
{
    hc_error ignored;
    hc_status synced = hc_early_sync_end(&file->early, file->name, status == HC_OK ? error : &ignored);
    status = status == HC_OK ? synced : status;
    if (status == HC_OK && file->temporary && !file->is_named)
        status = give_name(file, error);
    if (file->descriptor >= 0 && close(file->descriptor) != 0 && status == HC_OK)
        status = hc_fail_errno(error, file->name, "write");
    file->descriptor = -1;
    return status;
}

/* Signals wait while the temporary names are given, and renamed or removed. */
static hc_status put_in_place(hc_replacement *const *files, size_t count, hc_status status, hc_error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (size_t i = 0; i < count; i++) {
        hc_replacement *file = files[i];
        status = name_and_close(file, status, error);
        if (status == HC_OK && file->temporary && rename(file->temporary, file->path) != 0)
            status = hc_fail_errno(error, file->name, "write");
        if (status != HC_OK && file->temporary && file->is_named)
            unlink(file->temporary);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static void release(hc_replacement *file)
{
    free(file->temporary);
    free(file->path);
    *file = (hc_replacement){.descriptor = -1};
}

hc_status hc_replacement_end(hc_replacement *file, hc_status status, hc_error *error)
{
    status = put_in_place(&file, 1, status == HC_OK ? hc_replacement_sync(file, error) : status, error);
    if (status == HC_OK && file->temporary)
        hc_sync_folder(dirname(file->path));
    release(file);
    return status;
}

hc_status hc_replacement_set_aside(hc_replacement *file, hc_error *error)
{
    sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return name_and_close(file, HC_OK, error);
}

static hc_status sync_one(void *files, size_t index, size_t thread, hc_error *error)
{
    (void)thread;
    hc_replacement *file = ((hc_replacement **)files)[index];
    if (file->temporary && (file->descriptor = open(file->temporary, O_RDONLY | O_CLOEXEC)) < 0)
        return hc_fail_errno(error, file->name, "write");
    return name_and_close(file, hc_replacement_sync(file, error), error);
}

hc_status hc_replacements_end(hc_replacement *const *files, size_t count, hc_status status, hc_error *error)
{
    if (status == HC_OK)
        status = hc_parallel_for(SYNCED_AT_ONCE, count, sync_one, (void *)files, error);
    status = put_in_place(files, count, status, error);
    for (size_t i = 0; i < count; i++)
        release(files[i]);
    return status;
}
