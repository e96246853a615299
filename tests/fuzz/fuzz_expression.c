/* Any text is refused clearly, or goes through inference and expansion for a few choices of dtypes. */
#include "tests/fuzz/stages.h"
#include "tests/fuzz/target.h"
#include "tests/support/random.h"

enum { CHOICES = 3 };

static fusel_dtype choose_dtype(uint64_t *seed) {
    return (fusel_dtype)(FUSEL_BOOL + random_below(seed, FUSEL_SCALAR_COMPLEX));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    stages_call made;
    if (!stages_parse(&made, bytes, size)) {
        return FUZZ_OF_INTEREST;
    }
    for (int choice = 0; choice < CHOICES; choice++) {
        fusel_dtype usual = choose_dtype(&made.seed);
        for (size_t input = 0; input < made.call.input_count; input++) {
            stages_bind(&made, input, random_below(&made.seed, 2) ? usual : choose_dtype(&made.seed));
        }
        if (stages_check(&made, FUSEL_STAGE_IR)) {
            stages_check(&made, FUSEL_STAGE_EXPANDED);
        }
    }
    fusel_expr_destroy(made.expr);
    return FUZZ_OF_INTEREST;
}
