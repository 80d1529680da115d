/* An open file with its columns chosen: what every thread that reads it shares, and none changes. */
#ifndef HC_PARQUET_FILE_H
#define HC_PARQUET_FILE_H

#include "input/parquet/metadata/footer.h"

typedef struct {
    hc_source *source;
    const hc_read_options *options;
    hc_pq_footer footer;
    const hc_selection *selection;
    const hc_pq_chunk *chunks; /* by row group, then as selected */
    size_t chunk_count;
    size_t column_count;
    double bytes_per_entry; /* spreads the file's size over the work, for progress */
    double device_saving;   /* that of all chunks, in seconds (offload.h) */
} hc_pq_file;

/* One thread's view of a part of the file, which saves asking the source for each small thing. */
typedef struct {
    hc_view bytes;
    uint64_t offset;
    uint64_t wanted_end; /* reading ahead stops here */
    bool others_wait;    /* for a lock that this thread holds, so it should not stop for page faults */
    hc_buffer memory;
} hc_pq_window;

/* Forgets the bytes, which may be another file's. */
void hc_pq_window_reset(hc_pq_window *window, uint64_t wanted_end);
/* The bytes from `offset` on that need no fetch; perhaps none. */
hc_view hc_pq_window_peek(const hc_pq_file *file, const hc_pq_window *window, uint64_t offset);
/* Lends a range until the next call. If that takes a fetch, it reads ahead to `least` bytes in all. */
hc_status hc_pq_window_view(const hc_pq_file *file, hc_pq_window *window, uint64_t offset, size_t size, size_t least,
                            hc_view *view, hc_error *error);

/* Says that the range has been read, so that its mapped pages need not stay in memory. */
void hc_pq_release(const hc_pq_file *file, uint64_t start, uint64_t end);

/* Puts the file, the column, the row group and the page's offset before the message, if `status` is a failure. */
hc_status hc_pq_at_page(hc_status status, const hc_pq_file *file, const hc_pq_chunk *chunk, uint64_t offset,
                        hc_error *error);

#endif
