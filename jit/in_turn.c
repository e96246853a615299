/* Runs a long region on one copy after another, so that its code is written and compiled just once:
 *
 *     if no lane of any copy meets the condition, go to after
 *     put what the region reads on the stack
 *     for each copy: fetch that, run the region, and put its yields on the stack
 *     after: phis of the yields and the initial values */
#include "jit/lower.h"

static bool is_yield(const jit_emitter *jit, ir_value value) {
    return jit->program->nodes[value].op == IR_YIELD;
}

/* A mask is kept as wide as the lanes that it is for, which spares packing it. */
static LLVMTypeRef kept_type(const jit_emitter *jit, ir_value value) {
    ir_type type = ir_value_type(jit->program, value);
    LLVMTypeRef lane = jit_integer_type(jit, jit->plan.lane_width);
    return type == FUSEL_BOOL ? jit_vector_type(lane, jit->lanes) : jit_type(jit, type);
}

static LLVMValueRef shelf_of(const jit_emitter *jit, ir_value value, LLVMValueRef copy) {
    LLVMTypeRef type = kept_type(jit, value);
    if (!jit->shelves[value]) {
        jit->shelves[value] = jit_add_local(jit, LLVMArrayType2(type, jit->plan.copies), "shelf");
    }
    return LLVMBuildGEP2(jit->builder, type, jit->shelves[value], &copy, 1, "");
}

static void shelve(const jit_emitter *jit, ir_value value, LLVMValueRef copy, LLVMValueRef vector) {
    LLVMValueRef kept = LLVMBuildSExtOrBitCast(jit->builder, vector, kept_type(jit, value), "");
    jit_write(jit, kept, shelf_of(jit, value, copy));
}

static LLVMValueRef fetch(const jit_emitter *jit, ir_value value, LLVMValueRef copy) {
    LLVMValueRef kept = jit_read(jit, kept_type(jit, value), shelf_of(jit, value, copy));
    if (ir_value_type(jit->program, value) != FUSEL_BOOL) {
        return kept;
    }
    return LLVMBuildICmp(jit->builder, LLVMIntSLT, kept, jit_like(jit, kept, 0), "");
}

/* Shelves the varying values from before the region that it reads, and sets their first copies aside. */
static void shelve_reads(jit_emitter *jit, ir_value region) {
    const ir_node *nodes = jit->program->nodes;
    for (ir_value reader = region; reader <= nodes[region].attribute; reader++) {
        for (unsigned i = 0; i < ir_arity(&nodes[reader]); i++) {
            ir_value read = nodes[reader].args[i];
            if (read >= region || jit->plan.nodes[read].rate != JIT_PER_ELEMENT || jit->set_aside[read]) {
                continue;
            }
            jit->set_aside[read] = jit_values(jit, read)[0];
            for (unsigned copy = 0; copy < jit->copies; copy++) {
                shelve(jit, read, jit_int64(jit, copy), jit_values(jit, read)[copy]);
            }
        }
    }
}

static void run_each_copy(jit_emitter *jit, ir_value region) {
    ir_value end = jit->program->nodes[region].attribute;
    LLVMValueRef copy = jit_open_loop(jit, "turn");
    for (ir_value read = 1; read < region; read++) {
        if (jit->set_aside[read]) {
            jit_values(jit, read)[0] = fetch(jit, read, copy);
        }
    }
    jit->copies = 1;
    jit_lower_nodes(jit, region, end + 1, JIT_PER_ELEMENT);
    jit->copies = jit->plan.copies;
    for (ir_value yield = end - 1; is_yield(jit, yield); yield--) {
        shelve(jit, yield, copy, jit_values(jit, yield)[0]);
    }
    jit_close_loop(jit, copy, jit_int64(jit, 1), jit_int64(jit, jit->copies));
    for (ir_value read = 1; read < region; read++) {
        if (jit->set_aside[read]) {
            jit_values(jit, read)[0] = jit->set_aside[read];
            jit->set_aside[read] = NULL;
        }
    }
}

void jit_lower_in_turn(jit_emitter *jit, ir_value region) {
    const ir_node *nodes = jit->program->nodes;
    ir_value end = nodes[region].attribute;
    LLVMBasicBlockRef before = LLVMGetInsertBlock(jit->builder);
    LLVMBasicBlockRef after = jit_add_block(jit, "end");
    LLVMValueRef is_needed = jit_any(jit, jit_values(jit, nodes[region].args[0]));
    jit_mark_rarely_taken(jit, jit_branch(jit, is_needed, jit_add_block(jit, "turns"), after));
    shelve_reads(jit, region);
    run_each_copy(jit, region);
    for (ir_value yield = end - 1; is_yield(jit, yield); yield--) {
        for (unsigned copy = 0; copy < jit->copies; copy++) {
            jit_values(jit, yield)[copy] = fetch(jit, yield, jit_int64(jit, copy));
        }
    }
    LLVMBasicBlockRef last = LLVMGetInsertBlock(jit->builder);
    jit_enter(jit, after);
    for (ir_value yield = end - 1; is_yield(jit, yield); yield--) {
        LLVMValueRef *values = jit_values(jit, yield);
        const LLVMValueRef *initial = jit_values(jit, nodes[nodes[yield].args[0]].args[0]);
        for (unsigned copy = 0; copy < jit->copies; copy++) {
            values[copy] = jit_phi(jit, values[copy], last);
            jit_add_incoming(values[copy], initial[copy], before);
        }
    }
}
