/* Stands in for Check under libFuzzer, where no runner listens: a failed assertion aborts. */
#include <check.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void _mark_point(const char *file, int line) {
    (void)file;
    (void)line;
}

void _ck_assert_failed(const char *file, int line, const char *expr, const char *msg, ...) {
    fprintf(stderr, "%s:%d: %s\n", file, line, expr);
    va_list arguments;
    va_start(arguments, msg);
    vfprintf(stderr, msg ? msg : "", arguments);
    va_end(arguments);
    abort();
}
