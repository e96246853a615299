/* Runs the tests of one file, each in a process of its own. */
#include <stdlib.h>

#include "tests/support/suite.h"

/* Long enough that only a hang reaches it, even under a sanitizer on a busy machine. */
enum { TIMEOUT_SECONDS = 600 };

int sampled_step(int step) {
    return getenv("FUSEL_TEST_SAMPLE") ? step : 1;
}

void add_sampled_test(TCase *tests, const TTest *test, int first, int end, int step) {
    for (int round = first; round < end; round += sampled_step(step)) {
        tcase_add_loop_test(tests, test, round, round + 1);
    }
}

int main(int argc, char **argv) {
    (void)argc;
    unsetenv("FUSEL_CACHE_DIR"); /* Tests count compiles, and must not fill anyone's own cache. */
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
