#include "base/memory/states.h"

#include <sys/mman.h>

enum {
    LEAST_MAPPED = HC_HUGE_PAGE
};

static bool is_pooled(const hc_budget *budget, size_t size)
{
    return budget && budget->pool && hc_pool_serves(size);
}

hc_status hc_state_take(hc_budget *budget, size_t size, void **memory, hc_error *error)
{
    if (size < LEAST_MAPPED && !is_pooled(budget, size))
        return hc_budget_alloc(budget, size, memory, error);
    HC_TRY(hc_budget_take(budget, size, error));
    *memory = is_pooled(budget, size) ? hc_pool_alloc(budget->pool, size) : hc_map_aligned(size);
    if (*memory)
        return HC_OK;
    hc_budget_give_back(budget, size);
    return hc_fail_no_memory(error);
}

hc_status hc_state_alloc(hc_budget *budget, size_t size, void **memory, hc_error *error)
{
    HC_TRY(hc_state_take(budget, size, memory, error));
    if (is_pooled(budget, size))
        memset(*memory, 0, size);
    return HC_OK;
}

hc_status hc_state_grow(hc_budget *budget, size_t size, size_t new_size, void **memory, hc_error *error)
{
    void *grown;
    if (size < LEAST_MAPPED) {
        HC_TRY(hc_state_take(budget, new_size, &grown, error));
        if (size)
            memcpy(grown, *memory, size);
        hc_state_free(budget, *memory, size);
    } else {
        HC_TRY(hc_budget_take(budget, new_size - size, error));
        grown = mremap(*memory, size, new_size, MREMAP_MAYMOVE);
        if (grown == MAP_FAILED) {
            hc_budget_give_back(budget, new_size - size);
            return hc_fail_no_memory(error);
        }
    }
    *memory = grown;
    return HC_OK;
}

void hc_state_free(hc_budget *budget, void *memory, size_t size)
{
    if (size < LEAST_MAPPED && !is_pooled(budget, size)) {
        hc_budget_free(budget, memory, size);
    } else if (memory) {
        if (is_pooled(budget, size))
            hc_pool_free(budget->pool, memory);
        else
            munmap(memory, size);
        hc_budget_give_back(budget, size);
    }
}
