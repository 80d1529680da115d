#include "base/budget.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* What malloc adds to a block; it matters for a million small sets. */
enum {
    BLOCK_OVERHEAD = 16,
    LONGEST_PATH = 4096
};

static uint64_t limit_in_file(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    uint64_t limit = strtoull(text, NULL, 10);
    return limit ? limit : UINT64_MAX;
}

/* A limit on any ancestor binds too, so walk up from the process's own group. */
static uint64_t limit_of_group(const char *root, char *group, const char *file_name)
{
    uint64_t limit = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[2 * LONGEST_PATH];
        snprintf(path, sizeof path, "%s%s/%s", root, group, file_name);
        uint64_t found = limit_in_file(path);
        limit = HC_MIN(limit, found);
    }
    return limit;
}

static uint64_t control_group_limit(void)
{
    uint64_t limit = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return limit;
    for (char line[LONGEST_PATH]; fgets(line, sizeof line, groups);) {
        char *version_1 = strstr(line, ":memory:");
        uint64_t found = UINT64_MAX;
        if (version_1)
            found = limit_of_group("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"), "memory.limit_in_bytes");
        else if (strncmp(line, "0::", 3) == 0)
            found = limit_of_group("/sys/fs/cgroup", line + 3, "memory.max");
        limit = HC_MIN(limit, found);
    }
    fclose(groups);
    return limit;
}

uint64_t hc_default_memory_limit(void)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t group = control_group_limit();
    uint64_t limit = HC_MIN(machine, group);
    struct rlimit process;
    if (getrlimit(RLIMIT_DATA, &process) == 0)
        limit = HC_MIN(limit, process.rlim_cur);
    return limit / 4 * 3;
}

hc_status hc_budget_take(hc_budget *budget, size_t size, hc_error *error)
{
    if (!budget || atomic_fetch_add_explicit(&budget->used, size, memory_order_relaxed) + size <= budget->limit)
        return HC_OK;
    hc_budget_give_back(budget, size);
    return hc_fail(error, HC_OUT_OF_MEMORY,
                   "the counts need more than the %" PRIu64 " bytes that --memory allows\n"
                   "  Raise --memory, or ask for less: fewer groups, a lower -p, or hll in place of exact",
                   budget->limit);
}

void hc_budget_give_back(hc_budget *budget, size_t size)
{
    if (budget)
        atomic_fetch_sub_explicit(&budget->used, size, memory_order_relaxed);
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
