#include "sketch/memory.h"

#include <sys/mman.h>

enum {
    LEAST_MAPPED = 4 << 20
};

hc_status hc_state_alloc(hc_budget *budget, size_t size, void **memory, hc_error *error)
{
    if (size < LEAST_MAPPED)
        return hc_budget_alloc(budget, size, memory, error);
    HC_TRY(hc_budget_take(budget, size, error));
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        hc_budget_give_back(budget, size);
        return hc_fail_no_memory(error);
    }
    madvise(mapped, size, MADV_HUGEPAGE);
    *memory = mapped;
    return HC_OK;
}

void hc_state_free(hc_budget *budget, void *memory, size_t size)
{
    if (size < LEAST_MAPPED) {
        hc_budget_free(budget, memory, size);
    } else if (memory) {
        munmap(memory, size);
        hc_budget_give_back(budget, size);
    }
}
