#include "backend/driver/driver.h"

#define KERNEL_FACTS(name, job, buffers) {"hc_" #name, sizeof(job), buffers},

enum {
    PART_ALIGNMENT = 256 /* that of CUDA's own allocations */
};

const hc_kernel_facts *hc_kernel_facts_of(hc_kernel kernel)
{
    static const hc_kernel_facts facts[] = {HC_KERNELS(KERNEL_FACTS)};
    return &facts[kernel];
}

/* Allocating stalls the whole device, so memory that has had to grow gets room to spare. */
static size_t next_size(size_t old_size, size_t size)
{
    return old_size ? size + size / 4 : HC_MAX(size, 1);
}

hc_status hc_memory_reserve(hc_driver *driver, hc_memory *memory, size_t size, hc_error *error)
{
    if (memory->size && size <= memory->size)
        return HC_OK;
    size_t wanted = HC_MAX(size, HC_MIN(next_size(memory->size, size), driver->largest_allocation));
    hc_memory_free(driver, memory);
    return driver->allocate(driver, wanted, memory, error);
}

static size_t aligned_size(size_t size)
{
    return (size + PART_ALIGNMENT - 1) / PART_ALIGNMENT * PART_ALIGNMENT;
}

hc_status hc_memory_allocate_together(hc_driver *driver, bool apart, const hc_memory_request *requests, size_t count,
                                      hc_memory *block, hc_error *error)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        hc_memory_free(driver, requests[i].memory);
        total += aligned_size(requests[i].size);
    }
    hc_memory_free(driver, block);
    if (driver->has_addresses && !apart)
        HC_TRY(driver->allocate(driver, total, block, error));
    for (size_t i = 0, offset = 0; i < count; offset += aligned_size(requests[i++].size)) {
        if (requests[i].size && block->size)
            *requests[i].memory = (hc_memory){{block->address + offset}, requests[i].size, .is_borrowed = true};
        else if (requests[i].size)
            HC_TRY(driver->allocate(driver, requests[i].size, requests[i].memory, error));
    }
    return HC_OK;
}

hc_status hc_queue_fetch(hc_queue *queue, hc_memory from, size_t offset, size_t size, hc_buffer *into, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(into, size, error));
    into->size = size;
    if (!size)
        return HC_OK;
    HC_TRY(queue->download(queue, into->data, from, offset, size, error));
    hc_status status = queue->wait(queue, error);
    if (status != HC_OK)
        queue->wait(queue, &(hc_error){0}); /* the copy may still be under way, and the buffer will be freed */
    return status;
}

hc_status hc_pinned_reserve(hc_driver *driver, hc_pinned *pinned, size_t size, hc_error *error)
{
    if (pinned->size && size <= pinned->size)
        return HC_OK;
    size_t wanted = next_size(pinned->size, size);
    hc_pinned_free(driver, pinned);
    return driver->pin(driver, wanted, pinned, error);
}

void hc_memory_free(hc_driver *driver, hc_memory *memory)
{
    if (memory->size && !memory->is_borrowed)
        driver->release(driver, *memory);
    *memory = (hc_memory){0};
}

void hc_pinned_free(hc_driver *driver, hc_pinned *pinned)
{
    if (pinned->size)
        driver->unpin(driver, *pinned);
    *pinned = (hc_pinned){0};
}

void hc_describe_fault(hc_error *error, const char *system, hc_fault fault, const char *call, const char *code)
{
    if (fault == HC_FAULT_NO_MEMORY)
        hc_error_set(error,
                     "the %s device is out of memory (%s: %s)\n"
                     "  Free some of it, use a smaller --chunk-size or fewer --threads, or use --backend cpu",
                     system, call, code);
    else if (fault == HC_FAULT_LOST)
        hc_error_set(error,
                     "the %s device was lost during the run (%s: %s)\n"
                     "  Check the card and its driver, or use --backend cpu",
                     system, call, code);
    else
        hc_error_set(error, "%s failed (%s: %s)", system, call, code);
}

hc_status hc_check_device_index(const char *system, size_t index, size_t count, hc_error *error)
{
    if (index >= count)
        return hc_fail(error, HC_DEVICE_FAILED,
                       "there is no %s device %zu: this machine has %zu, numbered from 0\n"
                       "  To see them: headcount devices",
                       system, index, count);
    return HC_OK;
}
