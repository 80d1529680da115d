#include "base/memory/account.h"

#include <assert.h>
#include <stdlib.h>

hc_account *hc_account_create(void)
{
    hc_account *account = malloc(sizeof *account);
    if (account)
        *account = (hc_account){.references = 1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return account;
}

hc_account *hc_account_retain(hc_account *account)
{
    if (account)
        account->references++;
    return account;
}

void hc_account_release(hc_account *account)
{
    if (!account || --account->references)
        return;
    assert(!account->extents);
    free(account->folder);
    free(account);
}

hc_status hc_account_set_folder(hc_account *account, const char *folder, hc_error *error)
{
    char *copy = HC_TRY_ALLOC(strdup(folder), error);
    pthread_mutex_lock(&account->mutex);
    free(account->folder);
    account->folder = copy;
    pthread_mutex_unlock(&account->mutex);
    return HC_OK;
}
