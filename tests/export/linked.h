/* Exports expressions, links them all with the system's C compiler, and loads the result. */
#ifndef TESTS_EXPORT_LINKED_H
#define TESTS_EXPORT_LINKED_H

#include <stdio.h>

#include "fusel.h"

/* Passes on each input's data or value, and the one output's data, through the exported header. */
typedef int linked_function(int64_t n, const fusel_operand *inputs, void *out);

typedef struct linked {
    char folder[sizeof BINARY_DIR "/export-XXXXXX"];
    FILE *callers;
    int count;
    void *library;
} linked;

/* Makes a folder, and works in it until linked_close. */
void linked_open(linked *exports);
/* Saves NAME.o and NAME.h, or the files of another device. */
void linked_save(fusel_context *context, const fusel_expr *expr, const fusel_call *call, const char *name);
/* For a dense call with one output. Returns the function's number. */
int linked_add(linked *exports, fusel_context *context, const fusel_expr *expr, const fusel_call *call);
/* Links, the first time. */
linked_function *linked_find(linked *exports, int number);
void linked_close(linked *exports);

/* Fails the test unless a shell command succeeds. */
void linked_shell(const char *command);

#endif
