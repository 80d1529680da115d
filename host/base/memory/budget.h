/* A limit on memory that grows with the data, so that a run spills, or stops with a message, before the system kills
 * it. A NULL budget has no limit. Safe on any thread. */
#ifndef HC_BASE_MEMORY_BUDGET_H
#define HC_BASE_MEMORY_BUDGET_H

#include "base/memory/account.h"
#include "base/memory/pool.h"

typedef struct {
    uint64_t limit;
    _Atomic uint64_t used;
    hc_pool *pool;       /* may be NULL; must not change while anything is allocated */
    hc_account *account; /* if not NULL, the limit is for all of its budgets together, and they can spill */
} hc_budget;

/* Starts a budget in `account`, or in one of its own if that is NULL. */
hc_status hc_budget_open(hc_budget *budget, uint64_t limit, hc_account *account, hc_error *error);
/* Gives back all that is still taken, and destroys the pool. */
void hc_budget_close(hc_budget *budget);

/* Zeroed memory, charged to the budget. */
hc_status hc_budget_alloc(hc_budget *budget, size_t size, void **memory, hc_error *error);
void hc_budget_free(hc_budget *budget, void *memory, size_t size);

/* For memory that the caller allocates itself. */
hc_status hc_budget_take(hc_budget *budget, size_t size, hc_error *error);
void hc_budget_give_back(hc_budget *budget, size_t size);
/* Never refuses: for the little that it takes to free much more. */
void hc_budget_overdraw(hc_budget *budget, size_t size);

/* What a reader pays for memory whose size a file dictates, such as a page's. The first few megabytes that an account
 * lends are free, so that a low limit still lets a run read ordinary files. All zeros at first. */
typedef struct {
    hc_account *account;
    size_t size;
} hc_loan;

typedef struct {
    hc_account *account; /* NULL if there is no limit */
    uint64_t limit;
} hc_lender;

/* Before the memory grows to `size` bytes. `what` names it in the error. */
hc_status hc_loan_raise(hc_loan *loan, hc_lender lender, size_t size, const char *what, hc_error *error);
void hc_loan_end(hc_loan *loan);

/* What counts against the limit. */
static inline uint64_t hc_budget_total(const hc_budget *budget)
{
    return budget->account ? hc_account_used(budget->account) : budget->used;
}

static inline uint64_t hc_budget_room(const hc_budget *budget)
{
    uint64_t total = budget ? hc_budget_total(budget) : 0;
    return budget ? budget->limit - HC_MIN(total, budget->limit) : UINT64_MAX;
}

/* The room for what could be spilled instead. A quarter of the limit is kept for what cannot. */
static inline uint64_t hc_budget_spare(const hc_budget *budget)
{
    if (!budget || !budget->account)
        return UINT64_MAX;
    uint64_t room = hc_budget_room(budget);
    return room - HC_MIN(room, budget->limit / 4);
}

#endif
