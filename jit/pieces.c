/* Writes a long run of nodes as a series of functions. LLVM allocates registers in time that grows faster
 * than a function does, above all with many regions. Values cross between the pieces in cells of one buffer:
 * first those of invariants that outlast their rate, and then those that are used over again. */
#include "jit/lower.h"

enum { SIZE_CLASSES = 5 /* of 1 to 16 bytes a lane */ };

typedef struct splitter {
    jit_emitter *jit; /* of the function being written */
    jit_rate rate;
    ir_value free_cells[SIZE_CLASSES];
    uint32_t bytes;
} splitter;

static ir_type type_of(const splitter *split, ir_value value) {
    return ir_value_type(split->jit->program, value);
}

static bool is_in_a_piece(const splitter *split, ir_value value) {
    unsigned op = split->jit->program->nodes[value].op;
    return split->jit->plan.nodes[value].rate == split->rate && op != IR_INPUT && op != IR_CONST;
}

static bool is_wanted_from(const jit_emitter *jit, ir_value value, ir_value reader) {
    return jit->plan.nodes[value].last_use >= reader;
}

static bool is_lasting(const jit_emitter *jit, ir_value value) {
    return jit->plan.nodes[value].rate != JIT_PER_ELEMENT &&
           is_wanted_from(jit, value, jit->program->node_count);
}

/* A constant is valid in every function. */
static bool needs_cell(const jit_emitter *jit, ir_value value) {
    return jit->plan.nodes[value].rate != JIT_NEVER && jit->program->nodes[value].op != IR_CONST;
}

/* ---- Cells ---- */

static void place_lasting_cells(splitter *split) {
    for (ir_value value = 1; value < split->jit->program->node_count; value++) {
        if (needs_cell(split->jit, value) && is_lasting(split->jit, value)) {
            split->jit->cells[value].offset = split->bytes;
            split->bytes += ir_size(type_of(split, value));
        }
    }
}

static ir_value *free_list(splitter *split, ir_value value) {
    return &split->free_cells[__builtin_ctz(ir_size(type_of(split, value)))];
}

static void place_cell(splitter *split, ir_value value) {
    jit_cell *cells = split->jit->cells;
    ir_value *reused = free_list(split, value);
    cells[value].offset = *reused ? cells[*reused].offset : split->bytes;
    split->bytes += *reused ? 0 : split->jit->lanes * ir_size(type_of(split, value));
    *reused = cells[*reused].next_free;
}

/* The emitter as it was when the value was computed: an invariant's cell holds a scalar. */
static jit_emitter at_rate_of(const splitter *split, ir_value value) {
    jit_emitter jit = *split->jit;
    jit_set_rate(&jit, jit.plan.nodes[value].rate);
    return jit;
}

static jit_cursor cursor_of(const splitter *split, ir_value value) {
    const jit_emitter *jit = split->jit;
    return (jit_cursor){.type = type_of(split, value),
                        .address =
                            jit_offset(jit, jit->cell_buffer, jit_int64(jit, jit->cells[value].offset))};
}

static void save(splitter *split, ir_value value) {
    if (!needs_cell(split->jit, value) || split->jit->cells[value].is_saved) {
        return;
    }
    if (!is_lasting(split->jit, value)) {
        place_cell(split, value);
    }
    split->jit->cells[value].is_saved = true;
    jit_emitter jit = at_rate_of(split, value);
    jit_cursor to = cursor_of(split, value);
    jit_store_elements(&jit, jit_stored_form(&jit, *jit_values(&jit, value), to.type), to);
}

/* Loads a saved value, once for each function, and frees its cell if no node from `end` on wants it. */
static void restore(splitter *split, ir_value value, ir_value end) {
    jit_cell *cell = &split->jit->cells[value];
    if (!cell->is_saved || cell->loaded_in == split->jit->function) {
        return;
    }
    cell->loaded_in = split->jit->function;
    jit_emitter jit = at_rate_of(split, value);
    LLVMValueRef loaded = jit_load_elements(&jit, cursor_of(split, value));
    *jit_values(split->jit, value) = jit_repeat(&jit, loaded, split->jit->lanes / jit.lanes);
    if (!is_wanted_from(&jit, value, end)) {
        cell->next_free = *free_list(split, value);
        *free_list(split, value) = value;
    }
}

/* ---- Pieces ---- */

/* The end of a run of about `length` nodes. It lies between regions, which the limit on live values keeps
 * short. */
static ir_value run_end(const splitter *split, ir_value value, ir_value limit, unsigned length) {
    for (unsigned count = 0; value < limit && count < length; value++) {
        const ir_node *node = &split->jit->program->nodes[value];
        ir_value last = node->op == IR_REGION ? node->attribute : value;
        count += is_in_a_piece(split, value) ? 1 + last - value : 0;
        value = last;
    }
    return value;
}

static void write_block(splitter *split, ir_value first, ir_value end, ir_value piece_end) {
    jit_emitter *jit = split->jit;
    for (ir_value value = first; value < end; value++) {
        const ir_node *node = &jit->program->nodes[value];
        for (unsigned i = 0; is_in_a_piece(split, value) && i < ir_arity(node); i++) {
            restore(split, node->args[i], piece_end);
        }
    }
    jit_lower_nodes(jit, first, end, split->rate);
    for (ir_value value = first; value < end; value++) {
        if (is_in_a_piece(split, value) && is_wanted_from(jit, value, piece_end)) {
            save(split, value);
        }
    }
}

/* Each block moves its own values, since LLVM orders a block's loads and stores in quadratic time. */
static void write_piece(splitter *split, ir_value first, ir_value end) {
    for (ir_value block_end = first; first < end; first = block_end) {
        block_end = run_end(split, first, end, JIT_BLOCK_NODES / 2);
        write_block(split, first, block_end, end);
        jit_cut_block(split->jit);
    }
    LLVMBuildRetVoid(split->jit->builder);
}

static void call_piece(splitter *split, ir_value first, ir_value end) {
    jit_emitter *kernel = split->jit;
    LLVMValueRef args[] = {kernel->cell_buffer, kernel->slots};
    LLVMTypeRef parameters[] = {jit_pointer_type(kernel), jit_pointer_type(kernel)};
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(kernel->context), parameters, IR_COUNT(args), false);
    jit_emitter piece = *kernel;
    piece.function = LLVMAddFunction(kernel->module, "piece", type);
    piece.cell_buffer = LLVMGetParam(piece.function, 0);
    piece.slots = LLVMGetParam(piece.function, 1);
    piece.host_buffer = NULL;
    LLVMSetLinkage(piece.function, LLVMInternalLinkage);
    jit_add_attributes(&piece);
    LLVMValueRef call = LLVMBuildCall2(kernel->builder, type, piece.function, args, IR_COUNT(args), "");

    split->jit = &piece;
    LLVMPositionBuilderAtEnd(piece.builder, jit_add_block(&piece, "entry"));
    write_piece(split, first, end);
    split->jit = kernel;
    LLVMPositionBuilderAtEnd(kernel->builder, LLVMGetInstructionParent(call));
}

static void save_arguments(splitter *split) {
    for (ir_value value = 1; value < split->jit->program->node_count; value++) {
        const ir_node *node = &split->jit->program->nodes[value];
        for (unsigned i = 0; is_in_a_piece(split, value) && i < ir_arity(node); i++) {
            if (!is_in_a_piece(split, node->args[i])) {
                save(split, node->args[i]);
            }
        }
    }
}

void jit_lower_pieces(jit_emitter *jit, jit_rate rate) {
    ir_value node_count = jit->program->node_count;
    splitter split = {.jit = jit, .rate = rate};
    if (!jit->cell_buffer) {
        jit->cell_buffer = jit_add_local(jit, jit_integer_type(jit, 8), "cells");
    }
    place_lasting_cells(&split);
    save_arguments(&split);
    for (ir_value first = 1, end = 0; first < node_count; first = end) {
        end = run_end(&split, first, node_count, JIT_PIECE_NODES);
        call_piece(&split, first, end);
    }
    for (ir_value value = 1; value < node_count; value++) {
        if (is_wanted_from(jit, value, node_count)) {
            restore(&split, value, node_count);
        }
    }
    /* The buffer's length is known only now. */
    if (split.bytes > LLVMConstIntGetZExtValue(LLVMGetOperand(jit->cell_buffer, 0))) {
        LLVMSetOperand(jit->cell_buffer, 0, jit_int32(jit, split.bytes));
    }
}
