/* Checks the lines of the .txt files in this folder, whose format is in README.md, on any device. */
#ifndef TESTS_CASES_RUNNER_H
#define TESTS_CASES_RUNNER_H

#include "fusel.h"

/* Reads every file, and returns the number of cases. Call it once, from add_tests. */
int cases_load(void);

/* Fails the running test unless the device gives the case's answer at every dtype, length and stride. */
void cases_check(int index, fusel_device device);

#endif
