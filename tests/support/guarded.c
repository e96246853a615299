/* Memory beside unmapped pages, so that an access outside it crashes the test. */
#include "tests/support/guarded.h"

#include <check.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t size) {
    return (size + page_size() - 1) / page_size() * page_size();
}

void *guarded_allocate(size_t size, bool against_end) {
    size_t usable = whole_pages(size);
    char *mapping = mmap(NULL, usable + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(mapping != MAP_FAILED);
    char *start = mapping + page_size();
    ck_assert(usable == 0 || mprotect(start, usable, PROT_READ | PROT_WRITE) == 0);
    return against_end ? start + usable - size : start;
}

void guarded_release(void *memory, size_t size) {
    char *start = (char *)memory - (uintptr_t)memory % page_size();
    ck_assert_int_eq(munmap(start - page_size(), whole_pages(size) + 2 * page_size()), 0);
}
