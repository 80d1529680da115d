/* Zeroed memory for states, charged to the budget. Large blocks are reached at random, so they ask for huge pages. */
#ifndef HC_BASE_MEMORY_STATES_H
#define HC_BASE_MEMORY_STATES_H

#include "base/memory/budget.h"

hc_status hc_state_alloc(hc_budget *budget, size_t size, void **memory, hc_error *error);
/* The same, but it need not be zeroed. */
hc_status hc_state_take(hc_budget *budget, size_t size, void **memory, hc_error *error);
/* Keeps the content, and need not zero the rest. `*memory` may be NULL, with a size of 0, and is left as it was after a
 * failure. */
hc_status hc_state_grow(hc_budget *budget, size_t size, size_t new_size, void **memory, hc_error *error);
/* `size` is the one that was allocated. */
void hc_state_free(hc_budget *budget, void *memory, size_t size);

#endif
