/* A back end hashes counters and reduces the hashes into sketches. All give the same state.
 *
 * Each folder includes only those below it:
 *   choice/              which back ends a run uses
 *   cpu/ cuda/ opencl/   the three; the last two are only drivers
 *   device/              the back end over a driver, and each thread's channel
 *   decoder/             batches of pages that the device decodes
 *   reduce/              counters to sketches, on the device
 *   driver/              what CUDA and OpenCL have in common */
#ifndef HC_BACKEND_BACKEND_H
#define HC_BACKEND_BACKEND_H

#include "base/isa.h"
#include "base/lock.h"
#include "offload/decoder.h"
#include "sketch/sketch.h"

/* A sketch that several threads may feed. All zeros is an empty one. It must not move while a device is open. */
typedef struct {
    hc_sketch sketch;
    hc_lock lock;         /* held for every use of the other fields */
    uint32_t device_slot; /* the device's own note; zero again after `finish` */
    uint64_t values; /* these two count the rows that came with a group's number, once their channels are flushed */
    uint64_t nulls;
} hc_target;

/* The next `count` counters go to `target`. */
typedef struct {
    hc_target *target;
    size_t count;
} hc_run;

/* One thread's way into a device. */
typedef struct hc_channel hc_channel;

struct hc_channel {
    uint64_t hashed;     /* IDs that this channel's back end has hashed */
    uint64_t decoded;    /* those of them that its decoder has decoded */
    hc_decoder *decoder; /* NULL on the CPU */
    /* `counters` are 8 bytes each, perhaps unaligned, and free again on return. The work may still be in flight. */
    hc_status (*add)(hc_channel *channel, const void *counters, const hc_run *runs, size_t run_count, hc_error *error);
    /* These two are NULL on the CPU. The channel numbers its groups from 0: it is given the targets of group 0, one for
     * each metric, then those of group 1, and so on. The second takes at most HC_MOST_NUMBERED_ROWS. */
    hc_status (*add_target)(hc_channel *channel, hc_target *target, hc_error *error);
    hc_status (*add_pairs)(hc_channel *channel, hc_row_groups groups, const void *counters, size_t count,
                           hc_error *error);
    /* Only for a device with `morris`: event number first_event + i happened to the ID indices[i], which is in range.
     */
    hc_status (*increment)(hc_channel *channel, const uint64_t *indices, size_t count, uint64_t first_event,
                           hc_error *error);
    /* Waits for this channel's work. Called by its own thread, or after that has ended. */
    hc_status (*flush)(hc_channel *channel, hc_error *error);
    /* Safe at any time: work in flight is dropped. */
    void (*destroy)(hc_channel *channel);
};

/* Morris counters: ID i has the `copies` bytes from i * copies. A device works on its own copy, which it takes when it
 * is created and writes back in `finish`. */
typedef struct {
    uint8_t *counters;
    uint64_t size; /* in bytes */
    uint32_t copies;
    uint32_t seed;
    const uint64_t *thresholds; /* 256, as kernels/morris.h defines them */
} hc_morris_array;

typedef enum {
    HC_DEVICE_UPLOAD,
    HC_DEVICE_DECOMPRESS,
    HC_DEVICE_DECODE,
    HC_DEVICE_REDUCE,
    HC_DEVICE_STAGE_COUNT
} hc_device_stage;

/* By the device's own clock. */
typedef struct {
    double seconds[HC_DEVICE_STAGE_COUNT];
    uint64_t uploaded_bytes;
} hc_device_times;

typedef struct hc_driver hc_driver;

/* What no flag sets: for benchmarks, for tests that force a memory tier, and for data that is on a device. Zeros are
 * the back end's choice. */
typedef struct hc_device_tuning {
    hc_driver *driver; /* an open one to borrow, in place of the back end's own */
    unsigned block_threads;
    size_t most_local_bytes; /* for a block's copy of the registers; larger ones are read in device memory */
    size_t most_pool_bytes;  /* for registers in device memory; sketches that find no room have their hashes emitted */
    bool allocates_apart;    /* each buffer by itself, so that a memory checker knows its bounds */
    hc_device_times *times;  /* only with one channel, which then waits for each command and adds its time to this */
} hc_device_tuning;

typedef struct {
    hc_shape shape;
    const hc_morris_array *morris; /* if not NULL, channels take `increment` in place of `add`; outlives the device */
    hc_id_rule id_rule;            /* for the decoders */
    size_t device_index;
    size_t chunk_size;   /* bytes in a pinned chunk; 0: the back end's choice */
    size_t channels;     /* the most that will be created */
    size_t metrics;      /* the targets of each group; 0 for one */
    size_t most_targets; /* 0 if unknown */
    bool is_optional;    /* the host can decode in its place, so its decoders take only what they soon end */
    hc_isa isa;
    hc_device_tuning tuning;
} hc_device_options;

typedef struct hc_device hc_device;

struct hc_device {
    /* On the thread that will use the channel; several may call it at once. */
    hc_status (*create_channel)(hc_device *device, hc_channel **channel, hc_error *error);
    /* After every channel's flush: merges what is still on the device into the targets. Work may go on afterwards. */
    hc_status (*finish)(hc_device *device, hc_error *error);
    /* After its channels. */
    void (*destroy)(hc_device *device);
};

typedef struct {
    char name[256];
    bool is_gpu;
    bool shares_host_memory;
    uint64_t memory_bytes;
    unsigned compute_units;
} hc_device_facts;

typedef struct {
    const char *name;
    /* Appends an hc_device_facts for each device, or fails with the reason why there is none. */
    hc_status (*list_devices)(hc_buffer *facts, hc_error *error);
    hc_status (*create_device)(const hc_device_options *options, hc_device **device, hc_error *error);
    /* What lies beneath a device, for benchmarks. NULL for the CPU. */
    hc_status (*open_driver)(size_t device_index, hc_driver **driver, hc_error *error);
    /* Whether a GPU's driver is installed and does not deny having a card, usable or not. May be NULL. */
    bool (*has_driver)(void);
} hc_backend;

#endif
