/* Writes a kernel's loop nest, which holds the arithmetic just once:
 *
 *     compute what is invariant in the call
 *     for each row:
 *         compute what is invariant in the row
 *         for each span, which is the row's whole steps, or a tail before or after them:
 *             for a tail, fill buffers from the inputs, and let buffers stand in for all operands
 *             for each step: load, compute, store
 *             for a tail, drain the buffers to the outputs */
#include <string.h>

#include "jit/lower.h"

enum { VIEWS_PARAMETER, SLOTS_PARAMETER, ROWS_PARAMETER, COLUMNS_PARAMETER, STREAMS_PARAMETER };

typedef struct operand {
    ir_value value;
    jit_rate rate;
    jit_cursor start; /* of the view */
    LLVMValueRef row_stride;
    jit_cursor row;
    jit_cursor buffer;
    jit_cursor span;
    LLVMValueRef stored[JIT_MAX_COPIES];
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

static LLVMValueRef read_view(const jit_emitter *jit, uint32_t index, size_t field, LLVMTypeRef type) {
    LLVMValueRef offset = jit_int64(jit, index * sizeof(jit_view) + field);
    return jit_read(jit, type, jit_offset(jit, parameter(jit, VIEWS_PARAMETER), offset));
}

static operand open_operand(const jit_emitter *jit, uint32_t index) {
    operand opened = {.value = ir_operand_value(jit->program, index),
                      .rate = jit_operand_rate(jit->spec, index)};
    if (opened.rate == JIT_NEVER) {
        return opened;
    }
    LLVMTypeRef int64 = jit_integer_type(jit, 64);
    jit_cursor *start = &opened.start;
    start->type = ir_value_type(jit->program, opened.value);
    start->stride_class = jit->spec->strides[index];
    start->address = read_view(jit, index, offsetof(jit_view, data), jit_pointer_type(jit));
    start->stride =
        start->stride_class == IR_STRIDE_GENERAL
            ? read_view(jit, index, offsetof(jit_view, column_stride), int64)
            : jit_int64(jit, (uint64_t)((int64_t)ir_size(start->type) * ir_stride_step(start->stride_class)));
    opened.row_stride = read_view(jit, index, offsetof(jit_view, row_stride), int64);
    opened.row = *start;
    if (opened.rate == JIT_PER_ELEMENT) {
        opened.buffer = jit_add_buffer(jit, *start);
    }
    return opened;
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
    if (jit->plan.is_split[rate]) {
        jit_lower_pieces(jit, rate);
    } else {
        jit_lower_nodes(jit, 1, jit->program->node_count, rate);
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
        if (jit->plan.nodes[value].rate == rate && jit->plan.nodes[value].is_spread) {
            LLVMValueRef vector = jit_repeat(jit, jit->scalars[value], jit->plan.lanes);
            for (unsigned copy = 0; copy < jit->plan.copies; copy++) {
                jit->vectors[(size_t)value * jit->plan.copies + copy] = vector;
            }
        }
    }
}

static jit_cursor copy_at(const jit_emitter *jit, const operand *moved, LLVMValueRef column, unsigned copy) {
    return jit_advance(jit, jit_advance(jit, moved->span, column),
                       jit_int64(jit, (uint64_t)copy * jit->lanes));
}

static void load_inputs(const nest *loops, LLVMValueRef column) {
    const jit_emitter *jit = loops->jit;
    for (const operand *input = loops->inputs; input < loops->outputs; input++) {
        for (unsigned copy = 0; input->rate == JIT_PER_ELEMENT && copy < jit->copies; copy++) {
            jit_values(jit, input->value)[copy] = jit_load_elements(jit, copy_at(jit, input, column, copy));
        }
    }
}

/* Copies that each fill only part of a register are stored as one, so that LLVM narrows them together. */
static void form_stores(const jit_emitter *jit, operand *output) {
    LLVMValueRef *stored =
        memcpy(output->stored, jit_values(jit, output->value), jit->copies * sizeof(LLVMValueRef));
    for (unsigned joined = 1; joined < jit_copies_per_store(jit, output->row); joined *= 2) {
        for (unsigned copy = 0; copy < jit->copies; copy += 2 * joined) {
            stored[copy] = jit_interleave(jit, stored[copy], stored[copy + joined], jit_length(stored[copy]));
        }
    }
    for (unsigned copy = 0; copy < jit->copies; copy += jit_copies_per_store(jit, output->row)) {
        stored[copy] = jit_stored_form(jit, stored[copy], output->row.type);
    }
}

static void store_outputs(const nest *loops, LLVMValueRef column, bool streams) {
    const jit_emitter *jit = loops->jit;
    for (const operand *output = loops->outputs; output < loops->end; output++) {
        for (unsigned copy = 0; copy < jit->copies; copy += jit_copies_per_store(jit, output->row)) {
            (streams ? jit_stream_elements : jit_store_elements)(jit, output->stored[copy],
                                                                 copy_at(jit, output, column, copy));
        }
    }
}

/* All loads come before any store, because an output may be an input. `streams` is NULL if none can. */
static void lower_steps(const nest *loops, LLVMValueRef length, LLVMValueRef streams) {
    jit_emitter *jit = loops->jit;
    jit_set_rate(jit, JIT_PER_ELEMENT);
    LLVMValueRef column = jit_open_loop(jit, "step");
    load_inputs(loops, column);
    lower_nodes(loops, JIT_PER_ELEMENT);
    for (operand *output = loops->outputs; output < loops->end; output++) {
        form_stores(jit, output);
    }
    LLVMBasicBlockRef next = jit_add_block(jit, "stored");
    if (streams) {
        LLVMBasicBlockRef cached = jit_add_block(jit, "store");
        /* Streaming waits for memory anyway, so the straight path is the other one. */
        jit_mark_rarely_taken(jit, jit_branch(jit, streams, jit_add_block(jit, "stream"), cached));
        store_outputs(loops, column, true);
        LLVMBuildBr(jit->builder, next);
        LLVMPositionBuilderAtEnd(jit->builder, cached);
    }
    store_outputs(loops, column, false);
    jit_enter(jit, next);
    jit_close_loop(jit, column, jit_int64(jit, jit_step(&jit->plan)), length);
}

static bool can_stream(const nest *loops) {
    bool can = true;
    for (const operand *output = loops->outputs; output < loops->end; output++) {
        can = can && jit_streaming_alignment(loops->jit, output->row);
    }
    return can;
}

/* The bytes from an output's element to the next cache line. To stream part of a line is very slow. */
static LLVMValueRef gap_to_alignment(const jit_emitter *jit, const operand *output, LLVMValueRef column) {
    LLVMValueRef address = jit_advance(jit, output->row, column).address;
    address = LLVMBuildPtrToInt(jit->builder, address, jit_integer_type(jit, 64), "");
    LLVMValueRef mask = jit_int64(jit, JIT_CACHE_LINE - 1);
    return LLVMBuildAnd(jit->builder, LLVMBuildNeg(jit->builder, address, ""), mask, "");
}

/* If the call streams, shortens a span to the tail that aligns the first output. Returns whether all are. */
static LLVMValueRef align_span(const nest *loops, LLVMValueRef column, LLVMValueRef *length) {
    const jit_emitter *jit = loops->jit;
    LLVMBuilderRef builder = jit->builder;
    LLVMValueRef is_asked = LLVMBuildIsNotNull(builder, parameter(jit, STREAMS_PARAMETER), "");
    LLVMValueRef gaps = gap_to_alignment(jit, loops->outputs, column);
    LLVMValueRef head = LLVMBuildUDiv(builder, gaps, loops->outputs->row.stride, "head");
    LLVMValueRef has_head = LLVMBuildAnd(builder, is_asked, LLVMBuildIsNotNull(builder, head, ""), "");
    *length = LLVMBuildSelect(builder, has_head,
                              jit_call(jit, "llvm.umin", (LLVMValueRef[]){head, *length}, 2), *length, "");
    for (const operand *output = loops->outputs + 1; output < loops->end; output++) {
        gaps = LLVMBuildOr(builder, gaps, gap_to_alignment(jit, output, column), "");
    }
    return LLVMBuildAnd(builder, is_asked, LLVMBuildIsNull(builder, gaps, ""), "");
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

/* Aims each operand's span at its buffer if control comes from `filled`, and else leaves it as it is. */
static void choose_spans(const nest *loops, LLVMBasicBlockRef filled, LLVMBasicBlockRef skipped) {
    for (operand *chosen = loops->inputs; chosen < loops->end; chosen++) {
        if (chosen->rate != JIT_PER_ELEMENT) {
            continue;
        }
        chosen->span.address = jit_phi(loops->jit, chosen->span.address, skipped);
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
    LLVMValueRef is_aligned = can_stream(loops) ? align_span(loops, column, &left) : NULL;
    for (operand *moved = loops->inputs; moved < loops->end; moved++) {
        moved->span = moved->rate == JIT_PER_ELEMENT ? jit_advance(jit, moved->row, column) : moved->row;
    }
    LLVMValueRef whole = LLVMBuildAnd(builder, left, LLVMConstNeg(step), "whole");
    LLVMValueRef is_tail = LLVMBuildIsNull(builder, whole, "is_tail");

    LLVMBasicBlockRef steps = jit_add_block(jit, "steps");
    jit_branch(jit, is_tail, jit_add_block(jit, "fill"), steps);
    jit_fill_buffers(jit, loops->tails, list_tails(loops, loops->inputs, loops->outputs, column), left);
    LLVMBasicBlockRef filled = LLVMGetInsertBlock(builder);
    jit_enter(jit, steps);
    choose_spans(loops, filled, LLVMGetInstructionParent(column));
    lower_steps(loops, LLVMBuildSelect(builder, is_tail, step, whole, ""),
                is_aligned ? LLVMBuildAnd(builder, is_aligned, LLVMBuildNot(builder, is_tail, ""), "streams")
                           : NULL);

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
    jit->shelves = ir_arena_array(arena, program->node_count, sizeof(LLVMValueRef));
    jit->set_aside = ir_arena_array(arena, program->node_count, sizeof(LLVMValueRef));
    jit->cells = ir_arena_array(arena, program->node_count, sizeof *jit->cells);
    if (!jit->cells || !operands || !tails || !jit->scalars || !jit->vectors || !jit->tables ||
        !jit->shelves || !jit->set_aside) {
        return ir_fail_memory(error);
    }
    nest loops = {jit, operands, operands + program->input_count, operands + count, tails, NULL};

    LLVMPositionBuilderAtEnd(jit->builder, jit_add_block(jit, "entry"));
    jit_set_rate(jit, JIT_PER_CALL);
    LLVMTypeRef int32 = jit_integer_type(jit, 32);
    loops.fault = jit_add_local(jit, int32, "fault");
    jit_write(jit, jit_int32(jit, 0), loops.fault);
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = open_operand(jit, i);
    }
    jit->slots = parameter(jit, SLOTS_PARAMETER);
    lower_invariants(&loops, JIT_PER_CALL);
    lower_rows(&loops);
    LLVMBuildRet(jit->builder, jit_read(jit, int32, loops.fault));
    return FUSEL_OK;
}
