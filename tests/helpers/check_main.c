#include "helpers/check_main.h"

#include <stdlib.h>

/* Only a guard against hangs: no test measures time. */
enum {
    TIMEOUT_SECONDS = 300
};

/* A program adds no test if this machine cannot run it, and CTest then reports it as skipped. */
enum {
    EXIT_SKIPPED = 77
};

int main(int argc, char **argv)
{
    Suite *suite = suite_create(argc > 0 ? argv[0] : "headcount");
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    int run = srunner_ntests_run(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : run ? EXIT_SUCCESS : EXIT_SKIPPED;
}
