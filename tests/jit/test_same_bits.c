/* Every op, cast and stride class gives the interpreter's bits on every machine, NaN's sign and payload
 * aside, from an object that imports nothing but a software fma. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/build/emit.h"
#include "ir/parse/parameters.h"
#include "ir/passes/passes.h"
#include "tests/jit/same_bits/machines.h"
#include "tests/jit/same_bits/operands.h"
#include "tests/support/suite.h"

#define ASSERT_OK(of, step) ck_assert_msg((step) == FUSEL_OK, "%s: %s", (of)->subject, (of)->error.message)

/* With smaller programs the time would go to starting tools, and with larger ones to allocating registers. */
enum { OUTPUTS_PER_KERNEL = 24 };

static const fusel_allocator system_allocator;
static const ir_value inputs[IR_MAX_ARGS] = {1, 2, 3, 4};

/* An expression with many outputs, of four inputs that have one dtype. */
typedef struct trial {
    ir_builder builder;
    ir_signature signature;
    uint8_t strides[IR_MAX_OPERANDS];
    const char *output_ops[FUSEL_MAX_OUTPUTS];
    char subject[64];
    ir_program *typed;
    fusel_error error;
} trial;

static void start(trial *test, ir_type type, ir_stride_class stride) {
    *test = (trial){0};
    ir_start(&test->builder, &system_allocator, &test->error);
    for (unsigned i = 0; i < IR_MAX_ARGS; i++) {
        ir_add_input(&test->builder, &"abcd"[i], 1, FUSEL_NO_DTYPE);
        test->signature.operands[i] = (ir_operand_class){.type = (uint8_t)type};
        test->strides[i] = (uint8_t)stride;
    }
}

static void add_output(trial *test, ir_op op, ir_type cast_to, const ir_value *args) {
    test->output_ops[test->builder.draft.output_count] = ir_ops[op].name;
    ir_add_output(&test->builder, ir_apply(&test->builder, op, cast_to, args), NULL, 0);
    snprintf(test->subject, sizeof test->subject, "the %s kernel from %s to %s",
             ir_type_name((ir_type)test->signature.operands[0].type), test->output_ops[0], ir_ops[op].name);
}

static fusel_status infer(trial *test) {
    ir_program *expression = NULL;
    ASSERT_OK(test, ir_finish(&test->builder, &expression));
    fusel_status status =
        ir_infer(expression, &test->signature, NULL, NULL, &system_allocator, &test->typed, &test->error);
    ir_program_destroy(expression);
    return status;
}

static ir_program *expand(trial *test, unsigned lacks) {
    ir_program *expanded = NULL;
    ASSERT_OK(test, ir_expand(test->typed, test->signature.operands, lacks, &system_allocator, &expanded,
                              &test->error));
    return expanded;
}

static void interpret(const ir_program *program, packed_call *call) {
    uint64_t *values = calloc(program->node_count, sizeof *values);
    char *elements[IR_MAX_OPERANDS];
    for (int64_t index = 0; index < call->rows * call->columns; index++) {
        for (uint32_t operand = 0; operand < call->operand_count; operand++) {
            elements[operand] = packed_element(call, operand, index);
        }
        call->result |= ir_interpret(program, elements, NULL, values);
    }
    free(values);
}

static unsigned long long bits_at(const char *address, ir_type part) {
    uint64_t bits = 0;
    memcpy(&bits, address, ir_size(part));
    return bits;
}

/* Gives each NaN of `actual` the expected one's sign and payload. */
static void compare_output(const trial *test, const char *cpu, uint32_t operand, packed_call *actual,
                           packed_call *expected) {
    ir_type type = ir_operand_type(test->typed, operand);
    ir_type part = ir_part_type(type);
    ir_type input = ir_operand_type(test->typed, 0);
    for (int64_t index = 0; index < actual->rows * actual->columns; index++) {
        for (unsigned offset = 0; offset < ir_size(type); offset += ir_size(part)) {
            char *address = packed_element(actual, operand, index) + offset;
            unsigned long long got = bits_at(address, part);
            unsigned long long wanted = bits_at(packed_element(expected, operand, index) + offset, part);
            if (got != wanted &&
                !(isnan(ir_bits_to_double(part, got)) && isnan(ir_bits_to_double(part, wanted)))) {
                ck_abort_msg("%s: %s of %s (%#llx, %#llx, ...) gives %s %#llx, not %#llx, at element %d", cpu,
                             test->output_ops[operand - IR_MAX_ARGS], ir_type_name(input),
                             bits_at(packed_element(expected, 0, index), ir_part_type(input)),
                             bits_at(packed_element(expected, 1, index), ir_part_type(input)),
                             ir_type_name(type), got, wanted, (int)index);
            }
            memcpy(address, &wanted, ir_size(part));
        }
    }
}

static void check_machine(const trial *test, const jit_target *target, const ir_text *object,
                          const packed_call *fresh, packed_call *expected) {
    packed_call *actual = memcpy(malloc(fresh->size), fresh, fresh->size);
    machine_run(object, actual);
    ck_assert_int_eq(actual->result, expected->result);
    for (uint32_t operand = IR_MAX_ARGS; operand < actual->operand_count; operand++) {
        compare_output(test, target->cpu, operand, actual, expected);
    }
    ck_assert_msg(memcmp(actual->bytes, expected->bytes, fresh->size - sizeof *fresh) == 0,
                  "%s: %s writes outside its outputs", target->cpu, test->subject);
    free(actual);
}

static ir_text compile(trial *test, const jit_target *target, jit_format format) {
    ir_program *expanded = expand(test, target->lacks);
    ir_text object = {.allocator = &system_allocator};
    ASSERT_OK(test,
              jit_compile(target, &(ir_spec){expanded, test->strides, NULL}, format, &object, &test->error));
    ir_program_destroy(expanded);
    return object;
}

static void check_machines(trial *test, jit_format format, const packed_call *fresh, packed_call *expected) {
    jit_target targets[MACHINE_COUNT];
    ir_text objects[MACHINE_COUNT];
    for (int i = 0; i < MACHINE_COUNT; i++) {
        targets[i] = machine_target(i);
        objects[i] = compile(test, &targets[i], format);
    }
    machine_check_imports(targets, objects, test->subject);
    for (int i = 0; i < MACHINE_COUNT; i++) {
        if (targets[i].runs_here) {
            check_machine(test, &targets[i], &objects[i], fresh, expected);
        }
        ir_text_discard(&objects[i]);
    }
}

/* The one reference for all machines is the program as expanded for a CPU that lacks nothing. */
static void check(trial *test) {
    ASSERT_OK(test, infer(test));
    const uint8_t *strides = test->strides;
    for (uint32_t operand = 0; operand < IR_MAX_ARGS + test->typed->output_count; operand++) {
        test->signature.operands[operand].type = (uint8_t)ir_operand_type(test->typed, operand);
    }
    ir_program *reference = expand(test, 0);
    packed_call *fresh = operands_pack(&(ir_spec){reference, strides, NULL});
    packed_call *expected = memcpy(malloc(fresh->size), fresh, fresh->size);
    interpret(reference, expected);

    check_machines(test, JIT_FORMAT_OBJECT, fresh, expected);
    check_machines(test, JIT_FORMAT_QUICK_OBJECT, fresh, expected);
    free(expected);
    free(fresh);
    ir_program_destroy(reference);
    ir_program_destroy(test->typed);
}

/* A float function of integers is a cast and then that function, and each is checked by itself. */
static bool takes(ir_op op, ir_type type) {
    if (ir_needs_floats(ir_ops[op].rule) && ir_kind_of(type) < IR_KIND_FLOAT) {
        return false;
    }
    trial test;
    start(&test, type, IR_STRIDE_UNIT);
    add_output(&test, op, FUSEL_NO_DTYPE, inputs);
    bool is_taken = infer(&test) == FUSEL_OK;
    ck_assert_msg(is_taken || !ir_has_recipe(op, ir_kind_of(type)), "%s", test.error.message);
    ir_program_destroy(test.typed);
    return is_taken;
}

/* Adds an op with all of its arguments, and again without the optional ones. */
static void add_op(trial *test, ir_op op) {
    ir_value required[IR_MAX_ARGS];
    for (unsigned i = 0; i < IR_MAX_ARGS; i++) {
        required[i] = i < ir_ops[op].arity && ir_is_optional(ir_parameter_of(ir_ops[op].parameters, i))
                          ? IR_NONE
                          : inputs[i];
    }
    add_output(test, op, FUSEL_NO_DTYPE, inputs);
    if (memcmp(required, inputs, sizeof inputs) != 0) {
        add_output(test, op, FUSEL_NO_DTYPE, required);
    }
}

static void check_every_op(ir_type type, ir_stride_class stride) {
    trial test;
    bool is_started = false;
    for (ir_op op = IR_OP_cast + 1; op < (ir_op)IR_FIRST_REDUCTION; op++) {
        if (takes(op, type)) {
            if (!is_started) {
                start(&test, type, stride);
            }
            add_op(&test, op);
            is_started = true;
        }
        if (is_started &&
            (test.builder.draft.output_count >= OUTPUTS_PER_KERNEL || op + 1 == IR_FIRST_REDUCTION)) {
            check(&test);
            is_started = false;
        }
    }
}

START_TEST(every_op_gives_the_same_bits) {
    check_every_op((ir_type)_i, IR_STRIDE_UNIT);
}
END_TEST

/* What does not change along a row is computed in scalar instructions. These reach every primitive. */
static const ir_type scalar_types[] = {FUSEL_I8, FUSEL_I32, FUSEL_U64, FUSEL_F32, FUSEL_F64};

START_TEST(every_op_gives_the_same_bits_outside_the_inner_loop) {
    check_every_op(scalar_types[_i], IR_STRIDE_ZERO);
}
END_TEST

/* The first input is read in vectors and the second as a scalar. */
START_TEST(every_cast_gives_the_same_bits) {
    trial test;
    start(&test, (ir_type)_i, IR_STRIDE_ZERO);
    test.strides[0] = IR_STRIDE_UNIT;
    for (ir_type to = FUSEL_BOOL; to <= FUSEL_C128; to++) {
        add_output(&test, IR_OP_cast, to, inputs);
        add_output(&test, IR_OP_cast, to, (const ir_value[IR_MAX_ARGS]){inputs[1]});
    }
    check(&test);
}
END_TEST

/* Each input has a class of its own, and is copied to a dense output and to a strided one. */
static void check_stride_classes(ir_type type, ir_stride_class first) {
    trial test;
    start(&test, type, IR_STRIDE_UNIT);
    for (unsigned input = 0; input < IR_MAX_ARGS; input++) {
        test.strides[input] = (uint8_t)(first + input);
    }
    for (unsigned output = 0; output < 2 * IR_MAX_ARGS; output++) {
        add_output(&test, IR_OP_cast, type, (const ir_value[IR_MAX_ARGS]){inputs[output % IR_MAX_ARGS]});
        test.strides[IR_MAX_ARGS + output] = output < IR_MAX_ARGS ? IR_STRIDE_UNIT : IR_STRIDE_GENERAL;
    }
    check(&test);
}

START_TEST(every_stride_class_gives_the_same_bits) {
    check_stride_classes((ir_type)_i, IR_STRIDE_UNIT);
    if (ir_size((ir_type)_i) <= sizeof(uint64_t)) {
        check_stride_classes((ir_type)_i, IR_STRIDE_REVERSED);
    }
}
END_TEST

START_TEST(some_machine_runs_and_the_others_are_named) {
    int running = 0;
    for (int i = 0; i < MACHINE_COUNT; i++) {
        jit_target target = machine_target(i);
        if (target.runs_here) {
            running++;
        } else {
            fprintf(stderr, "skipped: kernels for %s cannot run here; only their imports are checked\n",
                    target.cpu);
        }
    }
    ck_assert_int_gt(running, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, some_machine_runs_and_the_others_are_named);
    add_sampled_test(tests, every_op_gives_the_same_bits, FUSEL_BOOL, FUSEL_C128 + 1, 11);
    add_sampled_test(tests, every_op_gives_the_same_bits_outside_the_inner_loop, 0, COUNT(scalar_types), 4);
    add_sampled_test(tests, every_cast_gives_the_same_bits, FUSEL_BOOL, FUSEL_C128 + 1, 5);
    add_sampled_test(tests, every_stride_class_gives_the_same_bits, FUSEL_BOOL, FUSEL_C128 + 1, 5);
}
