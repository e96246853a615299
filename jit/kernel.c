/* Writes a kernel's loop nest, which holds the arithmetic just once:
 *
 *     compute what is invariant in the call
 *     for each row:
 *         compute what is invariant in the row
 *         for each span, which is the row's whole steps and then its tail:
 *             for a tail, fill buffers from the inputs, and let buffers stand in for all operands
 *             for each step: load, compute, store
 *             for a tail, drain the buffers to the outputs */
#include "jit/lower.h"

enum { VIEWS_PARAMETER, SLOTS_PARAMETER, ROWS_PARAMETER, COLUMNS_PARAMETER };

/* Instruction selection and scheduling take time that grows faster than a block, so long ones are cut. */
enum { MAX_BLOCK_NODES = 256 };

typedef struct operand {
    ir_value value;
    jit_rate rate;
    jit_cursor start; /* of the view */
    LLVMValueRef row_stride;
    jit_cursor row;
    jit_cursor buffer;
    jit_cursor span;
} operand;

typedef struct nest {
    jit_emitter *jit;
    operand *inputs;
    operand *outputs; /* these follow the inputs */
    operand *end;
    jit_tail *tails;    /* scratch */
    LLVMValueRef fault; /* the address of the result */
} nest;

static LLVMValueRef parameter(const jit_emitter *jit, unsigned index) {
    return LLVMGetParam(jit->function, index);
}

static void set_rate(jit_emitter *jit, jit_rate rate) {
    jit->lanes = rate == JIT_PER_ELEMENT ? jit->plan.lanes : 1;
    jit->copies = rate == JIT_PER_ELEMENT ? jit->plan.copies : 1;
}

static LLVMValueRef read_view(const jit_emitter *jit, uint32_t index, size_t field, LLVMTypeRef type) {
    LLVMValueRef offset = jit_int64(jit, index * sizeof(jit_view) + field);
    return jit_read(jit, type, jit_offset(jit, parameter(jit, VIEWS_PARAMETER), offset));
}

static operand open_operand(const jit_emitter *jit, uint32_t index) {
    operand opened = {.value = jit_operand_value(jit->program, index),
                      .rate = jit_operand_rate(jit->spec, index)};
    if (opened.rate == JIT_NEVER) {
        return opened;
    }
    LLVMTypeRef int64 = jit_integer_type(jit, 64);
    jit_cursor *start = &opened.start;
    start->type = ir_value_type(jit->program, opened.value);
    start->stride_class = jit->spec->strides[index];
    start->address = read_view(jit, index, offsetof(jit_view, data), jit_pointer_type(jit));
    start->stride = start->stride_class == IR_STRIDE_GENERAL
                        ? read_view(jit, index, offsetof(jit_view, column_stride), int64)
                        : jit_int64(jit, ir_size(start->type));
    opened.row_stride = read_view(jit, index, offsetof(jit_view, row_stride), int64);
    opened.row = *start;
    if (opened.rate == JIT_PER_ELEMENT) {
        opened.buffer = jit_add_buffer(jit, *start);
    }
    return opened;
}

static void load_slots(jit_emitter *jit) {
    jit->slots = parameter(jit, SLOTS_PARAMETER);
    size_t offset = jit->program->host_count * sizeof(ir_slot);
    for (ir_value value = 1; value < jit->program->node_count; value++) {
        const ir_node *node = &jit->program->nodes[value];
        if (node->op == IR_SCALAR) {
            LLVMValueRef address = jit_offset(jit, jit->slots, jit_int64(jit, offset));
            jit->scalars[value] =
                jit_load_elements(jit, (jit_cursor){.type = node->type, .address = address});
            offset += sizeof(ir_slot);
        }
    }
}

/* LLVM merges a block into its only predecessor, unless its address has been taken. */
static void cut_block(const jit_emitter *jit) {
    LLVMBasicBlockRef block = jit_add_block(jit, "more");
    LLVMBlockAddress(jit->function, block);
    jit_enter(jit, block);
}

static void record_fault(const nest *loops) {
    const jit_emitter *jit = loops->jit;
    LLVMTypeRef int32 = jit_integer_type(jit, 32);
    LLVMValueRef any = jit_any(jit, jit_values(jit, jit->program->fault));
    LLVMValueRef now = LLVMBuildZExt(jit->builder, any, int32, "");
    jit_write(jit, LLVMBuildOr(jit->builder, jit_read(jit, int32, loops->fault), now, ""), loops->fault);
}

static void lower_nodes(const nest *loops, jit_rate rate) {
    jit_emitter *jit = loops->jit;
    unsigned count = 0;
    for (ir_value value = 1; value < jit->program->node_count; value++) {
        if (jit->plan.nodes[value].rate != rate) {
            continue;
        }
        jit_lower_node(jit, value);
        if (jit->program->nodes[value].op != IR_CONST && ++count % MAX_BLOCK_NODES == 0) {
            cut_block(jit);
        }
    }
    if (jit->plan.nodes[jit->program->fault].rate == rate) {
        record_fault(loops);
    }
}

/* Computes the nodes of a rate as scalars, and spreads those that the inner loop needs over vectors. */
static void lower_invariants(const nest *loops, jit_rate rate) {
    jit_emitter *jit = loops->jit;
    for (const operand *input = loops->inputs; input < loops->outputs; input++) {
        if (input->rate == rate) {
            jit->scalars[input->value] = jit_load_elements(jit, input->row);
        }
    }
    lower_nodes(loops, rate);
    for (ir_value value = 1; value < jit->program->node_count; value++) {
        if (jit->plan.nodes[value].rate == rate && jit->plan.nodes[value].last_use) {
            LLVMValueRef vector = jit_repeat(jit, jit->scalars[value], jit->plan.lanes);
            for (unsigned copy = 0; copy < jit->plan.copies; copy++) {
                jit->vectors[(size_t)value * jit->plan.copies + copy] = vector;
            }
        }
    }
}

/* Loads the inputs of a step, or stores its outputs. */
static void move_elements(const nest *loops, const operand *first, const operand *end, LLVMValueRef column) {
    const jit_emitter *jit = loops->jit;
    for (const operand *moved = first; moved < end; moved++) {
        if (moved->rate != JIT_PER_ELEMENT) {
            continue;
        }
        LLVMValueRef *values = jit_values(jit, moved->value);
        jit_cursor step = jit_advance(jit, moved->span, column);
        for (unsigned copy = 0; copy < jit->copies; copy++) {
            jit_cursor cursor = jit_advance(jit, step, jit_int64(jit, (uint64_t)copy * jit->lanes));
            if (moved < loops->outputs) {
                values[copy] = jit_load_elements(jit, cursor);
            } else {
                jit_store_elements(jit, values[copy], cursor);
            }
        }
    }
}

/* All loads come before any store, because an output may be an input. */
static void lower_steps(const nest *loops, LLVMValueRef length) {
    jit_emitter *jit = loops->jit;
    set_rate(jit, JIT_PER_ELEMENT);
    LLVMValueRef column = jit_open_loop(jit, "step");
    move_elements(loops, loops->inputs, loops->outputs, column);
    lower_nodes(loops, JIT_PER_ELEMENT);
    move_elements(loops, loops->outputs, loops->end, column);
    jit_close_loop(jit, column, jit_int64(jit, jit_step(&jit->plan)), length);
}

/* Lists the tails, from `column` on, of the operands in a range. Returns how many there are. */
static unsigned list_tails(const nest *loops, const operand *first, const operand *end, LLVMValueRef column) {
    unsigned count = 0;
    for (const operand *listed = first; listed < end; listed++) {
        if (listed->rate == JIT_PER_ELEMENT) {
            loops->tails[count++] = (jit_tail){jit_advance(loops->jit, listed->row, column), listed->buffer};
        }
    }
    return count;
}

/* Aims each operand's span at its buffer if control comes from `filled`, and at its row if from `skipped`.
 * Whole steps always start the row. */
static void choose_spans(const nest *loops, LLVMBasicBlockRef filled, LLVMBasicBlockRef skipped) {
    for (operand *chosen = loops->inputs; chosen < loops->end; chosen++) {
        if (chosen->rate != JIT_PER_ELEMENT) {
            continue;
        }
        chosen->span = chosen->row;
        chosen->span.address = jit_phi(loops->jit, chosen->row.address, skipped);
        jit_add_incoming(chosen->span.address, chosen->buffer.address, filled);
        if (chosen->row.stride != chosen->buffer.stride) {
            chosen->span.stride = jit_phi(loops->jit, chosen->row.stride, skipped);
            jit_add_incoming(chosen->span.stride, chosen->buffer.stride, filled);
        }
    }
}

static void lower_spans(const nest *loops) {
    jit_emitter *jit = loops->jit;
    LLVMBuilderRef builder = jit->builder;
    LLVMValueRef columns = parameter(jit, COLUMNS_PARAMETER);
    LLVMValueRef step = jit_int64(jit, jit_step(&jit->plan));

    LLVMValueRef column = jit_open_loop(jit, "span");
    LLVMValueRef left = LLVMBuildSub(builder, columns, column, "left");
    LLVMValueRef whole = LLVMBuildAnd(builder, left, LLVMConstNeg(step), "whole");
    LLVMValueRef is_tail = LLVMBuildIsNull(builder, whole, "is_tail");

    LLVMBasicBlockRef steps = jit_add_block(jit, "steps");
    jit_branch(jit, is_tail, jit_add_block(jit, "fill"), steps);
    jit_fill_buffers(jit, loops->tails, list_tails(loops, loops->inputs, loops->outputs, column), left);
    LLVMBasicBlockRef filled = LLVMGetInsertBlock(builder);
    jit_enter(jit, steps);
    choose_spans(loops, filled, LLVMGetInstructionParent(column));
    lower_steps(loops, LLVMBuildSelect(builder, is_tail, step, whole, ""));

    LLVMBasicBlockRef next = jit_add_block(jit, "next");
    jit_branch(jit, is_tail, jit_add_block(jit, "drain"), next);
    jit_drain_buffers(jit, loops->tails, list_tails(loops, loops->outputs, loops->end, column), left);
    jit_enter(jit, next);
    jit_close_loop(jit, column, LLVMBuildSelect(builder, is_tail, left, whole, ""), columns);
}

static void lower_rows(const nest *loops) {
    jit_emitter *jit = loops->jit;
    LLVMValueRef row = jit_open_loop(jit, "row");
    for (operand *moved = loops->inputs; moved < loops->end; moved++) {
        if (moved->rate >= JIT_PER_ROW) {
            LLVMValueRef offset = LLVMBuildMul(jit->builder, row, moved->row_stride, "");
            moved->row.address = jit_offset(jit, moved->start.address, offset);
        }
    }
    lower_invariants(loops, JIT_PER_ROW);
    lower_spans(loops);
    jit_close_loop(jit, row, jit_int64(jit, 1), parameter(jit, ROWS_PARAMETER));
}

fusel_status jit_lower_kernel(jit_emitter *jit, ir_arena *arena, fusel_error *error) {
    const ir_program *program = jit->program;
    uint32_t count = jit_operand_count(program);
    operand *operands = ir_arena_array(arena, count, sizeof *operands);
    jit_tail *tails = ir_arena_array(arena, count, sizeof *tails);
    jit->scalars = ir_arena_array(arena, program->node_count, sizeof(LLVMValueRef));
    jit->vectors = ir_arena_array(arena, program->node_count, jit->plan.copies * sizeof(LLVMValueRef));
    jit->tables = ir_arena_array(arena, program->table_count + 1, sizeof(LLVMValueRef));
    if (!operands || !tails || !jit->scalars || !jit->vectors || !jit->tables) {
        return ir_fail_memory(error);
    }
    nest loops = {jit, operands, operands + program->input_count, operands + count, tails, NULL};

    LLVMPositionBuilderAtEnd(jit->builder, jit_add_block(jit, "entry"));
    set_rate(jit, JIT_PER_CALL);
    LLVMTypeRef int32 = jit_integer_type(jit, 32);
    loops.fault = LLVMBuildAlloca(jit->builder, int32, "fault");
    jit_write(jit, jit_int32(jit, 0), loops.fault);
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = open_operand(jit, i);
    }
    load_slots(jit);
    lower_invariants(&loops, JIT_PER_CALL);
    lower_rows(&loops);
    LLVMBuildRet(jit->builder, jit_read(jit, int32, loops.fault));
    return FUSEL_OK;
}
