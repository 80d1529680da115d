/* Times one part of the work that no reader can skip, and prints the seconds.
 *
 *     bench_floor pread|map|snappy|zstd|gzip|hash THREADS FILE < PIECES
 *
 * A piece is four 64-bit numbers: its offset, its size in the file, its size decompressed (0 if it is not
 * compressed), and the IDs in it. */
#include <err.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <snappy-c.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "backend/cpu/philox.h"
#include "base/clock.h"

enum {
    MOST_PIECES = 1 << 22,
    MOST_THREADS = 1024,
    BUFFER_SIZE = 16 << 20,
    CACHED_SIZE = 256 << 10,
    CACHE_LINE = 64,
    HASH_BATCH = 1024
};

typedef struct {
    uint64_t offset, size, plain_size, ids;
} piece;

typedef struct job job;

typedef struct {
    job *job;
    uint8_t *buffer;
    ZSTD_DCtx *zstd;
} worker;

struct job {
    void (*work)(worker *self, piece next);
    int descriptor;
    uint8_t *mapping;
    piece *pieces;
    size_t piece_count;
    atomic_size_t taken;
};

static void copy_piece(worker *self, piece next)
{
    for (uint64_t done = 0; done < next.size; done += CACHED_SIZE) {
        size_t size = HC_MIN(next.size - done, CACHED_SIZE);
        if (pread(self->job->descriptor, self->buffer, size, (off_t)(next.offset + done)) != (ssize_t)size)
            errx(EXIT_FAILURE, "short read");
    }
}

static void touch_piece(worker *self, piece next)
{
    const volatile uint8_t *bytes = self->job->mapping + next.offset;
    for (uint64_t at = 0; at < next.size; at += CACHE_LINE)
        (void)bytes[at];
}

/* A page that did not shrink is literals, which a reader can use where they lie. */
static void expand_snappy(worker *self, piece next)
{
    size_t size = BUFFER_SIZE;
    const char *page = (const char *)self->job->mapping + next.offset;
    if (next.size >= next.plain_size)
        touch_piece(self, next);
    else if (snappy_uncompress(page, next.size, (char *)self->buffer, &size) != SNAPPY_OK)
        errx(EXIT_FAILURE, "bad Snappy page");
}

static void expand_zstd(worker *self, piece next)
{
    const uint8_t *page = self->job->mapping + next.offset;
    if (next.plain_size == 0)
        touch_piece(self, next);
    else if (ZSTD_decompressDCtx(self->zstd, self->buffer, BUFFER_SIZE, page, next.size) != next.plain_size)
        errx(EXIT_FAILURE, "bad zstd page");
}

static void expand_gzip(worker *self, piece next)
{
    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = ISAL_GZIP;
    state.next_in = self->job->mapping + next.offset;
    const uint8_t *end = state.next_in + next.size;
    while (state.block_state != ISAL_BLOCK_FINISH) {
        state.avail_in = (uint32_t)HC_MIN(end - state.next_in, INT32_MAX);
        state.next_out = self->buffer;
        state.avail_out = CACHED_SIZE;
        if (isal_inflate(&state) != ISAL_DECOMP_OK || (state.avail_out && state.block_state != ISAL_BLOCK_FINISH))
            errx(EXIT_FAILURE, "bad gzip stream");
    }
}

/* Philox alone, on counters in the first-level cache, with a filter that discards nearly all, as a full sketch's does.
 */
static void hash_piece(worker *self, piece next)
{
    uint64_t counters[HASH_BATCH];
    for (size_t i = 0; i < HASH_BATCH; i++)
        counters[i] = i;
    hc_isa isa = hc_best_isa();
    hc_filter one_in_1024 = {.mask = UINT64_MAX >> 14, .limit = UINT64_MAX >> 24};
    for (uint64_t done = 0; done < next.ids; done += HASH_BATCH)
        hc_hash_and_filter(isa, (const uint8_t *)counters, HC_MIN(next.ids - done, HASH_BATCH), 0, one_in_1024,
                           (uint64_t *)self->buffer);
}

static void *run_worker(void *context)
{
    worker self = {.job = context, .buffer = malloc(BUFFER_SIZE), .zstd = ZSTD_createDCtx()};
    if (!self.buffer || !self.zstd)
        errx(EXIT_FAILURE, "out of memory");
    /* Neighbouring pieces go to one thread, or the two would fault on the same page tables. */
    size_t run = HC_MAX(self.job->piece_count / 256, 1);
    for (size_t first; (first = atomic_fetch_add(&self.job->taken, run)) < self.job->piece_count;)
        for (size_t i = first; i < HC_MIN(first + run, self.job->piece_count); i++)
            self.job->work(&self, self.job->pieces[i]);
    ZSTD_freeDCtx(self.zstd);
    free(self.buffer);
    return NULL;
}

static double time_job(job *all, size_t thread_count)
{
    double started = hc_now();
    size_t size = (size_t)lseek(all->descriptor, 0, SEEK_END);
    all->mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, all->descriptor, 0);
    if (all->mapping == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, run_worker, all) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    munmap(all->mapping, size);
    return hc_now() - started;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*work)(worker *self, piece next);
    } modes[] = {{"pread", copy_piece}, {"map", touch_piece},  {"snappy", expand_snappy},
                 {"zstd", expand_zstd}, {"gzip", expand_gzip}, {"hash", hash_piece}};
    job all = {0};
    for (size_t i = 0; argc == 4 && i < HC_LENGTH(modes); i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            all.work = modes[i].work;
    size_t thread_count = all.work ? strtoul(argv[2], NULL, 10) : 0;
    if (thread_count == 0 || thread_count > MOST_THREADS)
        errx(EXIT_FAILURE, "usage: bench_floor pread|map|snappy|zstd|gzip|hash THREADS FILE < PIECES");
    all.descriptor = open(argv[3], O_RDONLY | O_CLOEXEC);
    all.pieces = calloc(MOST_PIECES, sizeof(piece));
    if (all.descriptor < 0 || !all.pieces)
        err(EXIT_FAILURE, "%s", argv[3]);
    all.piece_count = fread(all.pieces, sizeof(piece), MOST_PIECES, stdin);
    if (!feof(stdin))
        errx(EXIT_FAILURE, "too many pieces");
    printf("%.6f\n", time_job(&all, thread_count));
    free(all.pieces);
    return EXIT_SUCCESS;
}
