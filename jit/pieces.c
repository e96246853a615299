/* Writes a long loop body as a series of functions. LLVM allocates registers in time that grows faster than a
 * function does, above all with many regions. Values cross between the pieces in cells of one buffer. */
#include "jit/lower.h"

enum { SIZE_CLASSES = 5 /* of 1 to 16 bytes a lane */ };

typedef struct splitter {
    jit_emitter *jit;
    LLVMValueRef buffer; /* as the function being written sees it */
    ir_value free_cells[SIZE_CLASSES];
    uint32_t bytes;
} splitter;

static ir_type type_of(const splitter *split, ir_value value) {
    return ir_value_type(split->jit->program, value);
}

static ir_value *free_list(splitter *split, ir_value value) {
    return &split->free_cells[__builtin_ctz(ir_size(type_of(split, value)))];
}

static jit_cursor cursor_of(const splitter *split, ir_value value) {
    LLVMValueRef offset = jit_int64(split->jit, split->jit->cells[value].offset);
    return (jit_cursor){.type = type_of(split, value),
                        .address = jit_offset(split->jit, split->buffer, offset)};
}

/* Puts a value in a cell if a node from `reader` on wants it. A constant is valid in every function. */
static void save(splitter *split, ir_value value, ir_value reader) {
    const jit_emitter *jit = split->jit;
    if (jit->plan.nodes[value].last_use < reader || jit->program->nodes[value].op == IR_CONST) {
        return;
    }
    ir_value *reused = free_list(split, value);
    split->jit->cells[value] =
        (jit_cell){.offset = *reused ? split->jit->cells[*reused].offset : split->bytes, .is_taken = true};
    split->bytes += *reused ? 0 : jit->lanes * ir_size(type_of(split, value));
    *reused = split->jit->cells[*reused].next_free;
    jit_cursor to = cursor_of(split, value);
    jit_store_elements(jit, jit_stored_form(jit, *jit_values(jit, value), to.type), to);
}

/* Loads a saved value for the piece from `first` to `end - 1`, and frees its cell if no later one wants it.
 */
static void restore(splitter *split, ir_value value, ir_value first, ir_value end) {
    jit_cell *home = &split->jit->cells[value];
    if (!home->is_taken || home->loaded_for == first) {
        return;
    }
    home->loaded_for = first;
    *jit_values(split->jit, value) = jit_load_elements(split->jit, cursor_of(split, value));
    if (split->jit->plan.nodes[value].last_use < end) {
        home->next_free = *free_list(split, value);
        *free_list(split, value) = value;
    }
}

static bool is_in_a_piece(const jit_emitter *jit, ir_value value) {
    return jit->plan.nodes[value].rate == JIT_PER_ELEMENT && jit->program->nodes[value].op != IR_INPUT;
}

static void write_piece(splitter *split, ir_value first, ir_value end) {
    jit_emitter *jit = split->jit;
    for (ir_value value = first; value < end; value++) {
        const ir_node *node = &jit->program->nodes[value];
        for (unsigned i = 0; is_in_a_piece(jit, value) && i < ir_arity(node); i++) {
            restore(split, node->args[i], first, end);
        }
    }
    jit_lower_nodes(jit, first, end, JIT_PER_ELEMENT);
    for (ir_value value = first; value < end; value++) {
        if (is_in_a_piece(jit, value)) {
            save(split, value, end);
        }
    }
    LLVMBuildRetVoid(jit->builder);
}

static void call_piece(splitter *split, ir_value first, ir_value end) {
    jit_emitter *kernel = split->jit;
    LLVMValueRef args[] = {split->buffer, kernel->slots};
    LLVMTypeRef parameters[] = {jit_pointer_type(kernel), jit_pointer_type(kernel)};
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(kernel->context), parameters, IR_COUNT(args), false);
    jit_emitter piece = *kernel;
    piece.function = LLVMAddFunction(kernel->module, "piece", type);
    piece.slots = LLVMGetParam(piece.function, 1);
    piece.host_buffer = NULL;
    LLVMSetLinkage(piece.function, LLVMInternalLinkage);
    jit_add_attributes(&piece);
    LLVMValueRef call = LLVMBuildCall2(kernel->builder, type, piece.function, args, IR_COUNT(args), "");

    split->jit = &piece;
    split->buffer = LLVMGetParam(piece.function, 0);
    LLVMPositionBuilderAtEnd(piece.builder, jit_add_block(&piece, "entry"));
    write_piece(split, first, end);
    split->jit = kernel;
    split->buffer = args[0];
    LLVMPositionBuilderAtEnd(kernel->builder, LLVMGetInstructionParent(call));
}

/* A piece ends between regions. */
static ir_value piece_end(const jit_emitter *jit, ir_value value) {
    for (unsigned count = 0; value < jit->program->node_count && count < JIT_PIECE_NODES; value++) {
        const ir_node *node = &jit->program->nodes[value];
        ir_value last = node->op == IR_REGION ? node->attribute : value;
        count += is_in_a_piece(jit, value) ? 1 + last - value : 0;
        value = last;
    }
    return value;
}

void jit_lower_pieces(jit_emitter *jit) {
    const ir_program *program = jit->program;
    splitter split = {.jit = jit};
    split.buffer = jit_add_local(jit, jit_integer_type(jit, 8), "cells");
    for (ir_value value = 1; value < program->node_count; value++) {
        if (!is_in_a_piece(jit, value) && jit->plan.nodes[value].rate != JIT_NEVER) {
            save(&split, value, 1);
        }
    }
    for (ir_value first = 1, end = 0; first < program->node_count; first = end) {
        end = piece_end(jit, first);
        call_piece(&split, first, end);
    }
    for (uint32_t output = 0; output < program->output_count; output++) {
        restore(&split, program->outputs[output].value, program->node_count, 0);
    }
    restore(&split, program->fault, program->node_count, 0);
    LLVMSetOperand(split.buffer, 0, jit_int32(jit, split.bytes)); /* its length, which is known only now */
}
