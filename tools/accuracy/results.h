/* A folder of verdicts, one file for each function and dtype, and the tables that the manual makes of it. */
#ifndef ACCURACY_RESULTS_H
#define ACCURACY_RESULTS_H

#include <stdio.h>

#include "tools/accuracy/judge.h"

bool results_has(const char *folder, const function *subject, fusel_dtype dtype);
/* Makes the folder if need be. On failure, errno says why. */
bool results_save(const char *folder, const verdict *record);

/* Writes Markdown. Returns false if a verdict is missing or past its bound. */
bool results_print_tables(const char *folder, FILE *out);

#endif
