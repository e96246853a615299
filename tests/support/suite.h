/* What each test file provides to the shared main. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

void add_tests(TCase *tests);

/* The step of a slow loop: `step` with FUSEL_TEST_SAMPLE set, as under the sanitizers, and otherwise 1. */
int sampled_step(int step);
/* A loop test that takes such steps. */
void add_sampled_test(TCase *tests, const TTest *test, int first, int end, int step);

#endif
