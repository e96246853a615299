/* Reads an expression file whole. Line ends and a UTF-8 byte-order mark are left to the parser. */
#include "cli/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIMIT_MIB = 16, LIMIT = LIMIT_MIB << 20 };

static bool is_stdin(const char *path) {
    return strcmp(path, "-") == 0;
}

const char *source_name(const char *path) {
    return is_stdin(path) ? "stdin" : path;
}

static bool read_stream(FILE *stream, char *text, cli_failure *failure) {
    size_t size = fread(text, 1, LIMIT + 1, stream);
    if (ferror(stream)) {
        return FAIL_JOB(failure, "%s", strerror(errno));
    }
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0) {
        return FAIL_JOB(failure, "the text is UTF-16; save it as UTF-8");
    }
    if (memchr(text, '\0', size)) {
        return FAIL_JOB(failure,
                        "it holds a NUL byte, so it is binary or UTF-16; expressions are UTF-8 text");
    }
    return size <= LIMIT || FAIL_JOB(failure, "the text is longer than %d MiB", LIMIT_MIB);
}

bool source_read(const char *path, char **text, cli_failure *failure) {
    *text = calloc(LIMIT + 1, 1); /* The pages that stay untouched cost nothing. */
    if (!*text) {
        return FAIL_MEMORY(failure);
    }
    if (is_stdin(path)) {
        return read_stream(stdin, *text, failure) || FAIL_IN(failure, source_name(path));
    }
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        return FAIL_JOB(failure, "%s: %s", path, strerror(errno));
    }
    bool read = read_stream(stream, *text, failure);
    fclose(stream);
    return read || FAIL_IN(failure, path);
}
