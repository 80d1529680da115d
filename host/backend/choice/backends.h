/* Chooses and opens the back ends of a run, and gives each thread its channel. */
#ifndef HC_BACKEND_CHOICE_BACKENDS_H
#define HC_BACKEND_CHOICE_BACKENDS_H

#include "backend/cpu/cpu.h"
#include "backend/cuda/cuda.h"
#include "backend/opencl/opencl.h"

typedef struct hc_backends hc_backends;

typedef struct {
    const hc_backend *named; /* NULL for `auto` */
    bool names_device;
    uint64_t input_bytes; /* 0 if unknown */
    hc_device_options device;
} hc_backend_request;

/* The first back end whose device of that number is a GPU with memory of its own; or NULL. It loads their drivers.
 * `fault` gets the reason if there is a driver that cannot be used, and is otherwise left alone. */
const hc_backend *hc_find_gpu(size_t device_index, hc_error *fault);

hc_status hc_backends_open(const hc_backend_request *request, hc_backends **backends, hc_error *error);
/* On the thread itself, once. The channel belongs to `backends`. */
hc_status hc_backends_channel(hc_backends *backends, size_t thread, hc_channel **channel, hc_error *error);
/* Before the threads start: whether any may get a channel that has a decoder. */
bool hc_backends_may_decode(const hc_backends *backends);
/* On the thread itself: its channel that has a decoder, or NULL for now. `saved_per_byte` is the CPU time, in seconds,
 * that a device would save for each byte of an input like the one at hand. */
hc_status hc_backends_decoding_channel(hc_backends *backends, size_t thread, double saved_per_byte,
                                       hc_channel **channel, hc_error *error);
/* After the threads have flushed their channels. */
hc_status hc_backends_finish(hc_backends *backends, hc_error *error);
/* Says so if `auto` had to do without a GPU that is there. */
void hc_backends_warn(const hc_backends *backends, const hc_warner *warner);
void hc_backends_destroy(hc_backends *backends);

typedef struct {
    uint64_t hashed;
    uint64_t decoded;
} hc_work_done;

hc_work_done hc_backends_work_of(const hc_backends *backends, const hc_backend *backend);

#endif
