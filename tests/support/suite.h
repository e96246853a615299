/* What each test file provides to the shared main. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

void add_tests(TCase *tests);

#endif
