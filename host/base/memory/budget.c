#include "base/memory/budget.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>

#include "base/machine.h"

enum {
    BLOCK_OVERHEAD = 16, /* what malloc adds to a block; it matters for a million small sets */
    /* The process may hold 1.25 times the limit plus 32 MB. It is refused a little earlier, since its size is looked at
     * only now and then, and its code and the files that it maps come on top. */
    SLACK_PER_LIMIT = 6,
    SLACK_BYTES = 16 << 20,
    FREE_TO_BORROW = 12 << 20,
    LOOKS_PER_LIMIT = 64,
    LEAST_BYTES_PER_LOOK = 1 << 20
};

hc_status hc_budget_open(hc_budget *budget, uint64_t limit, hc_account *account, hc_error *error)
{
    *budget = (hc_budget){.limit = limit, .account = account ? hc_account_retain(account) : hc_account_create()};
    return budget->account ? HC_OK : hc_fail_no_memory(error);
}

void hc_budget_close(hc_budget *budget)
{
    hc_budget_give_back(budget, budget->used);
    hc_pool_destroy(budget->pool);
    hc_account_release(budget->account);
    *budget = (hc_budget){.limit = budget->limit};
}

/* Returns what the account had taken before. */
static uint64_t charge(hc_budget *budget, size_t size)
{
    atomic_fetch_add_explicit(&budget->used, size, memory_order_relaxed);
    return budget->account ? atomic_fetch_add(&budget->account->taken, size) : 0;
}

void hc_budget_overdraw(hc_budget *budget, size_t size)
{
    if (budget)
        charge(budget, size);
}

/* The process also holds what nobody has charged, such as the readers' buffers, and what allocators keep. */
static bool process_has_room(const hc_budget *budget, uint64_t taken_before, size_t size)
{
    if (!budget->account || !budget->account->watches_process)
        return true;
    unsigned step_bits = 63 - (unsigned)__builtin_clzll(HC_MAX(budget->limit / LOOKS_PER_LIMIT, LEAST_BYTES_PER_LOOK));
    if (taken_before >> step_bits == (taken_before + size) >> step_bits)
        return true;
    uint64_t slack = budget->limit / SLACK_PER_LIMIT + SLACK_BYTES;
    uint64_t most = budget->limit + HC_MIN(slack, UINT64_MAX - budget->limit);
    if (hc_resident_private_bytes() + size <= most)
        return true;
    hc_pool_trim(budget->pool);
    malloc_trim(0);
    return hc_resident_private_bytes() + size <= most;
}

hc_status hc_budget_take(hc_budget *budget, size_t size, hc_error *error)
{
    if (!budget)
        return HC_OK;
    uint64_t taken_before = charge(budget, size);
    if (hc_budget_total(budget) <= budget->limit && process_has_room(budget, taken_before, size))
        return HC_OK;
    hc_budget_give_back(budget, size);
    return hc_fail(error, HC_OUT_OF_MEMORY,
                   "the counts need more than the %" PRIu64 " bytes that --memory allows\n"
                   "  Raise --memory, or ask for less: fewer groups, or a lower -p",
                   budget->limit);
}

void hc_budget_give_back(hc_budget *budget, size_t size)
{
    if (!budget)
        return;
    atomic_fetch_sub_explicit(&budget->used, size, memory_order_relaxed);
    if (budget->account)
        budget->account->given_back += size;
}

hc_status hc_budget_alloc(hc_budget *budget, size_t size, void **memory, hc_error *error)
{
    HC_TRY(hc_budget_take(budget, size + BLOCK_OVERHEAD, error));
    *memory = calloc(1, HC_MAX(size, 1));
    if (*memory)
        return HC_OK;
    hc_budget_give_back(budget, size + BLOCK_OVERHEAD);
    return hc_fail_no_memory(error);
}

void hc_budget_free(hc_budget *budget, void *memory, size_t size)
{
    if (memory)
        hc_budget_give_back(budget, size + BLOCK_OVERHEAD);
    free(memory);
}

static uint64_t cost_of_loan(uint64_t lent_to_others, size_t size)
{
    return HC_MAX(lent_to_others + size, FREE_TO_BORROW) - HC_MAX(lent_to_others, FREE_TO_BORROW);
}

hc_status hc_loan_raise(hc_loan *loan, hc_lender lender, size_t size, const char *what, hc_error *error)
{
    if (size <= loan->size || !lender.account)
        return HC_OK;
    hc_account *account = loan->account = loan->account ? loan->account : hc_account_retain(lender.account);
    size_t more = size - loan->size;
    loan->size = size;
    uint64_t cost = cost_of_loan(atomic_fetch_add(&account->lent, more), more);
    hc_budget budget = {lender.limit, .account = account};
    if (!cost || hc_budget_take(&budget, cost, error) == HC_OK)
        return HC_OK;
    /* The loan stands until it is ended, since the costs of later ones have been worked out on top of it. */
    hc_budget_overdraw(&budget, cost);
    return hc_fail(error, HC_OUT_OF_MEMORY,
                   "%s would take %zu bytes, for which the %" PRIu64 " of --memory leave no room\n"
                   "  Raise --memory, or read fewer columns or on fewer --threads",
                   what, size, lender.limit);
}

void hc_loan_end(hc_loan *loan)
{
    if (loan->account)
        loan->account->given_back +=
            cost_of_loan(atomic_fetch_sub(&loan->account->lent, loan->size) - loan->size, loan->size);
    hc_account_release(loan->account);
    *loan = (hc_loan){0};
}
