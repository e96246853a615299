/* Decides a kernel's shape before any code is written: where each node runs, and on how many elements. */
#include "jit/plan.h"

enum {
    /* Copies hide the latency of a chain of operations, and cost compile time. All of them together get
     * this many nodes. */
    UNROLLED_NODE_BUDGET = 256,
    /* Each lane of a strided operand takes instructions of its own, so more would only lengthen the code. */
    MAX_STRIDED_LANES = 16,
    /* Values that wait for their use are spilled, and the host's threads may have small stacks. */
    LIVE_BYTE_BUDGET = 128 << 10,
    MIN_LANES = 2
};

jit_rate jit_operand_rate(const ir_spec *spec, uint32_t operand) {
    if (ir_is_weak(ir_value_type(spec->program, jit_operand_value(spec->program, operand)))) {
        return JIT_NEVER;
    }
    switch ((ir_stride_class)spec->strides[operand]) {
    case IR_STRIDE_CONSTANT:
        return JIT_PER_CALL;
    case IR_STRIDE_ZERO:
        return JIT_PER_ROW;
    case IR_STRIDE_UNIT:
    case IR_STRIDE_GENERAL:
        break;
    }
    return JIT_PER_ELEMENT;
}

static jit_rate faster(jit_rate a, jit_rate b) {
    return a > b ? a : b;
}

static jit_rate own_rate(const ir_spec *spec, const jit_node_plan *nodes, const ir_node *node) {
    if (ir_is_weak(node->type)) {
        return JIT_NEVER;
    }
    if (node->op == IR_INPUT) {
        return jit_operand_rate(spec, node->attribute);
    }
    jit_rate rate = JIT_PER_CALL;
    for (unsigned i = 0; i < ir_arity(node); i++) {
        rate = faster(rate, nodes[node->args[i]].rate);
    }
    return rate;
}

/* A region moves as a whole, so it runs as often as any node in it must. Slots are read once, in order. */
static void unify_region(const ir_program *program, jit_node_plan *nodes, ir_value region, ir_value end) {
    jit_rate rate = JIT_PER_CALL;
    for (ir_value value = region; value <= end; value++) {
        rate = faster(rate, nodes[value].rate);
    }
    for (ir_value value = region; value <= end; value++) {
        if (nodes[value].rate != JIT_NEVER && program->nodes[value].op != IR_SCALAR) {
            nodes[value].rate = rate;
        }
    }
}

static void find_rates(const ir_spec *spec, jit_node_plan *nodes) {
    unsigned depth = 0;
    for (ir_value value = 1; value < spec->program->node_count; value++) {
        const ir_node *node = &spec->program->nodes[value];
        nodes[value].rate = own_rate(spec, nodes, node);
        depth += node->op == IR_REGION;
        if (node->op == IR_END && --depth == 0) {
            unify_region(spec->program, nodes, node->args[0], value);
        }
    }
}

static void find_last_uses(const ir_program *program, jit_node_plan *nodes) {
    for (ir_value value = 1; value < program->node_count; value++) {
        const ir_node *node = &program->nodes[value];
        for (unsigned i = 0; nodes[value].rate == JIT_PER_ELEMENT && i < ir_arity(node); i++) {
            nodes[node->args[i]].last_use = value;
        }
    }
    for (uint32_t i = 0; i < program->output_count; i++) {
        nodes[program->outputs[i].value].last_use = program->node_count;
    }
}

static unsigned wider(unsigned width, const ir_program *program, ir_value value) {
    unsigned part = ir_width(ir_part_type(ir_value_type(program, value)));
    return part > width ? part : width;
}

/* Regions do not count: a wide type on a rare path must not narrow the vectors of the common one. */
static unsigned widest_type(const ir_program *program, const jit_node_plan *nodes) {
    unsigned width = ir_width(FUSEL_BOOL);
    for (ir_value value = 1; value < program->node_count; value++) {
        if (program->nodes[value].op == IR_REGION) {
            value = program->nodes[value].attribute;
        } else if (nodes[value].rate == JIT_PER_ELEMENT) {
            width = wider(width, program, value);
        }
    }
    for (uint32_t i = 0; i < program->output_count; i++) {
        width = wider(width, program, program->outputs[i].value);
    }
    return width;
}

/* The most bytes that one lane holds at once. `released` is scratch, for each node and one more. */
static size_t peak_live_bytes(const ir_program *program, const jit_node_plan *nodes, size_t *released) {
    size_t invariant = 0;
    size_t live = 0;
    size_t peak = 0;
    for (ir_value value = 1; value < program->node_count; value++) {
        const ir_node *node = &program->nodes[value];
        size_t size = nodes[value].last_use && node->op != IR_CONST ? ir_size(node->type) : 0;
        if (nodes[value].rate == JIT_PER_ELEMENT) {
            released[nodes[value].last_use] += size;
            live = live + size - released[value];
            peak = live > peak ? live : peak;
        } else {
            invariant += size;
        }
    }
    return invariant + peak;
}

static size_t count_varying(const ir_program *program, const jit_node_plan *nodes) {
    size_t count = 0;
    for (ir_value value = 1; value < program->node_count; value++) {
        count += nodes[value].rate == JIT_PER_ELEMENT;
    }
    return count;
}

static bool has_strided_operand(const ir_spec *spec) {
    for (uint32_t operand = 0; operand < jit_operand_count(spec->program); operand++) {
        if (spec->strides[operand] == IR_STRIDE_GENERAL && jit_operand_rate(spec, operand) != JIT_NEVER) {
            return true;
        }
    }
    return false;
}

fusel_status jit_make_plan(const jit_target *target, const ir_spec *spec, ir_arena *arena, jit_plan *plan,
                           fusel_error *error) {
    const ir_program *program = spec->program;
    plan->nodes = ir_arena_array(arena, program->node_count, sizeof *plan->nodes);
    size_t *released = ir_arena_array(arena, program->node_count + 1, sizeof *released);
    if (!plan->nodes || !released) {
        return ir_fail_memory(error);
    }
    find_rates(spec, plan->nodes);
    find_last_uses(program, plan->nodes);

    plan->lanes = (unsigned)target->vector_bits / widest_type(program, plan->nodes);
    plan->copies = JIT_MAX_COPIES;
    if (has_strided_operand(spec)) {
        plan->lanes = plan->lanes < MAX_STRIDED_LANES ? plan->lanes : MAX_STRIDED_LANES;
        plan->copies = 1;
    }
    size_t varying = count_varying(program, plan->nodes);
    while (plan->copies > 1 && plan->copies * varying > UNROLLED_NODE_BUDGET) {
        plan->copies /= 2;
    }
    size_t live_bytes = peak_live_bytes(program, plan->nodes, released);
    while (plan->lanes > MIN_LANES && plan->lanes * live_bytes > LIVE_BYTE_BUDGET) {
        plan->lanes /= 2;
    }
    return FUSEL_OK;
}
