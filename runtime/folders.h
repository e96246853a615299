/* Makes the folders that the library writes to. */
#ifndef RUNTIME_FOLDERS_H
#define RUNTIME_FOLDERS_H

#include <stdbool.h>
#include <sys/types.h>

/* With its parents, and each that is new gets `mode`. False, with errno set, unless it can then be written.
 */
bool folders_make(const char *folder, mode_t mode);

#endif
