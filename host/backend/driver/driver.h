/* What the pipeline needs of CUDA or OpenCL. Any thread may call any function, but a queue is used by one at a time. */
#ifndef HC_BACKEND_DRIVER_DRIVER_H
#define HC_BACKEND_DRIVER_DRIVER_H

#include "backend/backend.h"
#include "kernels/jobs.h"

#define HC_KERNEL_ID(name, job, buffers) HC_KERNEL_##name,
typedef enum {
    HC_KERNELS(HC_KERNEL_ID) HC_KERNEL_COUNT
} hc_kernel;

enum {
    HC_MOST_KERNEL_BUFFERS = 12
};

typedef struct {
    const char *name;
    size_t job_size;
    unsigned buffer_count;
} hc_kernel_facts;

const hc_kernel_facts *hc_kernel_facts_of(hc_kernel kernel);

/* Memory on the device. All zeros is none, which a kernel gets as a null pointer. */
typedef struct {
    union {
        uint64_t address; /* CUDA */
        void *object;     /* OpenCL */
    };
    size_t size;
    bool is_borrowed; /* it is part of another allocation, or another library's */
} hc_memory;

/* Memory at an address of CUDA's, whose size is not known. */
static inline hc_memory hc_foreign_memory(uint64_t address)
{
    return (hc_memory){.address = address, .size = address != 0, .is_borrowed = true};
}

/* Host memory that the device copies at the full speed of its link. All zeros is none. */
typedef struct {
    uint8_t *data;
    void *object;
    size_t size;
} hc_pinned;

typedef struct {
    hc_kernel kernel;
    unsigned blocks;
    unsigned threads;
    size_t local_bytes;
    const void *job;
    hc_memory buffers[HC_MOST_KERNEL_BUFFERS];
    bool shares_memory; /* it changes, by atomics, memory that launches on other queues change too */
} hc_launch;

/* Stands for the commands that a queue had been given at some time. */
typedef uint64_t hc_fence;

/* Commands run in the order in which they are given, some time before `wait` returns. Until then, the host memory of
 * a copy must be left alone. No size is zero. */
typedef struct hc_queue hc_queue;

struct hc_queue {
    hc_status (*upload)(hc_queue *queue, hc_memory to, size_t offset, const void *from, size_t size, hc_error *error);
    hc_status (*download)(hc_queue *queue, void *to, hc_memory from, size_t offset, size_t size, hc_error *error);
    hc_status (*copy)(hc_queue *queue, hc_memory to, hc_memory from, size_t size, hc_error *error);
    /* Whole 32-bit words. */
    hc_status (*clear)(hc_queue *queue, hc_memory memory, size_t offset, size_t size, hc_error *error);
    hc_status (*launch)(hc_queue *queue, const hc_launch *launch, hc_error *error);
    /* Sleeps rather than spins, since other threads have work for the core. */
    hc_status (*wait)(hc_queue *queue, hc_error *error);
    /* Like `wait`, in two steps: `await` need not wait for commands that have come since `signal`. */
    hc_status (*signal)(hc_queue *queue, hc_fence *fence, hc_error *error);
    hc_status (*await)(hc_queue *queue, hc_fence fence, hc_error *error);
    /* Whether `wait` would have to sleep. */
    hc_status (*is_busy)(hc_queue *queue, bool *busy, hc_error *error);
    /* The device's own time for the commands between these two, of which there is at least one. Stopping waits. */
    hc_status (*start_timer)(hc_queue *queue, hc_error *error);
    hc_status (*stop_timer)(hc_queue *queue, double *seconds, hc_error *error);
    /* Waits first, so that the memory of its commands can be freed afterwards. */
    void (*destroy)(hc_queue *queue);
};

struct hc_driver {
    hc_device_facts facts;
    uint64_t free_bytes; /* when it was opened */
    uint64_t largest_allocation;
    bool has_addresses;                     /* so an allocation can be cut into parts */
    size_t local_bytes;                     /* the most that a block can have */
    unsigned most_threads[HC_KERNEL_COUNT]; /* in a block */

    hc_status (*allocate)(hc_driver *driver, size_t size, hc_memory *memory, hc_error *error);
    void (*release)(hc_driver *driver, hc_memory memory);
    hc_status (*pin)(hc_driver *driver, size_t size, hc_pinned *pinned, hc_error *error);
    void (*unpin)(hc_driver *driver, hc_pinned pinned);
    hc_status (*create_queue)(hc_driver *driver, hc_queue **queue, hc_error *error);
    /* How many of the launch's blocks one compute unit runs at once. */
    hc_status (*occupancy)(hc_driver *driver, const hc_launch *launch, unsigned *blocks, hc_error *error);
    /* After its queues and its memory. */
    void (*destroy)(hc_driver *driver);
};

/* With `times`, the queue adds to them, and has neither a timer nor `copy` for its user. */
hc_status hc_queue_create(hc_driver *driver, hc_device_times *times, hc_queue **queue, hc_error *error);

/* Replaces the buffer's bytes by a copy, and waits. The queue should be idle, since CUDA spins meanwhile. `size` may be
 * 0. */
hc_status hc_queue_fetch(hc_queue *queue, hc_memory from, size_t offset, size_t size, hc_buffer *into, hc_error *error);

typedef struct {
    hc_memory *memory;
    size_t size; /* 0 for none */
} hc_memory_request;

/* Replaces all those buffers. Allocating stalls a whole GPU, so unless they must be `apart` they are parts of `block`.
 */
hc_status hc_memory_allocate_together(hc_driver *driver, bool apart, const hc_memory_request *requests, size_t count,
                                      hc_memory *block, hc_error *error);
/* Growing loses the content, and needs memory that no command in flight uses. */
hc_status hc_memory_reserve(hc_driver *driver, hc_memory *memory, size_t size, hc_error *error);
hc_status hc_pinned_reserve(hc_driver *driver, hc_pinned *pinned, size_t size, hc_error *error);
/* These accept none, and leave none. */
void hc_memory_free(hc_driver *driver, hc_memory *memory);
void hc_pinned_free(hc_driver *driver, hc_pinned *pinned);

/* The failures that a user can do something about, in the same words for both drivers. */
typedef enum {
    HC_FAULT_OTHER,
    HC_FAULT_NO_MEMORY,
    HC_FAULT_LOST
} hc_fault;

void hc_describe_fault(hc_error *error, const char *system, hc_fault fault, const char *call, const char *code);
hc_status hc_check_device_index(const char *system, size_t index, size_t count, hc_error *error);

#endif
