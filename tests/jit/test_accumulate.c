/* A kernel that accumulates gives the bits of ir/order.h on every machine, NaN's sign and payload aside. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ir/passes/passes.h"
#include "runtime/call.h"
#include "tests/jit/same_bits/machines.h"
#include "tests/jit/same_bits/operands.h"
#include "tests/support/calls.h"
#include "tests/support/suite.h"

static const fusel_allocator heap = {0};

/* The operands have values of every size, of which one would swamp a sum, or hide the order of a product. */
#define TAME "t = where(abs(x) < 100, x, 1)\n"

/* The first pass of each is checked. It reads no slot. */
static const struct {
    const char *text;
    fusel_dtype dtype;
} passes[] = {
    {TAME "sum(t)", FUSEL_F32},
    {TAME "sum(t * t), prod(1 + t / 512), amax(x), nanmin(x), argmax(t), argmin(x)", FUSEL_F32},
    {TAME "sum(t), nanmax(x), amin(t), argmin(t), sin(t), sum(sin(t))", FUSEL_F64},
    {TAME "sum(t), prod(1 + t / 512)", FUSEL_C64},
    {TAME "sum(t), amax(t)", FUSEL_F16},
    {"logsumexp(x)", FUSEL_F32},
    {"amax(x), amin(x), any(x == 7), all(x != 7)", FUSEL_I8},
    {"sum(x), prod(x | 1), amax(x), argmin(x), sum(1000 // x)", FUSEL_U64},
};

/* A tail alone; whole blocks; and a tree that is not full, with a tail. */
static const int64_t lengths[] = {37, 2 * IR_BLOCK, 6 * IR_BLOCK + 99};

enum { ROWS = 3 };

typedef struct lanes {
    uint64_t states[IR_LANES][IR_MAX_STATES];
} lanes;

typedef struct reference {
    ir_spec spec;
    packed_call *call;
    uint64_t *values;
    int64_t row;
} reference;

static void combine(const reference *self, uint64_t *a, uint64_t *b) {
    unsigned count = ir_spec_state_count(&self->spec);
    char *elements[3 * IR_MAX_STATES];
    for (unsigned state = 0; state < count; state++) {
        elements[state] = elements[2 * count + state] = (char *)&a[state];
        elements[count + state] = (char *)&b[state];
    }
    ir_interpret(self->spec.accumulator->combine, elements, NULL, self->values);
}

static void take_element(const reference *self, int64_t column, uint64_t *lane) {
    uint32_t array_count = ir_spec_array_count(&self->spec);
    uint64_t states[IR_MAX_STATES] = {0};
    char *elements[IR_MAX_OPERANDS];
    for (uint32_t operand = 0; operand < self->call->operand_count; operand++) {
        elements[operand] =
            operand >= array_count ? (char *)&states[operand - array_count]
            : self->spec.strides[operand] == IR_STRIDE_COUNTING
                ? (char *)&column
                : packed_element(self->call, operand, self->row * self->call->columns + column);
    }
    self->call->result |= ir_interpret(self->spec.program, elements, NULL, self->values);
    combine(self, lane, states);
}

static lanes accumulate(const reference *self, int64_t begin, int64_t end) {
    lanes head;
    if (end - begin <= IR_BLOCK) {
        for (int lane = 0; lane < IR_LANES; lane++) {
            memcpy(head.states[lane], self->spec.accumulator->identities, sizeof head.states[lane]);
        }
        for (int64_t column = begin; column < end; column++) {
            take_element(self, column, head.states[column % IR_LANES]);
        }
        return head;
    }
    int64_t middle = begin + ir_tree_head(end - begin);
    head = accumulate(self, begin, middle);
    lanes rest = accumulate(self, middle, end);
    for (int lane = 0; lane < IR_LANES; lane++) {
        combine(self, head.states[lane], rest.states[lane]);
    }
    return head;
}

static void interpret(reference self, bool folds) {
    self.values =
        calloc(self.spec.program->node_count + self.spec.accumulator->combine->node_count, sizeof(uint64_t));
    for (self.row = 0; self.row < ROWS; self.row++) {
        lanes result = accumulate(&self, 0, self.call->columns);
        for (int half = IR_LANES / 2; folds && half > 0; half /= 2) {
            for (int lane = 0; lane < half; lane++) {
                combine(&self, result.states[lane], result.states[lane + half]);
            }
        }
        for (unsigned state = 0; state < ir_spec_state_count(&self.spec); state++) {
            for (int lane = 0; lane < (folds ? 1 : IR_LANES); lane++) {
                memcpy(packed_element(self.call, ir_spec_array_count(&self.spec) + state,
                                      self.row * self.call->columns + lane),
                       &result.states[lane][state], ir_size(ir_state_type(self.spec.accumulator, state)));
            }
        }
    }
    free(self.values);
}

/* A state's view with no column stride asks for final values, and any other for lanes. */
static packed_call *pack(const ir_spec *spec, int64_t length, bool folds) {
    uint8_t strides[IR_MAX_OPERANDS];
    uint32_t array_count = ir_spec_array_count(spec);
    memcpy(strides, spec->strides, array_count);
    memset(strides + array_count, folds ? IR_STRIDE_ZERO : IR_STRIDE_UNIT, ir_spec_state_count(spec));
    packed_call *call = operands_pack_rows(&(ir_spec){spec->program, strides, NULL}, ROWS, length);
    for (uint32_t input = 0; input < spec->program->input_count; input++) {
        for (int64_t row = 0; strides[input] == IR_STRIDE_COUNTING && row < ROWS; row++) {
            memset(packed_element(call, input, row * length), 0, sizeof(int64_t));
        }
    }
    return call;
}

static void unify_nans(const ir_program *program, packed_call *call) {
    for (uint32_t operand = program->input_count; operand < call->operand_count; operand++) {
        ir_type type = ir_operand_type(program, operand);
        for (int64_t index = 0; ir_is_float(type) && index < call->rows * call->columns; index++) {
            uint64_t bits = 0;
            memcpy(&bits, packed_element(call, operand, index), ir_size(type));
            if (isnan(ir_bits_to_double(type, bits))) {
                memset(packed_element(call, operand, index), UINT8_MAX, ir_size(type));
            }
        }
    }
}

static void check_rows(const ir_spec *spec, const jit_target *targets, const ir_text *objects, int64_t length,
                       bool folds) {
    packed_call *expected = pack(spec, length, folds);
    interpret((reference){.spec = *spec, .call = expected}, folds);
    unify_nans(spec->program, expected);
    for (int machine = 0; machine < MACHINE_COUNT; machine++) {
        if (targets[machine].runs_here) {
            packed_call *actual = pack(spec, length, folds);
            machine_run(&objects[machine], actual);
            unify_nans(spec->program, actual);
            ck_assert_int_eq(actual->result, expected->result);
            ck_assert_msg(memcmp(actual->bytes, expected->bytes, actual->size - sizeof *actual) == 0,
                          "%s differs on rows of %d", targets[machine].cpu, (int)length);
            free(actual);
        }
    }
    free(expected);
}

static ir_program *expand(const ir_program *program, unsigned lacks) {
    ir_operand_class classes[IR_MAX_OPERANDS];
    for (uint32_t operand = 0; operand < program->input_count + program->output_count; operand++) {
        classes[operand] = (ir_operand_class){.type = (uint8_t)ir_operand_type(program, operand)};
    }
    ir_program *expanded = NULL;
    ck_assert_int_eq(ir_expand(program, classes, lacks, &heap, &expanded, NULL), FUSEL_OK);
    return expanded;
}

static void check_first_pass(const ir_nest *nest, jit_format format, const char *subject) {
    const ir_pass *pass = nest->passes;
    uint8_t strides[IR_MAX_OPERANDS] = {IR_STRIDE_UNIT};
    for (uint32_t input = 0; input < pass->program->input_count; input++) {
        strides[input] = nest->operands[pass->operands[input]].role == IR_ROLE_POSITION ? IR_STRIDE_COUNTING
                                                                                        : IR_STRIDE_UNIT;
    }
    jit_target targets[MACHINE_COUNT];
    ir_text objects[MACHINE_COUNT];
    for (int machine = 0; machine < MACHINE_COUNT; machine++) {
        targets[machine] = machine_target(machine);
        objects[machine] = (ir_text){.allocator = &heap};
        ir_program *expanded = expand(pass->program, targets[machine].lacks);
        fusel_error error;
        ck_assert_msg(jit_compile(&targets[machine], &(ir_spec){expanded, strides, &pass->accumulator},
                                  format, &objects[machine], &error) == FUSEL_OK,
                      "%s", error.message);
        ir_program_destroy(expanded);
    }
    machine_check_imports(targets, objects, subject);

    ir_program *expanded = expand(pass->program, 0);
    ir_spec spec = {expanded, strides, &pass->accumulator};
    for (int index = 0; index < COUNT(lengths); index++) {
        check_rows(&spec, targets, objects, lengths[index], true);
    }
    check_rows(&spec, targets, objects, lengths[COUNT(lengths) - 1], false);
    ir_program_destroy(expanded);
    for (int machine = 0; machine < MACHINE_COUNT; machine++) {
        ir_text_discard(&objects[machine]);
    }
}

START_TEST(every_reducer_gives_the_same_bits) {
    fusel_context *context = calls_context((fusel_config){.threads = 1});
    fusel_expr *expr = calls_parse(context, passes[_i].text);
    fusel_call given = {INPUTS(fusel_array("x", NULL, passes[_i].dtype, 1, lengths))};
    resolved_call call;
    ck_assert(call_resolve(&call, context, expr, &given, (call_request){.goal = CALL_TO_INFER_EACH}, NULL) ==
              FUSEL_OK);
    check_first_pass(call.plan->nests, JIT_FORMAT_OBJECT, passes[_i].text);
    check_first_pass(call.plan->nests, JIT_FORMAT_QUICK_OBJECT, passes[_i].text);
    call_release(&call);
    fusel_expr_destroy(expr);
    fusel_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests) {
    add_sampled_test(tests, every_reducer_gives_the_same_bits, 0, COUNT(passes), 3);
}
