/* Builds expanded programs for a CPU, and checks their compiled kernels against the interpreter. */
#include "tests/support/kernels.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

enum { MAX_SLOTS = 8, UNTOUCHED = 0xa5 };

static const fusel_allocator system_allocator;

jit_target kernel_named_target(const char *cpu) {
    jit_target target;
    fusel_error error;
    ck_assert_msg(jit_find_target(cpu, &target, &error) == FUSEL_OK, "%s", error.message);
    return target;
}

bool kernel_runs_or_skips(const char *cpu) {
    jit_target target = kernel_named_target(cpu);
    if (!target.runs_here) {
        fprintf(stderr, "skipped: this machine cannot run code for %s\n", target.cpu);
    }
    return target.runs_here;
}

bool kernel_find_target(int index, jit_target *target) {
    static const char *const cpus[KERNEL_TARGET_COUNT] = {NULL, "x86-64-v3", "x86-64"};
    *target = kernel_named_target(cpus[index]);
    return kernel_runs_or_skips(cpus[index]);
}

static uint64_t float_edge(ir_type type, int edge, uint64_t noise) {
    static const double values[] = {0,     0.5,    1,      1.5,    2.5,     0x1.fffffep-2, 255,
                                    65520, 0x1p23, 0x1p31, 0x1p63, 0x1p-25, INFINITY,      NAN};
    uint64_t sign = edge % 2 ? ir_bits_mask(type) / 2 + 1 : 0;
    int magnitude = edge / 2;
    if (magnitude < COUNT(values)) {
        return ir_bits_from_double(type, values[magnitude]) ^ sign;
    }
    const uint64_t others[] = {1, ir_bits_highest(type), ir_bits_from_double(type, 0x1p32) - 1,
                               ir_bits_from_double(type, random_between(&noise, 0, 1000)), noise};
    return others[magnitude - COUNT(values)] ^ sign;
}

static uint64_t integer_edge(ir_type type, int edge, uint64_t noise) {
    /* The last two lie just past halfway between two f32 values, where rounding twice goes wrong. */
    static const uint64_t values[] = {
        0, 1, 2, 3, 7, 8, 16, 31, 33, 64, 255, 0x1000001, 0x20000020000001, 0x8000008000000001};
    const uint64_t others[] = {ir_bits_mask(type) / 2, noise, noise >> 20, noise >> 40, noise >> 7};
    int magnitude = edge / 2;
    uint64_t bits = magnitude < COUNT(values) ? values[magnitude] : others[magnitude - COUNT(values)];
    return edge % 2 ? ~bits : bits;
}

uint64_t kernel_fill_with_edges(ir_type part, uint32_t input, int64_t index) {
    uint64_t seed = (uint64_t)index * FUSEL_MAX_INPUTS + input;
    uint64_t noise = random_bits(&seed);
    /* The first two inputs meet in every pair of values, and the others take theirs at random. */
    int64_t position = input == 0 ? index : index + index / KERNEL_EDGE_COUNT + 5;
    int edge = input < 2 ? (int)(position % KERNEL_EDGE_COUNT) : random_below(&seed, KERNEL_EDGE_COUNT);
    if (part == FUSEL_BOOL) {
        return edge % 2 ? 1U << (noise % 8) : 0;
    }
    return ir_is_float(part) ? float_edge(part, edge, noise) : integer_edge(part, edge, noise);
}

ir_builder *kernel_start(kernel_test *test, const jit_target *target) {
    *test = (kernel_test){.target = *target, .fill = kernel_fill_with_edges};
    ir_start(&test->builder, &system_allocator, &test->error);
    test->builder.lacks = target->lacks;
    return &test->builder;
}

ir_value kernel_input(kernel_test *test, ir_type type) {
    char name[16];
    int length = snprintf(name, sizeof name, "x%u", test->builder.draft.input_count);
    return ir_add_input(&test->builder, name, (size_t)length, type);
}

void kernel_output(kernel_test *test, ir_value value) {
    ir_add_output(&test->builder, value, NULL, 0);
}

ir_text kernel_compile(kernel_test *test, jit_format format) {
    if (!test->program) {
        ck_assert_msg(ir_finish(&test->builder, &test->program) == FUSEL_OK, "%s", test->error.message);
    }
    ir_text text = {.allocator = &system_allocator};
    ir_spec spec = {test->program, test->strides, NULL};
    ck_assert_msg(jit_compile(&test->target, &spec, format, &text, &test->error) == FUSEL_OK, "%s",
                  test->error.message);
    ir_text_append(&text, "", format == JIT_FORMAT_LLVM || format == JIT_FORMAT_ASM);
    return text;
}

static void load(kernel_test *test, jit_format format, jit_code *code) {
    ir_text object = kernel_compile(test, format);
    ck_assert_msg(jit_load(test->loader, object.bytes, object.length, code, &test->error) == FUSEL_OK, "%s",
                  test->error.message);
    ir_text_discard(&object);
}

void kernel_finish(kernel_test *test) {
    if (test->loader) {
        jit_unload(test->loader, &test->code);
        if (test->quick_code.kernel) {
            jit_unload(test->loader, &test->quick_code);
        }
        jit_loader_destroy(test->loader);
    }
    ir_program_destroy(test->program);
}

/* An operand, with one copy of its memory for the kernel and one for the interpreter. */
typedef struct operand {
    const char *op;
    ir_type type;
    size_t size;
    char *actual;
    char *expected;
    int64_t start;
    int64_t row_stride;
    int64_t column_stride;
} operand;

typedef struct trial {
    const kernel_test *test;
    int64_t rows;
    int64_t columns;
    bool against_end;
    uint32_t count;
    operand operands[IR_MAX_OPERANDS];
    ir_slot slots[MAX_SLOTS];
} trial;

static int64_t offset_of(const operand *of, int64_t row, int64_t column) {
    return of->start + row * of->row_stride + column * of->column_stride;
}

/* General strides are odd numbers of bytes, and go backwards in half of the trials. */
static operand lay_out(const trial *run, ir_type type, ir_stride_class stride_class) {
    int64_t size = ir_size(type);
    int64_t step =
        stride_class == IR_STRIDE_GENERAL ? 2 * size + 1 : size * abs(ir_stride_step(stride_class));
    int64_t row_span = (run->columns - 1) * step + size;
    operand laid = {.type = type, .column_stride = step};
    laid.row_stride = stride_class == IR_STRIDE_CONSTANT ? 0 : row_span + 3;
    laid.size = (size_t)((run->rows - 1) * laid.row_stride + row_span);
    if (stride_class == IR_STRIDE_REVERSED || (stride_class == IR_STRIDE_GENERAL && !run->against_end)) {
        laid.start = row_span - size;
        laid.column_stride = -step;
    }
    laid.actual = memset(guarded_allocate(laid.size, run->against_end), UNTOUCHED, laid.size);
    laid.expected = memset(guarded_allocate(laid.size, run->against_end), UNTOUCHED, laid.size);
    return laid;
}

static void fill_element(const trial *run, void *element, ir_type type, uint32_t input, int64_t index) {
    size_t size = ir_size(ir_part_type(type));
    for (size_t part = 0; part * size < ir_size(type); part++) {
        uint64_t bits = run->test->fill(ir_part_type(type), input + (uint32_t)part, index);
        memcpy((char *)element + part * size, &bits, size);
    }
}

static void fill_input(const trial *run, uint32_t input) {
    const operand *filled = &run->operands[input];
    int64_t columns = filled->column_stride ? run->columns : 1;
    for (int64_t i = 0; i < run->rows * columns; i++) {
        fill_element(run, filled->actual + offset_of(filled, i / columns, i % columns), filled->type, input,
                     i);
    }
    memcpy(filled->expected, filled->actual, filled->size);
}

static bool is_alias(const trial *run, uint32_t index) {
    return run->test->in_place && index == run->test->program->input_count;
}

static void prepare(trial *run) {
    const ir_program *program = run->test->program;
    for (uint32_t i = 0; i < run->count; i++) {
        bool is_input = i < program->input_count;
        ir_value value = is_input ? ir_input_value(i) : program->outputs[i - program->input_count].value;
        run->operands[i] = is_alias(run, i)
                               ? run->operands[0]
                               : lay_out(run, ir_value_type(program, value), run->test->strides[i]);
        run->operands[i].op = ir_ops[program->nodes[value].op].name;
        if (is_input) {
            fill_input(run, i);
        }
    }
    int slot = 0;
    for (ir_value value = 1; value < program->node_count; value++) {
        if (program->nodes[value].op == IR_SLOT) {
            ck_assert_int_lt(slot, MAX_SLOTS);
            fill_element(run, &run->slots[slot], ir_value_type(program, value), 0, 3 + slot);
            slot++;
        }
    }
}

static bool interpret(const trial *run) {
    const ir_program *program = run->test->program;
    uint64_t *values = calloc(program->node_count, sizeof *values);
    char *elements[IR_MAX_OPERANDS];
    bool fault = false;
    for (int64_t i = 0; i < run->rows * run->columns; i++) {
        for (uint32_t k = 0; k < run->count; k++) {
            const operand *of = &run->operands[k];
            elements[k] = of->expected + offset_of(of, i / run->columns, i % run->columns);
        }
        fault |= ir_interpret(program, elements, run->slots, values);
    }
    free(values);
    return fault;
}

static ir_fault_set call_kernel(const trial *run, const jit_code *code) {
    ir_view views[IR_MAX_OPERANDS];
    for (uint32_t i = 0; i < run->count; i++) {
        const operand *of = &run->operands[i];
        views[i] = (ir_view){of->actual + of->start, of->row_stride, of->column_stride};
    }
    return code->kernel(views, run->slots, run->rows, run->columns, run->test->streams ? JIT_STREAM : 0);
}

static void compare_element(const trial *run, const operand *of, int64_t index) {
    ir_type type = ir_part_type(of->type);
    for (unsigned part = 0; part < ir_size(of->type); part += ir_size(type)) {
        int64_t offset = offset_of(of, index / run->columns, index % run->columns) + part;
        uint64_t actual = 0;
        uint64_t expected = 0;
        memcpy(&actual, of->actual + offset, ir_size(type));
        memcpy(&expected, of->expected + offset, ir_size(type));
        if (isnan(ir_bits_to_double(type, actual)) && isnan(ir_bits_to_double(type, expected))) {
            memcpy(of->expected + offset, &actual, ir_size(type));
        } else if (actual != expected) {
            ck_abort_msg("%s: %s of %s gives %s %#llx, not %#llx, in operand %d at %d of %d by %d",
                         run->test->target.cpu, of->op, ir_type_name(run->operands[0].type),
                         ir_type_name(type), (unsigned long long)actual, (unsigned long long)expected,
                         (int)(of - run->operands), (int)index, (int)run->rows, (int)run->columns);
        }
    }
}

static bool run_trial(const kernel_test *test, const jit_code *code, int64_t rows, int64_t columns,
                      bool against_end) {
    trial run = {.test = test, .rows = rows, .columns = columns, .against_end = against_end};
    run.count = test->program->input_count + test->program->output_count;
    prepare(&run);
    bool fault = interpret(&run);
    ck_assert_int_eq(call_kernel(&run, code), fault);
    for (uint32_t i = 0; i < run.count; i++) {
        const operand *of = &run.operands[i];
        if (is_alias(&run, i)) {
            continue;
        }
        for (int64_t index = 0; index < rows * columns; index++) {
            compare_element(&run, of, index);
        }
        ck_assert_msg(memcmp(of->actual, of->expected, of->size) == 0, "a byte between elements has changed");
        guarded_release(of->actual, of->size);
        guarded_release(of->expected, of->size);
    }
    return fault;
}

bool kernel_check(kernel_test *test, int64_t rows, int64_t columns) {
    if (!test->loader) {
        test->loader = jit_loader_create(&system_allocator);
        load(test, JIT_FORMAT_OBJECT, &test->code);
        if (jit_can_be_quick(test->program)) {
            load(test, JIT_FORMAT_QUICK_OBJECT, &test->quick_code);
        }
    }
    if (test->quick_code.kernel) {
        run_trial(test, &test->quick_code, rows, columns, true);
        run_trial(test, &test->quick_code, rows, columns, false);
    }
    run_trial(test, &test->code, rows, columns, true);
    return run_trial(test, &test->code, rows, columns, false);
}
