/* What each test file provides to the shared main. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

void add_tests(TCase *tests);

/* A slow loop test. With FUSEL_TEST_SAMPLE set, as under the sanitizers, only every `step`th round runs. */
void add_sampled_test(TCase *tests, const TTest *test, int first, int end, int step);

#endif
