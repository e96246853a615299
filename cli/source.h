/* The text of an expression file. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "cli/failure.h"

/* Reads a file, or stdin for "-". The caller frees the text, even after a failure. */
bool source_read(const char *path, char **text, cli_failure *failure);

/* What messages call the file. */
const char *source_name(const char *path);

#endif
