#include "base/machine.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory/pool.h"
#include "base/view.h"

enum {
    LONGEST_PATH = 4096,
    MOST_NUMBERS = 3,
    HEAP_ON_HUGE_PAGES = 4 * HC_HUGE_PAGE
};

/* The limit that one control group's folder sets. */
typedef uint64_t limit_reader(const char *folder, bool is_version_1);

/* The first numbers in a file; 0 for a missing one, and for "max" and -1, which mean no limit. */
static void read_numbers(const char *folder, const char *name, uint64_t numbers[MOST_NUMBERS])
{
    char path[3 * LONGEST_PATH];
    char text[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    char *rest = text;
    for (size_t i = 0; i < MOST_NUMBERS; i++) {
        long long number = strtoll(rest, &rest, 10);
        numbers[i] = (uint64_t)HC_MAX(number, 0);
    }
}

static uint64_t memory_of(const char *folder, bool is_version_1)
{
    uint64_t bytes[MOST_NUMBERS];
    read_numbers(folder, is_version_1 ? "memory.limit_in_bytes" : "memory.max", bytes);
    return bytes[0] ? bytes[0] : UINT64_MAX;
}

static uint64_t cores_of(const char *folder, bool is_version_1)
{
    uint64_t quota[MOST_NUMBERS];
    uint64_t period[MOST_NUMBERS] = {0};
    read_numbers(folder, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", quota);
    if (is_version_1 && quota[0])
        read_numbers(folder, "cpu.cfs_period_us", period);
    uint64_t per = is_version_1 ? period[0] : quota[1];
    return quota[0] && per ? (quota[0] + per - 1) / per : UINT64_MAX;
}

static bool names_controller(char *controllers, const char *wanted)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* A line is NUMBER:CONTROLLERS:GROUP, with no controllers in version 2. A limit on any ancestor binds too. */
static uint64_t limit_of_line(const char *root, char *line, const char *controller, limit_reader *read_limit)
{
    uint64_t limit = UINT64_MAX;
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    bool is_version_1 = line && *controllers;
    if (!line || (is_version_1 && !names_controller(controllers, controller)))
        return limit;
    for (char *end = line + strcspn(line, "\n"); end; end = strrchr(line, '/')) {
        *end = '\0';
        char folder[2 * LONGEST_PATH];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, is_version_1 ? controller : "", line);
        uint64_t found = read_limit(folder, is_version_1);
        limit = HC_MIN(limit, found);
    }
    return limit;
}

static uint64_t control_group_limit(const char *root, const char *controller, limit_reader *read_limit)
{
    char line[LONGEST_PATH];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    uint64_t limit = UINT64_MAX;
    FILE *groups = fopen(line, "re");
    if (!groups)
        return limit;
    while (fgets(line, sizeof line, groups)) {
        uint64_t found = limit_of_line(root, line, controller, read_limit);
        limit = HC_MIN(limit, found);
    }
    fclose(groups);
    return limit;
}

uint64_t hc_control_group_memory(const char *root)
{
    return control_group_limit(root, "memory", memory_of);
}

uint64_t hc_control_group_cores(const char *root)
{
    return control_group_limit(root, "cpu", cores_of);
}

uint64_t hc_default_memory_limit(void)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t group = hc_control_group_memory("");
    uint64_t limit = HC_MIN(machine, group);
    struct rlimit process;
    if (getrlimit(RLIMIT_DATA, &process) == 0)
        limit = HC_MIN(limit, process.rlim_cur);
    return limit / 4 * 3;
}

uint64_t hc_resident_private_bytes(void)
{
    uint64_t pages[MOST_NUMBERS]; /* mapped, resident, and resident but shared */
    read_numbers("/proc/self", "statm", pages);
    return (pages[1] - HC_MIN(pages[2], pages[1])) * (uint64_t)sysconf(_SC_PAGESIZE);
}

size_t hc_default_threads(void)
{
    cpu_set_t allowed;
    size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
    uint64_t quota = hc_control_group_cores("");
    return HC_MIN(cores, quota);
}

/* glibc's malloc maps a large block by itself, and hands free memory back at once, until it has seen a block as large
 * freed (see mallopt(3)). So the second block comes from the heap, and its pages stay there. */
void *hc_put_heap_on_huge_pages(void)
{
    void *volatile larger = malloc(HEAP_ON_HUGE_PAGES + HC_HUGE_PAGE);
    free(larger);
    uint8_t *heap = malloc(HEAP_ON_HUGE_PAGES);
    if (!heap)
        return NULL;
    size_t on_small_pages = -(uintptr_t)heap % HC_HUGE_PAGE;
    madvise(heap + on_small_pages, HEAP_ON_HUGE_PAGES - HC_HUGE_PAGE, MADV_HUGEPAGE);
    void *filler = realloc(heap, on_small_pages + 1);
    return filler ? filler : heap;
}

void hc_move_off_this_core(pthread_t thread)
{
    cpu_set_t allowed;
    int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR(core, &others);
    pthread_setaffinity_np(thread, sizeof others, &others);
    pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}
