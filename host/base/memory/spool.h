/* Bytes that are written once and then only read: in memory, or in an extent of the account's temporary file. That
 * file has no name, so nobody else can open it, and no kill leaves it behind.
 *
 * A spool counts its references, and may outlive the budget that it was made with. */
#ifndef HC_BASE_MEMORY_SPOOL_H
#define HC_BASE_MEMORY_SPOOL_H

#include "base/memory/budget.h"

typedef struct hc_spool hc_spool;

/* With room for `capacity` bytes. Only a budget that has an account can have one on disk. */
hc_status hc_spool_create(const hc_budget *budget, uint64_t capacity, bool on_disk, hc_spool **spool, hc_error *error);
/* For bytes whose number is not known: it has a file to itself, in the folder of `beside`, which may be NULL. */
hc_status hc_spool_create_endless(hc_account *beside, hc_spool **spool, hc_error *error);
hc_status hc_spool_append(hc_spool *spool, hc_view bytes, hc_error *error);
/* After the last append: gives back the memory that was not needed. */
void hc_spool_seal(hc_spool *spool);

hc_spool *hc_spool_retain(hc_spool *spool);
/* Accepts NULL. */
void hc_spool_release(hc_spool *spool);

/* The bytes, with HC_PADDING after them; NULL if they are on disk. */
const uint8_t *hc_spool_memory(const hc_spool *spool);
/* Safe on any thread. */
hc_status hc_spool_read(const hc_spool *spool, uint64_t offset, size_t size, void *into, hc_error *error);

/* A spool on disk, laid into memory for a parser that needs one view. */
typedef struct {
    hc_spool *spool;
    hc_view bytes;       /* with HC_PADDING after them */
    const uint8_t *kept; /* where the pages begin that may be resident */
} hc_mapped_spool;

/* Once, after the last append, if the capacity has room for the padding. The mapping borrows the spool. */
hc_status hc_spool_map(hc_spool *spool, hc_mapped_spool *mapped, hc_error *error);
/* Says that the parser has come so far, which keeps the resident memory flat. All bytes can still be read. */
void hc_spool_pass(hc_mapped_spool *mapped, const uint8_t *place);
void hc_spool_unmap(hc_mapped_spool *mapped);

#endif
