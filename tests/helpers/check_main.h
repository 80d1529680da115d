/* What every Check program shares. */
#ifndef HC_TESTS_CHECK_MAIN_H
#define HC_TESTS_CHECK_MAIN_H

#include <check.h>
#include <stdint.h>

/* Each program defines this, and adds its tests to the one case. */
void add_tests(TCase *tests);

/* Needs an hc_error named `error` in scope. */
#define ASSERT_OK(call) ck_assert_msg((call) == HC_OK, "%s", error.message)

/* SplitMix64: seeded test data that owes nothing to the hash under test. */
static inline uint64_t next_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

#endif
