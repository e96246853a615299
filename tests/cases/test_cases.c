/* Every case in this folder, on the interpreter and on compiled code. */
#include "tests/cases/runner.h"
#include "tests/support/suite.h"

START_TEST(the_interpreter_gives_the_answer) {
    cases_check(_i, FUSEL_DEVICE_INTERP);
}
END_TEST

START_TEST(the_cpu_gives_the_answer) {
    cases_check(_i, FUSEL_DEVICE_CPU);
}
END_TEST

void add_tests(TCase *tests) {
    int count = cases_load();
    add_sampled_test(tests, the_interpreter_gives_the_answer, 0, count, 5);
    add_sampled_test(tests, the_cpu_gives_the_answer, 0, count, 7);
}
