/* Builds expanded programs for a CPU, and checks their compiled kernels against the interpreter. */
#ifndef TESTS_KERNELS_H
#define TESTS_KERNELS_H

#include "ir/build/emit.h"
#include "jit/jit.h"

/* This CPU, and then the lesser ones whose kernels differ. */
enum { KERNEL_TARGET_COUNT = 3 };

/* The bits of one part of an input's element. `index` counts the elements of the input's view. */
typedef uint64_t kernel_filler(ir_type part, uint32_t input, int64_t index);

typedef struct kernel_test {
    jit_target target;
    ir_builder builder;
    fusel_error error;
    ir_program *program;
    uint8_t strides[IR_MAX_OPERANDS]; /* unit, unless a test changes them */
    kernel_filler *fill;              /* edge values, unless a test changes it */
    bool in_place;                    /* the first output is the first input */
    bool streams;
    jit_loader *loader;
    jit_code code;
    jit_code quick_code;
} kernel_test;

/* NULL is this CPU. */
jit_target kernel_named_target(const char *cpu);
/* Whether this machine can run code for the CPU. If not, it says that the test is skipped. */
bool kernel_runs_or_skips(const char *cpu);
/* False, after saying that the test is skipped, if this machine cannot run the target's code. */
bool kernel_find_target(int index, jit_target *target);

/* How many values the default filler takes each input through. The first input changes fastest. */
enum { KERNEL_EDGE_COUNT = 37 };
kernel_filler kernel_fill_with_edges;

ir_builder *kernel_start(kernel_test *test, const jit_target *target);
ir_value kernel_input(kernel_test *test, ir_type type);
void kernel_output(kernel_test *test, ir_value value);
/* These finish the program if it is still being built. The caller discards the text. */
ir_text kernel_compile(kernel_test *test, jit_format format);
/* Runs the tuned and the quick kernel on views that end, and on views that start, at an unmapped page. All
 * the bytes of all operands must be as the interpreter leaves them, NaN payloads aside. Returns the kernel's
 * result. */
bool kernel_check(kernel_test *test, int64_t rows, int64_t columns);
void kernel_finish(kernel_test *test);

#endif
