/* Runs tools such as the linker on bytes that a test holds. */
#ifndef TESTS_PROGRAMS_H
#define TESTS_PROGRAMS_H

#include <stdio.h>

typedef struct scratch_file {
    char path[sizeof BINARY_DIR "/scratch_XXXXXX"];
} scratch_file;

/* The caller removes the file. */
scratch_file programs_write_scratch(const void *bytes, size_t size);
/* Fails the test unless the program succeeds. Returns what it printed, in a file that the caller closes. */
FILE *programs_run(const char *const *arguments);

#endif
