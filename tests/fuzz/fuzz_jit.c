/* A compiled kernel equals the interpreter. An input is eight bytes that choose the target and the operands,
 * and then an expression of a, b, c and d. Without one, those bytes choose the expression too. */
#include <stdlib.h>
#include <string.h>

#include "jit/jit.h"
#include "tests/fuzz/target.h"
#include "tests/support/calls.h"
#include "tests/support/random.h"
#include "tests/support/random_call.h"
#include "tests/support/suite.h"

static fusel_context *choose_context(uint64_t *seed) {
    static const char *const targets[] = {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "neoverse-n1"};
    static fusel_context *contexts[COUNT(targets)];
    int index = random_below(seed, COUNT(targets));
    if (!contexts[index]) {
        jit_target found;
        ck_assert(jit_find_target(targets[index], &found, NULL) == FUSEL_OK);
        contexts[index] = calls_context(
            (fusel_config){.target = found.runs_here ? targets[index] : NULL, .cache_capacity = 1});
    }
    return contexts[index];
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    uint64_t seed = 0;
    if (size < sizeof seed) {
        return FUZZ_OF_NO_INTEREST;
    }
    memcpy(&seed, bytes, sizeof seed);
    fusel_context *context = choose_context(&seed);
    char *text = strndup((const char *)bytes + sizeof seed, size - sizeof seed);
    /* A reduction needs rows of several blocks to reach all of its code. */
    bool reduces = random_below(&seed, 2);
    random_limits limits = {.elements = reduces ? 1500 : 200,
                            .ops = 4,
                            .with_reductions = reduces,
                            .with_gradients = reduces && seed % 2};
    random_call made;
    bool has_type = true;
    if (*text) {
        has_type = random_call_of_text(&made, context, &seed, limits, text);
    } else {
        random_call_create(&made, context, &seed, limits);
    }
    if (has_type) {
        random_call_check(&made, context, FUSEL_DEVICE_CPU);
    }
    random_call_destroy(&made);
    free(text);
    return has_type ? FUZZ_OF_INTEREST : FUZZ_OF_NO_INTEREST;
}
