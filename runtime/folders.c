/* What `mkdir -p` does. */
#include "runtime/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool folders_make(const char *folder, mode_t mode) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/", folder) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, mode) != 0 && errno != EEXIST) {
            return false;
        }
        *slash = '/';
    }
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}
