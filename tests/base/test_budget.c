/* The limit on memory, alone and shared by threads, with and without a pool behind it. */
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/machine.h"
#include "base/memory/budget.h"
#include "helpers/check_main.h"

enum {
    THREADS = 4,
    HELD = 16,
    ROUNDS = 3000
};

START_TEST(a_refusal_costs_nothing_and_names_the_flag)
{
    hc_error error;
    hc_budget budget = {.limit = 1000};
    ASSERT_OK(hc_budget_take(&budget, 600, &error));
    void *memory;
    ck_assert_int_eq(hc_budget_alloc(&budget, 401, &memory, &error), HC_OUT_OF_MEMORY);
    ck_assert_ptr_nonnull(strstr(error.message, "1000 bytes that --memory allows"));
    ASSERT_OK(hc_budget_take(&budget, 400, &error));
    ck_assert_int_eq(hc_budget_take(&budget, 1, &error), HC_OUT_OF_MEMORY);
    hc_budget_give_back(&budget, 1000);
    ck_assert_uint_eq(budget.used, 0);
}
END_TEST

typedef struct {
    hc_budget *budget;
    uint64_t seed;
    size_t granted;
    size_t spoiled;
} customer;

static size_t bytes_other_than(const uint8_t *bytes, size_t size, uint8_t value)
{
    size_t others = 0;
    for (size_t i = 0; i < size; i++)
        others += bytes[i] != value;
    return others;
}

static void *allocate_and_free(void *argument)
{
    customer *self = argument;
    void *blocks[HELD] = {0};
    size_t sizes[HELD] = {0};
    uint8_t mark = (uint8_t)self->seed;
    for (size_t round = 0; round < ROUNDS + HELD; round++) {
        size_t at = round % HELD;
        if (blocks[at])
            self->spoiled += bytes_other_than(blocks[at], sizes[at], mark);
        hc_budget_free(self->budget, blocks[at], sizes[at]);
        blocks[at] = NULL;
        sizes[at] = (size_t)8 << next_random(&self->seed) % 9;
        hc_error error;
        if (round >= ROUNDS || hc_budget_alloc(self->budget, sizes[at], &blocks[at], &error) != HC_OK)
            continue;
        self->granted++;
        self->spoiled += bytes_other_than(blocks[at], sizes[at], 0);
        memset(blocks[at], mark, sizes[at]);
    }
    return NULL;
}

START_TEST(threads_get_zeroed_blocks_of_their_own_and_pay_back_all)
{
    hc_budget budget = {.limit = 1 << 24, .pool = _i ? hc_pool_create() : NULL};
    pthread_t threads[THREADS];
    customer customers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        customers[i] = (customer){.budget = &budget, .seed = i + 1};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, allocate_and_free, &customers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert(customers[i].granted == ROUNDS && customers[i].spoiled == 0);
    }
    ck_assert_uint_eq(budget.used, 0);
    hc_pool_destroy(budget.pool);
}
END_TEST

START_TEST(the_default_limit_follows_the_rlimit)
{
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_DATA, &before), 0);
    uint64_t usual = hc_default_memory_limit();
    ck_assert_uint_gt(usual, 0);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* their shadow memory is far over any limit */
    ck_assert_int_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){usual, before.rlim_max}), 0);
    struct rlimit now;
    ck_assert_int_eq(getrlimit(RLIMIT_DATA, &now), 0);
    bool is_ignored = now.rlim_cur != usual; /* by qemu-user, which would limit itself */
    ck_assert_uint_eq(hc_default_memory_limit(), is_ignored ? usual : usual / 4 * 3);
    setrlimit(RLIMIT_DATA, &before);
#endif
}
END_TEST

static void put_file(const char *root, const char *name, const char *text)
{
    char path[512];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root) + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

START_TEST(the_tightest_quota_of_any_ancestor_binds)
{
    char root[] = "/tmp/headcount-cgroup-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    ck_assert_uint_eq(hc_control_group_cores(root), UINT64_MAX);
    put_file(root, "proc/self/cgroup", "0::/pods/job\n");
    put_file(root, "sys/fs/cgroup/pods/job/cpu.max", "max 100000\n");
    ck_assert_uint_eq(hc_control_group_cores(root), UINT64_MAX);
    put_file(root, "sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
    put_file(root, "sys/fs/cgroup/cpu.max", "800000 100000\n");
    put_file(root, "sys/fs/cgroup/pods/job/memory.max", "4096\n");
    ck_assert_uint_eq(hc_control_group_cores(root), 3);
    ck_assert_uint_eq(hc_control_group_memory(root), 4096);

    put_file(root, "proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n");
    put_file(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put_file(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    ck_assert_uint_eq(hc_control_group_cores(root), UINT64_MAX);
    put_file(root, "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "5000\n");
    put_file(root, "sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
    ck_assert_uint_eq(hc_control_group_cores(root), 1);
    ck_assert_int_eq(nftw(root, remove_entry, 8, FTW_DEPTH), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_tightest_quota_of_any_ancestor_binds);
    tcase_add_test(tests, a_refusal_costs_nothing_and_names_the_flag);
    tcase_add_loop_test(tests, threads_get_zeroed_blocks_of_their_own_and_pay_back_all, 0, 2);
    tcase_add_test(tests, the_default_limit_follows_the_rlimit);
}
