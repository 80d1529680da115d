/* What the budgets of one run share: the sum of what they have taken, and the temporary file to which they spill.
 * Safe on any thread. */
#ifndef HC_BASE_MEMORY_ACCOUNT_H
#define HC_BASE_MEMORY_ACCOUNT_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/memory/pool.h"

typedef struct {
    _Atomic size_t references;
    /* Both only grow, so that `taken` also says when to look at the process again. */
    _Atomic uint64_t taken;
    _Atomic uint64_t given_back;
    _Atomic uint64_t lent;       /* to readers, of which only a part counts as taken */
    atomic_bool watches_process; /* the limit is for the whole process, whoever has allocated */

    pthread_mutex_t mutex; /* guards the rest, which is spool.c's */
    char *folder;          /* NULL for TMPDIR */
    int file;              /* open while there are extents */
    pid_t file_owner;
    _Atomic uint64_t file_size;
    size_t extents;
} hc_account;

/* With one reference; NULL if there is no memory. */
hc_account *hc_account_create(void);
/* Both accept NULL. */
hc_account *hc_account_retain(hc_account *account);
void hc_account_release(hc_account *account);

/* For the next temporary file. */
hc_status hc_account_set_folder(hc_account *account, const char *folder, hc_error *error);

/* For a program that does nothing else. A sanitizer's own memory would count too. `account` may be NULL. */
static inline void hc_account_watch_process(hc_account *account, bool watches)
{
#if defined(HC_HAS_ASAN) || defined(__SANITIZE_THREAD__)
    watches = false;
#endif
    if (account)
        account->watches_process = watches;
}

static inline uint64_t hc_account_used(const hc_account *account)
{
    /* In this order, since nothing is given back before it is taken. */
    uint64_t given_back = account->given_back;
    return account->taken - given_back;
}

#endif
