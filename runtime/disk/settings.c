/* Reads the disk cache's folder and size as people write them. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "runtime/disk/cache.h"

enum { DEFAULT_CAPACITY = 256 << 20, LEAST_CAPACITY = 64 << 10, BITS_PER_UNIT = 10 };

/* Takes "512M", "512 MB" and "512MiB" alike, in either case. Gives 0 for what is no size. */
static uint64_t read_size(const char *text) {
    static const char units[] = "KMGT";
    char *rest = NULL;
    uint64_t count = strtoull(text, &rest, 10);
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    long shift = unit ? BITS_PER_UNIT * (unit - units + 1) : 0;
    rest += unit != NULL;
    bool ends_well = !*rest || strcasecmp(rest, "B") == 0 || (unit && strcasecmp(rest, "iB") == 0);
    return ends_well && !strchr(text, '-') && count <= (uint64_t)INT64_MAX >> shift ? count << shift : 0;
}

/* The host may change its working directory later. And a `~` from a file of settings has met no shell. */
static void write_absolute(ir_text *path, const char *folder) {
    const char *home = getenv("HOME");
    char here[PATH_MAX];
    if (home && folder[0] == '~' && (folder[1] == '/' || folder[1] == '\0')) {
        ir_text_format(path, "%s%s", home, folder + 1);
    } else if (folder[0] != '/' && getcwd(here, sizeof here)) {
        ir_text_format(path, "%s/%s", here, folder);
    } else {
        ir_text_format(path, "%s", folder);
    }
}

fusel_status disk_configure(disk_cache *disk, const char *folder, uint64_t bytes, const char *size,
                            fusel_error *error) {
    disk->capacity = bytes;
    if (!bytes) {
        disk->capacity = size ? read_size(size) : DEFAULT_CAPACITY;
    }
    if (disk->capacity < LEAST_CAPACITY) {
        return ir_fail(error, FUSEL_ERROR_VALUE, "%s must be at least %dK%s",
                       bytes ? "the disk cache's size" : "FUSEL_CACHE_SIZE", LEAST_CAPACITY >> BITS_PER_UNIT,
                       bytes ? "" : ", as a whole number with an optional unit, such as 512M or 2G");
    }
    ir_text path = {.allocator = disk->allocator};
    write_absolute(&path, folder);
    return ir_text_take(&path, &disk->folder, error);
}
