/* What this process may use of the machine. */
#ifndef HC_BASE_MACHINE_H
#define HC_BASE_MACHINE_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* `root` is "" but in tests. Each gives UINT64_MAX if the process's control groups set no limit. */
uint64_t hc_control_group_memory(const char *root);
/* The CPU quota, rounded up to whole cores. */
uint64_t hc_control_group_cores(const char *root);

/* Three quarters of what this process can have: the machine's memory, its control group's, or its rlimit. */
uint64_t hc_default_memory_limit(void);
/* What this process has in memory, without the files that it maps. 0 if that is not known. */
uint64_t hc_resident_private_bytes(void);
/* One for each core that it may run on, within its quota. */
size_t hc_default_threads(void);

/* Puts the next megabytes of this thread's heap on huge pages, since faults on small ones are a third of a short run.
 * Only for a process that is ours. Returns an untouched block that fills the small pages before them, to be freed when
 * the thread is done. */
void *hc_put_heap_on_huge_pages(void);

/* Linux often queues the threads of a young process behind their creator, and moves them only some milliseconds later.
 * This moves one at once, and leaves it free to go anywhere. In a process that has run for long, it only does harm. */
void hc_move_off_this_core(pthread_t thread);

#endif
