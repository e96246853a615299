/* A loop body that is split into functions gives the interpreter's bits, whatever crosses between them. */
#include <string.h>

#include "jit/plan.h"
#include "tests/support/kernels.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

static const ir_type types[] = {FUSEL_U8, FUSEL_I16, FUSEL_U32, FUSEL_I64};

enum { LIVE_VALUES = 24 };

/* Mixes values of every size, some of which wait through several pieces, with masks and regions. */
static void add_long_program(kernel_test *test, ir_builder *ir) {
    ir_value by_row = kernel_input(test, FUSEL_U32);
    ir_value x = kernel_input(test, FUSEL_U32);
    ir_value z = kernel_input(test, FUSEL_C64);
    test->strides[0] = IR_STRIDE_ZERO;
    ir_value mask = ir_lt(ir, x, by_row);
    ir->draft.fault = ir_eq(ir, x, by_row);
    ir_value live[LIVE_VALUES];
    for (int index = 0; index < LIVE_VALUES; index++) {
        live[index] = ir_convert(ir, types[index % COUNT(types)], ir_add(ir, x, ir_like(ir, x, index)));
    }
    uint64_t seed = 1;
    while (ir->draft.node_count < 4 * JIT_PIECE_NODES) {
        ir_value *changed = &live[random_below(&seed, 1 + random_below(&seed, LIVE_VALUES))];
        ir_type type = ir_type_of(ir, *changed);
        ir_value other = ir_convert(ir, type, live[random_below(&seed, LIVE_VALUES)]);
        ir_begin(ir, ir_xor(ir, mask, ir_lt(ir, other, *changed)));
        ir_value inside = ir_add(ir, ir_shr_by(ir, other, 1), ir_convert(ir, type, by_row));
        *changed = ir_add(ir, *changed, ir_end_with(ir, other, inside));
    }
    for (int index = 0; index < LIVE_VALUES; index++) {
        kernel_output(test, live[index]);
    }
    kernel_output(test, ir_select(ir, ir_lt(ir, live[2], x), z, ir_like(ir, z, 2)));
    kernel_output(test, by_row);
    kernel_output(test, mask);
}

START_TEST(pieces_equal_the_interpreter) {
    jit_target target;
    if (!kernel_find_target(_i, &target)) {
        return;
    }
    kernel_test test;
    add_long_program(&test, kernel_start(&test, &target));
    ck_assert(kernel_check(&test, 3, 45));
    if (_i == 0) {
        ir_text llvm = kernel_compile(&test, JIT_FORMAT_LLVM);
        ck_assert_ptr_nonnull(memmem(llvm.bytes, llvm.length, "@piece.2", strlen("@piece.2")));
        ir_text_discard(&llvm);
    }
    kernel_finish(&test);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, pieces_equal_the_interpreter, 0, KERNEL_TARGET_COUNT);
}
