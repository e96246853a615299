/* Gives a fuzz target each of its seeds, as an ordinary test. */
#include <glob.h>
#include <stdio.h>

#include "tests/fuzz/target.h"
#include "tests/support/suite.h"

enum { LONGEST_SEED = 1 << 16 };

START_TEST(every_seed_passes) {
    static uint8_t bytes[LONGEST_SEED];
    glob_t seeds;
    ck_assert_int_eq(glob(SEEDS "/*", 0, NULL, &seeds), 0);
    for (char **path = seeds.gl_pathv; *path; path++) {
        FILE *file = fopen(*path, "rb");
        ck_assert_ptr_nonnull(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        ck_assert_msg(LLVMFuzzerTestOneInput(bytes, size) == FUZZ_OF_INTEREST, "%s is refused", *path);
    }
    globfree(&seeds);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_seed_passes);
}
